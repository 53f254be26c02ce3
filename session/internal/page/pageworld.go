package page

import (
	_ "embed"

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
	if t.hasDocuments() {
		source += timerScript
	}
	t.runInOwnWorld(source)
}
