// Package call reads exchanges as calls. It names each operation, and has the one answer to what a call is for: its role.
package call

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// MaxBrief is more than any query, acknowledgement or credential takes.
const MaxBrief = 64 << 10

// Latest is the Mark of a read that is asked again after all of a flow.
const Latest = math.MaxInt64 - 2

// Key identifies a call for as long as its exchange lives.
type Key struct{ Exchange, Part int }

// Call is one operation of an exchange. A batch has several, and so may a socket's message.
type Call struct {
	*model.Exchange
	Key      Key
	Origin   string
	Segments []string
	Name     string
	// Write is set where neither its method nor its protocol says that it only reads. Its role says what to make of that.
	Write bool
	// Body is the request's, and Answer the response's. Each is absent where no codec reads it.
	Body, Answer gjson.Result
	// Format is that of Answer.
	Format codec.Format
	// Frame is set for a socket's message.
	Frame *codec.Frame
	// Reply is the kind of the message that answered one.
	Reply string

	origins  []model.Origin
	query    gjson.Result
	byField  bool // a plain field gave its name
	document func() *codec.Document
}

// Of reads an exchange as one call, or as those that it carries.
func Of(e *model.Exchange, origins []model.Origin) []*Call {
	origin, rest := model.SplitURL(origins, e.URL)
	base := Call{Exchange: e, Key: Key{Exchange: e.ID}, Origin: origin, Segments: SegmentsOf(rest), origins: origins}
	query := url.Values{}
	if address, err := url.Parse(e.URL); err == nil {
		query = address.Query()
	}
	if _, polls := codec.IsEngineIO(query); polls || e.Kind == model.Message {
		return messagesOf(base, query)
	}
	// A page that is only loaded is never checked, so it is not worth parsing.
	if e.Kind != model.Document || e.Method != http.MethodGet || !codec.IsPage(e.ResponseType) {
		base.Answer, base.Format = codec.Decode(Answered(e))
	}
	body, _ := codec.Decode(codec.Body{ContentType: e.RequestType, Content: e.RequestText()})
	var calls []*Call
	for i, part := range codec.Open(codec.Request{Method: e.Method, Segments: base.Segments, Query: query, Body: body}) {
		c := base
		c.Key.Part, c.Name, c.byField = i, part.Name, part.ByField
		c.Segments, c.query, c.Body = part.Segments, codec.Form(part.Query), part.Body
		if part.Answer != nil {
			c.Answer = part.Answer(c.Answer)
		}
		if c.Name == "" && e.Method == http.MethodGet && e.Kind == model.Fetch && e.Accept == "text/html" {
			c.Name = "as HTML" // one address may serve both data and markup
		}
		c.Write = !isSafe(e.Method) && e.Kind != model.Stream && !(part.Reads && e.Kind != model.Document)
		calls = append(calls, c.readable())
	}
	return calls
}

// readable gives a call whose answer is complete its Document, which is made only when it is asked for.
func (c *Call) readable() *Call {
	c.document = sync.OnceValue(func() *codec.Document {
		_, rest := model.SplitURL(c.origins, c.Landing())
		landing, _ := url.Parse(rest)
		landing = cmp.Or(landing, &url.URL{})
		return codec.Read(Answered(c.Exchange), c.Answer, c.Format, SegmentsOf(landing.EscapedPath()), landing.Query())
	})
	return c
}

// Document is its answer as values in their places.
func (c *Call) Document() *codec.Document { return c.document() }

// namedAsRead reports whether a write is named like a search. That may excuse a repeat, and never the guard.
func (c *Call) namedAsRead() bool {
	if c.Name != "" || c.Kind == model.Document {
		return c.Kind != model.Document && value.NamesRead(c.Name)
	}
	return c.Method == http.MethodPost && len(c.Segments) > 0 && value.NamesRead(c.Segments[len(c.Segments)-1])
}

// Answered is the response, for a codec.
func Answered(e *model.Exchange) codec.Body {
	isOpen := e.Streamed && e.StreamEnd == 0
	return codec.Body{ContentType: e.ResponseType, Content: e.ResponseText(), Open: isOpen, GRPCStatus: e.GRPCStatus}
}

