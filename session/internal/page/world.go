package page

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/wait"
)

const (
	worldName   = "edgepilot"
	bindingName = "edgepilotTell"
	// WorldURL marks our own scripts in a stack trace.
	WorldURL = "edgepilot://world"
	// objectGroup holds the handles of one operation, which are released together.
	objectGroup = "edgepilot"
)

//go:embed scripts/*.js
var pageScripts embed.FS

// bundle joins the scripts into one scope. dom.js and main.js lead, so that the others can use them as they start.
var bundle = sync.OnceValue(func() string {
	first := []string{"scripts/dom.js", "scripts/main.js"}
	rest, _ := fs.Glob(pageScripts, "scripts/*.js") // the pattern is valid
	var source strings.Builder
	for _, name := range append(first, slices.DeleteFunc(rest, func(name string) bool { return slices.Contains(first, name) })...) {
		script, _ := pageScripts.ReadFile(name)           // embedded, so it is there
		for line := range strings.Lines(string(script)) { // each document has to read all that is left
			line = strings.TrimLeft(line, " ")
			if !isComment(strings.TrimSpace(line)) {
				source.WriteString(line)
			}
		}
	}
	return source.String()
})

// isComment reports whether a line of our scripts holds no code. None of their lines of code starts with a star.
func isComment(line string) bool {
	if end := strings.Index(line, "*/"); strings.HasPrefix(line, "/**") {
		return end < 0 || end == len(line)-len("*/")
	}
	return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "*")
}

func worldSource(testIDAttribute string) string {
	configure := ""
	if testIDAttribute != "" {
		configure = "edgepilot.configure(" + encode(testIDAttribute) + ");"
	}
	return "if (!Object.hasOwn(globalThis, 'edgepilot')) { (() => { 'use strict';\n" + bundle() + "})();" + configure +
		"}\n//# sourceURL=" + WorldURL
}

// Invocation is the script that calls a function of scripts/main.js.
func Invocation(name string, args ...any) string {
	return "edgepilot.call(" + encode(name) + "," + encode(append([]any{}, args...)) + ")"
}

// encode is for plain data, which cannot fail to encode.
func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// World is our isolated world in one document.
type World struct {
	frame    *frame
	target   *Target
	id       runtime.ExecutionContextID
	unique   string
	gone     atomic.Bool
	document atomic.Pointer[runtime.RemoteObjectID]
	searched atomic.Int64 // when its closed shadow roots were last looked for
}

// Node is an element of a live page. The zero Node is none.
type Node struct {
	World *World
	ID    int
}

// ErrGone is the failure of a call about an element or document that is no longer there.
var ErrGone error = &wait.NotReady{Reason: "it left the page", Gone: true}

// WorldCreated takes a new execution context, which may be our world in a new document.
func (t *Target) WorldCreated(e *runtime.EventExecutionContextCreated) {
	var aux struct {
		FrameID proto.FrameID `json:"frameId"`
	}
	if e.Context.Name != worldName || !t.hasDocuments() || cdp.Decode(e.Context.AuxData, &aux) != nil {
		return
	}
	defer t.pages.change()()
	f := t.frame(aux.FrameID, "")
	f.leaveDocument()
	f.world = &World{frame: f, target: t, id: e.Context.ID, unique: e.Context.UniqueID}
}

// WorldsGone takes the end of an execution context, or with no id that of all the target's.
func (t *Target) WorldsGone(e *runtime.EventExecutionContextDestroyed) {
	defer t.pages.change()()
	t.leaveDocuments(e.ExecutionContextUniqueID)
}

func (t *Target) leaveDocuments(only string) {
	for _, f := range t.pages.frames {
		if f.world != nil && f.world.target == t && (only == "" || f.world.unique == only) {
			f.leaveDocument()
		}
	}
}

func (f *frame) leaveDocument() {
	if f.world != nil {
		f.world.gone.Store(true)
		f.world = nil
		f.tab.interrupt()
	}
}

// World returns our world with this id, or nil.
func (t *Target) World(id runtime.ExecutionContextID) *World {
	defer t.pages.lock()()
	for _, f := range t.pages.frames {
		if f.world != nil && f.world.target == t && f.world.id == id {
			return f.world
		}
	}
	return nil
}

// Tab is the tab that the document is in.
func (w *World) Tab() *Tab { return w.frame.tab }

// IsTop reports whether the document is its tab's own, and not a frame's.
func (w *World) IsTop() bool { return w.frame == w.frame.tab.main }

// SharesFrame reports whether two documents are, or were, in the same frame.
func (w *World) SharesFrame(other *World) bool { return w.frame == other.frame }

// Gone reports whether the document has been left.
func (w *World) Gone() bool { return w.gone.Load() }

// Answers reports whether the document can be asked anything now.
func (w *World) Answers() bool {
	defer w.target.pages.lock()()
	return w.obstacle() == nil
}

