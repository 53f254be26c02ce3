package convert

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// request names an operation as the helpers read it, such as "POST /graphql AddItem".
func (p *part) request(op model.Operation) string {
	name := op.Name[strings.LastIndex(op.Name, "=")+1:] // of action=save, the helpers look for the word
	if strings.ContainsAny(name, " {") {
		name = ""
	}
	return strings.TrimSpace(op.Method + " " + p.address(op.Origin, strings.ReplaceAll(op.Path, " ", "%20")) + " " + format.Escape(name))
}

// watched are the requests that the code checks, with a wildcard for what is not known at the start.
func (p *plan) watched() []string {
	var requests []string
	add := func(request string) {
		if !slices.Contains(requests, request) {
			requests = append(requests, request)
		}
	}
	for _, m := range p.moves {
		for _, a := range m.calls {
			op := a.Operation
			op.Name = ""
			add(m.part.request(op))
		}
		if written := m.request(); written != "" && !isMessage(written) {
			pieces, _ := format.Parse(written)
			request := ""
			for _, piece := range pieces {
				switch {
				case strings.HasPrefix(piece.Name, "origin."):
					request += "{{" + piece.Name + "}}"
				default:
					request += either(piece.Name == "", format.Escape(piece.Text), "*")
				}
			}
			add(request)
		}
	}
	return requests
}

// request is the one that a move expects or mocks, if any.
func (m *move) request() string {
	if m.Check != nil && m.Check.Kind == "api" {
		return m.Check.Request
	} else if m.Mock != nil {
		return m.Mock.Request
	}
	return ""
}

// dueCalls writes the API assertions that are due by the end of a move.
func (c *code) dueCalls(m *move) {
	for _, a := range m.leftOut {
		c.cannot(a.ID, whyLeftOut(a))
	}
	for _, a := range m.calls {
		c.linef("%s%s%s(%s, %s, %s, %d, %s", c.await, c.helper, either(a.Required && !m.Optional, "expectCall", "expectCallIfMade"),
			c.quote(m.part.key(a.ID)), c.text(m.part.request(a.Operation)), c.quote(m.part.key(a.Earliest)), m.waitMS()+a.DelayMS, c.lambda)
		if a.Status != 0 {
			c.do("expectStatus", "call", strconv.Itoa(a.Status))
		}
		if a.Redirect != nil && m.outcome.Page == nil {
			c.cannot(a.ID, "where its redirect leads is not checked")
		}
		for _, field := range a.Request {
			c.field(a, "call.request", field)
		}
		c.answer(a)
		c.linef("});")
	}
}

func (c *code) answer(a *oracle.Assertion) {
	if hasOtherAnswer(a) {
		c.cannot(a.ID, "its answer is no JSON, so only its status is checked")
		return
	}
	for _, field := range a.Response {
		c.field(a, "call.response", field)
	}
	if slices.ContainsFunc(a.Response, func(f oracle.Field) bool { return f.Item != 0 }) {
		c.cannot(a.ID, "its values are looked for in any item of the list, not in one and the same")
	}
	if a.Needs != nil { // the rest of its shape may change
		for _, path := range a.Needs {
			c.field(a, "call.response", oracle.Field{Path: path, Rule: oracle.Present})
		}
	} else if shape, err := json.Marshal(a.Shape); a.Shape != nil && err == nil {
		c.do("expectShape", "call.response", c.quote(string(shape)))
	}
}