// Pending reports whether its answer has yet to come.
func (c *Call) Pending() bool { return c.EndSeq == 0 }

// IsMissing reports whether the backend says that there is no such thing.
func (c *Call) IsMissing() bool {
	return c.Status == http.StatusNotFound || c.Status == http.StatusGone
}

// Streaming reports whether more of its answer may come.
func (c *Call) Streaming() bool { return c.Streamed && c.StreamEnd == 0 }

// EndedBefore reports whether its answer had come when another call began.
func (c *Call) EndedBefore(other *Call) bool { return c.EndSeq != 0 && c.EndSeq < other.Seq }

// OwnStatus is the call's own answer: that of its first redirect, unless the redirect repeats the request.
func (c *Call) OwnStatus() int {
	for _, hop := range c.Redirects {
		if hop.Status != http.StatusTemporaryRedirect && hop.Status != http.StatusPermanentRedirect {
			return hop.Status
		}
	}
	return c.Status
}

// Landing is where its redirects ended, or else where it says that its new record is.
func (c *Call) Landing() string {
	if c.OwnStatus() != c.Status {
		return c.Redirects[len(c.Redirects)-1].To
	}
	return c.resolve(c.Location)
}

// LeadsTo is where it tells the page to go next, as a framework's action does, or else its Landing.
func (c *Call) LeadsTo() string {
	return cmp.Or(c.resolve(cmp.Or(c.Next, codec.Redirection(c.Answer))), c.Landing())
}

func (c *Call) resolve(reference string) string {
	if reference == "" {
		return ""
	}
	if base, err := url.Parse(c.URL); err == nil {
		if address, err := base.Parse(reference); err == nil {
			return address.String()
		}
	}
	return ""
}

// pageExpired is the status with which Laravel turns down a stale token.
const pageExpired = 419

// Refused reports whether the server turned the call away before doing anything, so that a retry is no repeat.
func (c *Call) Refused() bool {
	switch c.OwnStatus() {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, pageExpired, http.StatusTooEarly,
		http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusConflict, http.StatusPreconditionFailed:
		return true
	}
	return c.Name != "" && len(c.Response) < 1024 && strings.Contains(c.ResponseText(), "PersistedQueryNotFound")
}

func (c *Call) String() string {
	return strings.TrimSpace(c.Method + " " + JoinSegments(c.Segments) + " " + c.Name)
}

// Is reports whether it is a call of an operation.
func (c *Call) Is(op model.Operation) bool {
	switch {
	case op.Path == "":
		return c.Method == op.Method
	case c.Method != op.Method || c.Origin != op.Origin:
		return false
	case c.Frame != nil:
		return c.Name == op.Name // a socket's address may be another at each connection
	case c.Name == op.Name || (op.Name == "" && c.byField):
		return fitsTemplate(op.Path, c.Segments)
	}
	// A saved operation may have taken any ?batch=1 for tRPC, and its last segment for a name.
	return c.Name == "" && c.query.Get("batch").Str == "1" && fitsTemplate(op.Path+"/"+op.Name, c.Segments)
}

// NamedByField reports whether a plain field gave its name, so that the same operation without a name takes it in.
func (c *Call) NamedByField() bool { return c.byField }

// AsksAs reports whether two calls are the same operation at the very same address.
func (c *Call) AsksAs(other *Call) bool {
	return c.URL == other.URL && c.Name == other.Name && c.Method == other.Method
}

// Operation masks the segments that look like ids.
func (c *Call) Operation() model.Operation {
	parts := slices.Clone(c.Segments)
	for i, part := range parts {
		if value.LooksLikeID(part) {
			parts[i] = AnyID
		}
	}
	return model.Operation{Method: c.Method, Origin: c.Origin, Path: JoinSegments(parts), Name: c.Name}
}

