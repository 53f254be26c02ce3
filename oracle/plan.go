package oracle

import (
	"net/http"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/index"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Planning decides which calls of a recording get an assertion. The rest are listed as not checked.

func (in *inference) planAll() {
	var streams []*call.Call
	hasMessages := false
	for i, c := range in.ix.Calls {
		hasMessages = hasMessages || c.Frame != nil
		if c.Frame != nil && c.Method == call.Socket && !c.IsChatter() {
			if reply := likelyReply(in.ix.Calls, i); reply != nil {
				c = c.AnsweredBy(reply)
			}
		}
		switch {
		case c.Method == model.Received, c.Direct && !c.Write:
		case c.Kind == model.Stream && (c.Method == call.Socket || !in.isOwnStream(c)):
			streams = append(streams, c)
		case c.Write:
			in.planWrite(in.ix.Calls[i], c)
		case in.ix.LeadsBack(c):
			link := *c
			link.Write = true
			in.planWrite(&link, &link)
		default:
			in.planRead(c)
		}
	}
	if len(streams) > 0 || hasMessages {
		in.planResults()
	}
	for _, c := range streams {
		in.uncheck("what comes unasked over %s", in.ix.Operation(c).Path)
	}
}

func (in *inference) ignore(c *call.Call) {
	op := in.ix.Operation(c)
	if c.NamedByField() && (c.Kind == model.Beacon || in.ix.Foreign(c)) {
		op.Name = "" // a tracker's events are many, and one kind of traffic
	}
	if !slices.Contains(in.expected.Ignored, op) {
		in.expected.Ignored = append(in.expected.Ignored, op)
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
		} else if earlier.Method == model.Received && earlier.Name == replies[0].Name {
			if !asked && !strings.HasPrefix(earlier.Name, "binary") {
				return nil
			}
			asked = false
		}
	}
	return replies[0]
}

// add plans an assertion. A page that is only loaded gets its id once it turns out to show a write.
func (in *inference) add(c *call.Call, isWrite bool) *plan {
	p := &plan{model.Assertion{Operation: in.ix.Operation(c), Write: isWrite, Earliest: in.ix.Cause(c).ID}, c}
	if !isWrite {
		p.Earliest = in.ix.OwnCause(c).ID // which tells a run whose read it is
	}
	if isWrite || c.Kind != model.Document {
		p.ID = in.names.of(c.Key)
		in.ix.Bind(p.ID, c, isWrite)
	}
	in.plans = append(in.plans, p)
	return p
}

// replace makes a later call the one that the plan at an index stands for.
func (in *inference) replace(at int, c *call.Call) *plan {
	p := in.plans[at]
	p.call, p.Repeats = c, true
	in.plans = append(slices.Delete(in.plans, at, at+1), p)
	in.ix.Bind(p.ID, c, p.Write)
	return p
}

// planWrite goes by the role of what was sent. c is that with its reply, if it is a message.
func (in *inference) planWrite(sent, c *call.Call) {
	role, _ := in.ix.Roles.Of(sent)
	if role == call.Ambient || role == call.Background {
		in.ignore(c)
		if role == call.Background || !in.planRead(c) {
			in.uncheck("background traffic %s", in.ix.Operation(c))
		}
		return
	}
	cause, op := in.ix.Cause(c), in.ix.Operation(c)
	isDebounced := c.Timer != "" && (cause.Deed == model.Types || c.Method == http.MethodPut) // of PUTs, only the last counts
	savesItself := role == call.Attempt || c.Timer == model.Interval || isDebounced
	for at, p := range slices.Backward(in.plans) {
		isRepeat := p.Write && p.Operation == op && p.Earliest == cause.ID && slices.Equal(p.call.Segments, c.Segments)
		if isRepeat && (cause.Deed == model.Types || (isDebounced && p.call.Resource() == c.Resource())) && c.Kind != model.Document {
			in.replace(at, c)
			return
		}
	}
	p := in.add(c, true)
	p.Required, p.Repeats, p.Direct = role == call.Own && !c.Direct, savesItself, c.Direct
}

// planResults gives each write that is answered with a ticket the events that name it, as its real answer.
func (in *inference) planResults() {
	for at := 0; at < len(in.plans); at++ {
		if results := call.ResultsOf(in.ix.Calls, in.plans[at].call); results != nil && in.plans[at].Write {
			p := &plan{in.plans[at].Assertion, results}
			p.ID, p.Operation.Method, p.Write, p.Repeats = in.names.of(results.Key), call.Results, false, false
			in.plans = slices.Insert(in.plans, at+1, p)
		}
	}
}

