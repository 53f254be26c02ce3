// Package report holds what a run came to, and writes it for an agent, a person and CI.
package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"edgepilot/fingerprint"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/amend"
)

// Verdict is a run's first word.
type Verdict string

// The verdicts.
const (
	Pass   Verdict = "PASS"
	Healed Verdict = "HEALED" // green, with changes to review
	Fail   Verdict = "FAIL"
	Error  Verdict = "ERROR" // it could not run
)

// Green reports whether the flow works.
func (v Verdict) Green() bool { return v == Pass || v == Healed }

// Result is a run's result.json. Nothing in it is secret.
type Result struct {
	Scenario string `json:"scenario"`
	// Row names the row that it ran, if the scenario has rows.
	Row        string    `json:"row,omitempty"`
	Verdict    Verdict   `json:"verdict"`
	Started    time.Time `json:"started"`
	DurationMS int64     `json:"durationMs"`
	Browser    string    `json:"browser,omitempty"`
	Viewport   string    `json:"viewport,omitempty"`
	Steps      []Step    `json:"steps,omitempty"`
	// Assertions counts the calls that were checked, and Rows the rows of the database.
	Assertions int      `json:"assertions"`
	Rows       int      `json:"rows,omitempty"`
	Notes      []string `json:"notes,omitempty"`
	Failure    *Failure `json:"failure,omitempty"`
	// NotRun is set where its setup had failed in another run. Flaky says how often a repeated run failed, if not always.
	NotRun bool   `json:"notRun,omitempty"`
	Flaky  string `json:"flaky,omitempty"`
	// Siblings is how many other runs of its scenario were asked for with it.
	Siblings int `json:"-"`
	// Unproved are the writes that no witness showed stored.
	Unproved []string `json:"unproved,omitempty"`
	// Unlearned is set where the checks of its writes rest on one recording.
	Unlearned bool `json:"unlearned,omitempty"`
	// Revisions make the assertions of the scenario in which it failed fit this run. Accepting stores them.
	Revisions []model.Revision `json:"revisions,omitempty"`
	// Amendments are the run's detours and repairs. Accepting stores them.
	Amendments []*amend.Amendment `json:"amendments,omitempty"`

	// Folder is where the evidence is, and Screenshot and Snapshot are files of their own in it.
	Folder     string `json:"-"`
	Screenshot []byte `json:"-"`
	Snapshot   string `json:"-"`
	// Details are for the run's own report, by the names of the steps.
	Details map[string]*Detail `json:"-"`
}

// Status is how a step went.
type Status string

// The statuses.
const (
	Done       Status = "done"
	HealedStep Status = "healed"
	Skipped    Status = "skipped"
	Failed     Status = "failed"
)

// Step is how one step went, and how its element matched.
type Step struct {
	// Setup names the scenario that it belongs to, if that is not the run's own.
	Setup       string `json:"setup,omitempty"`
	ID          string `json:"id"`
	Description string `json:"description"`
	// Digest tells whether the step has been changed since.
	Digest     string   `json:"digest,omitempty"`
	Status     Status   `json:"status"`
	DurationMS int64    `json:"durationMs"`
	Matched    string   `json:"matched,omitempty"`
	Score      float64  `json:"score,omitempty"`
	Heal       *Heal    `json:"heal,omitempty"`
	Notes      []string `json:"notes,omitempty"`
	// Moved is its element under another heading, which is no heal. Accepting stores it.
	Moved *fingerprint.Fingerprint `json:"moved,omitempty"`
	// Untested are the writes that it did not make, as it had nothing to do.
	Untested []string `json:"untested,omitempty"`
}

// Heal is a change that a step had to tolerate.
type Heal struct {
	Before  string   `json:"before"`
	After   string   `json:"after"`
	Changes []string `json:"changes"`
	// Detour is set where the step took another way than recorded.
	Detour bool `json:"detour,omitempty"`
	// Proof is the outcome that would expose a wrong element. Without one the heal is unproven.
	Proof string `json:"proof,omitempty"`
	// Target, To, Option, Page and Message are what accepting the heal stores.
	Target  *fingerprint.Fingerprint `json:"target,omitempty"`
	To      *fingerprint.Fingerprint `json:"to,omitempty"`
	Option  *fingerprint.Option      `json:"option,omitempty"`
	Page    *model.Place             `json:"page,omitempty"`
	Message string                   `json:"message,omitempty"`
}

// Failure is why a run is not green.
type Failure struct {
	// Setup names the scenario of Step, if that is not the run's own.
	Setup       string `json:"setup,omitempty"`
	Step        string `json:"step,omitempty"`
	Description string `json:"description,omitempty"`
	Cause       string `json:"cause"`
	// Invalid names the field for which the browser did not send a form.
	Invalid string `json:"invalid,omitempty"`
	// Aborted is set when the write guard stopped the run.
	Aborted bool `json:"aborted,omitempty"`
	// Changed is "page" or "backend", where the evidence says.
	Changed    string          `json:"changed,omitempty"`
	Advice     string          `json:"advice,omitempty"`
	Expected   string          `json:"expected,omitempty"`
	Seen       string          `json:"seen,omitempty"`
	URL        string          `json:"url,omitempty"`
	Candidates []Candidate     `json:"candidates,omitempty"`
	Findings   []model.Finding `json:"findings,omitempty"`
	Call       *Call           `json:"call,omitempty"`
	Console    []string        `json:"console,omitempty"`
	// Quotes are what the backend and the page say has gone wrong, and Tried the detours that did not serve.
	Quotes []string `json:"quotes,omitempty"`
	Tried  []string `json:"tried,omitempty"`
	// Exceptions are the kinds that failed the run. Accepting stores them.
	Exceptions []string `json:"exceptions,omitempty"`
	// Page is what was newly wrong in it. Accepting allows that.
	Page *format.Page `json:"page,omitempty"`
}

