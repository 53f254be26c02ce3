package convert

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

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

func (c *code) answer(a *model.Assertion) {
	if hasOtherAnswer(a) {
		c.cannot(a.ID, "its answer is no JSON, so only its status is checked")
		return
	}
	for _, field := range a.Response {
		c.field(a, "call.response", field)
	}
	for _, effect := range a.Stored {
		for _, fact := range effect.Has {
			if a.Shape != nil && fact.Was == "" && fact.Path != "" && !strings.Contains(fact.Path, ":") {
				c.field(a, "call.response", fact)
			}
		}
		c.cannot(a.ID, "what it shows of "+effect.Of+" is not tied to that write's record")
	}
	if a.Needs != nil { // the rest of its shape may change
		for _, path := range a.Needs {
			c.field(a, "call.response", model.Check{Path: path, Rule: model.Present})
		}
	} else if shape, err := json.Marshal(a.Shape); a.Shape != nil && err == nil {
		c.do("expectShape", "call.response", c.quote(string(shape)))
	}
}

func (c *code) field(a *model.Assertion, document string, field model.Check) {
	if field.Strength != model.Required || field.Rule == model.Shown {
		return // what is watched only guards a heal, and the page is checked apart
	}
	switch at := c.quote(field.Path); {
	case field.Given != "":
		c.cannot(a.ID, field.Path+" is not checked: it was measured for the recorded inputs")
	case !isPlainPath(field.Path):
		c.cannot(a.ID, field.Path+" needs gjson, so it is not checked")
	case field.Rule == model.Present:
		c.do("expectPresent", document, at)
	case field.Rule == model.NoFailure:
		c.do("expectNoFailure", document)
	case field.Rule != model.Same:
		c.cannot(a.ID, fmt.Sprintf("the rule %s for %s is not checked", field.Rule, field.Path))
	case field.Value == nil && len(field.Sources) > 0:
		c.drawn(a, document, field)
	case slices.ContainsFunc(field.Sources, func(s model.Source) bool { return s.Of != "" }) || bytes.Contains(field.Value, []byte("{{")):
		c.do("expectPresent", document, at)
		c.cannot(a.ID, field.Path+" has several explanations, so it is only checked to be there")
	default:
		c.do("expectField", document, at, c.quote(gjson.ParseBytes(field.Value).String()))
	}
}

// drawn checks a value against its likeliest source, where the helpers can ask that.
func (c *code) drawn(a *model.Assertion, document string, field model.Check) {
	source, at := field.Sources[0], c.quote(field.Path)
	expect := either(source.Form == model.Whole, "expectField", "expectQuoted")
	isPlain := source.Form == model.Whole || source.Form == model.Contained || source.Form == model.Wrapped
	var steps []string
	for _, other := range field.Sources {
		if other.Typed() {
			steps = append(steps, other.Step)
		}
	}
	switch {
	case source.Typed() && !isPlain:
		c.cannot(a.ID, fmt.Sprintf("%s, as %s, is not compared with what %s entered", field.Path, source.Form, source.Step))
	case source.Typed() && c.entered(steps) != "":
		c.do(expect, document, at, c.entered(steps))
	case source.Step != "":
		c.cannot(a.ID, fmt.Sprintf("%s is not compared with the choice made in %s, whose value only the page knows",
			field.Path, source.Step))
	case source.Sent != "" && isPlainPath(source.Sent):
		c.do("expectField", document, at, c.call("valueAt", "call.request", c.quote(source.Sent)))
	case source.Of != "" && source.By == "" && !source.New && isPlain && c.part.canRead(source.Of) && source.At != "" &&
		isPlainPath(source.At) && !strings.Contains(source.At, ":"):
		c.do(expect, document, at, c.call("answer", c.quote(c.part.key(source.Of)), c.quote(source.At)))
	default:
		c.do("expectPresent", document, at)
		c.cannot(a.ID, field.Path+" is not compared with what "+cmp.Or(source.Of, "the page")+" gave")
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
		source := append(slices.Clip(field.Sources), model.Source{})[0]
		switch {
		case field.Path == "" && c.entered([]string{source.Step}) != "":
			patterns = append(patterns, c.call("showing", c.text(c.part.Steps[c.part.StepIndex(source.Step)].Text())))
		case field.Path == "" || source.Form == model.Cents || !isPlainPath(field.Path) || strings.Contains(field.Path, "#") || m.Optional:
			c.cannot(field.assertion, "that the page shows "+field.Path+source.Step+" is not checked")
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
			if a.Row != nil || a.Direct || whyLeftOut(&a) != "" {
				continue
			}
			request := part.request(a.Operation)
			counts[request]++
			if counts[request] == 1 {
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
