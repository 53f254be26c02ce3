package index

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Explanation is a source that fits a value.
type Explanation struct {
	model.Source
	// Sure is set where that cannot be chance, so that the recorded value itself is no alternative.
	Sure bool
	// Agrees is set where the source is named as the value is.
	Agrees bool
	// Names is set where the source is a record's id.
	Names bool
}

// How many sources a value keeps, and how many answers and steps back they are looked for.
const (
	maxSources = 8
	maxAnswers = 40
	maxChoices = 30
)

// Explain lists all that may be where a value came from, the likeliest first.
func (ix *Index) Explain(u Use) []Explanation {
	text, all := u.Text(), ix.Entered(u)
	isSure := func(e Explanation) bool { return e.Sure }
	if slices.ContainsFunc(all, isSure) && !value.IsNumber(text) && call.SegmentIndex(u.Path) < 0 {
		return slices.DeleteFunc(all, func(e Explanation) bool { return !e.Sure })
	}
	answered := ix.answered(u)
	if !slices.ContainsFunc(answered, isSure) {
		answered = append(answered, ix.wrapped(u)...)
	}
	if shown := ix.shown(u); shown != nil { // an amount in a script is code, and the page's is what a person agrees to
		answered = append(shown, slices.DeleteFunc(answered, func(e Explanation) bool { return e.Of == "" && IsCode(e.Source) })...)
	}
	all = slices.Concat(all, ix.chosen(u), answered)
	if slices.ContainsFunc(answered, isSure) {
		all = slices.DeleteFunc(all, func(e Explanation) bool {
			if e.Typed() {
				return !e.Agrees && (u.IsID() || !e.Sure)
			}
			return !e.Sure
		})
	}
	weight := func(e Explanation) int {
		return slices.Index([]bool{e.Sure, e.Typed(), e.Agrees, e.Of != "", true}, true)
	}
	slices.SortStableFunc(all, func(a, b Explanation) int { return cmp.Compare(weight(a), weight(b)) })
	return all[:min(len(all), maxSources)]
}

// IsCode reports whether a source is a literal of a script, in no particular record.
func IsCode(s model.Source) bool { return strings.HasPrefix(s.At, "code:") && s.By == "" && !s.New }

// Entered lists the steps that typed a value, the latest first.
func (ix *Index) Entered(u Use) (all []Explanation) {
	text := u.Text()
	for i := ix.StepAt(u.Call.Seq); i >= 0 && !u.Value.IsBool(); i-- {
		step := &ix.Steps[i]
		for _, typed := range step.Typed {
			source, fits := value.FormOf(typed, text)
			if u.Key == codec.BinaryText {
				source = model.Source{Form: model.Contained, Layout: value.Hole}
				fits = value.Telling(typed) && value.Embeds(text, typed)
			}
			isPiece := source.Form == model.Contained || source.Form == model.Part
			if !fits || (source.Form == model.Part && value.Weak(text) && !isJSON(typed)) || (isPiece && ix.predates(text, step)) {
				continue
			}
			source.Step = step.ID
			agrees := u.isFieldOf(step)
			isSure := !isPiece && (agrees || (!value.Weak(text) && !value.Weak(typed)))
			all = append(all, Explanation{Source: source, Agrees: agrees, Sure: isSure})
			break
		}
	}
	return all
}

// predates reports whether a name was in an address or a page before a step typed anything, so that it holds
// that step's value only by chance. Prose that an earlier run stored may well be typed again.
func (ix *Index) predates(text string, step *model.Step) bool {
	return !strings.Contains(text, " ") && text == value.Head(text) && slices.ContainsFunc(ix.Exchanges, func(e *model.Exchange) bool {
		return e.Seq < step.Seq && (strings.Contains(e.URL, text) || (e.Kind == model.Document && strings.Contains(e.ResponseText(), text)))
	})
}

