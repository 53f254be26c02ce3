package rule

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// checkKept is for the rules that hold a recorded value, or one that stands for it.
func checkKept(s *subject) string { return unless(s.keepsValue(), "%s", s.Value) }

func (s *subject) keepsValue() bool {
	want, now := value.Text(gjson.ParseBytes(s.Value)), value.Text(s.seen)
	if s.Basis == model.Measured {
		return s.Given != Given(s.Trace, s.call) || (s.seen.Exists() && value.Same(want, now))
	}
	if !s.seen.Exists() && !s.strict && s.Rule == Constant && !slices.Contains([]string{"true", "on", "yes"}, want) {
		return true // a default that is no longer spelled out
	}
	if follows, decided := s.followsChoice(now); decided {
		return follows
	}
	switch {
	case s.seen.Exists() && value.Same(want, now):
		return true
	case s.Rule == Date:
		return s.movedWithCalendar(want, now)
	case s.Rule == Offered && (!s.strict || value.LooksRandom(want)):
		return s.offeredInstead(want, now)
	}
	return false
}

// Given is a digest of what variables, the calendar and choices under `any` fed a run before a call. It is empty if nothing did.
func Given(t *flow.Trace, c *call.Call) string {
	var inputs []string
	for _, step := range t.Steps[:t.StepAt(c.Seq)+1] {
		if inputs = append(inputs, step.Inputs...); step.Instead != nil {
			inputs = append(inputs, step.Words...)
		}
	}
	if len(inputs) == 0 {
		return ""
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(inputs, "\x00"))))
}

// movedWithCalendar allows a default date to be as many days later as the run is. A day's slack covers time zones.
func (s *subject) movedWithCalendar(want, now string) bool {
	day, err := time.Parse(time.DateOnly, want[:min(len(want), len(time.DateOnly))])
	return err == nil && s.DaysLater > 0 && slices.ContainsFunc([]int{-1, 0, 1}, func(slack int) bool {
		return strings.HasPrefix(now, day.AddDate(0, 0, s.DaysLater+slack).Format(time.DateOnly))
	})
}

var scripts = regexp.MustCompile(`(?is)<script.*?</script>`)

// offeredInstead allows for another database, which has other ids for the same things.
func (s *subject) offeredInstead(want, now string) bool {
	needle := flow.Needle(s.call, s.Path, now)
	offer := s.FirstOffer(s.call, needle)
	if offer == nil || s.FirstOffer(s.call, flow.Needle(s.call, s.Path, want)) != nil {
		return false
	}
	// A plain value in a script is code, which has changed.
	isData := offer.Kind != call.Document || value.LooksRandom(want) || len(value.Digits(want)) >= 5
	return isData || value.HasToken(scripts.ReplaceAllString(offer.ResponseText(), ""), needle)
}

func says(words []string, text string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		if word == "" {
			return false
		}
		return value.Same(word, text) || value.Slug(word) == value.Slug(text) || (len(word) >= 4 && strings.Contains(text, word))
	})
}

// followsChoice decides a field once replay has taken another member of a group. A field that said the
// recorded member must say the new one. If none did, the member travels as an id or a time that the
// page does not show, and such fields are free.
func (s *subject) followsChoice(now string) (follows, decided bool) {
	recorded := gjson.ParseBytes(s.Value)
	for i := range s.Steps {
		step := &s.Steps[i]
		if step.Instead == nil || recorded.IsBool() {
			continue
		}
		if says(step.Instead, value.Text(recorded)) {
			return says(step.Words, now), true
		}
		named := slices.ContainsFunc(s.assertion.Request, func(f Field) bool {
			return f.Step == step.ID || (f.Value != nil && says(step.Instead, value.Text(gjson.ParseBytes(f.Value))))
		})
		if now != "" && value.HasDigit(value.Text(recorded)) && (s.Rule == Date || (s.mayStandFor(step) && !named)) {
			return true, true
		}
	}
	return false, false
}

// mayStandFor reports whether the field may be how a step's choice travels.
func (s *subject) mayStandFor(step *model.Step) bool {
	parent := s.call.Parent(s.Path)
	if parent != "" {
		return value.ChoiceKey.MatchString(parent) || s.assertion.Earliest == step.ID
	}
	return value.ChoiceKey.MatchString(s.Path) || s.Rule == Offered || (value.IsIDKey(lastKey(s.Path)) && s.assertion.Earliest == step.ID)
}
