package locate

import (
	"encoding/json"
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
	for _, target := range []string{"", "button", "css=", "role=button[checked]", "role=link[name=/Pay/i]", "text=a >> e3", "frame=0", "nth=x", "css=" + strings.Repeat("a", 5000)} {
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

func encode(parts []selectorPart) string {
	data, _ := json.Marshal(parts)
	return string(data)
}
