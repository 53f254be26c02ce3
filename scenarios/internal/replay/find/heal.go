package find

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"edgepilot/fingerprint"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

func (l *Locator) noteHeal(ctx context.Context, print fingerprint.Fingerprint, node session.Node, isTarget bool) error {
	s := l.stage
	now, err := s.Harden(ctx, node, print)
	if err != nil {
		return err
	}
	if l.Step.Check == nil && l.Proof() == "" {
		l.findDependent(ctx)
	}
	// A check that comes true says nothing about where it looked.
	heal := cmp.Or(l.Shown.Heal, &report.Heal{Before: print.String(), After: now.String()})
	if l.Step.Check == nil {
		heal.Proof = l.Proof()
	}
	if l.dependent != nil {
		s.Proofs[l.dependent.ID] = true
	}
	if isTarget {
		heal.Target = s.Saved(now)
	} else {
		heal.To = s.Saved(now)
	}
	heal.Changes, l.Shown.Heal = append(heal.Changes, l.Match.Changes...), heal
	if at := s.ShownAt(l.Shown.Setup, l.Shown.ID); at >= 0 { // a standing expectation looks again after its step
		s.Result.Steps[at].Heal, s.Result.Steps[at].Status = heal, report.HealedStep
	}
	return nil
}

// HealOption reports that the step's option has changed, and raises the guard before it is chosen.
func (l *Locator) HealOption(ctx context.Context, now fingerprint.Option) error {
	old, redact := l.Step.Option, l.stage.Vault.Redact
	now.Label, now.Value = redact(now.Label), redact(now.Value)
	change := fmt.Sprintf("option %q is now %q", old.Label, now.Label)
	if old.Label == now.Label {
		change = fmt.Sprintf("the value of option %q is now %q", old.Label, now.Value)
	}
	if !l.stage.Heal {
		return session.Waiting("it has changed, and healing is off: %s", change)
	}
	heal := cmp.Or(l.Shown.Heal, &report.Heal{Before: l.Step.Target.String(), After: l.Element.String(), Proof: l.Proof()})
	heal.Changes, heal.Option, l.Shown.Heal = append(heal.Changes, change), &now, heal
	if old.Label != now.Label {
		l.stage.Choices = append(l.stage.Choices, [2]string{old.Label, now.Label})
	}
	return l.stage.Guard.Raise(ctx, guard.Doubt)
}

// takeOther takes another member of the recorded element's group.
func (l *Locator) takeOther(ctx context.Context, print fingerprint.Fingerprint, index int) (session.Node, error) {
	l.Element, l.Shown.Heal = l.Survey.Elements[index], nil
	l.Shown.Matched = l.Element.String()
	if l.recorded == nil {
		l.recorded = new(perform.ChoiceOf(print.Element))
		l.Chose(*l.recorded, perform.ChoiceOf(l.Element))
	}
	return l.Survey.Nodes[index], l.stage.Guard.Raise(ctx, guard.Doubt)
}

// Chose reports a choice made under `any`, and makes later steps follow it.
func (l *Locator) Chose(recorded, taken model.Choice) {
	note := ""
	follow := func(word, instead string, shortest int) { // a short word is not in the page's text
		if word == "" || word == instead {
			return
		}
		if len(word) >= shortest {
			l.stage.Choices = append(l.stage.Choices, [2]string{word, instead})
		}
		note = cmp.Or(note, fmt.Sprintf("chose %q, as %q is not available", instead, word))
	}
	const ofText, ofAttribute = 2, 4
	follow(recorded.Says, taken.Says, ofText)
	follow(recorded.Value, taken.Value, ofAttribute)
	follow(recorded.Key, taken.Key, ofAttribute)
	for i := range min(len(recorded.Row), len(taken.Row)) {
		follow(recorded.Row[i], taken.Row[i], ofText)
	}
	l.Shown.Notes = append(l.Shown.Notes, cmp.Or(note, "chose another of its group, as it is not available"))
}

// FollowMovedLink accepts a link that says the same and now leads straight to another address, as a heal.
func (l *Locator) FollowMovedLink(ctx context.Context, address string, place *model.Place) bool {
	heal := l.Shown.Heal
	if heal == nil || place == nil || l.Element.Href == "" {
		return false
	}
	if l.Element.Says() != l.stage.TargetOf(l.Step).Says() || l.Element.Href == l.Step.Target.Href {
		return false
	}
	path, _, _ := strings.Cut(address, "?")
	if link, _, _ := strings.Cut(l.Element.Href, "?"); !strings.HasSuffix(path, link) {
		return false
	}
	heal.Page, heal.Proof = place, ""
	return l.stage.Guard.Raise(ctx, guard.Doubt) == nil
}
