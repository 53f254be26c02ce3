package check

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/index"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// A request keeps so many checks, those with a source in the flow first, and literals up to so long.
const (
	maxChecks  = 200
	maxLiteral = 200
)

// InferRequest gives an assertion the checks of its request. A read may ask for anything, unless that is the run's own record.
func (c Call) InferRequest() {
	template, plain := call.TemplateSegments(c.Operation.Path), 0
	makers := c.Index.Makers(c.Call)
	c.Call.WalkSent(func(l value.Leaf) {
		u, segment := index.Use{Leaf: l, Call: c.Call}, call.SegmentIndex(l.Path)
		isAddress := !strings.HasPrefix(l.Path, call.InBody)
		switch {
		case value.IsEmpty(l.Value), segment >= 0 && template[segment] != call.AnyID, isAddress && c.Call.Frame != nil:
		case !c.Write && (len(makers) == 0 || !u.IsID()):
		case c.Index.IsSecret(l.Path) || !c.Call.Sent(l.Path).Exists() || plain > 10*maxChecks:
			c.Partial = c.Write
		default:
			for _, check := range c.explain(u) {
				isOfFlow := check.Strength == model.Required && check.Value == nil
				if !isOfFlow {
					plain++
				}
				if check.NamesOwn() || (c.Write && (isOfFlow || plain <= maxChecks)) {
					c.Request = append(c.Request, check)
				}
			}
			c.Partial = c.Partial || (c.Write && plain > maxChecks)
		}
	})
}

// WatchRequest gives a read the checks that a write would have, for the guard alone.
func (c Call) WatchRequest() {
	write := Call{c.Index, &model.Assertion{Operation: c.Operation, Write: true}, c.Call}
	write.InferRequest()
	for _, check := range write.Request {
		if check.Strength != model.Free && !check.NamesOwn() {
			check.Strength = model.Watched
			c.Request = append(c.Request, check)
		}
	}
	c.Guarded = true
}

// explain makes the check of one value. A text that holds what several steps typed gets one for each.
func (c Call) explain(u index.Use) (checks []model.Check) {
	check := model.Check{Path: u.Path}
	check.Why = plumbing(u)
	if check.Why != "" {
		check.Strength = model.Free
		return []model.Check{check}
	}
	all := c.Index.Explain(u)
	if call.SegmentIndex(u.Path) >= 0 && len(c.Index.Makers(u.Call)) < 2 && value.HasToken(c.Index.PageBefore(u.Call), u.Text()) {
		// The person saw which record this is, and the flow did not make it: another page's id is another record.
		all = slices.DeleteFunc(all, func(e index.Explanation) bool { return e.Step == "" && e.By == "" })
	}
	isSure := len(all) > 0 && all[0].Sure
	for _, e := range all {
		if e.Typed() && e.Form == model.Contained && !isSure {
			checks = slices.Insert(checks, 0, model.Check{Path: u.Path, Sources: []model.Source{e.Source}})
		}
		check.Sources = append(check.Sources, e.Source)
	}
	text := u.Text()
	isKept := len(text) <= maxLiteral && !c.Index.IsSecret(text) && u.Key != codec.BinaryText
	switch {
	case checks != nil:
		return checks
	case isSure && all[0].Typed():
	case value.SecretKey.MatchString(u.Key) && (!isKept || !value.IsWords(text)) && !u.Value.IsBool() && !value.Weak(text):
		check = model.Check{Path: u.Path, Strength: model.Free, Why: "a credential"}
	case isSure && all[0].Of != "" && (all[0].Names || all[0].Agrees || all[0].By != "") && !value.Drifts(u.Key) && !value.TellsTime(text):
	case isSure && all[0].Of != "", len(all) > 0 && (!isKept || c.isClock(text)):
		check.Strength = model.Watched
	case !isKept:
		check.Strength, check.Why = model.Free, "too long, or secret"
	case c.isClock(text):
		check.Strength, check.Why = model.Free, "a clock"
	case len(all) == 0 && c.isMadeUp(u):
		check.Strength, check.Why = model.Free, "random"
	case len(all) == 0 && c.mayBeStreamed(u):
		check.Strength, check.Why = model.Free, "a stream's words"
	default:
		check.Value, check.Moves = c.literal(u.Leaf), isSure
		if !c.isMeant(u, all) {
			check.Strength, check.Given = model.Watched, c.given()
		}
	}
	return []model.Check{check}
}

