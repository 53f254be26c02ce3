// Package session drives Chrome: browser contexts, their tabs, frames and elements, trusted input,
// snapshots and traffic. The scripts in page/ report facts from an isolated world, and Go decides.
package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/browser"
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/chrome"
)

// Options say which browser to use, and how.
type Options struct {
	ExecutablePath string
	// Endpoint is the http or ws address of a browser that is already running.
	Endpoint          string
	Headless          bool
	Proxy             string
	IgnoreHTTPSErrors bool
	// AllowedOrigins, if any, are the only origins that pages may reach. A host may start with "*.".
	AllowedOrigins  []string
	TestIDAttribute string
}

// ErrBrowserGone is the failure of everything in a browser that has exited or was killed.
var ErrBrowserGone = errors.New("the browser has gone: it exited, was killed, or its connection dropped")

// Browser is one Chrome, which holds any number of sessions.
type Browser struct {
	// Version is the product and its version.
	Version string

	options   Options
	process   *chrome.Process
	root      cdp.Session
	debugPort string
	downloads string
	userAgent string
	ctx       context.Context // ends with the connection
	workers   sync.WaitGroup

	// mu guards the state of the browser and of all its sessions, which events change.
	mu       sync.Mutex
	sessions map[proto.BrowserContextID]*Session
	targets  map[string]*attached
	native   *Environment
}

// HasDisplay reports whether a headed browser can be shown.
func HasDisplay() bool { return chrome.HasDisplay() }

// Open starts a browser, or connects to the one at Options.Endpoint.
func Open(ctx context.Context, options Options) (*Browser, error) {
	b := &Browser{options: options, sessions: map[proto.BrowserContextID]*Session{}, targets: map[string]*attached{}}
	if err := b.connect(ctx); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Browser) connect(ctx context.Context) error {
	address, err := b.address(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, loadLimit)
	defer cancel()
	if parsed, err := url.Parse(address); err == nil {
		b.debugPort = parsed.Port()
	}
	conn, err := cdp.Dial(ctx, address, b.handle)
	if err != nil {
		return fmt.Errorf("connecting to Chrome: %w", withoutAddress(err))
	}
	var end context.CancelCauseFunc
	b.mu.Lock()
	b.root = cdp.Session{Conn: conn}
	b.ctx, end = context.WithCancelCause(context.Background())
	b.setGate()
	b.mu.Unlock()
	b.workers.Go(func() {
		<-conn.Done()
		end(ErrBrowserGone)
	})
	// Each new target waits until it has been set up, so that its first request is seen.
	cdp.Send(b.root, target.SetAutoAttach, autoAttach("page", "service_worker", "shared_worker"))
	version, err := cdp.Call(ctx, b.root, browser.GetVersion, proto.Empty{})
	b.Version, b.userAgent = version.Product, version.UserAgent
	return err
}

func (b *Browser) address(ctx context.Context) (string, error) {
	if b.options.Endpoint != "" {
		return discover(ctx, b.options.Endpoint)
	}
	executable, err := chrome.Find(b.options.ExecutablePath)
	if err != nil {
		return "", err
	}
	if b.process, err = chrome.Launch(ctx, executable, b.options.Headless); err != nil {
		return "", err
	}
	b.downloads = b.process.Profile + string(os.PathSeparator) + "downloads"
	return b.process.Address, nil
}

// discover turns a browser's http address into its WebSocket address.
func discover(ctx context.Context, endpoint string) (string, error) {
	if strings.HasPrefix(endpoint, "ws") {
		return endpoint, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint, nil)
	if err != nil {
		return "", fmt.Errorf("--cdp-endpoint: %w", withoutAddress(err))
	}
	request.URL.Path, request.Close = path.Join("/", request.URL.Path, "json/version"), true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", fmt.Errorf("no browser answers at --cdp-endpoint; start one with --remote-debugging-port: %w", withoutAddress(err))
	}
	defer response.Body.Close()
	var version struct{ WebSocketDebuggerURL string }
	if json.NewDecoder(response.Body).Decode(&version) != nil || version.WebSocketDebuggerURL == "" {
		return "", fmt.Errorf("--cdp-endpoint gave no WebSocket address (status %d): pass the ws:// address from the browser's DevToolsActivePort file", response.StatusCode)
	}
	return version.WebSocketDebuggerURL, nil
}

// withoutAddress drops the address from an error, as a remote browser's may hold a token.
func withoutAddress(err error) error {
	if quoting := (*url.Error)(nil); errors.As(err, &quoting) {
		return quoting.Err
	}
	return err
}

func autoAttach(types ...string) target.SetAutoAttachParams {
	params := target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true)}
	for _, kind := range types {
		params.Filter = append(params.Filter, target.FilterEntry{Type: kind})
	}
	return params
}

// Alive reports whether the browser is still there.
func (b *Browser) Alive() bool { return b.ctx.Err() == nil }

// Close ends a browser that Open started. One that was already running only loses its sessions.
func (b *Browser) Close() {
	if b.root.Conn != nil {
		b.root.Conn.Close() // Chrome disposes of this connection's contexts
	}
	b.workers.Wait()
	if b.process != nil {
		b.process.Close()
	}
}

// handle routes an event. It runs on the connection's reader, so nothing below it waits for a reply.
func (b *Browser) handle(sessionID, method string, params []byte) {
	handler := eventHandlers[method]
	if handler == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	from := b.targets[sessionID]
	if from == nil && sessionID != "" {
		return
	}
	handler(b, from, params)
}

type eventHandler func(b *Browser, from *attached, params []byte)

var eventHandlers = map[string]eventHandler{}

// onBrowser registers a handler for an event that need not come from one of our targets.
func onBrowser[E any](method string, handle func(*Browser, *attached, *E)) {
	eventHandlers[method] = func(b *Browser, from *attached, params []byte) {
		var event E
		if cdp.Decode(params, &event) == nil {
			handle(b, from, &event)
		}
	}
}

// on registers a handler for a target's event, after which the session's waiters look again.
func on[E any](method string, handle func(*attached, *E)) {
	onBrowser(method, func(_ *Browser, from *attached, event *E) {
		if from != nil {
			handle(from, event)
			from.session.wake()
		}
	})
}

// background runs work that an event asks for and that has to wait for replies.
func (b *Browser) background(limit time.Duration, work func(context.Context)) {
	b.workers.Go(func() {
		ctx, cancel := context.WithTimeout(b.ctx, limit)
		defer cancel()
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("work for an event from Chrome failed", "cause", cause)
			}
		}()
		work(ctx)
	})
}
