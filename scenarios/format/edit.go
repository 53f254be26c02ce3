package format

import (
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
)

// RemoveAssertion drops an assertion, and the checks of others that drew on its answer. With
// stillSent, its write goes on being made, and is from now on neither required nor refused.
func (s *Scenario) RemoveAssertion(id string, stillSent bool) {
	at := s.AssertionIndex(id)
	if at < 0 {
		return
	}
	removed := s.Assertions[at]
	if removed.Write && stillSent {
		s.Tolerate(removed.Operation)
	}
	s.Assertions = oracle.Forget(s.Assertions, id)
}

// Tolerate makes a write neither required nor refused.
func (s *Scenario) Tolerate(write model.Operation) {
	if !slices.Contains(s.Ignored, write) {
		s.Ignored = append(slices.Clip(s.Ignored), write)
	}
}

// PutAssertion replaces the assertion of its id, or else takes its place in the order of the steps.
func (s *Scenario) PutAssertion(a model.Assertion) {
	if known := s.AssertionIndex(a.ID); known >= 0 {
		s.Assertions[known] = a
		return
	}
	later := slices.IndexFunc(s.Assertions, func(other model.Assertion) bool {
		return s.StepIndex(other.Earliest) > s.StepIndex(a.Earliest) || other.ReadBack
	})
	if later < 0 {
		later = len(s.Assertions)
	}
	s.Assertions = slices.Insert(s.Assertions, later, a)
	s.LastIDs.Assertion = max(s.LastIDs.Assertion, NumberOf(a.ID))
}

// RemoveStep drops a step, with the calls that only it can have caused, whose ids it returns.
func (s *Scenario) RemoveStep(id string) (assertions []string) {
	at := s.StepIndex(id)
	causes := s.Steps[at].Action != Expect
	for i := range s.Assertions {
		switch a := &s.Assertions[i]; {
		case a.ReadBack: // it is asked at the end, whichever step is the last
		case a.Earliest == id && (a.Deadline == id || (causes && !s.ActsBetween(at, s.StepIndex(a.Deadline)))):
			assertions = append(assertions, a.ID)
		case a.Earliest == id:
			a.Earliest = s.heirOf(at, a)
		case a.Deadline == id:
			a.Deadline = s.Steps[at-1].ID
		}
	}
	for _, assertion := range assertions {
		s.RemoveAssertion(assertion, false)
	}
	s.Assertions = oracle.Forget(s.Assertions, id)
	s.Steps = slices.Delete(s.Steps, at, at+1)
	for i := range s.Assertions {
		if a := &s.Assertions[i]; a.ReadBack && len(s.Steps) > 0 {
			a.Earliest, a.Deadline = s.Steps[len(s.Steps)-1].ID, s.Steps[len(s.Steps)-1].ID
		}
	}
	return assertions
}

// ExcuseStep drops the calls that only a step can have caused, for a run that does not do it.
func (s *Scenario) ExcuseStep(id string) {
	at := s.StepIndex(id)
	for _, a := range slices.Clone(s.Assertions) {
		switch {
		case at < 0 || a.Earliest != id || a.ReadBack:
		case s.ActsBetween(at, s.StepIndex(a.Deadline)):
			s.Assertions[s.AssertionIndex(a.ID)].Earliest = s.heirOf(at, &a)
		default:
			s.RemoveAssertion(a.ID, false)
		}
	}
}

// heirOf is the step from which a call may come, once the one at an index is gone. A read stays in its user's turn.
func (s *Scenario) heirOf(at int, a *model.Assertion) string {
	if s.Steps[at+1].Action == User && !a.Write && at > 0 {
		return s.Steps[at-1].ID
	}
	return s.Steps[at+1].ID
}

// ActsBetween reports whether there is an action after one step, up to and with another. Both are indexes.
func (s *Scenario) ActsBetween(after, through int) bool {
	return through > after && slices.ContainsFunc(s.Steps[after+1:through+1], func(step Step) bool { return step.Action != Expect })
}

// MoveAddress returns an address under one origin as it is under another. Its user and password stay, unless to has its own.
func MoveAddress(address, from, to string) string {
	name, rest := model.SplitURL([]model.Origin{{Name: "moved", URL: from}}, address)
	if name != "moved" {
		return address
	}
	_, user := model.CutUser(address)
	if _, own := model.CutUser(to); own == "" && user != "" {
		to = strings.Replace(to, "://", "://"+user+"@", 1)
	}
	return to + rest
}
