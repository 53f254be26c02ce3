package cdp

import (
	"context"

	"github.com/coder/websocket"
)

// Transport carries whole messages. Close ends a Read or Write that is under way.
type Transport interface {
	Read() ([]byte, error)
	Write([]byte) error
	Close()
}

// Dial connects to a browser's WebSocket address. ctx bounds only the dialling.
func Dial(ctx context.Context, address string) (Transport, error) {
	conn, _, err := websocket.Dial(ctx, address, nil) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(-1) // a screenshot or a body runs to many megabytes
	return socket{conn}, nil
}

// socket gives its reads and writes no caller's context: one that ends would close the connection.
type socket struct{ conn *websocket.Conn }

func (s socket) Read() ([]byte, error) {
	_, data, err := s.conn.Read(context.Background())
	return data, err
}

func (s socket) Write(data []byte) error {
	return s.conn.Write(context.Background(), websocket.MessageText, data)
}

func (s socket) Close() { _ = s.conn.CloseNow() } // it may be closed already
