package locate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	maxSelectorSize = 4096
	selectorForms   = `a ref such as e12, or role=button[name="Pay"], label=Zip code, text=Pay, testid=pay, css=form > button`
)

// selector is a parsed target.
type selector struct {
	ref   string // the element that the parts, if any, are looked for in
	frame string // only this frame, by the places of its elements: "0.1"
	parts []selectorPart
}

type selectorPart struct {
	Engine string  `json:"engine"`
	Value  string  `json:"value"`
	Name   *string `json:"name,omitempty"`
	Exact  bool    `json:"exact,omitempty"`
}

var (
	refForm     = regexp.MustCompile(`^\[?(?:ref=)?(e\d+)\]?$`)
	patternForm = regexp.MustCompile(`^/.+/i?$`)
	roleForm    = regexp.MustCompile(`(?s)^([a-zA-Z-]+|\*)\s*(?:\[\s*name\s*=\s*(.*?)\s*\])?$`)
)

// IsRef reports whether a target starts with a ref, which means nothing in another run.
func IsRef(target string) bool {
	parsed, err := parseSelector(target)
	return err == nil && parsed.ref != ""
}

// InFrame confines a selector to one frame, given by the places of its elements. None is the top document.
func InFrame(order []int, target string) string { return "frame=" + frameName(order) + " >> " + target }

func frameName(order []int) string {
	return cmp.Or(strings.ReplaceAll(strings.Trim(fmt.Sprint(order), "[]"), " ", "."), "top")
}

func parseSelector(target string) (selector, error) {
	if len(target) > maxSelectorSize {
		return selector{}, fmt.Errorf("the target is over %d bytes long", maxSelectorSize)
	}
	var parsed selector
	for i, text := range splitScopes(target) {
		if ref := refForm.FindStringSubmatch(text); ref != nil && i == 0 {
			parsed.ref = ref[1]
			continue
		}
		if frame, ok := strings.CutPrefix(text, "frame="); ok && i == 0 {
			parsed.frame = frame
			continue
		}
		part, err := parsePart(text)
		if err != nil {
			return selector{}, fmt.Errorf("target %q: %w", target, err)
		}
		parsed.parts = append(parsed.parts, part)
	}
	if parsed.ref == "" && len(parsed.parts) == 0 {
		return selector{}, fmt.Errorf("target %q selects nothing: use %s", target, selectorForms)
	}
	return parsed, nil
}

// splitScopes cuts at each " >> " that is not inside double quotes.
func splitScopes(target string) []string {
	var scopes []string
	start, quoted := 0, false
	for i := 0; i < len(target); i++ {
		switch {
		case target[i] == '\\':
			i++
		case target[i] == '"':
			quoted = !quoted && strings.Contains(target[i+1:], `"`)
		case !quoted && strings.HasPrefix(target[i:], " >> "):
			scopes, start = append(scopes, strings.TrimSpace(target[start:i])), i+4
			i += 3
		}
	}
	return append(scopes, strings.TrimSpace(target[start:]))
}

func parsePart(text string) (selectorPart, error) {
	engine, value, _ := strings.Cut(text, "=")
	part := selectorPart{Engine: strings.TrimSpace(engine), Value: strings.TrimSpace(value)}
	switch part.Engine {
	case "css", "xpath":
	case "text", "label", "testid":
		part.Value, part.Exact = unquote(part.Value)
	case "nth":
		if _, err := strconv.Atoi(part.Value); err != nil {
			return part, errors.New("nth= takes a number, from 0")
		}
	case "role":
		found := roleForm.FindStringSubmatch(part.Value)
		if found == nil {
			return part, errors.New(`a role is written role=button or role=button[name="Pay"]`)
		}
		if patternForm.MatchString(found[2]) {
			return part, errors.New(`a name is no regular expression: put it in quotes, or find a part of it with text=`)
		}
		if strings.Contains(part.Value, "[") {
			name, _ := unquote(found[2])
			part.Name = &name
		}
		part.Value = strings.ToLower(found[1])
	default:
		return part, errors.New("use " + selectorForms)
	}
	if strings.TrimSpace(part.Value) == "" {
		return part, fmt.Errorf("%s= needs a value", part.Engine)
	}
	return part, nil
}

func unquote(text string) (string, bool) {
	if len(text) < 2 || text[0] != text[len(text)-1] || (text[0] != '"' && text[0] != '\'') {
		return text, false
	}
	if plain, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return plain, true
	}
	return text[1 : len(text)-1], true
}