// AimsAtRecord reports whether a write's method, or an id in its address, says that it is aimed at something.
func (c *Call) AimsAtRecord() bool {
	if c.Frame != nil {
		return value.Any(c.Body, func(l value.Leaf) bool { return value.IsIDKey(l.Key) && l.Text() != c.Frame.Ref })
	}
	return c.Method != http.MethodPost || slices.ContainsFunc(c.Segments, value.LooksLikeID) || strings.Contains(c.Name, AnyID)
}

// Question is the names of its query's parameters, which say what an operation is asked for: a list, or its count.
func (c *Call) Question() string {
	_, query, _ := strings.Cut(c.URL, "?")
	values, _ := url.ParseQuery(query) // what can be read of it will do
	return "?" + strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(values)), value.LooksLikeData), "&")
}

// Resource is its URL without the clock that a page adds to get past caches.
func (c *Call) Resource() string {
	address, query, _ := strings.Cut(c.URL, "?")
	isClock := func(pair string) bool { return value.TellsTime(strings.TrimPrefix(pair, "_=")) }
	return address + "?" + strings.Join(slices.DeleteFunc(strings.Split(query, "&"), isClock), "&")
}

// Address is the read that its answer is: that of the page where its redirects end, or else its own operation.
func (c *Call) Address() string {
	op := c.Operation()
	if c.OwnStatus() != c.Status {
		landed := Of(&model.Exchange{Method: http.MethodGet, URL: c.Landing()}, c.origins)
		if len(landed) > 0 {
			op = landed[0].Operation()
		}
	}
	return op.String()
}

// Creates reports whether a write looks like one that makes a record: it names none as its own.
func (c *Call) Creates() bool {
	endsInID := c.Frame == nil && len(c.Segments) > 0 && value.LooksLikeID(c.Segments[len(c.Segments)-1])
	hasID := c.Frame == nil && !value.IsEmpty(c.Body.Get("id"))
	updates := endsInID || hasID || value.NamesChange(c.String())
	return c.Write && (c.Status == http.StatusCreated || !updates)
}

// In a request, a path starts with one of these.
const (
	InPath  = "path"
	InQuery = "query"
	InBody  = "body"
)

// WalkSent visits the scalars of the request: its segments, its query and its body.
func (c *Call) WalkSent(visit func(value.Leaf)) {
	for i, segment := range c.Segments {
		path := InPath + "." + strconv.Itoa(i)
		visit(value.Leaf{Path: path, Each: path, Value: value.Of(segment)})
	}
	value.WalkUnder(InQuery, c.query, value.MaxItems, visit)
	value.WalkUnder(InBody, c.Body, value.MaxItems, visit)
}

// Sends reports whether a test holds for some scalar of the request.
func (c *Call) Sends(holds func(value.Leaf) bool) (found bool) {
	c.WalkSent(func(l value.Leaf) { found = found || holds(l) })
	return found
}

// Sent is the value at a path of the request.
func (c *Call) Sent(path string) gjson.Result {
	switch part, rest, inside := strings.Cut(path, "."); {
	case part == InPath:
		return value.Of(c.Segments).Get(rest)
	case part == InQuery:
		return c.query.Get(rest)
	case inside:
		return c.Body.Get(rest)
	case c.Frame == nil && c.Body.Type == gjson.JSON && strings.HasPrefix(c.RequestText(), "<"):
		return value.Of(c.RequestText()) // a saved check may take markup for one text
	}
	return c.Body
}

// Mentions reports whether a value stands anywhere in the request.
func (c *Call) Mentions(text string) bool {
	return slices.Contains(c.Segments, text) || value.HasToken(c.query.Raw, text) || value.HasToken(c.Body.Raw, text)
}

// MayWrite reports whether it may have changed data because of an action.
func MayWrite(e *model.Exchange) bool {
	if e.Kind == model.Beacon || e.Kind == model.Stream || e.Timer == model.Interval || e.Blocked || isSafe(e.Method) ||
		e.Method == model.Received {
		return false
	}
	if len(e.Request) > MaxBrief { // no query is so long, and this is asked often
		return true
	}
	return slices.ContainsFunc(Of(e, nil), func(c *Call) bool { return c.Write && !c.IsChatter() && !c.namedAsRead() })
}

func isSafe(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}
