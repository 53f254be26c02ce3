package input

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// key is a key of a US keyboard, or any character typed on none.
type key struct {
	name    string // KeyboardEvent.key
	code    string
	keyCode int64
	text    string
	shifted bool
}

// The bits of Input.dispatchKeyEvent's modifiers.
const (
	altBit = 1 << iota
	controlBit
	metaBit
	shiftBit
)

var modifierBits = map[string]int64{"Alt": altBit, "Control": controlBit, "Meta": metaBit, "Shift": shiftBit}

var namedKeys = func() map[string]key {
	keys := map[string]key{}
	for name, keyCode := range map[string]int64{
		"Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Control": 17, "Alt": 18, "Pause": 19, "CapsLock": 20, "Escape": 27,
		"PageUp": 33, "PageDown": 34, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40,
		"Insert": 45, "Delete": 46, "Meta": 91, "ContextMenu": 93,
	} {
		k := key{name: name, code: name, keyCode: keyCode}
		if modifierBits[name] != 0 {
			k.code += "Left"
		}
		if name == "Enter" {
			k.text = "\r"
		}
		keys[strings.ToLower(name)] = k
	}
	for n := 1; n <= 12; n++ {
		name := "F" + strconv.Itoa(n)
		keys[strings.ToLower(name)] = key{name: name, code: name, keyCode: int64(111 + n)}
	}
	keys["space"] = key{name: " ", code: "Space", keyCode: 32, text: " "}
	for alias, name := range map[string]string{
		"ctrl": "control", "cmd": "meta", "command": "meta", "option": "alt", "esc": "escape", "return": "enter", "del": "delete",
		"up": "arrowup", "down": "arrowdown", "left": "arrowleft", "right": "arrowright", "controlormeta": strings.ToLower(shortcutKey()),
	} {
		keys[alias] = keys[name]
	}
	return keys
}()

// shortcutKey is the modifier of this system's shortcuts.
func shortcutKey() string {
	if runtime.GOOS == "darwin" {
		return "Meta"
	}
	return "Control"
}

// The punctuation keys, plain and shifted, in the order of their codes below.
const plainMarks, shiftedMarks, shiftedDigits = ";=,-./`[\\]'", ":+<_>?~{|}\"", ")!@#$%^&*("

var marks = []struct {
	code    string
	keyCode int64
}{{"Semicolon", 186}, {"Equal", 187}, {"Comma", 188}, {"Minus", 189}, {"Period", 190}, {"Slash", 191}, {"Backquote", 192},
	{"BracketLeft", 219}, {"Backslash", 220}, {"BracketRight", 221}, {"Quote", 222}}

func characterKey(r rune) key {
	k := key{name: string(r), text: string(r)}
	switch upper := unicode.ToUpper(r); {
	case r == '\n' || r == '\r':
		return namedKeys["enter"]
	case r == ' ':
		return namedKeys["space"]
	case r >= '0' && r <= '9':
		k.code, k.keyCode = "Digit"+k.name, int64(r)
	case r < utf8.RuneSelf && unicode.IsLetter(r):
		k.code, k.keyCode, k.shifted = "Key"+string(upper), int64(upper), r == upper
	case strings.ContainsRune(shiftedDigits, r):
		digit := strings.IndexRune(shiftedDigits, r)
		k.code, k.keyCode, k.shifted = "Digit"+strconv.Itoa(digit), int64('0'+digit), true
	case strings.ContainsRune(plainMarks+shiftedMarks, r):
		at := strings.IndexRune(plainMarks+shiftedMarks, r)
		k.code, k.keyCode, k.shifted = marks[at%len(marks)].code, marks[at%len(marks)].keyCode, at >= len(marks)
	}
	return k
}

// CheckKey says what is wrong with a key such as "Enter" or "Control+a", if anything.
func CheckKey(chord string) error {
	_, _, err := parseChord(chord)
	return err
}

func parseChord(chord string) (modifiers []string, pressed key, err error) {
	last := chord
	for {
		name, rest, found := strings.Cut(last, "+")
		if !found || name == "" {
			break
		}
		modifier := namedKeys[strings.ToLower(strings.TrimSpace(name))].name
		if modifierBits[modifier] == 0 {
			return nil, key{}, fmt.Errorf("key %q: %q is not Shift, Control, Alt or Meta", chord, name)
		}
		modifiers, last = append(modifiers, modifier), rest
	}
	if r, size := utf8.DecodeRuneInString(last); size == len(last) && size > 0 && r != utf8.RuneError {
		// Control+A is how people write a shortcut, and means no Shift.
		if r >= 'A' && r <= 'Z' && slices.ContainsFunc(modifiers, func(name string) bool { return name != "Shift" }) {
			r = unicode.ToLower(r)
		}
		return modifiers, characterKey(r), nil
	}
	if named, ok := namedKeys[strings.ToLower(strings.TrimSpace(last))]; ok {
		return modifiers, named, nil
	}
	return nil, key{}, fmt.Errorf("key %q is unknown: use one character, or a name such as Enter, Tab, Escape, ArrowDown or Control+a. "+
		"To type text, use fill", chord)
}

func modifierKeys(names []string) (keys []key, bits int64) {
	for _, name := range names {
		keys, bits = append(keys, namedKeys[strings.ToLower(name)]), bits|modifierBits[name]
	}
	return keys, bits
}
