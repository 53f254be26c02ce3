package call

import (
	"net/http"
	"net/url"
	"slices"
	"sort"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Trace is a flow with its calls: it says which step caused each.
type Trace struct {
	*model.Flow
	// Calls are in the order of their start, without those that were blocked, or refused and tried again.
	Calls []*Call

	// renewals are the writes that followed a call whose credentials were refused: true for those before its retry,
	// and false for those that may yet turn out to renew them.
	renewals map[*Call]bool
	indexes  map[string]int
	sites    map[string]bool // by origin: whether the flow opened a page of its site
}

// NewTrace reads a flow whose exchanges have been read as calls.
func NewTrace(flow *model.Flow, calls []*Call) *Trace {
	t := &Trace{Flow: flow, renewals: map[*Call]bool{}, indexes: make(map[string]int, len(flow.Steps)), sites: map[string]bool{}}
	for i, step := range slices.Backward(flow.Steps) {
		t.indexes[step.ID] = i
	}
	t.Calls = make([]*Call, 0, len(calls))
	for i, c := range calls {
		if !c.Blocked && !(c.Refused() && t.retried(c, calls[i+1:])) {
			t.Calls = append(t.Calls, c)
		}
	}
	return t
}

// retried reports whether the page itself tried a refused call again, and notes the renewals after it.
func (t *Trace) retried(c *Call, later []*Call) bool {
	sameCause := func(next *Call) bool { return t.CauseAt(next.Seq) == t.CauseAt(c.Seq) && next.User == c.User }
	retry := slices.IndexFunc(later, func(next *Call) bool { return next.AsksAs(c) && sameCause(next) && c.EndedBefore(next) })
	if retry >= 0 {
		later = later[:retry]
	}
	lacksCredentials := (c.OwnStatus() == http.StatusUnauthorized || c.OwnStatus() == pageExpired) && !t.Foreign(c)
	for _, between := range later {
		if (retry >= 0 || lacksCredentials) && sameCause(between) && between.URL != c.URL && !between.AimsAtRecord() {
			t.renewals[between] = t.renewals[between] || retry >= 0
		}
	}
	return retry >= 0
}

// MayRenew reports whether a write follows a refusal of credentials, whose retry has yet to come.
func (t *Trace) MayRenew(c *Call) bool {
	_, follows := t.renewals[c]
	return follows
}

// StepAt returns the index of the step during which seq happened, or -1 before the first.
func (t *Trace) StepAt(seq int64) int {
	return sort.Search(len(t.Steps), func(i int) bool { return t.Steps[i].Seq > seq }) - 1
}

// CauseAt is StepAt, but looks past the steps that only watch.
func (t *Trace) CauseAt(seq int64) int {
	i := t.StepAt(seq)
	for i > 0 && t.Steps[i].Deed == model.Watches {
		i--
	}
	return i
}

// Cause is the step that a call followed.
func (t *Trace) Cause(c *Call) *model.Step { return &t.Steps[max(t.CauseAt(c.Seq), 0)] }

// OwnCause is the Cause of a call, or in another user's turn the last step of its own user. The first step stands in for none.
func (t *Trace) OwnCause(c *Call) *model.Step {
	at := max(t.CauseAt(c.Seq), 0)
	for at > 0 && t.Steps[at].User != c.User {
		at--
	}
	return &t.Steps[at]
}

// DeferredBy is the step whose handler set the timer that sent a call, or nil.
func (t *Trace) DeferredBy(c *Call) *model.Step {
	isDue := func(due time.Time) bool { return c.At.Sub(due) > -100*time.Millisecond && c.At.Sub(due) < time.Second }
	for i := t.StepAt(c.Seq); i >= 0 && c.Timer.RunsOnce(); i-- {
		if slices.ContainsFunc(t.Steps[i].Defers, isDue) {
			return &t.Steps[i]
		}
	}
	return nil
}

// LeadsBack reports whether a link names a record, and is redirected to a page that the flow has been on.
// Then it is followed only for what it does, as a "Delete" link is.
func (t *Trace) LeadsBack(c *Call) bool {
	if c.Kind != model.Document || c.OwnStatus() == c.Status || t.Cause(c).Deed != model.Acts {
		return false
	}
	isLanding := func(v model.Visit) bool { return v.Seq < c.Seq && SamePage(v.URL, c.Landing()) }
	return slices.ContainsFunc(t.Visits, isLanding) && c.Sends(func(l value.Leaf) bool { return value.LooksLikeID(l.Text()) })
}

// StepIndex returns the index of a step that has begun, or -1.
func (t *Trace) StepIndex(id string) int {
	if at, begun := t.indexes[id]; begun {
		return at
	}
	return -1
}

// Step returns a step that has begun, or else an empty one.
func (t *Trace) Step(id string) *model.Step {
	if at := t.StepIndex(id); at >= 0 {
		return &t.Steps[at]
	}
	return &model.Step{}
}

// First is the index of the first call from a Mark on.
func (t *Trace) First(since int64) int {
	return sort.Search(len(t.Calls), func(i int) bool { return t.Calls[i].Seq >= since })
}

// During are the calls that the same step caused as one.
func (t *Trace) During(c *Call) []*Call {
	cause := t.CauseAt(c.Seq)
	calls := t.Calls[t.First(t.Cause(c).Seq):]
	return calls[:sort.Search(len(calls), func(i int) bool { return t.CauseAt(calls[i].Seq) > cause })]
}

// IsSecret reports whether a text holds a secret.
func (t *Trace) IsSecret(text string) bool { return t.Scrub != nil && t.Scrub(text) != text }

// Foreign reports whether a call goes to another site than those whose pages the flow opened.
func (t *Trace) Foreign(c *Call) bool {
	opened, known := t.sites[c.Origin]
	if !known {
		site := siteOf(c.URL)
		opened = (len(t.Origins) > 0 && siteOf(t.Origins[0].URL) == site) ||
			slices.ContainsFunc(t.Visits, func(v model.Visit) bool { return siteOf(v.URL) == site })
		t.sites[c.Origin] = opened
	}
	return !opened && c.Kind != model.Document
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
