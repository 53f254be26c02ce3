package oracle

import (
	"math"
	"slices"
)

// Decision is the write guard's answer for a request that is being held.
type Decision struct {
	// Abort is set when the request must not leave.
	Abort bool
	// Finding is how it differs from the recording. It is nil for an aborted write that looks like
	// telemetry: that is stopped because it cannot be vouched for, but fails no run.
	Finding *Finding
}

// Guard decides whether a held request may leave. The flow's exchanges are those that already have.
func (l *Ledger) Guard(expected Expectations, flow *Flow, held *Exchange) Decision {
	l.mu.Lock()
	defer l.mu.Unlock()
	candidate := *held
	candidate.ID, candidate.Seq = -1, math.MaxInt64-1
	with := *flow
	with.Exchanges = append(slices.Clone(flow.Exchanges), &candidate)
	m := l.match(expected, &with)
	var decision Decision
	for _, c := range m.all {
		if c.Exchange != &candidate || !c.write {
			continue
		}
		finding, abort := m.guard(c)
		if finding != nil {
			finding.Step, finding.Call, finding.Page = flow.Steps[len(flow.Steps)-1].ID, c.String(), true
			return Decision{true, finding}
		}
		decision.Abort = decision.Abort || abort
	}
	return decision
}

func (m *matching) guard(c *call) (finding *Finding, abort bool) {
	for i := range m.expected.Assertions {
		a := &m.expected.Assertions[i]
		if m.calls[a.ID] != c {
			continue
		}
		findings := m.checkRequest(a, c, true)
		if a.Repeats { // it leaves while the value is still being typed
			findings = slices.DeleteFunc(findings, func(f Finding) bool { return !f.Volatile })
		}
		if len(findings) == 0 {
			return nil, false
		}
		findings[0].Assertion = a.ID
		return &findings[0], true
	}
	if a := m.assertionFor(c); a != nil {
		if (a.Repeats && m.calls[a.ID] != nil) || c.Timer == Interval || (m.ignored(c) && m.flow.unprompted(c)) {
			return nil, false
		}
		if m.calls[a.ID] == nil {
			return &Finding{Assertion: a.ID, Expected: "it at " + a.Earliest, Seen: "it now"}, true
		}
		return &Finding{Assertion: a.ID, Expected: "it as often as recorded", Seen: "it once more"}, true
	}
	if _, mayRenew := m.renewals[c]; mayRenew || m.ignored(c) {
		return nil, false
	}
	if m.harmless(c) {
		// An action's own write may come late, as after an "Undo" toast.
		return nil, c.Timer == Timeout && c.Kind == Fetch && !m.flow.foreign(c) && m.flow.Steps[m.flow.causeAt(c.Seq)].Deed != Loads
	}
	if (m.flow.incidental(c) || m.flow.autosaves(c)) && !m.awaitsWriteLike(c) {
		return nil, true
	}
	return &Finding{Expected: m.awaited(), Seen: "another operation"}, true
}

// awaitsWriteLike reports whether a write that is still expected sends the same fields as this one.
func (m *matching) awaitsWriteLike(c *call) bool {
	return slices.ContainsFunc(m.expected.Assertions, func(a Assertion) bool {
		return a.Write && m.calls[a.ID] == nil && len(a.Request) > 0 &&
			!slices.ContainsFunc(a.Request, func(f Field) bool { return !c.request.Get(f.Path).Exists() })
	})
}

func (m *matching) awaited() string {
	for i := range m.expected.Assertions {
		a := &m.expected.Assertions[i]
		if _, begun := m.begun(a); a.Write && begun && m.calls[a.ID] == nil {
			return a.Operation.String() + " (" + a.ID + ")"
		}
	}
	return "no write at this step"
}

// Confirms returns the assertion that would expose a wrong element at a step: a write that the step
// causes, or one that carries what it typed or chose. words are those of its element.
func (e Expectations) Confirms(step string, words []string, later func(step string) bool) (Assertion, bool) {
	for _, a := range e.Assertions {
		if !a.Write && !a.Required {
			continue
		}
		carries := slices.ContainsFunc(a.Request, func(f Field) bool {
			return f.Step == step || slices.Contains(f.Or, step) || (f.Value != nil && later(a.Deadline) &&
				slices.ContainsFunc(words, func(word string) bool { return word != "" && slug(word) == slug(string(f.Value)) }))
		})
		if a.Earliest == step || a.Deadline == step || carries {
			return a, true
		}
	}
	return Assertion{}, false
}
