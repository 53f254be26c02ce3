package page

import (
	"context"
	"fmt"

	"github.com/chromedp/cdproto/browser"
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"

	"edgepilot/session/internal/cdp"
)

// Chooser is a file chooser that a page asked for, and that was not shown.
type Chooser struct {
	// Single is set for one that takes only one file.
	Single bool

	from  *Target
	input proto.BackendNodeID
}

// ShowChoosers lets file choosers open, for a person, or keeps them for TakeChooser.
func (c *Context) ShowChoosers(show bool) {
	defer c.lock()()
	c.showChoosers = show
	for t := range c.targets {
		if t.hasDocuments() {
			t.interceptChoosers()
		}
	}
}

func (t *Target) interceptChoosers() {
	cdp.Send(t.Wire, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: !t.pages.showChoosers})
}

// ChooserOpened takes a page's request for a file.
func (t *Target) ChooserOpened(e *page.EventFileChooserOpened) {
	defer t.pages.change()()
	t.tab.chooser = &Chooser{Single: e.Mode == "selectSingle", from: t, input: e.BackendNodeID}
	t.pages.log(Event{Kind: ChooserOpen, Tab: t.tab})
}

// TakeChooser returns the chooser that has opened since the last call, or nil.
func (t *Tab) TakeChooser() *Chooser {
	defer t.pages.lock()()
	opened := t.chooser
	t.chooser = nil
	return opened
}

// Choose gives the chooser its files.
func (c *Chooser) Choose(ctx context.Context, paths []string) error {
	set := c.from.Wire.Start(dom.SetFileInputFiles.Method, dom.SetFileInputFilesParams{Files: paths, BackendNodeID: c.input})
	return c.from.tab.await(ctx, set, nil, c.from.tab.pages.busyLimit(), func() error { return nil })
}

// DownloadBegins takes the start of a download.
func (c *Context) DownloadBegins(e *browser.EventDownloadWillBegin) {
	defer c.change()()
	c.downloads[e.GUID] = e.SuggestedFilename
	c.log(Event{Kind: Downloading, Text: e.SuggestedFilename, URL: e.URL, File: e.GUID})
}

// DownloadProgress takes the progress of any context's download, and reports whether one of this context's has ended.
func (c *Context) DownloadProgress(e *browser.EventDownloadProgress) bool {
	if e.State == "inProgress" {
		return false
	}
	defer c.change()()
	name, ours := c.downloads[e.GUID]
	if ours && e.State == "completed" {
		c.log(Event{Kind: Downloaded, Text: name, File: e.GUID, Detail: fmt.Sprintf("%.0f bytes", e.ReceivedBytes)})
	}
	delete(c.downloads, e.GUID)
	return ours
}

// AsksForFile reports whether a chooser has yet to be answered.
func (t *Tab) AsksForFile() bool {
	defer t.pages.lock()()
	return t.chooser != nil
}