func (c *code) field(a *oracle.Assertion, document string, field oracle.Field) {
	if slices.Contains([]oracle.Rule{oracle.Guarded, oracle.Date, oracle.Candidate, oracle.Shown}, field.Rule) {
		return // the first two only guard a heal, the third is no check yet, and the page is checked apart
	}
	if field.Given != "" || !c.part.canRead(field.Of) {
		why := either(field.Given != "", "it was measured for the recorded inputs", "its source is no JSON")
		c.cannot(a.ID, field.Path+" is not checked: "+why)
		return
	}
	if !isPlainPath(field.Path) || !isPlainPath(field.Source) {
		c.cannot(a.ID, strings.TrimSuffix(field.Path+" from "+field.Source, " from ")+" needs gjson, so it is not checked")
		return
	}
	at := c.quote(field.Path)
	switch field.Rule {
	case oracle.Typed, oracle.Quotes:
		if values := c.entered(append([]string{field.Step}, field.Or...)); field.Scale > 1 {
			c.cannot(a.ID, fmt.Sprintf("%s, in cents, is not compared with what %s entered", field.Path, field.Step))
		} else if values != "" {
			c.do(either(field.Rule == oracle.Typed, "expectField", "expectQuoted"), document, at, values)
		} else {
			c.cannot(a.ID, fmt.Sprintf("%s is not compared with the choice made in %s, whose value only the page knows",
				field.Path, field.Step))
		}
	case oracle.From, oracle.Wraps:
		if source := c.part.AssertionIndex(field.Of); strings.HasPrefix(field.Source, "redirect:") {
			c.cannot(a.ID, fmt.Sprintf("%s is not compared with the address that %s led to", field.Path, field.Of))
		} else if source >= 0 && c.part.Assertions[source].Required {
			answer := c.call("answer", c.quote(c.part.key(field.Of)), c.quote(field.Source))
			c.do(either(field.Rule == oracle.From, "expectField", "expectQuoted"), document, at, answer)
		}
	case oracle.Echo:
		c.do("expectField", document, at, c.call("valueAt", "call.request", c.quote(field.Source)))
	case oracle.Constant, oracle.Outcome, oracle.Offered:
		if value := gjson.ParseBytes(field.Value); value.Type != gjson.Null && value.Type != gjson.JSON {
			c.do("expectField", document, at, c.quote(value.String()))
		} else {
			c.cannot(a.ID, field.Path+" is not compared with "+value.Raw)
		}
	case oracle.Present, oracle.Created:
		c.do("expectPresent", document, at)
	case oracle.NoFailure:
		c.do("expectNoFailure", document)
	default:
		c.cannot(a.ID, fmt.Sprintf("the rule %s for %s is not checked", field.Rule, field.Path))
	}
}

// entered lists the values that steps entered. It is empty if the page may send one of them in another form.
func (c *code) entered(ids []string) string {
	var values []string
	for _, id := range ids {
		at := c.part.StepIndex(id)
		if at < 0 {
			continue
		}
		switch step := &c.part.Steps[at]; {
		case step.Action == format.Upload:
			for _, file := range step.Files {
				values = append(values, path.Base(file))
			}
		case step.Outcome.Reworks || step.Optional || controlOf(step) != textControl || step.Value == nil:
			return ""
		default:
			values = append(values, step.Text())
		}
	}
	return c.texts(values)
}

// shownValues are the patterns of the values from answers that the page must show after a move.
func (c *code) shownValues(m *move) []string {
	var patterns []string
	for _, field := range m.shown {
		switch {
		case field.Path == "" && c.entered([]string{field.Step}) != "":
			patterns = append(patterns, c.call("showing", c.text(c.part.Steps[c.part.StepIndex(field.Step)].Text())))
		case field.Path == "" || field.Scale > 1 || !isPlainPath(field.Path) || strings.Contains(field.Path, "#") || m.Optional:
			c.cannot(field.assertion, "that the page shows "+field.Path+field.Step+" is not checked")
		default:
			patterns = append(patterns, c.call("showing", c.call("answer", c.quote(m.part.key(field.assertion)), c.quote(field.Path))))
		}
	}
	return patterns
}

// writeCounts checks, at the end, that no write was sent more often than recorded.
func (c *code) writeCounts(p *plan) {
	var requests []string
	counts, open := map[string]int{}, map[string]bool{}
	for _, part := range p.parts {
		for _, op := range part.Ignored {
			open[part.request(op)] = true
		}
		for _, a := range part.Assertions {
			if whyLeftOut(&a) != "" {
				continue
			}
			request := part.request(a.Operation)
			if counts[request]++; counts[request] == 1 {
				requests = append(requests, request)
			}
			open[request] = open[request] || !a.Write || a.Repeats
		}
	}
	for _, request := range requests {
		if !open[request] {
			c.do("expectAtMost", strconv.Itoa(counts[request]), c.text(request))
		}
	}
}
