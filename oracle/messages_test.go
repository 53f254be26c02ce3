package oracle

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"edgepilot/oracle/model"
)

const socketIO = "/socket.io/?EIO=4"

func (s *story) sends(socket, message string) *model.Exchange {
	e := s.call(model.Sent+" "+socket, message, 0, "")
	if e.Kind = model.Message; message[0] < ' ' {
		e.RequestType = "application/octet-stream"
	}
	return e
}

func (s *story) hears(message string) {
	s.call(model.Received+" /live", "", 0, message).Kind = model.Message
}

func TestUpkeepIsNoWrite(t *testing.T) {
	for _, message := range []string{
		"\x02\x91\x06", "\x03\x92\x08\x01", `{"type":8,"sequenceId":1}`, `{"id":"3","type":"stop"}`,
		`{"topic":"realtime:cards","event":"phx_join","payload":{},"ref":"1"}`, `["4","6","lv:phx-1","cids_will_destroy",{"cids":[1]}]`,
	} {
		s := newStory().step(model.Acts)
		if s.sends("/live", message); len(s.infer().Assertions) > 0 {
			t.Errorf("%q: %s", message, descriptions(s.infer()))
		}
	}
	s := newStory().step(model.Acts)
	s.sends(socketIO, "430[]")
	s.sends("/live", `{"id":3,"type":"stop"}`)
	if expected := s.infer(); len(expected.Assertions) != 1 || expected.Assertions[0].Operation.Name != "stop" {
		t.Error(descriptions(expected))
	}
}

func TestOperationsAreNamed(t *testing.T) {
	upload := "--b\r\nContent-Disposition: form-data; name=operations\r\n\r\n" + `{"query":"mutation Attach($f: Upload!) { attach(f: $f) }"}` +
		"\r\n--b\r\nContent-Disposition: form-data; name=map\r\n\r\n" + `{"0":["variables.f"]}` +
		"\r\n--b\r\nContent-Disposition: form-data; name=0; filename=mug.png\r\n\r\n\r\n--b--\r\n"
	s := newStory().step(model.Types, "mug.png").step(model.Acts)
	s.call("POST /graphql", upload, 200, `{"data":{"attach":true}}`).RequestType = "multipart/form-data; boundary=b"
	s.step(model.Acts).call("POST /staff?/approve", "", 200, `{"ok":true}`)
	s.step(model.Acts).call("POST /board.v1.CardService/Add", "", 200, `{"ok":true}`)
	s.step(model.Acts).sends("/cable", `{"command":"message","identifier":"{}","data":"{\"action\":\"speak\"}"}`)
	for _, want := range []string{"POST /graphql Attach", "files.0=s2", "POST /staff ?/approve", "/board.v1.CardService/Add", "WS /cable speak"} {
		if said := descriptions(s.infer()); !strings.Contains(said, want) {
			t.Errorf("no %q in\n%s", want, said)
		}
	}
}

func TestAnAttachmentIsTheSameInAPoll(t *testing.T) {
	const event = `451-["attach",{"_placeholder":true,"num":0}]`
	upgraded, polled := newStory().step(model.Acts), newStory().step(model.Acts)
	upgraded.sends(socketIO, event)
	upgraded.sends(socketIO, "\x01\x02\x03\x04")
	polled.call("POST "+socketIO+"&transport=polling", event+"\x1ebAQIDBA==", 200, "ok")
	if findings := slices.Concat(polled.check(upgraded.infer()), upgraded.check(polled.infer())); findings != nil {
		t.Error(findings)
	}
}

func TestALiveViewTemplateMayChange(t *testing.T) {
	run := func(diff string) *story {
		s := newStory().step(model.Types, "Blue heron").step(model.Acts)
		s.sends("/live", `["4","5","lv:phx-1","event",{"type":"form","event":"save","value":"title=Blue+heron"}]`)
		s.hears(`["4","5","lv:phx-1","phx_reply",{"status":"ok","response":{"diff":` + diff + `}}]`)
		return s
	}
	if findings := run(`{"2":{"0":{"0":"Blue heron"},"s":["<div>","</div>"]}}`).check(run(`{"0":"Blue heron"}`).infer()); findings != nil {
		t.Error(findings)
	}
}

