package oracle

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/tidwall/gjson"
)

// A shape stays small enough to review. What lies beyond these is not asserted.
const (
	maxShapeDepth = 6
	maxShapeKeys  = 40
)

type schema struct {
	Type       any                `json:"type,omitempty"`
	Required   []string           `json:"required,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	Items      *schema            `json:"items,omitempty"`
}

// shaper infers a schema that the recorded values fit, and that other data of a working backend fits too.
type shaper struct {
	// own is set for the answer to the flow's own write, which says the same each time. A read shows
	// other people's data, where a text may be null next time.
	own    bool
	secret func(string) bool
}

func (s shaper) infer(doc gjson.Result) json.RawMessage {
	return json.RawMessage(mustJSON(s.of([]gjson.Result{doc}, 0, false, true)))
}

func typeOf(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "object"
	case value.IsArray():
		return "array"
	case value.IsBool():
		return "boolean"
	}
	return strings.ToLower(value.Type.String())
}

// of merges the values seen at one place.
func (s shaper) of(values []gjson.Result, depth int, inList, solid bool) *schema {
	var types []string
	for _, value := range values {
		if name := typeOf(value); !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	if len(types) == 0 || slices.Equal(types, []string{"null"}) {
		return &schema{} // a null says nothing about what may come
	}
	if !solid && !slices.Contains(types, "null") && (inList || (!s.own && types[0] == "string")) {
		types = append(types, "null")
	}
	shape := &schema{Type: types}
	if len(types) == 1 {
		shape.Type = types[0]
	}
	if depth < maxShapeDepth {
		s.addItems(shape, values, depth)
		s.addProperties(shape, values, depth, inList)
	}
	return shape
}

func (s shaper) addItems(shape *schema, values []gjson.Result, depth int) {
	var items []gjson.Result
	for _, value := range values {
		if value.IsArray() {
			value.ForEach(func(_, item gjson.Result) bool { items = append(items, item); return len(items) < maxItems })
		}
	}
	if len(items) > 0 {
		shape.Items = s.of(items, depth+1, true, true)
	}
}

func (s shaper) addProperties(shape *schema, values []gjson.Result, depth int, inList bool) {
	fields, objects := map[string][]gjson.Result{}, 0
	for _, value := range values {
		if value.IsObject() {
			objects++
			value.ForEach(func(key, field gjson.Result) bool {
				if !looksLikeData(key.Str) && !s.secret(key.Str) {
					fields[key.Str] = append(fields[key.Str], field)
				}
				return len(fields) < maxShapeKeys
			})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		seen := fields[key]
		always := len(seen) == objects && !slices.ContainsFunc(seen, func(v gjson.Result) bool { return v.Type == gjson.Null })
		ownID := always && strings.EqualFold(strings.TrimPrefix(key, "_"), "id")
		if field := s.of(seen, depth+1, inList, ownID); field.Type != nil {
			if shape.Properties == nil {
				shape.Properties = map[string]*schema{}
			}
			shape.Properties[key] = field
		}
		// A field that only traces or times the call may come and go.
		if ownID || (always && !inList && !tracingKey.MatchString(key) && !incidentally.MatchString(key)) {
			shape.Required = append(shape.Required, key)
		}
	}
}

// looksLikeData reports whether a key is an id or date of a map, not the name of a field.
func looksLikeData(key string) bool {
	return looksRandom(key) || len(digitsOf(key)) >= 3 || digitsOf(key) == key || strings.Contains(key, "@") && strings.Contains(key, ".")
}

type noLoader struct{}

func (noLoader) Load(address string) (any, error) {
	return nil, fmt.Errorf("a shape may not refer to %s", address)
}

// checkShape returns where a document does not fit a shape, with Path, Expected and Seen set.
func checkShape(shape json.RawMessage, doc gjson.Result) []Finding {
	const address = "urn:edgepilot:shape"
	source, err := jsonschema.UnmarshalJSON(strings.NewReader(string(shape)))
	var compiled *jsonschema.Schema
	if err == nil {
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(noLoader{}) // a scenario from someone else reads no file
		if err = compiler.AddResource(address, source); err == nil {
			compiled, err = compiler.Compile(address)
		}
	}
	if err != nil {
		return []Finding{{Expected: "a valid shape in the scenario", Seen: err.Error()}}
	}
	var invalid *jsonschema.ValidationError
	if !errors.As(compiled.Validate(instance(doc, compiled)), &invalid) {
		return nil
	}
	var findings []Finding
	var collect func(*jsonschema.ValidationError)
	collect = func(e *jsonschema.ValidationError) {
		if len(e.Causes) == 0 && len(findings) < 3 {
			findings = append(findings, shapeFinding(e, doc))
		}
		for _, cause := range e.Causes {
			collect(cause)
		}
	}
	collect(invalid)
	return findings
}

// instance converts a document for the validator. Of a long list, it keeps one item for each
// arrangement of keys and types, which is all that an inferred shape can tell apart; the other places
// are filled by cutting the list, so a finding's index is that among the kept items.
func instance(value gjson.Result, shape *jsonschema.Schema) any {
	if !value.IsArray() && !value.IsObject() {
		return value.Value()
	}
	if value.IsObject() {
		object := map[string]any{}
		value.ForEach(func(key, field gjson.Result) bool {
			object[key.Str] = nil
			if shape != nil && shape.Properties[key.Str] != nil {
				object[key.Str] = instance(field, shape.Properties[key.Str])
			}
			return true
		})
		return object
	}
	list := []any{}
	if shape == nil || shape.Items2020 == nil {
		return list
	}
	seen := map[string]bool{}
	var outline []byte
	value.ForEach(func(_, item gjson.Result) bool {
		if outline = appendOutline(outline[:0], item, shape.Items2020); len(list) < maxItems || !seen[string(outline)] {
			seen[string(outline)] = true
			list = append(list, instance(item, shape.Items2020))
		}
		return true
	})
	return list
}

func appendOutline(outline []byte, value gjson.Result, shape *jsonschema.Schema) []byte {
	outline = append(outline, byte(value.Type))
	if value.Type != gjson.JSON {
		return outline
	}
	outline = append(outline, value.Raw[0])
	value.ForEach(func(key, child gjson.Result) bool {
		inner := shape.Items2020
		if key.Type == gjson.String {
			inner = shape.Properties[key.Str]
		}
		if outline = append(outline, key.Str...); inner != nil {
			outline = appendOutline(outline, child, inner)
		}
		return true
	})
	return append(outline, 0xff)
}

func shapeFinding(e *jsonschema.ValidationError, doc gjson.Result) Finding {
	path := ""
	for _, step := range e.InstanceLocation {
		path = joinPath(path, gjson.Escape(step))
	}
	finding := Finding{Path: path, Expected: "the recorded shape", Seen: "another", Volatile: true}
	switch fault := e.ErrorKind.(type) {
	case *kind.Required:
		finding.Path, finding.Expected, finding.Seen = joinPath(path, gjson.Escape(fault.Missing[0])), "a value", "nothing"
	case *kind.Type:
		finding.Expected, finding.Seen = "type "+strings.Join(fault.Want, " or "), fault.Got
		if value := doc.Get(path); typeOf(value) == fault.Got && fault.Got != "null" {
			finding.Seen += " " + brief(value)
		}
	}
	return finding
}
