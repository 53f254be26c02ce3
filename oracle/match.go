package oracle

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/rule"
)

// matching pairs a run's calls with its assertions.
type matching struct {
	rule.Run
	ledger   *Ledger
	expected Expectations
	again    map[string]bool // by assertion id: a further call of it is on its way
	claimed  map[call.Key]bool
	rigour   rule.Rigour    // the guard's
	indexes  map[string]int // of the assertions, by id
}

func (l *Ledger) match(expected Expectations, f *Flow) *matching {
	m := &matching{ledger: l, expected: expected, again: map[string]bool{}, claimed: map[call.Key]bool{}, indexes: map[string]int{}}
	m.Run = rule.Run{Trace: l.trace(f), Matched: map[string]*call.Call{}}
	var reads []int
	for i := range expected.Assertions {
		a := &expected.Assertions[i]
		m.indexes[a.ID] = i
		if _, begun := m.begun(a); !begun || a.Stored != nil {
			continue
		}
		if a.Write {
			m.matchWrite(i)
		} else if reads = append(reads, i); a.Required { // a write may draw on it
			m.matchRead(a, m.afterDeadline(a))
		}
	}
	// Now that the writes are known, a read's turn ends where the next write begins.
	for _, i := range reads {
		m.matchRead(&expected.Assertions[i], m.nextWrite(i))
	}
	return m
}

// begun returns when an assertion's earliest step began, and whether it has.
func (m *matching) begun(a *Assertion) (int64, bool) {
	if at := m.StepIndex(a.Earliest); at >= 0 {
		return m.Steps[at].Seq, true
	}
	return 0, false
}

// first is the index of the first call from a Mark on.
func (m *matching) first(since int64) int {
	return sort.Search(len(m.Calls), func(i int) bool { return m.Calls[i].Seq >= since })
}

func (m *matching) matchWrite(index int) {
	a := &m.expected.Assertions[index]
	since, _ := m.begun(a)
	until := m.afterDeadline(a)
	var open []int
	for i := m.first(since); i < len(m.Calls); i++ {
		c := m.Calls[i]
		if c.Seq >= until && (a.Repeats || len(open) > 0) {
			break
		}
		if !m.claimed[c.Key] && c.Is(a.Operation) && (c.Frame != nil) == (c.Method == call.Socket) {
			open = append(open, i)
		}
	}
	if len(open) == 0 {
		return
	}
	best := len(open) - 1
	if a.Repeats {
		for _, i := range open {
			m.claimed[m.Calls[i].Key] = true
		}
	} else if len(open) > 1 { // parallel calls of one operation may leave in any order
		best = max(slices.IndexFunc(open, func(i int) bool { return m.fits(a, m.Calls[i]) }), 0)
	} else if m.fitsSibling(index, m.Calls[open[0]]) {
		return
	}
	c := m.answered(a, open[best])
	m.Matched[a.ID], m.claimed[c.Key] = c, true
}

func (m *matching) fits(a *Assertion, c *call.Call) bool {
	return len(m.CheckRequest(a, c, rule.Strict)) == 0
}

// fitsSibling reports whether a call that does not fit an assertion fits a later one of the same step.
func (m *matching) fitsSibling(index int, c *call.Call) bool {
	const nearby = 50
	a, later := &m.expected.Assertions[index], m.expected.Assertions[index+1:]
	for i := range later[:min(len(later), nearby)] {
		if other := &later[i]; other.Earliest == a.Earliest && other.Operation == a.Operation && m.fits(other, c) && !m.fits(a, c) {
			return true
		}
	}
	return false
}

// answered is the call at an index. For a message, that is with the reply of the recorded kind, or one that refuses it.
func (m *matching) answered(a *Assertion, index int) *call.Call {
	c := m.Calls[index]
	if c.Frame == nil || a.Reply == "" {
		return c
	}
	replies, byReference := call.Replies(m.Calls, index)
	isKind := func(reply *call.Call) bool { return reply.Name == a.Reply }
	fails := func(reply *call.Call) bool { return reply.Frame.Fails() }
	// By reference, any reply that states a failure is this message's. By order, it may be about something else.
	tests := []func(*call.Call) bool{func(reply *call.Call) bool { return isKind(reply) && c.Echoes(reply) }, isKind, fails}
	if byReference && slices.ContainsFunc(a.Response, func(f Field) bool { return f.Rule == NoFailure }) {
		tests = slices.Insert(tests, 0, fails)
	}
	m.again[a.ID] = !byReference
	for _, test := range tests {
		if at := slices.IndexFunc(replies, test); at >= 0 {
			return c.AnsweredBy(replies[at])
		}
	}
	return c.AnsweredBy(nil)
}

