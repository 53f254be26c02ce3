package oracle

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

// Names gives assertions ids that never shift while a recording grows.
type Names struct {
	// Next is the number of the last id given.
	Next  int
	given map[callKey]string
}

func (n *Names) of(key callKey) string {
	if n.given == nil {
		n.given = map[callKey]string{}
	}
	if n.given[key] == "" {
		n.Next++
		n.given[key] = fmt.Sprintf("a%d", n.Next)
	}
	return n.given[key]
}

// Fresh is an id that a write of the flow made, and so differs at each run.
type Fresh struct {
	Value     string
	Assertion string
	Path      string
	Seq       int64
}

type inference struct {
	flow     *Flow
	calls    []*call
	asserted []*planned
	byCall   map[*call]*planned
	fresh    []Fresh
}

// planned is an assertion under construction.
type planned struct {
	Assertion
	c *call
}

// Infer makes the assertions of a recording, and lists the ids that it made.
func (l *Ledger) Infer(flow *Flow, names *Names) (Expectations, []Fresh) {
	l.mu.Lock()
	defer l.mu.Unlock()
	calls, renewals := withoutRetried(flow, l.calls(flow))
	in := &inference{flow: flow, calls: calls, byCall: map[*call]*planned{}}
	noise := flow.background(calls, renewals)

	var expected Expectations
	for _, c := range calls {
		switch {
		case c.Kind == Stream:
			expected.uncheck(streamNote + in.operation(c).Path)
		case noise[c]:
			if op := in.operation(c); !slices.Contains(expected.Ignored, op) {
				expected.Ignored = append(expected.Ignored, op)
				expected.uncheck("background traffic " + op.String())
			}
		case c.write:
			in.planWrite(c)
		default:
			in.planRead(c)
		}
	}
	for _, p := range in.asserted {
		p.ID = names.of(p.call)
	}
	for _, p := range in.asserted {
		in.complete(p, &expected)
	}
	for _, p := range in.asserted {
		p.Describe()
		expected.Assertions = append(expected.Assertions, p.Assertion)
	}
	return expected, in.fresh
}

const streamNote = "WebSocket or event stream messages of "

// HasStream reports whether the flow opened a stream, whose messages nothing checks.
func (e Expectations) HasStream() bool {
	return slices.ContainsFunc(e.Unchecked, func(note string) bool { return strings.HasPrefix(note, streamNote) })
}

// maxUnchecked keeps a noisy page from filling the scenario.
const maxUnchecked = 20

func (e *Expectations) uncheck(what string) {
	if len(e.Unchecked) < maxUnchecked && !slices.Contains(e.Unchecked, what) {
		e.Unchecked = append(e.Unchecked, what)
	}
}

// operation masks the segments that name a record: by their look, or by where they came from.
func (in *inference) operation(c *call) Operation {
	op := c.operation()
	parts := templateSegments(op.Path)
	for i, segment := range c.segments {
		if in.flow.isSecret(segment) || (i > 0 && in.flow.typedSegment(segment) >= 0 && in.typedBefore(segment, c)) || (i > 0 && in.madeEarlier(segment, c)) {
			parts[i] = anyID
		}
	}
	op.Path = "/" + strings.Join(parts, "/")
	return op
}

func (in *inference) typedBefore(segment string, c *call) bool {
	return in.flow.Steps[in.flow.typedSegment(segment)].Seq < c.Seq
}

func (in *inference) madeEarlier(segment string, c *call) bool {
	return slices.ContainsFunc(in.asserted, func(p *planned) bool {
		if !p.Write || p.c.Seq >= c.Seq || !strings.Contains(p.c.body(), segment) {
			return false
		}
		found := false
		walk(p.c.response, maxItems, func(l leaf) {
			isID := isIDKey(l.key) || handleKey.MatchString(l.key) || !commonWord.MatchString(segment) && !statesOutcome(l)
			found = found || (isID && l.value.Str == segment) || (linksTo(l.value.Str, c) && c.segments[len(c.segments)-1] == segment && !commonWord.MatchString(segment))
		})
		return found
	})
}

func (in *inference) plan(c *call) *planned {
	p := &planned{Assertion{Operation: in.operation(c), Write: c.write, Required: c.write, call: c.key}, c}
	p.Earliest = in.flow.Steps[in.flow.causeAt(c.Seq)].ID
	in.asserted, in.byCall[c] = append(in.asserted, p), p
	return p
}

// replace makes a later call the one that a plan stands for.
func (in *inference) replace(p *planned, c *call) {
	delete(in.byCall, p.c)
	p.c, p.Repeats, in.byCall[c] = c, true, p
	in.asserted = append(slices.DeleteFunc(in.asserted, func(other *planned) bool { return other == p }), p)
}

func (in *inference) planWrite(c *call) {
	cause := in.flow.Steps[in.flow.causeAt(c.Seq)]
	if cause.Deed == Types && c.Kind == Fetch {
		op := in.operation(c)
		for _, p := range slices.Backward(in.asserted) {
			if p.Write && p.Operation == op && p.Earliest == cause.ID && slices.Equal(p.c.segments, c.segments) { // one for each key
				in.replace(p, c)
				return
			}
		}
	}
	in.plan(c).Repeats = in.flow.autosaves(c)
}

