package oracle

import (
	"slices"

	"edgepilot/oracle/model"
)

// A long flow is looked at through its last steps, so that a step costs no more than those before it.

// recentSteps is how many. A flow of up to twice as many is always looked at whole.
const recentSteps = 16

// Tail returns the last steps of a long flow with their calls, or nothing.
func Tail(f *model.Flow) (*model.Flow, bool) {
	if len(f.Steps) <= 2*recentSteps {
		return f, false
	}
	tail := *f
	tail.Steps = f.Steps[len(f.Steps)-recentSteps:]
	if at := slices.IndexFunc(f.Exchanges, func(e *model.Exchange) bool { return e.Seq >= tail.Steps[0].Seq }); at >= 0 {
		tail.Exchanges = f.Exchanges[at:]
	} else {
		tail.Exchanges = nil
	}
	return &tail, true
}

// Recent returns the Tail of a run with its assertions, unless one that is due there rests on anything earlier.
// Where these hold, so do all that are due. What they find must be looked at again in the whole.
func Recent(e model.Expectations, f *model.Flow) (model.Expectations, *model.Flow, bool) {
	tail, isLong := Tail(f)
	if !isLong {
		return e, f, false
	}
	within := map[string]bool{"": true}
	for _, step := range tail.Steps {
		within[step.ID] = true
	}
	last, recent := tail.Steps[len(tail.Steps)-1].ID, e
	recent.Assertions = nil
	isApart := func(c model.Check) bool {
		return slices.ContainsFunc(c.Sources, func(s model.Source) bool { return !within[s.Step] || !within[s.Of] || s.By != "" || s.New })
	}
	for i := range e.Assertions {
		a := &e.Assertions[i]
		beginsOutside := !within[a.Earliest] || !within[a.After] || len(a.Stored) > 0
		if a.Deadline == last && (beginsOutside || slices.ContainsFunc(slices.Concat(a.Request, a.Response), isApart)) {
			return e, f, false
		}
		if within[a.Earliest] {
			recent.Assertions, within[a.ID] = append(recent.Assertions, *a), true
		}
	}
	return recent, tail, true
}