func (w *World) obstacle() error {
	if err := w.frame.tab.obstacle(); err != nil || !w.Gone() {
		return err
	}
	return ErrGone
}

// start sends a command about this document, whose reply finish takes.
func (w *World) start(method string, params any) *cdp.Pending {
	return w.target.Wire.Start(method, params)
}

// finish waits for a reply. A dialog, a navigation, a crash or the document's end ends the wait.
func (w *World) finish(ctx context.Context, pending *cdp.Pending, result any) error {
	tab := w.frame.tab
	err := tab.await(ctx, pending, result, tab.pages.busyLimit(), w.obstacle)
	if errors.Is(err, errHung) {
		tab.stopScripts()
	}
	if refusal := (*cdp.Error)(nil); errors.As(err, &refusal) {
		return &wait.NotReady{Reason: "the page changed under the call (" + refusal.Message + ")", Gone: true}
	}
	return err
}

// Ask runs a command about a document.
func Ask[P, R any](ctx context.Context, w *World, command proto.Command[P, R], params P) (result R, err error) {
	err = w.finish(ctx, w.start(command.Method, params), &result)
	return result, err
}

func (w *World) evaluation(expression string) runtime.EvaluateParams {
	return runtime.EvaluateParams{
		Expression: expression, UniqueContextID: w.unique, AwaitPromise: new(true), ObjectGroup: objectGroup, Silent: new(true),
	}
}

// asScriptsWrite reads the scripts' names into Go's, and a page's half emoji.
var asScriptsWrite = jsonv2.JoinOptions(jsonv2.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))

// Call runs a function of scripts/main.js and decodes its result, if result is not nil.
func (w *World) Call(ctx context.Context, result any, name string, args ...any) error {
	const rounds = 3 // one component of each kind, then its like, then their states
	script, answers := Invocation(name, args...), map[int]map[string]string{}
	for round := 0; ; round++ {
		evaluated, err := Ask(ctx, w, runtime.Evaluate, w.evaluation(strings.TrimSuffix(script, ")")+","+encode(answers)+")"))
		if err != nil {
			return err
		}
		var text string
		if evaluated.ExceptionDetails != nil || cdp.Decode(evaluated.Result.Value, &text) != nil {
			return ErrGone // our script has not run in this document yet
		}
		if list, guessed := strings.CutPrefix(text, `{"ask":`); guessed && round < rounds {
			var ids []int
			_ = json.NewDecoder(strings.NewReader(list)).Decode(&ids) // our own script wrote it
			for _, id := range ids {
				answers[id] = Node{w, id}.implied(ctx)
			}
			continue
		}
		return decodeReply(text, name, result)
	}
}

func decodeReply(text, name string, result any) error {
	reply := struct {
		Value any
		Gone  bool
		Error string
	}{Value: result}
	if err := jsonv2.Unmarshal([]byte(text), &reply, asScriptsWrite); err != nil {
		return fmt.Errorf("reading the page's answer to %s: %w", name, err)
	}
	if reply.Gone {
		return ErrGone
	}
	if reply.Error != "" {
		return errors.New(reply.Error)
	}
	return nil
}

// Tell runs a function of scripts/main.js without waiting for it.
func (w *World) Tell(name string, args ...any) {
	cdp.Send(w.target.Wire, runtime.Evaluate, w.evaluation(Invocation(name, args...)))
}

// Object returns a handle on an expression's value, valid until Release.
func (w *World) Object(ctx context.Context, expression string) (runtime.RemoteObjectID, error) {
	evaluated, err := Ask(ctx, w, runtime.Evaluate, w.evaluation(expression))
	if err == nil && (evaluated.ExceptionDetails != nil || evaluated.Result.ObjectID == "") {
		err = ErrGone
	}
	if err != nil {
		return "", err
	}
	return evaluated.Result.ObjectID, nil
}

// documentObject returns a handle on the document, which lasts as long as the world does.
func (w *World) documentObject(ctx context.Context) (runtime.RemoteObjectID, error) {
	if known := w.document.Load(); known != nil {
		return *known, nil
	}
	evaluation := w.evaluation("document")
	evaluation.ObjectGroup = ""
	evaluated, err := Ask(ctx, w, runtime.Evaluate, evaluation)
	if err != nil {
		return "", err
	}
	w.document.Store(&evaluated.Result.ObjectID)
	return evaluated.Result.ObjectID, nil
}

// Release lets go of the handles that Object gave.
func (w *World) Release() {
	cdp.Send(w.target.Wire, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: objectGroup})
}

// Object returns a handle on the element.
func (n Node) Object(ctx context.Context) (runtime.RemoteObjectID, error) {
	return n.World.Object(ctx, fmt.Sprintf("edgepilot.element(%d)", n.ID))
}
