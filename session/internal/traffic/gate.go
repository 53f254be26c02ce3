package traffic

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"edgepilot/oracle/model"
	"edgepilot/session/internal/cdp"
)

// Gate holds requests in the browser itself, so no frame, popup or worker gets round it. It is always there, if only for
// a debugging port: Chrome only intercepts for pages that were loaded while it was.
type Gate struct {
	Root      cdp.Session
	DebugPort string
	// Allowed, if any, are the only origins that pages may reach.
	Allowed []string
	// Shared is set for a browser that was already running, whose other tabs are not ours to stop.
	Shared bool

	mu       sync.Mutex
	patterns map[*Log][]string
}

// Update has the gate hold what a Log's guard and rules need. The reply says when it does.
func (g *Gate) Update(l *Log) *cdp.Pending { return g.set(l, l.patterns()) }

// Open starts the gate.
func (g *Gate) Open() { g.set(nil, nil) }

// Forget takes the end of a Log.
func (g *Gate) Forget(l *Log) {
	g.mu.Lock()
	_, known := g.patterns[l]
	g.mu.Unlock()
	if known {
		g.set(l, nil)
	}
}

func (g *Gate) set(l *Log, own []string) *cdp.Pending {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.patterns == nil {
		g.patterns = map[*Log][]string{}
	}
	g.patterns[l] = own
	if own == nil {
		delete(g.patterns, l)
	}
	all := append(slices.Concat(slices.Collect(maps.Values(g.patterns))...), "*:"+cmp.Or(g.DebugPort, "0")+"/*")
	if len(g.Allowed) > 0 {
		all = []string{"*"}
	}
	params := fetch.EnableParams{HandleAuthRequests: new(true)}
	for _, pattern := range all {
		params.Patterns = append(params.Patterns, &fetch.RequestPattern{URLPattern: pattern})
	}
	if !g.Shared { // for the bodies of forms
		params.Patterns = append(params.Patterns, &fetch.RequestPattern{URLPattern: "http*", ResourceType: "Document"})
	}
	return g.Root.Start(fetch.Enable.Method, params)
}

// Held is a request at the gate.
type Held struct {
	RequestID           fetch.RequestID      `json:"requestId"`
	NetworkID           string               `json:"networkId"`
	RedirectedRequestID string               `json:"redirectedRequestId"`
	FrameID             proto.FrameID        `json:"frameId"`
	ResourceType        network.ResourceType `json:"resourceType"`
	Request             sentRequest          `json:"request"`
	Challenge           *fetch.AuthChallenge `json:"authChallenge"`
}

// Decide lets a request pass or stops it, at once or when its guard has spoken. owner is nil where it is not known.
// It reports whether the request was refused for its address.
func (g *Gate) Decide(e *Held, owner *Log) (refused bool) {
	// HTTP's safe methods, and the later hops of what has been judged, need no guard.
	safe := e.RedirectedRequestID != "" || slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, e.Request.Method)
	outside := strings.HasPrefix(e.Request.URL, "http") && g.Permit(e.Request.URL) != nil
	if owner == nil {
		g.release(e, nil, g.Shared || !outside)
		return false
	}
	if e.ResourceType == "Document" {
		owner.noteForm(e)
	}
	route := owner.routeFor(e)
	fenced := route == nil && owner.fences(e)
	switch {
	case outside, fenced && (!owner.Guarded() || e.Request.exchange(e.ResourceType).Kind == ""):
		owner.settle(e.NetworkID, func(r *request) { r.Blocked = true })
		g.release(e, owner, false)
	case route != nil:
		g.mock(e, owner, route)
	case (fenced || !safe || owner.holdsRead(e)) && owner.Guarded():
		describe := func(ctx context.Context) *model.Exchange { return owner.describe(ctx, e) }
		owner.hold(e.NetworkID, describe, func(allowed bool) { g.release(e, owner, allowed) })
	default:
		g.release(e, owner, true)
	}
	return outside
}

func (g *Gate) release(e *Held, owner *Log, allowed bool) {
	if !allowed {
		cdp.Send(g.Root, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: "BlockedByClient"})
		return
	}
	params := fetch.ContinueRequestParams{RequestID: e.RequestID}
	if owner != nil {
		params.Headers = owner.headersFor(e)
	}
	cdp.Send(g.Root, fetch.ContinueRequest, params)
}
