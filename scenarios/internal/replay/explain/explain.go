// Package explain turns what stopped a run into a cause, advice and evidence.
package explain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/replay/find"
	"edgepilot/scenarios/internal/replay/verify"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

// explainer explains a failure on one stage.
type explainer struct{ *verify.Checker }

// Place says where a run stopped.
func Place(c *verify.Checker, at *verify.Failure) *report.Failure {
	failure, step := &report.Failure{Setup: c.Setup, Cause: at.Error()}, at.Step
	if own := c.Part.StepIndex(c.Search.Step); own >= 0 && c.Search.Hurries(step.ID) { // a detour's step is in no file
		step, failure.Tried = &c.Part.Steps[own], c.Search.Tried
	}
	failure.Step, failure.Description = report.Step{Setup: c.Setup, ID: step.ID}.Name(), step.Description
	return failure
}

// Failure is Place, with why and what to do. The evidence, and what accepting would change, go into the stage's result.
func Failure(ctx context.Context, c *verify.Checker, at *verify.Failure) *report.Failure {
	ctx, cancel := context.WithTimeout(ctx, evidenceLimit)
	defer cancel()
	x, failure := &explainer{c}, Place(c, at)
	x.explain(failure, at, x.rootCause(at))
	x.explainQuestion(ctx, failure, at)
	x.explainHoldUp(failure, at)
	x.quote(ctx, failure)
	x.quoteAssets(failure)
	failure.Quotes = append(failure.Quotes, x.Session.Caveats...)
	x.gather(ctx, failure, at.Locator)
	if !at.Step.IsCleanup() { // before which they were listed
		x.Result.Unproved = append(x.Result.Unproved, report.Named(x.Setup, x.Match().Unproved(nil))...)
	}
	return failure
}

// rootCause is what best explains a failure, which may be an effect of something else.
func (x *explainer) rootCause(at *verify.Failure) error {
	if aborted := x.Guard.Aborted(); aborted != nil {
		return aborted
	}
	if open := x.Session.Dialog(); open != nil && at.Step.Outcome.Dialog == "" && at.Step.Action != format.Dialog {
		return open // whatever is missing, the page is waiting for this
	}
	if found, is := errors.AsType[verify.Findings](at.Cause); is && found[0].Page {
		if thrown := x.CheckExceptions(); thrown != nil {
			return thrown // a call that is missing, or that reports it, is its effect
		}
	}
	if _, timedOut := errors.AsType[*perform.TimedOut](at.Cause); timedOut {
		all := x.Match().Findings(oracle.Progress{})
		all = slices.DeleteFunc(all, func(f model.Finding) bool { return f.Exchange == 0 || f.Page })
		if len(all) > 0 {
			return verify.Findings(all)
		}
	}
	return at.Cause
}

const retargetAdvice = "replay with keep: true, edit_scenario retarget %s to the right element, then replay with resume: true."

func (x *explainer) explain(failure *report.Failure, at *verify.Failure, err error) {
	var (
		aborted  *guard.Aborted
		found    verify.Findings
		differs  *verify.Mismatch
		broken   *perform.Broken
		refused  *perform.Refused
		thrown   *verify.Threw
		faults   verify.Spoiled
		dialog   *session.Dialog
		timedOut *perform.TimedOut
	)
	step, l := at.Step, at.Locator
	failure.Cause = err.Error()
	switch {
	case errors.As(err, &aborted):
		x.explainAbort(failure, aborted)
	case errors.As(err, &found):
		x.explainFindings(failure, found)
	case errors.As(err, &refused):
		failure.Expected, failure.Seen, failure.Changed = refused.Expected, refused.Seen, "backend"
		failure.Advice = "If that is intended, change the request with edit_scenario set."
	case errors.As(err, &faults):
		x.explainSpoiled(failure, faults)
	case errors.As(err, &thrown):
		failure.Advice = "If it is harmless: edit_scenario accept."
		for _, each := range x.NewExceptions() {
			failure.Exceptions = append(failure.Exceptions, each.Kind)
		}
	case errors.As(err, &differs) && differs.Backend:
		failure.Expected, failure.Seen = differs.Expected, differs.Seen
		failure.Changed, failure.Advice = "backend", "Look at the server's log."
	case differs != nil:
		failure.Expected, failure.Seen, failure.Changed = differs.Expected, differs.Seen, "page"
		failure.Advice = "If that is intended: replay with keep: true, act on the page, then replay with resume: true and from."
	case errors.As(err, &broken):
		failure.Expected, failure.Seen = x.Part.Steps[x.Part.StepIndex(broken.Step)].Description, broken.Cause.Error()
		failure.Cause = fmt.Sprintf("%s, %s, did not hold: %s", broken.Step, failure.Expected, failure.Seen)
	case errors.As(err, &dialog):
		failure.Cause, failure.Changed = fmt.Sprintf("a dialog that was not recorded is open: %s %q", dialog.Type, dialog.Message), "page"
		failure.Advice = x.answerAdvice(step, `dialog {"accept":true} or false`)
	case errors.As(err, &timedOut) && l != nil && step.Target != nil && (l.Refused || step.Check == nil):
		x.explainMiss(failure, l, timedOut)
	case timedOut != nil && step.Check != nil:
		failure.Expected, failure.Seen = step.Description, timedOut.Reason
		failure.Advice = "If that is intended, change the check with edit_scenario set."
		if step.Check.IsOfCall() {
			failure.Changed = "backend"
		}
	case step.Action == format.Navigate:
		failure.Advice = "To run against another address, pass base_url."
	}
}

