package tools_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

// kit starts every page. did tells the backend what happened, and marks what untrusted input caused.
const kit = `<!doctype html><meta charset="utf-8"><title>App</title><link rel="icon" href="data:,"><script>
const post = (path, body = {}, method = 'POST') => fetch(path, { method, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }).then((r) => r.json());
const get = (path) => fetch(path).then((r) => r.json());
const did = (what) => post('/did', { what: window.event?.isTrusted === false && window.event.type === 'click' ? 'untrusted ' + what : String(what) });
const times = (n, each) => Array.from({ length: n }, (_, i) => each(i + 1)).join('');
</script><body>`

// app serves a flow's pages and routes, and logs what reaches its backend.
//
// In a body or a route's first line, [[a||b]] is a while recording and b later. $OTHER is the same server as
// another site, $ID a number that is new for each write, $LAST the last such, and $(path) a field of the request.
type app struct {
	*httptest.Server
	routes map[string]string

	mu      sync.Mutex
	later   bool
	lastID  int
	effects []string
	kept    []string // the records that routes have stored, as JSON
	jitter  time.Duration
}

var (
	variant      = regexp.MustCompile(`(?s)\[\[(.*?)\|\|(.*?\]*)\]\]`)
	eachRecord   = regexp.MustCompile(`(?s)\$EACH(.*?)\$END`)
	requestField = regexp.MustCompile(`\$\(([\w.]+)\)`)
)

// serve starts an app. A route is "/path" for a page, or "METHOD /path" for an answer whose first
// line holds its status and any of delay=MS, hang, and Header=value.
func serve(t testing.TB, routes map[string]string) *app {
	t.Helper()
	a := &app{routes: routes, lastID: 70410}
	a.Server = httptest.NewServer(a)
	t.Cleanup(func() {
		a.CloseClientConnections()
		a.Close()
	})
	return a
}

func (a *app) fill(text string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	text = variant.ReplaceAllString(text, map[bool]string{false: "$1", true: "$2"}[a.later])
	id := strconv.Itoa(a.lastID)
	return strings.NewReplacer("$APP", a.URL, "$HOST", a.Listener.Addr().String(), "$OTHER", strings.Replace(a.URL, "127.0.0.1", "localhost", 1), "$ID", id, "$LAST", id).Replace(text)
}

func (a *app) route(r *http.Request) (string, bool) {
	for _, key := range []string{r.URL.Path, regexp.MustCompile(`/\d+`).ReplaceAllString(r.URL.Path, "/*")} {
		if answer, ok := a.routes[r.Method+" "+key]; ok {
			return answer, true
		}
		if page, ok := a.routes[key]; ok && r.Method == http.MethodGet {
			return "200 Content-Type=text/html\n" + kit + page, true
		}
	}
	return "200\n{\"ok\":true}", r.Method != http.MethodGet
}

func (a *app) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if reply, isSocket := a.routes["WS "+r.URL.Path]; isSocket {
		a.serveSocket(w, r, reply)
		return
	}
	body, _ := io.ReadAll(r.Body)
	answer, found := a.route(r)
	a.mu.Lock()
	if strings.Contains(answer, "$ID") {
		a.lastID++
	}
	switch {
	case r.URL.Path == "/did":
		a.effects = append(a.effects, gjson.GetBytes(body, "what").Str)
	case strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/"):
		a.effects = append(a.effects, fmt.Sprint(r.URL.Path, " ", regexp.MustCompile(`filename="[^"]*"`).FindAllString(string(body), -1)))
	case r.Method != http.MethodGet && !strings.HasPrefix(r.URL.Path, "/noise"), strings.HasPrefix(r.URL.Path, "/get-does"):
		a.effects = append(a.effects, strings.TrimSuffix(strings.TrimSpace(r.URL.Path+" "+strings.ReplaceAll(string(body), `"`, "")), " {}"))
	}
	jitter := a.jitter
	a.mu.Unlock()
	if !found {
		http.NotFound(w, r)
		return
	}
	head, content, _ := strings.Cut(a.fill(answer), "\n")
	content = withFields(a.withRecords(content, strings.Contains(head, "keep"), string(body)), string(body))
	w.Header().Set("Content-Type", "application/json")
	words := strings.Fields(head)
	delay := rand.N(jitter + 1)
	for _, word := range words[1:] {
		if name, value, _ := strings.Cut(word, "="); name == "delay" {
			ms, _ := strconv.Atoi(value)
			delay += time.Duration(ms) * time.Millisecond
		} else if value != "" {
			w.Header().Set(name, strings.ReplaceAll(value, "~", " "))
		}
	}
	select {
	case <-time.After(delay):
	case <-r.Context().Done():
	}
	if status, _ := strconv.Atoi(words[0]); status != 0 {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, content)
		_ = http.NewResponseController(w).Flush()
	}
	if slices.Contains(words, "hang") {
		<-r.Context().Done()
	}
}

// serveSocket logs each message as a write, and answers it.
func (a *app) serveSocket(w http.ResponseWriter, r *http.Request, reply string) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	for {
		_, message, err := socket.Read(r.Context())
		if err != nil {
			return
		}
		a.mu.Lock()
		a.effects = append(a.effects, r.URL.Path+" "+strings.ReplaceAll(string(message), `"`, ""))
		delay := rand.N(a.jitter + 1)
		a.mu.Unlock()
		time.Sleep(delay)
		_ = socket.Write(r.Context(), websocket.MessageText, []byte(withFields(a.fill(reply), string(message)))) // the next read fails too
	}
}

func withFields(text, document string) string {
	return requestField.ReplaceAllStringFunc(text, func(field string) string { return gjson.Get(document, field[2:len(field)-1]).String() })
}

// withRecords repeats each $EACH…$END for every stored record. With keep, a request's body becomes one first.
func (a *app) withRecords(content string, keep bool, body string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if keep {
		a.lastID++
		a.kept = append(a.kept, fmt.Sprintf(`{"id":%d,%s`, a.lastID, body[1:]))
	}
	return eachRecord.ReplaceAllStringFunc(content, func(each string) (all string) {
		for _, record := range a.kept {
			all += withFields(eachRecord.FindStringSubmatch(each)[1], record)
		}
		return all
	})
}

func (a *app) setLater(later bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.later = later
}

// did checks that exactly these things have reached the backend since it was last asked.
func (a *app) did(t testing.TB, want string) {
	t.Helper()
	want = a.fill(want)
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		a.mu.Lock()
		got := strings.Join(a.effects, "; ")
		if got == want {
			a.effects = nil
		}
		a.mu.Unlock()
		if got == want {
			return
		}
		if !strings.HasPrefix(want, got) || time.Now().After(deadline) {
			t.Fatalf("the backend saw %q, want %q", got, want)
		}
	}
}
