// Package page owns a browser context's tabs, frames, load state and dialogs, and our isolated world in each document.
// The scripts in scripts/ report facts from that world, and Go decides.
package page

import (
	"cmp"
	"slices"
	"sync"
	"time"

	proto "github.com/chromedp/cdproto/cdp"

	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/wait"
)

// maxEvents bounds what a page can make a context remember.
const maxEvents = 5000

// Config is what a Context is given. It never changes.
type Config struct {
	*wait.Signal
	Workers *wait.Workers
	Root    cdp.Session
	// Emulated has only what differs from the browser's own.
	Emulated          Environment
	Headless          bool
	IgnoreHTTPSErrors bool
	TestIDAttribute   string
	// AllowedPattern, if any, matches the only origins to which sockets may be opened.
	AllowedPattern string
}

// Context is the pages of a session, in one browser context for each user.
type Context struct {
	Config

	// mu also guards the context's tabs, frames, targets and worlds. No other package's code runs under it.
	mu           sync.Mutex
	targets      map[*Target]bool
	tabs         []*Tab
	current      *Tab
	frames       map[proto.FrameID]*frame
	events       []Event
	console      consoleLog
	standing     map[string]string // scripts for every document, by name
	downloads    map[string]string // file names, by Chrome's id
	users        []*User
	user         *User // the current one
	opensAside   bool  // the next tab is one for Aside
	showChoosers bool
	holdsSockets bool
	setting      Setting
	clockOffset  time.Duration
	allowed      time.Duration // the longest wait that a step has asked for
}

// New returns a context with no tabs.
func New(config Config) *Context {
	return &Context{
		Config: config, targets: map[*Target]bool{}, frames: map[proto.FrameID]*frame{},
		standing: map[string]string{}, downloads: map[string]string{},
	}
}

func (c *Context) lock() (unlock func()) {
	c.mu.Lock()
	return c.mu.Unlock
}

// change is lock for a change that someone may be waiting for.
func (c *Context) change() (done func()) {
	c.mu.Lock()
	return func() {
		c.mu.Unlock()
		c.Wake()
	}
}

// EventKind is what an Event tells of.
type EventKind int

// The kinds of event, which package session explains.
const (
	Navigated EventKind = iota
	DialogOpened
	TabOpened
	TabClosed
	Downloading
	Downloaded
	PageError
	ChooserOpen
	Refused
	PermissionAsked
	FrameLoads
	FieldInvalid
)

// Event is something that happened, other than traffic.
type Event struct {
	Seq    int64
	Kind   EventKind
	Tab    *Tab
	URL    string
	Text   string
	Detail string
	File   string // of a download, in the browser's folder
	Loaded bool
	Status int
}

// Log adds an event.
func (c *Context) Log(event Event) {
	defer c.change()()
	c.log(event)
}

func (c *Context) log(event Event) {
	if event.Tab != nil && event.Tab.aside {
		return
	}
	event.Seq = wait.Mark()
	if len(c.events) >= maxEvents {
		c.events = slices.Delete(c.events, 0, maxEvents/2)
	}
	c.events = append(c.events, event)
}

// Events returns what happened after a Mark.
func (c *Context) Events(since int64) []Event {
	defer c.lock()()
	from, _ := slices.BinarySearchFunc(c.events, since, func(e Event, seq int64) int { return cmp.Compare(e.Seq, seq) })
	return slices.Clone(c.events[from:])
}
