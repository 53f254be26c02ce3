package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"edgepilot/fingerprint"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/amend"
	"edgepilot/scenarios/internal/detour"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

// When a step cannot go on, a run looks for another way. Each that it finds becomes an amendment of its own copy of the
// scenario, which it then plays on as it would any other.

// A step gets so many detours, and so many of the steps after it may be gone too.
const (
	maxRounds  = 3
	maxSkipped = 3
	minBudget  = 2 * time.Second
)

// search is the looking for a way at one step.
type search struct {
	step     string
	added    []string // the steps that it has brought in
	deadline time.Time
	rounds   int
	tried    []string
}

// hurries reports whether a step has had its full wait already.
func (s *search) hurries(id string) bool { return s.step == id || slices.Contains(s.added, id) }

// budget is the time for the detours at one step, which leaves a failure within twice its timeout.
func (r *Run) budget() time.Duration { return max(r.Timeout*2/3, minBudget) }

// patience is the wait of a step that is tried again.
func (r *Run) patience() time.Duration { return max(r.Timeout/4, min(r.Timeout, grace+grace/4)) }

// detour reports whether the run can go on after a failure.
func (r *Run) detour(ctx context.Context, failed *stepFailure) bool {
	threwToo := len(r.newExceptions()) > 0
	if !r.Heal || ctx.Err() != nil || !isStuck(failed.cause) || threwToo || r.proofs[failed.step.ID] {
		return false
	}
	if !r.search.hurries(failed.step.ID) {
		r.search = search{step: failed.step.ID, deadline: time.Now().Add(r.budget())}
	}
	if r.search.rounds++; r.search.rounds > maxRounds || time.Now().After(r.search.deadline) || r.guard.Raise(ctx, guard.Doubt) != nil {
		return false
	}
	var recorded fingerprint.Fingerprint
	if failed.step.Target != nil {
		recorded = *failed.step.Target
	}
	e := &detour.Explorer{Session: r.session, Redact: r.Vault.Redact, Deadline: r.search.deadline, Tried: r.search.tried}
	e.Harden = func(ctx context.Context, node session.Node) (fingerprint.Fingerprint, error) {
		return r.harden(ctx, node, recorded)
	}
	ways := r.findWay(ctx, e, failed)
	r.search.tried = e.Tried
	for _, a := range ways {
		if err := r.amend(a); err != nil {
			r.search.tried = append(r.search.tried, err.Error())
			return false
		}
	}
	return len(ways) > 0 && ctx.Err() == nil
}

// isStuck reports whether a failure is only that something has not come.
func isStuck(err error) bool {
	if found, is := errors.AsType[findings](err); is {
		return !slices.ContainsFunc(found, func(f model.Finding) bool { return f.Exchange != 0 })
	}
	differs, isMismatch := errors.AsType[*mismatch](err)
	_, timedOut := errors.AsType[*perform.TimedOut](err)
	return timedOut || (isMismatch && !differs.backend)
}

func (r *Run) findWay(ctx context.Context, e *detour.Explorer, failed *stepFailure) []*amend.Amendment {
	l, step := failed.locator, failed.step
	timedOut, is := errors.AsType[*perform.TimedOut](failed.cause)
	if !is || l.reached() || step.Target == nil || step.Optional || r.awaitsWrite(step) {
		return nil
	}
	if broke := r.brokeDown(); broke != "" {
		e.Tried = append(e.Tried, "none, as "+broke)
		return nil
	}
	// What a move sends is an action's doing, however the last step was one that only loaded or looked.
	r.performer.Begin(&format.Step{ID: "the detour at " + step.ID, Action: format.Click}, session.Mark(), time.Now())
	switch {
	case timedOut.Cover != session.Node{}:
		closing, says, ok := e.Uncover(ctx, timedOut.Cover, append([]session.Node{l.node}, r.used...)...)
		if !ok {
			return nil
		}
		return []*amend.Amendment{{Step: step.ID, Says: says, Before: r.adopt(closing)}}
	case !l.refused || l.match.Ambiguous || l.node != session.Node{}:
		return nil
	}
	if revealed := r.reveal(ctx, e, step); revealed != nil {
		return []*amend.Amendment{revealed}
	}
	if l.match.Doubt {
		return nil
	}
	return r.skipGone(ctx, e, step)
}

