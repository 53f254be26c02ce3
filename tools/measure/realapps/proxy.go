package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/coder/websocket"
)

// fault is what happens to the flow's write in place of reaching the app.
type fault int

const (
	healthy fault = iota
	refused       // it gets status 500, or its socket is closed
	lost          // it gets the answer of the last good write, or its message is dropped
)

// mark finds the run's {{unique}} in a request. Every flow types it after "ep-".
var mark = regexp.MustCompile(`ep-[a-z0-9]{8}`)

// proxy stands before an app and breaks the one request or socket message that is the flow's write.
type proxy struct {
	*httptest.Server
	backend string
	write   *regexp.Regexp
	nth     int // if not 0, only this one of a run's matches is the write
	forward *httputil.ReverseProxy

	mu       sync.Mutex
	fault    fault
	matched  int
	broken   int
	lastGood *httptest.ResponseRecorder
	lastMark []byte
}

func newProxy(backend string, write *regexp.Regexp) *proxy {
	p := &proxy{backend: backend, write: write, forward: httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: backend})}
	p.forward.FlushInterval = -1
	p.forward.Transport = &http.Transport{DisableKeepAlives: true} // a write is not sent again if the app closes an idle connection
	p.forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	p.Server = httptest.NewServer(p)
	return p
}

// set changes the fault, and returns how many writes the one before it broke.
func (p *proxy) set(f fault) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	broken := p.broken
	p.fault, p.matched, p.broken = f, 0, 0
	return broken
}

// meet tells whether this is the write, and what is to happen to it.
func (p *proxy) meet(head string, body []byte) (bool, fault) {
	if p.write == nil || !p.write.Match(append([]byte(head+" "), body...)) {
		return false, healthy
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.matched++
	if p.nth != 0 && p.matched != p.nth {
		return false, healthy
	}
	if p.fault != healthy {
		p.broken++
	}
	return true, p.fault
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		p.relay(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	switch isWrite, f := p.meet(r.Method+" "+r.URL.RequestURI(), body); {
	case !isWrite:
		p.forward.ServeHTTP(w, r)
	case f == refused:
		http.Error(w, "the database is locked", http.StatusInternalServerError)
	default:
		p.acknowledge(w, r, mark.Find(body), f == healthy)
	}
}

// acknowledge answers as the app last did, with this run's mark, so that nothing in the answer gives a lost write away.
func (p *proxy) acknowledge(w http.ResponseWriter, r *http.Request, runMark []byte, store bool) {
	var fresh *httptest.ResponseRecorder
	if store {
		r.Header.Del("Accept-Encoding")
		fresh = httptest.NewRecorder()
		p.forward.ServeHTTP(fresh, r)
	}
	p.mu.Lock()
	if store {
		p.lastGood, p.lastMark = fresh, runMark
	}
	answer, oldMark := p.lastGood, p.lastMark
	p.mu.Unlock()
	if answer == nil {
		http.Error(w, "no good write has been seen", http.StatusBadGateway)
		return
	}
	remark := strings.NewReplacer(string(oldMark), string(runMark))
	for name, values := range answer.Header() {
		for _, value := range values {
			w.Header().Add(name, remark.Replace(value))
		}
	}
	w.WriteHeader(answer.Code)
	_, _ = remark.WriteString(w, answer.Body.String())
}

// relay joins two sockets message by message.
func (p *proxy) relay(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	header := r.Header.Clone()
	header.Del("Sec-WebSocket-Extensions")
	header.Del("Sec-WebSocket-Protocol")
	offered := strings.FieldsFunc(r.Header.Get("Sec-WebSocket-Protocol"), func(c rune) bool { return c == ',' || c == ' ' })
	options := &websocket.DialOptions{HTTPHeader: header, Host: r.Host, Subprotocols: offered}
	app, _, err := websocket.Dial(ctx, "ws://"+p.backend+r.URL.RequestURI(), options) //nolint:bodyclose // Dial owns the body
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer func() { _ = app.CloseNow() }()
	page, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{app.Subprotocol()}})
	if err != nil {
		return
	}
	defer func() { _ = page.CloseNow() }()
	go func() {
		defer cancel()
		pass(ctx, app, page, func([]byte) fault { return healthy })
	}()
	pass(ctx, page, app, func(message []byte) fault {
		_, f := p.meet("MESSAGE "+r.URL.Path, message)
		return f
	})
}

func pass(ctx context.Context, from, to *websocket.Conn, meet func([]byte) fault) {
	from.SetReadLimit(-1)
	for {
		kind, message, err := from.Read(ctx)
		if err != nil {
			return
		}
		if f := meet(message); f == refused || (f == healthy && to.Write(ctx, kind, message) != nil) {
			return
		}
	}
}
