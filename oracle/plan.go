package oracle

import (
	"net/http"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/rule"
	"edgepilot/oracle/internal/value"
)

// Planning decides which calls of a recording get an assertion. The rest are listed as not checked.

func (in *inference) planAll() {
	noise := in.Background()
	var streams []*call.Call
	for i, c := range in.Calls {
		if c.Frame != nil {
			in.expected.Messages = true
		}
		if c.Frame != nil && c.Method == call.Socket && !noise[c] {
			if reply := likelyReply(in.Calls, i); reply != nil {
				c = c.AnsweredBy(reply)
			}
		}
		switch {
		case c.Method == Received:
		case c.Kind == Stream && (c.Method == call.Socket || !in.isOwnStream(c)):
			streams = append(streams, c)
			in.expected.Messages = in.expected.Messages || c.Method == call.Socket
		case noise[c]:
			in.ignore(c)
		case c.Write:
			in.planWrite(c)
		default:
			in.planRead(c)
		}
	}
	if len(streams) > 0 || in.expected.Messages {
		in.planResults()
	}
	for _, c := range streams {
		in.expected.uncheck("what comes unasked over " + in.operation(c).Path)
	}
}

func (in *inference) ignore(c *call.Call) {
	op := in.operation(c)
	if c.NamedByField() && (c.Kind == Beacon || in.Foreign(c)) {
		op.Name = "" // a tracker's events are many, and one kind of traffic
	}
	if !slices.Contains(in.expected.Ignored, op) {
		in.expected.Ignored = append(in.expected.Ignored, op)
		in.expected.uncheck("background traffic " + op.String())
	}
}

// likelyReply is the message that answers the one at an index, for all that one recording can tell, or nil.
func likelyReply(calls []*call.Call, index int) *call.Call {
	c := calls[index]
	replies, byReference := call.Replies(calls, index)
	if at := slices.IndexFunc(replies, c.Echoes); at >= 0 {
		return replies[at]
	}
	if byReference {
		// The reply that says how it went, or else the first.
		states := func(reply *call.Call) bool {
			return value.Any(reply.Answer, func(l value.Leaf) bool { return value.IsGood(l.Value.Str) })
		}
		return replies[max(slices.IndexFunc(replies, states), 0)]
	}
	// By order alone, only the very next message counts, and only if its kind never came unasked.
	next := slices.IndexFunc(calls[index+1:], func(other *call.Call) bool { return other.Frame != nil && !other.IsChatter() })
	if len(replies) == 0 || calls[index+1+next] != replies[0] {
		return nil
	}
	asked := false
	for _, earlier := range calls[:index] {
		if earlier.Frame != nil && earlier.Method == call.Socket && !earlier.IsChatter() {
			asked = true
		} else if earlier.Method == Received && earlier.Name == replies[0].Name {
			if !asked && !strings.HasPrefix(earlier.Name, "binary") {
				return nil
			}
			asked = false
		}
	}
	return replies[0]
}

func (in *inference) plan(c *call.Call) *rule.Plan {
	p := &rule.Plan{Assertion: Assertion{Operation: in.operation(c), Write: c.Write, Required: c.Write, Earliest: in.Cause(c).ID}, Call: c}
	in.Plans, in.keys[p] = append(in.Plans, p), c.Key
	return p
}

// replace makes a later call the one that the plan at an index stands for.
func (in *inference) replace(at int, c *call.Call) *rule.Plan {
	p := in.Plans[at]
	p.Call, p.Repeats = c, true
	in.Plans = append(slices.Delete(in.Plans, at, at+1), p)
	return p
}

func (in *inference) planWrite(c *call.Call) {
	if cause := in.Cause(c); cause.Deed == Types && c.Kind != Document {
		op := in.operation(c)
		for at, p := range slices.Backward(in.Plans) {
			if p.Write && p.Operation == op && p.Earliest == cause.ID && slices.Equal(p.Call.Segments, c.Segments) { // one for each key
				in.replace(at, c)
				return
			}
		}
	}
	in.plan(c).Repeats = in.Autosaves(c)
}

// planResults gives each write that is answered with a ticket the events that name it, as its real answer.
func (in *inference) planResults() {
	for at := 0; at < len(in.Plans); at++ {
		if results := call.ResultsOf(in.Calls, in.Plans[at].Call); results != nil {
			p := &rule.Plan{Assertion: in.Plans[at].Assertion, Call: results}
			p.Operation.Method, p.Write, p.Repeats = call.Results, false, false
			in.Plans, in.keys[p] = slices.Insert(in.Plans, at+1, p), results.Key
		}
	}
}

