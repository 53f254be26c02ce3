package session

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"edgepilot/oracle"
)

// These events are read into our own types: cdproto's bodies decode strictly, and we need few fields.

type (
	frameID  = proto.FrameID
	loaderID = proto.LoaderID
)

// unreadAfter is when a body is asked for without waiting for its end, which never comes if the page does not read it.
const unreadAfter = 40 * time.Millisecond

type sentRequest struct {
	URL         string         `json:"url"`
	Method      string         `json:"method"`
	Headers     map[string]any `json:"headers"`
	HasPostData bool           `json:"hasPostData"`
	Entries     []struct {
		Bytes []byte `json:"bytes"`
	} `json:"postDataEntries"`
}

type receivedResponse struct {
	Status            int            `json:"status"`
	MimeType          string         `json:"mimeType"`
	Headers           map[string]any `json:"headers"`
	FromServiceWorker bool           `json:"fromServiceWorker"`
}

type networkEvent struct {
	ID        string               `json:"requestId"`
	Loader    loaderID             `json:"loaderId"`
	Frame     frameID              `json:"frameId"`
	Type      network.ResourceType `json:"type"`
	URL       string               `json:"url"`
	Request   sentRequest          `json:"request"`
	Response  receivedResponse     `json:"response"`
	Redirect  *receivedResponse    `json:"redirectResponse"`
	Headers   map[string]any       `json:"headers"`
	Length    int64                `json:"dataLength"`
	ErrorText string               `json:"errorText"`
	Canceled  bool                 `json:"canceled"`
	Initiator struct {
		Stack *runtime.StackTrace `json:"stack"`
	} `json:"initiator"`
}

func header(headers map[string]any, name string) string {
	for key, value := range headers {
		if text, ok := value.(string); ok && strings.EqualFold(key, name) {
			return text
		}
	}
	return ""
}

// exchange is the request so far. Its Kind is empty for one that is not kept, such as an image's.
func (r *sentRequest) exchange(resource network.ResourceType) oracle.Exchange {
	e := oracle.Exchange{At: time.Now(), Method: r.Method, URL: r.URL, RequestType: header(r.Headers, "content-type")}
	e.Accept, _, _ = strings.Cut(header(r.Headers, "accept"), ",")
	switch {
	case !strings.HasPrefix(r.URL, "http") || resource == "Preflight":
	case resource == "Document":
		e.Kind = oracle.Document
	case resource == "Ping" || resource == "CSPViolationReport":
		e.Kind = oracle.Beacon
	case resource == "EventSource":
		e.Kind = oracle.Stream
	case resource == "Fetch" || resource == "XHR" || (r.Method != http.MethodGet && r.Method != http.MethodOptions):
		e.Kind = oracle.Fetch
	}
	for _, entry := range r.Entries { // a file's entry has no bytes, which leaves its name
		e.Request = append(e.Request, entry.Bytes...)
	}
	e.RequestLost = r.HasPostData && len(e.Request) == 0 && !strings.Contains(e.RequestType, "urlencoded") // a form may have no fields
	return e
}

// onRequest registers a handler for an event about a request that is being kept.
func onRequest(method string, handle func(*Session, *request, *networkEvent)) {
	onBrowser(method, func(_ *Browser, t *attached, e *networkEvent) {
		if t == nil {
			return
		}
		if r := t.session.traffic.open[e.ID]; r != nil {
			r.from = t // a cross-site frame's document is asked for by one target and received by another
			handle(t.session, r, e)
			t.session.wake()
		}
	})
}

func init() {
	onBrowser("Network.requestWillBeSent", func(_ *Browser, t *attached, e *networkEvent) {
		if t != nil {
			t.onSent(e)
		}
	})
	for _, method := range []string{"Network.requestWillBeSentExtraInfo", "Network.responseReceivedExtraInfo"} {
		onBrowser(method, func(_ *Browser, t *attached, e *networkEvent) {
			if t != nil {
				t.session.noteCredentials(e.Headers)
			}
		})
	}
	on("Network.webSocketCreated", func(t *attached, e *networkEvent) {
		r := &request{Exchange: oracle.Exchange{At: time.Now(), Kind: oracle.Stream, Method: "WS", URL: "http" + strings.TrimPrefix(e.URL, "ws")}, chromeID: e.ID, from: t}
		t.session.traffic.add(r)
		t.session.traffic.finish(r)
	})
	onRequest("Network.responseReceived", (*Session).onAnswered)
	onRequest("Network.dataReceived", func(_ *Session, r *request, e *networkEvent) { r.received += e.Length })
	onRequest("Network.loadingFinished", func(s *Session, r *request, _ *networkEvent) { s.collect(r) })
	onRequest("Network.loadingFailed", (*Session).onFailed)
}

