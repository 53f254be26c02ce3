package detour

import (
	"context"
	"fmt"

	"edgepilot/fingerprint"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// Uncover closes something unknown that covers the target. used are the target, and the elements that the flow acted on before.
func (e *Explorer) Uncover(ctx context.Context, by session.Node, used ...session.Node) (step format.Step, says string, ok bool) {
	panel, found := e.Session.Cover(ctx, by, used...)
	what := e.quote(panel.Text)
	switch {
	case !found || panel.Unreadable:
		e.tried("left what covers it, as that cannot be read")
	case panel.Used:
		e.tried("left %s open, as the flow itself was in it", what)
	case statesError(panel.Text, panel.Alerts):
		e.tried("left %s open, as it states an error", what)
	case agrees.MatchString(panel.Text):
		e.tried("left %s open, as closing it would agree to something", what)
	default:
		return e.dismiss(ctx, by, panel)
	}
	return step, "", false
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
	if step = e.escape(ctx); e.leaves(ctx, by) {
		return step, fmt.Sprintf("closed %s, which covered it, with Escape", what), true
	}
	e.tried("pressed Escape on %s", what)
	return step, "", false
}

// leaves waits for an element to go out of sight.
func (e *Explorer) leaves(ctx context.Context, node session.Node) bool {
	return e.Session.Retry(ctx, 2*effectLimit, func() error {
		if state, err := node.State(ctx, ""); err == nil && state.Visible {
			return session.Waiting("it is still there")
		}
		return nil
	}) == nil
}
