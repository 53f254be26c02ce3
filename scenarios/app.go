package scenarios

import (
	"cmp"
	"context"
	"sync"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/suite"
)

// App is how the app under test is started and reset. Any of its functions may be nil.
type App struct {
	// Start returns once the app answers at an origin.
	Start func(ctx context.Context, origin string) error
	// Reset gives it a known state.
	Reset func(ctx context.Context) error
	// Died says how an app that Start started has ended since, if it has.
	Died func() error
}

func (a App) start(ctx context.Context, origin string) error {
	if a.Start == nil || origin == "" {
		return nil
	}
	return a.Start(ctx, origin)
}

func (a App) reset(ctx context.Context) error {
	if a.Reset == nil {
		return nil
	}
	return a.Reset(ctx)
}

// appOf is where a request has a scenario's app, or nothing for a scenario that opens no page.
func appOf(scenario *format.Scenario, request Replay) string {
	if len(scenario.Origins) == 0 {
		return request.BaseURL
	}
	return cmp.Or(request.BaseURL, request.Vars["origin."+scenario.Origins[0].Name], scenario.Origins[0].URL)
}

// draftApp is the origin of the draft's app, or nothing until it has opened a page.
func (w *Workbench) draftApp() string {
	if origins := w.recorder.Scope.Origins; len(origins) > 0 {
		return origins[0].URL
	}
	return ""
}

// resetForDraft resets the app for a new draft. That may need the app, so where it is not known yet, it waits for the first page.
func (w *Workbench) resetForDraft(ctx context.Context, origin string) error {
	w.resetDue = origin == "" && w.config.App.Start != nil
	if w.resetDue {
		return nil
	}
	if err := w.config.App.start(ctx, origin); err != nil {
		return err
	}
	return w.config.App.reset(ctx)
}

// readyForPage makes sure of the app before the draft opens a page.
func (w *Workbench) readyForPage(ctx context.Context) error {
	if !w.resetDue {
		return w.config.App.start(ctx, w.draftApp())
	}
	err := w.resetForDraft(ctx, w.draftApp())
	w.resetDue = w.resetDue || err != nil
	return err
}

// beforeRun readies the app and the session for each run of a request. An app that did not start is not waited for again.
func (w *Workbench) beforeRun(request Replay) func(context.Context, *suite.Job) error {
	var notStarted sync.Map // the errors, by origin
	return func(ctx context.Context, j *suite.Job) error {
		scenario := j.Run.Main().Scenario
		app := appOf(scenario, request)
		if err, failed := notStarted.Load(app); failed {
			return err.(error)
		}
		if err := w.pretend(ctx, j.Session, scenario.Environment, app, j.Run.Vault); err != nil {
			return err
		}
		if err := w.config.App.start(ctx, app); err != nil {
			notStarted.Store(app, err)
			return err
		}
		return w.config.App.reset(ctx)
	}
}

// blameApp makes an error of a failure during which the app has died: the flow was not put to the test.
func (w *Workbench) blameApp(j *suite.Job, result *report.Result) {
	if result.Verdict != report.Fail || w.config.App.Died == nil {
		return
	}
	if err := w.config.App.Died(); err != nil {
		result.Verdict, result.Failure.Changed, result.Failure.Advice = report.Error, "", j.Run.Vault.Redact(err.Error())
	}
}
