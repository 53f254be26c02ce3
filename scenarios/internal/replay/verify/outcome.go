package verify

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
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/replay/find"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
	"edgepilot/session/times"
)

// Mismatch is an outcome that is not as recorded.
type Mismatch struct {
	What, Expected, Seen string
	Backend              bool
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("%s: expected %s, got %s", m.What, m.Expected, m.Seen)
}

var digits = regexp.MustCompile(`\d+`)

// CheckDialog treats a question in other words as a heal: accepting it may do something else.
func (c *Checker) CheckDialog(ctx context.Context, step *format.Step, l *find.Locator) error {
	steps := c.Part.Steps
	dialog, at := c.Session.Dialog(), c.Part.StepIndex(step.ID)
	if dialog == nil || at == 0 || steps[at-1].Outcome.Dialog == "" {
		return nil
	}
	recorded, err := c.Scope.Expand(steps[at-1].Outcome.Message)
	now := c.Vault.Redact(dialog.Message)
	recorded = c.FollowChoices(recorded)
	if err != nil || recorded == now {
		return err
	}
	if digits.ReplaceAllString(recorded, "0") == digits.ReplaceAllString(now, "0") {
		return c.Guard.Raise(ctx, guard.Doubt) // another number may be another record
	}
	proof := l.Proof()
	if !c.Heal || (proof == "" && step.Accept && dialog.Type == "confirm") {
		return &Mismatch{What: "the dialog", Expected: fmt.Sprintf("%q", recorded), Seen: fmt.Sprintf("%q", now)}
	}
	l.Shown.Heal = &report.Heal{Before: fmt.Sprintf("the dialog %q", recorded), After: fmt.Sprintf("the dialog %q", now),
		Changes: []string{fmt.Sprintf("it now says %q", now)}, Proof: proof, Message: c.Scope.Template(now, nil)}
	return c.Guard.Raise(ctx, guard.Doubt)
}

// awaitOutcome waits for all that the step caused when it was recorded, and for nothing else.
func (c *Checker) awaitOutcome(ctx context.Context, step *format.Step, l *find.Locator) error {
	var unmet *Mismatch
	err := c.awaitCalls(ctx, step, func() error {
		unmet = c.unmet(ctx, step, l)
		if unmet != nil {
			return session.Waiting("%s", unmet)
		}
		return nil
	})
	if timedOut := (*perform.TimedOut)(nil); unmet != nil && errors.As(err, &timedOut) {
		return unmet
	}
	if err == nil && step.Outcome.Frame { // a page may ignore input until then. One that now does without the frame is as good
		return c.Await(ctx, session.Framed, c.Timeout)
	}
	return err
}

// unmet compares what has happened since the last action with the step's outcome.
func (c *Checker) unmet(ctx context.Context, step *format.Step, l *find.Locator) *Mismatch {
	p, want, sent := c.Performer, step.Outcome, c.Sent
	seen := p.Observe(sent.Tab, min(p.LastAction(), sent.Seq), math.MaxInt64)
	mayUpdateInPlace := step.Action != format.Navigate && step.Action != format.Expect && step.Action != format.Tabs
	isDownload := func(e session.Event) bool { return e.Kind == session.Downloaded }
	switch address := sent.Tab.URL(); {
	case want.Dialog != "" && seen.Dialog == "":
		return &Mismatch{What: "the page", Expected: "a " + want.Dialog + " dialog", Seen: "none"}
	case seen.Opens < want.Opens:
		return &Mismatch{What: "the page", Expected: "a new tab", Seen: "none"}
	case seen.Closes < want.Closes:
		return &Mismatch{What: "the page", Expected: "its tab to close", Seen: "it still open"}
	case want.Download != "" && !slices.ContainsFunc(c.Session.Events(p.LastAction()), isDownload):
		return &Mismatch{What: "the page", Expected: fmt.Sprintf("the download %q", want.Download), Seen: "none"}
	case c.Session.Dialog() != nil:
		return nil
	case !l.ReachedState(ctx):
		return &Mismatch{What: l.Element.String(), Expected: want.State, Seen: l.State}
	case want.Page == nil || step.Send != nil:
		return nil
	case seen.Loaded && seen.Status >= http.StatusBadRequest && seen.Status != want.Status:
		status := fmt.Sprint("status ", max(want.Status, http.StatusOK))
		return &Mismatch{What: "loading " + address, Expected: status, Seen: fmt.Sprint(seen.Status), Backend: true}
	case seen.Loaded && seen.Page == nil:
		return &Mismatch{What: "loading " + address, Expected: "a page", Seen: "a network error", Backend: true}
	case !oracle.IsAt(*want.Page, p.Flow(), address):
		if c.IsPastOptional(step, address) || l.FollowMovedLink(ctx, address, seen.Page) {
			return nil
		}
		return &Mismatch{What: "the page", Expected: "to be at " + want.Page.Path, Seen: address}
	case want.Loaded && !seen.Loaded && address == sent.From && mayUpdateInPlace && time.Since(l.Began) < times.Grace:
		// The recorded page loaded itself again. One that now updates in place is as good, so this only waits.
		return &Mismatch{What: "the page", Expected: "to load again", Seen: "no load"}
	}
	return nil
}

// checkUnasked fails an action that has opened a dialog which no step awaits or answers.
func (c *Checker) checkUnasked(action *format.Step) error {
	dialog := c.Session.Dialog()
	if dialog == nil || action.Check != nil || action.Outcome.Dialog != "" {
		return nil
	}
	for _, next := range c.Part.Steps[c.Order[action.ID]+1:] {
		if next.Action == format.Dialog || (next.Check != nil && next.Outcome.Dialog != "") {
			return nil
		} else if next.Check == nil {
			break
		}
	}
	return dialog
}

// checkOrigins fails a run whose page is where it was recorded, as one that a setup left there.
func (c *Checker) checkOrigins() error {
	if address := c.Session.Current().URL(); c.Moves.Any() && c.Moves.Left()(address) {
		return &Mismatch{What: "the page", Expected: "to stay where the run was pointed", Seen: address + ", where it was recorded"}
	}
	return nil
}

// CheckLanding fails a request that is sent on to another place than it was, as to a sign-in page.
func (c *Checker) CheckLanding(step *format.Step, answered *model.Exchange) error {
	want, now := step.Outcome.Page, c.Landing(answered)
	switch {
	case answered == nil || (want == nil && (now == nil || step.Send.Status/100 == 3)):
	case want == nil:
		return &perform.Refused{Expected: "an answer", Seen: "it was redirected to " + now.Path}
	case now == nil:
		return &perform.Refused{Expected: "a redirect to " + want.Path, Seen: fmt.Sprint("it answered ", answered.Status)}
	case !oracle.IsAt(*want, c.Flow(), answered.Redirects[0].To):
		return &perform.Refused{Expected: "a redirect to " + want.Path, Seen: "it was redirected to " + now.Path}
	}
	return nil
}

// CheckFilled fails a field that made something else of its value than it did when recorded.
func (c *Checker) CheckFilled(step *format.Step, filled session.Filled) error {
	if !perform.Reworked(step.Text(), filled.Shown) || step.Outcome.Reworks || filled.Instead != "" {
		return nil
	}
	c.Sent = nil // it sets a state, and so may be done again
	return &Mismatch{What: "the field", Expected: fmt.Sprintf("%q", step.Text()), Seen: fmt.Sprintf("%q", filled.Shown)}
}
