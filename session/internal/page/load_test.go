package page

import (
	"encoding/json"
	"testing"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"edgepilot/session/internal/cdp/cdptest"
	"edgepilot/session/internal/wait"
)

// blankTab returns a context with one tab, whose main frame is "T".
func blankTab(t *testing.T) (*Context, *Target, *Tab) {
	t.Helper()
	wire := cdptest.Connect(t, func(string, json.RawMessage) any { return nil })
	c := New(Config{Signal: &wait.Signal{Life: t.Context()}, Workers: &wait.Workers{Life: t.Context()}, Root: wire})
	if _, err := c.AddUser(t.Context(), "main", ""); err != nil {
		t.Fatal(err)
	}
	attached, _ := c.Attach(wire, nil, &target.Info{TargetID: "T", Type: "page"})
	return c, attached, attached.OwnTab()
}

func TestATabLoadsFromItsRequestToItsLoadEvent(t *testing.T) {
	start := &page.EventFrameStartedNavigating{FrameID: "T", LoaderID: "L", NavigationType: "differentDocument"}
	arrival := &page.EventFrameNavigated{Frame: &proto.Frame{ID: "T", LoaderID: "L", URL: "http://app.test/"}}
	for name, c := range map[string]struct {
		events  func(*Context, *Target, *Tab)
		loading bool
	}{
		"fetching":                     {func(*Context, *Target, *Tab) {}, true},
		"the old document stops":       {func(_ *Context, _ *Target, tab *Tab) { tab.StoppedLoading(true) }, true},
		"another request is cancelled": {func(c *Context, _ *Target, _ *Tab) { c.DocumentFailed("M", "net::ERR_ABORTED", true) }, true},
		"it turns into a download":     {func(c *Context, _ *Target, _ *Tab) { c.DocumentFailed("L", "net::ERR_ABORTED", true) }, false},
		"parsing":                      {func(_ *Context, from *Target, _ *Tab) { from.Arrived(arrival) }, true},
		"loaded":                       {func(_ *Context, from *Target, tab *Tab) { from.Arrived(arrival); tab.Loaded(nil) }, false},
		"crashed":                      {func(_ *Context, _ *Target, tab *Tab) { tab.Crashed() }, false},
		"the person stays": {func(_ *Context, from *Target, _ *Tab) {
			from.DialogOpening(&page.EventJavascriptDialogOpening{Type: "beforeunload"})
			_, _ = from.DialogClosed(false)
		}, false},
	} {
		pages, attached, tab := blankTab(t)
		tab.NavigationStarted(start)
		c.events(pages, attached, tab)
		if pages.Loading() != c.loading {
			t.Errorf("%s: loading should be %v", name, c.loading)
		}
	}
}

func TestAnArrivalHasItsOwnDocumentsStatus(t *testing.T) {
	pages, attached, tab := blankTab(t)
	tab.NavigationStarted(&page.EventFrameStartedNavigating{FrameID: "T", LoaderID: "L"})
	attached.DocumentAnswered("T", 404)
	attached.DocumentAnswered("inner", 200)
	attached.Arrived(&page.EventFrameNavigated{Frame: &proto.Frame{ID: "T", URL: "http://app.test/", URLFragment: "#a"}})
	if events := pages.Events(0); len(events) != 1 || events[0].Status != 404 || events[0].URL != "http://app.test/#a" {
		t.Fatal(events)
	}
}

func TestAClosedPopupHandsBackToItsOpener(t *testing.T) {
	pages, attached, opener := blankTab(t)
	popup, opened := pages.Attach(attached.Wire, nil, &target.Info{TargetID: "P", Type: "page", OpenerID: "T"})
	pages.Attach(attached.Wire, nil, &target.Info{TargetID: "Q", Type: "page"})
	pages.Follow(opened)
	popup.Detached()
	if pages.Current() != opener || !opened.Closed() {
		t.Fatal("the opener should be current")
	}
}
