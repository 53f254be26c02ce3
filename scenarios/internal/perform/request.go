package perform

import (
	"context"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// expandSend gives a request its values. They stay text inside its body, and an id that this run was not given is an
// error, since the recording's would be another record's.
func (p *Performer) expandSend(send *format.Send) (err error) {
	kind, isForm, isJSON := send.Encoding()
	send.Body, err = p.Scope.ExpandStrictly(send.Body, func(value string) string {
		if quoted, _ := json.Marshal(value); isJSON { // a string always encodes
			return string(quoted[1 : len(quoted)-1])
		} else if isForm {
			return url.QueryEscape(value)
		}
		return value
	})
	if isForm && isJSON {
		form := url.Values{}
		for name, field := range gjson.Parse(send.Body).ForEach {
			for _, item := range field.Array() {
				form.Add(name.Str, item.String())
			}
		}
		send.Body = form.Encode()
	}
	headers := map[string]*string{}
	for name, value := range send.Headers {
		headers[strings.ToLower(name)] = value
	}
	send.Headers = headers
	if send.Body != "" {
		headers["content-type"] = &kind
	}
	for _, text := range (&format.Step{Send: send}).Templates() {
		if text != &send.Body && err == nil {
			*text, err = p.Scope.ExpandStrictly(*text, nil)
		}
	}
	return err
}

// send makes a request once. It has reached the flow only if it was answered as wanted.
func (p *Performer) send(ctx context.Context, step *format.Step) (Done, error) {
	send, s := step.Send, p.Session
	method, address := send.Parts()
	if strings.HasPrefix(address, "/") {
		base, _ := model.SplitURL(nil, s.Current().URL())
		if len(p.Scope.Origins) > 0 {
			base = p.Scope.Origins[0].URL
		} else if base == "" {
			return Done{}, fmt.Errorf("no page has been opened, so write the whole address, such as http://localhost:3000%s", address)
		}
		address = base + address
	}
	headers := map[string]string{}
	for name, value := range send.Headers {
		headers[name] = *value
	}
	if p.BeforeLoad != nil {
		if err := p.BeforeLoad(ctx); err != nil {
			return Done{}, err
		}
	}
	p.awaitDebounce(ctx)
	p.Begin(step, session.Mark(), time.Now())
	e := model.Exchange{Kind: model.Fetch, Direct: true, Method: method, URL: address, Request: []byte(send.Body)}
	e.RequestType, _, _ = mime.ParseMediaType(headers["content-type"])
	answered, err := s.Send(ctx, e, headers, !send.Cleanup)
	done := Done{Answered: answered}
	if err == nil {
		err = p.judgeSent(step, answered)
	}
	done.Reached = err == nil
	if !done.Reached {
		p.Forget(step.ID)
	}
	return done, err
}

// Refused is the failure of a request that was not answered as its step wants.
type Refused struct{ Expected, Seen string }

func (r *Refused) Error() string { return fmt.Sprintf("expected %s, but %s", r.Expected, r.Seen) }

func (p *Performer) judgeSent(step *format.Step, e *model.Exchange) error {
	send := step.Send
	want := &format.Check{Kind: "backend", Request: e.Method + " " + p.Vault.Redact(pathOf(e.URL)), Status: send.Status, Path: send.Path}
	expected := fmt.Sprint("status ", send.Status)
	if send.Status == 0 {
		expected = "a success"
	} else if send.Status/100 == http.StatusFound/100 && len(e.Redirects) > 0 { // a page is not told which kind of redirect it met
		want.Status = e.Status
	}
	found, err := (&check{Performer: p, step: &format.Step{Check: want}}).judgeAnswer(e.Status, string(e.Response))
	switch {
	case err != nil:
		return err
	case !found.holds && send.Path != "":
		return &Refused{expected + " with " + send.Path, found.seen}
	case !found.holds:
		return &Refused{expected, found.seen}
	case send.As != "":
		p.Scope.Set(send.As, found.value)
	}
	return nil
}

func pathOf(address string) string {
	_, rest := model.SplitURL(nil, address)
	return rest
}

// Landing is where a request's redirects ended, or nil. A refusal often is one to a sign-in page, which answers 200.
func (p *Performer) Landing(e *model.Exchange) *model.Place {
	if e == nil || len(e.Redirects) == 0 {
		return nil
	}
	return new(oracle.PlaceOf(p.Flow(), e.Redirects[0].To))
}
