package index

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// A witness is a read that answered after a write. What its record has gained since the answer before is the write's effect.

// Before is the last answer to the same read from before a write, or nil. One from the very same address is preferred.
func (ix *Index) Before(read, write *call.Call) (before *call.Call) {
	address := read.Address()
	for c := range ix.answers(model.Source{}, 0, write) {
		if c.Status >= http.StatusBadRequest || len(c.Response) == 0 || c.Address() != address {
			continue
		}
		if asksTheSame(c, read) {
			return c
		}
		before = cmp.Or(before, c)
	}
	return before
}

func asksTheSame(a, b *call.Call) bool {
	path := func(c *call.Call) string {
		address, _, _ := strings.Cut(cmp.Or(c.Landing(), c.URL), "?")
		return address
	}
	if a.Kind == model.Document || b.Kind == model.Document {
		return path(a) == path(b)
	}
	return a.URL == b.URL && a.Body.Raw == b.Body.Raw
}

// asksAlike allows for a clock or a counter in the request. What another question does not find may well be there.
func asksAlike(a, b *call.Call) bool {
	return asksTheSame(a, b) || value.Unnumbered(a.URL+a.Body.Raw) == value.Unnumbered(b.URL+b.Body.Raw)
}

// scope is the part of an answer that is about one record.
type scope struct {
	*codec.Document
	spans []codec.Span
	// inItems is set where that is only items of lists.
	inItems bool
}

func (s scope) leaves(yield func(codec.Leaf) bool) {
	for _, span := range s.spans {
		for _, leaf := range s.Leaves[span.From:span.To] {
			if !leaf.Passing && leaf.Kind != codec.Attribute && !yield(leaf) {
				return
			}
		}
	}
}

// satisfies reports whether a value of a witness is what a check wants.
func (ix *Index) satisfies(check model.Check, text string, c *call.Call) bool {
	u := Use{value.Leaf{Value: value.String(text)}, c}
	return (check.Value != nil && value.Same(value.Recorded(check), ix.Portable(text))) ||
		slices.ContainsFunc(check.Sources, func(s model.Source) bool { return ix.Predict(s, u, value.Recorded(check)).Holds })
}

// scopeOf finds a record in an answer: in its place, or if anywhere is set, wherever else its name now stands.
func (ix *Index) scopeOf(record *model.Check, c *call.Call, anywhere bool) scope {
	if c == nil {
		return scope{}
	}
	doc := c.Document()
	found := scope{Document: doc, inItems: true}
	take := func(at int32) {
		if leaf := doc.Leaves[at]; !leaf.Passing && ix.satisfies(*record, leaf.Text, c) {
			span, isItem := doc.Record(at)
			found.inItems = found.inItems && isItem
			if !slices.Contains(found.spans, span) {
				found.spans = append(found.spans, span)
			}
		}
	}
	if record == nil {
		return scope{doc, []codec.Span{{To: int32(len(doc.Leaves))}}, false}
	}
	for _, at := range doc.At(record.Path) {
		take(at)
	}
	if len(found.spans) == 0 && (anywhere || record.Path == "") {
		for at, leaf := range doc.Leaves {
			if !value.Weak(leaf.Text) || (len(doc.At(record.Path)) == 0 && namesRecord(leaf)) {
				take(int32(at))
			}
		}
	}
	return found
}

// has reports whether a record has a value: in its place, or if that has gone, anywhere. Otherwise it says what stands there.
func (ix *Index) has(s scope, fact model.Check, c *call.Call) (has bool, instead []string) {
	elsewhere := false
	for leaf := range s.leaves {
		isPlaced := leaf.Place == fact.Path || strings.HasSuffix(leaf.Place, "."+fact.Path) || (fact.Path == "" && fact.Was != "")
		switch satisfies := (isPlaced || !elsewhere) && ix.satisfies(fact, leaf.Text, c); {
		case satisfies && isPlaced:
			return true, nil
		case isPlaced:
			instead = append(instead, leaf.Text)
		default:
			elsewhere = elsewhere || satisfies
		}
	}
	if fact.Was != "" { // a state that is merely reworded is neither the new one nor the old
		return !slices.Contains(instead, fact.Was), instead
	}
	return elsewhere && len(instead) == 0, instead
}

