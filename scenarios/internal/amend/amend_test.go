package amend

import (
	"errors"
	"strings"
	"testing"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// steps reads "s1 open, s2 send".
func steps(text string) (all []format.Step) {
	for part := range strings.SplitSeq(text, ", ") {
		id, description, _ := strings.Cut(part, " ")
		all = append(all, format.Step{ID: id, Description: description, Action: format.Press, Key: description})
	}
	return all
}

func wantSteps(t *testing.T, s *format.Scenario, want string) {
	t.Helper()
	var got []string
	for _, step := range s.Steps {
		got = append(got, step.ID+" "+step.Description)
	}
	if strings.Join(got, ", ") != want {
		t.Errorf("the steps are %q, not %s", got, want)
	}
}

func write(id, step string, request ...model.Check) model.Assertion {
	return model.Assertion{ID: id, Operation: model.Operation{Method: "POST", Path: "/orders"}, Earliest: step, Deadline: step, Write: true, Request: request}
}

func TestAnAmendmentAppliesOnce(t *testing.T) {
	s := &format.Scenario{Steps: steps("s1 open, s2 send, s3 confirm")}
	s.Assertions = []model.Assertion{write("a1", "s3")}
	a := &Amendment{Step: "s2", Digest: s.Steps[1].Digest(), Before: steps("s8 menu"), After: steps("s9 close"), Removes: []string{"s3"}}
	for _, want := range []bool{true, false} {
		if changed, err := a.Apply(s); changed != want || err != nil {
			t.Errorf("changed is %v, not %v: %v", changed, want, err)
		}
		wantSteps(t, s, "s1 open, s8 menu, s2 send, s9 close")
	}
	if len(s.Assertions) != 0 || s.NextStepID() != "s10" {
		t.Errorf("the removed step left %v, and the next id is %s", s.Assertions, s.NextStepID())
	}
}

func TestAnAmendmentRefusesAScenarioThatWasEditedSince(t *testing.T) {
	a := &Amendment{Step: "s1", Digest: steps("s1 send")[0].Digest(), Before: steps("s2 menu")}
	if _, err := a.Apply(&format.Scenario{Steps: steps("s1 delete")}); !errors.Is(err, ErrChanged) {
		t.Errorf("a changed step gave %v", err)
	}
	if changed, err := a.Apply(&format.Scenario{Steps: steps("s1 send, s2 other")}); changed || err == nil {
		t.Errorf("a taken id gave %v, %v", changed, err)
	}
}

func TestATransplantAddsTheFieldAndKeepsTheScenariosOwnStepAndChecks(t *testing.T) {
	typed := func(path, step string) model.Check {
		return model.Check{Path: path, Sources: []model.Source{{Step: step}}}
	}
	from, to := &format.Scenario{Steps: steps("s1 title, s2 send")}, &format.Scenario{Steps: steps("s1 open, s2 name, s3 send")}
	from.Assertions, to.Assertions = []model.Assertion{write("a1", "s2")}, []model.Assertion{write("a4", "s3", typed("body.name", "s2"))}
	repair := &Amendment{Step: "s2", Was: "send", Before: steps("s8 postcode, s9 send"), Removes: []string{"s2"},
		Assertions: []model.Assertion{write("a7", "s9", typed("body.title", "s1"), typed("body.postcode", "s8"))}}
	if _, err := repair.Transplant(from, to, "s3").Apply(to); err != nil {
		t.Fatal(err)
	}
	wantSteps(t, to, "s1 open, s2 name, s8 postcode, s3 send")
	if a := to.Assertions; len(a) != 1 || a[0].ID != "a4" || len(a[0].Request) != 2 || !a[0].Request[0].DrawsOn("s2") || !a[0].Request[1].DrawsOn("s8") {
		t.Errorf("its write should carry the name and the postcode: %+v", a)
	}
}

func TestATransplantDoesNotFitWithoutTheStepsThatItRemoves(t *testing.T) {
	from, to := &format.Scenario{Steps: steps("s1 send, s2 confirm")}, &format.Scenario{Steps: steps("s1 send, s2 pay")}
	if moved := (&Amendment{Step: "s1", Removes: []string{"s2"}}).Transplant(from, to, "s1"); moved != nil {
		t.Errorf("it would remove %q", moved.Removes)
	}
}
