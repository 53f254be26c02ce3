package find

import (
	"context"
	"fmt"
	"slices"
	"time"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/replay/stage"
	"edgepilot/session"
	"edgepilot/session/times"
)

// An optional step that dismisses something stands for the whole run.

// Hindered takes an optional step out of its turn, when the target has been covered for a moment by what holds that step's element.
func (l *Locator) Hindered(ctx context.Context, by error) {
	s := l.stage
	cover := s.Session.CoveredBy(by)
	if cover == (session.Node{}) {
		l.coveredAt = time.Time{}
		return
	}
	if l.coveredAt.IsZero() {
		l.coveredAt = time.Now()
	}
	if time.Since(l.coveredAt) < times.ShortGrace {
		return
	}
	for _, part := range append(slices.Clip(s.Before), s.Part) {
		for _, step := range part.Steps {
			if !step.Optional || !step.IsPlainClick() || step.Target == nil || step.Digest() == l.Step.Digest() {
				continue
			}
			note := fmt.Sprintf("took %s, %s, here, as something was in the way", step.ID, step.Description)
			if !slices.Contains(l.Shown.Notes, note) && takeOptional(ctx, s, part, &step, cover, l.Node) {
				l.Shown.Notes, l.coveredAt = append(l.Shown.Notes, note), time.Time{}
				return
			}
		}
	}
}

func takeOptional(ctx context.Context, s *stage.Stage, part plan.Part, step *format.Step, cover, covered session.Node) bool {
	node, err := s.FindExact(ctx, s.ExpandPrint(step.Target))
	if err != nil {
		return false
	}
	if panel, found := s.Session.Cover(ctx, cover, covered); !found || !node.IsIn(ctx, []session.Node{panel.Node}) {
		return false // it dismisses something else, or nothing
	}
	s.TakeOutOfTurn(part, step.ID)
	reached, _ := node.Click(ctx, session.Press{}) // one that is itself covered is not what is in the way
	return reached
}
