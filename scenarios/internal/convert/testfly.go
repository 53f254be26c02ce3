package convert

import (
	"regexp"
	"strings"

	"edgepilot/scenarios/format"
)

// testFly writes page objects, a test class, and a feature with its step definitions.
type testFly struct {
	code  // the statements of the move being written
	plan  *plan
	class string
	pages []*pageObject
}

// javaStep is a move as statements, which the test and the step definitions share.
type javaStep struct {
	*move
	lines []string
}

func exportTestFly(p *plan) Exported {
	w := &testFly{code: code{language: java}, plan: p, class: classNameOf(p.Name)}
	steps := make([]javaStep, len(p.moves))
	for i, m := range p.moves {
		w.part, w.lines, w.depth = m.part, nil, 2
		if i == 0 {
			w.markEnvironment(p.Environment, "device", "headers", "permissions", "geolocation", "clock")
		}
		w.move(m)
		if i == len(p.moves)-1 {
			w.writeCounts(p)
			w.markUnchecked(p)
			w.markRows(p)
		}
		steps[i] = javaStep{m, w.lines}
	}
	var files []File
	for _, page := range w.pages {
		files = append(files, File{"pages/" + page.class + ".java", page.source(p)})
	}
	return Exported{append(files,
		File{"tests/" + w.class + "Test.java", w.testClass(steps)},
		File{"resources/features/" + p.Name + ".feature", w.feature(steps)},
		File{"steps/" + w.class + "Steps.java", w.stepDefinitions(steps)},
		File{"support/Flow.java", javaFlow}, File{"support/Traffic.java", javaTraffic}, File{"support/Values.java", javaValues},
	), w.unexpressed}
}

// asciiSource spares javac from having to know the encoding. Only comments have anything else.
func asciiSource(c *code) string {
	return strings.Map(func(r rune) rune {
		if r > '~' {
			return '?'
		}
		return r
	}, c.String())
}

// openClass writes a class up to its own methods: its page objects, and how a run starts.
func (w *testFly) openClass(pkg, name, base string, imports ...string) *code {
	c := &code{language: java, part: w.plan.parts[len(w.plan.parts)-1]}
	c.heading(w.plan)
	c.linef("package %s;", pkg)
	c.linef("")
	for _, page := range w.pages {
		imports = append(imports, "pages."+page.class)
	}
	for _, imported := range append(imports, "support.Flow") {
		c.linef("import %s;", imported)
	}
	c.linef("")
	c.linef("public class %s extends %s {", name, base)
	c.linef("private Flow flow;")
	for _, page := range w.pages {
		c.linef("private %s %s;", page.class, page.field)
	}
	c.linef("")
	c.linef("private void startFlow() {")
	c.linef("open();")
	c.linef("flow = new Flow(getDriver(), %s);", c.quote(w.plan.Browser.TimeZone))
	for _, origin := range w.plan.origins() {
		c.do("addOrigin", c.quote(origin.Name), c.quote(origin.URL))
	}
	if watched := w.plan.watched(); len(watched) > 0 {
		c.do("watchCalls", c.texts(watched))
	}
	for _, page := range w.pages {
		c.linef("%s = new %s(getDriver(), flow);", page.field, page.class)
	}
	c.linef("}")
	return c
}

func (w *testFly) testClass(steps []javaStep) string {
	c := w.openClass("tests", w.class+"Test", "BaseTest", "io.testfly.test.BaseTest", "org.testng.annotations.Test")
	c.linef("")
	c.linef("@Test(description = %s)", c.quote(w.plan.Name))
	c.linef("public void runsAsRecorded() {")
	c.linef("startFlow();")
	for _, step := range steps {
		c.linef("")
		c.comment(step.title())
		c.do("begin", c.quote(step.key()))
		c.lines = append(c.lines, step.lines...)
	}
	c.linef("}")
	c.linef("}")
	return asciiSource(c)
}

// sentence is a step's line in the feature. All definitions share one glue, so it names its scenario.
func (w *testFly) sentence(m *move) string {
	description := m.Description
	if m.Action == format.Expect {
		description = strings.Replace(description, "expect", "see", 1)
	}
	return oneLine("I " + description + " [" + w.plan.Name + " " + m.key() + "]")
}

func (w *testFly) opening() string { return oneLine("a browser for " + w.plan.Name) }

func keywordOf(m *move) string { return either(m.Action == format.Expect, "Then", "When") }

func (w *testFly) feature(steps []javaStep) string {
	c := &code{language: typeScript}
	add := func(depth int, line string) { c.lines = append(c.lines, strings.Repeat(c.indent, depth)+line) }
	for _, tag := range w.plan.Tags {
		if words := asciiWord.FindAllString(tag, -1); words != nil {
			add(0, "@"+strings.Join(words, "-"))
		}
	}
	add(0, "Feature: "+oneLine(w.plan.Name))
	add(0, "")
	add(1, "Scenario: "+oneLine(either(w.plan.Description == "", w.plan.Name, w.plan.Description)))
	add(2, "Given "+w.opening())
	previous := ""
	for _, step := range steps {
		add(2, either(keywordOf(step.move) == previous, "And", keywordOf(step.move))+" "+w.sentence(step.move))
		previous = keywordOf(step.move)
	}
	return c.String()
}

func (w *testFly) stepDefinitions(steps []javaStep) string {
	c := w.openClass("steps", w.class+"Steps", "BaseCucumberSteps",
		"io.cucumber.java.en.Given", "io.cucumber.java.en.Then", "io.cucumber.java.en.When", "io.testfly.cucumber.BaseCucumberSteps")
	names := namespace{}
	define := func(keyword, sentence, stem string) {
		c.linef("")
		// A regular expression, since a Cucumber expression would read braces and slashes in the page's words.
		c.linef("@%s(%s)", keyword, c.quote("^"+regexp.QuoteMeta(sentence)+"$"))
		c.linef("public void %s() {", names.claim(strings.ToLower(keyword)+pascalCase(stem, "Step", maxIdentifierWords)))
	}
	define("Given", w.opening(), "a browser")
	c.linef("startFlow();")
	c.linef("}")
	for _, step := range steps {
		define(keywordOf(step.move), w.sentence(step.move), step.Description)
		c.do("begin", c.quote(step.key()))
		c.lines = append(c.lines, step.lines...)
		c.linef("}")
	}
	c.linef("}")
	return asciiSource(c)
}
