package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"edgepilot/fingerprint"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/secret"
	"edgepilot/session"
	"edgepilot/session/times"
)

// maxOptionValue keeps tokens and serialised records out of a scenario.
const maxOptionValue = 40

// locator finds an element as it was pointed at, and hardens it into the step before anything is done to it.
type locator struct {
	r        *Recorder
	action   Action
	step     format.Step
	expanded *format.Step
	print    *fingerprint.Fingerprint // as on this page, without variables
	wired    bool
	node     session.Node
	toggle   string // its state before a click
	isNew    bool   // it came with the last click or hover
}

func (r *Recorder) newLocator(action Action) *locator {
	l := &locator{r: r, action: action, step: action.Step.Clone()}
	l.step.ID = r.draft.NextStepID()
	if perform.SavesQuery(&l.step) && len(action.Targets) > 0 && !session.IsRef(action.Targets[0]) {
		l.step.Query, l.action.Targets = action.Targets[0], nil
	}
	if l.step.Check != nil && l.step.Check.When == "next" && len(l.action.Targets) > 0 {
		// Its element may be yet to come. Until then, the draft must still be a valid scenario.
		l.step.Target = &fingerprint.Fingerprint{Element: fingerprint.Element{Tag: "element", Text: l.action.Targets[0]}}
	}
	return l
}

func (l *locator) find(ctx context.Context, targets []string) (node session.Node, err error) {
	for i, target := range targets {
		target, failure := l.r.Scope.Expand(target)
		if failure == nil {
			node, failure = l.r.Session.Find(ctx, target)
			if failure == nil {
				return node, nil
			}
		}
		// Of several alternatives, one that may yet come is worth waiting for.
		if notReady := (*session.NotReady)(nil); i == 0 || (errors.As(failure, &notReady) && !errors.As(err, &notReady)) {
			err = failure
		}
	}
	return node, err
}

func (l *locator) Target(ctx context.Context) (session.Node, error) {
	if len(l.action.Targets) == 0 {
		return session.Node{}, nil
	}
	node, err := l.find(ctx, l.action.Targets)
	if errors.Is(err, session.ErrStaleRef) && l.print != nil && l.step.Action != format.Expect {
		node, err = l.Again(ctx) // it was good when the call began, and the page has drawn it anew since
	}
	if err == nil {
		node, err = l.subject(ctx, node)
	}
	if err == nil && l.step.Action == format.Click && !l.wired && l.expanded != nil {
		var wiring session.Wiring
		wiring, err = node.AwaitWiring(ctx, session.Unwired, times.Wiring)
		l.step.Listener, l.wired = string(wiring), err == nil
	}
	if err != nil {
		return session.Node{}, err
	}
	l.print, l.step.Target, err = l.r.harden(ctx, node)
	if err != nil {
		return session.Node{}, err
	}
	if l.step.Action == format.Fill {
		if err := l.keepSecret(ctx, node); err != nil {
			return session.Node{}, err
		}
	}
	if l.expanded != nil {
		l.expanded.Target = l.print
		l.noteBefore(ctx, node)
	}
	if at := l.r.draft.StepIndex(l.step.ID); at >= 0 && l.step.Check != nil && l.step.Check.When == "next" {
		l.r.draft.Steps[at].Target = l.step.Target
	}
	return node, nil
}

func (l *locator) subject(ctx context.Context, node session.Node) (session.Node, error) {
	switch l.step.Subject() {
	case format.Field:
		return node.Field(ctx)
	case format.Control:
		return node.Control(ctx)
	case format.Itself:
	}
	return node, nil
}

func (l *locator) Destination(ctx context.Context) (session.Node, error) {
	node, err := l.find(ctx, []string{l.action.To})
	if err == nil {
		_, l.step.To, err = l.r.harden(ctx, node)
	}
	return node, err
}

func (l *locator) Again(ctx context.Context) (session.Node, error) {
	return l.r.FindExact(ctx, *l.print)
}

func (l *locator) Sending(step *model.Step) {
	if l.print != nil && l.step.Action != format.Hover && l.step.Action != format.Scroll {
		step.Element = perform.ChoiceOf(l.print.Element)
	}
}

// harden returns an element's fingerprint as it is on this page, and as it is saved.
func (r *Recorder) harden(ctx context.Context, node session.Node) (here, saved *fingerprint.Fingerprint, err error) {
	survey, err := r.Session.SurveyAround(ctx, node)
	if err != nil {
		return nil, nil, err
	}
	here, saved = r.fingerprintOf(survey)
	return here, saved, nil
}

