package scenarios

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/amend"
	"edgepilot/scenarios/internal/report"
)

// accept adopts what the last run found: all its heals and API changes, or those of one id.
func (e *editing) accept(id string) error {
	last, err := report.Last(e.w.store, e.name)
	if err != nil {
		return err
	}
	failure := cmp.Or(last.Failure, &report.Failure{})
	if failure.Aborted && id == "" {
		return fmt.Errorf("the write guard stopped the last run, and accepting would let that write through: "+
			"to mean that, give the id %s", failure.Step)
	}
	failed := func(a *amend.Amendment) bool { return a.Setup == "" && a.For == failure.Step }
	if id == "" && slices.ContainsFunc(last.Amendments, failed) {
		return fmt.Errorf("the detour at %s did not lead to the recorded outcome: to accept it all the same, give that id", failure.Step)
	}
	if id == failure.Step { // all that led up to it
		id = ""
	}
	before := len(e.done)
	for _, a := range last.Amendments {
		if a.Setup == "" && (id == "" || id == a.Step || id == a.For) {
			if err := e.acceptAmendment(a); err != nil {
				return err
			}
		}
	}
	for _, shown := range last.Steps {
		at := e.StepIndex(shown.ID)
		isAsked := id == "" || id == shown.ID
		if shown.Heal != nil && shown.Setup == "" && at >= 0 && isAsked && e.isStill(at, shown) {
			e.acceptHeal(at, shown.Heal)
		}
	}
	if last.Revised != nil {
		e.acceptAPI(last, id)
	}
	for _, kind := range failure.Exceptions {
		if id == "" && e.StepIndex(failure.Step) >= 0 && !slices.Contains(e.Exceptions, kind) {
			e.Exceptions = append(e.Exceptions, kind)
			e.did("the page may now throw %q", kind)
		}
	}
	inSetup := slices.IndexFunc(last.Steps, func(s report.Step) bool { return s.Heal != nil && s.Setup != "" })
	if inSetup >= 0 && len(e.done) == before {
		return fmt.Errorf("the heal is in its setup: replay %[1]s by itself, and accept it in %[1]s", last.Steps[inSetup].Setup)
	}
	if len(e.done) == before {
		which := strings.TrimSpace(string(last.Verdict) + " " + id)
		return fmt.Errorf("the last run (%s) has no heal or API change to accept: relax or remove the assertion instead", which)
	}
	return nil
}

// isStill reports whether a step is the one that a run did. An earlier release's result has only its description.
func (e *editing) isStill(at int, shown report.Step) bool {
	if shown.Digest == "" {
		return e.w.vault.Redact(e.Steps[at].Description) == shown.Description
	}
	return e.Steps[at].Digest() == shown.Digest
}

func (e *editing) acceptAmendment(a *amend.Amendment) error {
	changed, err := a.Apply(e.Scenario)
	if !changed {
		return err
	}
	for _, step := range a.Added() {
		e.did("inserted %s %s", step.ID, step.Description)
	}
	if a.Target != nil {
		e.did("%s is now: %s", a.Step, e.Steps[e.StepIndex(a.Step)].Description)
	}
	if gone := slices.Concat(a.Removes, a.Drops); len(gone) > 0 {
		e.did("removed %s", strings.Join(gone, ", "))
	}
	for _, assertion := range a.Assertions {
		if at := e.AssertionIndex(assertion.ID); at >= 0 && assertion.Write {
			e.did("%s (at %s) %s", assertion.ID, e.Assertions[at].Deadline, e.Assertions[at].Description)
		}
	}
	return nil
}

func (e *editing) acceptHeal(at int, heal *report.Heal) {
	step := &e.Steps[at]
	if heal.Target == nil && heal.To == nil && heal.Option == nil && heal.Page == nil && heal.Message == "" {
		return // it was a detour
	}
	if heal.Target != nil {
		step.Target = heal.Target
	}
	if heal.To != nil {
		step.To = heal.To
	}
	if heal.Option != nil {
		step.Option, step.Value = heal.Option, new(format.Escape(heal.Option.Label))
	}
	if heal.Page != nil {
		step.Outcome.Page = heal.Page
	}
	if heal.Message != "" && at > 0 {
		e.Steps[at-1].Outcome.Message = heal.Message
	}
	step.Describe()
	e.did("%s is now: %s", step.ID, step.Description)
}

func sameJSON(a, b any) bool {
	first, _ := json.Marshal(a) // plain data always encodes
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

func (e *editing) acceptAPI(last *report.Result, id string) {
	revised := format.Scenario{Expectations: *last.Revised}
	seen := map[string]bool{}
	for _, finding := range last.Failure.Findings {
		isRepeat := seen[finding.Assertion]
		seen[finding.Assertion] = true
		at, now := e.AssertionIndex(finding.Assertion), revised.AssertionIndex(finding.Assertion)
		switch {
		case at < 0 || (id != "" && id != finding.Assertion) || isRepeat:
		case now < 0:
			e.RemoveAssertion(finding.Assertion, false)
			e.did("%s is removed, as its call is no longer made", finding.Assertion)
		case sameJSON(e.Assertions[at], revised.Assertions[now]): // that run gave nothing to infer from
		default:
			e.Assertions[at] = revised.Assertions[now]
			e.did("%s is now: %s", finding.Assertion, e.Assertions[at].Description)
		}
	}
	for at, a := range revised.Assertions {
		if number := amend.NumberOf(a.ID); number > e.LastIDs.Assertion && (id == "" || id == a.Deadline) {
			e.Assertions, e.LastIDs.Assertion = slices.Insert(e.Assertions, min(at, len(e.Assertions)), a), number
			e.did("added %s %s", a.ID, a.Description)
		}
	}
}
