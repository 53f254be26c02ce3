package repair

import (
	"strings"
	"testing"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/replay/stage"
)

func TestARunGoesOnFromAStepThatIsNotDone(t *testing.T) {
	steps := []format.Step{{ID: "s1"}, {ID: "s7"}, {ID: "s2"}}
	m := mender{stage.New(&stage.Shared{}, nil, plan.Part{Name: "book", Scenario: &format.Scenario{Steps: steps}})}
	m.Done["s1"] = true
	for from, want := range map[string]string{"s7": "", "s2": "s7", stage.End: "s7 s2"} {
		if passed, err := m.passedOver(from); err != nil || strings.Join(passed, " ") != want {
			t.Errorf("from %s: passed over %v, %v; want %q", from, passed, err, want)
		}
	}
	for from, want := range map[string]string{"s1": "nothing is sent twice", "s3": "has no step"} {
		if _, err := m.passedOver(from); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("from %s: got %v, want %q", from, err, want)
		}
	}
}
