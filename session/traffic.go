package session

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"edgepilot/oracle"
)

const (
	// maxBody is the size up to which a body is kept and checked.
	maxBody = 64 << 20
	// bufferSize is what Chrome keeps of a target's bodies until they are read, and what a session keeps of them after.
	bufferSize = 256 << 20
	// maxRequests bounds the calls that a session remembers. The oldest reads go first.
	maxRequests = 4000
)

// request is an exchange in the making.
type request struct {
	oracle.Exchange
	chromeID  string
	from      *attached
	frame     frameID
	loader    loaderID
	answerSeq int64 // when its headers came
	length    int64 // as its headers give it, or -1
	received  int64
	published *oracle.Exchange
}

// traffic is a session's requests.
type traffic struct {
	all           []*request
	open          map[string]*request // by Chrome's id
	held          map[string]bool     // true while the guard has it, false once it was blocked
	guardTurn     chan struct{}
	reading       int // bodies being fetched from Chrome
	size          int
	lastID        int
	authorization map[string]string // the last header, by origin
	stale         bool
	exchanges     []*oracle.Exchange
}

func (t *traffic) isOpen(id string) bool { return t.open[id] != nil }

func (t *traffic) hold(id string) { t.mark(id, true) }

func (t *traffic) block(id string) {
	t.mark(id, false)
	if r := t.open[id]; r != nil {
		r.Blocked = true
		t.touch(r)
	}
}

func (t *traffic) mark(id string, held bool) {
	if t.held == nil {
		t.held = map[string]bool{}
	}
	t.held[id], t.stale = held, true
}

func (t *traffic) touch(r *request) { r.published, t.stale = nil, true }

func (t *traffic) add(r *request) {
	if t.open == nil {
		t.open = map[string]*request{}
	}
	t.lastID++
	r.ID, r.Seq, r.length = t.lastID, Mark(), -1
	if held, known := t.held[r.chromeID]; known && !held {
		r.Blocked = true
	}
	t.all, t.open[r.chromeID], t.stale = append(t.all, r), r, true
	if len(t.all) > maxRequests {
		t.thin()
	}
}

// thin forgets the older half of the finished reads and beacons, and failing that of all calls, so
// that a page that floods the network cannot fill the memory.
func (t *traffic) thin() {
	for _, expendable := range []func(*request) bool{
		func(r *request) bool {
			return r.EndSeq != 0 && (r.Method == http.MethodGet || r.Kind == oracle.Beacon || r.Timer == oracle.Interval)
		},
		func(*request) bool { return true },
	} {
		excess := len(t.all) - maxRequests/2
		t.all = slices.DeleteFunc(t.all, func(r *request) bool {
			if excess <= 0 || !expendable(r) {
				return false
			}
			excess--
			t.size -= len(r.Response)
			delete(t.open, r.chromeID)
			return true
		})
		if len(t.all) < maxRequests*3/4 {
			return
		}
	}
}

// finish ends a request. An answer counts from its headers, which is when the page could act on it.
func (t *traffic) finish(r *request) {
	if r.EndSeq = r.answerSeq; r.EndSeq == 0 {
		r.EndSeq = Mark()
	}
	if t.open[r.chromeID] == r {
		delete(t.open, r.chromeID)
	}
	t.touch(r)
	t.size += len(r.Response)
	for _, old := range t.all {
		if t.size <= bufferSize {
			break
		}
		if old != r && old.Method == http.MethodGet && len(old.Response) > 0 {
			t.size -= len(old.Response)
			old.Response, old.Unread = nil, fmt.Sprintf("dropped: the session holds over %d MB of bodies", bufferSize>>20)
			t.touch(old)
		}
	}
}

// Exchanges returns the session's calls and page loads as they are now, without those that the guard is holding.
func (s *Session) Exchanges() []*oracle.Exchange {
	defer s.lock()()
	t := &s.traffic
	if !t.stale {
		return t.exchanges
	}
	t.exchanges, t.stale = make([]*oracle.Exchange, 0, len(t.all)), false
	doubled := t.doubled()
	for _, r := range t.all {
		if doubled[r] || t.held[r.chromeID] {
			continue
		}
		if r.published == nil {
			r.published = new(r.Exchange)
			r.published.Redirects = slices.Clone(r.Redirects)
		}
		t.exchanges = append(t.exchanges, r.published)
	}
	return t.exchanges
}

