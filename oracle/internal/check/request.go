package check

import (
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// inRequest starts a finding's name for a field of the request.
const inRequest = "request "

// CheckRequest holds a request against its checks.
func (c Call) CheckRequest(rigour Rigour) (findings []model.Finding) {
	isInBody := func(check model.Check) bool {
		return strings.HasPrefix(check.Path, call.InBody) && check.Strength != model.Free
	}
	if c.Call.RequestLost && slices.ContainsFunc(c.Request, isInBody) {
		return []model.Finding{{Expected: "a request body to check", Seen: "none that Chrome would give", Page: true}}
	}
	for _, check := range c.realigned() {
		s := c.sent(check, rigour)
		isDefault := !s.seen.Exists() && rigour == Plain && check.Value != nil && check.Basis == "" &&
			!isOn(value.Recorded(check)) && !s.use(s.seen).IsID() && !slices.ContainsFunc(check.Sources, isPersons)
		if !s.isEnforced() || isDefault { // one that is no longer spelled out
			continue
		}
		if want := s.violated(); want != "" {
			findings = append(findings, model.Finding{
				Path: inRequest + nameOf(check), Field: check.Path, InRequest: true, Expected: want, Seen: value.Brief(s.seen), Page: true,
				Basis: check.Basis, Lesson: s.mayBeMisjudged(), OtherRecord: s.namesRecord(),
			})
		}
	}
	return findings
}

// IsAboutOwn reports whether the request names each of the run's own records that it should.
func (c Call) IsAboutOwn() bool {
	return !slices.ContainsFunc(c.Request, func(check model.Check) bool {
		if !check.NamesOwn() {
			return false
		}
		use := c.sent(check, Plain).use(c.Call.Sent(check.Path))
		gives := func(s model.Source) bool { return c.Index.Predict(s, use, value.Recorded(check)).Holds }
		return !slices.ContainsFunc(check.Sources, gives)
	})
}

func isPersons(s model.Source) bool { return s.Step != "" || s.Via == model.OnPage }

func isOn(text string) bool { return text == "true" || text == "on" || text == "yes" }

// sent finds a check's value. One under a key that is itself data, such as a new row's id, is looked for under all such keys.
func (c Call) sent(check model.Check, rigour Rigour) subject {
	s := subject{c, check, c.Call.Sent(check.Path), rigour}
	if !s.seen.Exists() && value.HasDataKey(check.Path) {
		c.Call.WalkSent(func(l value.Leaf) {
			if value.Masked(l.Path) == value.Masked(check.Path) && (!s.seen.Exists() || s.violated() != "") {
				s.seen = l.Value
			}
		})
	}
	return s
}

// namesRecord reports whether the value surely says which record a write is for.
func (s subject) namesRecord() bool {
	isTypedName := call.SegmentIndex(s.check.Path) >= 0 && s.check.Value == nil
	return s.check.Strength == model.Required && !value.IsEmpty(s.seen) && (s.check.NamesOwn() || isTypedName)
}

// mayBeMisjudged reports whether a second run that differs here shows a wrong guess: it neither lost what was typed,
// nor names a record that was there before.
func (s subject) mayBeMisjudged() bool {
	u := s.use(s.seen)
	isOthers := u.IsID() && s.Index.Offered(u.Call, u.Text()) && !s.Index.IsOwn(u, "")
	return s.check.Basis == "" && !s.check.NamesOwn() && !isOthers && !slices.ContainsFunc(s.check.Sources, func(source model.Source) bool {
		typed := s.Index.Step(source.Step).Typed
		return s.check.Value == nil && source.Typed() && len(typed) > 0 && value.Telling(typed[0])
	})
}

// Additions are the flags that a request sets and the recorded one did not.
func (c Call) Additions() (findings []model.Finding) {
	if c.Partial || slices.ContainsFunc(c.Index.Steps, func(step model.Step) bool { return step.Added && step.Deed != model.Watches }) {
		return nil
	}
	c.Call.WalkSent(func(l value.Leaf) {
		isKnown := func(check model.Check) bool { return value.Masked(check.Path) == value.Masked(l.Path) }
		if isOn(l.Text()) && !slices.ContainsFunc(c.Request, isKnown) {
			name := inRequest + nameOf(model.Check{Path: l.Path})
			findings = append(findings, model.Finding{
				Path: name, Field: l.Path, InRequest: true, Expected: "no such field", Seen: l.Value.Raw,
			})
		}
	})
	return findings
}
