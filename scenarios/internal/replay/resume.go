package replay

import (
	"context"
	"errors"
	"slices"
	"time"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/internal/amend"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
)

// Resumption says how a failed run goes on.
type Resumption struct {
	Heal    bool
	Timeout time.Duration
	// From, if set, is the step to go on from, or "end". Driven then stand in for those passed over.
	From   string
	Driven perform.Driven
}

// Resume goes on from the failed step, with the scenarios as they now are. Input that reached the
// page is not sent again, unless the step has been changed and none of its writes left the browser.
func (r *Run) Resume(ctx context.Context, how Resumption) (*report.Result, error) {
	if err := r.reload(); err != nil {
		return nil, err
	}
	r.Heal, r.Timeout, r.performer.Timeout, r.search = how.Heal, how.Timeout, how.Timeout, search{}
	if sent := r.sent; sent != nil {
		at := r.part().StepIndex(sent.step.ID)
		if at < 0 || (sent.step.Digest() != r.part().Steps[at].Digest() && !r.wroteSince(sent.seq)) {
			r.sent = nil
		}
	}
	r.performer.Ledger = &oracle.Ledger{} // the assertions may have changed
	r.expect()
	earlier := r.result
	r.result = &report.Result{
		Scenario: earlier.Scenario, Row: earlier.Row, Browser: earlier.Browser, Viewport: earlier.Viewport, Assertions: earlier.Assertions,
		Steps: slices.DeleteFunc(slices.Clone(earlier.Steps), func(s report.Step) bool { return s.Status == report.Failed }),
	}
	if how.From != "" {
		if err := r.repair(how.From, how.Driven); err != nil {
			return nil, err
		}
	}
	return r.playOn(ctx), nil
}

// reload reads the scenarios again, and gives them the ways that this run has taken.
func (r *Run) reload() error {
	if r.interrupted != nil {
		return errInUsersSetup
	}
	parts, usersSetups, err := Plan(r.Store, r.Main().Name)
	if err != nil {
		return err
	}
	r.usersSetups = usersSetups
	if len(parts) != len(r.parts) || r.progress == nil {
		return errors.New("its setup has changed: replay it from the start")
	}
	if err := r.preflight(parts); err != nil {
		return err
	}
	var kept []*amend.Amendment
	for _, a := range r.amendments {
		if a.Setup == r.setupName() {
			if _, err := a.Apply(parts[r.at].Scenario); errors.Is(err, amend.ErrChanged) && !r.done[a.Step] {
				continue // it has been mended otherwise
			} else if err != nil {
				return err
			}
		}
		kept = append(kept, a)
	}
	r.amendments = kept
	r.parts = parts
	return nil
}

func (r *Run) wroteSince(seq int64) bool {
	return slices.ContainsFunc(r.session.Exchanges(), func(e *model.Exchange) bool { return e.Seq > seq && oracle.MayWrite(e) })
}

// Pause lifts the guard from a page that is kept for repair. Resume puts it back.
func (r *Run) Pause(ctx context.Context) { r.guard.Lift(ctx) }
