package edit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/amend"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/sight"
)

// accept adopts what the last run found: all its heals and API changes, or those of one id.
func (e *Editor) accept(last *report.Result, id string) error {
	if doubt := DoubtAbout(last); doubt != nil && id == "" {
		return doubt
	}
	if last.Failure != nil && id == last.Failure.Step { // all that led up to it
		id = ""
	}
	before := len(e.Done)
	if err := e.AcceptRun(last, "", id); err != nil {
		return err
	}
	inSetup := slices.IndexFunc(last.Steps, func(s report.Step) bool { return s.Heal != nil && s.Setup != "" })
	if inSetup >= 0 && len(e.Done) == before {
		return fmt.Errorf("the heal is in its setup: replay %[1]s by itself, and accept it in %[1]s", last.Steps[inSetup].Setup)
	}
	if len(e.Done) == before {
		which := strings.TrimSpace(string(last.Verdict) + " " + id)
		return fmt.Errorf("the last run (%s) has no heal or API change to accept: relax or remove the assertion instead", which)
	}
	return nil
}

// DoubtAbout says why a run is accepted only by the id of its failed step, if it is.
func DoubtAbout(last *report.Result) error {
	failure := cmp.Or(last.Failure, &report.Failure{})
	if failure.Aborted {
		return fmt.Errorf("the write guard stopped the last run, and accepting would let that write through: "+
			"to mean that, give the id %s", failure.Step)
	}
	if slices.ContainsFunc(last.Amendments, func(a *amend.Amendment) bool {
		return report.Step{Setup: a.Setup, ID: a.For}.Name() == failure.Step
	}) {
		return fmt.Errorf("the detour at %s did not lead to the recorded outcome: to accept it all the same, give that id", failure.Step)
	}
	return nil
}

// AcceptRun adopts what a run found in its own scenario, or in one of its setups.
func (e *Editor) AcceptRun(last *report.Result, setup, id string) error {
	for _, a := range last.Amendments {
		if a.Setup == setup && (id == "" || id == a.Step || id == a.For) {
			if err := e.AcceptAmendment(a); err != nil {
				return err
			}
		}
	}
	for _, shown := range last.Steps {
		at := e.StepIndex(shown.ID)
		isAsked := id == "" || id == shown.ID
		if shown.Moved != nil {
			heal := *cmp.Or(shown.Heal, &report.Heal{})
			heal.Target, shown.Heal = cmp.Or(heal.Target, shown.Moved), &heal
		}
		if shown.Heal != nil && shown.Setup == setup && at >= 0 && isAsked && e.Steps[at].Digest() == shown.Digest {
			e.acceptHeal(at, shown.Heal)
		}
	}
	if last.Failure == nil || last.Failure.Setup != setup || last.NotRun {
		return nil
	}
	for _, revision := range last.Revisions {
		if id == "" || id == revision.ID {
			e.acceptRevision(revision)
		}
	}
	if id == "" && last.Failure.Page != nil && e.Page != nil {
		page, changes := sight.Accept(*e.Page, *last.Failure.Page)
		e.Page, e.Done = page, append(e.Done, changes...)
	}
	for _, kind := range last.Failure.Exceptions {
		if id == "" && !slices.Contains(e.Exceptions, kind) {
			e.Exceptions = append(e.Exceptions, kind)
			e.Did("the page may now throw %q", kind)
		}
	}
	return nil
}

// AcceptAmendment adopts a detour or a repair.
func (e *Editor) AcceptAmendment(a *amend.Amendment) error {
	changed, err := a.Apply(e.Scenario)
	if !changed {
		return err
	}
	for _, step := range a.Added() {
		e.Did("inserted %s %s", step.ID, step.Description)
	}
	if a.Target != nil {
		e.Did("%s is now: %s", a.Step, e.Steps[e.StepIndex(a.Step)].Description)
	}
	if gone := slices.Concat(a.Removes, a.Drops); len(gone) > 0 {
		e.Did("removed %s", strings.Join(gone, ", "))
	}
	for _, assertion := range a.Assertions {
		if at := e.AssertionIndex(assertion.ID); at >= 0 && assertion.Write {
			e.Did("%s (at %s) %s", assertion.ID, e.Assertions[at].Deadline, e.Assertions[at].Description)
		}
	}
	return nil
}

func (e *Editor) acceptHeal(at int, heal *report.Heal) {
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
	e.Did("%s is now: %s", step.ID, step.Description)
}

func sameJSON(a, b any) bool {
	first, _ := json.Marshal(a) // plain data always encodes
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

func (e *Editor) acceptRevision(revision model.Revision) {
	at, now := e.AssertionIndex(revision.ID), revision.Now
	switch {
	case now == nil && at >= 0:
		e.RemoveAssertion(revision.ID, false)
		e.Did("%s is removed, as its call is no longer made", revision.ID)
	case now == nil, at >= 0 && sameJSON(e.Assertions[at], now), at < 0 && !revision.Added:
		return // it has been accepted, or removed, since that run
	case at >= 0:
		e.PutAssertion(*now)
		e.Did("%s is now: %s", now.ID, now.Description)
	default:
		e.PutAssertion(*now)
		e.Did("added %s %s", now.ID, now.Description)
	}
	if revision.Tolerated {
		e.Tolerate(now.Operation)
	}
	if len(revision.Weakened) > 0 {
		e.Did("Weakened in %s: %s", revision.ID, strings.Join(revision.Weakened, "; "))
	}
}
