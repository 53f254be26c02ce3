package check

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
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

	allowed []string // Type as a list, with an empty name at its end
}

// shaper infers a schema that the recorded values fit, and that other data of a working backend fits too.
type shaper struct {
	// own is set for the answer to the flow's own write, which says the same each time. A read shows
	// other people's data, where a text may be null next time.
	own    bool
	secret func(string) bool
	// optional are fields of the top object that need not be there.
	optional map[string]bool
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
		if ownID || (always && !inList && (depth > 0 || !s.optional[key]) && (!value.Drifts(key) || value.IsDate(seen[0].Str))) {
			shape.Required = append(shape.Required, key)
		}
	}
}

// checkShape returns where the answer does not fit its shape, or has lost a field that the page showed.
func (c Call) checkShape() (findings []model.Finding) {
	var shape schema
	decoder := json.NewDecoder(bytes.NewReader(c.Shape))
	decoder.DisallowUnknownFields() // a keyword that is not checked must not pass for one that is
	if c.Shape == nil {
		return nil
	} else if err := decoder.Decode(&shape); err != nil {
		return []model.Finding{{Expected: "a valid shape in the scenario", Seen: err.Error()}}
	}
	note := func(path, expected, seen string) {
		each := value.Each(path)
		isNeeded := func(need string) bool { return need == each || strings.HasPrefix(need, each+".") }
		isChecked := slices.ContainsFunc(c.Response, func(check model.Check) bool { return isNeeded(check.Path) }) ||
			slices.ContainsFunc(c.Stored, func(e model.Effect) bool { return e.Record != nil && isNeeded(e.Record.Path) })
		if !slices.ContainsFunc(findings, func(f model.Finding) bool { return value.Each(f.Field) == each }) {
			findings = append(findings, model.Finding{
				Path: path, Field: path, Expected: expected, Seen: seen, Lesson: path != "" && !c.Write,
				Minor: path != "" && c.Needs != nil && !isChecked && !slices.ContainsFunc(c.Needs, isNeeded),
			})
		}
	}
	shape.fit(c.Call.Answer, "", note)
	for _, need := range c.Needs { // a shape requires of a list's items only their ids
		if list, field, inList := strings.Cut(need, "#."); inList && !strings.Contains(field, "#") {
			if items := value.Get(c.Call.Answer, list+"#"); items.Get("0").Exists() && !items.Get("#."+field+"|0").Exists() {
				note(need, "a value, which the page showed", "nothing")
			}
		}
	}
	return findings
}

func (s *schema) types() (types []string) {
	for _, name := range value.At(value.Of(s.Type), "") {
		types = append(types, name.Str)
	}
	return slices.DeleteFunc(types, func(name string) bool { return name == "" })
}

func (s *schema) fit(v gjson.Result, path string, note func(path, expected, seen string)) {
	if s.allowed == nil {
		s.allowed = append(s.types(), "")
	}
	types, is := s.allowed[:len(s.allowed)-1], typeOf(v)
	if len(types) > 0 && !slices.Contains(types, is) && (is != "number" || !slices.Contains(types, "integer")) {
		note(path, "type "+strings.Join(types, " or "), strings.TrimSuffix(is+" "+value.Brief(v), " null"))
		return
	}
	for _, key := range s.Required {
		if v.IsObject() && !v.Get(gjson.Escape(key)).Exists() {
			note(value.Join(path, gjson.Escape(key)), "a value", "nothing")
		}
	}
	if v.Type == gjson.JSON {
		v.ForEach(func(key, child gjson.Result) bool {
			if inner := s.Properties[key.Str]; v.IsObject() && inner != nil {
				inner.fit(child, value.Join(path, gjson.Escape(key.Str)), note)
			} else if v.IsArray() && s.Items != nil {
				s.Items.fit(child, value.Join(path, key.String()), note)
			}
			return true
		})
	}
}

// paths lists the fields of a shape, with their types.
func paths(shape json.RawMessage) map[string]string {
	all := map[string]string{}
	var visit func(s gjson.Result, path string)
	visit = func(s gjson.Result, path string) {
		all[path] = strings.Trim(s.Get("type").Get("0").Str+s.Get("type").Str, " ")
		if items := s.Get("items"); items.Exists() {
			visit(items, value.Join(path, "#"))
		}
		value.Fields(s.Get("properties"), maxShapeKeys, func(key string, field gjson.Result) {
			visit(field, value.Join(path, gjson.Escape(key)))
		})
	}
	visit(gjson.ParseBytes(shape), "")
	return all
}

func hasPath(shape json.RawMessage, path string) bool { return paths(shape)[value.Each(path)] != "" }

// movedInShape finds where a field that has gone now stands: the one new field of its name, or else the one beside it of its type.
func movedInShape(old, fresh json.RawMessage, path string) string {
	was, now := paths(old), paths(fresh)
	if was[path] == "" || now[path] != "" {
		return ""
	}
	parent := func(path string) string { return path[:strings.LastIndex(path, ".")+1] }
	changed := func(from, to map[string]string, test func(string) bool) []string {
		return slices.DeleteFunc(slices.Collect(maps.Keys(to)), func(p string) bool {
			return from[p] != "" || to[p] != was[path] || !test(p)
		})
	}
	isNamesake := func(other string) bool { return value.LastKey(other) == value.LastKey(path) }
	for _, test := range []func(string) bool{isNamesake, func(other string) bool { return parent(other) == parent(path) }} {
		if came := changed(was, now, test); len(came) == 1 && len(changed(now, was, test)) == 1 {
			return came[0]
		}
	}
	return ""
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
	after.forget(keys)
	if value.Of(&after).Raw == value.Of(&before).Raw {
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
