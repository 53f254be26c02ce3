package session

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"

	"edgepilot/session/internal/cdp"
)

// causeWindow is how soon after a gesture a change of page or tab is taken for its effect, not for a gesture of its own.
const causeWindow = 400 * time.Millisecond

// Gesture is something that a person did.
type Gesture struct {
	Seq int64
	At  time.Time
	Tab *Tab
	// Action is click, fill, press, hover, scroll, upload, dialog, navigate, new or close; or it amends
	// the gesture before: double, drag, refill, consumed, cancel, retract, unmove; or it is lost, and Value says what was.
	Action string
	// Survey was taken around the element before the page could react. Its Target is -1 without one.
	Survey Survey
	Value  string
	Values []string
	Keys   bool
	Secret string
	Key    string
	Accept bool
	DX, DY int
	Paths  []string
	Press
	// Focuses is the text field that a click only put the caret into, or that a refill is of.
	Focuses Node
}

// human follows a person's gestures. Its methods run under the lock, and do nothing on a nil one.
type human struct {
	session  *Session
	gestures []*Gesture
	last     time.Time
	pressed  bool      // the last gesture was a key, which may be the browser's own shortcut
	moved    time.Time // when the person was last taken to go back or forward
	history  map[*Tab]*history
	pending  int // gestures whose details are still being fetched
}

// history mirrors a tab's, to tell back from forward.
type history struct {
	entries []string
	at      int
	moving  bool
}

// Capture starts following a person's gestures in all the session's tabs.
func (s *Session) Capture(ctx context.Context) {
	defer func() {
		worlds, _ := s.documents() // one that is loading gets the script with its document
		for _, w := range worlds {
			_ = w.call(ctx, nil, "startCapture") // once it answers, it is listening
		}
	}()
	defer s.lock()()
	s.human = &human{session: s, history: map[*Tab]*history{}}
	for _, tab := range s.tabs {
		s.human.history[tab] = &history{entries: []string{tab.main.url}}
	}
	s.interceptChoosers(false)
	s.stand("human", invocation("startCapture"))
	cdp.Send(s.current.target.wire, page.BringToFront, struct{}{})
}

func (s *Session) interceptChoosers(enabled bool) {
	for _, t := range s.browser.targets {
		if t.session == s && t.hasDocuments() {
			cdp.Send(t.wire, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: enabled})
		}
	}
}

// Gestures waits a moment for new gestures, and returns them.
func (s *Session) Gestures(ctx context.Context) []*Gesture {
	var taken []*Gesture
	s.until(ctx, time.Second, func() bool {
		if h := s.human; h != nil && h.pending == 0 {
			taken, h.gestures = h.gestures, nil
		}
		return len(taken) > 0
	})
	return taken
}

// EndCapture takes every listener out of the pages, and returns the last gestures.
func (s *Session) EndCapture(ctx context.Context) []*Gesture {
	unlock := s.lock()
	s.dismiss("human")
	s.interceptChoosers(true)
	var worlds []*world
	for _, f := range s.frames {
		if f.world != nil {
			worlds = append(worlds, f.world)
		}
	}
	s.tellAll("stopCapture") // for the pages that cannot answer now
	unlock()
	for _, w := range worlds {
		_ = w.call(ctx, nil, "stopCapture") // its answer comes after the page's last gesture
	}
	s.until(ctx, callLimit, func() bool { return s.human.pending == 0 })
	defer s.lock()()
	last := s.human.gestures
	s.human = nil
	return last
}

func (h *human) add(g *Gesture) *Gesture {
	g.Seq, g.At, h.pressed = Mark(), time.Now(), g.Action == "press"
	if len(g.Survey.Nodes) == 0 {
		g.Survey.Target = -1
	}
	if h.gestures, h.last = append(h.gestures, g), g.At; !g.Tab.closed {
		h.session.current = g.Tab
	}
	return g
}

func (h *human) told(from *world, payload string) {
	var message struct {
		Action, Value, Secret, Key string
		Values                     []string
		Keys                       bool
		DX, DY, Files, Focuses     int
		Press
		Survey *surveyed
	}
	if h == nil || json.Unmarshal([]byte(payload), &message) != nil {
		return
	}
	if message.Action == "traverse" {
		h.pageTraverses(from.frame.tab)
		return
	}
	g := &Gesture{Tab: from.frame.tab, Action: message.Action, Value: message.Value, Values: message.Values, Keys: message.Keys,
		Secret: message.Secret, Key: message.Key, DX: message.DX, DY: message.DY, Press: message.Press}
	if message.Focuses != 0 {
		g.Focuses = Node{from, message.Focuses}
	}
	if message.Survey != nil {
		g.Survey.Target = -1
		g.Survey.add(*message.Survey, view{world: from, visible: true})
	}
	h.add(g)
	if g.Survey.Target < 0 || (message.Files == 0 && from.frame.parent == nil) {
		return
	}
	h.pending++
	h.session.browser.background(callLimit, func(ctx context.Context) {
		g.complete(ctx, from, message.Files)
		defer h.session.lock()()
		h.pending--
		h.session.wake()
	})
}

