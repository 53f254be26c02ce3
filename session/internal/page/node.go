package page

import (
	"context"
	"strings"
)

// State is what an element shows and holds now.
type State struct {
	Visible bool
	Enabled bool
	// Texts are its text as written, and as styled.
	Texts []string
	// Value is a field's value; for a select, its options' labels, and Values their values.
	Value  string
	Values []string
	// Checked is "true", "false" or "mixed", or empty for an element that cannot be checked.
	Checked string
	// Toggle is the on or off state that a click changes: "checked=", "pressed=", "expanded=" or "selected=", and its value.
	Toggle string
	// Attribute is the one asked for, or nil where the element lacks it.
	Attribute *string
	// Secret names the kind of secret that the field is for, if any, such as PASSWORD.
	Secret string
	// Identity is the start of its row's text.
	Identity string
}

// State reads the element. attribute may be empty.
func (n Node) State(ctx context.Context, attribute string) (State, error) {
	var state State
	err := n.World.Call(ctx, &state, "state", n.ID, attribute)
	return state, err
}

// Subject returns what a "pointer" step or a "field" step on the element is really about.
func (n Node) Subject(ctx context.Context, purpose string) (Node, error) {
	subject := Node{World: n.World}
	err := n.World.Call(ctx, &subject.ID, "subject", n.ID, purpose)
	return subject, err
}

// Text returns the text that a person sees in the current tab, frames included. With styled, it has
// the case that CSS gives it.
func (c *Context) Text(ctx context.Context, styled bool) (string, error) {
	views, err := c.Views(ctx, true)
	if err != nil {
		return "", err
	}
	var texts []string
	for _, v := range views {
		var text string
		if !v.Visible {
			continue
		}
		if err := v.Query(ctx, &text, "texts", styled); err != nil {
			return "", err
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " "), nil
}

// Alerts returns the first few texts with which the current tab states an error.
func (c *Context) Alerts(ctx context.Context) (alerts []string) {
	const most = 3
	views, _ := c.Views(ctx, false) // a page that cannot be read states nothing
	for _, v := range views {
		var found []string
		if v.Visible && v.Call(ctx, &found, "alerts") == nil {
			alerts = append(alerts, found...)
		}
	}
	return alerts[:min(len(alerts), most)]
}
