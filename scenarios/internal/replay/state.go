package replay

import (
	"context"
	"errors"
	"slices"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// A click on a control with a state means the state that it led to.

var errStateHolds = errors.New("its state holds already")

// wantedState is the one that the step stands for, or nothing. A section that also leads to a page is clicked for that.
func (l *locator) wantedState() string {
	if outcome := l.step.Outcome; l.step.IsPlainClick() && (outcome.Page == nil || !strings.HasPrefix(outcome.State, "expanded")) {
		return outcome.State
	}
	writes := func(a model.Assertion) bool { return a.Write && a.Earliest == l.step.ID && a.Deadline == l.step.ID }
	if text := l.step.Text(); l.step.Action == format.Fill && (text == "true" || text == "false") &&
		slices.ContainsFunc(l.r.expected.Assertions, writes) {
		return "checked=" + text
	}
	return ""
}

// compareStates reports whether a state is the wanted one, and whether it is of its kind: a box may have become a toggle button.
func compareStates(wanted, now string) (holds, comparable bool) {
	wantedKind, wantedValue, _ := strings.Cut(wanted, "=")
	kind, value, _ := strings.Cut(now, "=")
	comparable = wanted != "" && now != "" && (wantedKind == "expanded") == (kind == "expanded")
	return comparable && wantedValue == value, comparable
}

func (l *locator) stateHolds(ctx context.Context, node session.Node) bool {
	if l.wantedState() == "" {
		return false
	}
	state, _ := node.State(ctx, "") // one that has gone is found anew
	holds, _ := compareStates(l.wantedState(), state.Toggle)
	return holds
}

// reachedState reports whether the click has had its effect. A control that has gone, or has no state now, cannot tell.
func (l *locator) reachedState(ctx context.Context) bool {
	if l.wantedState() == "" || l.stateReached {
		return true
	}
	state, _ := l.node.State(ctx, "")
	holds, comparable := compareStates(l.wantedState(), state.Toggle)
	l.state, l.stateReached = state.Toggle, holds || !comparable
	return l.stateReached
}
