package audit

import (
	"strings"
	"testing"

	"edgepilot/fingerprint"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

func button(name string) session.Control {
	return session.Control{Role: "button", Name: name, Words: name, Focusable: true}
}

func TestAControlIsCoveredOnlyByAnActionOnItsPage(t *testing.T) {
	on := func(action format.Action, name string) format.Step {
		return format.Step{Action: action, Target: &fingerprint.Fingerprint{Element: fingerprint.Element{Role: "button", Name: name}}}
	}
	opens := format.Step{Action: format.Navigate, Outcome: format.Outcome{Page: &model.Place{Path: "/cart"}}}
	scenario := &format.Scenario{Steps: []format.Step{opens, on(format.Click, "Save"), on(format.Expect, "Empty")}}
	got := Report(Seen{"/cart": {button("Save"), button("Empty")}, "/profile": {button("Save")}}, nil, []*format.Scenario{scenario})
	const want = `Coverage, 1 of 3 controls on 2 pages:
- untouched on /cart (1): button "Empty"
- untouched on /profile (1): button "Save"
Testability: nothing found
Accessibility: nothing found`
	if got != want {
		t.Error(got)
	}
}

func TestFaultsAreListedWorstFirst(t *testing.T) {
	rest := Report(Seen{"/": {
		{Role: "img", Markup: "<img>", Focusable: true}, {Role: "clickable", Words: "More"}, button("Delete"), button("Delete"),
		{Role: "textbox", Name: "Search", Words: "Search", Field: true, Focusable: true},
	}}, nil, nil)
	for _, want := range []string{"Testability:", `names the row (2): button "Delete"`, "Accessibility:", "fields with no label", "keyboard's reach", "images with no"} {
		_, after, found := strings.Cut(rest, want)
		if !found {
			t.Fatalf("no %q in:\n%s", want, rest)
		}
		rest = after
	}
}
