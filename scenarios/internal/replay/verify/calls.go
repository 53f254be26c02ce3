package verify

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/session"
	"edgepilot/session/times"
)

// Findings is the failure of a run's traffic.
type Findings []model.Finding

func (f Findings) Error() string { return f[0].String() }

// awaitCalls waits until also holds and every call that is due by a step has been checked; with no step, every call.
func (c *Checker) awaitCalls(ctx context.Context, step *format.Step, also func() error) error {
	timeout := c.Timeout
	for _, a := range c.Expected.Assertions {
		if step != nil && a.Deadline == step.ID {
			timeout = max(timeout, c.Timeout+time.Duration(a.DelayMS)*time.Millisecond)
		}
	}
	w := &callWait{Checker: c, step: step, also: also, began: time.Now(), eager: min(times.FollowUp, timeout/2)}
	if step != nil && c.Search.Hurries(step.ID) {
		err := w.wait(ctx, c.Patience()+timeout-c.Timeout)
		if _, unsent := c.Match().Awaited(); err == nil || unsent {
			return err
		}
	}
	for {
		before := c.streamed()
		err := w.wait(ctx, timeout)
		isComing := slices.ContainsFunc(w.open, func(f model.Finding) bool { return f.Unanswered }) && c.streamed() > before
		if err == nil || !w.timedOut || !isComing || time.Since(w.began) > times.Stream {
			return err
		}
	}
}

// streamed is how much of the answers to writes has come that are not at their end.
func (c *Checker) streamed() (size int) {
	for _, e := range c.Session.Exchanges() {
		if e.Streamed && e.StreamEnd == 0 && e.Kind == model.Fetch {
			size += len(e.Response)
		}
	}
	return size
}

// callWait is one wait for the calls that are due.
type callWait struct {
	*Checker
	step     *format.Step
	also     func() error
	began    time.Time
	eager    time.Duration // how long the reads that followed a write are asked for too
	open     Findings
	timedOut bool
}

func (w *callWait) wait(ctx context.Context, timeout time.Duration) error {
	err := w.Performer.Wait(ctx, timeout, func() error { return w.look(ctx) })
	_, w.timedOut = errors.AsType[*perform.TimedOut](err)
	if w.timedOut && len(w.open) > 0 {
		return w.open
	}
	return err
}

func (w *callWait) look(ctx context.Context) error {
	p, step := w.Performer, w.step
	if err := w.Await(ctx, session.Loaded, w.Timeout); err != nil {
		return errors.New("the page did not finish loading")
	}
	if step != nil && step.Action != format.Expect {
		_ = w.Await(ctx, session.Answered, min(times.SideReads, w.Timeout))
	}
	flow := p.Flow()
	progress := oracle.Progress{Due: func(id string) bool { return step == nil || id == step.ID || w.Done[id] }}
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
	if err := w.also(); err != nil || step == nil || w.Session.Dialog() != nil {
		return err
	}
	w.open = w.withoutLessons(match.Shown(step.ID, sync.OnceValue(func() string {
		text, _ := w.Session.Text(ctx, false) // a page that cannot be read shows nothing yet
		return text
	})), w.hadTime())
	if len(w.open) > 0 {
		return session.Waiting("%s", w.open)
	}
	return nil
}

// check looks at the tail of a long run, and at all of it only for more than a call that is on its way.
func (w *callWait) check(flow *model.Flow, progress oracle.Progress) (*oracle.Match, Findings) {
	if recent, tail, ok := oracle.Recent(w.Expected, flow); ok && w.step != nil {
		isWrong := func(f model.Finding) bool { return !f.Open || (f.Exchange != 0 && !f.Unanswered) }
		match := w.Recent.Match(recent, tail)
		if open := match.Findings(progress); !slices.ContainsFunc(open, isWrong) {
			return match, w.withoutLessons(open, w.hadTime())
		}
	}
	match := w.Performer.Ledger.Match(w.Expected, flow)
	return match, w.withoutLessons(match.Findings(progress), w.hadTime())
}

func (w *callWait) hadTime() bool { return time.Since(w.began) > w.Timeout/2 }

// judge ends the wait at a finding that no further traffic can settle.
func (w *callWait) judge(flow *model.Flow) error {
	at := slices.IndexFunc(w.open, func(f model.Finding) bool { return !f.Open })
	if dialog := w.Session.Dialog(); at < 0 && dialog != nil && w.step != nil && w.step.Outcome.Dialog == "" {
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

func (c *Checker) noteFinding(f model.Finding) { c.Note("note: %s", f) }

// readBack asks the app's reads again, for so long, until they show what the writes should have stored. It lists those that they prove.
func (c *Checker) readBack(ctx context.Context, limit time.Duration) (proved []string, err error) {
	var open Findings
	perform.Poll(ctx, limit, func() bool {
		open, proved = c.Match().ReadBack(c.Asker(ctx))
		return len(open) == 0
	})
	if len(open) > 0 {
		return nil, open
	}
	return proved, nil
}

// withoutLessons sets apart, in a learning run, the findings that show only a wrong guess. One that more traffic may settle
// is a lesson once it has had its time.
func (c *Checker) withoutLessons(all []model.Finding, hadTime bool) Findings {
	return slices.DeleteFunc(all, func(f model.Finding) bool {
		isKnown := slices.ContainsFunc(c.Lessons, func(known model.Finding) bool {
			return known.Assertion == f.Assertion && known.Path == f.Path && known.Expected == f.Expected
		})
		isLesson := c.Learn && f.Lesson && c.Setup == "" && (isKnown || hadTime || !f.Open)
		if isLesson && !isKnown {
			c.Lessons = append(c.Lessons, f)
		}
		return isLesson
	})
}