// chosen lists the steps whose element says a value.
func (ix *Index) chosen(u Use) (all []Explanation) {
	text, last := u.Text(), ix.StepAt(u.Call.Seq)
	for i := last; i >= max(last-maxChoices, 0) && !u.Value.IsBool(); i-- {
		step := &ix.Steps[i]
		words := step.Element.Words()
		if value.Weak(text) {
			words = []string{step.Element.Says, step.Element.Value, step.Element.Key}
		}
		for _, word := range words {
			source, fits := value.FormOf(word, text)
			if day := (model.Source{Form: model.Day}); !fits && word == step.Element.Says && value.Fits(day, word, text) {
				source, fits = day, true
			}
			isLoose := source.Form == model.Contained || source.Form == model.Part || (source.Form != model.Whole && value.Weak(text))
			if fits && !isLoose && (step.Deed == model.Acts || step.Instead != nil) {
				source.Step, source.Via = step.ID, model.Chosen
				all = append(all, Explanation{Source: source, Agrees: u.isFieldOf(step)})
				break
			}
		}
	}
	return all
}

// shown explains an amount by the page that showed it.
func (ix *Index) shown(u Use) []Explanation {
	const leastDigits = 3
	for _, form := range []model.Form{model.Whole, model.Cents} {
		source := model.Source{Via: model.OnPage, Form: form}
		if text := u.Text(); !u.IsID() && value.IsNumber(text) && len(value.Digits(text)) >= leastDigits &&
			ix.Predict(source, u, "").Holds {
			return []Explanation{{Source: source}}
		}
	}
	return nil
}

// answered lists the places at which earlier answers gave a value.
func (ix *Index) answered(u Use) (all []Explanation) {
	text, read := u.Text(), 0
	tried := map[string]bool{}
	for _, c := range slices.Backward(ix.Calls[:ix.First(u.Call.Seq)]) {
		if !precedes(c, u.Call) || len(c.Response)+len(c.Landing()) == 0 || !mayHold(c, text) {
			continue
		}
		doc := c.Document()
		for _, at := range doc.Having(text) {
			leaf := doc.Leaves[at]
			// A small number in a script or an attribute counts only where it stands with the name of a record that the flow made.
			mayBe, mayBeBound := u.mayBe(leaf, c), leaf.Kind >= codec.Code && value.IsNumber(text) && text != "0"
			if key := c.String() + leaf.Place; !tried[key] && (mayBe || mayBeBound) {
				tried[key] = true
				for _, e := range ix.sourcesAt(u, c, leaf) {
					if !slices.Contains(all, e) && !ix.IsSecret(e.At+e.In) && (mayBe || (e.Of != "" && e.By != "")) {
						all = append(all, e)
					}
				}
			}
		}
		read++
		if read == maxAnswers {
			break
		}
	}
	return all
}

// mayBe leaves out the places in which a word or a small number stands all the time.
func (u Use) mayBe(leaf codec.Leaf, in *call.Call) bool {
	text := u.Text()
	isData := leaf.Kind == codec.Datum || leaf.Kind == codec.Field
	switch {
	case text == "0" || u.Value.IsBool():
		return isData && u.agrees(leaf, in)
	case value.IsWords(text):
		return (isData && (u.IsID() || u.agrees(leaf, in))) || (u.IsID() && !value.CommonWord.MatchString(text) && leaf.Kind != codec.Said)
	case value.Weak(text):
		return u.agrees(leaf, in) || namesRecord(leaf) || (u.IsID() && leaf.Kind != codec.Said)
	}
	return true
}

// namesRecord reports whether a value stands where ids do.
func namesRecord(leaf codec.Leaf) bool {
	return value.IsIDKey(leaf.Key) || leaf.Place == value.Whole || (leaf.Key == "" && leaf.Within != "")
}

// sourcesAt lists the ways in which another run can find its own value in the place of one.
func (ix *Index) sourcesAt(u Use, c *call.Call, leaf codec.Leaf) (all []Explanation) {
	text := u.Text()
	sources := ix.bindings(u, c, leaf)
	if len(sources) == 0 {
		sources = ix.unbound(u, c, leaf)
	}
	for _, s := range sources {
		e := Explanation{Source: s, Agrees: u.agrees(leaf, c), Names: u.IsID() || namesRecord(leaf)}
		isBound := s.By != "" || (s.New && (e.Names || !value.Weak(text))) // a small number is new in a place by chance
		isBareID := value.IsIDKey(leaf.Key) && value.Noun(leaf.Key) == "" && leaf.Kind != codec.Datum
		switch {
		case s.Of == "" && !isBound:
		case value.IsWords(text) || u.Value.IsBool() || text == "0":
			e.Sure = u.IsID() && text != "0"
		case value.Weak(text):
			e.Sure = (e.Agrees && (u.IsID() || (isBound && e.Names))) || (isBound && ((e.Agrees && s.Of != "") || (isBareID && u.IsID())))
		default:
			e.Sure = e.Names || isBound || e.Agrees || value.LooksRandom(text)
		}
		all = append(all, e)
	}
	return all
}

