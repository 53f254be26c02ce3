package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"edgepilot/session/internal/cdp"
)

const (
	// requestLimit is how long a navigation that a page asked for may take to start. One that is
	// cancelled, or handed to another program, sends no event.
	requestLimit = 500 * time.Millisecond
	// resourceLimit is how long a parsed page is given for its images and late scripts.
	resourceLimit = 2 * time.Second
)

// load is how far a tab's navigation has come.
type load struct {
	requested time.Time // the page has asked for one
	fetching  bool      // it has started, and the old document is still there
	loader    proto.LoaderID
	parsing   bool      // the new document is there, before DOMContentLoaded
	parsed    time.Time // set from then until the load event
	status    int
	failure   string
}

var errLoading error = &NotReady{Reason: "the page is still loading"}

// onMain registers a handler for an event of a tab's main frame.
func onMain[E any](method string, frameOf func(*E) proto.FrameID, handle func(*Tab, *E)) {
	on(method, func(t *attached, e *E) {
		if t.kind == "page" && (frameOf == nil || frameOf(e) == t.tab.main.id) {
			handle(t.tab, e)
		}
	})
}

func init() {
	onMain("Page.frameRequestedNavigation", func(e *page.EventFrameRequestedNavigation) proto.FrameID { return e.FrameID },
		func(t *Tab, e *page.EventFrameRequestedNavigation) {
			if e.Disposition == "currentTab" {
				t.load.requested = time.Now()
			}
		})
	onMain("Page.frameStartedNavigating", func(e *page.EventFrameStartedNavigating) proto.FrameID { return e.FrameID },
		func(t *Tab, e *page.EventFrameStartedNavigating) {
			t.session.human.navigating(t, e)
			if kind := strings.ToLower(string(e.NavigationType)); !strings.Contains(kind, "samedocument") {
				t.load.requested, t.load.fetching, t.load.loader, t.load.failure, t.load.status = time.Time{}, true, e.LoaderID, "", 0
				t.interrupt()
			}
		})
	onMain("Page.frameStoppedLoading", func(e *page.EventFrameStoppedLoading) proto.FrameID { return e.FrameID },
		func(t *Tab, _ *page.EventFrameStoppedLoading) {
			// The old document may finish while the new one is fetched; only that request's end says it is over.
			t.load.fetching = t.load.fetching && t.session.traffic.isOpen(string(t.load.loader))
			t.load.parsing, t.load.parsed = false, time.Time{}
		})
	onMain("Page.domContentEventFired", nil, func(t *Tab, _ *page.EventDomContentEventFired) { t.load.parsing, t.load.parsed = false, time.Now() })
	onMain("Page.loadEventFired", nil, func(t *Tab, _ *page.EventLoadEventFired) { t.load.parsing, t.load.parsed = false, time.Time{} })
	on("Page.frameNavigated", (*attached).onNavigated)
	on("Page.navigatedWithinDocument", func(t *attached, e *page.EventNavigatedWithinDocument) {
		f := t.frame(e.FrameID, "")
		f.url = e.URL
		if f == t.tab.main {
			t.tab.load.requested = time.Time{}
			t.session.log(Event{Kind: Navigated, Tab: t.tab, URL: e.URL})
			t.session.human.arrived(t.tab, e.URL)
		}
	})
}

func (t *attached) onNavigated(e *page.EventFrameNavigated) {
	s, f := t.session, t.frame(e.Frame.ID, e.Frame.ParentID)
	f.target, f.url = t, e.Frame.URL+e.Frame.URLFragment
	if e.Frame.UnreachableURL != "" {
		f.url = e.Frame.UnreachableURL
	}
	for _, child := range slices.Clone(f.children) {
		s.dropFrame(child)
	}
	s.abandonRequests(func(r *request) bool { return r.frame == f.id && r.loader != e.Frame.LoaderID && r.loader != "" })
	s.dismiss(storageScript + e.Frame.SecurityOrigin)
	if tab := t.tab; f == tab.main {
		tab.crashed, tab.chooser = false, nil
		// A further navigation may have started before this one's document arrived.
		tab.load.fetching = tab.load.fetching && tab.load.loader != e.Frame.LoaderID && s.traffic.isOpen(string(tab.load.loader))
		tab.load.parsing, tab.load.parsed = true, time.Time{}
		s.log(Event{Kind: Navigated, Tab: tab, URL: f.url, Loaded: true, Status: tab.load.status, Text: tab.load.failure})
		s.human.arrived(tab, f.url)
	}
}

