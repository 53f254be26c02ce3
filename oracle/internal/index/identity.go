package index

import (
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// The ways to know which record a write is about.

// isPartOf reports whether an id that a write sent names only a part of the record that another names, such as its lock.
func isPartOf(part, whole *model.Check) bool {
	isSent := func(c *model.Check) bool { return len(c.Sources) > 0 && c.Sources[0].Sent != "" }
	return isSent(part) && isSent(whole) && !strings.Contains(part.Path, "#") && strings.HasSuffix(part.Path, "."+whole.Path)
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