// unbound is a value that belongs to no record that the flow named: it is known by its place alone.
func (ix *Index) unbound(u Use, c *call.Call, leaf codec.Leaf) (sources []model.Source) {
	s := model.Source{At: leaf.Place}
	if leaf.Kind == codec.Datum {
		s.In = c.Operation().String()
	}
	switch values := ix.valuesOf(s, u.Call); {
	case !slices.Contains(values, u.Text()):
		return nil
	case len(values) == 1:
	case value.Weak(u.Text()) && !u.agrees(leaf, c):
		return nil
	case values[0] == u.Text():
		s.Among = first
	case values[len(values)-1] == u.Text():
		s.Among = last
	default:
		s.Among = others
	}
	return []model.Source{s}
}

// wrapped explains a text by the id of the run's own that it holds, as Orders('7') and eq.7 do.
func (ix *Index) wrapped(u Use) (all []Explanation) {
	text := u.Text()
	for _, at := range idsIn(text) {
		inner := u
		inner.Value = value.Of(text[at[0]:at[1]])
		if noun := value.Noun(text[:at[0]]); len(noun) > 2 { // it says what the id is of
			inner.Path, inner.Key = call.InBody, noun+" id"
		}
		for _, e := range ix.answered(inner) {
			if e.Of != "" && !ix.IsSecret(text) && (e.Sure || e.Agrees) {
				e.Form, e.Layout = model.Wrapped, ix.Portable(text[:at[0]]+value.Hole+text[at[1]:])
				all = append(all, e)
			}
		}
	}
	return all
}

// idsIn finds what may be ids inside a longer value, by their start and end.
func idsIn(text string) (ids [][2]int) {
	const most = 3
	if text != value.Head(text) || value.IsNumber(text) || value.IsDate(text) || value.TellsTime(text) {
		return nil
	}
	end := 0
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
	}) {
		start := end + strings.Index(text[end:], word)
		end = start + len(word)
		if word != text && value.LooksLikeID(word) {
			ids = append(ids, [2]int{start, end})
		}
	}
	return ids[max(len(ids)-most, 0):]
}

// Operation is a call's, with {id} for each segment that names a record: by its look, or by where it came from.
func (ix *Index) Operation(c *call.Call) model.Operation {
	op := c.Operation()
	parts := call.TemplateSegments(op.Path)
	for i := range parts {
		if parts[i] != call.AnyID && (ix.namesOwn(c, i) || ix.isGivenID(c.Segments[i])) {
			parts[i] = call.AnyID
		}
	}
	op.Path = "/" + strings.Join(parts, "/")
	return op
}

// namesOwn reports whether a segment is a secret, was typed, or is the name with which a write was answered.
func (ix *Index) namesOwn(c *call.Call, segment int) bool {
	text := c.Segments[segment]
	if ix.IsSecret(text) || (ix.Unique != "" && strings.Contains(strings.ToLower(text), ix.Unique)) {
		return true
	}
	if step := ix.typedSegment(text); segment > 0 && step != nil && step.Seq < c.Seq {
		return true
	}
	return segment > 0 && slices.ContainsFunc(ix.Makers(c), func(w Write) bool {
		if w.Call.Format != codec.Data || !w.Call.EndedBefore(c) || !mayHold(w.Call, text) || slices.Contains(w.Call.Segments, text) {
			return false
		}
		doc := w.Call.Document()
		return slices.ContainsFunc(doc.Having(text), func(at int32) bool {
			leaf := doc.Leaves[at]
			return value.IsIDKey(leaf.Key) || (!value.CommonWord.MatchString(text) && !value.OutcomeKey.MatchString(leaf.Key) &&
				leaf.Kind == codec.Datum)
		})
	})
}

// Is reports whether a call is one of an operation. A plain word is a route's name, and no id, unless the flow made it one.
func (ix *Index) Is(c *call.Call, op model.Operation) bool {
	if !c.Is(op) {
		return false
	}
	for i, want := range call.TemplateSegments(op.Path) {
		if want == call.AnyID && c.Frame == nil && value.CommonWord.MatchString(c.Segments[i]) && !ix.namesOwn(c, i) {
			return false
		}
	}
	return true
}
