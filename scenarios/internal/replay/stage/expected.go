package stage

import (
	"slices"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/perform"
)

// Expect takes on the part's expectations as they now are, without the calls that an excused step would have caused.
func (s *Stage) Expect() {
	rest := *s.Part.Scenario
	rest.Assertions = slices.Clone(rest.Assertions)
	s.allowForOptionalPages(&rest)
	for _, id := range s.excused {
		rest.ExcuseStep(id)
	}
	rest.Ignored = slices.Concat(rest.Ignored, s.outOfTurn)
	if s.NoReadBack {
		rest.Assertions = slices.DeleteFunc(rest.Assertions, func(a model.Assertion) bool { return a.ReadBack && !HasRows(a) })
	}
	s.Expected, s.Order, s.Recent = rest.Expectations, map[string]int{}, &oracle.Ledger{}
	for i, step := range rest.Steps {
		s.Order[step.ID] = i
		s.Session.Allow(s.TimeoutOf(&step)) // the work that a check waits for begins at the action before it
	}
	s.Guard.Watch(guard.Subject{Ledger: s.Ledger, Flow: s.Flow, Expected: s.Expected})
}

// Excuse takes the calls of a step that is not done out of what is expected.
func (s *Stage) Excuse(id string) {
	s.excused = append(s.excused, id)
	s.Expect()
}

// Match pairs the run, as it stands, with what is expected of it.
func (s *Stage) Match() *oracle.Match { return s.Ledger.Match(s.Expected, s.Flow()) }

// HasRows reports whether an assertion is about the database.
func HasRows(a model.Assertion) bool { return a.Row != nil }

// optionalPage returns the steps on the page that a step led to, if all of them are optional and the last led on, as on a consent page.
func optionalPage(steps []format.Step, lead int) []format.Step {
	var found []format.Step
	for i := lead + 1; steps[lead].Outcome.Page != nil && i < len(steps) && steps[i].Optional; i++ {
		if steps[i].Outcome.Page != nil {
			found = steps[lead+1 : i+1]
		}
	}
	return found
}

// IsPastOptional reports whether a step has led straight to where the optional page after it did.
func (s *Stage) IsPastOptional(step *format.Step, address string) bool {
	return slices.ContainsFunc(optionalPage(s.Part.Steps, s.Order[step.ID]), func(later format.Step) bool {
		return later.Outcome.Page != nil && oracle.IsAt(*later.Outcome.Page, s.Flow(), address)
	})
}

// allowForOptionalPages loosens the checks around each: the step before it may lead past it, and so make the calls that followed it.
func (s *Stage) allowForOptionalPages(scenario *format.Scenario) {
	for lead, step := range scenario.Steps {
		for _, later := range optionalPage(scenario.Steps, lead) {
			for i := range scenario.Assertions {
				switch a := &scenario.Assertions[i]; {
				case a.ReadBack:
				case a.Earliest == later.ID && later.Outcome.Page != nil:
					a.Earliest, a.Required = step.ID, a.Required && !slices.Contains(s.excused, later.ID)
				case a.Deadline == step.ID:
					a.Redirect = nil // where the tab ends up is checked
				}
			}
		}
	}
}

// wordsOf are those by which a request may carry what a step typed or chose.
func wordsOf(step *format.Step) []string {
	if step.Target == nil {
		return []string{step.Text()}
	}
	return append(perform.ChoiceOf(step.Target.Element).Words(), step.Text())
}

// isFrom returns the test for a step that is this one, or a later one.
func (s *Stage) isFrom(step *format.Step) func(id string) bool {
	at := s.Order[step.ID]
	return func(id string) bool { return s.Order[id] >= at }
}

// Confirming returns the assertion that would expose a wrong element at a step, by what it or a later one causes.
func (s *Stage) Confirming(step *format.Step, causing string) (model.Assertion, bool) {
	return oracle.Confirms(s.Expected.Assertions, causing, wordsOf(step), s.isFrom(step))
}

// WriteOf returns the write that a step causes, or that carries what it chose.
func (s *Stage) WriteOf(step *format.Step) (model.Assertion, bool) {
	isRead := func(a model.Assertion) bool { return !a.Write }
	return oracle.Confirms(slices.DeleteFunc(slices.Clone(s.Expected.Assertions), isRead), step.ID, wordsOf(step), s.isFrom(step))
}

// AwaitsWrite reports whether the last action has landed, and the write that it caused when recorded has not come.
func (s *Stage) AwaitsWrite(failed *format.Step) bool {
	part := s.Part
	at := part.StepIndex(failed.ID)
	write, waits := s.Match().Awaited()
	if !waits || part.ActsBetween(at, part.StepIndex(write.Deadline)) || (failed.Check == nil && s.Sent == nil) {
		return false
	}
	for at > 0 && part.Steps[at].Action == format.Expect {
		at--
	}
	return part.Steps[at].Deed() != model.Loads && part.Steps[at].Deed() != model.Watches
}
