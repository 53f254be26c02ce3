package oracle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"edgepilot/oracle/model"
)

// wire is one write in a body format. $TEXT is what was typed, $ID is new in each run, and $OK is the outcome.
type wire struct {
	sentType, sent, answerType, answer string
	// socket is the address of one, over which sent and each line of answer are messages.
	socket string
	// address is that of the POST, if it is not /cards.
	address string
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
	// The answers of the next seven are those of @trpc/server 11, react-server-dom-webpack 19, react-router 7 and devalue.
	"tRPC's streamed batch": {address: "/api/trpc/card.add?batch=1", sent: `{"0":{"title":"$TEXT"}}`,
		answer: `{"0":[[0],[null,0,0]]}
[0,0,[[{"result":0}],["result",0,1]]]
[1,0,[[{"data":0}],["data",0,2]]]
[2,0,[[{"id":"$ID","title":"$ECHO","made":"1970-01-01T00:00:00.000Z"}]]]
`, failure: `{"0":[[0],[null,0,0]]}
[0,0,[[{"error":{"message":"no","code":-32009,"data":{"code":"CONFLICT","httpStatus":409,"path":"card.add"}}}]]]
`},
	"tRPC's streamed batch of two, with superjson": {address: "/api/trpc/card.touch,card.add?batch=1",
		sent: `{"0":{"json":null,"meta":{"values":["undefined"],"v":1}},"1":{"json":{"title":"$TEXT"}}}`,
		answer: `{"json":{"0":[[0],[null,0,0]],"1":[[0],[null,0,1]]}}
{"json":[0,0,[[{"result":0}],["result",0,2]]]}
{"json":[2,0,[[{"data":0}],["data",0,3]]]}
{"json":[3,0,[[]]]}
{"json":[1,0,[[{"result":0}],["result",0,4]]]}
{"json":[4,0,[[{"data":0}],["data",0,5]]]}
{"json":[5,0,[[{"id":"$ID","title":"$ECHO","made":"1970-01-01T00:00:00.000Z"}]]],"meta":{"values":{"2.0.0.made":["Date"]},"v":1}}
`, failure: `{"json":{"0":[[0],[null,0,0]]}}
{"json":[0,0,[[{"error":{"message":"no","code":-32009,"data":{"code":"CONFLICT","httpStatus":409,"path":"card.add"}}}]]]}
`},
	"a server action with undefined": {sentType: "text/plain", sent: `["$TEXT"]`, answerType: "text/x-component",
		answer: `0:{"a":"$@1","f":"","b":"dev"}
1:{"error":"$undefined","id":"$ID","title":"$ECHO","made":"$D1970-01-01T00:00:00.000Z","price":"$$5","n":"$n5","x":"$NaN"}
`, failure: `0:{"a":"$@1","f":"","b":"dev"}
1:{"error":"no","id":"$ID","title":"$ECHO","made":"$D1970-01-01T00:00:00.000Z","price":"$$5","n":"$n5","x":"$NaN"}
`},
	"a server action with no result": {sentType: "text/plain", sent: `["$TEXT"]`, answerType: "text/x-component",
		answer:  `0:{"a":"$@1","f":"","b":"dev"}` + "\n" + `1:"$undefined"` + "\n",
		failure: `0:{"a":"$@1","f":"","b":"dev"}` + "\n" + `1:{"error":"no","id":"$undefined"}` + "\n", survivors: []string{noEcho, noID}},
	"React Router": {address: "/cards.data", sentType: formType, sent: "title=$TEXT", answerType: "text/x-script",
		answer:  `[{"_1":2},"data",{"_3":4,"_5":6,"_7":8,"_9":-7},"ok",true,"id","$ID","title","$ECHO","error"]` + "\n",
		failure: `[{"_1":2},"data",{"_3":4,"_5":6},"ok",false,"error","no"]` + "\n"},
	"React Router's redirect": {address: "/cards.data", sentType: formType, sent: "title=$TEXT", answerType: "text/x-script",
		answer:    `[{"_1":2,"_3":4,"_5":6,"_7":6,"_8":6},"redirect","/cards","status",302,"revalidate",false,"reload","replace"]`,
		failure:   `[{"_1":2,"_3":4,"_5":6,"_7":6,"_8":6},"redirect","/cards?error=failed","status",302,"revalidate",false,"reload","replace"]`,
		survivors: []string{noEcho, noID}},
	"SvelteKit": {address: "/cards?/add", sentType: formType, sent: "title=$TEXT",
		answer:  `{"type":"success","status":200,"data":"[{\"ok\":1,\"id\":2,\"title\":3},true,\"$ID\",\"$ECHO\"]"}`,
		failure: `{"type":"success","status":200,"data":"[{\"ok\":1,\"error\":2},false,\"no\"]"}`},
	"SvelteKit's redirect": {address: "/cards?/add", sentType: formType, sent: "title=$TEXT",
		answer: `{"type":"redirect","status":303,"location":"/cards/$ID"}`, failure: `{"type":"redirect","status":303,"location":"/login"}`,
		survivors: []string{noEcho}},
	"Livewire": {sent: `{"components":[{"updates":{"title":"$TEXT"},"calls":[{"method":"save"}]}]}`,
		answer:    `{"components":[{"snapshot":"{\"memo\":{\"errors\":[]}}"}],"assets":[]}`,
		failure:   `{"components":[{"snapshot":"{\"memo\":{\"errors\":{\"title\":[\"no\"]}}}"}],"assets":[]}`,
		survivors: []string{noEcho, noID}},
	"LiveView": {socket: "/live", sent: `["4","5","lv:phx-1","event",{"type":"form","event":"save","value":"title=$TEXT"}]`,
		answer:    `["4","5","lv:phx-1","phx_reply",{"status":"ok","response":{"diff":{"0":{"0":"$ECHO","s":["<li>","</li>"]}}}}]`,
		failure:   `["4","5","lv:phx-1","phx_reply",{"status":"ok","response":{"diff":{"0":"$ECHO","1":{"0":"is in use","s":0},"p":{"0":["<p class=\"text-error\">","</p>"]}}}}]`,
		survivors: []string{noID}},
	"XML-RPC in Latin-1": {sentType: "text/xml", sent: "<methodCall><methodName>add</methodName><title>$TEXT</title></methodCall>", answerType: "text/xml",
		answer:  `<?xml version="1.0" encoding="ISO-8859-1"?><methodResponse><id>$ID</id><title>$ECHO</title><by>Zo` + "\xeb</by></methodResponse>",
		failure: `<?xml version="1.0" encoding="ISO-8859-1"?><methodResponse><fault>no</fault></methodResponse>`},
	"OData's batch": {address: "/odata/$batch", sentType: "multipart/mixed; boundary=b", answerType: "multipart/mixed",
		sent:    "--b\r\nContent-Type: application/http\r\n\r\nPOST Cards HTTP/1.1\r\nAccept: */*\r\n\r\n{\"title\":\"$TEXT\"}\r\n--b--",
		answer:  "--c\r\nContent-Type: application/http\r\n\r\nHTTP/1.1 201 Created\r\n\r\n{\"id\":\"$ID\",\"title\":\"$ECHO\"}\r\n--c--",
		failure: "--c\r\nContent-Type: application/http\r\n\r\nHTTP/1.1 500 Oops\r\n\r\n{\"id\":\"$ID\",\"title\":\"$ECHO\"}\r\n--c--"},
	"a Connect stream": {address: "/board.v1.CardService/Add", sent: `{"title":"$TEXT"}`, answerType: "application/connect+proto",
		answer:  "\x00\x00\x00\x00\x0c\x0a\x0a$ECHO\x02\x00\x00\x00\x02{}",
		failure: "\x00\x00\x00\x00\x0c\x0a\x0a$ECHO\x02\x00\x00\x00\x1d{\"error\":{\"code\":\"internal\"}}", survivors: []string{noID}},
	"a socket that only refuses": {socket: "/live", sent: `{"type":"add","title":"$TEXT"}`, answer: `{"type":"ping"}`, failure: `{"type":"error"}`,
		survivors: []string{noEcho, noID}},
	"Socket.IO, whose server asks first": {socket: "/socket.io/?EIO=4", sent: `420["add",{"title":"$TEXT"}]`,
		answer: `420["sync",{"state":"failed"}]` + "\n" + `430[{"id":"$ID","title":"$ECHO"}]`, failure: `430[{"error":"no"}]`},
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
			e := s.call("POST "+cmp.Or(w.address, "/cards"), fill(w.sent), 200, fill(answer))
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
