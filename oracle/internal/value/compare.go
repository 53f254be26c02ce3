package value

import (
	"html"
	"math"
	"regexp"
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
	if IsNumber(a) && IsNumber(b) {
		x, _ := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return x == y && math.Abs(x) < 1e15 && hasLeadingZero(a) == hasLeadingZero(b)
	}
	digits := Digits(a)
	return len(digits) >= 7 && digits == Digits(b) && !strings.ContainsFunc(a+b, unicode.IsLetter)
}

var digitRun = regexp.MustCompile(`\d+`)

// Unnumbered is a text with each of its numbers made 0.
func Unnumbered(text string) string { return digitRun.ReplaceAllString(text, "0") }

// SameWording reports whether two texts say the same, numbers and case aside.
func SameWording(a, b string) bool {
	return strings.EqualFold(Unnumbered(a), Unnumbered(b))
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
