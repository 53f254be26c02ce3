package oracle

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/rule"
	"edgepilot/oracle/internal/value"
)

// Progress says how far a run has come.
type Progress struct {
	// Due reports whether a step has ended, or is the one that is ending.
	Due func(step string) bool
	// Strict also checks what only the write guard would, to learn which values vary.
	Strict bool
	// Eager names a step of which the reads that followed a write are asked for too, as likely on their way.
	Eager string
	// Note, if set, is told of the differences that fail nothing.
	Note func(Finding)
}

// judgement is what checking one call that has ended came to.
type judgement struct {
	call     *call.Call
	strict   bool
	findings []Finding
}

// Check holds a run's traffic against what is due. Findings that more traffic may settle are Open.
func (l *Ledger) Check(expected Expectations, f *Flow, progress Progress) (findings []Finding) {
	l.mu.Lock()
	defer l.mu.Unlock()
	m := l.match(expected, f)
	for i := range expected.Assertions {
		a := &expected.Assertions[i]
		if _, begun := m.begun(a); !begun || a.Stored != nil || !progress.Due(a.Deadline) {
			continue
		}
		c := m.Matched[a.ID]
		for _, finding := range m.judge(a, c, progress) {
			finding.Assertion, finding.Step, finding.Call = a.ID, a.Deadline, a.Operation.String()
			if c != nil {
				// A poll or an autosave may call again, and a refused call may be retried.
				mayChange := a.Repeats || m.again[a.ID] || c.Refused() || c.Streaming() || (!a.Write && a.Required)
				finding.Exchange, finding.Open = c.ID, finding.Open || mayChange
				finding.Minor = finding.Minor || m.isAside(a, c)
			}
			if !finding.Minor {
				findings = append(findings, finding)
			} else if progress.Note != nil && !finding.Unanswered {
				progress.Note(finding)
			}
		}
	}
	return append(findings, m.strayWrites()...)
}

// isAside reports whether a call is a read of another site that the flow does not depend on.
func (m *matching) isAside(a *Assertion, c *call.Call) bool {
	shown := len(a.Needs) > 0 || slices.ContainsFunc(a.Response, func(f Field) bool { return f.Rule == Shown })
	return !a.Write && !a.Required && !shown && m.Foreign(c) && !m.writesTo(c)
}

func (m *matching) judge(a *Assertion, c *call.Call, progress Progress) []Finding {
	if c == nil {
		if !a.Required && (a.Deadline != progress.Eager || a.After == "") {
			return nil
		}
		return []Finding{{Expected: "the call", Seen: "none", Page: true, Open: true, Basis: a.Basis}}
	}
	// What a call is held against came before it, so its judgement stands.
	if known := m.ledger.judged[a.ID]; known.call == c && known.strict == progress.Strict {
		return known.findings
	}
	findings := m.checkCall(a, c, progress.Strict)
	if !c.Pending() && !slices.ContainsFunc(findings, func(f Finding) bool { return f.InRequest }) {
		m.ledger.judged[a.ID] = judgement{c, progress.Strict, findings}
	}
	return findings
}

func (m *matching) checkCall(a *Assertion, c *call.Call, strict bool) []Finding {
	rigour := rule.Plain
	if strict {
		rigour = rule.Strict
	}
	findings := m.CheckRequest(a, c, rigour)
	status := Finding{Expected: fmt.Sprint("status ", a.Status), Basis: a.Basis}
	isHTTP := c.Frame == nil && c.Method != call.Results
	switch {
	case len(findings) > 0 && !strict, isHTTP && a.Status == 0, c.Frame != nil && a.Reply == "", c.Mocked:
		return findings
	case c.Pending():
		return append(findings, Finding{Expected: "an answer", Seen: "none yet", Open: true, Unanswered: true})
	case isHTTP && c.Failure != "" && c.Status == 0:
		status.Seen = c.Failure
		return append(findings, status)
	case isHTTP && !sameStatus(a, c.OwnStatus()):
		status.Seen = strings.TrimSpace(fmt.Sprint(c.OwnStatus(), " ", excerpt(c)))
		return append(findings, status)
	}
	if finding := m.checkRedirect(a, c); finding != nil {
		return append(findings, *finding)
	}
	answer := m.CheckAnswer(a, c)
	for i := range answer {
		answer[i].Unanswered = c.Streaming() && answer[i].Field != "error"
	}
	return append(findings, answer...)
}

func sameStatus(a *Assertion, status int) bool {
	seeOther := func(code int) bool { return code == http.StatusFound || code == http.StatusSeeOther }
	cached := (status == http.StatusNotModified || a.Status == http.StatusNotModified) && max(status, a.Status) < http.StatusBadRequest
	return status == a.Status || (seeOther(status) && seeOther(a.Status)) || (!a.Write && cached)
}

