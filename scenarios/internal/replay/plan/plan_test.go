package plan

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

var press = format.Step{ID: "s1", Action: format.Press, Key: "a"}

func as(user, setup string) format.Step {
	return format.Step{ID: "s1", Action: format.User, User: user, Setup: setup}
}

func storeOf(t *testing.T, scenarios map[string]*format.Scenario) format.Store {
	store := format.Store{Dir: t.TempDir()}
	for name, scenario := range scenarios {
		scenario.Browser = format.Browser{Width: 800, Height: 600}
		if err := store.Write(name, scenario); err != nil {
			t.Fatal(err)
		}
	}
	return store
}

func TestAPlanHasEverySetupOrSaysWhyNot(t *testing.T) {
	store := storeOf(t, map[string]*format.Scenario{
		"sign-in": {Steps: []format.Step{press}},
		"staff":   {Steps: []format.Step{press}},
		"approve": {Setup: "sign-in", Steps: []format.Step{as("ann", "staff")}},
		"hen":     {Setup: "egg", Steps: []format.Step{press}},
		"egg":     {Setup: "hen", Steps: []format.Step{press}},
		"mirror":  {Steps: []format.Step{as("ann", "mirror")}},
		"orphan":  {Setup: "gone", Steps: []format.Step{press}},
	})
	parts, err := Needs(store, "approve")
	var names []string
	for _, part := range parts {
		names = append(names, part.Name)
	}
	if err != nil || !slices.Equal(names, []string{"staff", "sign-in", "approve"}) {
		t.Error(names, err)
	}
	for name, want := range map[string]string{"hen": "hen needs egg needs hen", "mirror": "cycle", "orphan": "the setup of orphan"} {
		if _, err := Load(store, name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestPreflightNamesAllThatIsMissingOnce(t *testing.T) {
	fill := func(value string) format.Step { return format.Step{Action: format.Fill, Value: &value} }
	p := Plan{Parts: []Part{{"book", &format.Scenario{Steps: []format.Step{
		fill("{{guest}}"), fill("{{guest}}"), fill("{{given}}"), {Action: format.Upload, Files: []string{"cv.pdf"}},
	}}}}}
	err := p.Preflight(format.Scope{Vars: map[string]string{"given": "Ada"}}, Target{}, func(path string) (string, error) {
		return "", errors.New("no " + path)
	})
	lines := strings.Split(err.Error(), "\n")
	if len(lines) != 2 || !strings.Contains(lines[0], "guest") || lines[1] != "no cv.pdf" {
		t.Error(err)
	}
}

func TestOriginsMoveWithTheirTarget(t *testing.T) {
	part := Part{"book", &format.Scenario{}}
	part.Origins = []model.Origin{{Name: "app", URL: "http://shop.test"}, {Name: "api", URL: "http://api.test"}}
	var hidden string
	moves, err := Target{BaseURL: "https://ada:s3cret@Staging.test:443/"}.Move(part, part, func(password string) { hidden = password })
	if err != nil || moves.Origins[0].URL != "https://staging.test" || moves.Origins[1] != part.Origins[1] || hidden != "s3cret" {
		t.Fatal(moves, hidden, err)
	}
	for address, want := range map[string]bool{"http://shop.test/a": true, "ws://shop.test/live": true, "http://api.test/a": false} {
		if moves.Left()(address) != want {
			t.Errorf("%s: want left to be %v", address, want)
		}
	}
	if got := moves.Address("http://shop.test/cart", "http://shop.test/cart"); got != "https://ada:s3cret@staging.test/cart" {
		t.Error(got)
	}
	for _, bad := range []string{"staging.test", "ftp://staging.test", "https://staging.test/?a=1"} {
		if _, err := (Target{BaseURL: bad}).Move(part, part, nil); err == nil {
			t.Errorf("%s was taken for a base URL", bad)
		}
	}
}
