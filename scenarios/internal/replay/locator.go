package replay

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"edgepilot/fingerprint"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

const (
	// grace is how long the exact element gets to appear before a changed one is taken.
	grace = time.Second
	// shortGrace is the same for an exact element whose surroundings have changed, and for starting to scroll.
	shortGrace = 250 * time.Millisecond
	// sweepLimit bounds the search of a list that has no end.
	sweepLimit = 30 * time.Second
)

// locator finds a step's elements by their fingerprints, going down the ladder of misses: not there
// yet, there but different, gone or ambiguous.
type locator struct {
	r     *Run
	step  *format.Step
	shown report.Step
	began time.Time

	looking  time.Time // since when the page has been there to look at
	swept    bool
	wired    bool
	survey   session.Survey
	match    fingerprint.Result
	refused  bool
	element  fingerprint.Element // the target, as found
	recorded *model.Choice       // the recorded target, if another member stands in
	node     session.Node
	prepared bool
	// keepsForLater is set by closesOwnDialog.
	keepsForLater bool
	// dependent names the later step that cannot be done yet, and so would confirm this one.
	dependent    *format.Step
	coveredAt    time.Time
	state        string // its control's, as last seen
	stateReached bool
}

func (r *Run) newLocator(step *format.Step) *locator {
	return &locator{r: r, step: step, match: fingerprint.Result{Index: -1}, began: time.Now(),
		shown: report.Step{Setup: r.setupName(), ID: step.ID, Description: step.Description, Digest: step.Digest(), Status: report.Done}}
}

// expandPrint returns a fingerprint with this run's values.
func (r *Run) expandPrint(print *fingerprint.Fingerprint) fingerprint.Fingerprint {
	return print.Expand(func(text string) string {
		if expanded, err := r.scope.Expand(text); err == nil { // one that cannot be is only a text that differs
			text = expanded
		}
		return r.Vault.Redact(r.followChoices(text))
	})
}

// targetOf is a step's target as this run is to find it.
func (r *Run) targetOf(step *format.Step) fingerprint.Fingerprint {
	print := r.expandPrint(step.Target)
	if earlier, seen := r.namesakes[step.ID]; seen {
		return print.Since(earlier)
	}
	return print
}

func (l *locator) Target(ctx context.Context) (node session.Node, err error) {
	if l.node = node; l.step.Target != nil {
		node, err = l.target(ctx)
	}
	if err != nil {
		return node, err
	}
	if l.node = node; l.stateHolds(ctx, node) {
		return node, errStateHolds
	}
	if l.step.Check == nil && !l.prepared {
		l.prepared = true
		l.r.letViewStart(ctx, l.step)
		l.r.noteNamesakes(ctx, l.step)
		l.r.noteBeforeWrite(l.step)
		return node, l.r.prepareFor(ctx, l.step)
	}
	return node, nil
}

func (l *locator) target(ctx context.Context) (session.Node, error) {
	node, err := l.find(ctx, l.r.targetOf(l.step), true)
	if err == nil && l.step.Action == format.Fill && !slices.Contains([]string{"input", "select", "textarea"}, l.element.Tag) {
		return node.Field(ctx) // a wrapper may have been taken for the one field in it
	}
	if err == nil && l.step.Listener != "" && !l.wired {
		_, err = node.AwaitWiring(ctx, session.Wiring(l.step.Listener), l.r.Timeout/2)
		l.wired = err == nil
	}
	return node, err
}

func (l *locator) Destination(ctx context.Context) (session.Node, error) {
	return l.find(ctx, l.r.expandPrint(l.step.To), false)
}

func (l *locator) Again(ctx context.Context) (session.Node, error) {
	return l.r.performer.FindExact(ctx, l.r.targetOf(l.step))
}

func (l *locator) Sending(step *model.Step) {
	step.Added = slices.Contains(l.r.search.added, l.step.ID)
	if l.step.Target != nil {
		step.Instead, step.Element = l.recorded, perform.ChoiceOf(l.element)
	}
}

func (l *locator) look(ctx context.Context, print fingerprint.Fingerprint) error {
	thorough := !l.looking.IsZero() && time.Since(l.looking) >= shortGrace
	survey, match, err := l.r.session.Locate(ctx, print, l.use(), thorough, l.r.Vault.Redact)
	if err != nil {
		l.looking = time.Time{}
		return err
	}
	if l.looking.IsZero() {
		l.looking = time.Now()
	}
	l.survey, l.match = survey, match
	return nil
}

func (l *locator) exact() bool { return l.match.Index >= 0 && len(l.match.Changes) == 0 }

// waited reports whether the exact element has had its time. Data that is still on its way may bring it.
func (l *locator) waited(wait time.Duration) bool {
	timeout, elapsed := l.r.performer.TimeoutOf(l.step), time.Since(l.looking)
	loading := slices.ContainsFunc(l.r.session.Exchanges(), func(e *model.Exchange) bool {
		return e.EndSeq == 0 && e.Kind == model.Fetch && e.Timer != model.Interval && e.Seq > l.r.performer.LastAction()
	})
	return elapsed >= timeout*3/4 || (elapsed >= min(wait, timeout/2) && !loading && (!l.match.Hidden || l.exact()))
}

