package record

import (
	"context"
	"slices"
	"strings"

	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// What a click meant: the state that it led to, and whether it led on to the next step.

const beforeClick session.Moment = "click"

func (l *locator) noteBefore(ctx context.Context, node session.Node) {
	if l.node == (session.Node{}) { // a later attempt would see its own note
		l.wasThere = l.r.lastTargeted().Action == format.Click && !node.IsNew(ctx, beforeClick)
	}
	l.node, l.toggle = node, ""
	if l.step.Action == format.Click {
		l.r.Session.NoteShown(beforeClick, false)
	}
	if l.step.IsPlainClick() {
		state, _ := node.State(ctx, "") // one that has gone will not be clicked
		l.toggle = state.Toggle
	}
}

// lastTargeted is the last step that has an element, or an empty one.
func (r *Recorder) lastTargeted() *format.Step {
	for i, step := range slices.Backward(r.draft.Steps) {
		if step.Target != nil {
			return &r.draft.Steps[i]
		}
	}
	return &format.Step{}
}

// noteAside marks the click before this step as one that did not lead to it. One in a dialog may have uncovered it.
func (l *locator) noteAside() {
	if last := l.r.lastTargeted(); l.wasThere && !slices.Contains(last.Target.Sections, "dialog") {
		last.Outcome.Aside = true
	}
}

// noteState records the state that a click has put its control in.
func (l *locator) noteState(ctx context.Context) {
	at := l.r.draft.StepIndex(l.step.ID)
	if l.toggle == "" || at < 0 || l.r.Session.Dialog() != nil {
		return
	}
	state, err := l.node.State(ctx, "")
	if err != nil { // the page has drawn it anew
		if node, lost := l.Again(ctx); lost == nil {
			state, _ = node.State(ctx, "")
		}
	}
	kind, _, _ := strings.Cut(l.toggle, "=")
	if state.Toggle != l.toggle && strings.HasPrefix(state.Toggle, kind+"=") {
		l.r.draft.Steps[at].Outcome.State = state.Toggle
	}
}
