package index

import (
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Testimony is what a witness says of an effect in this run.
type Testimony struct {
	// Expected and Seen are set where the effect is not there.
	Expected, Seen, Place string
	// Proves is set where it is, and would not have been without the write.
	Proves bool
}

// Testify holds an answer against an effect.
func (ix *Index) Testify(e model.Effect, after *call.Call) Testimony {
	write := ix.Matched[e.Of]
	isSilent := func(check model.Check) bool {
		return check.Value == nil && !slices.ContainsFunc(check.Sources, func(s model.Source) bool { return len(ix.Gives(s, after)) > 0 })
	}
	if write == nil || after.Document().Cut || (e.Record != nil && isSilent(*e.Record)) {
		return Testimony{} // its step was skipped
	}
	before := ix.Before(after, write)
	now, was := ix.scopeOf(e.Record, after, !e.Gone), ix.scopeOf(e.Record, before, false)
	record := "the record"
	if e.Record != nil {
		record += " with " + ix.wanted(*e.Record, after)
	}
	isOwn := e.Record != nil && ix.isOwn(*e.Record)
	switch {
	case e.Gone && len(now.spans) > 0 && !after.IsMissing():
		return Testimony{Expected: fmt.Sprintf("%s to be gone, as %s deleted it", record, e.Of), Seen: "it still there"}
	case e.Gone:
		return Testimony{Proves: len(was.spans) > 0 || isOwn}
	case len(now.spans) == 0 && e.Adds && isFullPage(after, before, e.Record.Path):
		return Testimony{}
	case len(now.spans) == 0:
		return Testimony{Expected: record + ", as " + e.Of + " stored it", Seen: "no such record"}
	}
	proves := (isOwn && len(was.spans) == 0) || (before != nil && len(was.spans) == 0)
	if e.Adds && !proves && before != nil {
		now.spans = now.newer(was)
		if len(now.spans) == 0 {
			return Testimony{Expected: record + ", as " + e.Of + " stored it", Seen: "only those of earlier runs"}
		}
		proves = true
	}
	for _, fact := range e.Has {
		if isSilent(fact) {
			continue
		}
		if has, instead := ix.has(now, fact, after); !has {
			seen := "nothing of the kind"
			if len(instead) > 0 {
				seen = value.Brief(value.Of(instead[0]))
			}
			expected := ix.wanted(fact, after) + " in " + record + ", as " + e.Of + " stored it"
			return Testimony{Expected: expected, Seen: seen, Place: fact.Path}
		}
		if e.Alone && ix.Sole && len(was.spans) > 0 && spilled(fact, now, was) {
			seen := fmt.Sprintf("every other that was %q changed too", fact.Was)
			expected := string(fact.Value) + " only in " + record + ", as " + e.Of + " stored it"
			return Testimony{Expected: expected, Seen: seen, Place: fact.Path}
		}
		held, _ := ix.has(was, fact, before)
		proves = proves || ix.isOwn(fact) || (before != nil && !held)
	}
	return Testimony{Proves: proves}
}

// spilled reports whether all other records went from the old state to the new one too. A colleague would change only some.
func spilled(fact model.Check, now, was scope) bool {
	state, waiting := value.Recorded(fact), was.others(fact.Path, fact.Was)
	return waiting > 0 && now.others(fact.Path, fact.Was) == 0 && now.others(fact.Path, state) == was.others(fact.Path, state)+waiting
}

// isFullPage reports whether a list is as long as before, at a length at which lists are cut into pages.
func isFullPage(after, before *call.Call, place string) bool {
	rows := len(ValuesAt(after, place))
	return before != nil && rows >= 10 && rows%5 == 0 && rows == len(ValuesAt(before, place))
}

// newer are the records that were not there before: by what they say, or by their number.
func (s scope) newer(was scope) []codec.Span {
	says := func(in scope, span codec.Span) string {
		var text strings.Builder
		for _, leaf := range in.Leaves[span.From:span.To] {
			if !value.SecretKey.MatchString(leaf.Key) {
				text.WriteString(leaf.Text + "\x00")
			}
		}
		return text.String()
	}
	left := map[string]int{}
	for _, span := range was.spans {
		left[says(was, span)]++
	}
	return slices.DeleteFunc(slices.Clone(s.spans), func(span codec.Span) bool {
		left[says(s, span)]--
		return left[says(s, span)] >= 0
	})
}

// wanted is a check's value in this run, for a message.
func (ix *Index) wanted(check model.Check, c *call.Call) string {
	for _, s := range check.Sources {
		if given := ix.Gives(s, c); len(given) > 0 && check.Value == nil {
			return fmt.Sprintf("%.60q", given[0])
		}
	}
	return string(check.Value)
}

// Fresh lists the ids that a write's answer brought into the flow.
func (ix *Index) Fresh(w Write) []model.Fresh {
	c := w.Call
	fresh, known := ix.fresh[w]
	if known {
		return fresh
	}
	note := func(text, path string) {
		if !ix.IsSecret(text) && (value.Weak(text) || !(c.Mentions(text) || ix.Offered(c, text))) {
			fresh = append(fresh, model.Fresh{Value: text, Assertion: w.ID, Path: path, Seq: c.EndSeq})
		}
	}
	isOneRow := c.Answer.IsArray() && !c.Answer.Get("1").Exists()
	value.Walk(c.Answer, 1, func(l value.Leaf) {
		text := l.Text()
		inList := l.InList() && !(isOneRow && strings.LastIndex(l.Each, "#") == 0)
		isToken := value.Drifts(l.Key) || value.SecretKey.MatchString(l.Key) || value.TellsTime(text)
		isID := value.IsIDKey(l.Key) || (l.Path != "" && value.LooksRandom(l.Value.Str))
		if c.Format == codec.Data && isID && !inList && !isToken && text == value.Head(text) && value.HasDigit(text) &&
			!value.HasDataKey(l.Path) && !c.IsProtocolID(l) {
			note(text, l.Path)
		}
	})
	// The record's own id comes before those of the records that it holds.
	slices.SortStableFunc(fresh, func(a, b model.Fresh) int { return strings.Count(a.Path, ".") - strings.Count(b.Path, ".") })
	_, rest := model.SplitURL(ix.Origins, c.Landing())
	for i, segment := range slices.Backward(call.SegmentsOf(rest)) {
		if value.LooksLikeID(segment) && ix.typedSegment(segment) == nil && !slices.Contains(c.Segments, segment) {
			note(segment, fmt.Sprint(codec.Redirect, i))
		}
	}
	ix.fresh[w] = fresh
	return fresh
}
