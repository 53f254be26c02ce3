package page

import (
	"context"
	"slices"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/cdproto/target"

	"edgepilot/session/internal/cdp"
	"edgepilot/session/times"
)

// Target is what Chrome attaches to: a tab, a cross-site frame or a worker. Its methods take its events.
type Target struct {
	Wire cdp.Session

	id       target.ID
	kind     string
	pages    *Context
	user     *User
	tab      *Tab                    // nil for a shared or service worker
	standing map[string]*cdp.Pending // the replies that name its standing scripts
}

// frame is a document's place in a tab.
type frame struct {
	loads    int64 // when an inner frame's load began, or 0 while it has none
	id       proto.FrameID
	tab      *Tab
	parent   *frame
	children []*frame
	url      string
	world    *World // nil between documents
	owner    Node   // its element in the parent, once that has been asked for
	backend  proto.BackendNodeID
}

// AutoAttach has each new target of these types wait until it has been set up, so that its first request is seen.
func AutoAttach(wire cdp.Session, types ...string) {
	params := target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true)}
	for _, kind := range types {
		params.Filter = append(params.Filter, target.FilterEntry{Type: kind})
	}
	cdp.Send(wire, target.SetAutoAttach, params)
}

// Attach sets up a new target, which then waits for Resume. opened is the tab that it is, unless that is the first.
func (c *Context) Attach(wire cdp.Session, parent *Target, info *target.Info) (t *Target, opened *Tab) {
	defer c.change()()
	t = &Target{Wire: wire, id: info.TargetID, kind: info.Type, pages: c, standing: map[string]*cdp.Pending{}}
	if at := slices.IndexFunc(c.users, func(u *User) bool { return u.ID == info.BrowserContextID }); parent != nil {
		t.tab, t.user = parent.tab, parent.user
	} else {
		t.user = c.users[max(at, 0)]
	}
	c.targets[t] = true
	switch t.kind {
	case "page":
		opened = c.addTab(t, info)
	case "iframe":
		t.frame(proto.FrameID(t.id), info.ParentFrameID)
	}
	t.setUp()
	return t, opened
}

// Resume lets a target start.
func Resume(wire cdp.Session) { cdp.Send(wire, runtime.RunIfWaitingForDebugger, proto.Empty{}) }

// IsServiceWorker reports whether the target is one.
func (t *Target) IsServiceWorker() bool { return t.kind == "service_worker" }

// OwnTab returns the tab that the target is, or nil for a frame or worker.
func (t *Target) OwnTab() *Tab {
	if t.kind != "page" {
		return nil
	}
	return t.tab
}

// tabOf returns the target's tab if this is its main frame, or else nil.
func (t *Target) tabOf(id proto.FrameID) *Tab {
	if t.tab == nil || t.tab.main.id != id {
		return nil
	}
	return t.tab
}

func (t *Target) hasDocuments() bool { return t.kind == "page" || t.kind == "iframe" }

