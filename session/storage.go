package session

import (
	"context"
	"fmt"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"

	"edgepilot/session/internal/cdp"
)

// storageScript, with an origin, names the standing script that seeds that origin's first document.
const storageScript = "storage "

// StorageState is Playwright's storage state file: the cookies and local storage that a session starts with.
type StorageState struct {
	Cookies []struct {
		Name, Value, Domain, Path, URL, SameSite string
		Expires                                  float64
		HTTPOnly, Secure                         bool
	}
	Origins []struct {
		Origin       string
		LocalStorage []struct{ Name, Value string }
	}
}

func (s *Session) restore(ctx context.Context, state *StorageState) error {
	if state == nil {
		return nil
	}
	unlock := s.lock()
	for _, origin := range state.Origins {
		s.stand(storageScript+origin.Origin, fmt.Sprintf("if (location.origin === %s) for (const { Name, Value } of %s ?? []) localStorage.setItem(Name, Value)",
			encode(origin.Origin), encode(origin.LocalStorage)))
		for _, item := range origin.LocalStorage {
			s.noteCredentials(map[string]any{item.Name: item.Value})
		}
	}
	unlock()
	if len(state.Cookies) == 0 {
		return nil
	}
	params := storage.SetCookiesParams{BrowserContextID: s.id}
	for _, c := range state.Cookies {
		s.noteCredentials(map[string]any{"cookie": c.Name + "=" + c.Value})
		params.Cookies = append(params.Cookies, &network.CookieParam{Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, URL: c.URL,
			Secure: c.Secure, HTTPOnly: c.HTTPOnly, SameSite: network.CookieSameSite(c.SameSite), Expires: proto.TimeSinceEpoch(max(c.Expires, 0))})
	}
	if _, err := cdp.Call(ctx, s.browser.root, storage.SetCookies, params); err != nil {
		return fmt.Errorf("the cookies of --storage-state: %w", err)
	}
	return nil
}
