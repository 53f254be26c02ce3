package format

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"edgepilot/oracle"
)

// Version is the newest format that this release reads. It writes the lowest that a scenario's content needs.
const Version = 2

// tooNew is the failure to read a file that a later release wrote.
type tooNew int64

func (v tooNew) Error() string {
	return fmt.Sprintf("its format version is %d, and this release reads up to %d: upgrade edgepilot-mcp", int64(v), Version)
}

// templateSince lists what a step's texts may hold only from a later version on.
var templateSince = map[string]int{"{{totp.": 2, ":has-text(": 2}

// neededVersion is the lowest version whose readers understand all of the scenario.
func (s *Scenario) neededVersion() int {
	needed := versionOf(reflect.ValueOf(s))
	for i := range s.Steps {
		for _, text := range s.Steps[i].Templates() {
			for mark, since := range templateSince {
				if strings.Contains(*text, mark) {
					needed = max(needed, since)
				}
			}
		}
	}
	return needed
}

// versionOf is the latest version among the rules and actions in a value, and the "since" tags of the fields that it uses.
func versionOf(v reflect.Value) int {
	needed := 1
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[oracle.Rule]():
		return oracle.Rule(v.String()).Since()
	case v.Type() == reflect.TypeFor[Action]():
		return Action(v.String()).since()
	case kind == reflect.Pointer && !v.IsNil():
		return versionOf(v.Elem())
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		for i := range v.Len() {
			needed = max(needed, versionOf(v.Index(i)))
		}
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if !value.IsZero() {
				since, _ := strconv.Atoi(field.Tag.Get("since")) // without one, it is as old as the format
				needed = max(needed, since, versionOf(value))
			}
		}
	}
	return needed
}
