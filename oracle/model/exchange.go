package model

import (
	"net/http"
	"time"
	"unsafe"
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
	// Idle is a timeout of over a second that no press had set: a toast's that takes itself away.
	Idle Timer = "idle"
)

// RunsOnce reports whether it is a timeout of either kind.
func (t Timer) RunsOnce() bool { return t == Timeout || t == Idle }

// Exchange is a request with its answer so far. It never changes: a later state is a new value.
type Exchange struct {
	ID     int
	Seq    int64 // its start, in the order of everything that happened
	EndSeq int64 // its end, or 0 while it is pending
	At     time.Time
	Kind   Kind
	Timer  Timer
	User   string // whose page made it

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
	Next         string // where a header tells the page's script to go
	Response     []byte
	Unread       string // why Response is missing
	Oversize     bool   // Response is missing because of its size
	Failure      string // the network error
	Cancelled    bool   // by the page, or by leaving it
	Blocked      bool   // by the write guard or the allowed origins
	Local        bool   // a service worker answered, not the server
	Direct       bool   // a request step sent it, not the page
	Mocked       bool   // a route answered, not the server
	GRPCStatus   string // the grpc-status header

	// Streamed is set where the answer comes piece by piece. EndSeq is then that of its headers, Response
	// is what has come so far, and StreamEnd is its end, or 0 while more may come.
	Streamed  bool
	StreamEnd int64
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

// RequestText is the request's body as text. Exchanges never change, so it shares their memory.
func (e *Exchange) RequestText() string {
	return unsafe.String(unsafe.SliceData(e.Request), len(e.Request))
}

// ResponseText is the same for the response.
func (e *Exchange) ResponseText() string {
	return unsafe.String(unsafe.SliceData(e.Response), len(e.Response))
}
