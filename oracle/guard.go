package oracle

import (
	"math"
	"net/http"
	"slices"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/check"
	"edgepilot/oracle/model"
)

// Decision is the write guard's answer for a request that is being held.
type Decision struct {
	// Abort is set when the request must not leave.
	Abort bool
	// Finding is how it differs from the recording. It is nil for an aborted write that no action caused:
	// that is stopped because it cannot be vouched for, but fails no run.
	Finding *model.Finding
}

// Guard decides whether a held request or message may leave. The flow's exchanges are those that already have.
// In doubt only what the recording explains may. Otherwise all may but a write that is surely aimed at another record.
func (l *Ledger) Guard(expected model.Expectations, f *model.Flow, held *model.Exchange, inDoubt bool) (decision Decision) {
	const heldID = -1
	candidate, with := *held, *f
	candidate.ID, candidate.Seq = heldID, math.MaxInt64-1
	with.Exchanges = append(slices.Clone(f.Exchanges), &candidate)
	m := l.Match(expected, &with)
	for _, c := range m.ix.Calls[m.ix.First(candidate.Seq):] {
		if c.ID != heldID {
			continue
		}
		finding, abort := m.hold(c, inDoubt)
		if finding != nil && (inDoubt || finding.OtherRecord) {
			finding.Step, finding.Call, finding.Page = f.Steps[len(f.Steps)-1].ID, c.String(), true
			return Decision{true, finding}
		}
		decision.Abort = decision.Abort || (abort && inDoubt)
	}
	return decision
}

func (m *Match) hold(c *call.Call, inDoubt bool) (finding *model.Finding, abort bool) {
	if !c.Write {
		return m.holdRead(c), false
	}
	for i := range m.expected.Assertions {
		if a := &m.expected.Assertions[i]; a.Write && m.Met(a.ID) && m.ix.Matched[a.ID].Key == c.Key {
			return m.holdAs(*a, c, inDoubt)
		}
	}
	switch a := m.assertionFor(c); {
	case a == nil && !inDoubt:
		return nil, false
	case a == nil:
		return m.holdUnknown(c)
	case m.isRoutine(c):
		return nil, false
	case m.isUpkeep(c):
		return nil, true
	case a.Repeats && (m.Met(a.ID) || !a.Required): // it may go on with whatever has been changed since, but to the same record
		naming := *a
		naming.Partial, naming.Request = true, slices.DeleteFunc(slices.Clone(a.Request), func(sent model.Check) bool {
			return !sent.NamesOwn() && call.SegmentIndex(sent.Path) < 0 && sent.Path != "body.id"
		})
		return m.holdAs(naming, c, inDoubt)
	case !m.Met(a.ID):
		return &model.Finding{Assertion: a.ID, Expected: "it at " + a.Earliest, Seen: "it now"}, true
	default:
		return &model.Finding{Assertion: a.ID, Expected: "it as often as recorded", Seen: "it once more"}, true
	}
}

func (m *Match) holdAs(a model.Assertion, c *call.Call, inDoubt bool) (*model.Finding, bool) {
	if a.Repeats { // it may leave while its value is still being typed
		a.Request = slices.DeleteFunc(slices.Clone(a.Request), func(sent model.Check) bool {
			return slices.ContainsFunc(sent.Sources, model.Source.Typed) && call.SegmentIndex(sent.Path) < 0
		})
		a.Partial = true
	}
	pair := m.pair(&a, c)
	findings := slices.DeleteFunc(pair.CheckRequest(check.Plain), func(f model.Finding) bool { return !f.OtherRecord })
	if inDoubt {
		findings = append(pair.CheckRequest(check.Doubt), pair.Additions()...)
	}
	if len(findings) == 0 {
		return nil, false
	}
	findings[0].Assertion = a.ID
	return &findings[0], true
}

// holdRead is for the first GET of a step whose recording did nothing but one. Another address is only a changed read,
// unless the recorded one was answered as a write is.
func (m *Match) holdRead(c *call.Call) *model.Finding {
	for _, a := range m.expected.Assertions {
		if !a.Guarded || a.Earliest != m.ix.Cause(c).ID || c.Method != http.MethodGet || c.Timer != "" || m.ix.Foreign(c) {
			continue
		}
		isFirst := func(other *call.Call) bool {
			return other.Timer == "" && other.Kind == model.Fetch && !m.ix.Foreign(other)
		}
		during := m.ix.During(c)
		switch first := slices.IndexFunc(during, isFirst); {
		case first < 0 || during[first] != c:
		case m.ix.Is(c, a.Operation):
			a.Partial = true
			finding, _ := m.holdAs(a, c, true)
			return finding
		case a.Required || c.Operation().Path == a.Operation.Path:
			return &model.Finding{Expected: a.Operation.String() + " (" + a.ID + ")", Seen: "another operation"}
		}
	}
	return nil
}

// holdUnknown is for a write of an operation that no assertion expects as one.
func (m *Match) holdUnknown(c *call.Call) (*model.Finding, bool) {
	switch role := m.role(c); {
	case m.ix.MayRenew(c), m.isTolerated(c), role == call.Background && m.ix.Foreign(c) && !m.dependsOn(c.Origin) && !c.AimsAtRecord():
		return nil, false
	case role == call.Background, role != call.Own && m.ix.Roles.Unprompted(c):
		return nil, true
	}
	expected := "no write at this step"
	if a, waits := m.Awaited(); waits {
		expected = a.Operation.String() + " (" + a.ID + ")"
	}
	return &model.Finding{Expected: expected, Seen: "another operation"}, true
}

// Awaited returns the first write whose step has begun and which has not been sent.
func (m *Match) Awaited() (model.Assertion, bool) {
	for _, a := range m.expected.Assertions {
		if _, begun := m.begun(&a); a.Write && a.Required && begun && !m.Met(a.ID) {
			return a, true
		}
	}
	return model.Assertion{}, false
}
