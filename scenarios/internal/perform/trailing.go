package perform

import (
	"context"
	"slices"
	"time"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/session"
	"edgepilot/session/times"
)

// What a flow's last action sends a moment later, or from a timer, still belongs to the flow.

// Await is Session.Await, since the last action.
func (p *Performer) Await(ctx context.Context, calm session.Calm, limit time.Duration) error {
	return p.Session.Await(ctx, calm, p.LastAction(), limit)
}

// Linger waits until the last action, or its last write, is so long ago. One that wrote nothing when recorded may do so now.
func (p *Performer) Linger(ctx context.Context, wait time.Duration) {
	var last time.Time
	for _, step := range p.Flow().Steps {
		if step.Seq == p.LastAction() && (step.Deed != model.Loads || len(p.absences)+len(p.standing) > 0) {
			last = step.At
		}
	}
	for _, e := range p.Session.Exchanges() {
		if e.Seq > p.LastAction() && oracle.MayWrite(e) && e.Timer == "" {
			last = e.At
		}
	}
	_ = p.Await(ctx, session.Dormant, time.Until(last.Add(wait)))
}

// RunOutTimers waits until those of the late timers that matter have run or are cleared, and after any of them so much longer.
func (p *Performer) RunOutTimers(ctx context.Context, matters func(session.LateTimer) bool, after time.Duration) {
	awaited, _ := p.Session.LateTimers(ctx)
	awaited = slices.DeleteFunc(awaited, func(t session.LateTimer) bool { return !matters(t) })
	if len(awaited) == 0 {
		return
	}
	isAwaited := func(t session.LateTimer) bool {
		return slices.ContainsFunc(awaited, func(first session.LateTimer) bool { return first.ID == t.ID })
	}
	_ = p.Session.Retry(ctx, times.LateTimer, func() error { // a page that holds its timers back has had its time
		if pending, _ := p.Session.LateTimers(ctx); slices.ContainsFunc(pending, isAwaited) {
			return session.Waiting("a timer has yet to run")
		}
		return nil
	})
	_ = p.Await(ctx, session.Dormant, after)
}
