package value

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// StatesOutcome reports whether an answer's field says, by its name or its word, how the call went. An amount never does.
func StatesOutcome(l Leaf) bool {
	key, isNamed := strings.ToLower(l.Key), OutcomeKey.MatchString(l.Key)
	switch word := l.Value.Str; {
	case Drifts(l.Path):
		return false
	case l.Value.Type == gjson.Number:
		namesCode := strings.HasSuffix(key, "code") || strings.HasSuffix(key, "status") || strings.HasSuffix(key, "state")
		isFlag := l.Value.Num <= 1 && key != "result" && key != "paid" && key != "sent"
		return isNamed && !strings.Contains(l.Value.Raw, ".") && l.Value.Num < 600 && (namesCode || isFlag)
	case l.Value.IsBool():
		return isNamed || slices.ContainsFunc(KeyWords(l.Key), IsGood)
	case (key == "code" || key == "result") && !strings.Contains(word, "_"):
		return IsGood(word) || IsFailure(word) // otherwise it may be a voucher or a text
	default:
		return IsGood(word) || (isNamed && len(word) <= 24 && IsWords(word))
	}
}

// FailureIn returns the field by which an answer states a failure. It looks through envelopes to a depth, but not
// into lists, whose items have states of their own. At depth 0 a state is taken for the data's own.
func FailureIn(doc gjson.Result, depth int) (path string, found gjson.Result) {
	if inner := Embedded(doc); inner.Exists() {
		doc = inner
	}
	if !doc.IsObject() {
		return "", found
	}
	doc.ForEach(func(key, field gjson.Result) bool {
		name := strings.ToLower(key.Str)
		namesError := name == "error" || name == "fault" || name == "errormessage" || name == "error_message"
		holdsError := namesError || strings.HasSuffix(name, "errors")
		switch off := field.Type == gjson.False || field.Raw == "0" || field.Str == "false"; {
		case Drifts(key.Str):
		case holdsError && !IsEmpty(field) && !off,
			(name == "success" || name == "ok") && off,
			depth > 0 && OutcomeKey.MatchString(key.Str) && IsFailure(field.Str):
			path, found = gjson.Escape(key.Str), field
		case depth > 1:
			if inner, within := FailureIn(field, depth-1); inner != "" {
				path, found = gjson.Escape(key.Str)+"."+inner, within
			}
		}
		return path == ""
	})
	return path, found
}

// OwnDepth is how deep the answer to the flow's own call is searched for a failure.
const OwnDepth = 4
