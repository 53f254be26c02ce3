package oracle

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"edgepilot/oracle/model"
)

func TestACallIsFoundAsAPersonWritesIt(t *testing.T) {
	s := newStory().step(model.Acts)
	s.call("POST /orders/7001?draft=1", `{}`, 200, `{"n":1}`)
	s.call("POST /gql", `{"query":"mutation Pay { pay }"}`, 200, `{"n":2}`)
	s.call("POST /chat", `{}`, 200, "event: done\ndata: {\"n\":3}\n\n").ResponseType = streamType
	s.call(model.Sent+" /live", `{"type":"add","ref":1}`, 0, "").Kind = model.Message
	s.call(model.Received+" /live", "", 0, `{"type":"added","ref":1,"n":4}`).Kind = model.Message
	for request, want := range map[string]string{
		"/orders/*": `"n":1`, "POST /orders/:id?draft=1": `"n":1`, "POST /gql Pay": `"n":2`, "POST /chat": `"data":{"n":3}`,
		"WS /live add": `"n":4`, "GET /orders/*": "", "POST /gql Cart": "", "": "",
	} {
		answer, found := new(Ledger).Latest(&s.Flow, "", request, 0)
		fits := slices.ContainsFunc(s.Exchanges, func(e *model.Exchange) bool { return Fits(s.Origins, request, e) })
		if found != (want != "") || fits != found || !strings.Contains(answer.Body.Raw, want) {
			t.Errorf("%q gives %s", request, answer.Body.Raw)
		}
	}
	if names := NamesIn(s.Exchanges[1]); !slices.Equal(names, []string{"Pay"}) {
		t.Error(names)
	}
	if n, _ := s.match(s.infer()).Lookup("a2", "n"); n != "2" {
		t.Error(n)
	}
}

func TestCredentialsAreFoundAndPlainValuesAreNot(t *testing.T) {
	s := newStory()
	s.call("POST /in?apiKey=k9f8e7d6c5", `{"password":"hunter2-9000"}`, 200, `{"access":"eyJhbGciOi.e30.x","session":"evening-class","tokenUrl":"/a/b/c/d/e"}`)
	s.call(model.Sent+" /live", `40{"token":"0123456789abcdef"}`, 0, "").Kind = model.Message
	found := slices.Concat(Credentials(s.Exchanges[0]), Credentials(s.Exchanges[1]))
	if !slices.Equal(found, []string{"k9f8e7d6c5", "hunter2-9000", "eyJhbGciOi.e30.x", "0123456789abcdef"}) {
		t.Error(found)
	}
}

func TestARefusalIsQuotedAndMakesNothing(t *testing.T) {
	s := newStory().step(model.Types, "Blue heron").step(model.Acts)
	refused := s.call("POST /birds", `{"name":"Blue heron"}`, 422, `<p role="alert">That name is taken</p>`)
	fragment(refused)
	said := fmt.Sprint(new(Ledger).Refusals(&s.Flow, 0))
	if !strings.Contains(said, "422 with the alert") || !TellsTaken(said) || !strings.Contains(Result(refused), "taken") || !MayWrite(refused) {
		t.Error(said)
	}
	s.step(model.Acts).call("POST /birds", `{"name":"Blue heron"}`, 201, `{}`)
	if made := new(Ledger).Made(&s.Flow); !slices.Equal(made, []Made{{"s2", "s4", true}}) {
		t.Error(made)
	}
}

func TestAJobsResultIsTheEventThatNamesItsTicket(t *testing.T) {
	run := func(v variant) *story {
		s := newStory()
		s.call("WS /live", "", 101, "").Kind = model.Stream
		s.step(model.Acts).call("POST /exports", `{}`, 202, v.fill(`{"jobId":"j$ID"}`))
		for _, event := range []string{`{"type":"done","jobId":"j4001"}`, v.or(`{"type":"done","jobId":"j$ID"}`, `{"type":"failed","jobId":"j$ID"}`)} {
			s.call(model.Received+" /live", "", 0, event).Kind = model.Message
		}
		return s
	}
	expected := run(variant{id: 5101}).infer()
	if good, bad := run(variant{id: 5102}).check(expected), run(variant{5103, true}).check(expected); len(good) != 0 || len(bad) == 0 {
		t.Errorf("%v, %v\n%s", good, bad, descriptions(expected))
	}
	silent := run(variant{id: 5104})
	silent.Exchanges = silent.Exchanges[:3]
	if findings := silent.check(expected); len(findings) != 1 || findings[0].Page || !findings[0].Unanswered {
		t.Errorf("the backend is not blamed for a result that never comes: %v", findings)
	}
}
