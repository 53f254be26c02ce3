package cdp

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

// peer answers the first command with these messages, and then drops the connection at the second.
func peer(t *testing.T, handle Handler, messages ...string) Session {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		_, _, _ = socket.Read(r.Context())
		for _, message := range messages {
			_ = socket.Write(r.Context(), websocket.MessageText, []byte(message))
		}
		_, _, _ = socket.Read(r.Context())
		_ = socket.CloseNow()
	}))
	t.Cleanup(server.Close)
	wire, err := Dial(t.Context(), server.URL)
	if err != nil {
		t.Fatal(err)
	}
	conn := Open(wire, handle)
	t.Cleanup(conn.Close)
	return Session{Conn: conn}
}

func TestOddMessagesNeitherEndNorReorderTheConnection(t *testing.T) {
	var events []string
	s := peer(t, func(_, method string, _ []byte) {
		if events = append(events, method); method == "Bad.event" {
			panic("a fault in a handler")
		}
	}, `not JSON`, `{"id":99,"result":{}}`, `{"method":"Bad.event"}`, `{"method":"Good.event","params":{}}`,
		`{"id":1,"result":{"text":"half \ud83d emoji`+strings.Repeat("x", 100000)+`"}}`)
	var result struct {
		Text string `json:"text"`
	}
	if err := s.Start("Any.command", nil).Wait(t.Context(), &result); err != nil || !strings.HasPrefix(result.Text, "half \ufffd emoji") || len(events) != 2 {
		t.Fatalf("%v, %.20q, after the events %v", err, result.Text, events)
	}
	if err := s.Start("Any.command", nil).Wait(t.Context(), nil); !errors.Is(err, ErrClosed) {
		t.Errorf("a dropped connection gives %v", err)
	}
}

func TestACancelledCallLeavesTheConnectionOpen(t *testing.T) {
	s := peer(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Start("Slow.command", nil).Wait(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	select {
	case <-s.Conn.Done():
		t.Error("the connection has closed")
	default:
	}
}
