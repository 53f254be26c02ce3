package page

import (
	"context"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/dom"
)

// Point is a place in a viewport.
type Point struct{ X, Y float64 }

// Quad is where a frame's viewport lies on the tab's: a corner and two edges, so that it may be scaled or turned.
type Quad struct{ origin, across, down Point }

// At maps fractions of the frame's width and height to the tab's viewport.
func (q Quad) At(u, v float64) Point {
	return Point{q.origin.X + u*q.across.X + v*q.down.X, q.origin.Y + u*q.across.Y + v*q.down.Y}
}

// Fractions is the inverse of At.
func (q Quad) Fractions(p Point) (u, v float64) {
	x, y := p.X-q.origin.X, p.Y-q.origin.Y
	determinant := q.across.X*q.down.Y - q.across.Y*q.down.X
	if determinant == 0 {
		return -1, -1
	}
	return (x*q.down.Y - y*q.down.X) / determinant, (y*q.across.X - x*q.across.Y) / determinant
}

// Layer is a document and its place on the tab.
type Layer struct {
	World *World
	Owner Node
	Quad  Quad
}

// Layers returns the documents from the top down to this one.
func (w *World) Layers(ctx context.Context) ([]Layer, error) {
	owner, err := w.Owner(ctx)
	if err != nil {
		return nil, err
	}
	if owner.World == nil {
		var size About
		err := w.Call(ctx, &size, "about")
		return []Layer{{World: w, Quad: Quad{across: Point{X: size.Width}, down: Point{Y: size.Height}}}}, err
	}
	layers, err := owner.World.Layers(ctx)
	if err != nil {
		return nil, err
	}
	unlock := w.frame.tab.pages.lock()
	backend := w.frame.backend
	unlock()
	box, err := Ask(ctx, owner.World, dom.GetBoxModel, dom.GetBoxModelParams{BackendNodeID: backend})
	if err != nil {
		return nil, err
	}
	if len(box.Model.Content) != 8 {
		return nil, fmt.Errorf("its frame has no box: %w", ErrGone)
	}
	// Chrome gives the box in the viewport of the outermost frame of the owner's process.
	root := layers[slices.IndexFunc(layers, func(l Layer) bool { return l.World.target == owner.World.target })]
	var size About
	if err := root.World.Call(ctx, &size, "about"); err != nil {
		return nil, err
	}
	corner := func(i int) Point {
		return root.Quad.At(box.Model.Content[2*i]/max(size.Width, 1), box.Model.Content[2*i+1]/max(size.Height, 1))
	}
	origin, right, bottom := corner(0), corner(1), corner(3)
	across, down := Point{right.X - origin.X, right.Y - origin.Y}, Point{bottom.X - origin.X, bottom.Y - origin.Y}
	return append(layers, Layer{w, owner, Quad{origin, across, down}}), nil
}
