package session

import (
	"context"
	"fmt"
	"mime"
	"net/http"
	"time"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/session/times"
)

// Requests of our own are sent by a page, so that they have its cookies, its origin and its way to the server. The guard lets them pass.

// Read sends a GET from the current page, with the credentials that it last sent to that origin.
func (s *Session) Read(ctx context.Context, address string) (status int, body string, err error) {
	headers, _, _ := s.traffic.Manners(s.User(), address)
	read, err := s.ask(ctx, model.Exchange{Kind: model.Fetch, Method: http.MethodGet, URL: address}, "read", headers)
	if err != nil {
		return 0, "", err
	}
	return read.Status, string(read.Response), nil
}

// Reask sends the request of the exchange with this id again, as a user and with their latest credentials; or with no id, it
// asks for an address as a page load would. That is past the caches, and is not among the Exchanges.
func (s *Session) Reask(ctx context.Context, user string, id int, address string) (*model.Exchange, error) {
	again := model.Exchange{Kind: model.Document, Method: http.MethodGet, URL: address, Accept: "text/html"}
	headers := map[string]string{"accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
	if id != 0 {
		var e *model.Exchange
		e, headers = s.traffic.Again(id)
		if e == nil || e.RequestLost || e.Kind == model.Message {
			return nil, fmt.Errorf("call %d cannot be sent again: its request is not known", id)
		}
		again = model.Exchange{Kind: e.Kind, Method: e.Method, URL: e.URL, RequestType: e.RequestType, Accept: e.Accept, Request: e.Request}
	}
	if tab := s.pages.TabOf(user); tab != nil && user != s.User() {
		defer s.pages.Follow(s.Current())
		s.pages.Follow(tab)
	}
	return s.ask(ctx, again, "read", headers)
}

// Send sends a request once, as the current user's page would. Where that page cannot, an empty one of the address's origin does.
// With keep, a success is among the Exchanges.
func (s *Session) Send(ctx context.Context, e model.Exchange, headers map[string]string, keep bool) (answered *model.Exchange, err error) {
	e.URL, err = s.admit(ctx, e.URL)
	if err != nil {
		return nil, err
	}
	origin, _ := model.SplitURL(nil, e.URL)
	here, _ := model.SplitURL(nil, s.Current().URL())
	implied, isCalled, takesCookies := s.traffic.Manners(s.User(), e.URL)
	send := func() (err error) {
		answered, err = s.ask(ctx, e, "send", map[string]any{"given": headers, "implied": implied, "takesCookies": takesCookies})
		return err
	}
	if _, unusable := s.pages.Documents(); unusable == nil && (here == origin || (isCalled && here != "")) {
		err = send()
	} else {
		err = s.pages.Aside(ctx, func() error { return s.onEmptyPage(ctx, origin, send) })
	}
	if err == nil && keep && answered.Status < http.StatusBadRequest {
		s.traffic.Add(s.User(), *answered)
	}
	return answered, err
}

func (s *Session) onEmptyPage(ctx context.Context, origin string, work func() error) error {
	address := origin + "/edgepilot-empty-page"
	empty := Route{
		Name: address, Matches: func(e *model.Exchange) bool { return e.URL == address },
		Status: http.StatusOK, ContentType: "text/html", Body: []byte(`<link rel="icon" href="data:,">`),
	}
	err := s.Route(ctx, empty)
	if err == nil {
		err = s.pages.Navigate(ctx, address, times.Call)
	}
	if _, lasting := s.Unroute(ctx, address); err == nil && lasting == nil {
		return work()
	} else if err == nil {
		return lasting
	}
	return err
}

// ask has a function of scripts/request.js send a request.
func (s *Session) ask(ctx context.Context, e model.Exchange, function string, headers any) (*model.Exchange, error) {
	if err := s.browser.gate.Permit(e.URL); err != nil {
		return nil, err
	}
	var answer struct {
		Status                     int
		Type, Redirected, Location string
		Body                       []byte
	}
	e.At, e.Seq = time.Now(), Mark()
	if err := s.pages.CallTop(ctx, &answer, function, e.Method, e.URL, headers, e.Request); err != nil {
		return nil, fmt.Errorf("%s %s: %w", e.Method, e.URL, err)
	}
	e.Status, e.Response, e.Location, e.EndSeq = answer.Status, answer.Body, answer.Location, Mark()
	e.ResponseType, _, _ = mime.ParseMediaType(answer.Type)
	if answer.Redirected != "" {
		e.Redirects = []model.Redirect{{Status: http.StatusFound, To: answer.Redirected}} // a script cannot learn the real status
	}
	for _, credential := range oracle.Credentials(&e) {
		s.traffic.OnCredential(credential)
	}
	return &e, nil
}