// isOwnStream reports whether an event stream answers the flow, and is not one that the page always listens to.
func (in *inference) isOwnStream(c *call.Call) bool {
	endsInItsStep := c.StreamEnd != 0 && in.ix.CauseAt(c.StreamEnd) == in.ix.CauseAt(c.Seq)
	return in.ix.Cause(c).Deed != model.Loads && (endsInItsStep || len(in.ix.Carried(c)) > 0 || in.asksForMade(c))
}

// maxPlainReads keeps a page that loads a thousand things from making a scenario that nobody can review.
const maxPlainReads = 40

// planRead keeps one assertion for each user's question of a read operation between two writes, for its last call.
// It reports whether that is checked.
func (in *inference) planRead(c *call.Call) bool {
	isPage := c.Kind == model.Document && c.Status == http.StatusOK && len(in.ix.Makers(c)) > 0
	if !(isCheckedRead(c) || isPage) || c.Pending() || c.Mocked || c.Method == http.MethodOptions || (c.Failure != "" && !c.Streamed) {
		return false
	}
	if in.ix.OwnCause(c).User != c.User {
		return false // its user has not had a turn
	}
	polls := !isPage && in.pollsJob(c)
	tied := isPage || polls || c.Kind == model.Stream || in.asksForMade(c)
	if !tied && !in.isWorthChecking(c) {
		return false
	}
	op, question, cause, plain := in.ix.Operation(c), c.Question(), in.ix.Cause(c).ID, 0
	if in.questions[op] == nil {
		in.questions[op] = map[string]bool{}
	}
	in.questions[op][question] = true
	for at, p := range slices.Backward(in.plans) {
		if p.Write && p.call.EndedBefore(c) {
			break
		}
		if !p.Write && p.Operation == op && p.call.Kind == c.Kind && p.call.User == c.User && (isPage || p.call.Question() == question) {
			p = in.replace(at, c)
			p.Required = p.Required || polls
			return true
		}
		if p.Earliest == cause {
			plain++
		}
	}
	if plain >= maxPlainReads && !tied && !in.ix.Used(c) {
		in.uncheck("the reads of %s past its first 40, of which the flow used nothing", cause)
		return true
	}
	in.add(c, false).Required = polls || (c.Streamed && !isPage)
	return true
}

func (in *inference) isWorthChecking(c *call.Call) bool {
	prompted := in.ix.Steps[in.ix.StepAt(c.Seq)].Deed == model.Acts
	isData := (c.Answer.Exists() && c.Format == codec.Data) || (c.Unread != "" && strings.Contains(c.ResponseType, "json"))
	switch {
	case (c.Timer == model.Interval && !c.Write) || (c.Frame != nil && (c.Reply == "" || c.IsChatter())):
		return false
	case c.Status >= http.StatusBadRequest && !prompted:
		return false // a failure that nothing was done about, such as a session probe before signing in
	case in.ix.Foreign(c) && !in.ix.Roles.IsBackend(c.Origin):
		return false
	case !isData && prompted && c.Timer == "" && !c.Answer.Exists() && len(c.Response) > 0 && !codec.IsPage(c.ResponseType):
		in.uncheck("the body of %s, which no codec reads", in.ix.Operation(c))
	}
	return isData || c.Write || (prompted && c.Timer == "" && (c.Answer.Exists() || len(c.Response) == 0))
}

// pollsJob reports whether a read asks again about something that a write set going, and first found on its way.
func (in *inference) pollsJob(c *call.Call) bool {
	first := in.ix.Calls[slices.IndexFunc(in.ix.Calls, c.AsksAs)]
	if c.Frame != nil || first == c || len(first.Response) > call.MaxBrief {
		return false
	}
	isOnItsWay := func(l value.Leaf) bool { return !l.InList() && value.StatesOutcome(l) && value.IsPassing(l.Value.Str) }
	for write := range in.ix.WritesBefore(first) {
		return in.ix.CauseAt(write.Call.Seq) == in.ix.CauseAt(first.Seq) && value.Any(first.Answer, isOnItsWay)
	}
	return false
}

// asksForMade reports whether a read's address has an id with which an earlier write was answered.
func (in *inference) asksForMade(c *call.Call) bool {
	return c.Frame == nil && c.Sends(func(l value.Leaf) bool {
		id := l.Text()
		isID := (call.SegmentIndex(l.Path) >= 0 || (c.Streamed && !value.Weak(id))) && value.LooksLikeID(id)
		return isID && slices.ContainsFunc(in.ix.Makers(c), func(write index.Write) bool {
			return value.HasToken(write.Call.ResponseText(), id) || value.HasToken(write.Call.Location, id)
		})
	})
}
