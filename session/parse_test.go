package session

import (
	"net/url"
	"strconv"
	"strings"
	"testing"
)

func TestSelectorsAreParsed(t *testing.T) {
	for target, want := range map[string]string{
		`e12 >> text=Pay now`:                 `[{"engine":"text","value":"Pay now"}]`,
		`role=Button[name="a >> \"b\" ]"]`:    `[{"engine":"role","value":"button","name":"a \u003e\u003e \"b\" ]"}]`,
		`text=5" nail >> css=a[href='x'] > b`: `[{"engine":"text","value":"5\" nail"},{"engine":"css","value":"a[href='x'] \u003e b"}]`,
		`label="Zip" >> role=link[name=It's]`: `[{"engine":"label","value":"Zip","exact":true},{"engine":"role","value":"link","name":"It's"}]`,
	} {
		if got, err := parseSelector(target); err != nil || encode(got.parts) != want {
			t.Errorf("%s: %s, %v", target, encode(got.parts), err)
		}
	}
	for _, target := range []string{"", "button", "css=", "role=button[checked]", "text=a >> e3", "frame=0", "nth=x", "css=" + strings.Repeat("a", 5000)} {
		if _, err := parseSelector(target); err == nil {
			t.Errorf("%.20q should be refused", target)
		}
	}
}

func FuzzSelectorsKeepAQuotedName(f *testing.F) {
	f.Add(`a >> "b\`)
	f.Fuzz(func(t *testing.T, name string) {
		_, _ = parseSelector(name)
		target := "role=button[name=" + strconv.Quote(name) + "] >> css=b"
		if parsed, err := parseSelector(target); len(target) <= maxSelectorSize && (err != nil || len(parsed.parts) != 2 || *parsed.parts[0].Name != name) {
			t.Fatal(parsed, err)
		}
	})
}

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

func TestOriginsAreAllowedExactly(t *testing.T) {
	for pair, want := range map[string]bool{
		"https://a.example https://a.example:443/x": true, "a.example http://a.example/": true, "*.a.example https://cdn.a.example": true, "http://localhost:* http://localhost:81": true,
		"https://a.example http://a.example": false, "https://a.example https://a.example:8443": false, "*.a.example https://evila.example": false,
		"https://a.example https://a.example.evil.example": false, "https://a.example https://a.example@evil.example": false,
	} {
		origin, address, _ := strings.Cut(pair, " ")
		if parsed, _ := url.Parse(address); allows(origin, parsed) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}
