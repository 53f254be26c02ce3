package explain

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/detour"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/replay/stage"
	"edgepilot/scenarios/internal/replay/verify"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

// A run answers no question that the recording was not asked: "Are you sure?" and "Charge it again?" look alike to a program.

// maxAnswers is how many of a question's controls a failure lists.
const maxAnswers = 5

// newQuestion returns what the page shows in place of a step's write, or the question that covers its element.
func (x *explainer) newQuestion(ctx context.Context, at *verify.Failure) (panel session.Panel, found bool) {
	if verify.IsStuck(at.Cause) && x.AwaitsWrite(at.Step) {
		return x.Session.NewPanel(ctx, stage.BeforeWrite)
	}
	if timedOut, is := errors.AsType[*perform.TimedOut](at.Cause); is && timedOut.Cover != (session.Node{}) {
		panel, found = x.Session.Cover(ctx, timedOut.Cover, append([]session.Node{at.Locator.Node}, x.Used...)...)
	}
	return panel, found && !panel.Used && detour.Asks(panel)
}

// explainQuestion quotes a new question, if there is one, and gives the calls that add its answer.
func (x *explainer) explainQuestion(ctx context.Context, failure *report.Failure, at *verify.Failure) {
	panel, found := x.newQuestion(ctx, at)
	if !found || failure.Aborted {
		return
	}
	var controls []string
	for _, way := range panel.Ways[:min(len(panel.Ways), maxAnswers)] {
		control := way.Facts.String()
		if x.Keep {
			ref, _ := x.Session.Ref(ctx, way.Node) // one that has gone has none
			control += " [ref=" + ref + "]"
		}
		controls = append(controls, control)
	}
	quote := fmt.Sprintf("the page now shows %.300q, with %s", x.Vault.Redact(panel.Text), strings.Join(controls, ", "))
	advice := x.answerAdvice(at.Step, "click the answer")
	if !panel.Floats { // it may as well be what the page shows when it is done
		advice += " Otherwise: " + failure.Advice
	}
	failure.Quotes, failure.Changed, failure.Advice = append(failure.Quotes, quote), "page", advice
}

// answerAdvice spells out a repair by driving.
func (x *explainer) answerAdvice(failed *format.Step, answer string) string {
	part, from := x.Part, failed.ID
	if failed.Check == nil && x.Sent != nil { // it has landed, and is not sent again
		from = stage.End
		if next := x.Order[failed.ID] + 1; next < len(part.Steps) {
			from = part.Steps[next].ID
		}
	}
	if !x.Keep || x.Setup != "" {
		answer = fmt.Sprintf(`replay {"name":%q,"keep":true}; %s`, part.Name, answer)
	}
	return fmt.Sprintf(`If it is meant to ask that, add the answer as a step: %s; replay {"name":%q,"resume":true,"from":%q}; `+
		`edit_scenario {"name":%[2]q,"edits":[{"op":"accept"}]}.`, answer, part.Name, from)
}
