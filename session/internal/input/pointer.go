package input

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/input"

	"edgepilot/session/internal/page"
	"edgepilot/session/times"
)

// Press says how to click.
type Press struct {
	Button    string // left, right or middle; empty is left
	Count     int
	Modifiers []string
}

func mouse(ctx context.Context, tab *page.Tab, events ...any) error {
	return tab.Input(ctx, input.DispatchMouseEvent.Method, events...)
}

var buttonBits = map[string]int64{"left": 1, "right": 2, "middle": 4}

func mouseEvent(
	kind input.DispatchMouseEventType, at page.Point, button string, count int, modifiers int64,
) input.DispatchMouseEventParams {
	event := input.DispatchMouseEventParams{
		Type: kind, X: at.X, Y: at.Y, Button: input.MouseButton(button), ClickCount: int64(count), Modifiers: modifiers,
	}
	if kind != "mouseReleased" {
		event.Buttons = buttonBits[button]
	}
	if event.Buttons != 0 {
		event.Force = 0.5
	}
	return event
}

// Click clicks an element once it is visible, enabled, still and uncovered; until then it is NotReady.
func (n Element) Click(ctx context.Context, press Press) (reached bool, err error) {
	if state, err := n.fieldState(ctx); err == nil && state.Select != 0 {
		if !state.Enabled {
			return false, errDisabled
		}
		return true, n.World.Call(ctx, nil, "choose", state.Select, []int{n.ID})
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
		events = append(events, mouseEvent("mousePressed", target.at, press.Button, count, modifiers),
			mouseEvent("mouseReleased", target.at, press.Button, count, modifiers))
	}
	tab := n.tab()
	return target.deliver(ctx, false, func() error {
		return holding(ctx, tab, held, func() error { return mouse(ctx, tab, events...) })
	})
}

// Hover moves the pointer onto an element.
func (n Element) Hover(ctx context.Context) (reached bool, err error) {
	target, err := n.aim(ctx, needs{Steady: true})
	if err != nil {
		return false, err
	}
	return true, mouse(ctx, n.tab(), mouseEvent("mouseMoved", target.at, "none", 0, 0))
}

// covering is an element that is being waited for under a cover.
type covering struct {
	target      page.Node
	since, last time.Time
	left        bool
}

// outwait moves the pointer away, once, from a cover that stays: toasts and hints wait for that.
func (n Element) outwait(ctx context.Context, cover int) {
	n.driver.mu.Lock()
	c := &n.driver.covered
	if c.target != n.Node || time.Since(c.last) > time.Second {
		*c = covering{target: n.Node, since: time.Now()}
	}
	due := !c.left && time.Since(c.since) > times.Covered
	c.last, c.left = time.Now(), c.left || due
	n.driver.mu.Unlock()
	if due {
		n.StepAside(ctx, cover)
	}
}

// StepAside takes the pointer off a cover of the element, or with neither off the layer that it rests on.
func (n Element) StepAside(ctx context.Context, cover int) {
	if n.World == nil || !n.World.IsTop() {
		n.ID, cover = 0, 0
	}
	var to *page.Point
	if n.driver.pages.CallTop(ctx, &to, "restingPoint", n.ID, cover) == nil && to != nil {
		_ = mouse(ctx, n.driver.pages.Current(), mouseEvent("mouseMoved", *to, "none", 0, 0)) // the wait goes on either way
	}
}

// Scroll scrolls an element, or with none the page. An element with no distance is brought into view.
func (n Element) Scroll(ctx context.Context, dx, dy int) (reached bool, err error) {
	if n.World == nil {
		worlds, err := n.driver.pages.Documents()
		if err != nil {
			return false, err
		}
		n.World = worlds[0]
	}
	var scrolled bool
	if err := n.World.Call(ctx, &scrolled, "scroll", n.ID, dx, dy); err != nil || scrolled {
		return scrolled, err
	}
	// Nothing scrolls there, but a map or a virtual list may listen to the wheel.
	screen := n.driver.pages.Emulated
	target := aimed{at: page.Point{X: float64(screen.Width) / 2, Y: float64(screen.Height) / 2}}
	if n.ID != 0 {
		target, err = n.aim(ctx, needs{})
		if err != nil {
			return false, err
		}
	}
	// cdproto leaves a zero delta out, which Chrome refuses.
	wheel := map[string]any{"type": "mouseWheel", "x": target.at.X, "y": target.at.Y, "deltaX": dx, "deltaY": dy}
	if err := mouse(ctx, n.tab(), mouseEvent("mouseMoved", target.at, "none", 0, 0), wheel); err != nil {
		return true, err
	}
	_ = n.World.Call(ctx, nil, "nextFrame") // the wheel may have taken the page away
	return true, nil
}
