package locate

import (
	"context"

	"edgepilot/session/internal/page"
)

// Control is an element of the page, as an audit sees it.
type Control struct {
	Role string `json:"role"`
	// Words are what the page calls it, and Name what Chrome's accessibility tree does.
	Words      string `json:"words,omitempty"`
	Name       string `json:"name,omitempty"`
	Markup     string `json:"markup"`
	SharedID   string `json:"sharedId,omitempty"`
	TestID     string `json:"testId,omitempty"`
	Field      bool   `json:"field,omitempty"`
	Labelled   bool   `json:"labelled,omitempty"`
	Decorative bool   `json:"decorative,omitempty"`
	Focusable  bool   `json:"focusable,omitempty"`
}

// Controls lists the current tab's controls and images, up to 400 for each frame. Chrome is asked for
// the names of those where the page's own estimate finds none, or cannot be trusted.
func (f *Finder) Controls(ctx context.Context) ([]Control, error) {
	views, err := f.pages.Views(ctx, false)
	var controls []Control
	for _, v := range views {
		var found []struct {
			Control
			Node int
		}
		if !v.Visible || v.Call(ctx, &found, "inventory") != nil {
			continue
		}
		for _, entry := range found {
			entry.Name = entry.Words
			if entry.Words == "" || entry.Role == "img" || (entry.Field && (!entry.Labelled || entry.SharedID != "")) {
				if role, name, err := accessible(ctx, page.Node{World: v.World, ID: entry.Node}); err == nil && role != "" {
					entry.Name = name
				}
			}
			controls = append(controls, entry.Control)
		}
	}
	return controls, err
}
