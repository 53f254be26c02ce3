package session

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"edgepilot/oracle"
	"edgepilot/session/internal/cdp"
)

// The gate holds requests in the browser itself, so no frame, popup or worker gets round it. It is
// always there, for the debugging port: Chrome only intercepts for pages that were loaded while it was.

// heldLimit is how long a held write waits for the facts that the guard needs.
const heldLimit = time.Second

func init() { onBrowser("Fetch.requestPaused", (*Browser).onHeld) }

// setGate says which requests to hold. The lock is held.
func (b *Browser) setGate() *cdp.Pending {
	patterns := []*fetch.RequestPattern{{URLPattern: "*:" + cmp.Or(b.debugPort, "0") + "/*"}}
	guarded := false
	for _, s := range b.sessions {
		guarded = guarded || s.guard != nil
	}
	if guarded || len(b.options.AllowedOrigins) > 0 {
		patterns[0].URLPattern = "*"
	}
	return b.root.Start(fetch.Enable.Method, fetch.EnableParams{Patterns: patterns})
}

// Guard has every later write of the session wait for allow, which runs on a goroutine of its own. nil lifts it.
func (s *Session) Guard(ctx context.Context, allow func(*oracle.Exchange) bool) error {
	unlock := s.lock()
	s.guard = allow
	set := s.browser.setGate()
	unlock()
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	return s.browser.explain(set.Wait(ctx, nil))
}

// permit refuses an address that no page may be sent to.
func (b *Browser) permit(address string) error {
	parsed, err := url.Parse(address)
	switch {
	case address == "about:blank":
		return nil
	case err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "":
		return fmt.Errorf("%q is refused: an address must start with http:// or https://", address)
	case parsed.Port() == b.debugPort && b.debugPort != "" && b.mayBeDebugHost(parsed.Hostname()):
		return fmt.Errorf("%s is refused: it is the browser's debugging port", address)
	case len(b.options.AllowedOrigins) > 0 && !slices.ContainsFunc(b.options.AllowedOrigins, func(origin string) bool { return allows(origin, parsed) }):
		return fmt.Errorf("%s is outside --allowed-origins", address)
	}
	return nil
}

// mayBeDebugHost errs toward yes: Chrome's debugging server answers to localhost and to any IP address.
func (b *Browser) mayBeDebugHost(host string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(host), "."), "localhost") || strings.Contains(host, ":") ||
		strings.Trim(host, "0123456789.") == ""
}

// allows matches an origin such as https://app.example, http://localhost:* or *.example.
func allows(origin string, address *url.URL) bool {
	scheme, host, hasScheme := strings.Cut(strings.ToLower(strings.TrimSuffix(origin, "/")), "://")
	if !hasScheme {
		scheme, host = address.Scheme, scheme
	}
	defaultPort := map[string]string{"http": "80", "https": "443"}[address.Scheme]
	host, anyPort := strings.CutSuffix(host, ":*")
	actual := strings.TrimSuffix(strings.ToLower(address.Host), ":"+defaultPort)
	if host = strings.TrimSuffix(host, ":"+defaultPort); anyPort {
		actual = strings.TrimSuffix(actual, ":"+address.Port())
	}
	domain, wild := strings.CutPrefix(host, "*")
	return scheme == address.Scheme && (actual == host || (wild && (domain == "" || domain[0] == '.') && strings.HasSuffix(actual, domain)))
}

type heldEvent struct {
	RequestID           fetch.RequestID      `json:"requestId"`
	NetworkID           string               `json:"networkId"`
	RedirectedRequestID string               `json:"redirectedRequestId"`
	FrameID             frameID              `json:"frameId"`
	ResourceType        network.ResourceType `json:"resourceType"`
	Request             sentRequest          `json:"request"`
}

func (b *Browser) onHeld(_ *attached, e *heldEvent) {
	release := func(allowed bool) {
		if allowed {
			cdp.Send(b.root, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
		} else {
			cdp.Send(b.root, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: "BlockedByClient"})
		}
	}
	s := b.sessionOf(e.FrameID)
	// A request that names no frame of ours is the session's that has seen it, or else, to be safe, a guarded one's.
	for _, owns := range []func(*Session) bool{
		func(candidate *Session) bool { return candidate.traffic.isOpen(e.NetworkID) },
		func(candidate *Session) bool { return candidate.guard != nil && b.process != nil },
	} {
		for _, candidate := range b.sessions {
			if s == nil && owns(candidate) {
				s = candidate
			}
		}
	}
	switch method := e.Request.Method; {
	case s == nil && b.process == nil: // the tabs of a browser that was already running are not ours to stop
		release(true)
	case strings.HasPrefix(e.Request.URL, "http") && b.permit(e.Request.URL) != nil:
		if s != nil {
			s.traffic.block(e.NetworkID)
			s.log(Event{Kind: Refused, URL: e.Request.URL})
		}
		release(false)
	case s == nil || s.guard == nil || e.RedirectedRequestID != "" || method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions:
		release(true)
	default:
		// Writes are judged one at a time and in order, so that of two equal ones the second is the repeat.
		turn, done := s.traffic.guardTurn, make(chan struct{})
		s.traffic.guardTurn = done
		s.traffic.hold(e.NetworkID)
		allow := s.guard
		b.background(callLimit, func(ctx context.Context) {
			defer close(done)
			if turn != nil {
				<-turn
			}
			allowed := false // also if the guard itself fails
			defer func() { release(allowed) }()
			allowed = s.judge(ctx, e, allow)
		})
	}
}

func (s *Session) judge(ctx context.Context, e *heldEvent, allow func(*oracle.Exchange) bool) bool {
	// The page's own report says what made the request, and an id in it may come from a body still being read.
	s.until(ctx, heldLimit, func() bool { return s.traffic.isOpen(e.NetworkID) && s.traffic.reading == 0 })
	held := e.Request.exchange(e.ResourceType)
	unlock := s.lock()
	if r := s.traffic.open[e.NetworkID]; r != nil {
		held.ID, held.Seq, held.Kind, held.Timer = r.ID, r.Seq, r.Kind, r.Timer
		if held.RequestLost && !r.RequestLost {
			held.Request, held.RequestLost = r.Request, false
		}
	}
	unlock()
	allowed := allow(&held)
	defer s.lock()()
	if !allowed {
		s.traffic.block(e.NetworkID)
	}
	delete(s.traffic.held, e.NetworkID)
	s.traffic.stale = true
	s.wake()
	return allowed
}
