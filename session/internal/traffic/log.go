// Package traffic owns a browser context's calls, as transport facts, and the browser's gate. What they mean is the oracle's to say.
package traffic

import (
	"cmp"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	proto "github.com/chromedp/cdproto/cdp"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

const (
	// maxBody is the size up to which a body is kept and checked.
	maxBody = 64 << 20
	// maxInEvent is the size up to which a request's body comes with its event, which holds it twice.
	maxInEvent = 1 << 20
	// bufferSize is what Chrome keeps of a target's bodies until they are read, and what a session keeps of them after.
	bufferSize = 256 << 20
)

// request is an exchange in the making.
type request struct {
	model.Exchange
	chromeID  string
	from      Source
	frame     proto.FrameID
	loader    proto.LoaderID
	answerSeq int64 // when its headers came
	length    int64 // as its headers give it, or -1
	received  int64
	published *model.Exchange

	headers     map[string]any
	followed    bool // its last hop has gone out
	relayed     bool // a service worker made it for a page
	eventSource bool
	stream      *stream
}

func (r *request) publish() *model.Exchange {
	if r.published == nil {
		r.published = new(r.Exchange)
		r.published.Redirects, r.published.Response = slices.Clone(r.Redirects), slices.Clip(r.Response)
	}
	return r.published
}

// Config is what a Log is given. It never changes.
type Config struct {
	*wait.Signal
	Workers *wait.Workers
	// OnCredential is told each cookie, authorization and token, before anything that holds it can be seen.
	OnCredential func(string)
	// OwnScript is the address of the script whose requests are not the page's.
	OwnScript string
}

// Log is a browser context's requests. Its methods that take a Source take Chrome's events.
type Log struct {
	Config

	// growing keeps a stream's pieces in order while their credentials are looked for. It is taken before mu.
	growing sync.Mutex

	mu          sync.Mutex
	all         []*request
	lastID      int
	open        map[string]*request // in flight, by Chrome's id
	own         map[string]bool     // those of OwnScript
	code        map[string]code     // the scripts and styles in flight, by Chrome's id
	assets      map[string]Asset    // unanswered, by Chrome's id
	failed      []Asset
	collecting  map[*request]bool // finished, while their bodies are fetched from Chrome
	readingSent map[*request]bool // while their own bodies are
	sockets     map[string]string // the open ones' addresses, by Chrome's id
	called      map[userOrigin]*manners
	stale       bool
	exchanges   []*model.Exchange
	guard
	budget
	rules
}

// NewLog returns an empty Log.
func NewLog(config Config) *Log {
	return &Log{
		Config: config, open: map[string]*request{}, own: map[string]bool{}, collecting: map[*request]bool{},
		readingSent: map[*request]bool{}, code: map[string]code{}, sockets: map[string]string{}, called: map[userOrigin]*manners{},
		assets: map[string]Asset{},
		guard:  guard{held: map[string]bool{}, early: map[string]func(*request){}, released: map[socketKey]int{}},
		rules:  rules{logins: map[string]*url.Userinfo{}},
	}
}

func (l *Log) lock() (unlock func()) {
	l.mu.Lock()
	return l.mu.Unlock
}

// change is lock for a change that someone may be waiting for.
func (l *Log) change() (done func()) {
	l.mu.Lock()
	return func() {
		l.mu.Unlock()
		l.Wake()
	}
}

// Continue numbers calls on from an earlier Log's.
func (l *Log) Continue(earlier *Log) {
	unlock := earlier.lock()
	last := earlier.lastID
	unlock()
	defer l.lock()()
	l.lastID = last
}

// InFlight reports whether the request with this id of Chrome's has begun and not ended.
func (l *Log) InFlight(id string) bool {
	defer l.lock()()
	return l.open[id] != nil
}

func (l *Log) touch(r *request) { r.published, l.stale = nil, true }

func (l *Log) add(r *request) {
	l.lastID++
	r.ID, r.Seq, r.User, r.length = l.lastID, wait.Mark(), r.from.User, -1
	if r.Kind == model.Fetch && r.Method != http.MethodGet {
		l.lastWrite = r.Seq
	}
	if mark := l.early[r.chromeID]; mark != nil {
		mark(r)
	}
	l.all, l.open[r.chromeID], l.stale = append(l.all, r), r, true
	l.size += len(r.Request)
	if body := r.Response; body != nil {
		r.Response = nil
		l.setResponse(r, body)
	}
	if len(l.all) > maxRequests && !l.thinning {
		l.thinning = true
		l.Workers.Start(times.Call, l.thin)
	}
}

// Add takes a request of our own that has been answered.
func (l *Log) Add(user string, e model.Exchange) {
	defer l.change()()
	r := &request{Exchange: e, from: Source{User: user}}
	r.EndSeq = 0
	l.add(r)
	l.finish(r)
}

// answer has a request count as answered. An answer counts from its headers, which is when the page could act on it.
func (l *Log) answer(r *request) {
	if r.EndSeq == 0 {
		r.EndSeq = cmp.Or(r.answerSeq, wait.Mark())
	}
	l.touch(r)
}

// finish ends a request.
func (l *Log) finish(r *request) {
	l.answer(r)
	if l.open[r.chromeID] == r {
		delete(l.open, r.chromeID)
	}
}

// Exchanges returns the session's calls and page loads as they are now, without those that the guard is holding, or whose
// request is still being read.
func (l *Log) Exchanges() []*model.Exchange {
	defer l.lock()()
	if !l.stale {
		return l.exchanges
	}
	l.exchanges, l.stale = make([]*model.Exchange, 0, len(l.all)), false
	doubled := l.doubled()
	for _, r := range l.all {
		if !doubled[r] && !l.held[r.chromeID] && !(l.readingSent[r] && r.RequestLost) {
			l.exchanges = append(l.exchanges, r.publish())
		}
	}
	return l.exchanges
}

// doubled returns the page's requests that a service worker passed on. The worker's own is the one that met the server.
func (l *Log) doubled() map[*request]bool {
	doubled := map[*request]bool{}
	for i, passed := range l.all {
		if !passed.from.ServiceWorker {
			continue
		}
		for _, r := range l.all[max(i-50, 0):min(i+5, len(l.all))] {
			if !doubled[r] && !r.from.ServiceWorker && r.Method == passed.Method && r.URL == passed.URL && (r.Local || r.Status == 0) {
				doubled[r], passed.relayed, passed.Kind, passed.Timer = true, true, r.Kind, r.Timer
				break
			}
		}
	}
	return doubled
}

// WroteSince reports whether a call that began after a Mark may have written.
func (l *Log) WroteSince(since int64) bool {
	wrote := func(e *model.Exchange) bool { return e.Seq > since && oracle.MayWrite(e) }
	return slices.ContainsFunc(l.unanswered(since), wrote) || slices.ContainsFunc(l.Exchanges(), wrote)
}

// Busy reports whether a write that began after a Mark is unanswered, or a read that is younger than readLimit.
// Streams, beacons and what intervals send do not count.
func (l *Log) Busy(since int64, readLimit time.Duration) bool {
	return slices.ContainsFunc(l.unanswered(since), func(e *model.Exchange) bool {
		held := e.Kind == model.Message
		return held || oracle.MayWrite(e) || (e.Kind == model.Fetch && e.Timer != model.Interval && time.Since(e.At) < readLimit)
	})
}

// FetchingCode reports whether a script or style that was asked for after a Mark has yet to come.
func (l *Log) FetchingCode(since int64) bool {
	defer l.lock()()
	return slices.ContainsFunc(slices.Collect(maps.Values(l.code)), func(c code) bool { return c.seq > since })
}

type code struct {
	seq int64
	url string
}

// Fetching returns the address of a script or style in flight that is a page's own or began after a Mark, or else of such a read.
func (l *Log) Fetching(since int64, page string) (address string) {
	defer l.lock()()
	own, _ := model.SplitURL(nil, page)
	for _, c := range l.code {
		if c.seq > since || strings.HasPrefix(c.url, own+"/") {
			address = max(address, c.url)
		}
	}
	path := func(r *request) string { before, _, _ := strings.Cut(r.URL, "?"); return before }
	for _, r := range l.open {
		if address != "" || r.Seq <= since || r.EndSeq != 0 || r.Kind != model.Fetch || r.Timer == model.Interval {
			continue
		}
		// A long poll begins as the one before it ends.
		follows := func(other *request) bool {
			return other.EndSeq > since && other.EndSeq < r.Seq && path(other) == path(r)
		}
		if !oracle.MayWrite(r.publish()) && !slices.ContainsFunc(l.all, follows) {
			address = r.URL
		}
	}
	return address
}

// WorkersOwn returns the ids of the reads that a service worker made for itself, as when it fills its cache.
func (l *Log) WorkersOwn() map[int]bool {
	defer l.lock()()
	l.doubled()
	own := map[int]bool{}
	for _, r := range l.all {
		if r.from.ServiceWorker && !r.relayed && r.Method == "GET" {
			own[r.ID] = true
		}
	}
	return own
}

func (l *Log) unanswered(since int64) (found []*model.Exchange) {
	defer l.lock()()
	for _, requests := range []iter.Seq[*request]{maps.Values(l.open), maps.Keys(l.collecting), maps.Keys(l.readingSent)} {
		for r := range requests {
			if r.Seq > since && (r.EndSeq == 0 || l.readingSent[r]) {
				found = append(found, r.publish())
			}
		}
	}
	return found
}

// Size is that of all the bodies that the Log holds.
func (l *Log) Size() int {
	defer l.lock()()
	return l.size
}

// Silent reports whether nothing is in flight or open on which a server could still tell a page anything, and the id of the latest call.
func (l *Log) Silent() (silent bool, lastID int) {
	defer l.lock()()
	return len(l.open)+len(l.collecting)+len(l.code)+len(l.sockets) == 0, l.lastID
}
