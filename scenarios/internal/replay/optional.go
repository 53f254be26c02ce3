package replay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"edgepilot/oracle"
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

// optionalPage returns the steps on the page that a step led to, if all of them are optional and the last led on, as on a consent page.
func optionalPage(steps []format.Step, lead int) []format.Step {
	var found []format.Step
	for i := lead + 1; steps[lead].Outcome.Page != nil && i < len(steps) && steps[i].Optional; i++ {
		if steps[i].Outcome.Page != nil {
			found = steps[lead+1 : i+1]
		}
	}
	return found
}

// isPastOptional reports whether a step has led straight to where the optional page after it did.
func (r *Run) isPastOptional(step *format.Step, address string) bool {
	return slices.ContainsFunc(optionalPage(r.part().Steps, r.order[step.ID]), func(later format.Step) bool {
		return later.Outcome.Page != nil && oracle.IsAt(*later.Outcome.Page, r.Flow(), address)
	})
}

// allowForOptionalPages loosens the checks around each: the step before it may lead past it, and so make the calls that followed it.
func (r *Run) allowForOptionalPages(s *format.Scenario) {
	for lead, step := range s.Steps {
		for _, later := range optionalPage(s.Steps, lead) {
			for i := range s.Assertions {
				switch a := &s.Assertions[i]; {
				case a.ReadBack:
				case a.Earliest == later.ID && later.Outcome.Page != nil:
					a.Earliest, a.Required = step.ID, a.Required && !slices.Contains(r.excused, later.ID)
				case a.Deadline == step.ID:
					a.Redirect = nil // where the tab ends up is checked
				}
			}
		}
	}
}
