package replay

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/session"
)

const (
	// readLimit is how long the reads that a step began are waited for, if nothing depends on them.
	readLimit = time.Second
	// followUpLimit is how long such a read gets to begin, if it followed a write when recorded.
	followUpLimit = 400 * time.Millisecond
)

// streamLimit bounds the wait for an answer that keeps coming.
const streamLimit = 2 * time.Minute

// findings is the failure of a run's traffic.
type findings []model.Finding

func (f findings) Error() string { return f[0].String() }

// awaitCalls waits until also holds and every call that is due by a step has been checked; with no step, every call.
func (r *Run) awaitCalls(ctx context.Context, step *format.Step, also func() error) error {
	timeout := r.Timeout
	for _, a := range r.expected.Assertions {
		if step != nil && a.Deadline == step.ID {
			timeout = max(timeout, r.Timeout+time.Duration(a.DelayMS)*time.Millisecond)
		}
	}
	w := &callWait{Run: r, step: step, also: also, began: time.Now(), eager: min(followUpLimit, timeout/2)}
	if step != nil && r.search.hurries(step.ID) {
		err := w.wait(ctx, r.patience()+timeout-r.Timeout)
		if _, unsent := r.match().Awaited(); err == nil || unsent {
			return err
		}
	}
	for {
		before := r.streamed()
		err := w.wait(ctx, timeout)
		isComing := slices.ContainsFunc(w.open, func(f model.Finding) bool { return f.Unanswered }) && r.streamed() > before
		if err == nil || !w.timedOut || !isComing || time.Since(w.began) > streamLimit {
			return err
		}
	}
}

// streamed is how much of the answers to writes has come that are not at their end.
func (r *Run) streamed() (size int) {
	for _, e := range r.session.Exchanges() {
		if e.Streamed && e.StreamEnd == 0 && e.Kind == model.Fetch {
			size += len(e.Response)
		}
	}
	return size
}

// callWait is one wait for the calls that are due.
type callWait struct {
	*Run
	step     *format.Step
	also     func() error
	began    time.Time
	eager    time.Duration // how long the reads that followed a write are asked for too
	open     findings
	timedOut bool
}

func (w *callWait) wait(ctx context.Context, timeout time.Duration) error {
	err := w.performer.Wait(ctx, timeout, func() error { return w.look(ctx) })
	if _, w.timedOut = errors.AsType[*perform.TimedOut](err); w.timedOut && len(w.open) > 0 {
		return w.open
	}
	return err
}

func (w *callWait) look(ctx context.Context) error {
	p, step := w.performer, w.step
	if err := w.session.AwaitLoad(ctx, w.Timeout); err != nil {
		return errors.New("the page did not finish loading")
	}
	if step != nil && step.Action != format.Expect {
		w.session.Drain(ctx, p.LastAction(), min(readLimit, w.Timeout), readLimit)
	}
	flow := p.Flow()
	progress := oracle.Progress{Due: func(id string) bool { return step == nil || id == step.ID || w.done[id] }}
	if step == nil {
		progress.Note = w.noteFinding
	} else if time.Since(w.began) < w.eager {
		progress.Eager = step.ID
	}
	var match *oracle.Match
	match, w.open = w.check(flow, progress)
	if len(w.open) > 0 {
		return w.judge(flow)
	}
	if err := w.also(); err != nil || step == nil || w.session.Dialog() != nil {
		return err
	}
	w.open = w.withoutLessons(match.Shown(step.ID, sync.OnceValue(func() string {
		text, _ := w.session.Text(ctx, false) // a page that cannot be read shows nothing yet
		return text
	})), w.hadTime())
	if len(w.open) > 0 {
		return session.Waiting("%s", w.open)
	}
	return nil
}

// check looks at the tail of a long run, and at all of it only for more than a call that is on its way.
func (w *callWait) check(flow *model.Flow, progress oracle.Progress) (*oracle.Match, findings) {
	if recent, tail, ok := oracle.Recent(w.expected, flow); ok && w.step != nil {
		isWrong := func(f model.Finding) bool { return !f.Open || (f.Exchange != 0 && !f.Unanswered) }
		match := w.recent.Match(recent, tail)
		if open := match.Findings(progress); !slices.ContainsFunc(open, isWrong) {
			return match, w.withoutLessons(open, w.hadTime())
		}
	}
	match := w.performer.Ledger.Match(w.expected, flow)
	return match, w.withoutLessons(match.Findings(progress), w.hadTime())
}

func (w *callWait) hadTime() bool { return time.Since(w.began) > w.Timeout/2 }

// match pairs the run, as it stands, with what is expected of it.
func (r *Run) match() *oracle.Match { return r.performer.Ledger.Match(r.expected, r.Flow()) }

// judge ends the wait at a finding that no further traffic can settle.
func (w *callWait) judge(flow *model.Flow) error {
	at := slices.IndexFunc(w.open, func(f model.Finding) bool { return !f.Open })
	if dialog := w.session.Dialog(); at < 0 && dialog != nil && w.step != nil && w.step.Outcome.Dialog == "" {
		return dialog // nothing will be sent before it is answered
	}
	if at < 0 {
		return session.Waiting("%s", w.open)
	}
	w.open[0], w.open[at] = w.open[at], w.open[0]
	// The run ends early, so a call that has not ended yet says nothing, unless an unknown one came in its place.
	replaced := w.open[0].Assertion == ""
	w.open = slices.DeleteFunc(w.open, func(f model.Finding) bool {
		ended := slices.ContainsFunc(flow.Exchanges, func(e *model.Exchange) bool { return e.ID == f.Exchange && e.EndSeq != 0 })
		return f.Open && !replaced && !ended
	})
	return w.open
}

func (r *Run) noteFinding(f model.Finding) { r.note("note: %s", f) }

// readBack asks the app's reads again, for so long, until they show what the writes should have stored. It lists those that they prove.
func (r *Run) readBack(ctx context.Context, limit time.Duration) (proved []string, err error) {
	var open findings
	perform.Poll(ctx, limit, func() bool {
		open, proved = r.match().ReadBack(r.performer.Asker(ctx))
		return len(open) == 0
	})
	if len(open) > 0 {
		return nil, open
	}
	return proved, nil
}

// prepareFor does what the checks of a step's writes need before it: the page's text where they are about an amount that it
// shows, and the guard where they name the run's own record.
func (r *Run) prepareFor(ctx context.Context, step *format.Step) error {
	needsPage, namesOwn, onlyReads := false, false, false
	for _, a := range r.expected.Assertions {
		onlyReads = onlyReads || (a.Guarded && a.Earliest == step.ID)
		if a.Write && r.order[a.Earliest] <= r.order[step.ID] && r.order[step.ID] <= r.order[a.Deadline] {
			namesOwn = namesOwn || slices.ContainsFunc(a.Request, model.Check.NamesOwn)
			needsPage = needsPage || slices.ContainsFunc(slices.Concat(a.Request, a.Response), model.Check.NeedsPage)
		}
	}
	if steps := r.Flow().Steps; needsPage && len(steps) > 0 {
		r.performer.NotePage(ctx, steps[len(steps)-1].ID)
	}
	r.session.HoldReads(onlyReads && r.guard.InDoubt())
	if namesOwn {
		return r.guard.Raise(ctx, guard.OwnRecord)
	}
	return nil
}
