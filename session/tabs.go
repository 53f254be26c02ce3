package session

import (
	"context"
	"slices"
	"time"

	"edgepilot/session/internal/page"
)

type (
	// Tab is a page of a session. Of its methods, URL and Closed are for callers.
	Tab = page.Tab
	// Dialog is an open alert, confirm, prompt or beforeunload dialog. It blocks its page, so it is also
	// the error of whatever was tried there.
	Dialog = page.Dialog
	// Event is something that happened, other than traffic.
	Event = page.Event
	// EventKind is what an Event tells of.
	EventKind = page.EventKind
	// Message is a line of the console, or an uncaught exception.
	Message = page.Message
)

// The kinds of event.
const (
	Navigated    = page.Navigated    // a tab's address changed; Loaded if it got a new document
	DialogOpened = page.DialogOpened // Text is its message, Detail its type
	TabOpened    = page.TabOpened
	TabClosed    = page.TabClosed
	Downloading  = page.Downloading // Text is the file's name
	Downloaded   = page.Downloaded  // Detail is what kind of content it has, if that is known
	PageError    = page.PageError   // an uncaught exception
	ChooserOpen  = page.ChooserOpen // a file chooser was asked for
	Refused      = page.Refused     // a request to URL was outside the allowed origins

	PermissionAsked = page.PermissionAsked // Text names one that the page wants, and has not been granted
	FrameLoads      = page.FrameLoads      // an inner frame began to load
	FieldInvalid    = page.FieldInvalid    // Text names a field that kept its form from being sent, and why
)

// The failures of a tab as a whole.
var (
	ErrTabClosed = page.ErrTabClosed
	ErrCrashed   = page.ErrCrashed
)

// Events returns what happened after a Mark.
func (s *Session) Events(since int64) []Event { return s.pages.Events(since) }

// Console returns the latest messages in order, and how many earlier ones were dropped.
func (s *Session) Console() (messages []Message, dropped int) { return s.pages.Console() }

// Tabs returns the current user's open tabs, oldest first.
func (s *Session) Tabs() []*Tab { return s.pages.Tabs() }

// Current returns the tab that everything acts on. When it closes, its opener takes over.
func (s *Session) Current() *Tab { return s.pages.Current() }

// Select makes a tab the current one.
func (s *Session) Select(tab *Tab) {
	if s.pages.Follow(tab) {
		tab.BringToFront()
	}
}

// NewTab opens a blank tab and selects it.
func (s *Session) NewTab(ctx context.Context) (*Tab, error) { return s.pages.NewTab(ctx) }

// CloseTab closes a tab, without asking its page.
func (s *Session) CloseTab(ctx context.Context, tab *Tab) error { return s.pages.CloseTab(ctx, tab) }

// Dialog returns the open dialog, first that which blocks the current tab, or nil.
func (s *Session) Dialog() *Dialog {
	dialog, _ := s.pages.Dialog()
	return dialog
}

// Answer closes a dialog. A nil text leaves a prompt's default.
func (s *Session) Answer(ctx context.Context, dialog *Dialog, accept bool, text *string) error {
	return s.pages.Answer(ctx, dialog, accept, text)
}

// Navigate opens an address in the current tab, or goes "back" or "forward", or does a "reload". It
// returns when the page has loaded, a dialog has opened, or the address has turned into a download. A user and
// password in the address answer that origin's basic authentication from then on.
func (s *Session) Navigate(ctx context.Context, address string, timeout time.Duration) error {
	if slices.Contains([]string{"back", "forward", "reload"}, address) {
		return s.pages.Navigate(ctx, address, timeout)
	}
	address, err := s.admit(ctx, address)
	if err != nil {
		return err
	}
	s.pages.GrantClipboard(address)
	err = s.pages.Navigate(ctx, address, timeout)
	if err == nil {
		s.pages.GrantClipboard(s.Current().URL())
	}
	return err
}
