package call

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Role is what a call that may write is to its flow. Recording, checking and the guard all go by it.
type Role int

// The roles.
const (
	// Own is the flow's doing: it is required, counted and guarded.
	Own Role = iota
	// Attempt is owed no answer, and need not be sent.
	Attempt
	// Ambient is what the page also sends by itself, or only looks up. Its answer is checked, and it is never counted or required.
	Ambient
	// Background is not checked.
	Background
)

// Evidence is what the flow's values say about a call.
type Evidence interface {
	// Carried are the steps whose values, rare enough to tell, the request holds.
	Carried(c *Call) []*model.Step
	// NamesChoice reports whether the request holds what the element of the last action says of its record.
	NamesChoice(c *Call) bool
	// Used reports whether the flow sent on, or showed, a value of the answer.
	Used(c *Call) bool
	// Offered reports whether an address or an answer before a call had a value.
	Offered(c *Call, text string) bool
}

// Roles tells the roles of a trace's calls.
type Roles struct {
	*Trace
	Evidence

	unprompted map[model.Operation][]*Call
	backends   map[string]bool
}

// Of gives a call's role and the reason. The first case that fits decides.
func (r *Roles) Of(c *Call) (Role, string) {
	carries := r.carries(c)
	switch {
	case c.Direct:
		return Own, "a step sent it"
	case r.isElsewhere(c, carries):
		return Background, "it goes to another site"
	case carries && r.isLookUp(c):
		return Ambient, "it looks up what was typed"
	case (carries || (c.isCutOff() && !r.Unprompted(c))) && r.isSuperseded(c):
		return Attempt, "a later write takes its place"
	case carries && (!c.IsChatter() || r.Cause(c).Deed == model.Acts):
		return Own, "it carries what was typed"
	case r.renewals[c] || onlyRenews(c):
		return Background, "it renews a credential"
	case r.Unprompted(c) || r.isAlsoUnprompted(c):
		if c.Frame != nil || c.Kind == model.Beacon || r.IsTelemetry(c) {
			return Background, "the page sends it by itself"
		}
		return Ambient, "the page also sends it by itself"
	case r.isLookUp(c):
		return Ambient, "it only looks something up"
	case r.standsBeside(c) && c.getsData():
		return Ambient, "it reads what the step's own write has changed"
	case r.standsBeside(c):
		return Background, "it stands beside the step's own write"
	}
	return Own, "an action caused it"
}

// carries reports whether a call delivers what was typed. One that the page sends by itself may only repeat what an earlier
// write delivered, as a heartbeat does a user's name.
func (r *Roles) carries(c *Call) bool {
	isNew := func(step *model.Step) bool {
		return !slices.ContainsFunc(r.Calls[r.First(step.Seq):r.First(c.Seq)], func(earlier *Call) bool {
			return earlier.Write && !earlier.AsksAs(c) && !r.Unprompted(earlier) && r.Cause(earlier).Deed == model.Acts &&
				slices.Contains(r.Carried(earlier), step)
		})
	}
	carried := r.Carried(c)
	return len(carried) > 0 && (!r.Unprompted(c) || slices.ContainsFunc(carried, isNew))
}

// isElsewhere reports whether a call goes to a site that does not serve the app. All that a form may do is to post to one.
func (r *Roles) isElsewhere(c *Call, carries bool) bool {
	if !r.Foreign(c) || (c.Kind != model.Beacon && r.IsBackend(c.Origin)) {
		return false
	}
	isOwnSites := func(other *Call) bool { return other.Write && other.Kind != model.Beacon && !r.Foreign(other) }
	isMeant := carries || (c.AimsAtRecord() && !r.isStamped(c))
	return c.Kind == model.Beacon || !isMeant || r.Cause(c).Deed != model.Acts || slices.ContainsFunc(r.During(c), isOwnSites)
}

