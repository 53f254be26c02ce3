package page

import (
	"context"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/runtime"

	"edgepilot/oracle/model"
	"edgepilot/session/internal/cdp"
)

// grantAll gives the current user's pages permissions, on every site.
func (c *Context) grantAll(ctx context.Context, names []string) error {
	for _, name := range names {
		unlock := c.lock()
		params := c.granting(name, "")
		unlock()
		if err := c.Root.Start(browser.SetPermission.Method, params).Wait(ctx, nil); err != nil {
			return fmt.Errorf("this browser does not grant the permission %q: %w", name, err)
		}
	}
	return nil
}

func (c *Context) granting(name, origin string) browser.SetPermissionParams {
	permission := &browser.PermissionDescriptor{Name: name, Sysex: name == "midi"} // Chrome asks for any MIDI as for that
	return browser.SetPermissionParams{
		Permission: permission, Setting: "granted", Origin: origin, BrowserContextID: c.user.ID,
	}
}

// GrantClipboard lets an address's origin copy and paste with no prompt. Other sites still ask: the clipboard may be a person's.
func (c *Context) GrantClipboard(address string) {
	origin, _ := model.SplitURL(nil, address)
	defer c.lock()()
	if c.user.mayPaste[origin] || !strings.HasPrefix(origin, "http") {
		return
	}
	c.user.mayPaste[origin] = true
	for _, name := range []string{"clipboard-read", "clipboard-write"} {
		cdp.Send(c.Root, browser.SetPermission, c.granting(name, origin))
	}
}

// EmptyClipboard empties the browser's clipboard from a tab that is still blank.
func (t *Tab) EmptyClipboard() {
	const copyNothing = `document.oncopy = (event) => (event.clipboardData.setData('text/plain', ''), false); document.execCommand('copy')`
	cdp.Send(t.target.Wire, runtime.Evaluate, runtime.EvaluateParams{Expression: copyNothing, UserGesture: new(true), Silent: new(true)})
}
