package record

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// After an action, recording waits for the page to come to rest, so that the reply shows what it did.
const (
	quiet       = 20 * time.Millisecond
	settleLimit = 400 * time.Millisecond
	// readLimit is the wait for a read, which may be a long poll.
	readLimit = 1500 * time.Millisecond
)

// settle waits for the navigation, the calls and the lazy code that an action began, and for the page to draw their results.
func (r *Recorder) settle(ctx context.Context) error {
	const rounds = 4 // a page that polls never comes to rest
	s := r.Session
	stillSince := func(seq int64) bool {
		return len(s.Events(seq)) == 0 && !s.Loading() &&
			!slices.ContainsFunc(s.Exchanges(), func(e *model.Exchange) bool { return e.Seq > seq && e.Timer != model.Interval })
	}
	codeSince := r.open.seq
	for range rounds {
		if err := s.AwaitLoad(ctx, r.Timeout); err != nil {
			return fmt.Errorf("the page that it led to did not load: %w", err)
		}
		s.Drain(ctx, r.open.seq, r.Timeout, readLimit)
		s.AwaitCode(ctx, codeSince, readLimit)
		if !r.Observe(r.open.tab, r.open.seq, math.MaxInt64).Loaded { // a new page has had its wait for them
			s.AwaitFrames(ctx, codeSince, 0, r.Timeout)
		}
		rested := session.Mark()
		codeSince = rested // what has not come by now is not waited for again
		err := s.Settle(ctx, quiet, settleLimit, stillSince(r.open.seq))
		var notReady *session.NotReady
		var dialog *session.Dialog
		switch {
		case errors.As(err, &dialog) || errors.Is(err, session.ErrTabClosed):
			return nil
		case err != nil && !errors.As(err, &notReady):
			return err
		case err == nil && !s.AwaitCode(ctx, rested, readLimit) && stillSince(rested):
			s.Rest()
			return nil
		}
	}
	return s.AwaitLoad(ctx, r.Timeout)
}

// noteDeferred tells the flow when the timers of a step's handler are due, so that what they send is known as its doing.
func (r *Recorder) noteDeferred(ctx context.Context, step *format.Step) {
	if step.Deed() != model.Acts {
		return
	}
	timers, _ := r.Session.LateTimers(ctx)
	r.Amend(step.ID, func(flow *model.Step) {
		for _, timer := range timers {
			due := time.Now().Add(time.Duration(timer.Left) * time.Millisecond)
			if timer.Direct && !due.Add(-time.Duration(timer.Delay)*time.Millisecond).Before(flow.At) {
				flow.Defers = append(flow.Defers, due)
			}
		}
	})
}
