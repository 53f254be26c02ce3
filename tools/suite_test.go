package tools_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"edgepilot/scenarios"
)

var acceptAll = args{"name": "*", "edits": []args{{"op": "accept"}}}

func TestAOnceSetupRunsOnceForASuite(t *testing.T) {
	t.Parallel()
	for keeps, signIns := range map[string]int{"cookie": 1, "localStorage": 1, "indexedDB": 1, "memory": 4} {
		t.Run(keeps, func(t *testing.T) {
			t.Parallel()
			s, c := own(t, light(scenarios.Config{Suite: scenarios.Suite{Workers: 3}})), openClub(t, keeps)
			s.signsIn(t, c, "ada", true)
			s.savesBookings(t, "bowl", "mug", "vase")
			c.change()
			s.must(t, "replay", nil, "PASS: 4 scenarios")
			c.wantSignIns(t, signIns)
			if keeps != "cookie" {
				return
			}
			s.must(t, "new_scenario", args{"setup": "sign-in-ada"})
			s.must(t, "click", args{"target": "text=Sign out"})
			s.must(t, "expect", args{"kind": "visible", "target": "text=Sign in"})
			s.must(t, "save_scenario", args{"name": "leave"})
			c.change()
			s.must(t, "replay", nil, "PASS: 5 scenarios")
			c.wantSignIns(t, 2) // the flow that signs out has its own
		})
	}
}

func TestASignInThatAResetWipesIsMadeAgain(t *testing.T) {
	t.Parallel()
	c := openClub(t, "localStorage")
	wipe := func(context.Context) error { c.locked(func() { clear(c.sessions) }); return nil }
	s := own(t, light(scenarios.Config{App: scenarios.App{Reset: wipe}}))
	s.signsIn(t, c, "ada", true)
	s.savesBookings(t, "bowl", "mug")
	s.must(t, "replay", nil, "PASS: 3 scenarios", "The setup sign-in-ada ran again")
	if files, _ := exec.Command("grep", "-rl", "-e", "Bearer", "-e", `"token"`, s.dir).Output(); len(files) > 0 {
		t.Errorf("a state is on disk: %s", files)
	}
}

func TestOneCauseIsOneFailureAndOneRepair(t *testing.T) {
	t.Parallel()
	var annotations bytes.Buffer
	s, c := own(t, light(scenarios.Config{Suite: scenarios.Suite{Workers: 2, Annotations: &annotations}})), openClub(t, "cookie")
	s.signsIn(t, c, "ada", false)
	s.savesBookings(t, "bowl", "mug", "vase")
	quickly := args{"timeout_ms": refusalMS}

	c.change("no sign-in")
	text := s.refuses(t, "replay", quickly, "4 FAIL; 1 cause", "FAIL sign-in-ada at s4", "not run as they need that setup: bowl, mug, vase")
	c.wantSignIns(t, 1)
	page := read(t, regexp.MustCompile(`Report: (\S+)`).FindStringSubmatch(text)[1])
	if strings.Count(page, `class="cause"`) != 1 || strings.Count(annotations.String(), "::error") != 1 {
		t.Errorf("the report and the annotations should tell of it once:\n%s", annotations.String())
	}
	s.refuses(t, "edit_scenario", acceptAll, "no heal or API change")

	c.change("no booking")
	s.refuses(t, "replay", quickly, "3 FAIL, 1 PASS; 1 cause", "for the same cause: mug at s2, vase at s2", "ran beside it")

	c.change("renamed")
	s.refuses(t, "replay", quickly, "POST /api/bookings: expected the call, got POST /api/reservations in its place")
	before := read(t, s.file("bowl"))
	whole := read(t, s.file("vase"))
	write(t, s.file("vase"), "{")
	s.refuses(t, "edit_scenario", acceptAll, "vase", "Nothing was changed")
	if write(t, s.file("vase"), whole); read(t, s.file("bowl")) != before {
		t.Error("it was to be all or nothing")
	}
	s.must(t, "edit_scenario", acceptAll, "bowl, mug, vase: a1 is now: POST /api/reservations")
	s.must(t, "replay", args{"failed": true}, "PASS: 3 scenarios")
	s.must(t, "replay", args{"failed": true}, "none was run")

	c.change("renamed", "postcode")
	s.refuses(t, "replay", quickly, "1 cause")
	s.refuses(t, "replay", args{"name": "mug", "keep": true, "timeout_ms": refusalMS})
	s.must(t, "fill", args{"target": "label=Postcode", "value": "K1 7LN"})
	s.must(t, "click", args{"target": "text=Book"})
	s.must(t, "replay", args{"name": "mug", "resume": true, "from": "s3"}, "HEALED")
	s.must(t, "edit_scenario", acceptAll, "bowl, mug, vase: inserted", "Postcode")
	s.must(t, "replay", nil, "PASS: 4 scenarios")
	s.must(t, "scenarios", args{"name": "vase"}, "postcode=s")
}

