package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// scalar is a value that may come as a string, number or boolean, and is used as text.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	value := gjson.ParseBytes(data)
	if value.Type == gjson.JSON {
		return errors.New("a string, number or boolean is needed, not " + value.Raw[:min(len(value.Raw), 40)])
	}
	*s = scalar(value.Raw)
	if value.Type == gjson.String {
		return json.Unmarshal(data, (*string)(s))
	}
	return nil
}

func texts(values map[string]scalar) map[string]string {
	plain := map[string]string{}
	for name, value := range values {
		plain[name] = string(value)
	}
	return plain
}

func textsOrNull(values map[string]*scalar) map[string]*string {
	if len(values) == 0 {
		return nil
	}
	plain := map[string]*string{}
	for name, value := range values {
		plain[name] = (*string)(value)
	}
	return plain
}

// anyJSON is a string's text, or any other value as JSON.
type anyJSON string

func (j *anyJSON) UnmarshalJSON(data []byte) error {
	*j = anyJSON(pretty.Ugly(data))
	if gjson.ParseBytes(data).Type == gjson.String {
		return json.Unmarshal(data, (*string)(j))
	}
	return nil
}

// fieldValue is a scalar, or a list of them.
type fieldValue struct {
	one  *string
	list []string
}

func (v *fieldValue) UnmarshalJSON(data []byte) error {
	if !gjson.ParseBytes(data).IsArray() {
		v.one = new("")
		return (*scalar)(v.one).UnmarshalJSON(data)
	}
	var list []scalar
	err := json.Unmarshal(data, &list)
	v.list = make([]string, len(list))
	for i, item := range list {
		v.list[i] = string(item)
	}
	return err
}

// schemaFor derives a schema from an argument struct. An `enum` tag lists a field's values.
func schemaFor[Args any]() *jsonschema.Schema {
	// Gemini takes no list of types, and no schema without one. Where a text will do, decoding takes the other kinds as well.
	text, list := &jsonschema.Schema{Type: "string"}, &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "string"}}
	schema, err := jsonschema.For[Args](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[scalar]():     text,
		reflect.TypeFor[anyJSON]():    text,
		reflect.TypeFor[fieldValue](): {AnyOf: []*jsonschema.Schema{text, list}},
		reflect.TypeFor[anyValue]():   {AnyOf: []*jsonschema.Schema{text, {Type: "number"}, {Type: "boolean"}, list}},
		reflect.TypeFor[object]():     {Type: "object"},
	}})
	if err != nil {
		panic(err) // a fault in this package's own types, which any test finds
	}
	trim(schema, reflect.TypeFor[Args]())
	return schema
}

// object is another tool's arguments.
type object struct{ json.RawMessage }

// trim drops what costs every client tokens and tells a model nothing: decode refuses unknown fields itself.
func trim(schema *jsonschema.Schema, of reflect.Type) {
	schema.Types = slices.DeleteFunc(slices.Clone(schema.Types), func(name string) bool { return name == "null" })
	if len(schema.Types) == 1 {
		schema.Type, schema.Types = schema.Types[0], nil
	} else if len(schema.Types) == 0 {
		schema.Types = nil
	}
	schema.AdditionalProperties = nil
	if schema.Type == "object" && schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{} // OpenAI's API refuses an object without them
	}
	switch of.Kind() {
	case reflect.Slice:
		trim(schema.Items, of.Elem())
	case reflect.Struct:
		for field := range of.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			property := schema.Properties[name]
			if property == nil {
				continue
			}
			trim(property, field.Type)
			if property.Items != nil {
				property = property.Items
			}
			for value := range strings.FieldsSeq(field.Tag.Get("enum")) {
				property.Enum = append(property.Enum, value)
			}
		}
	default:
	}
}

// decode reads a tool's arguments, and names the one that is wrong.
func decode[Args any](schema *jsonschema.Schema, raw json.RawMessage) (args Args, err error) {
	if len(raw) == 0 {
		raw = json.RawMessage("{}")
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	var mismatch *json.UnmarshalTypeError
	switch err := decoder.Decode(&args); {
	case errors.As(err, &mismatch):
		return args, fmt.Errorf("the argument %s must be %s, not %s", mismatch.Field, kindName(mismatch.Type), mismatch.Value)
	case err != nil:
		names := slices.Sorted(maps.Keys(schema.Properties))
		return args, fmt.Errorf("%s. The arguments are: %s", strings.TrimPrefix(err.Error(), "json: "), strings.Join(names, ", "))
	}
	return args, checkPresence(schema, gjson.ParseBytes(raw), "")
}

func kindName(of reflect.Type) string {
	switch of.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.String:
		return "a string"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}

// checkPresence checks what decoding does not: required fields, and closed lists of values.
func checkPresence(schema *jsonschema.Schema, value gjson.Result, path string) error {
	if len(schema.Enum) > 0 && value.Str != "" && !slices.Contains(schema.Enum, any(value.Str)) {
		return fmt.Errorf("the argument %s is one of %v, not %s", strings.TrimSuffix(path, "."), schema.Enum, value.Raw)
	}
	for _, name := range schema.Required {
		if value.Get(name).Type == gjson.Null {
			return fmt.Errorf("the argument %s%s is missing", path, name)
		}
	}
	var err error
	if value.Type == gjson.JSON {
		value.ForEach(func(key, inner gjson.Result) bool {
			if property := schema.Properties[key.Str]; property != nil {
				err = checkPresence(property, inner, path+key.Str+".")
			} else if schema.Items != nil {
				err = checkPresence(schema.Items, inner, path+key.String()+".")
			}
			return err == nil
		})
	}
	return err
}
