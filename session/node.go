package session

import (
	"context"
	"image"
	"time"

	"edgepilot/session/internal/input"
	"edgepilot/session/internal/page"
)

// Node is an element of a live page. The zero Node is none.
//
// Every action returns whether input reached the page. Once it has, the action must not be tried again.
type Node struct {
	session *Session
	node    page.Node
	at      *input.Offset
}

func (s *Session) wrap(node page.Node) Node {
	if node.World == nil {
		return Node{}
	}
	return Node{session: s, node: node}
}

func (s *Session) wrapAll(nodes []page.Node) []Node {
	wrapped := make([]Node, len(nodes))
	for i, node := range nodes {
		wrapped[i] = s.wrap(node)
	}
	return wrapped
}

func (n Node) element() input.Element {
	element := n.session.driver.On(n.node)
	element.At = n.at
	return element
}

// At returns the element with the pointer bound to x and y, in pixels from its top left corner. Anything else leaves it free.
func (n Node) At(point []float64) Node {
	if len(point) == 2 {
		n.at = &input.Offset{X: point[0], Y: point[1]}
	}
	return n
}

type (
	// State is what an element shows and holds now.
	State = page.State
	// Wiring says where the page listens for input on an element.
	Wiring = page.Wiring
	// Press says how to click.
	Press = input.Press
	// Entry is what to put into a field.
	Entry = input.Entry
	// Filled is how a field took its value.
	Filled = input.Filled
)

// The wirings, weakest first.
const (
	Unwired   = page.Unwired
	Delegated = page.Delegated
	Direct    = page.Direct
)

// State reads the element. attribute may be empty.
func (n Node) State(ctx context.Context, attribute string) (State, error) {
	return n.node.State(ctx, attribute)
}

// Control returns what a click on the element is really for: the button around an icon.
func (n Node) Control(ctx context.Context) (Node, error) {
	subject, err := n.node.Subject(ctx, "pointer")
	return n.session.wrap(subject), err
}

// IsBesideControl reports whether a point in a wrapper misses the control that a click on its middle might press.
func (n Node) IsBesideControl(ctx context.Context, x, y float64) (beside bool, err error) {
	err = n.node.World.Call(ctx, &beside, "isBesideControl", n.node.ID, x, y)
	return beside, err
}

// Field returns the field that a label, wrapper or component stands for.
func (n Node) Field(ctx context.Context) (Node, error) {
	subject, err := n.node.Subject(ctx, "field")
	return n.session.wrap(subject), err
}

// Place returns where an element is in the tab's viewport. With show, it is scrolled into view first.
func (n Node) Place(ctx context.Context, show bool) (image.Rectangle, error) {
	return n.node.Place(ctx, show)
}

// AwaitWiring waits until a young page listens for clicks on a button at least as closely as wanted. It returns the
// wiring that it found, and fails only if the button has left the page.
func (n Node) AwaitWiring(ctx context.Context, wanted Wiring, limit time.Duration) (found Wiring, gone error) {
	return n.node.AwaitWiring(ctx, wanted, limit)
}

// Click clicks an element once it is visible, enabled, still and uncovered; until then it is NotReady.
func (n Node) Click(ctx context.Context, press Press) (reached bool, err error) {
	return n.element().Click(ctx, press)
}

// Hover moves the pointer onto an element.
func (n Node) Hover(ctx context.Context) (reached bool, err error) { return n.element().Hover(ctx) }

// DragTo drags an element onto another, as an HTML drag or with the pointer, whichever the page takes it for.
func (n Node) DragTo(ctx context.Context, to Node, timeout time.Duration) (reached bool, err error) {
	return n.element().DragTo(ctx, to.element(), timeout)
}

// Fill puts a value into any control, by the method that the element calls for, and reads it back.
func (n Node) Fill(ctx context.Context, entry Entry) (Filled, error) {
	return n.element().Fill(ctx, entry)
}

// Commit makes sure that what was typed into a field that filters a list stays when the focus goes on to next. If the
// field drops it, it is typed again and its option chosen. before is what the field held.
func (n Node) Commit(ctx context.Context, next Node, entry Entry, before string) (chose bool, err error) {
	return n.element().Commit(ctx, n.session.driver.On(next.node), entry, before)
}

// Upload gives files to a file input, or to the chooser that a click on the element opens.
func (n Node) Upload(ctx context.Context, paths []string, timeout time.Duration) (reached bool, err error) {
	return n.element().Upload(ctx, paths, timeout)
}

// Scroll scrolls an element, or with none the page. An element with no distance is brought into view.
func (s *Session) Scroll(ctx context.Context, n Node, dx, dy int) (reached bool, err error) {
	return s.driver.On(n.node).Scroll(ctx, dx, dy)
}

// StepAside takes the pointer off the layer that it rests on, if any.
func (s *Session) StepAside(ctx context.Context) { s.driver.On(page.Node{}).StepAside(ctx, 0) }

// Press presses a key such as "Enter" or "Control+a" in an element, or with none wherever the focus is.
func (s *Session) Press(ctx context.Context, n Node, chord string) (reached bool, err error) {
	return s.driver.On(n.node).Press(ctx, chord)
}

// CheckKey says what is wrong with a key such as "Enter" or "Control+a", if anything.
func CheckKey(chord string) error { return input.CheckKey(chord) }
