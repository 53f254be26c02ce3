package oracle

import (
	"encoding/json"
	"html"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// maxSearched is the size of answer up to which whole lists are searched for the flow's own item.
const maxSearched = 1 << 20

// addResponse infers what a call's answer must say.
func (in *inference) addResponse(p *planned) {
	c := p.c
	if p.Write {
		in.noteFresh(p)
	}
	if !c.response.Exists() {
		if p.Write && (c.Kind == Document || strings.Contains(c.ResponseType, "html")) {
			p.Response = in.shownAfterPost(p)
		}
		return
	}
	// A read of the record that the flow made is as much its own as the write's answer.
	own := p.Write || p.Required
	p.Shape = shaper{own: p.Write, secret: in.flow.isSecret}.infer(c.response)
	add := func(fields ...Field) {
		for _, field := range fields {
			known := slices.ContainsFunc(p.Response, func(f Field) bool {
				return f.Path == field.Path && f.Rule == field.Rule && f.Step == field.Step && f.Of == field.Of
			})
			if !known && len(p.Response) < maxFields && !in.flow.isSecret(field.Path) && !hasDataKey(field.Path) {
				p.Response = append(p.Response, field)
			}
		}
	}
	most := maxItems
	if len(c.Response) <= maxSearched {
		most = math.MaxInt
	}
	carried := in.carriedValues(p)
	walk(c.response, most, func(l leaf) {
		if !isEmpty(l.value) && l.path != "" {
			echoes := in.flowFields(p, l, carried)
			if add(echoes...); len(echoes) > 0 && p.Write && l.inList() && !weak(text(l.value)) {
				add(in.itemOutcomes(l)...)
			}
			add(in.ownFields(p, l, own)...)
		}
	})
	add(in.goneFields(p)...)
	if path, _ := failureIn(c.response, failureDepth(own)); path == "" {
		add(Field{Rule: NoFailure})
	} else if strings.HasSuffix(strings.ToLower(path), "errors") || strings.HasSuffix(path, "error") {
		add(Field{Path: path, Rule: Present}) // a recorded refusal is expected again
	}
	if c.Timer != Interval || own {
		add(in.shownFields(c)...)
	}
	if p.After != "" && in.flow.causeAt(c.Seq) == in.flow.causeAt(in.planOf(p.After).c.Seq) {
		p.Required = p.Required || slices.ContainsFunc(p.Response, func(f Field) bool { return f.Rule == Shown })
	}
}

func hasDataKey(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "."), func(key string) bool { return len(key) > 2 && looksLikeData(key) })
}

func failureDepth(own bool) int {
	if own {
		return 4
	}
	return 0
}

// carried is a value that a write of the flow sent or made.
type carried struct {
	value string
	key   string
	field Field // how to find it in another run
}

// carriedValues are those of the writes up to this call, which its answer may repeat.
func (in *inference) carriedValues(p *planned) []carried {
	var values []carried
	for _, write := range in.asserted {
		if !write.Write || (write != p && (write.c.EndSeq == 0 || write.c.EndSeq > p.c.Seq)) {
			continue
		}
		for _, field := range write.Request {
			if at := in.flow.stepIndex(field.Step); field.Rule == Typed && !in.flow.Steps[at].Secret {
				key := field.Path[strings.LastIndex(field.Path, ".")+1:]
				values = append(values, carried{text(write.c.request.Get(field.Path)), key, Field{Rule: Typed, Step: field.Step, Or: field.Or, Scale: field.Scale}})
			}
		}
	}
	for _, fresh := range in.fresh {
		if fresh.Assertion != p.ID && fresh.Seq < p.c.Seq {
			values = append(values, carried{fresh.Value, "", Field{Rule: From, Of: fresh.Assertion, Source: fresh.Path}})
		}
	}
	slices.Reverse(values) // the latest first
	return values
}

// flowFields ties a field to what the flow sent or made: an echo, or the new item in a list.
func (in *inference) flowFields(p *planned, l leaf, values []carried) []Field {
	value := text(l.value)
	for _, v := range values {
		field := v.field
		field.Path = l.each
		switch {
		case field.Rule == From && (value != v.value || !isIDKey(l.key) || weak(value)):
		case weak(value) && l.key != v.key:
		case sameValue(value, v.value):
			return []Field{field}
		case field.Rule == Typed && field.Scale == 0 && p.Write && len(v.value) >= 4 && !weak(v.value) && l.value.Type == gjson.String && !l.inList() && quotes(value, v.value):
			field.Rule, field.Or = Quotes, nil
			return []Field{field}
		}
	}
	if !p.Write || l.inList() {
		return nil
	}
	for _, sent := range p.Request {
		if strings.HasSuffix(sent.Path, "."+gjson.Escape(l.key)) && sent.Rule != Typed && sent.Rule != Quotes && text(p.c.request.Get(sent.Path)) == value {
			return []Field{{Path: l.path, Rule: Echo, Source: sent.Path}}
		}
	}
	return nil
}

