// Package verify holds what a run's steps caused against the recording: outcomes, calls, the page, and what was stored.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/database"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/replay/find"
	"edgepilot/scenarios/internal/replay/stage"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/sight"
	"edgepilot/session"
	"edgepilot/session/times"
)

// Checker verifies one stage.
type Checker struct {
	*stage.Stage
	// Lessons are the findings that a learning run let pass, and Seen what its pages showed.
	Lessons []model.Finding
	Seen    format.Page
	// Tables and Rows are what the database showed at the end, if it was asked.
	Tables oracle.Tables
	Rows   *oracle.RowVerdict

	watch      *database.Watch
	lookedLong string // the last step at which the page took its time
}

// Failure is a run's, with the step that it happened at.
type Failure struct {
	Step    *format.Step
	Locator *find.Locator
	Cause   error
}

func (f *Failure) Error() string { return f.Cause.Error() }
func (f *Failure) Unwrap() error { return f.Cause }

// Unrunnable is a failure that says nothing about the app.
type Unrunnable struct{ Cause error }

func (u *Unrunnable) Error() string { return u.Cause.Error() }

// Step waits for all that a step caused when it was recorded, and checks what must hold after each.
func (c *Checker) Step(ctx context.Context, l *find.Locator) error {
	step := l.Step
	if err := c.awaitOutcome(ctx, step, l); err != nil {
		return err
	}
	err := cmp.Or(c.checkUnasked(step), c.checkOrigins(), c.CheckExceptions(), c.CheckStanding(ctx, step.Action != format.Expect))
	if err != nil {
		return err
	}
	return c.glance(ctx, step)
}

// Conclude drains the traffic, and checks all that was left open.
func (c *Checker) Conclude(ctx context.Context) error {
	p := c.Performer
	proved, lost := c.readBack(ctx, 0) // in the time that has to pass anyway
	p.Linger(ctx, times.Aftermath)
	p.RunOutTimers(ctx, func(t session.LateTimer) bool { return !slices.Contains(c.Part.Timers, t.Delay) }, times.Aftermath)
	_ = p.Await(ctx, session.Answered, times.SideReads)
	if err := c.awaitCalls(ctx, nil, func() error { return nil }); err != nil {
		return err
	}
	if id := p.Awaiting(); id != "" {
		return fmt.Errorf("%s is to hold after the next action, and there is none", id)
	}
	if err := cmp.Or(p.CheckStanding(ctx, false), p.RecheckAbsences(ctx), c.CheckExceptions(), c.checkOrigins()); err != nil {
		return err
	}
	if err := c.LookAtPage(ctx, &format.Step{ID: sight.End}, session.Node{}); err != nil {
		return err
	}
	if lost != nil {
		proved, lost = c.readBack(ctx, c.Timeout)
	}
	if lost == nil {
		var stored []string
		stored, lost = c.checkRows(ctx)
		proved = append(proved, stored...)
	}
	match := c.Match()
	if lost == nil && ctx.Err() == nil {
		c.Result.Unproved = append(c.Result.Unproved, report.Named(c.Setup, match.Unproved(proved))...)
	}
	if ids := match.Unmeasured(); len(ids) > 0 {
		c.Note("The measured amounts of %s were not checked, as this run had other inputs.", strings.Join(ids, ", "))
	}
	return cmp.Or(context.Cause(ctx), lost)
}

// IsStuck reports whether a failure is only that something has not come.
func IsStuck(err error) bool {
	if found, is := errors.AsType[Findings](err); is {
		return !slices.ContainsFunc(found, func(f model.Finding) bool { return f.Exchange != 0 })
	}
	differs, isMismatch := errors.AsType[*Mismatch](err)
	_, timedOut := errors.AsType[*perform.TimedOut](err)
	return timedOut || (isMismatch && !differs.Backend)
}
