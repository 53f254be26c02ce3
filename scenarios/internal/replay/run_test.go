package replay

import (
	"strings"
	"testing"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/secret"
)

func TestARunIsRefusedBeforeItsSetupIfItLacksAValue(t *testing.T) {
	store, size := format.Store{Dir: t.TempDir()}, format.Browser{Width: 800, Height: 600}
	open := func(address string) []format.Step {
		return []format.Step{{ID: "s1", Action: format.Navigate, URL: address}}
	}
	for name, scenario := range map[string]*format.Scenario{
		"sign-in": {Browser: size, Steps: open("http://shop.test/")},
		"book":    {Browser: size, Steps: open("http://shop.test/{{room}}"), Setup: "sign-in"},
	} {
		if err := store.Write(name, scenario); err != nil {
			t.Fatal(err)
		}
	}
	options := Options{Store: store, Vault: secret.Open(store, "")}
	if _, err := New("book", options); err == nil || !strings.Contains(err.Error(), "room") {
		t.Error(err)
	}
	options.Vars = map[string]string{"room": "7"}
	if run, err := New("book", options); err != nil || run.Len() != 2 || run.Main().Name != "book" {
		t.Error(err)
	}
}
