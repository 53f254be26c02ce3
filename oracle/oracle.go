// Package oracle turns a flow's traffic into assertions, and holds later traffic against them.
//
// It is pure. Infer makes the assertions of a recording. Match pairs them with a run's calls, and answers what the run
// shows: its findings, what it proved stored, and what learning or accepting would make of it. Guard judges one held request.
// What a call is, where a value came from and what may be asserted of it are the business of the packages under internal.
package oracle

import (
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/check"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/index"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Rules lists the rules.
func Rules() []model.Rule { return check.Rules() }

// Describe sets an assertion's description from its checks.
func Describe(a *model.Assertion) { check.Describe(a) }

// Relax drops the checks of one field, named as a finding names it, or without a name all of the call's content.
// It reports whether there was any.
func Relax(a *model.Assertion, field string) bool {
	if field != "" {
		return check.RelaxField(a, field)
	}
	check.Relax(a)
	return true
}

// Forget takes a step or an assertion that has gone out of the others. A read back that is left with nothing to show goes too.
func Forget(all []model.Assertion, id string) []model.Assertion {
	all = slices.Clone(all)
	for i := range all {
		check.Forget(&all[i], id)
		if all[i].After == id {
			all[i].After = ""
		}
	}
	return slices.DeleteFunc(all, func(a model.Assertion) bool {
		return a.ID == id || (a.ReadBack && len(a.Stored)+len(a.Response) == 0 && a.Row == nil) ||
			(a.Row != nil && slices.Contains(a.Row.Proves, id))
	})
}

// Confirms returns the assertion that would expose a wrong element at a step: a write that the step
// causes, or one that carries what it typed or chose. words are those of its element.
func Confirms(all []model.Assertion, step string, words []string, later func(step string) bool) (model.Assertion, bool) {
	carries := func(c model.Check) bool {
		chose := func(word string) bool { return word != "" && value.Slug(word) == value.Slug(value.Recorded(c)) }
		return c.Strength != model.Free && (c.DrawsOn(step) || (c.Value != nil && slices.ContainsFunc(words, chose)))
	}
	for _, a := range all {
		if a.Required && later(a.Deadline) && (a.Earliest == step || a.Deadline == step || slices.ContainsFunc(a.Request, carries)) {
			return a, true
		}
	}
	return model.Assertion{}, false
}

// PlaceOf masks what may differ between runs.
func PlaceOf(f *model.Flow, address string) model.Place { return index.PlaceOf(f, address) }

// IsAt reports whether an address of a flow is a place.
func IsAt(place model.Place, f *model.Flow, address string) bool {
	return index.IsAt(place, f, address)
}

// IsCredentialName reports whether a field or header by this name holds a token or a password.
func IsCredentialName(name string) bool { return value.SecretKey.MatchString(name) }

// TellsFailure reports whether a text says that something failed.
func TellsFailure(text string) bool { return value.TellsFailure(text) }

// TellsTaken reports whether a text says that a value exists already.
func TellsTaken(text string) bool { return value.Taken.MatchString(text) }

// MayWrite reports whether an exchange may have changed data because of an action.
func MayWrite(e *model.Exchange) bool { return call.MayWrite(e) }

// IsNamedFor reports whether a field, or the segment before an id, is named for what a write's answer had at a path.
func IsNamedFor(name, path string, write model.Operation) bool {
	noun, made := value.Noun(name), value.Noun(value.LastKey(path))
	isNoun := func(segment string) bool { return value.Noun(segment) == noun }
	if made != "" && !strings.HasPrefix(path, codec.Redirect) {
		return noun == made
	}
	return noun == "" || slices.ContainsFunc(slices.Concat(call.SegmentsOf(write.Path), strings.Split(path, ".")), isNoun)
}
