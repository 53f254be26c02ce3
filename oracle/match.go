package oracle

import (
	"cmp"
	"math"
	"slices"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/check"
	"edgepilot/oracle/internal/index"
	"edgepilot/oracle/model"
)

// Match is a run's calls, paired with its assertions as things stand. It is not safe for concurrent use.
type Match struct {
	ix       *index.Index
	ledger   *Ledger
	expected model.Expectations
	again    map[string]bool // by assertion id: a further call of it is on its way
	claimed  map[call.Key]bool
	indexes  map[string]int // of the assertions, by id
}

// Match pairs a run with what is expected of it.
func (l *Ledger) Match(expected model.Expectations, f *model.Flow) *Match {
	m := &Match{l.index(f), l, expected, map[string]bool{}, map[call.Key]bool{}, map[string]int{}}
	var reads []int
	for i := range expected.Assertions {
		a := &expected.Assertions[i]
		m.indexes[a.ID] = i
		if _, begun := m.begun(a); !begun || a.ReadBack {
			continue
		}
		if a.Write {
			m.matchWrite(i)
		} else {
			reads = append(reads, i)
		}
	}
	// Now that the writes are known, a read's turn ends where the next write begins.
	for _, i := range reads {
		a, until := &expected.Assertions[i], m.nextWrite(i, true)
		m.matchRead(a, until)
		if later := m.nextWrite(i, false); !m.Met(a.ID) && later > until { // an idle timer may run out just before it
			m.matchRead(a, later)
		}
	}
	return m
}

// Met reports whether an assertion's call has been made.
func (m *Match) Met(id string) bool { return m.ix.Matched[id] != nil }

// Lookup finds a value in the answer to an assertion's call.
func (m *Match) Lookup(assertion, path string) (string, bool) {
	if !m.Met(assertion) {
		return "", false
	}
	if values := index.ValuesAt(m.ix.Matched[assertion], path); len(values) > 0 {
		return values[0], true
	}
	return "", false
}

// assertion returns the one with an id, or nil.
func (m *Match) assertion(id string) *model.Assertion {
	if at, known := m.indexes[id]; known {
		return &m.expected.Assertions[at]
	}
	return nil
}

func (m *Match) pair(a *model.Assertion, c *call.Call) check.Call {
	return check.Call{Index: m.ix, Assertion: a, Call: c}
}

func (m *Match) role(c *call.Call) call.Role {
	role, _ := m.ix.Roles.Of(c)
	return role
}

// begun returns when an assertion's earliest step began, and whether it has.
func (m *Match) begun(a *model.Assertion) (int64, bool) {
	if at := m.ix.StepIndex(a.Earliest); at >= 0 {
		return m.ix.Steps[at].Seq, true
	}
	return 0, false
}

func (m *Match) matchWrite(index int) {
	a := &m.expected.Assertions[index]
	since, _ := m.begun(a)
	until := m.afterDeadline(a)
	var open []int
	for i := m.ix.First(since); i < len(m.ix.Calls); i++ {
		c := m.ix.Calls[i]
		if c.Seq >= until && (a.Repeats || len(open) > 0) {
			break
		}
		isCandidate := !m.claimed[c.Key] && m.ix.Is(c, a.Operation) && (c.Frame != nil) == (c.Method == call.Socket) &&
			c.Direct == a.Direct
		if isCandidate && !m.isUpkeep(c) && (!m.isRoutine(c) || m.fits(a, c)) {
			open = append(open, i)
		}
	}
	if len(open) == 0 {
		return
	}
	best := len(open) - 1
	if a.Repeats {
		for _, i := range open {
			m.claimed[m.ix.Calls[i].Key] = true
		}
	} else if len(open) > 1 { // parallel calls of one operation may leave in any order
		best = max(slices.IndexFunc(open, func(i int) bool { return m.fits(a, m.ix.Calls[i]) }), 0)
	} else if m.fitsSibling(index, m.ix.Calls[open[0]]) {
		return
	}
	c := m.answered(a, open[best])
	m.ix.Bind(a.ID, c, true)
	m.claimed[c.Key] = true
}

func (m *Match) fits(a *model.Assertion, c *call.Call) bool {
	return len(m.pair(a, c).CheckRequest(check.Doubt)) == 0
}

// fitsSibling reports whether a call that does not fit an assertion fits a later one of the same step.
func (m *Match) fitsSibling(index int, c *call.Call) bool {
	const nearby = 50
	a, later := &m.expected.Assertions[index], m.expected.Assertions[index+1:]
	for i := range later[:min(len(later), nearby)] {
		other := &later[i]
		if other.Write && other.Earliest == a.Earliest && other.Operation == a.Operation && m.fits(other, c) && !m.fits(a, c) {
			return true
		}
	}
	return false
}

// answered is the call at an index. For a message, that is with the reply of the recorded kind, or one that refuses it.
func (m *Match) answered(a *model.Assertion, index int) *call.Call {
	c := m.ix.Calls[index]
	mustHold := slices.ContainsFunc(a.Response, func(f model.Check) bool { return f.Rule == model.NoFailure })
	if c.Frame == nil || (a.Reply == "" && !mustHold) {
		return c
	}
	replies, byReference := call.Replies(m.ix.Calls, index)
	isKind := func(reply *call.Call) bool { return reply.Name == a.Reply }
	fails := func(reply *call.Call) bool { return reply.Frame.Fails() }
	echoes := func(reply *call.Call) bool { return isKind(reply) && c.Echoes(reply) }
	// By reference, any reply that states a failure is this message's. By order, it may be about something else, and a later
	// one of the right kind may answer the next message.
	tests := []func(*call.Call) bool{echoes, func(reply *call.Call) bool { return isKind(reply) || (mustHold && reply.Refuses()) }}
	if byReference && mustHold {
		tests = slices.Insert(tests, 0, fails)
	}
	if a.Reply != "" {
		tests = append(tests, fails)
	}
	m.again[a.ID] = !byReference
	for _, test := range tests {
		if at := slices.IndexFunc(replies, test); at >= 0 {
			return c.AnsweredBy(replies[at])
		}
	}
	if a.Reply == "" {
		return c
	}
	return c.AnsweredBy(nil)
}

