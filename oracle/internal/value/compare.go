package value

import (
	"cmp"
	"html"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Same allows for what pages do to a value on its way: case, spacing, a number's form, a mask's punctuation.
func Same(a, b string) bool {
	if a == b {
		return true
	}
	if len(a) > 2*len(b)+8 || len(b) > 2*len(a)+8 {
		return false
	}
	if strings.EqualFold(FoldSpace(a), FoldSpace(b)) {
		return true
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if errX == nil && errY == nil {
		return x == y && math.Abs(x) < 1e15
	}
	digits := Digits(a)
	return len(digits) >= 7 && digits == Digits(b) && !strings.ContainsFunc(a+b, unicode.IsLetter)
}

// SameAmount reports whether a whole number is a written amount, multiplied by scale.
func SameAmount(written, scaled string, scale int) bool {
	want, err := strconv.ParseInt(scaled, 10, 64)
	if err != nil || want == 0 || writtenNumber.FindString(written) != written {
		return false
	}
	return slices.ContainsFunc(readings(written), func(reading string) bool {
		amount, err := strconv.ParseFloat(reading, 64)
		return err == nil && math.Round(amount*float64(scale)) == float64(want)
	})
}

var digitRun = regexp.MustCompile(`\d+`)

// SameWording reports whether two texts say the same, numbers and case aside.
func SameWording(a, b string) bool {
	return strings.EqualFold(digitRun.ReplaceAllString(a, "0"), digitRun.ReplaceAllString(b, "0"))
}

var markup = regexp.MustCompile(`<!--.*?-->|</?[a-zA-Z][^<>]*>`)

// maxRendered bounds the text in which a value is looked for word by word.
const maxRendered = 1 << 20

// Quotes reports whether a text contains what was typed, as it is or after an editor or a renderer has dressed it.
func Quotes(text, typed string) bool {
	if HasToken(strings.ToLower(text), strings.ToLower(typed)) {
		return true
	}
	dressed := strings.ContainsAny(typed, "\n*_`#<>&'\"") || strings.ContainsAny(text, "<&")
	if !dressed || len(text) > maxRendered {
		return false
	}
	bare := func(s string) string { return Slug(html.UnescapeString(markup.ReplaceAllString(s, " "))) }
	words := bare(typed)
	return strings.ContainsFunc(words, unicode.IsLetter) && HasToken(bare(text), words)
}

// HasToken reports whether token stands in text as a whole word or number.
func HasToken(text, token string) bool {
	for from := 0; token != ""; {
		at := strings.Index(text[from:], token)
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(token)
		begins := start == 0 || !IsWordByte(text[start-1]) || !IsWordByte(token[0])
		ends := end == len(text) || !IsWordByte(text[end]) || !IsWordByte(text[end-1])
		if begins && ends {
			return true
		}
		from = start + 1
	}
	return false
}

var wrappedKey = regexp.MustCompile(`^(?:\w+\('?([^')]+)'?\)|eq\.(.+)|([\w-]*\d[\w-]*)[:.][a-zA-Z]+|/[\w/-]*/([\w-]*\d[\w-]*)/?)$`)

// KeyIn unwraps the id in Orders('7'), eq.7, 7:approve, 7.json or /api/orders/7.
func KeyIn(text string) string {
	if found := wrappedKey.FindStringSubmatch(Head(text)); found != nil && found[0] == text {
		return cmp.Or(found[1:]...)
	}
	return text
}

// Digits are a text's digits.
func Digits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text)
}

// HasDigit reports whether a text has a digit.
func HasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

// IsWordByte reports whether a byte is an ASCII letter or digit.
func IsWordByte(b byte) bool { return (b >= '0' && b <= '9') || (b|0x20 >= 'a' && b|0x20 <= 'z') }

// Words are a text's words, in lower case.
func Words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Slug is a text as an address would have it.
func Slug(text string) string { return strings.Join(Words(text), "-") }

// FoldSpace makes each run of white space one blank.
func FoldSpace(text string) string { return strings.Join(strings.Fields(text), " ") }

// Weak reports whether a value is so common that finding it somewhere proves nothing.
func Weak(text string) bool {
	return len(text) < 3 || text == "true" || text == "false" || (len(text) < 4 && Digits(text) == text)
}

// Head is as much of a value as its look is judged by. Patterns are slow, and a value may be a whole file.
func Head(text string) string { return text[:min(len(text), 256)] }
