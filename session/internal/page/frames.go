package page

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/chromedp/cdproto/dom"

	"edgepilot/session/internal/wait"
)

// View is a document as a person meets it: shown or not, and somewhere on the page.
type View struct {
	*World
	Owner   Node // its frame's element; none for the top
	Visible bool
	Path    string   // of its frames' elements, to stand before a path inside it
	Titles  []string // of those elements, nearest first
	Order   []int    // their places among their documents' frames
}

// Views returns the current tab's documents, parents first. With closed, it also looks for closed shadow roots.
func (c *Context) Views(ctx context.Context, closed bool) ([]View, error) {
	worlds, err := c.Documents()
	if err != nil {
		return nil, err
	}
	var views []View
	for i, w := range worlds {
		v := View{World: w, Visible: true}
		if i > 0 {
			v, err = w.viewWithin(ctx, views)
		}
		if err == nil && closed && v.Visible {
			err = w.findClosedRoots(ctx)
		}
		if err == nil {
			views = append(views, v)
		} else if i == 0 || !wait.IsGone(err) {
			return nil, err
		}
		err = nil
	}
	return views, nil
}

// URL is the address of the document's frame.
func (w *World) URL() string {
	defer w.target.pages.lock()()
	return w.frame.url
}

func (w *World) viewWithin(ctx context.Context, views []View) (View, error) {
	owner, err := w.Owner(ctx)
	if err != nil {
		return View{}, err
	}
	at := slices.IndexFunc(views, func(v View) bool { return v.World == owner.World })
	if at < 0 {
		return View{}, ErrGone
	}
	var facts struct {
		Visible     bool
		Title, Path string
		Order       int
	}
	err = owner.World.Call(ctx, &facts, "owner", owner.ID)
	parent := views[at]
	v := View{
		World: w, Owner: owner, Visible: parent.Visible && facts.Visible,
		Path: parent.Path + facts.Path + "/", Titles: parent.Titles, Order: append(slices.Clip(parent.Order), facts.Order),
	}
	if facts.Title != "" {
		v.Titles = append([]string{facts.Title}, parent.Titles...)
	}
	return v, err
}

// Owner returns the frame's element in its parent, or none for the top frame.
func (w *World) Owner(ctx context.Context) (Node, error) {
	f := w.frame
	unlock := f.tab.pages.lock()
	owner, isTop := f.owner, f == f.tab.main
	var parent *World
	if f.parent != nil {
		parent = f.parent.world
	}
	unlock()
	if isTop || (parent != nil && owner.World == parent) {
		return owner, nil
	}
	if parent == nil {
		return Node{}, ErrGone
	}
	found, err := Ask(ctx, parent, dom.GetFrameOwner, dom.GetFrameOwnerParams{FrameID: f.id})
	if err != nil {
		return Node{}, err
	}
	id, err := parent.pass(ctx, found.BackendNodeID, "idOf")
	owner.World = parent
	if err != nil || json.Unmarshal(id, &owner.ID) != nil {
		return Node{}, ErrGone
	}
	defer f.tab.pages.lock()()
	f.owner, f.backend = owner, found.BackendNodeID
	return owner, nil
}

// Query is Call, except that an inner frame that has just gone is no failure.
func (v View) Query(ctx context.Context, result any, name string, args ...any) error {
	if err := v.Call(ctx, result, name, args...); v.IsTop() || !wait.IsGone(err) {
		return err
	}
	return nil
}
