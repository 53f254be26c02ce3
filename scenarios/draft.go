package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"edgepilot/oracle"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/replay"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

// ParseViewport reads a size such as 1280x720.
func ParseViewport(text string) (width, height int, err error) {
	w, h, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(text), ",", "x"), "x")
	width, errWidth := strconv.Atoi(strings.TrimSpace(w))
	height, errHeight := strconv.Atoi(strings.TrimSpace(h))
	if errWidth != nil || errHeight != nil || min(width, height) < 100 || max(width, height) > 10000 {
		return 0, 0, fmt.Errorf("the viewport %q is not a size such as 1280x720, from 100 to 10000 a side", text)
	}
	return width, height, nil
}

// NewScenario starts an empty draft in a clean context, after running a setup scenario in it.
func (w *Workbench) NewScenario(ctx context.Context, setup, viewport string) (Effects, error) {
	environment := format.Browser{Width: w.config.Width, Height: w.config.Height}
	if viewport != "" {
		var err error
		if environment.Width, environment.Height, err = ParseViewport(viewport); err != nil {
			return Effects{}, err
		}
	}
	unlock, err := w.lock(ctx)
	if err != nil {
		return Effects{}, err
	}
	defer unlock()
	effects, err := w.restart(ctx, setup, environment)
	if err == nil && setup != "" {
		effects.Page, _ = w.snapshot(ctx, session.Node{}) // a page that cannot be read can be asked for later
	}
	return effects, err
}

// restart changes nothing unless the new context is ready.
func (w *Workbench) restart(ctx context.Context, setup string, environment format.Browser) (Effects, error) {
	if w.human != nil {
		return Effects{}, errPersonRecording
	}
	var run *replay.Run
	if setup != "" {
		var err error
		if run, err = replay.New(setup, w.replayOptions(Replay{Heal: true}, w.vault.Reloaded())); err != nil {
			return Effects{}, fmt.Errorf("setup: %w. The draft is kept", err)
		}
	}
	s, err := w.openLive(ctx, environment)
	if err != nil {
		return Effects{}, err
	}
	effects := Effects{Notes: []string{"A clean context and an empty draft."}}
	var scope *format.Scope
	if run != nil {
		result := run.Play(ctx, s)
		if !result.Verdict.Green() {
			w.keepResult(result)
			s.Close()
			return Effects{}, fmt.Errorf("the setup did not pass, so the draft is kept as it was:\n%s", result.Text())
		}
		run.Pause(ctx)
		scope, effects.Notes = run.Scope(), append(effects.Notes, "Setup: "+result.Text())
	}
	steps := w.recorder.Len()
	if left := w.leaveDraft(); left != "" {
		effects.Notes = append(effects.Notes, fmt.Sprintf("The last draft (%s) was not saved; edit_scenario rename rescues it as %s.", report.Count(steps, "step"), left))
	}
	w.startDraft(setup, scope)
	w.adopt(s)
	return effects, nil
}

// Save says how to save the draft.
type Save struct {
	Name        string
	Description string
	Tags        []string
	// Verify replays it once. By default that happens only if the flow writes nothing.
	Verify    *bool
	Overwrite bool
	// Steps are performed and recorded first.
	Steps []Action
}

