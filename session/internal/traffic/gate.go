package traffic

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"edgepilot/oracle"
	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/wait"
)

// heldLimit is how long a held write waits for the facts that the guard needs.
const heldLimit = time.Second

// Gate holds requests in the browser itself, so no frame, popup or worker gets round it. It is always there, for the
// debugging port: Chrome only intercepts for pages that were loaded while it was.
type Gate struct {
	Root      cdp.Session
	DebugPort string
	// Allowed, if any, are the only origins that pages may reach.
	Allowed []string
	// Shared is set for a browser that was already running, whose other tabs are not ours to stop.
	Shared bool

	mu      sync.Mutex
	guarded map[*Log]bool
}

// Guard has every later write of a Log wait for allow, and nil lifts that. The reply says when it holds.
func (g *Gate) Guard(l *Log, allow func(*oracle.Exchange) bool) *cdp.Pending {
	unlock := l.lock()
	l.allow = allow
	unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.guarded == nil {
		g.guarded = map[*Log]bool{}
	}
	if allow == nil {
		delete(g.guarded, l)
	} else {
		g.guarded[l] = true
	}
	return g.enable()
}

// Open starts the gate.
func (g *Gate) Open() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.enable()
}

func (g *Gate) enable() *cdp.Pending {
	pattern := "*:" + cmp.Or(g.DebugPort, "0") + "/*"
	if len(g.guarded) > 0 || len(g.Allowed) > 0 {
		pattern = "*"
	}
	return g.Root.Start(fetch.Enable.Method, fetch.EnableParams{Patterns: []*fetch.RequestPattern{{URLPattern: pattern}}})
}

// Held is a request at the gate.
type Held struct {
	RequestID           fetch.RequestID      `json:"requestId"`
	NetworkID           string               `json:"networkId"`
	RedirectedRequestID string               `json:"redirectedRequestId"`
	FrameID             proto.FrameID        `json:"frameId"`
	ResourceType        network.ResourceType `json:"resourceType"`
	Request             sentRequest          `json:"request"`
}

// Decide lets a request pass or stops it, at once or when its guard has spoken. owner is nil where it is not known.
// It reports whether the request was refused for its address.
func (g *Gate) Decide(e *Held, owner *Log) (refused bool) {
	// HTTP's safe methods, and the later hops of what has been judged, need no guard.
	safe := e.RedirectedRequestID != "" || slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, e.Request.Method)
	switch {
	case owner == nil && g.Shared:
	case strings.HasPrefix(e.Request.URL, "http") && g.Permit(e.Request.URL) != nil:
		refused = true
		if owner != nil {
			owner.settle(e.NetworkID, false)
		}
	case owner != nil && !safe && owner.Guarded():
		owner.hold(e, func(allowed bool) { g.release(e, allowed) })
		return false
	}
	g.release(e, !refused)
	return refused
}

func (g *Gate) release(e *Held, allowed bool) {
	if allowed {
		cdp.Send(g.Root, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
	} else {
		cdp.Send(g.Root, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: "BlockedByClient"})
	}
}

// Guarded reports whether the Log's writes are held.
func (l *Log) Guarded() bool {
	defer l.lock()()
	return l.allow != nil
}

// hold has writes judged one at a time and in order, so that of two equal ones the second is the repeat.
func (l *Log) hold(e *Held, release func(allowed bool)) {
	defer l.lock()()
	turn, done, allow := l.lastJudged, make(chan struct{}), l.allow
	l.lastJudged, l.held[e.NetworkID], l.stale = done, true, true
	l.Workers.Start(wait.CallLimit, func(ctx context.Context) {
		defer close(done)
		if turn != nil {
			<-turn
		}
		allowed := false // also if the guard itself fails
		defer func() {
			l.settle(e.NetworkID, allowed)
			release(allowed)
		}()
		allowed = allow == nil || allow(l.describe(ctx, e))
	})
}

// describe waits for the page's own report, which says what made the request, and for the bodies that are still being
// read, as an id in it may come from one.
func (l *Log) describe(ctx context.Context, e *Held) *oracle.Exchange {
	l.Until(ctx, heldLimit, func() bool {
		defer l.lock()()
		return l.open[e.NetworkID] != nil && l.readingSent+len(l.collecting) == 0
	})
	held := e.Request.exchange(e.ResourceType)
	defer l.lock()()
	if r := l.open[e.NetworkID]; r != nil {
		held.ID, held.Seq, held.Kind, held.Timer = r.ID, r.Seq, r.Kind, r.Timer
		if held.RequestLost && !r.RequestLost {
			held.Request, held.RequestLost = r.Request, false
		}
	}
	return &held
}

// settle takes the gate's decision.
func (l *Log) settle(id string, allowed bool) {
	defer l.change()()
	delete(l.held, id)
	l.stale = true
	switch r := l.open[id]; {
	case allowed:
	case r == nil:
		l.blocked[id] = true
	default:
		r.Blocked = true
		l.touch(r)
	}
}
