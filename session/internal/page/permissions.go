package page

import (
	"strings"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/runtime"

	"edgepilot/oracle/model"
	"edgepilot/session/internal/cdp"
)

// grant gives a permission to an origin, or with none to all.
func (c *Context) grant(name, origin string) *cdp.Pending {
	return c.Root.Start(browser.SetPermission.Method, c.granting(name, origin))
}

func (c *Context) granting(name, origin string) browser.SetPermissionParams {
	permission := &browser.PermissionDescriptor{Name: name, Sysex: name == "midi"} // Chrome asks for any MIDI as for that
	return browser.SetPermissionParams{
		Permission: permission, Setting: "granted", Origin: origin, BrowserContextID: c.ID,
	}
}

// GrantClipboard lets an address's origin copy and paste with no prompt. Other sites still ask: the clipboard may be a person's.
func (c *Context) GrantClipboard(address string) {
	origin, _ := model.SplitURL(nil, address)
	defer c.lock()()
	if c.mayPaste[origin] || !strings.HasPrefix(origin, "http") {
		return
	}
	c.mayPaste[origin] = true
	for _, name := range []string{"clipboard-read", "clipboard-write"} {
		cdp.Send(c.Root, browser.SetPermission, c.granting(name, origin))
	}
}

// EmptyClipboard empties the browser's clipboard from a tab that is still blank.
func (t *Tab) EmptyClipboard() {
	const copyNothing = `document.oncopy = (event) => (event.clipboardData.setData('text/plain', ''), false); document.execCommand('copy')`
	cdp.Send(t.target.Wire, runtime.Evaluate, runtime.EvaluateParams{Expression: copyNothing, UserGesture: new(true), Silent: new(true)})
}
