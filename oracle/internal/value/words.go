package value

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Every guess that rests on a name is made with one of these lists. None decides whether a value is kept.

// What a field is for, by its key.
var (
	idWords   = wordSet("id ids uuid guid sku slug ref reference number no pk")
	SecretKey = regexp.MustCompile(`(?i)token|secret|passw|passcode|csrf|xsrf|authoriz|authentic|cookie|signature|api_?key|session` +
		`|nonce|captcha|jwt|bearer|credential|^(?:auth|otp|pin|cvc|cvv|sid)$`)
	// driftWords name what moves too slowly, or with the machine, for a second run to show it.
	driftWords = wordSet("time timestamp elapsed duration latency ms ts at version revision rev build width height offset x y " +
		"seed sequence seq attempt retry cursor etag year month week date day hour port pid host server " +
		"request trace correlation span cache cached debug limit experiment")
	amountWords = wordSet("amount cents price total subtotal cost count quantity qty balance remaining points stock position index")
	// ChoiceKey names what may stand for another member of a group.
	ChoiceKey  = regexp.MustCompile(`(?i)slot|time|date|day|hour|start|end|seat|option|choice|variant|appointment|session`)
	OutcomeKey = regexp.MustCompile(`(?i)^(?:__typename|ok|success|result|outcome|code|valid|paid|sent|done|error)$` +
		`|(?:status|phase|lifecycle|succeeded|successful|decision|verdict|outcome|(?:result|status|response|return)_?code)$` +
		`|(?:^|[^a-z])sta[tg]e$|(?-i:[a-z]Sta[tg]e)$`)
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
	readWords   = wordSet("search query suggest suggestions autocomplete typeahead lookup get list find fetch load")
	changeWords = wordSet("edit update rename patch put settings profile delete remove destroy")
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
	passingWord = regexp.MustCompile(`(?i)^(?:[a-z]{3,}ing|queued|started|scheduled|in.progress)$`)
	trouble     = regexp.MustCompile(`(?i)\b(?:exception|went wrong|could ?n[o'’]t|can ?not|can['’]t` +
		`|unable to|not (?:allowed|possible|saved))\b`)
	// ErrorClass and GoodClass are how style sheets mark a message.
	ErrorClass = regexp.MustCompile(`(?i)(?:^|[\s_-])(?:errors?|errorlist|danger|invalid|negative)(?:$|[\s_-])`)
	GoodClass  = regexp.MustCompile(`(?i)success|positive|info|notice`)
	// Taken is how a backend says that a value exists already.
	Taken = regexp.MustCompile(`(?i)already|duplicate|is taken|must be unique|unique constraint|in use`)
)

