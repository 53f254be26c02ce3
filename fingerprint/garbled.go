package fingerprint

import (
	"regexp"
	"strings"
)

// codeWords are what a program prints for a value or a translation that it lacks. They are the same in every language.
var codeWords = regexp.MustCompile(`\b(?:undefined|null|NaN)\b|\[object \w+\]|\{\{?\s*[\w.]+\s*\}`)

// bareKey is a whole text that is one dotted or underscored name, as a translation's key is.
var bareKey = regexp.MustCompile(`^[A-Za-z]\w+(?:[._:][A-Za-z][\w-]+)+$`)

// garbled reports whether words have become a program's. A name that replaces a name, or that its link spells, is a file's or a site's.
func garbled(old, now, href string) bool {
	isNewKey := bareKey.MatchString(now) && !bareKey.MatchString(old) && !strings.Contains(strings.ToLower(old+" "+href), strings.ToLower(now))
	return isNewKey || len(codeWords.FindAllString(now, -1)) > len(codeWords.FindAllString(old, -1))
}

const vetoGarbled = "its words are a program's"

// garbledOne returns the candidate that may be the recorded element with broken words. No other is healed to in its place.
func garbledOne(candidates []Candidate) *Candidate {
	for i := range candidates {
		if c := &candidates[i]; c.Veto == vetoGarbled && (c.odds >= minOdds || c.values[sigSamePath] == 1 || c.hasSameName()) {
			return c
		}
	}
	return nil
}
