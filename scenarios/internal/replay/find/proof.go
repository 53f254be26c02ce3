package find

import (
	"context"
	"slices"

	"edgepilot/fingerprint"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// What would expose a wrong element at a step.

// Proof is the outcome that would expose a wrong element at this step, or empty.
func (l *Locator) Proof() string {
	part := l.stage.Part
	at := part.StepIndex(l.Step.ID)
	for next, step := range part.Steps[at:] {
		if a, ok := l.stage.Confirming(l.Step, step.ID); ok {
			return a.ID + " " + a.Operation.String()
		}
		switch outcome := step.Outcome; {
		case outcome.Page != nil:
			return "the navigation to " + outcome.Page.Path
		case outcome.Download != "":
			return "the download"
		case outcome.Opens > 0:
			return "the new tab"
		case outcome.Dialog != "" && step.ID == l.Step.ID && l.Step.Action != format.Dialog:
			return "the dialog"
		}
		// What happens during the checks that follow an action is still its doing.
		next += at + 1
		if next == len(part.Steps) || part.Steps[next].Action != format.Expect {
			break
		}
	}
	if l.dependent != nil {
		return l.dependent.ID + ", which could not pass before it"
	}
	return ""
}

func (l *Locator) use() fingerprint.Use {
	switch {
	case l.Step.Check != nil && l.Step.Check.ReadsContent():
		return fingerprint.Reading
	case l.Step.Check == nil && !l.Step.Optional && (l.Proof() != "" || l.keepsForLater):
		return fingerprint.Provable
	}
	return fingerprint.Unprovable
}

// needsProof reports whether a candidate with a longer name was refused only because nothing would confirm it.
func (l *Locator) needsProof() bool {
	return l.Match.Longer && l.Step.Check == nil && !l.Step.Optional && l.dependent == nil && l.stage.Heal
}

// closesOwnDialog reports whether the longer name is that of the same button, in a dialog that keeps what the flow entered for a later
// call. That may carry it in a header, which no check reads, so the heal stays unproven; the call must still succeed.
func (l *Locator) closesOwnDialog() bool {
	s, old := l.stage, l.Step.Target
	at := slices.IndexFunc(l.Match.Candidates, func(c fingerprint.Candidate) bool { return c.Veto == "" })
	if at < 0 || old == nil || s.Order[l.Step.ID] == 0 {
		return false
	}
	now, before := l.Survey.Elements[l.Match.Candidates[at].Index], s.Part.Steps[s.Order[l.Step.ID]-1]
	inDialog := func(e fingerprint.Element) bool { return slices.Contains(e.Sections, "dialog") }
	isLater := func(a model.Assertion) bool { return s.Order[a.Earliest] > s.Order[l.Step.ID] }
	l.keepsForLater = before.Action == format.Fill && inDialog(before.Target.Element) && inDialog(now) &&
		now.Path == old.Path && now.ID == old.ID && slices.ContainsFunc(s.Expected.Assertions, isLater)
	return l.keepsForLater
}

// findDependent looks for a step up to the next action that cannot pass now. If it can afterwards, that was this step's doing.
func (l *Locator) findDependent(ctx context.Context) bool {
	s := l.stage
	steps := s.Part.Steps
	for i := s.Part.StepIndex(l.Step.ID) + 1; i < len(steps) && l.dependent == nil; i++ {
		step := steps[i]
		if step.Check == nil {
			if step.Target != nil && !step.Optional && s.IsGone(ctx, &step) {
				l.dependent = &step
			}
			break
		}
		expanded, err := s.StepNow(&step)
		isOfPageNow := err == nil && !step.Check.IsOfCall() && step.Check.When != "next"
		if isOfPageNow && !s.Holds(ctx, &expanded, peek{New(s, &step)}) {
			l.dependent = &step
		}
	}
	return l.dependent != nil
}

// peek finds a later step's element if it is there unchanged, and notes nothing.
type peek struct{ *Locator }

func (p peek) Target(ctx context.Context) (session.Node, error) {
	if p.Step.Target == nil {
		return session.Node{}, nil
	}
	return p.Again(ctx)
}
