package value

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

var writtenNumber = regexp.MustCompile(`\d+(?:(?:[.,'’]|[ \x{a0}\x{202f}]\d{3}\b)\d*)*`)

// Shows reports whether a page's text has a value, in any usual way of writing it. When lenient, a
// number may have lost decimals, and a text may have been restyled or rendered.
func Shows(page string, v gjson.Result, scale int, lenient bool) bool {
	return shown(page, v, scale, lenient, 1) > 0
}

// Times counts the places in which a page shows a number. A text counts once.
func Times(page string, v gjson.Result, scale int, lenient bool) int {
	return shown(page, v, scale, lenient, math.MaxInt)
}

func shown(page string, v gjson.Result, scale int, lenient bool, most int) (times int) {
	if v.Type != gjson.Number {
		want := FoldSpace(v.String())
		if HasToken(page, want) || (lenient && Quotes(page, v.String())) {
			return 1
		}
		if !strings.Contains(want, ".") { // a decimal may travel as a string
			return 0
		}
		if v = Parse(want); v.Type != gjson.Number {
			return 0
		}
	}
	want := math.Abs(v.Num) / float64(max(scale, 1))
	if want >= 1e15 {
		return min(strings.Count(page, v.Raw), 1)
	}
	for _, at := range writtenNumber.FindAllStringIndex(page, -1) {
		written := page[at[0]:at[1]]
		if len(written) < 3 && at[0] > 0 && page[at[0]-1] < utf8.RuneSelf && unicode.IsLetter(rune(page[at[0]-1])) {
			continue // part of a name, such as A3
		}
		for _, reading := range readings(strings.TrimRight(written, ".,'’")) {
			tolerance := 1e-9
			if _, decimals, _ := strings.Cut(reading, "."); lenient && decimals != "" {
				tolerance += 0.5 * math.Pow(10, -float64(len(decimals)))
			}
			if number, err := strconv.ParseFloat(reading, 64); err == nil && math.Abs(number-want) <= tolerance {
				times++
				break
			}
		}
		if times == most {
			break
		}
	}
	return times
}

// readings gives the plain forms that a written number may stand for: 1,234.5 and 1.234,5 are both 1234.5.
func readings(written string) []string {
	last := strings.LastIndexAny(written, ".,")
	var forms []string
	if last < 0 || len(written)-last-1 == 3 {
		forms = append(forms, Digits(written))
	}
	if last >= 0 {
		forms = append(forms, Digits(written[:last])+"."+written[last+1:])
	}
	if parts := strings.Fields(written); len(parts) > 1 { // or two numbers side by side
		for _, part := range parts {
			forms = append(forms, readings(part)...)
		}
	}
	return forms
}
