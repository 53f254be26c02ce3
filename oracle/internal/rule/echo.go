package rule

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/value"
)

// What the flow sent or made comes back: as an echo, or as an item of a list.

// carried is a value that a write of the flow sent or made.
type carried struct {
	text    string
	key     string
	dressed bool  // it was sent inside a longer text
	field   Field // how to find it in another run
}

// maxCarried keeps a long flow from comparing every answer with all that it has ever sent.
const maxCarried = 60

// carriedValues are those of the writes up to this call, which its answer may repeat, the latest first.
func (in *Inference) carriedValues(p *Plan) (values []carried) {
	for _, fresh := range slices.Backward(in.Fresh) {
		if fresh.Assertion != p.ID && fresh.Seq < p.Call.Seq && len(values) < maxCarried {
			origin := Field{Rule: From, Of: fresh.Assertion, Source: fresh.Path}
			values = append(values, carried{fresh.Value, lastKey(fresh.Path), false, origin})
		}
	}
	for _, write := range slices.Backward(in.Plans) {
		if !write.Write || len(values) >= 2*maxCarried || (write != p && !write.Call.EndedBefore(p.Call)) {
			continue
		}
		for _, f := range slices.Backward(write.Request) {
			switch step := in.Step(f.Step); {
			case step.Secret || len(step.Typed) == 0:
			case f.Rule == Typed:
				again := Field{Rule: Typed, Step: f.Step, Or: f.Or, Scale: f.Scale}
				values = append(values, carried{value.Text(write.Call.Sent(f.Path)), lastKey(f.Path), false, again})
			case f.Rule == Quotes:
				values = append(values, carried{step.Typed[0], lastKey(f.Path), true, Field{Rule: Typed, Step: f.Step}})
			}
		}
	}
	return values
}

// echoOf ties a field of an answer to what the flow sent or made.
func echoOf(p *Plan, l value.Leaf, values []carried) (Field, bool) {
	text := l.Text()
	for _, v := range values {
		field := v.field
		field.Path = l.Each
		mayQuote := (p.Write && !l.InList()) || v.dressed || strings.Contains(l.Value.Str, "</")
		switch {
		case field.Rule == From && (text != v.text || !value.IsIDKey(l.Key) || (value.Weak(text) && !l.InList())):
		case value.Weak(text) && l.Key != v.key:
		case value.Same(text, v.text):
			return field, true
		case field.Rule == Typed && field.Scale == 0 && mayQuote && flow.Telling(v.text) && value.Quotes(l.Value.Str, v.text):
			field.Rule, field.Or = Quotes, nil
			return field, true
		}
	}
	for _, sent := range p.Request {
		sameKey := !l.InList() && strings.HasSuffix(sent.Path, "."+gjson.Escape(l.Key)) && !traitsOf(sent.Rule).typing
		if p.Write && sameKey && value.Text(p.Call.Sent(sent.Path)) == text {
			return Field{Path: l.Path, Rule: Echo, Source: sent.Path}, true
		}
	}
	return Field{}, false
}

// itemFields gathers the echoes in an answer's lists, item by item.
type itemFields struct{ items []*item }

type item struct {
	path    string
	fields  []Field
	telling bool // one of its values is too rare to be there by chance
}

func (all *itemFields) add(p *Plan, l value.Leaf, echo Field) {
	if n := len(all.items); n == 0 || all.items[n-1].path != l.Item {
		all.items = append(all.items, &item{path: l.Item})
	}
	it := all.items[len(all.items)-1]
	it.fields = append(it.fields, echo)
	if value.Weak(l.Text()) {
		return
	}
	it.telling = true
	// The item that echoes a write may have a state of its own, such as whether a voucher applies.
	if parent, ok := strings.CutSuffix(l.Each, gjson.Escape(l.Key)); ok && p.Write {
		value.Walk(l.Parent, 1, func(state value.Leaf) {
			if state.Path == state.Key && value.StatesOutcome(state) && !value.IsPassing(state.Text()) {
				it.fields = append(it.fields, outcomeAt(parent+state.Path, state.Value))
			}
		})
	}
}

func sameEcho(a, b Field) bool {
	return a.Path == b.Path && a.Rule == b.Rule && a.Step == b.Step && a.Of == b.Of
}

// chosen are the checks of the flow's own items. An item of an earlier run has some of the same values, but
// never one that the flow's own lacks.
func (all *itemFields) chosen() (fields []Field) {
	hasID := func(f Field) bool { return f.Rule == From }
	for _, it := range all.items {
		if !it.telling {
			it.fields = slices.DeleteFunc(it.fields, hasID) // a small id alone may be another kind of record's
		}
		slices.SortStableFunc(it.fields, func(a, b Field) int { return cmp.Compare(rank(hasID(b)), rank(hasID(a))) })
	}
	weight := func(it *item) int { return 100*rank(slices.ContainsFunc(it.fields, hasID)) + len(it.fields) }
	slices.SortStableFunc(all.items, func(a, b *item) int { return cmp.Compare(weight(b), weight(a)) })
	group := 0
	for _, it := range all.items {
		isNew := func(f Field) bool {
			return f.Rule != Outcome && !slices.ContainsFunc(fields, func(known Field) bool { return sameEcho(known, f) })
		}
		if !slices.ContainsFunc(it.fields, isNew) {
			continue
		}
		if len(it.fields) > 1 {
			group++
		}
		for _, f := range it.fields {
			f.Item = group * rank(len(it.fields) > 1)
			fields = append(fields, f)
		}
	}
	return fields
}

func rank(first bool) int {
	if first {
		return 1
	}
	return 0
}

// NamedBy returns the path of the id by which a write names the record that it changes, or nothing.
func NamedBy(write *Plan) (path string) {
	// In a path only the last id names the record: those before it name where it is.
	template := call.TemplateSegments(write.Operation.Path)
	write.Call.WalkSent(func(l value.Leaf) {
		index := call.SegmentIndex(l.Path)
		inPath := index >= 0 && template[index] == call.AnyID && write.Call.Frame == nil
		if inPath || (value.IsIDKey(l.Key) && !l.InList() && (path == "" || l.Key == "id")) {
			path = l.Path
		}
	})
	return path
}

// goneFields is the mirror of a list that holds the new item: one that held a deleted item holds it no longer.
func (in *Inference) goneFields(p *Plan) (fields []Field) {
	write := in.Plan(p.After)
	if p.After == "" || !write.Call.Deletes() {
		return nil
	}
	var before *call.Call
	for _, c := range in.Calls {
		if c.AsksAs(p.Call) && c.Seq < write.Call.Seq {
			before = c
		}
	}
	if before == nil || len(before.Response) > maxSearched {
		return nil
	}
	named := NamedBy(write)
	write.Call.WalkSent(func(sent value.Leaf) {
		if sent.Path != named && !value.IsIDKey(sent.Key) {
			return
		}
		id := value.KeyIn(sent.Text())
		isIt := func(v gjson.Result) bool { return value.Text(v) == id }
		value.Walk(before.Answer, value.AllItems, func(l value.Leaf) {
			wasListed := l.InList() && value.IsIDKey(l.Key) && isIt(l.Value) && (!value.Weak(id) || l.Key == "id")
			if wasListed && !slices.ContainsFunc(value.At(p.Call.Answer, l.Each), isIt) {
				fields = append(fields, Field{Path: l.Each, Rule: Gone, Of: write.ID, Source: sent.Path})
			}
		})
	})
	return fields
}
