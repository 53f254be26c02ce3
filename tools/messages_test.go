package tools_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

func TestMessagesAndEventsAreShownAndChecked(t *testing.T) {
	t.Parallel()
	const password, token = "open-sesame-41", "eyJhbGciOiJIUzI1NiJ9.c2VjcmV0.x"
	live := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
		if err != nil {
			return
		}
		defer func() { _ = socket.CloseNow() }()
		for err == nil {
			var sent []byte
			if _, sent, err = socket.Read(r.Context()); err == nil {
				reply := fmt.Sprintf(`{"type":"joined","seat":7,"key":%s,"token":%q}`, gjson.GetBytes(sent, "key").Raw, token)
				err = socket.Write(r.Context(), websocket.MessageText, []byte(reply))
			}
		}
	}))
	defer live.Close()
	s, app := shared(t), serve(t, map[string]string{
		"/": `<input type="password" aria-label="Key" id="k"><button id="b" disabled>Join</button><script>
			const socket = new WebSocket('` + strings.Replace(live.URL, "http", "ws", 1) + `/live');
			socket.onopen = () => (b.disabled = false);
			b.onclick = () => { socket.send(JSON.stringify({ type: 'room.join', key: k.value })); new EventSource('/news') }</script>`,
		"GET /news": "200 Content-Type=text/event-stream hang\nevent: greeting\ndata: {\"for\":\"" + password + "\"}\n\n",
	})
	s.must(t, "navigate", args{"url": app.URL})
	s.must(t, "fill", args{"target": "label=Key", "value": password})
	s.must(t, "click", args{"target": "text=Join"}, "/live room.join sent")
	s.must(t, "expect", args{"kind": "api", "request": "WS /live room.join"})
	s.must(t, "expect", args{"kind": "api", "request": "WS /live room.join", "path": "seat", "value": 7})
	s.must(t, "expect", args{"kind": "api", "request": "RECEIVE /live joined", "path": "seat", "value": 7})
	s.must(t, "expect", args{"kind": "api", "request": "GET /news", "path": "events.0.kind", "value": "greeting"})
	shown := s.refuses(t, "expect", args{"kind": "api", "request": "WS /live room.join", "path": "table", "timeout_ms": 1}, "no table") +
		s.shownCall(t, "WS "+live.URL+"/live room.join") + s.shownCall(t, "RECEIVE ") + s.shownCall(t, "GET /news") +
		s.must(t, "save_scenario", args{"name": "join"}) + read(t, s.file("join"))
	has(t, shown, `"seat":7`, "event: greeting", "a stream that is still open")
	if strings.Contains(shown, password) || strings.Contains(shown, token) {
		t.Errorf("a secret is shown:\n%s", shown)
	}
	s.must(t, "replay", args{"name": "join"}, "PASS")
}
