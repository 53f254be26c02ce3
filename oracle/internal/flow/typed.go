package flow

import (
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Cents is the scale at which money often travels.
const Cents = 100

// Typed returns the forms of the values that these steps entered in this run.
func (t *Trace) Typed(steps ...string) (forms []string) {
	for _, id := range steps {
		forms = append(forms, t.Step(id).Typed...)
	}
	return forms
}

// Telling reports whether a typed value is rare enough to be known again inside a longer text.
func Telling(typed string) bool { return len(typed) >= 4 && !value.Weak(typed) }

// Contains reports whether a field's text has a typed value in it.
func Contains(key, text, typed string) bool {
	return value.Quotes(text, typed) || (key == codec.BinaryText && strings.Contains(text, typed))
}

// TypedBy returns the steps before seq that entered a field's value, latest first; or else, with quoted set,
// those whose value it contains.
func (t *Trace) TypedBy(l value.Leaf, seq int64) (steps []string, quoted bool) {
	var quoting []string
	text := l.Text()
	for i := t.StepAt(seq); i >= 0 && text != ""; i-- {
		switch step := &t.Steps[i]; {
		case l.Key != codec.BinaryText && slices.ContainsFunc(step.Typed, func(typed string) bool { return value.Same(typed, text) }):
			steps = append(steps, step.ID)
		case slices.ContainsFunc(step.Typed, func(typed string) bool { return Telling(typed) && Contains(l.Key, text, typed) }):
			if !t.predates(text, step) {
				quoting = append(quoting, step.ID)
			}
		}
	}
	if len(steps) > 0 {
		return steps, false
	}
	return quoting, true
}

// predates reports whether a text was in an address or an answer before a step typed anything, so that it
// holds that step's value only by chance.
func (t *Trace) predates(text string, step *model.Step) bool {
	if !strings.ContainsAny(text, "/.=_-") || strings.Contains(text, " ") {
		return false // prose that an earlier run stored may well be typed again
	}
	return slices.ContainsFunc(t.Exchanges, func(e *call.Exchange) bool {
		return e.Seq < step.Seq && (strings.Contains(e.URL, text) || (e.Kind == call.Document && strings.Contains(e.ResponseText(), text)))
	})
}

// TypedInCents returns the last step before seq that entered the amount which a field has in cents.
func (t *Trace) TypedInCents(l value.Leaf, seq int64) string {
	if !value.MoneyKey.MatchString(l.Key) {
		return ""
	}
	isAmount := func(typed string) bool { return len(typed) > 1 && value.SameAmount(typed, l.Text(), Cents) }
	for i := t.StepAt(seq); i >= 0; i-- {
		if slices.ContainsFunc(t.Steps[i].Typed, isAmount) {
			return t.Steps[i].ID
		}
	}
	return ""
}

// TypedSegment returns the last step whose value, or its slug, is this segment; or nil.
func (t *Trace) TypedSegment(segment string) *model.Step {
	slug := value.Slug(segment)
	for i := len(t.Steps) - 1; i >= 0 && slug != ""; i-- {
		step := &t.Steps[i]
		if slices.ContainsFunc(step.Typed, func(typed string) bool { return len(typed) >= 3 && value.Slug(typed) == slug }) {
			visited := func(e *call.Exchange) bool { return e.Seq < step.Seq && strings.Contains(e.URL, "/"+segment+"/") }
			if !slices.ContainsFunc(t.Exchanges, visited) {
				return step
			}
		}
	}
	return nil
}

// TypedSegmentOf is TypedSegment for a step before a call.
func (t *Trace) TypedSegmentOf(c *call.Call, segment string) *model.Step {
	if step := t.TypedSegment(segment); step != nil && step.Seq < c.Seq {
		return step
	}
	return nil
}

// Carried are the steps whose values, rare enough to tell, a request holds.
func (t *Trace) Carried(c *call.Call) (carried []*model.Step) {
	c.WalkSent(func(l value.Leaf) {
		if call.SegmentIndex(l.Path) >= 0 || value.Weak(l.Text()) {
			return
		}
		steps, _ := t.TypedBy(l, c.Seq)
		for _, id := range steps {
			if step := t.Step(id); !slices.Contains(carried, step) {
				carried = append(carried, step)
			}
		}
	})
	return carried
}

// CarriesTyped reports whether a request holds a value that a step entered.
func (t *Trace) CarriesTyped(c *call.Call) bool { return len(t.Carried(c)) > 0 }

// Chosen returns how closely a step before seq chose an element that says a value: 0 for not at all,
// more for a later step, and most for the element's own words rather than its row's.
func (t *Trace) Chosen(text string, seq int64) (rank int) {
	for i := t.StepAt(seq); i >= 0 && text != "" && rank == 0; i-- {
		if at := slices.IndexFunc(t.Steps[i].Words, func(word string) bool { return value.Same(word, text) }); at >= 0 {
			rank = (i+1)*100 - min(at, 99)
		}
	}
	return rank
}

// ShownFirst returns the step at whose end the page first showed something, after a call and not before it.
// With soon, only until the next action.
func (t *Trace) ShownFirst(c *call.Call, soon bool, shows func(page string) bool) string {
	cause := t.CauseAt(c.Seq)
	if cause > 0 && shows(t.Steps[cause-1].Page) {
		return ""
	}
	for i := t.StepAt(c.EndSeq); i >= 0 && i < len(t.Steps) && (!soon || t.CauseAt(t.Steps[i].Seq) == cause); i++ {
		if shows(t.Steps[i].Page) {
			return t.Steps[i].ID
		}
	}
	return ""
}

// SignsIn reports whether a write that carries what these steps typed holds a password, as opposed to a means of payment.
func SignsIn(carried []*model.Step) bool {
	return slices.ContainsFunc(carried, func(step *model.Step) bool { return step.Secret }) &&
		!slices.ContainsFunc(carried, func(step *model.Step) bool { return step.Card })
}
