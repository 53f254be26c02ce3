package model

import (
	"encoding/json"
	"slices"
)

// Expectations are what a scenario knows about its traffic.
type Expectations struct {
	Assertions []Assertion `json:"assertions,omitempty"`
	// Ignored are writes that are neither required nor refused: background traffic, and removed assertions.
	// One without a path stands for all of its method.
	Ignored []Operation `json:"ignored,omitempty"`
	// Unchecked says in words which traffic no assertion covers.
	Unchecked []string `json:"unchecked,omitempty"`
	// Learned is set once a second run has ruled out what one recording could only guess.
	Learned bool `json:"learned,omitempty"`
}

// AssertionIndex returns the index of the assertion with this id, or -1.
func (e *Expectations) AssertionIndex(id string) int {
	return slices.IndexFunc(e.Assertions, func(a Assertion) bool { return a.ID == id })
}

// Assertion is one expected call.
type Assertion struct {
	ID          string    `json:"id"`
	Description string    `json:"description"`
	Operation   Operation `json:"operation"`
	// The call begins no sooner than step Earliest, and is done by the end of step Deadline.
	Earliest string `json:"earliest"`
	Deadline string `json:"deadline"`
	// DelayMS is how long after its cause the page sent it, where that was long.
	DelayMS int `json:"delayMs,omitempty"`
	// Asks names the query's parameters, where the page also reads the operation with others: a list, and its count.
	Asks string `json:"asks,omitempty"`
	// After is the write that a read follows.
	After string `json:"after,omitempty"`

	Write    bool `json:"write,omitempty"`
	Required bool `json:"required,omitempty"`
	// Repeats allows more than one call, as for an autosave or a poll. The last is checked.
	Repeats bool `json:"repeats,omitempty"`
	// Idle is set for a write about the flow's own record that an idle timer sent. The timer's writes about others are let be.
	Idle bool `json:"idle,omitempty"`
	// ReadBack makes it a read that replay itself asks again at the end.
	ReadBack bool `json:"readBack,omitempty"`
	// Guarded is set for a GET that is all that its step does. In doubt it is held as a write is.
	Guarded bool `json:"guarded,omitempty"`
	// Direct is set where a request step sends it, and checks it. The assertion only names its answer.
	Direct bool `json:"direct,omitempty"`
	// Partial is set where Request does not list every value that the recording sent.
	Partial bool `json:"partial,omitempty"`

	// Status is 0 where the call had no answer when it was recorded, and for a socket's message.
	Status int `json:"status,omitempty"`
	// Reply is the kind of message that answers a socket's message.
	Reply string `json:"reply,omitempty"`
	// Redirect is the Place where its redirects end, or that the Location of its 201 names.
	Redirect *Place  `json:"redirect,omitempty"`
	Request  []Check `json:"request,omitempty"`
	Shape    Shape   `json:"shape,omitempty"`
	Response []Check `json:"response,omitempty"`
	// Needs are the fields of a read that the flow used or the page showed. Where it is set, a change of
	// shape elsewhere is only noted.
	Needs []string `json:"needs,omitzero"`
	// Stored is what its answer shows of writes.
	Stored []Effect   `json:"stored,omitempty"`
	Row    *RowEffect `json:"row,omitempty"`
	// Basis is that of its status and timing.
	Basis Basis `json:"basis,omitempty"`
}

// Basis is how a check came about.
type Basis string

// The bases. A check without one was guessed from one recording.
const (
	Measured Basis = "measured" // it held in a second run, or was read back
	Written  Basis = "written"  // someone set it
)

// Shape is the part of JSON Schema that says which fields an answer has, and of which types.
type Shape = json.RawMessage

// Rule says what a check asks of its value.
type Rule string

// The rules. docs/oracle.md says what each checks.
const (
	Same      Rule = ""
	Present   Rule = "present"
	Empty     Rule = "empty"
	NoFailure Rule = "no-failure"
	AtMost    Rule = "at-most"
	Shown     Rule = "shown"
)

// Strength says when a check is enforced.
type Strength string

// The strengths.
const (
	Required Strength = ""
	Watched  Strength = "watched" // by the write guard in doubt; learning may promote it
	Free     Strength = "free"
)

