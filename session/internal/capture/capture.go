// Package capture turns what a person does in the browser into gestures.
package capture

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/dom"

	"edgepilot/session/internal/input"
	"edgepilot/session/internal/locate"
	"edgepilot/session/internal/page"
	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

// Gesture is something that a person did. Package session explains its fields.
type Gesture struct {
	Seq     int64
	At      time.Time
	Tab     *page.Tab
	Survey  locate.Survey
	Focuses page.Node
	Details
}

// Details are the plain facts of a Gesture.
type Details struct {
	Action string
	Value  string
	Values []string
	Keys   bool
	Secret string
	Key    string
	Accept bool
	DX, DY int
	Paths  []string
	input.Press
}

// Follower follows a person in all the tabs of one browser context, between Start and Stop.
type Follower struct {
	pages *page.Context

	mu       sync.Mutex
	active   bool
	gestures []*Gesture
	last     time.Time
	pressed  bool      // the last gesture was a key, which may be the browser's own shortcut
	moved    time.Time // when the person was last taken to go back or forward
	history  map[*page.Tab]*history
	pending  int // gestures whose details are still being fetched
}

// New returns a context's Follower.
func New(pages *page.Context) *Follower { return &Follower{pages: pages} }

func (f *Follower) lock() (unlock func()) {
	f.mu.Lock()
	return f.mu.Unlock
}

const scriptName = "capture"

// Start returns once the current page is listening.
func (f *Follower) Start(ctx context.Context) {
	histories := map[*page.Tab]*history{}
	for _, tab := range f.pages.Tabs() {
		histories[tab] = &history{entries: []string{tab.URL()}}
	}
	unlock := f.lock()
	f.active, f.history, f.gestures = true, histories, nil
	f.last, f.moved, f.pressed = time.Time{}, time.Time{}, false
	unlock()
	f.pages.ShowChoosers(true)
	f.pages.Install(scriptName, page.Invocation("startCapture"))
	f.pages.Current().BringToFront()
	worlds, _ := f.pages.Documents() // one that is loading gets the script with its document
	for _, w := range worlds {
		_ = w.Call(ctx, nil, "startCapture")
	}
}

// Gestures waits a moment for new gestures, and returns them.
func (f *Follower) Gestures(ctx context.Context) (taken []*Gesture) {
	f.pages.Until(ctx, time.Second, func() bool {
		defer f.lock()()
		if f.pending == 0 {
			taken, f.gestures = f.gestures, nil
		}
		return len(taken) > 0
	})
	return taken
}

// Stop takes every listener out of the pages, and returns the last gestures.
func (f *Follower) Stop(ctx context.Context) []*Gesture {
	f.pages.Uninstall(scriptName)
	f.pages.ShowChoosers(false)
	for _, w := range f.pages.TellAll("stopCapture") { // that reaches the pages that cannot answer now
		_ = w.Call(ctx, nil, "stopCapture") // its answer comes after the page's last gesture
	}
	f.pages.Until(ctx, times.Call, func() bool {
		defer f.lock()()
		return f.pending == 0
	})
	defer f.lock()()
	last := f.gestures
	f.active, f.history, f.gestures = false, nil, nil
	return last
}

func (f *Follower) add(g *Gesture) {
	if len(g.Survey.Nodes) == 0 {
		g.Survey.Target = -1
	}
	unlock := f.lock()
	active := f.active
	if active {
		g.Seq, g.At = wait.Mark(), time.Now()
		f.gestures, f.last, f.pressed = append(f.gestures, g), g.At, g.Action == "press"
	}
	unlock()
	if active && g.Action != "close" && g.Action != "lost" {
		f.pages.Follow(g.Tab)
	}
	f.pages.Wake()
}

// Told takes a page's report of a gesture.
func (f *Follower) Told(from *page.World, payload string) {
	var message struct {
		Details
		Files, Focuses int
		Survey         *locate.Surveyed
	}
	if json.Unmarshal([]byte(payload), &message) != nil {
		return
	}
	if message.Action == "traverse" {
		f.pageTraverses(from.Tab())
		return
	}
	g := &Gesture{Tab: from.Tab(), Details: message.Details, Survey: locate.Survey{Target: -1}}
	if message.Focuses != 0 {
		g.Focuses = page.Node{World: from, ID: message.Focuses}
	}
	if message.Survey != nil {
		g.Survey.Add(*message.Survey, page.View{World: from, Visible: true})
	}
	if g.Survey.Target < 0 || (message.Files == 0 && from.IsTop()) {
		f.add(g)
		return
	}
	f.addPending(1)
	f.add(g)
	f.pages.Workers.Start(times.Call, func(ctx context.Context) {
		defer f.addPending(-1)
		f.complete(ctx, g, from, message.Files)
	})
}

func (f *Follower) addPending(n int) {
	defer f.pages.Wake()
	defer f.lock()()
	f.pending += n
}

// complete adds what the page cannot know: the paths of chosen files, and the frames around it.
func (f *Follower) complete(ctx context.Context, g *Gesture, from *page.World, files int) {
	for i := range files {
		file, err := from.Object(ctx, fmt.Sprintf("edgepilot.element(%d).files[%d]", g.Survey.Nodes[g.Survey.Target].ID, i))
		if err != nil {
			break
		}
		if info, err := page.Ask(ctx, from, dom.GetFileInfo, dom.GetFileInfoParams{ObjectID: file}); err == nil && info.Path != "" {
			g.Paths = append(g.Paths, info.Path)
		}
	}
	views, _ := f.pages.Views(ctx, false) // without them, the frames' titles are only missing
	if at := slices.IndexFunc(views, func(v page.View) bool { return v.SharesFrame(from) }); at >= 0 {
		for i := range g.Survey.Elements {
			e := &g.Survey.Elements[i]
			e.Path, e.Sections = views[at].Path+e.Path, append(e.Sections, views[at].Titles...)
		}
	}
}

// Answered takes the end of a dialog.
func (f *Follower) Answered(tab *page.Tab, dialog *page.Dialog, accepted bool, text string) {
	g := &Gesture{Tab: tab, Details: Details{Action: "dialog", Accept: accepted}}
	if dialog.Type == "prompt" && accepted {
		g.Values = []string{text}
	}
	f.add(g)
}
