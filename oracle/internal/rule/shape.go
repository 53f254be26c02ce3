package rule

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// A shape stays small enough to review. What lies beyond these is not asserted.
const (
	maxShapeDepth    = 6
	maxShapeKeys     = 40
	maxShapeFindings = 100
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
	return json.RawMessage(value.Of(s.of([]gjson.Result{doc}, 0, false, true)).Raw)
}

func typeOf(v gjson.Result) string {
	switch {
	case v.IsObject():
		return "object"
	case v.IsArray():
		return "array"
	case v.IsBool():
		return "boolean"
	}
	return strings.ToLower(v.Type.String())
}

// of merges the values seen at one place.
func (s shaper) of(values []gjson.Result, depth int, inList, solid bool) *schema {
	var types []string
	for _, v := range values {
		if name := typeOf(v); !slices.Contains(types, name) {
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
	for _, v := range values {
		if v.IsArray() {
			v.ForEach(func(_, item gjson.Result) bool { items = append(items, item); return len(items) < value.MaxItems })
		}
	}
	if len(items) > 0 {
		shape.Items = s.of(items, depth+1, true, true)
	}
}

func (s shaper) addProperties(shape *schema, values []gjson.Result, depth int, inList bool) {
	fields, objects := map[string][]gjson.Result{}, 0
	for _, v := range values {
		if v.IsObject() {
			objects++
			value.Fields(v, value.MaxItems, func(key string, field gjson.Result) {
				if fields[key] != nil || (len(fields) < maxShapeKeys && !value.LooksLikeData(key) && !s.secret(key)) {
					fields[key] = append(fields[key], field)
				}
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
		if ownID || (always && !inList && !value.TracingKey.MatchString(key) && !value.Incidental.MatchString(key)) {
			shape.Required = append(shape.Required, key)
		}
	}
}

type noLoader struct{}

func (noLoader) Load(address string) (any, error) {
	return nil, fmt.Errorf("a shape may not refer to %s", address)
}

// checkShape returns where a document does not fit a shape, with Path, Expected and Seen set.
func checkShape(shape json.RawMessage, doc gjson.Result) []model.Finding {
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
		return []model.Finding{{Expected: "a valid shape in the scenario", Seen: err.Error()}}
	}
	var invalid *jsonschema.ValidationError
	if !errors.As(compiled.Validate(instance(doc, compiled)), &invalid) {
		return nil
	}
	var findings []model.Finding
	var collect func(*jsonschema.ValidationError)
	collect = func(e *jsonschema.ValidationError) {
		if len(e.Causes) == 0 && len(findings) < maxShapeFindings {
			findings = append(findings, shapeFindings(e, doc)...)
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
func instance(v gjson.Result, shape *jsonschema.Schema) any {
	if v.Type == gjson.Number {
		return max(min(v.Num, math.MaxFloat64), -math.MaxFloat64) // one that overflows is a number still
	}
	if !v.IsArray() && !v.IsObject() {
		return v.Value()
	}
	if v.IsObject() {
		object := map[string]any{}
		v.ForEach(func(key, field gjson.Result) bool {
			if _, repeated := object[key.Str]; repeated {
				return true
			}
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
	v.ForEach(func(_, item gjson.Result) bool {
		if outline = appendOutline(outline[:0], item, shape.Items2020); len(list) < value.MaxItems || !seen[string(outline)] {
			seen[string(outline)] = true
			list = append(list, instance(item, shape.Items2020))
		}
		return true
	})
	return list
}

func appendOutline(outline []byte, v gjson.Result, shape *jsonschema.Schema) []byte {
	outline = append(outline, byte(v.Type))
	if v.Type != gjson.JSON {
		return outline
	}
	outline = append(outline, v.Raw[0])
	v.ForEach(func(key, child gjson.Result) bool {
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

func shapeFindings(e *jsonschema.ValidationError, doc gjson.Result) (findings []model.Finding) {
	path := ""
	for _, step := range e.InstanceLocation {
		path = value.Join(path, gjson.Escape(step))
	}
	add := func(path, expected, seen string) {
		findings = append(findings, model.Finding{Path: path, Field: path, Expected: expected, Seen: seen, Volatile: path != ""})
	}
	switch fault := e.ErrorKind.(type) {
	case *kind.Required:
		for _, key := range fault.Missing {
			add(value.Join(path, gjson.Escape(key)), "a value", "nothing")
		}
	case *kind.Type:
		seen := fault.Got
		if v := doc.Get(cmp.Or(path, value.Whole)); typeOf(v) == fault.Got && fault.Got != "null" {
			seen += " " + value.Brief(v)
		}
		add(path, "type "+strings.Join(fault.Want, " or "), seen)
	default:
		add(path, "the recorded shape", "another")
	}
	return findings
}

// withoutPath is a shape that says nothing of a path, and whether it said anything.
func withoutPath(shape json.RawMessage, path string) (json.RawMessage, bool) {
	var before, after schema
	if json.Unmarshal(shape, &before) != nil || json.Unmarshal(shape, &after) != nil {
		return shape, false
	}
	var keys []string
	for key := range strings.SplitSeq(strings.ReplaceAll(path, `\.`, "\x00"), ".") {
		keys = append(keys, strings.ReplaceAll(strings.ReplaceAll(key, `\`, ""), "\x00", "."))
	}
	if after.forget(keys); value.Of(&after).Raw == value.Of(&before).Raw {
		return shape, false
	}
	return json.RawMessage(value.Of(&after).Raw), true
}

func (s *schema) forget(path []string) {
	key := path[0]
	isItem := s.Items != nil && (key == "#" || value.Digits(key) == key)
	switch {
	case len(path) > 1 && isItem:
		s.Items.forget(path[1:])
	case len(path) > 1 && s.Properties[key] != nil:
		s.Properties[key].forget(path[1:])
	case isItem:
		s.Items = nil
	case len(path) == 1:
		delete(s.Properties, key)
		s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return name == key })
	}
}
