// Package locate finds a page's elements by selector, ref or fingerprint, and describes them in snapshots and surveys.
package locate

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"edgepilot/session/internal/page"
	"edgepilot/session/internal/wait"
)

// Finder looks at the pages of one browser context.
type Finder struct {
	pages *page.Context

	mu        sync.Mutex
	refs      refs
	watches   map[int]func(Sighting) // by token
	lastToken int
}

// New returns a context's Finder.
func New(pages *page.Context) *Finder {
	return &Finder{
		pages: pages, watches: map[int]func(Sighting){},
		refs: refs{byName: map[string]pointed{}, byPoint: map[pointed]string{}},
	}
}

func (f *Finder) lock() (unlock func()) {
	f.mu.Lock()
	return f.mu.Unlock
}

// refs are the names that snapshots gave to elements. None is ever given twice.
type refs struct {
	last    int
	byName  map[string]pointed
	byPoint map[pointed]string
}

// pointed is an element, as long as it stands for the same row.
type pointed struct {
	page.Node
	identity string
}

func (f *Finder) refOf(p pointed) string {
	defer f.lock()()
	r := &f.refs
	if r.byPoint[p] == "" {
		r.last++
		name := "e" + strconv.Itoa(r.last)
		r.byName[name], r.byPoint[p] = p, name
	}
	return r.byPoint[p]
}

// Ref returns the ref of an element.
func (f *Finder) Ref(ctx context.Context, node page.Node) (string, error) {
	state, err := node.State(ctx, "")
	if err != nil {
		return "", err
	}
	return f.refOf(pointed{node, state.Identity}), nil
}

// Continue makes the refs of an earlier Finder stale in this one, rather than names of other things.
func (f *Finder) Continue(earlier *Finder) {
	unlock := earlier.lock()
	last := earlier.refs.last
	unlock()
	defer f.lock()()
	f.refs.last = last
	clear(f.refs.byName)
	clear(f.refs.byPoint)
}

// forgetRefs lets go of the refs of documents that have gone.
func (f *Finder) forgetRefs() {
	defer f.lock()()
	for name, p := range f.refs.byName {
		if p.World.Gone() {
			delete(f.refs.byName, name)
			delete(f.refs.byPoint, p)
		}
	}
}

// ErrStaleRef is the failure of a ref whose element is no longer there.
var ErrStaleRef = errors.New("take a new snapshot")

func (f *Finder) resolveRef(ctx context.Context, ref string) (page.Node, error) {
	unlock := f.lock()
	p, known := f.refs.byName[ref]
	unlock()
	if known && !p.World.Gone() && p.World.Tab() != f.pages.Current() {
		return page.Node{}, fmt.Errorf("ref %s is in another tab: select that with the tabs tool", ref)
	}
	if !known {
		return page.Node{}, fmt.Errorf("ref %s is stale or unknown: %w", ref, ErrStaleRef)
	}
	state, err := p.State(ctx, "")
	switch {
	case wait.IsGone(err):
		return page.Node{}, fmt.Errorf("ref %s is stale, as its element has left the page: %w", ref, ErrStaleRef)
	case err == nil && state.Identity != p.identity:
		return page.Node{}, fmt.Errorf("ref %s is stale: its row was %q and is now %q: %w", ref, p.identity, state.Identity, ErrStaleRef)
	}
	return p.Node, err
}
