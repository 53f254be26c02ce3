package session

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/domdebugger"
	"github.com/chromedp/cdproto/runtime"

	"edgepilot/session/internal/cdp"
)

// State is what an element shows and holds now.
type State struct {
	Visible bool
	Enabled bool
	// Texts are its text as written, and as styled.
	Texts []string
	// Value is a field's value; for a select, its options' labels, and Values their values.
	Value  string
	Values []string
	// Checked is "true", "false" or "mixed", or empty for an element that cannot be checked.
	Checked string
	// Attribute is the one asked for, or nil where the element lacks it.
	Attribute *string
	// Secret names the kind of secret that the field is for, if any, such as PASSWORD.
	Secret string
	// Identity is the start of its row's text.
	Identity string
}

// fieldState adds what filling needs to know.
type fieldState struct {
	State
	Method      string
	Description string
	ReadOnly    bool
	Radio       bool
	Expanded    string // a drop-down's aria-expanded
	Number      string // an ARIA slider's value
	Boxes       int    // of a code that is split up, and Joined their values
	Joined      string
	Additions   int // how often elements have been added to its page
	Select      int // the select of an option
}

// State reads the element. attribute may be empty.
func (n Node) State(ctx context.Context, attribute string) (State, error) {
	var state State
	err := n.world.call(ctx, &state, "state", n.id, attribute)
	return state, err
}

func (n Node) fieldState(ctx context.Context) (fieldState, error) {
	var state fieldState
	err := n.world.call(ctx, &state, "state", n.id, "")
	return state, err
}

// Control returns what a click on the element is really for: the button around an icon.
func (n Node) Control(ctx context.Context) (Node, error) { return n.subject(ctx, "pointer") }

// Field returns the field that a label, wrapper or component stands for.
func (n Node) Field(ctx context.Context) (Node, error) { return n.subject(ctx, "field") }

func (n Node) subject(ctx context.Context, purpose string) (Node, error) {
	subject := Node{world: n.world}
	err := n.world.call(ctx, &subject.id, "subject", n.id, purpose)
	return subject, err
}

// Wiring says where the page listens for input on an element.
type Wiring string

// The wirings, weakest first.
const (
	Unwired   Wiring = ""
	Delegated Wiring = "ancestor"
	Direct    Wiring = "self"
)

// youth is how long after its start a document may still be binding its handlers.
const youth = 2500 * time.Millisecond

var inputEvents = []string{"click", "mousedown", "mouseup", "pointerdown", "pointerup", "submit", "dblclick", "contextmenu"}

// AwaitWiring waits until a young page listens for clicks on a button at least as closely as wanted:
// a button often shows before its handler is bound. It returns the wiring that it found, and fails
// only if the button has left the page, as when hydration draws it anew.
func (n Node) AwaitWiring(ctx context.Context, wanted Wiring, limit time.Duration) (found Wiring, gone error) {
	_ = n.world.frame.tab.session.Retry(ctx, limit, func() error {
		var page struct {
			Age    float64 // of the document, in ms
			Native bool
		}
		err := n.world.call(ctx, &page, "clickFacts", n.id)
		if passing(err) {
			gone = err
		}
		if err != nil || (wanted == Unwired && page.Native) {
			return nil // whatever else went wrong, the click will meet it and say so
		}
		found, err = n.wiring(ctx)
		if err == nil && page.Age < float64(youth.Milliseconds()) && (found == Unwired || (found == Delegated && wanted == Direct)) {
			return Waiting("no listener yet")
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
		for (let node = this; node && chain.length < 100; node = node.assignedSlot ?? node.parentNode ?? node.defaultView ?? (node.nodeType === 11 && node.host)) {
			chain[chain.length] = node;
			if (node === window) break;
		}
		return chain;
	}`
	object, err := n.object(ctx)
	if err != nil {
		return "", err
	}
	described, err := ask(ctx, n.world, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: object})
	if err != nil {
		return "", err
	}
	resolved, err := ask(ctx, n.world, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: described.Node.BackendNodeID, ObjectGroup: objectGroup})
	if err != nil {
		return "", err
	}
	called, err := ask(ctx, n.world, runtime.CallFunctionOn, runtime.CallFunctionOnParams{FunctionDeclaration: chain, ObjectID: resolved.Object.ObjectID, Silent: new(true)})
	if err != nil {
		return "", err
	}
	return called.Result.ObjectID, nil
}

func (n Node) wiring(ctx context.Context) (Wiring, error) {
	w := n.world
	defer w.release()
	chain, err := n.eventChain(ctx)
	if err != nil {
		return Unwired, err
	}
	links, err := ask(ctx, w, runtime.GetProperties, runtime.GetPropertiesParams{ObjectID: chain, OwnProperties: new(true)})
	if err != nil {
		return Unwired, err
	}
	var asked []*cdp.Pending
	for _, link := range links.Result {
		if link.Value != nil && link.Value.ObjectID != "" {
			asked = append(asked, w.start(domdebugger.GetEventListeners.Method, domdebugger.GetEventListenersParams{ObjectID: link.Value.ObjectID}))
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

// Text returns the text that a person sees in the current tab, frames included. With styled, it has
// the case that CSS gives it.
func (s *Session) Text(ctx context.Context, styled bool) (string, error) {
	views, err := s.views(ctx, true)
	if err != nil {
		return "", err
	}
	var texts []string
	for _, v := range views {
		var text string
		if !v.visible {
			continue
		}
		if err := v.call(ctx, &text, "texts", styled); err != nil && (v.owner.world == nil || !passing(err)) {
			return "", err
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " "), nil
}

// Settle waits until the current page has not changed for a moment, up to a limit. With sinceInput, that
// moment may have begun at the input just sent.
func (s *Session) Settle(ctx context.Context, quiet, limit time.Duration, sinceInput bool) error {
	worlds, err := s.documents()
	if err != nil {
		return err
	}
	return worlds[0].call(ctx, nil, "settle", quiet.Milliseconds(), limit.Milliseconds(), sinceInput)
}
