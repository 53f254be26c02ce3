package page

import (
	"context"
	"errors"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"edgepilot/session/internal/cdp"
	"edgepilot/session/times"
)

// Tab is a page of a session.
type Tab struct {
	pages   *Context
	target  *Target
	main    *frame
	opener  *Tab
	popup   bool // it can reach its opener
	load    load
	dialog  *Dialog
	chooser *Chooser
	closed  bool
	crashed bool
	aside   bool
	// interrupted is closed, and renewed, whenever something may keep a call in flight from ever returning.
	interrupted chan struct{}
}

// The failures of a tab as a whole.
var (
	ErrTabClosed = errors.New("the tab is closed")
	ErrCrashed   = errors.New("the tab crashed")
)

var errHung = errors.New("the page does not answer: a script of its own may be in an endless loop. That script was stopped. " +
	"If it only needs longer, raise --timeout")

// Allow lets the pages work for at least so long from now on before they count as hung.
func (c *Context) Allow(work time.Duration) {
	defer c.lock()()
	c.allowed = max(c.allowed, work)
}

func (c *Context) busyLimit() time.Duration {
	defer c.lock()()
	return max(c.allowed, times.Busy)
}

func (c *Context) addTab(t *Target, info *target.Info) (opened *Tab) {
	tab := &Tab{pages: c, target: t, aside: c.opensAside && info.OpenerID == "", interrupted: make(chan struct{})}
	t.tab = tab
	tab.main = t.frame(proto.FrameID(t.id), "")
	tab.main.url = "about:blank"
	if opener := c.tabByID(info.OpenerID); opener != nil {
		tab.opener, tab.popup = opener, info.CanAccessOpener
		tab.load.requested = time.Now() // its first page may be on its way
	}
	c.tabs = append(c.tabs, tab)
	if c.current == nil {
		c.follow(tab)
		return nil
	}
	c.log(Event{Kind: TabOpened, Tab: tab, URL: info.URL})
	return tab
}

func (c *Context) tabByID(id target.ID) *Tab {
	for _, tab := range c.tabs {
		if tab.target.id == id {
			return tab
		}
	}
	return nil
}

func (c *Context) removeTab(tab *Tab) {
	tab.closed, tab.dialog = true, nil
	tab.interrupt()
	c.tabs = slices.DeleteFunc(c.tabs, func(other *Tab) bool { return other == tab })
	c.dropChildren(tab.main)
	c.log(Event{Kind: TabClosed, Tab: tab})
	switch left := c.tabsOf(tab.target.user); {
	case c.current != tab:
	case tab.opener != nil && !tab.opener.closed:
		c.follow(tab.opener)
	case len(left) > 0:
		c.follow(left[len(left)-1])
	}
}

func (t *Tab) interrupt() {
	close(t.interrupted)
	t.interrupted = make(chan struct{})
}

// obstacle is why the tab's page cannot be asked anything now.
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

// await waits for a reply, for as long as obstacle, which runs under the lock, finds nothing in its way.
func (t *Tab) await(ctx context.Context, pending *cdp.Pending, result any, limit time.Duration, obstacle func() error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(limit, func() { cancel(errHung) })
	defer timer.Stop()
	go func() {
		for {
			unlock := t.pages.lock()
			err, interrupted := obstacle(), t.interrupted
			unlock()
			if err != nil {
				cancel(err)
			}
			select {
			case <-interrupted:
			case <-t.pages.Life.Done():
				cancel(context.Cause(t.pages.Life))
				return
			case <-ctx.Done():
				return
			}
		}
	}()
	return pending.Wait(ctx, result)
}

// Input sends events together and waits for the last. A dialog that opens or a tab that closes is what the input did,
// not a failure.
func (t *Tab) Input(ctx context.Context, method string, events ...any) error {
	var last *cdp.Pending
	for _, event := range events {
		last = t.target.Wire.Start(method, event)
	}
	err := t.await(ctx, last, nil, t.pages.busyLimit(), func() error {
		if err := t.obstacle(); !errors.Is(err, errLoading) {
			return err
		}
		return nil
	})
	_, refused := errors.AsType[*cdp.Error](err)
	switch {
	case IsDialog(err) || errors.Is(err, ErrTabClosed):
		return nil
	case refused && t.pages.Until(ctx, times.Closing, t.Closed):
		return nil
	case errors.Is(err, errHung):
		t.stopScripts()
	}
	return err
}

// stopScripts ends whatever script is running in the tab, so that a page in an endless loop can be left.
func (t *Tab) stopScripts() {
	defer t.pages.lock()()
	for part := range t.pages.targets {
		if part.tab == t && part.hasDocuments() {
			cdp.Send(part.Wire, runtime.TerminateExecution, proto.Empty{})
		}
	}
}

// Wire is the connection to the tab's target.
func (t *Tab) Wire() cdp.Session { return t.target.Wire }

// Opened reports whether another tab opened this one, and whether it is a popup, which can reach its opener.
func (t *Tab) Opened() (byTab, popup bool) { return t.opener != nil, t.popup }

// URL is the tab's address.
func (t *Tab) URL() string {
	defer t.pages.lock()()
	return t.main.url
}

// Closed reports whether the tab has gone.
func (t *Tab) Closed() bool {
	defer t.pages.lock()()
	return t.closed
}

// Tabs returns the current user's open tabs, oldest first.
func (c *Context) Tabs() []*Tab {
	defer c.lock()()
	return c.tabsOf(c.user)
}

func (c *Context) tabsOf(user *User) []*Tab {
	return slices.DeleteFunc(slices.Clone(c.tabs), func(tab *Tab) bool { return tab.target.user != user })
}

// Current returns the tab that everything acts on.
func (c *Context) Current() *Tab {
	defer c.lock()()
	return c.current
}

// Follow makes an open tab the current one, and reports whether that is a change.
func (c *Context) Follow(tab *Tab) bool {
	defer c.lock()()
	changes := c.current != tab && !tab.closed
	if changes {
		c.follow(tab)
	}
	return changes
}

func (c *Context) follow(tab *Tab) {
	c.current, c.user = tab, tab.target.user
	c.user.tab = tab
}

// BringToFront shows the tab.
func (t *Tab) BringToFront() { cdp.Send(t.target.Wire, page.BringToFront, proto.Empty{}) }

// NewTab opens a blank tab and selects it.
func (c *Context) NewTab(ctx context.Context) (*Tab, error) {
	params := target.CreateTargetParams{URL: "about:blank", BrowserContextID: c.User().ID}
	if !c.Headless && len(c.Tabs()) == 0 {
		const toolbars = 140
		params.NewWindow, params.Width, params.Height = new(true), int64(c.Emulated.Width), int64(c.Emulated.Height+toolbars)
	}
	created, err := cdp.Call(ctx, c.Root, target.CreateTarget, params)
	if err != nil {
		return nil, err
	}
	var tab *Tab
	if !c.Until(ctx, times.Load, func() bool {
		defer c.lock()()
		tab = c.tabByID(created.TargetID)
		return tab != nil && tab.main.world != nil
	}) {
		return nil, c.Cause(ctx, errors.New("the new tab did not open"))
	}
	c.Follow(tab)
	return tab, nil
}

// CloseTab closes a tab, without asking its page.
func (c *Context) CloseTab(ctx context.Context, tab *Tab) error {
	cdp.Send(c.Root, target.CloseTarget, target.CloseTargetParams{TargetID: tab.target.id})
	if !c.Until(ctx, times.Call, tab.Closed) {
		return c.Cause(ctx, errors.New("the tab did not close"))
	}
	return nil
}