// isOwnStream reports whether an event stream answers the flow, and is not one that the page always listens to.
func (in *inference) isOwnStream(c *call.Call) bool {
	endsInItsStep := func() bool { return c.StreamEnd != 0 && in.CauseAt(c.StreamEnd) == in.CauseAt(c.Seq) }
	return in.Cause(c).Deed != Loads && (in.CarriesTyped(c) || in.asksForMade(c) || endsInItsStep())
}

// maxPlainReads keeps a page that loads a thousand things from making a scenario that nobody can review.
const maxPlainReads = 40

// planRead keeps one assertion for each read operation between two writes, for its last call.
func (in *inference) planRead(c *call.Call) {
	if !isCheckedRead(c) || c.Pending() || c.Mocked || c.Method == http.MethodOptions || (c.Failure != "" && !c.Streamed) {
		return
	}
	polls := in.pollsJob(c)
	tied := polls || c.Kind == Stream || in.asksForMade(c)
	if !tied && !in.isWorthChecking(c) {
		return
	}
	op, plain := in.operation(c), 0
	for at, p := range slices.Backward(in.Plans) {
		if p.Write && p.Call.EndedBefore(c) {
			break
		}
		if !p.Write && p.Operation == op {
			p = in.replace(at, c)
			p.Required = p.Required || polls
			return
		}
		if p.Earliest == in.Cause(c).ID {
			plain++
		}
	}
	if plain >= maxPlainReads && !tied && !in.isUsed(c) {
		in.expected.uncheck("the reads of " + in.Cause(c).ID + " past its first 40, of which the flow used nothing")
		return
	}
	in.plan(c).Required = polls || c.Streamed
}

// isUsed reports whether a write sent on an id that a read gave.
func (in *inference) isUsed(c *call.Call) bool {
	return value.Any(c.Answer, func(l value.Leaf) bool {
		sendsIt := func(later *call.Call) bool { return later.Write && later.Mentions(l.Text()) }
		return value.IsIDKey(l.Key) && slices.ContainsFunc(in.Calls, sendsIt)
	})
}

func (in *inference) isWorthChecking(c *call.Call) bool {
	prompted := in.Steps[in.StepAt(c.Seq)].Deed == Acts
	isData := (c.Answer.Exists() && c.Format == codec.Data) || (c.Unread != "" && strings.Contains(c.ResponseType, "json"))
	switch {
	case c.Timer == Interval || (c.Frame != nil && (c.Reply == "" || c.IsChatter())):
		return false
	case c.Status >= http.StatusBadRequest && !prompted:
		return false // a failure that nothing was done about, such as a session probe before signing in
	case in.Foreign(c) && len(in.ShownFields(c)) == 0 && !in.writesTo(c.Origin):
		return false
	case !isData && prompted && c.Timer == "" && !c.Answer.Exists() && len(c.Response) > 0 && !codec.IsPage(c.ResponseType):
		in.expected.uncheck("the body of " + in.operation(c).String() + ", which no codec reads")
	}
	return isData || (prompted && c.Timer == "" && c.Answer.Exists())
}

// pollsJob reports whether a read asks again about something that a write set going, and first found on its way.
func (in *inference) pollsJob(c *call.Call) bool {
	if c.Frame != nil {
		return false
	}
	first := in.Calls[slices.IndexFunc(in.Calls, c.AsksAs)]
	if first == c || len(first.Response) > call.MaxBrief {
		return false
	}
	for write := range in.WritesBefore(first) {
		return in.CauseAt(write.Call.Seq) == in.CauseAt(first.Seq) &&
			value.Any(first.Answer, func(l value.Leaf) bool {
				return !l.InList() && value.StatesOutcome(l) && value.IsPassing(l.Value.Str)
			})
	}
	return false
}

func (in *inference) writesTo(origin string) bool {
	return slices.ContainsFunc(in.Calls, func(c *call.Call) bool {
		writesThere := c.Origin == origin && c.Write && c.Kind == Fetch
		return writesThere && !flow.SaysNothing(c) && (in.CarriesTyped(c) || c.NamesRecord() || in.DependsOn(c))
	})
}

// asksForMade reports whether a read's address has an id with which an earlier write was answered.
func (in *inference) asksForMade(c *call.Call) bool {
	return c.Frame == nil && c.Sends(func(l value.Leaf) bool {
		id := l.Text()
		if isID := call.SegmentIndex(l.Path) >= 0 || (c.Streamed && !value.Weak(id)); !isID || !value.LooksLikeID(id) {
			return false
		}
		for write := range in.WritesBefore(c) {
			if value.HasToken(write.Call.ResponseText(), id) || value.HasToken(write.Call.Location, id) {
				return true
			}
		}
		return false
	})
}
