package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"edgepilot/fingerprint"
	"edgepilot/oracle"
	"edgepilot/scenarios/format"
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
	at    int // of shown among the result's steps, once it is there
	began time.Time

	looking  time.Time // since when the page has been there to look at
	swept    bool
	wired    bool
	survey   session.Survey
	match    fingerprint.Result
	refused  bool
	element  fingerprint.Element // the target, as found
	recorded []string            // the recorded target's words, if another member stands in
}

func (r *Run) newLocator(step *format.Step) *locator {
	return &locator{r: r, step: step, at: -1, match: fingerprint.Result{Index: -1}, began: time.Now(),
		shown: report.Step{Setup: r.setupName(), ID: step.ID, Description: step.Description, Status: report.Done}}
}

func (l *locator) expand(print *fingerprint.Fingerprint) fingerprint.Fingerprint {
	return print.MapText(func(text string) string {
		if expanded, err := l.r.scope.Expand(text); err == nil { // one that cannot be is only a text that differs
			text = expanded
		}
		return l.r.Vault.Redact(l.r.followChoices(text))
	})
}

func (l *locator) Target(ctx context.Context) (session.Node, error) {
	if l.step.Target == nil {
		return session.Node{}, nil
	}
	node, err := l.find(ctx, l.expand(l.step.Target), true)
	if err == nil && l.step.Action == format.Fill && l.element.Tag != "input" && l.element.Tag != "select" && l.element.Tag != "textarea" {
		return node.Field(ctx) // a wrapper may have been taken for the one field in it
	}
	if err == nil && l.step.Listener != "" && !l.wired {
		_, err = node.AwaitWiring(ctx, session.Wiring(l.step.Listener), l.r.Timeout/2)
		l.wired = err == nil
	}
	return node, err
}

func (l *locator) Destination(ctx context.Context) (session.Node, error) {
	return l.find(ctx, l.expand(l.step.To), false)
}

func (l *locator) Again(ctx context.Context) (session.Node, error) {
	return l.r.performer.FindExact(ctx, l.expand(l.step.Target))
}

func (l *locator) Sending(step *oracle.Step) {
	if l.step.Target != nil {
		step.Words, step.Instead = perform.Words(l.element), l.recorded
	}
}

// proof is the outcome that would expose a wrong element at this step, or empty.
func (l *locator) proof() string {
	part := l.r.parts[l.r.at]
	at := part.StepIndex(l.step.ID)
	words := []string{l.step.Text()}
	if l.step.Target != nil {
		words = append(words, perform.Words(l.step.Target.Element)...)
	}
	for _, step := range part.Steps[at:] {
		if a, ok := l.r.expected.Confirms(step.ID, words, func(id string) bool { return part.StepIndex(id) >= at }); ok {
			return a.ID + " " + a.Operation.String()
		}
		switch outcome := step.Outcome; {
		case outcome.Page != nil:
			return "the navigation to " + outcome.Page.Path
		case outcome.Download != "":
			return "the download"
		case outcome.Opens > 0:
			return "the new tab"
		case outcome.Dialog != "" && step.ID == l.step.ID && l.step.Action != format.Dialog:
			return "the dialog"
		}
		// What happens during the checks that follow an action is still its doing.
		if next := part.StepIndex(step.ID) + 1; next == len(part.Steps) || part.Steps[next].Action != format.Expect {
			break
		}
	}
	return ""
}

