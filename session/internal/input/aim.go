package input

import (
	"cmp"
	"context"

	"edgepilot/session/internal/page"
	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

// hindrance is a page's word on why an element takes no input.
type hindrance struct {
	Kind wait.Hindrance
	// By is the element that covers it, has the focus or may bring it into view. What describes that.
	By   int
	What string
}

var errDisabled = (&hindrance{Kind: wait.Disabled}).err(nil)

func (h *hindrance) err(in *page.World) error {
	if h == nil {
		return nil
	}
	notReady := &wait.NotReady{Kind: h.Kind, Reason: map[wait.Hindrance]string{
		wait.Hidden:      "it is not visible",
		wait.Disabled:    "it is disabled",
		wait.Moving:      "it is still moving",
		wait.Covered:     "it is covered by " + h.What,
		wait.OutOfView:   "it cannot be scrolled into view",
		wait.Unfocusable: "it does not take the focus, which is on " + cmp.Or(h.What, "nothing"),
	}[h.Kind]}
	if h.Kind == wait.Covered {
		notReady.By = page.Node{World: in, ID: h.By}
	}
	return notReady
}

// aimed is a point on the tab at which input reaches an element.
type aimed struct {
	Element
	at       page.Point
	scrolled bool          // to get there
	around   []*page.World // the documents that its frame is in
}

type needs struct {
	Attempt int     `json:"attempt"`
	Enabled bool    `json:"enabled"`
	Steady  bool    `json:"steady"`
	At      *Offset `json:"at"`
	// Through aims at it whatever lies over it.
	Through bool `json:"through"`
}

// aim scrolls an element into view, checks its state, and finds a point that nothing covers.
func (n Element) aim(ctx context.Context, need needs) (found aimed, err error) {
	need.At = n.At
	// In a frame, each further attempt aligns it differently on the page.
	for ; need.Attempt < 4; need.Attempt++ {
		var local struct {
			Hindrance     *hindrance
			Point         page.Point
			Scrolled      bool
			Width, Height float64
		}
		if err := n.World.Call(ctx, &local, "aim", n.ID, need); err != nil {
			return aimed{}, err
		}
		if local.Hindrance != nil {
			if local.Hindrance.Kind == wait.Covered && (need.Enabled || need.Steady) { // otherwise a drag may be under way
				n.outwait(ctx, local.Hindrance.By)
			}
			if row := local.Hindrance.By; local.Hindrance.Kind == wait.OutOfView && row != 0 && need.Enabled {
				_, _ = n.driver.On(page.Node{World: n.World, ID: row}).Hover(ctx) // the next attempt shows whether that helped
			}
			return aimed{}, local.Hindrance.err(n.World)
		}
		if n.World.IsTop() {
			return aimed{Element: n, at: local.Point, scrolled: local.Scrolled}, nil
		}
		found, err = n.throughFrames(ctx, local.Point.X/local.Width, local.Point.Y/local.Height, need.Attempt > 0 || local.Scrolled)
		if wait.AsNotReady(err) == nil || wait.IsGone(err) {
			break
		}
	}
	if wait.Is(err, wait.Covered) && (need.Enabled || need.Steady) {
		n.outwait(ctx, 0)
	}
	return found, err
}

func (n Element) throughFrames(ctx context.Context, u, v float64, scrolled bool) (aimed, error) {
	if scrolled { // a scroll crosses to the process around a frame only with the next frame
		for range 2 {
			if err := n.driver.pages.CallTop(ctx, nil, "nextFrame"); err != nil {
				return aimed{}, err
			}
		}
	}
	layers, err := n.World.Layers(ctx)
	if err != nil {
		return aimed{}, err
	}
	found := aimed{Element: n, scrolled: scrolled, at: layers[len(layers)-1].Quad.At(u, v)}
	for i, outer := range layers[:len(layers)-1] {
		var cover *hindrance
		u, v := outer.Quad.Fractions(found.at)
		if err := outer.World.Call(ctx, &cover, "frameCover", layers[i+1].Owner.ID, u, v); err != nil {
			return aimed{}, err
		}
		if cover != nil {
			return aimed{}, cover.err(outer.World)
		}
		found.around = append(found.around, outer.World)
	}
	return found, nil
}

// deliver sends input under the page's watch: what does not land on the element is stopped before the
// page sees it, and is NotReady. With keys it watches the keyboard, otherwise the pointer.
func (a aimed) deliver(ctx context.Context, keys bool, send func() error) (reached bool, err error) {
	token := a.driver.newToken()
	watchers := append([]*page.World{a.World}, a.around...)
	defer func() {
		for _, w := range watchers {
			w.Tell("disarm")
		}
	}()
	for i, w := range watchers {
		target := 0
		if i == 0 {
			target = a.ID
		}
		if err := w.Call(ctx, nil, "arm", target, token, keys); err != nil {
			return false, err
		}
	}
	err = send()
	var hit, told bool
	a.driver.pages.Until(context.WithoutCancel(ctx), times.Landing, func() bool {
		hit, told = a.driver.takeVerdict(token)
		return told || err != nil || !a.World.Answers()
	})
	if told && !hit {
		return false, &wait.NotReady{Reason: "the page moved, and another element was in its place", Gone: true}
	}
	return true, err
}
