package index

import (
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// A record ties a name that the flow typed or chose to the values that stand with it in an answer. Each run binds that anew.

// bindings are the ways in which a value of an answer belongs to a record that the flow made or chose.
func (ix *Index) bindings(u Use, c *call.Call, leaf codec.Leaf) []model.Source {
	text := u.Text()
	gives := func(s model.Source) bool { return slices.Equal(ix.valuesOf(s, u.Call), []string{text}) }
	in := ""
	if leaf.Kind == codec.Datum {
		in = c.Operation().String()
	}
	var unnamed []model.Source
	for _, w := range ix.Makers(c) {
		if ix.existed(w.Call, model.Source{At: leaf.Place, In: in}, u) {
			continue
		}
		if w.Call.Key == c.Key && leaf.Kind == codec.Datum && gives(model.Source{Of: w.ID, At: leaf.Place}) &&
			!strings.Contains(leaf.Place, "#.") {
			return []model.Source{{Of: w.ID, At: leaf.Place}}
		}
		for _, namer := range ix.namers(w.Call) {
			s := model.Source{Of: w.ID, By: namer.ID, At: leaf.Place}
			if values := ix.valuesOf(s, u.Call); gives(s) || (!namer.Unique && slices.Contains(values, text) && !value.Weak(text)) {
				return []model.Source{s}
			}
		}
		if s := (model.Source{Of: w.ID, At: leaf.Place}); w.Call.Key == c.Key && gives(s) {
			unnamed = append(unnamed, s)
		}
		if s := (model.Source{Of: w.ID, New: true, At: leaf.Place, In: in}); ix.Before(c, w.Call) != nil && gives(s) {
			unnamed = append(unnamed, s)
		}
	}
	if len(unnamed) > 0 || len(ValuesAt(c, leaf.Place)) < 2 {
		return unnamed[:min(len(unnamed), 2)]
	}
	const recent = 6
	last := ix.StepAt(u.Call.Seq)
	for i := last; i >= max(last-recent, 0); i-- {
		if s := (model.Source{By: ix.Steps[i].ID, At: leaf.Place, In: in}); !ix.Steps[i].Secret && gives(s) {
			return []model.Source{s}
		}
	}
	return nil
}

// existed reports whether a value was known before a write. A small one is so only in its own place, or in its own role.
func (ix *Index) existed(write *call.Call, at model.Source, u Use) bool {
	text := u.Text()
	if !value.Weak(text) {
		return write.Mentions(text) || ix.Offered(write, text)
	}
	for c := range ix.answers(at, 0, write) {
		if slices.Contains(ValuesAt(c, at.At), text) {
			return true
		}
	}
	return write.Sends(func(l value.Leaf) bool {
		return l.Text() == text && slices.ContainsFunc(Use{l, write}.nouns(), func(noun string) bool {
			return slices.Contains(u.nouns(), noun)
		})
	})
}

// namers are the steps whose values may name the record of a write, those of the run's own first.
func (ix *Index) namers(write *call.Call) (namers []*model.Step) {
	for _, unique := range []bool{true, false} {
		for _, step := range ix.Carried(write) {
			if step.Unique == unique && !step.Secret && value.Telling(step.Typed[0]) {
				namers = append(namers, step)
			}
		}
	}
	return namers[:min(len(namers), 3)]
}

type naming struct {
	doc  *codec.Document
	step *model.Step
}

// namesIn lists the leaves that have what a step typed, or that are what its element or its row says.
func (ix *Index) namesIn(doc *codec.Document, step *model.Step) []int32 {
	found, known := ix.named[naming{doc, step}]
	if known {
		return found
	}
	if len(step.Typed) == 0 {
		for _, word := range step.Element.Words() {
			if !value.Weak(word) && len(doc.Having(word)) <= 2 { // what every row says names none
				found = append(found, doc.Having(word)...)
			}
		}
	}
	for at, leaf := range doc.Leaves {
		if len(step.Typed) > 0 && !leaf.Passing && len(leaf.Text) <= 8*len(step.Typed[0])+200 && hasName(leaf.Text, step.Typed[0]) {
			found = append(found, int32(at))
		}
	}
	ix.named[naming{doc, step}] = found
	return found
}

func hasName(text, name string) bool {
	return len(text) >= len(name) && value.Telling(name) && (strings.EqualFold(text, name) || value.HasToken(text, name))
}

// boundIn are the values of a place that stand with a step's name: each is the only one in the nearest group that has any.
func (ix *Index) boundIn(c *call.Call, place string, step *model.Step) (values []string) {
	doc := c.Document()
	placed := doc.At(place)
	if len(placed) == 0 {
		return nil
	}
	for _, name := range ix.namesIn(doc, step) {
		for span := range doc.Around(name) {
			from, _ := slices.BinarySearch(placed, span.From)
			to, _ := slices.BinarySearch(placed, span.To)
			if from == to {
				continue
			}
			// An item with another name in the same place is another record.
			if item, isItem := doc.Record(placed[from]); isItem && !item.Holds(name) &&
				slices.ContainsFunc(doc.At(doc.Leaves[name].Place), item.Holds) {
				break
			}
			text := doc.Leaves[placed[from]].Text
			if !slices.ContainsFunc(placed[from:to], func(at int32) bool { return doc.Leaves[at].Text != text }) {
				values = union(values, []string{text})
			}
			break
		}
	}
	return values
}

// bound are the values of the record that a step named. Of namesakes, those that came with the write are its own.
func (ix *Index) bound(s model.Source, maker, until *call.Call) (values []string) {
	step, since := ix.Step(s.By), int64(0)
	if maker != nil {
		since = maker.Seq
	}
	for c := range ix.answers(s, since, until) {
		values = union(values, ix.boundIn(c, s.At, step))
		if maker == nil && len(values) > 0 {
			return values
		}
	}
	if maker == nil || step.Unique {
		return values
	}
	own := values
	for c := range ix.answers(s, 0, maker) {
		own = without(own, ix.boundIn(c, s.At, step))
	}
	if len(own) > 0 {
		return own
	}
	return values
}

// gained are the values that a place has had since a write, and not before it.
func (ix *Index) gained(s model.Source, maker, until *call.Call) (values []string) {
	for c := range ix.answers(s, maker.Seq, until) {
		values = union(values, ValuesAt(c, s.At))
	}
	for c := range ix.answers(s, 0, maker) {
		values = without(values, ValuesAt(c, s.At))
	}
	return values
}

// IsOwn reports whether a value came with a write of this run, wherever answers now have it. Without an id, any write will do.
func (ix *Index) IsOwn(u Use, write string) bool {
	texts := []string{u.Text()}
	for _, at := range idsIn(u.Text()) {
		texts = append(texts, u.Text()[at[0]:at[1]])
	}
	return slices.ContainsFunc(ix.writes, func(w Write) bool {
		return (write == "" || w.ID == write) && slices.ContainsFunc(texts, func(text string) bool {
			inner := u
			inner.Value = value.Of(text)
			return ix.cameWith(w, inner)
		})
	})
}

func (ix *Index) cameWith(w Write, u Use) bool {
	for c := range ix.answers(model.Source{}, w.Call.Seq, u.Call) {
		if !mayHold(c, u.Text()) {
			continue
		}
		doc := c.Document()
		for _, at := range doc.Having(u.Text()) {
			leaf := doc.Leaves[at]
			var named []string
			for _, namer := range ix.namers(w.Call) {
				named = union(named, ix.valuesOf(model.Source{Of: w.ID, By: namer.ID, At: leaf.Place}, u.Call))
			}
			isUnnamed := len(named) == 0 && (!value.Weak(u.Text()) || u.agrees(leaf, c))
			if u.mayBe(leaf, c) && (isUnnamed || slices.Contains(named, u.Text())) && !ix.existed(w.Call, model.Source{At: leaf.Place}, u) {
				return true
			}
		}
	}
	return false
}
