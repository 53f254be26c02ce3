package replay

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/amend"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
)

// Repair by driving: what an agent did on a failed run's page stands in for the steps that it passes over.

// End is the step to go on from when none is left.
const End = "end"

func (r *Run) repair(from string, driven perform.Driven) error {
	part, p := r.part(), r.performer
	passed, err := r.passedOver(from)
	if err != nil {
		return err
	}
	a := &amend.Amendment{Step: part.Steps[len(part.Steps)-1].ID, Driven: true}
	if at := slices.IndexFunc(part.Steps, func(s format.Step) bool { return !r.done[s.ID] }); at >= 0 {
		a.Step = part.Steps[at].ID
	}
	driven = driven.Renumbered(part.LastIDs.Step, r.scope.Origins)
	if len(driven.Steps) == 0 && len(passed) == 0 {
		return nil
	}
	// Input that reached the page is part of the flow, unless it came to nothing and was given again.
	sent := r.sent
	stays := sent != nil && (!slices.Contains(passed, sent.step.ID) || !r.wasRedone(sent, driven))
	a.Removes = slices.DeleteFunc(slices.Clone(passed), func(id string) bool { return stays && id == sent.step.ID })
	if stays || r.done[a.Step] {
		a.After = driven.Steps
	} else {
		a.Before = driven.Steps
	}
	flow := driven.After(p.Flow())
	if sent != nil && !stays {
		flow = perform.Without(flow, sent.seq, driven.Began())
	}
	if said := p.Ledger.Refusals(flow, driven.Began()); len(said) > 0 {
		return fmt.Errorf("a write of your actions failed, so they mend nothing: %s. Replay with keep: true, and act again", said[0])
	}
	if err := r.graft(a, flow, passed, driven); err != nil {
		return err
	}
	if stays && slices.Contains(passed, sent.step.ID) {
		a.Outcome = new(p.Observe(sent.tab, sent.seq, driven.Began()))
		a.Outcome.Message = r.scope.Template(a.Outcome.Message, nil)
		r.show(sent.locator.shown, report.Done)
	} else if sent != nil && !stays {
		p.Disregard(sent.seq, driven.Began())
	}
	for i, step := range driven.Steps {
		driven.Flow[i].Added = true
		p.Import(driven.Flow[i])
		r.show(report.Step{Setup: r.setupName(), ID: step.ID, Description: step.Description}, report.Done)
		r.done[step.ID] = true
	}
	for _, id := range passed {
		if r.done[id] = true; sent != nil && id == sent.step.ID {
			r.sent = nil
		}
	}
	a.Says = describeRepair(part, a)
	return r.amend(a)
}

// passedOver are the steps that are not done and come before another.
func (r *Run) passedOver(from string) (ids []string, err error) {
	part := r.part()
	until := part.StepIndex(from)
	switch {
	case from == End:
		until = len(part.Steps)
	case until < 0:
		return nil, fmt.Errorf("from: %q has no step %q. Give a step's id, or %q", part.Name, from, End)
	case r.done[from]:
		return nil, fmt.Errorf("from: %s is done, and nothing is sent twice. Give the failed step, a later one, or %q", from, End)
	}
	for _, step := range part.Steps[:until] {
		if !r.done[step.ID] {
			ids = append(ids, step.ID)
		}
	}
	return ids, nil
}

func (r *Run) wasRedone(sent *sentStep, driven perform.Driven) bool {
	took := slices.ContainsFunc(r.session.Exchanges(), func(e *model.Exchange) bool {
		return e.Seq > sent.seq && e.Seq < driven.Began() && oracle.MayWrite(e) && e.Status < http.StatusBadRequest
	})
	isSame := func(step format.Step) bool {
		if step.Action != sent.step.Action || step.Target == nil || sent.step.Target == nil {
			return false
		}
		return step.Target.Path == sent.locator.element.Path && sent.step.Target.SaysTheSame(step.Target.Element)
	}
	return !took && slices.ContainsFunc(driven.Steps, isSame)
}

// graft gives an amendment the assertions of the driven steps, in place of those that the steps passed over did not meet.
func (r *Run) graft(a *amend.Amendment, flow *model.Flow, passed []string, driven perform.Driven) error {
	ledger, kept := r.performer.Ledger, r.expected
	before := ledger.Match(r.expected, perform.Without(flow, driven.Began(), math.MaxInt64))
	var gone []model.Assertion
	kept.Assertions = slices.DeleteFunc(slices.Clone(kept.Assertions), func(old model.Assertion) bool {
		goes := slices.Contains(passed, old.Earliest) && !old.ReadBack && !before.Met(old.ID)
		if goes {
			gone = append(gone, old)
		}
		return goes
	})
	grafted := ledger.Match(kept, flow).Graft(driven.IDs(), gone, &oracle.Names{Next: r.part().LastIDs.Assertion})
	writes := false
	for _, fresh := range grafted.Assertions {
		isKept := slices.ContainsFunc(kept.Assertions, func(old model.Assertion) bool { return old.ID == fresh.ID })
		shownThen := func(f model.Check) bool { return slices.Contains(passed, f.At) }
		if writes = writes || (fresh.Write && !isKept); !isKept || slices.ContainsFunc(fresh.Response, shownThen) {
			fresh.Response = slices.DeleteFunc(slices.Clone(fresh.Response), shownThen)
			a.Assertions = append(a.Assertions, fresh)
		}
	}
	a.Ignored = grafted.Ignored[len(kept.Ignored):]
	for _, old := range gone {
		if old.Write && old.Required && !writes {
			return fmt.Errorf("%s made the write %s %s, and your actions made none: "+
				"do that on the page, or remove the step with edit_scenario",
				old.Earliest, old.ID, old.Operation)
		}
		if grafted.AssertionIndex(old.ID) < 0 {
			a.Drops = append(a.Drops, old.ID)
		}
	}
	return nil
}

func describeRepair(part Part, a *amend.Amendment) string {
	var said []string
	for _, step := range a.Added() {
		said = append(said, "added "+step.ID+" "+step.Description)
	}
	for _, id := range a.Removes {
		said = append(said, "passed over "+id+" "+part.Steps[part.StepIndex(id)].Description)
	}
	for _, id := range a.Drops {
		said = append(said, "no longer expects "+id+" "+part.Assertions[part.AssertionIndex(id)].Operation.String())
	}
	for _, fresh := range a.Assertions {
		if at := part.AssertionIndex(fresh.ID); at >= 0 && fresh.Earliest == part.Assertions[at].Earliest {
			said = append(said, "no longer checks what the page shows of "+fresh.ID)
		}
	}
	return strings.Join(said, "; ")
}

// enrich has the later writes checked for what the steps of a repair typed.
func (r *Run) enrich() {
	for _, a := range r.amendments {
		var added []string
		for _, step := range a.Added() {
			if step.Action != format.Expect && a.Setup == "" {
				added = append(added, step.ID)
			}
		}
		if len(added) > 0 {
			a.Assertions = append(a.Assertions, r.match().Enrich(added)...)
		}
	}
}
