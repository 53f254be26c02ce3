package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

// sentStep is a step whose input has reached the page.
type sentStep struct {
	step    format.Step
	seq     int64
	tab     *session.Tab
	from    string // the tab's address before
	locator *locator
}

// stepFailure is a failure with the step that it happened at.
type stepFailure struct {
	step    *format.Step
	locator *locator
	cause   error
}

func (f *stepFailure) Error() string { return f.cause.Error() }
func (f *stepFailure) Unwrap() error { return f.cause }

func (r *Run) playStep(ctx context.Context, step *format.Step) *stepFailure {
	if r.Progress != nil && !r.search.hurries(step.ID) {
		r.Progress(step)
	}
	started := time.Now()
	l := r.newLocator(step)
	if r.sent != nil && r.sent.step.ID == step.ID {
		l = r.sent.locator
	}
	err := r.perform(ctx, step, l)
	if inSetup, is := errors.AsType[*stepFailure](err); is && r.interrupted != nil {
		return inSetup
	}
	l.shown.DurationMS = time.Since(started).Milliseconds()
	if err != nil {
		r.show(l.shown, report.Failed)
		return &stepFailure{step, l, err}
	}
	r.show(l.shown, l.shown.Status)
	r.done[step.ID], r.sent = true, nil
	if r.Learn {
		r.performer.NotePage(ctx, step.ID)
	}
	if r.OnPage != nil && step.Send == nil && step.Action != format.Fill && step.Action != format.Expect {
		r.OnPage()
	}
	return nil
}

// show puts a step into the result, in place of an earlier attempt at it.
func (r *Run) show(step report.Step, status report.Status) {
	if step.Status = status; status == report.Done && step.Heal != nil {
		step.Status = report.HealedStep
	}
	if at := r.shownAt(step.Setup, step.ID); at >= 0 && r.result.Steps[at].Status == report.Failed {
		r.result.Steps = slices.Delete(r.result.Steps, at, at+1)
	}
	r.result.Steps = append(r.result.Steps, step)
}

func (r *Run) shownAt(setup, id string) int {
	return slices.IndexFunc(r.result.Steps, func(s report.Step) bool { return s.ID == id && s.Setup == setup })
}

func (r *Run) perform(ctx context.Context, step *format.Step, l *locator) error {
	if r.sent == nil || r.sent.step.ID != step.ID {
		if err := r.send(ctx, step, l); err != nil || l.shown.Status == report.Skipped {
			return err
		}
	}
	if err := r.awaitOutcome(ctx, step, l); err != nil {
		return err
	}
	err := cmp.Or(r.checkUnasked(step), r.checkOrigins(), r.checkExceptions(), r.performer.CheckStanding(ctx, step.Action != format.Expect))
	if err != nil {
		return err
	}
	return r.glance(ctx, step)
}

// expand returns a step as this run is to do it.
func (r *Run) expand(step *format.Step) (format.Step, error) {
	expanded, err := r.performer.Expand(*step)
	if expanded.Check != nil {
		for _, text := range expanded.Templates() {
			*text = r.followChoices(*text)
		}
	}
	if expanded.URL = r.moveAddress(step.URL, expanded.URL); step.Send != nil && err == nil {
		_, written := step.Send.Parts()
		method, address := expanded.Send.Parts()
		expanded.Send.Request = method + " " + r.moveAddress(written, address)
	}
	switch {
	case step.Optional:
		expanded.TimeoutMS = int(min(grace+grace/5, r.Timeout).Milliseconds())
	case r.search.hurries(step.ID) && step.Check == nil:
		expanded.TimeoutMS = int(r.patience().Milliseconds())
	case r.performer.TimeoutOf(step) < r.Timeout:
		expanded.TimeoutMS = 0 // a short wait was for the recording; on a slower machine it would be a flake
	}
	return expanded, err
}

