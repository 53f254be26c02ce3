package replay

import (
	"context"
	"math"
	"reflect"
	"slices"

	"edgepilot/fingerprint"
	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/amend"
	"edgepilot/scenarios/internal/detour"
	"edgepilot/scenarios/internal/report"
)

// noteBeforeWrite takes stock of the page before a step that writes, so that a confirmation can be known as new.
func (r *Run) noteBeforeWrite(step *format.Step) {
	at := r.order[step.ID]
	mayCause := func(a oracle.Assertion) bool {
		return a.Write && at <= r.order[a.Deadline] && r.order[a.Earliest] <= at
	}
	if r.Heal && step.Deed() != model.Loads && slices.ContainsFunc(r.expected.Assertions, mayCause) {
		r.session.NoteShown(detour.BeforeWrite, false)
	}
}

// awaitsWrite returns the write that the last action should have caused by now, and that action.
func (r *Run) awaitsWrite(failed *format.Step) (cause format.Step, write oracle.Assertion, waits bool) {
	part := r.part()
	at := part.StepIndex(failed.ID)
	write, waits = r.performer.Ledger.Awaited(r.expected, r.Flow())
	if !waits || part.ActsBetween(at, part.StepIndex(write.Deadline)) || (failed.Check == nil && r.sent == nil) {
		return cause, write, false
	}
	for at > 0 && part.Steps[at].Action == format.Expect {
		at--
	}
	return part.Steps[at], write, part.Steps[at].Deed() != model.Loads && part.Steps[at].Deed() != model.Watches
}

// confirm adds the step that affirms a confirmation. What the action used to cause is then that step's to cause.
func (r *Run) confirm(ctx context.Context, e *detour.Explorer, cause format.Step, write oracle.Assertion) []*amend.Amendment {
	var began fingerprint.Fingerprint
	if first := r.part().Steps[r.part().StepIndex(r.search.step)]; first.Check == nil && first.Target != nil {
		began = r.targetOf(&first) // also for a second question
	} else if cause.Target != nil {
		began = r.targetOf(&cause)
	}
	if cause.Target == nil && cause.Action == format.Press {
		began.Text = cause.Key
	}
	affirming, says, ok := e.Confirm(ctx, began)
	wasTaken := slices.Contains(r.search.added, cause.ID) && cause.Target != nil
	if !ok || (wasTaken && affirming.Target != nil && affirming.Target.Path == cause.Target.Path) {
		return nil
	}
	affirming.Outcome = cause.Outcome
	affirming.Outcome.State, affirming.Outcome.Reworks = "", false
	p := r.performer
	seen := p.Observe(r.session.Current(), p.LastAction(), math.MaxInt64)
	seen.Message, seen.Reworks = r.scope.Template(seen.Message, nil), cause.Outcome.Reworks
	a := &amend.Amendment{Step: cause.ID, Says: says, After: r.adopt(false, affirming), Outcome: &seen}
	for _, old := range r.part().Assertions {
		if moved := handOver(old, cause.ID, a.After[0].ID, write.ID); !reflect.DeepEqual(moved, old) {
			a.Assertions = append(a.Assertions, moved)
		}
	}
	if r.sent != nil && r.sent.step.ID == cause.ID {
		r.show(r.sent.locator.shown, report.Done)
	}
	r.done[cause.ID], r.sent = true, nil
	return []*amend.Amendment{a}
}

// handOver makes what was due at one step due at another, which is now the one that causes a write.
func handOver(a oracle.Assertion, from, to, write string) oracle.Assertion {
	if a.Deadline == from {
		a.Deadline = to
	}
	if a.Earliest == from && (a.ID == write || a.After == write || a.Stored != nil) {
		a.Earliest = to
	}
	a.Response = slices.Clone(a.Response)
	for i := range a.Response {
		if a.Response[i].At == from {
			a.Response[i].At = to
		}
	}
	return a
}
