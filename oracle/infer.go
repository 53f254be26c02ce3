package oracle

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/rule"
	"edgepilot/oracle/internal/value"
)

// Names gives assertions ids that never shift while a recording grows.
type Names struct {
	// Next is the number of the last id given.
	Next  int
	given map[call.Key]string
}

func (n *Names) of(key call.Key) string {
	if n.given == nil {
		n.given = map[call.Key]string{}
	}
	if n.given[key] == "" {
		n.Next++
		n.given[key] = fmt.Sprintf("a%d", n.Next)
	}
	return n.given[key]
}

// inference is a recording being turned into expectations.
type inference struct {
	rule.Inference
	expected Expectations
	keys     map[*rule.Plan]call.Key // of each plan's first call, which gives it its id
}

// Infer makes the assertions of a recording, and lists the ids that it made.
func (l *Ledger) Infer(f *Flow, names *Names) (Expectations, []Fresh) {
	l.mu.Lock()
	defer l.mu.Unlock()
	in := l.infer(f, names)
	return in.expected, in.Fresh
}

func (l *Ledger) infer(f *Flow, names *Names) *inference {
	in := &inference{Inference: rule.Inference{Trace: l.trace(f)}, keys: map[*rule.Plan]call.Key{}}
	in.planAll()
	in.expected.Amounts = slices.ContainsFunc(in.Plans, func(p *rule.Plan) bool { return p.Write })
	for _, p := range in.Plans {
		p.ID = names.of(in.keys[p])
	}
	for _, p := range in.Plans {
		in.time(p)
		in.complete(p)
	}
	run := rule.Run{Trace: in.Trace, Matched: in.matched()}
	for _, p := range in.Plans {
		dropUnmet(run, p)
		p.Describe()
		in.expected.Assertions = append(in.expected.Assertions, p.Assertion)
	}
	for _, pinned := range in.Pinned {
		in.expected.uncheck("where the id in " + pinned + " came from, so it is pinned: " +
			"if it is new in each run, type {{unique}} into the record's name")
	}
	return in
}

func (in *inference) matched() map[string]*call.Call {
	calls := map[string]*call.Call{}
	for _, p := range in.Plans {
		calls[p.ID] = p.Call
	}
	return calls
}

// dropUnmet takes out the checks of a request that the recording itself does not meet, as where no path can name a key.
func dropUnmet(run rule.Run, p *rule.Plan) {
	p.Request = slices.DeleteFunc(p.Request, func(f Field) bool { return !p.Call.Sent(f.Path).Exists() })
	if len(p.Call.Response) > call.MaxBrief {
		return
	}
	fields := Assertion{Response: p.Response, Write: p.Write, Request: p.Request}
	for _, finding := range run.CheckAnswer(&fields, p.Call) {
		p.Response = slices.DeleteFunc(p.Response, func(f Field) bool { return f.Path == finding.Field })
	}
}

const (
	// longDelay is the delay from which a call gets extra time at replay.
	longDelay = 500 * time.Millisecond
	// lateEffect is how long after an action a timer's write may still be its doing, whatever came between.
	lateEffect = 2 * time.Second
)

// time says by when a call is done, and which write it follows.
func (in *inference) time(p *rule.Plan) {
	c := p.Call
	end := c.Seq // one that got no answer need only be sent
	if !c.Pending() && (c.Failure == "" || c.Status != 0) {
		end = max(c.EndSeq, c.StreamEnd)
	}
	p.Deadline = in.Steps[in.StepAt(end)].ID
	if delay := c.At.Sub(in.Cause(c).At); delay > longDelay && c.Timer != "" {
		p.DelayMS = int(min(delay, time.Minute).Round(longDelay).Milliseconds())
	}
	for write := range in.WritesBefore(c) {
		if !p.Write && write.Call.EndedBefore(c) && (c.Method != call.Results || write.Call.ID == c.ID) {
			p.After = write.ID
			break
		}
	}
}

// bringForward lets a timer's write come sooner in a faster run.
func (in *inference) bringForward(p *rule.Plan) {
	// It may be the late effect of any action just before it.
	for at := in.StepIndex(p.Earliest) - 1; at >= 0 && p.Call.At.Sub(in.Steps[at].At) < lateEffect; at-- {
		if in.Steps[at].Deed == Acts {
			p.Earliest = in.Steps[at].ID
		}
	}
	// A debounced write may leave as soon as its first value is typed.
	for _, field := range p.Request {
		if at := in.StepIndex(field.Step); at >= 0 && at < in.StepIndex(p.Earliest) && field.Rule != Record {
			p.Earliest = field.Step
		}
	}
}