// isMadeUp reports whether the page drew a value that nothing gave it: it looks so, or is the id of the record that was typed.
func (c Call) isMadeUp(u index.Use) bool {
	text := u.Text()
	isTypedBeside := func(l value.Leaf) bool {
		return strings.TrimSuffix(l.Path, l.Key) == strings.TrimSuffix(u.Path, u.Key) && value.Telling(l.Text()) &&
			len(c.Index.Entered(index.Use{Leaf: l, Call: u.Call})) > 0
	}
	namesNew := value.IsIDKey(u.Key) && value.Noun(u.Key) == "" && !value.Weak(text) && u.Call.Sends(isTypedBeside)
	return (namesNew || value.LooksRandom(c.Index.Portable(text))) && !value.IsDate(text) && !c.Index.Offered(u.Call, text)
}

// mayBeStreamed reports whether prose that the page does not hold may have come, piece by piece, in the answer to an action.
// A chat sends such replies back with its next message.
func (c Call) mayBeStreamed(u index.Use) bool {
	ix, text := c.Index, u.Text()
	answersAction := func(earlier *call.Call) bool { return earlier.Streamed && ix.Cause(earlier).Deed != model.Loads }
	return strings.Contains(text, " ") && slices.ContainsFunc(ix.Calls[:ix.First(u.Call.Seq)], answersAction) && !ix.InPage(u.Call, text)
}

func (c Call) literal(l value.Leaf) json.RawMessage {
	if portable := c.Index.Portable(l.Value.Str); portable != l.Value.Str {
		return value.Literal(portable)
	}
	return json.RawMessage(l.Value.Raw)
}

// plumbing says why a value is none of the flow's, if a framework or a protocol adds it for itself.
func plumbing(u index.Use) string {
	text := u.Text()
	isReference := len(text) > 2 && len(text) < 7 && text[0] == '$' && text[1] >= '@' && text[1] <= 'Z'
	isNumbering := u.Call.Frame != nil && u.Path == "body.id" && text == u.Call.Frame.Ref && value.Weak(text)
	if isReference || isNumbering || strings.Contains(u.Path, "$ACTION_") || strings.HasPrefix(u.Key, "$$") {
		return "a framework's own"
	}
	return ""
}

// isClock tells the time of the call from that of an appointment.
func (c Call) isClock(text string) bool {
	day, isDate := value.DateOf(text)
	moment, err := time.Parse(time.RFC3339, text)
	if err == nil && moment.Second() == 0 && moment.Nanosecond() == 0 {
		return moment.Sub(c.Call.At).Abs() < 2*time.Minute
	}
	return value.TellsTime(text) && (!isDate || day.Sub(c.Call.At).Abs() < 48*time.Hour || !strings.Contains(text, ":00"))
}

// isMeant reports whether one recording shows that a value is part of what the flow does, and not of how the page happened to be.
func (c Call) isMeant(u index.Use, all []index.Explanation) bool {
	text := u.Text()
	isPersons := func(e index.Explanation) bool {
		isTelling := !value.Weak(text) || e.Agrees || (e.Via == model.Chosen && c.Index.Cause(u.Call).ID == e.Step)
		return e.Step != "" && isTelling
	}
	isEvident := func(e index.Explanation) bool { return e.Sure || e.Via == model.OnPage }
	switch {
	case slices.ContainsFunc(all, isPersons):
		return true
	case value.Drifts(u.Key) || value.SecretKey.MatchString(u.Key):
		return false
	case u.Value.IsBool() || text == "on" || slices.ContainsFunc(all, isEvident) || u.Key == "qty" || u.Key == "quantity":
		return true
	case call.SegmentIndex(u.Path) >= 0:
		return true
	case value.IsWords(text): // one that a backend dealt, as a variant, may be another next time
		return c.Index.InPage(u.Call, text)
	}
	isKnown := len(all) > 0 || len(c.Index.Makers(u.Call)) < 2 || (!value.Weak(text) && c.Index.Offered(u.Call, text))
	return u.IsID() && text != "0" && isKnown
}