// IsBackend reports whether another site serves the app: the flow used what it said, or got a record for what it typed.
func (r *Roles) IsBackend(origin string) bool {
	if r.backends == nil {
		r.backends = map[string]bool{}
	}
	if _, known := r.backends[origin]; !known {
		r.backends[origin] = slices.ContainsFunc(r.Calls, func(c *Call) bool {
			return c.Origin == origin && c.Kind != model.Beacon && !c.SaysNothing() && ((c.Write && len(r.Carried(c)) > 0) || r.Used(c))
		})
	}
	return r.backends[origin]
}

// isLookUp reports whether a call is answered as a read is: it is named as one and gets data, or gets the collection that
// the page also asks for by itself.
func (r *Roles) isLookUp(c *Call) bool {
	if c.Status == http.StatusCreated {
		return false
	}
	if c.namedAsRead() {
		return c.Frame != nil || c.Pending() || c.Status != http.StatusOK || c.IsCollection() || !c.SaysNothing()
	}
	return c.Method == http.MethodPost && slices.ContainsFunc(r.unpromptedLike(c), func(other *Call) bool {
		return c.IsCollection() && other.IsCollection() && keysOf(c.Answer) == keysOf(other.Answer)
	})
}

// isSuperseded reports whether a call only went with typing or with leaving a form, which a later write then sends whole.
func (r *Roles) isSuperseded(c *Call) bool {
	if c.Kind != model.Fetch || c.Status == http.StatusCreated {
		return false
	}
	carried, byTyping := r.Carried(c), len(r.Cause(c).Typed) > 0 || c.Timer == model.Interval
	inPause := r.cameInPause(c) // after such a draft, a page may send only the rest
	for _, later := range r.Calls[r.First(r.Cause(c).Seq):] {
		sameStep := r.CauseAt(later.Seq) == r.CauseAt(c.Seq)
		if later == c || !later.Write || later.Timer != "" || later.Kind == model.Beacon || r.Cause(later).Deed != model.Acts {
			continue
		}
		if ((byTyping || inPause) && later.Seq > c.Seq && !sameStep) || (sameStep && later.Kind == model.Document) {
			lacks := func(step *model.Step) bool { return !slices.Contains(r.Carried(later), step) }
			if !r.Foreign(later) && (!slices.ContainsFunc(carried, lacks) || (inPause && c.sharesID(later))) {
				return true
			}
		}
	}
	return false
}

// cameInPause reports whether a call came long after an action that wrote nothing, and so only because the agent waited.
func (r *Roles) cameInPause(c *Call) bool {
	const pause = 10 * time.Second
	since := func(c *Call) time.Duration { return c.At.Sub(r.Cause(c).At) }
	return since(c) > pause && !slices.ContainsFunc(r.During(c), func(other *Call) bool { return other.Write && since(other) < idleAfter })
}

// isCutOff reports whether the page did not stay for the answer.
func (c *Call) isCutOff() bool { return c.Pending() || c.Cancelled }

func (c *Call) sharesID(other *Call) bool {
	return c.Sends(func(l value.Leaf) bool {
		isShared := func(part string) bool { return value.LooksLikeID(part) && other.Mentions(part) }
		return (value.IsIDKey(l.Key) || !strings.HasPrefix(l.Path, InBody)) && slices.ContainsFunc(strings.Split(l.Text(), "/"), isShared)
	})
}

// idleAfter is how long after an action a timer's call stops looking like part of it.
const idleAfter = time.Second

// Unprompted reports whether no action caused a call.
func (r *Roles) Unprompted(c *Call) bool {
	cause := r.Cause(c)
	arrived := func(loaded bool) bool {
		return slices.ContainsFunc(r.Visits, func(v model.Visit) bool { return v.Loaded == loaded && cause.Seq < v.Seq && v.Seq < c.Seq })
	}
	switch {
	case c.Kind == model.Document || c.Method == http.MethodDelete || c.Direct:
		return false
	case (r.DeferredBy(c) != nil || (c.Timer == model.Interval && r.NamesChoice(c))) && !r.isStamped(c): // an Undo toast's, or an outbox's
		return false
	case c.Kind == model.Beacon || c.Timer == model.Interval || c.IsChatter() || cause.Deed == model.Loads || arrived(true):
		return true
	case (c.Timer.RunsOnce() || c.Frame != nil) && c.At.Sub(cause.At) > idleAfter:
		return !c.AimsAtRecord() && !r.sendsEdit(c)
	}
	// A page may change its address before it sends an action's write, so only what is answered with data counts.
	return c.getsData() && arrived(false)
}

