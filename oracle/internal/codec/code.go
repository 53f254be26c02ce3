package codec

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
)

// token is a string, a word or number, or a bracket. That is all the syntax that finding a script's data needs.
var token = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\d+\.\d+|[\w$]+|[(){}\[\]]`)

// maxCode is more than a page's own script has. A longer one is a bundle, with no data of this run's.
const maxCode = 1 << 20

// code adds a script's literals, each under the name before it, and grouped by its brackets.
func (d *Document) code(source string) {
	if len(source) > maxCode {
		return
	}
	outer, name, last := d.open, "", 0
	for _, at := range token.FindAllStringIndex(source, -1) {
		text, isKey := source[at[0]:at[1]], strings.HasPrefix(source[at[1]:], ":")
		isQuoted := text[0] == '"' || text[0] == '\''
		if isQuoted {
			text = unquote(text)
		}
		switch {
		case !isQuoted && strings.Contains("({[", text):
			d.begin(text != "[" && at[0] > 0)
		case !isQuoted && strings.Contains(")}]", text):
			if d.open != outer {
				d.end()
			}
		case (isQuoted && isKey && !value.LooksLikeData(text)) || (!isQuoted && !value.IsNumber(text)):
			name = text
		default:
			if last != 0 && strings.HasSuffix(strings.TrimSpace(source[last:at[0]]), ",") {
				name += "," // a further argument has a place of its own
			}
			name = name[:min(len(name), 40)]
			d.text(Leaf{Text: text, Place: "code:" + name, Key: name, Kind: Code})
			if strings.HasSuffix(text, "/") || strings.HasSuffix(text, "=") { // an address that the next literal completes
				name = strings.Join(value.Words(value.Head(text)), " ")
			}
		}
		last = at[1]
	}
	for d.open != outer {
		d.end()
	}
}

func unquote(literal string) string {
	inner := literal[1 : len(literal)-1]
	if !strings.Contains(inner, `\`) {
		return inner
	}
	asJSON := strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`, `\x`, `\u00`, `\$`, "$", "\\`", "`")
	return gjson.Parse(`"` + asJSON.Replace(inner) + `"`).Str
}
