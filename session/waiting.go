package session

import (
	"context"
	"time"

	"edgepilot/session/internal/page"
	"edgepilot/session/internal/wait"
)

// Mark returns a number above that of everything that has happened so far, in any session.
func Mark() int64 { return wait.Mark() }

type (
	// NotReady is a failure that waiting may mend. No input has reached the page.
	NotReady = wait.NotReady
	// Hindrance is the Kind of a NotReady.
	Hindrance = wait.Hindrance
)

// The hindrances that callers tell apart.
const (
	Hidden   = wait.Hidden
	Disabled = wait.Disabled
	Loading  = wait.Loading
	Covered  = wait.Covered // also by a modal that makes the rest of the page inert
)

// Waiting makes a NotReady.
func Waiting(format string, args ...any) error { return wait.For(format, args...) }

// CoveredBy returns the element that is in the way, if the error is a NotReady of the kind Covered; or else none.
func (s *Session) CoveredBy(err error) Node {
	var cover page.Node
	if notReady := wait.AsNotReady(err); notReady != nil {
		cover, _ = notReady.By.(page.Node)
	}
	return s.wrap(cover)
}

// Retry runs try again at each change in the session, for as long as it fails with NotReady and the
// timeout has not passed. The time in which a page is Loading, or the wait is Brief, does not count, up to times.Load.
// It then returns the last reason.
func (s *Session) Retry(ctx context.Context, timeout time.Duration, try func() error) error {
	return s.signal.Retry(ctx, timeout, try)
}

// Allow lets the pages work for at least so long from now on before their scripts are stopped as hung.
func (s *Session) Allow(work time.Duration) { s.pages.Allow(work) }

// AwaitDebounce waits for the short timers that typing has set in the element's document, up to a limit.
func (n Node) AwaitDebounce(ctx context.Context, limit time.Duration) {
	_ = n.node.World.Call(ctx, nil, "awaitTimers", true, limit.Milliseconds()) // a page that has gone has none
}

// LateTimer is a pending timer of up to 10 s that an input has led to. Delay and Left are in ms.
type LateTimer struct {
	ID, Delay, Left int
	// Direct is set where the handler of a press set it, as for an action that can still be undone.
	Direct bool
}

// LateTimers lists those of the current page, and the delays of all that it has had.
func (s *Session) LateTimers(ctx context.Context) (pending []LateTimer, delays []int) {
	var told struct {
		Pending []LateTimer
		Delays  []int
	}
	if s.Dialog() == nil {
		_ = s.pages.CallTop(ctx, &told, "lateTimers") // a page that has gone has none
	}
	return told.Pending, told.Delays
}

// Loading reports whether the current tab is on its way to another page.
func (s *Session) Loading() bool { return s.pages.Loading() }

// Fetching returns the address of a script, style or read for which the page may have been waiting since a Mark, or nothing.
func (s *Session) Fetching(since int64) string { return s.traffic.Fetching(since, s.Current().URL()) }
