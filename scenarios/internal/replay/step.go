package replay

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"sync"
	"time"

	"edgepilot/oracle"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

const (
	// readLimit is how long the reads that a step began are waited for, if nothing depends on them.
	readLimit = time.Second
	// followUpLimit is how long such a read gets to begin, if it followed a write when recorded.
	followUpLimit = 400 * time.Millisecond
)

// sentStep is a step whose input has reached the page.
type sentStep struct {
	step    format.Step
	seq     int64
	tab     *session.Tab
	from    string // the tab's address before
	locator *locator
}

func (s *sentStep) differsFrom(step format.Step) bool {
	step.Outcome, step.Description = s.step.Outcome, s.step.Description
	return !reflect.DeepEqual(step, s.step)
}

// stepFailure is a failure with the step that it happened at.
type stepFailure struct {
	step    *format.Step
	locator *locator
	cause   error
}

func (f *stepFailure) Error() string { return f.cause.Error() }
func (f *stepFailure) Unwrap() error { return f.cause }

func (r *Run) playStep(ctx context.Context, step *format.Step) error {
	if r.Progress != nil {
		r.Progress(step)
	}
	started := time.Now()
	l := r.newLocator(step)
	if r.sent != nil && r.sent.step.ID == step.ID {
		l = r.sent.locator
	}
	err := r.perform(ctx, step, l)
	shown := l.shown
	shown.DurationMS = time.Since(started).Milliseconds()
	if err != nil {
		shown.Status = report.Failed
	} else if shown.Heal != nil {
		shown.Status = report.HealedStep
	}
	r.result.Steps = append(r.result.Steps, shown)
	l.at = len(r.result.Steps) - 1
	if err != nil {
		return &stepFailure{step, l, err}
	}
	r.done[step.ID], r.sent = true, nil
	if r.OnPage != nil && step.Action != format.Fill && step.Action != format.Expect {
		r.OnPage()
	}
	return nil
}

func (r *Run) perform(ctx context.Context, step *format.Step, l *locator) error {
	p := r.performer
	if r.sent == nil || r.sent.step.ID != step.ID {
		if err := r.send(ctx, step, l); err != nil || l.shown.Status == report.Skipped {
			return err
		}
	}
	if err := r.awaitOutcome(ctx, step, l); err != nil {
		return err
	}
	return p.CheckStanding(ctx, step.Action != format.Expect)
}

func (r *Run) send(ctx context.Context, step *format.Step, l *locator) error {
	p := r.performer
	expanded, err := p.Expand(*step)
	if err != nil {
		return err
	}
	if expanded.Check != nil {
		for _, text := range expanded.Templates() {
			*text = r.followChoices(*text)
		}
	}
	if p.TimeoutOf(step) < r.Timeout {
		expanded.TimeoutMS = 0 // a short wait was for the recording; on a slower machine it would be a flake
	}
	if step.Optional {
		expanded.TimeoutMS = int(min(grace+grace/5, r.Timeout).Milliseconds())
	}
	if step.Action == format.Dialog {
		if err := r.checkDialog(ctx, step, l); err != nil {
			return err
		}
	}
	sent := &sentStep{step: *step, tab: r.session.Current(), from: r.session.Current().URL(), locator: l}
	done, err := p.Do(ctx, &expanded, l)
	l.shown.Notes = append(l.shown.Notes, done.Notes...)
	if timedOut := (*perform.TimedOut)(nil); !done.Reached && errors.As(err, &timedOut) && step.Optional {
		if l.match.Index >= 0 || l.match.Ambiguous {
			expanded.TimeoutMS = 0 // it is there, so it gets the time of any other step
			done, err = p.Do(ctx, &expanded, l)
		} else {
			l.shown.Status, l.shown.Notes = report.Skipped, append(l.shown.Notes, "skipped, being optional: "+timedOut.Reason)
			r.excuse(step.ID)
			return nil
		}
	}
	if done.Reached && step.Action == format.Tabs {
		sent.tab = r.session.Current()
	}
	p.Amend(step.ID, func(flow *oracle.Step) { sent.seq = flow.Seq })
	if done.Reached && (err == nil || step.Action != format.Fill) { // a fill that failed may be done again: it sets a state
		r.sent = sent
	}
	if err != nil {
		return err
	}
	filled := done.Filled
	if filled.Instead != "" {
		r.chose(l, []string{expanded.Text()}, []string{filled.Instead})
	}
	if filled.Keys && !step.Keys {
		l.shown.Notes = append(l.shown.Notes, "the field took only keys, so it was typed key by key")
	}
	if perform.Reworked(expanded.Text(), filled.Shown) && !step.Outcome.Reworks && filled.Instead == "" {
		r.sent = nil
		return &mismatch{what: "the field", expected: fmt.Sprintf("%q", expanded.Text()), seen: fmt.Sprintf("%q", filled.Shown)}
	}
	return nil
}