// explainHoldUp puts first what kept the page from going on: then neither it nor its calls need have changed.
func (x *explainer) explainHoldUp(failure *report.Failure, at *verify.Failure) {
	if failure.Aborted || !verify.IsStuck(at.Cause) {
		return
	}
	for _, e := range x.Session.Events(x.LastAction()) {
		if e.Kind == session.FieldInvalid && (x.AwaitsWrite(at.Step) || x.Sent != nil) {
			failure.Quotes = append(failure.Quotes, "the form was not sent: "+e.Text)
			failure.Changed, failure.Invalid, x.Result.Revisions = "page", e.Text, nil
			failure.Advice = "Give that field a valid value: edit_scenario set the value of its fill, " +
				"or insert one, after replay with keep: true."
			return
		}
	}
	if address := x.Fetching(); address != "" {
		failure.Changed, failure.Advice = "", fmt.Sprintf("The page is still waiting for %.200s: look at the server's log, "+
			"or pass a longer timeout_ms. %s", address, failure.Advice)
	}
}

func (x *explainer) explainMiss(failure *report.Failure, l *find.Locator, timedOut *perform.TimedOut) {
	step, print := l.Step, x.TargetOf(l.Step)
	failure.Expected, failure.Seen = step.Target.String(), timedOut.Reason
	if print.Made != "" && l.Refused && len(print.Namesakes(l.Survey.Elements)) == 0 {
		failure.Advice = "The record that this run made is not shown: the backend may not have stored it."
		return
	}
	if print.Newest != "" && l.Refused {
		failure.Advice = "No record of that name is known as new: the backend lost it, or earlier runs' look the same. " +
			"Put {{unique}} into the name, and record again."
		return
	}
	failure.Changed = "page"
	failure.Advice = "To repair: " + fmt.Sprintf(retargetAdvice, failure.Step) +
		" If the flow has changed, act on the kept page, and resume with from."
	if unproved := x.Match().Unproved(nil); step.Check != nil && len(unproved) > 0 {
		failure.Changed = ""
		failure.Advice = fmt.Sprintf("First see whether %s was stored. If it was, the page changed. %s",
			unproved[len(unproved)-1].ID, failure.Advice)
	}
	if (l.Refused || l.Element.Disabled) && !step.Any && print.LookAlikes > 0 && print.Alternative(l.Survey.Elements) >= 0 {
		failure.Advice += fmt.Sprintf(" If any of its kind would do, as for a time slot: edit_scenario set %s any true.", step.ID)
	}
}

// quote adds what the backend and the page themselves say has gone wrong.
func (x *explainer) quote(ctx context.Context, failure *report.Failure) {
	p := x.Performer
	refusals := p.Ledger.Refusals(p.Flow(), p.LastAction())
	if len(refusals) > 0 && failure.Call == nil {
		failure.Quotes, failure.Changed = append(failure.Quotes, refusals[len(refusals)-1]), ""
	}
	if x.Session.Dialog() == nil {
		for _, alert := range x.Session.Alerts(ctx) {
			failure.Quotes = append(failure.Quotes, fmt.Sprintf("the page says %q", alert))
		}
	}
	if thrown := x.NewExceptions(); len(thrown) > 0 && failure.Exceptions == nil {
		failure.Quotes = append(failure.Quotes, fmt.Sprintf("the page threw %q", thrown[0].Text))
	}
	if slices.ContainsFunc(slices.Concat(refusals, failure.Quotes, []string{failure.Seen}), oracle.TellsTaken) && !x.typedUnique() {
		failure.Changed = ""
		failure.Advice = "A value exists already, perhaps from an earlier run: put {{unique}} into it with edit_scenario set."
	}
}

func (x *explainer) typedUnique() bool {
	return slices.ContainsFunc(x.Flow().Steps, func(s model.Step) bool { return s.Unique })
}