// excerpt is what an answer says for itself.
func excerpt(c *call.Call) string {
	switch {
	case c.Format == codec.HTML && len(c.Answer.Get(codec.PageAlerts).Array()) > 0:
		return "with the alert " + value.Brief(c.Answer.Get(codec.PageAlerts+".0"))
	case c.Landing() != "" && c.Format != codec.Data:
		return "leading to " + c.Landing()
	case c.Format == codec.HTML && c.Status >= http.StatusBadRequest:
		return value.Brief(c.Answer.Get(codec.PageText))
	case c.Answer.Exists() && c.Format != codec.HTML:
		return value.Brief(c.Answer)
	}
	return ""
}

func (m *matching) checkRedirect(a *Assertion, c *call.Call) *Finding {
	switch {
	case a.Redirect == nil:
		return nil
	case !a.Redirect.Matches(m.Flow, c.Landing()):
		_, rest := SplitURL(m.Origins, c.Landing())
		return &Finding{Expected: "a redirect to " + a.Redirect.Path, Seen: "one to " + cmp.Or(rest, "nowhere")}
	case c.Status >= http.StatusBadRequest:
		return &Finding{Expected: "a page at " + a.Redirect.Path, Seen: fmt.Sprint("status ", c.Status)}
	}
	return nil
}

// strayWrites are the writes that the flow caused and the recording does not have.
func (m *matching) strayWrites() (findings []Finding) {
	for _, c := range m.Calls {
		if !m.isWrite(c) || m.claimed[c.Key] {
			continue
		}
		finding := Finding{Step: m.Steps[m.StepAt(c.Seq)].ID, Call: c.String(), Exchange: c.ID, Page: true}
		if a := m.assertionFor(c); a != nil {
			if a.Repeats || m.isBackgroundRepeat(c) {
				continue
			}
			finding.Assertion, finding.Expected, finding.Seen = a.ID, "it as often as recorded", "it once more"
			if m.Matched[a.ID] == nil {
				finding.Expected, finding.Seen = "it at "+a.Earliest, "it at "+finding.Step
			}
			finding.Open = c.Pending() // until it is answered, it may turn out to be refused
		} else {
			aside := m.Foreign(c) && !m.writesTo(c) && !m.CarriesTyped(c)
			if m.harmless(c) || aside || flow.OnlyRenews(c) || m.Autosaves(c) || (m.Incidental(c) && !c.Pending()) {
				continue
			}
			_, mayRenew := m.Renewals[c]
			finding.Expected, finding.Seen, finding.Open = "no such write", "one that the recording does not have", c.Pending() || mayRenew
		}
		findings = append(findings, finding)
	}
	return findings
}

// isBackgroundRepeat reports whether a further call of an asserted operation is one that the page makes by itself.
func (m *matching) isBackgroundRepeat(c *call.Call) bool {
	isOpaque := c.Frame != nil && c.Frame.Format == codec.Binary && !m.CarriesTyped(c) // nothing tells it from those that are background
	return c.Timer == Interval || (m.ignored(c) && (m.Unprompted(c) || isOpaque))
}

// CheckShown holds the page's text against the values that it must show at a step.
func (l *Ledger) CheckShown(expected Expectations, f *Flow, step string, page func() string) (findings []Finding) {
	var m *matching
	for i := range expected.Assertions {
		a := &expected.Assertions[i]
		if !slices.ContainsFunc(a.Response, func(field Field) bool { return field.At == step }) {
			continue
		}
		if m == nil {
			l.mu.Lock()
			m = l.match(expected, f)
			l.mu.Unlock()
		}
		findings = append(findings, m.Run.CheckShown(a, step, page)...)
	}
	return findings
}

// Refusals quotes what the backend said where it turned down a write since a Mark, whatever was expected.
func (l *Ledger) Refusals(f *Flow, since int64) (said []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.trace(f)
	for _, c := range t.Calls {
		if !c.Write || c.Seq < since || c.Pending() || c.Mocked || t.Foreign(c) || t.Unprompted(c) {
			continue
		}
		if path, _ := value.FailureIn(c.Answer, value.OwnDepth); path != "" || c.Status >= http.StatusBadRequest {
			said = append(said, strings.TrimSpace(fmt.Sprintf("%s answered %d %s", c, c.OwnStatus(), excerpt(c))))
		}
	}
	return said
}

// Met returns the ids of the assertions whose calls have been made.
func (l *Ledger) Met(expected Expectations, f *Flow) (ids []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	m := l.match(expected, f)
	for _, a := range expected.Assertions {
		if m.Matched[a.ID] != nil {
			ids = append(ids, a.ID)
		}
	}
	return ids
}
