// Package find finds a step's elements by their fingerprints, and says what it had to tolerate.
package find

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
	"edgepilot/scenarios/internal/replay/stage"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
	"edgepilot/session/times"
)

// Locator finds a step's elements by their fingerprints, going down the ladder of misses: not there
// yet, there but different, gone or ambiguous.
type Locator struct {
	Step  *format.Step
	Shown report.Step
	Began time.Time

	// Survey and Match are of its last look. Refused is set where that gave no element.
	Survey  session.Survey
	Match   fingerprint.Result
	Refused bool
	// Element and Node are the target as found, and State its control's as last seen.
	Element fingerprint.Element
	Node    session.Node
	State   string

	stage    *stage.Stage
	looking  time.Time // since when the page has been there to look at
	swept    bool
	wired    bool
	recorded *model.Choice // the recorded target, if another member stands in
	prepared bool
	// keepsForLater is set by closesOwnDialog.
	keepsForLater bool
	// dependent names the later step that cannot be done yet, and so would confirm this one.
	dependent    *format.Step
	coveredAt    time.Time
	stateReached bool
}

// New returns the locator of a step.
func New(s *stage.Stage, step *format.Step) *Locator {
	return &Locator{stage: s, Step: step, Match: fingerprint.Result{Index: -1}, Began: time.Now(),
		Shown: report.Step{Setup: s.Setup, ID: step.ID, Description: step.Description, Digest: step.Digest(), Status: report.Done}}
}

// Target finds the step's element, and readies the run for its input.
func (l *Locator) Target(ctx context.Context) (node session.Node, err error) {
	l.Node = node
	if l.Step.Target != nil {
		node, err = l.target(ctx)
	}
	if err != nil {
		return node, err
	}
	l.Node = node
	if l.stateHolds(ctx, node) {
		return node, ErrStateHolds
	}
	if l.Step.Check == nil && !l.prepared {
		l.prepared = true
		letViewStart(ctx, l.stage, l.Step)
		noteNamesakes(ctx, l.stage, l.Step)
		noteBeforeWrite(l.stage, l.Step)
		return node, prepareFor(ctx, l.stage, l.Step)
	}
	return node, nil
}

func (l *Locator) target(ctx context.Context) (session.Node, error) {
	node, err := l.find(ctx, l.stage.TargetOf(l.Step), true)
	if err == nil && l.Step.Action == format.Fill && !slices.Contains([]string{"input", "select", "textarea"}, l.Element.Tag) {
		return node.Field(ctx) // a wrapper may have been taken for the one field in it
	}
	if err == nil && l.Step.Listener != "" && !l.wired {
		_, err = node.AwaitWiring(ctx, session.Wiring(l.Step.Listener), l.stage.Timeout/2)
		l.wired = err == nil
	}
	return node, err
}

// Destination finds where a drag ends.
func (l *Locator) Destination(ctx context.Context) (session.Node, error) {
	return l.find(ctx, l.stage.ExpandPrint(l.Step.To), false)
}

// Again finds the target only if it is unchanged.
func (l *Locator) Again(ctx context.Context) (session.Node, error) {
	return l.stage.FindExact(ctx, l.stage.TargetOf(l.Step))
}

// Sending tells the flow what the step chose.
func (l *Locator) Sending(step *model.Step) {
	step.Added = slices.Contains(l.stage.Search.Added, l.Step.ID)
	if l.Step.Target != nil {
		step.Instead, step.Element = l.recorded, perform.ChoiceOf(l.Element)
	}
}

func (l *Locator) look(ctx context.Context, print fingerprint.Fingerprint) error {
	thorough := !l.looking.IsZero() && time.Since(l.looking) >= times.ShortGrace
	survey, match, err := l.stage.Session.Locate(ctx, print, l.use(), thorough, l.stage.Vault.Redact)
	if err != nil {
		l.looking = time.Time{}
		return err
	}
	if l.looking.IsZero() {
		l.looking = time.Now()
	}
	l.Survey, l.Match = survey, match
	return nil
}

func (l *Locator) exact() bool { return l.Match.Index >= 0 && len(l.Match.Changes) == 0 }

