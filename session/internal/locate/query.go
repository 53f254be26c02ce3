package locate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"edgepilot/session/internal/page"
	"edgepilot/session/internal/wait"
)

type listedElement struct {
	Node                          int
	Identity, Role, Name, Context string

	in *page.World
}

func (e listedElement) node() page.Node { return page.Node{World: e.in, ID: e.Node} }

// matches are what a selector finds. The lists are cut short; the counts are not.
type matches struct {
	Visible, Hidden           []listedElement
	VisibleCount, HiddenCount int
	Frames                    []struct {
		Node  int
		Parts []selectorPart
	}
}

func (f *Finder) search(ctx context.Context, parsed selector, all bool) (matches, error) {
	views, err := f.pages.Views(ctx, true)
	if err != nil {
		return matches{}, err
	}
	var total matches
	var run func(v page.View, parts []selectorPart, scope int) error
	run = func(v page.View, parts []selectorPart, scope int) error {
		var found matches
		if err := v.Query(ctx, &found, "query", parts, scope, all); err != nil {
			return err
		}
		total.add(found, v)
		for _, inner := range found.Frames {
			owner := page.Node{World: v.World, ID: inner.Node}
			if at := slices.IndexFunc(views, func(child page.View) bool { return child.Owner == owner }); at >= 0 {
				if err := run(views[at], inner.Parts, 0); err != nil {
					return err
				}
			}
		}
		return nil
	}
	var scope page.Node
	if parsed.ref != "" {
		scope, err = f.resolveRef(ctx, parsed.ref)
		if err != nil {
			return matches{}, err
		}
	}
	for _, v := range views {
		if (scope.World == nil || scope.World == v.World) && (parsed.frame == "" || parsed.frame == frameName(v.Order)) {
			if err := run(v, parsed.parts, scope.ID); err != nil {
				return matches{}, err
			}
		}
	}
	return total, nil
}

func (m *matches) add(found matches, v page.View) {
	for _, list := range [][]listedElement{found.Visible, found.Hidden} {
		for i := range list {
			list[i].in = v.World
		}
	}
	if !v.Visible {
		found = matches{Hidden: append(found.Visible, found.Hidden...), HiddenCount: found.VisibleCount + found.HiddenCount}
	}
	m.Visible, m.Hidden = append(m.Visible, found.Visible...), append(m.Hidden, found.Hidden...)
	m.VisibleCount, m.HiddenCount = m.VisibleCount+found.VisibleCount, m.HiddenCount+found.HiddenCount
}

// Find returns the one element of a target: a ref or a selector. Visible elements come before hidden ones.
func (f *Finder) Find(ctx context.Context, target string) (page.Node, error) {
	parsed, err := parseSelector(target)
	if err != nil {
		return page.Node{}, err
	}
	if len(parsed.parts) == 0 {
		return f.resolveRef(ctx, parsed.ref)
	}
	found, err := f.search(ctx, parsed, false)
	if err != nil {
		return page.Node{}, err
	}
	list, count := found.Visible, found.VisibleCount
	if count == 0 {
		list, count = found.Hidden, found.HiddenCount
	}
	switch {
	case count == 1:
		return list[0].node(), nil
	case count == 0:
		return page.Node{}, &wait.NotReady{Reason: "no element matches " + target + ": take a snapshot to see what is there", Gone: true}
	case found.VisibleCount == 0:
		return page.Node{}, wait.For("the %d elements that match %s are all hidden", count, target)
	}
	message := fmt.Sprintf("%s is ambiguous: it matches %d elements. Use a ref, or scope it with >>", target, count)
	for _, e := range list[:min(len(list), 8)] {
		message += "\n" + Line{Role: e.Role, Name: e.Name, Ref: f.refOf(pointed{e.node(), e.Identity})}.String()
		if e.Context != "" {
			message += " in " + quote(e.Context)
		}
	}
	return page.Node{}, errors.New(message)
}

// FindAll returns the visible elements of a selector, up to 500 for each frame, and how many there are.
func (f *Finder) FindAll(ctx context.Context, target string) ([]page.Node, int, error) {
	parsed, err := parseSelector(target)
	if err != nil {
		return nil, 0, err
	}
	found, err := f.search(ctx, parsed, true)
	nodes := make([]page.Node, len(found.Visible))
	for i, e := range found.Visible {
		nodes[i] = e.node()
	}
	return nodes, found.VisibleCount, err
}
