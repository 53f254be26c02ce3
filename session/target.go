package session

import (
	"context"
	"slices"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/cdproto/target"

	"edgepilot/session/internal/cdp"
)

// attached is a target of one of our sessions: a tab, a cross-site frame or a worker.
type attached struct {
	wire     cdp.Session
	id       target.ID
	kind     string
	session  *Session
	tab      *Tab                    // nil for a shared or service worker
	standing map[string]*cdp.Pending // the replies that name its standing scripts
}

// frame is a document's place in a tab.
type frame struct {
	id       proto.FrameID
	tab      *Tab
	parent   *frame
	children []*frame
	target   *attached
	url      string
	world    *world // nil between documents
	owner    Node   // its element in the parent, once that has been asked for
	backend  proto.BackendNodeID
}

func init() {
	onBrowser("Target.attachedToTarget", (*Browser).onAttached)
	onBrowser("Target.detachedFromTarget", (*Browser).onDetached)
	on("Inspector.targetCrashed", func(t *attached, _ *inspector.EventTargetCrashed) {
		if t.kind == "page" {
			t.tab.crashed = true
			t.leaveDocuments(func(*world) bool { return true })
			t.session.abandonRequests(func(r *request) bool { return r.from == t })
			t.tab.interrupt()
		}
	})
	on("Page.frameAttached", func(t *attached, e *page.EventFrameAttached) { t.frame(e.FrameID, e.ParentFrameID) })
	on("Page.frameDetached", func(t *attached, e *page.EventFrameDetached) {
		if f := t.session.frames[e.FrameID]; f != nil && e.Reason != "swap" { // a swap moves it to another process
			t.session.dropFrame(f)
		}
	})
}

func (b *Browser) onAttached(parent *attached, e *target.EventAttachedToTarget) {
	info := e.TargetInfo
	t := &attached{wire: cdp.Session{Conn: b.root.Conn, ID: string(e.SessionID)}, id: info.TargetID, kind: info.Type,
		session: b.sessions[info.BrowserContextID], standing: map[string]*cdp.Pending{}}
	if parent != nil {
		t.session, t.tab = parent.session, parent.tab
	}
	if t.session == nil || info.Subtype == "prerender" {
		// One of the tabs of a browser that was already running.
		cdp.Send(t.wire, runtime.RunIfWaitingForDebugger, proto.Empty{})
		cdp.Send(b.root, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: e.SessionID})
		return
	}
	b.targets[t.wire.ID] = t
	switch t.kind {
	case "page":
		t.session.addTab(t, info)
	case "iframe":
		t.frame(proto.FrameID(t.id), info.ParentFrameID).target = t
	}
	t.setUp()
	t.session.wake()
}

func (t *attached) hasDocuments() bool { return t.kind == "page" || t.kind == "iframe" }

func (t *attached) setUp() {
	s, wire := t.session, t.wire
	options := s.browser.options
	cdp.Send(wire, network.Enable, network.EnableParams{MaxTotalBufferSize: new(int64(bufferSize)), MaxResourceBufferSize: new(int64(maxBody))})
	// Durable bodies outlive the navigation that follows them.
	cdp.Send(wire, network.ConfigureDurableMessages, network.ConfigureDurableMessagesParams{MaxTotalBufferSize: new(int64(bufferSize)), MaxResourceBufferSize: new(int64(maxBody))})
	cdp.Send(wire, runtime.Enable, proto.Empty{})
	wire.Send("Runtime.setAsyncCallStackDepth", map[string]int{"maxDepth": 4}) // shows which calls come from timers
	cdp.Send(wire, target.SetAutoAttach, autoAttach("iframe", "worker"))
	if t.hasDocuments() {
		cdp.Send(wire, page.Enable, page.EnableParams{})
		cdp.Send(wire, runtime.AddBinding, runtime.AddBindingParams{Name: bindingName, ExecutionContextName: worldName})
		t.install("", worldSource(options.TestIDAttribute))
		for name, source := range s.standing {
			t.install(name, source)
		}
		cdp.Send(wire, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: s.human == nil})
		t.emulate()
		if options.IgnoreHTTPSErrors {
			cdp.Send(wire, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
		}
	}
	cdp.Send(wire, runtime.RunIfWaitingForDebugger, proto.Empty{})
}

