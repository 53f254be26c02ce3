package rule

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/value"
)

// What the page showed of an answer is evidence of what matters in it.

// distinctive reports whether seeing a value on a page is evidence that it came from this field. A
// small count is so only in the answer to a write: among other people's data, it is there by chance.
func distinctive(l value.Leaf, write bool) bool {
	text := l.Text()
	if len(text) > 200 || value.SecretKey.MatchString(l.Key) || value.TellsTime(text) {
		return false
	}
	if l.Value.Type == gjson.Number {
		return len(value.Digits(text)) >= 3 || (write && l.Value.Num != 0 && value.CountKey.MatchString(l.Key))
	}
	isLongText := l.Value.Type == gjson.String && len(text) >= 4
	return isLongText && !value.StatesOutcome(l) && (value.HasDigit(text) || text != strings.ToLower(text))
}

// maxShown bounds the fields of one response that are looked for on the page.
const maxShown = 60

// scalesOf are the ways in which a page may show a number: as it is, and if it may be in cents, as those.
func scalesOf(l value.Leaf) []int {
	if l.Value.Num >= flow.Cents && value.CountKey.MatchString(l.Key) && int64(l.Value.Num)%flow.Cents != 0 {
		return []int{0, flow.Cents}
	}
	return []int{0}
}

// ShownFields finds the values of a response that the page showed after the call and not before it.
func (in *Inference) ShownFields(c *call.Call) (fields []Field) {
	var values []gjson.Result
	tried := 0
	value.Walk(c.Answer, 1, func(l value.Leaf) {
		if l.InList() || l.Path == "" || tried >= maxShown || !distinctive(l, c.Write) {
			return
		}
		if typed, _ := in.TypedBy(l, c.Seq); len(typed) > 0 {
			return // an echo, which has its own check
		}
		if twin := slices.IndexFunc(values, func(v gjson.Result) bool { return value.Text(v) == l.Text() }); twin >= 0 {
			fields[twin].Or = append(fields[twin].Or, l.Path)
			return
		}
		tried++
		for _, scale := range scalesOf(l) {
			before := timesBefore(in.Trace, c, l.Value, scale)
			if at := in.ShownFirst(c, true, func(page string) bool { return value.Times(page, l.Value, scale, false) > before }); at != "" {
				fields, values = append(fields, Field{Path: l.Path, Rule: Shown, At: at, Scale: scale}), append(values, l.Value)
				break
			}
		}
	})
	for i, v := range values { // a subtotal that is stale must not hide behind a price or a total of the same amount
		f := &fields[i]
		before := timesBefore(in.Trace, c, v, f.Scale)
		times := min(before+1+len(f.Or), value.Times(latest(in.Step(f.At).Page), v, f.Scale, false))
		if times > 1 && c.Write {
			f.Times, f.Did = times, before
		}
	}
	return fields
}

// latest is the last of the texts that a step's page has had.
func latest(page string) string {
	text, _, _ := strings.Cut(page, "\n")
	return text
}

// timesBefore is how often the page showed an amount before a write. For anything else, once is too often.
func timesBefore(t *flow.Trace, c *call.Call, v gjson.Result, scale int) int {
	cause := t.CauseAt(c.Seq)
	if cause <= 0 || !c.Write || c.Kind != call.Fetch || v.Type != gjson.Number {
		return 0
	}
	return value.Times(latest(t.Steps[cause-1].Page), v, scale, false)
}

// typedShown is what was typed, coming back on the page: after a write that is answered with markup, and after any
// write if the value is the run's own.
func (in *Inference) typedShown(p *Plan) (fields []Field) {
	c := p.Call
	for _, sent := range p.Request {
		step := in.Step(sent.Step)
		if !traitsOf(sent.Rule).typing || step.Secret || len(step.Typed) == 0 || !flow.Telling(step.Typed[0]) {
			continue
		}
		typed := step.Typed[0]
		echoed := c.Kind == call.Document || (c.Format == codec.HTML && value.Quotes(c.Answer.Get(codec.PageText).Str, typed))
		if !echoed && !step.Unique {
			continue
		}
		if at := in.ShownFirst(c, !step.Unique, func(page string) bool { return value.Quotes(page, typed) }); at != "" {
			fields = append(fields, Field{Rule: Shown, Step: sent.Step, At: at})
		}
	}
	return fields
}

// pagesAfter is the text of the pages from a call's answer on, for so many steps.
func (in *Inference) pagesAfter(c *call.Call, steps int) string {
	var pages []string
	for i := max(in.StepAt(c.EndSeq), 0); i < len(in.Steps) && len(pages) < steps; i++ {
		if page := in.Steps[i].Page; page != "" && !slices.Contains(pages, page) {
			pages = append(pages, page)
		}
	}
	return strings.Join(pages, "\n")
}

// amountsShown are the numbers of a write's answer that the page showed, for a second run to decide on.
func (in *Inference) amountsShown(p *Plan) (fields []Field) {
	const nearby = 3
	c, page := p.Call, in.pagesAfter(p.Call, nearby)
	value.Walk(c.Answer, 1, func(l value.Leaf) {
		if l.InList() || len(fields) >= maxShown || !IsAmount(l.Key, l.Value) || value.StatesOutcome(l) || isProtocolID(c, l) {
			return
		}
		checked := slices.ContainsFunc(p.Response, func(f Field) bool { return f.Path == l.Path && f.Rule != Shown })
		showsAsCents := func() bool { return l.Value.Num >= flow.Cents && value.Shows(page, l.Value, flow.Cents, false) }
		if !checked && (value.Shows(page, l.Value, 0, false) || showsAsCents()) {
			fields = append(fields, Field{Path: l.Path, Rule: Candidate, Value: json.RawMessage(l.Value.Raw), Given: Given(in.Trace, c)})
		}
	})
	return fields
}

// needs are the fields of a read whose values the page showed. Those that a request uses are added with that.
func (in *Inference) needs(c *call.Call) []string {
	const pages, items, most = 12, 8, 400
	page := in.pagesAfter(c, pages)
	lower := strings.ToLower(page)
	needs, tried := []string{}, 0
	value.Walk(c.Answer, items, func(l value.Leaf) {
		text := l.Text()
		if tried++; tried > most || len(text) > 200 || slices.Contains(needs, l.Each) || value.HasDataKey(l.Each) || in.IsSecret(l.Each) {
			return
		}
		shown := len(text) >= 2 && l.Value.Type == gjson.String && value.HasToken(lower, strings.ToLower(value.FoldSpace(text)))
		if l.Value.Type == gjson.Number && l.Value.Num != 0 {
			shown = slices.ContainsFunc([]int{0, flow.Cents}, func(scale int) bool { return value.Shows(page, l.Value, scale, false) })
		}
		if shown && inEveryItem(c.Answer, l.Each) {
			needs = append(needs, l.Each)
		}
	})
	return needs
}

// inEveryItem reports whether a field is no optional one of its list's items.
func inEveryItem(doc gjson.Result, each string) bool {
	list, field, inList := strings.Cut(each, "#.")
	always := true
	if inList && !strings.Contains(field, "#") {
		seenAt(doc, list+"#").ForEach(func(_, item gjson.Result) bool {
			// Items that name their kind, as events do, differ in what they carry.
			hasKey := func(key string) bool { return item.Get(key).Exists() }
			isPayload := strings.Contains(field, ".") && slices.ContainsFunc(value.KindKeys, hasKey)
			always = item.Get(field).Exists() && !isPayload
			return always
		})
	}
	return always
}