// Difference finds what an answer shows of a write that the answer before it did not. request are the write's checks.
func (ix *Index) Difference(w Write, request []model.Check, after *call.Call) (model.Effect, bool) {
	e, shows := ix.differenceOf(w, request, after)
	if !e.Gone || e.Record == nil || w.Call.Method == http.MethodDelete {
		return e, shows
	}
	// Of the writes to a record that has gone, only one deleted it.
	deletes := func(later Write) bool {
		isRecord := func(l value.Leaf) bool { return ix.satisfies(*e.Record, l.Text(), after) }
		return ix.CauseAt(later.Call.Seq) > ix.CauseAt(w.Call.Seq) && later.Call.Method == http.MethodDelete && later.Call.Sends(isRecord)
	}
	return e, shows && !slices.ContainsFunc(ix.Makers(after), deletes)
}

func (ix *Index) differenceOf(w Write, request []model.Check, after *call.Call) (best model.Effect, found bool) {
	if after.Document().Cut || (len(after.Document().Leaves) == 0 && !after.Answer.Exists() && !after.IsMissing()) {
		return best, false
	}
	d := difference{Index: ix, w: w, after: after, before: ix.Before(after, w.Call), delivered: ix.delivered(w, request)}
	if d.followsFeed() {
		return best, false
	}
	if after.IsMissing() { // the record's own page
		return model.Effect{Of: w.ID, Gone: true}, d.before != nil && asksTheSame(d.before, after) && len(d.delivered) == 0
	}
	isStillThere := false // by its id or its own name, so that a word of its row which has gone is only a state
	for _, record := range d.records(request) {
		e, shows := d.effect(record)
		isStillThere = isStillThere || (record.Value == nil && !e.Gone)
		if shows && (!found || len(e.Has) > len(best.Has) || (len(e.Has) == len(best.Has) && isPartOf(best.Record, record))) &&
			!(e.Gone && record.Value != nil && isStillThere) {
			best, found = e, true
		}
	}
	if left := d.leftOut(); !found && left != nil {
		return model.Effect{Of: w.ID, Record: left, Gone: true}, true
	}
	if !found && after.Answer.IsObject() && after.Format == codec.Data && d.before != nil &&
		asksTheSame(d.before, after) && !after.IsCollection() {
		return d.effect(nil)
	}
	return best, found
}

// isPartOf reports whether an id that a write sent names only a part of the record that another names, such as its lock.
func isPartOf(part, whole *model.Check) bool {
	isSent := func(c *model.Check) bool { return len(c.Sources) > 0 && c.Sources[0].Sent != "" }
	return isSent(part) && isSent(whole) && !strings.Contains(part.Path, "#") && strings.HasSuffix(part.Path, "."+whole.Path)
}

type difference struct {
	*Index
	w             Write
	before, after *call.Call
	delivered     []delivery
}

// followsFeed reports whether a timer asks on from where the last answer ended. Its answer has the news, and not what is stored.
func (d difference) followsFeed() bool {
	c := d.after
	askedOtherwise := func(other *call.Call) bool {
		return slices.Equal(other.Segments, c.Segments) && !other.Write && other.URL != c.URL
	}
	return c.Timer != "" && !c.Write && len(d.Carried(c)) == 0 && slices.ContainsFunc(d.Calls[:d.First(c.Seq)], askedOtherwise)
}

// delivery is a step's value, and the field in which a write sent it.
type delivery struct {
	source model.Source
	use    Use
}

