package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Run is what a rule may ask about a run.
type Run struct {
	*flow.Trace
	// Matched are its calls, by the id of their assertion.
	Matched map[string]*call.Call
}

// subject is one field of one call, being checked.
type subject struct {
	Run
	Field
	assertion *Assertion
	call      *call.Call
	seen      gjson.Result // what stands at its path: for a list's items, a list
	strict    bool
}

// violated returns what was expected, if the field does not have that.
func (s *subject) violated() string {
	rule := traitsOf(s.Rule)
	if rule.check == nil || (rule.guardOnly && !s.strict) {
		return ""
	}
	return rule.check(s)
}

func (s *subject) anyIs(holds func(text string) bool) bool {
	return slices.ContainsFunc(value.At(s.seen, ""), func(v gjson.Result) bool { return v.Type != gjson.Null && holds(value.Text(v)) })
}

func unless(holds bool, format string, args ...any) string {
	if holds {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func checkTyped(s *subject) string {
	forms := s.Typed(append([]string{s.Field.Step}, s.Or...)...)
	if len(forms) == 0 {
		return "" // the step was skipped or removed
	}
	anyForm := func(fits func(typed, text string) bool) bool {
		return s.anyIs(func(text string) bool {
			return slices.ContainsFunc(forms, func(typed string) bool { return fits(typed, text) })
		})
	}
	if s.Scale > 1 {
		scaled := anyForm(func(typed, text string) bool { return value.SameAmount(typed, text, s.Scale) })
		return unless(scaled, "%d times %q, entered by %s", s.Scale, forms[0], s.Field.Step)
	}
	holds := anyForm(func(typed, text string) bool {
		asSlug := call.SegmentIndex(s.Path) >= 0 && value.Slug(typed) == value.Slug(text)
		return asSlug || value.Same(typed, text) || (s.Rule == Quotes && flow.Contains(lastKey(s.Path), text, typed))
	})
	return unless(holds || (forms[0] == "" && value.IsEmpty(s.seen)), "%q, entered by %s", forms[0], s.Field.Step)
}

func lastKey(path string) string { return path[strings.LastIndex(path, ".")+1:] }

func checkFrom(s *subject) string {
	want := s.Trace.Source(s.Matched[s.Of], s.Field.Source)
	if !want.Exists() {
		return "" // its source has a finding of its own, or is no longer asserted
	}
	id := value.Text(want)
	return unless(s.anyIs(func(text string) bool { return text == id || value.KeyIn(text) == id }), "%s, from %s", value.Brief(want), s.Of)
}

func checkFollows(s *subject) string {
	link := s.Trace.Source(s.Matched[s.Of], s.Field.Source)
	inLink := func(text string) bool { return slices.Contains(call.SegmentsOf(link.Str), text) }
	return unless(!link.Exists() || s.anyIs(inLink), "that of %s, from %s", value.Brief(link), s.Of)
}

func checkRecord(s *subject) string {
	if maker := s.Matched[s.Of]; maker != nil {
		id := value.KeyIn(value.Text(s.seen))
		if owns, known := s.Owns(flow.ParseSpot(s.Field.Source), maker, s.Trace.Step(s.Field.Step), s.call, id); known {
			return unless(owns, "the id of the record that %s made", s.Of)
		}
	}
	return checkCreated(s) // the markup has changed, so less can be asked
}

func checkCreated(s *subject) string {
	return unless(s.anyIs(func(text string) bool {
		return s.FirstOffer(s.call, flow.Needle(s.call, s.Path, text)) != nil && !s.isOlder(flow.UnderParent(s.call, s.Path, text))
	}), "the id of the record that %s made", cmp.Or(s.Of, "this run"))
}

// isOlder reports whether a page linked to a record before the write Of was sent, without showing what that carries.
func (s *subject) isOlder(link string) bool {
	write := s.Matched[s.Of]
	if write == nil || !strings.Contains(link, "/") {
		return false
	}
	offer := s.FirstOffer(write, link)
	return offer != nil && (offer.EndedBefore(write) || !slices.ContainsFunc(s.Carried(write), func(step *model.Step) bool {
		return slices.ContainsFunc(step.Typed, func(typed string) bool { return strings.Contains(offer.ResponseText(), typed) })
	}))
}

func checkGone(s *subject) string {
	write := s.Matched[s.Of]
	if write == nil {
		return ""
	}
	deleted := value.KeyIn(value.Text(write.Sent(s.Field.Source)))
	return unless(!s.anyIs(func(text string) bool { return text == deleted }), "no item with %s, which %s deleted", deleted, s.Of)
}

func checkEcho(s *subject) string {
	want := s.call.Sent(s.Field.Source)
	isEcho := func(text string) bool { return value.Same(text, value.Text(want)) }
	return unless(!want.Exists() || s.anyIs(isEcho), "%s, as sent", value.Brief(want))
}

func checkPresent(s *subject) string {
	return unless(!value.IsEmpty(s.seen) && s.seen.Raw != "0" && s.seen.Raw != "-1" && s.seen.Raw != "false", "a value")
}

func checkOutcome(s *subject) string {
	want := gjson.ParseBytes(s.Value)
	return unless(s.anyIs(func(text string) bool {
		return strings.EqualFold(text, value.Text(want)) || (s.Path == value.Whole && want.Str != "" && value.SameWording(text, want.Str))
	}), "%s", want.Raw)
}

func checkAtMost(s *subject) string {
	most := int(gjson.ParseBytes(s.Value).Int())
	if most == 0 {
		return unless(len(value.At(s.seen, "")) == 0, "none")
	}
	return unless(len(value.At(s.seen, "")) <= most, "no more than %d", most)
}
