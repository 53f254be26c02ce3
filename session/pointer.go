package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/tidwall/gjson"

	"edgepilot/session/internal/cdp"
)

// Every action here returns whether input reached the page. Once it has, the action is never tried again.

// verdictLimit is how long the page gets to say where input landed. One that runs no listeners never does.
const verdictLimit = 500 * time.Millisecond

// Press says how to click.
type Press struct {
	Button    string // left, right or middle; empty is left
	Count     int
	Modifiers []string
}

// aimed is a point on the tab at which input reaches an element.
type aimed struct {
	Node
	at       point
	scrolled bool     // to get there
	around   []*world // the documents that its frame is in
}

type needs struct {
	Attempt int  `json:"attempt"`
	Enabled bool `json:"enabled"`
	Steady  bool `json:"steady"`
}

// aim scrolls an element into view, checks its state, and finds a point that nothing covers.
func (n Node) aim(ctx context.Context, need needs) (found aimed, err error) {
	// In a frame, each further attempt aligns it differently on the page.
	for ; need.Attempt < 4; need.Attempt++ {
		var local struct {
			Wait          string
			Point         point
			Scrolled      bool
			Width, Height float64
		}
		if err := n.world.call(ctx, &local, "aim", n.id, need); err != nil {
			return aimed{}, err
		}
		if local.Wait != "" {
			return aimed{}, Waiting("%s", local.Wait)
		}
		if n.world.frame == n.world.frame.tab.main {
			return aimed{Node: n, at: local.Point, scrolled: local.Scrolled}, nil
		}
		var notReady *NotReady
		if found, err = n.throughFrames(ctx, local.Point.X/local.Width, local.Point.Y/local.Height, need.Attempt > 0 || local.Scrolled); !errors.As(err, &notReady) || notReady.Gone {
			break
		}
	}
	return found, err
}

func (n Node) throughFrames(ctx context.Context, u, v float64, scrolled bool) (aimed, error) {
	if scrolled { // a scroll crosses to the process around a frame only with the next frame
		worlds, err := n.world.frame.tab.session.documents()
		for range 2 {
			if err == nil {
				err = worlds[0].call(ctx, nil, "nextFrame")
			}
		}
		if err != nil {
			return aimed{}, err
		}
	}
	layers, err := n.world.layers(ctx)
	if err != nil {
		return aimed{}, err
	}
	found := aimed{Node: n, scrolled: scrolled, at: layers[len(layers)-1].quad.at(u, v)}
	for i, outer := range layers[:len(layers)-1] {
		var cover string
		u, v := outer.quad.fractions(found.at)
		if err := outer.world.call(ctx, &cover, "frameCover", layers[i+1].owner.id, u, v); err != nil {
			return aimed{}, err
		}
		if cover != "" {
			return aimed{}, Waiting("%s", cover)
		}
		found.around = append(found.around, outer.world)
	}
	return found, nil
}

// deliver sends input under the page's watch: what does not land on the element is stopped before the
// page sees it, and is NotReady. With keys it watches the keyboard, otherwise the pointer.
func (a aimed) deliver(ctx context.Context, keys bool, send func() error) (reached bool, err error) {
	s := a.world.frame.tab.session
	unlock := s.lock()
	s.lastToken++
	token := s.lastToken
	unlock()
	watchers := append([]*world{a.world}, a.around...)
	defer func() {
		for _, w := range watchers {
			w.tell("disarm")
		}
	}()
	for i, w := range watchers {
		target := 0
		if i == 0 {
			target = a.id
		}
		if err := w.call(ctx, nil, "arm", target, token, keys); err != nil {
			return false, err
		}
	}
	err = send()
	var hit, told bool
	s.until(context.WithoutCancel(ctx), verdictLimit, func() bool {
		hit, told = s.inputs[token]
		delete(s.inputs, token)
		return told || err != nil || a.world.gone || a.world.frame.tab.obstacle() != nil
	})
	if told && !hit {
		return false, &NotReady{Reason: "the page moved, and another element was in its place", Gone: true}
	}
	return true, err
}

// input sends events together and waits for the last. A dialog that opens or a tab that closes is
// what the input did, not a failure.
func (t *Tab) input(ctx context.Context, method string, events ...any) error {
	var last *cdp.Pending
	for _, event := range events {
		last = t.target.wire.Start(method, event)
	}
	err := t.await(ctx, last, nil, callLimit, func() error {
		if err := t.obstacle(); !errors.Is(err, errLoading) {
			return err
		}
		return nil
	})
	var dialog *Dialog
	var refusal *cdp.Error
	switch {
	case errors.As(err, &dialog) || errors.Is(err, ErrTabClosed):
		return nil
	case errors.As(err, &refusal) && t.session.until(ctx, verdictLimit, func() bool { return t.closed }):
		return nil
	case errors.Is(err, errHung):
		t.stopScripts()
	}
	return err
}

func (t *Tab) mouse(ctx context.Context, events ...any) error {
	return t.input(ctx, input.DispatchMouseEvent.Method, events...)
}

var buttonBits = map[string]int64{"left": 1, "right": 2, "middle": 4}

func mouseEvent(kind input.DispatchMouseEventType, at point, button string, count int, modifiers int64) input.DispatchMouseEventParams {
	event := input.DispatchMouseEventParams{Type: kind, X: at.X, Y: at.Y, Button: input.MouseButton(button), ClickCount: int64(count), Modifiers: modifiers}
	if kind != "mouseReleased" {
		event.Buttons = buttonBits[button]
	}
	if event.Buttons != 0 {
		event.Force = 0.5
	}
	return event
}

