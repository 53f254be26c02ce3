// Package flow reads a recording or a run as a whole: which step caused a call, where a value came from,
// which records are the run's own, and what is noise.
package flow

import (
	"net/http"
	"slices"
	"sort"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/model"
)

// Trace is a flow with its calls.
type Trace struct {
	*model.Flow
	// Calls are in the order of their start, without those that were blocked, or refused and tried again.
	Calls []*call.Call
	// Renewals are the writes that followed a refused call: true for those before its retry, which renewed
	// the credentials, and false for those that may yet turn out to.
	Renewals map[*call.Call]bool

	indexes map[string]int
}

// New reads a flow whose exchanges have been read as calls.
func New(flow *model.Flow, calls []*call.Call) *Trace {
	t := &Trace{Flow: flow, Renewals: map[*call.Call]bool{}, indexes: make(map[string]int, len(flow.Steps))}
	for i, step := range slices.Backward(flow.Steps) {
		t.indexes[step.ID] = i
	}
	t.Calls = make([]*call.Call, 0, len(calls))
	for i, c := range calls {
		if !c.Blocked && !(c.Refused() && t.retried(c, calls[i+1:])) {
			t.Calls = append(t.Calls, c)
		}
	}
	return t
}

// retried reports whether the page itself tried a refused call again, and notes the renewals after it.
func (t *Trace) retried(c *call.Call, later []*call.Call) bool {
	sameCause := func(next *call.Call) bool { return t.CauseAt(next.Seq) == t.CauseAt(c.Seq) }
	retry := slices.IndexFunc(later, func(next *call.Call) bool { return next.AsksAs(c) && sameCause(next) })
	if retry >= 0 {
		later = later[:retry]
	}
	for _, between := range later {
		if sameCause(between) && between.Method == http.MethodPost && between.URL != c.URL && !t.CarriesTyped(between) {
			t.Renewals[between] = t.Renewals[between] || retry >= 0
		}
	}
	return retry >= 0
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
func (t *Trace) Cause(c *call.Call) *model.Step { return &t.Steps[max(t.CauseAt(c.Seq), 0)] }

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

// IsSecret reports whether a text holds a secret.
func (t *Trace) IsSecret(text string) bool { return t.Scrub != nil && t.Scrub(text) != text }
