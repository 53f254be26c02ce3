// Package model holds the oracle's plain types.
package model

import (
	"fmt"
	"net/url"
	"strings"
	"time"
)

// Origin is a site that a flow talks to, under a name, so that it can be pointed elsewhere.
type Origin struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// SplitURL returns the name of the origin that an address is under, and the rest of it. An address
// under none gives its own scheme and host. A user and password are no part of either.
func SplitURL(origins []Origin, address string) (origin, rest string) {
	address, _ = CutUser(address)
	longest := 0
	for _, o := range origins {
		after, ok := strings.CutPrefix(address, o.URL)
		if ok && len(o.URL) > longest && (after == "" || strings.ContainsAny(after[:1], "/?#")) {
			origin, rest, longest = o.Name, after, len(o.URL)
		}
	}
	if longest > 0 {
		return origin, rest
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return "", address
	}
	origin = parsed.Scheme + "://" + parsed.Host
	parsed.Scheme, parsed.Host = "", ""
	return origin, parsed.String()
}

// CutUser parts an address from its "user:password", as that is written.
func CutUser(address string) (plain, user string) {
	scheme, rest, _ := strings.Cut(address, "://")
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	if at := strings.LastIndex(authority, "@"); at >= 0 && !strings.ContainsAny(scheme, "/?#") {
		return scheme + "://" + rest[at+1:], rest[:at]
	}
	return address, ""
}

// Operation identifies a kind of call.
type Operation struct {
	Method string `json:"method"`
	Origin string `json:"origin"`
	// Path has {id} for each segment that names a record.
	Path string `json:"path"`
	// Name tells apart operations that share an address: a GraphQL operation, an RPC method, a message's type.
	Name string `json:"name,omitempty"`
}

func (o Operation) String() string {
	return strings.TrimSpace(o.Method + " " + o.Path + " " + o.Name)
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
	// Typed are the forms of the value that it entered: as asked, as shown, an option's value.
	Typed  []string
	Secret bool
	// Card is set where that secret is a payment card's number.
	Card bool
	// Words name the element that it chose: its own, and those of its row.
	Words   []string
	Element Choice
	// Instead is set when replay chose another member of a group: the recorded member's Words.
	Instead []string
	// Page is the page's text when the step ended, and on further lines those before. Only inference needs it.
	Page string
	// Affirms is set where it answers a confirmation that the recording did not have.
	Affirms bool
	// Unique is set where what it entered is new in each run.
	Unique bool
	// Inputs are the values that variables and the calendar gave it.
	Inputs []string
}

// Basis is how a check came about.
type Basis string

// The bases. A check without one was guessed from one recording.
const (
	Measured Basis = "measured" // it held still in a second run, or was read back
	Written  Basis = "written"  // someone set it
)

// Finding is a difference between a run and its recording.
type Finding struct {
	Assertion string `json:"assertion,omitempty"`
	Step      string `json:"step"`
	Call      string `json:"call"`
	Path      string `json:"path,omitempty"`
	Expected  string `json:"expected"`
	Seen      string `json:"seen"`
	// Exchange is the id of the call, or 0 if it never came.
	Exchange int `json:"exchange,omitempty"`
	// Page is set when the page is at fault, in what it sent or showed. Otherwise the backend is.
	Page bool `json:"page,omitempty"`
	// Open is set while further traffic may still settle it.
	Open bool `json:"-"`
	// Volatile is set where a second recording that differs here shows only that the value varies.
	Volatile bool `json:"-"`

	// Field is the path of the check or of the shape that failed, in the request if InRequest is set.
	Field     string `json:"-"`
	InRequest bool   `json:"-"`
	Basis     Basis  `json:"basis,omitempty"`
	// Minor is set for a difference that is told, and fails nothing.
	Minor bool `json:"-"`
	// Unanswered is set where the call is still waiting for its answer, or for the rest of it.
	Unanswered bool `json:"unanswered,omitempty"`
}

func (f Finding) String() string {
	where := strings.TrimSpace(f.Assertion + " " + f.Call)
	if f.Path != "" {
		where += ", " + f.Path
	}
	return fmt.Sprintf("%s: expected %s, got %s", where, f.Expected, f.Seen)
}

// Flow is a recording or a run, up to now.
type Flow struct {
	Origins   []Origin
	Steps     []Step
	Exchanges []*Exchange
	Visits    []Visit
	// Unique is the value of {{unique}}, if the run has drawn one. Locale is the browser's.
	Unique, Locale string
	// DaysLater is the number of days since the recording.
	DaysLater int
	// Scrub, if set, takes secrets out of a text. A value that it changes is never kept in an assertion.
	Scrub func(string) string `json:"-"`
}

// Visit is a tab's arrival at an address, by a load or by the page's own routing.
type Visit struct {
	Seq    int64
	URL    string
	Loaded bool
}

// Choice is what an element says of itself, and of the record that it stands in.
type Choice struct {
	Says string
	// Field is its name attribute, Value its fixed value, and Key that of its first data attribute.
	Field, Value, Key string
	Row               []string
}
