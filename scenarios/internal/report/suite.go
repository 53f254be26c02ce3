package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// worstFirst is the order in which verdicts decide a suite's.
var worstFirst = []Verdict{Fail, Error, Healed, Pass}

// Worst is the first of the results that has the worst verdict.
func Worst(results []*Result) *Result { return slices.MinFunc(results, byVerdict) }

func byVerdict(a, b *Result) int {
	return slices.Index(worstFirst, a.Verdict) - slices.Index(worstFirst, b.Verdict)
}

// SuiteVerdict is the first of FAIL, ERROR, HEALED and PASS that occurs.
func SuiteVerdict(results []*Result) Verdict {
	if len(results) == 0 {
		return Pass
	}
	return Worst(results).Verdict
}

// Repeated is the one result of a run that was made several times. A run that both passes and fails is flaky, and fails.
func Repeated(results []*Result) *Result {
	worst := Worst(results)
	failed := len(slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return r.Verdict.Green() }))
	switch {
	case len(results) == 1:
	case failed == 0:
		worst.Notes = append(worst.Notes, fmt.Sprintf("It passed in all %d runs.", len(results)))
	case failed == len(results):
		worst.Notes = append(worst.Notes, fmt.Sprintf("It failed in all %d runs.", len(results)))
	default:
		worst.Verdict, worst.Flaky = Fail, fmt.Sprintf("flaky, %d of %d runs failed", failed, len(results))
	}
	return worst
}

// NotRun is the result of a scenario that needs a setup which has just failed in another run.
func NotRun(name, setup string, broken *Result) *Result {
	failure := *broken.Failure
	if failure.Setup == "" {
		failure.Setup, failure.Step = setup, Step{Setup: setup, ID: failure.Step}.Name()
	}
	return &Result{Scenario: name, Verdict: Fail, Started: broken.Started, Failure: &failure, NotRun: true}
}

// incidental is what differs between scenarios that meet one change: ids of steps and checks, and the value of {{unique}}.
var incidental = regexp.MustCompile(`\b[sa]\d+\b|\b` + format.UniqueForm + `\b`)

// Gist is a text without what differs between scenarios.
func Gist(text string) string { return incidental.ReplaceAllString(text, "#") }

// cause is equal for results that one change explains, and empty for a pass.
func (r *Result) cause() string {
	var parts []string
	switch f := r.Failure; {
	case f == nil:
		for _, step := range r.Steps {
			if step.Heal != nil {
				parts = append(append(parts, step.Heal.Before), step.Heal.Changes...)
			}
		}
	case f.Invalid != "":
		parts = []string{f.Invalid}
	case len(f.Findings) > 0 && f.Findings[0].Path != "": // each scenario may have its own amounts
		parts = []string{f.Findings[0].Call, f.Findings[0].Path}
	case len(f.Findings) > 0:
		parts = []string{f.Findings[0].Call, f.Findings[0].Seen}
	default:
		parts = []string{f.Description, f.Cause}
	}
	return Gist(strings.Join(parts, "\n") + r.Flaky)
}

// FailedAlike reports whether two runs failed for one cause and at one place: a field, a call, or a step on a page.
func (r *Result) FailedAlike(other *Result) bool {
	if r.Verdict != Fail || other.Verdict != Fail || r.cause() != other.cause() {
		return false
	}
	placeOf := func(r *Result) model.Place { return oracle.PlaceOf(&model.Flow{}, r.Failure.URL) }
	return r.Failure.Invalid != "" || len(r.Failure.Findings) > 0 || placeOf(r) == placeOf(other)
}

// CanBeAccepted reports whether a suite's accept may make the run's scenario pass.
func (r *Result) CanBeAccepted() bool {
	f := r.Failure
	return r.Verdict == Healed || (f != nil && !f.Aborted && !r.LooksBroken() && (len(r.Revisions)+len(f.Exceptions) > 0 || f.Page != nil))
}

// LooksBroken reports whether a run met a refusal or a spoiled page. That is accepted only one scenario at a time.
func (r *Result) LooksBroken() bool {
	f := r.Failure
	isSpoiled := f != nil && f.Page != nil && len(f.Page.Flaws)+len(f.Page.Unseen)+len(f.Page.Downloads) > 0
	return isSpoiled || slices.ContainsFunc(r.Revisions, func(revision model.Revision) bool { return revision.Fails })
}

