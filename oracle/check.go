package oracle

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Progress says how far a run has come.
type Progress struct {
	// Due reports whether a step has ended, or is the one that is ending.
	Due func(step string) bool
	// Strict also checks what only the write guard would, to learn which values vary.
	Strict bool
	// Eager names a step of which the reads that followed a write are asked for too, as likely on their way.
	Eager string
}

// Check holds a run's traffic against what is due. Findings that more traffic may settle are Open.
func (l *Ledger) Check(expected Expectations, flow *Flow, progress Progress) []Finding {
	l.mu.Lock()
	defer l.mu.Unlock()
	m := l.match(expected, flow)
	var findings []Finding
	for i := range expected.Assertions {
		a := &expected.Assertions[i]
		if _, begun := m.begun(a); !begun || !progress.Due(a.Deadline) {
			continue
		}
		c := m.calls[a.ID]
		for _, finding := range l.checkCall(m, a, c, progress) {
			finding.Assertion, finding.Step, finding.Call = a.ID, a.Deadline, a.Operation.String()
			if c != nil {
				finding.Exchange = c.ID
				// A poll or an autosave may call again, and a refused call may be retried.
				finding.Open = finding.Open || a.Repeats || m.again[a.ID] || c.refused() || (!a.Write && a.Required)
			}
			findings = append(findings, finding)
		}
	}
	return append(findings, m.strayWrites()...)
}

func (l *Ledger) checkCall(m *matching, a *Assertion, c *call, progress Progress) []Finding {
	strict := progress.Strict
	if c == nil {
		if !a.Required && (a.Deadline != progress.Eager || a.After == "") {
			return nil
		}
		return []Finding{{Expected: "the call", Seen: "none", Page: true, Open: true}}
	}
	findings := m.checkRequest(a, c, strict)
	switch {
	case len(findings) > 0 && !strict:
		return findings
	case a.Status == 0:
		return findings
	case c.pending():
		return append(findings, Finding{Expected: "an answer", Seen: "none yet", Open: true})
	case c.Failure != "" && c.Status == 0:
		return append(findings, Finding{Expected: fmt.Sprint("status ", a.Status), Seen: c.Failure})
	case !sameStatus(a, c.status()):
		return append(findings, Finding{Expected: fmt.Sprint("status ", a.Status), Seen: strings.TrimSpace(strconv.Itoa(c.status()) + " " + excerpt(c))})
	}
	if finding := m.checkRedirect(a, c); finding != nil {
		return append(findings, *finding)
	}
	return append(findings, l.checkAnswer(m, a, c)...)
}

func sameStatus(a *Assertion, status int) bool {
	seeOther := func(code int) bool { return code == http.StatusFound || code == http.StatusSeeOther }
	return status == a.Status || (seeOther(status) && seeOther(a.Status)) ||
		(!a.Write && (status == http.StatusNotModified || a.Status == http.StatusNotModified) && max(status, a.Status) < http.StatusBadRequest)
}

func excerpt(c *call) string {
	if c.response.Exists() {
		return brief(c.response)
	}
	if landing := c.landing(); landing != "" {
		return "leading to " + landing
	}
	return ""
}

func (m *matching) checkRedirect(a *Assertion, c *call) *Finding {
	switch {
	case a.Redirect == nil:
		return nil
	case !a.Redirect.Matches(m.flow, c.landing()):
		_, rest := SplitURL(m.flow.Origins, c.landing())
		return &Finding{Expected: "a redirect to " + a.Redirect.Path, Seen: "one to " + cmp.Or(rest, "nowhere")}
	case c.Status >= http.StatusBadRequest:
		return &Finding{Expected: "a page at " + a.Redirect.Path, Seen: fmt.Sprint("status ", c.Status)}
	}
	return nil
}

type answerKey struct {
	assertion string
	call      *call
}