func (t *attached) onSent(e *networkEvent) {
	s := t.session
	if r := s.traffic.open[e.ID]; r != nil {
		if e.Redirect != nil {
			r.Redirects = append(r.Redirects, oracle.Redirect{Status: e.Redirect.Status, To: e.Request.URL})
			s.traffic.touch(r)
		}
		return
	}
	r := &request{Exchange: e.Request.exchange(e.Type), chromeID: e.ID, from: t, frame: e.Frame, loader: e.Loader}
	stack := e.Initiator.Stack
	if r.Kind == "" || (stack != nil && len(stack.CallFrames) > 0 && stack.CallFrames[0].URL == worldURL) {
		return
	}
	r.Timer = timerOf(stack)
	s.noteCredentials(e.Request.Headers)
	if authorization := header(e.Request.Headers, "authorization"); authorization != "" {
		if s.traffic.authorization == nil {
			s.traffic.authorization = map[string]string{}
		}
		origin, _ := oracle.SplitURL(nil, r.URL)
		s.traffic.authorization[origin] = authorization
	}
	s.traffic.add(r)
	if e.Request.HasPostData && (r.RequestLost || strings.HasPrefix(r.RequestType, "multipart/")) {
		s.readSent(r)
	}
	s.wake()
}

// timerOf names the timer that a request descends from. An interval that the page's own handler
// runs through, such as a library's scheduler, is further up than a timeout that it set.
func timerOf(stack *runtime.StackTrace) oracle.Timer {
	for ; stack != nil; stack = stack.Parent {
		switch stack.Description {
		case "setInterval":
			return oracle.Interval
		case "setTimeout", "requestIdleCallback":
			return oracle.Timeout
		}
	}
	return ""
}

// readSent fetches a request body that its event left out.
func (s *Session) readSent(r *request) {
	pending := r.from.wire.Start(network.GetRequestPostData.Method, network.GetRequestPostDataParams{RequestID: network.RequestID(r.chromeID)})
	s.traffic.reading++
	s.browser.background(callLimit, func(ctx context.Context) {
		var body chromeBody
		err := pending.Wait(ctx, &body)
		defer s.lock()()
		s.traffic.reading--
		if data := body.bytes(); err == nil && len(data) > len(r.Request) && len(data) <= maxBody {
			r.Request, r.RequestLost = data, false
			s.traffic.touch(r)
		}
		s.wake()
	})
}

type chromeBody struct {
	Body     string `json:"body"`
	PostData string `json:"postData"`
	Base64   bool   `json:"base64Encoded"`
}

func (b chromeBody) bytes() []byte {
	text := cmp.Or(b.Body, b.PostData)
	if !b.Base64 {
		return []byte(text)
	}
	data, _ := base64.StdEncoding.DecodeString(text) // Chrome wrote it
	return data
}

func (s *Session) onAnswered(r *request, e *networkEvent) {
	r.Status, r.ResponseType, r.Local, r.answerSeq = e.Response.Status, e.Response.MimeType, e.Response.FromServiceWorker, Mark()
	if length, err := strconv.ParseInt(header(e.Response.Headers, "content-length"), 10, 64); err == nil && header(e.Response.Headers, "content-encoding") == "" {
		r.length = length
	}
	if r.Status == http.StatusCreated || r.Status == http.StatusAccepted {
		r.Location = header(e.Response.Headers, "location")
	}
	s.traffic.touch(r)
	if tab := r.from.tab; tab != nil && r.Kind == oracle.Document && r.frame == tab.main.id {
		tab.load.status = r.Status
	}
	switch {
	case r.ResponseType == "text/event-stream" || r.Kind == oracle.Stream:
		if r.Unread = "it is a stream"; r.Method == http.MethodGet {
			r.Kind = oracle.Stream
		}
		s.traffic.finish(r)
	case r.Kind == oracle.Beacon || r.Status == http.StatusNoContent && r.Kind != oracle.Document:
		s.traffic.finish(r)
	case r.Kind == oracle.Fetch:
		s.browser.background(loadLimit, func(ctx context.Context) { s.collectUnread(ctx, r) })
	}
}

