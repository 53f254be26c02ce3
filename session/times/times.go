// Package times is the one table of how long a page is waited for, other than by a step's timeout.
package times

import "time"

// Chrome and its pages.
const (
	// Load is the least time that a page gets to load.
	Load = 30 * time.Second
	// Call is how long Chrome may take to answer.
	Call = 10 * time.Second
	// Busy is the least time that a page may work without answering before it counts as hung.
	Busy = 20 * time.Second
	// Recheck is the longest wait between two looks: a CSS transition or a script's state sends no event.
	Recheck = 50 * time.Millisecond
	// Requested is how long a navigation that a page asked for may take to start. One that is
	// cancelled, or handed to another program, sends no event.
	Requested = 500 * time.Millisecond
	// Resources is how long a parsed page is given for its images and late scripts.
	Resources = 2 * time.Second
	// Closing is how long after refusing input a tab may turn out to have closed.
	Closing = 500 * time.Millisecond
	// Youth is how long after its start a document may still be binding its handlers.
	Youth = 2500 * time.Millisecond
	// Held is how long a held write waits for the facts that the guard needs.
	Held = time.Second
)

// Input.
const (
	// Landing is how long the page gets to say where input landed. One that runs no listeners never does.
	Landing = 500 * time.Millisecond
	// FieldEcho is how long a page gets to render a value that it did not show at once.
	FieldEcho = 300 * time.Millisecond
	// Suggestions is how long a combobox gets to list its options.
	Suggestions = 1500 * time.Millisecond
	// AnyOption is how long a wanted option gets to appear before another may stand in.
	AnyOption = 300 * time.Millisecond
	// Covered is how long a cover gets to go by itself, before the pointer is suspected of keeping it there.
	Covered = 250 * time.Millisecond
	// Debounce is how long the timers that typing has set may hold up the next action.
	Debounce = 700 * time.Millisecond
	// Wiring is how long a button of a young page, to which nothing listens, gets to be wired up.
	Wiring = 1200 * time.Millisecond
	// Optional is how long an optional step's element gets to appear.
	Optional = time.Second
)

// A run.
const (
	// Grace is how long the exact element gets to appear before a changed one is taken.
	Grace = time.Second
	// ShortGrace is the same for an exact element whose surroundings have changed, and for starting to scroll.
	ShortGrace = 250 * time.Millisecond
	// Sweep bounds the search of a list that has no end.
	Sweep = 30 * time.Second
	// ViewStart is how long a view's short timers may hold up the first action in it.
	ViewStart = 400 * time.Millisecond
	// SideReads is how long the reads that a step began are waited for, if nothing depends on them.
	SideReads = time.Second
	// FollowUp is how long such a read gets to begin, if it followed a write when recorded.
	FollowUp = 400 * time.Millisecond
	// Stream bounds the wait for an answer that keeps coming.
	Stream = 2 * time.Minute
	// Fault is how long a fault must last on a page that fetches nothing: longer than a fade, and shorter than a toast.
	Fault = 1500 * time.Millisecond
	// Aftermath is how long a run goes on after its last action's write, for a repeat or an error that trails it.
	Aftermath = 200 * time.Millisecond
	// SignedIn is how long a page that has come to rest gets to look as wanted.
	SignedIn = time.Second
)

// A detour.
const (
	// Search is the least time that the detours at one step get.
	Search = 2 * time.Second
	// Pressable is how long a control gets to take a click.
	Pressable = 700 * time.Millisecond
	// Effect is how long a transition gets to show what that did.
	Effect = 400 * time.Millisecond
)

// A page's coming to rest after an action.
const (
	// Quiet is how long it must not change, and Settle the most that this is waited for.
	Quiet  = 20 * time.Millisecond
	Settle = 400 * time.Millisecond
	// LongPoll is the wait for a read, which may be one.
	LongPoll = 1500 * time.Millisecond
	// Late is how long after a last action a save waits for what that may still send. It is longer than Aftermath,
	// so that a replay meets no call that the recording missed.
	Late = 400 * time.Millisecond
	// LateTimer is a little over the longest delay of a timer that is waited for.
	LateTimer = 11 * time.Second
)
