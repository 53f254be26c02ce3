// Package oracle turns a flow's traffic into assertions, and holds later traffic against them.
//
// It is pure: exchanges go in, and assertions, findings and the write guard's decisions come out.
package oracle

import (
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Kind is what made a request.
type Kind string

// The kinds of request that are kept. Images, scripts and styles are not.
const (
	Fetch    Kind = "fetch"    // fetch or XMLHttpRequest
	Document Kind = "document" // a page load or form post
	Beacon   Kind = "beacon"   // the page cannot read the answer
	Stream   Kind = "stream"   // the opening of a WebSocket, or an event stream that a GET opened
	Message  Kind = "message"  // one message of a WebSocket
)

// The methods of a Message. One that is sent has a Request, and one that is received a Response.
const (
	Sent     = "SEND"
	Received = "RECEIVE"
)

// Timer is the kind of timer whose callback made a request.
type Timer string

// The timers.
const (
	Timeout  Timer = "timeout"
	Interval Timer = "interval"
)

// Exchange is a request with its answer so far. It never changes: a later state is a new value.
type Exchange struct {
	ID     int
	Seq    int64 // its start, in the order of everything that happened
	EndSeq int64 // its end, or 0 while it is pending
	At     time.Time
	Kind   Kind
	Timer  Timer

	Method      string
	URL         string
	RequestType string
	Accept      string // the first media type that it asks for
	Request     []byte
	RequestLost bool // it had a body that Chrome did not give

	Redirects    []Redirect
	Status       int // after the redirects
	ResponseType string
	Location     string // where a 201 or 202 says that the new record or job is
	Response     []byte
	Unread       string // why Response is missing
	Oversize     bool   // Response is missing because of its size
	Failure      string // the network error
	Cancelled    bool   // by the page, or by leaving it
	Blocked      bool   // by the write guard or the allowed origins
	Local        bool   // a service worker answered, not the server
	Mocked       bool   // a route answered, not the server
	GRPCStatus   string // the grpc-status header

	// Streamed is set where the answer comes piece by piece. EndSeq is then that of its headers, Response
	// is what has come so far, and StreamEnd is its end, or 0 while more may come.
	Streamed  bool
	StreamEnd int64
}

// MayWrite reports whether it may have changed data because of an action.
func (e *Exchange) MayWrite() bool {
	return e.Method != http.MethodGet && (e.Kind == Fetch || e.Kind == Document) && e.Timer != Interval && !e.Blocked
}

// BrokeDown reports whether it met a server's error or got no answer, which is never an intended change.
func (e *Exchange) BrokeDown() bool {
	return e.Status >= http.StatusInternalServerError || e.Status == 0
}

// Redirect is one hop.
type Redirect struct {
	Status int
	To     string
}

// Origin is a site that a flow talks to, under a name, so that it can be pointed elsewhere.
type Origin struct {
	Name string `json:"name"`
	URL  string `json:"url"`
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
	// Words name the element that it chose: its own, and those of its row.
	Words []string
	// Instead is set when replay chose another member of a group: the recorded member's Words.
	Instead []string
	// Page is the page's text when the step ended. Only inference needs it.
	Page string
}

// Flow is a recording or a run, up to now.
type Flow struct {
	Origins   []Origin
	Steps     []Step
	Exchanges []*Exchange
	// DaysLater is the number of days since the recording.
	DaysLater int
	// Scrub, if set, takes secrets out of a text. A value that it changes is never kept in an assertion.
	Scrub func(string) string
}

// stepAt returns the index of the step during which seq happened, or -1 before the first.
func (f *Flow) stepAt(seq int64) int {
	for i := len(f.Steps) - 1; i >= 0; i-- {
		if f.Steps[i].Seq <= seq {
			return i
		}
	}
	return -1
}

// causeAt is stepAt, but looks past the steps that only watch.
func (f *Flow) causeAt(seq int64) int {
	i := f.stepAt(seq)
	for i > 0 && f.Steps[i].Deed == Watches {
		i--
	}
	return i
}

func (f *Flow) stepIndex(id string) int {
	for i := range f.Steps {
		if f.Steps[i].ID == id {
			return i
		}
	}
	return -1
}

func (f *Flow) isSecret(text string) bool { return f.Scrub != nil && f.Scrub(text) != text }

// SplitURL returns the name of the origin that an address is under, and the rest of it. An address
// under none gives its own scheme and host.
func SplitURL(origins []Origin, address string) (origin, rest string) {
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
	parsed.Scheme, parsed.Host, parsed.User = "", "", nil
	return origin, parsed.String()
}
