package traffic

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

	"edgepilot/oracle/model"
	"edgepilot/session/internal/cdp"
)

// rules are what the gate does for a Log, other than guard it.
type rules struct {
	logins       map[string]*url.Userinfo // for basic authentication, by origin
	loggedIn     []fetch.RequestID        // the latest requests that were given one
	headerOrigin string
	headers      map[string]string
	routes       []*Route
}

// Route answers requests in the backend's place.
type Route struct {
	// Name tells it from the others.
	Name string
	// Matches sees a request that has no answer yet. It runs in order with Chrome's events, so it must not wait for the page.
	Matches     func(*model.Exchange) bool
	Status      int
	ContentType string
	Body        []byte
	// Abort fails the request as if the network were down.
	Abort bool
	Delay time.Duration
}

// patterns are the addresses that the gate has to hold for the Log.
func (l *Log) patterns() (patterns []string) {
	defer l.lock()()
	if l.allow != nil || l.left != nil || len(l.routes) > 0 || (len(l.headers) > 0 && l.headerOrigin == "") {
		return []string{"*"}
	}
	for origin := range l.logins {
		patterns = append(patterns, origin+"/*")
	}
	if len(l.headers) > 0 {
		patterns = append(patterns, l.headerOrigin+"/*")
	}
	return patterns
}

// originOf is an address's origin as Chrome writes it.
func originOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + strings.TrimSuffix(strings.ToLower(parsed.Host), ":"+defaultPorts[parsed.Scheme])
}

// Login has an origin's challenges answered with a user and password.
func (l *Log) Login(origin string, user *url.Userinfo) {
	if password, _ := user.Password(); password != "" {
		l.OnCredential(password)
	}
	defer l.lock()()
	l.logins[originOf(origin)] = user
}

// Authenticate answers a server's challenge. A second one for the same request means that the login is wrong.
func (g *Gate) Authenticate(e *Held, owner *Log) {
	answer := &fetch.AuthChallengeResponse{Response: "Default"}
	if owner != nil && e.Challenge != nil && e.Challenge.Source != "Proxy" {
		if user := owner.loginFor(e); user != nil {
			answer.Response, answer.Username = "ProvideCredentials", user.Username()
			answer.Password, _ = user.Password()
		}
	}
	cdp.Send(g.Root, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: e.RequestID, AuthChallengeResponse: answer})
}

func (l *Log) loginFor(e *Held) *url.Userinfo {
	defer l.lock()()
	const remembered = 100
	if slices.Contains(l.loggedIn, e.RequestID) {
		return nil
	}
	l.loggedIn = append(l.loggedIn[max(len(l.loggedIn)-remembered, 0):], e.RequestID)
	return l.logins[originOf(e.Challenge.Origin)]
}

// SetHeaders adds headers to every request to an origin, or with none, to that of the next page. Each hop of a redirect is
// looked at anew.
func (l *Log) SetHeaders(origin string, headers map[string]string) {
	defer l.lock()()
	l.headerOrigin, l.headers = "", headers
	if origin != "" {
		l.headerOrigin = originOf(origin)
	}
}

// headersFor returns all the headers to send a request with, or nil to leave them.
func (l *Log) headersFor(e *Held) (entries []*fetch.HeaderEntry) {
	defer l.lock()()
	r := &e.Request
	if l.headerOrigin == "" && e.ResourceType == "Document" {
		l.headerOrigin = originOf(r.URL)
	}
	if len(l.headers) == 0 || originOf(r.URL) != l.headerOrigin {
		return nil
	}
	all := http.Header{}
	for name, value := range r.Headers {
		all.Set(name, fmt.Sprint(value))
	}
	for name, value := range l.headers {
		all.Set(name, value)
	}
	for name := range all {
		entries = append(entries, &fetch.HeaderEntry{Name: name, Value: all.Get(name)})
	}
	return entries
}

// SetRoute replaces the route of this name, and nil only removes it. The latest that matches a request answers it.
func (l *Log) SetRoute(name string, route *Route) (replaced bool) {
	defer l.lock()()
	kept := slices.DeleteFunc(slices.Clone(l.routes), func(r *Route) bool { return r.Name == name })
	replaced, l.routes = len(kept) < len(l.routes), kept
	if route != nil {
		l.routes = append(kept, route)
	}
	return replaced
}

func (l *Log) routeFor(e *Held) *Route {
	unlock := l.lock()
	routes := l.routes
	unlock()
	if len(routes) == 0 {
		return nil
	}
	asked := e.Request.exchange(e.ResourceType)
	asked.Method = cmp.Or(e.preflightFor(), asked.Method)
	for _, route := range slices.Backward(routes) {
		if route.Matches(&asked) {
			return route
		}
	}
	return nil
}

// preflightFor returns the method that a CORS preflight asks about, or nothing for another request.
func (e *Held) preflightFor() string {
	return header(e.Request.Headers, "access-control-request-method")
}

func (g *Gate) mock(e *Held, owner *Log, route *Route) {
	answer := fetch.FulfillRequestParams{RequestID: e.RequestID, ResponseCode: int64(route.Status), Body: route.Body}
	for name, value := range map[string]string{
		"Content-Type": route.ContentType, "Cache-Control": "no-store", "Access-Control-Allow-Credentials": "true",
		"Access-Control-Allow-Origin": header(e.Request.Headers, "origin"), "Access-Control-Allow-Methods": e.preflightFor(),
		"Access-Control-Allow-Headers": header(e.Request.Headers, "access-control-request-headers"),
	} {
		if value != "" {
			answer.ResponseHeaders = append(answer.ResponseHeaders, &fetch.HeaderEntry{Name: name, Value: value})
		}
	}
	answer.ResponsePhrase = cmp.Or(http.StatusText(route.Status), "Mocked")
	if e.preflightFor() != "" {
		answer.ResponseCode, answer.Body = http.StatusNoContent, nil
		cdp.Send(g.Root, fetch.FulfillRequest, answer)
		return
	}
	owner.settle(e.NetworkID, func(r *request) { r.Mocked = true })
	owner.Workers.Start(route.Delay, func(ctx context.Context) {
		select {
		case <-ctx.Done():
		case <-owner.Life.Done():
		}
		if route.Abort {
			cdp.Send(g.Root, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: "InternetDisconnected"})
		} else {
			cdp.Send(g.Root, fetch.FulfillRequest, answer)
		}
	})
}
