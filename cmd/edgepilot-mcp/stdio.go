package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

// maxMessage is the size up to which a client's message is read. The SDK ends the session at twice that.
const maxMessage = 8 << 20

// wellFormed passes on the lines that are JSON-RPC, and answers the others with an error. The SDK
// would end the session at the first, and the draft's page with it.
func wellFormed(in io.Reader, out io.Writer) io.ReadCloser {
	passed, pass := io.Pipe()
	go func() {
		reader := bufio.NewReader(in)
		for {
			line, tooLong, err := readLine(reader)
			if refusal := check(line, tooLong); refusal != "" {
				_, _ = io.WriteString(out, refusal) // a client that has gone will not miss it
			} else if len(line) > 0 {
				if _, err := pass.Write(append(line, '\n')); err != nil {
					return
				}
			}
			if err != nil {
				pass.CloseWithError(err)
				return
			}
		}
	}()
	return passed
}

func readLine(reader *bufio.Reader) (line []byte, tooLong bool, err error) {
	for {
		piece, err := reader.ReadSlice('\n')
		if tooLong = tooLong || len(line)+len(piece) > maxMessage; !tooLong {
			line = append(line, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSpace(line), tooLong, err
		}
	}
}

// check returns the error response to a line that must not be passed on.
func check(line []byte, tooLong bool) string {
	refuse := func(code int, message string) string {
		id := gjson.GetBytes(line, "id")
		if id.Type != gjson.Number && id.Type != gjson.String {
			id.Raw = "null"
		}
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`+"\n", id.Raw, code, message)
	}
	if tooLong {
		return refuse(jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is over the limit of %d MB", maxMessage>>20))
	}
	if _, err := jsonrpc.DecodeMessage(line); (err != nil || !json.Valid(line)) && len(line) > 0 {
		return refuse(jsonrpc.CodeParseError, "the line is not one JSON-RPC 2.0 message")
	}
	return ""
}

// syncWriter keeps whole messages apart.
type syncWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *syncWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(data)
}

func (w *syncWriter) Close() error { return nil }
