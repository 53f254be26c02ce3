package value

import (
	"strings"

	"github.com/tidwall/gjson"
)

// StatesOutcome reports whether an answer's field says how the call went: a word, a boolean or a code, never an amount.
func StatesOutcome(l Leaf) bool {
	if diagnostic.MatchString(l.Path) {
		return false
	}
	key := strings.ToLower(l.Key)
	switch l.Value.Type {
	case gjson.String:
		word := Head(l.Value.Str)
		if (key == "code" || key == "result") && !strings.Contains(word, "_") {
			return IsGood(word) || IsFailure(word) // otherwise it may be a voucher or a text
		}
		return IsGood(word) || (OutcomeKey.MatchString(l.Key) && len(word) <= 24 && PlainWords.MatchString(word))
	case gjson.True:
		return OutcomeKey.MatchString(l.Key) || grantKey.MatchString(key) || (Participle.MatchString(key) && !Incidental.MatchString(key))
	case gjson.False:
		return OutcomeKey.MatchString(l.Key)
	case gjson.Number:
		isCode := Digits(l.Value.Raw) == strings.TrimPrefix(l.Value.Raw, "-") && l.Value.Num < 600
		namesCode := strings.HasSuffix(key, "code") || strings.HasSuffix(key, "status") || strings.HasSuffix(key, "state")
		isFlag := l.Value.Num <= 1 && key != "result" && key != "paid" && key != "sent"
		return isCode && OutcomeKey.MatchString(l.Key) && (namesCode || isFlag)
	default:
		return false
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
		case diagnostic.MatchString(name):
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
