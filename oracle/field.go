package oracle

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// checkRequest holds a request against its fields. With strict, as for the write guard, so are those
// that one recording could not prove constant.
func (m *matching) checkRequest(a *Assertion, c *call, strict bool) []Finding {
	if c.RequestLost && slices.ContainsFunc(a.Request, func(f Field) bool { return strings.HasPrefix(f.Path, "body") }) {
		return []Finding{{Expected: "a request body to check", Seen: "none that Chrome would give", Page: true}}
	}
	var findings []Finding
	for _, field := range a.Request {
		if want := m.violated(a, field, c, c.request, strict); want != "" {
			findings = append(findings, Finding{Path: "request " + field.name(), Expected: want, Seen: brief(c.request.Get(field.Path)), Page: true,
				Volatile: slices.Contains([]Rule{Constant, Guarded, Date, Offered}, field.Rule)})
		}
	}
	return findings
}

// violated returns what was expected of a field, if the document does not have that.
func (m *matching) violated(a *Assertion, field Field, c *call, doc gjson.Result, strict bool) string {
	values := valuesAt(doc, field.Path)
	anyIs := func(holds func(string) bool) bool {
		return slices.ContainsFunc(values, func(v gjson.Result) bool { return v.Type != gjson.Null && holds(text(v)) })
	}
	unless := func(holds bool, format string, args ...any) string {
		if holds {
			return ""
		}
		return fmt.Sprintf(format, args...)
	}
	switch field.Rule {
	case Typed, Quotes:
		forms := m.typed(append([]string{field.Step}, field.Or...)...)
		if len(forms) == 0 {
			return "" // the step was skipped or removed
		}
		if field.Scale > 1 {
			return unless(anyIs(func(value string) bool {
				return slices.ContainsFunc(forms, func(typed string) bool { return sameAmount(typed, value, field.Scale) })
			}), "%d times %q, entered by %s", field.Scale, forms[0], field.Step)
		}
		return unless(anyIs(func(value string) bool {
			return slices.ContainsFunc(forms, func(typed string) bool {
				return sameValue(typed, value) || (field.Rule == Quotes && quotes(value, typed)) || (strings.HasPrefix(field.Path, "path.") && slug(typed) == slug(value))
			})
		}) || (forms[0] == "" && isEmpty(doc.Get(field.Path))), "%q, entered by %s", forms[0], field.Step)
	case From, Wraps:
		want := m.source(field.Of, field.Source)
		if !want.Exists() {
			return "" // its source has a finding of its own, or is no longer asserted
		}
		return unless(anyIs(func(value string) bool { return value == text(want) || keyIn(value) == text(want) }), "%s, from %s", brief(want), field.Of)
	case Follows:
		link := m.source(field.Of, field.Source)
		return unless(!link.Exists() || anyIs(func(value string) bool { return slices.Contains(segmentsOf(link.Str), value) }), "that of %s, from %s", brief(link), field.Of)
	case Gone:
		if write := m.calls[field.Of]; write != nil {
			deleted := keyIn(text(write.request.Get(field.Source)))
			return unless(!anyIs(func(value string) bool { return value == deleted }), "no item with %s, which %s deleted", deleted, field.Of)
		}
	case Echo:
		want := c.request.Get(field.Source)
		return unless(!want.Exists() || anyIs(func(value string) bool { return sameValue(value, text(want)) }), "%s, as sent", brief(want))
	case Present:
		value := doc.Get(field.Path)
		return unless(!isEmpty(value) && value.Raw != "0", "a value")
	case Created:
		return unless(anyIs(func(value string) bool {
			return firstOffer(m.all, c, needle(c, field.Path, value)) != nil && !m.olderThan(field.Of, underParent(c, field.Path, value))
		}), "the id of the record that %s made", cmp.Or(field.Of, "this run"))
	case Outcome:
		want := gjson.ParseBytes(field.Value)
		return unless(anyIs(func(value string) bool { return strings.EqualFold(value, text(want)) }), "%s", want.Raw)
	case Constant, Guarded, Date, Offered:
		if !strict && (field.Rule == Guarded || field.Rule == Date) {
			return ""
		}
		return unless(m.keepsValue(a, field, c, strict), "%s", field.Value)
	}
	return ""
}

