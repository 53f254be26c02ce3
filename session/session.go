package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/browser"
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"edgepilot/oracle"
	"edgepilot/session/internal/cdp"
)

const (
	// loadLimit is the least time that a page gets to load.
	loadLimit = 30 * time.Second
	// callLimit is how long a page may take to answer before it counts as hung.
	callLimit = 10 * time.Second
	// recheck is the longest wait between two looks: a CSS transition or a script's state sends no event.
	recheck = 50 * time.Millisecond
	// maxEvents bounds what a page can make a session remember.
	maxEvents = 5000
)

// Environment is what a page can tell about the browser. An empty field keeps the browser's own.
type Environment struct {
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Locale   string `json:"locale,omitempty"`
	TimeZone string `json:"timeZone,omitempty"`
}

// Session is one browser context, with its own cookies and storage.
type Session struct {
	// Environment is the one in force, with the browser's own values filled in.
	Environment Environment

	onCredential func(string)
	browser      *Browser
	id           proto.BrowserContextID
	ctx          context.Context // ends with the session
	end          context.CancelCauseFunc

	// The rest is guarded by browser.mu.
	changed   chan struct{}
	tabs      []*Tab
	current   *Tab
	frames    map[proto.FrameID]*frame
	events    []Event
	console   consoleLog
	traffic   traffic
	guard     func(*oracle.Exchange) bool
	standing  map[string]string // scripts for every document, by name
	downloads map[string]string // file names, by Chrome's id
	inputs    map[int]bool      // by token: whether armed input hit its target
	watches   map[int]func(Sighting)
	human     *human
	refs      refs
	lastToken int
}

var clock atomic.Int64

// Mark returns a number above that of everything that has happened so far, in any session.
func Mark() int64 { return clock.Add(1) }

// EventKind is what an Event tells of.
type EventKind int

// The kinds of event.
const (
	Navigated    EventKind = iota // a tab's address changed; Loaded if it got a new document
	DialogOpened                  // Text is its message, Detail its type
	TabOpened
	TabClosed
	Downloading // Text is the file's name
	Downloaded
	PageError   // an uncaught exception
	ChooserOpen // a file chooser was asked for
	Refused     // a request to URL was outside the allowed origins
)

// Event is something that happened, other than traffic.
type Event struct {
	Seq    int64
	Kind   EventKind
	Tab    *Tab
	URL    string
	Text   string
	Detail string
	Loaded bool
	Status int
}

// NewSession opens a clean context with one blank tab. onCredential is told each cookie, authorization
// and token that it meets, so that they can be kept out of all output. storage may be nil.
func (b *Browser) NewSession(ctx context.Context, environment Environment, storage *StorageState, onCredential func(string)) (*Session, error) {
	ctx, cancel := context.WithTimeout(ctx, loadLimit)
	defer cancel()
	created, err := cdp.Call(ctx, b.root, target.CreateBrowserContext, target.CreateBrowserContextParams{DisposeOnDetach: new(true), ProxyServer: b.options.Proxy})
	if err != nil {
		return nil, b.explain(err)
	}
	s := &Session{
		Environment: environment, onCredential: onCredential, browser: b, id: created.BrowserContextID, changed: make(chan struct{}),
		frames: map[proto.FrameID]*frame{}, standing: map[string]string{}, downloads: map[string]string{},
		inputs: map[int]bool{}, watches: map[int]func(Sighting){},
	}
	s.ctx, s.end = context.WithCancelCause(b.ctx)
	b.mu.Lock()
	b.sessions[s.id] = s
	b.mu.Unlock()
	if err := s.start(ctx, storage); err != nil {
		s.Close()
		return nil, b.explain(err)
	}
	return s, nil
}

