package oracle

import (
	"math"
	"slices"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/rule"
)

// Decision is the write guard's answer for a request that is being held.
type Decision struct {
	// Abort is set when the request must not leave.
	Abort bool
	// Finding is how it differs from the recording. It is nil for an aborted write that looks like
	// telemetry: that is stopped because it cannot be vouched for, but fails no run.
	Finding *Finding
}

// Guard decides whether a held request or message may leave. The flow's exchanges are those that already have.
func (l *Ledger) Guard(expected Expectations, f *Flow, held *Exchange) Decision {
	return l.guard(expected, f, held, rule.Strict)
}

// GuardRecords is Guard for a run that is in no doubt. It stops only a request that would fail the run anyway, as one for another record.
func (l *Ledger) GuardRecords(expected Expectations, f *Flow, held *Exchange) Decision {
	if decision := l.guard(expected, f, held, rule.Plain); decision.Finding != nil && decision.Finding.InRequest {
		return decision
	}
	return Decision{}
}

func (l *Ledger) guard(expected Expectations, f *Flow, held *Exchange, rigour rule.Rigour) (decision Decision) {
	l.mu.Lock()
	defer l.mu.Unlock()
	const heldID = -1
	candidate := *held
	candidate.ID, candidate.Seq = heldID, math.MaxInt64-1
	with := *f
	with.Exchanges = append(slices.Clone(f.Exchanges), &candidate)
	m := l.match(expected, &with)
	m.rigour = rigour
	for _, c := range m.Calls {
		if c.ID != heldID || !m.isWrite(c) {
			continue
		}
		finding, abort := m.guard(c)
		if finding != nil {
			finding.Step, finding.Call, finding.Page = f.Steps[len(f.Steps)-1].ID, c.String(), true
			return Decision{true, finding}
		}
		decision.Abort = decision.Abort || abort
	}
	return decision
}

func (m *matching) guard(c *call.Call) (finding *Finding, abort bool) {
	for i := range m.expected.Assertions {
		if a := &m.expected.Assertions[i]; m.Matched[a.ID] != nil && m.Matched[a.ID].Key == c.Key {
			return m.guardAs(a, c)
		}
	}
	if a := m.assertionFor(c); a != nil {
		switch sent := m.Matched[a.ID] != nil; {
		case m.isBackgroundRepeat(c) && !(a.Repeats && sent):
			return nil, false
		case !sent:
			return &Finding{Assertion: a.ID, Expected: "it at " + a.Earliest, Seen: "it now"}, true
		case a.Repeats:
			return m.guardLateRepeat(a, c)
		}
		return &Finding{Assertion: a.ID, Expected: "it as often as recorded", Seen: "it once more"}, true
	}
	if _, mayRenew := m.Renewals[c]; mayRenew || m.ignored(c) {
		return nil, false
	}
	if m.harmless(c) {
		// An action's own write may come late, as after an "Undo" toast.
		late := (c.Timer == Timeout && c.Kind == Fetch) || (c.Frame != nil && c.Timer != Interval && !c.IsChatter())
		return nil, late && !m.Foreign(c) && m.Cause(c).Deed != Loads
	}
	if (m.Incidental(c) || m.Autosaves(c)) && !m.awaitsWriteLike(c) {
		return nil, true
	}
	return &Finding{Expected: m.awaited(), Seen: "another operation"}, true
}

func (m *matching) guardAs(a *Assertion, c *call.Call) (*Finding, bool) {
	rigour := m.rigour
	if a.Repeats {
		rigour = rule.MidTyping
	}
	findings := m.CheckRequest(a, c, rigour)
	if m.rigour == rule.Plain && a.Repeats { // of a repeat, only the record that it names is certain
		names := func(f Finding) bool {
			return slices.ContainsFunc(a.Request, func(field Field) bool { return field.Path == f.Field && field.Of != "" })
		}
		findings = slices.DeleteFunc(findings, func(f Finding) bool { return !names(f) })
	}
	if len(findings) == 0 && m.Cause(c).Affirms {
		findings = m.Additions(a, c)
	}
	if len(findings) == 0 {
		return nil, false
	}
	findings[0].Assertion = a.ID
	return &findings[0], true
}

// guardLateRepeat lets an autosave go on after its step, with whatever has been changed since, but to the same record.
func (m *matching) guardLateRepeat(a *Assertion, c *call.Call) (*Finding, bool) {
	naming := *a
	named := rule.NamedBy(&rule.Plan{Assertion: *a, Call: c})
	naming.Request = slices.DeleteFunc(slices.Clone(a.Request), func(f Field) bool { return f.Of == "" && f.Path != named })
	return m.guardAs(&naming, c)
}

// awaitsWriteLike reports whether a write that is still expected sends the same fields as this one.
func (m *matching) awaitsWriteLike(c *call.Call) bool {
	return slices.ContainsFunc(m.expected.Assertions, func(a Assertion) bool {
		lacks := func(f Field) bool { return !c.Sent(f.Path).Exists() }
		return a.Write && m.Matched[a.ID] == nil && len(a.Request) > 0 && !slices.ContainsFunc(a.Request, lacks)
	})
}

// Awaited returns the first write whose step has begun and which has not been sent.
func (l *Ledger) Awaited(expected Expectations, f *Flow) (Assertion, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.match(expected, f).awaitedWrite()
}

func (m *matching) awaitedWrite() (Assertion, bool) {
	for _, a := range m.expected.Assertions {
		if _, begun := m.begun(&a); a.Write && a.Required && begun && m.Matched[a.ID] == nil {
			return a, true
		}
	}
	return Assertion{}, false
}

func (m *matching) awaited() string {
	if a, waits := m.awaitedWrite(); waits {
		return a.Operation.String() + " (" + a.ID + ")"
	}
	return "no write at this step"
}
