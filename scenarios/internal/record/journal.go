package record

import (
	"fmt"
	"math"
	"slices"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
)

// The journal has the draft after each step. Inferring all of a long one each time would make every step slower than the
// last, so only its tail is. Saving, or leaving the draft, infers it whole.

// settled is how much of a long draft the journal has for good.
type settled struct {
	steps   int
	ledger  oracle.Ledger
	pending []model.Assertion // those of the later steps, as last inferred
	traffic []*model.Exchange // what the whole was last inferred from
}

// WriteJournal puts the whole draft on disk.
func (r *Recorder) WriteJournal() error {
	traffic := r.Flow().Exchanges
	scenario := r.Scenario()
	r.settled = &settled{pending: scenario.Assertions, traffic: traffic}
	return r.journalled(r.Journal.Write(scenario))
}

func (r *Recorder) journalled(err error) error {
	r.unsaved = true
	if err != nil {
		r.settled = nil
		return fmt.Errorf("the draft is kept in memory only: %w", err)
	}
	return nil
}

// journalStep puts the draft on disk after a step. Without infer, the assertions are as they were: its calls are yet to come.
func (r *Recorder) journalStep(infer bool) error {
	tail, isLong := oracle.Tail(r.Flow())
	if !isLong && r.settled != nil && (!infer || slices.Equal(r.settled.traffic, tail.Exchanges)) {
		r.closeStep(math.MaxInt64)
		return r.journalled(r.Journal.Write(r.asInferred()))
	}
	if !isLong || r.settled == nil || r.Vault.Holds(r.Journal.Settled()) {
		return r.WriteJournal()
	}
	// The first half of the tail is there only for the second to draw on.
	half := tail.Steps[len(tail.Steps)/2]
	open, s := r.draft.StepIndex(half.ID), r.settled
	if open < s.steps { // an edit has taken steps out, or moved them
		return r.WriteJournal()
	}
	r.closeStep(math.MaxInt64)
	rest := r.draft
	rest.Origins = r.Scope.Origins
	if !infer {
		rest.Steps, rest.Assertions, rest.LastIDs.Assertion = r.portableSteps(r.draft.Steps[s.steps:]), s.pending, r.names.Next
		return r.journalled(r.Journal.WriteRest(rest))
	}
	rest.Steps = r.portableSteps(r.draft.Steps[open:])
	isOpen := func(a model.Assertion) bool { return rest.StepIndex(a.Earliest) >= 0 }
	r.Journal.Settle(r.portableSteps(r.draft.Steps[s.steps:open]), slices.DeleteFunc(s.pending, isOpen))

	inferred, fresh := s.ledger.Infer(tail, &r.names)
	s.steps, s.pending = open, slices.DeleteFunc(inferred.Assertions, func(a model.Assertion) bool {
		return !isOpen(a) || r.removed[a.ID] || rest.StepIndex(a.Deadline) < 0
	})
	r.fresh = append(slices.DeleteFunc(r.fresh, func(id model.Fresh) bool { return id.Seq >= half.Seq }),
		slices.DeleteFunc(fresh, func(id model.Fresh) bool { return id.Seq < half.Seq })...)
	rest.Assertions, rest.LastIDs.Assertion = s.pending, r.names.Next
	return r.journalled(r.Journal.WriteRest(rest))
}
