package page

import (
	"cmp"
	"context"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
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

var errLoading error = &wait.NotReady{Reason: "the page is still loading", Kind: wait.Loading}

// ExpectNavigation has the tab count as loading until a navigation starts, for RequestLimit at most.
func (t *Tab) ExpectNavigation() {
	defer t.pages.change()()
	t.load.requested = time.Now()
}

// ExpectsNavigation reports whether the tab's page has just asked for one.
func (t *Tab) ExpectsNavigation() bool {
	defer t.pages.lock()()
	return time.Since(t.load.requested) < times.Requested
}

// IsMain reports whether a frame is the tab's main one.
func (t *Tab) IsMain(id proto.FrameID) bool { return t != nil && t.main.id == id }

// Loader returns the id of the request for the tab's latest document.
func (t *Tab) Loader() string {
	defer t.pages.lock()()
	return string(t.load.loader)
}

// NavigationRequested takes a page's wish to leave.
func (t *Tab) NavigationRequested(e *page.EventFrameRequestedNavigation) {
	if t.IsMain(e.FrameID) && e.Disposition == "currentTab" {
		t.ExpectNavigation()
	}
}

// NavigationStarted takes the start of the main frame's navigation.
func (t *Tab) NavigationStarted(e *page.EventFrameStartedNavigating) {
	defer t.pages.change()()
	if !strings.Contains(strings.ToLower(string(e.NavigationType)), "samedocument") {
		t.load = load{fetching: true, loader: e.LoaderID, parsing: t.load.parsing, parsed: t.load.parsed}
		t.interrupt()
	}
}

// StoppedLoading takes the end of the main frame's loading. The old document may finish while the new one is fetched,
// so it also needs to know whether the Loader's request is still in flight.
func (t *Tab) StoppedLoading(inFlight bool) {
	defer t.pages.change()()
	t.load.fetching = t.load.fetching && inFlight
	t.load.parsing, t.load.parsed = false, time.Time{}
}

// Parsed takes DOMContentLoaded.
func (t *Tab) Parsed(*proto.Empty) {
	defer t.pages.change()()
	t.load.parsing, t.load.parsed = false, time.Now()
}

// Loaded takes the load event.
func (t *Tab) Loaded(*proto.Empty) {
	defer t.pages.change()()
	t.load.parsing, t.load.parsed = false, time.Time{}
}

// DocumentAnswered takes the status of a frame's new document.
func (t *Target) DocumentAnswered(id proto.FrameID, status int) {
	defer t.pages.change()()
	if tab := t.tabOf(id); tab != nil {
		tab.load.status = status
	}
}

// DocumentFailed takes the failure of a request for a document. A download, a 204 or a stop cancels it, and the old one stays.
func (c *Context) DocumentFailed(loader proto.LoaderID, failure string, cancelled bool) {
	defer c.change()()
	for _, tab := range c.tabs {
		switch {
		case tab.load.loader != loader:
		case cancelled:
			tab.load.fetching, tab.load.failure = false, ""
		default:
			tab.load.failure = failure
		}
	}
}

// Moved takes a change of address within a document. It returns the tab whose address that is, or nil for an inner frame.
func (t *Target) Moved(e *page.EventNavigatedWithinDocument) *Tab {
	defer t.pages.change()()
	t.frame(e.FrameID, "").url = e.URL
	tab := t.tabOf(e.FrameID)
	if tab != nil {
		tab.load.requested = time.Time{}
		t.pages.log(Event{Kind: Navigated, Tab: tab, URL: e.URL})
	}
	return tab
}

// Arrived takes a frame's new document. It returns the tab whose page that is, or nil for an inner frame.
func (t *Target) Arrived(e *page.EventFrameNavigated) *Tab {
	c := t.pages
	defer c.change()()
	f := t.frame(e.Frame.ID, e.Frame.ParentID)
	f.url = cmp.Or(e.Frame.UnreachableURL, e.Frame.URL+e.Frame.URLFragment)
	c.dropChildren(f)
	delete(t.user.seeds, t.user.seedName(e.Frame.SecurityOrigin))
	c.uninstall(t.user.seedName(e.Frame.SecurityOrigin))
	tab := t.tabOf(f.id)
	if tab != nil {
		tab.crashed, tab.chooser = false, nil
		tab.load.fetching, tab.load.parsing, tab.load.parsed = false, true, time.Time{}
		c.log(Event{Kind: Navigated, Tab: tab, URL: f.url, Loaded: true, Status: tab.load.status, Text: tab.load.failure})
	}
	return tab
}

// Loading reports whether the current tab is on its way to another page.
func (c *Context) Loading() bool {
	defer c.lock()()
	t, l := c.current, c.current.load
	halted := t.closed || t.crashed || t.blockingDialog() != nil
	return !halted && (l.fetching || l.parsing || time.Since(l.requested) < times.Requested || time.Since(l.parsed) < times.Resources)
}

// AwaitLoad waits for the current tab's navigation, if it has one. A dialog ends the wait.
func (c *Context) AwaitLoad(ctx context.Context, timeout time.Duration) error {
	deadline := time.Now().Add(max(timeout, times.Load))
	for !c.Until(ctx, times.Recheck, func() bool { return !c.Loading() }) {
		if err := c.Cause(ctx, nil); err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return errLoading
		}
	}
	return nil
}

// FrameStarted takes the start of an inner frame's navigation.
func (t *Target) FrameStarted(e *page.EventFrameStartedNavigating) {
	defer t.pages.change()()
	f := t.pages.frames[e.FrameID]
	if f != nil && strings.HasPrefix(e.URL, "http") && !strings.Contains(strings.ToLower(string(e.NavigationType)), "samedocument") {
		f.loads = wait.Mark()
		t.pages.log(Event{Kind: FrameLoads, Tab: f.tab, URL: e.URL})
	}
}

// FrameStopped takes the end of an inner frame's loading.
func (t *Target) FrameStopped(id proto.FrameID) {
	defer t.pages.change()()
	if f := t.pages.frames[id]; f != nil {
		f.loads = 0
	}
}

// AwaitFrames waits for the current tab's inner frames that began to load after a Mark. A dialog ends the wait.
func (c *Context) AwaitFrames(ctx context.Context, since int64, limit time.Duration) {
	c.Until(ctx, limit, func() bool {
		defer c.lock()()
		for _, f := range c.frames {
			if f.tab == c.current && f.loads > since {
				return c.current.obstacle() != nil
			}
		}
		return true
	})
}
