package traffic

import (
	"context"
	"fmt"
	"strings"
	"time"

	"edgepilot/oracle/model"
	"edgepilot/session/internal/wait"
)

// maxMessage is the size up to which a message, or a binary answer, is kept and checked.
const maxMessage = 1 << 20

const binaryType = "application/octet-stream"

// socketAddress is a WebSocket's address in its http form.
func socketAddress(address string) string { return "http" + strings.TrimPrefix(address, "ws") }

// SocketCreated takes a new WebSocket.
func (l *Log) SocketCreated(from Source, e *Event) {
	opening := model.Exchange{At: time.Now(), Kind: model.Stream, Method: "WS", URL: socketAddress(e.URL)}
	l.tellCredentials(opening)
	r := &request{Exchange: opening, chromeID: e.ID, from: from}
	defer l.change()()
	l.sockets[e.ID] = opening.URL
	l.add(r)
	l.finish(r)
}

// SocketClosed takes the end of a WebSocket.
func (l *Log) SocketClosed(_ Source, e *Event) {
	defer l.lock()()
	delete(l.sockets, e.ID)
}

// MessageSent takes a message on its way to the server.
func (l *Log) MessageSent(from Source, e *Event) { l.frame(from, e, model.Sent) }

// MessageReceived takes a message from the server.
func (l *Log) MessageReceived(from Source, e *Event) { l.frame(from, e, model.Received) }

func (l *Log) frame(from Source, e *Event, method string) {
	const textFrame, binaryFrame = 1, 2
	unlock := l.lock()
	address, known := l.sockets[e.ID]
	unlock()
	if !known || (e.Response.Opcode != textFrame && e.Response.Opcode != binaryFrame) {
		return
	}
	r := l.message(from, method, address, e.Response.Payload, e.Response.Opcode == binaryFrame)
	defer l.change()()
	// One that the guard has let go is in the log already. Chrome does not give a Blob's bytes, so only order can tell.
	if key := (socketKey{from, address}); method == model.Sent && l.released[key] > 0 {
		l.released[key]--
		return
	}
	l.add(r)
	r.answerSeq = r.Seq
	l.finish(r)
}

type socketKey struct {
	from    Source
	address string
}

// message makes the request for a payload, which is in Base64 if it is binary.
func (l *Log) message(from Source, method, address, payload string, binary bool) *request {
	e := model.Exchange{At: time.Now(), Kind: model.Message, Method: method, URL: address}
	data, mimeType := chromeBody{Body: text(payload), Base64: binary}.bytes(), ""
	if binary {
		mimeType = binaryType
	}
	switch tooLarge := len(data) > maxMessage; {
	case method == model.Sent && tooLarge:
		e.RequestType, e.RequestLost = mimeType, true
	case method == model.Sent:
		e.RequestType, e.Request = mimeType, data
	case tooLarge:
		e.ResponseType, e.Oversize, e.Unread = mimeType, true, overLimit(maxMessage)
	default:
		e.ResponseType, e.Response = mimeType, data
	}
	l.tellCredentials(e)
	return &request{Exchange: e, from: from, chromeID: fmt.Sprint("message ", wait.Mark())}
}

// HeldMessage is a message that a page waits to send.
type HeldMessage struct {
	ID      int
	URL     string
	Binary  bool
	Payload string
}

// HoldMessage has a message judged in its turn among the writes.
func (l *Log) HoldMessage(from Source, m HeldMessage, release func(allowed bool)) {
	r := l.message(from, model.Sent, socketAddress(m.URL), m.Payload, m.Binary)
	unlock := l.lock()
	l.add(r)
	l.held[r.chromeID] = true
	held := r.publish()
	unlock()
	describe := func(ctx context.Context) *model.Exchange {
		l.awaitFacts(ctx, r.chromeID)
		return held
	}
	l.hold(r.chromeID, describe, func(allowed bool) {
		done := l.change()
		if allowed {
			l.released[socketKey{from, r.URL}]++
		}
		r.answerSeq = r.Seq
		l.finish(r)
		done()
		release(allowed)
	})
}
