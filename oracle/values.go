package oracle

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// How much of a list, and of an object, is read for its shape and fields.
const (
	maxItems = 200
	maxKeys  = 1000
)

// leaf is a scalar in a JSON document.
type leaf struct {
	path   string // with indexes: items.0.id
	each   string // with # for each index: items.#.id
	key    string // the nearest object key
	value  gjson.Result
	parent gjson.Result
}

func (l leaf) inList() bool { return l.path != l.each }

// walk visits the scalars of a document, and up to most items of each list.
func walk(doc gjson.Result, most int, visit func(leaf)) {
	var descend func(at leaf, depth int)
	descend = func(at leaf, depth int) {
		if at.value.Type != gjson.JSON {
			visit(at)
			return
		}
		if depth > maxDepth {
			return
		}
		isList, index := at.value.IsArray(), 0
		at.value.ForEach(func(key, value gjson.Result) bool {
			child := leaf{key: at.key, value: value, parent: at.value}
			if isList {
				child.path, child.each = joinPath(at.path, strconv.Itoa(index)), joinPath(at.each, "#")
			} else {
				escaped := gjson.Escape(key.Str)
				child.key, child.path, child.each = key.Str, joinPath(at.path, escaped), joinPath(at.each, escaped)
			}
			descend(child, depth+1)
			index++
			return index < most || (!isList && index < maxKeys)
		})
	}
	if doc.Exists() {
		descend(leaf{value: doc}, 0)
	}
}

func joinPath(parent, child string) string {
	if parent == "" {
		return child
	}
	return parent + "." + child
}

// valuesAt returns the scalars at a path: one, or with # those of all items.
func valuesAt(doc gjson.Result, path string) []gjson.Result {
	var found []gjson.Result
	var collect func(gjson.Result)
	collect = func(value gjson.Result) {
		if !value.IsArray() {
			found = append(found, value)
			return
		}
		value.ForEach(func(_, item gjson.Result) bool { collect(item); return true })
	}
	// A path that ends in # would give the list's length.
	for strings.HasSuffix(path, "#") && !strings.HasSuffix(path, `\#`) {
		path = strings.TrimSuffix(strings.TrimSuffix(path, "#"), ".")
	}
	if path != "" {
		doc = doc.Get(path)
	}
	if doc.Exists() {
		collect(doc)
	}
	return found
}

func isEmpty(value gjson.Result) bool {
	switch value.Type {
	case gjson.Null:
		return true
	case gjson.String:
		return slices.Contains([]string{"", "undefined", "null", "NaN"}, strings.TrimSpace(value.Str))
	case gjson.JSON:
		empty := true
		value.ForEach(func(_, _ gjson.Result) bool { empty = false; return false })
		return empty
	}
	return false
}

// text is a scalar as a person would write it. Long numbers keep their digits.
func text(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.String()
}

// sameValue allows for what pages do to a value on its way: case, spacing, a number's form, a mask's punctuation.
func sameValue(a, b string) bool {
	if a == b {
		return true
	}
	if len(a) > 2*len(b)+8 || len(b) > 2*len(a)+8 {
		return false
	}
	if strings.EqualFold(strings.Join(strings.Fields(a), " "), strings.Join(strings.Fields(b), " ")) {
		return true
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if errX == nil && errY == nil {
		return x == y && math.Abs(x) < 1e15
	}
	digits := digitsOf(a)
	return len(digits) >= 7 && digits == digitsOf(b) && !strings.ContainsFunc(a+b, unicode.IsLetter)
}

// sameAmount reports whether a whole number is a written amount, multiplied by scale.
func sameAmount(written, scaled string, scale int) bool {
	want, err := strconv.ParseInt(scaled, 10, 64)
	return err == nil && want != 0 && writtenNumber.FindString(written) == written && slices.ContainsFunc(readings(written), func(reading string) bool {
		amount, err := strconv.ParseFloat(reading, 64)
		return err == nil && math.Round(amount*float64(scale)) == float64(want)
	})
}

var wrappedKey = regexp.MustCompile(`^(?:\w+\('?([^')]+)'?\)|eq\.(.+)|([\w-]*\d[\w-]*)[:.][a-zA-Z]+|/[\w/-]*/([\w-]*\d[\w-]*)/?)$`)

// keyIn unwraps the id in Orders('7'), eq.7, 7:approve, 7.json or /api/orders/7.
func keyIn(value string) string {
	if found := wrappedKey.FindStringSubmatch(head(value)); found != nil && found[0] == value {
		return cmp.Or(found[1:]...)
	}
	return value
}

func digitsOf(value string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return r
		}
		return -1
	}, value)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func slug(value string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return !isWordRune(r) }), "-")
}