// doubled returns the page's requests that a service worker passed on. The worker's own is the one that met the server.
func (t *traffic) doubled() map[*request]bool {
	doubled := map[*request]bool{}
	for i, passed := range t.all {
		if passed.from.kind != "service_worker" {
			continue
		}
		for _, r := range t.all[max(i-50, 0):min(i+5, len(t.all))] {
			if !doubled[r] && r.from.kind != "service_worker" && r.Method == passed.Method && r.URL == passed.URL && (r.Local || r.Status == 0) {
				doubled[r], passed.Kind, passed.Timer = true, r.Kind, r.Timer
				break
			}
		}
	}
	return doubled
}

func (s *Session) wroteSince(since int64) bool {
	return slices.ContainsFunc(s.Exchanges(), func(e *oracle.Exchange) bool { return e.Seq > since && e.MayWrite() })
}

// Drain waits until no call that began after a Mark is in flight. Writes get the timeout, and reads,
// which may be long polls, the shorter limit. Streams, beacons and timers' reads are not waited for.
func (s *Session) Drain(ctx context.Context, since int64, timeout, readLimit time.Duration) {
	quiet := func(reads bool) func() bool {
		return func() bool {
			for _, r := range s.traffic.open {
				isRead := r.Method == http.MethodGet
				awaited := r.Kind == oracle.Fetch || (r.Kind == oracle.Document && !isRead)
				if awaited && r.Seq > since && r.Timer != oracle.Interval && (!isRead || (reads && time.Since(r.At) < readLimit)) {
					return s.current.blockingDialog() != nil
				}
			}
			return true
		}
	}
	s.until(ctx, min(readLimit, timeout), quiet(true))
	s.until(ctx, timeout, quiet(false))
}

// Read sends a GET from the current page, with its cookies and the authorization that it last sent to that origin.
func (s *Session) Read(ctx context.Context, address string) (status int, body string, err error) {
	if err := s.browser.permit(address); err != nil {
		return 0, "", err
	}
	worlds, err := s.documents()
	if err != nil {
		return 0, "", err
	}
	origin, _ := oracle.SplitURL(nil, address)
	unlock := s.lock()
	authorization := s.traffic.authorization[origin]
	unlock()
	var answer struct {
		Status int
		Body   string
	}
	if err := worlds[0].call(ctx, &answer, "read", address, authorization); err != nil {
		return 0, "", fmt.Errorf("GET %s: %w", address, err)
	}
	return answer.Status, answer.Body, nil
}

// noteCredentials tells the owner of the values in headers that must never be shown.
func (s *Session) noteCredentials(headers map[string]any) {
	report := s.onCredential
	cookie := func(pair string) {
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		// A preference such as lang=en-US is no secret, and hiding it would garble the page's text.
		if value = strings.Trim(value, `"`); len(value) >= 16 || (len(value) >= 6 && oracle.IsCredentialName(name)) || (len(value) >= 10 && strings.ContainsAny(value, "0123456789") && !strings.ContainsAny(value, ".@")) {
			report(value)
		}
	}
	for name, raw := range headers {
		value, _ := raw.(string)
		switch name = strings.ToLower(name); {
		case name == "cookie":
			for pair := range strings.SplitSeq(value, ";") {
				cookie(pair)
			}
		case name == "set-cookie":
			for line := range strings.Lines(value) {
				pair, _, _ := strings.Cut(line, ";")
				cookie(pair)
			}
		case (oracle.IsCredentialName(name) || strings.HasSuffix(name, "api-key")) && !strings.HasPrefix(name, "access-control") && name != "www-authenticate":
			if token := value[strings.LastIndex(value, " ")+1:]; len(token) >= 8 {
				report(token)
			}
		}
	}
}
