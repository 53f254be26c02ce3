package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"edgepilot/session/internal/album"
	"edgepilot/session/internal/capture"
	"edgepilot/session/internal/input"
	"edgepilot/session/internal/locate"
	"edgepilot/session/internal/page"
	"edgepilot/session/internal/traffic"
	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

type (
	// Environment is what a page can tell about the browser. An empty field keeps the browser's own.
	Environment = page.Environment
	// Setting is what a session pretends beyond its Environment.
	Setting = page.Setting
	// Device is a phone or tablet.
	Device = page.Device
	// StorageState is Playwright's storage state file: the cookies and storage that a session starts with.
	StorageState = page.StorageState
	// Key names a part of it.
	Key = page.Key
)

// Session is the browser of one recording or run: a context with its own cookies and storage for each user.
type Session struct {
	// Environment is the one in force, with the browser's own values filled in.
	Environment Environment
	// Caveats may explain a failure that is not the app's.
	Caveats []string

	browser *Browser
	storage *StorageState
	end     context.CancelCauseFunc
	signal  *wait.Signal
	pages   *page.Context
	traffic *traffic.Log
	driver  *input.Driver
	finder  *locate.Finder
	person  *capture.Follower
	album   *album.Album
}

// NewSession opens a clean context with one blank tab. onCredential is told each cookie, authorization
// and token that it meets, so that they can be kept out of all output. storage may be nil.
func (b *Browser) NewSession(
	ctx context.Context, environment Environment, storage *StorageState, onCredential func(string),
) (*Session, error) {
	ctx, cancel := context.WithTimeout(ctx, times.Load)
	defer cancel()
	life, end := context.WithCancelCause(b.workers.Life)
	s := &Session{Environment: environment, browser: b, storage: storage, end: end, signal: &wait.Signal{Life: life}}
	s.pages = page.New(page.Config{
		Signal: s.signal, Workers: &b.workers, Root: b.root,
		Emulated: b.foreign(environment), AllowedPattern: b.gate.AllowedPattern(),
		Headless: b.options.Headless, IgnoreHTTPSErrors: b.options.IgnoreHTTPSErrors, TestIDAttribute: b.options.TestIDAttribute,
	})
	s.traffic = traffic.NewLog(traffic.Config{Signal: s.signal, Workers: &b.workers, OnCredential: onCredential, OwnScript: page.WorldURL})
	s.driver, s.finder, s.person = input.New(s.pages, s.traffic), locate.New(s.pages), capture.New(s.pages)
	s.album, s.Caveats = album.New(s.pages), caveatsOf(b.Version, storage)
	b.mu.Lock()
	b.sessions[s] = true
	b.mu.Unlock()
	if err := s.start(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// foreign leaves out of an environment what the browser has by itself.
func (b *Browser) foreign(environment Environment) Environment {
	b.mu.Lock()
	defer b.mu.Unlock()
	if environment.Locale == b.native.Locale {
		environment.Locale = ""
	}
	if environment.TimeZone == b.native.TimeZone {
		environment.TimeZone = ""
	}
	return environment
}

func (s *Session) start(ctx context.Context) error {
	if err := s.StartUser(ctx, firstUser); err != nil {
		return err
	}
	return s.completeEnvironment(ctx, s.Current())
}

// completeEnvironment fills in the browser's own locale and time zone, for which only the first session has to ask.
func (s *Session) completeEnvironment(ctx context.Context, tab *Tab) (err error) {
	b, own := s.browser, &s.Environment
	if own.Locale != "" && own.TimeZone != "" {
		return nil
	}
	b.mu.Lock()
	native := b.native
	b.mu.Unlock()
	if native.Locale == "" {
		native, err = tab.Environment(ctx)
		if err != nil {
			return err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if own.Locale == "" && own.TimeZone == "" {
		b.native = native
	}
	own.Locale, own.TimeZone = cmp.Or(own.Locale, native.Locale), cmp.Or(own.TimeZone, native.TimeZone)
	return nil
}

// Pretend puts a setting in force. It is for a session that has not opened a page yet.
func (s *Session) Pretend(ctx context.Context, setting Setting) error {
	ctx, cancel := context.WithTimeout(ctx, times.Call)
	defer cancel()
	return s.pages.Pretend(ctx, setting)
}

// Now is the time on the pages' clock, and moved whether that is another than this machine's.
func (s *Session) Now() (now time.Time, moved bool) { return s.pages.Now() }

// EmptyClipboard keeps what another session has copied from being pasted in this one. A clipboard that may be a
// person's is left alone.
func (s *Session) EmptyClipboard() {
	if b := s.browser; b.options.Headless && b.process != nil {
		s.Current().EmptyClipboard()
	}
}

var errSessionClosed = errors.New("the browser context was closed")

// Close disposes of the context and all its tabs.
func (s *Session) Close() {
	b := s.browser
	s.end(errSessionClosed)
	s.album.SetMode(album.Off)
	for _, user := range s.pages.Users() { // the guard stays until the pages have gone: they may still write as they unload
		s.dispose(user)
	}
	b.gate.Forget(s.traffic)
	wait.GiveBack(s.traffic.Size())
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.sessions, s)
	maps.DeleteFunc(b.sources, func(_ string, from source) bool { return from.Session == s })
}

// Alive reports whether the session can still be used.
func (s *Session) Alive() bool { return s.signal.Life.Err() == nil }

// Browser returns the browser that the session is in.
func (s *Session) Browser() *Browser { return s.browser }
