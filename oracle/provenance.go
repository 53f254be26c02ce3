package oracle

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Each field of a request is classed by where its value came from.

// maxFields bounds the checks of one request or response.
const maxFields = 100

// typedBy returns the steps before seq that entered this value, latest first; or else, with quoted set,
// those whose value it contains.
func (f *Flow) typedBy(value string, seq int64) (steps []string, quoted bool) {
	var quoting []string
	for _, step := range slices.Backward(f.Steps) {
		if step.Seq > seq || value == "" {
			continue
		}
		if slices.ContainsFunc(step.Typed, func(typed string) bool { return sameValue(typed, value) }) {
			steps = append(steps, step.ID)
		} else if slices.ContainsFunc(step.Typed, func(typed string) bool { return len(typed) >= 4 && !weak(typed) && quotes(value, typed) }) {
			quoting = append(quoting, step.ID)
		}
	}
	if len(steps) > 0 {
		return steps, false
	}
	return quoting, true
}

// cents is the scale at which money often travels.
const cents = 100

var moneyKey = regexp.MustCompile(`(?i)amount|cents|minor|price|total`)

// typedInCents returns the last step before seq that entered the amount which a field has in cents.
func (f *Flow) typedInCents(l leaf, seq int64) string {
	if !moneyKey.MatchString(l.key) {
		return ""
	}
	for _, step := range slices.Backward(f.Steps) {
		if step.Seq < seq && slices.ContainsFunc(step.Typed, func(typed string) bool { return len(typed) > 1 && sameAmount(typed, text(l.value), cents) }) {
			return step.ID
		}
	}
	return ""
}

func quotes(value, typed string) bool {
	return containsToken(strings.ToLower(value), strings.ToLower(typed))
}

func typedFields(path string, steps []string, quoted bool) []Field {
	if !quoted {
		return []Field{{Path: path, Rule: Typed, Step: steps[0], Or: steps[1:]}}
	}
	var fields []Field
	for _, step := range slices.Backward(steps) {
		fields = append(fields, Field{Path: path, Rule: Quotes, Step: step})
	}
	return fields
}

func (in *inference) requestFields(p *planned) []Field {
	var fields []Field
	template := templateSegments(p.Operation.Path)
	walk(p.c.request, maxItems, func(l leaf) {
		inPath := strings.HasPrefix(l.path, "path.")
		if index, _ := strconv.Atoi(strings.TrimPrefix(l.path, "path.")); len(fields) >= maxFields || (inPath && template[index] != anyID) {
			return
		}
		for _, field := range in.classify(p.c, l, inPath) {
			// A read may ask for anything, but it must ask for the record that the flow made.
			if p.Write || (field.drawn() && in.planOf(field.Of).Write) {
				fields = append(fields, field)
			}
		}
	})
	for _, field := range fields {
		if field.drawn() {
			in.planOf(field.Of).Required = true
			p.Required = true
		}
	}
	return fields
}

func (in *inference) planOf(id string) *planned {
	return in.asserted[slices.IndexFunc(in.asserted, func(p *planned) bool { return p.ID == id })]
}

