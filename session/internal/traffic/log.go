// Package traffic owns a browser context's calls, as transport facts, and the browser's gate. What they mean is the oracle's to say.
package traffic

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	proto "github.com/chromedp/cdproto/cdp"

	"edgepilot/oracle"
	"edgepilot/session/internal/wait"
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
	from      Source
	frame     proto.FrameID
	loader    proto.LoaderID
	answerSeq int64 // when its headers came
	length    int64 // as its headers give it, or -1
	received  int64
	published *oracle.Exchange
}

func (r *request) publish() *oracle.Exchange {
	if r.published == nil {
		r.published = new(r.Exchange)
		r.published.Redirects = slices.Clone(r.Redirects)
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

	mu            sync.Mutex
	all           []*request
	open          map[string]*request // in flight, by Chrome's id
	collecting    map[*request]bool   // finished, while their bodies are fetched from Chrome
	readingSent   int                 // request bodies being fetched
	held, blocked map[string]bool     // by Chrome's id, as the gate may meet a request before its page tells of it
	allow         func(*oracle.Exchange) bool
	lastJudged    chan struct{} // closed when the last held request has been judged
	size          int
	lastID        int
	authorization map[string]string // the last header, by origin
	stale         bool
	exchanges     []*oracle.Exchange
}

// NewLog returns an empty Log.
func NewLog(config Config) *Log {
	return &Log{
		Config: config, open: map[string]*request{}, collecting: map[*request]bool{},
		held: map[string]bool{}, blocked: map[string]bool{}, authorization: map[string]string{},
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
	r.ID, r.Seq, r.length = l.lastID, wait.Mark(), -1
	r.Blocked = l.blocked[r.chromeID]
	l.all, l.open[r.chromeID], l.stale = append(l.all, r), r, true
	if len(l.all) > maxRequests {
		l.thin()
	}
}

// thin forgets the older half of the finished reads and beacons, and failing that of all calls, so
// that a page that floods the network cannot fill the memory.
func (l *Log) thin() {
	for _, expendable := range []func(*request) bool{
		func(r *request) bool {
			return r.EndSeq != 0 && (r.Method == http.MethodGet || r.Kind == oracle.Beacon || r.Timer == oracle.Interval)
		},
		func(*request) bool { return true },
	} {
		excess := len(l.all) - maxRequests/2
		l.all = slices.DeleteFunc(l.all, func(r *request) bool {
			if excess <= 0 || !expendable(r) {
				return false
			}
			excess--
			l.size -= len(r.Response)
			delete(l.open, r.chromeID)
			return true
		})
		if len(l.all) < maxRequests*3/4 {
			return
		}
	}
}

// finish ends a request. An answer counts from its headers, which is when the page could act on it.
func (l *Log) finish(r *request) {
	if r.EndSeq = r.answerSeq; r.EndSeq == 0 {
		r.EndSeq = wait.Mark()
	}
	if l.open[r.chromeID] == r {
		delete(l.open, r.chromeID)
	}
	l.touch(r)
	l.size += len(r.Response)
	for _, old := range l.all {
		if l.size <= bufferSize {
			break
		}
		if old != r && old.Method == http.MethodGet && len(old.Response) > 0 {
			l.size -= len(old.Response)
			old.Response, old.Unread = nil, fmt.Sprintf("dropped: the session holds over %d MB of bodies", bufferSize>>20)
			l.touch(old)
		}
	}
}

// Exchanges returns the session's calls and page loads as they are now, without those that the guard is holding.
func (l *Log) Exchanges() []*oracle.Exchange {
	defer l.lock()()
	if !l.stale {
		return l.exchanges
	}
	l.exchanges, l.stale = make([]*oracle.Exchange, 0, len(l.all)), false
	doubled := l.doubled()
	for _, r := range l.all {
		if !doubled[r] && !l.held[r.chromeID] {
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
				doubled[r], passed.Kind, passed.Timer = true, r.Kind, r.Timer
				break
			}
		}
	}
	return doubled
}

// WroteSince reports whether a call that began after a Mark may have written.
func (l *Log) WroteSince(since int64) bool {
	return slices.ContainsFunc(l.Exchanges(), func(e *oracle.Exchange) bool { return e.Seq > since && e.MayWrite() })
}

// Busy reports whether a write that began after a Mark is unanswered, or a read that is younger than readLimit.
// Streams, beacons and what intervals send do not count.
func (l *Log) Busy(since int64, readLimit time.Duration) bool {
	return slices.ContainsFunc(l.unanswered(since), func(e *oracle.Exchange) bool {
		return e.MayWrite() || (e.Kind == oracle.Fetch && e.Timer != oracle.Interval && time.Since(e.At) < readLimit)
	})
}

func (l *Log) unanswered(since int64) (found []*oracle.Exchange) {
	defer l.lock()()
	for _, r := range slices.Concat(slices.Collect(maps.Values(l.open)), slices.Collect(maps.Keys(l.collecting))) {
		if r.Seq > since {
			found = append(found, r.publish())
		}
	}
	return found
}
