package convert

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// unexpressedMark starts each comment about something that the code cannot do.
const unexpressedMark = "NOT EXPORTED"

// language is what differs between TypeScript and Java in the code that all exports share.
type language struct {
	quote  func(string) string
	indent string
	helper string // stands before a helper's name
	await  string // stands before a helper that waits
	lambda string // opens a function of one call
}

var (
	typeScript = language{quote: quoteTypeScript, indent: "  ", lambda: "(call) => {"}
	java       = language{quote: quoteJava, indent: "    ", helper: "flow.", lambda: "call -> {"}
)

// code is source text being written.
type code struct {
	language
	lines        []string
	depth        int
	part         *part // whose ids its variables name
	unexpressed  []string
	knowsHasText bool
}

// linef adds a line. One that ends with a brace opens a block, and one that starts with a brace ends it.
func (c *code) linef(layout string, args ...any) {
	line := fmt.Sprintf(layout, args...)
	if strings.HasPrefix(line, "}") {
		c.depth--
	}
	if line == "" {
		c.lines = append(c.lines, "")
		return
	}
	c.lines = append(c.lines, strings.Repeat(c.indent, c.depth)+line)
	if strings.HasSuffix(line, "{") && !strings.HasPrefix(line, "//") {
		c.depth++
	}
}

// do adds a statement that calls a helper.
func (c *code) do(helper string, args ...string) { c.linef("%s;", c.call(helper, args...)) }

// call is an expression that calls a helper.
func (c *code) call(helper string, args ...string) string {
	return c.helper + helper + "(" + strings.Join(args, ", ") + ")"
}

func (c *code) comment(text string) { c.linef("// %s", commentText(text)) }

// cannot marks, in the code and in the reply, something of a step or an assertion that is left out.
func (c *code) cannot(id, what string) {
	note := oneLine(c.part.key(id) + ": " + what)
	c.comment(unexpressedMark + " " + note)
	if !slices.Contains(c.unexpressed, note) {
		c.unexpressed = append(c.unexpressed, note)
	}
}

func (c *code) String() string { return strings.Join(c.lines, "\n") + "\n" }

// oneLine folds everything that any of the languages takes for the end of a line, and what cannot be seen.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }), " ")
}

// commentText also breaks up \u, which javac reads as an escape even in a comment.
func commentText(text string) string { return strings.ReplaceAll(oneLine(text), `\u`, `\ u`) }

func quoteTypeScript(text string) string {
	return quoteWith(text, '\'', unicode.IsPrint)
}

// quoteJava writes only ASCII, so that javac's encoding does not matter.
func quoteJava(text string) string {
	return quoteWith(text, '"', func(r rune) bool { return r >= ' ' && r <= '~' })
}

func quoteWith(text string, mark rune, plain func(rune) bool) string {
	var out strings.Builder
	out.WriteRune(mark)
	for _, r := range text {
		// Line ends need their short forms: javac turns \u000a into a real one before it reads the string.
		switch short := strings.IndexRune("\n\r\t", r); {
		case r == mark || r == '\\':
			out.WriteString(`\` + string(r))
		case short >= 0:
			out.WriteString(`\` + "nrt"[short:short+1])
		case plain(r):
			out.WriteRune(r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		}
	}
	out.WriteRune(mark)
	return out.String()
}

// either is yes if the condition holds, and otherwise no.
func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