// IsIdle reports whether an idle timer sent a call that holds nothing typed. No step can be named as its cause.
func (r *Roles) IsIdle(c *Call) bool { return c.Timer == model.Idle && len(r.Carried(c)) == 0 }

// getsData reports whether a POST is answered as a read is: with a collection, or a count.
func (c *Call) getsData() bool {
	return c.Method == http.MethodPost && c.Status == http.StatusOK && (c.IsCollection() || c.Answer.Type == gjson.Number)
}

func (r *Roles) unpromptedLike(c *Call) []*Call {
	if r.unprompted == nil {
		r.unprompted = map[model.Operation][]*Call{}
		for _, other := range r.Calls {
			if other.Write && r.Unprompted(other) && !r.carries(other) {
				r.unprompted[other.Operation()] = append(r.unprompted[other.Operation()], other)
			}
		}
	}
	return r.unprompted[c.Operation()]
}

// IsRoutine reports whether the page sends calls of this operation as it loads, or at intervals.
func (r *Roles) IsRoutine(c *Call) bool {
	return slices.ContainsFunc(r.unpromptedLike(c), func(other *Call) bool { return !other.Timer.RunsOnce() })
}

// isAlsoUnprompted reports whether the page sends the like by itself: the same values, or as little with as little in return.
func (r *Roles) isAlsoUnprompted(c *Call) bool {
	isQuiet := func(c *Call) bool { return !c.Pending() && c.SaysNothing() && !c.AimsAtRecord() }
	return r.beats(c) || slices.ContainsFunc(r.unpromptedLike(c), func(other *Call) bool {
		savesItself := c.Timer != "" && other.Timer != "" && c.URL == other.URL
		isCount := c.Answer.Type == gjson.Number && other.Answer.Type == gjson.Number
		asksAlike := keysOf(c.Body) == keysOf(other.Body) && isQuiet(c) && isQuiet(other) && (c.Frame != nil || r.isStamped(c))
		asksAlike = asksAlike && (c.Frame == nil || !r.NamesChoice(c)) // as it joins a room on load, so it does the chosen one
		asksForData := !c.SaysNothing() && value.Unnumbered(c.Body.Raw) == value.Unnumbered(other.Body.Raw)
		return savesItself || isCount || asksAlike || (c.Method == http.MethodPost && (c.Body.Raw == other.Body.Raw || asksForData))
	})
}

// beats reports whether a timer sends the same call again and again.
func (r *Roles) beats(c *Call) bool {
	const often = 3
	times := 0
	for i := 0; c.Timer != "" && r.DeferredBy(c) == nil && i < len(r.Calls) && times < often; i++ {
		if other := r.Calls[i]; other.Timer != "" && other.AsksAs(c) && len(r.Carried(other)) == 0 {
			times++
		}
	}
	return times == often
}

// standsBeside reports whether a call that names no record, and gets nothing back but data, is not all that its step wrote.
func (r *Roles) standsBeside(c *Call) bool {
	isSlight := func(c *Call) bool {
		namesOffered := c.Sends(func(l value.Leaf) bool {
			isName := value.LooksLikeID(l.Text()) || (SegmentIndex(l.Path) > 0 && !value.CommonWord.MatchString(l.Text()))
			return isName && !value.Weak(l.Text()) && r.Offered(c, l.Text())
		})
		getsNothing := c.SaysNothing() && (value.IsEmpty(c.Answer) || r.isStamped(c)) // to a plain write, an acknowledgement is something
		return r.greets(c) ||
			(c.Kind != model.Document && (getsNothing || c.getsData()) && !c.AimsAtRecord() && !namesOffered && len(r.Carried(c)) == 0)
	}
	return isSlight(c) && slices.ContainsFunc(r.During(c), func(other *Call) bool {
		isWrite := other != c && other.Write && !r.Foreign(other) && !r.Unprompted(other) && !r.isLookUp(other) && !onlyRenews(other)
		outweighs := (r.isStamped(c) && !r.isStamped(other)) || (c.Frame != nil && other.Frame == nil)
		return isWrite && (!isSlight(other) || outweighs)
	})
}

