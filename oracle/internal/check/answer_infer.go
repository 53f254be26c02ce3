package check

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// maxAnswerChecks bounds the checks of one answer; half of them may be watched.
const maxAnswerChecks = 80

// isOwn reports whether the answer is about the flow's own record. Any other read shows other people's data.
func (c Call) isOwn() bool {
	return c.Write || c.Required || slices.ContainsFunc(c.Request, model.Check.NamesOwn)
}

// InferAnswer gives an assertion the checks of its answer. Only what marks an outcome differs by format.
func (c Call) InferAnswer() {
	answer := c.Call.Answer
	switch format := c.Call.Format; {
	case !answer.Exists():
	case format == codec.Data:
		c.inferData()
	case format == codec.Text:
		c.inferScalar()
	case format == codec.HTML:
		for _, path := range []string{codec.PageErrors, codec.PageAlerts} {
			c.add(model.Check{Path: path, Rule: model.AtMost, Value: json.RawMessage(strconv.Itoa(lengthOf(answer.Get(path))))})
		}
		if c.Call.Kind != model.Document { // a whole page is looked at as the browser draws it
			c.add(c.quoted(codec.PageText)...)
		}
	case format == codec.Events:
		c.inferEvents()
	case format == codec.Binary:
		c.add(c.quoted(codec.BinaryText)...)
		if status := answer.Get(codec.GRPCStatus); status.Exists() {
			c.add(pinned(codec.GRPCStatus, status))
		}
	}
	path, stated := c.failure()
	switch lower := strings.ToLower(path); {
	case !stated.Exists() && (answer.Exists() || (c.Write && c.Call.Kind == model.Fetch)):
		c.add(model.Check{Rule: model.NoFailure})
	case strings.HasSuffix(lower, "errors") || strings.HasSuffix(lower, "error") || strings.HasSuffix(lower, "fault"):
		c.add(model.Check{Path: path, Rule: model.Present}) // a recorded refusal is expected again
	}
	if c.Write {
		c.add(c.typedShown()...)
	}
}

// add takes the checks that are new, and that the recording itself meets.
func (c Call) add(checks ...model.Check) {
	for _, check := range checks {
		isKnown := slices.ContainsFunc(c.Response, func(known model.Check) bool { return isSameCheck(known, check) })
		fits := len(c.Response) < maxAnswerChecks && (check.Strength == model.Required || len(c.Response) < maxAnswerChecks/2)
		if !isKnown && fits && !c.Index.IsSecret(check.Path+" "+string(check.Value)) && !value.HasDataKey(check.Path) &&
			c.answered(check).violated() == "" {
			c.Response = append(c.Response, check)
		}
	}
}

func isSameCheck(a, b model.Check) bool {
	return a.Path == b.Path && a.Rule == b.Rule && slices.Equal(a.Sources, b.Sources) && string(a.Value) == string(b.Value)
}

func pinned(path string, v gjson.Result) model.Check {
	return model.Check{Path: path, Value: json.RawMessage(v.Raw)}
}

func (c Call) inferData() {
	passing := c.passingFields()
	c.Shape = shaper{own: c.Write, secret: c.Index.IsSecret, optional: passing}.infer(c.Call.Answer)
	if c.Call.Answer.Type != gjson.JSON {
		c.inferScalar()
		return
	}
	var records []string // the paths of the objects that have an id
	value.Walk(c.Call.Answer, 1, func(l value.Leaf) {
		if value.IsIDKey(l.Key) && value.Noun(l.Key) == "" && !c.Call.IsProtocolID(l) {
			records = append(records, strings.TrimSuffix(l.Path, gjson.Escape(l.Key)))
		}
	})
	page := c.pagesAfter(3)
	value.Walk(c.Call.Answer, 1, func(l value.Leaf) {
		if top, _, _ := strings.Cut(l.Path, "."); !l.InList() && !c.Call.IsProtocolID(l) && !passing[top] {
			inRecord := slices.ContainsFunc(records, func(record string) bool { return strings.HasPrefix(l.Path, record) })
			c.add(c.inferField(l, inRecord, page)...)
		}
	})
	if c.Call.Timer != model.Interval || c.isOwn() {
		c.add(c.ShownFields()...)
	}
	if !c.Write && c.Call.Frame == nil {
		c.Needs = c.needs()
	}
}