// Click clicks an element once it is visible, enabled, still and uncovered; until then it is NotReady.
func (n Node) Click(ctx context.Context, press Press) (reached bool, err error) {
	if state, err := n.fieldState(ctx); err == nil && state.Select != 0 {
		if !state.Enabled {
			return false, Waiting("it is disabled")
		}
		return true, n.world.call(ctx, nil, "choose", state.Select, []int{n.id})
	}
	target, err := n.aim(ctx, needs{Enabled: true, Steady: true})
	if err != nil {
		return false, err
	}
	if press.Button == "" {
		press.Button = "left"
	}
	held, modifiers := modifierKeys(press.Modifiers)
	events := []any{mouseEvent("mouseMoved", target.at, "none", 0, modifiers)}
	for count := 1; count <= max(press.Count, 1); count++ {
		events = append(events, mouseEvent("mousePressed", target.at, press.Button, count, modifiers), mouseEvent("mouseReleased", target.at, press.Button, count, modifiers))
	}
	tab := n.world.frame.tab
	return target.deliver(ctx, false, func() error {
		return tab.holding(ctx, held, func() error { return tab.mouse(ctx, events...) })
	})
}

// Hover moves the pointer onto an element.
func (n Node) Hover(ctx context.Context) (reached bool, err error) {
	target, err := n.aim(ctx, needs{Steady: true})
	if err != nil {
		return false, err
	}
	return true, n.world.frame.tab.mouse(ctx, mouseEvent("mouseMoved", target.at, "none", 0, 0))
}

// Scroll scrolls an element, or with none the page. An element with no distance is brought into view.
func (s *Session) Scroll(ctx context.Context, n Node, dx, dy int) (reached bool, err error) {
	if n.world == nil {
		worlds, err := s.documents()
		if err != nil {
			return false, err
		}
		n.world = worlds[0]
	}
	var scrolled bool
	if err := n.world.call(ctx, &scrolled, "scroll", n.id, dx, dy); err != nil || scrolled {
		return scrolled, err
	}
	// Nothing scrolls there, but a map or a virtual list may listen to the wheel.
	target := aimed{at: point{float64(s.Environment.Width) / 2, float64(s.Environment.Height) / 2}}
	if n.id != 0 {
		if target, err = n.aim(ctx, needs{}); err != nil {
			return false, err
		}
	}
	// cdproto leaves a zero delta out, which Chrome refuses.
	wheel := map[string]any{"type": "mouseWheel", "x": target.at.X, "y": target.at.Y, "deltaX": dx, "deltaY": dy}
	if err := n.world.frame.tab.mouse(ctx, mouseEvent("mouseMoved", target.at, "none", 0, 0), wheel); err != nil {
		return true, err
	}
	_ = n.world.call(ctx, nil, "nextFrame") // the wheel may have taken the page away
	return true, nil
}

func init() {
	eventHandlers["Input.dragIntercepted"] = func(_ *Browser, t *attached, params []byte) {
		if t != nil && t.tab != nil {
			t.tab.drag = []byte(gjson.GetBytes(params, "data").Raw)
			t.session.wake()
		}
	}
	on("Page.fileChooserOpened", func(t *attached, e *page.EventFileChooserOpened) {
		t.tab.chooser = &chooser{t, e}
		t.session.log(Event{Kind: ChooserOpen, Tab: t.tab})
	})
}

// chooser is a file chooser that a page asked for, and that was not shown.
type chooser struct {
	from *attached
	*page.EventFileChooserOpened
}

// Upload gives files to a file input, or to the chooser that a click on the element opens.
func (n Node) Upload(ctx context.Context, paths []string, timeout time.Duration) (reached bool, err error) {
	tab := n.world.frame.tab
	state, err := n.fieldState(ctx)
	if err != nil {
		return false, err
	}
	if state.Method == "file" {
		if !state.Enabled {
			return false, Waiting("it is disabled")
		}
		if multiple, err := n.State(ctx, "multiple"); err == nil && multiple.Attribute == nil && len(paths) > 1 {
			return false, errors.New("the input takes only one file")
		}
		defer n.world.release()
		object, err := n.object(ctx)
		if err != nil {
			return false, err
		}
		return true, tab.input(ctx, dom.SetFileInputFiles.Method, dom.SetFileInputFilesParams{Files: paths, ObjectID: object})
	}
	unlock := tab.session.lock()
	tab.chooser = nil
	unlock()
	if reached, err := n.Click(ctx, Press{}); err != nil {
		return reached, err
	}
	var opened *chooser
	if !tab.session.until(ctx, timeout, func() bool { opened = tab.chooser; return opened != nil }) {
		return true, fmt.Errorf("it was clicked, and opened no file chooser in %s", timeout)
	}
	if opened.Mode == "selectSingle" && len(paths) > 1 {
		return true, errors.New("its chooser takes only one file")
	}
	set := opened.from.wire.Start(dom.SetFileInputFiles.Method, dom.SetFileInputFilesParams{Files: paths, BackendNodeID: opened.BackendNodeID})
	return true, tab.await(ctx, set, nil, callLimit, func() error { return nil })
}
