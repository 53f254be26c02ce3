package page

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

// Credentials returns what the state holds, in the form of headers.
func (s *StorageState) Credentials() (headers []map[string]any) {
	for _, origin := range s.Origins {
		for _, item := range origin.LocalStorage {
			headers = append(headers, map[string]any{item.Name: item.Value})
		}
	}
	for _, cookie := range s.Cookies {
		headers = append(headers, map[string]any{"cookie": cookie.Name + "=" + cookie.Value})
	}
	return headers
}

// Restore gives a context that has no tab yet its cookies and storage.
func (c *Context) Restore(ctx context.Context, state *StorageState) error {
	const seed = "if (location.origin === %s) for (const { Name, Value } of %s ?? []) localStorage.setItem(Name, Value)"
	for _, origin := range state.Origins {
		c.Install(storageScript+origin.Origin, fmt.Sprintf(seed, encode(origin.Origin), encode(origin.LocalStorage)))
	}
	if len(state.Cookies) == 0 {
		return nil
	}
	params := storage.SetCookiesParams{BrowserContextID: c.ID}
	for _, k := range state.Cookies {
		params.Cookies = append(params.Cookies, &network.CookieParam{
			Name: k.Name, Value: k.Value, Domain: k.Domain, Path: k.Path, URL: k.URL, Secure: k.Secure, HTTPOnly: k.HTTPOnly,
			SameSite: network.CookieSameSite(k.SameSite), Expires: proto.TimeSinceEpoch(max(k.Expires, 0)),
		})
	}
	if _, err := cdp.Call(ctx, c.Root, storage.SetCookies, params); err != nil {
		return fmt.Errorf("the cookies of --storage-state: %w", err)
	}
	return nil
}
