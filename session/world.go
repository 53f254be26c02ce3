package session

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"edgepilot/session/internal/cdp"
)

const (
	worldName   = "edgepilot"
	bindingName = "edgepilotTell"
	// worldURL marks our own scripts in a stack trace.
	worldURL = "edgepilot://world"
	// searchedLately spares the several looks of one call a search each for closed shadow roots.
	searchedLately = 20 * time.Millisecond
	// objectGroup holds the handles of one operation, which are released together.
	objectGroup = "edgepilot"
)

//go:embed page/*.js
var pageScripts embed.FS

var bundle = sync.OnceValue(func() string {
	var source strings.Builder
	for name := range strings.FieldsSeq("dom name context survey query snapshot aim field watch inventory human main") {
		script, _ := pageScripts.ReadFile("page/" + name + ".js") // embedded, so it is there
		source.Write(script)
	}
	return source.String()
})

func worldSource(testIDAttribute string) string {
	configure := ""
	if testIDAttribute != "" {
		configure = "edgepilot.configure(" + encode(testIDAttribute) + ");"
	}
	return "if (!Object.hasOwn(globalThis, 'edgepilot')) { (() => { 'use strict';\n" + bundle() + "})();" + configure + "}\n//# sourceURL=" + worldURL
}

// invocation is the script that calls a function of page/main.js.
func invocation(name string, args ...any) string {
	return "edgepilot.call(" + encode(name) + "," + encode(append([]any{}, args...)) + ")"
}

// encode is for plain data, which cannot fail to encode.
func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// world is our isolated world in one document.
type world struct {
	frame    *frame
	target   *attached
	id       runtime.ExecutionContextID
	unique   string
	gone     bool
	document atomic.Pointer[runtime.RemoteObjectID]
	searched atomic.Int64 // when its closed shadow roots were last looked for
}

// Node is an element of a live page. The zero Node is none.
type Node struct {
	world *world
	id    int
}

var (
	errGone error = &NotReady{Reason: "it left the page", Gone: true}
	errHung       = errors.New("the page does not answer: a script of its own may be in an endless loop. That script was stopped")
)

func init() {
	on("Runtime.executionContextCreated", func(t *attached, e *runtime.EventExecutionContextCreated) {
		var aux struct {
			FrameID proto.FrameID `json:"frameId"`
		}
		if e.Context.Name == worldName && t.hasDocuments() && cdp.Decode(e.Context.AuxData, &aux) == nil {
			f := t.frame(aux.FrameID, "")
			f.leaveDocument()
			f.target, f.world = t, &world{frame: f, target: t, id: e.Context.ID, unique: e.Context.UniqueID}
		}
	})
	on("Runtime.executionContextDestroyed", func(t *attached, e *runtime.EventExecutionContextDestroyed) {
		t.leaveDocuments(func(w *world) bool { return w.unique == e.ExecutionContextUniqueID })
	})
	on("Runtime.executionContextsCleared", func(t *attached, _ *proto.Empty) { t.leaveDocuments(func(*world) bool { return true }) })
	on("Runtime.bindingCalled", (*attached).onTold)
}

func (t *attached) leaveDocuments(which func(*world) bool) {
	for _, f := range t.session.frames {
		if f.world != nil && f.world.target == t && which(f.world) {
			f.leaveDocument()
		}
	}
}

func (f *frame) leaveDocument() {
	if f.world != nil {
		f.world.gone, f.world = true, nil
		f.tab.interrupt()
	}
}

// onTold takes a message from our world. The binding exists nowhere else, so a page cannot forge one.
func (t *attached) onTold(e *runtime.EventBindingCalled) {
	var from *world
	for _, f := range t.session.frames {
		if f.world != nil && f.world.target == t && f.world.id == e.ExecutionContextID {
			from = f.world
		}
	}
	var message struct {
		Kind    string
		Token   int
		Hit     bool
		States  []State
		Loading bool
	}
	if from == nil || json.Unmarshal([]byte(e.Payload), &message) != nil {
		return
	}
	switch s := t.session; message.Kind {
	case "input":
		s.inputs[message.Token] = s.inputs[message.Token] || message.Hit
	case "seen":
		if notify := s.watches[message.Token]; notify != nil {
			notify(Sighting{States: message.States, Settled: !message.Loading && from.frame.parent == nil})
		}
	case "human":
		s.human.told(from, e.Payload)
	}
}

// await waits for a reply, for as long as obstacle, which runs under the lock, finds nothing in its way.
func (t *Tab) await(ctx context.Context, pending *cdp.Pending, result any, limit time.Duration, obstacle func() error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(limit, func() { cancel(errHung) })
	defer timer.Stop()
	go func() {
		for {
			unlock := t.session.lock()
			err, interrupted := obstacle(), t.interrupted
			unlock()
			if err != nil {
				cancel(err)
			}
			select {
			case <-interrupted:
			case <-t.session.ctx.Done():
				cancel(context.Cause(t.session.ctx))
				return
			case <-ctx.Done():
				return
			}
		}
	}()
	return t.session.browser.explain(pending.Wait(ctx, result))
}

// start sends a command about this document, whose reply finish takes.
func (w *world) start(method string, params any) *cdp.Pending {
	return w.target.wire.Start(method, params)
}

