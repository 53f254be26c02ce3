package page

import (
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/domdebugger"
	"github.com/chromedp/cdproto/runtime"

	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

// Wiring says where the page listens for input on an element.
type Wiring string

// The wirings, weakest first.
const (
	Unwired   Wiring = ""
	Delegated Wiring = "ancestor"
	Direct    Wiring = "self"
)

var inputEvents = []string{"click", "mousedown", "mouseup", "pointerdown", "pointerup", "submit", "dblclick", "contextmenu"}

// AwaitWiring waits until a young page listens for clicks on a button at least as closely as wanted:
// a button often shows before its handler is bound. It returns the wiring that it found, and fails
// only if the button has left the page, as when hydration draws it anew.
func (n Node) AwaitWiring(ctx context.Context, wanted Wiring, limit time.Duration) (found Wiring, gone error) {
	_ = n.World.target.pages.Retry(ctx, limit, func() error {
		var page struct {
			Age    float64 // of the document, in ms
			Native bool
		}
		err := n.World.Call(ctx, &page, "clickFacts", n.ID)
		if wait.IsGone(err) {
			gone = err
		}
		if err != nil || (wanted == Unwired && page.Native) {
			return nil // whatever else went wrong, the click will meet it and say so
		}
		found, err = n.wiring(ctx)
		weaker := found == Unwired || (found == Delegated && wanted == Direct)
		if err == nil && weaker && page.Age < float64(times.Youth.Milliseconds()) {
			return wait.For("no listener yet")
		}
		return nil
	})
	return found, gone
}

// eventChain returns the element and all that its events pass through, as objects of the page's own
// world: asking for the page's listeners through one of ours crashes the tab.
func (n Node) eventChain(ctx context.Context) (runtime.RemoteObjectID, error) {
	const chain = `function () {
		const chain = [];
		for (let node = this; node && chain.length < 100; ) {
			chain[chain.length] = node;
			if (node === window) break;
			node = node.assignedSlot ?? node.parentNode ?? node.defaultView ?? (node.nodeType === 11 && node.host);
		}
		return chain;
	}`
	object, err := n.Object(ctx)
	if err != nil {
		return "", err
	}
	described, err := Ask(ctx, n.World, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: object})
	if err != nil {
		return "", err
	}
	inPage := dom.ResolveNodeParams{BackendNodeID: described.Node.BackendNodeID, ObjectGroup: objectGroup}
	resolved, err := Ask(ctx, n.World, dom.ResolveNode, inPage)
	if err != nil {
		return "", err
	}
	call := runtime.CallFunctionOnParams{FunctionDeclaration: chain, ObjectID: resolved.Object.ObjectID, Silent: new(true)}
	called, err := Ask(ctx, n.World, runtime.CallFunctionOn, call)
	if err != nil {
		return "", err
	}
	return called.Result.ObjectID, nil
}

func (n Node) wiring(ctx context.Context) (Wiring, error) {
	w := n.World
	defer w.Release()
	chain, err := n.eventChain(ctx)
	if err != nil {
		return Unwired, err
	}
	links, err := Ask(ctx, w, runtime.GetProperties, runtime.GetPropertiesParams{ObjectID: chain, OwnProperties: new(true)})
	if err != nil {
		return Unwired, err
	}
	var asked []*cdp.Pending
	for _, link := range links.Result {
		if link.Value != nil && link.Value.ObjectID != "" {
			params := domdebugger.GetEventListenersParams{ObjectID: link.Value.ObjectID}
			asked = append(asked, w.start(domdebugger.GetEventListeners.Method, params))
		}
	}
	for depth, pending := range asked {
		var result struct {
			Listeners []struct {
				Type string `json:"type"`
			} `json:"listeners"`
		}
		if err := w.finish(ctx, pending, &result); err != nil {
			return Unwired, err
		}
		for _, listener := range result.Listeners {
			if slices.Contains(inputEvents, listener.Type) && depth == 0 {
				return Direct, nil
			} else if slices.Contains(inputEvents, listener.Type) {
				return Delegated, nil
			}
		}
	}
	return Unwired, nil
}
