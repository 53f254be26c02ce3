package convert

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"edgepilot/scenarios/format"
)

func (w *testFly) move(m *move) {
	if m.Action == format.User || m.Action == format.Request {
		if w.markFrozen(m) {
			w.do("stop", w.quote(m.key()+" was not exported"))
		}
		return
	}
	t := w.subject(m)
	if m.Optional && t != nil {
		w.linef("if (flow.appears(%s)) {", w.by(m, t))
		defer w.linef("}")
	}
	if m.Action == format.Expect {
		w.check(m, t)
	} else {
		w.act(m, t)
	}
	for _, dialog := range m.dialogs {
		w.answer(dialog)
	}
	for _, name := range m.opens {
		w.do("awaitTab", w.quote(name))
	}
	if m.returnTo != "" {
		w.do("selectTab", w.quote(m.returnTo))
	}
	if m.outcome.Download != "" {
		w.cannot(m.ID, "WebDriver does not see its download")
	}
	if w.inOtherTab(m) {
		for _, a := range m.calls {
			w.cannot(a.ID, a.Operation.String()+" is sent from another tab, whose calls Selenium does not see")
		}
	} else {
		w.dueCalls(m)
		for _, pattern := range w.shownValues(m) {
			w.do("expectThat", "true", strconv.Itoa(m.waitMS()), "flow::pageText", pattern)
		}
	}
	if address := m.arrival(); address != "" {
		w.do("expectThat", "true", strconv.Itoa(m.waitMS()), "flow::url", w.call("place", w.text(address)))
	}
}

// inOtherTab reports whether a move acts outside the main tab.
func (w *testFly) inOtherTab(m *move) bool {
	tab := format.MainTab
	for _, earlier := range w.plan.moves {
		if earlier.TabAction == "new" || earlier.TabAction == "select" {
			tab = earlier.tab
		}
		if earlier == m {
			break
		}
		tab = cmp.Or(earlier.returnTo, tab)
	}
	return tab != format.MainTab
}

func (w *testFly) answer(dialog *format.Step) {
	if dialog.Accept && dialog.Value != nil {
		w.do("answerPrompt", w.text(dialog.Text()))
	} else {
		w.do("answerDialog", fmt.Sprint(dialog.Accept))
	}
}

func (w *testFly) act(m *move, t *target) {
	if m.Mock != nil || m.At != nil || m.ToAt != nil { // going on would call the real backend, or press another point
		w.cannot(m.ID, m.Description+": there is no helper for that, so the test stops here")
		w.do("stop", w.quote(m.key()+" was not exported"))
		return
	}
	switch m.Action {
	case format.Navigate:
		w.do("navigate", w.text(m.part.relative(m.URL)))
	case format.Click:
		if button := cmp.Or(m.Button, "left"); button == "left" && m.Count <= 1 && len(m.Modifiers) == 0 {
			w.use(m, t, "click", "", "")
		} else if button == "middle" {
			w.cannot(m.ID, m.Description+": Selenium's actions have no middle click")
		} else {
			w.do("clickWith", w.by(m, t), w.quote(button), strconv.Itoa(max(m.Count, 1)), w.quote(strings.Join(m.Modifiers, "+")))
		}
	case format.Fill:
		w.fill(m, t)
	case format.Press:
		if keys := w.texts(chordOf(m.Key)); t == nil {
			w.do("pressKeys", keys)
		} else {
			w.use(m, t, "press", "String... keys", keys)
		}
	case format.Hover:
		w.use(m, t, "hover", "", "")
	case format.Scroll:
		if t == nil {
			w.do("scrollPage", strconv.Itoa(m.DX), strconv.Itoa(m.DY))
		} else {
			w.do("scroll", w.by(m, t), strconv.Itoa(m.DX), strconv.Itoa(m.DY))
		}
	case format.Drag:
		w.use(m, t, "drag", "By destination", w.by(m, w.destination(m)))
	case format.Upload:
		if m.Target == nil || m.Target.Type != "file" {
			w.cannot(m.ID, "WebDriver has no file chooser, so the files go to the page's only file input")
			t = &target{by: byCSS, value: "input[type=file]", frames: t.frames}
		}
		w.use(m, t, "upload", "String... files", w.texts(m.Files))
	case format.Tabs:
		w.do(m.TabAction+"Tab", w.quote(m.tab))
		if m.URL != "" {
			w.do("navigate", w.text(m.part.relative(m.URL)))
		}
	default:
		w.answer(m.Step)
	}
}

func (w *testFly) fill(m *move, t *target) {
	switch controlOf(m.Step) {
	case toggleControl:
		w.use(m, t, "check", "boolean checked", w.checked(m.Step))
	case selectControl:
		w.use(m, t, "select", "String... options", w.texts(entries(m.Step)))
	case pickerControl:
		for _, clicked := range append([]*target{t}, optionsOf(m)...) {
			w.use(m, clicked, "click", "", "")
		}
	default:
		w.use(m, t, "fill", "String value", w.text(m.Text()))
	}
}

func (w *testFly) check(m *move, t *target) {
	if !w.canCheck(m, t) {
		return
	}
	holds, wait, wanted := fmt.Sprint(!m.negated()), strconv.Itoa(m.waitMS()), w.wanted(m)
	var found string
	switch kind := m.Check.Kind; kind {
	case "download", "no_errors":
		w.cannot(m.ID, m.Description+": WebDriver does not report that")
		return
	case "api", "backend":
		w.callCheck(m, "")
		return
	case "count":
		operator, number := w.comparison(m, "Integer.parseInt")
		found = w.call("count", w.by(m, t))
		w.do("expectState", holds, wait, fmt.Sprintf("() -> %s %s %s", found, cmp.Or(operator, "=="), number))
	case "visible", "checked", "enabled":
		found = w.call("is"+capitalized(kind), w.by(m, t))
		w.do("expectState", holds, wait, "() -> "+found)
	default:
		switch {
		case t == nil:
			found = w.call(either(kind == "text", "pageText", kind))
		case kind == "attribute":
			found = w.call(kind, w.by(m, t), w.quote(m.Check.Attribute))
		case kind == "value":
			found = w.call(kind, w.by(m, t), wanted)
		default:
			found = w.call(kind, w.by(m, t))
		}
		w.do("expectThat", holds, wait, "() -> "+found, wanted)
	}
	w.keep(m, found)
}