// brokeDown tells of a call of the app's that has met a server's error since the last action, which explains more than a changed flow.
func (r *Run) brokeDown() string {
	for _, e := range r.Flow().Exchanges {
		origin, rest := model.SplitURL(r.scope.Origins, e.URL)
		if e.Seq > r.performer.LastAction() && e.Status >= http.StatusInternalServerError && !e.Mocked && !strings.Contains(origin, "://") {
			return fmt.Sprintf("%s %s answered %d", e.Method, rest, e.Status)
		}
	}
	return ""
}

// adopt makes the steps that a detour has taken the scenario's own.
func (r *Run) adopt(steps ...format.Step) []format.Step {
	for i := range steps {
		step := &steps[i]
		step.ID = r.part().NextStepID()
		r.part().LastIDs.Step++
		if step.Target != nil {
			step.Target = r.saved(*step.Target)
		}
		step.Describe()
		r.done[step.ID], r.search.added = true, append(r.search.added, step.ID)
	}
	return steps
}

func (r *Run) amend(a *amend.Amendment) error {
	step := r.part().Steps[r.part().StepIndex(a.Step)]
	a.Setup, a.For, a.Was, a.Digest = r.setupName(), cmp.Or(r.search.step, a.Step), step.Description, step.Digest()
	for _, id := range a.Removes {
		step := r.part().Steps[r.part().StepIndex(id)]
		r.show(report.Step{Setup: a.Setup, ID: id, Description: step.Description}, report.Skipped)
		r.done[id] = true
	}
	_, err := a.Apply(r.part().Scenario)
	r.amendments = append(r.amendments, a)
	r.expect()
	return err
}

// showAmendments makes a heal of each.
func (r *Run) showAmendments() {
	r.result.Amendments = r.amendments
	for _, a := range r.amendments {
		at := r.shownAt(a.Setup, a.Step)
		if at < 0 {
			continue
		}
		shown := &r.result.Steps[at]
		if shown.Heal == nil {
			shown.Heal = &report.Heal{Before: a.Was, After: cmp.Or(shown.Matched, shown.Description), Proof: "the rest of the run"}
			if own := r.part().StepIndex(a.Step); a.Target != nil && own >= 0 && r.part().Steps[own].Check != nil {
				shown.Heal.Proof = "" // a check that comes true says nothing of where it looked
			}
		}
		if !slices.Contains(shown.Heal.Changes, a.Says) {
			shown.Heal.Changes, shown.Heal.Detour = append(shown.Heal.Changes, a.Says), true
		}
		if shown.Status != report.Failed {
			shown.Status = report.HealedStep
		}
	}
}

// noteUsed keeps the latest elements acted on: what holds one of them is the flow's own, and no detour closes it.
func (r *Run) noteUsed(l *locator) {
	const kept = 20
	if l.step.Check != nil {
		return
	}
	revealed := slices.ContainsFunc(r.amendments, func(a *amend.Amendment) bool { return a.Step == l.step.ID && a.Target != nil })
	if r.lastUsed = l.node; l.node != (session.Node{}) && !revealed {
		r.used = append(r.used[max(len(r.used)-kept, 0):], l.node)
	}
}

func (r *Run) reveal(ctx context.Context, e *detour.Explorer, step *format.Step) *amend.Amendment {
	_, writes := r.writeOf(step)
	sought := detour.Sought{Print: r.targetOf(step), Use: fingerprint.Provable, SameWords: !writes, Not: r.lastUsed, Used: r.used}
	if check := step.Check; check != nil && (!check.ReadsContent() || check.Not || r.lastUsed != session.Node{}) {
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
	return &amend.Amendment{Step: step.ID, Says: says, Before: r.adopt(append(e.Cleared, found.Steps...)...), Target: r.saved(now)}
}
