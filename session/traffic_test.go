package session

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"edgepilot/oracle/model"
)

// calls describes the exchanges under a path, one a line.
func (v *visit) calls(path string) func() string {
	return func() (text string) {
		for _, e := range v.Exchanges() {
			if !strings.HasPrefix(e.URL, v.app.URL+path) || e.Method == "WS" {
				continue
			}
			text += fmt.Sprintf("%s %d %q", e.Method, e.Status, string(e.Request)+string(e.Response))
			for flag, set := range map[string]bool{" blocked": e.Blocked, " mocked": e.Mocked, " ended": e.StreamEnd != 0, " pending": e.EndSeq == 0} {
				if set {
					text += flag
				}
			}
			text += "\n"
		}
		return text
	}
}

// echo is a socket that answers each message with itself.
func echo(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	for err == nil {
		kind, data, failure := socket.Read(r.Context())
		err = cmp.Or(failure, socket.Write(r.Context(), kind, data))
	}
}

func TestTheGuardHoldsMessagesWhereverTheyAreSent(t *testing.T) {
	t.Parallel()
	const client = `const socket = new WebSocket('ws://' + location.host + '/socket'), channel = new BroadcastChannel('go');
		socket.onopen = () => socket.send('hello');
		channel.onmessage = () => { socket.send('wrong'); socket.send(new Uint8Array([1, 255])); socket.close() };`
	script := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, client)
	}
	for place, start := range map[string]string{
		"page":   `<script src="/client.js"></script>`,
		"frame":  `<iframe src="/inner"></iframe>`,
		"popup":  `<script>open('/inner')</script>`,
		"worker": `<script>new Worker('/client.js')</script>`,
	} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			v := open(t, start+`<button onclick="new BroadcastChannel('go').postMessage(1)">Go</button>`,
				routes{"/socket": echo, "/client.js": script, "/inner": html(`<script src="/client.js"></script>`)})
			const greeting = "SEND 0 \"hello\"\nRECEIVE 0 \"hello\"\n"
			v.eventually(greeting, v.calls("/socket"))
			v.must(v.Guard(t.Context(), func(e *model.Exchange) bool { return string(e.Request) != "wrong" }))
			v.click("css=button")
			v.eventually(greeting+"SEND 0 \"wrong\" blocked\nSEND 0 \"\\x01\\xff\"\n", func() string {
				return strings.TrimSuffix(v.calls("/socket")(), "RECEIVE 0 \"\\x01\\xff\"\n") // it may come before the close, or not
			})
		})
	}
}

func TestAPageCannotSeeTheSocketScript(t *testing.T) {
	t.Parallel()
	v := open(t, `<script>const { send } = WebSocket.prototype;
		document.title = [Reflect.ownKeys(window).filter((k) => /pilot/i.test(String(k))), /native code/.test(send), send.name, send.length]
		</script>`, nil)
	v.shows(",true,send,1")
}

// pieces answers with its first text at once, and with the second when told.
func pieces(mimeType, first, second string, goOn <-chan struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", mimeType)
		fmt.Fprint(w, first)
		_ = http.NewResponseController(w).Flush()
		select {
		case <-goOn:
			fmt.Fprint(w, second)
		case <-r.Context().Done():
		}
	}
}

func TestAStreamIsSeenAsItGrows(t *testing.T) {
	t.Parallel()
	const post = `fetch('/feed', { method: 'POST' }).then((r) => r.text())`
	for _, c := range []struct{ script, method, mimeType, first, second string }{
		{post, "POST", "text/event-stream", "data: a\n\n", "event: done\ndata: b\n\n"},
		{post, "POST", "application/x-ndjson", "{}\n", `{"done":true}`},
		{`const s = new EventSource('/feed'); s.onerror = () => s.close()`, "GET", "text/event-stream", "data: a\n\n", "event: done\ndata: b\n\n"},
	} {
		goOn := make(chan struct{})
		v := open(t, "<script>"+c.script+"</script>", routes{"/feed": pieces(c.mimeType, c.first, c.second, goOn)})
		v.eventually(fmt.Sprintf("%s 200 %q\n", c.method, c.first), v.calls("/feed"))
		close(goOn)
		v.eventually(fmt.Sprintf("%s 200 %q ended\n", c.method, c.first+c.second), v.calls("/feed"))
	}
}

