// Package session drives Chrome: browser contexts, their tabs, frames and elements, trusted input,
// snapshots and traffic. It is the front of the packages in internal/, to which events.go routes Chrome's events.
package session

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"sync"

	"github.com/chromedp/cdproto/browser"
	proto "github.com/chromedp/cdproto/cdp"

	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/chrome"
	"edgepilot/session/internal/page"
	"edgepilot/session/internal/traffic"
	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

// Options say which browser to use, and how.
type Options struct {
	ExecutablePath string
	// Endpoint is the http or ws address of a browser that is already running.
	Endpoint string
	Headless bool
	// NoSandbox is for a container in which Chrome cannot have its sandbox.
	NoSandbox         bool
	Proxy             string
	IgnoreHTTPSErrors bool
	// AllowedOrigins, if any, are the only origins that pages may reach. A host may start with "*.".
	AllowedOrigins  []string
	TestIDAttribute string
}

// ErrBrowserGone is the failure of everything in a browser that has exited or was killed.
var ErrBrowserGone = cdp.ErrClosed

// Browser is one Chrome, which holds any number of sessions.
type Browser struct {
	// Version is the product and its version.
	Version string

	options   Options
	process   *chrome.Process
	root      cdp.Session
	gate      traffic.Gate
	workers   wait.Workers // whose Life ends with the connection
	downloads string

	mu       sync.Mutex
	sessions map[*Session]bool
	sources  map[string]source // by Chrome's id of the attachment
	native   Environment       // the browser's own locale and time zone, once known
}

// HasDisplay reports whether a headed browser can be shown.
func HasDisplay() bool { return chrome.HasDisplay() }

// Open starts a browser, or connects to the one at Options.Endpoint.
func Open(ctx context.Context, options Options) (*Browser, error) {
	b := &Browser{options: options, sessions: map[*Session]bool{}, sources: map[string]source{}}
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
	ctx, cancel := context.WithTimeout(ctx, times.Load)
	defer cancel()
	var wire cdp.Transport
	if address == "" {
		wire = cdp.Pipe(b.process.Pipe)
	} else {
		wire, err = cdp.Dial(ctx, address)
	}
	if err != nil {
		return fmt.Errorf("connecting to Chrome: %w", withoutAddress(err))
	}
	life, end := context.WithCancelCause(context.Background())
	b.mu.Lock() // the first event waits for all this
	b.root, b.workers.Life = cdp.Session{Conn: cdp.Open(wire, b.handle)}, life
	b.gate.Root, b.gate.Allowed, b.gate.Shared = b.root, b.options.AllowedOrigins, b.process == nil
	if parsed, err := url.Parse(address); err == nil {
		b.gate.DebugPort = parsed.Port()
	}
	b.mu.Unlock()
	b.workers.Go(func() {
		<-b.root.Conn.Done()
		end(ErrBrowserGone)
	})
	b.gate.Open()
	page.AutoAttach(b.root, "page", "service_worker", "shared_worker")
	version, err := cdp.Call(ctx, b.root, browser.GetVersion, proto.Empty{})
	b.Version = version.Product
	if err != nil && b.process != nil {
		return b.process.Explain(err)
	}
	return err
}

// address finds or starts the browser, and says where it listens. One that has a pipe listens nowhere.
func (b *Browser) address(ctx context.Context) (string, error) {
	if b.options.Endpoint != "" {
		return discover(ctx, b.options.Endpoint)
	}
	executable, err := chrome.Find(b.options.ExecutablePath)
	if err != nil {
		return "", err
	}
	how := chrome.Options{Headless: b.options.Headless, NoSandbox: b.options.NoSandbox, AnyCertificate: b.options.IgnoreHTTPSErrors}
	b.process, err = chrome.Launch(ctx, executable, how)
	if err != nil {
		return "", err
	}
	b.downloads = b.process.Profile + string(os.PathSeparator) + "downloads"
	return b.process.Address, nil
}

// Alive reports whether the browser is still there.
func (b *Browser) Alive() bool { return b.workers.Life.Err() == nil }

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
