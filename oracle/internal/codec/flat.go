package codec

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
)

// React Router and SvelteKit send a flat table, in which each field and item is the index of its value.

// maxExpanded bounds what a table grows to, as its entries may refer to one another without end.
const maxExpanded = 200_000

type table struct {
	entries []gjson.Result
	// settled are the indexes of the values that promises came to, and rejected those of their errors.
	settled, rejected map[int64]int64
	open              map[int64]bool
	expanded          int
}

func (t *table) at(index int64) any {
	t.expanded++
	if index < 0 || index >= int64(len(t.entries)) || t.open[index] || t.expanded > maxExpanded {
		return nil // a negative index is undefined, null or NaN
	}
	if t.open == nil {
		t.open = map[int64]bool{}
	}
	t.open[index] = true
	defer delete(t.open, index)
	switch entry := t.entries[index]; {
	case entry.IsObject():
		object := map[string]any{}
		entry.ForEach(func(key, field gjson.Result) bool {
			named, err := strconv.Atoi(strings.TrimPrefix(key.Str, "_"))
			if err == nil && key.Str[0] == '_' && uint(named) < uint(len(t.entries)) {
				key = t.entries[named]
			}
			object[key.String()] = t.at(field.Int())
			return true
		})
		return object
	case entry.IsArray() && entry.Get("0").Type == gjson.String:
		return t.tagged(entry.Get("0").Str, entry.Array()[1:])
	case entry.IsArray():
		return t.list(entry.Array())
	default:
		return json.RawMessage(entry.Raw)
	}
}

func (t *table) list(indexes []gjson.Result) []any {
	items := []any{}
	for _, index := range indexes {
		items = append(items, t.at(index.Int()))
	}
	return items
}

// tagged is a value of a type that JSON lacks.
func (t *table) tagged(tag string, parts []gjson.Result) any {
	if len(parts) == 0 {
		return []any{}
	}
	switch tag {
	case "P":
		if index, failed := t.rejected[parts[0].Int()]; failed {
			return map[string]any{"error": t.at(index)}
		} else if index, came := t.settled[parts[0].Int()]; came {
			return t.at(index)
		}
		return nil
	case "E":
		return map[string]any{"error": parts[0].String()}
	case "D", "Date", "B", "BigInt", "U", "URL":
		return json.RawMessage(parts[0].Raw)
	case "Z": // one that an earlier line has
		return t.at(parts[0].Int())
	}
	return t.list(parts)
}

// decodeTurboStream reads React Router's table, and the further lines that settle its promises.
func decodeTurboStream(body Body) gjson.Result {
	first, rest, _ := strings.Cut(body.Content, "\n")
	if body.mediaType != "text/x-script" && body.mediaType != "text/x-turbo" || !value.Parse(first).IsArray() {
		return gjson.Result{}
	}
	t := &table{entries: gjson.Parse(first).Array(), settled: map[int64]int64{}, rejected: map[int64]int64{}}
	for line := range strings.Lines(rest) {
		name, content, _ := strings.Cut(line, ":")
		promise, err := strconv.ParseInt(name[min(1, len(name)):], 10, 64)
		if err != nil {
			continue
		}
		index, more := int64(len(t.entries)), value.Parse(content)
		if more.IsArray() {
			t.entries = append(t.entries, more.Array()...)
		} else {
			index = more.Int()
		}
		t.settled[promise] = index
		if name[0] == 'E' {
			t.rejected[promise] = index
		}
	}
	return value.Of(t.at(0))
}

// decodeSvelteKit reads a form action's result, or a page's data.
func decodeSvelteKit(body Body) gjson.Result {
	if !strings.HasPrefix(body.Content, `{"type":"`) {
		return gjson.Result{}
	}
	first, _, _ := strings.Cut(body.Content, "\n")
	result := value.Parse(first)
	expand := func(flat gjson.Result) any { return (&table{entries: flat.Array()}).at(0) }
	tree := map[string]any{"type": result.Get("type").Str}
	switch data := result.Get("data"); {
	case result.Get("nodes").IsArray() && tree["type"] == "data":
		for i, node := range result.Get("nodes").Array() {
			if failure := node.Get("error"); failure.Exists() {
				tree["error"] = json.RawMessage(failure.Raw)
			} else if node.Get("data").IsArray() {
				tree["node"+strconv.Itoa(i)] = expand(node.Get("data"))
			}
		}
	case result.Get("status").Type == gjson.Number && (value.Parse(data.Str).IsArray() || data.Str == "-1"):
		tree["status"], tree["data"] = result.Get("status").Num, nil
		if data.Str != "-1" {
			tree["data"] = expand(gjson.Parse(data.Str))
		}
		if tree["type"] == "failure" {
			tree["error"] = tree["data"]
		}
	default:
		return gjson.Result{}
	}
	return value.Of(tree)
}

// Redirection is where an answer of React Router or SvelteKit tells the page to go, if it does.
func Redirection(tree gjson.Result) string {
	if status := tree.Get("status").Int(); status < http.StatusMultipleChoices || status >= http.StatusBadRequest {
		return ""
	}
	return cmp.Or(tree.Get("redirect").Str, tree.Get("location").Str)
}