// afterDeadline is when the step after an assertion's deadline began.
func (m *matching) afterDeadline(a *Assertion) int64 {
	if at := m.StepIndex(a.Deadline); at >= 0 && at+1 < len(m.Steps) {
		return m.Steps[at+1].Seq
	}
	return math.MaxInt64
}

// nextWrite is when the first write after the read at index began.
func (m *matching) nextWrite(index int) int64 {
	for i := index + 1; i < len(m.expected.Assertions); i++ {
		a := &m.expected.Assertions[i]
		switch c := m.Matched[a.ID]; {
		case !a.Write || c == nil:
		case a.Earliest != m.expected.Assertions[index].Earliest:
			return c.Seq
		case !c.Pending():
			return c.EndSeq // they may run side by side, so only its end divides
		}
	}
	return math.MaxInt64
}

// matchRead takes the last call in the read's turn: after its write, and before the next.
func (m *matching) matchRead(a *Assertion, until int64) {
	delete(m.Matched, a.ID)
	since, _ := m.begun(a)
	if _, follows := m.indexes[a.After]; follows {
		switch write := m.Matched[a.After]; {
		case write == nil || write.Pending():
			return
		case a.Operation.Method == call.Results:
			if results := call.ResultsOf(m.Calls, write); results != nil {
				m.Matched[a.ID] = results
			}
			return
		case a.Required:
			since = max(since, write.Seq)
		default:
			since = max(since, write.EndSeq) // one that raced the write may not show it yet
		}
	}
	var last, fitting, waiting *call.Call
	for i := m.first(since); i < len(m.Calls) && m.Calls[i].Seq < until; i++ {
		c := m.Calls[i]
		if c.Write || !isCheckedRead(c) || (c.Cancelled && !c.Streamed) || !c.Is(a.Operation) {
			continue
		}
		switch c = m.answered(a, i); {
		case c.Pending(): // a long poll always has one such
			waiting = c
		case !a.Required && c.Timer != "" && last != nil && (c.BrokeDown() || c.Refused()): // a blip in a poll that nothing depends on
		case len(a.Request) > 0 && len(m.CheckRequest(a, c, rule.Plain)) == 0:
			fitting = c
		default:
			last = c
		}
	}
	if c := cmp.Or(fitting, last, waiting); c != nil {
		m.Matched[a.ID], m.again[a.ID] = c, waiting != nil
	}
}

// isCheckedRead leaves out pages, and the opening of a socket.
func isCheckedRead(c *call.Call) bool {
	return c.Kind == Fetch || (c.Kind == Stream && c.Method != call.Socket) || (c.Kind == Message && c.Method == call.Socket)
}

// assertionFor returns the assertion of a write's operation: the last that has begun, or else the first.
func (m *matching) assertionFor(c *call.Call) (found *Assertion) {
	for i := range m.expected.Assertions {
		if a := &m.expected.Assertions[i]; a.Write && c.Is(a.Operation) {
			if _, begun := m.begun(a); begun || found == nil {
				found = a
			}
		}
	}
	return found
}

func (m *matching) ignored(c *call.Call) bool { return slices.ContainsFunc(m.expected.Ignored, c.Is) }

// isWrite leaves out the messages of a scenario that was recorded without any.
func (m *matching) isWrite(c *call.Call) bool {
	return c.Write && (c.Frame == nil || m.expected.Messages)
}

// writesTo reports whether the recording wrote to a call's origin.
func (m *matching) writesTo(c *call.Call) bool {
	return slices.ContainsFunc(m.expected.Assertions, func(a Assertion) bool {
		return a.Operation.Origin == c.Origin && (a.Write || a.Required)
	})
}

// harmless reports, from the request alone, whether a write that no assertion expects is none of the flow's business.
func (m *matching) harmless(c *call.Call) bool {
	return m.ignored(c) || m.Renewals[c] || m.Unprompted(c) || (m.Foreign(c) && !m.writesTo(c) && !c.NamesRecord())
}
