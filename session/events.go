package session

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/chromedp/cdproto/browser"
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/page"
	"edgepilot/session/internal/traffic"
)

// Events are handled on the connection's reader, in order with replies, so nothing here waits for a reply.

// source is a target of one of our sessions.
type source struct {
	*Session
	target *page.Target
}

func (s source) network() traffic.Source {
	return traffic.Source{Wire: s.target.Wire, User: s.target.User().Name, ServiceWorker: s.target.IsServiceWorker()}
}

type handler func(b *Browser, from source, params []byte)

var handlers = map[string]handler{
	"Target.attachedToTarget":   onBrowser((*Browser).attached),
	"Target.detachedFromTarget": onBrowser((*Browser).detached),
	"Fetch.requestPaused":       onBrowser((*Browser).held),
	"Fetch.authRequired":        onBrowser((*Browser).challenged),
	"Browser.downloadWillBegin": onBrowser((*Browser).downloadBegins),
	"Browser.downloadProgress":  onBrowser((*Browser).downloadProgress),
	"Inspector.targetCrashed":   on(source.crashed),

	"Page.frameAttached":            onTarget((*page.Target).FrameAttached),
	"Page.frameDetached":            onTarget((*page.Target).FrameDetached),
	"Page.frameRequestedNavigation": onTab((*page.Tab).NavigationRequested),
	"Page.frameStartedNavigating":   on(source.navigating),
	"Page.frameNavigated":           on(source.arrived),
	"Page.navigatedWithinDocument":  on(source.moved),
	"Page.domContentEventFired":     onTab((*page.Tab).Parsed),
	"Page.loadEventFired":           onTab((*page.Tab).Loaded),
	"Page.frameStoppedLoading":      on(source.stoppedLoading),
	"Page.javascriptDialogOpening":  onTarget((*page.Target).DialogOpening),
	"Page.javascriptDialogClosed":   on(source.dialogClosed),
	"Page.fileChooserOpened":        onTarget((*page.Target).ChooserOpened),
	"Input.dragIntercepted":         on(source.dragBegan),

	"Runtime.executionContextCreated":   onTarget((*page.Target).WorldCreated),
	"Runtime.executionContextDestroyed": onTarget((*page.Target).WorldsGone),
	"Runtime.executionContextsCleared":  onTarget((*page.Target).WorldsGone),
	"Runtime.consoleAPICalled":          onTarget((*page.Target).Logged),
	"Runtime.exceptionThrown":           onTarget((*page.Target).Threw),
	"Log.entryAdded":                    onTarget((*page.Target).Complained),
	"Runtime.bindingCalled":             on(source.told),

	"Network.requestWillBeSent":          onTraffic((*traffic.Log).Sent),
	"Network.requestWillBeSentExtraInfo": onTraffic((*traffic.Log).Headers),
	"Network.responseReceivedExtraInfo":  onTraffic((*traffic.Log).Headers),
	"Network.responseReceived":           on(source.answered),
	"Network.dataReceived":               onTraffic((*traffic.Log).Received),
	"Network.loadingFinished":            onTraffic((*traffic.Log).Finished),
	"Network.loadingFailed":              on(source.failed),
	"Network.webSocketCreated":           onTraffic((*traffic.Log).SocketCreated),
	"Network.webSocketClosed":            onTraffic((*traffic.Log).SocketClosed),
	"Network.webSocketFrameSent":         onTraffic((*traffic.Log).MessageSent),
	"Network.webSocketFrameReceived":     onTraffic((*traffic.Log).MessageReceived),
	"Network.eventSourceMessageReceived": onTraffic((*traffic.Log).StreamEvent),
}

func (b *Browser) handle(attachment, method string, params []byte) {
	handle := handlers[method]
	if handle == nil {
		return
	}
	b.mu.Lock()
	from, ours := b.sources[attachment]
	b.mu.Unlock()
	if ours || attachment == "" {
		handle(b, from, params)
	}
}

// onBrowser is for an event that need not come from one of our targets.
func onBrowser[E any](handle func(*Browser, source, *E)) handler {
	return func(b *Browser, from source, params []byte) {
		var event E
		if cdp.Decode(params, &event) == nil {
			handle(b, from, &event)
		}
	}
}