// afterDeadline is when the step after an assertion's deadline began.
func (m *Match) afterDeadline(a *model.Assertion) int64 {
	if at := m.ix.StepIndex(a.Deadline); at >= 0 && at+1 < len(m.ix.Steps) {
		return m.ix.Steps[at+1].Seq
	}
	return math.MaxInt64
}

// nextWrite is when the first write after the read at index began.
func (m *Match) nextWrite(index int, alsoIdle bool) int64 {
	for i := index + 1; i < len(m.expected.Assertions); i++ {
		a := &m.expected.Assertions[i]
		switch c := m.ix.Matched[a.ID]; {
		case !a.Write || c == nil || (a.Idle && !alsoIdle):
		case a.Earliest != m.expected.Assertions[index].Earliest:
			return c.Seq
		case !c.Pending():
			return c.EndSeq // they may run side by side, so only its end divides
		}
	}
	return math.MaxInt64
}

// matchRead takes its user's last call in the read's turn: after its write, and before the next. Other users' pages read on meanwhile.
func (m *Match) matchRead(a *model.Assertion, until int64) {
	since, _ := m.begun(a)
	if _, follows := m.indexes[a.After]; follows {
		switch write := m.ix.Matched[a.After]; {
		case write == nil || write.Pending():
			return
		case a.Operation.Method == call.Results:
			if results := call.ResultsOf(m.ix.Calls, write); results != nil {
				m.ix.Matched[a.ID] = results
			}
			return
		case a.Required:
			since = max(since, write.Seq)
		default:
			since = max(since, write.EndSeq) // one that raced the write may not show it yet
		}
	}
	var last, fitting, waiting, other *call.Call
	user := m.ix.Step(a.Earliest).User
	for i := m.ix.First(since); i < len(m.ix.Calls) && m.ix.Calls[i].Seq < until; i++ {
		c := m.ix.Calls[i]
		isKind := isCheckedRead(c) || (c.Kind == model.Document && len(a.Stored) > 0 && a.Shape == nil)
		if m.claimed[c.Key] || !isKind || c.User != user || (c.Cancelled && !c.Streamed) || !m.ix.Is(c, a.Operation) {
			continue
		}
		switch c = m.answered(a, i); {
		case a.Asks != "" && c.Question() != a.Asks:
			if a.Required { // its parameters may have been renamed
				other = c
			}
		case c.Pending() && c.Timer != "" && !a.Required && len(a.Stored) == 0: // a long poll answers only when there is news
		case c.Pending():
			waiting = c
		case !a.Required && c.Timer != "" && last != nil && (c.BrokeDown() || c.Refused()): // a blip in a poll that nothing depends on
		case len(a.Request) > 0 && len(m.pair(a, c).CheckRequest(check.Plain)) == 0:
			fitting = c
		case len(a.Request) == 0 || a.Required:
			last = c
		}
	}
	if c := cmp.Or(fitting, last, waiting, other); c != nil {
		m.ix.Bind(a.ID, c, false)
		m.again[a.ID] = waiting != nil
	}
}

// isCheckedRead leaves out pages, and the opening of a socket.
func isCheckedRead(c *call.Call) bool {
	return (c.Kind == model.Fetch && !c.Direct) || (c.Kind == model.Stream && c.Method != call.Socket) ||
		(c.Kind == model.Message && c.Method == call.Socket)
}

// assertionFor returns the assertion of a write's operation: the last that has begun, or else the first.
func (m *Match) assertionFor(c *call.Call) (found *model.Assertion) {
	for i := range m.expected.Assertions {
		if a := &m.expected.Assertions[i]; a.Write && !a.Direct && m.ix.Is(c, a.Operation) {
			if _, begun := m.begun(a); begun || found == nil {
				found = a
			}
		}
	}
	return found
}

// isTolerated reports whether the recording had calls of this operation that were none of the flow's own writes.
func (m *Match) isTolerated(c *call.Call) bool { return slices.ContainsFunc(m.expected.Ignored, c.Is) }

// isRoutine reports whether a call is one that the page makes by itself, though the flow's own writes have its operation too.
func (m *Match) isRoutine(c *call.Call) bool {
	role := m.role(c)
	return ((role == call.Ambient || role == call.Background) && (m.isTolerated(c) || m.ix.Roles.IsRoutine(c))) ||
		(m.ix.Roles.IsOpaque(c) && m.isTolerated(c))
}

// isUpkeep reports whether an idle timer does to another record what one did to the flow's own in the recording.
// A used database has more for it to do, such as the toasts that earlier runs left.
func (m *Match) isUpkeep(c *call.Call) (isKnown bool) {
	for i := 0; m.ix.Roles.IsIdle(c) && i < len(m.expected.Assertions); i++ {
		if a := &m.expected.Assertions[i]; a.Idle && m.ix.Is(c, a.Operation) {
			if m.pair(a, c).IsAboutOwn() {
				return false
			}
			isKnown = true
		}
	}
	return isKnown
}
