// Package cdp is the wire to Chrome: it knows ids, methods and raw JSON.
package cdp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/go-json-experiment/json/jsontext"

	"edgepilot/session/internal/wait"
)

// ErrClosed is the cause of every call's failure once the connection has gone.
var ErrClosed = errors.New("the browser has gone: it exited, was killed, or its connection dropped")

// A page's text may hold half an emoji, which strict decoding refuses.
var lenient = jsonv2.AllowInvalidUTF8(true)

// Handler receives events. It runs on the reader, so that an event is always handled before the
// replies that follow it. It must not wait for a reply; Send is safe.
type Handler func(session, method string, params []byte)

// Conn is a connection to a browser.
type Conn struct {
	wire    Transport
	handle  Handler
	done    chan struct{}
	wake    chan struct{}
	workers sync.WaitGroup

	mu      sync.Mutex
	lastID  int64
	outbox  [][]byte
	waiting map[int64]*Pending
}

type message struct {
	ID      int64  `json:"id,omitzero"`
	Session string `json:"sessionId,omitempty"`
	Method  string `json:"method,omitempty"`
	Params  part   `json:"params,omitzero"`
	Result  part   `json:"result,omitzero"`
	Error   *Error `json:"error,omitzero"`
	data    []byte
}

// part is where a value is in its message, which may be too large to copy about.
type part struct{ start, end int64 }

func (p *part) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	p.start, p.end = decoder.InputOffset()-int64(len(value)), decoder.InputOffset()
	return err
}

func (m *message) bytes(p part) []byte { return m.data[p.start:p.end] }

// Error is Chrome's refusal of a command.
type Error struct {
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Open starts a connection over a transport.
func Open(wire Transport, handle Handler) *Conn {
	c := &Conn{wire: wire, handle: handle, done: make(chan struct{}), wake: make(chan struct{}, 1), waiting: map[int64]*Pending{}}
	c.workers.Go(c.read)
	c.workers.Go(c.write)
	return c
}

// Done is closed when the connection has gone.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Close drops the connection and waits for its goroutines.
func (c *Conn) Close() {
	c.wire.Close()
	c.workers.Wait()
}

func (c *Conn) read() {
	defer close(c.done)
	for {
		data, err := c.wire.Read()
		if err != nil {
			return
		}
		wait.GiveBack(len(data))
		m := message{data: data}
		if err := Decode(data, &m); err != nil {
			slog.Debug("unreadable message from Chrome", "error", err)
			continue
		}
		if m.Method != "" {
			c.dispatch(&m)
			continue
		}
		c.mu.Lock()
		pending := c.waiting[m.ID]
		delete(c.waiting, m.ID)
		c.mu.Unlock()
		if pending != nil {
			pending.reply <- &m
		}
	}
}

func (c *Conn) dispatch(m *message) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("an event from Chrome could not be handled", "method", m.Method, "cause", cause)
		}
	}()
	c.handle(m.Session, m.Method, m.bytes(m.Params))
}

func (c *Conn) write() {
	for {
		select {
		case <-c.done:
			return
		case <-c.wake:
		}
		c.mu.Lock()
		batch := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		for _, data := range batch {
			if c.wire.Write(data) != nil {
				c.wire.Close() // ends the reader, which tells everyone
				return
			}
		}
	}
}

// Decode reads JSON from Chrome.
func Decode(data []byte, into any) error { return jsonv2.Unmarshal(data, into, lenient) }

// Session addresses one target of a connection. The empty ID is the browser itself.
type Session struct {
	Conn *Conn
	ID   string
}

// Pending is a command that has been sent.
type Pending struct {
	conn   *Conn
	id     int64
	method string
	reply  chan *message
}

// Start queues a command and returns at once. Commands leave in the order in which they are started.
func (s Session) Start(method string, params any) *Pending {
	p := &Pending{conn: s.Conn, method: method, reply: make(chan *message, 1)}
	s.queue(method, params, p)
	return p
}

// Send queues a command whose reply is of no interest.
func (s Session) Send(method string, params any) { s.queue(method, params, nil) }

func (s Session) queue(method string, params any, p *Pending) {
	c := s.Conn
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	data, err := jsonv2.Marshal(struct {
		ID      int64  `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  any    `json:"params,omitzero"`
	}{c.lastID, s.ID, method, params}, lenient)
	if p != nil {
		if err != nil {
			p.reply <- &message{Error: &Error{err.Error()}}
			return
		}
		p.id, c.waiting[c.lastID] = c.lastID, p
	}
	if err == nil {
		c.outbox = append(c.outbox, data)
	}
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// Wait decodes the command's result, if result is not nil.
func (p *Pending) Wait(ctx context.Context, result any) error {
	select {
	case m := <-p.reply:
		if m.Error != nil {
			return fmt.Errorf("%s: %w", p.method, m.Error)
		}
		if result == nil {
			return nil
		}
		return Decode(m.bytes(m.Result), result)
	case <-p.conn.done:
		return ErrClosed
	case <-ctx.Done():
		p.conn.mu.Lock()
		delete(p.conn.waiting, p.id)
		p.conn.mu.Unlock()
		return context.Cause(ctx)
	}
}

// Call runs one of cdproto's commands.
func Call[P, R any](ctx context.Context, s Session, command proto.Command[P, R], params P) (R, error) {
	var result R
	err := s.Start(command.Method, params).Wait(ctx, &result)
	return result, err
}

// Send queues one of cdproto's commands, whose reply is of no interest.
func Send[P, R any](s Session, command proto.Command[P, R], params P) {
	s.Send(command.Method, params)
}
