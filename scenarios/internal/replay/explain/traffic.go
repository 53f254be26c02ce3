package explain

import (
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/replay/verify"
	"edgepilot/scenarios/internal/report"
)

func (x *explainer) explainAbort(failure *report.Failure, aborted *guard.Aborted) {
	finding, held := aborted.Finding, *aborted.Exchange
	failure.Findings, failure.Call = []model.Finding{finding}, report.CallOf(&held, maxBodyShown, x.Vault.Redact)
	failure.Call.Response, failure.Aborted = "aborted in the browser", true
	if aborted.Fenced {
		failure.Advice = "The app at the new address still calls, links or redirects to the old one: point its own settings elsewhere too."
		return
	}
	healed := slices.IndexFunc(x.Result.Steps, func(s report.Step) bool { return s.Heal != nil })
	if healed >= 0 {
		failure.Changed = "page"
		failure.Advice = "A step that had changed led to another write. If its element was the wrong one: " +
			fmt.Sprintf(retargetAdvice, x.Result.Steps[healed].Name()) + " "
	}
	if x.Setup != "" {
		failure.Advice += "If the write is intended, replay " + x.Setup + " by itself, and accept it there."
		return
	}
	if x.revise(&held, failure.Findings) {
		failure.Advice += fmt.Sprintf("If the write is intended: edit_scenario accept with the id %s, then replay.", failure.Step)
	}
}

// revise notes what accepting the findings would do, and reports whether that is anything. held is a write that did not leave.
func (x *explainer) revise(held *model.Exchange, found []model.Finding) bool {
	names := &oracle.Names{Next: x.Part.LastIDs.Assertion}
	x.Result.Revisions = append(x.Ledger.Revise(x.Part.Expectations, x.Flow(), held, found, names), x.ReviseRows(found)...)
	return len(x.Result.Revisions) > 0
}

// bases say how a check came about.
var bases = map[string]string{
	"":                     "guessed from one recording",
	string(model.Measured): "measured",
	string(model.Written):  "written by someone",
}

// asRenamed makes one finding of a write that is missing and the one that came in its place.
func (x *explainer) asRenamed(found verify.Findings) verify.Findings {
	for _, revision := range x.Result.Revisions {
		at := x.Part.AssertionIndex(revision.ID)
		if at < 0 || revision.Now == nil || revision.Now.Operation == x.Part.Assertions[at].Operation {
			continue
		}
		isStray := func(f model.Finding) bool { return f.Assertion == "" && f.Call == revision.Now.Operation.String() }
		if stray := slices.IndexFunc(found, isStray); stray >= 0 {
			renamed := found[stray]
			renamed.Assertion, renamed.Call = revision.ID, x.Part.Assertions[at].Operation.String()
			renamed.Expected, renamed.Seen = "the call", revision.Now.Operation.String()+" in its place"
			rest := slices.DeleteFunc(slices.Clone(found), func(f model.Finding) bool { return isStray(f) || f.Assertion == revision.ID })
			return append(verify.Findings{renamed}, rest...)
		}
	}
	return found
}

func (x *explainer) explainFindings(failure *report.Failure, found verify.Findings) {
	first, flow := found[0], x.Flow()
	failure.Findings, failure.Changed = found, "backend"
	if first.Page {
		failure.Changed = "page"
	}
	var ways []string
	if x.revise(nil, found) {
		ways, found = append(ways, "accept"), x.asRenamed(found)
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
	if x.Setup != "" {
		failure.Advice += " It is in the setup: replay " + x.Setup + " by itself, and mend it there."
	} else if !x.Learn && !slices.ContainsFunc(found, func(f model.Finding) bool { return !f.Lesson }) {
		failure.Advice += " If it differs from run to run: replay with learn: true."
	}
	at := slices.IndexFunc(flow.Exchanges, func(e *model.Exchange) bool { return e.ID == first.Exchange })
	switch {
	case first.Lost && x.Rows == nil:
		if at >= 0 {
			failure.Call = report.CallOf(flow.Exchanges[at], maxBodyShown, x.Vault.Redact)
		}
		failure.Advice = fmt.Sprintf("It acknowledged a write that it does not show; this check was %s. Look at the server's log. "+
			"Only if that read is no longer meant to show it: edit_scenario remove %s.", bases[string(first.Basis)], first.Assertion)
	case first.Unanswered:
		if at >= 0 {
			failure.Call = report.CallOf(flow.Exchanges[at], maxBodyShown, x.Vault.Redact)
		}
		failure.Changed, failure.Advice = "", "Its answer did not end in time: look at the server's log, or pass a longer timeout_ms."
	case at >= 0:
		failure.Call = report.CallOf(flow.Exchanges[at], maxBodyShown, x.Vault.Redact)
		if e := flow.Exchanges[at]; e.Kind != model.Message && e.BrokeDown() && !first.Page {
			failure.Advice = "Look at the server's log."
		}
	case x.Sent != nil && x.Sent.Step.Action == format.Click && !first.Lost:
		failure.Advice = "The click landed, and the page did not make the call: " +
			"its handler may be missing, or a field invalid. " + failure.Advice
	}
}
