// Package repair is repair by driving: what an agent did on a failed run's page stands in for the steps that it passes over.
package repair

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
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/replay/stage"
	"edgepilot/scenarios/internal/report"
)

// mender repairs one stage.
type mender struct{ *stage.Stage }

// Apply has the driven steps stand in for those that are not done before another, or before the end.
func Apply(s *stage.Stage, from string, driven perform.Driven) error {
	m := mender{s}
	part, p := m.Part, m.Performer
	passed, err := m.passedOver(from)
	if err != nil {
		return err
	}
	a := &amend.Amendment{Step: part.Steps[len(part.Steps)-1].ID, Driven: true}
	if at := slices.IndexFunc(part.Steps, func(s format.Step) bool { return !m.Done[s.ID] }); at >= 0 {
		a.Step = part.Steps[at].ID
	}
	driven = driven.Renumbered(part.LastIDs.Step, m.Scope.Origins)
	if len(driven.Steps) == 0 && len(passed) == 0 {
		return nil
	}
	// Input that reached the page is part of the flow, unless it came to nothing and was given again.
	sent := m.Sent
	stays := sent != nil && (!slices.Contains(passed, sent.Step.ID) || !m.wasRedone(sent, driven))
	a.Removes = slices.DeleteFunc(slices.Clone(passed), func(id string) bool { return stays && id == sent.Step.ID })
	if stays || m.Done[a.Step] {
		a.After = driven.Steps
	} else {
		a.Before = driven.Steps
	}
	flow := driven.After(p.Flow())
	if sent != nil && !stays {
		flow = perform.Without(flow, sent.Seq, driven.Began())
	}
	if said := p.Ledger.Refusals(flow, driven.Began()); len(said) > 0 {
		return fmt.Errorf("a write of your actions failed, so they mend nothing: %s. Replay with keep: true, and act again", said[0])
	}
	if err := m.graft(a, flow, passed, driven); err != nil {
		return err
	}
	if stays && slices.Contains(passed, sent.Step.ID) {
		a.Outcome = new(p.Observe(sent.Tab, sent.Seq, driven.Began()))
		a.Outcome.Message = m.Scope.Template(a.Outcome.Message, nil)
		m.Show(*sent.Shown, report.Done)
	} else if sent != nil && !stays {
		p.Disregard(sent.Seq, driven.Began())
	}
	for i, step := range driven.Steps {
		driven.Flow[i].Added = true
		p.Import(driven.Flow[i])
		m.Show(report.Step{Setup: m.Setup, ID: step.ID, Description: step.Description}, report.Done)
		m.Done[step.ID] = true
	}
	for _, id := range passed {
		m.Done[id] = true
		if sent != nil && id == sent.Step.ID {
			m.Sent = nil
		}
	}
	a.Says = describeRepair(part, a)
	return m.Apply(a)
}

// passedOver are the steps that are not done and come before another.
func (m *mender) passedOver(from string) (ids []string, err error) {
	part := m.Part
	until := part.StepIndex(from)
	switch {
	case from == stage.End:
		until = len(part.Steps)
	case until < 0:
		return nil, fmt.Errorf("from: %q has no step %q. Give a step's id, or %q", part.Name, from, stage.End)
	case m.Done[from]:
		return nil, fmt.Errorf("from: %s is done, and nothing is sent twice. Give the failed step, a later one, or %q", from, stage.End)
	}
	for _, step := range part.Steps[:until] {
		if !m.Done[step.ID] {
			ids = append(ids, step.ID)
		}
	}
	return ids, nil
}

func (m *mender) wasRedone(sent *stage.Sent, driven perform.Driven) bool {
	took := slices.ContainsFunc(m.Session.Exchanges(), func(e *model.Exchange) bool {
		return e.Seq > sent.Seq && e.Seq < driven.Began() && oracle.MayWrite(e) && e.Status < http.StatusBadRequest
	})
	isSame := func(step format.Step) bool {
		if step.Action != sent.Step.Action || step.Target == nil || sent.Step.Target == nil {
			return false
		}
		return step.Target.Path == sent.Element.Path && sent.Step.Target.SaysTheSame(step.Target.Element)
	}
	return !took && slices.ContainsFunc(driven.Steps, isSame)
}

// graft gives an amendment the assertions of the driven steps, in place of those that the steps passed over did not meet.
func (m *mender) graft(a *amend.Amendment, flow *model.Flow, passed []string, driven perform.Driven) error {
	ledger, kept := m.Ledger, m.Expected
	before := ledger.Match(m.Expected, perform.Without(flow, driven.Began(), math.MaxInt64))
	var gone []model.Assertion
	kept.Assertions = slices.DeleteFunc(slices.Clone(kept.Assertions), func(old model.Assertion) bool {
		goes := slices.Contains(passed, old.Earliest) && !old.ReadBack && !before.Met(old.ID)
		if goes {
			gone = append(gone, old)
		}
		return goes
	})
	grafted := ledger.Match(kept, flow).Graft(driven.IDs(), gone, &oracle.Names{Next: m.Part.LastIDs.Assertion})
	writes := false
	for _, fresh := range grafted.Assertions {
		isKept := slices.ContainsFunc(kept.Assertions, func(old model.Assertion) bool { return old.ID == fresh.ID })
		shownThen := func(f model.Check) bool { return slices.Contains(passed, f.At) }
		writes = writes || (fresh.Write && !isKept)
		if !isKept || slices.ContainsFunc(fresh.Response, shownThen) {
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

func describeRepair(part plan.Part, a *amend.Amendment) string {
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

// Enrich has the later writes checked for what the steps of a repair typed.
func Enrich(s *stage.Stage) {
	for _, a := range s.Amendments {
		var added []string
		for _, step := range a.Added() {
			if step.Action != format.Expect && a.Setup == "" {
				added = append(added, step.ID)
			}
		}
		if len(added) > 0 {
			a.Assertions = append(a.Assertions, s.Match().Enrich(added)...)
		}
	}
}