// mismatch is an outcome that is not as recorded.
type mismatch struct {
	what, expected, seen string
	backend              bool
}

func (m *mismatch) Error() string {
	return fmt.Sprintf("%s: expected %s, got %s", m.what, m.expected, m.seen)
}

var digits = regexp.MustCompile(`\d+`)

// checkDialog treats a question in other words as a heal: accepting it may do something else.
func (r *Run) checkDialog(ctx context.Context, step *format.Step, l *locator) error {
	steps := r.parts[r.at].Steps
	dialog, at := r.session.Dialog(), r.parts[r.at].StepIndex(step.ID)
	if dialog == nil || at == 0 || steps[at-1].Outcome.Dialog == "" {
		return nil
	}
	recorded, err := r.scope.Expand(steps[at-1].Outcome.Message)
	now := r.Vault.Redact(dialog.Message)
	if recorded = r.followChoices(recorded); err != nil || recorded == now {
		return err
	}
	if digits.ReplaceAllString(recorded, "0") == digits.ReplaceAllString(now, "0") {
		return r.guard(ctx) // another number may be another record
	}
	proof := l.proof()
	if !r.Heal || (proof == "" && step.Accept && dialog.Type == "confirm") {
		return &mismatch{what: "the dialog", expected: fmt.Sprintf("%q", recorded), seen: fmt.Sprintf("%q", now)}
	}
	l.shown.Heal = &report.Heal{Before: fmt.Sprintf("the dialog %q", recorded), After: fmt.Sprintf("the dialog %q", now),
		Changes: []string{fmt.Sprintf("it now says %q", now)}, Proof: proof, Message: r.scope.Template(now, nil)}
	return r.guard(ctx)
}

// awaitOutcome waits for all that the step caused when it was recorded, and for nothing else.
func (r *Run) awaitOutcome(ctx context.Context, step *format.Step, l *locator) error {
	var unmet *mismatch
	err := r.awaitCalls(ctx, step, func() error {
		if unmet = r.unmet(ctx, step, l); unmet != nil {
			return session.Waiting("%s", unmet)
		}
		return nil
	})
	if timedOut := (*perform.TimedOut)(nil); unmet != nil && errors.As(err, &timedOut) {
		return unmet
	}
	return err
}

// unmet compares what has happened since the last action with the step's outcome.
func (r *Run) unmet(ctx context.Context, step *format.Step, l *locator) *mismatch {
	p, want, sent := r.performer, step.Outcome, r.sent
	seen := p.Observe(sent.tab, min(p.LastAction(), sent.seq), math.MaxInt64)
	switch address := sent.tab.URL(); {
	case want.Dialog != "" && seen.Dialog == "":
		return &mismatch{what: "the page", expected: "a " + want.Dialog + " dialog", seen: "none"}
	case seen.Opens < want.Opens:
		return &mismatch{what: "the page", expected: "a new tab", seen: "none"}
	case seen.Closes < want.Closes:
		return &mismatch{what: "the page", expected: "its tab to close", seen: "it still open"}
	case want.Download != "" && !slices.ContainsFunc(r.session.Events(p.LastAction()), func(e session.Event) bool { return e.Kind == session.Downloaded }):
		return &mismatch{what: "the page", expected: fmt.Sprintf("the download %q", want.Download), seen: "none"}
	case want.Page == nil || r.session.Dialog() != nil:
		return nil
	case seen.Loaded && seen.Status >= http.StatusBadRequest && seen.Status != want.Status:
		return &mismatch{what: "loading " + address, expected: fmt.Sprint("status ", max(want.Status, http.StatusOK)), seen: fmt.Sprint(seen.Status), backend: true}
	case seen.Loaded && seen.Page == nil:
		return &mismatch{what: "loading " + address, expected: "a page", seen: "a network error", backend: true}
	case !want.Page.Matches(p.Flow(), address):
		if l.followMovedLink(ctx, address, seen.Page) {
			return nil
		}
		return &mismatch{what: "the page", expected: "to be at " + want.Page.Path, seen: address}
	case want.Loaded && !seen.Loaded && address == sent.from && step.Action != format.Navigate && step.Action != format.Expect && step.Action != format.Tabs &&
		time.Since(l.began) < grace:
		// The recorded page loaded itself again. One that now updates in place is as good, so this only waits.
		return &mismatch{what: "the page", expected: "to load again", seen: "no load"}
	}
	return nil
}

