package oracle

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// matching pairs a run's calls with its assertions.
type matching struct {
	flow     *Flow
	expected Expectations
	all      []*call
	renewals map[*call]bool
	calls    map[string]*call // by assertion id
	again    map[string]bool  // by assertion id: a further call of it is on its way
	claimed  map[*call]bool
}

func (l *Ledger) match(expected Expectations, flow *Flow) *matching {
	m := &matching{flow: flow, expected: expected, calls: map[string]*call{}, again: map[string]bool{}, claimed: map[*call]bool{}}
	m.all, m.renewals = withoutRetried(flow, l.calls(flow))
	for i := range expected.Assertions {
		if a := &expected.Assertions[i]; a.Write {
			m.matchWrite(a)
		} else {
			m.matchRead(a, math.MaxInt64)
		}
	}
	// Now that the writes are known, a read's turn ends where the next write begins.
	for i := range expected.Assertions {
		if a := &expected.Assertions[i]; !a.Write {
			m.matchRead(a, m.nextWrite(i))
		}
	}
	return m
}

// begun returns when an assertion's earliest step began, and whether it has.
func (m *matching) begun(a *Assertion) (int64, bool) {
	if at := m.flow.stepIndex(a.Earliest); at >= 0 {
		return m.flow.Steps[at].Seq, true
	}
	return 0, false
}

func (m *matching) matchWrite(a *Assertion) {
	since, begun := m.begun(a)
	if !begun {
		return
	}
	open := slices.DeleteFunc(slices.Clone(m.all), func(c *call) bool { return m.claimed[c] || c.Seq < since || !c.is(a.Operation) })
	if a.Repeats {
		until := m.afterDeadline(a)
		open = slices.DeleteFunc(open, func(c *call) bool { return c.Seq >= until })
		for _, c := range open {
			m.calls[a.ID], m.claimed[c] = c, true
		}
		return
	}
	if len(open) == 0 {
		return
	}
	// Parallel calls of one operation may leave in any order.
	best := max(slices.IndexFunc(open, func(c *call) bool { return len(m.checkRequest(a, c, true)) == 0 }), 0)
	if len(open) == 1 && m.fitsSibling(a, open[0]) {
		return
	}
	m.calls[a.ID], m.claimed[open[best]] = open[best], true
}

// fitsSibling reports whether a call that does not fit this assertion fits a later one of the same step.
func (m *matching) fitsSibling(a *Assertion, c *call) bool {
	later := m.expected.Assertions[slices.IndexFunc(m.expected.Assertions, func(other Assertion) bool { return other.ID == a.ID })+1:]
	return slices.ContainsFunc(later, func(other Assertion) bool {
		return other.Operation == a.Operation && other.Earliest == a.Earliest && len(m.checkRequest(&other, c, true)) == 0 && len(m.checkRequest(a, c, true)) > 0
	})
}

// afterDeadline is when the step after an assertion's deadline began.
func (m *matching) afterDeadline(a *Assertion) int64 {
	if at := m.flow.stepIndex(a.Deadline); at >= 0 && at+1 < len(m.flow.Steps) {
		return m.flow.Steps[at+1].Seq
	}
	return math.MaxInt64
}

// nextWrite is when the first write after the read at index began.
func (m *matching) nextWrite(index int) int64 {
	for _, a := range m.expected.Assertions[index+1:] {
		switch c := m.calls[a.ID]; {
		case !a.Write || c == nil:
		case a.Earliest != m.expected.Assertions[index].Earliest:
			return c.Seq
		case !c.pending():
			return c.EndSeq // they may run side by side, so only its end divides
		}
	}
	return math.MaxInt64
}

// matchRead takes the last call in the read's turn: after its write, and before the next.
func (m *matching) matchRead(a *Assertion, until int64) {
	delete(m.calls, a.ID)
	since, begun := m.begun(a)
	if !begun {
		return
	}
	if slices.ContainsFunc(m.expected.Assertions, func(other Assertion) bool { return other.ID == a.After }) {
		write := m.calls[a.After]
		if write == nil || write.pending() {
			return
		}
		if a.Required {
			since = max(since, write.Seq)
		} else {
			since = max(since, write.EndSeq) // one that raced the write may not show it yet
		}
	}
	var last, fitting, waiting *call
	for _, c := range m.all {
		switch {
		case c.Seq < since || c.Seq >= until || c.write || c.Kind != Fetch || c.Cancelled || !c.is(a.Operation):
		case c.pending(): // a long poll always has one such
			waiting = c
		case !a.Required && c.Timer != "" && last != nil && (c.BrokeDown() || c.refused()): // a blip in a poll that nothing depends on
		case len(a.Request) > 0 && len(m.checkRequest(a, c, false)) == 0:
			fitting = c
		default:
			last = c
		}
	}
	if c := cmp.Or(fitting, last, waiting); c != nil {
		m.calls[a.ID], m.again[a.ID] = c, waiting != nil
	}
}

// source finds a value in the answer to an assertion's call.
func (m *matching) source(assertion, path string) gjson.Result {
	c := m.calls[assertion]
	if c == nil {
		return gjson.Result{}
	}
	if index, ok := strings.CutPrefix(path, redirectPath); ok {
		_, rest := SplitURL(m.flow.Origins, c.landing())
		if _, err := strconv.Atoi(index); err != nil {
			return gjson.Result{}
		}
		return gjson.Parse(mustJSON(segmentsOf(rest))).Get(index)
	}
	// Where replay chose another member of a group, the list's item is that one.
	for _, step := range m.flow.Steps {
		for i, recorded := range step.Instead {
			if i < len(step.Words) {
				path = strings.Replace(path, "=="+mustJSON(recorded)+")", "=="+mustJSON(step.Words[i])+")", 1)
			}
		}
	}
	return c.response.Get(path)
}

// typed returns the forms of the values that these steps entered in this run.
func (m *matching) typed(steps ...string) []string {
	var forms []string
	for _, id := range steps {
		if at := m.flow.stepIndex(id); at >= 0 {
			forms = append(forms, m.flow.Steps[at].Typed...)
		}
	}
	return forms
}
