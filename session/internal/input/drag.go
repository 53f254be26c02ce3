package input

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/input"

	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/page"
	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

const (
	// dragStart is further than any library's threshold for telling a drag from a click, in pixels.
	dragStart = 12
	// dragSteps are the moves on the way: sortable lists follow the pointer, not its destination.
	dragSteps = 6
)

// DragTo drags an element onto another, as an HTML drag or with the pointer, whichever the page takes it for.
func (n Element) DragTo(ctx context.Context, to Element, timeout time.Duration) (reached bool, err error) {
	tab := n.tab()
	// A drop zone may appear only once the drag has begun, so this first look may fail.
	goal, hindered := to.aim(ctx, needs{})
	source, err := n.aim(ctx, needs{Enabled: true, Steady: true})
	if err != nil {
		return false, err
	}
	if source.scrolled { // the two are not on screen together
		goal = aimed{}
	}
	n.driver.takeDrag() // an earlier one's
	cdp.Send(tab.Wire(), input.SetInterceptDrags, input.SetInterceptDragsParams{Enabled: true})
	defer cdp.Send(tab.Wire(), input.SetInterceptDrags, input.SetInterceptDragsParams{})
	at := source.at
	release := func() error { return mouse(ctx, tab, mouseEvent("mouseReleased", at, "left", 1, 0)) }
	if reached, err := source.deliver(ctx, false, func() error {
		return mouse(ctx, tab, mouseEvent("mouseMoved", at, "none", 0, 0), mouseEvent("mousePressed", at, "left", 1, 0))
	}); err != nil {
		if !reached {
			_, _ = source.deliver(ctx, false, release) // as unseen by the page as the press was
		}
		return reached, err
	}

	toward := page.Point{X: at.X + dragStart, Y: at.Y + dragStart}
	if goal.World != nil && goal.at != at {
		toward = goal.at
	}
	distance := math.Hypot(toward.X-at.X, toward.Y-at.Y)
	at = between(at, toward, dragStart/distance)
	if to.At != nil && distance < dragStart { // a stroke on a canvas must not overshoot
		at = toward
	}
	data, err := n.beginDrag(ctx, source.at, at)
	if err == nil {
		err = n.retry(ctx, timeout, func() error {
			// What covers it only now has come with the drag, and is there to take the drop.
			now, err := to.aim(ctx, needs{Through: !wait.Is(hindered, wait.Covered)})
			if err == nil {
				goal = now
			} else if goal.World != nil && !wait.Is(err, wait.Covered) {
				return nil // it has made way
			}
			return err
		})
	}
	if err != nil {
		if data != nil {
			_ = dragEvents(ctx, tab, at, data, "dragCancel")
		}
		return true, errors.Join(fmt.Errorf("the drag began, but its destination could not be reached: %s", err.Error()), release())
	}
	if data != nil {
		at = goal.at
		err = dragEvents(ctx, tab, at, data, "dragEnter", "dragOver")
		_ = to.World.Call(ctx, nil, "settle", 20, 200, false) // an overlay that this brings up has to be entered too
		return true, errors.Join(err, dragEvents(ctx, tab, at, data, "dragOver", "dragOver", "drop"), release())
	}
	// The last move is repeated, for those who act on the one before.
	for from, step := at, 1.0; step <= dragSteps+1 && err == nil; step++ {
		at = between(from, goal.at, min(step/dragSteps, 1))
		err = mouse(ctx, tab, mouseEvent("mouseMoved", at, "left", 0, 0))
	}
	return true, errors.Join(err, release())
}

// beginDrag makes the first moves, and returns the data of the HTML drag that they began, if they did.
func (n Element) beginDrag(ctx context.Context, from, to page.Point) (data []byte, err error) {
	tab := n.tab()
	for _, at := range []page.Point{between(from, to, 0.5), to} {
		if err := mouse(ctx, tab, mouseEvent("mouseMoved", at, "left", 0, 0)); err != nil {
			return nil, err
		}
	}
	var isHTML bool
	if err := n.World.Call(ctx, &isHTML, "tookDrag"); err != nil || !isHTML {
		return nil, err
	}
	n.driver.pages.Until(ctx, times.Call, func() bool { data = n.driver.takeDrag(); return data != nil })
	return data, nil
}

func dragEvents(ctx context.Context, t *page.Tab, at page.Point, data []byte, kinds ...string) error {
	for _, kind := range kinds {
		event := map[string]any{"type": kind, "x": at.X, "y": at.Y, "data": jsonv2.Value(data)}
		if err := t.Input(ctx, input.DispatchDragEvent.Method, event); err != nil {
			return err
		}
	}
	return nil
}

func between(from, to page.Point, share float64) page.Point {
	return page.Point{X: from.X + (to.X-from.X)*share, Y: from.Y + (to.Y-from.Y)*share}
}
