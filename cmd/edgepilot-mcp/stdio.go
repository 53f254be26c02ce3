package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// maxMessage is the size up to which a client's message is read. The SDK ends the session at twice that.
const maxMessage = 8 << 20

// stdio passes on the lines that are JSON-RPC, and answers the others with an error. The SDK would end the session at
// the first, and the draft's page with it.
func stdio(in io.Reader, out io.Writer) *mcp.IOTransport {
	o := newOrder(out)
	go func() {
		reader := bufio.NewReader(in)
		for {
			line, tooLong, err := readLine(reader)
			switch messages, isBatch := messagesOf(line); {
			case tooLong:
				o.refuse(refusal(line, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is over the limit of %d MB", maxMessage>>20)))
			case len(messages) > 0:
				o.take(messages, isBatch)
			case len(line) > 0:
				o.refuse(refusal(line, jsonrpc.CodeParseError, "the line is not one JSON-RPC 2.0 message, nor a batch of them"))
			}
			if err != nil {
				o.end(err)
				return
			}
		}
	}()
	return &mcp.IOTransport{Reader: o, Writer: o}
}

func readLine(reader *bufio.Reader) (line []byte, tooLong bool, err error) {
	for {
		piece, err := reader.ReadSlice('\n')
		tooLong = tooLong || len(line)+len(piece) > maxMessage
		if !tooLong {
			line = append(line, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSpace(line), tooLong, err
		}
	}
}

// messagesOf returns a line's one message, or those of a batch; or none, if any is not JSON-RPC.
func messagesOf(line []byte) (messages [][]byte, isBatch bool) {
	if !json.Valid(line) {
		return nil, false
	}
	parsed := gjson.ParseBytes(line)
	for _, message := range parsed.Array() {
		if _, err := jsonrpc.DecodeMessage([]byte(message.Raw)); err != nil {
			return nil, false
		}
		messages = append(messages, []byte(message.Raw))
	}
	return messages, parsed.IsArray()
}

// refusal is the error response to a message.
func refusal(message []byte, code int, why string) []byte {
	id := gjson.GetBytes(message, "id")
	if id.Type != gjson.Number && id.Type != gjson.String {
		id.Raw = "null"
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`+"\n", id.Raw, code, why)
}