// Check is about one value. Path is in gjson syntax, and in a request starts with path, query or body. Of a list's
// items, written #, one must satisfy it. In an Effect, Path is a place of the witness's answer.
type Check struct {
	Path string `json:"path,omitempty"`
	Rule Rule   `json:"rule,omitempty"`
	// Sources explain the value. It is right if any of them predicts it, or if it is Value again.
	Sources []Source        `json:"from,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
	// Moves is set where Value is only what the recording had, and counts when no source can be asked.
	Moves bool `json:"moves,omitempty"`
	// Was is what a witness had there before the write. With it, only that is wrong: another wording is not.
	Was string `json:"was,omitempty"`

	Strength Strength `json:"strength,omitempty"`
	// Why is the reason for which it is free.
	Why   string `json:"why,omitempty"`
	Basis Basis  `json:"basis,omitempty"`
	// Given is a digest of the inputs under which Value was seen. For other inputs a measured value is not checked.
	Given string `json:"given,omitempty"`

	// At is the step at whose end the page shows the value. Times is how often it did, where other amounts were the
	// same; that holds while they are, and while the page shows it as often before the call as it Did.
	At    string `json:"at,omitempty"`
	Times int    `json:"times,omitempty"`
	Did   int    `json:"did,omitempty"`
}

// DrawsOn reports whether one of its sources is a step or an assertion.
func (c Check) DrawsOn(id string) bool {
	return slices.ContainsFunc(c.Sources, func(s Source) bool { return s.DrawsOn(id) })
}

// NamesOwn reports whether it must be what a write of this very run brought about.
func (c Check) NamesOwn() bool {
	isOwn := func(s Source) bool { return s.Of != "" }
	return c.Strength == Required && (c.Value == nil || c.Moves) && slices.ContainsFunc(c.Sources, isOwn)
}

// NeedsPage reports whether it is held against the page's text from before its call.
func (c Check) NeedsPage() bool {
	return c.Times > 0 || slices.ContainsFunc(c.Sources, func(s Source) bool { return s.Via == OnPage })
}

// Source is one explanation of a value: a step's input, a part of a request, or a place in an answer.
type Source struct {
	// Step entered the value, or chose it, as Via says.
	Step string `json:"step,omitempty"`
	Via  Via    `json:"via,omitempty"`
	// Sent is a path in the request of Of, or else in the call's own.
	Sent string `json:"sent,omitempty"`

	// At is a place in answers: a path of data, or one such as field:token or link:orders/ in markup.
	At string `json:"at,omitempty"`
	// Of is the write that brought the value about. Without By and New, it stands in that write's own answer.
	Of string `json:"of,omitempty"`
	// In is the operation whose answers have it.
	In string `json:"in,omitempty"`
	// By is the step that typed or chose the name of the record in which it stands.
	By string `json:"by,omitempty"`
	// New is set where it is the value that the place has gained since Of.
	New bool `json:"new,omitempty"`
	// Among says where it stood among several: first, last or others.
	Among string `json:"among,omitempty"`

	Form Form `json:"form,omitempty"`
	// Layout is a number's decimal mark, a date's locale and layout, or the text around a wrapped value.
	Layout string `json:"layout,omitempty"`
}

// DrawsOn reports whether it rests on a step or an assertion.
func (s Source) DrawsOn(id string) bool { return s.Step == id || s.Of == id || s.By == id }

// Typed reports whether it is what a step entered.
func (s Source) Typed() bool { return s.Step != "" && s.Via == Entered }

// Via is the way in which a step gives a value.
type Via string

// The ways.
const (
	Entered Via = ""
	Chosen  Via = "chosen"
	OnPage  Via = "shown" // the page showed it before the action; no step is named
)

// Form is what became of a source's value on its way.
type Form string

// The forms.
const (
	Whole     Form = ""
	Contained Form = "contained" // it stands in a longer text, perhaps as markup
	Part      Form = "part"      // only a piece of it is sent
	Wrapped   Form = "wrapped"   // an id inside a fixed text, such as Orders('7')
	Slug      Form = "slug"
	Number    Form = "number"
	Cents     Form = "cents"
	Date      Form = "date"
	Day       Form = "day" // a calendar's cell says only the day of the month
	Base64    Form = "base64"
)

// Effect is the difference that a write makes to one record of a witness's answer.
type Effect struct {
	// Of is the write.
	Of string `json:"of"`
	// Record finds the record, by its id or its name. Without it, the whole answer is the record.
	Record *Check `json:"record,omitempty"`
	// Adds is set where its list gets longer, and Gone where the record is no longer there.
	Adds bool `json:"adds,omitempty"`
	Gone bool `json:"gone,omitempty"`
	// Alone is set where other records kept the state that this one left.
	Alone bool `json:"alone,omitempty"`
	// Has are the values that the record has gained.
	Has []Check `json:"has,omitempty"`
}