func (s *Session) start(ctx context.Context, storage *StorageState) error {
	b := s.browser
	downloads := browser.SetDownloadBehaviorParams{Behavior: "allowAndName", BrowserContextID: s.id, DownloadPath: b.downloads, EventsEnabled: new(true)}
	if b.downloads == "" {
		downloads.Behavior = "default" // the browser's disk may be another machine's
	}
	cdp.Send(b.root, browser.SetDownloadBehavior, downloads)
	if err := s.restore(ctx, storage); err != nil {
		return err
	}
	tab, err := s.NewTab(ctx)
	if err != nil {
		return err
	}
	if s.Environment.Locale != "" && s.Environment.TimeZone != "" {
		return nil
	}
	b.mu.Lock()
	native := b.native
	b.mu.Unlock()
	if native == nil {
		const expression = `({locale: navigator.language, timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone})`
		result, err := cdp.Call(ctx, tab.target.wire, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, ReturnByValue: new(true)})
		if err != nil {
			return err
		}
		native = &Environment{}
		if err := cdp.Decode(result.Result.Value, native); err != nil {
			return err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.Environment.Locale == "" && s.Environment.TimeZone == "" {
		b.native = native
	}
	s.Environment.Locale, s.Environment.TimeZone = cmp.Or(s.Environment.Locale, native.Locale), cmp.Or(s.Environment.TimeZone, native.TimeZone)
	return nil
}

func (b *Browser) explain(err error) error {
	if errors.Is(err, cdp.ErrClosed) {
		return ErrBrowserGone
	}
	return err
}

var errSessionClosed = errors.New("the browser context was closed")

// Close disposes of the context and all its tabs.
func (s *Session) Close() {
	b := s.browser
	s.end(errSessionClosed)
	ctx, cancel := context.WithTimeout(b.ctx, callLimit)
	defer cancel()
	// The guard stays until the pages have gone: they may still write as they unload.
	_, _ = cdp.Call(ctx, b.root, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: s.id})
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.sessions, s.id)
	for id, t := range b.targets {
		if t.session == s {
			delete(b.targets, id)
		}
	}
	if s.guard != nil {
		b.setGate()
	}
}

// Alive reports whether the session can still be used.
func (s *Session) Alive() bool { return s.ctx.Err() == nil }

// Browser returns the browser that the session is in.
func (s *Session) Browser() *Browser { return s.browser }

func (s *Session) lock() func() {
	s.browser.mu.Lock()
	return s.browser.mu.Unlock
}

func (s *Session) wake() {
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Session) log(event Event) {
	event.Seq = Mark()
	if len(s.events) >= maxEvents {
		s.events = slices.Delete(s.events, 0, maxEvents/2)
	}
	s.events = append(s.events, event)
	s.wake()
}

// Events returns what happened after a Mark.
func (s *Session) Events(since int64) []Event {
	defer s.lock()()
	from, _ := slices.BinarySearchFunc(s.events, since, func(e Event, seq int64) int { return cmp.Compare(e.Seq, seq) })
	return slices.Clone(s.events[from:])
}

// NotReady is a failure that waiting may mend. No input has reached the page.
type NotReady struct {
	Reason string
	// Gone is set when the element has left the page, and has to be found again.
	Gone bool
}

func (e *NotReady) Error() string { return e.Reason }

// Waiting makes a NotReady.
func Waiting(format string, args ...any) error {
	return &NotReady{Reason: fmt.Sprintf(format, args...)}
}

// Retry runs try again at each change in the session, for as long as it fails with NotReady and the
// timeout has not passed. The time in which the tab is fetching a new page does not count, up to 30s.
// It then returns the last reason.
func (s *Session) Retry(ctx context.Context, timeout time.Duration, try func() error) error {
	start := time.Now()
	deadline := start.Add(timeout)
	timer := time.NewTimer(recheck)
	defer timer.Stop()
	for attempt := 0; ; attempt++ {
		unlock := s.lock()
		changed := s.changed
		unlock()
		began := time.Now()
		err := try()
		var notReady *NotReady
		if !errors.As(err, &notReady) {
			return err
		}
		if errors.Is(err, errLoading) && time.Since(start) < loadLimit {
			deadline = time.Now().Add(timeout)
		}
		if !began.Before(deadline) {
			return err
		}
		// A page that never rests must not get all the processor.
		if rest := min(time.Since(began), recheck); attempt > 3 && rest > time.Millisecond {
			changed = nil
			timer.Reset(rest * 2)
		} else {
			timer.Reset(min(recheck, time.Until(deadline)))
		}
		select {
		case <-changed:
		case <-timer.C:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
	}
}

// until waits for a condition on the session's state, which it tests under the lock. It reports whether that came.
func (s *Session) until(ctx context.Context, limit time.Duration, holds func() bool) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for {
		unlock := s.lock()
		done, changed := holds(), s.changed
		unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-timer.C:
			return false
		case <-ctx.Done():
			return false
		case <-s.ctx.Done():
			return false
		}
	}
}

// cause is why a wait ended early: the caller's context or the session's, or else the fallback.
func (s *Session) cause(ctx context.Context, fallback error) error {
	return cmp.Or(context.Cause(ctx), context.Cause(s.ctx), fallback)
}