// planRead keeps one assertion for each read operation between two writes, for its last call.
func (in *inference) planRead(c *call) {
	if c.Kind != Fetch || c.pending() || c.Failure != "" || c.Method == http.MethodOptions || !(c.response.Exists() || c.Unread != "" && strings.Contains(c.ResponseType, "json")) {
		return
	}
	tied := slices.ContainsFunc(c.segments, func(segment string) bool { return len(segment) > 0 && in.madeID(segment, c) })
	tied = tied || in.pollsJob(c)
	if !tied && (c.Timer == Interval || (in.flow.foreign(c) && len(in.shownFields(c)) == 0 && !in.writesTo(c.origin))) {
		return
	}
	if cause := in.flow.Steps[in.flow.stepAt(c.Seq)]; !tied && c.Status >= http.StatusBadRequest && cause.Deed != Acts {
		return // a failure that nothing was done about, such as a session probe before signing in
	}
	op := in.operation(c)
	for _, p := range slices.Backward(in.asserted) {
		if p.Write && p.c.EndSeq != 0 && p.c.EndSeq < c.Seq {
			break
		}
		if !p.Write && p.Operation == op {
			in.replace(p, c)
			return
		}
	}
	in.plan(c)
}

// pollsJob reports whether a read asks again about something that a write set going, and first found on its way.
func (in *inference) pollsJob(c *call) bool {
	first := in.calls[slices.IndexFunc(in.calls, c.asksAs)]
	if first == c || len(first.Response) > maxBrief || !slices.ContainsFunc(in.asserted, func(p *planned) bool {
		return p.Write && p.c.Seq < first.Seq && in.flow.causeAt(p.c.Seq) == in.flow.causeAt(first.Seq)
	}) {
		return false
	}
	passing := false
	walk(first.response, 1, func(l leaf) {
		passing = passing || (!l.inList() && statesOutcome(l) && passingWords[strings.ToLower(l.value.Str)])
	})
	return passing
}

func (in *inference) writesTo(origin string) bool {
	return slices.ContainsFunc(in.calls, func(c *call) bool { return c.origin == origin && c.write && c.Kind == Fetch && !c.saysNothing() })
}

// madeID reports whether an earlier write answered with this id.
func (in *inference) madeID(value string, c *call) bool {
	return slices.ContainsFunc(in.asserted, func(p *planned) bool {
		return p.Write && p.c.Seq < c.Seq && looksLikeID(value) && (containsToken(p.c.body(), value) || containsToken(p.c.Location, value))
	})
}

const (
	// longDelay is the delay from which a call gets extra time at replay.
	longDelay = 500 * time.Millisecond
	// lateEffect is how long after an action a timer's write may still be its doing, whatever came between.
	lateEffect = 2 * time.Second
)

func (in *inference) complete(p *planned, expected *Expectations) {
	c, steps := p.c, in.flow.Steps
	p.Deadline = steps[in.flow.stepAt(c.Seq)].ID // one that got no answer need only be sent
	if !c.pending() && c.Failure == "" {
		p.Deadline = steps[in.flow.stepAt(c.EndSeq)].ID
	}
	if delay := c.At.Sub(steps[in.flow.causeAt(c.Seq)].At); delay > longDelay && c.Timer != "" {
		p.DelayMS = int(min(delay, time.Minute).Round(longDelay).Milliseconds())
	}
	if !p.Write {
		for _, write := range in.asserted {
			if write.Write && write.c.EndSeq != 0 && write.c.EndSeq < c.Seq {
				p.After = write.ID
			}
		}
	}
	p.Request = in.requestFields(p)
	p.Required = p.Required || in.pollsJob(c)
	if c.RequestLost {
		expected.uncheck("the body sent by " + p.Operation.String() + ", which Chrome did not give")
	}
	if p.Write && c.Timer == Timeout {
		// A timer's write may be the late effect of any action just before it.
		for at := in.flow.stepIndex(p.Earliest) - 1; at >= 0 && c.At.Sub(steps[at].At) < lateEffect; at-- {
			if steps[at].Deed == Acts {
				p.Earliest = steps[at].ID
			}
		}
		// A debounced write may leave as soon as its first value is typed.
		for _, field := range p.Request {
			if at := in.flow.stepIndex(field.Step); at >= 0 && at < in.flow.stepIndex(p.Earliest) {
				p.Earliest = field.Step
			}
		}
	}
	if c.pending() || c.Failure != "" {
		expected.uncheck("the answer to " + p.Operation.String() + ", which never came")
		return
	}
	p.Status = c.status()
	if landing := c.landing(); landing != "" && p.Write && (c.Location == "" || !containsToken(c.body(), path.Base(landing))) {
		p.Redirect = new(PlaceOf(in.flow, landing))
	}
	if c.Unread != "" && c.Kind == Fetch {
		expected.uncheck(fmt.Sprintf("the body of %s (%s)", p.Operation, c.Unread))
	}
	if c.Local {
		expected.uncheck("whether " + p.Operation.String() + " reached the server: a service worker answered it")
	}
	in.addResponse(p)
}
