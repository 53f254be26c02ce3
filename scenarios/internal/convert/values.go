package convert

import (
	"cmp"
	"regexp"
	"strings"

	"edgepilot/scenarios/format"
)

var todayForm = regexp.MustCompile(`^today((?:\s*[+-]\s*\d+[dwmy])*)(?:\s*[:|]\s*(.+))?$`)

// goLayouts turns a date layout in Go's notation into the one that the helpers read.
var goLayouts = strings.NewReplacer("2006", "YYYY", "January", "MMMM", "Jan", "MMM", "Monday", "dddd", "Mon", "ddd",
	"01", "MM", "02", "DD", "06", "YY", "1", "M", "2", "D")

// text is an expression for a text that may hold variables.
func (c *code) text(template string) string {
	pieces, err := format.Parse(template)
	if err != nil || len(pieces) == 0 {
		return c.quote(template)
	}
	terms := make([]string, len(pieces))
	for i, piece := range pieces {
		terms[i] = c.term(piece)
	}
	return strings.Join(terms, " + ")
}

// texts is a list of arguments.
func (c *code) texts(templates []string) string {
	terms := make([]string, len(templates))
	for i, template := range templates {
		terms[i] = c.text(template)
	}
	return strings.Join(terms, ", ")
}

func (c *code) term(piece format.Piece) string {
	var fallback []string
	if name, isSecret := piece.SecretDefault(); isSecret {
		fallback = []string{c.call("secret", c.quote(name))}
	} else if piece.Default != nil {
		fallback = []string{c.quote(*piece.Default)}
	}
	kind, rest, dotted := strings.Cut(piece.Name, ".")
	switch date := todayForm.FindStringSubmatch(piece.Name); {
	case piece.Name == "":
		return c.quote(piece.Text)
	case date != nil:
		layout := cmp.Or(goLayouts.Replace(date[2]), "YYYY-MM-DD")
		return c.call("today", c.quote(strings.Join(strings.Fields(date[1]), "")), c.quote(layout))
	case piece.Name == "unique":
		return c.call("unique")
	case dotted && (kind == "secret" || kind == "origin"):
		return c.call(kind, c.quote(rest))
	case dotted && kind == "totp":
		return c.call("variable", c.quote("totp_"+rest))
	case dotted:
		return c.call("answer", append([]string{c.quote(c.part.key(kind)), c.quote(rest)}, fallback...)...)
	}
	return c.call("variable", append([]string{c.quote(piece.Name)}, fallback...)...)
}

// entries are the values that a fill enters.
func entries(step *format.Step) []string {
	if step.Values != nil {
		return step.Values
	}
	return []string{step.Text()}
}

// control says how a fill works its element.
type control int

const (
	textControl   control = iota
	toggleControl         // a checkbox, radio or switch
	selectControl         // a native select
	pickerControl         // a widget that opens a list of options
)

func controlOf(step *format.Step) control {
	switch e := step.Target; {
	case e == nil:
		return textControl
	case e.Tag == "select":
		return selectControl
	case e.Role == "checkbox" || e.Role == "radio" || e.Role == "switch" || e.Role == "menuitemcheckbox" || e.Role == "menuitemradio":
		return toggleControl
	case e.Tag != "input" && e.Tag != "textarea" && (e.Role == "combobox" || e.Role == "listbox" || e.Role == "button"):
		return pickerControl
	}
	return textControl
}

// checked is an expression for the state that a fill gives a toggle.
func (c *code) checked(step *format.Step) string {
	if value := step.Text(); strings.Contains(value, "{{") {
		return c.call("isOn", c.text(value))
	}
	return either(strings.EqualFold(step.Text(), "false"), "false", "true")
}

var keyNames = func() map[string]string {
	names := map[string]string{"ctrl": "Control", "cmd": "Meta", "command": "Meta", "option": "Alt", "esc": "Escape", "return": "Enter",
		"del": "Delete", "up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight"}
	const keys = `Backspace Tab Enter Shift Control ControlOrMeta Alt Meta Pause CapsLock Escape PageUp PageDown End Home Space
		ArrowLeft ArrowUp ArrowRight ArrowDown Insert Delete ContextMenu F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12`
	for name := range strings.FieldsSeq(keys) {
		names[strings.ToLower(name)] = name
	}
	return names
}()

// chordOf splits "ctrl+a" into the standard names of its keys.
func chordOf(key string) []string {
	keys := strings.Split(key, "+")
	if key == "+" || strings.HasSuffix(key, "++") {
		keys = append(keys[:len(keys)-2], "+")
	}
	for i, key := range keys {
		keys[i] = cmp.Or(keyNames[strings.ToLower(key)], key)
	}
	return keys
}
