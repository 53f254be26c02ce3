package convert

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxIdentifierWords keeps a name readable when an element says a whole sentence.
const maxIdentifierWords = 6

var (
	asciiWord = regexp.MustCompile(`[A-Za-z0-9]+`)
	// plainScenarioName is a name that can be read back from its class name, so that no other shares that.
	plainScenarioName = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z][a-z0-9]*)*$`)
	variableUse       = regexp.MustCompile(`\{\{.*?\}\}`)
)

func capitalized(word string) string {
	return strings.ToUpper(word[:min(1, len(word))]) + word[min(1, len(word)):]
}

func decapitalized(word string) string { return strings.ToLower(word[:1]) + word[1:] }

// pascalCase makes a legal name of any text. fallback leads it where it would be empty or start with a digit.
func pascalCase(text, fallback string, mostWords int) string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(text))
	name := ""
	for _, word := range asciiWord.FindAllString(unaccented, mostWords) {
		name += capitalized(strings.ToLower(word))
	}
	if name == "" || unicode.IsDigit(rune(name[0])) {
		return fallback + name
	}
	return name
}

// classNameOf starts the names of a scenario's classes. No two scenarios have the same.
func classNameOf(scenario string) string {
	name := pascalCase(scenario, "Scenario", -1)
	if !plainScenarioName.MatchString(scenario) {
		name += fmt.Sprintf("_%04x", crc32.ChecksumIEEE([]byte(scenario))&0xffff)
	}
	return name
}

// namespace gives out names, each once.
type namespace map[string]bool

func (n namespace) claim(stem string) string {
	name := stem
	for i := 2; n[name]; i++ {
		name = stem + strconv.Itoa(i)
	}
	n[name] = true
	return name
}
