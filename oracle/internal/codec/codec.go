// Package codec turns bytes into trees of values, and envelopes into the calls that they carry.
// All that follows it is the same for every wire.
package codec

import (
	"mime"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
)

// Format is the family of a body, as far as checks differ by it. Whatever reads as a plain tree is Data.
type Format string

// The formats.
const (
	Data   Format = ""
	Text   Format = "text"
	HTML   Format = "html"
	Events Format = "events"
	Binary Format = "binary"
)

// Body is a request's or an answer's content.
type Body struct {
	ContentType string
	Content     string
	// Open is set for a stream of which more may come.
	Open bool
	// GRPCStatus is the header of that name.
	GRPCStatus string

	mediaType string
	params    map[string]string
}

// codecs are tried in order. Each gives nothing for a body that is not of its kind.
var codecs = []struct {
	format Format
	decode func(Body) gjson.Result
}{
	{Data, decodeFlight},
	{Data, decodeTurboStream},
	{Data, decodeSvelteKit},
	{Data, decodeTRPCStream},
	{Data, decodeLivewire},
	{Events, decodeEvents},
	{Data, decodeJSON},
	{Data, decodeForm},
	{Data, decodeMultipart},
	{Data, decodeMixed},
	{Data, decodeXML},
	{HTML, decodeHTML},
	{Binary, decodeBinary},
	{Text, decodeText},
}

// Decode gives a body as a tree, or nothing if no codec reads it.
func Decode(body Body) (gjson.Result, Format) {
	body.mediaType, body.params, _ = mime.ParseMediaType(body.ContentType) // one that cannot be read is none
	for _, codec := range codecs {
		if tree := codec.decode(body); tree.Exists() {
			return tree, codec.format
		}
	}
	return gjson.Result{}, Data
}

// scriptGuards are what sites put before JSON so that no other can load it as a script.
var scriptGuards = []string{"\ufeff", ")]}'", ",", "while(1);", "for(;;);", "for (;;);"}

func decodeJSON(body Body) gjson.Result {
	content := body.Content
	for _, guard := range scriptGuards {
		content = strings.TrimPrefix(content, guard)
	}
	return value.Parse(content)
}

func decodeText(body Body) gjson.Result {
	text := strings.TrimSpace(body.Content)
	if text == "" || body.mediaType == flightType || !isText(body) {
		return gjson.Result{}
	}
	return value.Of(text)
}

func isText(body Body) bool {
	kind := body.mediaType
	return kind == "" || strings.HasPrefix(kind, "text/") || strings.Contains(kind, "json") || strings.Contains(kind, "xml")
}
