package value

import (
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A page's language need not be the browser's, so a number is read with either decimal mark. A source keeps the one that fitted.
var decimalMarks = []string{".", ","}

var writtenNumber = regexp.MustCompile(`([-−]\p{Sc}?)?(\d+(?:(?:[.,'’]|[ \x{a0}\x{202f}]\d{3}\b)\d*)*)`)

// numbersIn lists a text's numbers as they are written, with a minus where that is a sign.
func numbersIn(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, at := range writtenNumber.FindAllStringSubmatchIndex(text, -1) {
			written := strings.TrimRight(text[at[4]:at[5]], ".,'’")
			before, _ := utf8.DecodeLastRuneInString(text[:at[0]])
			isJoined := before < utf8.RuneSelf && IsWordByte(byte(before))
			if isJoined && len(written) < 3 && at[2] < 0 {
				continue // part of a name, such as A3
			}
			if at[2] >= 0 && !isJoined {
				written = "-" + written
			}
			if !yield(written) {
				return
			}
		}
	}
}

// read gives a written number's value for a decimal mark, and how many decimals it has.
func read(written, mark string) (number float64, decimals int, ok bool) {
	whole, fraction, _ := strings.Cut(written, mark)
	groups := strings.FieldsFunc(whole, func(r rune) bool { return !unicode.IsDigit(r) })
	if Digits(fraction) != fraction || (len(groups) > 1 && len(groups[len(groups)-1]) != 3) {
		return 0, 0, false
	}
	number, err := strconv.ParseFloat(Digits(whole)+"."+fraction+"0", 64)
	if strings.HasPrefix(written, "-") {
		number = -number
	}
	return number, len(fraction), err == nil && math.Abs(number) < 1e15
}

// numberOf reads a text that is one number, perhaps with a currency or a unit.
func numberOf(text, mark string) (float64, bool) {
	const maxUnit = 12
	if len(text) > 64 {
		return 0, false
	}
	numbers := slices.Collect(numbersIn(text))
	if len(numbers) != 1 || utf8.RuneCountInString(text)-len(numbers[0]) > maxUnit || strings.Contains(text, "/") ||
		len(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })) > 1 {
		return 0, false
	}
	number, _, ok := read(numbers[0], mark)
	return number, ok
}

// IsNumber reports whether a text is a number as a program writes it.
func IsNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.Trim(text, "-.0123456789") == ""
}

// Shows reports whether a page's text has a value, in any usual way of writing it. A number is divided by scale.
// When lenient, it may have lost decimals, and a text may have been restyled or rendered.
func Shows(page, text string, scale int, lenient bool) bool {
	return shown(page, text, scale, lenient, 1) > 0
}

// Times counts the places in which a page shows a number. A text counts once.
func Times(page, text string, scale int, lenient bool) int {
	return shown(page, text, scale, lenient, math.MaxInt)
}

func shown(page, text string, scale int, lenient bool, most int) (times int) {
	want, _ := strconv.ParseFloat(text, 64)
	if !IsNumber(text) || hasLeadingZero(text) || math.Abs(want) >= 1e15 {
		if HasToken(page, FoldSpace(text)) || (lenient && Quotes(page, text)) {
			return 1
		}
		return 0
	}
	want /= float64(max(scale, 1))
	isIt := func(written string) bool {
		return slices.ContainsFunc(decimalMarks, func(mark string) bool {
			number, decimals, ok := read(written, mark)
			tolerance := 1e-9
			if lenient && decimals > 0 {
				tolerance += 0.5 * math.Pow(10, -float64(decimals))
			}
			return ok && math.Abs(number-want) <= tolerance
		})
	}
	for written := range numbersIn(page) {
		if isIt(written) || slices.ContainsFunc(strings.Fields(written), isIt) { // or two numbers side by side
			times++
			if times == most {
				break
			}
		}
	}
	return times
}

func hasLeadingZero(text string) bool { return len(text) > 1 && text[0] == '0' && text[1] != '.' }
