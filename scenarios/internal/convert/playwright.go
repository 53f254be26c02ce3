package convert

import (
	"fmt"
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
	w.linef("test(%s, %sasync ({ page, context, baseURL }) => {", w.quote(p.Name), w.tags(p.Tags))
	w.prepare(p)
	for _, m := range p.moves {
		w.part = m.part
		w.linef("")
		w.linef("await step(%s, %s, async () => {", w.quote(m.key()), w.quote(m.Description))
		w.move(m)
		w.linef("});")
	}
	w.writeCounts(p)
	w.linef("});")
	return Exported{[]File{{p.Name + ".spec.ts", w.withHelpers(playwrightHelpers)}}, w.unexpressed}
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
	if watched := p.watched(); len(watched) > 0 {
		w.do("watchCalls", "context", w.texts(watched))
	}
	if p.mocks() {
		w.linef("await answerMocked(context);")
	}
	if headers := w.headersOf(p); headers != "" {
		w.linef("await sendHeaders(page, %s);", headers)
	}
	if start := w.clockOf(p); start != "" {
		w.linef("await context.clock.install({ time: %s });", start)
	}
	if p.uses("no_errors") {
		w.linef("const errors = watchErrors(context);")
	}
	if slices.ContainsFunc(p.moves, func(m *move) bool { return m.outcome.Download != "" }) || p.uses("download") {
		w.linef("const downloads = watchDownloads(page);")
	}
	if slices.ContainsFunc(p.moves, func(m *move) bool { return len(m.opens) > 0 || m.Action == format.Tabs }) {
		w.linef("const tabs: Record<string, Page> = { main: page };")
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
		if answers[i] = fmt.Sprint(dialog.Accept); dialog.Accept && dialog.Value != nil {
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
