package perform

import (
	"context"
	"time"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
)

// Asker asks the app's reads again, each for as long as a step may take.
func (p *Performer) Asker(ctx context.Context) oracle.Asker {
	return func(read oracle.Reread) *model.Exchange {
		ctx, cancel := context.WithTimeout(ctx, p.Timeout)
		defer cancel()
		again, _ := p.Session.Reask(ctx, read.User(), read.Exchange, read.Address) // the oracle says that there was no answer
		p.noteAsked(again)
		return again
	}
}

// Poll asks a backend until done, ever less often, up to a limit. No event says that a backend has caught up.
func Poll(ctx context.Context, limit time.Duration, done func() bool) {
	deadline := time.Now().Add(limit)
	for pause := 50 * time.Millisecond; !done() && time.Now().Before(deadline); pause = min(2*pause, time.Second) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

// storeLimit is how long a list of the same collection gets to show a write, before it is taken not to.
const storeLimit = 1500 * time.Millisecond

// InferReadBack makes an assertion of each read that shows what a write stored, and lists the writes that nothing shows.
func (p *Performer) InferReadBack(
	ctx context.Context, expected model.Expectations, names *oracle.Names,
) (added, unproved []model.Assertion) {
	Poll(ctx, min(storeLimit, p.Timeout), func() bool {
		var related bool
		added, unproved, related = p.Ledger.Match(expected, p.Flow()).InferReadBack(p.Asker(ctx), names)
		return !related
	})
	return added, unproved
}