func TestTheNextMessagesReplyDoesNotHideARefusal(t *testing.T) {
	run := func(first string, waits bool) *story {
		s := newStory().step(model.Acts)
		if s.sends("/live", `{"type":"like"}`); waits {
			s.hears(first)
		}
		if s.step(model.Acts).sends("/live", `{"type":"share"}`); !waits {
			s.hears(first)
		}
		s.hears(`{"type":"done"}`)
		return s
	}
	expected := run(`{"type":"done"}`, true).infer()
	if good, bad := run(`{"type":"done"}`, false).check(expected), run(`{"type":"error"}`, false).check(expected); good != nil || bad == nil {
		t.Errorf("%v; %v", good, bad)
	}
}

func TestTheGuardKeepsAMessageFromAnotherRoom(t *testing.T) {
	for _, c := range []struct{ socket, onLoad, message string }{
		{socketIO, "2", `42["clear",{"room":"%s"}]`},
		{socketIO, "2", `42/%s,["clear"]`},
		{socketIO, `42["join","lobby"]`, `42["join","%s"]`},
		{"/socket", "2", `["1","5","room:%s","clear",{}]`},
	} {
		run := func(room string) (*story, *model.Exchange) {
			s := newStory()
			s.sends(c.socket, c.onLoad)
			s.step(model.Acts).Steps[1].Element = model.Choice{Says: "Open", Key: room}
			return s, s.sends(c.socket, fmt.Sprintf(c.message, room))
		}
		recorded, _ := run("kitchen")
		for room, allowed := range map[string]bool{"kitchen": true, "garden": false} {
			s, held := run(room)
			s.Exchanges = s.Exchanges[:1]
			if decision := new(Ledger).Guard(recorded.infer(), &s.Flow, held, true); decision.Abort == allowed {
				t.Errorf("%s to %s: %+v", c.message, room, decision.Finding)
			}
		}
	}
}

// console starts a session, opens its socket with so many opaque messages, and then has it run what is typed.
func console(startsOverHTTP bool, greetings, runs int) *story {
	const socket = "/kernels/7f3a9c2e41b8/channels"
	s := newStory()
	s.call("GET /kernels", "", 200, []object{{"id": "7f3a9c2e41b8"}})
	if s.step(model.Acts); startsOverHTTP {
		s.call("POST /sessions", object{"type": "console"}, 201, object{"id": 41, "kernel": "7f3a9c2e41b8"})
	}
	s.call("WS "+socket, "", 101, "").Kind = model.Stream
	for range greetings {
		s.sends(socket, "\x06\x00info")
	}
	s.step(model.Types, `print("Blue heron")`).step(model.Acts)
	for range runs {
		s.sends(socket, "\x06\x00shell"+`{"kind":"run"}{}{"code":"print(\"Blue heron\")"}`)
	}
	return s
}

func TestASocketMayTakeAnyNumberOfOpaqueMessagesToStart(t *testing.T) {
	expected := console(true, 8, 1).infer()
	for _, greetings := range []int{6, 10} {
		if findings := console(true, greetings, 1).check(expected); findings != nil {
			t.Errorf("with %d: %v", greetings, findings)
		}
	}
	for _, runs := range []int{0, 2} {
		if console(true, 8, runs).check(expected) == nil {
			t.Errorf("it passed with what was typed sent %d times:\n%s", runs, descriptions(expected))
		}
	}
}

func TestOpaqueMessagesAreCountedIfTheyAreAllThatAStepWrites(t *testing.T) {
	if console(false, 1, 1).check(console(false, 2, 1).infer()) == nil {
		t.Error("it passed with one of the two lost")
	}
}