func on[E any](handle func(source, *E)) handler {
	return onBrowser(func(_ *Browser, from source, e *E) {
		if from.Session != nil {
			handle(from, e)
		}
	})
}

func onTarget[E any](handle func(*page.Target, *E)) handler {
	return on(func(from source, e *E) { handle(from.target, e) })
}

func onTab[E any](handle func(*page.Tab, *E)) handler {
	return on(func(from source, e *E) {
		if tab := from.target.OwnTab(); tab != nil {
			handle(tab, e)
		}
	})
}

func onTraffic(handle func(*traffic.Log, traffic.Source, *traffic.Event)) handler {
	return on(func(from source, e *traffic.Event) { handle(from.traffic, from.network(), e) })
}

func (b *Browser) attached(parent source, e *target.EventAttachedToTarget) {
	wire, s := cdp.Session{Conn: b.root.Conn, ID: string(e.SessionID)}, parent.Session
	if s == nil {
		s = b.find(func(s *Session) bool { return s.owns(e.TargetInfo.BrowserContextID) })
	}
	if s == nil || e.TargetInfo.Subtype == "prerender" {
		// One of the tabs of a browser that was already running.
		page.Resume(wire)
		cdp.Send(b.root, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: e.SessionID})
		return
	}
	s.traffic.Enable(wire)
	t, opened := s.pages.Attach(wire, parent.target, e.TargetInfo)
	if opened != nil {
		s.person.Opened(opened)
	}
	b.mu.Lock()
	b.sources[wire.ID] = source{s, t}
	b.mu.Unlock()
	page.Resume(wire)
}

func (b *Browser) detached(_ source, e *target.EventDetachedFromTarget) {
	b.mu.Lock()
	gone, ours := b.sources[string(e.SessionID)]
	delete(b.sources, string(e.SessionID))
	b.mu.Unlock()
	if !ours {
		return
	}
	gone.abandonRequests()
	if tab := gone.target.OwnTab(); tab != nil {
		gone.person.Closing(tab)
	}
	gone.target.Detached()
}

// find returns a session that passes the first test that any does, or nil.
func (b *Browser) find(tests ...func(*Session) bool) *Session {
	b.mu.Lock()
	sessions := slices.Collect(maps.Keys(b.sessions))
	b.mu.Unlock()
	for _, test := range tests {
		if at := slices.IndexFunc(sessions, test); at >= 0 {
			return sessions[at]
		}
	}
	return nil
}

func (b *Browser) held(_ source, e *traffic.Held) {
	if s := b.ownerOf(e); s == nil {
		b.gate.Decide(e, nil)
	} else if b.gate.Decide(e, s.traffic) {
		s.pages.Log(Event{Kind: Refused, URL: e.Request.URL})
	}
}

func (b *Browser) challenged(_ source, e *traffic.Held) {
	var owner *traffic.Log
	if s := b.find(func(s *Session) bool { return s.pages.Has(e.FrameID) }); s != nil {
		owner = s.traffic
	}
	b.gate.Authenticate(e, owner)
}

// ownerOf takes a request that names no frame of ours for the session's that has seen it, or else, to be safe, a guarded one's.
func (b *Browser) ownerOf(e *traffic.Held) *Session {
	return b.find(
		func(s *Session) bool { return s.pages.Has(e.FrameID) },
		func(s *Session) bool { return s.traffic.InFlight(e.NetworkID) },
		func(s *Session) bool { return !b.gate.Shared && s.traffic.Guarded() },
	)
}

func (b *Browser) downloadBegins(_ source, e *browser.EventDownloadWillBegin) {
	if s := b.find(func(s *Session) bool { return s.pages.Has(e.FrameID) }); s != nil {
		s.pages.DownloadBegins(e)
	}
}

func (b *Browser) downloadProgress(_ source, e *browser.EventDownloadProgress) {
	b.find(func(s *Session) bool { return s.pages.DownloadProgress(e) })
}

func (s source) abandonRequests() {
	for _, loader := range s.traffic.SourceGone(s.network()) {
		s.pages.DocumentFailed(loader, "", true)
	}
}

