package fingerprint

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

// words splits text into lower-case words. Text without any, such as "+", is one word.
func words(text string) []string {
	lower := strings.ToLower(text)
	if found := strings.FieldsFunc(lower, func(r rune) bool { return !isWordRune(r) }); len(found) > 0 {
		return found
	}
	return strings.Fields(lower)
}

// fold drops case and spacing, and the marks that only decorate a label. Signs stay: "C++" is not "C#".
func fold(text string) string {
	return strings.Join(words(signs.Replace(text)), " ")
}

var signs = strings.NewReplacer("+", " plus ", "−", " minus ", "c#", "csharp", "C#", "csharp")

// shape is the folded text with every number masked: what look-alikes have in common.
func shape(text string) string {
	if !hasDigit(text) {
		return fold(text)
	}
	return fold(number.ReplaceAllString(text, " 0 "))
}

const (
	months = `(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?` +
		`|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\b\.?`
	// A price, a count in brackets and an age are known by their notation.
	sure = `\p{Sc}\s?\d[\d.,]*|\d[\d.,]*\s?(?:\p{Sc}|(?:usd|eur|gbp|chf|kr)\b)|\(\d+\+?\)|\b(?:\d+|an?)\s?[a-z]+ ago\b|\bjust now\b`
	// Among other words, a size or a count may be part of a name: "Plan 10 GB", "Python 3.11", "221 Kings Road".
	unsure = `\d[\d.,]*\s?(?:%|[kmg]i?b\b)|\b\d+[.,]\d\d\b` +
		`|\b\d[\d,]*(?-i: (?:left|in stock|available|new|unread|open|remaining|item|[a-z]{3,}s)\b)+`
)

var (
	number = regexp.MustCompile(`\d+(?:[.,:]\d+)*`)
	// amounts change while the thing that they describe stays the same.
	amounts     = regexp.MustCompile(`(?i)` + sure + `|` + unsure)
	sureAmounts = regexp.MustCompile(`(?i)` + sure)
	loneAmount  = regexp.MustCompile(`(?i)^\PL*(?:` + unsure + `)\PL*$`)
	// moments captures the capital that makes a name of a day and a month, as in "12 May Street".
	moments = regexp.MustCompile(`(?i)\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?|\b\d{1,2}[/.]\d{1,2}[/.]\d{2,4}\b` +
		`|\b\d{1,2}:\d\d(?::\d\d)?(?:\s?[ap]m)?` +
		`|\b\d{1,2} ` + months + `(?: \d{4}|(?-i:( \p{Lu})))?|\b` + months + ` \d{1,2}\b(?:,? \d{4})?`)
	separators = regexp.MustCompile(`\s[-–—·•|/]\s|[:,;]\s|\x00`)
	identifier = regexp.MustCompile(`[\w.+-]+@[\w.-]+|\b[\w-]*\d{3,}[\w-]*`)
)

func withoutAmounts(text string) string { return without(amounts, text) }

// without puts a separator in place of each match that captures nothing.
func without(pattern *regexp.Regexp, text string) string {
	if !hasDigit(text) && !strings.Contains(text, " ago") && !strings.Contains(text, "ust now") {
		return text // most texts, and the patterns are slow
	}
	return pattern.ReplaceAllStringFunc(text, func(found string) string {
		if pattern.ReplaceAllString(found, "$1") != "" {
			return found
		}
		return "\x00"
	})
}

// segments cuts a text into its lasting parts: "Kettle – $34, added 3 Jan" has "kettle" and "added".
func segments(text string) []string {
	var parts []string
	for _, part := range separators.Split(without(moments, without(sureAmounts, text)), -1) {
		if strings.ContainsFunc(part, isWordRune) && !(hasDigit(part) && loneAmount.MatchString(part)) {
			parts = append(parts, fold(part))
		}
	}
	return parts
}

// lasting is the folded text without its prices, counts and dates. A small bare number is a count.
func lasting(text string) string {
	joined := strings.Join(segments(text), " ")
	if len(joined) < 3 && hasDigit(joined) {
		return ""
	}
	return joined
}

// identifiers returns the e-mail addresses and long numbers in a text, which name one record.
func identifiers(text string) []string {
	return identifier.FindAllString(strings.ToLower(without(moments, withoutAmounts(text))), -1)
}

// overlap is the Dice coefficient of two lists of words. A near spelling counts for most of a word.
func overlap(a, b []string) float64 {
	if len(a) == 0 || len(b) == 0 {
		return 0
	}
	left := slices.Clone(b)
	shared := 0.0
	for _, word := range a {
		if at := slices.Index(left, word); at >= 0 {
			shared++
			left = slices.Delete(left, at, at+1)
		} else if at := slices.IndexFunc(left, func(other string) bool { return sameStem(word, other) }); at >= 0 {
			shared += 0.8
			left = slices.Delete(left, at, at+1)
		}
	}
	return 2 * shared / float64(len(a)+len(b))
}

// hasOwnWord reports whether folded text a has a word that b lacks.
func hasOwnWord(a, b string) bool {
	others := strings.Fields(b)
	return slices.ContainsFunc(strings.Fields(a), func(word string) bool {
		return !slices.ContainsFunc(others, func(other string) bool { return word == other || sameStem(word, other) })
	})
}

func sameStem(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return len(a) >= 4 && len(b)-len(a) <= 3 && strings.HasPrefix(b, a) && !hasDigit(b)
}