// Navigate opens an address in the current tab, or goes "back" or "forward", or does a "reload". It
// returns when the page has loaded, a dialog has opened, or the address has turned into a download.
func (s *Session) Navigate(ctx context.Context, address string, timeout time.Duration) error {
	tab := s.Current()
	unlock := s.lock()
	err := tab.obstacle()
	unlock()
	if dialog := (*Dialog)(nil); errors.As(err, &dialog) || errors.Is(err, ErrTabClosed) {
		return err
	}
	method, params, err := s.navigation(ctx, tab, address)
	if err != nil {
		return err
	}
	since := Mark()
	unlock = s.lock()
	tab.load.requested, tab.crashed = time.Now(), false // a navigation gives it a new process
	unlock()
	var result page.NavigateResult
	limit := max(timeout, loadLimit)
	err = tab.await(ctx, tab.target.wire.Start(method, params), &result, limit, func() error {
		if dialog := tab.blockingDialog(); dialog != nil {
			return dialog
		}
		return nil
	})
	if dialog := (*Dialog)(nil); errors.As(err, &dialog) || (err == nil && result.IsDownload) {
		return nil
	}
	if err == nil {
		err = s.AwaitLoad(ctx, limit)
	}
	if errors.Is(err, errHung) || errors.Is(err, errLoading) {
		cdp.Send(tab.target.wire, page.StopLoading, proto.Empty{})
		tab.stopScripts()
		return fmt.Errorf("%s did not load in %s", address, limit)
	}
	if err != nil {
		return err
	}
	return s.loadFailure(address, result.ErrorText, since)
}

func (s *Session) loadFailure(address, failure string, since int64) error {
	for _, event := range s.Events(since) {
		if event.Kind == Refused && strings.Contains(failure, "BLOCKED") {
			return fmt.Errorf("%s is outside --allowed-origins", event.URL)
		}
		if event.Kind == Navigated && event.Loaded && failure == "" {
			failure = event.Text
		}
	}
	// An error status with no body is still an answer, and an abort is a 204 or the page's own navigation.
	if failure == "" || failure == "net::ERR_HTTP_RESPONSE_CODE_FAILURE" || failure == "net::ERR_ABORTED" {
		return nil
	}
	advice := "check the address, and that the server is running"
	switch {
	case strings.Contains(failure, "CERT"):
		advice = "for a test certificate, pass --ignore-https-errors"
	case strings.Contains(failure, "REDIRECTS"):
		advice = "the server redirects in a loop"
	}
	return fmt.Errorf("could not load %s (%s): %s", address, failure, advice)
}

func (s *Session) navigation(ctx context.Context, tab *Tab, address string) (method string, params any, err error) {
	switch address {
	case "reload":
		return page.Reload.Method, page.ReloadParams{}, nil
	case "back", "forward":
		history, err := cdp.Call(ctx, tab.target.wire, page.GetNavigationHistory, proto.Empty{})
		if err != nil {
			return "", nil, s.browser.explain(err)
		}
		index := int(history.CurrentIndex) + 1
		if address == "back" {
			index -= 2
		}
		if index < 0 || index >= len(history.Entries) || history.Entries[index].URL == "about:blank" {
			return "", nil, fmt.Errorf("there is no page to go %s to", address)
		}
		return page.NavigateToHistoryEntry.Method, page.NavigateToHistoryEntryParams{EntryID: history.Entries[index].ID}, nil
	}
	return page.Navigate.Method, page.NavigateParams{URL: address}, s.browser.permit(address)
}

// AwaitLoad waits for the current tab's navigation, if it has one. A dialog ends the wait.
func (s *Session) AwaitLoad(ctx context.Context, timeout time.Duration) error {
	for deadline := time.Now().Add(max(timeout, loadLimit)); ; {
		if s.until(ctx, recheck, func() bool { return !s.current.isLoading() }) {
			return nil
		}
		if err := s.cause(ctx, nil); err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return errLoading
		}
	}
}

func (t *Tab) isLoading() bool {
	l := t.load
	return !t.closed && !t.crashed && t.blockingDialog() == nil &&
		(l.fetching || l.parsing || time.Since(l.requested) < requestLimit || time.Since(l.parsed) < resourceLimit)
}

// Title returns the current page's title.
func (s *Session) Title(ctx context.Context) (string, error) {
	about, err := s.about(ctx)
	return about.Title, err
}

type about struct {
	Title                           string
	ScrollX, ScrollY, Width, Height float64
}

func (s *Session) about(ctx context.Context) (found about, err error) {
	worlds, err := s.documents()
	if err == nil {
		err = worlds[0].call(ctx, &found, "about")
	}
	return found, err
}

// Loading reports whether the current tab is on its way to another page.
func (s *Session) Loading() bool {
	defer s.lock()()
	return s.current.isLoading()
}
