package index

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// What a record has gained or lost between two answers.

func (d difference) effect(record *model.Check) (model.Effect, bool) {
	e := model.Effect{Of: d.w.ID, Record: record}
	now, was := d.scopeOf(record, d.after, false), d.scopeOf(record, d.before, false)
	if len(now.spans) == 0 {
		e.Gone = len(was.spans) > 0 && was.inItems && asksAlike(d.before, d.after) && d.mayHaveGone()
		return e, e.Gone
	}
	byID := record != nil && len(record.Sources) > 0 && record.Sources[0].Of != ""
	isTold := byID || (record != nil && d.isOwn(*record))
	e.Adds = d.before != nil && now.inItems && len(now.spans) > len(was.spans) && now.Items() > d.before.Document().Items()
	for _, delivered := range d.delivered {
		for _, fact := range d.facts(delivered, now) {
			held, _ := d.has(was, fact, d.before)
			if (!held || (e.Adds && !isTold)) && (d.before != nil || isTold || d.isOwn(fact)) {
				e.Has = append(e.Has, fact)
			}
		}
	}
	if len(was.spans) > 0 && len(e.Has) == 0 && (record == nil || asksTheSame(d.before, d.after) || now.inItems) {
		e.Has = d.changes(now, was)
		e.Alone = now.inItems && slices.ContainsFunc(e.Has, func(fact model.Check) bool { return now.others(fact.Path, fact.Was) > 0 })
	}
	if d.after.Key == d.w.Call.Key && d.after.Landing() == "" && d.after.Format == codec.Data {
		if !now.inItems {
			return e, false // its fields have checks of their own
		}
		e.Has = append(e.Has, granted(now)...)
	}
	isNew := byID && record.Sources[0].Sent == "" && len(was.spans) == 0 &&
		(d.before != nil || !value.Weak(d.Gives(record.Sources[0], d.after)[0]))
	return e, len(e.Has) > 0 || (isNew && len(d.delivered) == 0)
}

// facts are the places in which a record has a typed value, in the closest form that it has it in.
func (d difference) facts(delivered delivery, now scope) (facts []model.Check) {
	const most = 3
	step := d.Step(delivered.source.Step)
	closest := 0
	isPlaced := func(leaf codec.Leaf) bool {
		return delivered.use.agrees(leaf, nil) || (value.Noun(leaf.Key) != "" && value.Noun(leaf.Key) == value.Noun(step.Element.Says))
	}
	for leaf := range now.leaves {
		for _, typed := range step.Typed {
			form, fits := value.FormOf(typed, leaf.Text)
			isSmall := value.Weak(typed) || value.Weak(leaf.Text)
			if !fits || (isSmall && !isPlaced(leaf)) || (form.Form == model.Part && !isJSON(typed)) || d.IsSecret(leaf.Place) {
				continue
			}
			form.Step = step.ID
			fact := model.Check{Path: leaf.Place, Sources: []model.Source{form}}
			if form.Form == model.Part {
				fact.Value = value.Literal(d.Portable(leaf.Text))
			}
			if leaf.Kind == codec.Code || (leaf.Kind == codec.Said && (step.Unique || leaf.Key == "")) {
				fact.Path = "" // nothing says which field that is
			}
			closeness := 2
			if form.Form == model.Contained || form.Form == model.Slug {
				closeness = 1
			}
			if closeness > closest {
				facts, closest = nil, closeness
			}
			isKnown := func(known model.Check) bool {
				return known.Path == fact.Path && string(known.Value) == string(fact.Value)
			}
			if closeness == closest && len(facts) < most && !slices.ContainsFunc(facts, isKnown) {
				facts = append(facts, fact)
			}
			break
		}
	}
	return facts
}

// changes are the states of a record that have become others: Open is now Paid.
func (d difference) changes(now, was scope) (facts []model.Check) {
	const most = 4
	states := func(s, other scope) (only []codec.Leaf) {
		known := map[[2]string]bool{}
		for leaf := range other.leaves {
			known[[2]string{leaf.Place, leaf.Text}] = true
		}
		for leaf := range s.leaves {
			// A longer phrase may tell an age, and on a whole page only a labelled word is a field.
			isState := value.IsWords(leaf.Text) && len(strings.Fields(leaf.Text)) <= 2 && !value.Drifts(leaf.Key)
			isField := leaf.Kind == codec.Datum || (leaf.Kind == codec.Said && (s.inItems || leaf.Key != ""))
			if isState && isField && !known[[2]string{leaf.Place, leaf.Text}] && !d.IsSecret(leaf.Place+leaf.Text) &&
				d.Portable(leaf.Text) == leaf.Text {
				only = append(only, leaf)
			}
		}
		return only
	}
	went := states(was, now)
	for _, came := range states(now, was) {
		at := slices.IndexFunc(went, func(leaf codec.Leaf) bool { return leaf.Place == came.Place })
		// A state that is on its way may end by itself, unless the write asked for the new one.
		if at >= 0 && len(facts) < most && !d.isTypedLater(came.Text) &&
			!value.IsPassing(came.Text) && (!value.IsPassing(went[at].Text) || d.asksFor(came.Text)) {
			facts = append(facts, model.Check{Path: came.Place, Value: value.Literal(came.Text), Was: went[at].Text})
			went = slices.Delete(went, at, at+1)
		}
	}
	return facts
}

// isTypedLater reports whether a word was typed after the write, whose doing it then cannot be.
func (d difference) isTypedLater(word string) bool {
	return slices.ContainsFunc(d.Steps[d.CauseAt(d.w.Call.Seq)+1:], func(step model.Step) bool {
		return step.Seq < d.after.Seq && slices.ContainsFunc(step.Typed, func(typed string) bool { return value.HasToken(typed, word) })
	})
}

// asksFor reports whether the write, or what was pressed for it, has the stem of a state's word: Approve for Approved.
func (d difference) asksFor(state string) bool {
	c := d.w.Call
	return strings.Contains(strings.ToLower(d.Cause(c).Element.Says+c.String()+c.Body.Raw), fmt.Sprintf("%.5s", strings.ToLower(state)))
}

// granted are the flags of the item with which a write is answered, such as whether a voucher applies.
func granted(item scope) (facts []model.Check) {
	for leaf := range item.leaves {
		if leaf.Text == "true" && !value.Drifts(leaf.Key) && len(facts) < 2 && len(item.spans) == 1 {
			facts = append(facts, model.Check{Path: leaf.Place, Value: json.RawMessage(leaf.Text), Was: "false"})
		}
	}
	return facts
}
