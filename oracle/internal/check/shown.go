package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// What the page showed of an answer is evidence of what matters in it. The sources of a Shown check are a step, or further
// paths that had the same value; one in cents says how the page shows it.

// distinctive reports whether seeing a value on a page is evidence that it came from this field. A
// small count is so only in the answer to a write: among other people's data, it is there by chance.
func (c Call) distinctive(l value.Leaf) bool {
	text := l.Text()
	switch {
	case len(text) > maxLiteral || value.SecretKey.MatchString(l.Key) || value.TellsTime(text):
		return false
	case l.Value.Type == gjson.Number:
		return len(value.Digits(text)) >= 3 || (c.Write && l.Value.Num != 0 && value.IsAmountKey(l.Key))
	}
	isTyped := slices.ContainsFunc(c.Index.Steps, func(step model.Step) bool { return slices.Contains(step.Typed, text) })
	return len(l.Value.Str) >= 4 && !isTyped && !value.StatesOutcome(l) && (value.HasDigit(text) || text != strings.ToLower(text))
}

func showsAmount(page, text string) bool {
	return value.Shows(page, text, 0, false) || (len(text) > 2 && value.Shows(page, text, value.InCents, false))
}

func scaleOf(check model.Check) int {
	if slices.ContainsFunc(check.Sources, func(s model.Source) bool { return s.Form == model.Cents }) {
		return value.InCents
	}
	return 0
}

// ShownFields finds the values of an answer that the page showed after the call and not before it.
func (c Call) ShownFields() (checks []model.Check) {
	const most = 60
	var texts []string
	var twins []int
	tried := 0
	value.Walk(c.Call.Answer, 1, func(l value.Leaf) {
		text := l.Text()
		if l.InList() || l.Path == "" || tried >= most || !c.distinctive(l) {
			return
		}
		if twin := slices.Index(texts, text); twin >= 0 {
			checks[twin].Sources, twins[twin] = append(checks[twin].Sources, model.Source{At: l.Path}), twins[twin]+1
			return
		}
		tried++
		ways := []model.Check{{Path: l.Path, Rule: model.Shown}}
		if l.Value.Num >= value.InCents && value.IsAmountKey(l.Key) && int64(l.Value.Num)%value.InCents != 0 {
			ways = append(ways, model.Check{Path: l.Path, Rule: model.Shown, Sources: []model.Source{{At: l.Path, Form: model.Cents}}})
		}
		for _, check := range ways {
			before := c.timesBefore(check, text)
			isMore := func(page string) bool { return value.Times(page, text, scaleOf(check), false) > before }
			check.At = c.Index.ShownFirst(c.Call, true, isMore)
			if check.At != "" {
				checks, texts, twins = append(checks, check), append(texts, text), append(twins, 0)
				break
			}
		}
	})
	for i, text := range texts { // a subtotal that is stale must not hide behind a price or a total of the same amount
		check := &checks[i]
		page, _, _ := strings.Cut(c.Index.Step(check.At).Page, "\n")
		before := c.timesBefore(*check, text)
		if times := min(before+1+twins[i], value.Times(page, text, scaleOf(*check), false)); times > 1 && c.Write {
			check.Times, check.Did = times, before
		}
	}
	return checks
}

// timesBefore is how often the page showed an amount before a write. For anything else, once is too often.
func (c Call) timesBefore(check model.Check, text string) int {
	if !c.Write || c.Call.Kind != model.Fetch || c.Call.Answer.Get(check.Path).Type != gjson.Number {
		return 0
	}
	return value.Times(c.Index.PageBefore(c.Call), text, scaleOf(check), false)
}

