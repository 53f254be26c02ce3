package oracle

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

var (
	writtenNumber = regexp.MustCompile(`\d+(?:(?:[.,'’]|[ \x{a0}\x{202f}]\d{3}\b)\d*)*`)
	countKey      = regexp.MustCompile(`(?i)count|total|quantity|qty|balance|remaining|points|stock|amount|price|position`)
)

// shows reports whether a page's text has a value, in any usual way of writing it. With rounded, a
// number may have lost decimals.
func shows(page string, value gjson.Result, scale int, rounded bool) bool {
	if value.Type != gjson.Number {
		want := strings.Join(strings.Fields(value.String()), " ")
		if containsToken(page, want) || (rounded && containsToken(strings.ToLower(page), strings.ToLower(want))) {
			return true
		}
		if !gjson.Valid(want) || !strings.Contains(want, ".") { // a decimal may travel as a string
			return false
		}
		if value = gjson.Parse(want); value.Type != gjson.Number {
			return false
		}
	}
	want := math.Abs(value.Num) / float64(max(scale, 1))
	if want >= 1e15 {
		return containsToken(page, value.Raw)
	}
	for _, at := range writtenNumber.FindAllStringIndex(page, -1) {
		written := page[at[0]:at[1]]
		if len(written) < 3 && at[0] > 0 && page[at[0]-1] < utf8.RuneSelf && unicode.IsLetter(rune(page[at[0]-1])) {
			continue // part of a name, such as A3
		}
		for _, reading := range readings(strings.TrimRight(written, ".,'’")) {
			tolerance := 1e-9
			if _, decimals, _ := strings.Cut(reading, "."); rounded && decimals != "" {
				tolerance += 0.5 * math.Pow(10, -float64(len(decimals)))
			}
			if number, err := strconv.ParseFloat(reading, 64); err == nil && math.Abs(number-want) <= tolerance {
				return true
			}
		}
	}
	return false
}

// readings gives the plain forms that a written number may stand for: 1,234.5 and 1.234,5 are both 1234.5.
func readings(written string) []string {
	last := strings.LastIndexAny(written, ".,")
	var forms []string
	if last < 0 || len(written)-last-1 == 3 {
		forms = append(forms, digitsOf(written))
	}
	if last >= 0 {
		forms = append(forms, digitsOf(written[:last])+"."+written[last+1:])
	}
	if parts := strings.Fields(written); len(parts) > 1 { // or two numbers side by side
		for _, part := range parts {
			forms = append(forms, readings(part)...)
		}
	}
	return forms
}

// distinctive reports whether seeing a value on a page is evidence that it came from this field. A
// small count is so only in the answer to a write: among other people's data, it is there by chance.
func distinctive(l leaf, write bool) bool {
	value := text(l.value)
	if secretKey.MatchString(l.key) || tellsTime(value) || len(value) > 200 {
		return false
	}
	if l.value.Type == gjson.Number {
		return len(digitsOf(value)) >= 3 || (write && l.value.Num != 0 && countKey.MatchString(l.key))
	}
	return l.value.Type == gjson.String && len(value) >= 4 && !statesOutcome(l) && (digitsOf(value) != "" || value != strings.ToLower(value))
}

// maxShown bounds the fields of one response that are looked for on the page.
const maxShown = 60

// shownFields finds the values of a response that the page showed after the call and not before it.
func (in *inference) shownFields(c *call) []Field {
	var fields []Field
	var values []string
	tried := 0
	walk(c.response, 1, func(l leaf) {
		if l.inList() || !distinctive(l, c.write) || tried >= maxShown {
			return
		}
		if typed, _ := in.flow.typedBy(text(l.value), c.Seq); len(typed) > 0 {
			return // an echo, which has its own check
		}
		if twin := slices.Index(values, text(l.value)); twin >= 0 {
			fields[twin].Or = append(fields[twin].Or, l.path)
			return
		}
		tried++
		for _, scale := range []int{0, cents} {
			if scale > 0 && (l.value.Type != gjson.Number || l.value.Num < 100 || !countKey.MatchString(l.key) || int64(l.value.Num)%100 == 0) {
				break
			}
			if at := in.firstShown(c, l.value, scale); at != "" {
				fields, values = append(fields, Field{Path: l.path, Rule: Shown, At: at, Scale: scale}), append(values, text(l.value))
				break
			}
		}
	})
	return fields
}

// firstShown returns the step at whose end the page first showed the value, if that was before the next action.
func (in *inference) firstShown(c *call, value gjson.Result, scale int) string {
	steps, cause := in.flow.Steps, in.flow.causeAt(c.Seq)
	if cause > 0 && shows(steps[cause-1].Page, value, scale, false) {
		return ""
	}
	for i := in.flow.stepAt(c.EndSeq); i >= 0 && i < len(steps) && in.flow.causeAt(steps[i].Seq) == cause; i++ {
		if shows(steps[i].Page, value, scale, false) {
			return steps[i].ID
		}
	}
	return ""
}

// CheckShown holds the page's text against the values that it must show at a step.
func (l *Ledger) CheckShown(expected Expectations, flow *Flow, step string, page func() string) []Finding {
	l.mu.Lock()
	m := l.match(expected, flow)
	l.mu.Unlock()
	var findings []Finding
	for _, a := range expected.Assertions {
		c := m.calls[a.ID]
		for _, field := range a.Response {
			if field.Rule != Shown || field.At != step || c == nil || c.pending() {
				continue
			}
			var values []gjson.Result
			if field.Path == "" {
				for _, typed := range m.typed(field.Step) {
					values = append(values, gjson.Parse(mustJSON(typed)))
				}
			} else {
				for _, path := range append([]string{field.Path}, field.Or...) {
					values = append(values, valuesAt(c.response, path)...)
				}
			}
			if len(values) > 0 && !isEmpty(values[0]) && !slices.ContainsFunc(values, func(v gjson.Result) bool { return shows(page(), v, field.Scale, true) }) {
				findings = append(findings, Finding{Assertion: a.ID, Step: step, Call: c.String(), Path: field.Path, Exchange: c.ID,
					Expected: "the page to show " + brief(values[0]), Seen: "a page without it", Page: true, Open: true})
			}
		}
	}
	return findings
}