func TestOddAnswersAreReadWhole(t *testing.T) {
	t.Parallel()
	goOn, atOnce := make(chan struct{}), make(chan struct{})
	close(atOnce)
	v := open(t, `<script>
		fetch('/chunks').then(async (r) => { for await (const _ of r.body) document.title = 'reading' });
		fetch('/short').then((r) => r.text());
		fetch('/binary', { method: 'POST', body: new Blob([new Uint8Array([0, 200])]) }).then((r) => r.blob());
		fetch('/manual', { method: 'POST', redirect: 'manual' });
		</script>`, routes{
		"/chunks": pieces("application/json", "{}\n", "[]\n", goOn),
		"/short":  pieces("text/event-stream", "data: a\n\n", "data: b\n\n", atOnce),
		"/binary": pieces("application/grpc-web+proto", "\x80", "\xfe", atOnce),
		"/manual": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusSeeOther) },
	})
	v.shows("reading")
	v.eventually(`GET 200 "data: a\n\ndata: b\n\n" ended`+"\n", v.calls("/short"))
	v.eventually(`POST 200 "\x00Ȁ\xfe"`+"\n", v.calls("/binary")) // the last byte sent and the first received read as one letter
	v.eventually(`POST 303 ""`+"\n", v.calls("/manual"))
	v.eventually(`GET 200 "" pending`+"\n", v.calls("/chunks"))
	close(goOn)
	v.eventually(`GET 200 "{}\n[]\n"`+"\n", v.calls("/chunks"))
}

func TestAReadIsAskedAgainWithTheLatestCredentials(t *testing.T) {
	t.Parallel()
	v := open(t, `<script>
		const query = (token, body) => fetch('/q', { method: 'POST', body, headers: { authorization: token, 'x-app': body } }).then((r) => r.text());
		query('old', 'list').then(() => query('new', 'other'))</script>`, routes{
		"/q": func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, " %s %s %s", body, r.Header.Get("X-App"), r.Header.Get("Authorization"))
		},
		"/moved": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) },
	})
	const calls = "POST 200 \"list list list old\"\nPOST 200 \"other other other new\"\n"
	v.eventually(calls, v.calls("/q"))
	v.must(v.Guard(t.Context(), func(*model.Exchange) bool { return false }))
	again, err := v.Reask(t.Context(), v.User(), v.Exchanges()[1].ID, "")
	v.must(err)
	loaded, err := v.Reask(t.Context(), v.User(), 0, v.app.URL+"/moved")
	v.must(err)
	if string(again.Response) != " list list new" || loaded.ResponseType != "text/html" || len(loaded.Redirects) != 1 || len(v.Exchanges()) != 3 {
		t.Fatalf("%+v\n%+v\n%s", again, loaded, v.calls("/")())
	}
}

func TestALoginAndHeadersGoOnlyToTheirOrigin(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/locked" && r.Header.Get("Authorization") == "" {
			w.Header().Set("WWW-Authenticate", `Basic realm="x"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		html("<title>other "+r.Header.Get("X-Key")+r.Header.Get("Authorization")+"</title>")(w, r)
	}))
	defer other.Close()
	v := prepare(t, routes{
		"/away": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other.URL, http.StatusFound) },
		"/": func(w http.ResponseWriter, r *http.Request) {
			if user, password, _ := r.BasicAuth(); user != "ann" || password != "p@ss word" {
				w.Header().Set("WWW-Authenticate", `Basic realm="x"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			html(`<script>fetch('/api').then((r) => (document.title = r.status + ' `+r.Header.Get("X-Key")+`'))</script>`)(w, r)
		},
	}, Environment{}, nil)
	as := func(login string) string { return strings.Replace(v.app.URL, "//", "//"+login, 1) }
	asksForLogin := func(address string) {
		t.Helper()
		if err := v.Navigate(t.Context(), address, patience); err == nil || !strings.Contains(err.Error(), "user:password@") {
			t.Fatal(address, err)
		}
	}
	asksForLogin(as(""))
	asksForLogin(as("ann:wrong@"))
	v.must(v.SendHeaders(t.Context(), v.app.URL, map[string]string{"X-Key": "k1"}))
	v.must(v.Navigate(t.Context(), as("ann:p%40ss%20word@"), patience))
	v.shows("200 k1")
	v.must(v.Navigate(t.Context(), v.app.URL+"/away", patience))
	v.shows("other")
	asksForLogin(other.URL + "/locked")
}