// passingFields are the parts of the answer's record that it was once without, and had before this call: a lock that an earlier
// write took. They are not this call's doing, and may go as they came.
func (c Call) passingFields() map[string]bool {
	const recent = 40
	idOf := func(answer gjson.Result) string { return answer.Get("id").Raw + answer.Get("_id").Raw }
	passing, id := map[string]bool{}, idOf(c.Call.Answer)
	var last gjson.Result
	before := c.Index.Calls[:c.Index.First(c.Call.Seq)]
	for i := len(before) - 1; i >= max(len(before)-recent, 0) && !value.Weak(strings.Trim(id, `"`)); i-- {
		if answer := before[i].Answer; before[i].Write && idOf(answer) == id {
			if !last.Exists() {
				last = answer
			}
			value.Fields(last, value.MaxItems, func(key string, field gjson.Result) {
				passing[key] = passing[key] || (field.IsObject() && !answer.Get(gjson.Escape(key)).Exists())
			})
		}
	}
	return passing
}

// inferField holds a field against the recording. What stands around a record tells how the call went; a record's own
// fields may differ from run to run, and are only watched.
func (c Call) inferField(l value.Leaf, inRecord bool, page string) []model.Check {
	text, check := l.Text(), pinned(l.Path, l.Value)
	present := []model.Check{{Path: l.Path, Rule: model.Present}}
	isToken := value.LooksRandom(l.Value.Str) && !value.TellsTime(text) && !value.Drifts(l.Key)
	if echo, found := c.echo(l); found {
		return []model.Check{echo}
	}
	switch {
	case !c.isOwn() && l.Path == l.Key && value.OutcomeKey.MatchString(l.Key) && (text == "ok" || text == "success"):
		return []model.Check{check}
	case l.Path == "id" && !value.IsEmpty(l.Value):
		return present
	case !c.isOwn() || value.IsPassing(text): // on its way: any state but a failure will do
		return nil
	case value.StatesOutcome(l):
		return []model.Check{check}
	case !value.IsEmpty(l.Value) && !l.Value.IsBool() && (value.IsIDKey(l.Key) || isToken || (l.Key == "code" && l.Value.Str != "")):
		return present
	case !c.Write || value.Drifts(l.Path) || value.SecretKey.MatchString(l.Key):
		return nil
	}
	isCount := value.IsAmountKey(l.Key) || strings.HasSuffix(l.Key, "s")
	switch {
	case !inRecord && value.IsEmpty(l.Value) && !value.IsIDKey(l.Key):
		check = model.Check{Path: l.Path, Rule: model.Empty}
	case !inRecord && l.Value.IsBool():
	case !inRecord && l.Value.Raw == "0" && !isCount:
		if isInDocument(l) { // there it is no return code, and may be 0 by chance
			check.Strength, check.Given = model.Watched, c.given()
		}
	case !inRecord && l.Value.Raw == "1" && !isCount && strings.HasSuffix(strings.ToLower(l.Key), "ed"): // rows affected
		return present
	case l.Value.IsBool() || value.IsWords(text) || (value.IsNumber(text) && !value.TellsTime(text) && showsAmount(page, text)):
		check.Strength, check.Given = model.Watched, c.given()
		for _, sent := range c.Request { // it may be the record's id under another name, which holds still only on a fresh database
			if sent.NamesOwn() && value.Text(c.Call.Sent(sent.Path)) == text {
				check.Sources = append(check.Sources, model.Source{Sent: sent.Path})
			}
		}
	default:
		return nil
	}
	return []model.Check{check}
}

// isInDocument reports whether a field lies below the answer's top, among more fields than an acknowledgement has.
func isInDocument(l value.Leaf) bool {
	const maxAcknowledgement = 10
	return l.Path != gjson.Escape(l.Key) && len(l.Parent.Map()) > maxAcknowledgement
}

// echo ties a field of a write's answer to its request. Where that may be chance, it is only watched.
func (c Call) echo(l value.Leaf) (best model.Check, found bool) {
	text := l.Text()
	for _, sent := range c.Request {
		if !c.Write || value.IsEmpty(l.Value) || sent.Strength == model.Free {
			continue
		}
		isNamedAlike := value.Slug(value.LastKey(sent.Path)) == value.Slug(l.Key)
		check, isSure := model.Check{Path: l.Path}, isNamedAlike && (!value.Weak(text) || l.Value.IsBool())
		if step := c.typist(sent); step != nil {
			form, fits := value.FormOf(step.Typed[0], text)
			form.Step = step.ID
			if fits && form.Form != model.Part && (isNamedAlike || !value.Weak(text)) {
				check.Sources = []model.Source{form}
				isSure = isNamedAlike || step.Unique || (value.Telling(text) && form.Form != model.Slug && !c.Index.Offered(c.Call, text))
			}
		}
		if check.Sources == nil && isNamedAlike && value.Text(c.Call.Sent(sent.Path)) == text {
			check.Sources = []model.Source{{Sent: sent.Path}}
		}
		if check.Sources != nil && isSure && !value.Drifts(l.Key) {
			return check, true
		} else if check.Sources != nil {
			best, best.Strength, found = check, model.Watched, true
		}
	}
	return best, found && !value.StatesOutcome(l)
}

