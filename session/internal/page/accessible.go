package page

import (
	"context"
	"regexp"
	"slices"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/tidwall/gjson"
)

// Accessible returns the element's node in Chrome's accessibility tree.
func (n Node) Accessible(ctx context.Context) (*accessibility.Node, error) {
	defer n.World.Release()
	object, err := n.Object(ctx)
	if err != nil {
		return nil, err
	}
	params := accessibility.GetPartialAXTreeParams{ObjectID: object, FetchRelatives: new(false)}
	tree, err := Ask(ctx, n.World, accessibility.GetPartialAXTree, params)
	if err != nil || len(tree.Nodes) == 0 {
		return &accessibility.Node{Ignored: true}, err
	}
	return tree.Nodes[0], nil
}

// ariaRole tells ARIA's roles from Chrome's own, such as LabelText.
var ariaRole = regexp.MustCompile(`^[a-z]+$`)

// IsTellingRole reports whether a role of Chrome's says more than the element's tag.
func IsTellingRole(role string) bool {
	return ariaRole.MatchString(role) && !slices.Contains([]string{"generic", "none", "image"}, role)
}

// hiding matches the reasons for which Chrome ignores an element only for now.
var hiding = regexp.MustCompile(`Hidden|inert|Modal|^not`)

// implied is what Chrome knows of a component, as the attributes that would say it. It is nil while that is hidden from Chrome.
func (n Node) implied(ctx context.Context) map[string]string {
	node, err := n.Accessible(ctx)
	hides := func(reason *accessibility.Property) bool { return hiding.MatchString(string(reason.Name)) }
	if err != nil || slices.ContainsFunc(node.IgnoredReasons, hides) {
		return nil
	}
	text := func(value *accessibility.Value) string {
		if value == nil {
			return ""
		}
		return gjson.ParseBytes(value.Value).String()
	}
	role := text(node.Role)
	if !IsTellingRole(role) || role == "group" { // which Chrome also makes of anything draggable
		return map[string]string{}
	}
	facts := map[string]string{"role": role, "aria-valuenow": text(node.Value)}
	for _, property := range node.Properties {
		facts["aria-"+string(property.Name)] = text(property.Value)
	}
	if node.Name != nil {
		for _, source := range node.Name.Sources {
			if source.Attribute == "aria-label" && source.Value != nil {
				facts["aria-label"] = text(source.Value)
			}
		}
	}
	return facts
}
