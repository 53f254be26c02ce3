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
	if removed.Write && stillSent && !slices.Contains(s.Ignored, removed.Operation) {
		s.Ignored = append(slices.Clip(s.Ignored), removed.Operation)
	}
	s.Assertions = slices.Delete(s.Assertions, at, at+1)
	s.dropFields(func(f oracle.Field) bool { return f.Of == id })
	s.dropEffects(func(e oracle.Effect) bool { return e.Of == id })
	for i := range s.Assertions {
		if s.Assertions[i].After == id {
			s.Assertions[i].After = ""
		}
	}
}

// RemoveStep drops a step, with the calls that only it can have caused, whose ids it returns.
func (s *Scenario) RemoveStep(id string) (assertions []string) {
	at := s.StepIndex(id)
	causes := s.Steps[at].Action != Expect
	for i := range s.Assertions {
		switch a := &s.Assertions[i]; {
		case a.Stored != nil: // it is asked at the end, whichever step is the last
		case a.Earliest == id && (a.Deadline == id || (causes && !s.ActsBetween(at, s.StepIndex(a.Deadline)))):
			assertions = append(assertions, a.ID)
		case a.Earliest == id:
			a.Earliest = s.Steps[at+1].ID
		case a.Deadline == id:
			a.Deadline = s.Steps[at-1].ID
		}
	}
	for _, assertion := range assertions {
		s.RemoveAssertion(assertion, false)
	}
	s.dropFields(func(f oracle.Field) bool { return f.Step == id || f.At == id })
	s.dropEffects(func(e oracle.Effect) bool { return slices.Contains(e.Steps, id) })
	s.Steps = slices.Delete(s.Steps, at, at+1)
	for i := range s.Assertions {
		if a := &s.Assertions[i]; a.Stored != nil && len(s.Steps) > 0 {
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
		case at < 0 || a.Earliest != id || a.Stored != nil:
		case s.ActsBetween(at, s.StepIndex(a.Deadline)):
			s.Assertions[s.AssertionIndex(a.ID)].Earliest = s.Steps[at+1].ID
		default:
			s.RemoveAssertion(a.ID, false)
		}
	}
}

// ActsBetween reports whether there is an action after one step, up to and with another. Both are indexes.
func (s *Scenario) ActsBetween(after, through int) bool {
	return through > after && slices.ContainsFunc(s.Steps[after+1:through+1], func(step Step) bool { return step.Action != Expect })
}

func (s *Scenario) dropFields(which func(oracle.Field) bool) {
	for i := range s.Assertions {
		if a := &s.Assertions[i]; slices.ContainsFunc(a.Request, which) || slices.ContainsFunc(a.Response, which) {
			a.Request, a.Response = slices.DeleteFunc(slices.Clone(a.Request), which), slices.DeleteFunc(slices.Clone(a.Response), which)
			a.Describe()
		}
	}
}

// dropEffects takes effects out of the reads that are asked again, and drops a read that has none left.
func (s *Scenario) dropEffects(which func(oracle.Effect) bool) {
	for i := range s.Assertions {
		if a := &s.Assertions[i]; slices.ContainsFunc(a.Stored, which) {
			a.Stored = slices.DeleteFunc(slices.Clone(a.Stored), which)
			a.Describe()
		}
	}
	s.Assertions = slices.DeleteFunc(s.Assertions, func(a oracle.Assertion) bool { return a.Stored != nil && len(a.Stored) == 0 })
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
