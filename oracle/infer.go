package oracle

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/check"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/index"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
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
	ix       *index.Index
	names    *Names
	plans    []*plan // in the order of their calls
	expected model.Expectations
	fresh    []model.Fresh
	// questions are those that each read operation was asked.
	questions map[model.Operation]map[string]bool
}

// plan is an assertion under construction, with the call that it is inferred from.
type plan struct {
	model.Assertion
	call *call.Call
}

// Infer makes the assertions of a recording, and lists the ids that it made.
func (l *Ledger) Infer(f *model.Flow, names *Names) (model.Expectations, []model.Fresh) {
	in := l.infer(f, names)
	return in.expected, in.fresh
}

func (l *Ledger) infer(f *model.Flow, names *Names) *inference {
	in := &inference{ix: l.index(f), names: names, questions: map[model.Operation]map[string]bool{}}
	in.planAll()
	for _, p := range in.plans {
		in.time(p)
		in.complete(p)
		if p.ID == "" && len(p.Stored) > 0 {
			p.ID = names.of(p.call.Key)
		}
	}
	in.plans = slices.DeleteFunc(in.plans, func(p *plan) bool { return p.ID == "" })
	for _, p := range in.plans {
		check.Describe(&p.Assertion)
		in.expected.Assertions = append(in.expected.Assertions, p.Assertion)
	}
	return in
}

func (in *inference) pair(p *plan) check.Call {
	return check.Call{Index: in.ix, Assertion: &p.Assertion, Call: p.call}
}

// plan returns that of an assertion, or nil.
func (in *inference) plan(id string) *plan {
	for _, p := range slices.Backward(in.plans) {
		if p.ID == id {
			return p
		}
	}
	return nil
}

// maxUnchecked keeps a noisy page from filling the scenario.
const maxUnchecked = 20

func (in *inference) uncheck(format string, args ...any) {
	what, all := fmt.Sprintf(format, args...), in.expected.Unchecked
	if len(all) == maxUnchecked {
		what = "more than these, which network lists"
	}
	if len(all) <= maxUnchecked && !slices.Contains(all, what) {
		in.expected.Unchecked = append(all, what)
	}
}

const (
	// longDelay is the delay from which a call gets extra time at replay.
	longDelay = 500 * time.Millisecond
	// lateEffect is how long after an action a timer's write may still be its doing, whatever came between.
	lateEffect = 2 * time.Second
)

// time says by when a call is done, and which write it follows.
func (in *inference) time(p *plan) {
	c := p.call
	end := c.Seq // one that got no answer need only be sent
	if !c.Pending() && (c.Failure == "" || c.Status != 0) {
		end = max(c.EndSeq, c.StreamEnd)
	}
	p.Deadline = in.ix.Steps[in.ix.StepAt(end)].ID
	if delay := c.At.Sub(cmp.Or(in.ix.DeferredBy(c), in.ix.Cause(c)).At); delay > longDelay && c.Timer != "" {
		p.DelayMS = delayMS(delay)
	}
	for write := range in.ix.WritesBefore(c) {
		if !p.Write && write.Call.EndedBefore(c) && !in.plan(write.ID).Idle && (c.Method != call.Results || write.Call.ID == c.ID) {
			p.After = write.ID
			break
		}
	}
}

func delayMS(delay time.Duration) int {
	return int(min(delay, time.Minute).Round(longDelay).Milliseconds())
}

// bringForward lets a timer's write come sooner in a faster run.
func (in *inference) bringForward(p *plan) {
	ix := in.ix
	// An idle timer may run out at any time after the record that it is about was made.
	for _, sent := range p.Request {
		if sent.NamesOwn() && ix.Roles.IsIdle(p.call) {
			made := ix.Cause(ix.Matched[sent.Sources[slices.IndexFunc(sent.Sources, func(s model.Source) bool { return s.Of != "" })].Of])
			if !p.Idle || made.Seq > ix.Step(p.Earliest).Seq {
				p.Idle, p.Earliest, p.DelayMS = true, made.ID, delayMS(p.call.At.Sub(made.At))
			}
		}
	}
	if p.Idle {
		return
	}
	// It may be the late effect of any action just before it.
	for at := ix.StepIndex(p.Earliest) - 1; at >= 0 && p.call.At.Sub(ix.Steps[at].At) < lateEffect; at-- {
		if ix.Steps[at].Deed == model.Acts {
			p.Earliest = ix.Steps[at].ID
		}
	}
	if step := ix.DeferredBy(p.call); step != nil && ix.StepIndex(step.ID) < ix.StepIndex(p.Earliest) {
		p.Earliest = step.ID
	}
	// A debounced write may leave as soon as its first value is typed.
	for _, step := range ix.Carried(p.call) {
		if ix.StepIndex(step.ID) < ix.StepIndex(p.Earliest) {
			p.Earliest = step.ID
		}
	}
}

