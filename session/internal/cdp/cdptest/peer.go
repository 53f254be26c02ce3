// Package cdptest stands in for Chrome, so that what follows its events can be tested without it.
package cdptest

import (
	"encoding/json"
	"io"
	"sync"
	"testing"

	"edgepilot/session/internal/cdp"
)

// Answer gives the result of a command, or nil for none.
type Answer func(method string, params json.RawMessage) any

type peer struct {
	answer  Answer
	replies chan []byte
	closed  chan struct{}
	once    sync.Once
}

// Connect returns a connection whose commands get their results from answer.
func Connect(t *testing.T, answer Answer) cdp.Session {
	p := &peer{answer: answer, replies: make(chan []byte), closed: make(chan struct{})}
	conn := cdp.Open(p, func(string, string, []byte) {})
	t.Cleanup(conn.Close)
	return cdp.Session{Conn: conn}
}

func (p *peer) Write(data []byte) error {
	var command struct {
		ID     int
		Method string
		Params json.RawMessage
	}
	if err := json.Unmarshal(data, &command); err != nil {
		return err
	}
	reply, err := json.Marshal(map[string]any{"id": command.ID, "result": p.answer(command.Method, command.Params)})
	select {
	case p.replies <- reply:
	case <-p.closed:
	}
	return err
}

func (p *peer) Read() ([]byte, error) {
	select {
	case reply := <-p.replies:
		return reply, nil
	case <-p.closed:
		return nil, io.EOF
	}
}

func (p *peer) Close() { p.once.Do(func() { close(p.closed) }) }

// Event decodes an event's parameters.
func Event[E any](t *testing.T, params string) *E {
	t.Helper()
	event := new(E)
	if err := cdp.Decode([]byte(params), event); err != nil {
		t.Fatal(err)
	}
	return event
}
