package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/detour"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

// A run answers no question that the recording was not asked: "Are you sure?" and "Charge it again?" look alike to a program.

// beforeWrite is the moment before a step that writes.
const beforeWrite session.Moment = "write"

// maxAnswers is how many of a question's controls a failure lists.
const maxAnswers = 5

// noteBeforeWrite takes stock of the page before a step that writes, so that a question can be known as new.
func (r *Run) noteBeforeWrite(step *format.Step) {
	at := r.order[step.ID]
	mayCause := func(a model.Assertion) bool {
		return a.Write && at <= r.order[a.Deadline] && r.order[a.Earliest] <= at
	}
	if step.Deed() != model.Loads && slices.ContainsFunc(r.expected.Assertions, mayCause) {
		r.session.NoteShown(beforeWrite, false)
	}
}

// awaitsWrite reports whether the last action has landed, and the write that it caused when recorded has not come.
func (r *Run) awaitsWrite(failed *format.Step) bool {
	part := r.part()
	at := part.StepIndex(failed.ID)
	write, waits := r.match().Awaited()
	if !waits || part.ActsBetween(at, part.StepIndex(write.Deadline)) || (failed.Check == nil && r.sent == nil) {
		return false
	}
	for at > 0 && part.Steps[at].Action == format.Expect {
		at--
	}
	return part.Steps[at].Deed() != model.Loads && part.Steps[at].Deed() != model.Watches
}

// checkUnasked fails an action that has opened a dialog which no step awaits or answers.
func (r *Run) checkUnasked(action *format.Step) error {
	dialog := r.session.Dialog()
	if dialog == nil || action.Check != nil || action.Outcome.Dialog != "" {
		return nil
	}
	for _, next := range r.part().Steps[r.order[action.ID]+1:] {
		if next.Action == format.Dialog || (next.Check != nil && next.Outcome.Dialog != "") {
			return nil
		} else if next.Check == nil {
			break
		}
	}
	return dialog
}

// newQuestion returns what the page shows in place of a step's write, or the question that covers its element.
func (r *Run) newQuestion(ctx context.Context, at *stepFailure) (panel session.Panel, found bool) {
	if isStuck(at.cause) && r.awaitsWrite(at.step) {
		return r.session.NewPanel(ctx, beforeWrite)
	}
	if timedOut, is := errors.AsType[*perform.TimedOut](at.cause); is && timedOut.Cover != (session.Node{}) {
		panel, found = r.session.Cover(ctx, timedOut.Cover, append([]session.Node{at.locator.node}, r.used...)...)
	}
	return panel, found && !panel.Used && detour.Asks(panel)
}

// explainQuestion quotes a new question, if there is one, and gives the calls that add its answer.
func (r *Run) explainQuestion(ctx context.Context, failure *report.Failure, at *stepFailure) {
	panel, found := r.newQuestion(ctx, at)
	if !found || failure.Aborted {
		return
	}
	var controls []string
	for _, way := range panel.Ways[:min(len(panel.Ways), maxAnswers)] {
		control := way.Facts.String()
		if r.Keep {
			ref, _ := r.session.Ref(ctx, way.Node) // one that has gone has none
			control += " [ref=" + ref + "]"
		}
		controls = append(controls, control)
	}
	quote := fmt.Sprintf("the page now shows %.300q, with %s", r.Vault.Redact(panel.Text), strings.Join(controls, ", "))
	advice := r.answerAdvice(at.step, "click the answer")
	if !panel.Floats { // it may as well be what the page shows when it is done
		advice += " Otherwise: " + failure.Advice
	}
	failure.Quotes, failure.Changed, failure.Advice = append(failure.Quotes, quote), "page", advice
}

// answerAdvice spells out a repair by driving.
func (r *Run) answerAdvice(failed *format.Step, answer string) string {
	part, from := r.part(), failed.ID
	if failed.Check == nil && r.sent != nil { // it has landed, and is not sent again
		from = End
		if next := r.order[failed.ID] + 1; next < len(part.Steps) {
			from = part.Steps[next].ID
		}
	}
	if !r.Keep || r.setupName() != "" {
		answer = fmt.Sprintf(`replay {"name":%q,"keep":true}; %s`, part.Name, answer)
	}
	return fmt.Sprintf(`If it is meant to ask that, add the answer as a step: %s; replay {"name":%q,"resume":true,"from":%q}; `+
		`edit_scenario {"name":%[2]q,"edits":[{"op":"accept"}]}.`, answer, part.Name, from)
}
