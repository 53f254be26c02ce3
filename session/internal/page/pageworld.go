package page

import (
	_ "embed"
	"fmt"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"edgepilot/session/internal/cdp"
)

// The scripts that run in the page's own world, for what Chrome neither tells nor does. An ordinary page cannot see them.
var (
	//go:embed scripts/pageworld/sockets.js
	socketScript string
	//go:embed scripts/pageworld/timers.js
	timerScript string
	//go:embed scripts/pageworld/permissions.js
	permissionScript string
	//go:embed scripts/pageworld/clock.js
	clockScript string
)

// runInOwnWorld runs a script as the target's own: in a worker once, and otherwise in its documents, present and future.
func (t *Target) runInOwnWorld(source string) *cdp.Pending {
	if !t.hasDocuments() {
		return t.Wire.Start(runtime.Evaluate.Method, runtime.EvaluateParams{Expression: source, Silent: new(true)})
	}
	params := page.AddScriptToEvaluateOnNewDocumentParams{Source: source, RunImmediately: new(true)}
	return t.Wire.Start(page.AddScriptToEvaluateOnNewDocument.Method, params)
}

func (t *Target) prepareOwnWorld() {
	cdp.Send(t.Wire, runtime.AddBinding, runtime.AddBindingParams{Name: SocketBinding})
	source := socketScript
	if t.pages.holdsSockets {
		source += holdScript + ";"
	}
	if pattern := t.pages.AllowedPattern; pattern != "" {
		source += "edgepilotSockets.confine(" + encode(pattern) + ");"
	}
	if t.hasDocuments() {
		source += timerScript + permissionScript
	}
	t.runInOwnWorld(source + t.pages.clockSource())
}

func (c *Context) clockSource() string {
	if c.clockOffset == 0 {
		return ""
	}
	return fmt.Sprintf("(() => {\n%s\nmoveClock(%d) })();", clockScript, c.clockOffset.Milliseconds())
}
