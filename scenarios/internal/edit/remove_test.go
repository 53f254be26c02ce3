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
