package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"edgepilot/fingerprint"
	"edgepilot/oracle"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

const (
	evidenceLimit = 5 * time.Second
	maxCandidates = 5
	maxBodyShown  = 4000
	maxConsole    = 10
)

// unrunnable is a failure that says nothing about the app.
type unrunnable struct{ error }

// fail turns an error into the result's verdict, cause, advice and evidence.
func (r *Run) fail(ctx context.Context, err error) {
	failure := &report.Failure{Cause: err.Error()}
	r.result.Verdict, r.result.Failure = report.Fail, failure
	at := &stepFailure{}
	if errors.As(err, &at) {
		failure.Step, failure.Description = report.Step{Setup: r.setupName(), ID: at.step.ID}.Name(), at.step.Description
	}
	r.mu.Lock()
	if r.aborted != nil {
		err = r.aborted
	}
	r.mu.Unlock()
	switch broken := (*unrunnable)(nil); {
	case ctx.Err() != nil:
		r.result.Verdict, failure.Cause = report.Error, "it was cancelled"
		return
	case !r.session.Alive():
		r.result.Verdict, failure.Cause, failure.Advice = report.Error, session.ErrBrowserGone.Error(), "Replay again: a new browser will start."
		return
	case errors.As(err, &broken):
		r.result.Verdict = report.Error
		return
	}
	r.explain(failure, at, err)
	ctx, cancel := context.WithTimeout(ctx, evidenceLimit)
	defer cancel()
	r.gather(ctx, failure, at.locator)
}

func (r *Run) explain(failure *report.Failure, at *stepFailure, err error) {
	var (
		stopped  *aborted
		found    findings
		differs  *mismatch
		broken   *perform.Broken
		dialog   *session.Dialog
		timedOut *perform.TimedOut
	)
	if errors.As(err, &timedOut) {
		// A call that has gone wrong explains a page that is not as expected.
		all := r.performer.Ledger.Check(r.expected, r.performer.Flow(), oracle.Progress{Due: func(string) bool { return true }})
		if all = slices.DeleteFunc(all, func(f oracle.Finding) bool { return f.Exchange == 0 || f.Page }); len(all) > 0 {
			err = findings(all)
		}
	}
	if open := r.session.Dialog(); open != nil && at.step != nil && at.step.Outcome.Dialog == "" && at.step.Action != format.Dialog && !errors.As(err, &stopped) {
		err = open // whatever is missing, the page is waiting for this
	}
	failure.Cause, failure.Changed = err.Error(), "page"
	const repair = "replay with keep: true, edit_scenario retarget %s to the right element, then replay with resume: true."
	switch {
	case errors.As(err, &stopped):
		failure.Findings, failure.Call = []oracle.Finding{stopped.finding}, report.CallOf(stopped.exchange, maxBodyShown, r.Vault.Redact)
		failure.Call.Response, failure.Aborted = "aborted in the browser", true
		failure.Advice = "An element that had changed led to another write. If it was the wrong one: " + fmt.Sprintf(repair, "the step") +
			" If the write is intended: edit_scenario accept with the healed step's id, replay, then accept the API change."
	case errors.As(err, &found):
		r.explainFindings(failure, found)
	case errors.As(err, &differs):
		failure.Expected, failure.Seen, failure.Advice = differs.expected, differs.seen, "If that is intended, record this step again with edit_scenario."
		if differs.backend {
			failure.Changed, failure.Advice = "backend", "Look at the server's log."
		}
	case errors.As(err, &broken):
		part := r.parts[r.at]
		failure.Expected, failure.Seen = part.Steps[part.StepIndex(broken.Step)].Description, broken.Cause.Error()
		failure.Cause = fmt.Sprintf("%s, %s, did not hold: %s", broken.Step, failure.Expected, failure.Seen)
	case errors.As(err, &dialog):
		failure.Cause = fmt.Sprintf("a dialog that was not recorded is open: %s %q", dialog.Type, dialog.Message)
		failure.Advice = "If it is intended, add a dialog step with edit_scenario insert."
	case timedOut != nil && at.locator != nil && at.step.Target != nil && (at.locator.refused || at.step.Check == nil):
		failure.Expected, failure.Seen, failure.Advice = at.step.Target.String(), timedOut.Reason, "To repair: "+fmt.Sprintf(repair, at.step.ID)
		l := at.locator
		if (l.refused || l.element.Disabled) && !at.step.Any && at.step.Target.LookAlikes > 0 && l.expand(at.step.Target).Alternative(l.survey.Elements) >= 0 {
			failure.Advice += fmt.Sprintf(" If any of its kind would do, as for a time slot: edit_scenario set %s any true.", at.step.ID)
		}
	case timedOut != nil && at.step != nil && at.step.Check != nil:
		failure.Expected, failure.Seen = at.step.Description, timedOut.Reason
		failure.Advice = "If that is intended, change the check with edit_scenario set."
		if kind := at.step.Check.Kind; kind == "api" || kind == "backend" {
			failure.Changed = "backend"
		}
	case at.step != nil && at.step.Action == format.Navigate:
		failure.Changed, failure.Advice = "", "To run against another address, pass base_url."
	default:
		failure.Changed = ""
	}
}

