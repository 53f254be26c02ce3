package detour

import (
	"testing"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/replay/stage"
)

func TestTheReadsOfASkippedStepStayTheirUsers(t *testing.T) {
	steps := []format.Step{
		{ID: "s1", Action: format.Navigate}, {ID: "s2", Action: format.Click}, {ID: "s3", Action: format.Click},
		{ID: "s4", Action: format.User, User: "staff"}, {ID: "s5", Action: format.Click}, {ID: "s6", Action: format.Click},
	}
	for gone, want := range map[int]string{0: "s2", 1: "s1", 4: "s4"} {
		read := model.Assertion{ID: "a1", Earliest: steps[gone].ID, Deadline: steps[gone].ID, Required: true}
		w := wayFinder{&stage.Stage{Part: plan.Part{Scenario: &format.Scenario{Steps: steps}}}}
		w.Part.Assertions = []model.Assertion{read}
		moved := w.skipping([]*format.Step{&steps[gone]}, &steps[gone+1]).Assertions[0]
		if moved.Earliest != want || moved.Deadline != steps[gone+1].ID || moved.Required {
			t.Errorf("without %s, its read may come from %s to %s, and not from %s", steps[gone].ID, moved.Earliest, moved.Deadline, want)
		}
	}
}
