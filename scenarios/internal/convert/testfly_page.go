package convert

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// pageObject is the class for the elements of one page.
type pageObject struct {
	class, field string
	members      code
	names        namespace
	elements     map[string]string // by locator
	methods      map[string]bool
}

var pageWord = regexp.MustCompile(`[A-Za-z]+`)

// pageOf returns the object of the page on which a move begins. It is named by one word, so that it is
// clear where the scenario's part of the class name ends.
func (w *testFly) pageOf(m *move) *pageObject {
	word := "home"
	for segment := range strings.SplitSeq(m.page, "/") {
		if segment != "{id}" {
			stem := strings.TrimSuffix(segment, path.Ext(segment))
			word = cmp.Or(strings.ToLower(strings.Join(pageWord.FindAllString(stem, 3), "")), word)
		}
	}
	if at := slices.IndexFunc(w.pages, func(p *pageObject) bool { return p.field == word+"Page" }); at >= 0 {
		return w.pages[at]
	}
	page := &pageObject{
		w.class + capitalized(word) + "Page", word + "Page", code{language: java, depth: 1},
		namespace{}, map[string]string{}, map[string]bool{},
	}
	w.pages = append(w.pages, page)
	return page
}

// element returns the name of a target's locator in its page object. The suffix keeps it from being a keyword.
func (w *testFly) element(m *move, t *target) string {
	page, locator := w.pageOf(m), w.locator(t)
	if page.elements[locator] == "" {
		words := either(t.by == byCSS && len(t.near) > 0, "", cmp.Or(t.value, t.role))
		for _, p := range t.near {
			words += " " + p.text
		}
		name := decapitalized(page.names.claim(pascalCase(variableUse.ReplaceAllString(words, " "), "The", maxIdentifierWords))) + "Element"
		page.elements[locator] = name
		page.members.linef("")
		page.members.linef("public By %s() {", name)
		page.members.linef("return %s;", locator)
		page.members.linef("}")
	}
	return page.elements[locator]
}

// by is an expression for a target's locator, outside its page object.
func (w *testFly) by(m *move, t *target) string {
	return w.pageOf(m).field + "." + w.element(m, t) + "()"
}

// use writes a call of a page object's method, such as clickContinueElement, and defines that. The
// method hands its one parameter, if it has one, to the Flow's method of the same verb.
func (w *testFly) use(m *move, t *target, verb, parameter, argument string) {
	page, element := w.pageOf(m), w.element(m, t)
	method := verb + capitalized(element)
	if !page.methods[method] {
		page.methods[method] = true
		page.members.linef("")
		page.members.linef("public void %s(%s) {", method, parameter)
		page.members.do(verb, append([]string{element + "()"}, strings.Fields(parameter)[min(1, len(parameter)):]...)...)
		page.members.linef("}")
	}
	w.linef("%s.%s(%s);", page.field, method, argument)
}

// locator spells a target for TestFly.
func (w *testFly) locator(t *target) string {
	value, exact := w.text(t.value), either(t.loose, "", ".exact()")
	var by string
	switch t.by {
	case byRole:
		switch role := "getByRole(Role." + strings.ToUpper(t.role); {
		case t.role == "status": // TestFly has no such role
			by = `By.cssSelector("output, [role=status]")`
		case t.value == "":
			by = role + ")"
		default:
			by = role + ", " + value + ")" + exact
		}
	case byLabel, byPlaceholder, byText:
		by = "getBy" + capitalized(string(t.by)) + "(" + value + ")" + exact
	case byTestID:
		by = "getByTestId(" + value + ")"
	case byXPath:
		by = "By.xpath(" + value + ")"
	default:
		by = "By.cssSelector(" + value + ")"
	}
	if t.by == byText {
		by = w.call("innermost", by)
	}
	if t.inside != nil {
		by = w.call("inside", w.locator(t.inside), by)
	}
	if len(t.near) > 0 {
		by = w.call("near", by, w.quote(cmp.Or(t.row, "*")), strings.Join(w.phrases(t), ", "))
	}
	if t.inPlainRow {
		by = w.call("ownRow", by, strings.Join(w.phrases(t), ", "))
	}
	for _, filter := range t.filters {
		by = w.call("filter", by, w.text(filter))
	}
	if t.nth > 0 {
		by = w.call("nth", by, fmt.Sprint(t.nth-1))
	}
	if len(t.frames) > 0 {
		by = w.call("inFrames", by, w.texts(t.frames))
	}
	return by
}

func (page *pageObject) source(p *plan) string {
	c := &code{language: java}
	c.heading(p)
	c.linef("package pages;")
	c.linef("")
	imports := []string{
		"io.testfly.locator.Role", "io.testfly.test.BasePage", "org.openqa.selenium.By", "org.openqa.selenium.WebDriver", "support.Flow",
	}
	for _, imported := range imports {
		c.linef("import %s;", imported)
	}
	c.linef("")
	c.linef("public class %s extends BasePage {", page.class)
	c.linef("private final Flow flow;")
	c.linef("")
	c.linef("public %s(WebDriver driver, Flow flow) {", page.class)
	c.linef("super(driver);")
	c.linef("this.flow = flow;")
	c.linef("}")
	c.lines = append(c.lines, page.members.lines...)
	c.linef("}")
	return asciiSource(c)
}
