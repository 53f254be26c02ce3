package oracle

import (
	"edgepilot/oracle/model"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// wire is one write in a body format. $TEXT is what was typed, $ID is new in each run, and $OK is the outcome.
type wire struct {
	sentType, sent, answerType, answer string
	// socket is the address of one, over which sent and each line of answer are messages.
	socket string
	// failure is the answer of a backend that says no.
	failure string
	// survivors are the mutations that this wire cannot show.
	survivors []string
}

const (
	formType   = "application/x-www-form-urlencoded"
	streamType = "text/event-stream"
	noEcho     = "the text does not come back"
	noID       = "the id is empty"
)

var wires = map[string]wire{
	"JSON": {sent: `{"title":"$TEXT"}`, answer: `{"id":"$ID","title":"$ECHO"}`, failure: `{"error":"no"}`},
	"JSON as text behind a guard": {sent: `{"title":"$TEXT"}`, answerType: "text/html", answer: ")]}'\n" + `{"id":"$ID","title":"$ECHO"}`,
		failure: ")]}'\n" + `{"error":"no"}`},
	"JSON in a form field": {sentType: formType, sent: `data={"title":"$TEXT"}`, answer: `{"id":"$ID","title":"$ECHO"}`, failure: `{"error":"no"}`},
	"multipart": {sentType: "multipart/form-data; boundary=b", sent: "--b\r\nContent-Disposition: form-data; name=\"title\"\r\n\r\n$TEXT\r\n--b--\r\n",
		answer: `{"id":"$ID","title":"$ECHO"}`, failure: `{"error":"no"}`},
	"a word": {sentType: formType, sent: "title=$TEXT", answerType: "text/plain", answer: "OK", failure: "Database is locked",
		survivors: []string{noEcho, noID}},
	"an id": {sentType: "text/plain", sent: "$TEXT", answerType: "text/plain", answer: "$ID", failure: "Error: it is locked", survivors: []string{noEcho}},
	"SOAP": {sentType: "text/xml", sent: "<Envelope><Body><Add><title>$TEXT</title></Add></Body></Envelope>", answerType: "text/xml",
		answer:  "<Envelope><Body><Added><id>$ID</id><title>$ECHO</title></Added></Body></Envelope>",
		failure: "<Envelope><Body><Fault><faultstring>no</faultstring></Fault></Body></Envelope>"},
	"a piece of HTML": {sentType: formType, sent: "title=$TEXT", answerType: "text/html", answer: `<li id="n$ID">$ECHO</li>`,
		failure: `<li>$ECHO</li><p role="alert">It was not saved</p>`, survivors: []string{noID}},
	"a server action": {sentType: "text/plain", sent: `["$TEXT"]`, answerType: "text/x-component",
		answer: "0:{\"a\":\"$@1\"}\n1:{\"id\":\"$ID\",\"title\":\"$ECHO\"}\n", failure: "0:{\"a\":\"$@1\"}\n1:{\"error\":\"no\"}\n"},
	"an event stream": {sent: `{"title":"$TEXT"}`, answerType: streamType, answer: "event: delta\ndata: \"$ID\"\n\nevent: done\ndata: {}\n\n",
		failure: "event: delta\ndata: \"a\"\n\nevent: error\ndata: {}\n\n", survivors: []string{noEcho, noID}},
	"a JSON value a line": {sent: `{"title":"$TEXT"}`, answerType: "application/x-ndjson", answer: `{"type":"delta","text":"$ID"}` + "\n" + `{"type":"done"}` + "\n",
		failure: `{"type":"delta","text":"a"}` + "\n", survivors: []string{noEcho, noID}},
	"gRPC-web": {sentType: "application/grpc-web+proto", sent: "\x00\x00\x00\x00\x0c\x0a\x0a$TEXT", answerType: "application/grpc-web+proto",
		answer: "\x00\x00\x00\x00\x0c\x0a\x0a$ECHO\x80\x00\x00\x00\x0fgrpc-status:0\r\n", failure: "\x80\x00\x00\x00\x0fgrpc-status:13\r\n", survivors: []string{noID}},
	"a WebSocket": {socket: "/live", sent: `{"type":"add","ref":1,"title":"$TEXT"}`,
		answer: `{"type":"presence"}` + "\n" + `{"type":"added","ref":1,"card":{"id":"$ID","title":"$ECHO"}}`, failure: `{"type":"error","ref":1}`},
	"Socket.IO": {socket: "/socket.io/?EIO=4&transport=websocket", sent: `421["add",{"title":"$TEXT"}]`,
		answer: "2\n" + `431[{"id":"$ID","title":"$ECHO"}]`, failure: `431[{"error":"no"}]`},
	"Socket.IO, with the error first": {socket: "/socket.io/?EIO=4", sent: `421["add","$TEXT"]`, answer: `431[]`, failure: `431["Could not save it"]`,
		survivors: []string{noEcho, noID}},
	"lines that end in a traceback": {sent: `{"title":"$TEXT"}`, answerType: "application/x-ndjson", answer: "{\"token\":\"$ID\"}\n{\"token\":\"b\"}\n",
		failure: "{\"token\":\"a\"}\nTraceback (most recent call last):\n", survivors: []string{noEcho, noID}},
	"Phoenix": {socket: "/socket", sent: `["1","5","board","add",{"title":"$TEXT"}]`,
		answer:  `["1","5","board","phx_reply",{"status":"ok","response":{"id":"$ID","title":"$ECHO"}}]`,
		failure: `["1","5","board","phx_reply",{"status":"error","response":{}}]`},
	"graphql-ws": {socket: "/graphql", sent: `{"id":"7","type":"subscribe","payload":{"query":"mutation Add { add }","variables":{"title":"$TEXT"}}}`,
		answer:  `{"id":"7","type":"next","payload":{"data":{"add":{"id":"$ID","title":"$ECHO"}}}}` + "\n" + `{"id":"7","type":"complete"}`,
		failure: `{"id":"7","type":"next","payload":{"errors":[{"message":"no"}]}}`},
	"SignalR": {socket: "/hub", sent: `{"type":1,"invocationId":"0","target":"Add","arguments":["$TEXT"]}` + "\x1e",
		answer:  `{"type":3,"invocationId":"0","result":{"id":"$ID","title":"$ECHO"}}` + "\x1e",
		failure: `{"type":3,"invocationId":"0","error":"no"}` + "\x1e"},
}

// delivery is what one run puts on a wire.
type delivery struct {
	text, echo, id string
	fails          bool
	times          int
}

func (w wire) play(d delivery) *story {
	fill := strings.NewReplacer("$TEXT", d.text, "$ECHO", d.echo, "$ID", d.id).Replace
	s, answer := newStory(), w.answer
	if d.fails {
		answer = w.failure
	}
	if w.socket != "" {
		s.call("WS "+w.socket, "", 101, "").Kind = model.Stream
	}
	s.step(model.Types, "Blue heron").step(model.Acts)
	for range d.times {
		if w.socket == "" {
			e := s.call("POST /cards", fill(w.sent), 200, fill(answer))
			if e.RequestType = w.sentType; w.answerType != "" {
				e.ResponseType = w.answerType
			}
			continue
		}
		s.call(model.Sent+" "+w.socket, fill(w.sent), 0, "").Kind = model.Message
		for line := range strings.SplitSeq(fill(answer), "\n") {
			s.call(model.Received+" "+w.socket, "", 0, line).Kind = model.Message
		}
	}
	s.shows(d.echo)
	return s
}

func TestEveryWireCatchesItsMutations(t *testing.T) {
	mutations := map[string]func(*delivery){
		"it is not sent":       func(d *delivery) { d.times = 0 },
		"it is sent twice":     func(d *delivery) { d.times = 2 },
		"another text is sent": func(d *delivery) { d.text, d.echo = "Grey goose", "Grey goose" },
		"the backend says no":  func(d *delivery) { d.fails = true },
		noEcho:                 func(d *delivery) { d.echo = "Grey goose" },
		noID:                   func(d *delivery) { d.id = "" },
	}
	for name, w := range wires {
		t.Run(name, func(t *testing.T) {
			run := func(n int) delivery {
				return delivery{text: "Blue heron", echo: "Blue heron", id: fmt.Sprint("c_8f3a", 5100+n), times: 1}
			}
			expected := w.play(run(1)).infer()
			if findings := w.play(run(2)).check(expected); len(findings) > 0 {
				t.Errorf("false alarm: %v\n%s", findings, descriptions(expected))
			}
			for mutation, apply := range mutations {
				d := run(3)
				apply(&d)
				if survives := len(w.play(d).check(expected)) == 0; survives != slices.Contains(w.survivors, mutation) {
					t.Errorf("%q survives: %v\n%s", mutation, survives, descriptions(expected))
				}
			}
		})
	}
}

func TestTheGuardHoldsEveryWire(t *testing.T) {
	for name, w := range wires {
		recorded := delivery{text: "Blue heron", echo: "Blue heron", id: "c_8f3a5101", times: 1}
		expected := w.play(recorded).infer()
		for text, allowed := range map[string]bool{"Blue heron": true, "Grey goose": false} {
			sent := w.play(delivery{text: text, times: 1}).Exchanges
			held := sent[slices.IndexFunc(sent, func(e *model.Exchange) bool { return len(e.Request) > 0 })]
			held.Status, held.Response, held.EndSeq = 0, nil, 0
			if decision := new(Ledger).Guard(expected, &w.play(delivery{}).Flow, held, true); decision.Abort == allowed {
				t.Errorf("%s, %s: %+v", name, text, decision.Finding)
			}
		}
	}
}

func TestAPollOfSeveralPacketsIsText(t *testing.T) {
	run := func(reply, sniffed string) *story {
		const address = " /socket.io/?EIO=4&transport=polling"
		s := newStory().step(model.Types, "Blue heron").step(model.Acts)
		s.call("POST"+address, `420["add",{"title":"Blue heron"}]`, 200, "ok")
		s.call("GET"+address, "", 200, reply).ResponseType = sniffed
		return s
	}
	expected := run("42[\"presence\"]\x1e430[{\"status\":\"ok\"}]", "application/octet-stream").infer()
	alone, refused := run(`430[{"status":"ok"}]`, "text/plain"), run(`430[{"status":"error","reason":"It is locked"}]`, "text/plain")
	if findings := fmt.Sprint(refused.check(expected)); len(alone.check(expected)) > 0 || !strings.Contains(findings, "It is locked") {
		t.Errorf("%v; %s\n%s", alone.check(expected), findings, descriptions(expected))
	}
}

func TestADevelopmentServersMessagesAreNoWrites(t *testing.T) {
	run := func(builds int, kind string) *story {
		s := newStory()
		say := func(method, sent, received string) { s.call(method+" /hmr", sent, 0, received).Kind = model.Message }
		say(model.Sent, `{"event":"client-success"}`, "")
		s.step(model.Acts).call("POST /login", `{}`, 200, `{"ok":true}`)
		for range builds {
			say(model.Received, "", `{"type":"built"}`)
			say(model.Sent, `{"event":"`+kind+`"}`, "")
		}
		s.step(model.Acts)
		say(model.Sent, `{"event":"like"}`, "")
		return s
	}
	expected := run(2, "client-success").infer()
	if findings := append(run(0, "").check(expected), run(3, "client-warning").check(expected)...); len(findings) > 0 || len(expected.Assertions) != 2 {
		t.Errorf("%v\n%s", findings, descriptions(expected))
	}
}
