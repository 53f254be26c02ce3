package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

// unrunnable is a failure that says nothing about the app.
type unrunnable struct{ error }

// fail turns an error into the result's verdict, cause, advice and evidence.
func (r *Run) fail(ctx context.Context, err error) {
	failure := &report.Failure{Cause: err.Error()}
	r.result.Verdict, r.result.Failure = report.Fail, failure
	at, isOfStep := errors.AsType[*stepFailure](err)
	if isOfStep {
		step := at.step
		if own := r.part().StepIndex(r.search.step); own >= 0 && r.search.hurries(step.ID) { // a detour's step is in no file
			step, failure.Tried = &r.part().Steps[own], r.search.tried
		}
		failure.Setup = r.setupName()
		failure.Step, failure.Description = report.Step{Setup: r.setupName(), ID: step.ID}.Name(), step.Description
	}
	_, broken := errors.AsType[*unrunnable](err)
	switch {
	case ctx.Err() != nil:
		r.result.Verdict, failure.Cause = report.Error, "it was cancelled"
	case !r.session.Alive():
		r.result.Verdict, failure.Cause = report.Error, session.ErrBrowserGone.Error()
		failure.Advice = "Replay again: a new browser will start."
	case broken || !isOfStep:
		r.result.Verdict = report.Error
	default:
		ctx, cancel := context.WithTimeout(ctx, evidenceLimit)
		defer cancel()
		r.explain(failure, at, r.rootCause(at))
		r.explainQuestion(ctx, failure, at)
		r.explainHoldUp(failure, at)
		r.quote(ctx, failure)
		r.quoteAssets(failure)
		failure.Quotes = append(failure.Quotes, r.session.Caveats...)
		r.gather(ctx, failure, at.locator)
	}
}

// rootCause is what best explains a failure, which may be an effect of something else.
func (r *Run) rootCause(at *stepFailure) error {
	if aborted := r.guard.Aborted(); aborted != nil {
		return aborted
	}
	if open := r.session.Dialog(); open != nil && at.step.Outcome.Dialog == "" && at.step.Action != format.Dialog {
		return open // whatever is missing, the page is waiting for this
	}
	if found, is := errors.AsType[findings](at.cause); is && found[0].Page {
		if thrown := r.checkExceptions(); thrown != nil {
			return thrown // a call that is missing, or that reports it, is its effect
		}
	}
	if _, timedOut := errors.AsType[*perform.TimedOut](at.cause); timedOut {
		all := r.match().Findings(oracle.Progress{})
		if all = slices.DeleteFunc(all, func(f model.Finding) bool { return f.Exchange == 0 || f.Page }); len(all) > 0 {
			return findings(all)
		}
	}
	return at.cause
}

const retargetAdvice = "replay with keep: true, edit_scenario retarget %s to the right element, then replay with resume: true."

