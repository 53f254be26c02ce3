package suite

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/secret"
	"edgepilot/session"
)

// Browsers are the headed and the headless browser, each started when it is first needed.
type Browsers struct {
	Options session.Options
	// StorageState is the file that every context starts from, if any.
	StorageState string

	mu      sync.Mutex
	running map[bool]*session.Browser // by whether it is headless
}

// Close ends them.
func (b *Browsers) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, browser := range b.running {
		browser.Close()
	}
	clear(b.running)
}

// browser returns a running browser, which it starts if there is none or the last has gone.
func (b *Browsers) browser(ctx context.Context, headless bool) (*session.Browser, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	options := b.Options
	options.Headless = headless || options.Endpoint != ""
	if browser := b.running[options.Headless]; browser != nil && browser.Alive() {
		return browser, nil
	} else if browser != nil {
		browser.Close()
		delete(b.running, options.Headless)
	}
	browser, err := session.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	if b.running == nil {
		b.running = map[bool]*session.Browser{}
	}
	b.running[options.Headless] = browser
	return browser, nil
}

// NewSession opens a clean context, whose credentials the vault will hide.
func (b *Browsers) NewSession(
	ctx context.Context, headless bool, environment format.Browser, vault *secret.Vault,
) (*session.Session, error) {
	var storage *session.StorageState
	if b.StorageState != "" {
		storage = &session.StorageState{}
		if err := format.ReadJSON(b.StorageState, storage); err != nil {
			return nil, fmt.Errorf("--storage-state: %w", err)
		}
	}
	for attempt := 0; ; attempt++ {
		browser, err := b.browser(ctx, headless)
		if err != nil {
			return nil, err
		}
		s, err := browser.NewSession(ctx, session.Environment(environment), storage, vault.Hide)
		if !errors.Is(err, session.ErrBrowserGone) || attempt > 0 { // it may have died just now
			return s, err
		}
		browser.Close()
	}
}
