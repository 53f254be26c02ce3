package input

import (
	"strings"
	"testing"
)

func TestKeysAreParsed(t *testing.T) {
	for chord, want := range map[string]string{"Enter": "Enter", "ctrl+shift+A": "Control Shift KeyA", "Control++": "Control Equal", "+": "Equal", "Space": "Space", "é": "", "F5": "F5"} {
		modifiers, pressed, err := parseChord(chord)
		if got := strings.Join(append(modifiers, pressed.code), " "); err != nil || got != want {
			t.Errorf("%s: %q, %v", chord, got, err)
		}
	}
}

func FuzzKeysAreNamedOrRefused(f *testing.F) {
	f.Add("Control+")
	f.Add("++a")
	f.Fuzz(func(t *testing.T, chord string) {
		if _, pressed, err := parseChord(chord); err == nil && pressed.name == "" {
			t.Fatal("a key without a name")
		}
	})
}
