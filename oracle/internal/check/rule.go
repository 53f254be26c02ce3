// Package check has what may be asserted of a call: how each rule is inferred, checked, worded and mended.
package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/index"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Rigour is how closely a request is held to its recording.
type Rigour int

// The rigours.
const (
	// Plain leaves out what is only watched.
	Plain Rigour = iota
	// Doubt takes that in, and trusts no source that a wrong element would satisfy too.
	Doubt
)

// Call is an assertion with its call in one run.
type Call struct {
	Index *index.Index
	*model.Assertion
	Call *call.Call
}

// subject is one check of one call.
type subject struct {
	Call
	check  model.Check
	seen   gjson.Result // what stands at its path: for a list's items, a list
	rigour Rigour
}

// rule is all that the rest of the oracle knows of one.
type rule struct {
	// violated returns what was expected of a value that is not so. A rule without it is about more than one value.
	violated func(subject) string
	words    func(model.Check) string
}

var rules = map[model.Rule]rule{
	model.Same:      {subject.differs, describeSame},
	model.Present:   {isAbsent, func(c model.Check) string { return nameOf(c) + " present" }},
	model.Empty:     {isFilled, func(c model.Check) string { return "no " + nameOf(c) }},
	model.AtMost:    {exceeds, func(model.Check) string { return "no new alert" }},
	model.NoFailure: {nil, func(model.Check) string { return "" }},
	model.Shown:     {nil, describeShown},
}

// Rules lists them all.
func Rules() []model.Rule { return slices.Sorted(maps.Keys(rules)) }

// violated returns what was expected, if the value is not that. A rule that this release does not know is never a pass.
func (s subject) violated() string {
	switch rule, known := rules[s.check.Rule]; {
	case !known:
		return "a rule that this release knows, not " + string(s.check.Rule)
	case rule.violated == nil:
		return ""
	default:
		return rule.violated(s)
	}
}

// isEnforced reports whether the check counts in this run. Other inputs may well give other amounts.
func (s subject) isEnforced() bool {
	strength := s.check.Strength
	if isTied := s.check.Given != "" || s.check.Basis == model.Measured; isTied && s.check.Value != nil && s.check.Given != s.given() {
		if strength != model.Free {
			strength = model.Watched
		}
		if value.IsNumber(value.Recorded(s.check)) && !s.use(s.seen).IsID() {
			return false
		}
	}
	return strength == model.Required || (strength == model.Watched && s.rigour == Doubt)
}

func unless(holds bool, format string, args ...any) string {
	if holds {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func isAbsent(s subject) string {
	return unless(!value.IsEmpty(s.seen) && !slices.Contains([]string{"0", "-1", "false"}, s.seen.Raw), "a value")
}

func isFilled(s subject) string {
	return unless(value.IsEmpty(s.seen) || s.seen.Raw == "0" || s.seen.Raw == "false", "it empty, as recorded")
}

func exceeds(s subject) string {
	most := int(gjson.ParseBytes(s.check.Value).Int())
	if most == 0 {
		return unless(len(value.At(s.seen, "")) == 0, "none")
	}
	return unless(len(value.At(s.seen, "")) <= most, "no more than %d", most)
}
