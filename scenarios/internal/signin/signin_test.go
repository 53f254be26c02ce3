package signin

import (
	"testing"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

func TestASignInIsSharedByRunsThatGiveItsSetupTheSameValues(t *testing.T) {
	var shared Shared
	chain := []*format.Scenario{{Steps: []format.Step{{Action: format.Fill, Value: new("{{name=ada}} {{unique}}")}}}}
	first := shared.Of("sign-in", chain, map[string]string{"name": "ada", "unique": "u1", "title": "Raku"})
	if first == nil || first != shared.Of("sign-in", chain, map[string]string{"name": "ada", "unique": "u2"}) {
		t.Error("values that do not choose the user kept two runs apart")
	}
	if first == shared.Of("sign-in", chain, map[string]string{"name": "bob"}) || first == shared.Of("other", chain, map[string]string{"name": "ada"}) {
		t.Error("another user, or another setup, got the same sign-in")
	}
	for _, action := range []format.Action{format.Route, format.User} {
		if shared.Of("more", []*format.Scenario{{Steps: []format.Step{{Action: action}}}}, nil) != nil {
			t.Errorf("cookies and storage cannot hold a %s", action)
		}
	}
}

func TestAStateCarriesOnlyIfItsPageLooksSignedIn(t *testing.T) {
	home := model.Place{Path: "/home"}
	for sight, want := range map[Sight]bool{
		{Place: home, Holds: 1}:                        true,
		{Place: home}:                                  true, // only the greeting has gone
		{Place: home, Refused: true}:                   false,
		{Place: home, Holds: 1, Asks: true}:            false,
		{Place: model.Place{Path: "/login"}, Holds: 1}: false,
	} {
		if sight.Carries(Sight{Place: home, Holds: 1}) != want {
			t.Errorf("%+v: want %v", sight, want)
		}
	}
}

func TestAPageThatIsDrawnFurtherThanTheGoodOneMatchesIt(t *testing.T) {
	for sight, want := range map[Sight]bool{{Holds: 1}: true, {Holds: 2}: true, {}: false, {Holds: 1, Refused: true}: false} {
		if sight.Matches(Sight{Holds: 1}) != want {
			t.Errorf("%+v: want %v", sight, want)
		}
	}
}
