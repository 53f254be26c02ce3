package page

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/page"

	"edgepilot/session/internal/cdp"
	"edgepilot/session/times"
)

// Dialog is an open alert, confirm, prompt or beforeunload dialog. It blocks its page, so it is also
// the error of whatever was tried there.
type Dialog struct {
	Type    string
	Message string

	from        *Target
	defaultText string
}

func (d *Dialog) Error() string {
	return fmt.Sprintf("a dialog is open (%s %q): answer it with the dialog tool", d.Type, d.Message)
}

// IsDialog reports whether an error is that a dialog is open.
func IsDialog(err error) bool {
	_, is := errors.AsType[*Dialog](err)
	return is
}

// DialogOpening takes a new dialog.
func (t *Target) DialogOpening(e *page.EventJavascriptDialogOpening) {
	defer t.pages.change()()
	if t.tab.dialog != nil {
		return
	}
	t.tab.dialog = &Dialog{Type: string(e.Type), Message: e.Message, from: t, defaultText: e.DefaultPrompt}
	t.pages.log(Event{Kind: DialogOpened, Tab: t.tab, Text: e.Message, Detail: string(e.Type)})
	for _, tab := range t.pages.tabs {
		tab.interrupt()
	}
}

// DialogClosed takes the end of a dialog, and returns the one that was open, if any, with its tab.
func (t *Target) DialogClosed(accepted bool) (*Dialog, *Tab) {
	defer t.pages.change()()
	tab, open := t.tab, t.tab.dialog
	switch {
	case open == nil || open.Type != "beforeunload":
	case accepted:
		tab.load.requested = time.Now()
	default:
		tab.load.requested, tab.load.fetching = time.Time{}, false
	}
	tab.dialog = nil
	return open, tab
}

// blockingDialog is the tab's own dialog, or that of a tab whose process it may share.
func (t *Tab) blockingDialog() *Dialog {
	for _, other := range t.pages.tabs {
		if other.dialog != nil && (other == t || other.opener == t || t.opener == other) {
			return other.dialog
		}
	}
	return nil
}

// Dialog returns an open dialog or nil, and whether it blocks the current tab.
func (c *Context) Dialog() (dialog *Dialog, blocking bool) {
	defer c.lock()()
	if dialog := c.current.blockingDialog(); dialog != nil {
		return dialog, true
	}
	for _, tab := range c.tabs {
		if tab.dialog != nil {
			return tab.dialog, false
		}
	}
	return nil, false
}

// Answer closes a dialog. A nil text leaves a prompt's default.
func (c *Context) Answer(ctx context.Context, dialog *Dialog, accept bool, text *string) error {
	params := page.HandleJavaScriptDialogParams{Accept: accept, PromptText: dialog.defaultText}
	if text != nil {
		params.PromptText = *text
	}
	ctx, cancel := context.WithTimeout(ctx, times.Call)
	defer cancel()
	if _, err := cdp.Call(ctx, dialog.from.Wire, page.HandleJavaScriptDialog, params); err != nil {
		return err
	}
	c.Until(ctx, times.Call, func() bool {
		defer c.lock()()
		return dialog.from.tab.dialog != dialog
	})
	return nil
}
