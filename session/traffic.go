package session

import (
	"context"
	"net/url"

	"edgepilot/oracle/model"
	"edgepilot/session/internal/traffic"
	"edgepilot/session/times"
)

// Exchanges returns the session's calls and page loads as they are now, without those that the guard is holding.
func (s *Session) Exchanges() []*model.Exchange { return s.traffic.Exchanges() }

// Dropped returns how many calls have been forgotten to make room, and how many of those may have written.
func (s *Session) Dropped() (calls, writes int) { return s.traffic.Dropped() }

// Guard has every later write of the session, and every message that it sends over a WebSocket, wait for allow, which
// runs on a goroutine of its own. nil lifts it.
func (s *Session) Guard(ctx context.Context, allow func(*model.Exchange) bool) error {
	s.traffic.Guard(allow)
	if allow != nil {
		s.pages.HoldSockets(ctx)
	}
	return s.updateGate(ctx)
}

// HoldReads has the guard see the GETs of scripts too.
func (s *Session) HoldReads(holds bool) { s.traffic.HoldReads(holds) }

// Fence has the guard see every call and page load that is bound for an address which left reports, and stops the other requests
// there, but for scripts, styles and fonts. It holds from the next Guard on, and while that is lifted it stops them all.
func (s *Session) Fence(left func(address string) bool) { s.traffic.Fence(left) }

func (s *Session) updateGate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, times.Call)
	defer cancel()
	return s.browser.gate.Update(s.traffic).Wait(ctx, nil)
}

// admit checks an address, and returns it without its user and password, which it keeps for that origin.
func (s *Session) admit(ctx context.Context, address string) (string, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return address, s.browser.gate.Permit(address)
	}
	user := parsed.User
	parsed.User = nil
	if err := s.browser.gate.Permit(parsed.String()); err != nil {
		return "", err
	}
	s.traffic.Login(parsed.String(), user)
	return parsed.String(), s.updateGate(ctx)
}

// SendHeaders adds headers to every later request to one origin, and to no other. With none given, it is that of the next page.
func (s *Session) SendHeaders(ctx context.Context, origin string, headers map[string]string) error {
	s.traffic.SetHeaders(origin, headers)
	return s.updateGate(ctx)
}

// Route answers requests in the backend's place.
type Route = traffic.Route

// Route puts a route in force, in place of one of the same name. The latest that matches a request answers it.
func (s *Session) Route(ctx context.Context, route Route) error {
	s.traffic.SetRoute(route.Name, &route)
	return s.updateGate(ctx)
}

// Unroute ends a route, and reports whether there was one of this name.
func (s *Session) Unroute(ctx context.Context, name string) (found bool, err error) {
	return s.traffic.SetRoute(name, nil), s.updateGate(ctx)
}

// WorkersOwn returns the ids of the reads that a service worker made for itself, as when it fills its cache.
func (s *Session) WorkersOwn() map[int]bool { return s.traffic.WorkersOwn() }