// weak reports whether a value is so common that finding it somewhere proves nothing.
func weak(value string) bool {
	return len(value) < 3 || value == "true" || value == "false" || (len(value) < 4 && digitsOf(value) == value)
}

// containsToken reports whether token stands in text as a whole word or number.
func containsToken(text, token string) bool {
	isWordByte := func(b byte) bool { return b < 0x80 && isWordRune(rune(b)) }
	for from := 0; token != ""; {
		at := strings.Index(text[from:], token)
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(token)
		if (start == 0 || !isWordByte(text[start-1]) || !isWordByte(token[0])) && (end == len(text) || !isWordByte(text[end]) || !isWordByte(text[end-1])) {
			return true
		}
		from = start + 1
	}
	return false
}

var (
	idKey      = regexp.MustCompile(`(?:^|[_\-\[. ])(?i:ids?|uuid|guid|sku|slug|ref|reference|number|no|pk)\]?$|[a-z0-9](?:Ids?|IDs?|Uuid|UUID|Guid|Sku|Slug|Ref|Reference|Number|No)$`)
	handleKey  = regexp.MustCompile(`(?i)(?:code|key|handle|hash|link)$`)
	tracingKey = regexp.MustCompile(`(?i)request|trace|correlation|span|session|visitor|device|client|anonymous|idempot|nonce|mutation`)
	secretKey  = regexp.MustCompile(`(?i)token|secret|passw|passcode|csrf|xsrf|authoriz|authentic|cookie|signature|api_?key|session|nonce|captcha|jwt|bearer|credential|^(?:auth|otp|pin|cvc|cvv|sid)$`)
	measureKey = regexp.MustCompile(`(?i)time|elapsed|duration|stamp|latency|version|revision|build|price|total|cost|width|height|offset|random|rand$|seed|sequence|attempt|cursor|etag|(?:^|_)(?:ms|ts|at|t|v|x|y|seq|rev|_)$|(?-i:[a-z](?:Ms|At))$`)
	dateValue  = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
	clockValue = regexp.MustCompile(`^1\d{9}(?:\d{3})?(?:\.\d+)?$|\d\d:\d\d:\d\d`)
	uuidValue  = regexp.MustCompile(`^[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
	randomRun  = regexp.MustCompile(`[0-9a-fA-F]{12}|(?:\d+[A-Za-z]+){2}\d|(?:[a-z]{1,2}[A-Z]{1,2}){4}|\.\d{5}`)
	plainWords = regexp.MustCompile(`^[\p{L}][\p{L} _.'-]{0,39}$`)
	apiVersion = regexp.MustCompile(`^(?i:v\d[\w.]{0,6}|[a-z]+\d|\d[a-z]{2}|\d\.\d)$`)
)

// IsCredentialName reports whether a field or header by this name holds a token or a password.
func IsCredentialName(name string) bool { return secretKey.MatchString(name) }

func isIDKey(key string) bool {
	return idKey.MatchString(key) && !tracingKey.MatchString(key) && !secretKey.MatchString(key)
}

// head is as much of a value as its look is judged by. Patterns are slow, and a value may be a whole file.
func head(value string) string { return value[:min(len(value), 256)] }

func tellsTime(value string) bool { return clockValue.MatchString(head(value)) }

func looksRandom(value string) bool {
	if strings.Contains(value, " ") {
		return false
	}
	value = head(value)
	return len(value) >= 8 && (uuidValue.MatchString(value) || randomRun.MatchString(value) ||
		(len(value) >= 16 && digitsOf(value) != "" && !strings.ContainsAny(value, "/@:")))
}

// looksLikeID reports whether a path segment names a record.
func looksLikeID(segment string) bool {
	return looksRandom(segment) || (digitsOf(segment) != "" && !apiVersion.MatchString(segment))
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	outcomeKey   = regexp.MustCompile(`(?i)^(?:__typename|ok|success|result|outcome|code|valid|paid|sent|done|error)$|(?:status|state|stage|phase|lifecycle|succeeded|successful|decision|verdict|outcome|(?:result|status|response|return)_?code)$`)
	grantKey     = regexp.MustCompile(`(?i)(?:applicable|eligible|valid)$`)
	participle   = regexp.MustCompile(`(?i)(?:[a-z]{3}ed|count|rows)$`)
	incidentally = regexp.MustCompile(`(?i)cache|compress|truncat|elapsed|deprecat|sampled|speed|seed|feed|retr|view`)
	diagnostic   = regexp.MustCompile(`(?i)cache|debug|diagnos|rate_?limit|experiment`)
	goodWords    = wordSet("ok success successful succeeded paid confirmed approved accepted completed complete done created saved sent issued booked captured authorized authorised settled submitted updated deleted")
	failureWords = wordSet("error fail failed failure declined rejected denied refused invalid unauthorized forbidden aborted expired timeout")
	passingWords = wordSet("queued pending running processing progressing working started waiting scheduled in_progress in-progress building preparing")
)

// statesOutcome reports whether a response's field says how the call went.
func statesOutcome(l leaf) bool {
	if diagnostic.MatchString(l.path) {
		return false
	}
	switch l.value.Type {
	case gjson.String:
		word := strings.ToLower(head(l.value.Str))
		if key := strings.ToLower(l.key); (key == "code" || key == "result") && !strings.Contains(word, "_") {
			return goodWords[word] || failureWords[word] // otherwise it may be a voucher or a text
		}
		return goodWords[word] || (outcomeKey.MatchString(l.key) && len(word) <= 24 && plainWords.MatchString(word))
	case gjson.True:
		return outcomeKey.MatchString(l.key) || grantKey.MatchString(l.key) || (participle.MatchString(l.key) && !incidentally.MatchString(l.key))
	case gjson.False:
		return outcomeKey.MatchString(l.key)
	case gjson.Number:
		return outcomeKey.MatchString(l.key) && l.value.Num < 600 && !strings.EqualFold(l.key, "result")
	}
	return false
}

// failureIn returns the field by which a response states a failure. It looks through envelopes, but
// not into lists, whose items have states of their own; and for a read only at the top, for the same reason.
func failureIn(doc gjson.Result, depth int) (path string, value gjson.Result) {
	if !doc.IsObject() {
		return "", value
	}
	doc.ForEach(func(key, field gjson.Result) bool {
		name := strings.ToLower(key.Str)
		switch {
		case diagnostic.MatchString(name):
		case (name == "error" || strings.HasSuffix(name, "errors") || name == "errormessage" || name == "error_message") &&
			!isEmpty(field) && field.Type != gjson.False && field.Raw != "0",
			(name == "success" || name == "ok") && field.Type == gjson.False,
			depth > 0 && outcomeKey.MatchString(name) && failureWords[strings.ToLower(field.Str)]:
			path, value = gjson.Escape(key.Str), field
		case depth > 1:
			if inner, found := failureIn(field, depth-1); inner != "" {
				path, value = gjson.Escape(key.Str)+"."+inner, found
			}
		}
		return path == ""
	})
	return path, value
}

// brief is a value as a finding quotes it.
func brief(value gjson.Result) string {
	if !value.Exists() {
		return "nothing"
	}
	if runes := []rune(value.Raw[:min(len(value.Raw), 1000)]); len(runes) > 160 {
		return string(runes[:160]) + "…"
	}
	return value.Raw
}
