package traffic

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/fetch"

	"edgepilot/oracle/model"
	"edgepilot/session/internal/cdp/cdptest"
	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

// bench is a Log that is fed events, before a stand-in for Chrome that has these bodies by request id.
type bench struct {
	*Log
	t        *testing.T
	from     Source
	commands chan string
}

func newBench(t *testing.T, bodies map[string]string) *bench {
	b := &bench{t: t, commands: make(chan string, 100)}
	b.from.Wire = cdptest.Connect(t, func(method string, params json.RawMessage) any {
		var asked struct{ RequestID string }
		_ = json.Unmarshal(params, &asked)
		if strings.HasPrefix(method, "Fetch.") && asked.RequestID != "" {
			b.commands <- method + " " + asked.RequestID
		}
		return map[string]string{"body": bodies[asked.RequestID]}
	})
	workers := &wait.Workers{Life: t.Context()}
	t.Cleanup(workers.Wait)
	b.Log = NewLog(Config{Signal: &wait.Signal{Life: t.Context()}, Workers: workers, OnCredential: func(string) {}})
	return b
}

func (b *bench) send(id, method, path string) *Event {
	e := &Event{ID: id, Frame: "F", Loader: "L", Type: "Fetch", Request: sentRequest{Method: method, URL: "http://app.test" + path}}
	b.Sent(b.from, e)
	return e
}

func (b *bench) answer(id string, status int, mimeType string) {
	b.Answered(b.from, &Event{ID: id, Response: receivedResponse{Status: status, MimeType: mimeType}})
}

// ended waits until nothing is unanswered, and returns the exchanges.
func (b *bench) ended() []*model.Exchange {
	b.t.Helper()
	if !b.Until(b.t.Context(), times.Call, func() bool { return len(b.unanswered(0)) == 0 }) {
		b.t.Fatal("a request never ended")
	}
	return b.Exchanges()
}

func TestAWriteIsBusyUntilItsBodyIsRead(t *testing.T) {
	b := newBench(t, map[string]string{"1": `{"id":7}`})
	b.send("1", "POST", "/orders")
	before := b.Exchanges()[0]
	if !b.Busy(0, 0) {
		t.Fatal("the write is in flight")
	}
	b.answer("1", 201, "application/json")
	b.Finished(b.from, &Event{ID: "1"})
	if e := b.ended()[0]; e.Status != 201 || string(e.Response) != `{"id":7}` || e.EndSeq == 0 || before.Status != 0 {
		t.Fatalf("%+v, and before %+v", e, before)
	}
}

func TestALargeBodyWithNoTypeIsTextOnlyIfItReadsAsText(t *testing.T) {
	for piece, want := range map[string]string{"\x00": octetStream, "a\x02": octetStream, "é\n": ""} {
		b := newBench(t, map[string]string{"1": strings.Repeat(piece, maxMessage+1)})
		b.Sent(b.from, &Event{ID: "1", Type: "Fetch", Request: sentRequest{Method: "PUT", URL: "http://app.test/file", HasPostData: true}})
		if !b.Until(t.Context(), times.Call, func() bool { return len(b.Exchanges()) > 0 }) || b.Exchanges()[0].RequestType != want {
			t.Errorf("a body of %q is not of the type %q", piece, want)
		}
	}
	for size, want := range map[int]string{maxMessage + 1: octetStream, 9: ""} { // as the gate sees it
		var held sentRequest
		entries, _ := json.Marshal(map[string]any{"postDataEntries": []any{map[string]any{"bytes": []byte(strings.Repeat("\xc8", size))}}})
		if err := json.Unmarshal(entries, &held); err != nil || held.exchange("Fetch").RequestType != want {
			t.Errorf("%d bytes are not of the type %q: %v", size, want, err)
		}
	}
}

func TestLeavingAPageEndsItsRequestsAndKeepsWhatCame(t *testing.T) {
	b := newBench(t, map[string]string{"2": `{"ok":true}`})
	b.send("1", "GET", "/poll")
	b.send("2", "POST", "/orders")
	b.answer("2", 200, "application/json")
	b.DocumentLeft("F", "next")
	b.SourceGone(b.from)
	if all := b.ended(); !all[0].Cancelled || all[0].Failure == "" || all[1].Cancelled || string(all[1].Response) != `{"ok":true}` {
		t.Fatalf("%+v and %+v", all[0], all[1])
	}
}

