package page

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"

	"edgepilot/session/internal/cdp"
)

// storageScript, with an origin, names the standing script that seeds that origin's first document.
const storageScript = "storage "

// StorageState is Playwright's storage state file: the cookies, local storage and IndexedDB that a session starts with.
type StorageState struct {
	Cookies []struct {
		Name, Value, Domain, Path, URL, SameSite string
		// PartitionKey is the top-level site under which alone it is sent.
		PartitionKey     string
		CrossSite        *bool `json:"_crHasCrossSiteAncestor"`
		Expires          float64
		HTTPOnly, Secure bool
	}
	Origins []struct {
		Origin       string
		LocalStorage []struct{ Name, Value string }
		IndexedDB    json.RawMessage
	}
}

// storedField is a named text in IndexedDB, as plain JSON or in Playwright's notation.
var storedField = regexp.MustCompile(`"([\w-]+)"\s*(?::|,\s*"v"\s*:)\s*"([^"\\]{8,})"`)

// Credentials returns what the state holds, in the form of headers.
func (s *StorageState) Credentials() (headers []map[string]any) {
	for _, origin := range s.Origins {
		for _, item := range origin.LocalStorage {
			headers = append(headers, map[string]any{item.Name: item.Value})
		}
		for _, field := range storedField.FindAllSubmatch(origin.IndexedDB, -1) {
			headers = append(headers, map[string]any{string(field[1]): string(field[2])})
		}
	}
	for _, cookie := range s.Cookies {
		headers = append(headers, map[string]any{"cookie": cookie.Name + "=" + cookie.Value})
	}
	return headers
}

// Restore gives a context that has no tab yet its cookies and storage.
func (c *Context) Restore(ctx context.Context, state *StorageState) error {
	for _, origin := range state.Origins {
		c.Install(storageScript+origin.Origin, Invocation("seedStorage", origin))
	}
	if len(state.Cookies) == 0 {
		return nil
	}
	params := storage.SetCookiesParams{BrowserContextID: c.ID}
	for _, k := range state.Cookies {
		var partition *network.CookiePartitionKey
		if k.PartitionKey != "" {
			partition = &network.CookiePartitionKey{TopLevelSite: k.PartitionKey, HasCrossSiteAncestor: k.CrossSite == nil || *k.CrossSite}
		}
		params.Cookies = append(params.Cookies, &network.CookieParam{
			Name: k.Name, Value: k.Value, Domain: k.Domain, Path: k.Path, URL: k.URL, Secure: k.Secure, HTTPOnly: k.HTTPOnly,
			SameSite: network.CookieSameSite(k.SameSite), Expires: proto.TimeSinceEpoch(max(k.Expires, 0)), PartitionKey: partition,
		})
	}
	if _, err := cdp.Call(ctx, c.Root, storage.SetCookies, params); err != nil {
		return fmt.Errorf("the cookies of --storage-state: %w", err)
	}
	return nil
}