// olderThan reports whether a page linked to a record before a write was sent, without showing what the write carries.
func (m *matching) olderThan(write, link string) bool {
	c := m.calls[write]
	if c == nil || !strings.Contains(link, "/") {
		return false
	}
	offer := firstOffer(m.all, c, link)
	return offer != nil && !slices.ContainsFunc(m.flow.Steps, func(step Step) bool {
		return slices.ContainsFunc(step.Typed, func(typed string) bool {
			return !weak(typed) && strings.Contains(c.request.Raw, typed) && strings.Contains(offer.body(), typed)
		})
	})
}

// keepsValue reports whether a request's field still has its recorded value, or one that stands for it.
func (m *matching) keepsValue(a *Assertion, field Field, c *call, strict bool) bool {
	recorded := gjson.ParseBytes(field.Value)
	seen := c.request.Get(field.Path)
	want, value := text(recorded), text(seen)
	if !seen.Exists() && !strict && field.Rule == Constant && !slices.Contains([]string{"true", "on", "yes"}, want) {
		return true // a default that is no longer spelled out
	}
	if follows, decided := m.followsChoice(a, field, value); decided {
		return follows
	}
	switch {
	case seen.Exists() && sameValue(want, value):
		return true
	case field.Rule == Date:
		day, err := time.Parse(time.DateOnly, want[:min(len(want), len(time.DateOnly))])
		// A default date moves with the calendar. A day's slack covers time zones.
		return err == nil && m.flow.DaysLater > 0 && slices.ContainsFunc([]int{-1, 0, 1}, func(slack int) bool {
			return strings.HasPrefix(value, day.AddDate(0, 0, m.flow.DaysLater+slack).Format(time.DateOnly))
		})
	case field.Rule == Offered && (!strict || looksRandom(want)):
		// Another database has other ids for the same things. But a plain value in a script is code, which has changed.
		offer := firstOffer(m.all, c, needle(c, field.Path, value))
		return offer != nil && firstOffer(m.all, c, needle(c, field.Path, want)) == nil &&
			(offer.Kind == Fetch || looksRandom(want) || len(digitsOf(want)) >= 5 || containsToken(scripts.ReplaceAllString(offer.body(), ""), needle(c, field.Path, value)))
	}
	return false
}

var scripts = regexp.MustCompile(`(?is)<script.*?</script>`)

var choiceKey = regexp.MustCompile(`(?i)slot|time|date|day|hour|start|end|seat|option|choice|variant|appointment|session`)

// followsChoice decides a field once replay has taken another member of a group. A field that said the
// recorded member must say the new one. If none did, the member travels as an id or a time that the
// page does not show, and such fields are free.
func (m *matching) followsChoice(a *Assertion, field Field, value string) (follows, decided bool) {
	recorded := gjson.ParseBytes(field.Value)
	says := func(words []string, value string) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			return word != "" && (sameValue(word, value) || slug(word) == slug(value) || (len(word) >= 4 && strings.Contains(value, word)))
		})
	}
	for _, step := range m.flow.Steps {
		if step.Instead == nil || recorded.IsBool() {
			continue
		}
		if says(step.Instead, text(recorded)) {
			return says(step.Words, value), true
		}
		named := slices.ContainsFunc(a.Request, func(f Field) bool {
			return f.Step == step.ID || (f.Value != nil && says(step.Instead, text(gjson.ParseBytes(f.Value))))
		})
		// In a path, the segment before an id says what it is the id of.
		name := field.Path
		if index, err := strconv.Atoi(strings.TrimPrefix(name, "path.")); err == nil && index > 0 && index < len(templateSegments(a.Operation.Path)) {
			name = templateSegments(a.Operation.Path)[index-1]
		}
		isID := name != field.Path || isIDKey(name[strings.LastIndex(name, ".")+1:])
		standsForIt := choiceKey.MatchString(name) || (isID && a.Earliest == step.ID) || (field.Rule == Offered && name == field.Path)
		if value != "" && digitsOf(text(recorded)) != "" && (field.Rule == Date || (standsForIt && !named)) {
			return true, true
		}
	}
	return false, false
}
