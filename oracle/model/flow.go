// Package model holds the oracle's plain types: what a run did and sent, what is asserted of it, and what is found.
package model

import "time"

// Flow is a recording or a run, up to now.
type Flow struct {
	Origins   []Origin
	Steps     []Step
	Exchanges []*Exchange
	Visits    []Visit
	// Unique is the value of {{unique}}, if the run has drawn one.
	Unique string
	// DaysLater is the number of days since the recording.
	DaysLater int
	// Sole is set for a run of a learned scenario beside which no other is known to write.
	Sole bool
	// Scrub, if set, takes secrets out of a text. A value that it changes is never kept in an assertion.
	Scrub func(string) string `json:"-"`
}

// Visit is a tab's arrival at an address, by a load or by the page's own routing.
type Visit struct {
	Seq    int64
	URL    string
	Loaded bool
	User   string
}

// Deed is what a step does, as far as traffic is concerned.
type Deed int

// The deeds.
const (
	Acts    Deed = iota // a click, key, drag or answer
	Types               // enters a value
	Loads               // opens an address
	Watches             // causes nothing by intent: a check, hover or scroll
)

// Step is a step that has begun.
type Step struct {
	ID   string
	Deed Deed
	Seq  int64
	At   time.Time
	// User is the one whose turn it is.
	User string
	// Typed are the forms of the value that it entered: as asked, as shown, an option's value.
	Typed  []string
	Secret bool
	// Card is set where that secret is a payment card's number.
	Card bool
	// Unique is set where what it entered is new in each run.
	Unique bool
	// Inputs are the values that variables and the calendar gave it.
	Inputs []string

	Element Choice
	// Instead is the recorded member of a group, where replay chose another.
	Instead *Choice
	// Added is set where the recording did not have the step.
	Added bool
	// Defers are the moments at which timers that its handler set are due.
	Defers []time.Time
	// Page is the page's text when the step ended, and on further lines those before.
	Page string
}

// Choice is what an element says of itself, and of the record that it stands in.
type Choice struct {
	Says string
	// Field is its name attribute, Value its fixed value, and Key that of its first data attribute.
	Field, Value, Key string
	Row               []string
}

// Words are all the texts by which a request may carry the choice.
func (c Choice) Words() []string { return append([]string{c.Says}, c.OfRecord()...) }

// OfRecord are those that tell its record.
func (c Choice) OfRecord() []string { return append([]string{c.Value, c.Key}, c.Row...) }
