package session

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/dom"
)

// view is a document as a person meets it: shown or not, and somewhere on the page.
type view struct {
	*world
	owner   Node // its frame's element; none for the top
	visible bool
	path    string   // of its frames' elements, to stand before a path inside it
	titles  []string // of those elements, nearest first
	order   []int    // their places among their documents' frames
}

// views returns the current tab's documents, parents first. With closed, it also looks for closed shadow roots.
func (s *Session) views(ctx context.Context, closed bool) ([]view, error) {
	worlds, err := s.documents()
	if err != nil {
		return nil, err
	}
	var views []view
	for i, w := range worlds {
		v := view{world: w, visible: true}
		if i > 0 {
			v, err = w.viewWithin(ctx, views)
		}
		if err == nil && closed && v.visible {
			err = w.findClosedRoots(ctx)
		}
		if err == nil {
			views = append(views, v)
		} else if i == 0 || !passing(err) {
			return nil, err
		}
		err = nil
	}
	return views, nil
}

// FrameAt returns the place of the current tab's first document whose address passes a test, for InFrame.
func (s *Session) FrameAt(ctx context.Context, test func(address string) bool) (order []int, found bool) {
	views, _ := s.views(ctx, false) // a page that cannot be read has none yet
	defer s.lock()()
	for _, v := range views {
		if test(v.frame.url) {
			return v.order, true
		}
	}
	return nil, false
}

func (w *world) viewWithin(ctx context.Context, views []view) (view, error) {
	owner, err := w.ownerNode(ctx)
	if err != nil {
		return view{}, err
	}
	at := slices.IndexFunc(views, func(v view) bool { return v.world == owner.world })
	if at < 0 {
		return view{}, errGone
	}
	var facts struct {
		Visible     bool
		Title, Path string
		Order       int
	}
	err = owner.world.call(ctx, &facts, "owner", owner.id)
	parent := views[at]
	v := view{w, owner, parent.visible && facts.Visible, parent.path + facts.Path + "/", parent.titles, append(slices.Clip(parent.order), facts.Order)}
	if facts.Title != "" {
		v.titles = append([]string{facts.Title}, parent.titles...)
	}
	return v, err
}

// ownerNode returns the frame's element in its parent, or none for the top frame.
func (w *world) ownerNode(ctx context.Context) (Node, error) {
	f := w.frame
	unlock := f.tab.session.lock()
	owner, isTop := f.owner, f == f.tab.main
	var parent *world
	if f.parent != nil {
		parent = f.parent.world
	}
	unlock()
	if isTop || (parent != nil && owner.world == parent) {
		return owner, nil
	}
	if parent == nil {
		return Node{}, errGone
	}
	found, err := ask(ctx, parent, dom.GetFrameOwner, dom.GetFrameOwnerParams{FrameID: f.id})
	if err != nil {
		return Node{}, err
	}
	id, err := parent.pass(ctx, found.BackendNodeID, "idOf")
	if owner.world = parent; err != nil || json.Unmarshal(id, &owner.id) != nil {
		return Node{}, errGone
	}
	defer f.tab.session.lock()()
	f.owner, f.backend = owner, found.BackendNodeID
	return owner, nil
}

type point struct{ X, Y float64 }

// quad is where a frame's viewport lies on the tab's: a corner and two edges, so that it may be scaled or turned.
type quad struct{ origin, across, down point }

// at maps fractions of the frame's width and height to the tab's viewport.
func (q quad) at(u, v float64) point {
	return point{q.origin.X + u*q.across.X + v*q.down.X, q.origin.Y + u*q.across.Y + v*q.down.Y}
}

// fractions is the inverse of at.
func (q quad) fractions(p point) (u, v float64) {
	x, y := p.X-q.origin.X, p.Y-q.origin.Y
	determinant := q.across.X*q.down.Y - q.across.Y*q.down.X
	if determinant == 0 {
		return -1, -1
	}
	return (x*q.down.Y - y*q.down.X) / determinant, (y*q.across.X - x*q.across.Y) / determinant
}

// layer is a document and its place on the tab.
type layer struct {
	world *world
	owner Node
	quad  quad
}

// layers returns the documents from the top down to this one.
func (w *world) layers(ctx context.Context) ([]layer, error) {
	owner, err := w.ownerNode(ctx)
	if err != nil {
		return nil, err
	}
	if owner.world == nil {
		var size about
		err := w.call(ctx, &size, "about")
		return []layer{{world: w, quad: quad{across: point{X: size.Width}, down: point{Y: size.Height}}}}, err
	}
	layers, err := owner.world.layers(ctx)
	if err != nil {
		return nil, err
	}
	unlock := w.frame.tab.session.lock()
	backend := w.frame.backend
	unlock()
	box, err := ask(ctx, owner.world, dom.GetBoxModel, dom.GetBoxModelParams{BackendNodeID: backend})
	if err != nil {
		return nil, err
	}
	if len(box.Model.Content) != 8 {
		return nil, fmt.Errorf("its frame has no box: %w", errGone)
	}
	// Chrome gives the box in the viewport of the outermost frame of the owner's process.
	root := layers[slices.IndexFunc(layers, func(l layer) bool { return l.world.target == owner.world.target })]
	var size about
	if err := root.world.call(ctx, &size, "about"); err != nil {
		return nil, err
	}
	corner := func(i int) point {
		return root.quad.at(box.Model.Content[2*i]/max(size.Width, 1), box.Model.Content[2*i+1]/max(size.Height, 1))
	}
	origin, right, bottom := corner(0), corner(1), corner(3)
	return append(layers, layer{w, owner, quad{origin, point{right.X - origin.X, right.Y - origin.Y}, point{bottom.X - origin.X, bottom.Y - origin.Y}}}), nil
}
