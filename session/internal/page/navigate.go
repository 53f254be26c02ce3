package page

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

// Navigate opens an address in the current tab, or goes "back" or "forward", or does a "reload". It
// returns when the page has loaded, a dialog has opened, or the address has turned into a download.
func (c *Context) Navigate(ctx context.Context, address string, timeout time.Duration) error {
	tab := c.Current()
	unlock := c.lock()
	err := tab.obstacle()
	unlock()
	if IsDialog(err) || errors.Is(err, ErrTabClosed) {
		return err
	}
	method, params, err := tab.navigation(ctx, address)
	if err != nil {
		return err
	}
	since := wait.Mark()
	unlock = c.lock()
	tab.load.requested, tab.crashed = time.Now(), false // a navigation gives it a new process
	unlock()
	var result page.NavigateResult
	limit := max(timeout, times.Load)
	err = tab.await(ctx, tab.target.Wire.Start(method, params), &result, limit, func() error {
		if dialog := tab.blockingDialog(); dialog != nil {
			return dialog
		}
		return nil
	})
	if IsDialog(err) || (err == nil && result.IsDownload) {
		return nil
	}
	if err == nil {
		err = c.AwaitLoad(ctx, limit)
	}
	if errors.Is(err, errHung) || errors.Is(err, errLoading) {
		cdp.Send(tab.target.Wire, page.StopLoading, proto.Empty{})
		tab.stopScripts()
		return fmt.Errorf("%s did not load in %s", address, limit)
	}
	if ctx.Err() != nil { // or else the tab would go on waiting for it, and every later call with it
		cdp.Send(tab.target.Wire, page.StopLoading, proto.Empty{})
	}
	if err != nil {
		return err
	}
	return c.loadFailure(address, result.ErrorText, since)
}

func (c *Context) loadFailure(address, failure string, since int64) error {
	for _, event := range c.Events(since) {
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
	case strings.Contains(failure, "AUTH_CREDENTIALS"):
		advice = "it wants a user name and password, or other ones: put them in the address, as in https://user:password@host/"
	case strings.Contains(failure, "REDIRECTS"):
		advice = "the server redirects in a loop"
	}
	return fmt.Errorf("could not load %s (%s): %s", address, failure, advice)
}

func (t *Tab) navigation(ctx context.Context, address string) (method string, params any, err error) {
	switch address {
	case "reload":
		return page.Reload.Method, page.ReloadParams{}, nil
	case "back", "forward":
		history, err := cdp.Call(ctx, t.target.Wire, page.GetNavigationHistory, proto.Empty{})
		if err != nil {
			return "", nil, err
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
	return page.Navigate.Method, page.NavigateParams{URL: address}, nil
}

// About is a document's title, and where its viewport is.
type About struct {
	Title                           string
	ScrollX, ScrollY, Width, Height float64
}

// About asks the current tab's page.
func (c *Context) About(ctx context.Context) (found About, err error) {
	err = c.CallTop(ctx, &found, "about")
	return found, err
}
