package oracle

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/publicsuffix"
)

// Noise is told by how a call behaves, never by its name or host.

// carriesTyped reports whether a request holds a value that a step entered.
func (f *Flow) carriesTyped(c *call) bool {
	found := false
	walk(c.request, maxItems, func(l leaf) {
		if !found && !strings.HasPrefix(l.path, "path.") && !weak(text(l.value)) {
			steps, _ := f.typedBy(text(l.value), c.Seq)
			found = len(steps) > 0
		}
	})
	return found
}

// namesRecord reports whether a write is aimed at something: by its method, or by an id in its path.
func (c *call) namesRecord() bool {
	return c.Method != http.MethodPost || slices.ContainsFunc(c.segments, looksLikeID)
}

// stamped reports whether the page put the time or a random id of its own into the request, as telemetry does.
func (f *Flow) stamped(c *call) bool {
	given := func(value string) bool {
		return slices.ContainsFunc(f.Exchanges, func(e *Exchange) bool { return e.Seq < c.Seq && e.Kind == Fetch && strings.Contains(e.body(), value) })
	}
	found := false
	walk(c.request, maxItems, func(l leaf) {
		value := text(l.value)
		found = found || tellsTime(value) || (looksRandom(value) && !secretKey.MatchString(l.key) && (tracingKey.MatchString(l.key) || !given(value)))
	})
	return found
}

// maxBrief is more than any acknowledgement or credential takes.
const maxBrief = 64 << 10

// saysNothing reports whether the answer is at most an acknowledgement, or never came.
func (c *call) saysNothing() bool {
	if c.Status >= http.StatusBadRequest {
		return true
	}
	if !c.response.Exists() {
		return len(c.Response) <= 64 && len(c.Redirects) == 0 && c.Location == "" && !c.Oversize
	}
	if len(c.Response) > maxBrief {
		return false
	}
	nothing := true
	walk(c.response, maxItems, func(l leaf) {
		nothing = nothing && (l.value.IsBool() || l.value.Type == gjson.Null || statesOutcome(l) || tellsTime(text(l.value)) || (l.value.Type == gjson.Number && l.value.Num <= 1 && !isIDKey(l.key)))
	})
	return nothing
}

// onlyRenews reports whether the call sends nothing and gets back a credential.
func (c *call) onlyRenews() bool {
	if len(c.Response) > maxBrief {
		return false
	}
	gives, sends := false, false
	walk(c.response, maxItems, func(l leaf) { gives = gives || (secretKey.MatchString(l.key) && len(l.value.Str) >= 8) })
	walk(c.request.Get("body"), maxItems, func(l leaf) {
		sends = sends || !(l.value.Type == gjson.Null || secretKey.MatchString(l.key) || tracingKey.MatchString(l.key) || strings.HasPrefix(l.key, "grant") || l.key == "scope")
	})
	return gives && !sends && !c.namesRecord()
}

// foreign reports whether a call goes to another site than those whose pages the flow opened.
func (f *Flow) foreign(c *call) bool {
	site := siteOf(c.URL)
	if len(f.Origins) > 0 && siteOf(f.Origins[0].URL) == site {
		return false
	}
	return c.Kind != Document
}

func siteOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(parsed.Hostname()); err == nil && digitsOf(site) != strings.ReplaceAll(site, ".", "") {
		return site
	}
	return parsed.Hostname()
}

// idleAfter is how long after an action a timer's call stops looking like part of it.
const idleAfter = time.Second

// unprompted reports, from the request alone, whether a write runs by itself rather than because of an action.
func (f *Flow) unprompted(c *call) bool {
	if c.Kind == Beacon {
		return true
	}
	if c.Kind == Document {
		return false
	}
	if c.Timer == Interval {
		return true
	}
	cause := f.Steps[f.causeAt(c.Seq)]
	if f.carriesTyped(c) || c.Method == http.MethodDelete {
		return false
	}
	return cause.Deed == Loads || (!c.namesRecord() && c.Timer == Timeout && c.At.Sub(cause.At) > idleAfter)
}

// autosaves reports whether a pause in typing sent the write. Whether and how often then depends on the typist's pace.
func (f *Flow) autosaves(c *call) bool {
	return c.Kind == Fetch && c.Timer != "" && f.Steps[f.causeAt(c.Seq)].Deed == Types
}

// incidental reports whether a write looks like telemetry: aimed at nothing, stamped, and hardly answered.
func (f *Flow) incidental(c *call) bool {
	return c.Kind == Fetch && c.saysNothing() && !c.namesRecord() && (f.foreign(c) || (f.stamped(c) && !f.carriesTyped(c)))
}

// background returns the writes of a recording that no assertion should require.
func (f *Flow) background(calls []*call, renewals map[*call]bool) map[*call]bool {
	noise := map[*call]bool{}
	byOperation := map[Operation][]*call{}
	for _, c := range calls {
		if c.write {
			byOperation[c.operation()] = append(byOperation[c.operation()], c)
		}
	}
	for _, group := range byOperation {
		// A beat is the same call again and again from a timer, whatever the steps do.
		timed := 0
		for _, c := range group {
			if c.Timer != "" && c.URL == group[0].URL && !f.carriesTyped(c) {
				timed++
			}
		}
		beats := timed >= 3 || slices.ContainsFunc(group, func(c *call) bool { return c.Timer == Interval && !f.carriesTyped(c) })
		for _, c := range group {
			// A write that loading an address makes on purpose, such as a confirmation, has an answer that matters.
			purposeful := c.Timer == "" && c.Kind == Fetch && !c.saysNothing() && c.namesRecord()
			noise[c] = renewals[c] || c.onlyRenews() || (f.unprompted(c) && !purposeful) || (beats && !f.carriesTyped(c))
		}
	}
	for _, group := range byOperation {
		// Telemetry rides along: it is never all that a click sends to the app itself.
		ridesAlong := !slices.ContainsFunc(group, func(c *call) bool { return !noise[c] && !f.ridesAlong(c, calls, group) })
		for _, c := range group {
			noise[c] = noise[c] || ridesAlong
		}
	}
	return noise
}

func (f *Flow) ridesAlong(c *call, calls, group []*call) bool {
	cause := f.causeAt(c.Seq)
	everywhere := len(group) > 1 && c.Kind == Fetch && c.saysNothing() && !c.namesRecord() && !f.carriesTyped(c) &&
		slices.ContainsFunc(group, func(other *call) bool { return f.Steps[f.causeAt(other.Seq)].Deed == Loads })
	if everywhere || !f.incidental(c) {
		return everywhere
	}
	return f.Steps[cause].Deed != Acts || (f.foreign(c) && !f.carriesTyped(c) && f.stamped(c)) || slices.ContainsFunc(calls, func(other *call) bool {
		return f.causeAt(other.Seq) == cause && (other.Kind == Document || (other.write && other.Kind == Fetch && !f.incidental(other)))
	})
}