func (in *inference) complete(p *rule.Plan) {
	c, op := p.Call, p.Operation.String()
	if c.Method != call.Results {
		in.InferRequest(p)
	}
	if p.Write && c.Timer == Timeout {
		in.bringForward(p)
	}
	switch {
	case c.RequestLost && c.Method != http.MethodDelete:
		in.expected.uncheck("the body sent by " + op + ", which Chrome did not give")
	case p.Write && len(c.Request) > 0 && !c.Body.Exists() && c.Name == "":
		in.expected.uncheck("the body sent by " + op + ", which no codec reads")
	case p.Write && c.Body.Get(codec.BinaryText).Exists() && !quotesAny(p.Request):
		in.expected.uncheck("the binary body sent by " + op + ", which holds nothing that was typed")
	}
	switch {
	case c.Mocked:
		return
	case c.Frame != nil && c.Reply == "":
		in.expected.uncheck("the reply to " + op + ", as none came")
	case c.Pending() || (c.Failure != "" && !c.Streamed):
		in.expected.uncheck("the answer to " + op + ", which never came")
		return
	case c.Unread != "" && c.Kind != Document:
		in.expected.uncheck(fmt.Sprintf("the body of %s (%s)", op, c.Unread))
	case c.Streaming():
		in.expected.uncheck("how the stream of " + op + " ends, as it had not")
	case len(c.Response) > 0 && !c.Answer.Exists() && !codec.IsPage(c.ResponseType):
		in.expected.uncheck(fmt.Sprintf("the body of %s (%s), which no codec reads", op, c.ResponseType))
	}
	p.Status, p.Reply = c.OwnStatus(), c.Reply
	if landing := c.Landing(); landing != "" && p.Write && (c.Location == "" || !value.HasToken(c.ResponseText(), path.Base(landing))) {
		p.Redirect = new(PlaceOf(in.Flow, landing))
	}
	if c.Local {
		in.expected.uncheck("whether " + op + " reached the server: a service worker answered it")
	}
	in.InferAnswer(p)
}

func quotesAny(fields []Field) bool {
	return slices.ContainsFunc(fields, func(f Field) bool { return f.Rule == Quotes })
}

// operation masks the segments that name a record: by their look, or by where they came from.
func (in *inference) operation(c *call.Call) Operation {
	op := c.Operation()
	parts := call.TemplateSegments(op.Path)
	for i, segment := range c.Segments {
		isOwn := func() bool { return in.TypedSegmentOf(c, segment) != nil || in.MadeEarlier(segment, c) }
		if parts[i] != call.AnyID && (in.IsSecret(segment) || (i > 0 && isOwn())) {
			parts[i] = call.AnyID
		}
	}
	op.Path = "/" + strings.Join(parts, "/")
	return op
}

// MayHaveWritten reports whether replaying a flow could change data, whatever has been asserted of it.
func (l *Ledger) MayHaveWritten(f *Flow) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.trace(f)
	noise := t.Background()
	return slices.ContainsFunc(t.Calls, func(c *call.Call) bool {
		isLate := c.Timer == Timeout || c.Frame != nil
		mayMatter := func() bool {
			return isLate && !c.IsChatter() && !t.Foreign(c) && t.Cause(c).Deed != Loads && c.NamesRecord()
		}
		return c.Write && !c.Mocked && (!noise[c] || mayMatter())
	})
}

// Made are the steps whose values a write has sent, each with the step that sent it, and whether that looks like a new record.
type Made struct {
	Typed, Sent string
	Creates     bool
}

// Made lists what the flow's writes have carried, from a Mark on.
func (l *Ledger) Made(f *Flow, since int64) (made []Made) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.trace(f)
	for _, c := range t.Calls {
		if c.Seq < since || !c.Write || c.Kind == Beacon || c.Status >= http.StatusBadRequest {
			continue
		}
		carried := t.Carried(c)
		signsIn := flow.SignsIn(carried)
		for _, step := range carried {
			if !step.Secret && (!signsIn || step.Unique) {
				made = append(made, Made{step.ID, t.Cause(c).ID, c.Creates()})
			}
		}
	}
	return made
}
