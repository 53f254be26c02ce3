package rule

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/value"
)

// InferAnswer gives a plan the checks of its answer. Only what marks an outcome differs by format.
func (in *Inference) InferAnswer(p *Plan) {
	c := p.Call
	// A read of the record that the flow made is as much its own as the write's answer.
	own := p.Write || p.Required
	if p.Write {
		in.noteFresh(p)
	}
	switch {
	case !c.Answer.Exists():
	case c.Format == codec.Data:
		in.inferTree(p, own)
	case c.Format == codec.Text:
		in.inferText(p, own)
	case c.Format == codec.HTML:
		in.inferMarkup(p)
	case c.Format == codec.Events:
		in.inferEvents(p)
	case c.Format == codec.Binary:
		in.add(p, in.quotedIn(p, codec.BinaryText)...)
		if status := c.Answer.Get(codec.GRPCStatus); status.Exists() {
			in.add(p, outcomeAt(codec.GRPCStatus, status))
		}
	}
	path, stated := failureIn(c, own || c.Frame != nil)
	switch lower := strings.ToLower(path); {
	case !stated.Exists() && (c.Answer.Exists() || (p.Write && c.Kind == call.Fetch)):
		in.add(p, Field{Rule: NoFailure})
	case strings.HasSuffix(lower, "errors") || strings.HasSuffix(lower, "error") || strings.HasSuffix(lower, "fault"):
		in.add(p, Field{Path: path, Rule: Present}) // a recorded refusal is expected again
	}
	if p.Write {
		in.add(p, in.typedShown(p)...)
	}
}

func (in *Inference) add(p *Plan, fields ...Field) {
	for _, field := range fields {
		known := slices.ContainsFunc(p.Response, func(f Field) bool {
			sameCheck := f.Path == field.Path && f.Rule == field.Rule && f.Step == field.Step && f.Of == field.Of
			return sameCheck && f.Item == field.Item && string(f.Value) == string(field.Value)
		})
		if !known && len(p.Response) < maxFields && !in.IsSecret(field.Path+" "+string(field.Value)) && !value.HasDataKey(field.Path) {
			p.Response = append(p.Response, field)
		}
	}
}

func outcomeAt(path string, v gjson.Result) Field {
	return Field{Path: path, Rule: Outcome, Value: json.RawMessage(v.Raw)}
}

// maxSearched is the size of answer up to which whole lists are searched for the flow's own item.
const maxSearched = 1 << 20

func (in *Inference) inferTree(p *Plan, own bool) {
	c := p.Call
	p.Shape = shaper{own: p.Write, secret: in.IsSecret}.infer(c.Answer)
	if c.Answer.Type != gjson.JSON {
		in.inferText(p, own)
		return
	}
	most := value.MaxItems
	if len(c.Response) <= maxSearched {
		most = value.AllItems
	}
	carried, items := in.carriedValues(p), &itemFields{}
	value.Walk(c.Answer, most, func(l value.Leaf) {
		if value.IsEmpty(l.Value) {
			return
		}
		if echo, found := echoOf(p, l, carried); l.InList() && found {
			items.add(p, l, echo)
		} else if found {
			in.add(p, echo)
		} else if !l.InList() {
			in.add(p, ownField(p, l, own)...)
		}
	})
	in.add(p, items.chosen()...)
	in.add(p, in.goneFields(p)...)
	if c.Timer != call.Interval || own {
		in.add(p, in.ShownFields(c)...)
	}
	if p.Write {
		in.add(p, in.amountsShown(p)...)
	} else if c.Frame == nil {
		p.Needs = in.needs(c)
	}
	if p.After != "" && in.CauseAt(c.Seq) == in.CauseAt(in.Plan(p.After).Call.Seq) {
		p.Required = p.Required || slices.ContainsFunc(p.Response, func(f Field) bool { return f.Rule == Shown })
	}
}

// maxOutcome is the length up to which a text is an outcome rather than content.
const maxOutcome = 60

// inferText is for an answer that is one scalar: an outcome, an id, or content.
func (in *Inference) inferText(p *Plan, own bool) {
	answer := p.Call.Answer
	text, quoted := value.Text(answer), in.quotedIn(p, value.Whole)
	isID := !strings.Contains(text, " ") && (value.HasDigit(text) || value.LooksRandom(text) || strings.Contains(text, "/"))
	varies := slices.ContainsFunc(strings.Fields(value.Head(text)), value.LooksRandom) || value.TellsTime(text)
	switch {
	case !own || value.IsEmpty(answer):
	case len(quoted) > 0:
		in.add(p, quoted...)
	case text == "0" || text == "-1" || answer.IsBool():
		in.add(p, outcomeAt(value.Whole, answer))
	case isID: // a 1 may be the first of many, so all that is asked of it is not to be 0
		in.add(p, Field{Path: value.Whole, Rule: Present})
	case len(text) <= maxOutcome && !varies && !value.IsPassing(text):
		in.add(p, outcomeAt(value.Whole, answer))
	}
}

