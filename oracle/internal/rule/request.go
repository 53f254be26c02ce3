package rule

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/value"
)

// sent is one field of a recorded request, being classed by where its value came from.
type sent struct {
	*Inference
	flow.Use
	text   string
	inPath bool
	steps  []string // those that typed it, or with quoted a part of it
	quoted bool
}

// origins are tried in this order. The first that gives anything but nil decides; none means no check.
var origins = []func(*sent) []Field{
	(*sent).plumbing,
	(*sent).flag,
	(*sent).typedSlug,
	(*sent).followedLink,
	(*sent).typed,
	(*sent).credential,
	(*sent).typedInCents,
	(*sent).givenByWrite,
	(*sent).ownRecord,
	(*sent).typedByChance,
	(*sent).givenByRead,
	(*sent).quotesTyped,
	(*sent).otherID,
	(*sent).plainValue,
}

// none decides that a field is not checked.
var none = []Field{}

// InferRequest gives a plan the checks of its request.
func (in *Inference) InferRequest(p *Plan) {
	template := call.TemplateSegments(p.Operation.Path)
	p.Call.WalkSent(func(l value.Leaf) {
		index := call.SegmentIndex(l.Path)
		if len(p.Request) >= maxFields || hasRandomKey(l.Path) || (index >= 0 && template[index] != call.AnyID) {
			return
		}
		for _, field := range in.classify(p.Call, l) {
			// A read may ask for anything, but it must ask for the record that the flow made.
			asksForMade := Drawn(field) && in.NamesMade(field)
			if asksForMade || (p.Write && !isPassingByNature(p.Call, l, field)) {
				p.Request = append(p.Request, field)
			}
		}
	})
	for _, field := range p.Request {
		if Drawn(field) {
			source := in.Plan(field.Of)
			source.Required, p.Required = true, true
			if source.Needs != nil {
				source.Needs = append(source.Needs, itemQuery.ReplaceAllString(listIndex.ReplaceAllString(field.Source, "$1#"), "#"))
			}
		}
	}
}

// hasRandomKey reports whether a field stands under a key that is another in each run.
func hasRandomKey(path string) bool { return uuid.MatchString(path) }

var uuid = regexp.MustCompile(`(?i)[0-9a-f]{8}(?:\\?-[0-9a-f]{4}){3}\\?-[0-9a-f]{12}`)

var itemQuery = regexp.MustCompile(`#\(.*\)`)

// isPassingByNature reports whether a message's field is its socket's id, or its own number.
func isPassingByNature(c *call.Call, l value.Leaf, field Field) bool {
	if c.Frame == nil || field.Value == nil {
		return false
	}
	return !strings.HasPrefix(l.Path, call.InBody) || (l.Path == "body.id" && (field.Rule == Guarded || value.Weak(l.Text())))
}

func (in *Inference) classify(c *call.Call, l value.Leaf) []Field {
	s := &sent{Inference: in, text: l.Text(), inPath: call.SegmentIndex(l.Path) >= 0}
	s.Use = flow.Use{Leaf: l, Call: c, IsID: s.inPath || value.IsIDKey(l.Key)}
	s.steps, s.quoted = in.TypedBy(l, c.Seq)
	for _, origin := range origins {
		if fields := origin(s); fields != nil {
			return fields
		}
	}
	return nil
}

// keep pins the value, unless it is a secret or too long to review.
func (s *sent) keep(rule Rule) []Field {
	if len(s.text) > 200 || s.IsSecret(s.text) {
		return none
	}
	return []Field{{Path: s.Path, Rule: rule, Value: json.RawMessage(s.Value.Raw)}}
}

// flightReference is how React refers to another part of the same request.
var flightReference = regexp.MustCompile(`^\$[A-Z@]\w{1,4}$`)

// plumbing is what says nothing, and what a framework adds to a form for itself, differently in each build.
func (s *sent) plumbing() []Field {
	isFramework := strings.Contains(s.Path, "$ACTION_") || strings.HasPrefix(s.Key, "$$") || flightReference.MatchString(value.Head(s.text))
	if value.IsEmpty(s.Value) || s.IsSecret(s.Path) || isFramework {
		return none
	}
	return nil
}

func (s *sent) measures() bool {
	return value.DriftKey.MatchString(s.Key) || value.PriceKey.MatchString(s.Key)
}

// flag is a boolean, or a form's ticked box.
func (s *sent) flag() []Field {
	switch {
	case !s.Value.IsBool() && s.text != "on":
		return nil
	case s.measures() || value.Incidental.MatchString(s.Key):
		return none
	}
	return s.keep(Constant)
}