func (r *Run) explain(failure *report.Failure, at *stepFailure, err error) {
	var (
		aborted  *guard.Aborted
		found    findings
		differs  *mismatch
		broken   *perform.Broken
		refused  *perform.Refused
		thrown   *threw
		faults   spoiled
		dialog   *session.Dialog
		timedOut *perform.TimedOut
	)
	step, l := at.step, at.locator
	failure.Cause = err.Error()
	switch {
	case errors.As(err, &aborted):
		r.explainAbort(failure, aborted)
	case errors.As(err, &found):
		r.explainFindings(failure, found)
	case errors.As(err, &refused):
		failure.Expected, failure.Seen, failure.Changed = refused.Expected, refused.Seen, "backend"
		failure.Advice = "If that is intended, change the request with edit_scenario set."
	case errors.As(err, &faults):
		r.explainSpoiled(failure, faults)
	case errors.As(err, &thrown):
		failure.Advice = "If it is harmless: edit_scenario accept."
		for _, each := range r.newExceptions() {
			failure.Exceptions = append(failure.Exceptions, each.Kind)
		}
	case errors.As(err, &differs) && differs.backend:
		failure.Expected, failure.Seen = differs.expected, differs.seen
		failure.Changed, failure.Advice = "backend", "Look at the server's log."
	case differs != nil:
		failure.Expected, failure.Seen, failure.Changed = differs.expected, differs.seen, "page"
		failure.Advice = "If that is intended: replay with keep: true, act on the page, then replay with resume: true and from."
	case errors.As(err, &broken):
		failure.Expected, failure.Seen = r.part().Steps[r.part().StepIndex(broken.Step)].Description, broken.Cause.Error()
		failure.Cause = fmt.Sprintf("%s, %s, did not hold: %s", broken.Step, failure.Expected, failure.Seen)
	case errors.As(err, &dialog):
		failure.Cause, failure.Changed = fmt.Sprintf("a dialog that was not recorded is open: %s %q", dialog.Type, dialog.Message), "page"
		failure.Advice = r.answerAdvice(step, `dialog {"accept":true} or false`)
	case errors.As(err, &timedOut) && l != nil && step.Target != nil && (l.refused || step.Check == nil):
		r.explainMiss(failure, l, timedOut)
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
func (r *Run) explainHoldUp(failure *report.Failure, at *stepFailure) {
	if failure.Aborted || !isStuck(at.cause) {
		return
	}
	for _, e := range r.session.Events(r.performer.LastAction()) {
		if e.Kind == session.FieldInvalid && (r.awaitsWrite(at.step) || r.sent != nil) {
			failure.Quotes = append(failure.Quotes, "the form was not sent: "+e.Text)
			failure.Changed, failure.Invalid, r.result.Revisions = "page", e.Text, nil
			failure.Advice = "Give that field a valid value: edit_scenario set the value of its fill, " +
				"or insert one, after replay with keep: true."
			return
		}
	}
	if address := r.performer.Fetching(); address != "" {
		failure.Changed, failure.Advice = "", fmt.Sprintf("The page is still waiting for %.200s: look at the server's log, "+
			"or pass a longer timeout_ms. If that is meant to stay open: %s", address, failure.Advice)
	}
}

func (r *Run) explainMiss(failure *report.Failure, l *locator, timedOut *perform.TimedOut) {
	step, print := l.step, r.targetOf(l.step)
	failure.Expected, failure.Seen = step.Target.String(), timedOut.Reason
	if print.Made != "" && l.refused && len(print.Namesakes(l.survey.Elements)) == 0 {
		failure.Advice = "The record that this run made is not shown: the backend may not have stored it."
		return
	}
	if print.Newest != "" && l.refused {
		failure.Advice = "No record of that name is known as new: the backend lost it, or earlier runs' look the same. " +
			"Put {{unique}} into the name, and record again."
		return
	}
	failure.Changed = "page"
	failure.Advice = "To repair: " + fmt.Sprintf(retargetAdvice, failure.Step) +
		" If the flow has changed, act on the kept page, and resume with from."
	if (l.refused || l.element.Disabled) && !step.Any && print.LookAlikes > 0 && print.Alternative(l.survey.Elements) >= 0 {
		failure.Advice += fmt.Sprintf(" If any of its kind would do, as for a time slot: edit_scenario set %s any true.", step.ID)
	}
}

func (r *Run) explainAbort(failure *report.Failure, aborted *guard.Aborted) {
	finding, held := aborted.Finding, *aborted.Exchange
	failure.Findings, failure.Call = []model.Finding{finding}, report.CallOf(&held, maxBodyShown, r.Vault.Redact)
	failure.Call.Response, failure.Aborted = "aborted in the browser", true
	if aborted.Fenced {
		failure.Advice = "The app at the new address still calls, links or redirects to the old one: point its own settings elsewhere too."
		return
	}
	healed := slices.IndexFunc(r.result.Steps, func(s report.Step) bool { return s.Heal != nil })
	if healed >= 0 {
		failure.Changed = "page"
		failure.Advice = "A step that had changed led to another write. If its element was the wrong one: " +
			fmt.Sprintf(retargetAdvice, r.result.Steps[healed].Name()) + " "
	}
	if r.setupName() != "" {
		failure.Advice += "If the write is intended, replay " + r.setupName() + " by itself, and accept it there."
		return
	}
	if r.revise(&held, failure.Findings) {
		failure.Advice += fmt.Sprintf("If the write is intended: edit_scenario accept with the id %s, then replay.", failure.Step)
	}
}

// revise notes what accepting the findings would do, and reports whether that is anything. held is a write that did not leave.
func (r *Run) revise(held *model.Exchange, found []model.Finding) bool {
	names := &oracle.Names{Next: r.part().LastIDs.Assertion}
	r.result.Revisions = append(r.performer.Ledger.Revise(r.part().Expectations, r.Flow(), held, found, names), r.reviseRows(found)...)
	return len(r.result.Revisions) > 0
}

// bases say how a check came about.
var bases = map[string]string{
	"":                     "guessed from one recording",
	string(model.Measured): "measured",
	string(model.Written):  "written by someone",
}

// asRenamed makes one finding of a write that is missing and the one that came in its place.
func (r *Run) asRenamed(found findings) findings {
	for _, revision := range r.result.Revisions {
		at := r.part().AssertionIndex(revision.ID)
		if at < 0 || revision.Now == nil || revision.Now.Operation == r.part().Assertions[at].Operation {
			continue
		}
		isStray := func(f model.Finding) bool { return f.Assertion == "" && f.Call == revision.Now.Operation.String() }
		if stray := slices.IndexFunc(found, isStray); stray >= 0 {
			renamed := found[stray]
			renamed.Assertion, renamed.Call = revision.ID, r.part().Assertions[at].Operation.String()
			renamed.Expected, renamed.Seen = "the call", revision.Now.Operation.String()+" in its place"
			rest := slices.DeleteFunc(slices.Clone(found), func(f model.Finding) bool { return isStray(f) || f.Assertion == revision.ID })
			return append(findings{renamed}, rest...)
		}
	}
	return found
}

func (r *Run) explainFindings(failure *report.Failure, found findings) {
	first, flow := found[0], r.Flow()
	failure.Findings, failure.Changed = found, "backend"
	if first.Page {
		failure.Changed = "page"
	}
	var ways []string
	if r.revise(nil, found) {
		ways, found = append(ways, "accept"), r.asRenamed(found)
		first, failure.Findings, failure.Cause = found[0], found, found.Error()
	}
	if first.Field != "" && first.Assertion != "" {
		ways = append(ways, fmt.Sprintf("relax (all, or field %q) or remove %s", first.Path, first.Assertion))
	} else if first.Assertion != "" {
		ways = append(ways, "relax or remove "+first.Assertion)
	}
	if first.Assertion != "" {
		failure.Advice = "This check was " + bases[string(first.Basis)] + ". "
	}
	if len(ways) > 0 {
		failure.Advice += "If that is intended: edit_scenario " + strings.Join(ways, ", or ") + "."
	}
	if r.setupName() != "" {
		failure.Advice += " It is in the setup: replay " + r.setupName() + " by itself, and mend it there."
	} else if !r.Learn && !slices.ContainsFunc(found, func(f model.Finding) bool { return !f.Lesson }) {
		failure.Advice += " If it differs from run to run: replay with learn: true."
	}
	at := slices.IndexFunc(flow.Exchanges, func(e *model.Exchange) bool { return e.ID == first.Exchange })
	switch {
	case first.Lost && at < 0 && r.rows.verdict == nil:
		failure.Advice = fmt.Sprintf("It acknowledged a write that it does not show; this check was measured, by reading back. "+
			"If that read is no longer meant to show it: edit_scenario remove %s.", first.Assertion)
	case at >= 0 && first.Unanswered:
		failure.Call = report.CallOf(flow.Exchanges[at], maxBodyShown, r.Vault.Redact)
		failure.Changed, failure.Advice = "", "Its answer did not end in time: look at the server's log, or pass a longer timeout_ms."
	case at >= 0:
		failure.Call = report.CallOf(flow.Exchanges[at], maxBodyShown, r.Vault.Redact)
		if e := flow.Exchanges[at]; e.Kind != model.Message && e.BrokeDown() && !first.Page {
			failure.Advice = "Look at the server's log."
		}
	case r.sent != nil && r.sent.step.Action == format.Click && !first.Lost:
		failure.Advice = "The click landed, and the page did not make the call: " +
			"its handler may be missing, or a field invalid. " + failure.Advice
	}
}

// quote adds what the backend and the page themselves say has gone wrong.
func (r *Run) quote(ctx context.Context, failure *report.Failure) {
	p := r.performer
	refusals := p.Ledger.Refusals(p.Flow(), p.LastAction())
	if len(refusals) > 0 && failure.Call == nil {
		failure.Quotes, failure.Changed = append(failure.Quotes, refusals[len(refusals)-1]), ""
	}
	if r.session.Dialog() == nil {
		for _, alert := range r.session.Alerts(ctx) {
			failure.Quotes = append(failure.Quotes, fmt.Sprintf("the page says %q", alert))
		}
	}
	if thrown := r.newExceptions(); len(thrown) > 0 && failure.Exceptions == nil {
		failure.Quotes = append(failure.Quotes, fmt.Sprintf("the page threw %q", thrown[0].Text))
	}
	if slices.ContainsFunc(slices.Concat(refusals, failure.Quotes, []string{failure.Seen}), oracle.TellsTaken) && !r.typedUnique() {
		failure.Changed = ""
		failure.Advice = "A value exists already, perhaps from an earlier run: put {{unique}} into it with edit_scenario set."
	}
}

func (r *Run) typedUnique() bool {
	return slices.ContainsFunc(r.Flow().Steps, func(s model.Step) bool { return s.Unique })
}
