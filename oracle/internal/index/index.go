// Package index holds each value of a run with its place and time: typed, chosen, shown or answered. It is the only
// way to ask where a value came from, which record is the run's own, and what a write changed.
package index

import (
	"iter"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Index is one run's. It reads an answer only when asked about it. It is not safe for concurrent use.
type Index struct {
	*call.Trace
	Roles *call.Roles
	// Matched are the run's calls, by the id of their assertion.
	Matched map[string]*call.Call

	writes   []Write
	carried  map[*call.Call][]*model.Step
	fresh    map[Write][]model.Fresh
	given    map[question][]string
	named    map[naming][]int32
	givenIDs map[string]bool
}

// Write is one of the flow's own writes.
type Write struct {
	ID   string
	Call *call.Call
}

// New indexes a trace. Its calls are then given to their assertions with Bind.
func New(t *call.Trace) *Index {
	ix := &Index{
		Trace: t, Matched: map[string]*call.Call{}, fresh: map[Write][]model.Fresh{}, givenIDs: map[string]bool{},
		carried: map[*call.Call][]*model.Step{}, given: map[question][]string{}, named: map[naming][]int32{},
	}
	ix.Roles = &call.Roles{Trace: t, Evidence: ix}
	return ix
}

// Bind notes the call of an assertion.
func (ix *Index) Bind(id string, c *call.Call, isWrite bool) {
	ix.Matched[id] = c
	if isWrite {
		if last := len(ix.writes) - 1; last >= 0 && ix.writes[last].ID == id { // a repeat takes its place
			ix.writes = ix.writes[:last]
		}
		ix.writes = append(ix.writes, Write{id, c})
	}
	clear(ix.given)
}

// maxMakers is how many of the latest writes may have made what a call names or shows.
const maxMakers = 8

// WritesBefore lists the writes that began no later than a call, the last first.
func (ix *Index) WritesBefore(c *call.Call) iter.Seq[Write] {
	return func(yield func(Write) bool) {
		for _, w := range slices.Backward(ix.writes) {
			if w.Call.Seq <= c.Seq && !yield(w) {
				return
			}
		}
	}
}

// Makers are the latest of those. Signing in makes nothing.
func (ix *Index) Makers(c *call.Call) (makers []Write) {
	for w := range ix.WritesBefore(c) {
		if !ix.SignsIn(w.Call) {
			makers = append(makers, w)
			if len(makers) == maxMakers {
				break
			}
		}
	}
	return makers
}

// SignsIn reports whether a write holds a password, and neither a means of payment nor a name of the run's own.
func (ix *Index) SignsIn(c *call.Call) bool {
	carried := ix.Carried(c)
	return slices.ContainsFunc(carried, func(step *model.Step) bool { return step.Secret }) &&
		!slices.ContainsFunc(carried, func(step *model.Step) bool { return step.Card || step.Unique })
}

// Carried are the steps whose values, rare enough to tell, a request holds.
func (ix *Index) Carried(c *call.Call) []*model.Step {
	carried, known := ix.carried[c]
	if known {
		return carried
	}
	c.WalkSent(func(l value.Leaf) {
		// Of an address, only a write's last part may be a name that was typed, as in a store of files or keys.
		segment := call.SegmentIndex(l.Path)
		if value.Weak(l.Text()) || (segment >= 0 && (!c.Write || segment < len(c.Segments)-1)) {
			return
		}
		for _, e := range ix.Entered(Use{l, c}) {
			isCarried := e.Sure || e.Form == model.Contained || (e.Form == model.Part && isJSON(ix.Step(e.Step).Typed[0]))
			if segment >= 0 {
				isCarried = e.Sure && !ix.predates(l.Text(), ix.Step(e.Step))
			}
			if step := ix.Step(e.Step); isCarried && !slices.Contains(carried, step) {
				carried = append(carried, step)
			}
		}
	})
	ix.carried[c] = carried
	return carried
}

// NamesChoice reports whether a request is the first to hold what the element of the last action says of its record.
func (ix *Index) NamesChoice(c *call.Call) bool {
	cause := ix.Cause(c)
	return cause.Deed == model.Acts && slices.ContainsFunc(cause.Element.OfRecord(), func(word string) bool {
		has := func(c *call.Call) bool {
			return c.Write && c.Sends(func(l value.Leaf) bool { return strings.EqualFold(l.Text(), word) })
		}
		return !value.Weak(word) && has(c) && !slices.ContainsFunc(ix.Calls[:ix.First(c.Seq)], has)
	})
}

func isJSON(text string) bool {
	return strings.ContainsAny(value.Head(text), "{[") && value.Parse(text).Exists()
}

// Offered reports whether an address or an answer before a call had a value.
func (ix *Index) Offered(c *call.Call, text string) bool {
	return slices.ContainsFunc(ix.Calls[:ix.First(c.Seq)], func(earlier *call.Call) bool {
		return (precedes(earlier, c) && mayHold(earlier, text) && hasToken(earlier, text)) ||
			(earlier.Kind == model.Document && value.HasToken(earlier.URL, text))
	})
}

// InPage reports whether a page that was loaded before a call has a value.
func (ix *Index) InPage(c *call.Call, text string) bool {
	return slices.ContainsFunc(ix.Calls[:ix.First(c.Seq)], func(page *call.Call) bool {
		return page.Kind == model.Document && value.HasToken(page.ResponseText(), text)
	})
}

// OfferedAsData is Offered, where the literals of a script count only if they cannot be code.
func (ix *Index) OfferedAsData(c *call.Call, text string) bool {
	isCode := !value.LooksRandom(text) && len(value.Digits(text)) < 5
	return slices.ContainsFunc(ix.Calls[:ix.First(c.Seq)], func(earlier *call.Call) bool {
		if !precedes(earlier, c) || !mayHold(earlier, text) {
			return false
		}
		doc := earlier.Document()
		return slices.ContainsFunc(doc.Having(text), func(at int32) bool { return !isCode || doc.Leaves[at].Kind != codec.Code })
	})
}

func hasToken(c *call.Call, text string) bool {
	return value.HasToken(c.ResponseText(), text) || len(c.Document().Having(text)) > 0
}

// precedes reports whether a page can have had an answer when it made a call. A document is read while it comes.
func precedes(answer, c *call.Call) bool {
	return answer.EndedBefore(c) || (answer.Kind == model.Document && answer.Seq < c.Seq && !answer.Pending())
}

// mayHold spares reading an answer that cannot have a text, however it is escaped.
func mayHold(c *call.Call, text string) bool {
	longest := ""
	for run := range strings.FieldsFuncSeq(value.Head(text), func(r rune) bool { return r > 0x7f || !value.IsWordByte(byte(r)) }) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	return strings.Contains(c.ResponseText(), longest) || strings.Contains(c.Landing(), longest)
}

// Used reports whether the flow did anything with a call's answer: sent a value of it on, or showed one.
func (ix *Index) Used(c *call.Call) bool {
	return !c.Pending() && value.Any(c.Answer, func(l value.Leaf) bool {
		text := l.Text()
		if !value.Telling(text) || value.StatesOutcome(l) || c.Mentions(text) {
			return false
		}
		sendsOn := func(later *call.Call) bool { return later.Origin != c.Origin && later.Mentions(text) }
		return slices.ContainsFunc(ix.Calls[ix.First(c.Seq):], sendsOn) ||
			ix.ShownFirst(c, true, func(page string) bool { return value.Shows(page, text, 0, false) }) != ""
	})
}

// ShownFirst returns the step at whose end the page first showed something, after a call and not before it.
// With soon, only until the next action.
func (ix *Index) ShownFirst(c *call.Call, soon bool, shows func(page string) bool) string {
	cause := ix.CauseAt(c.Seq)
	if cause > 0 && shows(ix.Steps[cause-1].Page) {
		return ""
	}
	for i := ix.StepAt(c.EndSeq); i >= 0 && i < len(ix.Steps) && (!soon || ix.CauseAt(ix.Steps[i].Seq) == cause); i++ {
		if shows(ix.Steps[i].Page) {
			return ix.Steps[i].ID
		}
	}
	return ""
}

// PageBefore is the page's last text before the action that caused a call.
func (ix *Index) PageBefore(c *call.Call) string {
	if cause := ix.CauseAt(c.Seq); cause > 0 {
		text, _, _ := strings.Cut(ix.Steps[cause-1].Page, "\n")
		return text
	}
	return ""
}

// Portable is a value as a scenario keeps it: without this run's {{unique}} and origins.
func (ix *Index) Portable(text string) string {
	if strings.HasPrefix(text, "http") {
		if origin, rest := model.SplitURL(ix.Origins, text); origin != "" && !strings.Contains(origin, "://") {
			text = "{{origin." + origin + "}}" + rest
		}
	}
	if ix.Unique == "" {
		return text
	}
	return strings.NewReplacer(ix.Unique, "{{unique}}", strings.ToUpper(ix.Unique), "{{unique}}").Replace(text)
}

// Use is one value of a request.
type Use struct {
	value.Leaf
	Call *call.Call
}

// IsID reports whether its place or its key says that it names a record.
func (u Use) IsID() bool { return call.SegmentIndex(u.Path) >= 0 || value.IsIDKey(u.Key) }

// nouns are what it may be the value of, going by its key, or else by the names around it.
func (u Use) nouns() []string {
	if call.SegmentIndex(u.Path) >= 0 {
		return nounsOf("", u.Call.Parent(u.Path), nil)
	}
	return nounsOf(u.Key, value.LastKey(u.Path[:max(strings.LastIndex(u.Path, "."), 0)]), u.Call)
}

// IsAbout reports whether it may be the value of something by this noun.
func (u Use) IsAbout(noun string) bool { return slices.Contains(u.nouns(), noun) }

func nounsOf(key, within string, c *call.Call) []string {
	if noun := value.Noun(key); noun != "" {
		return []string{noun}
	}
	nouns := []string{value.Noun(within)}
	if c != nil {
		nouns = append(nouns, value.Noun(c.Operation().Path+" "+c.Name))
	}
	return slices.DeleteFunc(nouns, func(noun string) bool { return noun == "" })
}

// agrees reports whether an answer's value is named as this one is.
func (u Use) agrees(leaf codec.Leaf, in *call.Call) bool {
	if leaf.Kind != codec.Datum || strings.HasPrefix(leaf.Place, codec.Redirect) {
		in = nil // a page's address says nothing of the ids in it
	}
	theirs := nounsOf(leaf.Key, leaf.Within, in)
	return (u.Key != "" && u.Key == leaf.Key && value.Noun(u.Key) != "") ||
		slices.ContainsFunc(u.nouns(), func(noun string) bool { return slices.Contains(theirs, noun) })
}

// isFieldOf reports whether it is named as a step's element is.
func (u Use) isFieldOf(step *model.Step) bool {
	return (u.Key != "" && u.Key == step.Element.Field) || slices.ContainsFunc(u.nouns(), func(noun string) bool {
		return noun == value.Noun(step.Element.Field) || noun == value.Noun(step.Element.Says)
	})
}