func TestARouteAnswersInTheBackendsPlace(t *testing.T) {
	t.Parallel()
	var reached atomic.Int32
	v := open(t, `<button onclick="fetch(location.href.replace('127.0.0.1', 'localhost') + 'pay', { method: 'PUT' })
		.then(async (r) => r.status + await r.text(), () => 'failed').then((text) => (document.title = text))">Pay</button>`,
		routes{"/pay": func(w http.ResponseWriter, r *http.Request) {
			reached.Add(1)
			w.Header().Set("Access-Control-Allow-Origin", "*")
			w.Header().Set("Access-Control-Allow-Methods", "PUT")
		}})
	route := Route{Name: "pay", Status: 402, Body: []byte(" declined"), Matches: func(e *model.Exchange) bool { return e.Method == "PUT" }}
	for _, want := range []string{"402 declined", "failed"} {
		v.must(v.Route(t.Context(), route))
		v.click("css=button")
		v.shows(want)
		route.Abort = true
	}
	if all := v.Exchanges(); reached.Load() != 0 || !all[1].Mocked || !all[2].Mocked {
		t.Fatal("the backend should have seen nothing, and both calls be marked")
	}
	if found, err := v.Unroute(t.Context(), "pay"); !found || err != nil {
		t.Fatal(found, err)
	}
	v.click("css=button")
	v.shows("200")
}

func TestALargeRequestIsSeenOnlyWithItsBody(t *testing.T) {
	t.Parallel()
	v := open(t, `<script>for (const wrap of [String, (text) => new Blob([text])])
		fetch('/up', { method: 'POST', body: wrap('é"'.repeat(1 << 20)) })</script>`,
		routes{"/up": func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }})
	v.eventually("2", func() string {
		uploads := v.Exchanges()[1:]
		for _, e := range uploads {
			if string(e.Request) != strings.Repeat(`é"`, 1<<20) {
				t.Fatalf("it was given out with %d bytes", len(e.Request))
			}
		}
		return fmt.Sprint(len(uploads))
	})
}

// Chrome has the poll's body while the page is still busy, and so before it tells of the write that brought it about.
func TestALongPollEndsAfterTheWriteThatItTellsOfThoughThePageIsBusy(t *testing.T) {
	written := make(chan struct{})
	v := open(t, `<button onclick="fetch('/api/config', { method: 'PUT' }); for (const end = Date.now() + 1500; Date.now() < end;);">Save</button>
		<script>fetch('/api/events').then((answer) => (document.title = 'polling', answer.text())).then((text) => document.title = text)</script>`,
		routes{
			"/api/config": func(http.ResponseWriter, *http.Request) { close(written) },
			"/api/events": func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				_ = http.NewResponseController(w).Flush()
				select {
				case <-written:
					fmt.Fprint(w, "[7]")
				case <-r.Context().Done():
				}
			},
		})
	v.shows("polling")
	v.click("text=Save")
	v.shows("[7]")
	v.eventually("GET 200 \"[7]\"\nPUT 200 \"\"\n", v.calls("/api"))
	if all := v.Exchanges(); all[len(all)-2].EndSeq < all[len(all)-1].Seq {
		t.Errorf("the poll ended at %d, before the write at %d", all[len(all)-2].EndSeq, all[len(all)-1].Seq)
	}
}
