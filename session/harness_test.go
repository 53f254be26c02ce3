package session

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// chromium is shared by the tests, each of which has a context of its own.
var chromium = sync.OnceValues(func() (*Browser, error) {
	started.Store(true)
	return Open(context.Background(), Options{Headless: true, ExecutablePath: os.Getenv("EDGEPILOT_EXECUTABLE_PATH")})
})

var started atomic.Bool

// patience is a wait for what should happen. It is long, as the machine may be busy.
const patience = 20 * time.Second

func TestMain(m *testing.M) {
	code := m.Run()
	if started.Load() {
		if b, err := chromium(); err == nil {
			b.Close()
		}
	}
	os.Exit(code)
}

// visit is a session on an app of its own.
type visit struct {
	*Session
	t      *testing.T
	app    *httptest.Server
	hidden sync.Map // the credentials that the session has told of
}

type routes = map[string]http.HandlerFunc

func html(markup string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, `<!doctype html><link rel="icon" href="data:,"><body>`, markup)
	}
}

// prepare starts an app and a session that is still blank.
func prepare(t *testing.T, app routes, environment Environment, state func(address string) *StorageState) *visit {
	t.Helper()
	mux := http.NewServeMux()
	for pattern, handler := range app {
		mux.Handle(pattern, handler)
	}
	v := &visit{t: t, app: httptest.NewServer(mux)}
	t.Cleanup(v.app.Close)
	t.Cleanup(v.app.CloseClientConnections)
	var storage *StorageState
	if state != nil {
		storage = state(v.app.URL)
	}
	environment.Width, environment.Height = cmp.Or(environment.Width, 800), cmp.Or(environment.Height, 600)
	b, err := chromium()
	if err == nil {
		v.Session, err = b.NewSession(t.Context(), environment, storage, func(credential string) { v.hidden.Store(credential, true) })
	}
	v.must(err)
	t.Cleanup(v.Close)
	return v
}

// open shows a page, at the root of an app with more routes.
func open(t *testing.T, markup string, more routes) *visit {
	t.Helper()
	app := routes{"/{$}": html(markup)}
	maps.Copy(app, more)
	v := prepare(t, app, Environment{}, nil)
	v.must(v.Navigate(t.Context(), v.app.URL, patience))
	return v
}

func (v *visit) must(err error) {
	v.t.Helper()
	if err != nil {
		v.t.Fatal(err)
	}
}

// eventually retries a test, whose text is what it has seen, until that is what is wanted.
func (v *visit) eventually(want string, see func() string) {
	v.t.Helper()
	v.must(v.Retry(v.t.Context(), patience, func() error {
		if got := see(); got != want {
			return Waiting("saw %.600q, want %.600q", got, want)
		}
		return nil
	}))
}

func (v *visit) find(target string) (node Node) {
	v.t.Helper()
	v.must(v.Retry(v.t.Context(), patience, func() (err error) {
		node, err = v.Find(v.t.Context(), target)
		return err
	}))
	return node
}

func (v *visit) click(target string) {
	v.t.Helper()
	v.must(v.Retry(v.t.Context(), patience, func() error {
		_, err := v.find(target).Click(v.t.Context(), Press{})
		return err
	}))
}

// shows waits until the page's title is this.
func (v *visit) shows(title string) {
	v.t.Helper()
	v.eventually(title, func() string {
		got, _ := v.Title(v.t.Context())
		return got
	})
}
