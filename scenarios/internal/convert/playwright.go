package convert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// playwright writes a Playwright Test file.
type playwright struct{ code }

func exportPlaywright(p *plan) Exported {
	w := &playwright{code{language: typeScript, part: p.parts[len(p.parts)-1]}}
	w.await, w.knowsHasText = "await ", true
	w.heading(p)
	w.linef("import { expect, test, type BrowserContext, type FrameLocator, type Locator, type Page } from '@playwright/test';")
	w.linef("")
	w.originTable(p)
	w.linef("")
	w.settings(p.Browser, p.Environment)
	w.linef("")
	if len(p.starts) > 0 || slices.ContainsFunc(p.Steps, func(step format.Step) bool { return step.IsCleanup() }) {
		w.linef("test.afterEach(() => endRun());")
		w.linef("")
	}
	if len(p.Rows) == 0 {
		w.test(p, w.quote(p.Name))
	} else {
		w.rows(p)
	}
	return Exported{[]File{{p.Name + ".spec.ts", w.withHelpers(playwrightHelpers)}}, w.unexpressed}
}

// rows writes one test for each row.
func (w *playwright) rows(p *plan) {
	w.linef("for (const [row, setVariables] of Object.entries({")
	for i, row := range p.Rows {
		var variables []string
		for _, name := range slices.Sorted(maps.Keys(row)) {
			variables = append(variables, w.call("variable", w.quote(name), w.text(row[name])))
		}
		w.linef("'row %d': () => [%s],", i+1, strings.Join(variables, ", "))
	}
	w.linef("})) {")
	w.test(p, w.quote(p.Name+", ")+" + row")
	w.linef("}")
}

func (w *playwright) test(p *plan, title string) {
	w.linef("test(%s, %sasync ({ page, context, baseURL }) => {", title, w.tags(p.Tags))
	w.markUnchecked(p)
	w.prepare(p)
	w.users(p)
	w.steps(p, nil)
	w.writeCounts(p)
	w.linef("});")
}

// steps writes the setup of the user who begins at start, or with none the scenario and its own setups.
func (w *playwright) steps(p *plan, start *move) {
	first := slices.IndexFunc(p.moves, func(m *move) bool { return m.part.prefix == "" })
	for i, m := range p.moves {
		if m.part.start != start {
			continue
		}
		w.part = m.part
		if i == first {
			w.cleanups(p)
		}
		w.linef("")
		w.linef("await step(%s, %s, async () => {", w.quote(m.key()), w.quote(m.Description))
		switch {
		case m.Action == format.User:
			w.linef("await become(%s);", w.quote(m.User))
		case m.IsCleanup() && m.part.prefix == "":
			w.linef("await cleanUp(%s);", w.quote(m.ID))
		case m.Action == format.Request:
			w.request(m)
		default:
			w.move(m)
		}
		w.linef("});")
	}
}

func (w *playwright) settings(browser format.Browser, environment format.Environment) {
	w.linef("test.use({")
	if browser.Width > 0 && browser.Height > 0 {
		w.linef("viewport: { width: %d, height: %d },", browser.Width, browser.Height)
	}
	if browser.Locale != "" {
		w.linef("locale: %s,", w.quote(browser.Locale))
	}
	if browser.TimeZone != "" {
		w.linef("timezoneId: %s,", w.quote(browser.TimeZone))
	}
	w.pretends(environment)
	w.linef("});")
}

func (w *playwright) tags(tags []string) string {
	if len(tags) == 0 {
		return ""
	}
	quoted := make([]string, len(tags))
	for i, tag := range tags {
		quoted[i] = w.quote("@" + tag)
	}
	return "{ tag: [" + strings.Join(quoted, ", ") + "] }, "
}

