package explain

import (
	"errors"
	"strings"
	"testing"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/replay/stage"
	"edgepilot/scenarios/internal/replay/verify"
)

func explaining(ids ...string) *explainer {
	s := stage.New(&stage.Shared{}, nil, plan.Part{Name: "book", Scenario: &format.Scenario{}})
	s.Order = map[string]int{}
	for i, id := range ids {
		s.Part.Steps, s.Order[id] = append(s.Part.Steps, format.Step{ID: id, Description: "click " + id}), i
	}
	return &explainer{&verify.Checker{Stage: s}}
}

func TestADetoursFailureIsPlacedAtTheFilesOwnStep(t *testing.T) {
	x := explaining("s1", "s9", "s2")
	x.Search = stage.Search{Step: "s2", Added: []string{"s9"}, Tried: []string{"the menu"}}
	got := Place(x.Checker, &verify.Failure{Step: &x.Part.Steps[1], Cause: errors.New("it is not there")})
	if got.Step != "s2" || got.Description != "click s2" || len(got.Tried) != 1 {
		t.Errorf("%+v", got)
	}
}

func TestAdviceNeverSendsAClickTwice(t *testing.T) {
	for _, test := range []struct {
		failed int
		landed bool
		from   string
	}{{0, false, "s1"}, {0, true, "s2"}, {1, true, "end"}} {
		x := explaining("s1", "s2")
		if test.landed {
			x.Sent = &stage.Sent{}
		}
		if advice := x.answerAdvice(&x.Part.Steps[test.failed], "click"); !strings.Contains(advice, `"from":"`+test.from+`"`) {
			t.Errorf("%+v: %s", test, advice)
		}
	}
}
