package format

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

var escapedLetters = regexp.MustCompile(`(%[89A-F][0-9A-F])+`)

// Legible is an address with the letters of other scripts unescaped.
func Legible(address string) string {
	return escapedLetters.ReplaceAllStringFunc(address, func(escaped string) string {
		letters, _ := url.PathUnescape(escaped) // the pattern is a valid escape
		if strings.ContainsFunc(letters, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) }) {
			return escaped
		}
		return letters
	})
}