// typedShown is what was typed, coming back on the page: after a write that is answered with markup, and after any
// write if the value is the run's own.
func (c Call) typedShown() (checks []model.Check) {
	for _, sent := range c.Request {
		step := c.typist(sent)
		if step == nil || !value.Telling(step.Typed[0]) || (c.Index.SignsIn(c.Call) && c.Call.Kind != model.Document) {
			continue
		}
		quotes := func(page string) bool { return value.Quotes(page, step.Typed[0]) }
		if step.Unique || c.Call.Kind == model.Document || (c.Call.Format == codec.HTML && quotes(c.Call.Answer.Get(codec.PageText).Str)) {
			if at := c.Index.ShownFirst(c.Call, !step.Unique, quotes); at != "" {
				checks = append(checks, model.Check{Rule: model.Shown, Sources: []model.Source{{Step: step.ID}}, At: at})
			}
		}
	}
	return checks
}

// CheckShown holds the page's text against the values of the call that it must show at a step.
func (c Call) CheckShown(step string, page func() string) (findings []model.Finding) {
	for _, check := range c.Response {
		if check.Rule != model.Shown || check.At != step || check.Strength != model.Required {
			continue
		}
		var texts []string
		for _, source := range append([]model.Source{{At: check.Path}}, check.Sources...) {
			texts = append(texts, c.Index.Step(source.Step).Typed...)
			if v := c.Call.Answer.Get(source.At); source.At != "" && !value.IsEmpty(v) {
				texts = append(texts, value.Text(v))
			}
		}
		if len(texts) == 0 {
			continue
		}
		finding := model.Finding{
			Path: check.Path, Field: check.Path, Page: true, Open: true, Lesson: !c.Write,
			Expected: "the page to show " + value.Brief(c.Call.Answer.Get(check.Path)), Seen: "a page without it",
		}
		if check.Path == "" {
			finding.Expected = "the page to show " + value.Brief(value.Of(texts[0]))
		}
		times := func(text string) int { return value.Times(page(), text, scaleOf(check), true) }
		isCounted := check.Times > 0 && len(slices.Compact(slices.Clone(texts))) == 1 && c.timesBefore(check, texts[0]) == check.Did
		if !slices.ContainsFunc(texts, func(text string) bool { return times(text) > 0 }) {
			findings = append(findings, finding)
		} else if isCounted && times(texts[0]) < check.Times {
			finding.Expected, finding.Seen = fmt.Sprintf("%s in %d places", finding.Expected, check.Times),
				fmt.Sprint("it in ", times(texts[0]))
			findings = append(findings, finding)
		}
	}
	return findings
}

// pagesAfter is the text of so many pages from the answer on.
func (c Call) pagesAfter(most int) string {
	var pages []string
	for _, step := range c.Index.Steps[max(c.Index.StepAt(c.Call.EndSeq), 0):] {
		if step.Page != "" && len(pages) < most && !slices.Contains(pages, step.Page) {
			pages = append(pages, step.Page)
		}
	}
	return strings.Join(pages, "\n")
}

// needs are the fields of a read whose values the page showed, or a later write sent.
func (c Call) needs() []string {
	const pages, items, most = 12, 8, 400
	page := c.pagesAfter(pages)
	lower := strings.ToLower(page)
	needs, tried := []string{}, 0
	value.Walk(c.Call.Answer, items, func(l value.Leaf) {
		text := l.Text()
		tried++
		if tried > most || len(text) > maxLiteral || slices.Contains(needs, l.Each) || value.HasDataKey(l.Each) {
			return
		}
		isShown := len(l.Value.Str) >= 2 && value.HasToken(lower, strings.ToLower(value.FoldSpace(text)))
		if (isShown || (l.Value.Num != 0 && showsAmount(page, text))) && inEveryItem(c.Call.Answer, l.Each) && !c.Index.IsSecret(l.Each) {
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
		value.Get(doc, list+"#").ForEach(func(_, item gjson.Result) bool {
			// Items that name their kind, as events do, differ in what they carry.
			hasKey := func(key string) bool { return item.Get(key).Exists() }
			isPayload := strings.Contains(field, ".") && slices.ContainsFunc(value.KindKeys, hasKey)
			always = item.Get(field).Exists() && !isPayload
			return always
		})
	}
	return always
}