func (r *Recorder) fingerprintOf(survey session.Survey) (here, saved *fingerprint.Fingerprint) {
	survey.Redact(r.Vault.Redact)
	print := fingerprint.Record(survey.Elements, survey.Target, r.Made())
	fresh := slices.Clone(r.fresh)
	for i := range fresh { // which is how the survey has them
		fresh[i].Value = r.Vault.Redact(fresh[i].Value)
	}
	return &print, new(print.MapText(func(text string) string {
		return r.Vault.Redact(format.BindFresh(r.Scope.Template(r.unmasked(text), r.fresh), fresh))
	}))
}

// unmasked puts this run's values back that were masked for a token's form, so that they can become variables.
func (r *Recorder) unmasked(text string) string {
	if !strings.Contains(text, secret.TokenMask) {
		return text
	}
	for _, value := range r.Scope.Vars {
		if mask := r.Vault.Redact(value); strings.Contains(mask, secret.TokenMask) {
			text = strings.ReplaceAll(text, mask, value)
		}
	}
	return text
}

func (l *locator) keepSecret(ctx context.Context, node session.Node) error {
	state, err := node.State(ctx, "")
	if err == nil {
		l.r.keepSecret(&l.step, state.Secret)
	}
	return err
}

// keepSecret moves what a step types into a password, code, card or key field to the secrets file.
func (r *Recorder) keepSecret(step *format.Step, kind string) {
	pieces, err := format.Parse(step.Text())
	if err != nil {
		return
	}
	variable := "" // its default would be saved in the clear
	if len(pieces) == 1 && pieces[0].Default != nil && !strings.Contains(pieces[0].Name+"="+*pieces[0].Default, "=secret.") &&
		!strings.Contains(pieces[0].Name, ".") {
		variable, pieces[0].Name, pieces[0].Text = pieces[0].Name+"=", "", *pieces[0].Default
	}
	if kind == "" && len(pieces) == 1 && secret.IsCardNumber(pieces[0].Text) {
		kind = "CARD"
	}
	if field := step.Target; kind == "" && len(pieces) == 1 && field != nil &&
		(secret.IsToken(field.Says(), pieces[0].Text) || secret.IsToken(field.Field, pieces[0].Text)) {
		kind = "TOKEN"
	}
	if kind == "" {
		return
	}
	var value strings.Builder
	for _, piece := range pieces {
		if piece.Name == "" && piece.Text != "" {
			piece.Name = variable + "secret." + r.Vault.Keep(kind, piece.Text)
		}
		if piece.Default != nil && piece.Text == "" {
			piece.Name += "=" + *piece.Default
		}
		if piece.Name != "" {
			value.WriteString("{{" + piece.Name + "}}")
		}
	}
	step.Value = new(value.String())
}

// finish adds to the step what doing it has shown, and returns what the agent should know of that.
func (l *locator) finish(done perform.Done) (notes []string) {
	step, filled := &l.step, done.Filled
	if filled.Keys && !step.Keys {
		step.Keys, notes = true, append(notes, "it was typed key by key, which is all that the field takes")
	}
	step.Outcome.Reworks = perform.Reworked(l.expanded.Text(), filled.Shown)
	if step.Outcome.Reworks {
		notes = append(notes, fmt.Sprintf("warning: the field shows %q, not what was entered", filled.Shown))
	}
	if o := filled.Option; o != nil && !l.r.Vault.Holds(o.Label+" "+o.Value) && len(o.Value) <= maxOptionValue {
		step.Option = o
	}
	if filled.Instead != "" {
		step.Value, notes = new(format.Escape(filled.Instead)), append(notes, fmt.Sprintf("chose %q instead", filled.Instead))
		l.r.Amend(step.ID, func(flow *model.Step) { flow.Instead = nil })
	}
	for _, text := range step.Templates() {
		*text = l.r.Vault.Bind(*text)
	}
	if l.print != nil && l.print.Weakness() != "" && !l.r.warned[l.print.Weakness()] {
		l.r.warned[l.print.Weakness()] = true
		notes = append(notes, "testability: "+l.print.Weakness())
	}
	return notes
}

// explain names the element in a failure that is about it.
func (l *locator) explain(err error) error {
	timedOut, _ := errors.AsType[*perform.TimedOut](err)
	if last := len(l.r.draft.Steps) - 1; last >= 0 && timedOut != nil && timedOut.Kind == session.Disabled {
		if filled := l.r.draft.Steps[last]; filled.Action == format.Fill && !filled.Keys {
			err = fmt.Errorf("%w. If %s should have enabled it, fill that again with keys: true", err, filled.ID)
		}
	}
	if l.print != nil && strings.HasPrefix(err.Error(), "it") {
		return fmt.Errorf("%s: %w", l.print, err)
	}
	return err
}
