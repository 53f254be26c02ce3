// Package replay is the step loop: it plays a scenario after its setups, and gives the verdict.
package replay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/replay/explain"
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/replay/repair"
	"edgepilot/scenarios/internal/replay/stage"
	"edgepilot/scenarios/internal/replay/verify"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

// Run is one replay of a scenario, after its setups, in one session.
type Run struct {
	Options

	shared  *stage.Shared
	scope   *format.Scope
	session *session.Session
	position
	interrupted *position // where it was when a user's setup began, if that has failed
}

// position is where a run is: at one of a chain's parts, which is under way unless now is nil.
type position struct {
	parts []plan.Part
	at    int
	now   *playing
}

// New plans a run, and refuses one that could not get to its end.
func New(name string, options Options) (*Run, error) {
	planned, err := plan.Load(options.Store, name)
	if err != nil {
		return nil, err
	}
	r := &Run{Options: options, position: position{parts: planned.Parts}}
	r.shared = &stage.Shared{Plan: planned, Heal: r.Heal, Learn: r.Learn, Keep: r.Keep, NoReadBack: r.NoReadBack, InCompany: r.InCompany}
	r.scope = &format.Scope{Vars: map[string]string{}, Secret: r.Vault.Value, Now: time.Now()}
	r.scope.Answer = func(_, _ string) (string, bool) { return "", false }
	if rows := r.Main().Rows; r.Row < len(rows) {
		for _, variable := range slices.Sorted(maps.Keys(rows[r.Row])) {
			value, err := r.scope.Expand(rows[r.Row][variable])
			if err != nil {
				return nil, fmt.Errorf("row %d, %s: %w", r.Row+1, variable, err)
			}
			r.scope.Vars[variable] = value
		}
	}
	maps.Copy(r.scope.Vars, r.Vars)
	return r, planned.Preflight(*r.scope, r.target(), r.Upload)
}

func (r *Run) target() plan.Target { return plan.Target{BaseURL: r.BaseURL, Vars: r.Vars} }

// Main is the scenario that was asked for.
func (r *Run) Main() plan.Part { return r.shared.Plan.Main() }

// Len is the number of steps, those of the setups included.
func (r *Run) Len() (steps int) {
	for _, part := range append(r.shared.Plan.OfUsers(), r.shared.Plan.Parts...) {
		steps += len(part.Steps)
	}
	return steps
}

// Flow is what the scenario under way has done and sent.
func (r *Run) Flow() *model.Flow {
	if r.now == nil {
		return &model.Flow{}
	}
	return r.now.Flow()
}

// Scope holds the variables as the run has left them.
func (r *Run) Scope() *format.Scope { return r.scope }

// Play runs the scenario in a session, to its end or its first failure.
func (r *Run) Play(ctx context.Context, s *session.Session) *report.Result {
	// From its first doubt on, a run has something to show.
	r.session, r.shared.Guard = s, &guard.Guard{Session: s, OnDoubt: func() { s.KeepPictures(true) }}
	viewport := fmt.Sprintf("%dx%d", s.Environment.Width, s.Environment.Height)
	r.shared.Result = &report.Result{Scenario: r.Main().Name, Browser: s.Browser().Version, Viewport: viewport}
	if rows := r.Main().Rows; r.Row < len(rows) {
		r.shared.Result.Row = report.RowName(r.Row, rows[r.Row])
	}
	return r.playOn(ctx)
}

func (r *Run) playOn(ctx context.Context) *report.Result {
	result := r.shared.Result
	result.Started = time.Now()
	err := r.playGuarded(ctx)
	if err == nil {
		repair.Enrich(r.now.Stage)
	}
	if r.now != nil {
		r.now.ShowAmendments()
	}
	result.Verdict, result.Unlearned = report.Pass, r.Main().Writes() && !r.Main().Learned && !r.Learn
	if slices.ContainsFunc(result.Steps, func(s report.Step) bool { return s.Heal != nil }) {
		result.Verdict = report.Healed
	}
	result.Notes = append(result.Notes, r.shared.Guard.TakeNotes()...)
	if err != nil {
		result.Verdict, result.Failure = r.failure(ctx, err)
	}
	if r.now != nil {
		r.now.Capture(r.now.Part.Name, string(result.Verdict))
	}
	if err != nil {
		r.cleanUp(ctx)
	}
	if r.Learn {
		r.learn(ctx)
	}
	result.DurationMS = time.Since(result.Started).Milliseconds()
	result.Redact(r.Vault.Redact)
	return result
}

func (r *Run) playGuarded(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if err := r.shared.Guard.Arm(ctx, stop); err != nil {
		return err
	}
	return r.playThrough(ctx, len(r.parts)-1)
}

// failure is FAIL only where the app was put to the test.
func (r *Run) failure(ctx context.Context, err error) (report.Verdict, *report.Failure) {
	failure := &report.Failure{Cause: err.Error()}
	at, isOfStep := errors.AsType[*verify.Failure](err)
	if isOfStep {
		failure = explain.Place(r.now.Checker, at)
	}
	switch _, isUnrunnable := errors.AsType[*verify.Unrunnable](err); {
	case ctx.Err() != nil:
		failure.Cause = "it was cancelled"
	case !r.session.Alive():
		failure.Cause, failure.Advice = session.ErrBrowserGone.Error(), "Replay again: a new browser will start."
	case isOfStep && !isUnrunnable:
		return report.Fail, explain.Failure(ctx, r.now.Checker, at)
	}
	return report.Error, failure
}
