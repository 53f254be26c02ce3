package format

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var originPrefix = regexp.MustCompile(`^\{\{origin\.app\}\}/?`)

// Describe sets Description from the rest of the step.
func (s *Step) Describe() {
	target := s.Query
	if s.Target != nil {
		target = s.Target.String()
	}
	words := []string{string(s.Action), target}
	switch s.Action {
	case Navigate:
		words = append(words, originPrefix.ReplaceAllString(s.URL, "/"))
	case Click:
		words[0] = s.describeClick()
	case Fill:
		if s.Values != nil {
			words = append(words, fmt.Sprintf("with %q", s.Values))
		} else {
			words = append(words, "with", quoted(s.Text()))
		}
	case Press:
		words = []string{"press", s.Key, prefixed("in ", target)}
	case Scroll:
		words[1] = cmp.Or(target, "the page")
		if s.DX != 0 || s.DY != 0 {
			words = append(words, fmt.Sprintf("by %d,%d", s.DX, s.DY))
		}
	case Drag:
		if s.To != nil {
			words = append(words, "to", s.To.String())
		}
	case Upload:
		words = []string{"upload", strings.Join(s.Files, ", "), "to", target}
	case Dialog:
		words = []string{"dismiss the dialog"}
		if s.Accept {
			words[0] = "accept the dialog"
		}
		if s.Value != nil {
			words = append(words, "with", quoted(*s.Value))
		}
	case Tabs:
		words = []string{s.TabAction, "tab", s.Tab, originPrefix.ReplaceAllString(s.URL, "/")}
	case Expect:
		words = s.describeCheck(target)
	case Route:
		words = append(words, s.Mock.String())
	case User:
		words = []string{"go on as", s.User, prefixed("after the setup ", s.Setup)}
	case Request:
		words = s.Send.describe()
	case Hover:
	}
	if len(s.At) == 2 {
		words = append(words, fmt.Sprintf("at %g,%g", s.At[0], s.At[1]))
	}
	if len(s.ToAt) == 2 {
		words = append(words, fmt.Sprintf("to %g,%g", s.ToAt[0], s.ToAt[1]))
	}
	if s.Any {
		words = append(words, "(or any like it)")
	}
	if s.Optional {
		words = append(words, "(if there)")
	}
	s.Description = ""
	for _, word := range words {
		s.Description += prefixed(" ", word)
	}
	s.Description = strings.TrimSpace(s.Description)
}

func (s *Step) describeClick() string {
	verb := "click"
	if s.Button != "" && s.Button != "left" {
		verb = s.Button + "-click"
	}
	if s.Count == 2 {
		verb = "double-" + verb
	} else if s.Count > 2 {
		verb = fmt.Sprintf("%d times %s", s.Count, verb)
	}
	return strings.Join(append(s.Modifiers[:len(s.Modifiers):len(s.Modifiers)], verb), "+")
}

func (s *Step) describeCheck(target string) []string {
	c := s.Check
	words := []string{"expect", map[string]string{"always": "always", "next": "after the next action"}[c.When]}
	if c.Not {
		words = append(words, "not")
	}
	words = append(words, strings.ReplaceAll(c.Kind, "_", " "), c.Attribute, c.Request, c.Path, prefixed("in ", c.Table))
	for _, column := range slices.Sorted(maps.Keys(c.Where)) {
		if text := c.Where[column]; text != nil {
			words = append(words, column+"="+quoted(*text))
		} else {
			words = append(words, column+"=null")
		}
	}
	if s.Value != nil {
		words = append(words, c.Match, quoted(*s.Value))
	}
	if c.Status != 0 {
		words = append(words, fmt.Sprint("status ", c.Status))
	}
	if target != "" && s.Value != nil {
		target = "of " + target
	}
	return append(words, target, prefixed("as ", c.As))
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func quoted(text string) string { return fmt.Sprintf("%q", cut(text)) }

func cut(text string) string {
	if runes := []rune(text); len(runes) > 80 {
		return string(runes[:79]) + "…"
	}
	return text
}
