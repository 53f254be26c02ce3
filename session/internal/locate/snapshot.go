package locate

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"edgepilot/session/internal/page"
	"edgepilot/session/internal/wait"
)

// Line is a text, control or group of the page.
type Line struct {
	Depth  int
	Role   string
	Name   string
	Value  string
	States []string
	Secret bool
	Ref    string
	// Passive is set for a row that takes no click itself.
	Passive bool
}

// reported is a Line as the page gives it.
type reported struct {
	Line
	Node     int
	Identity string
}

// quote makes a page's text one string on one line, in which nothing reads as a ref.
func quote(text string) string {
	quoted := strconv.QuoteToGraphic(strings.ReplaceAll(text, "\u200d", "\ue000"))
	return requoted.Replace(quoted)
}

var requoted = strings.NewReplacer(`\ue000`, "\u200d", "[ref=", "[ref\\u003d")

// String is a line such as `- button "Pay" [ref=e12]`, indented by two spaces for each level.
func (l Line) String() string {
	var text strings.Builder
	text.WriteString(strings.Repeat("  ", l.Depth) + "- " + l.Role)
	if l.Name != "" {
		text.WriteString(" " + quote(l.Name))
	}
	for _, state := range l.States {
		text.WriteString(" [" + state + "]")
	}
	if l.Ref != "" {
		text.WriteString(" [ref=" + l.Ref + "]")
	}
	if l.Secret && l.Value != "" {
		text.WriteString(": (secret)")
	} else if l.Value != "" {
		text.WriteString(": " + quote(l.Value))
	}
	return text.String()
}

// maxLineText cuts a long text into lines, so that no single line overflows a reply.
const maxLineText = 1500

// Snapshot returns what a person sees or can operate in the current tab, or under one element.
func (f *Finder) Snapshot(ctx context.Context, scope page.Node) ([]Line, error) {
	views, err := f.pages.Views(ctx, true)
	if err != nil {
		return nil, err
	}
	f.forgetRefs()
	var lines []Line
	var add func(w *page.World, scope, depth int) error
	add = func(w *page.World, scope, depth int) error {
		var found []reported
		if err := w.Call(ctx, &found, "snapshot", scope); err != nil {
			return err
		}
		for _, l := range found {
			node := page.Node{World: w, ID: l.Node}
			l.Depth += depth
			if l.Node != 0 {
				l.Ref = f.refOf(pointed{node, l.Identity})
			}
			for len(l.Name) > maxLineText {
				cut := strings.LastIndex(l.Name[:maxLineText], " ")
				if cut <= 0 {
					cut = len(strings.ToValidUTF8(l.Name[:maxLineText], ""))
				}
				lines, l.Name = append(lines, Line{Depth: l.Depth, Role: "text", Name: l.Name[:cut]}), l.Name[cut:]
			}
			lines = append(lines, l.Line)
			if at := slices.IndexFunc(views, func(v page.View) bool { return v.Owner == node }); l.Role == "iframe" && at >= 0 {
				if err := add(views[at].World, 0, l.Depth+1); err != nil && !wait.IsGone(err) {
					return err
				}
			}
		}
		return nil
	}
	if scope.World == nil {
		scope.World = views[0].World
	}
	err = add(scope.World, scope.ID, 0)
	return lines, err
}
