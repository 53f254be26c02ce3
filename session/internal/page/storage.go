package page

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"

	"edgepilot/session/internal/cdp"
)

// seedName names the script that seeds an origin's first document.
func (u *User) seedName(origin string) string { return "storage " + string(u.ID) + origin }

// StorageState is Playwright's storage state file: the cookies, local storage and IndexedDB that a session starts with.
type StorageState struct {
	Cookies []Cookie
	Origins []Storage
}

// Cookie is one of a StorageState.
type Cookie struct {
	Name, Value, Domain, Path, URL, SameSite string
	// PartitionKey is the top-level site under which alone it is sent.
	PartitionKey     string
	CrossSite        *bool `json:"_crHasCrossSiteAncestor"`
	Expires          float64
	HTTPOnly, Secure bool
}

// Storage is one origin's.
type Storage struct {
	Origin                       string
	LocalStorage, SessionStorage []struct{ Name, Value string }
	IndexedDB                    json.RawMessage
}

// Key names a cookie of a domain, or a value in an origin's storage.
type Key struct{ Domain, Origin, Name string }

// Keys names the cookies and stored values that are not empty.
func (s *StorageState) Keys() (keys []Key) {
	for _, cookie := range s.Cookies {
		if cookie.Value != "" {
			keys = append(keys, Key{Domain: cookie.Domain, Name: cookie.Name})
		}
	}
	for _, origin := range s.Origins {
		for _, item := range slices.Concat(origin.LocalStorage, origin.SessionStorage) {
			if item.Value != "" {
				keys = append(keys, Key{Origin: origin.Origin, Name: item.Name})
			}
		}
	}
	return keys
}

// storedField is a named text in IndexedDB, as plain JSON or in Playwright's notation.
var storedField = regexp.MustCompile(`"([\w-]+)"\s*(?::|,\s*"v"\s*:)\s*"([^"\\]{8,})"`)

// Credentials returns what the state holds, in the form of headers.
func (s *StorageState) Credentials() (headers []map[string]any) {
	for _, origin := range s.Origins {
		for _, item := range slices.Concat(origin.LocalStorage, origin.SessionStorage) {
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

// Restore gives the current user, who has opened no page yet, cookies and storage.
func (c *Context) Restore(ctx context.Context, state *StorageState) error {
	unlock := c.lock()
	user := c.user
	for _, origin := range state.Origins {
		name := user.seedName(origin.Origin)
		c.uninstall(name)
		user.seeds[name] = Invocation("seedStorage", origin)
		for t := range c.targets {
			if t.user == user && t.hasDocuments() {
				t.install(name, user.seeds[name])
			}
		}
	}
	unlock()
	if len(state.Cookies) == 0 {
		return nil
	}
	params := storage.SetCookiesParams{BrowserContextID: user.ID}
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

// Stored returns the current user's cookies, and the storage of the current page's origin.
func (c *Context) Stored(ctx context.Context, whole bool) (*StorageState, error) {
	var jar struct {
		Cookies []struct {
			Cookie
			PartitionKey struct {
				TopLevelSite         string
				HasCrossSiteAncestor bool
			}
		}
	}
	var raw json.RawMessage
	err := c.Root.Start(storage.GetCookies.Method, storage.GetCookiesParams{BrowserContextID: c.User().ID}).Wait(ctx, &raw)
	if err == nil {
		err = json.Unmarshal(raw, &jar)
	}
	state := &StorageState{Origins: make([]Storage, 1)}
	for _, k := range jar.Cookies {
		k.Cookie.PartitionKey, k.CrossSite = k.PartitionKey.TopLevelSite, &k.PartitionKey.HasCrossSiteAncestor
		state.Cookies = append(state.Cookies, k.Cookie)
	}
	return state, cmp.Or(err, c.CallTop(ctx, &state.Origins[0], "dumpStorage", whole))
}