// complete adds what the page cannot know: the paths of chosen files, and the frames around it.
func (g *Gesture) complete(ctx context.Context, from *world, files int) {
	for i := range files {
		file, err := from.object(ctx, fmt.Sprintf("edgepilot.element(%d).files[%d]", g.Survey.Nodes[g.Survey.Target].id, i))
		if err != nil {
			break
		}
		if info, err := ask(ctx, from, dom.GetFileInfo, dom.GetFileInfoParams{ObjectID: file}); err == nil && info.Path != "" {
			g.Paths = append(g.Paths, info.Path)
		}
	}
	views, _ := from.frame.tab.session.views(ctx, false) // without them, the frames' titles are only missing
	if at := slices.IndexFunc(views, func(v view) bool { return v.frame == from.frame }); at >= 0 {
		for i := range g.Survey.Elements {
			e := &g.Survey.Elements[i]
			e.Path, e.Sections = views[at].path+e.Path, append(e.Sections, views[at].titles...)
		}
	}
}

// pageTraverses takes note of a page's own history.back(), which it tells of before or after Chrome does.
func (h *human) pageTraverses(tab *Tab) {
	if time.Since(h.moved) < requestLimit {
		h.moved = time.Time{}
		h.add(&Gesture{Tab: tab, Action: "unmove"})
	} else {
		tab.load.requested = time.Now()
	}
}

func (h *human) answered(tab *Tab, dialog *Dialog, e *page.EventJavascriptDialogClosed) {
	if h != nil {
		g := h.add(&Gesture{Tab: tab, Action: "dialog", Accept: e.Result})
		if dialog.Type == "prompt" && e.Result {
			g.Values = []string{e.UserInput}
		}
	}
}

func (h *human) opened(tab *Tab) {
	if h == nil {
		return
	}
	h.history[tab] = &history{entries: []string{tab.main.url}}
	if tab.opener == nil && (h.pressed || time.Since(h.last) > causeWindow) {
		h.add(&Gesture{Tab: tab, Action: "new"})
	} else {
		tab.load.requested = time.Now() // its first address is the gesture's doing
	}
}

func (h *human) closed(tab *Tab) {
	switch {
	case h == nil || (!h.pressed && time.Since(h.last) <= causeWindow):
	case !tab.popup:
		h.add(&Gesture{Tab: tab, Action: "close"})
	case time.Since(h.last) > 5*causeWindow:
		h.add(&Gesture{Tab: tab, Action: "lost", Value: "the closing of a popup, unless it closed itself: insert a tabs close step if the person did it"})
	}
}

// navigating records a navigation that no page asked for: a typed address, back, forward or reload.
func (h *human) navigating(tab *Tab, e *page.EventFrameStartedNavigating) {
	if h == nil || h.history[tab] == nil {
		return
	}
	kind, past := string(e.NavigationType), h.history[tab]
	past.moving = strings.HasPrefix(kind, "history") || strings.HasPrefix(kind, "reload")
	byPage := time.Since(tab.load.requested) < requestLimit || tab.opener != nil && tab.main.url == "about:blank"
	// A page's own history.back() to another site is not announced, but most often follows a click at once.
	clicked := time.Since(h.last) < causeWindow/4 && !h.pressed && strings.HasPrefix(kind, "history")
	switch {
	case byPage || clicked || !strings.HasPrefix(e.URL, "http"):
	case strings.HasPrefix(kind, "reload"):
		h.add(&Gesture{Tab: tab, Action: "navigate", Value: "reload"})
	case !past.moving:
		h.add(&Gesture{Tab: tab, Action: "navigate", Value: e.URL})
	case past.at+1 < len(past.entries) && past.entries[past.at+1] == e.URL && (past.at == 0 || past.entries[past.at-1] != e.URL):
		h.moved = h.add(&Gesture{Tab: tab, Action: "navigate", Value: "forward"}).At
	default:
		h.moved = h.add(&Gesture{Tab: tab, Action: "navigate", Value: "back"}).At
	}
}

func (h *human) arrived(tab *Tab, address string) {
	if h == nil || h.history[tab] == nil {
		return
	}
	past := h.history[tab]
	moved := past.moving
	switch past.moving = false; {
	case past.entries[past.at] == address:
	case moved && past.at > 0 && past.entries[past.at-1] == address:
		past.at--
	case moved && past.at+1 < len(past.entries) && past.entries[past.at+1] == address:
		past.at++
	case moved: // back, to a page from before the capture
		past.entries = slices.Insert(past.entries, past.at, address)
	default:
		past.entries = append(past.entries[:past.at+1], address)
		past.at++
	}
}
