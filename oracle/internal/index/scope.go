package index

import (
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Finding one record in an answer, and its values.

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