func (r *Run) send(ctx context.Context, step *format.Step, l *locator) error {
	p := r.performer
	expanded, err := r.expand(step)
	if err == nil && step.Action == format.Dialog {
		err = r.checkDialog(ctx, step, l)
	}
	if err != nil {
		return err
	}
	if step.Check != nil && step.Check.Kind == "row" && len(r.Databases) == 0 {
		r.skip(l, "not checked, without --database")
		return nil
	}
	sent := &sentStep{step: *step, tab: r.session.Current(), from: r.session.Current().URL(), locator: l}
	done, err := p.Do(ctx, &expanded, l)
	l.shown.Notes = append(l.shown.Notes, done.Notes...)
	if timedOut, is := errors.AsType[*perform.TimedOut](err); is && !done.Reached && step.Optional {
		if l.match.Index < 0 && !l.match.Ambiguous {
			r.skip(l, "skipped, being optional: "+timedOut.Reason)
			return nil
		}
		expanded.TimeoutMS = 0 // it is there, so it gets the time of any other step
		done, err = p.Do(ctx, &expanded, l)
	}
	if errors.Is(err, errStateHolds) {
		p.Begin(step, session.Mark(), time.Now()) // what it chose is still chosen
		p.Amend(step.ID, l.Sending)
		r.skip(l, "not clicked, as it is "+l.wantedState()+" already")
		return p.CheckStanding(ctx, true)
	}
	if done.Reached && (step.Action == format.Tabs || step.Action == format.User) {
		sent.tab = r.session.Current()
	}
	p.Amend(step.ID, func(flow *model.Step) { sent.seq = flow.Seq })
	if done.Reached && (err == nil || step.Action != format.Fill) { // a fill that failed may be done again: it sets a state
		r.sent = sent
		r.noteUsed(l)
	}
	if err != nil {
		return err
	}
	return cmp.Or(r.checkLanding(step, done.Answered), r.checkFilled(&expanded, l, done.Filled))
}

// checkLanding fails a request that is sent on to another place than it was, as to a sign-in page.
func (r *Run) checkLanding(step *format.Step, answered *model.Exchange) error {
	want, now := step.Outcome.Page, r.performer.Landing(answered)
	switch {
	case answered == nil || (want == nil && (now == nil || step.Send.Status/100 == 3)):
	case want == nil:
		return &perform.Refused{Expected: "an answer", Seen: "it was redirected to " + now.Path}
	case now == nil:
		return &perform.Refused{Expected: "a redirect to " + want.Path, Seen: fmt.Sprint("it answered ", answered.Status)}
	case !oracle.IsAt(*want, r.Flow(), answered.Redirects[0].To):
		return &perform.Refused{Expected: "a redirect to " + want.Path, Seen: "it was redirected to " + now.Path}
	}
	return nil
}

// skip passes over a step that has nothing to do, and over the calls that it would have caused.
func (r *Run) skip(l *locator, why string) {
	before := r.expected.Assertions
	r.excuse(l.step.ID)
	for _, a := range before {
		isSame := func(left model.Assertion) bool { return left.ID == a.ID }
		if a.Write && !slices.ContainsFunc(r.expected.Assertions, isSame) && !l.step.Optional {
			l.shown.Untested = append(l.shown.Untested, a.ID+" "+a.Operation.String())
		}
	}
	l.shown.Status, l.shown.Notes = report.Skipped, append(l.shown.Notes, why)
}

func (r *Run) checkFilled(step *format.Step, l *locator, filled session.Filled) error {
	if filled.Instead != "" {
		r.chose(l, []string{step.Text()}, []string{filled.Instead})
	}
	if filled.Keys && !step.Keys {
		l.shown.Notes = append(l.shown.Notes, "the field took only keys, so it was typed key by key")
	}
	if perform.Reworked(step.Text(), filled.Shown) && !step.Outcome.Reworks && filled.Instead == "" {
		r.sent = nil
		return &mismatch{what: "the field", expected: fmt.Sprintf("%q", step.Text()), seen: fmt.Sprintf("%q", filled.Shown)}
	}
	return nil
}

// startLimit is how long a view's short timers may hold up the first action in it.
const startLimit = 400 * time.Millisecond

// letViewStart waits for the timers of a view that has just opened: no person acts before they have run, so pages rely on that.
func (r *Run) letViewStart(ctx context.Context, step *format.Step) {
	for _, earlier := range slices.Backward(r.part().Steps[:r.order[step.ID]]) {
		if earlier.Outcome.Page != nil && earlier.Send == nil && step.Deed() != model.Loads && r.session.Dialog() == nil {
			_ = r.session.Settle(ctx, 0, startLimit, true) // a page that has gone is found out by the action
		}
		if earlier.Outcome.Page != nil || earlier.Check == nil {
			return
		}
	}
}