func (t *Target) setUp() {
	c, wire := t.pages, t.Wire
	cdp.Send(wire, runtime.Enable, proto.Empty{})
	wire.Send("Runtime.setAsyncCallStackDepth", map[string]int{"maxDepth": 4}) // shows which calls come from timers
	AutoAttach(wire, "iframe", "worker")
	if !t.hasDocuments() {
		t.prepareOwnWorld()
		return
	}
	cdp.Send(wire, page.Enable, page.EnableParams{})
	cdp.Send(wire, log.Enable, proto.Empty{})
	t.prepareOwnWorld()
	cdp.Send(wire, runtime.AddBinding, runtime.AddBindingParams{Name: bindingName, ExecutionContextName: worldName})
	t.install("", worldSource(c.TestIDAttribute))
	for _, scripts := range []map[string]string{c.standing, t.user.seeds} {
		for name, source := range scripts {
			t.install(name, source)
		}
	}
	t.interceptChoosers()
	t.emulate()
	if c.IgnoreHTTPSErrors {
		cdp.Send(wire, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	}
}

// install runs a script in our world of the target's documents, present and future.
func (t *Target) install(name, source string) {
	t.standing[name] = t.Wire.Start(page.AddScriptToEvaluateOnNewDocument.Method,
		page.AddScriptToEvaluateOnNewDocumentParams{Source: source, WorldName: worldName, RunImmediately: new(true)})
}

// Install makes a script run in every document of the context until it is uninstalled.
func (c *Context) Install(name, source string) {
	defer c.lock()()
	c.standing[name] = source
	for t := range c.targets {
		if t.hasDocuments() {
			t.install(name, source)
		}
	}
}

// Uninstall keeps a script out of future documents.
func (c *Context) Uninstall(name string) {
	defer c.lock()()
	c.uninstall(name)
}

func (c *Context) uninstall(name string) {
	delete(c.standing, name)
	for t := range c.targets {
		installed := t.standing[name]
		if installed == nil {
			continue
		}
		delete(t.standing, name)
		c.Workers.Start(times.Call, func(ctx context.Context) {
			var script page.AddScriptToEvaluateOnNewDocumentResult
			if installed.Wait(ctx, &script) == nil {
				cdp.Send(t.Wire, page.RemoveScriptToEvaluateOnNewDocument, page.RemoveScriptToEvaluateOnNewDocumentParams(script))
			}
		})
	}
}

// Detached takes the end of a target.
func (t *Target) Detached() {
	defer t.pages.change()()
	delete(t.pages.targets, t)
	t.leaveDocuments("")
	if t.kind == "page" {
		t.pages.removeTab(t.tab)
	}
}

// Crashed takes the crash of a tab's process.
func (t *Tab) Crashed() {
	defer t.pages.change()()
	t.crashed = true
	t.target.leaveDocuments("")
	t.interrupt()
}

// FrameAttached takes a new frame.
func (t *Target) FrameAttached(e *page.EventFrameAttached) {
	defer t.pages.change()()
	t.frame(e.FrameID, e.ParentFrameID)
}

// FrameDetached takes the end of a frame.
func (t *Target) FrameDetached(e *page.EventFrameDetached) {
	defer t.pages.change()()
	if f := t.pages.frames[e.FrameID]; f != nil && e.Reason != "swap" { // a swap moves it to another process
		t.pages.dropFrame(f)
	}
}

// frame returns the context's frame with this id, which it adds if it is new.
func (t *Target) frame(id, parentID proto.FrameID) *frame {
	frames := t.pages.frames
	f := frames[id]
	if f == nil {
		f = &frame{id: id, tab: t.tab}
		frames[id] = f
	}
	if parent := frames[parentID]; f.parent == nil && parent != nil && parent != f {
		f.parent, parent.children = parent, append(parent.children, f)
	}
	return f
}

func (c *Context) dropFrame(f *frame) {
	c.dropChildren(f)
	f.leaveDocument()
	delete(c.frames, f.id)
	if f.parent != nil {
		f.parent.children = slices.DeleteFunc(f.parent.children, func(other *frame) bool { return other == f })
	}
}

func (c *Context) dropChildren(f *frame) {
	for _, child := range slices.Clone(f.children) {
		c.dropFrame(child)
	}
}

// Has reports whether an id is that of one of the context's frames or workers, or of a tab just closed.
func (c *Context) Has(id proto.FrameID) bool {
	defer c.lock()()
	for t := range c.targets {
		if string(t.id) == string(id) {
			return true
		}
	}
	return c.frames[id] != nil
}

// Documents returns the current tab's documents, parents first.
func (c *Context) Documents() ([]*World, error) {
	defer c.lock()()
	tab := c.current
	if err := tab.obstacle(); err != nil {
		return nil, err
	}
	if tab.main.world == nil {
		return nil, errLoading
	}
	var worlds []*World
	var visit func(*frame)
	visit = func(f *frame) {
		if f.world != nil {
			worlds = append(worlds, f.world)
			for _, child := range f.children {
				visit(child)
			}
		}
	}
	visit(tab.main)
	return worlds, nil
}

// CallTop runs a function of scripts/main.js in the current tab's top document.
func (c *Context) CallTop(ctx context.Context, result any, name string, args ...any) error {
	worlds, err := c.Documents()
	if err != nil {
		return err
	}
	return worlds[0].Call(ctx, result, name, args...)
}

// TellAll runs a function of scripts/main.js in the documents of all tabs without waiting for it, and returns them.
func (c *Context) TellAll(name string, args ...any) (worlds []*World) {
	defer c.lock()()
	for _, f := range c.frames {
		if f.world != nil {
			f.world.Tell(name, args...)
			worlds = append(worlds, f.world)
		}
	}
	return worlds
}

// IsSingle reports whether the context has one document, and no worker.
func (c *Context) IsSingle() bool {
	defer c.lock()()
	return len(c.targets) == 1 && len(c.frames) == 1
}
