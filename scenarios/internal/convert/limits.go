package convert

import (
	"regexp"
	"slices"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// The helpers know HTTP calls with JSON or form bodies. What else a scenario checks is named, and left out.

// isMessage reports whether a request, as an operation or an expectation writes it, is a socket's message or a job's events.
func isMessage(request string) bool {
	method, _, _ := strings.Cut(strings.TrimSpace(request), " ")
	return slices.Contains([]string{"WS", model.Received, "EVENTS"}, strings.ToUpper(method))
}

// whyLeftOut says why no part of an assertion can be checked, if none can.
func whyLeftOut(a *model.Assertion) string {
	switch {
	case a.ReadBack, len(a.Stored) > 0 && !a.Write && a.Shape == nil:
		return "that " + a.Operation.String() + " shows what was stored is not read back"
	case isMessage(a.Operation.Method):
		return "the messages of " + a.Operation.String() + " are not checked"
	}
	return ""
}

// hasOtherAnswer reports whether an assertion checks an answer that is no JSON: a page, a text, a stream or binary data.
func hasOtherAnswer(a *model.Assertion) bool {
	return a.Shape == nil && slices.ContainsFunc(a.Response, func(f model.Check) bool {
		root, _, _ := strings.Cut(f.Path, ".")
		return slices.Contains([]string{"@this", "text", "alerts", "errors", "kinds", "last", "end", "binary", "grpcStatus"}, root)
	})
}

// canRead reports whether the helpers can read the answer of the assertion with this id.
func (p *part) canRead(id string) bool {
	at := p.AssertionIndex(id)
	return at < 0 || (whyLeftOut(&p.Assertions[at]) == "" && !hasOtherAnswer(&p.Assertions[at]))
}

var reference = regexp.MustCompile(`\{\{\s*(totp|a\d+|today)\b\.?([\w-]*)`)

// markVariables names the variables of a step that the helpers cannot work out.
func (c *code) markVariables(m *move) {
	for _, text := range m.Templates() {
		for _, found := range reference.FindAllStringSubmatch(*text, -1) {
			switch kind := found[1]; {
			case kind == "totp":
				c.cannot(m.ID, "the one-time code is not worked out: it is the variable totp_"+found[2])
			case kind == "today" && m.part.Environment.Clock != "":
				c.cannot(m.ID, "today is this machine's day, not that of the page's clock")
			case !m.part.canRead(kind):
				c.cannot(m.ID, "the value from the answer to "+kind+" is not followed")
			}
		}
	}
}

// markUnchecked names what no tool checks: the page's own checks, and rows of the database.
func (c *code) markUnchecked(p *plan) {
	for _, part := range p.parts {
		c.part = part
		for _, step := range part.Steps {
			if step.Check != nil && step.Check.Kind == "row" {
				c.cannot(step.ID, "the database is not read: "+step.Description)
			}
		}
		for _, a := range part.Assertions {
			if a.Row != nil {
				c.cannot(a.ID, "the database is not read: "+a.Description)
			}
		}
	}
	if p.Page != nil {
		c.cannot("page", "what is newly broken in the page, its amounts and the contents of downloads are not checked")
	}
}

// markRows is for a frozen export.
func (c *code) markRows(p *plan) {
	if len(p.Rows) > 0 {
		c.cannot("rows", "it runs once, and without the variables of its rows")
	}
}

// markFrozen names a step that a frozen export lacks, and reports whether the test must stop there: it would go on as
// somebody else, or without its data.
func (c *code) markFrozen(m *move) (stops bool) {
	c.cannot(m.ID, m.Description+": it is left out"+either(m.IsCleanup(), "", ", so the test stops here"))
	return !m.IsCleanup()
}

// markEnvironment names the parts of the environment that a tool is not given, among those listed.
func (c *code) markEnvironment(e format.Environment, parts ...string) {
	isSet := map[string]bool{
		"device": e.Device != "", "headers": len(e.Headers) > 0, "permissions": len(e.Permissions) > 0,
		"geolocation": e.Geolocation != nil, "clock": e.Clock != "",
	}
	if left := slices.DeleteFunc(parts, func(part string) bool { return !isSet[part] }); len(left) > 0 {
		c.cannot("environment", "the browser is not given its "+strings.Join(left, ", "))
	}
}