func (l *Ledger) checkAnswer(m *matching, a *Assertion, c *call) []Finding {
	if a.Shape == nil && !slices.ContainsFunc(a.Response, func(f Field) bool { return f.Rule != Shown }) {
		return nil
	}
	key := answerKey{a.ID, c}
	findings, known := l.answers[key]
	if known {
		return findings
	}
	if !c.response.Exists() {
		findings = []Finding{{Expected: "a JSON body", Seen: describeBody(c)}}
		l.answers[key] = findings
		return findings
	}
	for _, field := range a.Response {
		if field.Rule == NoFailure {
			if path, value := failureIn(c.response, failureDepth(a.Write || len(a.Request) > 0)); path != "" {
				findings = slices.Insert(findings, 0, Finding{Path: path, Expected: "no failure", Seen: brief(value)})
			}
		} else if want := m.violated(a, field, c, c.response, false); want != "" {
			if strings.Contains(field.Path, "#") && field.Rule != Gone {
				want = "an item with " + want
			}
			findings = append(findings, Finding{Path: field.Path, Expected: want, Seen: brief(c.response.Get(field.Path))})
		}
	}
	if a.Shape != nil {
		findings = append(findings, checkShape(a.Shape, c.response)...)
	}
	seen := map[string]bool{}
	findings = slices.DeleteFunc(findings, func(f Finding) bool {
		repeated := seen[f.Path]
		seen[f.Path] = true
		return repeated
	})
	l.answers[key] = findings
	return findings
}

func describeBody(c *call) string {
	switch {
	case c.Unread != "":
		return "a body that was not checked: " + c.Unread
	case len(c.Response) == 0:
		return "an empty one"
	}
	return fmt.Sprintf("%d bytes of %s", len(c.Response), cmp.Or(c.ResponseType, "something else"))
}

// strayWrites are the writes that the flow caused and the recording does not have.
func (m *matching) strayWrites() []Finding {
	var findings []Finding
	for _, c := range m.all {
		if !c.write || m.claimed[c] {
			continue
		}
		finding := Finding{Step: m.flow.Steps[m.flow.stepAt(c.Seq)].ID, Call: c.String(), Exchange: c.ID, Page: true}
		if a := m.assertionFor(c); a != nil {
			if a.Repeats || c.Timer == Interval || (m.ignored(c) && m.flow.unprompted(c)) {
				continue
			}
			finding.Assertion, finding.Expected, finding.Seen = a.ID, "it as often as recorded", "it once more"
			if m.calls[a.ID] == nil {
				finding.Expected, finding.Seen = "it at "+a.Earliest, "it at "+finding.Step
			}
			// Until it is answered, it may turn out to be refused.
			finding.Open = c.pending()
		} else {
			if m.harmless(c) || c.onlyRenews() || m.flow.autosaves(c) || m.flow.incidental(c) && !c.pending() {
				continue
			}
			_, mayRenew := m.renewals[c]
			finding.Expected, finding.Seen, finding.Open = "no such write", "one that the recording does not have", c.pending() || mayRenew
		}
		findings = append(findings, finding)
	}
	return findings
}

// assertionFor returns the assertion of a write's operation: one still unmatched, or else the last.
func (m *matching) assertionFor(c *call) *Assertion {
	var found *Assertion
	for i := range m.expected.Assertions {
		if a := &m.expected.Assertions[i]; a.Write && c.is(a.Operation) {
			if _, begun := m.begun(a); begun || found == nil {
				found = a
			}
		}
	}
	return found
}

func (m *matching) ignored(c *call) bool { return slices.ContainsFunc(m.expected.Ignored, c.is) }

// harmless reports, from the request alone, whether a write that no assertion expects is none of the flow's business.
func (m *matching) harmless(c *call) bool {
	usesOrigin := slices.ContainsFunc(m.expected.Assertions, func(a Assertion) bool { return a.Operation.Origin == c.origin })
	return m.ignored(c) || m.renewals[c] || m.flow.unprompted(c) || (m.flow.foreign(c) && !usesOrigin && !c.namesRecord())
}
