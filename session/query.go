package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// refs are the names that snapshots gave to elements. None is ever given twice.
type refs struct {
	last    int
	byName  map[string]pointed
	byPoint map[pointed]string
}

// pointed is an element, as long as it stands for the same row.
type pointed struct {
	Node
	identity string
}

func (s *Session) refOf(p pointed) string {
	defer s.lock()()
	r := &s.refs
	if r.byName == nil {
		r.byName, r.byPoint = map[string]pointed{}, map[pointed]string{}
	}
	if r.byPoint[p] == "" {
		r.last++
		name := "e" + strconv.Itoa(r.last)
		r.byName[name], r.byPoint[p] = p, name
	}
	return r.byPoint[p]
}

// Ref returns the ref of an element.
func (s *Session) Ref(ctx context.Context, node Node) (string, error) {
	state, err := node.State(ctx, "")
	if err != nil {
		return "", err
	}
	return s.refOf(pointed{node, state.Identity}), nil
}

// ContinueRefs makes the refs and call ids of an earlier session stale in this one, rather than names of other things.
func (s *Session) ContinueRefs(earlier *Session) {
	unlock := earlier.lock()
	last, lastCall := earlier.refs.last, earlier.traffic.lastID
	unlock()
	defer s.lock()()
	s.refs, s.traffic.lastID = refs{last: last}, lastCall
}

// forgetRefs lets go of the refs of documents that have gone.
func (s *Session) forgetRefs() {
	defer s.lock()()
	for name, p := range s.refs.byName {
		if p.world.gone {
			delete(s.refs.byName, name)
			delete(s.refs.byPoint, p)
		}
	}
}

// ErrStaleRef is the failure of a ref whose element is no longer there.
var ErrStaleRef = errors.New("take a new snapshot")

func (s *Session) resolveRef(ctx context.Context, ref string) (Node, error) {
	unlock := s.lock()
	p, known := s.refs.byName[ref]
	elsewhere := known && !p.world.gone && p.world.frame.tab != s.current
	unlock()
	if elsewhere {
		return Node{}, fmt.Errorf("ref %s is in another tab: select that with the tabs tool", ref)
	}
	if !known {
		return Node{}, fmt.Errorf("ref %s is stale or unknown: %w", ref, ErrStaleRef)
	}
	state, err := p.State(ctx, "")
	switch {
	case passing(err):
		return Node{}, fmt.Errorf("ref %s is stale, as its element has left the page: %w", ref, ErrStaleRef)
	case err == nil && state.Identity != p.identity:
		return Node{}, fmt.Errorf("ref %s is stale: its row was %q and is now %q: %w", ref, p.identity, state.Identity, ErrStaleRef)
	}
	return p.Node, err
}

type listedElement struct {
	Node                          int
	Identity, Role, Name, Context string

	world *world
}

// matches are what a selector finds. The lists are cut short; the counts are not.
type matches struct {
	Visible, Hidden           []listedElement
	VisibleCount, HiddenCount int
	Frames                    []struct {
		Node  int
		Parts []selectorPart
	}
}

func (s *Session) search(ctx context.Context, parsed selector, all bool) (matches, error) {
	views, err := s.views(ctx, true)
	if err != nil {
		return matches{}, err
	}
	var total matches
	var run func(v view, parts []selectorPart, scope int) error
	run = func(v view, parts []selectorPart, scope int) error {
		var found matches
		if err := v.call(ctx, &found, "query", parts, scope, all); err != nil {
			if passing(err) && v.owner.world != nil {
				return nil
			}
			return err
		}
		total.add(found, v)
		for _, inner := range found.Frames {
			if at := slices.IndexFunc(views, func(child view) bool { return child.owner == Node{v.world, inner.Node} }); at >= 0 {
				if err := run(views[at], inner.Parts, 0); err != nil {
					return err
				}
			}
		}
		return nil
	}
	var scope Node
	if parsed.ref != "" {
		if scope, err = s.resolveRef(ctx, parsed.ref); err != nil {
			return matches{}, err
		}
	}
	for _, v := range views {
		if (scope.world == nil || scope.world == v.world) && (parsed.frame == "" || parsed.frame == frameName(v.order)) {
			if err := run(v, parsed.parts, scope.id); err != nil {
				return matches{}, err
			}
		}
	}
	return total, nil
}

func (m *matches) add(found matches, v view) {
	for _, list := range [][]listedElement{found.Visible, found.Hidden} {
		for i := range list {
			list[i].world = v.world
		}
	}
	if !v.visible {
		found = matches{Hidden: append(found.Visible, found.Hidden...), HiddenCount: found.VisibleCount + found.HiddenCount}
	}
	m.Visible, m.Hidden = append(m.Visible, found.Visible...), append(m.Hidden, found.Hidden...)
	m.VisibleCount, m.HiddenCount = m.VisibleCount+found.VisibleCount, m.HiddenCount+found.HiddenCount
}

// Find returns the one element of a target: a ref or a selector. Visible elements come before hidden ones.
func (s *Session) Find(ctx context.Context, target string) (Node, error) {
	parsed, err := parseSelector(target)
	if err != nil {
		return Node{}, err
	}
	if len(parsed.parts) == 0 {
		return s.resolveRef(ctx, parsed.ref)
	}
	found, err := s.search(ctx, parsed, false)
	if err != nil {
		return Node{}, err
	}
	list, count := found.Visible, found.VisibleCount
	if count == 0 {
		list, count = found.Hidden, found.HiddenCount
	}
	switch {
	case count == 1:
		return Node{list[0].world, list[0].Node}, nil
	case count == 0:
		return Node{}, &NotReady{Reason: "no element matches " + target + ": take a snapshot to see what is there", Gone: true}
	case found.VisibleCount == 0:
		return Node{}, Waiting("the %d elements that match %s are all hidden", count, target)
	}
	message := fmt.Sprintf("%s is ambiguous: it matches %d elements. Use a ref, or scope it with >>", target, count)
	for _, e := range list[:min(len(list), 8)] {
		message += "\n" + line{Role: e.Role, Name: e.Name, ref: s.refOf(pointed{Node{e.world, e.Node}, e.Identity})}.String()
		if e.Context != "" {
			message += " in " + quote(e.Context)
		}
	}
	return Node{}, errors.New(message)
}

// FindAll returns the visible elements of a selector, up to 500 for each frame, and how many there are.
func (s *Session) FindAll(ctx context.Context, target string) ([]Node, int, error) {
	parsed, err := parseSelector(target)
	if err != nil {
		return nil, 0, err
	}
	found, err := s.search(ctx, parsed, true)
	nodes := make([]Node, len(found.Visible))
	for i, e := range found.Visible {
		nodes[i] = Node{e.world, e.Node}
	}
	return nodes, found.VisibleCount, err
}
