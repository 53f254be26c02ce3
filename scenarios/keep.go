package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"edgepilot/scenarios/internal/replay"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

// A failed run can be kept: its page becomes the live one, to be mended and resumed.

type keptRun struct {
	*replay.Run
	since int64 // the Mark after which the agent's actions may stand in for its steps
}

func (w *Workbench) playAndKeep(ctx context.Context, name string, request Replay) ([]*report.Result, error) {
	unlock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if w.human != nil {
		return nil, errPersonRecording
	}
	runner := w.runner(request)
	runner.Options = func() replay.Options { return w.replayOptions(request, w.vault.Reloaded()) }
	runner.Open = func(ctx context.Context, run *replay.Run) (*session.Session, error) {
		return w.openLive(ctx, run.Main().Browser)
	}
	var results []*report.Result
	for row, rows := 0, 1; row < rows; row++ { // up to the first that fails
		j := runner.Prepare(ctx, name, row, row == 0)
		j.TellSteps(request.Progress)
		result := runner.Play(ctx, j)
		results, rows = append(results, result), j.Rows()
		if result.Verdict == report.Fail {
			w.adopt(j.Session)
			w.keep(ctx, j.Run, result)
			break
		}
		j.Close()
	}
	return results, nil
}

func (w *Workbench) keep(ctx context.Context, run *replay.Run, result *report.Result) {
	run.Pause(ctx)
	w.kept = &keptRun{Run: run, since: session.Mark()}
	for name, value := range run.Scope().Vars { // the page shows that run's values
		w.recorder.Scope.Set(name, value)
	}
	result.Notes = append(result.Notes, "Its page is now the live one. "+
		"Mend the scenario with edit_scenario, then replay with resume: true; "+
		`or act on the page as when recording, then replay with resume: true and from: the step to go on from, or "end", and accept.`)
	if failure := result.Failure; len(failure.Candidates) > 0 && strings.Contains(failure.Advice, "retarget") {
		failure.Advice = fmt.Sprintf("To repair: edit_scenario retarget %s to the right element's ref.", failure.Step)
	}
}

func (w *Workbench) resume(ctx context.Context, request Replay) ([]*report.Result, error) {
	unlock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if w.kept == nil || !w.live.Alive() || (request.Name != "" && request.Name != w.kept.Main().Name) {
		return nil, errors.New("there is no kept run of that scenario to resume: replay it with keep: true first")
	}
	run := w.kept.Run
	run.Progress, run.OnPage = nil, nil
	how := replay.Resumption{Heal: request.Heal, Timeout: cmp.Or(request.Timeout, run.Timeout), From: request.From}
	if request.From != "" {
		if w.human != nil {
			return nil, errPersonRecording
		}
		how.Driven = w.recorder.Since(w.kept.since)
		if len(how.Driven.Steps) > 0 {
			if err := w.recorder.Finish(ctx); err != nil {
				return nil, err
			}
			how.Driven = w.recorder.Since(w.kept.since)
		}
	}
	result, err := run.Resume(ctx, how)
	if err != nil {
		return nil, err
	}
	if steps := len(how.Driven.Steps); steps > 0 && steps == w.recorder.Len() { // the run's result has them now
		w.emptyDraft()
	}
	w.runner(request).Keep(result)
	w.kept = nil
	if result.Verdict == report.Fail {
		w.keep(ctx, run, result)
	} else {
		run.Pause(ctx)
	}
	return []*report.Result{result}, nil
}
