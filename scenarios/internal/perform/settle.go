package perform

import (
	"context"
	"edgepilot/oracle/model"
	"edgepilot/session"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// After an action, recording waits for the page to come to rest, so that the reply shows what it did.
const (
	quiet       = 20 * time.Millisecond
	settleLimit = 400 * time.Millisecond
	// ReadLimit is the wait for a read, which may be a long poll.
	ReadLimit = 1500 * time.Millisecond
)

// Settle waits for the navigation, the calls and the lazy code that began after a Mark, and for the page to draw their results.
func (p *Performer) Settle(ctx context.Context, since int64) error {
	const rounds = 4 // a page that polls never comes to rest
	s, tab := p.Session, p.Session.Current()
	stillSince := func(seq int64) bool {
		return len(s.Events(seq)) == 0 && !s.Loading() &&
			!slices.ContainsFunc(s.Exchanges(), func(e *model.Exchange) bool { return e.Seq > seq && e.Timer != model.Interval })
	}
	codeSince := since
	for range rounds {
		if err := s.AwaitLoad(ctx, p.Timeout); err != nil {
			return fmt.Errorf("the page that it led to did not load: %w", err)
		}
		s.Drain(ctx, since, p.Timeout, ReadLimit)
		s.AwaitCode(ctx, codeSince, ReadLimit)
		if !p.Observe(tab, since, math.MaxInt64).Loaded { // a new page has had its wait for them
			s.AwaitFrames(ctx, codeSince, 0, p.Timeout)
		}
		rested := session.Mark()
		codeSince = rested // what has not come by now is not waited for again
		err := s.Settle(ctx, quiet, settleLimit, stillSince(since))
		var notReady *session.NotReady
		var dialog *session.Dialog
		switch {
		case errors.As(err, &dialog) || errors.Is(err, session.ErrTabClosed):
			return nil
		case err != nil && !errors.As(err, &notReady):
			return err
		case err == nil && !s.AwaitCode(ctx, rested, ReadLimit) && stillSince(rested):
			s.Rest()
			return nil
		}
	}
	return s.AwaitLoad(ctx, p.Timeout)
}