func (s *Session) onFailed(r *request, e *networkEvent) {
	if tab := r.from.tab; tab != nil && r.Kind == oracle.Document && tab.load.loader == r.loader && r.frame == tab.main.id {
		if tab.load.failure = e.ErrorText; e.Canceled { // a download, a 204 or a stop: the old document stays
			tab.load.fetching, tab.load.failure = false, ""
		}
	}
	r.Cancelled = e.Canceled
	if r.Status != 0 {
		s.collect(r) // the page may have left before reading what had all come
		return
	}
	r.Failure = cmp.Or(e.ErrorText, "it failed")
	s.traffic.finish(r)
}

// abandonRequests ends requests of which Chrome will say no more, as their document has gone.
func (s *Session) abandonRequests(which func(*request) bool) {
	for _, r := range s.traffic.open {
		if which(r) {
			s.onFailed(r, &networkEvent{ErrorText: "the page left before the answer came", Canceled: true})
		}
	}
}

func isText(mimeType string) bool {
	return mimeType == "" || strings.HasPrefix(mimeType, "text/") || strings.Contains(mimeType, "json") || strings.Contains(mimeType, "xml")
}

// collect reads a finished request's body from Chrome, and never by sending the request again.
func (s *Session) collect(r *request) {
	delete(s.traffic.open, r.chromeID)
	switch {
	case max(r.received, r.length) > maxBody:
		r.Oversize, r.Unread = true, fmt.Sprintf("it is over the limit of %d MB", maxBody>>20)
	case r.length == 0 || r.Method == http.MethodHead || !isText(r.ResponseType):
	default:
		pending := r.from.wire.Start(network.GetResponseBody.Method, network.GetResponseBodyParams{RequestID: network.RequestID(r.chromeID)})
		// It stays open for those who wait, under an id that no event has.
		r.chromeID += " (reading)"
		s.traffic.open[r.chromeID], r.loader = r, ""
		s.traffic.reading++
		s.browser.background(loadLimit, func(ctx context.Context) {
			var body chromeBody
			err := pending.Wait(ctx, &body)
			s.complete(r, body.bytes(), err, true)
		})
		return
	}
	s.traffic.finish(r)
}

// collectUnread takes the body of an answer that the page leaves unread, once all of it is there.
func (s *Session) collectUnread(ctx context.Context, r *request) {
	unlock := s.lock()
	id, wire, length, mimeType := r.chromeID, r.from.wire, r.length, r.ResponseType
	unlock()
	last := -1
	for wait := unreadAfter; ctx.Err() == nil && s.Alive(); wait *= 2 {
		if s.until(ctx, wait, func() bool { return !s.traffic.isOpen(id) }) {
			return
		}
		var body chromeBody
		if length > maxBody || wire.Start(network.GetResponseBody.Method, network.GetResponseBodyParams{RequestID: network.RequestID(id)}).Wait(ctx, &body) != nil {
			continue
		}
		data := body.bytes()
		if int64(len(data)) == length || (length < 0 && (json.Valid(data) || (!strings.Contains(mimeType, "json") && len(data) == last))) {
			s.complete(r, data, nil, false)
			return
		}
		last = len(data)
	}
}

func (s *Session) complete(r *request, body []byte, err error, counted bool) {
	unlock := s.lock()
	read := r.Exchange
	unlock()
	read.Response = body
	for _, credential := range oracle.Credentials(&read) {
		s.onCredential(credential)
	}
	defer s.lock()()
	if counted {
		s.traffic.reading--
	}
	if r.EndSeq == 0 {
		if r.Response = body; err != nil && (r.received > 0 || r.length > 0 || r.Cancelled) {
			r.Unread = "Chrome did not keep it"
		}
		r.Cancelled = r.Cancelled && err != nil
		s.traffic.finish(r)
	}
	s.wake()
}