func (w *playwright) prepare(p *plan) {
	w.do("startRun", "process.env", "baseURL", w.quote(p.Browser.TimeZone))
	if len(p.Rows) > 0 {
		w.do("setVariables")
	}
	if p.uses("no_errors") {
		w.linef("const errors: string[] = [];")
	}
	if p.downloads() {
		w.linef("const downloads: string[] = [];")
	}
	if p.hasTabs() {
		w.linef("const tabs: Record<string, Page> = { main: page };")
	}
	w.prepareContext(p)
}

// prepareContext does what each user's browser context needs.
func (w *playwright) prepareContext(p *plan) {
	if watched := p.watched(); len(watched) > 0 {
		w.do("watchCalls", "context", w.texts(watched))
	}
	if p.mocks() {
		w.linef("await answerMocked(context);")
	}
	if headers := w.headersOf(p); headers != "" {
		w.linef("await sendHeaders(page, %s);", headers)
	}
	if slices.ContainsFunc(p.moves, func(m *move) bool { return m.Send != nil }) {
		w.do("watchCredentials", "context", cmp.Or(w.headersOf(p), "{}"))
	}
	if start := w.clockOf(p); start != "" {
		w.linef("await context.clock.install({ time: %s });", start)
	}
	if p.uses("no_errors") {
		w.do("watchErrors", "context", "errors")
	}
	if p.downloads() {
		w.do("watchDownloads", "page", "downloads")
	}
}

func (w *playwright) move(m *move) {
	t := w.subject(m)
	for _, a := range m.calls {
		if (m.outcome.Loaded || m.returnTo != "") && a.Write && a.Redirect == nil && readsAnswer(a) {
			w.linef("await holdAnswers(context, %s);", w.text(m.part.request(a.Operation)))
		}
	}
	if m.Optional && t != nil {
		w.linef("if (!(await appears(%s))) return;", w.locator(t))
	}
	if t != nil && t.inPlainRow && m.Action != format.Expect {
		w.linef("await expectOwnRow(%s, %s);", w.locator(t), strings.Join(w.phrases(t), ", "))
	}
	if len(m.dialogs) > 0 {
		w.linef("const answered = answerDialogs(page, %s);", w.dialogAnswers(m))
	}
	if len(m.opens) > 0 {
		w.linef("const known = context.pages();")
	}
	if m.Action == format.Expect {
		w.check(m, t)
	} else {
		w.act(m, t)
	}
	if len(m.dialogs) > 0 {
		w.linef("await answered();")
	}
	for i, name := range m.opens {
		w.linef("tabs[%s] = await openedTab(context, known, %d);", w.quote(name), i)
	}
	if m.returnTo != "" {
		w.linef("page = tabs[%s];", w.quote(m.returnTo))
	}
	w.dueCalls(m)
	if address := m.arrival(); address != "" {
		w.linef("await expect(page).toHaveURL(place(%s));", w.text(address))
	}
	if m.outcome.Download != "" {
		w.linef("await expect.poll(() => downloads.length).toBeGreaterThan(0);")
	}
	for _, pattern := range w.shownValues(m) {
		w.linef("await expect.poll(() => pageText(page)).toMatch(%s);", pattern)
	}
}

func readsAnswer(a *model.Assertion) bool { return a.Shape != nil || len(a.Response) > 0 }

// dialogAnswers lists how a move's dialogs are answered: false, true, or a prompt's text.
func (c *code) dialogAnswers(m *move) string {
	answers := make([]string, len(m.dialogs))
	for i, dialog := range m.dialogs {
		answers[i] = fmt.Sprint(dialog.Accept)
		if dialog.Accept && dialog.Value != nil {
			answers[i] = c.text(dialog.Text())
		}
	}
	return strings.Join(answers, ", ")
}

