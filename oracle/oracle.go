// Package oracle turns a flow's traffic into assertions, and holds later traffic against them.
//
// It is pure: exchanges go in, and assertions, findings and the write guard's decisions come out.
// This front pairs calls with assertions. What a call is, where a value came from and what may be
// asserted of it are the business of the packages under internal.
package oracle

import (
	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/rule"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// What a session reports.
type (
	Exchange = call.Exchange
	Redirect = model.Redirect
	Kind     = model.Kind
	Timer    = model.Timer
)

// The kinds of request, the methods of a message, and the timers.
const (
	Fetch    = call.Fetch
	Document = call.Document
	Beacon   = call.Beacon
	Stream   = call.Stream
	Message  = call.Message

	Sent     = call.Sent
	Received = call.Received

	Timeout  = call.Timeout
	Interval = call.Interval
)

// What a recording or a run has done.
type (
	Flow   = model.Flow
	Visit  = model.Visit
	Step   = model.Step
	Deed   = model.Deed
	Origin = model.Origin
	Place  = flow.Place
	Fresh  = rule.Fresh
)

// The deeds.
const (
	Acts    = model.Acts
	Types   = model.Types
	Loads   = model.Loads
	Watches = model.Watches
)

// What is asserted, and what is found.
type (
	Operation = model.Operation
	Assertion = rule.Assertion
	Field     = rule.Field
	Rule      = rule.Rule
	Effect    = rule.Effect
	Finding   = model.Finding
)

// The rules. docs/oracle.md says what each checks.
const (
	Typed     = rule.Typed
	Quotes    = rule.Quotes
	From      = rule.From
	Wraps     = rule.Wraps
	Follows   = rule.Follows
	Record    = rule.Record
	Created   = rule.Created
	Constant  = rule.Constant
	Guarded   = rule.Guarded
	Date      = rule.Date
	Offered   = rule.Offered
	Candidate = rule.Candidate
	Gone      = rule.Gone
	Present   = rule.Present
	Outcome   = rule.Outcome
	NoFailure = rule.NoFailure
	AtMost    = rule.AtMost
	Echo      = rule.Echo
	Shown     = rule.Shown
)

// How a check came about, if it was not guessed from one recording.
const (
	Measured = model.Measured
	Written  = model.Written
)

// Rules lists the rules.
func Rules() []Rule { return rule.Rules() }

// RelaxField drops every check of one field of an assertion, named as a finding names it, and reports whether there was any.
func RelaxField(a *Assertion, name string) bool { return rule.RelaxField(a, name) }

// SplitURL returns the name of the origin that an address is under, and the rest of it. An address
// under none gives its own scheme and host.
func SplitURL(origins []Origin, address string) (origin, rest string) {
	return model.SplitURL(origins, address)
}

// CutUser parts an address from its "user:password", as that is written.
func CutUser(address string) (plain, user string) { return model.CutUser(address) }

// PlaceOf masks what may differ between runs.
func PlaceOf(f *Flow, address string) Place { return flow.PlaceOf(f, address) }

// IsCredentialName reports whether a field or header by this name holds a token or a password.
func IsCredentialName(name string) bool { return value.SecretKey.MatchString(name) }

// TellsFailure reports whether a text says that something failed.
func TellsFailure(text string) bool { return value.TellsFailure(text) }

// TellsTaken reports whether a text says that a value exists already.
func TellsTaken(text string) bool { return value.Taken.MatchString(text) }

// MayWrite reports whether an exchange may have changed data because of an action.
func MayWrite(e *Exchange) bool { return call.MayWrite(e) }