// findings is the failure of a run's traffic.
type findings []oracle.Finding

func (f findings) Error() string { return f[0].String() }

// awaitCalls waits until also holds and every call that is due by a step has been checked; with no step, every call.
func (r *Run) awaitCalls(ctx context.Context, step *format.Step, also func() error) error {
	p, timeout := r.performer, r.Timeout
	progress := oracle.Progress{Strict: r.Learn, Due: func(id string) bool { return step == nil || id == step.ID || r.done[id] }}
	for _, a := range r.expected.Assertions {
		if step != nil && a.Deadline == step.ID {
			timeout = max(timeout, r.Timeout+time.Duration(a.DelayMS)*time.Millisecond)
		}
	}
	var open findings
	began := time.Now()
	err := p.Wait(ctx, timeout, func() error {
		if err := r.session.AwaitLoad(ctx, r.Timeout); err != nil {
			return errors.New("the page did not finish loading")
		}
		if step != nil && step.Action != format.Expect {
			r.session.Drain(ctx, p.LastAction(), min(readLimit, r.Timeout), readLimit)
		}
		flow := p.Flow()
		if progress.Eager = ""; step != nil && time.Since(began) < min(followUpLimit, timeout/2) {
			progress.Eager = step.ID
		}
		open = r.withoutLessons(p.Ledger.Check(r.expected, flow, progress))
		if at := slices.IndexFunc(open, func(f oracle.Finding) bool { return !f.Open }); at >= 0 {
			open[0], open[at] = open[at], open[0]
			// The run ends early, so a call that has not ended yet says nothing, unless an unknown one came in its place.
			replaced := open[0].Assertion == ""
			open = slices.DeleteFunc(open, func(f oracle.Finding) bool {
				return f.Open && !replaced && !slices.ContainsFunc(flow.Exchanges, func(e *oracle.Exchange) bool { return e.ID == f.Exchange && e.EndSeq != 0 })
			})
			return open
		}
		if len(open) > 0 {
			return session.Waiting("%s", open)
		}
		if err := also(); err != nil || step == nil || r.session.Dialog() != nil {
			return err
		}
		open = p.Ledger.CheckShown(r.expected, flow, step.ID, sync.OnceValue(func() string {
			text, _ := r.session.Text(ctx, false) // a page that cannot be read shows nothing yet
			return text
		}))
		if len(open) > 0 {
			return session.Waiting("%s", open)
		}
		return nil
	})
	if timedOut := (*perform.TimedOut)(nil); len(open) > 0 && errors.As(err, &timedOut) {
		return open
	}
	return err
}

// withoutLessons sets apart, in a second recording, the findings that show only that a value varies.
func (r *Run) withoutLessons(all []oracle.Finding) findings {
	return slices.DeleteFunc(all, func(f oracle.Finding) bool {
		// An answer of another shape is a lesson only where it is other people's data.
		at := slices.IndexFunc(r.expected.Assertions, func(a oracle.Assertion) bool { return a.ID == f.Assertion })
		lesson := r.Learn && f.Volatile && r.setupName() == "" && at >= 0 && (f.Page || !r.expected.Assertions[at].Write)
		if lesson && !slices.Contains(r.Lessons, f) {
			r.Lessons = append(r.Lessons, f)
		}
		return lesson
	})
}
