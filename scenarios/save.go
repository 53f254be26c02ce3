package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/replay"
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/report"
)

// Save says how to save the draft.
type Save struct {
	Name        string
	Description string
	Tags        []string
	// Verify replays it once, and learns from that.
	Verify    bool
	Overwrite bool
	// Once and Rows are the scenario's.
	Once bool
	Rows []map[string]string
	// Steps are performed and recorded first.
	Steps []Action
}

// Save stores the draft as a scenario, and says what it asserts. A failed verification is an error, and the file stays.
func (w *Workbench) Save(ctx context.Context, save Save) (string, error) {
	if err := w.checkVacant(save.Name, save.Overwrite); err != nil {
		return "", err
	}
	for i, action := range save.Steps {
		if err := action.Validate(); err != nil {
			return "", fmt.Errorf("steps[%d]: %w. Nothing was done", i, err)
		}
	}
	unlock, err := w.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	var effects Effects
	for i, action := range save.Steps {
		_, err = w.ensureLive(ctx)
		if err == nil {
			err = w.record(ctx, &effects, action, true)
		}
		if err != nil {
			count := report.Count(w.recorder.Len(), "step")
			return "", fmt.Errorf("steps[%d] failed, so nothing was saved; the draft has %s: %w", i, count, err)
		}
	}
	text, err := w.saveDraft(ctx, save)
	return strings.Join(append(effects.Notes, text), "\n"), err
}

func (w *Workbench) checkVacant(name string, overwrite bool) error {
	if err := format.CheckName(name); err != nil || overwrite {
		return err
	}
	if err := w.store.Vacant(name); err != nil {
		return fmt.Errorf("%w: pass overwrite: true to replace it, or choose another name. The draft is kept", err)
	}
	return format.CheckPortable(name)
}

func (w *Workbench) saveDraft(ctx context.Context, save Save) (string, error) {
	if w.human != nil {
		w.endFollowing(ctx)
	}
	if err := w.recorder.Finish(ctx); err != nil {
		return "", err
	}
	scenario := w.recorder.Scenario()
	scenario.Description = w.vault.Redact(cmp.Or(save.Description, scenario.Description))
	if save.Tags != nil {
		scenario.Tags = save.Tags
	}
	scenario.Once = scenario.Once || save.Once
	if save.Rows != nil {
		scenario.Rows = save.Rows
	}
	if err := cmp.Or(w.checkSetup(save.Name, scenario), w.keepRows(scenario)); err != nil {
		return "", err
	}
	proof, err := w.recorder.Prove(ctx, scenario)
	if err != nil {
		return "", fmt.Errorf("%w. The draft is kept: save again once that is mended", err)
	}
	scenario.Assertions, scenario.Unchecked = append(scenario.Assertions, proof.Assertions...),
		slices.Concat(proof.Unchecked, scenario.Unchecked)
	if err := w.store.Locked("scenarios", func() error {
		if err := w.checkVacant(save.Name, save.Overwrite); err != nil {
			return err
		}
		return w.store.Write(save.Name, scenario)
	}); errors.Is(err, format.ErrExists) {
		return "", err
	} else if err != nil {
		return "", fmt.Errorf("%w. The draft is kept: save again once that is mended", err)
	}
	w.recorder.Saved()
	w.recorder.Capture(save.Name, "recording")
	report.MoveRuns(w.store, save.Name, "") // they were another recording's
	_ = w.seen.Save(w.store, save.Name)     // without it, the next run notes the pages
	w.savePictures(ctx, save.Name)

	lines := []string{fmt.Sprintf("Saved %s: %s.", w.store.File(save.Name), report.Count(len(scenario.Steps), "step"))}
	var result *report.Result
	if save.Verify {
		result = w.verify(ctx, save.Name)
		w.noteShown(result)
		if learned, err := w.store.Load(save.Name); err == nil {
			scenario = learned
		}
	}
	lines = append(lines, describeAssertions(scenario)...)
	if len(proof.Unproved) > 0 {
		way := ", or start the server with --database."
		if len(w.config.Databases) > 0 {
			way = ", or expect row."
		}
		lines = append(lines, report.NotProved(report.Named("", proof.Unproved))+". To prove it, go on to a page that shows it"+way)
	}
	if !slices.ContainsFunc(scenario.Steps, func(s format.Step) bool { return s.Action == format.Expect }) {
		lines = append(lines, "It has no expect step, so nothing checks what the page says at the end.")
	}
	switch {
	case result != nil && !result.Verdict.Green():
		return "", errors.New(strings.Join(append(lines, "It is saved, but its verification failed: "+result.Text()), "\n"))
	case result != nil:
		lines = append(lines, "Verified: "+result.Text())
	case scenario.Writes():
		lines = append(lines, "Next, if its writes may be repeated: replay with learn: true, "+
			"which mends wrong guesses and pins what holds still.")
	}
	return strings.Join(lines, "\n"), nil
}

// checkSetup refuses a scenario whose setups would lead back to it.
func (w *Workbench) checkSetup(name string, scenario *format.Scenario) error {
	for _, setup := range scenario.Setups() {
		needed, err := plan.Needs(w.store, setup)
		if slices.ContainsFunc(needed, func(part plan.Part) bool { return part.Name == name }) {
			return fmt.Errorf("%q cannot have the setup %q: that would be a cycle", name, setup)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// verify replays a scenario as its second recording, from which it learns.
func (w *Workbench) verify(ctx context.Context, name string) *report.Result {
	runner := w.runner(Replay{Heal: true, Learn: true})
	options := runner.Options
	runner.Options = func() replay.Options {
		o := options()
		o.Verifies = true
		return o
	}
	job := runner.Prepare(ctx, name, 0, true)
	defer job.Close()
	return runner.Play(ctx, job)
}

// describeAssertions words the flow's own calls, and counts the rest.
func describeAssertions(scenario *format.Scenario) []string {
	const mostNamed = 3
	lines := []string{"API assertions:"}
	if len(scenario.Assertions) == 0 {
		lines[0] = "No API assertions: the flow made no call that can be checked, so only the page is."
	}
	var reads []string
	for _, a := range scenario.Assertions {
		if a.Row != nil {
			lines = append(lines, a.ID+" "+a.Description)
		} else if a.Write || a.Required || len(a.Stored) > 0 || a.Status >= http.StatusBadRequest {
			lines = append(lines, fmt.Sprintf("%s (at %s) %s", a.ID, a.Deadline, a.Description))
		} else {
			reads = append(reads, a.ID+" "+a.Operation.String())
		}
	}
	some := func(all []string, separator string) string {
		if len(all) > mostNamed+1 {
			all = append(slices.Clip(all[:mostNamed]), fmt.Sprintf("%d more, which scenarios lists", len(all)-mostNamed))
		}
		return strings.Join(all, separator)
	}
	if len(reads) > 0 {
		lines = append(lines, "If called, these answer as recorded: "+some(reads, ", "))
	}
	if len(scenario.Unchecked) > 0 {
		lines = append(lines, "Not checked: "+some(scenario.Unchecked, "; "))
	}
	return lines
}