func (s *sent) typedSlug() []Field {
	if !s.inPath {
		return nil
	}
	step := s.TypedSegmentOf(s.Call, s.text)
	if step == nil {
		return nil
	}
	if fields := s.given(s.Use, true); fields != nil {
		return fields // the backend made the slug, and may add to it
	}
	return []Field{{Path: s.Path, Rule: Typed, Step: step.ID}}
}

// typed leaves a small number for later, since that may equal an id by chance.
func (s *sent) typed() []Field {
	if value.Weak(s.text) {
		return nil
	}
	return s.typedByChance()
}

func (s *sent) typedByChance() []Field {
	if len(s.steps) == 0 || s.quoted || s.isCoincidence() {
		return nil
	}
	return []Field{{Path: s.Path, Rule: Typed, Step: s.steps[0], Or: s.steps[1:]}}
}

// isCoincidence reports whether a small id or measure only happens to equal what was typed into an unrelated field.
func (s *sent) isCoincidence() bool {
	return value.Weak(s.text) && (s.IsID || s.measures()) && !slices.ContainsFunc(s.steps, s.isLabelledAlike)
}

// isLabelledAlike reports whether the label of the field that a step filled has the last word of the key.
func (s *sent) isLabelledAlike(step string) bool {
	label, key := s.Step(step).Words, value.Words(s.Key)
	return len(label) > 0 && len(key) > 0 && slices.Contains(value.Words(label[0]), key[len(key)-1])
}

func (s *sent) credential() []Field {
	if !s.inPath && value.SecretKey.MatchString(s.Key) && s.typedByChance() == nil {
		return none
	}
	return nil
}

func (s *sent) typedInCents() []Field {
	if step := s.TypedInCents(s.Leaf, s.Call.Seq); step != "" {
		return []Field{{Path: s.Path, Rule: Typed, Step: step, Scale: flow.Cents}}
	}
	return nil
}

func (s *sent) quotesTyped() (fields []Field) {
	if s.inPath || !s.quoted {
		return nil
	}
	for _, step := range slices.Backward(s.steps) {
		fields = append(fields, Field{Path: s.Path, Rule: Quotes, Step: step})
	}
	return fields
}

func (s *sent) plainValue() []Field {
	isWord, isNumber := value.PlainWords.MatchString(value.Head(s.text)), s.Value.Type == gjson.Number
	switch {
	case len(s.text) > 200 || s.Key == codec.BinaryText:
		return none
	case value.DateValue.MatchString(s.text) && !nearNow(s.text, s.Call.At):
		return s.keep(Date)
	case s.mayVary():
		return s.candidate()
	case s.Chosen(s.text, s.Call.Seq) > 0 || (isNumber && (s.Key == "qty" || s.Key == "quantity")):
		return s.keep(Constant)
	}
	offer := s.FirstOffer(s.Call, s.text)
	isCode := s.Value.Type == gjson.String && len(s.text) >= 6 && !strings.ContainsAny(s.text, " @:/") && value.HasDigit(s.text)
	switch {
	case isWord && offer != nil && offer.Kind != call.Document:
		return s.keep(Offered) // such as a variant that the backend has dealt
	case isWord && offer != nil:
		return s.keep(Constant)
	case offer == nil && (isCode || (isNumber && math.Abs(s.Value.Num) >= 1000)):
		return s.candidate() // made up by the page, for all that one recording can tell
	}
	return s.keep(Guarded)
}

// mayVary reports whether a value is of a kind that can be another in each run.
func (s *sent) mayVary() bool {
	return value.LooksRandom(s.text) || value.TellsTime(s.text) || s.measures() ||
		value.TracingKey.MatchString(s.Key) || strings.Contains(s.text, "://")
}

// candidate keeps an amount for a second run to decide on.
func (s *sent) candidate() []Field {
	if !IsAmount(s.Key, s.Value) {
		return none
	}
	fields := s.keep(Candidate)
	for i := range fields {
		fields[i].Given = Given(s.Trace, s.Call)
	}
	return fields
}

// IsAmount reports whether a value is an amount or a count, which is part of what a flow means if it holds still.
func IsAmount(key string, v gjson.Result) bool {
	text := value.Text(v)
	if v.Type == gjson.String && (value.MoneyKey.MatchString(key) || value.CountKey.MatchString(key)) {
		v = value.Parse(value.Head(text)) // a form has only texts
	}
	drifts := value.DriftKey.MatchString(key) || value.CalendarKey.MatchString(key) || value.TellsTime(text)
	names := value.IsIDKey(key) || value.TracingKey.MatchString(key) || value.SecretKey.MatchString(key)
	return v.Type == gjson.Number && key != "" && !drifts && !names && (!value.LooksRandom(text) || value.MoneyKey.MatchString(key))
}

func nearNow(text string, now time.Time) bool {
	moment, err := time.Parse(time.RFC3339, text)
	return err == nil && moment.Sub(now).Abs() < 10*time.Minute
}
