package main

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

// order stands between the client and the SDK, which runs calls side by side and takes no batch. A client that sends
// "fill" and "click" without waiting means them in that order, so a tool call is passed on only when the earlier ones have been answered.
type order struct {
	client io.Writer

	mu      sync.Mutex
	changed *sync.Cond
	waiting []request
	running []request
	batches []*batch
	ended   error
	unread  bytes.Buffer
}

// request is a client's message.
type request struct {
	line []byte
	id   string // empty for a notification
	tool string
	// aside is set for a replay in a context of its own, which holds up only what changes its files.
	aside     bool
	cancelled bool
}

// batch is one whose answers are being gathered.
type batch struct {
	ids     []string
	answers [][]byte
}

func newOrder(client io.Writer) *order {
	o := &order{client: client}
	o.changed = sync.NewCond(&o.mu)
	return o
}

func idOf(message []byte, path string) string {
	id, err := jsonrpc.MakeID(gjson.GetBytes(message, path).Value())
	if err != nil || !id.IsValid() {
		return ""
	}
	return fmt.Sprintf("%#v", id.Raw()) // as the SDK reads it, which may spell it in another way
}

// take queues the messages of a line. With isBatch, their answers go back together.
func (o *order) take(messages [][]byte, isBatch bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.changed.Broadcast()
	gathered := &batch{}
	for _, line := range messages {
		r, method := request{line: line}, gjson.GetBytes(line, "method").Str
		if method != "" {
			r.id = idOf(line, "id")
		}
		if arguments := gjson.GetBytes(line, "params.arguments"); method == "tools/call" && r.id != "" {
			r.tool = gjson.GetBytes(line, "params.name").String()
			r.aside = r.tool == "replay" && !arguments.Get("keep").Bool() && !arguments.Get("resume").Bool()
		}
		if method == "notifications/cancelled" {
			o.cancel(idOf(line, "params.requestId"))
		}
		o.waiting = append(o.waiting, r)
		if r.id != "" {
			gathered.ids = append(gathered.ids, r.id)
		}
	}
	if isBatch && len(gathered.ids) > 0 {
		o.batches = append(o.batches, gathered)
	}
}

// cancel drops a call that has not begun. Neither it nor one that has is answered, as the client has forgotten its id.
func (o *order) cancel(id string) {
	isIt := func(r request) bool { return r.tool != "" && r.id == id }
	if at := slices.IndexFunc(o.running, isIt); at >= 0 {
		o.running[at].cancelled = true
	} else if at := slices.IndexFunc(o.waiting, isIt); at >= 0 {
		o.waiting = slices.Delete(o.waiting, at, at+1)
		_ = o.answer(id, nil) // a client that has gone will not miss the rest of its batch
	}
}

// end takes the end of the client's input.
func (o *order) end(cause error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ended = cause
	o.changed.Broadcast()
}

// next is the index of the first message that may go on, or -1.
func (o *order) next() int {
	isFirstCall := true
	return slices.IndexFunc(o.waiting, func(r request) bool {
		if r.tool == "" {
			return true
		}
		changesFiles := r.tool == "edit_scenario" || r.tool == "save_scenario" || r.tool == "replay"
		mayGo := isFirstCall && !slices.ContainsFunc(o.running, func(earlier request) bool { return !earlier.aside || changesFiles })
		isFirstCall = false
		return mayGo
	})
}

// Read gives the SDK its messages.
func (o *order) Read(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.unread.Len() == 0 {
		switch at := o.next(); {
		case at >= 0:
			r := o.waiting[at]
			o.waiting, o.unread = slices.Delete(o.waiting, at, at+1), *bytes.NewBuffer(append(r.line, '\n'))
			// The SDK never answers a second call with an id that is in use.
			r.line = nil
			if r.tool != "" && !slices.ContainsFunc(o.running, func(other request) bool { return other.id == r.id }) {
				o.running = append(o.running, r)
			}
		case o.ended != nil:
			return 0, o.ended
		default:
			o.changed.Wait()
		}
	}
	return o.unread.Read(data)
}

// Write takes one whole message for the client.
func (o *order) Write(message []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.changed.Broadcast()
	if gjson.GetBytes(message, "method").Exists() {
		return o.client.Write(message)
	}
	id := idOf(message, "id")
	answer := bytes.Clone(bytes.TrimSpace(message))
	if slices.ContainsFunc(o.running, func(r request) bool { return r.id == id && r.cancelled }) {
		answer = nil
	}
	o.running = slices.DeleteFunc(o.running, func(r request) bool { return r.id == id })
	return len(message), o.answer(id, answer)
}

// answer ends a request, with a message or none.
func (o *order) answer(id string, message []byte) (err error) {
	if at := slices.IndexFunc(o.batches, func(b *batch) bool { return slices.Contains(b.ids, id) }); at >= 0 {
		b := o.batches[at]
		b.ids = slices.DeleteFunc(b.ids, func(other string) bool { return other == id })
		if message != nil {
			b.answers = append(b.answers, message)
		}
		if len(b.ids) > 0 {
			return nil
		}
		o.batches = slices.Delete(o.batches, at, at+1)
		if b.answers != nil {
			message = fmt.Appendf(nil, "[%s]", bytes.Join(b.answers, []byte(",")))
		}
	}
	if message != nil {
		_, err = o.client.Write(append(message, '\n'))
	}
	return err
}

// refuse answers a line that is not passed on.
func (o *order) refuse(answer []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.client.Write(answer) // a client that has gone will not miss it
}

// Close ends a Read that is waiting.
func (o *order) Close() error {
	o.end(io.EOF)
	return nil
}