// typist is the step whose value a request's check surely is, or nil.
func (c Call) typist(sent model.Check) *model.Step {
	if len(sent.Sources) == 0 || sent.Value != nil || !sent.Sources[0].Typed() {
		return nil
	}
	if step := c.Index.Step(sent.Sources[0].Step); !step.Secret && len(step.Typed) > 0 {
		return step
	}
	return nil
}

// inferScalar is for an answer that is one value: an outcome, an id, or content.
func (c Call) inferScalar() {
	const maxOutcome = 60
	answer := c.Call.Answer
	text, quoted := value.Text(answer), c.quoted(value.Whole)
	isID := !strings.Contains(text, " ") && (value.HasDigit(text) || value.LooksRandom(text) || strings.Contains(text, "/"))
	varies := slices.ContainsFunc(strings.Fields(value.Head(text)), value.LooksRandom) || value.TellsTime(text)
	switch {
	case !c.isOwn() || value.IsEmpty(answer):
	case len(quoted) > 0:
		c.add(quoted...)
	case text == "0" || text == "-1" || answer.IsBool():
		c.add(pinned(value.Whole, answer))
	case isID: // a 1 may be the first of many, so all that is asked of it is not to be 0
		c.add(model.Check{Path: value.Whole, Rule: model.Present})
	case len(text) <= maxOutcome && !varies && !value.IsPassing(text):
		c.add(pinned(value.Whole, answer))
	}
}

func (c Call) inferEvents() {
	answer := c.Call.Answer
	if c.Call.Cancelled && c.Index.CauseAt(c.Call.StreamEnd) != c.Index.CauseAt(c.Call.Seq) {
		return // a later action stopped it, at no particular point
	}
	for _, kind := range answer.Get(codec.EventKinds).Array() {
		if !slices.ContainsFunc(value.Words(kind.Str), value.IsPassing) && !strings.Contains(kind.Str, "progress") {
			c.add(pinned(codec.EventKinds+".#", kind))
		}
	}
	end := answer.Get(codec.EventEnd)
	if !end.Exists() {
		return
	}
	c.add(pinned(codec.EventEnd, end))
	value.WalkUnder(codec.EventLast, answer.Get(codec.EventLast), 1, func(l value.Leaf) {
		isEnding := value.OutcomeKey.MatchString(l.Key) || strings.Contains(l.Key, "finish")
		if isEnding && value.StatesOutcome(l) && !value.IsPassing(l.Text()) {
			c.add(pinned(l.Path, l.Value))
		} else if isEnding && l.Value.Str != "" {
			c.add(model.Check{Path: l.Path, Rule: model.Present})
		}
	})
}

// quoted are the values that a write sent and that come back in one text of its answer.
func (c Call) quoted(path string) (checks []model.Check) {
	for _, step := range c.Index.Carried(c.Call) {
		source := model.Source{Step: step.ID, Form: model.Contained}
		if path == codec.BinaryText && c.Call.Format == codec.Binary {
			source.Layout = value.Hole
		}
		check := model.Check{Path: path, Sources: []model.Source{source}}
		if c.Write && !step.Secret && value.Telling(step.Typed[0]) && c.answered(check).violated() == "" {
			checks = append(checks, check)
		}
	}
	return checks
}

// failure returns what an answer says, if it states a failure. In other people's data only its top counts.
func (c Call) failure() (path string, stated gjson.Result) {
	switch answer := c.Call.Answer; {
	case c.Call.Format == codec.HTML: // its alerts are counted
		return "", stated
	case c.Call.Format == codec.Text && value.TellsFailure(answer.Str), c.Call.Frame != nil && value.TellsFailure(c.Call.Reply):
		return "", answer
	case c.isOwn() || c.Call.Frame != nil || c.Call.Method == call.Results:
		return value.FailureIn(answer, value.OwnDepth)
	default:
		return value.FailureIn(answer, 0)
	}
}