func (in *Inference) inferMarkup(p *Plan) {
	for _, path := range []string{codec.PageErrors, codec.PageAlerts} {
		in.add(p, Field{Path: path, Rule: AtMost, Value: json.RawMessage(strconv.Itoa(len(p.Call.Answer.Get(path).Array())))})
	}
	if p.Call.Kind != call.Document { // a whole page is looked at as the browser draws it
		in.add(p, in.quotedIn(p, codec.PageText)...)
	}
}

func (in *Inference) inferEvents(p *Plan) {
	c := p.Call
	stopped := c.Cancelled && in.CauseAt(c.StreamEnd) != in.CauseAt(c.Seq) // by a later action, at no particular point
	for _, kind := range c.Answer.Get(codec.EventKinds).Array() {
		if !stopped && !slices.ContainsFunc(value.Words(kind.Str), value.IsPassing) && !strings.Contains(kind.Str, "progress") {
			in.add(p, outcomeAt(codec.EventKinds+".#", kind))
		}
	}
	end := c.Answer.Get(codec.EventEnd)
	if !end.Exists() || stopped {
		return
	}
	in.add(p, outcomeAt(codec.EventEnd, end))
	value.WalkUnder(codec.EventLast, c.Answer.Get(codec.EventLast), 1, func(l value.Leaf) {
		isEnding := value.OutcomeKey.MatchString(l.Key) || strings.Contains(l.Key, "finish")
		if isEnding && value.StatesOutcome(l) && !value.IsPassing(l.Text()) {
			in.add(p, outcomeAt(l.Path, l.Value))
		} else if isEnding && l.Value.Str != "" {
			in.add(p, Field{Path: l.Path, Rule: Present})
		}
	})
}

// quotedIn are the values that a write sent and that come back in one text of its answer.
func (in *Inference) quotedIn(p *Plan, path string) (fields []Field) {
	text := seenAt(p.Call.Answer, path).Str
	for _, step := range in.Carried(p.Call) {
		isQuoted := func(typed string) bool { return flow.Telling(typed) && flow.Contains(path, text, typed) }
		if !step.Secret && p.Write && slices.ContainsFunc(step.Typed, isQuoted) {
			fields = append(fields, Field{Path: path, Rule: Quotes, Step: step.ID})
		}
	}
	return fields
}

// isProtocolID reports whether an answer's id is only that of its request.
func isProtocolID(c *call.Call, l value.Leaf) bool {
	if c.Frame != nil {
		return l.Path == "id" && l.Text() == c.Frame.Ref
	}
	return l.Path == "id" && c.Name != "" && !c.NamedByField()
}

// ownField is an id that must be there, or a field that states the outcome.
func ownField(p *Plan, l value.Leaf, own bool) []Field {
	text, isText := l.Text(), l.Value.Type == gjson.String
	present := []Field{{Path: l.Path, Rule: Present}}
	rowsAffected := l.Value.Raw == "1" && value.Participle.MatchString(l.Key) &&
		!value.CountKey.MatchString(l.Key) && !value.Incidental.MatchString(l.Key)
	switch {
	case own && value.StatesOutcome(l) && value.IsPassing(text): // on its way: any state but a failure will do
	case own && value.StatesOutcome(l), !own && saysOK(l, text):
		return []Field{outcomeAt(l.Path, l.Value)}
	case l.Value.IsBool() || isProtocolID(p.Call, l):
	case own && (value.IsIDKey(l.Key) || (l.Key == "code" && isText)), p.Write && rowsAffected:
		return present
	case own && isText && !value.TracingKey.MatchString(l.Key) && value.LooksRandom(text) && !value.TellsTime(text):
		return present // a code, token or link that the backend made
	case l.Path == "id":
		return present
	}
	return nil
}

// saysOK reports whether a field at the top of an answer states success.
func saysOK(l value.Leaf, text string) bool {
	return l.Path == l.Key && value.OutcomeKey.MatchString(l.Key) && (text == "ok" || text == "success")
}

// noteFresh remembers the ids that a write's answer brought into the flow.
func (in *Inference) noteFresh(p *Plan) {
	c := p.Call
	note := func(text, path string) {
		known := slices.ContainsFunc(in.Fresh, func(f Fresh) bool { return f.Value == text })
		if !known && !flow.Repeats(c, text) && !in.IsSecret(text) && (value.Weak(text) || in.FirstOffer(c, text) == nil) {
			in.Fresh = append(in.Fresh, Fresh{text, p.ID, path, c.EndSeq})
		}
	}
	if c.Format == codec.Data {
		value.Walk(c.Answer, 1, func(l value.Leaf) {
			text := l.Text()
			if (l.InList() && !flow.MadeRow(c, l)) || text != value.Head(text) || !value.HasDigit(text) || value.HasDataKey(l.Path) {
				return
			}
			isToken := value.TracingKey.MatchString(l.Key) || value.SecretKey.MatchString(l.Key) || value.TellsTime(text)
			if !isProtocolID(c, l) && (value.IsIDKey(l.Key) || (l.Path != "" && value.LooksRandom(l.Value.Str) && !isToken)) {
				note(text, l.Path)
			}
		})
	}
	for i, segment := range in.LandingSegments(c) {
		if p.Redirect != nil && value.LooksLikeID(segment) && in.TypedSegment(segment) == nil {
			note(segment, flow.RedirectPath+strconv.Itoa(i))
		}
	}
}