// Save stores the draft as a scenario, and says what it asserts. A failed verification is an error, and the file stays.
func (w *Workbench) Save(ctx context.Context, save Save) (string, error) {
	if err := w.checkVacant(save.Name, save.Overwrite); err != nil {
		return "", err
	}
	for i, action := range save.Steps {
		if err := new(action.forRecorder()).Validate(); err != nil {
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
		if _, err = w.ensureLive(ctx); err == nil {
			err = w.record(ctx, &effects, action.forRecorder(), true)
		}
		if err != nil {
			return "", fmt.Errorf("steps[%d] failed, so nothing was saved; the draft has %s: %w", i, report.Count(w.recorder.Len(), "step"), err)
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
	return nil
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
	if err := w.checkSetup(save.Name, scenario); err != nil {
		return "", err
	}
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
	report.MoveRuns(w.store, save.Name, "") // they were another recording's
	_ = w.seen.Save(w.store, save.Name)     // without it, the next run notes the pages

	lines := []string{fmt.Sprintf("Saved %s: %s.", w.store.File(save.Name), report.Count(len(scenario.Steps), "step"))}
	verify := save.Verify != nil && *save.Verify || save.Verify == nil && !scenario.Writes()
	var result *report.Result
	if verify {
		var relaxed []string
		result, relaxed = w.verify(ctx, save.Name, scenario)
		lines = append(lines, relaxed...)
	}
	lines = append(lines, describeAssertions(scenario)...)
	if !slices.ContainsFunc(scenario.Steps, func(s format.Step) bool { return s.Action == format.Expect }) {
		lines = append(lines, "It has no expect step, so nothing checks what the page says at the end.")
	}
	switch {
	case result != nil && !result.Verdict.Green():
		return "", errors.New(strings.Join(append(lines, "It is saved, but its verification failed: "+result.Text()), "\n"))
	case result != nil:
		lines = append(lines, "Verified: "+result.Text())
	case save.Verify == nil:
		lines = append(lines, "Not verified, as a replay would repeat its writes. Use replay when that is safe.")
	}
	return strings.Join(lines, "\n"), nil
}

// checkSetup refuses a scenario whose setups would lead back to it.
func (w *Workbench) checkSetup(name string, scenario *format.Scenario) error {
	if scenario.Setup == "" {
		return nil
	}
	chain, err := replay.Chain(w.store, scenario.Setup)
	if slices.ContainsFunc(chain, func(part replay.Part) bool { return part.Name == name }) {
		return fmt.Errorf("%q cannot have the setup %q: that would be a cycle", name, scenario.Setup)
	}
	return err
}

// verify replays a scenario as its second recording, and drops the checks of values that it shows to vary.
func (w *Workbench) verify(ctx context.Context, name string, scenario *format.Scenario) (*report.Result, []string) {
	job := w.prepare(ctx, name, Replay{Heal: true, learn: true})
	result := w.play(ctx, job)
	if job.session != nil {
		job.session.Close()
	}
	if !result.Verdict.Green() || len(job.run.Lessons) == 0 {
		return result, nil
	}
	var relaxed []string
	for _, lesson := range job.run.Lessons {
		scenario.Assertions[scenario.AssertionIndex(lesson.Assertion)].Loosen(lesson)
		relaxed = append(relaxed, fmt.Sprintf("Relaxed %s, %s: it was %s, and then %s.", lesson.Assertion, lesson.Path, lesson.Expected, lesson.Seen))
	}
	if err := w.store.Locked("scenarios", func() error { return w.store.Write(name, scenario) }); err != nil {
		return result, []string{"warning: what the second run taught was not saved: " + err.Error()}
	}
	return result, relaxed
}

func describeAssertions(scenario *format.Scenario) []string {
	lines := []string{"API assertions:"}
	if len(scenario.Assertions) == 0 {
		lines[0] = "No API assertions: the flow made no call that can be checked, so only the page is."
	}
	var plainReads []string
	for _, a := range scenario.Assertions {
		if !a.Required && a.Status == http.StatusOK && !slices.ContainsFunc(a.Response, func(f oracle.Field) bool { return f.Rule != oracle.NoFailure && f.Rule != oracle.Present }) {
			plainReads = append(plainReads, a.ID+" "+a.Operation.String())
		} else {
			lines = append(lines, fmt.Sprintf("%s (at %s) %s", a.ID, a.Deadline, a.Description))
		}
	}
	if len(plainReads) > 0 {
		lines = append(lines, "If called, these answer 200 with the same shape: "+strings.Join(plainReads, ", "))
	}
	if len(scenario.Unchecked) > 0 {
		lines = append(lines, "Not checked: "+strings.Join(scenario.Unchecked, "; "))
	}
	return lines
}
