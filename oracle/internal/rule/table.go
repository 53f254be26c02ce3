package rule

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/value"
)

// Rule says what a field must be.
type Rule string

// The rules.
const (
	// Typed: the value that Step entered, multiplied by Scale.
	Typed Rule = "typed"
	// Quotes: a text that contains the value that Step entered.
	Quotes Rule = "quotes"
	// From: the value at Source in the response of assertion Of.
	From Rule = "from"
	// Wraps: as From, inside a text such as Orders('7') or eq.7.
	Wraps Rule = "wraps"
	// Follows: a segment of the address at Source in the response of Of.
	Follows Rule = "follows"
	// Record: the id of the record that the write Of made and Step named. Source is where answers have it.
	Record Rule = "record"
	// Created: an id that the backend offered for what the write Of had just made.
	Created Rule = "created"
	// Constant: Value.
	Constant Rule = "constant"
	// Guarded: Value, for the write guard only, since one recording cannot tell whether it lasts.
	Guarded Rule = "guarded"
	// Date: Value, or as many days later as have passed since the recording. For the write guard only.
	Date Rule = "date"
	// Offered: Value, an id that the backend had offered; or another that it offers instead of it.
	Offered Rule = "offered"
	// Candidate: nothing yet. If a second run has Value too, it becomes a Constant.
	Candidate Rule = "candidate"
	// Gone: no item of the list has the id at Source in the request of Of, which deleted it.
	Gone Rule = "gone"
	// Present: neither missing, null nor empty.
	Present Rule = "present"
	// Outcome: Value, a field that states how the call went.
	Outcome Rule = "outcome"
	// NoFailure: no field of the response states a failure.
	NoFailure Rule = "no-failure"
	// AtMost: a list of no more than Value alerts.
	AtMost Rule = "at-most"
	// Echo: the value at Source in the call's own request.
	Echo Rule = "echo"
	// Shown: the page shows the value, divided by Scale, at step At. Without a Path, the value that Step entered.
	Shown Rule = "shown"
)

// traits are all that the rest of the oracle knows of a rule.
type traits struct {
	// check returns what was expected of a field that does not have it. A rule without one is checked elsewhere, or never.
	check    func(*subject) string
	describe func(Field) string
	// since is the version of the scenario format that brought it, if not the first.
	since int
	// guardOnly is held against a request only by the write guard, and by a second recording.
	guardOnly bool
	// varies is set where a second run that differs shows only that the value is volatile.
	varies bool
	// typing is set where the value grows while it is being typed.
	typing bool
	// drawn is set where the value comes from the answer to Of, and made where it names what Of made.
	drawn, made bool
	// lenient is set where an answer without a body satisfies it.
	lenient bool
}

var table map[Rule]traits

func init() { // not an initializer, as the checks refer to the table
	says := func(suffix string) func(Field) string { return func(f Field) string { return f.name() + suffix } }
	pinned := func(f Field) string { return f.name() + "=" + string(f.Value) }
	table = map[Rule]traits{
		Typed:     {check: checkTyped, describe: describeTyped, typing: true},
		Quotes:    {check: checkTyped, describe: func(f Field) string { return f.name() + " with " + f.Step }, typing: true},
		From:      {check: checkFrom, describe: describeFrom, drawn: true},
		Wraps:     {check: checkFrom, describe: describeFrom, drawn: true},
		Follows:   {check: checkFollows, describe: describeFollows, drawn: true},
		Record:    {check: checkRecord, describe: describeRecord, made: true, since: 2},
		Created:   {check: checkCreated, describe: says(" of the new record"), made: true},
		Constant:  {check: checkKept, describe: pinned, varies: true},
		Guarded:   {check: checkKept, guardOnly: true, varies: true},
		Date:      {check: checkKept, guardOnly: true, varies: true},
		Offered:   {check: checkKept, describe: pinned, varies: true},
		Candidate: {lenient: true, since: 2},
		Gone:      {check: checkGone, describe: func(f Field) string { return "no item that " + f.Of + " deleted" }},
		Present:   {check: checkPresent, describe: says(" present")},
		Outcome:   {check: checkOutcome, describe: describeOutcome, varies: true},
		NoFailure: {lenient: true},
		AtMost:    {check: checkAtMost, describe: func(Field) string { return "no new alert" }, lenient: true, since: 2},
		Echo:      {check: checkEcho, describe: says(" as sent")},
		Shown:     {describe: describeShown, lenient: true},
	}
}

func describeFollows(f Field) string { return f.name() + " as in " + f.Of + "." + f.Source }

func describeRecord(f Field) string { return f.is("the id of " + f.Of + "'s record") }

// traitsOf makes a rule that this release does not know a failure, never a pass.
func traitsOf(rule Rule) traits {
	if known, ok := table[rule]; ok {
		return known
	}
	return traits{check: func(*subject) string { return "a rule that this release knows, not " + string(rule) }}
}

// Rules lists them all.
func Rules() []Rule { return slices.Sorted(maps.Keys(table)) }

// Since is the version of the scenario format that a rule needs.
func (r Rule) Since() int { return cmp.Or(traitsOf(r).since, 1) }

func describeTyped(f Field) string {
	if f.Scale == flow.Cents {
		return f.is(f.Step + " in cents")
	}
	return f.is(f.Step)
}

func describeFrom(f Field) string {
	if strings.HasPrefix(f.Source, flow.RedirectPath) {
		return f.is("the id that " + f.Of + " led to")
	}
	return f.is(strings.TrimSuffix(f.Of+"."+f.Source, "."+value.Whole))
}

func describeOutcome(f Field) string {
	if f.Path == codec.EventKinds+".#" {
		return string(f.Value) + " events"
	}
	return f.name() + "=" + string(f.Value)
}

func describeShown(f Field) string {
	if f.Path == "" {
		return "a page showing " + f.Step
	}
	return f.name() + " shown"
}
