package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

const (
	maxFindings = 8 // for each section
	maxExamples = 3
)

// finding is a kind of fault with the controls that have it. A lower rank is worse.
type finding struct {
	rank     int
	text     string
	examples []string
}

type section struct {
	title    string
	findings []*finding
}

func (s *section) add(rank int, text, example string) {
	at := slices.IndexFunc(s.findings, func(f *finding) bool { return f.text == text })
	if at < 0 {
		at, s.findings = len(s.findings), append(s.findings, &finding{rank: rank, text: text})
	}
	s.findings[at].examples = append(s.findings[at].examples, example)
}

func (s *section) lines(most int) []string {
	if len(s.findings) == 0 {
		return []string{s.title + ": nothing found"}
	}
	slices.SortStableFunc(s.findings, func(a, b *finding) int { return cmp.Or(a.rank-b.rank, len(b.examples)-len(a.examples)) })
	lines := []string{s.title + ":"}
	for _, f := range s.findings[:min(len(s.findings), maxFindings)] {
		var distinct []string
		for _, example := range f.examples {
			if !slices.Contains(distinct, example) {
				distinct = append(distinct, example)
			}
		}
		shown := strings.Join(distinct[:min(len(distinct), most)], ", ")
		if len(distinct) > most {
			shown += ", …"
		}
		lines = append(lines, fmt.Sprintf("- %s (%d): %s", f.text, len(f.examples), shown))
	}
	if extra := len(s.findings) - maxFindings; extra > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", extra))
	}
	return lines
}

func nameOf(c session.Control) string {
	if c.Words == "" || c.Role == "img" {
		return fmt.Sprintf("%s %q", c.Role, cmp.Or(c.Words, c.Markup))
	}
	return fmt.Sprintf("%s %q", c.Role, c.Words)
}

// Report audits the pages seen. Coverage is by all the scenarios given; weak fingerprints are those of own, which may be nil.
func Report(seen Seen, own *format.Scenario, all []*format.Scenario) string {
	testability, accessibility := &section{title: "Testability"}, &section{title: "Accessibility"}
	for _, path := range seen.paths() {
		auditPage(seen[path], testability, accessibility)
	}
	if own != nil {
		for _, step := range own.Steps {
			if step.Target != nil && step.Target.Weakness() != "" && !step.Target.SharedID {
				testability.add(0, "weak fingerprint: "+step.Target.Weakness(), step.ID)
			}
		}
	}
	lines := slices.Concat(coverage(seen, all).lines(2*maxExamples), testability.lines(maxExamples), accessibility.lines(maxExamples))
	return strings.Join(lines, "\n")
}

func auditPage(controls []session.Control, testability, accessibility *section) {
	alikes := map[string]int{}
	for _, c := range controls {
		alikes[c.Role+c.Words+c.TestID]++
	}
	for _, c := range controls {
		name := nameOf(c)
		if c.SharedID != "" {
			testability.add(1, fmt.Sprintf("the id %q is shared; make it unique, so that each label names its own field", c.SharedID), name)
		}
		if alikes[c.Role+c.Words+c.TestID] > 1 && c.Role != "img" && c.Role != "link" && c.SharedID == "" {
			testability.add(2, "look-alikes, told apart only by their rows; add a data-testid or aria-label that names the row", name)
		}
		switch {
		case c.Role == "img":
			if c.Name == "" && !c.Decorative {
				accessibility.add(3, `images with no alternative; add alt, or alt="" for decoration`, name)
			}
		case c.Field && (c.Name == "" || !c.Labelled):
			accessibility.add(0, "fields with no label in Chrome's tree (a placeholder is none); add a <label for> or aria-label", name)
		case c.Name == "" && c.Role != "clickable":
			accessibility.add(1, "controls with no name; add text or an aria-label", name)
		}
		if !c.Focusable {
			accessibility.add(2, "clickable, but out of the keyboard's reach; use a <button>, or add tabindex and a key handler", name)
		}
	}
}

// coverage lists the controls that no step touches. Touching one of a page's look-alikes counts for all.
func coverage(seen Seen, scenarios []*format.Scenario) *section {
	touched := map[[2]string]bool{}
	for _, scenario := range scenarios {
		path := ""
		for _, step := range scenario.Steps {
			for _, print := range step.Fingerprints() {
				for _, known := range []string{(*print).Says(), (*print).Name, "#" + (*print).TestID} {
					isActedOn := step.Action != format.Expect && known != "" && known != "#"
					touched[[2]string{path, known}] = touched[[2]string{path, known}] || isActedOn
				}
			}
			if step.Outcome.Page != nil {
				path = step.Outcome.Page.Path
			} else if step.Action == format.Tabs {
				path = "" // not known, so any
			}
		}
	}
	result, total, covered := &section{}, 0, 0
	for _, path := range seen.paths() {
		counted := map[string]bool{}
		// Fields and buttons change data; links only lead on.
		fieldsFirst := func(a, b session.Control) int { return linksLast(a) - linksLast(b) }
		for _, c := range slices.SortedStableFunc(slices.Values(seen[path]), fieldsFirst) {
			if c.Role == "img" || counted[nameOf(c)] {
				continue
			}
			counted[nameOf(c)] = true
			total++
			if touched[[2]string{path, c.Words}] || touched[[2]string{"", c.Words}] || touched[[2]string{path, "#" + c.TestID}] {
				covered++
			} else {
				result.add(0, "untouched on "+path, nameOf(c))
			}
		}
	}
	result.title = fmt.Sprintf("Coverage, %d of %s on %s", covered, report.Count(total, "control"), report.Count(len(seen), "page"))
	return result
}

func linksLast(c session.Control) int {
	if c.Role == "link" {
		return 1
	}
	return 0
}
