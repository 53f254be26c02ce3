package convert

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"edgepilot/scenarios/format"
)

// cypress writes a Cypress spec.
type cypress struct {
	code
	tab string // Cypress can drive only the main one
}

func exportCypress(p *plan) Exported {
	body := &cypress{code{language: typeScript, part: p.parts[len(p.parts)-1], depth: 2}, format.MainTab}
	body.prepare(p)
	for _, m := range p.moves {
		body.part = m.part
		body.linef("")
		body.linef("step(%s, %s, () => {", body.quote(m.key()), body.quote(m.Description))
		body.move(m)
		body.linef("});")
	}
	body.linef("")
	body.linef("cy.then(() => {")
	body.writeCounts(p)
	body.linef("});")

	w := &code{language: typeScript}
	w.linef(`/// <reference types="cypress" />`)
	w.heading(p)
	w.linef("export {};")
	w.linef("")
	w.originTable(p)
	w.linef("")
	width, height := cmp.Or(p.Browser.Width, 1280), cmp.Or(p.Browser.Height, 720)
	w.linef("describe(%s, { viewportWidth: %d, viewportHeight: %d }, () => {", w.quote(p.Name), width, height)
	w.linef("beforeEach(() => {")
	w.linef("prepare([%s], %s);", w.texts(environmentOf(p, body.String())), w.quote(p.Browser.TimeZone))
	w.linef("});")
	w.linef("")
	w.linef("it(%s, () => {", w.quote(cmp.Or(p.Description, "runs as recorded")))
	w.lines = append(w.lines, body.lines...)
	w.linef("});")
	w.linef("});")
	return Exported{[]File{{p.Name + ".cy.ts", w.withHelpers(cypressHelpers)}}, body.unexpressed}
}

var environmentUse = regexp.MustCompile(`\b(secret|variable)\('([\w-]+)'`)

