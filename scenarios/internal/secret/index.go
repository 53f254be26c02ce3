package secret

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
)

// form is a secret as it may stand in a text. With a pattern, text is only a part that all its matches have.
type form struct {
	text    string
	pattern func() *regexp.Regexp
}

// index finds the few forms that a text may hold in one pass. A page may bring a new cookie with every answer, so neither adding
// a value nor looking through a text may cost more for those that are there.
type index struct {
	byHead map[string][]form // by their first minEncoded bytes
	short  []form
	starts [1 << 16]bool // the first two bytes of the heads, which rule out most places at once
}

func (x *index) add(value string) {
	var forms []form
	if len(value) >= 2 && strings.ContainsFunc(value, needsEscape) {
		forms = append(forms, escapableOf(value))
	}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(encodings(value)))) {
		forms = append(forms, form{text: text})
	}
	for _, f := range forms {
		if len(f.text) < minEncoded {
			x.short = append(x.short, f)
			continue
		}
		head := f.text[:minEncoded]
		x.byHead[head], x.starts[pair(head)] = append(x.byHead[head], f), true
	}
}

func pair(text string) int { return int(text[0])<<8 | int(text[1]) }

// candidates are the forms whose start is in a text: those with a pattern first, and then the longest.
func (x *index) candidates(text string) []form {
	forms, seen := slices.Clone(x.short), map[string]bool{}
	for at := 0; at+minEncoded <= len(text); at++ {
		if head := text[at : at+minEncoded]; x.starts[pair(head)] && x.byHead[head] != nil && !seen[head] {
			forms, seen[head] = append(forms, x.byHead[head]...), true
		}
	}
	slices.SortStableFunc(forms, func(a, b form) int { return cmp.Compare(b.rank(), a.rank()) })
	return forms
}

func (f form) rank() int {
	if f.pattern != nil {
		return math.MaxInt
	}
	return len(f.text)
}
