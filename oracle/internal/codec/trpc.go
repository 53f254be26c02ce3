package codec

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
)

// openTRPC knows a tRPC batch by its inputs, which are numbered as the procedures in its last segment are.
func openTRPC(r Request) []Part {
	if r.Query.Get("batch") != "1" || len(r.Segments) == 0 {
		return nil
	}
	last := len(r.Segments) - 1
	names, inputs := strings.Split(r.Segments[last], ","), r.Body
	if r.Method == http.MethodGet {
		inputs = value.Parse(r.Query.Get("input"))
	}
	numbered := inputs.IsObject()
	inputs.ForEach(func(key, _ gjson.Result) bool {
		index, err := strconv.Atoi(key.Str)
		numbered = numbered && err == nil && index < len(names)
		return numbered
	})
	looksUnrelated := func() bool {
		return !strings.Contains(strings.Join(r.Segments, "/"), "trpc") && !strings.Contains(names[0], ".")
	}
	if !numbered || (value.IsEmpty(inputs) && looksUnrelated()) {
		return nil
	}
	parts := make([]Part, len(names))
	for i, name := range names {
		parts[i] = Part{Name: name, Segments: r.Segments[:last], Body: inputs.Get(strconv.Itoa(i)), Answer: nth(i)}
	}
	return parts
}

// chunks are the lines of a streamed batch, [id, status, value], by their id.
type chunks map[string]gjson.Result

// fill reads [[value], [key, kind, id], ...], in which a later chunk stands for the field at each key, or for the whole.
func (all chunks) fill(encoded gjson.Result) any {
	var whole any
	if given := encoded.Get("0.0"); given.Exists() {
		whole = json.RawMessage(given.Raw)
	}
	fields := map[string]any{}
	for i, hole := range encoded.Array() {
		if i == 0 {
			continue
		}
		chunk := all[hole.Get("2").Raw]
		delete(all, hole.Get("2").Raw) // so that none can refer to itself
		// The status of a failure is 1 for a promise, of kind 0, and 2 for an iterable, of kind 1.
		whole = all.fill(chunk.Get("2"))
		if chunk.Get("1").Int() == hole.Get("1").Int()+1 {
			return map[string]any{"error": chunk.Get("2").Value()}
		}
		if key := hole.Get("0"); key.Type != gjson.Null {
			fields[key.String()], whole = whole, fields
		}
	}
	for key, field := range encoded.Get("0.0").Map() {
		if _, filled := fields[key]; !filled {
			fields[key] = json.RawMessage(field.Raw)
		}
	}
	return whole
}

// decodeTRPCStream gives a streamed batch as the list that a plain one is answered with.
func decodeTRPCStream(body Body) gjson.Result {
	if !strings.HasPrefix(strings.TrimPrefix(body.Content, `{"json":`), `{"0":[[0],[null,0,`) {
		return gjson.Result{}
	}
	var head gjson.Result
	all := chunks{}
	for text := range strings.Lines(body.Content) {
		line := value.Parse(text)
		if inner := line.Get("json"); inner.Exists() { // superjson's wrapping
			line = inner
		}
		if line.IsObject() {
			head = line
		} else if len(all) < value.MaxItems*value.OwnDepth {
			all[line.Get("0").Raw] = line
		}
	}
	answers := []any{}
	head.ForEach(func(_, encoded gjson.Result) bool { answers = append(answers, all.fill(encoded)); return true })
	return value.Of(answers)
}
