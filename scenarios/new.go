package scenarios

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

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

// Fresh says how to start a draft. Each part may be left out.
type Fresh struct {
	// Setup is a scenario to run first.
	Setup string
	// Viewport is a size such as 390x844. It wins over the device's.
	Viewport         string
	Locale, TimeZone string
	Environment      format.Environment
}

// StartFresh starts an empty draft in a clean context, after running a setup scenario in it.
func (w *Workbench) StartFresh(ctx context.Context, fresh Fresh) (Effects, error) {
	browser := format.Browser{Width: w.config.Width, Height: w.config.Height, Locale: fresh.Locale, TimeZone: fresh.TimeZone}
	err := errors.Join(browser.Validate(), fresh.Environment.Validate())
	if device, unknown := format.DeviceNamed(fresh.Environment.Device); unknown == nil {
		browser.Width, browser.Height = device.Width, device.Height
	}
	if err == nil && fresh.Viewport != "" {
		browser.Width, browser.Height, err = ParseViewport(fresh.Viewport)
	}
	if err != nil {
		return Effects{}, err
	}
	unlock, err := w.lock(ctx)
	if err != nil {
		return Effects{}, err
	}
	defer unlock()
	fresh.Environment.Headers, err = w.keepHeaders(fresh.Environment.Headers)
	if err != nil {
		return Effects{}, err
	}
	effects, err := w.restart(ctx, fresh.Setup, browser, fresh.Environment)
	if err == nil && fresh.Setup != "" {
		effects.Page, _ = w.snapshot(ctx, session.Node{}) // a page that cannot be read can be asked for later
	}
	return effects, err
}

// restart changes nothing unless the new context is ready.
func (w *Workbench) restart(ctx context.Context, setup string, browser format.Browser, environment format.Environment) (Effects, error) {
	if w.human != nil {
		return Effects{}, errPersonRecording
	}
	app := ""
	var run *replay.Run
	if setup != "" {
		var err error
		run, err = replay.New(setup, w.replayOptions(Replay{Heal: true}, w.vault.Reloaded()))
		if err != nil {
			return Effects{}, fmt.Errorf("setup: %w. The draft is kept", err)
		}
		environment, app = inherit(environment, run.Main().Environment), appOf(run.Main().Scenario, Replay{})
	}
	s, err := w.openLive(ctx, browser)
	if err != nil {
		return Effects{}, err
	}
	err = w.pretend(ctx, s, environment, app, w.vault)
	if err == nil {
		err = w.resetForDraft(ctx, app)
	}
	if err != nil {
		s.Close()
		return Effects{}, fmt.Errorf("%w\nThe draft is kept", err)
	}
	effects := Effects{Notes: []string{"A clean context and an empty draft."}}
	var scope *format.Scope
	if run != nil {
		result := run.Play(ctx, s)
		if !result.Verdict.Green() {
			w.runner(Replay{}).Keep(result)
			s.Close()
			return Effects{}, fmt.Errorf("the setup did not pass, so the draft is kept as it was:\n%s", result.Text())
		}
		run.Pause(ctx)
		scope, effects.Notes = run.Scope(), append(effects.Notes, "Setup: "+result.Text())
	}
	steps := w.recorder.Len()
	if left := w.leaveDraft(); left != "" {
		note := fmt.Sprintf("The last draft (%s) was not saved; edit_scenario rename rescues it as %s.", report.Count(steps, "step"), left)
		effects.Notes = append(effects.Notes, note)
	}
	w.startDraft(setup, scope)
	w.recorder.SetEnvironment(environment)
	w.adopt(s)
	return effects, nil
}

// playUsersSetup runs a scenario in the live session, for a user whom the draft has just begun.
func (w *Workbench) playUsersSetup(ctx context.Context, name string) error {
	scope := w.recorder.Scope
	run, err := replay.New(name, w.replayOptions(Replay{Heal: true, Vars: scope.Vars}, w.vault.Reloaded()))
	if err == nil && w.resetDue {
		err = w.resetForDraft(ctx, appOf(run.Main().Scenario, Replay{}))
	} else if err == nil {
		err = w.config.App.start(ctx, appOf(run.Main().Scenario, Replay{}))
	}
	if err != nil {
		return fmt.Errorf("setup: %w", err)
	}
	result := run.Play(ctx, w.live)
	run.Pause(ctx)
	if !result.Verdict.Green() {
		w.runner(Replay{}).Keep(result)
		return fmt.Errorf("the setup did not pass:\n%s", result.Text())
	}
	for name, value := range run.Scope().Vars {
		scope.Set(name, value)
	}
	w.reported, w.setupSaid = session.Mark(), "Setup: "+result.Text()
	return nil
}
