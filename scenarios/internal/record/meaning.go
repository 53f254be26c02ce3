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
	r := l.r
	page, _, _ := strings.Cut(r.Session.Current().URL(), "?")
	if l.node == (session.Node{}) && mayLeadOn(r.lastAction()) { // a later attempt would see its own note
		came, sameDocument := node.CameSince(ctx, beforeClick)
		l.isNew = came && (sameDocument || page != r.clickedAt)
	}
	l.node, l.toggle = node, ""
	if mayLeadOn(&l.step) {
		r.Session.NoteWords(beforeClick)
		r.clickedAt = page
	}
	if l.step.IsPlainClick() {
		state, _ := node.State(ctx, "") // one that has gone will not be clicked
		l.toggle = state.Toggle
	}
}

func mayLeadOn(step *format.Step) bool { return step.IsPlainClick() || step.Action == format.Hover }

// lastAction is the last step that is no check, or an empty one.
func (r *Recorder) lastAction() *format.Step {
	for i, step := range slices.Backward(r.draft.Steps) {
		if step.Check == nil {
			return &r.draft.Steps[i]
		}
	}
	return &format.Step{}
}

// noteLedOn marks the click before this step as one that led to it. One in a dialog may have uncovered it.
func (l *locator) noteLedOn() {
	last := l.r.lastAction()
	if l.node != (session.Node{}) && mayLeadOn(last) && (l.isNew || slices.Contains(last.Target.Sections, "dialog")) {
		last.Outcome.LedOn = true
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