func (in *inference) complete(p *plan) {
	c, pair := p.call, in.pair(p)
	if p.Direct {
		p.Partial, in.fresh = true, append(in.fresh, in.ix.Fresh(index.Write{ID: p.ID, Call: c})...)
		return
	}
	if !c.Write && c.Kind == model.Fetch && len(in.questions[p.Operation]) > 1 && !in.ix.IsSecret(c.Question()) {
		p.Asks = c.Question()
	}
	if c.Method != call.Results && p.ID != "" {
		pair.InferRequest()
		if !p.Write && in.isAllItsStepDoes(c) { // it may well write
			pair.WatchRequest()
			p.Required = p.Required || (c.SaysNothing() && c.Status < http.StatusBadRequest && !in.ix.Roles.IsTelemetry(c))
		}
	}
	if p.Write && c.Timer != "" {
		in.bringForward(p)
	}
	if !in.noteUnchecked(p) {
		return
	}
	p.Status, p.Reply = c.OwnStatus(), c.Reply
	if landing := c.LeadsTo(); landing != "" && p.Write && (c.Location == "" || !value.HasToken(c.ResponseText(), path.Base(landing))) {
		p.Redirect = new(PlaceOf(in.ix.Flow, landing))
	}
	// A read that the page shows right after a write is part of what that does.
	followsWrite := p.After != "" && in.ix.CauseAt(c.Seq) == in.ix.CauseAt(in.ix.Matched[p.After].Seq) && !c.Write
	if p.ID != "" {
		pair.InferAnswer()
	}
	p.Required = p.Required || (followsWrite && slices.ContainsFunc(p.Response, func(c model.Check) bool { return c.Rule == model.Shown }))
	if p.Write {
		in.fresh = append(in.fresh, in.ix.Fresh(index.Write{ID: p.ID, Call: c})...)
	}
	if c.Status < http.StatusBadRequest && (c.Timer != model.Interval || p.Required) && c.Format != codec.Events {
		in.witness(p)
	}
}

// isAllItsStepDoes reports whether a GET is what a press asked for, and the press did nothing else.
func (in *inference) isAllItsStepDoes(c *call.Call) bool {
	cause := in.ix.Cause(c)
	isElse := func(other *call.Call) bool {
		return other.Kind == model.Document || (other.Write && !in.ix.Roles.Unprompted(other))
	}
	return c.Method == http.MethodGet && c.Kind == model.Fetch && c.Timer == "" && cause.Deed == model.Acts && !in.ix.Foreign(c) &&
		in.ix.During(c)[0].Key == c.Key && !slices.ContainsFunc(in.ix.During(c), isElse) &&
		!slices.ContainsFunc(in.ix.Visits, func(v model.Visit) bool { return in.ix.CauseAt(v.Seq) == in.ix.CauseAt(c.Seq) })
}

// maxWitnesses is how many answers are held to show one write.
const maxWitnesses = 4

// witness adds what an answer shows of the writes up to it. Each kind of answer speaks for a write once.
func (in *inference) witness(p *plan) {
	for _, w := range slices.Backward(in.ix.Makers(p.call)) {
		witnesses := 0
		for _, other := range in.plans {
			if slices.ContainsFunc(other.Stored, func(e model.Effect) bool { return e.Of == w.ID }) {
				witnesses++
				if other.call.Address() == p.call.Address() {
					witnesses = maxWitnesses
				}
			}
		}
		write := in.plan(w.ID)
		if witnesses >= maxWitnesses || !write.Required || (write != p && !w.Call.EndedBefore(p.call)) {
			continue
		}
		if e, shows := in.ix.Difference(w, write.Request, p.call); shows && in.ix.Testify(e, p.call).Expected == "" {
			p.Stored = append(p.Stored, e)
		}
	}
	if len(p.Stored) > 0 && !p.Write && !p.Required {
		p.Earliest = in.ix.OwnCause(p.call).ID // an earlier call of the operation may be about something else
	}
}

// noteUnchecked lists what cannot be checked of a call, and reports whether it has an answer.
func (in *inference) noteUnchecked(p *plan) bool {
	c, op := p.call, p.Operation
	switch {
	case c.RequestLost && c.Method != http.MethodDelete:
		p.Partial = true
		in.uncheck("the body sent by %s, which Chrome did not give", op)
	case p.Write && len(c.Request) > 0 && !c.Body.Exists() && c.Name == "":
		in.uncheck("the body sent by %s, which no codec reads", op)
	case p.Write && c.Body.Get(codec.BinaryText).Exists() && len(in.ix.Carried(c)) == 0:
		in.uncheck("the binary body sent by %s, which holds nothing that was typed", op)
	}
	switch {
	case c.Mocked:
		return false
	case c.Frame != nil && c.Reply == "":
		in.uncheck("the reply to %s, as none came", op)
		replies, _ := call.Replies(in.ix.Calls, slices.Index(in.ix.Calls, c))
		if p.Write && !slices.ContainsFunc(replies, (*call.Call).Refuses) {
			p.Response = []model.Check{{Rule: model.NoFailure}} // a backend may speak only to refuse
		}
	case c.Pending() || (c.Failure != "" && !c.Streamed):
		in.uncheck("the answer to %s, which never came", op)
		return false
	case c.Unread != "" && c.Kind != model.Document && c.Kind != model.Beacon:
		in.uncheck("the body of %s (%s)", op, c.Unread)
	case c.Streaming():
		in.uncheck("how the stream of %s ends, as it had not", op)
	case len(c.Response) > 0 && !c.Answer.Exists() && !codec.IsPage(c.ResponseType) && p.ID != "":
		in.uncheck("the body of %s (%s), which no codec reads", op, c.ResponseType)
	}
	if c.Local && p.ID != "" {
		in.uncheck("whether %s reached the server: a service worker answered it", op)
	}
	return true
}
