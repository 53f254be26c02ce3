package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/edit"
	"edgepilot/scenarios/internal/report"
)

// wholeSuite is the name under which an edit is of every scenario of the last suite.
const wholeSuite = "*"

// accepting is one accept of a suite.
type accepting struct {
	w       *Workbench
	editors map[string]*edit.Editor
	left    []string // the scenarios that it cannot mend, each with why
}

// acceptSuite adopts what the last suite found, and any repair since, in all its scenarios and their setups. The turn is held.
func (w *Workbench) acceptSuite(edits []Edit) (done []string, err error) {
	if len(edits) > 1 || edits[0].Op != "accept" || edits[0].ID != "" {
		return nil, errors.New(`the name "*" takes one edit, accept, with no id`)
	}
	suite := w.suite.Load()
	if suite == nil {
		return nil, errors.New("you have not been shown a suite: replay without a name first")
	}
	a := &accepting{w: w, editors: map[string]*edit.Editor{}}
	err = w.store.Locked("scenarios", func() error {
		if err := a.acceptAll(*suite); err != nil {
			return fmt.Errorf("%w. Nothing was changed", err)
		}
		done = a.changes()
		if len(done) == 0 {
			return errors.New(strings.Join(append([]string{"the last suite has no heal or API change to accept"}, a.left...), "\n"))
		}
		return a.store()
	})
	return append(done, a.left...), err
}

func (a *accepting) editor(name string) (*edit.Editor, error) {
	if a.editors[name] == nil {
		scenario, err := a.w.store.Load(name)
		if err != nil {
			return nil, err
		}
		a.editors[name] = a.w.editor(name, scenario)
	}
	return a.editors[name], nil
}

// acceptAll takes each scenario's latest run: that of the suite, or one since.
func (a *accepting) acceptAll(suite []*report.Result) error {
	latest := map[string]*report.Result{}
	for _, r := range suite {
		if latest[r.Scenario] == nil && a.w.store.Vacant(r.Scenario) != nil {
			last, err := a.w.shownRun(r.Scenario)
			if err != nil {
				return fmt.Errorf("%s: %w", r.Scenario, err)
			}
			latest[r.Scenario] = last
		}
	}
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		last := latest[name]
		mended, err := a.transplantTo(last, suite, latest)
		if err == nil {
			err = a.acceptRun(last, mended)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// acceptRun adopts a run in its scenario and in its setups.
func (a *accepting) acceptRun(last *report.Result, mended bool) error {
	if doubt := edit.DoubtAbout(last); doubt != nil {
		a.left = append(a.left, fmt.Sprintf("Left as it is: %s, as %s, in an accept of that scenario.", last.Scenario, doubt))
		return nil
	}
	if last.LooksBroken() && !mended {
		if !last.NotRun {
			a.left = append(a.left, fmt.Sprintf("Left as it is: %s, which looks broken: %s", last.Scenario, last.Failure.Cause))
		}
		return nil
	}
	if mended {
		last.Revisions = nil // they explain the failure otherwise
	}
	setups := []string{""}
	for _, step := range last.Steps {
		if !slices.Contains(setups, step.Setup) {
			setups = append(setups, step.Setup)
		}
	}
	for _, setup := range setups {
		e, err := a.editor(cmp.Or(setup, last.Scenario))
		if err != nil {
			return err
		}
		if setup != "" && len(e.Done) > 0 {
			continue // another run has met the same
		}
		if err := e.AcceptRun(last, setup, ""); err != nil {
			return err
		}
	}
	if f := last.Failure; f != nil && !mended && !last.NotRun && !last.CanBeAccepted() {
		a.left = append(a.left, strings.TrimSpace(fmt.Sprintf("Still to mend: %s at %s, %s", last.Scenario, f.Step, f.Description)))
	}
	return nil
}

// transplantTo gives a failed run's scenario the repair by driving of another that had failed alike.
func (a *accepting) transplantTo(failed *report.Result, suite []*report.Result, latest map[string]*report.Result) (bool, error) {
	for _, before := range suite {
		repaired := latest[before.Scenario]
		if repaired == nil || !repaired.Verdict.Green() || failed.NotRun || !before.FailedAlike(failed) {
			continue
		}
		for _, repair := range repaired.Amendments {
			source, name := cmp.Or(repair.Setup, before.Scenario), cmp.Or(failed.Failure.Setup, failed.Scenario)
			if !repair.Driven {
				continue
			} else if source == name {
				return true, nil
			}
			from, err := a.w.store.Load(source)
			e, unread := a.editor(name)
			err = cmp.Or(err, unread)
			if err != nil {
				return false, err
			}
			step := failed.Failure.Step[strings.LastIndex(failed.Failure.Step, " ")+1:]
			if moved := repair.Transplant(from, e.Scenario, step); moved != nil {
				return true, e.AcceptAmendment(moved)
			}
		}
	}
	return false, nil
}

// changes lists each change once, with the scenarios that it was made in.
func (a *accepting) changes() (lines []string) {
	var firsts []string
	in := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(a.editors)) {
		for _, line := range a.editors[name].Done {
			gist := report.Gist(line)
			if in[gist] == nil {
				firsts = append(firsts, line)
			}
			in[gist] = slices.Compact(append(in[gist], name))
		}
	}
	for _, line := range firsts {
		lines = append(lines, strings.Join(in[report.Gist(line)], ", ")+": "+line)
	}
	return lines
}

// store writes the scenarios that have changed, and puts them all back if one cannot be.
func (a *accepting) store() error {
	store, was := a.w.store, map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(a.editors)) {
		if len(a.editors[name].Done) == 0 {
			continue
		}
		data, err := os.ReadFile(store.File(name))
		if err == nil {
			err = store.Write(name, a.editors[name].Scenario)
		}
		if err != nil {
			for written, data := range was {
				err = errors.Join(err, format.WriteFile(store.File(written), data, 0o644))
			}
			return fmt.Errorf("%w. Nothing was changed", err)
		}
		was[name] = data
	}
	return nil
}
