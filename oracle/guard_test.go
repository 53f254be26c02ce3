package oracle

import (
	"fmt"
	"strings"
	"testing"

	"edgepilot/oracle/model"
)

// Each recording has typed "Pays late" and then clicked, and has one more click that places an order.
func TestTheGuardLetsOnlyTheRecordedWritePass(t *testing.T) {
	for _, c := range []struct {
		recorded, held string
		finding        string
	}{
		{`DELETE /users/41 {}`, `DELETE /users/41 {"reason":"left"}`, ""},
		{`DELETE /users/41 {}`, `DELETE /users/42 {}`, `expected "41", got "42"`},
		{`POST /user {"active":true}`, `POST /user {"active":false}`, "expected true, got false"},
		{`POST /quote {"internal":"Pays late","customer":""}`, `POST /quote {"customer":"Pays late","internal":""}`, "request internal"},
		{`POST /gql {"query":"mutation Archive { x }"}`, `POST /gql {"query":"mutation Destroy { x }"}`, "POST /gql Destroy"},
		{`POST /check {}`, `POST /order {}`, "expected it at s4, got it now"},
		{`POST /book {"seats":2}`, `POST /book {"seats":2,"insured":false}`, ""},
		{`POST /book {"seats":2}`, `POST /book {"seats":2,"insured":true}`, "request insured"},
	} {
		send := func(s *story, request string, status int) *model.Exchange {
			words := strings.SplitN(request, " ", 3)
			return s.call(words[0]+" "+words[1], words[2], status, `{"ok":true}`)
		}
		recording := newStory().step(model.Types, "Pays late").step(model.Acts)
		send(recording, c.recorded, 200)
		send(recording.step(model.Acts), "POST /order {}", 200)
		run := newStory().step(model.Types, "Pays late").step(model.Acts)
		decision := new(Ledger).Guard(recording.infer(), &run.Flow, send(newStory(), c.held, 0), true)
		if decision.Abort != (c.finding != "") || !strings.Contains(fmt.Sprint(decision.Finding), c.finding) {
			t.Errorf("%s: %v", c.held, decision.Finding)
		}
	}
}

func TestARunInNoDoubtIsStoppedOnlyForAnotherRecord(t *testing.T) {
	made := func(id int) *story {
		s := newStory().step(model.Acts)
		s.call("POST /cards", `{}`, 201, object{"id": id})
		return s.step(model.Acts)
	}
	recording := made(5101)
	recording.call("PUT /cards/5101", `{"rank":3}`, 200, `{}`)
	for request, aborts := range map[string]bool{"PUT /cards/5102": false, "PUT /cards/5101": true, "POST /seen": false} {
		held := newStory().call(request, `{"rank":4}`, 0, "")
		if decision := new(Ledger).Guard(recording.infer(), &made(5102).Flow, held, false); decision.Abort != aborts {
			t.Errorf("%s: %v", request, decision.Finding)
		}
	}
}

func TestInDoubtAnIDMayFollowOnlyWhatNoElementChose(t *testing.T) {
	for name, tt := range map[string]struct {
		answer          string
		byClick, aborts bool
	}{
		"told as the page loads": {answer: `{"socketId":%d}`},
		"told after a click":     {answer: `{"socketId":%d}`, byClick: true, aborts: true},
		"one of a list":          {answer: `{"sockets":[{"socketId":%d}]}`, aborts: true},
	} {
		run := func(id int) (*story, *model.Exchange) {
			s := newStory()
			if s.call("GET /api/log", "", 200, `{"skip":0,"limit":25}`); tt.byClick {
				s.step(model.Acts)
			}
			s.call("GET /api/hello", "", 200, fmt.Sprintf(tt.answer, id))
			s.step(model.Types, "Blue heron").step(model.Acts)
			return s, s.call("POST /api/branches", object{"name": "Blue heron", "socketId": id}, 200, `{}`)
		}
		recorded, _ := run(0)
		s, held := run(3)
		s.Exchanges = s.Exchanges[:2]
		if decision := new(Ledger).Guard(recorded.infer(), &s.Flow, held, true); decision.Abort != tt.aborts {
			t.Errorf("%s: %+v", name, decision.Finding)
		}
	}
}

func TestInDoubtAStreamedReplyMayGoBackInOtherWords(t *testing.T) {
	for name, tt := range map[string]struct {
		streamed bool
		model    string
		aborts   bool
	}{
		"after a stream":   {streamed: true, model: "small"},
		"to another model": {streamed: true, model: "large", aborts: true},
		"with no stream":   {model: "small", aborts: true},
	} {
		run := func(first, rest, chosen string) (*story, *model.Exchange) {
			s := newStory().step(model.Types, "Will it rain").step(model.Acts)
			e := s.call("POST /api/chat", object{"ask": "Will it rain"}, 200, `{"ok":true}`)
			if tt.streamed {
				e.Streamed, e.StreamEnd, e.ResponseType = true, s.tick(), "text/event-stream"
				e.Response = fmt.Appendf(nil, "data: {\"delta\":%q}\n\ndata: {\"delta\":%q}\n\n", first, rest)
			}
			return s, s.step(model.Acts).call("POST /api/history", object{"reply": first + rest, "model": chosen}, 200, `{}`)
		}
		recorded, _ := run("Pack your bo", "ots today", "small")
		s, held := run("Light ra", "in is likely", tt.model)
		s.Exchanges = s.Exchanges[:1]
		if decision := new(Ledger).Guard(recorded.infer(), &s.Flow, held, true); decision.Abort != tt.aborts {
			t.Errorf("%s: %+v", name, decision.Finding)
		}
	}
}
