package convert

import (
	"fmt"
	"path"
)

var chaiComparisons = map[string]string{"": "equal", ">": "be.above", ">=": "be.at.least", "<": "be.below", "<=": "be.at.most"}

func (w *cypress) check(m *move, t *target) {
	if !w.canCheck(m, t) {
		return
	}
	options := ""
	if m.TimeoutMS > 0 {
		options = fmt.Sprintf("{ timeout: %d }", m.TimeoutMS)
	}
	more, not := either(options == "", "", ", "+options), either(m.negated(), "not.", "")
	element := "cy.get('body'" + more + ")"
	if t != nil {
		element = "cy." + either(m.Query != "" || m.Check.Kind == "count", "locateAll(", "locate(") + w.query(t) + more + ")"
	}
	// assert retries until what it reads of the subject passes, and then keeps it.
	assert := func(subject, read, assertion string) {
		w.linef("%s.should((found) => {", subject)
		w.linef("expect(%s).to.%s%s;", read, not, assertion)
		w.keep(m, read)
		w.linef("});")
	}
	match := "match(" + w.wanted(m) + ")"
	switch m.Check.Kind {
	case "visible":
		assert(element, "found.is(':visible')", "equal(true)")
	case "checked":
		assert(element, "found.is(':checked, [aria-checked=true]')", "equal(true)")
	case "enabled":
		assert(element, "!found.is(':disabled, [aria-disabled=true]')", "equal(true)")
	case "text":
		assert(element, either(t == nil, "pageText(found[0])", "shownText(found)"), match)
	case "value":
		if controlOf(m.Step) == selectControl {
			assert(element, "chosen(found, "+w.wanted(m)+")", match)
		} else {
			assert(element, "String(found.val())", match)
		}
	case "attribute":
		if m.Value == nil && m.Check.As == "" {
			match = "exist"
		}
		assert(element, "found.attr("+w.quote(m.Check.Attribute)+")", match)
	case "count":
		operator, number := w.comparison(m, "Number")
		assert(element, "found.filter(':visible').length", chaiComparisons[operator]+"("+number+")")
	case "url", "title":
		assert("cy."+m.Check.Kind+"("+options+")", "found", match)
	case "download":
		if m.Check.Match == "regexp" || path.Ext(m.Text()) == "" || m.Check.As != "" {
			w.cannot(m.ID, "Cypress can check a download only by its whole name")
			return
		}
		w.linef("cy.readFile(Cypress.config('downloadsFolder') + '/' + %s, null%s).should('%sexist');", w.text(m.Text()), more, not)
	case "no_errors":
		w.linef("cy.wrap(errors).should('%sbe.empty');", not)
	default:
		w.callCheck(m, "")
	}
}
