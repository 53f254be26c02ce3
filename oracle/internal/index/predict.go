package index

import (
	"cmp"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Where a value stood among the several of its place.
const (
	first  = "first"
	last   = "last"
	others = "others"
)

// Prediction is what a source says of a value in this run.
type Prediction struct {
	// Given are the values that it has. With none it is silent: its step was skipped, or its place has gone.
	Given []string
	Holds bool
}

// Predict asks a source. recorded is the value that the recording had, if that is known.
func (ix *Index) Predict(s model.Source, u Use, recorded string) Prediction {
	text := u.Text()
	if s.Via == model.OnPage {
		page, scale := ix.PageBefore(u.Call), 1
		if s.Form == model.Cents {
			scale = value.InCents
		}
		if page == "" {
			return Prediction{}
		}
		return Prediction{[]string{recorded}, value.IsNumber(text) && value.Shows(page, text, scale, false)}
	}
	given := ix.Gives(s, u.Call)
	switch {
	case len(given) == 0:
	case s.Among == first:
		given = given[:1]
	case s.Among == last:
		given = given[len(given)-1:]
	case s.Among == others && slices.Contains(given, recorded):
		given = []string{recorded}
	}
	if s.Form == model.Wrapped {
		text = ix.Portable(text)
	}
	return Prediction{given, slices.ContainsFunc(given, func(one string) bool {
		stillFits := s.Form == model.Part && recorded != "" && value.Fits(s, ix.Portable(one), recorded)
		isExact := s.At == "" || s.Form != model.Whole || one == text || value.IsNumber(text) // ids may differ only by their case
		return !stillFits && isExact && value.Fits(s, one, text)
	})}
}

// Gives are the values that a source has for a call.
func (ix *Index) Gives(s model.Source, c *call.Call) []string {
	switch {
	case s.Typed():
		return ix.Step(s.Step).Typed
	case s.Step != "":
		return slices.DeleteFunc(ix.Step(s.Step).Element.Words(), func(word string) bool { return word == "" })
	case s.Sent != "":
		if sender := cmp.Or(ix.Matched[s.Of], c); (s.Of == "" || ix.Matched[s.Of] != nil) && sender.Sent(s.Sent).Exists() {
			return []string{value.Text(sender.Sent(s.Sent))}
		}
		return nil
	}
	return ix.valuesOf(s, c)
}

// question is a source in answers, as it is asked for one call.
type question struct {
	model.Source
	seq int64
}

// valuesOf are the values that the answers before a call have in a source's place.
func (ix *Index) valuesOf(s model.Source, c *call.Call) []string {
	s.Form, s.Layout, s.Among = "", "", ""
	values, known := ix.given[question{s, c.Seq}]
	switch maker := ix.Matched[s.Of]; {
	case known:
		return values
	case s.At == "" || (s.Of != "" && maker == nil):
	case s.By != "":
		values = ix.bound(s, maker, c)
	case s.New:
		values = ix.gained(s, maker, c)
	case s.Of != "":
		values = ValuesAt(maker, s.At)
	default:
		values = ix.latest(s, c)
	}
	ix.given[question{s, c.Seq}] = values
	return values
}

// ValuesAt are the distinct values at a place of one answer, or else at a path of its tree.
func ValuesAt(c *call.Call, place string) (values []string) {
	doc := c.Document()
	seen := map[string]bool{}
	for _, at := range doc.At(place) {
		if text := doc.Leaves[at].Text; !seen[text] {
			values, seen[text] = append(values, text), true
		}
	}
	if found := value.Get(c.Answer, place); values == nil && !value.IsEmpty(found) && !found.IsArray() {
		return []string{value.Text(found)}
	}
	return values
}

// answers lists those that a source may draw on, between two calls, the latest first.
func (ix *Index) answers(s model.Source, since int64, until *call.Call) func(func(*call.Call) bool) {
	return func(yield func(*call.Call) bool) {
		read := 0
		for _, c := range slices.Backward(ix.Calls[min(ix.First(since), ix.First(until.Seq)):ix.First(until.Seq)]) {
			if !precedes(c, until) || len(c.Response)+len(c.Landing()) == 0 || (s.In != "" && c.Operation().String() != s.In) {
				continue
			}
			read++
			if read > 4*maxAnswers || !yield(c) {
				return
			}
		}
	}
}

// latest are the values of the last answer that has a place, and of those that the same step brought.
func (ix *Index) latest(s model.Source, until *call.Call) (values []string) {
	step := -1
	for c := range ix.answers(s, 0, until) {
		if step >= 0 && ix.CauseAt(c.Seq) != step {
			break
		}
		if len(c.Document().At(s.At)) > 0 {
			values, step = union(values, ValuesAt(c, s.At)), ix.CauseAt(c.Seq)
		}
	}
	return values
}

// CameWithPage reports whether a source is a field of data, in no list, that only came as a page was loaded. No element chose it.
func (ix *Index) CameWithPage(s model.Source, until *call.Call) (came bool) {
	if s.In == "" || strings.Contains(s.At, "#") {
		return false
	}
	for c := range ix.answers(s, 0, until) {
		if ix.Cause(c).Deed != model.Loads {
			return false
		}
		came = true
	}
	return came
}

func union(known, more []string) []string {
	if len(known) == 0 {
		return more
	}
	return append(slices.Clip(known), without(more, known)...)
}

func without(values, known []string) []string {
	isKnown := make(map[string]bool, len(known))
	for _, text := range known {
		isKnown[text] = true
	}
	return slices.DeleteFunc(slices.Clone(values), func(text string) bool { return isKnown[text] })
}