// finish waits for a reply. A dialog, a navigation, a crash or the document's end ends the wait.
func (w *world) finish(ctx context.Context, pending *cdp.Pending, result any) error {
	tab := w.frame.tab
	err := tab.await(ctx, pending, result, callLimit, func() error {
		if err := tab.obstacle(); err != nil || !w.gone {
			return err
		}
		return errGone
	})
	if errors.Is(err, errHung) {
		tab.stopScripts()
	}
	if refusal := (*cdp.Error)(nil); errors.As(err, &refusal) {
		return &NotReady{Reason: "the page changed under the call (" + refusal.Message + ")", Gone: true}
	}
	return err
}

func ask[P, R any](ctx context.Context, w *world, command proto.Command[P, R], params P) (result R, err error) {
	err = w.finish(ctx, w.start(command.Method, params), &result)
	return result, err
}

func (w *world) evaluation(expression string) runtime.EvaluateParams {
	return runtime.EvaluateParams{Expression: expression, UniqueContextID: w.unique, AwaitPromise: new(true), ObjectGroup: objectGroup, Silent: new(true)}
}

// call runs a function of page/main.js and decodes its result, if result is not nil.
func (w *world) call(ctx context.Context, result any, name string, args ...any) error {
	evaluated, err := ask(ctx, w, runtime.Evaluate, w.evaluation(invocation(name, args...)))
	if err != nil {
		return err
	}
	var text string
	if evaluated.ExceptionDetails != nil || cdp.Decode(evaluated.Result.Value, &text) != nil {
		return errGone // our script has not run in this document yet
	}
	reply := struct {
		Value any
		Gone  bool
		Error string
	}{Value: result}
	if err := json.Unmarshal([]byte(text), &reply); err != nil {
		return fmt.Errorf("reading the page's answer to %s: %w", name, err)
	}
	if reply.Gone {
		return errGone
	}
	if reply.Error != "" {
		return errors.New(reply.Error)
	}
	return nil
}

// tell runs a function of page/main.js without waiting for it.
func (w *world) tell(name string, args ...any) {
	cdp.Send(w.target.wire, runtime.Evaluate, w.evaluation(invocation(name, args...)))
}

// object returns a handle on an expression's value, valid until release.
func (w *world) object(ctx context.Context, expression string) (runtime.RemoteObjectID, error) {
	evaluated, err := ask(ctx, w, runtime.Evaluate, w.evaluation(expression))
	if err == nil && (evaluated.ExceptionDetails != nil || evaluated.Result.ObjectID == "") {
		err = errGone
	}
	if err != nil {
		return "", err
	}
	return evaluated.Result.ObjectID, nil
}

// documentObject returns a handle on the document, which lasts as long as the world does.
func (w *world) documentObject(ctx context.Context) (runtime.RemoteObjectID, error) {
	if known := w.document.Load(); known != nil {
		return *known, nil
	}
	evaluation := w.evaluation("document")
	evaluation.ObjectGroup = ""
	evaluated, err := ask(ctx, w, runtime.Evaluate, evaluation)
	if err != nil {
		return "", err
	}
	w.document.Store(&evaluated.Result.ObjectID)
	return evaluated.Result.ObjectID, nil
}

func (w *world) release() {
	cdp.Send(w.target.wire, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: objectGroup})
}

func (n Node) object(ctx context.Context) (runtime.RemoteObjectID, error) {
	return n.world.object(ctx, fmt.Sprintf("edgepilot.element(%d)", n.id))
}

// pass hands a node that only Chrome can reach to a function of page/main.js.
func (w *world) pass(ctx context.Context, node proto.BackendNodeID, function string) (result []byte, err error) {
	defer w.release()
	resolved, err := ask(ctx, w, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: node, ExecutionContextID: w.id, ObjectGroup: objectGroup})
	if err != nil {
		return nil, err
	}
	called, err := ask(ctx, w, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: "function () { return edgepilot." + function + "(this) }", ObjectID: resolved.Object.ObjectID})
	if err != nil {
		return nil, err
	}
	return called.Result.Value, nil
}

// findClosedRoots hands the document's closed shadow roots to our world. Serialising the document is
// a cheap way to learn that it has none, or none that are new.
func (w *world) findClosedRoots(ctx context.Context) error {
	if last := w.searched.Load(); time.Since(time.Unix(0, last)) < searchedLately {
		return nil
	}
	defer func() { w.searched.Store(time.Now().UnixNano()) }()
	document, err := w.documentObject(ctx)
	if err != nil {
		return err
	}
	markup, err := ask(ctx, w, dom.GetOuterHTML, dom.GetOuterHTMLParams{ObjectID: document, IncludeShadowDOM: new(true)})
	count, known := strings.Count(markup.OuterHTML, `<template shadowrootmode="closed"`), 0
	if err != nil || count == 0 {
		return err
	}
	if err := w.call(ctx, &known, "closedCount"); err != nil || known >= count {
		return err
	}
	tree, err := ask(ctx, w, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: document, Depth: new(int64(-1)), Pierce: new(true)})
	if err != nil {
		return err
	}
	for nodes := []*proto.Node{tree.Node}; len(nodes) > 0; nodes = nodes[1:] {
		node := nodes[0]
		nodes = append(append(nodes, node.ShadowRoots...), node.Children...)
		if node.ShadowRootType == "closed" {
			if _, err := w.pass(ctx, node.BackendNodeID, "adopt"); err != nil {
				return err
			}
		}
	}
	return nil
}

// passing reports whether an error is only that one document has just changed.
func passing(err error) bool {
	var notReady *NotReady
	return errors.As(err, &notReady) && notReady.Gone
}
