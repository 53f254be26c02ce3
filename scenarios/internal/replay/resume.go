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
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/replay/repair"
	"edgepilot/scenarios/internal/replay/stage"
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
	p, earlier := r.now, r.shared.Result
	p.Heal, r.Timeout, p.Timeout, p.Search = how.Heal, how.Timeout, how.Timeout, stage.Search{}
	if sent := p.Sent; sent != nil {
		at := p.Part.StepIndex(sent.Step.ID)
		if at < 0 || (sent.Step.Digest() != p.Part.Steps[at].Digest() && !r.wroteSince(sent.Seq)) {
			p.Sent = nil
		}
	}
	p.Ledger = &oracle.Ledger{} // the assertions may have changed
	p.Expect()
	p.Result = &report.Result{
		Scenario: earlier.Scenario, Row: earlier.Row, Browser: earlier.Browser, Viewport: earlier.Viewport, Assertions: earlier.Assertions,
		Steps: slices.DeleteFunc(slices.Clone(earlier.Steps), func(s report.Step) bool { return s.Status == report.Failed }),
	}
	if how.From != "" {
		if err := repair.Apply(p.Stage, how.From, how.Driven); err != nil {
			return nil, err
		}
	}
	return r.playOn(ctx), nil
}

// reload reads the scenarios again, and gives them the ways that this run has taken.
func (r *Run) reload() error {
	if r.interrupted != nil {
		return errors.New("it failed in a user's setup: mend that by itself, and replay from the start")
	}
	planned, err := plan.Load(r.Store, r.Main().Name)
	if err != nil {
		return err
	}
	if len(planned.Parts) != len(r.parts) || r.now == nil {
		return errors.New("its setup has changed: replay it from the start")
	}
	if err := planned.Preflight(*r.scope, r.target(), r.Upload); err != nil {
		return err
	}
	var kept []*amend.Amendment
	part := planned.Parts[r.at]
	for _, a := range r.shared.Amendments {
		if a.Setup == r.now.Setup {
			if _, err := a.Apply(part.Scenario); errors.Is(err, amend.ErrChanged) && !r.now.Done[a.Step] {
				continue // it has been mended otherwise
			} else if err != nil {
				return err
			}
		}
		kept = append(kept, a)
	}
	r.shared.Amendments, r.shared.Plan, r.parts, r.now.Part = kept, planned, planned.Parts, part
	return nil
}

func (r *Run) wroteSince(seq int64) bool {
	return slices.ContainsFunc(r.session.Exchanges(), func(e *model.Exchange) bool { return e.Seq > seq && oracle.MayWrite(e) })
}

// Pause lifts the guard from a page that is kept for repair. Resume puts it back.
func (r *Run) Pause(ctx context.Context) { r.shared.Guard.Lift(ctx) }