// classify returns the checks for one field: none where it is volatile.
func (in *inference) classify(c *call, l leaf, inPath bool) []Field {
	value := text(l.value)
	if isEmpty(l.value) || in.flow.isSecret(l.path) {
		return nil
	}
	keep := func(rule Rule) []Field {
		if in.flow.isSecret(value) || len(value) > 200 {
			return nil
		}
		return []Field{{Path: l.path, Rule: rule, Value: json.RawMessage(l.value.Raw)}}
	}
	if l.value.IsBool() || value == "on" { // the latter is a form's ticked box
		if measureKey.MatchString(l.key) || incidentally.MatchString(l.key) {
			return nil
		}
		return keep(Constant)
	}
	if inPath && in.flow.typedSegment(value) >= 0 && in.typedBefore(value, c) {
		if field, ok := in.fromResponse(c, l, true); ok && in.planOf(field.Of).Write {
			return []Field{field} // the backend made the slug, and may add to it
		}
		return typedFields(l.path, []string{in.flow.Steps[in.flow.typedSegment(value)].ID}, false)
	}
	if inPath {
		if field, ok := in.followedLink(c, l); ok {
			return []Field{field}
		}
	}
	isID := inPath || isIDKey(l.key)
	steps, quoted := in.flow.typedBy(value, c.Seq)
	// A small typed number may equal an id or a clock by chance.
	if len(steps) > 0 && !quoted && !(weak(value) && (isID || measureKey.MatchString(l.key))) {
		return typedFields(l.path, steps, false)
	}
	if !inPath && secretKey.MatchString(l.key) {
		return nil
	}
	if step := in.flow.typedInCents(l, c.Seq); step != "" {
		return []Field{{Path: l.path, Rule: Typed, Step: step, Scale: cents}}
	}
	if key := keyIn(value); key != value && (isID || strings.HasPrefix(value, "/") && !weak(key)) {
		inner := l
		inner.value = gjson.Parse(mustJSON(key))
		if field, ok := in.fromResponse(c, inner, true); ok {
			field.Rule = Wraps
			return []Field{field}
		}
	}
	if isID || looksRandom(value) || len(digitsOf(value)) >= 5 && !tellsTime(value) || !weak(value) && in.madeEarlier(value, c) {
		if field, ok := in.fromResponse(c, l, isID); ok {
			return []Field{field}
		}
	}
	if len(steps) > 0 && quoted && !inPath {
		return typedFields(l.path, steps, true)
	}
	if isID {
		offer := in.firstOffer(c, needle(c, l.path, value))
		switch maker := in.makerShownBy(offer); {
		case maker != "":
			return []Field{{Path: l.path, Rule: Created, Of: maker}}
		case offer != nil:
			return keep(Offered)
		case looksRandom(value) || tellsTime(value):
			return nil
		}
		return keep(Guarded)
	}
	switch {
	case dateValue.MatchString(value) && !nearNow(value, c.At):
		return keep(Date)
	case looksRandom(value) || tellsTime(value) || measureKey.MatchString(l.key) || tracingKey.MatchString(l.key) || strings.Contains(value, "://"):
		return nil
	case !in.chosen(value, c.Seq) && plainWords.MatchString(value) && in.firstOffer(c, value) != nil && in.firstOffer(c, value).Kind == Fetch:
		return keep(Offered) // such as a variant that the backend has dealt
	case in.chosen(value, c.Seq) || (plainWords.MatchString(value) && in.firstOffer(c, value) != nil) ||
		(l.value.Type == gjson.Number && (l.key == "qty" || l.key == "quantity")):
		return keep(Constant)
	case l.value.Type == gjson.Number && math.Abs(l.value.Num) >= 1000 && in.firstOffer(c, value) == nil,
		l.value.Type == gjson.String && len(value) >= 6 && !strings.ContainsAny(value, " @:/") && digitsOf(value) != "" && in.firstOffer(c, value) == nil:
		return nil // made up by the page, for all that one recording can tell
	}
	return keep(Guarded)
}

func nearNow(value string, now time.Time) bool {
	moment, err := time.Parse(time.RFC3339, value)
	return err == nil && moment.Sub(now).Abs() < 10*time.Minute
}

// chosen reports whether a step before seq chose an element that says this value.
func (in *inference) chosen(value string, seq int64) bool {
	return slices.ContainsFunc(in.flow.Steps, func(step Step) bool {
		return step.Seq < seq && slices.ContainsFunc(step.Words, func(word string) bool { return sameValue(word, value) })
	})
}

// needle is what to look for in earlier answers. A small id in a path is only found with the segment before it.
func needle(c *call, path, value string) string {
	if key := keyIn(value); !weak(key) {
		return key
	}
	return underParent(c, path, value)
}

// underParent is an id of a request's path as a link to that record has it.
func underParent(c *call, path, value string) string {
	if index, err := strconv.Atoi(strings.TrimPrefix(path, "path.")); err == nil && index > 0 && index < len(c.segments) {
		return c.segments[index-1] + "/" + value
	}
	return value
}

// firstOffer returns the first answer before a call that mentions a value.
func (in *inference) firstOffer(c *call, value string) *call { return firstOffer(in.calls, c, value) }

func firstOffer(calls []*call, c *call, value string) *call {
	for _, earlier := range calls {
		if earlier.Seq < c.Seq && containsToken(earlier.body(), value) {
			return earlier
		}
	}
	return nil
}

// makerShownBy returns the write that an answer came after, if it shows what that write sent: the ids
// that first appear in it then belong to what the flow made. Signing in makes nothing.
func (in *inference) makerShownBy(answer *call) string {
	if answer == nil {
		return ""
	}
	for _, p := range slices.Backward(in.asserted) {
		if !p.Write || p.c.Seq > answer.Seq {
			continue
		}
		shown := false
		for _, field := range p.Request {
			if at := in.flow.stepIndex(field.Step); at >= 0 {
				step := in.flow.Steps[at]
				if step.Secret {
					return ""
				}
				shown = shown || slices.ContainsFunc(step.Typed, func(typed string) bool { return !weak(typed) && strings.Contains(answer.body(), typed) })
			}
		}
		if shown {
			return p.ID
		}
		break
	}
	return ""
}
