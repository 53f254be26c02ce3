package capture

import (
	"slices"
	"strings"
	"time"

	"edgepilot/session/internal/page"
	"edgepilot/session/times"
)

// What a person does in the browser's own controls reaches no page, so it is inferred from tabs and navigations.

// causeWindow is how soon after a gesture a change of page or tab is taken for its effect, not for a gesture of its own.
const causeWindow = 400 * time.Millisecond

func (f *Follower) browsed(tab *page.Tab, action, value string) {
	f.add(&Gesture{Tab: tab, Details: Details{Action: action, Value: value}})
}

// lastGesture returns how long ago that was, and whether it was a key.
func (f *Follower) lastGesture() (ago time.Duration, key, active bool) {
	defer f.lock()()
	return time.Since(f.last), f.pressed, f.active
}

// Opened takes a new tab.
func (f *Follower) Opened(tab *page.Tab) {
	ago, key, active := f.lastGesture()
	if !active {
		return
	}
	past := &history{entries: []string{tab.URL()}}
	unlock := f.lock()
	if f.history != nil {
		f.history[tab] = past
	}
	unlock()
	if byTab, _ := tab.Opened(); !byTab && (key || ago > causeWindow) {
		f.browsed(tab, "new", "")
	} else {
		tab.ExpectNavigation() // its first address is the gesture's doing
	}
}

// Closing takes the end of a tab.
func (f *Follower) Closing(tab *page.Tab) {
	ago, key, _ := f.lastGesture()
	_, popup := tab.Opened()
	switch {
	case !key && ago <= causeWindow:
	case !popup:
		f.browsed(tab, "close", "")
	case ago > 5*causeWindow:
		f.browsed(tab, "lost", "the closing of a popup, unless it closed itself: insert a tabs close step if the person did it")
	}
}

// pageTraverses takes note of a page's own history.back(), which it tells of before or after Chrome does.
func (f *Follower) pageTraverses(tab *page.Tab) {
	unlock := f.lock()
	mistaken := time.Since(f.moved) < times.Requested
	f.moved = time.Time{}
	unlock()
	if mistaken {
		f.browsed(tab, "unmove", "")
	} else {
		tab.ExpectNavigation()
	}
}

// Navigating records a navigation that no page asked for: a typed address, back, forward or reload. kind is Chrome's.
func (f *Follower) Navigating(tab *page.Tab, kind, address string) {
	byTab, _ := tab.Opened()
	byPage := tab.ExpectsNavigation() || byTab && tab.URL() == "about:blank"
	if to := f.destination(tab, kind, address, byPage); to != "" {
		f.browsed(tab, "navigate", to)
	}
}

// destination is where the person sent a tab, or nothing if they did not.
func (f *Follower) destination(tab *page.Tab, kind, address string, byPage bool) string {
	defer f.lock()()
	past := f.history[tab]
	if past == nil {
		return ""
	}
	traverses, reloads := strings.HasPrefix(kind, "history"), strings.HasPrefix(kind, "reload")
	past.moving = traverses || reloads
	// A page's own history.back() to another site is not announced, but most often follows a click at once.
	clicked := traverses && time.Since(f.last) < causeWindow/4 && !f.pressed
	switch {
	case byPage || clicked || !strings.HasPrefix(address, "http"):
		return ""
	case reloads:
		return "reload"
	case !traverses:
		return address
	}
	f.moved = time.Now()
	if past.has(+1, address) && !past.has(-1, address) {
		return "forward"
	}
	return "back"
}

// Arrived takes a tab's new address.
func (f *Follower) Arrived(tab *page.Tab, address string) {
	defer f.lock()()
	if past := f.history[tab]; past != nil {
		past.arrive(address)
	}
}

// history mirrors a tab's, to tell back from forward.
type history struct {
	entries []string
	at      int
	moving  bool
}

func (h *history) has(offset int, address string) bool {
	at := h.at + offset
	return at >= 0 && at < len(h.entries) && h.entries[at] == address
}

func (h *history) arrive(address string) {
	moved := h.moving
	h.moving = false
	switch {
	case h.has(0, address):
	case moved && h.has(-1, address):
		h.at--
	case moved && h.has(+1, address):
		h.at++
	case moved: // back, to a page from before the capture
		h.entries = slices.Insert(h.entries, h.at, address)
	default:
		h.entries = append(h.entries[:h.at+1], address)
		h.at++
	}
}
