package scenarios

import (
	"context"
	"fmt"
	"strings"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/audit"
	"edgepilot/scenarios/internal/report"
)

// List names the saved scenarios with their last verdicts, the draft, and the drafts that can be rescued.
func (w *Workbench) List(ctx context.Context) ([]string, error) {
	names, err := w.store.Names()
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, name := range names {
		line := name + ": "
		scenario, err := w.store.Load(name)
		if err != nil {
			lines = append(lines, line+"cannot be read: "+err.Error())
			continue
		}
		if last := report.LastVerdict(w.store, name); last != "" {
			line += "last run " + string(last)
		} else {
			line += "not run yet"
		}
		lines = append(lines, line+", "+summary(scenario))
	}
	if len(lines) == 0 {
		lines = append(lines, "No scenario is saved in "+w.store.Dir+" yet.")
	}
	unlock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if w.recorder.Unsaved() {
		lines = append(lines, fmt.Sprintf("%s: the recording under way, %s", format.Draft, report.Count(w.recorder.Len(), "step")))
	}
	for _, name := range w.store.LeftDrafts() {
		if draft, err := w.store.Load(name); err == nil && len(draft.Steps) > 0 {
			lines = append(lines, fmt.Sprintf("%s: left unsaved, %s from %q; edit_scenario rename rescues it",
				name, report.Count(len(draft.Steps), "step"), draft.Steps[0].Description))
		}
	}
	return lines, nil
}

func summary(s *format.Scenario) string {
	text := report.Count(len(s.Steps), "step") + ", " + report.Count(len(s.Assertions), "API assertion")
	if s.Setup != "" {
		text += fmt.Sprintf(", setup %q", s.Setup)
	}
	if s.Once {
		text += ", run once as a setup"
	}
	if len(s.Rows) > 0 {
		text += ", " + report.Count(len(s.Rows), "row")
	}
	if len(s.Tags) > 0 {
		text += fmt.Sprintf(", tags %q", s.Tags)
	}
	if s.Description != "" {
		text += fmt.Sprintf(", %q", s.Description)
	}
	return text
}

// load returns a saved scenario, a journal or the draft. The turn is held.
func (w *Workbench) load(name string) (*format.Scenario, error) {
	if name == format.Draft {
		return w.recorder.Scenario(), nil
	}
	return w.store.Load(name)
}

// Show lists a scenario's steps and assertions.
func (w *Workbench) Show(ctx context.Context, name string) ([]string, error) {
	unlock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	scenario, err := w.load(name)
	if err != nil {
		return nil, err
	}
	lines := []string{name + ": " + summary(scenario)}
	if pretended := describeEnvironment(scenario.Environment); pretended != "" {
		lines = append(lines, "environment: "+pretended)
	}
	for _, origin := range scenario.Origins {
		lines = append(lines, fmt.Sprintf("origin.%s is %s", origin.Name, origin.URL))
	}
	for _, step := range scenario.Steps {
		lines = append(lines, step.ID+" "+strings.ReplaceAll(step.Description, "\n", " "))
	}
	return append(lines, describeAssertions(scenario)...), nil
}

// Audit ranks the gaps in coverage, testability and accessibility of the live page or, with a name,
// of the pages that a scenario's recording or run saw.
func (w *Workbench) Audit(ctx context.Context, name string) (string, error) {
	lock := w.lock
	if name == "" {
		lock = w.lockOpen
	}
	unlock, err := lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	all := []*format.Scenario{w.recorder.Scenario()}
	names, _ := w.store.Names() // what cannot be read covers nothing
	for _, other := range names {
		if scenario, err := w.store.Load(other); err == nil {
			all = append(all, scenario)
		}
	}
	switch name {
	case "":
		if dialog := w.live.Dialog(); dialog != nil {
			return "", dialog
		}
		seen := audit.Seen{}
		w.noteControls(ctx, seen)
		return audit.Report(seen, nil, all), nil
	case format.Draft:
		return audit.Report(w.seen, all[0], all), nil
	}
	own, err := w.store.Load(name)
	if err != nil {
		return "", err
	}
	seen, err := audit.Load(w.store, name)
	if err != nil {
		return "Its pages have not been seen on this machine, so only its steps are audited: replay it once.\n" +
			audit.Report(nil, own, nil), nil
	}
	return audit.Report(seen, own, all), nil
}