// IsOpaque reports whether nothing tells a message from upkeep: it is binary, and holds nothing typed.
func (r *Roles) IsOpaque(c *Call) bool {
	return c.Frame != nil && c.Frame.Format == codec.Binary && len(r.Carried(c)) == 0
}

// greets reports whether such a message is on a socket that its step has opened. How many it takes to start is a matter of timing.
func (r *Roles) greets(c *Call) bool {
	opensIt := func(other *Call) bool { return other.Kind == model.Stream && other.URL == c.URL }
	return r.IsOpaque(c) && slices.ContainsFunc(r.During(c), opensIt)
}

// IsTelemetry reports whether a call is aimed at nothing, stamped, and hardly answered.
func (r *Roles) IsTelemetry(c *Call) bool {
	return c.Kind != model.Document && c.SaysNothing() && !c.AimsAtRecord() && r.isStamped(c) && len(r.Carried(c)) == 0
}

// isStamped reports whether the page put the time, or a random id of its own, into the request.
func (r *Roles) isStamped(c *Call) bool {
	return c.Sends(func(l value.Leaf) bool {
		text := l.Text()
		return value.TellsTime(text) || (value.LooksRandom(text) && !value.SecretKey.MatchString(l.Key) && !r.Offered(c, text))
	})
}

// SaysNothing reports whether the answer is at most an acknowledgement, or never came.
func (c *Call) SaysNothing() bool {
	const brief = 64
	switch {
	case c.Status >= http.StatusBadRequest:
		return true
	case !c.Answer.Exists() || c.Format != codec.Data:
		return len(c.Response) <= brief && len(c.Redirects) == 0 && c.Location == "" && !c.Oversize && !c.Streamed
	}
	return len(c.Response) <= MaxBrief && !value.Any(c.Answer, func(l value.Leaf) bool {
		isFlag := l.Value.IsBool() ||
			(l.Value.Type == gjson.Number && l.Value.Num <= 1 && !value.IsIDKey(l.Key) && !value.IsAmountKey(l.Key))
		return !isFlag && l.Value.Type != gjson.Null && !value.StatesOutcome(l) && !value.TellsTime(l.Text())
	})
}

// IsCollection reports whether the answer is a list of records, perhaps in an envelope, and no record itself.
func (c *Call) IsCollection() bool {
	var holdsList func(v gjson.Result, depth int) bool
	holdsList = func(v gjson.Result, depth int) (found bool) {
		if v.IsArray() {
			return v.Get("0").IsObject() || value.IsEmpty(v)
		}
		if depth < 2 && v.IsObject() && !v.Get("id").Exists() {
			v.ForEach(func(key, field gjson.Result) bool {
				found = !strings.HasSuffix(strings.ToLower(key.Str), "errors") && holdsList(field, depth+1)
				return !found
			})
		}
		return found
	}
	return c.Format == codec.Data && holdsList(c.Answer, 0)
}

func keysOf(object gjson.Result) string {
	if !object.IsObject() {
		return ""
	}
	return object.Get("@keys").Raw
}

// onlyRenews reports whether the call sends nothing and gets back a credential.
func onlyRenews(c *Call) bool {
	gives := func(l value.Leaf) bool { return value.SecretKey.MatchString(l.Key) && len(l.Value.Str) >= 8 }
	sends := func(l value.Leaf) bool {
		isProtocol := value.SecretKey.MatchString(l.Key) || slices.Contains([]string{"grant_type", "scope", "client_id"}, l.Key)
		return l.Value.Type != gjson.Null && !isProtocol
	}
	return len(c.Response) <= MaxBrief && value.Any(c.Answer, gives) && !value.Any(c.Body, sends) && !c.AimsAtRecord()
}