func (t *attached) emulate() {
	wanted, native := t.session.Environment, t.session.browser.native
	if wanted.TimeZone != "" && (native == nil || native.TimeZone != wanted.TimeZone) {
		cdp.Send(t.wire, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: wanted.TimeZone})
	}
	if wanted.Locale != "" && (native == nil || native.Locale != wanted.Locale) {
		cdp.Send(t.wire, emulation.SetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: wanted.Locale})
		cdp.Send(t.wire, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: t.session.browser.userAgent, AcceptLanguage: wanted.Locale})
	}
	if t.kind == "page" {
		// A tab behind another stops painting, and nothing that waits for a frame would end.
		cdp.Send(t.wire, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
		if t.tab.opener == nil || t.session.browser.options.Headless {
			cdp.Send(t.wire, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: int64(wanted.Width), Height: int64(wanted.Height), DeviceScaleFactor: 1})
		}
	}
}

// install runs a script in our world of the target's documents, present and future.
func (t *attached) install(name, source string) {
	t.standing[name] = t.wire.Start(page.AddScriptToEvaluateOnNewDocument.Method,
		page.AddScriptToEvaluateOnNewDocumentParams{Source: source, WorldName: worldName, RunImmediately: new(true)})
}

// stand makes a script run in every document of the session until it is dismissed. The lock is held.
func (s *Session) stand(name, source string) {
	s.standing[name] = source
	for _, t := range s.browser.targets {
		if t.session == s && t.hasDocuments() {
			t.install(name, source)
		}
	}
}

// dismiss keeps a standing script out of future documents. The lock is held.
func (s *Session) dismiss(name string) {
	delete(s.standing, name)
	for _, t := range s.browser.targets {
		installed := t.standing[name]
		if t.session != s || installed == nil {
			continue
		}
		delete(t.standing, name)
		s.browser.background(callLimit, func(ctx context.Context) {
			var script page.AddScriptToEvaluateOnNewDocumentResult
			if installed.Wait(ctx, &script) == nil {
				cdp.Send(t.wire, page.RemoveScriptToEvaluateOnNewDocument, page.RemoveScriptToEvaluateOnNewDocumentParams(script))
			}
		})
	}
}

func (b *Browser) onDetached(_ *attached, e *target.EventDetachedFromTarget) {
	t := b.targets[string(e.SessionID)]
	if t == nil {
		return
	}
	delete(b.targets, t.wire.ID)
	s := t.session
	s.abandonRequests(func(r *request) bool { return r.from == t })
	for _, f := range s.frames {
		if f.world != nil && f.world.target == t {
			f.leaveDocument()
		}
	}
	if t.kind == "page" {
		s.removeTab(t.tab)
	}
	s.wake()
}

// frame returns the session's frame with this id, which it adds if it is new.
func (t *attached) frame(id, parentID proto.FrameID) *frame {
	s := t.session
	f := s.frames[id]
	if f == nil {
		f = &frame{id: id, tab: t.tab, target: t}
		s.frames[id] = f
	}
	if parent := s.frames[parentID]; f.parent == nil && parent != nil && parent != f {
		f.parent, parent.children = parent, append(parent.children, f)
	}
	return f
}

func (s *Session) dropFrame(f *frame) {
	for _, child := range slices.Clone(f.children) {
		s.dropFrame(child)
	}
	f.leaveDocument()
	delete(s.frames, f.id)
	if f.parent != nil {
		f.parent.children = slices.DeleteFunc(f.parent.children, func(other *frame) bool { return other == f })
	}
}

// documents returns the current tab's documents, parents first.
func (s *Session) documents() ([]*world, error) {
	defer s.lock()()
	tab := s.current
	if err := tab.obstacle(); err != nil {
		return nil, err
	}
	if tab.main.world == nil {
		return nil, errLoading
	}
	var worlds []*world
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
