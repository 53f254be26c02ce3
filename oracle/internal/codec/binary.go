package codec

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
)

const maxBinary = 1 << 20

// The paths of a binary body's tree. Without a schema, these are all that can be told.
const (
	// BinaryText is what can be read in it. A length or a tag may stand right beside a word.
	BinaryText = "binary"
	GRPCStatus = "grpcStatus"
)

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]+=*`)

// trailer is the last of a name among those with which gRPC-web ends a body.
func trailer(content, name string) string {
	at := strings.LastIndex(content, name+":")
	if at < 0 {
		return ""
	}
	line, _, _ := strings.Cut(content[at+len(name)+1:], "\n")
	return strings.TrimSpace(line)
}

// controlBytes are in no text.
const controlBytes = "\x00\x01\x02\x03\x04\x05\x06\x07\x08\x10\x12\x1a"

func decodeBinary(body Body) gjson.Result {
	content := body.Content
	if len(content) > maxBinary || content+body.GRPCStatus == "" {
		return gjson.Result{}
	}
	if isText(body) && body.GRPCStatus == "" && !strings.ContainsAny(value.Head(content), controlBytes) &&
		(body.mediaType != "" || utf8.ValidString(content)) {
		return gjson.Result{}
	}
	if strings.HasPrefix(body.mediaType, "application/grpc-web-text") {
		content = base64Run.ReplaceAllStringFunc(content, func(run string) string {
			frame, _ := base64.StdEncoding.DecodeString(run) // what came before a fault is enough
			return string(frame)
		})
	}
	readable := strings.FieldsFunc(content, func(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) })
	tree := map[string]any{BinaryText: strings.Join(readable, " ")}
	status := body.GRPCStatus
	if strings.Contains(body.mediaType, "grpc") {
		status = cmp.Or(trailer(content, "grpc-status"), trailer(content, "Grpc-Status"), status)
	}
	if code, err := strconv.Atoi(status); err == nil {
		tree[GRPCStatus] = code
		if code != 0 {
			tree["error"] = strings.TrimSpace("gRPC status " + status + " " + trailer(content, "grpc-message"))
		}
	}
	if strings.HasPrefix(body.mediaType, "application/connect+") {
		if failure := connectEnd(content).Get("error"); failure.Exists() {
			tree["error"] = failure.Value()
		}
	}
	return value.Of(tree)
}

// connectEnd is the JSON with which a Connect stream ends. Each frame starts with its flags and its length.
func connectEnd(content string) gjson.Result {
	const head, endFlag = 5, 2
	for len(content) >= head && content[0]&endFlag == 0 {
		content = content[min(head+uint64(binary.BigEndian.Uint32([]byte(content[1:head]))), uint64(len(content))):]
	}
	return value.Parse(content[min(head, len(content)):])
}
