package secret

import (
	"crypto/sha256"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Some secrets are known by their form, wherever they stand.

// found is a secret's place in a text, and the kind that it is named after.
type found struct {
	kind       string
	start, end int
}

const (
	// A token has a length between these. A longer word is a file in Base64.
	minToken, maxToken = 16, 4096
	// minBareToken is the least for one that nothing calls a key. Records' ids are mostly shorter, or of one case.
	minBareToken = 32
	// labelReach is how far before a token its label may start.
	labelReach = 20
)

// phrases are the secrets of more than one word. Each has a mark that is quick to look for, and its secret as the first group.
var phrases = []struct {
	kind, mark string
	form       *regexp.Regexp
}{
	{"PRIVATE_KEY", "PRIVATE KEY", regexp.MustCompile(
		`(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[^"]{16,}?-----END[A-Z ]*-----|[\w+/=\s\\]{16,}[\w+/=]))`)},
	{"PASSWORD", "@", regexp.MustCompile(`://[^\s:/?#"{}]*:([^\s/?#"{}\[\]]+)@[\w\[]`)},
	{"PASSWORD", "assword=", regexp.MustCompile(`; ?[Pp]assword=([^\s;"{}\[\]]+)`)},
	{"PASSWORD", "assword=", regexp.MustCompile(`[?&]password=([^\s&#"{}\[\]]+)`)},
}

var (
	// selfNamed is a token that says what it is: by a word of its own, as in sk_live_…, or by a start that its issuer has fixed.
	selfNamed = regexp.MustCompile(`(?i:(?:^|[_-])(?:sk|rk|api|key|pat|tok|token|secret|live)[_-](?:[\w-]*[_-])?[a-z\d]{16})` +
		`|^(?:eyJ[\w-]+\.eyJ|A[KS]IA[A-Z\d]{16}$|AIza|gh[opsur]_|glpat-|xox[a-z]-|shp[a-z]{2}_|do[opr]_v1_|whsec_|SG\.)`)
	label = regexp.MustCompile(`(?i)(?:(?:api|access|private|secret)[ _-]?key|secret|token|bearer)["':= *]{1,5}$`)
)

// findAll returns the secrets that a text has by their form, in order.
func findAll(text string) (all []found) {
	for _, phrase := range phrases {
		if strings.Contains(text, phrase.mark) {
			for _, at := range phrase.form.FindAllStringSubmatchIndex(text, -1) {
				all = append(all, found{phrase.kind, at[2], at[3]})
			}
		}
	}
	for start, end := 0, 0; end <= len(text); end++ {
		if end < len(text) && isOfToken(text[end]) {
			continue
		}
		if start > 0 && start < end && text[start-1] == '\\' {
			start++ // the n of a quoted line break
		}
		if word := strings.TrimRight(text[start:end], "."); isToken(text[max(start-labelReach, 0):start], word) {
			all = append(all, found{"TOKEN", start, start + len(word)})
		}
		start = end + 1
	}
	slices.SortStableFunc(all, func(a, b found) int { return a.start - b.start })
	return all
}

// replaceFound rewrites a text's secrets, and what stands between them. Of two that overlap, the first counts.
func replaceFound(text string, between func(string) string, secret func(kind, value string) string) string {
	var out strings.Builder
	end := 0
	for _, f := range findAll(text) {
		if f.start >= end {
			out.WriteString(between(text[end:f.start]) + secret(f.kind, text[f.start:f.end]))
			end = f.end
		}
	}
	return out.String() + between(text[end:])
}

// TokenMask starts what stands for a token that is known only by its form.
const TokenMask = "[redacted "

// maskOf gives a token a mask of its own, or rows that only their tokens tell apart would be alike. A password may be guessed from one.
func maskOf(kind, value string) string {
	if kind != "TOKEN" {
		return Mask
	}
	digest := sha256.Sum256([]byte(value))
	for i, b := range digest {
		digest[i] = 'a' + b%26
	}
	return TokenMask + string(digest[:6]) + "]"
}

// IsToken reports whether all of a value that is typed into a field of this name is one, as any long code is under "API key".
func IsToken(field, value string) bool {
	return !strings.ContainsAny(value, " \n:") && isToken(field+":", value)
}

func isOfToken(c byte) bool {
	return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') || ('0' <= c && c <= '9') || c == '_' || c == '-' || c == '.'
}

func isToken(before, word string) bool {
	if len(word) < minToken || len(word) > maxToken {
		return false
	}
	// How often capitals, small letters and digits take turns tells what was drawn by chance from what was written.
	turns, capitals, digits := 0, 0, 0
	for i, r := range word {
		switch last := rune(word[max(i-1, 0)]); {
		case unicode.IsUpper(r) && !unicode.IsUpper(last):
			turns, capitals = turns+1, capitals+1
		case unicode.IsDigit(r) && !unicode.IsDigit(last):
			turns, digits = turns+1, digits+1
		}
	}
	// In an address, a bare one is likelier a record's id.
	inAddress := before != "" && strings.ContainsAny(before[len(before)-1:], "/=#%+")
	isBare := len(word) >= minBareToken && !inAddress && !strings.Contains(word, ".") && strings.ToUpper(word) != word &&
		capitals >= 3 && digits > 0 && turns*5 >= len(word)
	return isBare || ((digits > 0 || turns >= 4) && (selfNamed.MatchString(word) || label.MatchString(before)))
}
