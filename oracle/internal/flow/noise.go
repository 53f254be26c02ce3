package flow

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/publicsuffix"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Noise is told by how a call behaves, never by its host.

// stamped reports whether the page put the time or a random id of its own into the request, as telemetry does.
func (t *Trace) stamped(c *call.Call) bool {
	given := func(text string) bool {
		return slices.ContainsFunc(t.Exchanges, func(e *call.Exchange) bool {
			return e.Seq < c.Seq && e.Kind == call.Fetch && strings.Contains(e.ResponseText(), text)
		})
	}
	return c.Sends(func(l value.Leaf) bool {
		if text := l.Text(); value.LooksRandom(text) && !value.SecretKey.MatchString(l.Key) {
			return value.TellsTime(text) || value.TracingKey.MatchString(l.Key) || !given(text)
		}
		return value.TellsTime(l.Text())
	})
}

// SaysNothing reports whether the answer is at most an acknowledgement, or never came.
func SaysNothing(c *call.Call) bool {
	switch {
	case c.Status >= http.StatusBadRequest:
		return true
	case !c.Answer.Exists() || c.Format != codec.Data:
		return len(c.Response) <= 64 && len(c.Redirects) == 0 && c.Location == "" && !c.Oversize && !c.Streamed
	}
	return len(c.Response) <= call.MaxBrief && !value.Any(c.Answer, func(l value.Leaf) bool {
		isFlag := l.Value.IsBool() || (l.Value.Type == gjson.Number && l.Value.Num <= 1 && !value.IsIDKey(l.Key))
		return !isFlag && l.Value.Type != gjson.Null && !value.StatesOutcome(l) && !value.TellsTime(l.Text())
	})
}

// OnlyRenews reports whether the call sends nothing and gets back a credential.
func OnlyRenews(c *call.Call) bool {
	gives := func(l value.Leaf) bool { return value.SecretKey.MatchString(l.Key) && len(l.Value.Str) >= 8 }
	sends := func(l value.Leaf) bool {
		isProtocol := value.SecretKey.MatchString(l.Key) || value.TracingKey.MatchString(l.Key) || strings.HasPrefix(l.Key, "grant")
		return l.Value.Type != gjson.Null && !isProtocol && l.Key != "scope"
	}
	return len(c.Response) <= call.MaxBrief && value.Any(c.Answer, gives) && !value.Any(c.Body, sends) && !c.NamesRecord()
}

// Foreign reports whether a call goes to another site than those whose pages the flow opened.
func (t *Trace) Foreign(c *call.Call) bool {
	return c.Kind != call.Document && (len(t.Origins) == 0 || siteOf(t.Origins[0].URL) != siteOf(c.URL))
}

func siteOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	site, err := publicsuffix.EffectiveTLDPlusOne(parsed.Hostname())
	if err != nil || value.Digits(site) == strings.ReplaceAll(site, ".", "") {
		return parsed.Hostname()
	}
	return site
}

// idleAfter is how long after an action a timer's call stops looking like part of it.
const idleAfter = time.Second

// Unprompted reports, from the request alone, whether a write runs by itself rather than because of an action.
func (t *Trace) Unprompted(c *call.Call) bool {
	switch cause := t.Cause(c); {
	case c.Kind == call.Document:
		return false
	case c.Kind == call.Beacon || c.Timer == call.Interval:
		return true
	case c.IsChatter():
		return cause.Deed != model.Acts || !t.CarriesTyped(c)
	case t.CarriesTyped(c) || c.Method == http.MethodDelete:
		return false
	case c.Frame != nil && t.tagsAlong(c):
		return true
	default:
		late := (c.Timer == call.Timeout || c.Frame != nil) && c.At.Sub(cause.At) > idleAfter
		return cause.Deed == model.Loads || (late && !c.NamesRecord())
	}
}

// tagsAlong reports whether a message only follows the action's real call, as a development server's do: it names nothing,
// and is of a kind that the page also sends on load, or answers the server on a socket that speaks then.
func (t *Trace) tagsAlong(c *call.Call) bool {
	if c.NamesRecord() {
		return false
	}
	cause := t.CauseAt(c.Seq)
	var followsCall, kindOnLoad, speaksOnLoad, answers bool
	for _, earlier := range t.Calls {
		if earlier.Seq >= c.Seq {
			break
		}
		at := t.CauseAt(earlier.Seq)
		switch {
		case earlier.Frame == nil:
			followsCall = followsCall || (at == cause && earlier.Kind != call.Beacon && earlier.Timer != call.Interval)
		case earlier.Method == call.Received && earlier.URL == c.URL:
			answers = at == cause && !earlier.IsChatter()
		case slices.Equal(earlier.Segments, c.Segments) && t.Steps[max(at, 0)].Deed == model.Loads:
			speaksOnLoad, kindOnLoad = true, kindOnLoad || earlier.Name == c.Name
		}
	}
	return followsCall && c.Frame.Format != codec.Binary && (kindOnLoad || (speaksOnLoad && answers))
}

