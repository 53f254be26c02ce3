package session

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/input"

	"edgepilot/session/internal/cdp"
)

const (
	// dragStart is further than any library's threshold for telling a drag from a click, in pixels.
	dragStart = 12
	// dragSteps are the moves on the way: sortable lists follow the pointer, not its destination.
	dragSteps = 6
)

// DragTo drags an element onto another, as an HTML drag or with the pointer, whichever the page takes it for.
func (n Node) DragTo(ctx context.Context, to Node, timeout time.Duration) (reached bool, err error) {
	tab := n.world.frame.tab
	// A drop zone may appear only once the drag has begun, so this first look may fail.
	goal, _ := to.aim(ctx, needs{})
	source, err := n.aim(ctx, needs{Enabled: true, Steady: true})
	if err != nil {
		return false, err
	}
	if source.scrolled { // the two are not on screen together
		goal = aimed{}
	}
	unlock := tab.session.lock()
	tab.drag = nil
	unlock()
	cdp.Send(tab.target.wire, input.SetInterceptDrags, input.SetInterceptDragsParams{Enabled: true})
	defer cdp.Send(tab.target.wire, input.SetInterceptDrags, input.SetInterceptDragsParams{})
	at := source.at
	release := func() error { return tab.mouse(ctx, mouseEvent("mouseReleased", at, "left", 1, 0)) }
	if reached, err := source.deliver(ctx, false, func() error {
		return tab.mouse(ctx, mouseEvent("mouseMoved", at, "none", 0, 0), mouseEvent("mousePressed", at, "left", 1, 0))
	}); err != nil {
		if !reached {
			_, _ = source.deliver(ctx, false, release) // as unseen by the page as the press was
		}
		return reached, err
	}

	toward := point{at.X + dragStart, at.Y + dragStart}
	if goal.world != nil && goal.at != at {
		toward = goal.at
	}
	distance := math.Hypot(toward.X-at.X, toward.Y-at.Y)
	at = point{at.X + (toward.X-at.X)/distance*dragStart, at.Y + (toward.Y-at.Y)/distance*dragStart}
	data, err := n.beginDrag(ctx, source.at, at)
	if err == nil {
		err = tab.session.Retry(ctx, timeout, func() error {
			now, err := to.aim(ctx, needs{})
			if err == nil {
				goal = now
			} else if goal.world != nil {
				return nil // the dragged copy lies over it, or it has made way
			}
			return err
		})
	}
	if err != nil {
		if data != nil {
			_ = tab.dragEvents(ctx, at, data, "dragCancel")
		}
		return true, errors.Join(fmt.Errorf("the drag began, but its destination could not be reached: %s", err.Error()), release())
	}
	if data != nil {
		at = goal.at
		return true, errors.Join(tab.dragEvents(ctx, at, data, "dragEnter", "dragOver", "dragOver", "drop"), release())
	}
	for from, step := at, 1.0; step <= dragSteps+1 && err == nil; step++ { // the last move is repeated, for those who act on the one before
		share := min(step/dragSteps, 1)
		at = point{from.X + (goal.at.X-from.X)*share, from.Y + (goal.at.Y-from.Y)*share}
		err = tab.mouse(ctx, mouseEvent("mouseMoved", at, "left", 0, 0))
	}
	return true, errors.Join(err, release())
}

// beginDrag makes the first moves, and returns the data of the HTML drag that they began, if they did.
func (n Node) beginDrag(ctx context.Context, from, to point) (data []byte, err error) {
	tab := n.world.frame.tab
	for _, at := range []point{{(from.X + to.X) / 2, (from.Y + to.Y) / 2}, to} {
		if err := tab.mouse(ctx, mouseEvent("mouseMoved", at, "left", 0, 0)); err != nil {
			return nil, err
		}
	}
	var isHTML bool
	if err := n.world.call(ctx, &isHTML, "tookDrag"); err != nil || !isHTML {
		return nil, err
	}
	tab.session.until(ctx, callLimit, func() bool { data = tab.drag; return data != nil })
	return data, nil
}

func (t *Tab) dragEvents(ctx context.Context, at point, data []byte, kinds ...string) error {
	for _, kind := range kinds {
		if err := t.input(ctx, input.DispatchDragEvent.Method, map[string]any{"type": kind, "x": at.X, "y": at.Y, "data": jsonv2.Value(data)}); err != nil {
			return err
		}
	}
	return nil
}