func (r *Run) explainFindings(failure *report.Failure, found findings) {
	first, p := found[0], r.performer
	failure.Findings = found
	if !first.Page {
		failure.Changed = "backend"
	}
	failure.Advice = "If that is intended: edit_scenario accept."
	if first.Assertion != "" {
		failure.Advice = fmt.Sprintf("If that is intended: edit_scenario accept, or relax or remove %s.", first.Assertion)
	}
	flow := p.Flow()
	if at := slices.IndexFunc(flow.Exchanges, func(e *oracle.Exchange) bool { return e.ID == first.Exchange }); at >= 0 {
		failure.Call = report.CallOf(flow.Exchanges[at], maxBodyShown, r.Vault.Redact)
		if flow.Exchanges[at].BrokeDown() && !first.Page {
			failure.Advice = "Look at the server's log."
		}
	} else if r.sent != nil && r.sent.step.Action == format.Click {
		failure.Advice = "The click landed, and the page did not make the call: its handler may be missing, or a field invalid. " + failure.Advice
	}
	if r.setupName() == "" {
		r.result.Revised = new(p.Ledger.Revise(r.Main().Expectations, flow, found, &oracle.Names{Next: r.Main().LastIDs.Assertion}))
	}
}

// gather keeps the page as it is at the failure. What the page cannot give is left out.
func (r *Run) gather(ctx context.Context, failure *report.Failure, l *locator) {
	s := r.session
	failure.URL = s.Current().URL()
	messages, _ := s.Console()
	for _, message := range slices.DeleteFunc(messages, func(m session.Message) bool { return !m.IsError() }) {
		failure.Console = append(failure.Console[max(len(failure.Console)-maxConsole+1, 0):], message.Text)
	}
	if l != nil && l.step.Target != nil && !l.reached() {
		for i, c := range l.match.Candidates[:min(len(l.match.Candidates), maxCandidates)] {
			if !l.refused && c.Index != l.match.Index {
				continue
			}
			candidate := report.Candidate{Text: c.String(), Score: c.Score}
			node := l.survey.Nodes[c.Index]
			if place, err := node.Place(ctx, i == 0); err == nil {
				candidate.Box = fingerprint.Box{X: place.Min.X, Y: place.Min.Y, W: place.Dx(), H: place.Dy()}
			}
			if r.Keep {
				candidate.Ref, _ = s.Ref(ctx, node) // one that has gone has none
			}
			failure.Candidates = append(failure.Candidates, candidate)
		}
	}
	r.result.Screenshot, _ = s.Screenshot(ctx, session.Node{}, false, r.Vault.Holds)
	if lines, err := s.Snapshot(ctx, session.Node{}); err == nil {
		r.result.Snapshot = r.Vault.Redact(strings.Join(lines, "\n") + "\n")
	}
}

func (l *locator) reached() bool { return l.r.sent != nil && l.r.sent.locator == l }

// redact takes the secrets out of every text of the result, whichever field it is in.
func (r *Run) redact() {
	data, err := json.Marshal(r.result)
	if err != nil || !r.Vault.Holds(string(data)) {
		return
	}
	var scrub func(value gjson.Result, key string) any
	scrub = func(value gjson.Result, key string) any {
		switch {
		case key == "revised" || key == "target" || key == "to" || key == "page": // made without secrets, and to be stored as they are
		case value.IsObject():
			object := map[string]any{}
			value.ForEach(func(key, field gjson.Result) bool { object[key.Str] = scrub(field, key.Str); return true })
			return object
		case value.IsArray():
			var list []any
			value.ForEach(func(_, item gjson.Result) bool { list = append(list, scrub(item, key)); return true })
			return list
		case value.Type == gjson.String && !slices.Contains([]string{"scenario", "verdict", "started", "status", "id", "changed"}, key):
			return r.Vault.Redact(value.Str)
		}
		return json.RawMessage(value.Raw)
	}
	if data, err = json.Marshal(scrub(gjson.ParseBytes(data), "")); err == nil {
		_ = json.Unmarshal(data, r.result) // it has the shape that it had
	}
}
