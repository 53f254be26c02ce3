// Package value walks and compares trees of values, and holds every word list of the oracle.
package value

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"edgepilot/oracle/model"
)

// How much of a document is read for its shape and fields, far above any real API's.
const (
	MaxItems = 200
	maxKeys  = 1000
	maxDepth = 64
)

const (
	// Whole is the path of a document that is one scalar.
	Whole = "@this"
	// inString is the step of a path that enters JSON held in a string.
	inString = "@fromstr"
)

// Leaf is a scalar in a document.
type Leaf struct {
	Path   string // with indexes: items.0.id
	Each   string // with # for each index: items.#.id
	Key    string // the nearest object key
	Value  gjson.Result
	Parent gjson.Result
}

// InList reports whether it is in a list's item.
func (l Leaf) InList() bool { return l.Path != l.Each }

// Text is its value as a person would write it.
func (l Leaf) Text() string { return Text(l.Value) }

// Walk visits the scalars of a document, and up to most items of each list. A string that holds JSON is entered.
func Walk(doc gjson.Result, most int, visit func(Leaf)) { WalkUnder("", doc, most, visit) }

// WalkUnder is Walk for a document that stands at a path.
func WalkUnder(path string, doc gjson.Result, most int, visit func(Leaf)) {
	var descend func(at Leaf, depth int)
	descend = func(at Leaf, depth int) {
		if inner := Embedded(at.Value); inner.Exists() {
			at.Value, at.Path, at.Each = inner, Join(at.Path, inString), Join(at.Each, inString)
		}
		switch {
		case at.Value.Type != gjson.JSON:
			visit(at)
		case depth > maxDepth:
		case at.Value.IsArray():
			index := 0
			at.Value.ForEach(func(_, item gjson.Result) bool {
				descend(Leaf{Join(at.Path, strconv.Itoa(index)), Join(at.Each, "#"), at.Key, item, at.Value}, depth+1)
				index++
				return index < most
			})
		default:
			Fields(at.Value, maxKeys, func(key string, field gjson.Result) {
				escaped := gjson.Escape(key)
				descend(Leaf{Join(at.Path, escaped), Join(at.Each, escaped), key, field, at.Value}, depth+1)
			})
		}
	}
	if doc.Exists() {
		descend(Leaf{Path: path, Each: path, Value: doc}, 0)
	}
}

// Any reports whether a test holds for some scalar of a document.
func Any(doc gjson.Result, holds func(Leaf) bool) (found bool) {
	Walk(doc, MaxItems, func(l Leaf) { found = found || holds(l) })
	return found
}

// Fields visits up to most fields of an object that a path can name: of a repeated key, that is the first.
func Fields(object gjson.Result, most int, visit func(key string, field gjson.Result)) {
	seen := make([]string, 0, 16)
	object.ForEach(func(key, field gjson.Result) bool {
		if key.Str != "" && utf8.ValidString(key.Str) && !slices.Contains(seen, key.Str) {
			seen = append(seen, key.Str)
			visit(key.Str, field)
		}
		return len(seen) < most
	})
}

// Embedded is the object, or the list of them or of texts, that a string holds. Otherwise it is nothing.
func Embedded(v gjson.Result) gjson.Result {
	for _, start := range []string{`{"`, `[{`, `["`} {
		if strings.HasPrefix(v.Str, start) {
			return Parse(v.Str)
		}
	}
	return gjson.Result{}
}

// Join adds a step to a path.
func Join(parent, child string) string {
	if parent == "" {
		return child
	}
	return parent + "." + child
}

// Plain is a path as a person reads it.
func Plain(path string) string {
	return strings.NewReplacer("."+inString, "", `\`, "", Whole, "the answer").Replace(path)
}

// At returns the scalars at a path: one, or with # those of all items.
func At(doc gjson.Result, path string) []gjson.Result {
	var found []gjson.Result
	var collect func(gjson.Result)
	collect = func(v gjson.Result) {
		if !v.IsArray() {
			found = append(found, v)
			return
		}
		v.ForEach(func(_, item gjson.Result) bool { collect(item); return true })
	}
	doc = Get(doc, path)
	if doc.Exists() {
		collect(doc)
	}
	return found
}

// Get is what stands at a path: for a list's items, a list.
func Get(doc gjson.Result, path string) gjson.Result {
	for path == "#" || strings.HasSuffix(path, ".#") { // that would give the list's length
		path = strings.TrimSuffix(strings.TrimSuffix(path, "#"), ".")
	}
	if path == "" || path == Whole {
		return doc
	}
	return doc.Get(path)
}

// Each is a path with # for each index.
func Each(path string) string {
	steps := strings.Split(path, ".")
	for i, step := range steps {
		if step != "" && Digits(step) == step {
			steps[i] = "#"
		}
	}
	return strings.Join(steps, ".")
}

// LastKey is the last name in a path.
func LastKey(path string) string {
	for _, step := range slices.Backward(strings.Split(path, ".")) {
		if step != "#" && step != inString && Digits(step) != step {
			return strings.ReplaceAll(step, `\`, "")
		}
	}
	return ""
}

// IsEmpty reports whether a value is missing, null, blank, or what a script writes for those.
func IsEmpty(v gjson.Result) bool {
	if v.Type == gjson.JSON {
		empty := true
		v.ForEach(func(_, _ gjson.Result) bool { empty = false; return false })
		return empty
	}
	blank := v.Type == gjson.String && slices.Contains([]string{"", "undefined", "null", "NaN"}, strings.TrimSpace(v.Str))
	return blank || v.Type == gjson.Null
}

// Text is a scalar as a person would write it. Long numbers keep their digits.
func Text(v gjson.Result) string {
	if v.Type == gjson.Number {
		return v.Raw
	}
	return v.String()
}

// Brief is a value as a finding quotes it.
func Brief(v gjson.Result) string {
	if !v.Exists() {
		return "nothing"
	}
	if runes := []rune(v.Raw[:min(len(v.Raw), 1000)]); len(runes) > 160 {
		return string(runes[:160]) + "…"
	}
	return v.Raw
}

// Parse reads a document, or gives nothing if it is not JSON.
func Parse(data string) gjson.Result {
	// This check bounds the nesting; gjson's would recurse without limit.
	raw := jsontext.Value(unsafe.Slice(unsafe.StringData(data), len(data)))
	if !raw.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		return gjson.Result{}
	}
	return gjson.Parse(data)
}

// Of makes a tree of strings and their containers.
func Of(v any) gjson.Result {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(v) != nil {
		return gjson.Parse("null")
	}
	return gjson.Parse(strings.TrimSpace(out.String()))
}

// Under is an object whose one field is a value.
func Under(key string, v gjson.Result) gjson.Result {
	if !v.Exists() {
		v.Raw = "null"
	}
	return gjson.Parse(`{"` + key + `":` + v.Raw + `}`)
}

// String is a text as a value.
func String(text string) gjson.Result { return gjson.Result{Type: gjson.String, Str: text} }

// Literal is a text as a check keeps it.
func Literal(text string) json.RawMessage { return json.RawMessage(Of(text).Raw) }

// Recorded is the value that a check has kept, if any.
func Recorded(check model.Check) string { return Text(gjson.ParseBytes(check.Value)) }
