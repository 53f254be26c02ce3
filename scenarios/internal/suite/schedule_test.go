package suite

import (
	"slices"
	"testing"
	"testing/synctest"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/report"
)

// scheduleOf orders scenarios of a project in which book and pay need sign-in.
func scheduleOf(t *testing.T, names ...string) *schedule {
	t.Helper()
	store := format.Store{Dir: t.TempDir()}
	for name, setup := range map[string]string{"about": "", "sign-in": "", "book": "sign-in", "pay": "sign-in"} {
		steps := []format.Step{{ID: "s1", Action: format.Press, Key: "a"}}
		if err := store.Write(name, &format.Scenario{Setup: setup, Steps: steps, Browser: format.Browser{Width: 800, Height: 600}}); err != nil {
			t.Fatal(err)
		}
	}
	return newSchedule(store, names)
}

func failureIn(setup string) []*report.Result {
	return []*report.Result{{Verdict: report.Fail, Failure: &report.Failure{Setup: setup, Step: "s1"}}}
}

func TestASetupRunsBeforeTheFirstScenarioThatNeedsIt(t *testing.T) {
	if got := scheduleOf(t, "about", "book", "missing", "pay", "sign-in").names; !slices.Equal(got, []string{"about", "sign-in", "book", "missing", "pay"}) {
		t.Error(got)
	}
}

func TestAScenarioWaitsForItsSetupAndIsNotRunIfThatIsBroken(t *testing.T) {
	for name, test := range map[string]struct {
		book func(*schedule)
		runs bool
	}{
		"the setup fails":       {func(s *schedule) { s.finish("book", failureIn("sign-in")) }, false},
		"the setup passes":      {func(s *schedule) { s.pass("sign-in") }, true},
		"it has passed before":  {func(s *schedule) { s.pass("sign-in"); s.finish("book", failureIn("sign-in")) }, true},
		"book fails on its own": {func(s *schedule) { s.finish("book", failureIn("")) }, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, awaited := scheduleOf(t, "book", "pay"), make(chan *report.Result, 1)
			go func() { awaited <- s.await(t.Context(), "pay") }()
			synctest.Wait()
			if len(awaited) > 0 || s.await(t.Context(), "book") != nil {
				t.Errorf("%s: only book should go ahead", name)
			}
			test.book(s)
			if result := <-awaited; (result == nil) != test.runs {
				t.Errorf("%s: pay got %+v", name, result)
			}
		})
	}
}
