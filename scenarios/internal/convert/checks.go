package convert

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// negated reports whether an expectation asks for the opposite, by not or by the value false.
func (m *move) negated() bool {
	isState := slices.Contains([]string{"visible", "checked", "enabled", "no_errors"}, m.Check.Kind)
	return m.Check.Not != (isState && m.Text() == "false")
}

// wanted is an expression for the pattern that an expectation's text must match.
func (c *code) wanted(m *move) string {
	if m.Value == nil {
		return c.call("matching", c.quote(either(m.Check.As != "", `[\s\S]+`, "^")))
	}
	whole := m.Check.Kind == "value" || m.Check.Kind == "attribute" || m.Check.Path != ""
	helpers := map[string]string{"contains": "containing", "equals": "exactly", "regexp": "matching"}
	return c.call(helpers[cmp.Or(m.Check.Match, either(whole, "equals", "contains"))], c.text(m.Text()))
}

// keep saves what an expectation found, if it asks for that. A regexp keeps what it matched.
func (c *code) keep(m *move, found string) {
	switch {
	case m.Check.As == "":
	case m.Check.Match == "regexp" && m.Value != nil:
		c.do("keep", c.quote(m.Check.As), found, c.wanted(m))
	default:
		c.do("keep", c.quote(m.Check.As), found)
	}
}

var comparisonForm = regexp.MustCompile(`(?s)^\s*(>=|<=|>|<|)=*\s*(.*?)\s*$`)

// comparison splits a count such as ">=2" into its operator, which is empty for equality, and its number.
// toNumber names the function that reads a variable as a number.
func (c *code) comparison(m *move, toNumber string) (operator, number string) {
	if m.Value == nil {
		return ">=", "0"
	}
	found := comparisonForm.FindStringSubmatch(m.Text())
	if n, err := strconv.Atoi(found[2]); err == nil {
		return found[1], strconv.Itoa(n)
	}
	return found[1], toNumber + "(" + c.text(found[2]) + ")"
}

// canCheck marks what no tool can do of an expectation, and reports whether anything is left to do.
func (c *code) canCheck(m *move, t *target) bool {
	if m.Check.When == "always" {
		c.cannot(m.ID, "it must hold to the end of the run, but is checked only here")
	}
	if isMessage(m.Check.Request) {
		c.cannot(m.ID, "the messages of "+m.Check.Request+" are not checked")
		return false
	}
	if !isPlainPath(m.Check.Path) {
		c.cannot(m.ID, "the path "+m.Check.Path+" needs gjson, so the check is left out")
		return false
	}
	return t != nil || m.Query == ""
}

// isPlainPath reports whether a gjson path is only keys, indexes, # and #(key=="value"), which the helpers can follow.
func isPlainPath(path string) bool {
	return !strings.ContainsAny(pathLiteral.ReplaceAllString(path, ""), "(|@*?[")
}

var pathLiteral = regexp.MustCompile(`#\([\w.]+==(?:"(?:\\.|[^"\\])*"|[\d-]+)\)(?:\.|$)|\\.`)

// callCheck writes an api or backend expectation. reader is what a backend's helper needs first, if anything.
func (c *code) callCheck(m *move, reader string) {
	check, wait := m.Check, strconv.Itoa(m.waitMS())
	switch check.Kind {
	case "backend":
		address := strings.TrimSpace(check.Request)
		if strings.HasPrefix(strings.ToUpper(address), "GET ") {
			address = strings.TrimSpace(address[len("GET "):])
		}
		c.linef("%s%sexpectStored(%s%s, %t, %s, %s",
			c.await, c.helper, reader, c.text(m.part.relative(address)), !check.Not, wait, c.lambda)
	default:
		c.linef("%s%sexpectLatest(%s, %s, %t, %s, %s",
			c.await, c.helper, c.text(check.Request), c.quote(m.lastAction), !check.Not, wait, c.lambda)
	}
	if check.Status != 0 {
		c.do("expectStatus", "call", strconv.Itoa(check.Status))
	} else if check.Path == "" || check.Kind == "backend" {
		c.do("expectSuccess", "call")
	}
	found := "call.text"
	if check.Path != "" {
		found = c.call("valueAt", "call.response", c.text(check.Path))
	}
	switch _, notNumber := strconv.ParseFloat(m.Text(), 64); {
	case notNumber == nil && check.Path != "" && !strings.Contains(check.Path, "#") && cmp.Or(check.Match, "equals") == "equals":
		c.do("expectField", "call.response", c.text(check.Path), c.text(m.Text())) // 12.50 is 12.5
	case m.Value != nil || check.Path != "":
		c.do("expectMatch", found, c.wanted(m))
	}
	c.keep(m, found)
	c.linef("});")
}
