package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"edgepilot/scenarios/format"
)

func passed(name string) *Result { return &Result{Scenario: name, Verdict: Pass} }

func failed(name, step, cause string) *Result {
	return &Result{Scenario: name, Verdict: Fail, Steps: []Step{{ID: step, Status: Failed}}, Failure: &Failure{Step: step, Description: "click", Cause: cause}}
}

func TestASuiteTellsEachCauseOnceAndInFull(t *testing.T) {
	broken := failed("sign-in", "s2", "no button")
	got := SuiteText([]*Result{passed("about"), NotRun("pay", "sign-in", broken), broken,
		failed("book", "s3", "a1 lacks uabcdef1"), failed("rebook", "s7", "a4 lacks ughijkl2")}, "")
	const want = `FAIL: 5 scenarios, 4 FAIL, 1 PASS; 2 causes
FAIL sign-in at s2, click
no button
FAIL, not run as they need that setup: pay
FAIL book at s3, click
a1 lacks uabcdef1
FAIL for the same cause: rebook at s7
PASS about: 0 steps, 0 API checks, 0.0s`
	if got != want {
		t.Error(got)
	}
}

func TestARunThatBothPassesAndFailsIsFlakyAndFails(t *testing.T) {
	for want, runs := range map[string][]*Result{
		"flaky, 1 of 3 runs failed": {passed("a"), failed("a", "s1", "gone"), passed("a")},
		"It failed in all 2 runs.":  {failed("a", "s1", "gone"), failed("a", "s1", "gone")},
		"It passed in all 2 runs.":  {passed("a"), passed("a")},
	} {
		if got := Repeated(runs); !strings.Contains(got.Text(), want) || got.Verdict.Green() != strings.Contains(want, "passed") {
			t.Errorf("want %q in:\n%s", want, got.Text())
		}
	}
}

func TestAnAnnotationIsOneLineAtItsStep(t *testing.T) {
	store := format.Store{Dir: t.TempDir()}
	t.Setenv("GITHUB_WORKSPACE", filepath.Dir(store.File("book")))
	if err := format.WriteFile(store.File("book"), []byte("{\"steps\": [\n{\"id\": \"s1\"},\n{\"id\": \"s2\"}\n]}"), 0o644); err != nil {
		t.Fatal(err)
	}
	const cause = "100%\n::error::from the page"
	got := Annotations(store, []*Result{passed("about"), failed("book", "s2", cause), failed("rebook", "s5", cause)})
	const want = "::error file=book.json,line=3,title=FAIL book::FAIL book at s2, click%0A100%25%0A::error::from the page" +
		"%0AFAIL for the same cause: rebook at s5\n"
	if got != want {
		t.Error(got)
	}
}

func TestAPagesTextStaysTextInReports(t *testing.T) {
	results := []*Result{failed("book", "s1", "<script>steal()</script>")}
	junit, junitErr := JUnit(results, time.Now())
	page, pageErr := HTML(results)
	for _, report := range []string{string(junit), string(page)} {
		if !strings.Contains(report, "&lt;script&gt;steal") || strings.Contains(report, "<script>steal") {
			t.Error(report, junitErr, pageErr)
		}
	}
}

func TestOnlyTheLatestRunsAreKept(t *testing.T) {
	store := format.Store{Dir: t.TempDir()}
	for second := range int64(keptRuns + 2) {
		if err := (&Result{Scenario: "book", Verdict: Pass, Started: time.Unix(second, 0)}).Save(store); err != nil {
			t.Fatal(err)
		}
	}
	kept, _ := os.ReadDir(filepath.Join(store.Dir, "runs", "book"))
	if last, err := Last(store, "book"); err != nil || last.Started.Unix() != keptRuns+1 || len(kept) != keptRuns {
		t.Errorf("%d are kept, and the last is %+v, %v", len(kept), last, err)
	}
}

func TestASuiteTellsOfASetupsNoteOnce(t *testing.T) {
	run := func(name string) *Result {
		steps := []Step{{Setup: "sign-in", ID: "s1", Notes: []string{"it has moved"}}, {ID: "s1", Notes: []string{"chose another"}}}
		return &Result{Scenario: name, Verdict: Pass, Steps: steps}
	}
	if text := SuiteText([]*Result{run("book"), run("pay")}, ""); strings.Count(text, "moved") != 1 || strings.Count(text, "chose") != 2 {
		t.Error(text)
	}
}