func TestTheGateJudgesWritesInOrderAndPassesReads(t *testing.T) {
	b := newBench(t, nil)
	gate, judged := &Gate{Root: b.from.Wire}, 0
	b.Guard(func(*model.Exchange) bool { judged++; return judged == 1 })
	for _, request := range [][2]string{{"read", "GET"}, {"first", "POST"}, {"repeat", "POST"}} {
		e := b.send(request[0], request[1], "/orders")
		gate.Decide(&Held{RequestID: fetch.RequestID(e.ID), NetworkID: e.ID, Request: e.Request}, b.Log)
	}
	for _, want := range []string{"Fetch.continueRequest read", "Fetch.continueRequest first", "Fetch.failRequest repeat"} {
		if got := <-b.commands; got != want {
			t.Fatalf("%s, want %s", got, want)
		}
	}
	if all := b.Exchanges(); len(all) != 3 || all[1].Blocked || !all[2].Blocked {
		t.Fatal("only the repeat should be blocked")
	}
}

func TestAFloodNeverPushesOutWhatAnActionDid(t *testing.T) {
	for name, flood := range map[string]func(n int) (method, path string){
		"a poll":                func(int) (string, string) { return "GET", "/orders/7" },
		"a POST to one address": func(int) (string, string) { return "POST", "/graphql" },
		"ever new addresses":    func(n int) (string, string) { return "GET", "/" + strconv.FormatInt(int64(n)*7919, 36) + "x" },
	} {
		b := newBench(t, nil)
		call := func(id, method, path string) {
			b.send(id, method, path)
			b.Failed(b.from, &Event{ID: id})
		}
		for round := range 3 {
			b.Acted()
			call("order", "POST", fmt.Sprint("/graphql?order=", round))
			call("read", "GET", fmt.Sprint("/orders/7?order=", round))
			for n := range maxRequests {
				method, path := flood(round*maxRequests + n)
				call("noise", method, path)
			}
		}
		b.Workers.Wait()
		all, kept := b.Exchanges(), 0
		for _, e := range all {
			kept += strings.Count(e.URL, "?order=")
		}
		if dropped, _ := b.Dropped(); kept != 6 || len(all) > maxRequests || dropped+len(all) != 3*(maxRequests+2) {
			t.Errorf("%s: %d of the actions' calls are among %d, with %d dropped", name, kept, len(all), dropped)
		}
	}
}

func TestAnEndlessStreamKeepsItsStartAndItsLatestEvents(t *testing.T) {
	b := newBench(t, nil)
	b.Sent(b.from, &Event{ID: "1", Type: "EventSource", Request: sentRequest{Method: "GET", URL: "http://app.test/feed"}})
	b.answer("1", 200, "text/event-stream")
	filler := strings.Repeat("x", 5000)
	for n := range 600 {
		b.StreamEvent(b.from, &Event{ID: "1", EventName: "tick", Data: fmt.Sprint(n, "\n", filler)})
	}
	got := string(b.Exchanges()[0].Response)
	whole := strings.Count(got, "event: tick\ndata: ") == strings.Count(got, "\ndata: "+filler+"\n\n")
	if !strings.HasPrefix(got, "event: tick\ndata: 0\n") || !strings.Contains(got, "data: 599\n") || len(got) > streamHead+streamTail || !whole {
		t.Fatalf("%d bytes, in whole events: %v", len(got), whole)
	}
}

func TestALongPollIsAnsweredByItsBodyAndNotItsHeaders(t *testing.T) {
	write := func(b *bench) {
		sent := b.send("write", "PUT", "/config")
		b.answer("write", 204, "")
		b.Finished(b.from, sent)
	}
	for _, meanwhile := range []func(*bench){(*bench).Acted, write} {
		b := newBench(t, map[string]string{"poll": "[]"})
		poll := b.send("poll", "GET", "/events")
		b.answer("poll", 200, "application/json")
		meanwhile(b)
		acted := wait.Mark()
		b.Received(b.from, &Event{ID: "poll", Length: 2})
		b.Finished(b.from, poll)
		if ended := b.ended()[0].EndSeq; ended < acted {
			t.Errorf("it ended at %d, before the action at %d", ended, acted)
		}
	}
}
