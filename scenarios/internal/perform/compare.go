package perform

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// foldSpace also drops the invisible marks of writing direction, which translation libraries put around inserted values.
func foldSpace(text string) string {
	unmarked := strings.FieldsFunc(text, func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) })
	return strings.Join(strings.Fields(strings.Join(unmarked, "")), " ")
}

// matches compares what was seen with what is wanted, and returns the part that matched.
func matches(how, want, seen string) (string, bool, error) {
	switch how {
	case "regexp":
		pattern, err := regexp.Compile(want)
		if err != nil {
			return "", false, fmt.Errorf("value: %w", err)
		}
		found := pattern.FindStringSubmatch(seen)
		if found == nil {
			return "", false, nil
		}
		return found[min(1, len(found)-1)], true, nil
	case "contains":
		return seen, contains(foldSpace(seen), foldSpace(want)), nil
	}
	return seen, foldSpace(seen) == foldSpace(want), nil
}

// contains is strings.Contains, except that a number never matches part of a longer one: "1 item" is
// not in "21 items", nor "$5" in "$5.99".
func contains(text, want string) bool {
	isDigit := func(at int) bool { return at >= 0 && at < len(text) && text[at] >= '0' && text[at] <= '9' }
	continues := func(at, direction int) bool {
		return isDigit(at) || (at >= 0 && at < len(text) && (text[at] == '.' || text[at] == ',') && isDigit(at+direction))
	}
	for from := 0; from <= len(text); {
		at := strings.Index(text[from:], want)
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(want)
		if want == "" || (!(isDigit(start) && continues(start-1, -1)) && !(isDigit(end-1) && continues(end, 1))) {
			return true
		}
		from = start + 1
	}
	return false
}

var countForm = regexp.MustCompile(`^\s*(>=|<=|==|>|<|=)?\s*(\d{1,9})\s*$`)

// CountHolds checks a count against a number, or a comparison such as ">=2".
func CountHolds(want string, count int) (bool, error) {
	found := countForm.FindStringSubmatch(want)
	if found == nil {
		return false, fmt.Errorf("a count is a number or a comparison such as >=2, not %q", want)
	}
	limit, _ := strconv.Atoi(found[2]) // it is all digits
	return (count == limit && found[1] != ">" && found[1] != "<") || (count > limit && strings.HasPrefix(found[1], ">")) ||
		(count < limit && strings.HasPrefix(found[1], "<")), nil
}

// excerpt quotes the part of a long text that is most like what was wanted.
func excerpt(seen, want string) string {
	const most = 160
	if len(seen) <= most {
		return strconv.Quote(seen)
	}
	start, lower := 0, strings.ToLower(seen)
	for _, clue := range append([]string{want}, strings.Fields(want)...) {
		if at := strings.Index(lower, strings.ToLower(clue)); at >= 0 && len(clue) > 2 && len(lower) == len(seen) {
			start = max(at-most/4, 0)
			break
		}
	}
	end := min(start+most, len(seen))
	for start > 0 && !utf8.RuneStart(seen[start]) {
		start--
	}
	cutBefore := strings.Repeat("…", min(start, 1))
	cutAfter := strings.Repeat("…", min(len(seen)-end, 1))
	return strconv.Quote(cutBefore + strings.ToValidUTF8(seen[start:end], "") + cutAfter)
}