func (l *locator) find(ctx context.Context, print fingerprint.Fingerprint, isTarget bool) (session.Node, error) {
	l.refused = false
	if err := l.look(ctx, print); err != nil {
		return session.Node{}, err
	}
	if !l.exact() && print.Scrolls && !l.swept && !perform.SavesQuery(l.step) && l.waited(shortGrace) {
		l.swept = true
		sweeping, cancel := context.WithTimeout(ctx, sweepLimit)
		l.r.session.Sweep(sweeping, func() bool { return l.look(ctx, print) == nil && l.exact() })
		cancel()
		if err := l.look(ctx, print); err != nil {
			return session.Node{}, err
		}
	}
	if l.needsProof() && l.waited(grace) && (l.findDependent(ctx) || l.closesOwnDialog()) {
		if err := l.look(ctx, print); err != nil {
			return session.Node{}, err
		}
	}
	match := l.match
	usable := match.Index >= 0 && !l.survey.Elements[match.Index].Disabled
	if l.step.Any && isTarget && print.Tag != "select" && (!usable || !l.exact()) && l.waited(grace/2) {
		if other := print.Alternative(l.survey.Elements); other >= 0 && (!usable || other == match.Index) {
			return l.takeOther(ctx, print.Unsealed(l.survey.Elements), other)
		}
	}
	if match.Index < 0 {
		l.refused = true
		reason := match.Refusal
		if match.Hidden {
			reason = "it is on the page, but hidden"
		}
		return session.Node{}, &session.NotReady{Reason: reason, Gone: !match.Doubt}
	}
	switch {
	case !l.exact() && !l.r.Heal:
		l.refused = true
		return session.Node{}, session.Waiting("it has changed, and healing is off: %s", strings.Join(match.Changes, ", "))
	case (!l.exact() || match.Elsewhere) && !l.waited(grace), match.Displaced && !match.Own && l.step.Check == nil && !l.waited(shortGrace):
		return session.Node{}, session.Waiting("it is not there yet as it was recorded")
	}
	return l.take(ctx, print, isTarget)
}

// take adopts the match. Before anything is done to an element about which there is any doubt, the guard goes up.
func (l *locator) take(ctx context.Context, print fingerprint.Fingerprint, isTarget bool) (session.Node, error) {
	match := l.match
	node, element := l.survey.Nodes[match.Index], l.survey.Elements[match.Index]
	if isTarget {
		l.element, l.recorded, l.shown.Heal, l.shown.Matched = element, nil, nil, element.String()
		isMatched := func(c fingerprint.Candidate) bool { return c.Index == match.Index }
		l.shown.Score = match.Candidates[slices.IndexFunc(match.Candidates, isMatched)].Score
	}
	if l.exact() && match.Elsewhere && isTarget && len(element.Sections) > 0 && len(print.Sections) > 0 {
		l.note(fmt.Sprintf("it now stands under %q, not %q", element.Sections[0], print.Sections[0]))
		if now, err := l.r.harden(ctx, node, print); err == nil { // one that has gone is found again
			l.shown.Moved = l.r.saved(now)
		}
	}
	if match.Guessed {
		l.note("only its order told this run's record from earlier ones of that name: put {{unique}} into the name")
	}
	if !l.exact() {
		if err := l.noteHeal(ctx, print, node, isTarget); err != nil {
			return session.Node{}, err
		}
	}
	switch acts := l.step.Check == nil; {
	case !l.exact() || (acts && (match.Guessed || (match.Displaced && !match.Own))):
		return node, l.r.guard.Raise(ctx, guard.Doubt)
	case acts && match.Own:
		return node, l.r.guard.Raise(ctx, guard.OwnRecord)
	}
	return node, nil
}

func (l *locator) note(note string) {
	if !slices.Contains(l.shown.Notes, note) {
		l.shown.Notes = append(l.shown.Notes, note)
	}
}

// noteNamesakes looks, before a step that stores a record or leaves a page, for the records of that name that are there already.
func (r *Run) noteNamesakes(ctx context.Context, now *format.Step) {
	for i := range r.part().Steps {
		step := &r.part().Steps[i]
		print := step.Target
		if print == nil || print.Newest == "" || r.done[print.Made] || (now.ID != print.Made && now.Outcome.Page == nil) {
			continue
		}
		expanded := r.expandPrint(print)
		survey, _, err := r.session.Locate(ctx, expanded, fingerprint.Reading, false, r.Vault.Redact)
		if found := expanded.Namesakes(survey.Elements); err == nil && len(found) >= len(r.namesakes[step.ID]) {
			r.namesakes[step.ID] = found
		}
	}
}