// Autosaves reports whether typing sent the write. Whether and how often then depends on the typist's pace.
func (t *Trace) Autosaves(c *call.Call) bool {
	return (c.Frame != nil || (c.Kind == call.Fetch && c.Timer != "")) && t.Cause(c).Deed == model.Types
}

// Incidental reports whether a write looks like telemetry: aimed at nothing, stamped, and hardly answered.
func (t *Trace) Incidental(c *call.Call) bool {
	return c.Kind == call.Fetch && SaysNothing(c) && !c.NamesRecord() && (t.Foreign(c) || (t.stamped(c) && !t.CarriesTyped(c)))
}

// Background returns the writes of a recording that no assertion should require.
func (t *Trace) Background() map[*call.Call]bool {
	noise := map[*call.Call]bool{}
	groups := map[model.Operation][]*call.Call{}
	for _, c := range t.Calls {
		if c.Write {
			groups[c.Operation()] = append(groups[c.Operation()], c)
		}
	}
	for _, group := range groups {
		beats := t.beats(group)
		for _, c := range group {
			// A write that loading an address makes on purpose, such as a confirmation, has an answer that matters.
			purposeful := c.Timer == "" && c.Kind == call.Fetch && !SaysNothing(c) && c.NamesRecord() && !t.Foreign(c)
			noise[c] = t.Renewals[c] || OnlyRenews(c) || (t.Unprompted(c) && !purposeful) || (beats && !t.CarriesTyped(c))
		}
	}
	for _, group := range groups {
		onLoad := len(group) > 1 && slices.ContainsFunc(group, func(c *call.Call) bool { return t.Cause(c).Deed == model.Loads })
		// What a page also saves while nothing is done, such as its layout, it saves at a pace of its own.
		savesItself := noise[group[0]] && group[0].Timer != "" && group[0].Method == http.MethodPut
		ridesAlong := !slices.ContainsFunc(group, func(c *call.Call) bool { return !noise[c] && !t.ridesAlong(c, onLoad) })
		for _, c := range group {
			noise[c] = noise[c] || ridesAlong || (savesItself && c.Timer != "" && c.URL == group[0].URL && !t.CarriesTyped(c))
		}
	}
	return noise
}

// beats reports whether a group is the same call again and again from a timer, whatever the steps do.
func (t *Trace) beats(group []*call.Call) bool {
	timed := 0
	for _, c := range group {
		if c.Timer == "" || t.CarriesTyped(c) {
			continue
		}
		if c.Timer == call.Interval {
			return true
		}
		if c.URL == group[0].URL {
			timed++
		}
	}
	return timed >= 3
}

// ridesAlong reports whether a write is telemetry: that is never all that a click sends to the app itself.
// onLoad is set if the same operation is also sent when a page loads.
func (t *Trace) ridesAlong(c *call.Call, onLoad bool) bool {
	if onLoad && c.Kind == call.Fetch && SaysNothing(c) && !c.NamesRecord() && !t.CarriesTyped(c) {
		return true
	}
	aside := t.Foreign(c) && c.Kind == call.Fetch && c.Method == http.MethodPost && !t.DependsOn(c)
	if !aside && !t.Incidental(c) {
		return false
	}
	if t.Cause(c).Deed != model.Acts && (!aside || SaysNothing(c)) {
		return true
	}
	if t.Foreign(c) && !t.CarriesTyped(c) && t.stamped(c) && (!c.NamesRecord() || !t.isBackend(c.Origin)) {
		return true
	}
	return slices.ContainsFunc(t.During(t.CauseAt(c.Seq)), func(other *call.Call) bool {
		isReal := other.Write && other.Kind != call.Beacon && !t.Incidental(other) && (t.Incidental(c) || !t.Foreign(other))
		return other.Kind == call.Document || isReal || (aside && !t.CarriesTyped(c) && !t.Foreign(other) && !t.isBackend(c.Origin))
	})
}

// During are the calls that the step at an index caused.
func (t *Trace) During(step int) []*call.Call {
	return slices.DeleteFunc(slices.Clone(t.Calls), func(c *call.Call) bool { return t.CauseAt(c.Seq) != step })
}

// DependsOn reports whether the flow did anything with a call's answer: sent a value of it on, or showed one.
func (t *Trace) DependsOn(c *call.Call) bool {
	return !c.Pending() && value.Any(c.Answer, func(l value.Leaf) bool {
		text := l.Text()
		if len(text) < 4 || l.Value.IsBool() || value.StatesOutcome(l) || c.Mentions(text) {
			return false
		}
		sendsOn := func(later *call.Call) bool {
			return later.Seq > c.Seq && later.Origin != c.Origin && later.Mentions(text)
		}
		return slices.ContainsFunc(t.Calls, sendsOn) ||
			t.ShownFirst(c, true, func(page string) bool { return value.Shows(page, l.Value, 0, false) }) != ""
	})
}

// isBackend reports whether another site serves the app: the flow gave it what it typed, or used what it said.
func (t *Trace) isBackend(origin string) bool {
	return slices.ContainsFunc(t.Calls, func(c *call.Call) bool {
		return c.Origin == origin && c.Kind == call.Fetch && ((c.Write && t.CarriesTyped(c) && !SaysNothing(c)) || t.DependsOn(c))
	})
}
