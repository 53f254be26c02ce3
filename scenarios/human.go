package scenarios

import (
	"context"
	"errors"
	"fmt"

	"edgepilot/scenarios/internal/record"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

var errPersonRecording = errors.New("a person is recording: stop that first, with record_human")

// following is a person's recording under way.
type following struct {
	*record.Follower
	stop    context.CancelFunc
	stopped chan []*session.Gesture // gets the gestures that were taken and not yet recorded
}

// StartHuman lets a person drive the live browser. What they do fills the draft.
func (w *Workbench) StartHuman(ctx context.Context) (string, error) {
	if w.agentHeadless() && w.config.Browser.Endpoint == "" {
		if !session.HasDisplay() {
			return "", errors.New("there is no display for a person to see the browser on: run the server on a desktop (or set DISPLAY), " +
				"pass --cdp-endpoint for a browser that has a window, or record in Chrome DevTools Recorder and use import_scenario")
		}
		return "", errors.New("the browser has no window for a person to use: start the server without --headless, or use import_scenario")
	}
	unlock, _, err := w.lockLive(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	if w.human != nil {
		return "", errors.New("a person is recording already: end that with action stop")
	}
	if err := w.recorder.WatchRows(ctx); err != nil {
		return "", err
	}
	w.live.Capture(ctx)
	pumping, stop := context.WithCancel(context.Background())
	w.human = &following{w.recorder.Follow(), stop, make(chan []*session.Gesture, 1)}
	go w.pump(pumping, w.live, w.human)
	return "Recording. Ask the person to use the browser window, and to tell you when they are done; " +
		"then call record_human with action stop.", nil
}

// pump records gestures as they come, so that the journal has them.
func (w *Workbench) pump(ctx context.Context, s *session.Session, f *following) {
	var gestures []*session.Gesture
	defer func() { f.stopped <- gestures }()
	for ctx.Err() == nil && s.Alive() {
		gestures = s.Gestures(ctx)
		unlock, err := w.lock(ctx)
		if err != nil {
			return
		}
		f.takeRecovering(gestures)
		gestures = nil
		unlock()
	}
}

// takeRecovering keeps a fault of our own, on the pump's goroutine, from ending the server.
func (f *following) takeRecovering(gestures []*session.Gesture) {
	defer func() {
		if cause := recover(); cause != nil {
			f.Lost = append(f.Lost, fmt.Sprint("because of an internal error: ", cause))
		}
	}()
	f.Take(gestures)
	if len(gestures) == 0 {
		f.Pause()
	}
}

// endFollowing records the last gestures, and takes the listeners out of the pages. The turn is held.
func (w *Workbench) endFollowing(ctx context.Context) *record.Follower {
	f := w.human
	w.human = nil
	f.stop()
	f.Take(<-f.stopped)
	f.Take(w.recorder.Session.EndCapture(ctx))
	f.Flush()
	return f.Follower
}

// StopHuman ends a person's recording, and says what it holds and what it could not.
func (w *Workbench) StopHuman(ctx context.Context) (Effects, error) {
	unlock, err := w.lock(ctx)
	if err != nil {
		return Effects{}, err
	}
	defer unlock()
	if w.human == nil {
		return Effects{}, errors.New("no person is recording: begin with action start")
	}
	f := w.endFollowing(ctx)
	var effects Effects
	for _, step := range w.recorder.Scenario().Steps[f.From:] {
		effects.Steps = append(effects.Steps, step.ID+" "+step.Description)
	}
	count := report.Count(len(effects.Steps), "step")
	effects.Notes = []string{fmt.Sprintf("Stopped after %s. Add an expect for the result, then save_scenario.", count)}
	for _, lost := range f.Lost {
		effects.Notes = append(effects.Notes, "NOT recorded, "+lost)
	}
	w.reported = session.Mark()
	if w.live.Alive() && len(w.live.Tabs()) > 0 {
		w.noteControls(ctx, w.seen)
		effects.Page, _ = w.snapshot(ctx, session.Node{}) // a page that cannot be read can be asked for later
	}
	return effects, nil
}