// waited reports whether the exact element has had its time. Data that is still on its way may bring it.
func (l *Locator) waited(wait time.Duration) bool {
	timeout, elapsed := l.stage.TimeoutOf(l.Step), time.Since(l.looking)
	loading := slices.ContainsFunc(l.stage.Session.Exchanges(), func(e *model.Exchange) bool {
		return e.EndSeq == 0 && e.Kind == model.Fetch && e.Timer != model.Interval && e.Seq > l.stage.LastAction()
	})
	return elapsed >= timeout*3/4 || (elapsed >= min(wait, timeout/2) && !loading && (!l.Match.Hidden || l.exact()))
}

func (l *Locator) find(ctx context.Context, print fingerprint.Fingerprint, isTarget bool) (session.Node, error) {
	l.Refused = false
	if err := l.look(ctx, print); err != nil {
		return session.Node{}, err
	}
	if !l.exact() && print.Scrolls && !l.swept && !perform.SavesQuery(l.Step) && l.waited(times.ShortGrace) {
		l.swept = true
		sweeping, cancel := context.WithTimeout(ctx, times.Sweep)
		l.stage.Session.Sweep(sweeping, func() bool { return l.look(ctx, print) == nil && l.exact() })
		cancel()
		if err := l.look(ctx, print); err != nil {
			return session.Node{}, err
		}
	}
	if l.needsProof() && l.waited(times.Grace) && (l.findDependent(ctx) || l.closesOwnDialog()) {
		if err := l.look(ctx, print); err != nil {
			return session.Node{}, err
		}
	}
	match := l.Match
	usable := match.Index >= 0 && !l.Survey.Elements[match.Index].Disabled
	if l.Step.Any && isTarget && print.Tag != "select" && (!usable || !l.exact()) && l.waited(times.Grace/2) {
		if other := print.Alternative(l.Survey.Elements); other >= 0 && (!usable || other == match.Index) {
			return l.takeOther(ctx, print.Unsealed(l.Survey.Elements), other)
		}
	}
	if match.Index < 0 {
		l.Refused = true
		reason := match.Refusal
		if match.Hidden {
			reason = "it is on the page, but hidden"
		}
		return session.Node{}, &session.NotReady{Reason: reason, Gone: !match.Doubt}
	}
	switch {
	case !l.exact() && !l.stage.Heal:
		l.Refused = true
		return session.Node{}, session.Waiting("it has changed, and healing is off: %s", strings.Join(match.Changes, ", "))
	case (!l.exact() || match.Elsewhere) && !l.waited(times.Grace),
		match.Displaced && !match.Own && l.Step.Check == nil && !l.waited(times.ShortGrace):
		overdue := time.Since(l.Began) >= l.stage.TimeoutOf(l.Step) // a busy page has used up the step's time
		return session.Node{}, &session.NotReady{Reason: "it is not there yet as it was recorded", Brief: overdue}
	}
	return l.take(ctx, print, isTarget)
}

// take adopts the match. Before anything is done to an element about which there is any doubt, the guard goes up.
func (l *Locator) take(ctx context.Context, print fingerprint.Fingerprint, isTarget bool) (session.Node, error) {
	match := l.Match
	node, element := l.Survey.Nodes[match.Index], l.Survey.Elements[match.Index]
	if isTarget {
		l.Element, l.recorded, l.Shown.Heal, l.Shown.Matched = element, nil, nil, element.String()
		isMatched := func(c fingerprint.Candidate) bool { return c.Index == match.Index }
		l.Shown.Score = match.Candidates[slices.IndexFunc(match.Candidates, isMatched)].Score
	}
	if l.exact() && match.Elsewhere && isTarget && len(element.Sections) > 0 && len(print.Sections) > 0 {
		l.note(fmt.Sprintf("it now stands under %q, not %q", element.Sections[0], print.Sections[0]))
		if now, err := l.stage.Harden(ctx, node, print); err == nil { // one that has gone is found again
			l.Shown.Moved = l.stage.Saved(now)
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
	switch acts := l.Step.Check == nil; {
	case !l.exact() || (acts && (match.Guessed || (match.Displaced && !match.Own))):
		return node, l.stage.Guard.Raise(ctx, guard.Doubt)
	case acts && match.Own:
		return node, l.stage.Guard.Raise(ctx, guard.OwnRecord)
	}
	return node, nil
}

func (l *Locator) note(note string) {
	if !slices.Contains(l.Shown.Notes, note) {
		l.Shown.Notes = append(l.Shown.Notes, note)
	}
}

// Reached reports whether the step's input has reached the page.
func (l *Locator) Reached() bool { return l.stage.Sent != nil && l.stage.Sent.Shown == &l.Shown }
