// Package album keeps a picture of each step's page, with the place of its element.
//
// A picture takes Chrome some 40 ms. So a recording takes it while the agent is thinking, and a script that leaves
// no time for that gets one picture for all the steps in the same scene.
package album

import (
	"context"
	"image"
	"slices"
	"sync"
	"time"

	"edgepilot/session/internal/page"
)

const (
	// idleAfter is how long after a reply no further call is taken to be on its way.
	idleAfter = 150 * time.Millisecond
	// shotLimit is how long a picture may hold up a step.
	shotLimit = 1500 * time.Millisecond
	// retakeAfter spaces the pictures of a step that is waiting for its element on a page that keeps changing.
	retakeAfter = time.Second
	maxEntries  = 300
)

// Mode is how pictures are taken.
type Mode int

// The modes.
const (
	Off     Mode = iota
	Thrifty      // a picture may serve for as long as the scene stays the same
	Exact        // each step has its own
)

// Album is one browser context's pictures.
type Album struct {
	pages *page.Context

	mu      sync.Mutex // held while a picture is taken
	mode    Mode
	latest  *page.Shot
	used    bool // a step has acted on the page since latest
	idle    *time.Timer
	entries []Entry
}

// Entry is a step's picture.
type Entry struct {
	// Step is the id of the step, or empty for the page at the end. Seq is the Mark at which it was taken.
	Step string
	Seq  int64
	Shot *page.Shot
	// Mark is where its element is, if it has one.
	Mark  image.Rectangle
	taken time.Time
}

// New returns an album that is Off.
func New(pages *page.Context) *Album { return &Album{pages: pages} }

// SetMode has later steps photographed in this way.
func (a *Album) SetMode(mode Mode) {
	defer a.Hold()()
	a.mode = mode
}

// Hold waits for a picture that is being taken, and lets no other begin until the result is called.
func (a *Album) Hold() (release func()) {
	a.mu.Lock()
	if a.idle != nil {
		a.idle.Stop()
		a.idle = nil
	}
	return a.mu.Unlock
}

// Rest has a new scene photographed meanwhile, and any other change if nothing follows at once.
func (a *Album) Rest() {
	release := a.Hold()
	if a.mode == Off || len(a.entries) >= maxEntries {
		release()
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(idleAfter, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.idle == timer {
			a.refresh(a.pages.Life, Exact)
		}
	})
	a.idle = timer
	go func() {
		defer release()
		a.refresh(a.pages.Life, Thrifty)
	}()
}

// refresh makes latest a picture of the page as it is, or nil if the page gives none.
func (a *Album) refresh(ctx context.Context, mode Mode) {
	ctx, cancel := context.WithTimeout(ctx, shotLimit)
	defer cancel()
	if stamp, err := a.pages.Stamp(ctx); err == nil && a.latest != nil {
		if (mode == Thrifty && stamp.SameScene(a.latest.Stamp)) || (stamp == a.latest.Stamp && !a.used) {
			return
		}
	}
	shot, err := a.pages.Shoot(ctx)
	a.latest, a.used = shot, false
	if err != nil {
		a.latest = nil
	}
}

// Take keeps a picture of the page on which a step is about to act, on an element or none. A page that gives none has none.
func (a *Album) Take(ctx context.Context, step string, seq int64, node page.Node) {
	defer a.Hold()()
	last := len(a.entries) - 1
	isRetry := last >= 0 && step != "" && a.entries[last].Step == step
	if a.mode == Off || last >= maxEntries || (isRetry && time.Since(a.entries[last].taken) < retakeAfter) {
		return
	}
	entry := Entry{Step: step, Seq: seq, taken: time.Now()}
	if node.World != nil {
		entry.Mark = a.place(ctx, node)
	}
	a.refresh(ctx, a.mode)
	if isRetry {
		a.entries = a.entries[:last]
	}
	entry.Shot, a.used = a.latest, true
	if entry.Shot != nil {
		a.entries = append(a.entries, entry)
	}
}

// place finds an element in the viewport. It scrolls only where the action would have to.
func (a *Album) place(ctx context.Context, node page.Node) image.Rectangle {
	place, err := node.Place(ctx, false)
	viewport := image.Rect(0, 0, a.pages.Emulated.Width, a.pages.Emulated.Height)
	if err == nil && !place.Empty() && !place.Overlaps(viewport) {
		place, _ = node.Place(ctx, true) // one that has gone is not marked
	}
	return place
}

// Entries returns the pictures in order.
func (a *Album) Entries() []Entry {
	defer a.Hold()()
	return slices.Clone(a.entries)
}
