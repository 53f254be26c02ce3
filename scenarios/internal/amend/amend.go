// Package amend is how a run's way differed from its scenario's, as a change that can be applied to the scenario.
// A run applies it to its own copy, and accepting applies it to the file.
package amend

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"edgepilot/fingerprint"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// Amendment is one detour or repair.
type Amendment struct {
	// Step is the one that could not go on, and Setup its scenario, if that is not the run's own.
	Step  string `json:"step"`
	Setup string `json:"setup,omitempty"`
	// Driven is set for a repair by driving.
	Driven bool `json:"driven,omitempty"`
	// For is the step at whose failure it was found. Those for one step belong together.
	For string `json:"for"`
	// Digest is that of Step as it was.
	Digest string `json:"digest"`
	// Was is its description, and Says what was done, for a reviewer.
	Was  string `json:"was"`
	Says string `json:"says"`

	// Before and After are new steps around it, and Removes are the steps that go.
	Before  []format.Step `json:"before,omitempty"`
	After   []format.Step `json:"after,omitempty"`
	Removes []string      `json:"removes,omitempty"`
	// Target and Outcome, if set, replace its own.
	Target  *fingerprint.Fingerprint `json:"target,omitempty"`
	Outcome *format.Outcome          `json:"outcome,omitempty"`

	// Assertions are new, or replace those of their id. Drops go, and Ignored are further background writes.
	Assertions []model.Assertion `json:"assertions,omitempty"`
	Drops      []string          `json:"drops,omitempty"`
	Ignored    []model.Operation `json:"ignored,omitempty"`
}

// ErrChanged is the failure of an amendment whose step has been edited.
var ErrChanged = errors.New("has been changed since that run: replay it again")

// Added are its new steps.
func (a *Amendment) Added() []format.Step { return slices.Concat(a.Before, a.After) }

// Apply changes a scenario, and reports whether it did: a second time, there is nothing to change.
func (a *Amendment) Apply(s *format.Scenario) (bool, error) {
	at := s.StepIndex(a.Step)
	for _, added := range a.Added() {
		if known := s.StepIndex(added.ID); known >= 0 && s.Steps[known].Description == added.Description {
			return false, nil
		} else if known >= 0 {
			return false, fmt.Errorf("%s has been added since that run: replay it again", added.ID)
		}
	}
	if at < 0 || (a.Target != nil && a.Added() == nil && reflect.DeepEqual(s.Steps[at].Target, a.Target)) {
		return false, nil
	}
	if s.Steps[at].Digest() != a.Digest {
		return false, fmt.Errorf("%s %w", a.Step, ErrChanged)
	}
	s.Steps, s.Assertions = slices.Clone(s.Steps), slices.Clone(s.Assertions)
	step := &s.Steps[at]
	if a.Target != nil {
		step.Target, step.Listener = a.Target, ""
		step.Describe()
	}
	if a.Outcome != nil {
		step.Outcome = *a.Outcome
	}
	s.Steps = slices.Insert(slices.Insert(s.Steps, at+1, a.After...), at, a.Before...)
	for _, added := range a.Added() {
		s.LastIDs.Step = max(s.LastIDs.Step, format.NumberOf(added.ID))
	}
	a.applyAssertions(s)
	for _, id := range a.Removes {
		if s.StepIndex(id) >= 0 {
			s.RemoveStep(id)
		}
	}
	return true, nil
}

func (a *Amendment) applyAssertions(s *format.Scenario) {
	for _, assertion := range a.Assertions {
		s.PutAssertion(assertion)
	}
	for _, id := range a.Drops {
		s.RemoveAssertion(id, false)
	}
	for _, operation := range a.Ignored {
		s.Tolerate(operation)
	}
}
