// Package input sends trusted input: it checks an element's state, scrolls to it, hit-tests, sends and confirms.
//
// Every action returns whether input reached the page. Once it has, the action is never tried again.
package input

import (
	"context"
	"sync"
	"time"

	"edgepilot/session/internal/page"
)

// Writes tells whether the page has written to its backend.
type Writes interface{ WroteSince(mark int64) bool }

// Driver is the pointer and keyboard of one browser context.
type Driver struct {
	pages  *page.Context
	writes Writes

	mu        sync.Mutex
	lastToken int
	verdicts  map[int]bool // by token: whether armed input hit its target
	drag      []byte       // the data of an HTML drag that has begun
	covered   covering
}

// New returns a context's Driver.
func New(pages *page.Context, writes Writes) *Driver {
	return &Driver{pages: pages, writes: writes, verdicts: map[int]bool{}}
}

// Landed takes a page's word on where armed input went.
func (d *Driver) Landed(token int, hit bool) {
	defer d.pages.Wake()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.verdicts[token] = d.verdicts[token] || hit
}

func (d *Driver) newToken() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastToken++
	return d.lastToken
}

func (d *Driver) takeVerdict(token int) (hit, told bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	hit, told = d.verdicts[token]
	delete(d.verdicts, token)
	return hit, told
}

// DragBegan takes the data of an HTML drag.
func (d *Driver) DragBegan(data []byte) {
	defer d.pages.Wake()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.drag = data
}

func (d *Driver) takeDrag() (data []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	data, d.drag = d.drag, nil
	return data
}

// Element is a node in the hands of a Driver.
type Element struct {
	page.Node
	// At is where the pointer goes. Without it, any free point will do.
	At     *Offset
	driver *Driver
}

// Offset is a point in an element, in pixels from its top left corner.
type Offset struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// On returns the Element of a node, which may be none.
func (d *Driver) On(node page.Node) Element { return Element{Node: node, driver: d} }

func (n Element) tab() *page.Tab { return n.World.Tab() }

func (n Element) retry(ctx context.Context, timeout time.Duration, try func() error) error {
	return n.driver.pages.Retry(ctx, timeout, try)
}

// fieldState adds what filling needs to know.
type fieldState struct {
	page.State
	Method      string
	Description string
	ReadOnly    bool
	Radio       bool
	Multiple    bool   // a list box that takes several
	Expanded    string // a drop-down's aria-expanded
	Number      string // an ARIA slider's value
	Boxes       int    // of a code that is split up, and Joined their values
	Joined      string
	Additions   int // how often elements have been added to its page
	Changes     int // how often anything in it has changed
	Select      int // the select of an option
}

func (n Element) fieldState(ctx context.Context) (fieldState, error) {
	var state fieldState
	err := n.World.Call(ctx, &state, "state", n.ID, "")
	return state, err
}
