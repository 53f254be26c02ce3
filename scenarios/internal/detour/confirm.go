package detour

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"edgepilot/fingerprint"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// BeforeWrite is the moment before a step that writes, from which a confirmation is new.
const BeforeWrite session.Moment = "write"

// remembers is the one box that a confirmation may have without asking for anything.
var remembers = regexp.MustCompile(`(?i)(?:ask|show).* again`)

// Confirm returns the step that affirms a confirmation or review which has come up since the recorded element was pressed.
func (e *Explorer) Confirm(ctx context.Context, began fingerprint.Fingerprint) (step format.Step, says string, ok bool) {
	if dialog := e.Session.Dialog(); dialog != nil {
		return e.confirmNative(dialog, began)
	}
	panel, found := e.Session.NewPanel(ctx, BeforeWrite)
	if !found {
		return step, "", false
	}
	what, at := e.quote(panel.Text), began.Affirmer(bare(panel.Ways, e.Redact), panel.Floats)
	switch {
	case statesError(panel.Text, panel.Alerts):
		e.tried("did not go on from %s, as it states an error", what)
	case slices.ContainsFunc(panel.Ways, func(w session.Way) bool { return w.Asks && !remembers.MatchString(w.Facts.Says()) }):
		e.tried("did not go on from %s, as it asks for input", what)
	case agrees.MatchString(panel.Text):
		e.tried("did not go on from %s, as that would agree to something", what)
	case at < 0:
		e.tried("found no one control in %s that goes on with %s", what, began.Element)
	default:
		print, err := e.Harden(ctx, panel.Ways[at].Node)
		return format.Step{Action: format.Click, Target: &print}, fmt.Sprintf("it now asks %s; pressed %s", what, print.Element), err == nil
	}
	return step, "", false
}

func (e *Explorer) confirmNative(dialog *session.Dialog, began fingerprint.Fingerprint) (step format.Step, says string, ok bool) {
	what := e.quote(dialog.Message)
	switch {
	case dialog.Type != "confirm":
		e.tried("did not answer the %s %s, as it is no confirmation", dialog.Type, what)
	case statesError(dialog.Message, nil):
		e.tried("did not accept %s, as it states an error", what)
	case began.Contradicts(dialog.Message) || agrees.MatchString(dialog.Message):
		e.tried("did not accept %s, as it asks about something else", what)
	default:
		return format.Step{Action: format.Dialog, Accept: true}, fmt.Sprintf("it now asks %s; accepted that", what), true
	}
	return step, "", false
}
