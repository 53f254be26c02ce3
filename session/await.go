package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edgepilot/oracle/model"
	"edgepilot/session/times"
)

// Calm is a way in which a page is done with what it began after a Mark.
type Calm int

// The calms.
const (
	// Loaded: the current tab is not on its way to another page, or a dialog is open.
	Loaded Calm = iota
	// Answered: no call is in flight. Streams, beacons, timers' reads and long polls do not count.
	Answered
	// Framed: an inner frame has begun to load, or has had its Grace to, and all such have loaded.
	Framed
	// Started: the short timers of a view that has just opened have run.
	Started
	// Rested: its page, calls, lazy code and frames have come, and it has drawn their results.
	Rested
	// Dormant: it can do nothing more by itself. There is one document, with no timer, animation, worker, socket or call under way.
	Dormant
)

// Await waits for a calm, each part of it up to a limit. Only a page that does not load, or has gone, is an error:
// one that never comes to rest has had its time.
func (s *Session) Await(ctx context.Context, calm Calm, since int64, limit time.Duration) error {
	switch calm {
	case Loaded:
		return s.pages.AwaitLoad(ctx, limit)
	case Answered:
		s.awaitAnswers(ctx, since, limit)
	case Framed:
		s.signal.Until(ctx, min(times.Grace, limit), func() bool {
			return s.Dialog() != nil || slices.ContainsFunc(s.Events(since), func(e Event) bool { return e.Kind == FrameLoads })
		})
		s.pages.AwaitFrames(ctx, since, limit)
	case Started:
		return s.pages.CallTop(ctx, nil, "settle", 0, limit.Milliseconds(), true)
	case Rested:
		return s.awaitRest(ctx, since, limit)
	case Dormant:
		s.awaitDormancy(ctx, limit)
	}
	return nil
}

func (s *Session) awaitAnswers(ctx context.Context, since int64, limit time.Duration) {
	quiet := func(youngerThan time.Duration) func() bool {
		return func() bool {
			_, blocked := s.pages.Dialog()
			return blocked || !s.traffic.Busy(since, youngerThan)
		}
	}
	reads := min(limit, times.LongPoll)
	s.signal.Until(ctx, reads, quiet(reads))
	s.signal.Until(ctx, limit, quiet(0))
}

// awaitCode reports whether there was any script or style to wait for.
func (s *Session) awaitCode(ctx context.Context, since int64) (waited bool) {
	s.signal.Until(ctx, times.LongPoll, func() bool {
		fetching := s.traffic.FetchingCode(since)
		waited = waited || fetching
		return !fetching
	})
	return waited
}

func (s *Session) awaitRest(ctx context.Context, since int64, limit time.Duration) error {
	const rounds = 4 // a page that polls never comes to rest
	tab, codeSince := s.Current(), since
	stillSince := func(seq int64) bool {
		return len(s.Events(seq)) == 0 && !s.Loading() &&
			!slices.ContainsFunc(s.Exchanges(), func(e *model.Exchange) bool { return e.Seq > seq && e.Timer != model.Interval })
	}
	for range rounds {
		if err := s.pages.AwaitLoad(ctx, limit); err != nil {
			return fmt.Errorf("the page that it led to did not load: %w", err)
		}
		s.awaitAnswers(ctx, since, limit)
		s.awaitCode(ctx, codeSince)
		if !slices.ContainsFunc(s.Events(since), func(e Event) bool { return e.Tab == tab && e.Loaded }) {
			s.pages.AwaitFrames(ctx, codeSince, limit) // a new page has had its wait for them
		}
		codeSince = Mark() // what has not come by now is not waited for again
		err := s.pages.CallTop(ctx, nil, "settle", times.Quiet.Milliseconds(), times.Settle.Milliseconds(), stillSince(since))
		_, isNotReady := errors.AsType[*NotReady](err)
		switch _, isDialog := errors.AsType[*Dialog](err); {
		case isDialog || errors.Is(err, ErrTabClosed):
			return nil
		case err != nil && !isNotReady:
			return err
		case err == nil && !s.awaitCode(ctx, codeSince) && stillSince(codeSince):
			return nil
		}
	}
	return s.pages.AwaitLoad(ctx, limit)
}

func (s *Session) awaitDormancy(ctx context.Context, limit time.Duration) {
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
