package value

import (
	"regexp"
	"slices"
	"strings"
)

// Every guess that rests on a name is made with one of these lists.

// What a field is for, by its key.
var (
	idKey = regexp.MustCompile(`(?:^|[_\-\[. ])(?i:ids?|uuid|guid|sku|slug|ref|reference|number|no|pk)\]?$` +
		`|[a-z0-9](?:Ids?|IDs?|Uuid|UUID|Guid|Sku|Slug|Ref|Reference|Number|No)$`)
	HandleKey  = regexp.MustCompile(`(?i)(?:code|key|handle|hash|link)$`)
	TracingKey = regexp.MustCompile(`(?i)request|trace|correlation|span|session|visitor|device|client|anonymous|idempot|nonce|mutation`)
	SecretKey  = regexp.MustCompile(`(?i)token|secret|passw|passcode|csrf|xsrf|authoriz|authentic|cookie|signature|api_?key|session` +
		`|nonce|captcha|jwt|bearer|credential|^(?:auth|otp|pin|cvc|cvv|sid)$`)
	// DriftKey names what moves too slowly, or with the machine, for a second run to show it.
	DriftKey = regexp.MustCompile(`(?i)time|elapsed|duration|stamp|latency|version|revision|build|width|height|offset|random|rand$|seed` +
		`|sequence|attempt|cursor|etag|(?:^|_)(?:ms|ts|at|t|v|x|y|seq|rev|_)$|(?-i:[a-z](?:Ms|At))$`)
	CalendarKey = regexp.MustCompile(`(?i)year|month|week|date|(?:^|_)(?:day|hour|port|pid)$`)
	PriceKey    = regexp.MustCompile(`(?i)price|total|cost`)
	MoneyKey    = regexp.MustCompile(`(?i)amount|cents|minor|price|total|cost`)
	CountKey    = regexp.MustCompile(`(?i)count|total|quantity|qty|balance|remaining|points|stock|amount|price|position`)
	ChoiceKey   = regexp.MustCompile(`(?i)slot|time|date|day|hour|start|end|seat|option|choice|variant|appointment|session`)
	Participle  = regexp.MustCompile(`(?i)(?:[a-z]{3}ed|count|rows)$`)
	Incidental  = regexp.MustCompile(`(?i)cache|compress|truncat|elapsed|deprecat|sampled|speed|seed|feed|retr|view`)
	OutcomeKey  = regexp.MustCompile(`(?i)^(?:__typename|ok|success|result|outcome|code|valid|paid|sent|done|error)$` +
		`|(?:status|phase|lifecycle|succeeded|successful|decision|verdict|outcome|(?:result|status|response|return)_?code)$` +
		`|(?:^|[^a-z])sta[tg]e$|(?-i:[a-z]Sta[tg]e)$`)
	ConfirmKey = regexp.MustCompile(`(?i)confirm|review|^(?:sure|step|stage)$`)
	grantKey   = regexp.MustCompile(`(?i)(?:applicable|eligible|valid)$`)
	diagnostic = regexp.MustCompile(`(?i)cache|debug|diagnos|rate_?limit|experiment`)
)

// The keys by which a request names its operation, a message or an event its kind, and a reply its message.
var (
	OperationKeys = strings.Fields("action _action op operation cmd command task do method intent route rest_route")
	KindKeys      = strings.Fields("type event action op cmd command method kind msg header.msg_type object")
	ReferenceKeys = strings.Fields("replyTo reply_to inReplyTo parent_header.msg_id header.msg_id ref requestId request_id reqId " +
		"correlationId msgId msg_id messageId ack id")
)

// What an operation does, by its name.
var (
	ReadSegment = regexp.MustCompile(`^_?(?:search|query|suggest|suggestions|autocomplete|typeahead|lookup|preview|validate)$` +
		`|(?:^|\.)(?:[gG]et|[lL]ist|[fF]ind|[sS]earch)[A-Z]`)
	writeVerb = regexp.MustCompile(`(?:[_-](?:add|create|save|update|modify|assign|delete|remove)|(?:And|Or)[A-Z][a-z]+)(?:$|[A-Z_-])`)
	readVerb  = regexp.MustCompile(`(?:^|^[a-z]{2,3}_)` +
		`(?:(?i:search|query|suggest|suggestions|autocomplete|typeahead|lookup|preview|validate)$` +
		`|(?:[gG]et|[lL]ist|[fF]ind|[fF]etch|[sS]earch|[lL]oad)(?:$|[A-Z_.:-]))`)
	DeleteVerb = regexp.MustCompile(`(?i)delete|remove|destroy`)
	UpdateVerb = regexp.MustCompile(`(?i)edit|update|rename|patch|put\b|settings|profile`)
	// Chatter names the messages and events that keep a connection alive, or say who is there.
	Chatter = regexp.MustCompile(`(?i)(?:^|[^a-z])(?:ping|pong|heartbeat|keep.?alive|presence|typing|cursor)(?:$|[^a-z])` +
		`|^(?:un)?subscribe$`)
)

