package replay

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"time"

	"edgepilot/oracle"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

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
	steps := r.part().Steps
	dialog, at := r.session.Dialog(), r.part().StepIndex(step.ID)
	if dialog == nil || at == 0 || steps[at-1].Outcome.Dialog == "" {
		return nil
	}
	recorded, err := r.scope.Expand(steps[at-1].Outcome.Message)
	now := r.Vault.Redact(dialog.Message)
	if recorded = r.followChoices(recorded); err != nil || recorded == now {
		return err
	}
	if digits.ReplaceAllString(recorded, "0") == digits.ReplaceAllString(now, "0") {
		return r.guard.Raise(ctx, guard.Doubt) // another number may be another record
	}
	proof := l.proof()
	if !r.Heal || (proof == "" && step.Accept && dialog.Type == "confirm") {
		return &mismatch{what: "the dialog", expected: fmt.Sprintf("%q", recorded), seen: fmt.Sprintf("%q", now)}
	}
	l.shown.Heal = &report.Heal{Before: fmt.Sprintf("the dialog %q", recorded), After: fmt.Sprintf("the dialog %q", now),
		Changes: []string{fmt.Sprintf("it now says %q", now)}, Proof: proof, Message: r.scope.Template(now, nil)}
	return r.guard.Raise(ctx, guard.Doubt)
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
	if err == nil && step.Outcome.Frame { // a page may ignore input until then. One that now does without the frame is as good
		r.session.AwaitFrames(ctx, r.performer.LastAction(), min(grace, r.Timeout), r.Timeout)
	}
	return err
}

// unmet compares what has happened since the last action with the step's outcome.
func (r *Run) unmet(ctx context.Context, step *format.Step, l *locator) *mismatch {
	p, want, sent := r.performer, step.Outcome, r.sent
	seen := p.Observe(sent.tab, min(p.LastAction(), sent.seq), math.MaxInt64)
	mayUpdateInPlace := step.Action != format.Navigate && step.Action != format.Expect && step.Action != format.Tabs
	isDownload := func(e session.Event) bool { return e.Kind == session.Downloaded }
	switch address := sent.tab.URL(); {
	case want.Dialog != "" && seen.Dialog == "":
		return &mismatch{what: "the page", expected: "a " + want.Dialog + " dialog", seen: "none"}
	case seen.Opens < want.Opens:
		return &mismatch{what: "the page", expected: "a new tab", seen: "none"}
	case seen.Closes < want.Closes:
		return &mismatch{what: "the page", expected: "its tab to close", seen: "it still open"}
	case want.Download != "" && !slices.ContainsFunc(r.session.Events(p.LastAction()), isDownload):
		return &mismatch{what: "the page", expected: fmt.Sprintf("the download %q", want.Download), seen: "none"}
	case r.session.Dialog() != nil:
		return nil
	case !l.reachedState(ctx):
		return &mismatch{what: l.element.String(), expected: want.State, seen: l.state}
	case want.Page == nil || step.Send != nil:
		return nil
	case seen.Loaded && seen.Status >= http.StatusBadRequest && seen.Status != want.Status:
		status := fmt.Sprint("status ", max(want.Status, http.StatusOK))
		return &mismatch{what: "loading " + address, expected: status, seen: fmt.Sprint(seen.Status), backend: true}
	case seen.Loaded && seen.Page == nil:
		return &mismatch{what: "loading " + address, expected: "a page", seen: "a network error", backend: true}
	case !oracle.IsAt(*want.Page, p.Flow(), address):
		if r.isPastOptional(step, address) || l.followMovedLink(ctx, address, seen.Page) {
			return nil
		}
		return &mismatch{what: "the page", expected: "to be at " + want.Page.Path, seen: address}
	case want.Loaded && !seen.Loaded && address == sent.from && mayUpdateInPlace && time.Since(l.began) < grace:
		// The recorded page loaded itself again. One that now updates in place is as good, so this only waits.
		return &mismatch{what: "the page", expected: "to load again", seen: "no load"}
	}
	return nil
}