// textSimilarity compares two folded texts by their words, or by spelling where that is very close,
// which also serves scripts that have no spaces.
func textSimilarity(a, b string) float64 {
	if a == "" || b == "" {
		return 0
	}
	similarity := overlap(strings.Fields(a), strings.Fields(b))
	shorter, longer := utf8.RuneCountInString(a), utf8.RuneCountInString(b)
	if shorter > longer {
		shorter, longer = longer, shorter
	}
	if longer <= 40 && shorter*2 >= longer {
		spelling := 1 - float64(levenshtein.ComputeDistance(a, b))/float64(longer)
		if unspaced := len(a) > 2*longer; spelling >= 0.8 || (unspaced && spelling >= 0.5) {
			return max(similarity, spelling)
		}
	}
	return similarity
}

var (
	toolMade = regexp.MustCompile(`^(?:css|sc|jsx|jss|svelte|ng|ember|mui|radix|headlessui|react-aria|rc|el-id|emotion|makeStyles)[-_:\d]` +
		`|^[:«_]r[\w]*[:»_]$`)
	mixed     = regexp.MustCompile(`\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z]|\d{5,}|[a-z]{22}|(?:[a-z]{1,2}[A-Z]){3}`)
	numbered  = regexp.MustCompile(`(?:^|\D)\d{1,2}(?:\D|$)`)
	camelHump = regexp.MustCompile(`([a-z])([A-Z])`)
)

// generated reports whether an id or class looks made by a tool, and so may differ at each build or load.
func generated(name string) bool {
	return toolMade.MatchString(name) || mixed.MatchString(name)
}

// dependable reports whether an attribute names a thing, not its place in a list as "field-2" does.
func dependable(name string) bool {
	return name != "" && !generated(name) && !numbered.MatchString(name)
}

// nameWords splits ids or classes into words, leaving out the generated ones.
func nameWords(names string) []string {
	var found []string
	for name := range strings.FieldsSeq(names) {
		if toolMade.MatchString(name) {
			continue
		}
		for _, word := range words(camelHump.ReplaceAllString(name, "$1 $2")) {
			if len(word) > 1 && !hasDigit(word) && !slices.Contains(found, word) {
				found = append(found, word)
			}
		}
	}
	return found
}

// address is where a link leads, without scheme, query and page suffix. It is empty if it leads nowhere.
func address(href string) string {
	if href == "" || strings.HasSuffix(href, "#") {
		return ""
	}
	link, err := url.Parse(strings.ToLower(href))
	if err != nil || link.Scheme == "javascript" {
		return ""
	}
	path := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(link.Path, ".html"), ".htm"), "/")
	found := strings.TrimPrefix(link.Hostname(), "www.") + link.Opaque + path + "/"
	if link.Fragment != "" {
		found += "#" + link.Fragment
	}
	return found
}

func query(href string) string {
	_, after, _ := strings.Cut(href, "?")
	return after
}

// addressWords are the words of a link that say what it is about: those of its path, query and subdomain.
func addressWords(href string) []string {
	link, err := url.Parse(href)
	if err != nil || address(href) == "" {
		return nil
	}
	host := strings.Split(link.Hostname(), ".")
	found := words(strings.Join(host[:max(len(host)-2, 0)], " ") + " " + link.Path + " " + link.Fragment)
	if len(found) < 2 {
		found = append(found, words(link.RawQuery)...)
	}
	return slices.DeleteFunc(found, func(word string) bool {
		return word == "www" || word == "html" || word == "htm" || word == "/" || len(word) == 2
	})
}

// recordID is a word with a digit, or one too long to be a word: a random id may by chance have none.
var recordID = regexp.MustCompile(`[\w-]*\d[\w-]*|[A-Za-z]{22,}`)

// route is an address with its ids masked: a link to this run's new record is still the same link.
func route(href string) string {
	return recordID.ReplaceAllString(address(href), "0")
}

// destination is a link's route and query, with their ids masked.
func destination(href string) string {
	return route(href) + "?" + recordID.ReplaceAllString(query(href), "0")
}

var badge = regexp.MustCompile(`^\d{1,3} | \d{1,3}(?: plus)?$`)

// badged reports whether folded text b is a with a count beside it, as in "Inbox 16".
func badged(a, b string) bool { return a != "" && !hasDigit(a) && badge.ReplaceAllString(b, "") == a }

// contrast shortens two texts to where they differ.
func contrast(a, b string) (string, string) {
	const most, lead = 60, 20
	first, second := []rune(a), []rune(b)
	same := 0
	for same < min(len(first), len(second)) && first[same] == second[same] {
		same++
	}
	if max(len(first), len(second)) > most && same > lead {
		a, b = "…"+string(first[same-lead:]), "…"+string(second[same-lead:])
	}
	return clip(a, most), clip(b, most)
}

var (
	codeWords = regexp.MustCompile(`\b(undefined|null|NaN)\b|\[object \w+]|{ *[\w.]+ *}`)
	bareKey   = regexp.MustCompile(`(?i)^[a-z]\w+([._:][a-z][\w-]+)+$`)
)

// garbled reports whether words have become those of a missing value or translation.
func garbled(old, now string) bool {
	isKey := bareKey.MatchString(now) && !bareKey.MatchString(old) && !strings.Contains(old, now)
	return isKey || (codeWords.MatchString(now) && !codeWords.MatchString(old))
}
