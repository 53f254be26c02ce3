package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chromedp/cdproto/browser"
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"edgepilot/session/internal/cdp"
)

// Tab is a page of a session. Its state is guarded by the browser's lock.
type Tab struct {
	session *Session
	target  *attached
	main    *frame
	opener  *Tab
	popup   bool // it can reach its opener
	load    load
	dialog  *Dialog
	chooser *chooser
	drag    []byte // the data of an HTML drag that has begun
	closed  bool
	crashed bool
	// interrupted is closed, and renewed, whenever something may keep a call in flight from ever returning.
	interrupted chan struct{}
}

// Dialog is an open alert, confirm, prompt or beforeunload dialog. It blocks its page, so it is also
// the error of whatever was tried there.
type Dialog struct {
	Type    string
	Message string

	from        *attached
	defaultText string
}

func (d *Dialog) Error() string {
	return fmt.Sprintf("a dialog is open (%s %q): answer it with the dialog tool", d.Type, d.Message)
}

// The failures of a tab as a whole.
var (
	ErrTabClosed = errors.New("the tab is closed")
	ErrCrashed   = errors.New("the tab crashed")
)

func init() {
	on("Page.javascriptDialogOpening", func(t *attached, e *page.EventJavascriptDialogOpening) {
		if t.tab.dialog == nil {
			t.tab.dialog = &Dialog{Type: string(e.Type), Message: e.Message, from: t, defaultText: e.DefaultPrompt}
			t.session.log(Event{Kind: DialogOpened, Tab: t.tab, Text: e.Message, Detail: string(e.Type)})
			for _, tab := range t.session.tabs {
				tab.interrupt()
			}
		}
	})
	on("Page.javascriptDialogClosed", func(t *attached, e *page.EventJavascriptDialogClosed) {
		if open := t.tab.dialog; open != nil {
			t.session.human.answered(t.tab, open, e)
			t.tab.closeDialog(e.Result)
		}
	})
	onBrowser("Browser.downloadWillBegin", func(b *Browser, _ *attached, e *browser.EventDownloadWillBegin) {
		if s := b.sessionOf(e.FrameID); s != nil {
			s.downloads[e.GUID] = e.SuggestedFilename
			s.log(Event{Kind: Downloading, Text: e.SuggestedFilename, URL: e.URL})
		}
	})
	onBrowser("Browser.downloadProgress", func(b *Browser, _ *attached, e *browser.EventDownloadProgress) {
		for _, s := range b.sessions {
			if name, ours := s.downloads[e.GUID]; ours && e.State != "inProgress" {
				delete(s.downloads, e.GUID)
				if s.wake(); e.State == "completed" {
					s.log(Event{Kind: Downloaded, Text: name, Detail: fmt.Sprintf("%.0f bytes", e.ReceivedBytes)})
				}
			}
		}
	})
}

// sessionOf finds the session of a frame, of a worker that goes by such an id, or of a tab just closed.
func (b *Browser) sessionOf(id proto.FrameID) *Session {
	for _, s := range b.sessions {
		if s.frames[id] != nil {
			return s
		}
	}
	for _, t := range b.targets {
		if string(t.id) == string(id) {
			return t.session
		}
	}
	return nil
}

func (s *Session) addTab(t *attached, info *target.Info) {
	tab := &Tab{session: s, target: t, interrupted: make(chan struct{})}
	t.tab = tab
	tab.main = t.frame(proto.FrameID(t.id), "")
	tab.main.url = "about:blank"
	if at := slices.IndexFunc(s.tabs, func(other *Tab) bool { return other.target.id == info.OpenerID }); at >= 0 {
		tab.opener, tab.popup = s.tabs[at], info.CanAccessOpener
		tab.load.requested = time.Now() // its first page may be on its way
	}
	s.tabs = append(s.tabs, tab)
	if s.current == nil {
		s.current = tab
		return
	}
	s.log(Event{Kind: TabOpened, Tab: tab, URL: info.URL})
	s.human.opened(tab)
}

func (s *Session) removeTab(tab *Tab) {
	tab.closed, tab.dialog = true, nil
	tab.interrupt()
	s.human.closed(tab)
	s.tabs = slices.DeleteFunc(s.tabs, func(other *Tab) bool { return other == tab })
	for _, child := range slices.Clone(tab.main.children) {
		s.dropFrame(child)
	}
	s.log(Event{Kind: TabClosed, Tab: tab})
	if s.current == tab && tab.opener != nil && !tab.opener.closed {
		s.current = tab.opener
	} else if s.current == tab && len(s.tabs) > 0 {
		s.current = s.tabs[len(s.tabs)-1]
	}
}

