// Package wait orders what happens, wakes those who wait for it, and retries what is not ready.
package wait

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"edgepilot/session/times"
)

var clock atomic.Int64

// Mark returns a number above that of everything that has happened so far, in any session.
func Mark() int64 { return clock.Add(1) }

// Signal is shared by the owners of a session's state. Each wakes it after a change.
type Signal struct {
	// Life ends with the session, and ends every wait.
	Life context.Context

	mu      sync.Mutex
	changed chan struct{}
}

// Wake has all who wait look again.
func (s *Signal) Wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// next is closed at the next change. Take it before reading the state, or a change may be missed.
func (s *Signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}

// Until waits for a condition, and reports whether it came.
func (s *Signal) Until(ctx context.Context, limit time.Duration, holds func() bool) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for {
		changed := s.next()
		if holds() {
			return true
		}
		select {
		case <-changed:
		case <-timer.C:
			return false
		case <-ctx.Done():
			return false
		case <-s.Life.Done():
			return false
		}
	}
}

// Retry runs try again at each change, for as long as it fails with NotReady and the timeout has not passed. The time in
// which a page is Loading, or the wait is Brief, does not count, up to times.Load. It then returns the last reason.
func (s *Signal) Retry(ctx context.Context, timeout time.Duration, try func() error) error {
	start := time.Now()
	deadline := start.Add(timeout)
	timer := time.NewTimer(times.Recheck)
	defer timer.Stop()
	for attempt := 0; ; attempt++ {
		changed, began := s.next(), time.Now()
		err := try()
		notReady := AsNotReady(err)
		if notReady == nil {
			return err
		}
		if (notReady.Kind == Loading || notReady.Brief) && time.Since(start) < times.Load {
			deadline = time.Now().Add(timeout)
		}
		if !began.Before(deadline) {
			return err
		}
		// A page that never rests must not get all the processor.
		if rest := min(time.Since(began), times.Recheck); attempt > 3 && rest > time.Millisecond {
			changed = nil
			timer.Reset(rest * 2)
		} else {
			timer.Reset(min(times.Recheck, time.Until(deadline)))
		}
		select {
		case <-changed:
		case <-timer.C:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.Life.Done():
			return context.Cause(s.Life)
		}
	}
}

// Cause is why a wait ended early: the caller's context or the session's, or else the fallback.
func (s *Signal) Cause(ctx context.Context, fallback error) error {
	return cmp.Or(context.Cause(ctx), context.Cause(s.Life), fallback)
}

// Workers runs the work that an event asks for and that has to wait for replies.
type Workers struct {
	// Life ends with the browser.
	Life context.Context
	sync.WaitGroup
}

// Start runs work on a goroutine of its own, under a time limit.
func (w *Workers) Start(limit time.Duration, work func(context.Context)) {
	w.Go(func() {
		ctx, cancel := context.WithTimeout(w.Life, limit)
		defer cancel()
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("work for an event from Chrome failed", "cause", cause)
			}
		}()
		work(ctx)
	})
}
