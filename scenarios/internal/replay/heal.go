package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"edgepilot/fingerprint"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

// harden returns the fingerprint of an element that stands for a recorded one, as on this page.
func (r *Run) harden(ctx context.Context, node session.Node, recorded fingerprint.Fingerprint) (fingerprint.Fingerprint, error) {
	around, err := r.session.SurveyAround(ctx, node)
	if err != nil {
		return fingerprint.Fingerprint{}, err
	}
	around.Redact(r.Vault.Redact)
	made := r.performer.Made()
	// A run keeps no page texts, from which to tell whether a row is new.
	made.Records = slices.DeleteFunc(made.Records, func(s fingerprint.Stored) bool { return !s.Unique && s.Step != recorded.Made })
	return fingerprint.Record(around.Elements, around.Target, made), nil
}

// saved is a fingerprint with variables in place of this run's values.
func (r *Run) saved(print fingerprint.Fingerprint) *fingerprint.Fingerprint {
	return new(print.MapText(func(text string) string { return r.scope.Template(text, nil) }).Sealed())
}

func (l *locator) noteHeal(ctx context.Context, print fingerprint.Fingerprint, node session.Node, isTarget bool) error {
	r := l.r
	now, err := r.harden(ctx, node, print)
	if err != nil {
		return err
	}
	if l.step.Check == nil && l.proof() == "" {
		l.findDependent(ctx)
	}
	// A check that comes true says nothing about where it looked.
	heal := cmp.Or(l.shown.Heal, &report.Heal{Before: print.String(), After: now.String()})
	if l.step.Check == nil {
		heal.Proof = l.proof()
	}
	if l.dependent != nil {
		r.proofs[l.dependent.ID] = true
	}
	if isTarget {
		heal.Target = r.saved(now)
	} else {
		heal.To = r.saved(now)
	}
	heal.Changes, l.shown.Heal = append(heal.Changes, l.match.Changes...), heal
	if at := r.shownAt(l.shown.Setup, l.shown.ID); at >= 0 { // a standing expectation looks again after its step
		r.result.Steps[at].Heal, r.result.Steps[at].Status = heal, report.HealedStep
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
	return l.r.guard.Raise(ctx, guard.Doubt)
}

// takeOther takes another member of the recorded element's group.
func (l *locator) takeOther(ctx context.Context, print fingerprint.Fingerprint, index int) (session.Node, error) {
	l.element, l.shown.Heal = l.survey.Elements[index], nil
	l.shown.Matched = l.element.String()
	if l.recorded == nil {
		l.recorded = new(perform.ChoiceOf(print.Element))
		l.r.chose(l, l.recorded.Words(), perform.ChoiceOf(l.element).Words())
	}
	return l.survey.Nodes[index], l.r.guard.Raise(ctx, guard.Doubt)
}

// chose reports a choice made under `any`, and makes later steps follow it.
func (r *Run) chose(l *locator, recorded, taken []string) {
	said := false
	for i, word := range recorded[:min(len(recorded), len(taken))] {
		if word == "" || word == taken[i] {
			continue
		}
		if isAttribute := i == 1 || i == 2; len(word) >= 4 || (len(word) >= 2 && !isAttribute) { // a short one is not in the page's text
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
func (l *locator) followMovedLink(ctx context.Context, address string, place *model.Place) bool {
	heal := l.shown.Heal
	if heal == nil || place == nil || l.element.Href == "" {
		return false
	}
	if l.element.Says() != l.r.targetOf(l.step).Says() || l.element.Href == l.step.Target.Href {
		return false
	}
	path, _, _ := strings.Cut(address, "?")
	if link, _, _ := strings.Cut(l.element.Href, "?"); !strings.HasSuffix(path, link) {
		return false
	}
	heal.Page, heal.Proof = place, ""
	return l.r.guard.Raise(ctx, guard.Doubt) == nil
}