func (t *Tab) interrupt() {
	close(t.interrupted)
	t.interrupted = make(chan struct{})
}

// obstacle is why the tab's page cannot be asked anything now. The lock is held.
func (t *Tab) obstacle() error {
	switch {
	case t.closed:
		return ErrTabClosed
	case t.crashed:
		return ErrCrashed
	case t.blockingDialog() != nil:
		return t.blockingDialog()
	case t.load.fetching:
		return errLoading // Chrome holds messages back until the new document is there
	}
	return nil
}

// blockingDialog is the tab's own dialog, or that of a tab whose process it may share.
func (t *Tab) blockingDialog() *Dialog {
	for _, other := range t.session.tabs {
		if other.dialog != nil && (other == t || other.opener == t || t.opener == other) {
			return other.dialog
		}
	}
	return nil
}

func (t *Tab) closeDialog(accepted bool) {
	if t.dialog.Type == "beforeunload" && !accepted {
		t.load.requested, t.load.fetching = time.Time{}, false
	} else if t.dialog.Type == "beforeunload" {
		t.load.requested = time.Now()
	}
	t.dialog = nil
}

// stopScripts ends whatever script is running in the tab, so that a page in an endless loop can be left.
func (t *Tab) stopScripts() {
	defer t.session.lock()()
	for _, attached := range t.session.browser.targets {
		if attached.tab == t && attached.hasDocuments() {
			cdp.Send(attached.wire, runtime.TerminateExecution, proto.Empty{})
		}
	}
}

// URL is the tab's address.
func (t *Tab) URL() string {
	defer t.session.lock()()
	return t.main.url
}

// Closed reports whether the tab has gone.
func (t *Tab) Closed() bool {
	defer t.session.lock()()
	return t.closed
}

// Tabs returns the open tabs, oldest first.
func (s *Session) Tabs() []*Tab {
	defer s.lock()()
	return slices.Clone(s.tabs)
}

// Current returns the tab that everything acts on. When it closes, its opener takes over.
func (s *Session) Current() *Tab {
	defer s.lock()()
	return s.current
}

// Select makes a tab the current one.
func (s *Session) Select(tab *Tab) {
	defer s.lock()()
	if s.current != tab {
		s.current = tab
		cdp.Send(tab.target.wire, page.BringToFront, proto.Empty{})
	}
}

// NewTab opens a blank tab and selects it.
func (s *Session) NewTab(ctx context.Context) (*Tab, error) {
	params := target.CreateTargetParams{URL: "about:blank", BrowserContextID: s.id}
	if !s.browser.options.Headless && s.Current() == nil {
		const toolbars = 140
		params.NewWindow, params.Width, params.Height = new(true), int64(s.Environment.Width), int64(s.Environment.Height+toolbars)
	}
	created, err := cdp.Call(ctx, s.browser.root, target.CreateTarget, params)
	if err != nil {
		return nil, s.browser.explain(err)
	}
	var tab *Tab
	if !s.until(ctx, loadLimit, func() bool {
		at := slices.IndexFunc(s.tabs, func(t *Tab) bool { return t.target.id == created.TargetID && t.main.world != nil })
		if at >= 0 {
			tab, s.current = s.tabs[at], s.tabs[at]
		}
		return at >= 0
	}) {
		return nil, s.cause(ctx, errors.New("the new tab did not open"))
	}
	return tab, nil
}

// CloseTab closes a tab, without asking its page.
func (s *Session) CloseTab(ctx context.Context, tab *Tab) error {
	cdp.Send(s.browser.root, target.CloseTarget, target.CloseTargetParams{TargetID: tab.target.id})
	if !s.until(ctx, callLimit, func() bool { return tab.closed }) {
		return s.cause(ctx, errors.New("the tab did not close"))
	}
	return nil
}

// Dialog returns the open dialog, first that which blocks the current tab, or nil.
func (s *Session) Dialog() *Dialog {
	defer s.lock()()
	if dialog := s.current.blockingDialog(); dialog != nil {
		return dialog
	}
	for _, tab := range s.tabs {
		if tab.dialog != nil {
			return tab.dialog
		}
	}
	return nil
}

// Answer closes a dialog. A nil text leaves a prompt's default.
func (s *Session) Answer(ctx context.Context, dialog *Dialog, accept bool, text *string) error {
	params := page.HandleJavaScriptDialogParams{Accept: accept, PromptText: dialog.defaultText}
	if text != nil {
		params.PromptText = *text
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	if _, err := cdp.Call(ctx, dialog.from.wire, page.HandleJavaScriptDialog, params); err != nil {
		return s.browser.explain(err)
	}
	tab := dialog.from.tab
	s.until(ctx, callLimit, func() bool { return tab.dialog != dialog })
	return nil
}
