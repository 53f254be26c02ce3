package detour

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"edgepilot/fingerprint"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/amend"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/replay/stage"
	"edgepilot/scenarios/internal/replay/verify"
	"edgepilot/session"
	"edgepilot/session/times"
)

// When a step cannot go on, a run looks for another way. Each that it finds becomes an amendment of its own copy of the
// scenario, which it then plays on as it would any other.

// A step gets so many detours, and so many of the steps after it may be gone too.
const (
	maxRounds  = 3
	maxSkipped = 3
)

// wayFinder looks on one stage.
type wayFinder struct{ *stage.Stage }

// Take reports whether the run can go on after a failure. The detours at one step leave it within twice its timeout.
func Take(ctx context.Context, c *verify.Checker, failed *verify.Failure) bool {
	w, threwToo := &wayFinder{c.Stage}, len(c.NewExceptions()) > 0
	if !w.Heal || ctx.Err() != nil || !verify.IsStuck(failed.Cause) || threwToo || w.Proofs[failed.Step.ID] {
		return false
	}
	if !w.Search.Hurries(failed.Step.ID) {
		w.Search = stage.Search{Step: failed.Step.ID, Deadline: time.Now().Add(max(w.Timeout*2/3, times.Search))}
	}
	w.Search.Rounds++
	if w.Search.Rounds > maxRounds || time.Now().After(w.Search.Deadline) || w.Guard.Raise(ctx, guard.Doubt) != nil {
		return false
	}
	var recorded fingerprint.Fingerprint
	if failed.Step.Target != nil {
		recorded = *failed.Step.Target
	}
	e := &Explorer{Session: w.Session, Redact: w.Vault.Redact, Deadline: w.Search.Deadline, Tried: w.Search.Tried}
	e.Harden = func(ctx context.Context, node session.Node) (fingerprint.Fingerprint, error) {
		return w.Harden(ctx, node, recorded)
	}
	ways := w.findWay(ctx, e, failed)
	w.Search.Tried = e.Tried
	for _, a := range ways {
		if err := w.Apply(a); err != nil {
			w.Search.Tried = append(w.Search.Tried, err.Error())
			return false
		}
	}
	return len(ways) > 0 && ctx.Err() == nil
}

func (w *wayFinder) findWay(ctx context.Context, e *Explorer, failed *verify.Failure) []*amend.Amendment {
	l, step := failed.Locator, failed.Step
	timedOut, is := errors.AsType[*perform.TimedOut](failed.Cause)
	if !is || l.Reached() || step.Target == nil || step.Optional || w.AwaitsWrite(step) {
		return nil
	}
	if broke := w.brokeDown(); broke != "" {
		e.Tried = append(e.Tried, "none, as "+broke)
		return nil
	}
	// What a move sends is an action's doing, however the last step was one that only loaded or looked.
	w.Begin(&format.Step{ID: "the detour at " + step.ID, Action: format.Click}, session.Mark(), time.Now())
	switch {
	case timedOut.Cover != session.Node{}:
		closing, says, ok := e.Uncover(ctx, timedOut.Cover, append([]session.Node{l.Node}, w.Used...)...)
		if !ok {
			return nil
		}
		return []*amend.Amendment{{Step: step.ID, Says: says, Before: w.adopt(closing)}}
	case !l.Refused || l.Match.Ambiguous || l.Node != session.Node{}:
		return nil
	}
	if revealed := w.reveal(ctx, e, step); revealed != nil {
		return []*amend.Amendment{revealed}
	}
	if l.Match.Doubt {
		return nil
	}
	return w.skipGone(ctx, e, step)
}

// brokeDown tells of a call of the app's that has met a server's error since the last action, which explains more than a changed flow.
func (w *wayFinder) brokeDown() string {
	for _, e := range w.Flow().Exchanges {
		origin, rest := model.SplitURL(w.Scope.Origins, e.URL)
		if e.Seq > w.LastAction() && e.Status >= http.StatusInternalServerError && !e.Mocked && !strings.Contains(origin, "://") {
			return fmt.Sprintf("%s %s answered %d", e.Method, rest, e.Status)
		}
	}
	return ""
}

// adopt makes the steps that a detour has taken the scenario's own.
func (w *wayFinder) adopt(steps ...format.Step) []format.Step {
	for i := range steps {
		step := &steps[i]
		step.ID = w.Part.NextStepID()
		w.Part.LastIDs.Step++
		if step.Target != nil {
			step.Target = w.Saved(*step.Target)
		}
		step.Describe()
		w.Done[step.ID], w.Search.Added = true, append(w.Search.Added, step.ID)
	}
	return steps
}

func (w *wayFinder) reveal(ctx context.Context, e *Explorer, step *format.Step) *amend.Amendment {
	_, writes := w.WriteOf(step)
	sought := Sought{Print: w.TargetOf(step), Use: fingerprint.Provable, SameWords: !writes, Not: w.LastUsed, Used: w.Used}
	if check := step.Check; check != nil && (!check.ReadsContent() || check.Not || w.LastUsed != session.Node{}) {
		return nil // that it is shown, or that an action brings it, is what is checked
	} else if check != nil {
		sought.Use = fingerprint.Reading
	}
	found, ok := e.Reveal(ctx, sought)
	if !ok {
		return nil
	}
	now, err := e.Harden(ctx, found.Node)
	if err != nil {
		return nil
	}
	says := strings.TrimPrefix(e.ClearedSays+"; "+found.Says(), "; ")
	if !sought.Print.SaysTheSame(now.Element) {
		says += ", and took " + now.Element.String()
	}
	return &amend.Amendment{Step: step.ID, Says: says, Before: w.adopt(append(e.Cleared, found.Steps...)...), Target: w.Saved(now)}
}
