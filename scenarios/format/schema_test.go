package format

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"edgepilot/fingerprint"
	"edgepilot/oracle"
	"edgepilot/oracle/model"
)

var update = flag.Bool("update", false, "rewrite the files that the tests compare with")

func enum[T ~string](values ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		if value != "" {
			schema.Enum = append(schema.Enum, string(value))
		}
	}
	return schema
}

// The schema is derived from the types, so that a change to them shows up as a diff of the format.
func TestSchemaIsThatOfTheTypes(t *testing.T) {
	print, err := jsonschema.For[fingerprint.Fingerprint](nil)
	if err != nil {
		t.Fatal(err)
	}
	print.Properties["anchors"].Items.Properties["in"] = enum("self", "row", "whole-row", "section", "key", "record")
	field, err := jsonschema.For[model.Check](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Types: []string{"string", "number", "boolean"}},
		reflect.TypeFor[model.Rule]():      enum(oracle.Rules()...),
		reflect.TypeFor[model.Strength]():  enum(model.Watched, model.Free),
	}})
	if err != nil {
		t.Fatal(err)
	}
	schema, err := jsonschema.For[Scenario](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage]():         {Type: "object"},
		reflect.TypeFor[Action]():                  enum(actions...),
		reflect.TypeFor[model.Check]():             {Type: "object", Ref: "#/$defs/field"},
		reflect.TypeFor[fingerprint.Fingerprint](): {Type: "object", Ref: "#/$defs/fingerprint"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "edge-pilot scenario"
	schema.Defs = map[string]*jsonschema.Schema{"field": field, "fingerprint": print}
	schema.Properties["version"].Minimum, schema.Properties["version"].Maximum = new(float64(Version)), new(float64(Version))
	schema.Properties["steps"].Items.Properties["id"].Pattern = `^s[1-9]\d{0,8}$`
	schema.Properties["assertions"].Items.Properties["id"].Pattern = `^a[1-9]\d{0,8}$`
	schema.Properties["assertions"].Items.Required = []string{"id", "description"}
	schema.Properties["details"] = &jsonschema.Schema{
		Type: "object", Description: "Further properties of each step and assertion, by its id",
		AdditionalProperties: &jsonschema.Schema{Type: "object"},
	}
	schema.Properties["origins"].Items.Properties["url"].Pattern = `^https?://`
	for _, side := range []string{"width", "height"} {
		size := schema.Properties["browser"].Properties[side]
		size.Minimum, size.Maximum = new(100.0), new(10000.0)
	}
	want, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile("scenario.schema.json", append(want, '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if schemaSource != string(want)+"\n" {
		t.Error("scenario.schema.json is out of date: run make generate, and make sure that saved files still open")
	}
}
