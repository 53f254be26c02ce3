package session

import (
	"context"
	"slices"

	"github.com/chromedp/cdproto/browser"
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/page"
	"edgepilot/session/times"
)

// A session's users share its traffic, events and guard, and nothing that a page can see.

// firstUser is the one with whom a session begins.
const firstUser = "main"

// User names the current one.
func (s *Session) User() string { return s.pages.User().Name }

// Become goes on in the tab that a user was last in, and reports whether there is such a user.
func (s *Session) Become(name string) bool {
	tab := s.pages.TabOf(name)
	if tab != nil {
		s.Select(tab)
	}
	return tab != nil
}

// StartUser gives a user a clean browser context with one blank tab, in place of any that they had, and goes on there.
// The first user's starts from the session's storage state.
func (s *Session) StartUser(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, times.Load)
	defer cancel()
	b := s.browser
	params := target.CreateBrowserContextParams{DisposeOnDetach: new(true), ProxyServer: b.options.Proxy}
	if b.options.Proxy != "" {
		params.ProxyBypassList = "<-loopback>" // by itself, Chrome goes round a proxy for this machine's addresses
	}
	created, err := cdp.Call(ctx, b.root, target.CreateBrowserContext, params)
	if err != nil {
		return err
	}
	downloads := browser.SetDownloadBehaviorParams{
		Behavior: "allowAndName", BrowserContextID: created.BrowserContextID, DownloadPath: b.downloads, EventsEnabled: new(true),
	}
	if b.downloads == "" {
		downloads.Behavior = "default" // the browser's disk may be another machine's
	}
	cdp.Send(b.root, browser.SetDownloadBehavior, downloads)
	replaced, err := s.pages.AddUser(ctx, name, created.BrowserContextID)
	if replaced != nil {
		defer s.dispose(replaced)
	}
	if err == nil && name == firstUser && s.storage != nil {
		err = s.Restore(ctx, s.storage)
	}
	if err == nil {
		_, err = s.NewTab(ctx)
	}
	return err
}

func (s *Session) dispose(user *page.User) {
	ctx, cancel := context.WithTimeout(s.browser.workers.Life, times.Call)
	defer cancel()
	// One that has gone with its browser needs no more.
	_, _ = cdp.Call(ctx, s.browser.root, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: user.ID})
}

func (s *Session) owns(id proto.BrowserContextID) bool {
	return slices.ContainsFunc(s.pages.Users(), func(u *page.User) bool { return u.ID == id })
}

// Restore gives the current user, who has opened no page yet, cookies and storage.
func (s *Session) Restore(ctx context.Context, state *StorageState) error {
	for _, headers := range state.Credentials() {
		s.traffic.NoteCredentials(headers)
	}
	return s.pages.Restore(ctx, state)
}

// Stored returns the current user's cookies, and the storage of the current page's origin. With whole, that includes IndexedDB.
func (s *Session) Stored(ctx context.Context, whole bool) (*StorageState, error) {
	ctx, cancel := context.WithTimeout(ctx, times.Call)
	defer cancel()
	return s.pages.Stored(ctx, whole)
}
