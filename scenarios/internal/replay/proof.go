package replay

import (
	"context"
	"slices"

	"edgepilot/fingerprint"
	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/session"
)

// What would expose a wrong element at a step.

// wordsOf are those by which a request may carry what a step typed or chose.
func wordsOf(step *format.Step) []string {
	if step.Target == nil {
		return []string{step.Text()}
	}
	return append(perform.ChoiceOf(step.Target.Element).Words(), step.Text())
}

// isFrom returns the test for a step that is this one, or a later one.
func (r *Run) isFrom(step *format.Step) func(id string) bool {
	at := r.order[step.ID]
	return func(id string) bool { return r.order[id] >= at }
}

// proof is the outcome that would expose a wrong element at this step, or empty.
func (l *locator) proof() string {
	part := l.r.part()
	at := part.StepIndex(l.step.ID)
	for next, step := range part.Steps[at:] {
		if a, ok := oracle.Confirms(l.r.expected.Assertions, step.ID, wordsOf(l.step), l.r.isFrom(l.step)); ok {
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
		if next += at + 1; next == len(part.Steps) || part.Steps[next].Action != format.Expect {
			break
		}
	}
	if l.dependent != nil {
		return l.dependent.ID + ", which could not pass before it"
	}
	return ""
}

// writeOf returns the write that a step causes, or that carries what it chose.
func (r *Run) writeOf(step *format.Step) (model.Assertion, bool) {
	isRead := func(a model.Assertion) bool { return !a.Write }
	return oracle.Confirms(slices.DeleteFunc(slices.Clone(r.expected.Assertions), isRead), step.ID, wordsOf(step), r.isFrom(step))
}

func (l *locator) use() fingerprint.Use {
	switch {
	case l.step.Check != nil && l.step.Check.ReadsContent():
		return fingerprint.Reading
	case l.step.Check == nil && !l.step.Optional && (l.proof() != "" || l.keepsForLater):
		return fingerprint.Provable
	}
	return fingerprint.Unprovable
}

// needsProof reports whether a candidate with a longer name was refused only because nothing would confirm it.
func (l *locator) needsProof() bool {
	return l.match.Longer && l.step.Check == nil && !l.step.Optional && l.dependent == nil && l.r.Heal
}

// closesOwnDialog reports whether the longer name is that of the same button, in a dialog that keeps what the flow entered for a later
// call. That may carry it in a header, which no check reads, so the heal stays unproven; the call must still succeed.
func (l *locator) closesOwnDialog() bool {
	r, old := l.r, l.step.Target
	at := slices.IndexFunc(l.match.Candidates, func(c fingerprint.Candidate) bool { return c.Veto == "" })
	if at < 0 || old == nil || r.order[l.step.ID] == 0 {
		return false
	}
	now, before := l.survey.Elements[l.match.Candidates[at].Index], r.part().Steps[r.order[l.step.ID]-1]
	inDialog := func(e fingerprint.Element) bool { return slices.Contains(e.Sections, "dialog") }
	isLater := func(a model.Assertion) bool { return r.order[a.Earliest] > r.order[l.step.ID] }
	l.keepsForLater = before.Action == format.Fill && inDialog(before.Target.Element) && inDialog(now) &&
		now.Path == old.Path && now.ID == old.ID && slices.ContainsFunc(r.expected.Assertions, isLater)
	return l.keepsForLater
}

// findDependent looks for a step up to the next action that cannot pass now. If it can afterwards, that was this step's doing.
func (l *locator) findDependent(ctx context.Context) bool {
	r := l.r
	steps := r.part().Steps
	for i := r.part().StepIndex(l.step.ID) + 1; i < len(steps) && l.dependent == nil; i++ {
		step := steps[i]
		if step.Check == nil {
			if step.Target != nil && !step.Optional && r.isGone(ctx, &step) {
				l.dependent = &step
			}
			break
		}
		expanded, err := r.expand(&step)
		isOfPageNow := err == nil && !step.Check.IsOfCall() && step.Check.When != "next"
		if isOfPageNow && !r.performer.Holds(ctx, &expanded, peek{r.newLocator(&step)}) {
			l.dependent = &step
		}
	}
	return l.dependent != nil
}

func (r *Run) isGone(ctx context.Context, step *format.Step) bool {
	_, match, err := r.session.Locate(ctx, r.targetOf(step), fingerprint.Provable, false, r.Vault.Redact)
	return err == nil && match.Index < 0 && !match.Doubt
}

// peek finds a later step's element if it is there unchanged, and notes nothing.
type peek struct{ *locator }

func (p peek) Target(ctx context.Context) (session.Node, error) {
	if p.step.Target == nil {
		return session.Node{}, nil
	}
	return p.Again(ctx)
}