func (l *locator) use() fingerprint.Use {
	switch {
	case l.step.Check != nil && slices.Contains([]string{"text", "value", "attribute"}, l.step.Check.Kind):
		return fingerprint.Reading
	case l.step.Check == nil && !l.step.Optional && l.proof() != "":
		return fingerprint.Provable
	}
	return fingerprint.Unprovable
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
	loading := slices.ContainsFunc(l.r.session.Exchanges(), func(e *oracle.Exchange) bool {
		return e.EndSeq == 0 && e.Kind == oracle.Fetch && e.Timer != oracle.Interval && e.Seq > l.r.performer.LastAction()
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
	match := l.match
	usable := match.Index >= 0 && !l.survey.Elements[match.Index].Disabled
	if l.step.Any && isTarget && print.Tag != "select" && (!usable || !l.exact()) && l.waited(grace/2) {
		if other := print.Alternative(l.survey.Elements); other >= 0 && (!usable || other == match.Index) {
			return l.takeOther(ctx, print, other)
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
	case (!l.exact() || match.Elsewhere) && !l.waited(grace), match.Displaced && l.step.Check == nil && !l.waited(shortGrace):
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
		l.shown.Score = match.Candidates[slices.IndexFunc(match.Candidates, func(c fingerprint.Candidate) bool { return c.Index == match.Index })].Score
	}
	if l.exact() && match.Elsewhere && isTarget && len(element.Sections) > 0 && len(print.Sections) > 0 {
		if note := fmt.Sprintf("it now stands under %q, not %q", element.Sections[0], print.Sections[0]); !slices.Contains(l.shown.Notes, note) {
			l.shown.Notes = append(l.shown.Notes, note)
		}
	}
	if !l.exact() {
		if err := l.noteHeal(ctx, print, node, isTarget); err != nil {
			return session.Node{}, err
		}
	}
	if !l.exact() || (match.Displaced && l.step.Check == nil) {
		return node, l.r.guard(ctx)
	}
	return node, nil
}

func (l *locator) noteHeal(ctx context.Context, print fingerprint.Fingerprint, node session.Node, isTarget bool) error {
	around, err := l.r.session.SurveyAround(ctx, node)
	if err != nil {
		return err
	}
	around.Redact(l.r.Vault.Redact)
	now := fingerprint.Record(around.Elements, around.Target, l.r.performer.Made())
	heal := cmp.Or(l.shown.Heal, &report.Heal{Before: print.String(), After: now.String(), Proof: l.proof()})
	if l.step.Check != nil {
		heal.Proof = "the check itself"
	}
	saved := new(now.MapText(func(text string) string { return l.r.scope.Template(text, nil) }))
	if isTarget {
		heal.Target = saved
	} else {
		heal.To = saved
	}
	heal.Changes, l.shown.Heal = append(heal.Changes, l.match.Changes...), heal
	if l.at >= 0 { // a standing expectation looks again after its step
		l.r.result.Steps[l.at].Heal, l.r.result.Steps[l.at].Status = heal, report.HealedStep
	}
	return nil
}

// HealOption reports that the step's option has changed, and raises the guard before it is chosen.
func (l *locator) HealOption(ctx context.Context, now fingerprint.Option) error {
	old, redact := l.step.Option, l.r.Vault.Redact
	now.Label, now.Value = redact(now.Label), redact(now.Value)
	change := fmt.Sprintf("option %q is now %q", old.Label, now.Label)
	if old.Label == now.Label {
		change = fmt.Sprintf("the value of option %q is now %q", old.Label, now.Value)
	}
	if !l.r.Heal {
		return session.Waiting("it has changed, and healing is off: %s", change)
	}
	heal := cmp.Or(l.shown.Heal, &report.Heal{Before: l.step.Target.String(), After: l.element.String(), Proof: l.proof()})
	heal.Changes, heal.Option, l.shown.Heal = append(heal.Changes, change), &now, heal
	if old.Label != now.Label {
		l.r.choices = append(l.r.choices, [2]string{old.Label, now.Label})
	}
	return l.r.guard(ctx)
}

// takeOther takes another member of the recorded element's group.
func (l *locator) takeOther(ctx context.Context, print fingerprint.Fingerprint, index int) (session.Node, error) {
	l.element, l.shown.Heal = l.survey.Elements[index], nil
	l.shown.Matched = l.element.String()
	if l.recorded == nil {
		l.recorded = perform.Words(print.Element)
		l.r.chose(l, l.recorded, perform.Words(l.element))
	}
	return l.survey.Nodes[index], l.r.guard(ctx)
}

// chose reports a choice made under `any`, and makes later steps follow it.
func (r *Run) chose(l *locator, recorded, taken []string) {
	said := false
	for i, word := range recorded[:min(len(recorded), len(taken))] {
		if word == "" || word == taken[i] {
			continue
		}
		if len(word) >= 2 && (i != 1 && i != 2 || len(word) >= 4) { // a short attribute is not in the page's text
			r.choices = append(r.choices, [2]string{word, taken[i]})
		}
		if !said {
			l.shown.Notes, said = append(l.shown.Notes, fmt.Sprintf("chose %q, as %q is not available", taken[i], word)), true
		}
	}
	if !said {
		l.shown.Notes = append(l.shown.Notes, "chose another of its group, as it is not available")
	}
}

func (r *Run) followChoices(text string) string {
	for _, choice := range r.choices {
		text = strings.Join(format.SplitAt(text, choice[0], true), choice[1])
	}
	return text
}

// followMovedLink accepts a link that says the same and now leads straight to another address, as a heal.
func (l *locator) followMovedLink(ctx context.Context, address string, place *oracle.Place) bool {
	heal := l.shown.Heal
	if heal == nil || place == nil || l.element.Href == "" || l.element.Says() != l.expand(l.step.Target).Says() || l.element.Href == l.step.Target.Href {
		return false
	}
	path, _, _ := strings.Cut(address, "?")
	if link, _, _ := strings.Cut(l.element.Href, "?"); !strings.HasSuffix(path, link) {
		return false
	}
	heal.Page, heal.Proof = place, ""
	return l.r.guard(ctx) == nil
}
