package edit

import (
	"testing"

	"edgepilot/fingerprint"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/report"
)

func TestAStepThatMovedIsAcceptedAlsoAfterADetour(t *testing.T) {
	for _, heal := range []*report.Heal{nil, {Detour: true}} {
		step, moved := format.Step{ID: "s1", Action: format.Click, Target: &fingerprint.Fingerprint{}}, &fingerprint.Fingerprint{}
		e := &Editor{Scenario: &format.Scenario{Steps: []format.Step{step}}}
		last := &report.Result{Steps: []report.Step{{ID: "s1", Digest: step.Digest(), Heal: heal, Moved: moved}}}
		if err := e.AcceptRun(last, "", ""); err != nil || e.Steps[0].Target != moved {
			t.Errorf("with the heal %v it kept its place: %v", heal, err)
		}
	}
}
