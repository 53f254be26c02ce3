// Package album keeps a picture of each step's page, with the place of its element.
//
// A picture takes Chrome some 40 ms. So a recording takes it while the agent is thinking, and a step that follows
// at once has one only if the scene is still that of the last.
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
	Thrifty      // only at Rest; a picture serves for as long as the scene stays the same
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

// Rest has the page photographed, unless something Holds the album soon.
func (a *Album) Rest() {
	defer a.Hold()()
	if a.mode == Off || len(a.entries) >= maxEntries {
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
}

// refresh makes latest a picture of the page as it is, or nil if the page or the mode gives none.
func (a *Album) refresh(ctx context.Context, mode Mode) {
	ctx, cancel := context.WithTimeout(ctx, shotLimit)
	defer cancel()
	if a.latest != nil {
		stamp, err := a.pages.Stamp(ctx)
		if err == nil && ((mode == Thrifty && stamp.SameScene(a.latest.Stamp)) || (stamp == a.latest.Stamp && !a.used)) {
			return
		}
	}
	a.latest, a.used = nil, false
	if mode == Thrifty {
		return
	}
	if shot, err := a.pages.Shoot(ctx); err == nil {
		a.latest = shot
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
	if a.mode == Thrifty && a.latest == nil {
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
