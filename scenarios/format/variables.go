package format

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"edgepilot/oracle/model"
)

// Piece is a part of a text: literal Text, or a reference to the variable Name.
type Piece struct {
	Text    string
	Name    string
	Default *string
}

// SecretDefault returns the secret that is a variable's default, as in {{password=secret.PASSWORD}}.
func (p Piece) SecretDefault() (name string, has bool) {
	if p.Default == nil {
		return "", false
	}
	return strings.CutPrefix(*p.Default, "secret.")
}

var (
	dateForm      = regexp.MustCompile(`^today((?:\s*[+-]\s*\d{1,5}[dwmy])*)(?:\s*[:|]\s*(.+))?$`)
	dateOffset    = regexp.MustCompile(`([+-])\s*(\d+)([dwmy])`)
	referenceForm = regexp.MustCompile(`^(?:[A-Za-z_][\w-]*|(?:secret|origin|totp)\.[\w-]+|a\d+\.[\w.:-]+)$`)
)

// Parse splits a text at its {{variables}}. A literal {{ is written \{{.
func Parse(text string) ([]Piece, error) {
	var pieces []Piece
	var literal strings.Builder
	flush := func() {
		if literal.Len() > 0 {
			pieces = append(pieces, Piece{Text: literal.String()})
			literal.Reset()
		}
	}
	for {
		before, after, found := strings.Cut(text, "{{")
		if plain, escaped := strings.CutSuffix(before, `\`); found && escaped {
			literal.WriteString(plain + "{{")
			text = after
			continue
		}
		literal.WriteString(before)
		if !found {
			flush()
			return pieces, nil
		}
		for strings.HasPrefix(after, "{") { // a brace before a variable, as in JSON
			literal.WriteByte('{')
			after = after[1:]
		}
		inner, rest, closed := strings.Cut(after, "}}")
		name, fallback, hasDefault := strings.Cut(inner, "=")
		piece := Piece{Name: strings.TrimSpace(name)}
		if !closed || (!referenceForm.MatchString(piece.Name) && !dateForm.MatchString(piece.Name)) {
			return nil, fmt.Errorf(`"{{%.40s" is not a variable such as {{name}}, {{name=default}}, {{unique}}, `+
				`{{today+3d}} or {{secret.NAME}}: for a literal {{ write \{{`, after)
		}
		if hasDefault {
			piece.Default = &fallback
		}
		flush()
		pieces, text = append(pieces, piece), rest
	}
}

// Escape makes a text literal.
func Escape(text string) string { return strings.ReplaceAll(text, "{{", `\{{`) }

// Scope gives variables their values, for one recording or run.
type Scope struct {
	// Vars are those given to the run, and those that steps have set.
	Vars    map[string]string
	Origins []model.Origin
	Now     time.Time
	Secret  func(name string) (string, error)
	// CodeDue is when the last one-time code becomes good.
	CodeDue time.Time
	// Answer finds a value in the response of an assertion's call.
	Answer func(assertion, path string) (string, bool)

	used []binding
}

type binding struct{ value, reference string }

// Expand replaces a text's variables by their values.
func (s *Scope) Expand(text string) (string, error) { return s.expand(text, s.value) }

// ExpandStrictly is Expand, but an answer's value has no default. escape, if set, is applied to each value.
func (s *Scope) ExpandStrictly(text string, escape func(string) string) (string, error) {
	return s.expand(text, func(piece Piece) (string, error) {
		if strings.Contains(piece.Name, ".") {
			piece.Default = nil
		}
		value, err := s.value(piece)
		if escape != nil {
			value = escape(value)
		}
		return value, err
	})
}

func (s *Scope) expand(text string, valueOf func(Piece) (string, error)) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	pieces, err := Parse(text)
	var out strings.Builder
	for _, piece := range pieces {
		value := piece.Text
		if piece.Name != "" {
			value, err = valueOf(piece)
			if err != nil {
				return "", err
			}
		}
		out.WriteString(value)
	}
	return out.String(), err
}

func (s *Scope) value(piece Piece) (string, error) {
	kind, rest, dotted := strings.Cut(piece.Name, ".")
	switch date := dateForm.FindStringSubmatch(piece.Name); {
	case date != nil:
		return s.remember(piece.Name, s.date(date[1], date[2])), nil
	case kind == "secret" && dotted:
		return s.Secret(rest)
	case kind == "totp" && dotted:
		return s.oneTimeCode(rest)
	case kind == "origin" && dotted:
		if at := slices.IndexFunc(s.Origins, func(o model.Origin) bool { return o.Name == rest }); at >= 0 {
			return s.Origins[at].URL, nil
		}
		return "", fmt.Errorf("the scenario has no origin named %q", rest)
	case dotted:
		if value, ok := s.Answer(kind, rest); ok {
			return value, nil
		}
		if piece.Default != nil {
			return *piece.Default, nil
		}
		return "", fmt.Errorf("the answer to %s has no %s", kind, rest)
	}
	if _, known := s.Vars[piece.Name]; !known && piece.Name == "unique" {
		s.Set("unique", newUnique())
	} else if name, isSecret := piece.SecretDefault(); !known && isSecret {
		return s.Secret(name)
	} else if !known && piece.Default != nil {
		s.Set(piece.Name, *piece.Default)
	} else if !known {
		return "", fmt.Errorf("the variable %s has no value: write {{%[1]s=default}}, "+
			"set it with expect's as, or pass it in replay's vars", piece.Name)
	}
	return s.remember(piece.Name, s.Vars[piece.Name]), nil
}

// Set gives a variable a value.
func (s *Scope) Set(name, value string) {
	if s.Vars == nil {
		s.Vars = map[string]string{}
	}
	s.Vars[name] = s.remember(name, value)
}

func (s *Scope) remember(name, value string) string {
	s.used = slices.DeleteFunc(s.used, func(b binding) bool { return b.reference == "{{"+name+"}}" })
	s.used = append(s.used, binding{value, "{{" + name + "}}"})
	return value
}

var dateLayouts = strings.NewReplacer("YYYY", "2006", "yyyy", "2006", "YY", "06", "MMMM", "January", "MMM", "Jan", "MM", "01", "M", "1",
	"dddd", "Monday", "ddd", "Mon", "DD", "02", "dd", "02", "D", "2")

func (s *Scope) date(offsets, layout string) string {
	day := s.Now
	for _, offset := range dateOffset.FindAllStringSubmatch(offsets, -1) {
		n, _ := strconv.Atoi(offset[1] + offset[2]) // five digits at most
		step := map[string][3]int{"d": {0, 0, n}, "w": {0, 0, 7 * n}, "m": {0, n, 0}, "y": {n, 0, 0}}[offset[3]]
		day = day.AddDate(step[0], step[1], step[2])
	}
	switch {
	case layout == "":
		layout = time.DateOnly
	case !strings.ContainsAny(layout, "0123456789"): // otherwise it is one of Go's own
		layout = dateLayouts.Replace(layout)
	}
	return day.Format(layout)
}

// minBound is the length from which a value found in a page's text is taken for the variable's.
const minBound = 3

// Template is the reverse of Expand for a text from the page: where a variable's value, or an id that
// the flow made, stands in it, the reference does.
func (s *Scope) Template(text string, fresh []model.Fresh) string {
	text = Escape(text)
	for _, b := range slices.Backward(s.used) {
		if len(b.value) >= minBound {
			text = Bind(text, b.value, b.reference, b.reference != "{{unique}}")
			if text == strings.ToLower(text) { // a folded anchor
				text = Bind(text, strings.ToLower(b.value), b.reference, true)
			}
		}
	}
	return BindFresh(text, fresh)
}

// BindFresh makes the ids that the flow made follow each run, in a text that may already hold variables.
func BindFresh(text string, fresh []model.Fresh) string {
	for _, id := range fresh {
		name := id.Assertion + "." + id.Path
		if len(id.Value) >= minBound && referenceForm.MatchString(name) && !strings.ContainsAny(id.Value, "{}") {
			text = Bind(text, id.Value, "{{"+name+"="+id.Value+"}}", true)
		}
	}
	return text
}

// Bind replaces a value in the literal parts of a text by a reference. With whole, only where it is no part of a longer word.
func Bind(text, value, reference string, whole bool) string {
	if value == "" || !strings.Contains(text, Escape(value)) {
		return text
	}
	pieces, err := Parse(text)
	if err != nil {
		return text
	}
	var out strings.Builder
	for _, piece := range pieces {
		switch {
		case piece.Default != nil:
			out.WriteString("{{" + piece.Name + "=" + *piece.Default + "}}")
		case piece.Name != "":
			out.WriteString("{{" + piece.Name + "}}")
		default:
			parts := SplitAt(piece.Text, value, whole)
			if slices.ContainsFunc(parts[:len(parts)-1], func(part string) bool { return strings.HasSuffix(part, `\`) }) {
				parts = []string{piece.Text} // a backslash would escape the reference
			}
			for i, part := range parts {
				parts[i] = Escape(part)
			}
			out.WriteString(strings.Join(parts, reference))
		}
	}
	return out.String()
}

// SplitAt is strings.Split, but with whole it passes over a value that is part of a longer word or number.
func SplitAt(text, value string, whole bool) []string {
	joins := func(a, b byte) bool { return isAlphanumeric(a) && isAlphanumeric(b) }
	var parts []string
	start := 0
	for from := 0; value != ""; {
		at := strings.Index(text[from:], value)
		if at < 0 {
			break
		}
		at += from
		end := at + len(value)
		if whole && ((at > 0 && joins(text[at-1], value[0])) || (end < len(text) && joins(text[end-1], text[end]))) {
			from = at + 1
			continue
		}
		parts, start, from = append(parts, text[start:at]), end, end
	}
	return append(parts, text[start:])
}

func isAlphanumeric(b byte) bool {
	return b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}

// Variables names those that a scenario's steps use or set, without secrets, origins, dates and answers.
func (s *Scenario) Variables() (names []string) {
	for i := range s.Steps {
		names = append(names, s.Steps[i].Sets())
		for _, text := range s.Steps[i].Templates() {
			pieces, _ := Parse(*text) // a run says what is wrong
			for _, piece := range pieces {
				names = append(names, piece.Name)
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !variableName.MatchString(name) || dateForm.MatchString(name) })
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// UniqueForm matches a run's {{unique}}, and so does UNIQUE in the page scripts.
// A letter first and a digit last make it a legal name anywhere, and never a word.
const UniqueForm = `u[a-z2-7]{6}\d`

func newUnique() string {
	random := rand.Text()
	return "u" + strings.ToLower(random[:6]) + strconv.Itoa(int(random[6])%10)
}
