package secret

import (
	"fmt"
	"regexp"
	"strings"
)

// Dotenv libraries take any $ for a variable, and so cut a password such as Summer$2024x short.

const (
	nameForm     = `[\pL\pN_.-]+`
	singleQuoted = `'((?:[^']|\\')*?)'`
	doubleQuoted = `"((?s:\\.|[^"\\])*)"`
	unquoted     = `([^'"\s].*)?`
)

var (
	blankOrComment = regexp.MustCompile(`^(?:\s|#.*)*`)
	assignment     = regexp.MustCompile(`^(?:export[ \t]+)?(` + nameForm + `)[ \t]*[=:][ \t]*` +
		`(?:` + singleQuoted + `|` + doubleQuoted + `|` + unquoted + `)[ \t]*(?:#.*)?(?:\n|$)`)
	trailingComment   = regexp.MustCompile(`^(.*)\s#.*`)
	escapeOrReference = regexp.MustCompile(`\\.|\$\{` + nameForm + `\}`)

	quotedEscapes   = map[string]string{`\n`: "\n", `\r`: "\r", `\"`: `"`, `\\`: `\`, `\$`: "$", `\!`: "!", "\\`": "`"}
	unquotedEscapes = map[string]string{`\$`: "$"}
)

// parse reads a dotenv file. Only ${NAME} of an earlier line is a variable. Its error quotes nothing of the text.
func parse(text string) (map[string]string, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	values := map[string]string{}
	for rest := text; ; {
		rest = rest[len(blankOrComment.FindString(rest)):]
		if rest == "" {
			return values, nil
		}
		found := assignment.FindStringSubmatch(rest)
		if found == nil {
			return values, fmt.Errorf("line %d is not of the form NAME=value", 1+strings.Count(text[:len(text)-len(rest)], "\n"))
		}
		bare := strings.TrimSpace(trailingComment.ReplaceAllString(found[4], "$1"))
		// At most one of the three forms is not empty.
		values[found[1]] = found[2] + expand(found[3], quotedEscapes, values) + expand(bare, unquotedEscapes, values)
		rest = rest[len(found[0]):]
	}
}

func expand(value string, escapes, earlier map[string]string) string {
	return escapeOrReference.ReplaceAllStringFunc(value, func(found string) string {
		if plain, isEscape := escapes[found]; isEscape {
			return plain
		}
		// Earlier releases wrote ${NOTHING} after a quote or backslash that ends a value.
		if known, isEarlier := earlier[strings.Trim(found, "${}")]; isEarlier || found == "${NOTHING}" {
			return known
		}
		return found
	})
}

var escaper = strings.NewReplacer("\n", `\n`, "\r", `\r`, `"`, `\"`, `\`, `\\`, "$", `\$`)

func dotenvLine(name, value string) string {
	if strings.ContainsAny(value, "'\r\\") {
		return name + `="` + escaper.Replace(value) + "\"\n"
	}
	return name + "='" + value + "'\n"
}
