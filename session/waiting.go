package session

import (
	"context"
	"slices"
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
// timeout has not passed. The time in which the tab is fetching a new page does not count, up to 30s.
// It then returns the last reason.
func (s *Session) Retry(ctx context.Context, timeout time.Duration, try func() error) error {
	return s.signal.Retry(ctx, timeout, try)
}

// Allow lets the pages work for at least so long from now on before their scripts are stopped as hung.
func (s *Session) Allow(work time.Duration) { s.pages.Allow(work) }

// Settle waits until the current page has not changed for a moment, and has no task or short timer left, up to a limit.
// With sinceInput, that moment may have begun at the input just sent.
func (s *Session) Settle(ctx context.Context, quiet, limit time.Duration, sinceInput bool) error {
	return s.pages.CallTop(ctx, nil, "settle", quiet.Milliseconds(), limit.Milliseconds(), sinceInput)
}

// AwaitDebounce waits for the short timers that typing has set in the element's document, up to a limit.
func (n Node) AwaitDebounce(ctx context.Context, limit time.Duration) {
	_ = n.node.World.Call(ctx, nil, "awaitTimers", true, limit.Milliseconds()) // a page that has gone has none
}

// AwaitCode waits for the scripts and styles that pages began to fetch after a Mark, and reports whether there were any.
func (s *Session) AwaitCode(ctx context.Context, since int64, limit time.Duration) (waited bool) {
	s.signal.Until(ctx, limit, func() bool {
		fetching := s.traffic.FetchingCode(since)
		waited = waited || fetching
		return !fetching
	})
	return waited
}

// Linger gives the pages so long to do what they still will. It ends early where they can do nothing more by themselves:
// there is one document, with no timer, animation, worker, socket or call under way.
func (s *Session) Linger(ctx context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_ = s.Retry(ctx, limit, func() error { // running out of time is the usual end
		var dormant bool
		silent, lastID := s.traffic.Silent()
		if silent && ctx.Err() == nil && s.pages.IsSingle() && s.pages.CallTop(ctx, &dormant, "isDormant") == nil && dormant {
			if silent, nowID := s.traffic.Silent(); silent && nowID == lastID && !s.Loading() {
				return nil
			}
		}
		return Waiting("the page may not be done")
	})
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

// AwaitTimers waits until those of the late timers that matter have run or are cleared, and reports whether there were any.
func (s *Session) AwaitTimers(ctx context.Context, matters func(LateTimer) bool) bool {
	const limit = 11 * time.Second
	awaited, _ := s.LateTimers(ctx)
	if awaited = slices.DeleteFunc(awaited, func(t LateTimer) bool { return !matters(t) }); len(awaited) == 0 {
		return false
	}
	_ = s.Retry(ctx, limit, func() error { // a page that holds its timers back has had its time
		pending, _ := s.LateTimers(ctx)
		if slices.ContainsFunc(pending, func(t LateTimer) bool {
			return slices.ContainsFunc(awaited, func(first LateTimer) bool { return first.ID == t.ID })
		}) {
			return Waiting("a timer has yet to run")
		}
		return nil
	})
	return true
}

// Drain waits until no call that began after a Mark is in flight. Writes get the timeout, and reads,
// which may be long polls, the shorter limit. Streams, beacons and timers' reads are not waited for.
func (s *Session) Drain(ctx context.Context, since int64, timeout, readLimit time.Duration) {
	quiet := func(readLimit time.Duration) func() bool {
		return func() bool {
			_, blocked := s.pages.Dialog()
			return blocked || !s.traffic.Busy(since, readLimit)
		}
	}
	s.signal.Until(ctx, min(readLimit, timeout), quiet(readLimit))
	s.signal.Until(ctx, timeout, quiet(0))
}

// AwaitLoad waits for the current tab's navigation, if it has one. A dialog ends the wait.
func (s *Session) AwaitLoad(ctx context.Context, timeout time.Duration) error {
	return s.pages.AwaitLoad(ctx, timeout)
}

// Loading reports whether the current tab is on its way to another page.
func (s *Session) Loading() bool { return s.pages.Loading() }

// AwaitFrames waits, up to a limit, for the inner frames that began to load after a Mark. With a patience, one gets so long to begin.
func (s *Session) AwaitFrames(ctx context.Context, since int64, patience, limit time.Duration) {
	s.signal.Until(ctx, patience, func() bool {
		return s.Dialog() != nil || slices.ContainsFunc(s.Events(since), func(e Event) bool { return e.Kind == FrameLoads })
	})
	s.pages.AwaitFrames(ctx, since, limit)
}

// LoadLimit is the least time that a page gets to load.
const LoadLimit = wait.LoadLimit

// Fetching returns the address of a script, style or read for which the page may have been waiting since a Mark, or nothing.
func (s *Session) Fetching(since int64) string { return s.traffic.Fetching(since, s.Current().URL()) }
