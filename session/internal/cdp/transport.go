package cdp

import (
	"bufio"
	"bytes"
	"context"
	"io"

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

// Pipe is the transport of --remote-debugging-pipe, on which a zero byte ends each message.
func Pipe(ends io.ReadWriteCloser) Transport { return pipe{ends, bufio.NewReaderSize(ends, 64<<10)} }

type pipe struct {
	ends   io.ReadWriteCloser
	reader *bufio.Reader
}

func (p pipe) Read() ([]byte, error) {
	data, err := p.reader.ReadBytes(0)
	return bytes.TrimSuffix(data, []byte{0}), err
}

func (p pipe) Write(data []byte) error {
	_, err := p.ends.Write(append(data, 0))
	return err
}

func (p pipe) Close() { _ = p.ends.Close() } // it may be closed already
