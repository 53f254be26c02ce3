package stage

import (
	"cmp"
	"fmt"
	"slices"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/amend"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session/times"
)

// StepNow returns a step as this run is to do it.
func (s *Stage) StepNow(step *format.Step) (format.Step, error) {
	expanded, err := s.Expand(*step)
	if expanded.Check != nil {
		for _, text := range expanded.Templates() {
			*text = s.FollowChoices(*text)
		}
	}
	expanded.URL = s.Moves.Address(step.URL, expanded.URL)
	if step.Send != nil && err == nil {
		_, written := step.Send.Parts()
		method, address := expanded.Send.Parts()
		expanded.Send.Request = method + " " + s.Moves.Address(written, address)
	}
	switch {
	case step.Optional:
		expanded.TimeoutMS = int(min(times.Grace+times.Grace/5, s.Timeout).Milliseconds())
	case s.Search.Hurries(step.ID) && step.Check == nil:
		expanded.TimeoutMS = int(s.Patience().Milliseconds())
	case s.TimeoutOf(step) < s.Timeout:
		expanded.TimeoutMS = 0 // a short wait was for the recording; on a slower machine it would be a flake
	}
	return expanded, err
}

// Show puts a step into the result, in place of an earlier attempt at it.
func (s *Stage) Show(step report.Step, status report.Status) {
	step.Status = status
	if status == report.Done && step.Heal != nil {
		step.Status = report.HealedStep
	}
	if at := s.ShownAt(step.Setup, step.ID); at >= 0 && s.Result.Steps[at].Status == report.Failed {
		s.Result.Steps = slices.Delete(s.Result.Steps, at, at+1)
	}
	s.Result.Steps = append(s.Result.Steps, step)
}

// ShownAt is the index of a step in the result, or -1.
func (s *Stage) ShownAt(setup, id string) int {
	return slices.IndexFunc(s.Result.Steps, func(s report.Step) bool { return s.ID == id && s.Setup == setup })
}

// Note tells of something that fails nothing, once.
func (s *Shared) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.Result.Notes, note) {
		s.Result.Notes = append(s.Result.Notes, note)
	}
}

// Apply changes the run's own copy of the scenario.
func (s *Stage) Apply(a *amend.Amendment) error {
	step := s.Part.Steps[s.Part.StepIndex(a.Step)]
	a.Setup, a.For, a.Was, a.Digest = s.Setup, cmp.Or(s.Search.Step, a.Step), step.Description, step.Digest()
	for _, id := range a.Removes {
		step := s.Part.Steps[s.Part.StepIndex(id)]
		s.Show(report.Step{Setup: a.Setup, ID: id, Description: step.Description}, report.Skipped)
		s.Done[id] = true
	}
	_, err := a.Apply(s.Part.Scenario)
	s.Amendments = append(s.Amendments, a)
	s.Expect()
	return err
}

// ShowAmendments makes a heal of each.
func (s *Stage) ShowAmendments() {
	s.Result.Amendments = s.Amendments
	for _, a := range s.Amendments {
		at := s.ShownAt(a.Setup, a.Step)
		if at < 0 {
			continue
		}
		shown := &s.Result.Steps[at]
		if shown.Heal == nil {
			shown.Heal = &report.Heal{Before: a.Was, After: cmp.Or(shown.Matched, shown.Description), Proof: "the rest of the run"}
			if own := s.Part.StepIndex(a.Step); a.Target != nil && own >= 0 && s.Part.Steps[own].Check != nil {
				shown.Heal.Proof = "" // a check that comes true says nothing of where it looked
			}
		}
		if !slices.Contains(shown.Heal.Changes, a.Says) {
			shown.Heal.Changes, shown.Heal.Detour = append(shown.Heal.Changes, a.Says), true
		}
		if shown.Status != report.Failed {
			shown.Status = report.HealedStep
		}
	}
}
