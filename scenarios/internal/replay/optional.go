package replay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// An optional step that dismisses something stands for the whole run.

// Hindered takes an optional step out of its turn, when the target has been covered for a moment by what holds that step's element.
func (l *locator) Hindered(ctx context.Context, by error) {
	r := l.r
	cover := r.session.CoveredBy(by)
	if cover == (session.Node{}) {
		l.coveredAt = time.Time{}
		return
	}
	if l.coveredAt.IsZero() {
		l.coveredAt = time.Now()
	}
	if time.Since(l.coveredAt) < shortGrace {
		return
	}
	for _, part := range r.parts[:r.at+1] {
		for _, step := range part.Steps {
			if !step.Optional || !step.IsPlainClick() || step.Target == nil || step.Digest() == l.step.Digest() {
				continue
			}
			note := fmt.Sprintf("took %s, %s, here, as something was in the way", step.ID, step.Description)
			if !slices.Contains(l.shown.Notes, note) && r.takeOptional(ctx, part, &step, cover, l.node) {
				l.shown.Notes, l.coveredAt = append(l.shown.Notes, note), time.Time{}
				return
			}
		}
	}
}

func (r *Run) takeOptional(ctx context.Context, part Part, step *format.Step, cover, covered session.Node) bool {
	node, err := r.performer.FindExact(ctx, r.expandPrint(step.Target))
	if err != nil {
		return false
	}
	if panel, found := r.session.Cover(ctx, cover, covered); !found || !node.IsIn(ctx, []session.Node{panel.Node}) {
		return false // it dismisses something else, or nothing
	}
	for _, a := range part.Assertions { // what it sends may now come at any step
		if a.Write && a.Earliest == step.ID && !slices.Contains(r.outOfTurn, a.Operation) {
			r.outOfTurn = append(r.outOfTurn, a.Operation)
		}
	}
	if part.Name == r.part().Name {
		r.excused = append(r.excused, step.ID)
	}
	r.expect()
	reached, _ := node.Click(ctx, session.Press{}) // one that is itself covered is not what is in the way
	return reached
}
