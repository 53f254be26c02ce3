package format

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// A file is laid out for review and for merging. Each step and each check has one line that a person reads, and one under
// "details", in the same order, for what only a run reads.

// inDetails says, for each list that has details, which keys of its items go there.
var inDetails = map[string]func(key string) bool{
	"steps": func(key string) bool {
		return slices.Contains([]string{"target", "to", "option", "listener", "outcome"}, key)
	},
	"assertions": func(key string) bool { return key != "id" && key != "description" },
}

// Encode writes a scenario's file.
func (s *Scenario) Encode() ([]byte, error) {
	var compact bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	versioned := *s
	versioned.Version = Version
	if err := encoder.Encode(&versioned); err != nil {
		return nil, err
	}
	var lines, details []string
	for key, field := range gjson.ParseBytes(compact.Bytes()).ForEach {
		text := oneLine(field.Raw)
		if isDetail := inDetails[key.Str]; isDetail != nil || key.Str == "rows" {
			var items []string
			for _, item := range field.Array() {
				read, rest := part(item, isDetail)
				items = append(items, read)
				if isDetail != nil {
					details = append(details, item.Get("id").Raw+": "+rest)
				}
			}
			text = block("[", items, "  ", "]")
		}
		lines = append(lines, key.Raw+": "+text)
	}
	lines = append(lines, `"details": `+block("{", details, "  ", "}"))
	return []byte(block("{", lines, "", "}") + "\n"), nil
}

// part divides an object into what is read and its details.
func part(object gjson.Result, isDetail func(key string) bool) (read, details string) {
	fields := map[bool][]string{}
	for key, field := range object.ForEach {
		apart := isDetail != nil && isDetail(key.Str)
		fields[apart] = append(fields[apart], key.Raw+":"+field.Raw)
	}
	return oneLine("{" + strings.Join(fields[false], ",") + "}"), oneLine("{" + strings.Join(fields[true], ",") + "}")
}

var lineBreak = regexp.MustCompile(`\n *`)

func oneLine(value string) string {
	return strings.TrimSpace(lineBreak.ReplaceAllString(string(pretty.Pretty([]byte(value))), " "))
}

func block(opening string, lines []string, indent, closing string) string {
	if len(lines) == 0 {
		return opening + closing
	}
	return opening + "\n  " + indent + strings.Join(lines, ",\n  "+indent) + "\n" + indent + closing
}

// joinDetails gives each step and assertion of a valid JSON text its details.
func joinDetails(data []byte) []byte {
	file := gjson.ParseBytes(data)
	details := file.Get("details").Map()
	if len(details) == 0 {
		return data
	}
	var fields []string
	for key, field := range file.ForEach {
		text := field.Raw
		if inDetails[key.Str] != nil && field.IsArray() {
			var items []string
			for _, item := range field.Array() {
				if more := details[item.Get("id").Str]; item.IsObject() && len(more.Map()) > 0 {
					item.Raw = strings.TrimSuffix(item.Raw, "}") + "," + more.Raw[1:]
				}
				items = append(items, item.Raw)
			}
			text = "[" + strings.Join(items, ",") + "]"
		}
		if key.Str != "details" {
			fields = append(fields, key.Raw+":"+text)
		}
	}
	return []byte("{" + strings.Join(fields, ",") + "}")
}