// delivered lists what was typed or chosen for this write, and not for an earlier one.
func (ix *Index) delivered(w Write, request []model.Check) (all []delivery) {
	for _, check := range request {
		for _, s := range check.Sources {
			step := ix.Step(s.Step)
			isKnown := slices.ContainsFunc(all, func(d delivery) bool { return d.source.Step == s.Step })
			if s.Typed() && len(step.Typed) > 0 && !step.Secret && !isKnown && !ix.isDeliveredBefore(step, w) {
				leaf := value.Leaf{Path: check.Path, Key: value.LastKey(check.Path)}
				all = append(all, delivery{model.Source{Step: s.Step}, Use{leaf, w.Call}})
			}
		}
	}
	return all
}

func (ix *Index) isDeliveredBefore(step *model.Step, w Write) bool {
	for earlier := range ix.WritesBefore(w.Call) {
		if earlier.Call.Seq < step.Seq {
			break
		}
		if ix.CauseAt(earlier.Call.Seq) < ix.CauseAt(w.Call.Seq) && slices.Contains(ix.Carried(earlier.Call), step) {
			if role, _ := ix.Roles.Of(earlier.Call); role == call.Own {
				return true
			}
		}
	}
	return false
}

// records are the ways to know the write's record, best first: an id that it sent or got, a name that it or an earlier write
// was given, or a word of the row in which it was chosen.
func (d difference) records(request []model.Check) (records []*model.Check) {
	const most = 16 // for each answer, so that what the later one has leaves room for a record that has gone
	room := 0
	add := func(c *call.Call, at int32, check model.Check) {
		check.Path = c.Document().Leaves[at].Place
		isKnown := func(known *model.Check) bool {
			return known.Path == check.Path && slices.Equal(known.Sources, check.Sources) && string(known.Value) == string(check.Value)
		}
		if !slices.ContainsFunc(records, isKnown) && len(records) < room && !d.IsSecret(check.Path+string(check.Value)) {
			records = append(records, &check)
		}
	}
	for _, c := range []*call.Call{d.after, d.before} {
		if c == nil {
			continue
		}
		doc := c.Document()
		room = len(records) + most
		for source, id := range d.ids(request) {
			// A small id is also that of whatever the record refers to, which stands deeper in it.
			depth := func(at int32) int { return strings.Count(doc.Leaves[at].Place, ".") }
			byDepth := func(a, b int32) int { return depth(a) - depth(b) }
			for _, at := range slices.SortedStableFunc(slices.Values(doc.Having(id.Text())), byDepth) {
				if leaf := doc.Leaves[at]; leaf.Kind != codec.Said &&
					(id.agrees(leaf, c) || (!value.Weak(leaf.Text) && namesRecord(leaf))) {
					add(c, at, model.Check{Sources: []model.Source{source}})
				}
			}
		}
		for _, step := range d.names() {
			for _, at := range d.namesIn(doc, step) {
				if leaf := doc.Leaves[at]; leaf.Kind == codec.Attribute || leaf.Passing {
					continue
				} else if len(step.Typed) > 0 {
					add(c, at, model.Check{Sources: []model.Source{{Step: step.ID, Form: model.Contained}}})
				} else if value.IsWords(leaf.Text) && slices.Contains(step.Element.Row, leaf.Text) && len(doc.Having(leaf.Text)) == 1 {
					add(c, at, model.Check{Value: value.Literal(leaf.Text)})
					break
				}
			}
		}
	}
	return records
}