func TestRowsAndRepeats(t *testing.T) {
	t.Parallel()
	s, c := borrow(t, true), openClub(t, "cookie")
	s.must(t, "navigate", args{"url": c.URL})
	s.must(t, "fill", args{"fields": []args{
		{"target": "label=Name", "value": "{{who=ada}}"}, {"target": "label=Password", "value": "{{word=" + clubPassword + "}}"},
	}})
	s.must(t, "click", args{"target": "text=Sign in"})
	s.books(t, "{{title=Plate}} {{unique}}")
	s.refuses(t, "save_scenario", args{"name": "flow", "rows": []args{{"titel": "Jug"}}}, "titel, which no step uses")
	rows := []args{{"who": "bob", "word": "not-the-one"}, {"who": "eve", "word": clubPassword + "-too", "title": "Jug"}, {}}
	s.must(t, "save_scenario", args{"name": "flow", "rows": rows})
	text := s.refuses(t, "replay", args{"name": "flow", "timeout_ms": refusalMS}, "1 FAIL, 2 PASS", "FAIL flow (row 1: who=", "PASS flow (row 2")
	if all := text + read(t, s.file("flow")); strings.Contains(all, clubPassword) || strings.Contains(all, "not-the-one") {
		t.Errorf("a password is in:\n%s", all)
	}
	if !slices.ContainsFunc(c.titles(), func(title string) bool { return strings.HasPrefix(title, "Jug ") }) {
		t.Errorf("the second row booked no jug: %q", c.titles())
	}
	s.must(t, "scenarios", nil, "last run FAIL", "3 rows")

	s.must(t, "edit_scenario", args{"name": "flow", "edits": []args{{"op": "set", "field": "rows", "value": []any{}}}})
	s.must(t, "replay", args{"name": "flow", "repeat": 2}, "PASS flow", "passed in all 2 runs")
	c.change("every other booking")
	s.refuses(t, "replay", args{"name": "flow", "repeat": 4}, "FAIL flow", "flaky, 2 of 4 runs failed")
	s.refuses(t, "replay", args{"uses": "src/routes/book.ts"}, "takes an address")
}

func TestTwoBranchesThatEachAddAStepMerge(t *testing.T) {
	t.Parallel()
	s, c := borrow(t, true), openClub(t, "cookie")
	s.signsIn(t, c, "ada", false)
	base, dir := read(t, s.file("sign-in-ada")), t.TempDir()
	for branch, before := range map[string]string{"ours": "s2", "theirs": "s4"} {
		write(t, s.file("sign-in-ada"), base)
		s.must(t, "navigate", args{"url": strings.Replace(c.URL, "127.0.0.1", "localhost", 1)})
		s.must(t, "edit_scenario", args{"name": "sign-in-ada", "edits": []args{
			{"op": "insert", "before": before, "tool": "expect", "arguments": args{"kind": "visible", "target": "text=Sign in"}},
		}})
		file := read(t, s.file("sign-in-ada"))
		if write(t, filepath.Join(dir, branch), file); strings.Count(file, "\n") != strings.Count(base, "\n")+2 {
			t.Errorf("a step should add two lines:\n%s", file)
		}
	}
	write(t, filepath.Join(dir, "base"), base)
	merge := exec.Command("git", "merge-file", "-p", "ours", "base", "theirs")
	merge.Dir, merge.Stderr = dir, os.Stderr
	merged, err := merge.Output()
	if err != nil {
		t.Fatalf("%v:\n%s", err, merged)
	}
	write(t, s.file("sign-in-ada"), string(merged))
	s.must(t, "replay", args{"name": "sign-in-ada"}, "PASS sign-in-ada: 7 steps")
}
