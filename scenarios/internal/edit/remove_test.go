package edit

import (
	"slices"
	"testing"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

func TestARemovedWriteIsStillAllowedUnlessItsStepGoesToo(t *testing.T) {
	order := model.Operation{Method: "POST", Path: "/orders"}
	for id, allowed := range map[string]bool{"a1": true, "s2": false} {
		e := &Editor{Scenario: &format.Scenario{Steps: []format.Step{{ID: "s1", Action: format.Press}, {ID: "s2", Action: format.Press}}}}
		e.Assertions = []model.Assertion{{ID: "a1", Operation: order, Earliest: "s2", Deadline: "s2", Write: true}}
		if err := e.Apply(t.Context(), Edit{Op: "remove", ID: id}); err != nil || len(e.Assertions) > 0 || slices.Contains(e.Ignored, order) != allowed {
			t.Errorf("removing %s left %v and ignores %v: %v", id, e.Assertions, e.Ignored, err)
		}
	}
}

func TestAReadStaysItsUsersWhenTheirLastStepIsRemoved(t *testing.T) {
	steps := []format.Step{{ID: "s1", Action: format.Press}, {ID: "s2", Action: format.Press}, {ID: "s3", Action: format.User, User: "staff"}}
	e := &Editor{Scenario: &format.Scenario{Steps: steps}}
	e.Assertions = []model.Assertion{{ID: "a1", Earliest: "s2", Deadline: "s3"}}
	if err := e.Apply(t.Context(), Edit{Op: "remove", ID: "s2"}); err != nil || len(e.Assertions) != 1 || e.Assertions[0].Earliest != "s1" {
		t.Errorf("it left %v: %v", e.Assertions, err)
	}
}