// Group is a result that is told in full, with the others of its cause.
type Group struct {
	*Result
	Alike []*Result
}

// Groups sorts results by their cause, those that need attention first.
func Groups(results []*Result) (groups []Group) {
	byCause := map[string]int{}
	for _, r := range slices.SortedStableFunc(slices.Values(results), byVerdict) {
		key := string(r.Verdict) + r.cause()
		at, known := byCause[key]
		switch {
		case !known || r.Verdict == Pass:
			byCause[key], groups = len(groups), append(groups, Group{Result: r})
		case groups[at].NotRun && !r.NotRun:
			groups[at] = Group{r, append([]*Result{groups[at].Result}, groups[at].Alike...)}
		default:
			groups[at].Alike = append(groups[at].Alike, r)
		}
	}
	return groups
}

// Others names the rest of the group, in a line for those that ran and one for those that did not.
func (g Group) Others() (lines []string) {
	names := map[bool][]string{}
	for _, r := range g.Alike {
		name := r.Title()
		if r.Failure != nil && r.Failure.Step != "" && !r.NotRun {
			name += " at " + r.Failure.Step
		}
		names[r.NotRun] = append(names[r.NotRun], name)
	}
	if same := names[false]; len(same) > 0 {
		lines = append(lines, fmt.Sprintf("%s for the same cause: %s", g.Verdict, strings.Join(same, ", ")))
	}
	if unrun := names[true]; len(unrun) > 0 {
		lines = append(lines, fmt.Sprintf("%s, not run as they need that setup: %s", g.Verdict, strings.Join(unrun, ", ")))
	}
	return lines
}

// Text is the group as a reply. What green ones left untested or unproved is still said.
func (g Group) Text() string {
	lines := append([]string{g.Result.Text()}, g.Others()...)
	for _, r := range g.Alike {
		if untested := r.untested(); len(untested) > 0 {
			lines = append(lines, fmt.Sprintf("Untested in %s: %s", r.Title(), strings.Join(untested, ", ")))
		}
		if len(r.Unproved) > 0 && r.Verdict.Green() {
			lines = append(lines, NotProved(r.Unproved)+" (in "+r.Title()+")")
		}
	}
	return strings.Join(lines, "\n")
}

func tally(results []*Result) string {
	text := Count(len(results), "scenario")
	for _, verdict := range worstFirst {
		if n := len(slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return r.Verdict != verdict })); n > 0 {
			text += fmt.Sprintf(", %d %s", n, verdict)
		}
	}
	red := slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return r.Verdict.Green() })
	if causes := len(Groups(red)); causes < len(red) {
		text += "; " + Count(causes, "cause")
	}
	untested := 0
	for _, r := range results {
		untested += len(r.untested())
	}
	if untested > 0 {
		text += "; " + Count(untested, "write") + " untested"
	}
	return text
}

// withoutTold leaves out the notes on a setup's steps that an earlier result of the suite had too.
func (r *Result) withoutTold(told map[string]bool) *Result {
	rest := *r
	rest.Steps = slices.Clone(r.Steps)
	for i, step := range r.Steps {
		rest.Steps[i].Notes = slices.DeleteFunc(slices.Clone(step.Notes), func(note string) bool {
			key := step.Name() + note
			isTold := told[key] && step.Setup != ""
			told[key] = true
			return isTold
		})
	}
	return &rest
}

// SuiteText is a suite as a reply. Past a screenful, passes that have nothing to say are only counted.
func SuiteText(results []*Result, reportFile string) string {
	const screenful = 20
	lines := []string{fmt.Sprintf("%s: %s", SuiteVerdict(results), tally(results))}
	if reportFile != "" {
		lines[0] += ". Report: " + reportFile
	}
	told := map[string]bool{}
	for _, g := range Groups(results) {
		g.Result = g.withoutTold(told)
		if text := g.Text(); g.Verdict != Pass || len(results) <= screenful || strings.Contains(text, "\n") {
			lines = append(lines, text)
		}
	}
	if slices.ContainsFunc(results, (*Result).CanBeAccepted) {
		lines = append(lines, `To accept it all at once: edit_scenario {"name":"*","edits":[{"op":"accept"}]}.`)
	}
	return strings.Join(lines, "\n")
}