// What an answer says.
var (
	goodWords = wordSet("ok success successful succeeded paid confirmed approved accepted completed complete done created saved sent " +
		"issued booked captured authorized authorised settled submitted updated deleted")
	failureWords = wordSet("error fail failed failure declined rejected denied refused invalid unauthorized " +
		"forbidden aborted expired timeout")
	passingWords = wordSet("queued pending running processing progressing working started waiting scheduled in_progress in-progress " +
		"building preparing")
	trouble = regexp.MustCompile(`(?i)\b(?:exception|went wrong|could ?n[o'’]t|can ?not|can['’]t` +
		`|unable to|not (?:allowed|possible|saved))\b`)
	// ErrorClass and GoodClass are how style sheets mark a message.
	ErrorClass = regexp.MustCompile(`(?i)(?:^|[\s_-])(?:errors?|errorlist|danger|invalid|negative)(?:$|[\s_-])`)
	GoodClass  = regexp.MustCompile(`(?i)success|positive|info|notice`)
	// Taken is how a backend says that a value exists already.
	Taken = regexp.MustCompile(`(?i)already|duplicate|is taken|must be unique|unique constraint|in use`)
)

// What a value is, by its look.
var (
	DateValue  = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
	PlainWords = regexp.MustCompile(`^[\p{L}][\p{L} _.'-]{0,39}$`)
	// CommonWord is no id: one may by chance have no digit, but it is not a word such as "new" or "error".
	CommonWord = regexp.MustCompile(`^(?:[a-z]{1,12}|[a-z]+(?:[-_][a-z]+)+|NaN)$`)
	clockValue = regexp.MustCompile(`^1\d{9}(?:\d{3})?(?:\.\d+)?$|\d\d:\d\d:\d\d`)
	uuidValue  = regexp.MustCompile(`^[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
	randomRun  = regexp.MustCompile(`[0-9a-fA-F]{12}|(?:\d+[A-Za-z]+){2}\d|(?:[a-z]{1,2}[A-Z]{1,2}){4}|\.\d{5}`)
	apiVersion = regexp.MustCompile(`^(?i:v\d[\w.]{0,6}|[a-z]+\d|\d[a-z]{2}|\d\.\d)$`)
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// IsGood reports whether a word says that all went well.
func IsGood(word string) bool { return goodWords[strings.ToLower(Head(word))] }

// IsFailure reports whether a word says that it did not.
func IsFailure(word string) bool { return failureWords[strings.ToLower(Head(word))] }

// IsPassing reports whether a word is a state on the way to another.
func IsPassing(word string) bool { return passingWords[strings.ToLower(Head(word))] }

// TellsFailure reports whether a sentence, or a name of several words, says that something failed.
func TellsFailure(text string) bool {
	return trouble.MatchString(Head(text)) || slices.ContainsFunc(Words(Head(text)), IsFailure)
}

// NamesRead reports whether an operation is named as one that only asks. In list.delete, the verb comes last.
func NamesRead(name string) bool {
	verb := name[strings.LastIndexAny(name, "./:")+1:]
	return readVerb.MatchString(verb) && !writeVerb.MatchString(verb)
}

// IsIDKey reports whether a field by this name holds a record's id.
func IsIDKey(key string) bool {
	return idKey.MatchString(key) && !TracingKey.MatchString(key) && !SecretKey.MatchString(key)
}

// TellsTime reports whether a value is a time of day to the second.
func TellsTime(text string) bool { return clockValue.MatchString(Head(text)) }

// LooksRandom reports whether a value looks drawn by chance.
func LooksRandom(text string) bool {
	if len(text) < 8 || strings.Contains(text, " ") {
		return false
	}
	text = Head(text)
	longCode := len(text) >= 16 && HasDigit(text) && !strings.ContainsAny(text, "/@:")
	return longCode || uuidValue.MatchString(text) || randomRun.MatchString(text)
}

// LooksLikeID reports whether a path segment names a record.
func LooksLikeID(segment string) bool {
	return LooksRandom(segment) || (HasDigit(segment) && !apiVersion.MatchString(segment))
}

// LooksLikeData reports whether a key is an id, date or address of a map, not the name of a field.
func LooksLikeData(key string) bool {
	isAddress := strings.Contains(key, "@") && strings.Contains(key, ".")
	return isAddress || LooksRandom(key) || len(Digits(key)) >= 3 || Digits(key) == key
}

// HasDataKey reports whether a path leads through such a key.
func HasDataKey(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "."), func(key string) bool { return len(key) > 2 && LooksLikeData(key) })
}
