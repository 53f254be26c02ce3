package convert

import (
	"fmt"
	"strings"
)

// locator spells a target for Playwright.
func (w *playwright) locator(t *target) string {
	if t == nil {
		return ""
	}
	root := "page"
	for _, frame := range t.frames {
		root += ".frameLocator(" + w.quote(frame) + ")"
	}
	scope, near := root, w.phrases(t)
	if t.inside != nil {
		scope = w.locator(t.inside)
	}
	if t.row != "" {
		scope += ".locator(" + w.quote(t.row) + ")"
		for _, text := range near {
			scope += fmt.Sprintf(".filter({ has: saying(%s, %s) })", root, text)
		}
	}
	found := scope + "." + w.finder(t)
	if t.row == "" && len(near) > 0 {
		found = w.call("near", root, found, strings.Join(near, ", "))
	}
	for _, filter := range t.filters {
		found += fmt.Sprintf(".and(%s.locator(%s))", root, w.text(filter))
	}
	if t.nth > 0 {
		found += fmt.Sprintf(".nth(%d)", t.nth-1)
	}
	return found
}

func (w *playwright) finder(t *target) string {
	value, exact := w.text(t.value), either(t.loose, "", ", { exact: true }")
	switch t.by {
	case byRole:
		if t.value == "" {
			return "getByRole(" + w.quote(t.role) + ")"
		}
		return fmt.Sprintf("getByRole(%s, { name: %s%s })", w.quote(t.role), value, either(t.loose, "", ", exact: true"))
	case byLabel:
		return "getByLabel(" + value + exact + ")"
	case byPlaceholder:
		return "getByPlaceholder(" + value + exact + ")"
	case byText:
		return "getByText(" + value + exact + ").filter({ visible: true })"
	case byTestID:
		return "getByTestId(" + value + ")"
	case byXPath:
		return "locator(" + w.text("xpath="+t.value) + ")"
	default:
		return "locator(" + value + ")"
	}
}

var playwrightComparisons = map[string]string{
	"": "toBe", ">": "toBeGreaterThan", ">=": "toBeGreaterThanOrEqual", "<": "toBeLessThan", "<=": "toBeLessThanOrEqual",
}

func (w *playwright) check(m *move, t *target) {
	if !w.canCheck(m, t) {
		return
	}
	element, not, want := w.locator(t), either(m.negated(), ".not", ""), w.wanted(m)
	visible := strings.TrimSuffix(element, ".filter({ visible: true })") + ".filter({ visible: true })"
	var timeout []string
	if m.TimeoutMS > 0 {
		timeout = []string{fmt.Sprintf("{ timeout: %d }", m.TimeoutMS)}
	}
	assert := func(subject, matcher string, args ...string) {
		w.linef("await expect(%s)%s.%s(%s);", subject, not, matcher, strings.Join(append(args, timeout...), ", "))
	}
	poll := func(read, matcher, argument string) {
		arguments := strings.Join(append([]string{"() => " + read}, timeout...), ", ")
		w.linef("await expect.poll(%s)%s.%s(%s);", arguments, not, matcher, argument)
	}
	found := w.quote(fmt.Sprint(!m.negated()))
	switch kind := m.Check.Kind; {
	case kind == "visible" && m.Query != "":
		assert(visible+".first()", "toBeVisible")
	case kind == "visible" || kind == "checked" || kind == "enabled":
		assert(element, "toBe"+capitalized(kind))
	case kind == "text" && t == nil:
		poll("pageText(page)", "toMatch", want)
		found = "await pageText(page)"
	case kind == "text" && m.Query != "":
		assert(visible+".filter({ hasText: "+want+" }).first()", "toBeVisible")
		found = "await " + visible + ".allInnerTexts()"
	case kind == "text":
		assert(element, "toHaveText", want)
		found = "await " + element + ".innerText()"
	case kind == "value":
		found = "await " + element + ".inputValue()"
		if controlOf(m.Step) == selectControl {
			poll("chosen("+element+")", "toContainEqual", "expect.stringMatching("+want+")")
		} else {
			assert(element, "toHaveValue", want)
		}
	case kind == "attribute":
		assert(element, "toHaveAttribute", w.quote(m.Check.Attribute), want)
		found = fmt.Sprintf("await %s.getAttribute(%s)", element, w.quote(m.Check.Attribute))
	case kind == "count":
		if operator, number := w.comparison(m, "Number"); operator == "" {
			assert(visible, "toHaveCount", number)
		} else {
			poll(visible+".count()", playwrightComparisons[operator], number)
		}
		found = "await " + visible + ".count()"
	case kind == "url":
		assert("page", "toHaveURL", want)
		found = "page.url()"
	case kind == "title":
		assert("page", "toHaveTitle", want)
		found = "await page.title()"
	case kind == "download":
		poll("downloads", "toContainEqual", "expect.stringMatching("+want+")")
		found = "downloads[downloads.length - 1]"
	case kind == "no_errors":
		poll("errors", "toEqual", "[]")
	default:
		w.callCheck(m, "context, ")
		return
	}
	w.keep(m, found)
}