func (w *playwright) act(m *move, t *target) {
	element := w.locator(t)
	switch m.Action {
	case format.Navigate:
		w.navigate(m)
	case format.Click:
		w.linef("await %s.%s(%s);", element, either(m.Count == 2, "dblclick", "click"), w.clickOptions(m))
	case format.Fill:
		w.fill(m, element)
	case format.Press:
		w.linef("await %s.press(%s);", either(t == nil, "page.keyboard", element), w.quote(strings.Join(chordOf(m.Key), "+")))
	case format.Hover:
		w.linef("await %s.hover(%s);", element, objectOf(position("position", m.At)))
	case format.Route:
		w.mock(m)
	case format.Scroll:
		if m.DX == 0 && m.DY == 0 {
			w.linef("await %s.scrollIntoViewIfNeeded();", element)
			return
		}
		if t != nil {
			w.linef("await %s.hover();", element)
		}
		w.linef("await page.mouse.wheel(%d, %d);", m.DX, m.DY)
	case format.Drag:
		points := objectOf(append(position("sourcePosition", m.At), position("targetPosition", m.ToAt)...))
		w.linef("await %s.dragTo(%s);", element, strings.TrimSuffix(w.locator(w.destination(m))+", "+points, ", "))
	case format.Upload:
		if m.Target != nil && m.Target.Type == "file" {
			w.linef("await %s.setInputFiles([%s]);", element, w.texts(m.Files))
			return
		}
		w.linef("const [chooser] = await Promise.all([page.waitForEvent('filechooser'), %s.click()]);", element)
		w.linef("await chooser.setFiles([%s]);", w.texts(m.Files))
	case format.Tabs:
		w.changeTabs(m)
	default:
		w.cannot(m.ID, m.Description+": no earlier step leads to it")
	}
}

func (w *playwright) navigate(m *move) {
	if method := map[string]string{"back": "goBack", "forward": "goForward", "reload": "reload"}[m.URL]; method != "" {
		w.linef("await page.%s();", method)
	} else {
		w.linef("await page.goto(absolute(%s));", w.text(m.part.relative(m.URL)))
	}
}

func (w *playwright) changeTabs(m *move) {
	switch tab := "tabs[" + w.quote(m.tab) + "]"; m.TabAction {
	case "new":
		w.linef("page = %s = await context.newPage();", tab)
		if m.URL != "" {
			w.navigate(m)
		}
	case "close":
		w.linef("await %s.close();", tab)
	default:
		w.linef("page = %s;", tab)
		w.linef("await page.bringToFront();")
	}
}

func (w *playwright) clickOptions(m *move) string {
	options := position("position", m.At)
	if m.Button != "" && m.Button != "left" {
		options = append(options, "button: "+w.quote(m.Button))
	}
	if m.Count > 2 {
		options = append(options, fmt.Sprint("clickCount: ", m.Count))
	}
	if len(m.Modifiers) > 0 {
		options = append(options, "modifiers: ["+w.texts(m.Modifiers)+"]")
	}
	return objectOf(options)
}

// objectOf is a TypeScript object, or nothing if it would be empty.
func objectOf(properties []string) string {
	return either(len(properties) == 0, "", "{ "+strings.Join(properties, ", ")+" }")
}

func (w *playwright) fill(m *move, element string) {
	switch control := controlOf(m.Step); {
	case control == toggleControl:
		w.linef("await setChecked(%s, %s);", element, w.checked(m.Step))
	case control == selectControl:
		w.linef("await %s.selectOption([%s]);", element, w.texts(entries(m.Step)))
	case control == pickerControl:
		w.linef("await %s.click();", element)
		for _, option := range optionsOf(m) {
			w.linef("await %s.click();", w.locator(option))
		}
	case m.Keys:
		w.linef("await %s.clear();", element)
		w.linef("await %s.pressSequentially(%s);", element, w.text(m.Text()))
	default:
		w.linef("await %s.fill(%s);", element, w.text(m.Text()))
	}
}

// optionsOf are the options that a fill chooses in a widget's list.
func optionsOf(m *move) []*target {
	var options []*target
	for _, value := range entries(m.Step) {
		options = append(options, &target{by: byRole, role: "option", value: value, frames: targetOf(m.Target, false).frames})
	}
	return options
}