// Candidate is an element that was weighed, and where it is on the screenshot.
type Candidate struct {
	Text  string          `json:"text"`
	Score float64         `json:"score"`
	Box   fingerprint.Box `json:"box,omitzero"`
	// Ref points at it while the page is kept.
	Ref string `json:"ref,omitempty"`
}

// Call is the request and response that a finding is about.
type Call struct {
	Request      string `json:"request"`
	RequestBody  string `json:"requestBody,omitempty"`
	Response     string `json:"response"`
	ResponseBody string `json:"responseBody,omitempty"`
}

// Name is the step's id, with its setup scenario's name where it has one.
func (s Step) Name() string { return strings.TrimPrefix(s.Setup+" "+s.ID, " ") }

// Proof says what confirmed a heal.
func (r *Result) Proof(step Step) string {
	switch {
	case step.Heal.Proof == "":
		return "unproven: no outcome of this step can confirm it"
	case !r.Verdict.Green():
		return "not confirmed, as the run failed"
	}
	return "confirmed by " + step.Heal.Proof
}

func (r *Result) untested() (writes []string) {
	for _, step := range r.Steps {
		writes = append(writes, step.Untested...)
	}
	return writes
}

// maxShownCandidates is how many a reply lists. result.json has more.
const maxShownCandidates = 3

// Text is the run as a reply: one line for a pass, and a few for anything else.
func (r *Result) Text() string {
	size := Count(len(r.Steps), "step")
	checks := Count(r.Assertions, "API check")
	if r.Rows > 0 {
		checks += ", " + Count(r.Rows, "row")
	}
	lines := []string{fmt.Sprintf("%s %s: %s, %s, %.1fs", r.Verdict, r.Title(), size, checks, float64(r.DurationMS)/1000)}
	if untested := r.untested(); len(untested) > 0 {
		lines[0] += fmt.Sprintf("; %s untested: %s", Count(len(untested), "write"), strings.Join(untested, ", "))
	}
	if r.Unlearned {
		lines[0] += "; not learned yet"
	}
	f := r.Failure
	if f != nil {
		lines = []string{fmt.Sprintf("%s %s: %s", r.Verdict, r.Title(), f.Cause)}
		if f.Step != "" {
			lines = []string{fmt.Sprintf("%s %s at %s, %s", r.Verdict, r.Title(), f.Step, f.Description), f.Cause}
		}
		if r.Flaky != "" {
			lines[0] += "; " + r.Flaky
		}
		for _, finding := range f.Findings[min(1, len(f.Findings)):min(3, len(f.Findings))] {
			lines = append(lines, "also "+finding.String())
		}
		lines = append(lines, f.Quotes...)
		if len(f.Tried) > 0 {
			lines = append(lines, "Detours tried: "+strings.Join(f.Tried, "; "))
		}
		for _, c := range f.Candidates[:min(len(f.Candidates), maxShownCandidates)] {
			if c.Ref != "" {
				c.Text += " [ref=" + c.Ref + "]"
			}
			lines = append(lines, "- "+c.Text)
		}
	}
	for _, step := range r.Steps {
		if heal := step.Heal; heal != nil {
			how := "healed"
			if heal.Detour {
				how = "took a detour"
			}
			changes := strings.Join(heal.Changes, ", ")
			lines = append(lines, fmt.Sprintf("%s %s, %s: %s; %s", step.Name(), how, heal.Before, changes, r.Proof(step)))
		}
		for _, note := range step.Notes {
			lines = append(lines, step.Name()+": "+note)
		}
	}
	lines = append(lines, r.Notes...)
	if len(r.Unproved) > 0 {
		lines = append(lines, NotProved(r.Unproved))
	}
	if f != nil && f.Changed != "" {
		lines = append(lines, "The "+f.Changed+" changed. "+f.Advice)
	} else if f != nil && f.Advice != "" {
		lines = append(lines, f.Advice)
	} else if r.Verdict == Healed {
		lines = append(lines, "Review, then adopt the heals with edit_scenario accept.")
		if slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Heal != nil && s.Setup != "" }) {
			lines[len(lines)-1] += " For a setup's, replay that by itself first."
		}
	}
	if r.Folder != "" && r.Verdict != Pass && len(r.Steps) > 0 {
		lines = append(lines, "Evidence: "+r.Folder)
	}
	return strings.Join(lines, "\n")
}

// NotProved is the line that names the writes which no witness checked.
func NotProved(writes []string) string { return "Not proved stored: " + strings.Join(writes, ", ") }

// Named are assertions by their id and operation, and by their setup where they are one's.
func Named(setup string, assertions []model.Assertion) (names []string) {
	for _, a := range assertions {
		names = append(names, Step{Setup: setup, ID: a.ID}.Name()+" "+a.Operation.String())
	}
	return names
}

// Count is a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Unrunnable is the result of a scenario that could not begin.
func Unrunnable(name string, err error) *Result {
	return &Result{Scenario: name, Verdict: Error, Started: time.Now(), Failure: &Failure{Cause: err.Error()}}
}

// RowName is a row's number, from an index, with its values.
func RowName(index int, row map[string]string) string {
	var values []string
	for _, name := range slices.Sorted(maps.Keys(row)) {
		values = append(values, fmt.Sprintf("%s=%.30q", name, row[name]))
	}
	return fmt.Sprintf("row %d: %s", index+1, strings.Join(values[:min(len(values), 3)], ", "))
}

// Title is the scenario's name, with its row.
func (r *Result) Title() string {
	if r.Row == "" {
		return r.Scenario
	}
	return r.Scenario + " (" + r.Row + ")"
}