// ids lists the write's own answer's id, and those by which its request names a record. Of a path, only the last does.
func (d difference) ids(request []model.Check) func(func(model.Source, Use) bool) {
	c := d.w.Call
	return func(yield func(model.Source, Use) bool) {
		if all := d.Fresh(d.w); len(all) > 0 {
			fresh := all[0]
			use := Use{value.Leaf{Path: fresh.Path, Key: value.LastKey(fresh.Path), Value: value.String(fresh.Value)}, c}
			if strings.HasPrefix(fresh.Path, codec.Redirect) {
				use.Key = c.Document().Leaves[c.Document().At(fresh.Path)[0]].Within
			}
			if c.Key != d.after.Key || d.after.Landing() != "" {
				yield(model.Source{Of: d.w.ID, At: fresh.Path}, use)
			}
		}
		inPath := false
		for _, check := range slices.Backward(request) {
			use := Use{value.Leaf{Path: check.Path, Key: value.LastKey(check.Path), Value: c.Sent(check.Path)}, c}
			isSegment := call.SegmentIndex(check.Path) >= 0
			isOwnID := use.IsID() && value.Noun(use.Key) == "" || slices.Contains(nounsOf("", "", c), value.Noun(use.Key)) && use.IsID()
			if check.Strength == model.Free || (isSegment && inPath) ||
				!(isSegment || isOwnID || (check.NamesOwn() && (use.IsID() || !value.Weak(use.Text()))) ||
					len(d.delivered) == 0 && use.IsID()) {
				continue
			}
			inPath = inPath || isSegment
			yield(model.Source{Of: d.w.ID, Sent: check.Path}, use)
			text := use.Text()
			for _, at := range idsIn(text) {
				use.Value = value.String(text[at[0]:at[1]])
				yield(model.Source{Of: d.w.ID, Sent: check.Path, Form: model.Part}, use)
			}
		}
	}
}

// names are the steps that may have named the write's record.
func (d difference) names() (steps []*model.Step) {
	steps = d.namers(d.w.Call)
	const recent = 3
	cause := d.CauseAt(d.w.Call.Seq)
	var chosen []string
	for i := cause; i >= max(cause-recent, 0); i-- {
		if step := &d.Steps[i]; step.Deed == model.Acts && len(d.delivered) == 0 {
			steps, chosen = append(steps, step), append(chosen, step.Element.Words()...)
		}
	}
	for _, earlier := range d.Makers(d.w.Call) {
		for _, step := range d.namers(earlier.Call) {
			isChosen := slices.ContainsFunc(chosen, func(word string) bool { return hasName(word, step.Typed[0]) })
			if step.Unique && !slices.Contains(steps, step) &&
				(isChosen || !d.w.Call.Creates() || len(d.delivered) == 0 || earlier.Call.Address() == d.after.Address()) {
				steps = slices.Insert(steps, 0, step)
			}
		}
	}
	return steps
}

// isOwn reports whether a check cannot be satisfied by what an earlier run left.
func (ix *Index) isOwn(check model.Check) bool {
	return strings.Contains(string(check.Value), "{{unique}}") || slices.ContainsFunc(check.Sources, func(s model.Source) bool {
		return ix.Step(s.Step).Unique || (s.Of != "" && s.Sent == "")
	})
}

func (d difference) effect(record *model.Check) (model.Effect, bool) {
	e := model.Effect{Of: d.w.ID, Record: record}
	now, was := d.scopeOf(record, d.after, false), d.scopeOf(record, d.before, false)
	if len(now.spans) == 0 {
		e.Gone = len(d.delivered) == 0 && len(was.spans) > 0 && was.inItems && asksAlike(d.before, d.after)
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
	for leaf := range now.leaves {
		for _, typed := range step.Typed {
			form, fits := value.FormOf(typed, leaf.Text)
			isSmall := value.Weak(typed) || value.Weak(leaf.Text)
			isPlaced := delivered.use.agrees(leaf, nil) ||
				(value.Noun(leaf.Key) != "" && value.Noun(leaf.Key) == value.Noun(step.Element.Says))
			if !fits || (isSmall && !isPlaced) || (form.Form == model.Part && !isJSON(typed)) || d.IsSecret(leaf.Place) {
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

// others counts the other records that have a word at a place.
func (s scope) others(place, word string) (n int) {
	for _, at := range s.At(place) {
		isOwn := func(span codec.Span) bool { return span.From <= at && at < span.To }
		if s.Leaves[at].Text == word && !slices.ContainsFunc(s.spans, isOwn) {
			n++
		}
	}
	return n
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
