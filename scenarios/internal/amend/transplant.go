package amend

import (
	"slices"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// Transplant returns a repair of one scenario as that of another, which failed alike at a step; or nil if it does not fit there.
func (a *Amendment) Transplant(from, to *format.Scenario, step string) *Amendment {
	at := to.StepIndex(step)
	if at < 0 {
		return nil
	}
	moved := &Amendment{Step: step, Digest: to.Steps[at].Digest(), Before: a.Before, After: a.After, Ignored: a.Ignored}
	removes := a.Removes
	// A failed step that was only done again stays the other scenario's own.
	if redone := slices.IndexFunc(a.Before, func(s format.Step) bool { return s.Description == a.Was }); redone >= 0 && len(removes) > 0 {
		moved.Before, moved.After, removes = a.Before[:redone], a.Before[redone+1:], removes[1:]
	}
	for _, id := range removes {
		gone := from.StepIndex(id)
		twin := slices.IndexFunc(to.Steps[at:], func(s format.Step) bool {
			return gone >= 0 && s.Description == from.Steps[gone].Description
		})
		if twin < 0 {
			return nil
		}
		moved.Removes = append(moved.Removes, to.Steps[at+twin].ID)
	}
	if len(moved.Added()) == 0 && len(moved.Removes) == 0 {
		return nil
	}
	a.transplantAssertions(moved, from, to)
	return moved
}

// transplantAssertions brings along the calls of the new steps, and has the other scenario's writes carry what those typed.
func (a *Amendment) transplantAssertions(moved *Amendment, from, to *format.Scenario) {
	var added []string
	for _, step := range moved.Added() {
		added = append(added, step.ID)
	}
	brought := slices.Clone(a.Assertions)
	for _, step := range slices.Concat(from.Steps, a.Added()) {
		if !slices.Contains(added, step.ID) {
			brought = oracle.Forget(brought, step.ID)
		}
	}
	for _, old := range from.Assertions {
		if !slices.ContainsFunc(brought, func(b model.Assertion) bool { return b.ID == old.ID }) {
			brought = oracle.Forget(brought, old.ID)
		}
	}
	for _, own := range to.Assertions {
		if own.ReadBack || to.StepIndex(own.Deadline) < to.StepIndex(moved.Step) || slices.Contains(moved.Removes, own.Earliest) {
			continue
		}
		if own.Deadline == moved.Step && len(moved.After) > 0 {
			own.Deadline = moved.After[len(moved.After)-1].ID
		}
		if same := slices.IndexFunc(brought, func(b model.Assertion) bool { return b.Operation == own.Operation }); same >= 0 {
			for _, check := range brought[same].Request {
				if slices.ContainsFunc(added, check.DrawsOn) {
					others := slices.DeleteFunc(slices.Clone(own.Request), func(c model.Check) bool { return c.Path == check.Path })
					own.Request = append(others, check)
					oracle.Describe(&own)
				}
			}
			brought = slices.Delete(brought, same, same+1)
		}
		moved.Assertions = append(moved.Assertions, own)
	}
	for _, b := range brought {
		if slices.Contains(added, b.Earliest) && slices.Contains(added, b.Deadline) && to.AssertionIndex(b.ID) < 0 {
			moved.Assertions = append(moved.Assertions, b)
		}
	}
}
