package find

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

// ErrStateHolds is what Target fails with where there is nothing to click for.
var ErrStateHolds = errors.New("its state holds already")

// WantedState is the one that the step stands for, or nothing. A section that also leads to a page is clicked for that.
func (l *Locator) WantedState() string {
	if outcome := l.Step.Outcome; l.Step.IsPlainClick() && (outcome.Page == nil || !strings.HasPrefix(outcome.State, "expanded")) {
		return outcome.State
	}
	writes := func(a model.Assertion) bool { return a.Write && a.Earliest == l.Step.ID && a.Deadline == l.Step.ID }
	if text := l.Step.Text(); l.Step.Action == format.Fill && (text == "true" || text == "false") &&
		slices.ContainsFunc(l.stage.Expected.Assertions, writes) {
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

func (l *Locator) stateHolds(ctx context.Context, node session.Node) bool {
	if l.WantedState() == "" {
		return false
	}
	state, _ := node.State(ctx, "") // one that has gone is found anew
	holds, _ := compareStates(l.WantedState(), state.Toggle)
	return holds
}

// ReachedState reports whether the click has had its effect. A control that has gone, or has no state now, cannot tell.
func (l *Locator) ReachedState(ctx context.Context) bool {
	if l.WantedState() == "" || l.stateReached {
		return true
	}
	state, _ := l.Node.State(ctx, "")
	holds, comparable := compareStates(l.WantedState(), state.Toggle)
	l.State, l.stateReached = state.Toggle, holds || !comparable
	return l.stateReached
}
