package stage

import (
	"slices"
	"testing"
	"time"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/report"
)

func newStage() *Stage {
	p := &perform.Performer{Scope: &format.Scope{}, Timeout: 20 * time.Second}
	return New(&Shared{Result: &report.Result{}}, p, plan.Part{Scenario: &format.Scenario{}})
}

func TestTheStepBeforeAnOptionalPageMayMakeItsCalls(t *testing.T) {
	leadsTo := func(path string) format.Outcome { return format.Outcome{Page: &model.Place{Path: path}} }
	for _, optional := range []bool{true, false} {
		scenario := &format.Scenario{Steps: []format.Step{
			{ID: "s1", Outcome: leadsTo("/consent")}, {ID: "s2", Optional: optional}, {ID: "s3", Optional: true, Outcome: leadsTo("/home")},
		}}
		scenario.Assertions = []model.Assertion{{Earliest: "s3", Deadline: "s3"}}
		newStage().allowForOptionalPages(scenario)
		if moved := scenario.Assertions[0].Earliest == "s1"; moved != optional {
			t.Errorf("with all of the page optional: %v, its call is expected from %s", optional, scenario.Assertions[0].Earliest)
		}
	}
}

func TestAStepWaitsAsLongAsItsPlaceInTheRunAllows(t *testing.T) {
	s := newStage()
	s.Search.Step = "again"
	for _, test := range []struct {
		step format.Step
		want int
	}{
		{format.Step{ID: "short", TimeoutMS: 100}, 0},
		{format.Step{ID: "long", TimeoutMS: 60000}, 60000},
		{format.Step{ID: "optional", Optional: true}, 1200},
		{format.Step{ID: "again"}, 5000},
	} {
		if now, err := s.StepNow(&test.step); err != nil || now.TimeoutMS != test.want {
			t.Errorf("%s: got %d, %v; want %d", test.step.ID, now.TimeoutMS, err, test.want)
		}
	}
}

func TestAStepThatIsTriedAgainIsShownOnce(t *testing.T) {
	s := newStage()
	s.Show(report.Step{ID: "s1", Setup: "sign-in"}, report.Failed)
	s.Show(report.Step{ID: "s1"}, report.Failed)
	s.Show(report.Step{ID: "s1", Heal: &report.Heal{}}, report.Done)
	var got []report.Status
	for _, step := range s.Result.Steps {
		got = append(got, step.Status)
	}
	if !slices.Equal(got, []report.Status{report.Failed, report.HealedStep}) {
		t.Error(got)
	}
}