// environmentOf names the environment variables that a spec reads, since Cypress hands over only those asked for.
func environmentOf(p *plan, spec string) []string {
	var names []string
	add := func(kind, name string) {
		names = append(names, "EDGEPILOT_"+kind+"_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
	}
	for _, origin := range p.origins() {
		add("ORIGIN", origin.Name)
	}
	for _, use := range environmentUse.FindAllStringSubmatch(spec, -1) {
		add(either(use[1] == "secret", "SECRET", "VAR"), use[2])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (w *cypress) prepare(p *plan) {
	w.markUnchecked(p)
	w.markRows(p)
	for _, request := range p.watched() {
		w.linef("cy.intercept(route(%s), recordCall);", w.text(request))
	}
	if headers := w.headersOf(p); headers != "" {
		w.linef("cy.then(() => sendHeaders(%s));", headers)
	}
	if start := w.clockOf(p); start != "" {
		w.cannot("environment", "Cypress's clock stands still")
		w.linef("cy.clock(%s, ['Date']);", start)
	}
	w.markEnvironment(p.Environment, "device", "permissions", "geolocation")
	if p.uses("no_errors") {
		w.linef("const errors = watchErrors();")
	}
}

func (w *cypress) move(m *move) {
	if m.Action == format.User || m.Action == format.Request {
		if w.markFrozen(m) {
			w.do("fail", w.quote(m.key()+" was not exported"))
		}
		return
	}
	if m.Action == format.Tabs || w.tab != format.MainTab {
		w.cannot(m.ID, m.Description+": Cypress drives only one tab")
		for _, a := range m.calls {
			w.cannot(a.ID, a.Operation.String()+" is sent from another tab")
		}
		if m.TabAction == "new" || m.TabAction == "select" {
			w.tab = m.tab
		}
		w.tab = cmp.Or(m.returnTo, w.tab)
		return
	}
	t := w.subject(m)
	if m.Optional && t != nil {
		w.linef("ifPresent(%s, () => {", w.query(t))
		defer w.linef("});")
	}
	if len(m.dialogs) > 0 {
		w.answerDialogs(m)
	}
	if m.Action == format.Expect {
		w.check(m, t)
	} else {
		w.act(m, t)
	}
	if m.outcome.Download != "" {
		w.cannot(m.ID, "that it starts a download is not checked here")
	}
	if len(m.opens) > 0 {
		w.cannot(m.ID, "the tab that it opens is not checked")
	}
	w.dueCalls(m)
	if page := m.outcome.Page; page != nil && len(m.part.Origins) > 0 && page.Origin != m.part.Origins[0].Name {
		w.cannot(m.ID, "it leads to another origin, whose steps must be wrapped in cy.origin")
	} else if address := m.arrival(); address != "" {
		w.linef("cy.url().should('match', place(%s));", w.text(address))
	}
	for _, pattern := range w.shownValues(m) {
		w.linef("cy.get('body').should((body) => expect(pageText(body[0])).to.match(%s));", pattern)
	}
}

// answerDialogs leaves out alerts, which Cypress accepts by itself.
func (w *cypress) answerDialogs(m *move) {
	asking, kind := &move{}, m.Outcome.Dialog
	for _, dialog := range m.dialogs {
		if kind == "confirm" || kind == "prompt" {
			asking.dialogs = append(asking.dialogs, dialog)
		}
		kind = dialog.Outcome.Dialog
	}
	if len(asking.dialogs) > 0 {
		w.do("answerDialogs", w.dialogAnswers(asking))
	}
}

// query spells a target for the locate helper.
func (w *cypress) query(t *target) string {
	value := w.text(t.value)
	if t.loose {
		value = w.call("words", value)
	}
	properties := []string{string(t.by) + ": " + value}
	if t.by == byRole {
		properties = []string{"role: " + w.quote(t.role)}
		if t.value != "" {
			properties = append(properties, "name: "+value)
		}
	}
	add := func(name string, present bool, value string) {
		if present {
			properties = append(properties, name+": "+value)
		}
	}
	add("row", t.row != "", w.quote(t.row))
	add("near", len(t.near) > 0, "["+strings.Join(w.phrases(t), ", ")+"]")
	add("inPlainRow", t.inPlainRow, "true")
	add("filters", len(t.filters) > 0, "["+w.texts(t.filters)+"]")
	add("frames", len(t.frames) > 0, "["+w.texts(t.frames)+"]")
	add("nth", t.nth > 0, fmt.Sprint(t.nth-1))
	if t.inside != nil {
		add("inside", true, w.query(t.inside))
	}
	return objectOf(properties)
}

func (w *cypress) element(t *target) string {
	if t == nil {
		return ""
	}
	return "cy.locate(" + w.query(t) + ")"
}

func (w *cypress) act(m *move, t *target) {
	element := w.element(t)
	switch m.Action {
	case format.Navigate:
		history := map[string]string{"back": "go('back')", "forward": "go('forward')", "reload": "reload()"}
		w.linef("cy.%s;", cmp.Or(history[m.URL], "visit(absolute("+w.text(m.part.relative(m.URL))+"))"))
	case format.Click:
		w.click(m, element)
	case format.Fill:
		w.fill(m, element)
	case format.Press:
		w.press(m, element)
	case format.Hover:
		w.cannot(m.ID, "Cypress cannot hover: scripts get a mouseover, but :hover styles do not apply")
		w.linef("%s.trigger(%s);", element, strings.Join(append([]string{"'mouseover'"}, coordinates(m.At)...), ", "))
	case format.Route:
		w.mock(m)
	case format.Scroll:
		switch {
		case t == nil:
			w.linef("cy.window().invoke('scrollBy', %d, %d);", m.DX, m.DY)
		case m.DX == 0 && m.DY == 0:
			w.linef("%s.scrollIntoView();", element)
		default:
			w.linef("%s.then((found) => found[0].scrollBy(%d, %d));", element, m.DX, m.DY)
		}
	case format.Drag:
		where := either(m.At != nil || m.ToAt != nil, ", at no given point", "")
		w.cannot(m.ID, "Cypress cannot drag: only the HTML drag events are sent"+where)
		w.linef("const dataTransfer = new DataTransfer();")
		w.linef("%s.trigger('dragstart', { dataTransfer });", element)
		w.linef("%s.trigger('dragover', { dataTransfer }).trigger('drop', { dataTransfer });", w.element(w.destination(m)))
	case format.Upload:
		if m.Target == nil || m.Target.Type != "file" {
			w.cannot(m.ID, "Cypress has no file chooser, so the files go to the page's only file input")
			element = "cy.get('input[type=file]')"
		}
		w.linef("%s.selectFile([%s], { force: true });", element, w.texts(m.Files))
	default:
		w.cannot(m.ID, m.Description+": no earlier step leads to it")
	}
}

func (w *cypress) click(m *move, element string) {
	var options []string
	for _, modifier := range m.Modifiers {
		options = append(options, strings.Replace(strings.ToLower(modifier), "control", "ctrl", 1)+"Key: true")
	}
	if m.Button == "middle" || m.Count > 2 || (m.Button == "right" && m.Count == 2) {
		w.cannot(m.ID, m.Description+": Cypress has no such click")
		return
	}
	command := either(m.Button == "right", "rightclick", either(m.Count == 2, "dblclick", "click"))
	w.linef("%s.%s(%s);", element, command, strings.TrimSuffix(strings.Join(append(coordinates(m.At), objectOf(options)), ", "), ", "))
}

func (w *cypress) fill(m *move, element string) {
	switch control := controlOf(m.Step); {
	case control == toggleControl:
		w.do("setChecked", element, w.checked(m.Step))
	case control == selectControl:
		w.linef("%s.select([%s]);", element, w.texts(entries(m.Step)))
	case control == pickerControl:
		w.linef("%s.click();", element)
		for _, option := range optionsOf(m) {
			w.linef("%s.click();", w.element(option))
		}
	case m.Target != nil && (m.Target.Type == "range" || m.Target.Type == "color"):
		w.linef("%s.invoke('val', %s).trigger('input').trigger('change');", element, w.text(m.Text()))
	default:
		w.linef("%s.clear();", element)
		if m.Text() != "" {
			unlogged := either(strings.Contains(m.Text(), "secret."), ", log: false", "")
			w.linef("%s.type(%s, { parseSpecialCharSequences: false%s });", element, w.text(m.Text()), unlogged)
		}
	}
}

var cypressKeys = map[string]string{
	"Enter": "{enter}", "Escape": "{esc}", "Backspace": "{backspace}", "Delete": "{del}", "Insert": "{insert}",
	"ArrowUp": "{upArrow}", "ArrowDown": "{downArrow}", "ArrowLeft": "{leftArrow}", "ArrowRight": "{rightArrow}",
	"Home": "{home}", "End": "{end}",
	"PageUp": "{pageUp}", "PageDown": "{pageDown}", "Space": " ", "{": "{{}",
	"Shift": "{shift}", "Control": "{ctrl}", "ControlOrMeta": "{ctrl}", "Alt": "{alt}", "Meta": "{meta}"}

func (w *cypress) press(m *move, element string) {
	keys := chordOf(m.Key)
	if slices.Equal(keys, []string{"Tab"}) {
		if element != "" {
			w.linef("%s.focus();", element)
		}
		w.linef("cy.press(Cypress.Keyboard.Keys.TAB);")
		return
	}
	sequence := ""
	for _, key := range keys {
		if cypressKeys[key] == "" && len([]rune(key)) > 1 {
			w.cannot(m.ID, "Cypress cannot type "+m.Key)
			return
		}
		sequence += cmp.Or(cypressKeys[key], key)
	}
	if sequence == "{ctrl}a" || sequence == "{meta}a" {
		sequence = "{selectAll}"
	}
	w.linef("%s.type(%s);", cmp.Or(element, "focused()"), w.quote(sequence))
}
