package oracle

import (
	"slices"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/check"
	"edgepilot/oracle/model"
)

// Progress says how far a run has come.
type Progress struct {
	// Due reports whether a step has ended, or is the one that is ending. Without it, all have.
	Due func(step string) bool
	// Eager names a step of which the reads that followed a write are asked for too, as likely on their way.
	Eager string
	// Note, if set, is told of the differences that fail nothing.
	Note func(model.Finding)
}

// judgement is what checking one call came to.
type judgement struct {
	call     *call.Call
	findings []model.Finding
	proved   []string // the writes that it shows stored
}

// Findings holds the run's traffic against what is due. Those that more traffic may settle are Open.
func (m *Match) Findings(progress Progress) (findings []model.Finding) {
	for i := range m.expected.Assertions {
		a := &m.expected.Assertions[i]
		if _, begun := m.begun(a); !begun || a.ReadBack || a.Direct || (progress.Due != nil && !progress.Due(a.Deadline)) {
			continue
		}
		c := m.ix.Matched[a.ID]
		found := m.judge(a).findings
		if c == nil && (a.Required || (a.Deadline == progress.Eager && a.After != "" && !a.Write)) {
			found = []model.Finding{missing(a)}
		}
		for _, finding := range found {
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
func (m *Match) isAside(a *model.Assertion, c *call.Call) bool {
	shown := len(a.Needs) > 0 || slices.ContainsFunc(a.Response, func(f model.Check) bool { return f.Rule == model.Shown })
	return !a.Write && !a.Required && !shown && m.ix.Foreign(c) && !m.dependsOn(c.Origin)
}

// dependsOn reports whether the recording wrote to an origin, or needed an answer of it.
func (m *Match) dependsOn(origin string) bool {
	return slices.ContainsFunc(m.expected.Assertions, func(a model.Assertion) bool { return a.Operation.Origin == origin && a.Required })
}

// judge checks an assertion's call. What that is held against came before it, so the judgement of one that has ended stands.
func (m *Match) judge(a *model.Assertion) judgement {
	c := m.ix.Matched[a.ID]
	known := m.ledger.recall(a.ID)
	if c == nil {
		return judgement{}
	} else if known.call == c {
		return known
	}
	pair := m.pair(a, c)
	sent := pair.CheckRequest(check.Plain)
	known = judgement{call: c, findings: slices.Concat(sent, pair.CheckAnswer())}
	if !slices.ContainsFunc(known.findings, func(f model.Finding) bool { return !f.Minor && !f.Lesson }) {
		var lost []model.Finding
		lost, known.proved = pair.CheckStored()
		known.findings = append(known.findings, lost...)
	}
	if !c.Pending() && len(sent) == 0 {
		m.ledger.remember(a.ID, known)
	}
	return known
}

// strayWrites are the writes that the flow caused and the recording does not have.
func (m *Match) strayWrites() (findings []model.Finding) {
	for _, c := range m.ix.Calls {
		if !c.Write || c.Direct || m.claimed[c.Key] {
			continue
		}
		finding := model.Finding{Step: m.ix.Steps[m.ix.StepAt(c.Seq)].ID, Call: c.String(), Exchange: c.ID, Page: true, Open: c.Pending()}
		switch a := m.assertionFor(c); {
		case a == nil && (m.isTolerated(c) || m.role(c) != call.Own):
			continue
		case a == nil:
			finding.Expected, finding.Seen = "no such write", "one that the recording does not have"
			finding.Open = finding.Open || m.ix.MayRenew(c)
		case a.Repeats || m.isRoutine(c) || m.isUpkeep(c):
			continue
		case m.ix.Matched[a.ID] == nil:
			finding.Assertion, finding.Expected, finding.Seen = a.ID, "it at "+a.Earliest, "it at "+finding.Step
		default:
			finding.Assertion, finding.Expected, finding.Seen = a.ID, "it as often as recorded", "it once more"
		}
		findings = append(findings, finding)
	}
	return findings
}

// Shown holds the page's text against the values that it must show at a step.
func (m *Match) Shown(step string, page func() string) (findings []model.Finding) {
	for i := range m.expected.Assertions {
		a := &m.expected.Assertions[i]
		if c := m.ix.Matched[a.ID]; c != nil && !c.Pending() {
			for _, finding := range m.pair(a, c).CheckShown(step, page) {
				finding.Assertion, finding.Step, finding.Call, finding.Exchange = a.ID, step, c.String(), c.ID
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// Unmeasured names the assertions whose measured values were not checked, since this run had other inputs.
func (m *Match) Unmeasured() (ids []string) {
	for i := range m.expected.Assertions {
		if a := &m.expected.Assertions[i]; m.Met(a.ID) && m.pair(a, m.ix.Matched[a.ID]).IsUnmeasured() {
			ids = append(ids, a.ID)
		}
	}
	return ids
}

// missing is the finding for a call that has not come. A write's result is the backend's to send, and not the page's.
func missing(a *model.Assertion) model.Finding {
	if a.Operation.Method == call.Results {
		return model.Finding{Expected: "the events that tell the write's result", Seen: "none", Unanswered: true, Open: true,
			Basis: a.Basis}
	}
	return model.Finding{Expected: "the call", Seen: "none", Page: true, Open: true, Basis: a.Basis, Lesson: !a.Write && a.Basis == ""}
}
