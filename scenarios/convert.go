package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/convert"
	"edgepilot/scenarios/internal/record"
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/session"
)

// Export writes a scenario as code for another tool, into a folder of the working directory.
func (w *Workbench) Export(name, tool, dir string, overwrite bool) ([]string, error) {
	loaded, err := plan.Load(w.store, name)
	if err != nil {
		return nil, err
	}
	sources := func(parts []plan.Part) (all []convert.Source) {
		for _, part := range parts {
			all = append(all, convert.Source(part))
		}
		return all
	}
	chainOf := func(setup string) []convert.Source { return sources(loaded.UsersSetups[setup]) }
	exported, err := convert.Export(sources(loaded.Parts), chainOf, tool)
	if err != nil {
		return nil, err
	}
	dir = cmp.Or(dir, filepath.Join("export", tool))
	real := make([]string, len(exported.Files))
	for i, file := range exported.Files {
		shown := filepath.Join(dir, filepath.FromSlash(file.Path))
		real[i], err = w.projectPath(shown)
		if err != nil {
			return nil, err
		}
		// A file that would stay the same, such as a helper that exports share, is not overwritten.
		if old, err := os.ReadFile(real[i]); !overwrite && !os.IsNotExist(err) && string(old) != file.Content {
			return nil, fmt.Errorf("%s already exists: pass overwrite: true to replace it, or choose another dir. "+
				"Nothing was written", shown)
		}
	}
	var lines []string
	for i, file := range exported.Files {
		if err := format.WriteFile(real[i], []byte(file.Content), 0o644); err != nil {
			return nil, err
		}
		lines = append(lines, "Wrote "+filepath.Join(dir, filepath.FromSlash(file.Path)))
	}
	for _, what := range exported.Unexpressed {
		lines = append(lines, "Not expressed: "+what)
	}
	if tool != "playwright" {
		lines = append(lines, "This format is frozen, and has never been run in a browser: playwright is the tested one.")
	}
	return lines, nil
}

// Import performs a Chrome DevTools Recorder file once in a new draft, which hardens it, and saves that.
func (w *Workbench) Import(ctx context.Context, path, baseURL string, save Save) (string, error) {
	if err := w.checkVacant(save.Name, save.Overwrite); err != nil {
		return "", err
	}
	real, err := w.projectPath(path)
	if err != nil {
		return "", err
	}
	var recording convert.Recording
	if err := format.ReadJSON(real, &recording); err != nil {
		return "", err
	}
	imported, err := recording.Import(baseURL)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	unlock, err := w.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	browser := format.Browser{Width: cmp.Or(imported.Width, w.config.Width), Height: cmp.Or(imported.Height, w.config.Height)}
	effects, err := w.restart(ctx, "", browser, format.Environment{Device: imported.Device})
	if err != nil {
		return "", err
	}
	effects.Notes = effects.Notes[1:]
	main := w.live.Current()
	for i, step := range imported.Steps {
		if err := w.importStep(ctx, &effects, step, imported.Steps[i+1:], main); err != nil {
			return "", fmt.Errorf("step %d of %s: %w\nNothing was saved. "+
				"The page is live and the draft has the steps before: go on by hand, then save_scenario", step.Number, path, err)
		}
	}
	save.Description = recording.Title
	text, err := w.saveDraft(ctx, save)
	lines := append([]string{text}, effects.Notes...)
	for _, skipped := range imported.Skipped {
		lines = append(lines, "Not imported: "+skipped)
	}
	return strings.Join(lines, "\n"), err
}

func (w *Workbench) importStep(
	ctx context.Context, effects *Effects, step convert.Imported, later []convert.Imported, main *session.Tab,
) error {
	var at int
	var frame []int
	err := w.recorder.Wait(ctx, w.recorder.TimeoutOf(&step.Step), func() (err error) {
		at, frame, err = w.placeOf(ctx, step.Page, main)
		if step.Step.Action == format.Tabs {
			return nil // one that is not there has closed itself
		}
		return err
	})
	if err != nil || at < 0 {
		return err
	}
	if tabs := w.live.Tabs(); at >= len(tabs) || tabs[at] != w.live.Current() {
		selectTab := record.Action{Step: format.Step{Action: format.Tabs, TabAction: "select"}, TabIndex: &at}
		if err := w.record(ctx, effects, selectTab, true); err != nil {
			return err
		}
	}
	action := record.Action{Step: step.Step}
	for _, target := range step.Targets {
		action.Targets = append(action.Targets, session.InFrame(slices.Concat(frame, step.Frame), target))
	}
	if skip, err := w.recorder.Adapt(ctx, &action, step.Offset, len(later) > 0 && later[0].Fills(step)); skip || err != nil {
		return err
	}
	if err := w.record(ctx, effects, action, true); err != nil {
		return err
	}
	if dialog := w.live.Dialog(); dialog != nil {
		effects.Notes = append(effects.Notes, fmt.Sprintf("The Recorder keeps no answer to a dialog, so %q was accepted.", dialog.Message))
		return w.record(ctx, effects, record.Action{Step: format.Step{Action: format.Dialog, Accept: true}}, true)
	}
	return nil
}

// placeOf finds the tab, and the frame in it, that has an address. The Recorder has no steps for tabs: each step names its page.
func (w *Workbench) placeOf(ctx context.Context, page string, main *session.Tab) (tab int, frame []int, err error) {
	tabs, place := w.live.Tabs(), oracle.PlaceOf(&model.Flow{}, page)
	isThere := func(address string) bool { return oracle.IsAt(place, &model.Flow{}, address) }
	isWanted := func(t *session.Tab) bool { return (page == "") == (t == main) && (page == "" || isThere(t.URL())) }
	tab = slices.IndexFunc(tabs, isWanted)
	if tab >= 0 {
		return tab, nil, nil
	}
	if frame, found := w.live.FrameAt(ctx, isThere); found && page != "" {
		return slices.Index(tabs, w.live.Current()), frame, nil
	}
	return -1, nil, session.Waiting("no tab or frame is at %s", cmp.Or(page, "the first page"))
}
