package detour

import (
	"context"
	"fmt"

	"edgepilot/fingerprint"
	"edgepilot/scenarios/format"
	"edgepilot/session"
	"edgepilot/session/times"
)

// Uncover closes something unknown that covers the target. used are the target, and the elements that the flow acted on before.
func (e *Explorer) Uncover(ctx context.Context, by session.Node, used ...session.Node) (step format.Step, says string, ok bool) {
	panel, _ := e.Session.Cover(ctx, by, used...) // one that is not found has no words
	if why := whyStays(panel); why != "" {
		e.tried("left %s open, as %s", e.quote(panel.Text), why)
		return step, "", false
	}
	return e.dismiss(ctx, by, panel)
}

func (e *Explorer) dismiss(ctx context.Context, by session.Node, panel session.Panel) (step format.Step, says string, ok bool) {
	what := e.quote(panel.Text)
	if at := fingerprint.Closer(bare(panel.Ways, e.Redact)); at >= 0 {
		if step, err := e.press(ctx, panel.Ways[at].Node); err == nil && e.leaves(ctx, by) {
			step.Optional = true
			return step, fmt.Sprintf("closed %s, which covered it, with %s", what, step.Target.Element), true
		}
		e.tried("pressed the close control of %s", what)
	}
	step = e.escape(ctx)
	if e.leaves(ctx, by) {
		return step, fmt.Sprintf("closed %s, which covered it, with Escape", what), true
	}
	e.tried("pressed Escape on %s", what)
	return step, "", false
}

// leaves waits for an element to go out of sight.
func (e *Explorer) leaves(ctx context.Context, node session.Node) bool {
	return e.Session.Retry(ctx, 2*times.Effect, func() error {
		if state, err := node.State(ctx, ""); err == nil && state.Visible {
			return session.Waiting("it is still there")
		}
		return nil
	}) == nil
}