// itemOutcomes are the states of the list's item that echoes what a write sent, such as whether a voucher applies.
func (in *inference) itemOutcomes(echo leaf) (fields []Field) {
	if item, ok := strings.CutSuffix(echo.each, gjson.Escape(echo.key)); ok {
		walk(echo.parent, 1, func(l leaf) {
			if value := text(l.value); l.path == l.key && statesOutcome(l) && !passingWords[strings.ToLower(value)] && !in.flow.isSecret(value) {
				fields = append(fields, Field{Path: item + l.path, Rule: Outcome, Value: json.RawMessage(l.value.Raw)})
			}
		})
	}
	return fields
}

// ownFields are the ids that must be there, and the fields that state the outcome.
func (in *inference) ownFields(p *planned, l leaf, own bool) []Field {
	if l.inList() {
		return nil
	}
	if slices.ContainsFunc(p.Response, func(f Field) bool { return f.Path == l.path }) {
		return nil
	}
	value := text(l.value)
	switch {
	case own && statesOutcome(l) && !in.flow.isSecret(value):
		if passingWords[strings.ToLower(value)] {
			return nil // on its way: any state but a failure will do
		}
		return []Field{{Path: l.path, Rule: Outcome, Value: json.RawMessage(l.value.Raw)}}
	case !own && l.value.Type == gjson.String && l.path == l.key && outcomeKey.MatchString(l.key) && (value == "ok" || value == "success"):
		return []Field{{Path: l.path, Rule: Outcome, Value: json.RawMessage(l.value.Raw)}}
	case l.value.IsBool(), l.path == "id" && p.c.name != "": // the latter is JSON-RPC's own
	case own && (isIDKey(l.key) || l.key == "code" && l.value.Type == gjson.String), strings.EqualFold(l.key, "id") && p.c.name == "":
		return []Field{{Path: l.path, Rule: Present}}
	case p.Write && l.value.Type == gjson.Number && l.value.Num == 1 && participle.MatchString(l.key) && !countKey.MatchString(l.key) && !incidentally.MatchString(l.key):
		return []Field{{Path: l.path, Rule: Present}} // rows affected
	case own && l.value.Type == gjson.String && !tracingKey.MatchString(l.key) && looksRandom(value) && !tellsTime(value):
		return []Field{{Path: l.path, Rule: Present}} // a code, token or link that the backend made
	}
	return nil
}

// noteFresh remembers the ids that a write's answer brought into the flow.
func (in *inference) noteFresh(p *planned) {
	note := func(value, path string) {
		if !in.sentBy(p.c, value) && !in.flow.isSecret(value) && (weak(value) || in.firstOffer(p.c, value) == nil) &&
			!slices.ContainsFunc(in.fresh, func(f Fresh) bool { return f.Value == value }) {
			in.fresh = append(in.fresh, Fresh{value, p.ID, path, p.c.EndSeq})
		}
	}
	walk(p.c.response, 1, func(l leaf) {
		if value := text(l.value); (!l.inList() || p.madeRow(l)) && value == head(value) && digitsOf(value) != "" && !hasDataKey(l.path) && !(l.path == "id" && p.c.name != "") &&
			(isIDKey(l.key) || (l.value.Type == gjson.String && looksRandom(value) && !tracingKey.MatchString(l.key) && !secretKey.MatchString(l.key) && !tellsTime(value))) {
			note(value, l.path)
		}
	})
	_, rest := SplitURL(in.flow.Origins, p.c.landing())
	for i, segment := range segmentsOf(rest) {
		if p.Redirect != nil && looksLikeID(segment) && in.flow.typedSegment(segment) < 0 {
			note(segment, redirectPath+strconv.Itoa(i))
		}
	}
}

// shownAfterPost is the echo of a write that is answered with HTML: the page then shows what was typed.
func (in *inference) shownAfterPost(p *planned) []Field {
	var fields []Field
	for _, sent := range p.Request {
		at := in.flow.stepIndex(sent.Step)
		if sent.Rule != Typed || in.flow.Steps[at].Secret {
			continue
		}
		value := p.c.request.Get(sent.Path)
		echoed := p.c.Kind == Document || strings.Contains(html.UnescapeString(p.c.body()), value.Str)
		if step := in.firstShown(p.c, value, 0); step != "" && echoed && len(value.Str) >= 4 && !weak(value.Str) {
			fields = append(fields, Field{Rule: Shown, Step: sent.Step, At: step})
		}
	}
	return fields
}