func (s source) crashed(*proto.Empty) {
	if tab := s.target.OwnTab(); tab != nil {
		s.abandonRequests()
		tab.Crashed()
	}
}

func (s source) navigating(e *cdppage.EventFrameStartedNavigating) {
	if tab := s.target.OwnTab(); tab.IsMain(e.FrameID) {
		s.person.Navigating(tab, string(e.NavigationType), e.URL)
		s.traffic.Acted()
		tab.NavigationStarted(e)
	} else {
		s.target.FrameStarted(e)
	}
}

func (s source) arrived(e *cdppage.EventFrameNavigated) {
	s.traffic.DocumentLeft(e.Frame.ID, e.Frame.LoaderID)
	if tab := s.target.Arrived(e); tab != nil {
		s.person.Arrived(tab, tab.URL())
	}
}

func (s source) moved(e *cdppage.EventNavigatedWithinDocument) {
	if tab := s.target.Moved(e); tab != nil {
		s.person.Arrived(tab, e.URL)
	}
}

func (s source) stoppedLoading(e *cdppage.EventFrameStoppedLoading) {
	if tab := s.target.OwnTab(); tab.IsMain(e.FrameID) {
		tab.StoppedLoading(s.traffic.InFlight(tab.Loader()))
	} else {
		s.target.FrameStopped(e.FrameID)
	}
}

func (s source) dialogClosed(e *cdppage.EventJavascriptDialogClosed) {
	if dialog, tab := s.target.DialogClosed(e.Result); dialog != nil {
		s.person.Answered(tab, dialog, e.Result, e.UserInput)
	}
}

type dragEvent struct {
	Data jsonv2.Value `json:"data"`
}

func (s source) dragBegan(e *dragEvent) { s.driver.DragBegan(e.Data) }

func (s source) answered(e *traffic.Event) {
	if e.Type == "Document" {
		s.target.DocumentAnswered(e.Frame, e.Response.Status)
	}
	s.traffic.Answered(s.network(), e)
}

func (s source) failed(e *traffic.Event) {
	if e.Type == "Document" {
		s.pages.DocumentFailed(proto.LoaderID(e.ID), e.ErrorText, e.Canceled) // a document's request goes by its loader's id
	}
	s.traffic.Failed(s.network(), e)
}

// told takes a message from our world. The binding exists nowhere else, so a page cannot forge one.
func (s source) told(e *runtime.EventBindingCalled) {
	if e.Name == page.SocketBinding {
		s.asked(e)
		return
	}
	var message struct {
		Kind    string
		Token   int
		Hit     bool
		States  []State
		Loading bool
		Name    string
	}
	from := s.target.World(e.ExecutionContextID)
	if from == nil || json.Unmarshal([]byte(e.Payload), &message) != nil {
		return
	}
	switch message.Kind {
	case "input":
		s.traffic.Acted()
		s.driver.Landed(message.Token, message.Hit)
	case "seen":
		s.finder.Saw(message.Token, Sighting{States: message.States, Settled: !message.Loading && from.IsTop()})
	case "permission":
		s.pages.Log(Event{Kind: PermissionAsked, Tab: from.Tab(), Text: message.Name})
	case "invalid":
		s.pages.Log(Event{Kind: FieldInvalid, Tab: from.Tab(), Text: message.Name})
	case "human":
		s.traffic.Acted()
		s.person.Told(from, e.Payload)
	}
	s.signal.Wake()
}

// asked takes a WebSocket message that a page's own world is holding, or the address of a socket that it has refused.
func (s source) asked(e *runtime.EventBindingCalled) {
	var held struct {
		traffic.HeldMessage
		Refused string
	}
	switch {
	case json.Unmarshal([]byte(e.Payload), &held) != nil:
	case held.Refused != "":
		s.pages.Log(Event{Kind: Refused, URL: held.Refused})
	default:
		s.traffic.HoldMessage(s.network(), held.HeldMessage, func(allowed bool) {
			s.target.AnswerSocket(e.ExecutionContextID, held.ID, allowed, s.traffic.Guarded())
		})
	}
}
