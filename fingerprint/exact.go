package fingerprint

import (
	"regexp"
	"slices"
	"strings"
)

// What a run put on the page is never matched loosely: an earlier run's record differs in nothing else.

// maxRow is how many texts the page script gives of a row.
const maxRow = 8

// variable finds a variable with the rest of the word that it stands in.
var variable = regexp.MustCompile(`(?:[\pL\pN]*\{\{.+?\}\})+[\pL\pN]*`)

// Expand returns a saved fingerprint with a run's values. Those in its words, anchors and row must then be there exactly.
func (f Fingerprint) Expand(expand func(string) string) Fingerprint {
	run := f.MapText(expand)
	texts := []string{f.Says()}
	for _, anchor := range f.Anchors {
		if anchor.In != inKey {
			texts = append(texts, anchor.Text)
		}
	}
	naming := len(texts)
	if f.InList {
		texts = append(texts, f.Row...)
	}
	for i, text := range texts {
		for _, reference := range variable.FindAllString(text, -1) {
			// Elsewhere in a row, a date or an amount may have been the variable's by chance.
			value := expand(reference)
			if value != reference && shows(&run.Element, &run.Element, value) && (i < naming || lasting(value) != "") {
				run.exact = append(run.exact, value)
			}
		}
	}
	return run
}

// shows reports whether an element has a value where the recorded one has it. What stands around an item may be other items.
func shows(old, now *Element, value string) bool {
	has := func(texts ...string) bool { return naming(&Element{Cells: texts}, value) != "" }
	if has(old.Says()) && (!now.InList || hasOwnWord(fold(now.Says()), fold(old.Says()))) {
		return has(now.Says()) || has(now.Cells...)
	}
	return naming(now, value) != "" || (has(old.Sections...) && naming(old, value) == "" && has(now.Sections...))
}

// missingValue returns a value of this run that a candidate lacks, or nothing.
func (s *search) missingValue(c *Candidate) string {
	for _, value := range s.print.exact {
		if !shows(s.old.Element, c.profile.Element, value) && !s.isBystander(c) && !s.menuLeftItsRow(c) {
			return value
		}
	}
	return ""
}

// isBystander reports whether the recorded element only stood by the run's record, as a total does by a list. A page
// with one card cannot show that. Now it is still the only one of its kind, and has more or fewer texts about it.
func (s *search) isBystander(c *Candidate) bool {
	old, now := s.old, c.profile
	name, _ := s.print.recordName()
	namesIt := slices.ContainsFunc(append([]string{name.Text}, s.print.exact...), func(value string) bool {
		return value != "" && mentions(old.says, []string{fold(value)})
	})
	if old.InList || (s.print.LookAlikes > 0 && old.says != "") || (namesIt && s.use != Reading) || slices.Contains(rowRoles, old.Role) {
		return false
	}
	size := func(p *profile) [3]int { return [3]int{len(p.Row), len(p.Cells), len(strings.Fields(p.says))} }
	resized := size(old) != size(now) || len(now.Row) >= maxRow
	return resized && (c.values[sigSamePath] == 1 || c.hasSameName()) && !isRepeated(s.page, now.Element)
}

var rowRoles = []string{"row", "listitem", "article"}

// isRepeated reports whether a page has the same part in another card.
func isRepeated(page []Element, e *Element) bool {
	class := func(e *Element) string { return firstTitle(strings.Fields(e.Classes)) } // the others tell its state
	return slices.ContainsFunc(page, func(other Element) bool {
		return other.Path != e.Path && unindexed(other.Path) == unindexed(e.Path) && class(&other) == class(e) &&
			!slices.Equal(slices.Concat(other.Row, other.Cells, other.Sections), slices.Concat(e.Row, e.Cells, e.Sections))
	})
}
