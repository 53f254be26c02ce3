package convert

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// queryPart is one part of a selector: up to a " >> " outside double quotes.
	queryPart = regexp.MustCompile(`(?s)((?:"(?:\\.|[^"\\])*"|.)+?)(?: >> |$)`)
	queryRole = regexp.MustCompile(`(?s)^([a-zA-Z]+)\s*(?:\[\s*name\s*=\s*(.*?)\s*\])?$`)
	// queryRoles are those that every tool can look for.
	queryRoles = append(strings.Fields("alert list listitem row article menu tabpanel tablist progressbar "+
		"main banner contentinfo paragraph status"), namedRoles...)
)

// targetOfQuery reads the selector of an expectation about many elements. It is nil if a part has no equivalent.
func targetOfQuery(query string) *target {
	var t *target
	for _, part := range queryPart.FindAllStringSubmatch(query, -1) {
		engine, value, _ := strings.Cut(part[1], "=")
		value = strings.TrimSpace(value)
		next := &target{by: strategy(strings.TrimSpace(engine)), value: value, inside: t}
		switch next.by {
		case byCSS, byXPath:
			next.hasText = next.by == byCSS && strings.Contains(value, ":has-text(")
		case byText:
			next.value = unquoted(value)
			next.loose = next.value == value
		case byLabel:
			next.value = unquoted(value)
		case "testid":
			next.by, next.value = byTestID, unquoted(value)
		case byRole:
			found := queryRole.FindStringSubmatch(value)
			if found == nil || !slices.Contains(queryRoles, strings.ToLower(found[1])) {
				return nil
			}
			next.role, next.value = strings.ToLower(found[1]), unquoted(found[2])
		case "nth":
			index, err := strconv.Atoi(value)
			if err != nil || index < 0 || t == nil {
				return nil
			}
			next, t.nth = t, index+1
		default:
			return nil
		}
		t = next
	}
	return t
}

func unquoted(text string) string {
	if len(text) < 2 || text[0] != text[len(text)-1] || (text[0] != '"' && text[0] != '\'') {
		return text
	}
	if plain, err := strconv.Unquote(text); err == nil {
		return plain
	}
	return text[1 : len(text)-1]
}