// What a value is, by its look.
var (
	plainWords = regexp.MustCompile(`^\p{L}[\p{L}\p{M} _.'-]{0,39}$`)
	// CommonWord is no id: one may by chance have no digit, but it is not a word such as "new" or "error".
	CommonWord  = regexp.MustCompile(`^(?:[a-z]{1,12}|[a-z]+(?:[-_][a-z]+)+|NaN)$`)
	clockValue  = regexp.MustCompile(`^1\d{9}(?:\d{3})?(?:\.\d+)?$|\d\d:\d\d:\d\d`)
	randomRun   = regexp.MustCompile(`[0-9a-fA-F]{12}|(?:\d+[A-Za-z]+){2}\d|\.\d{5}`)
	unspeakable = regexp.MustCompile(`^[b-df-hj-np-tv-xz]+$|[b-df-hj-np-tv-xz]{5}`)
	apiVersion  = regexp.MustCompile(`^(?i:v\d[\w.]{0,6}|[a-z]+\d|\d[a-z]{2}|\d\.\d)$`)
	// serviceName is one of gRPC or Connect, such as shop.v1.CartService.
	serviceName = regexp.MustCompile(`^(?:[a-z]\w*\.)+v\d\w*\.[A-Z]\w+$`)
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// KeyWords are the words of a name such as issue[priority_id] or taxCategoryIds, in lower case.
func KeyWords(key string) []string {
	var spaced strings.Builder
	afterLower := false
	for _, r := range Head(key) {
		if afterLower && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		afterLower = unicode.IsLower(r) || unicode.IsDigit(r)
	}
	return Words(spaced.String())
}

func hasWord(name string, set map[string]bool) bool {
	return slices.ContainsFunc(KeyWords(name), func(word string) bool { return set[word] })
}

// IsIDKey reports whether a field by this name holds a record's id.
func IsIDKey(key string) bool {
	words := KeyWords(key)
	return len(words) > 0 && idWords[words[len(words)-1]] && !SecretKey.MatchString(key)
}

// Noun is what a name is about: "order" for orderId, data-order and orders. For a bare id it is empty.
func Noun(name string) string {
	for _, word := range slices.Backward(KeyWords(name)) {
		if !idWords[word] && word != "data" && !HasDigit(word) {
			if stem, plural := strings.CutSuffix(word, "ies"); plural {
				return stem + "y"
			}
			return strings.TrimRight(word, "es")
		}
	}
	return ""
}

// Drifts reports whether a key names a clock, a version, a size or a trace.
func Drifts(key string) bool { return hasWord(key, driftWords) }

// IsAmountKey reports whether a key names a sum of money or a count.
func IsAmountKey(key string) bool {
	return hasWord(key, amountWords) || strings.HasSuffix(key, "count")
}

// NamesRead reports whether an operation's verb is one that only asks. In list.delete, the verb comes last.
func NamesRead(name string) bool {
	words := KeyWords(name[strings.LastIndexAny(name, "./:=")+1:])
	if len(words) > 1 && len(words[0]) <= 3 && !readWords[words[0]] { // a prefix, as in wp_get_posts
		words = words[1:]
	}
	isCompound := slices.Contains(words, "or") || slices.Contains(words, "and") || NamesChange(name)
	return len(words) > 0 && !isCompound && (readWords[words[0]] || words[len(words)-1] == "query")
}

// NamesChange reports whether an operation is named as one that changes or removes what exists.
func NamesChange(name string) bool { return hasWord(name, changeWords) }

// NamesTouch reports whether a column is named as the time of a row's last change or use, which says nothing of what was done.
func NamesTouch(name string) bool {
	return slices.ContainsFunc(KeyWords(name), func(word string) bool { return word == "last" || word == "updated" || word == "modified" })
}

// IsGood reports whether a word says that all went well.
func IsGood(word string) bool { return goodWords[strings.ToLower(Head(word))] }

// IsFailure reports whether a word says that it did not.
func IsFailure(word string) bool { return failureWords[strings.ToLower(Head(word))] }

// IsPassing reports whether a word is a state on the way to another.
func IsPassing(word string) bool { return passingWord.MatchString(Head(word)) }

// TellsFailure reports whether a sentence, or a name of several words, says that something failed.
func TellsFailure(text string) bool {
	return trouble.MatchString(Head(text)) || slices.ContainsFunc(Words(Head(text)), IsFailure)
}

// IsWords reports whether a value is a word or a short phrase.
func IsWords(text string) bool { return plainWords.MatchString(Head(text)) && !LooksRandom(text) }

// IsSpeakable reports whether each word of a name has vowels enough, as few that are drawn by chance do.
func IsSpeakable(name string) bool {
	return !slices.ContainsFunc(KeyWords(name), unspeakable.MatchString)
}

// TellsTime reports whether a value is a time of day to the second.
func TellsTime(text string) bool { return clockValue.MatchString(Head(text)) }

// LooksRandom reports whether a value looks drawn by chance.
func LooksRandom(text string) bool {
	if len(text) < 8 || strings.Contains(text, " ") || serviceName.MatchString(Head(text)) {
		return false
	}
	text = Head(text)
	return (len(text) >= 16 && HasDigit(text) && !strings.ContainsAny(text, "/@:")) || randomRun.MatchString(text) || hasJumble(text)
}

// hasJumble reports whether a text has a long run of mixed characters that is made of no words, as an id that drew no digit is.
// In words, the letters that most languages use most outnumber the capitals, digits and rare letters. In a draw they do not.
func hasJumble(text string) bool {
	endsRun := func(r rune) bool { return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r)) }
	for run := range strings.FieldsFuncSeq(text, endsRun) {
		humps, oddity := 0, 0
		for i, r := range run {
			if !unicode.IsLower(r) {
				oddity++
				if i > 0 && unicode.IsLower(rune(run[i-1])) {
					humps++
				}
			}
			if strings.ContainsRune("jkqvwxyz", unicode.ToLower(r)) {
				oddity++
			} else if strings.ContainsRune("aeinorst", unicode.ToLower(r)) {
				oddity--
			}
		}
		if len(run) >= 12 && humps >= 2 && oddity >= 2 {
			return true
		}
	}
	return false
}

// LooksLikeID reports whether a path segment names a record.
func LooksLikeID(segment string) bool {
	return LooksRandom(segment) || (HasDigit(segment) && !apiVersion.MatchString(segment) && !serviceName.MatchString(segment))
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

// Masked is a path without its indexes and such keys.
func Masked(path string) string {
	keys := strings.Split(path, ".")
	for i, key := range keys {
		if LooksLikeData(key) {
			keys[i] = "#"
		}
	}
	return strings.Join(keys, ".")
}
