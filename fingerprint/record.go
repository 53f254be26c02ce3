package fingerprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxOthers bounds a fingerprint's size. Elements less similar than these cannot reach the threshold.
const maxOthers = 10

// Made tells Record what the flow itself has put on the page.
type Made struct {
	Typed []string // the values typed so far
	Wrote bool     // the flow has changed data, so that an id on the page may be new at each run
	// Records name the flow's own records.
	Records []Stored
}

func (m Made) typed(text string) bool {
	return slices.ContainsFunc(m.Typed, func(value string) bool {
		return len(value) >= 3 && mentions(fold(text), []string{fold(value)})
	})
}

// Record makes the fingerprint of page[target]. The page's elements are in document order.
func Record(page []Element, target int, made Made) Fingerprint {
	self := &page[target]
	old := profileOf(self)
	type other struct {
		says string
		odds float64
	}
	var alikes []*Element
	var others []other
	for i := range page {
		e := &page[i]
		switch {
		case i == target || nested(self, e):
		case looksAlike(self, e):
			if e.Hidden == self.Hidden && !sameLink(self, e) {
				alikes = append(alikes, e)
			}
		case known(e) != "" && shape(known(e)) != shape(known(self)) && (!e.Hidden || e.kind() != plain):
			v := compare(old, profileOf(e))
			others = append(others, other{known(e), v.odds()})
		}
	}

	print := Fingerprint{Element: *self, LookAlikes: len(alikes), NewIDs: made.Wrote && hasDigit(address(self.Href))}
	print.Disabled = false
	var twins []*Element
	record, owned := made.recordOf(self, alikes)
	if owned {
		twins, owned = print.own(page, target, alikes, record)
	}
	if !owned {
		print.Anchors, twins = chooseAnchors(self, alikes, made)
		for _, a := range print.Anchors {
			holds := func(e *Element) bool { return a.holdsFor(e) == intact }
			if !slices.ContainsFunc(alikes, holds) && (print.enough == "" || identifiers(a.Text) == nil) {
				print.enough = a.Text
			}
		}
		if self.Role == "generic" && self.Says() == "" && !isRepeated(page, self) {
			print.Cells = nil // a panel's content comes and goes
		}
	}
	if len(twins) > 0 {
		print.Twins, print.Ordinal = len(twins)+1, 1
		for i := range target {
			if slices.Contains(twins, &page[i]) {
				print.Ordinal++
			}
		}
	}
	if len(alikes) == 0 {
		print.Keys = nil
	}
	slices.SortStableFunc(others, func(a, b other) int { return cmp.Compare(b.odds, a.odds) })
	for _, o := range others {
		if len(print.Others) < maxOthers && !slices.Contains(print.Others, o.says) {
			print.Others = append(print.Others, o.says)
		}
	}
	return print
}

// known is what an element is known by: its words, or else its icon.
func known(e *Element) string { return cmp.Or(e.Says(), e.Icon) }

// looksAlike reports whether two elements are of one kind and say the same, numbers aside.
func looksAlike(a, b *Element) bool {
	if a.kind() != b.kind() || (a.kind() == plain && (a.Tag != b.Tag || (a.Role == "radiogroup") != (b.Role == "radiogroup"))) {
		return false
	}
	if a.Says() == "" && b.Says() == "" {
		return a.Icon == b.Icon && a.Tag == b.Tag && a.Type == b.Type
	}
	return shape(a.Says()) == shape(b.Says())
}

// Weakness says why the element is hard to identify and how to mend that, or is empty.
func (f Fingerprint) Weakness() string {
	const fix = "add a data-testid here"
	switch {
	case f.Twins > 0:
		return fmt.Sprintf("only its position tells it from %d identical elements; %s", f.Twins-1, fix)
	case f.Newest != "":
		return fmt.Sprintf("each run makes another %q; put {{unique}} into that value, so that the run's own is known for sure",
			f.Anchors[0].Text)
	case dependable(f.TestID) || f.Made != "":
		return ""
	case f.SharedID:
		return fmt.Sprintf("other elements share its id %q; make the id unique, or %s", f.ID, fix)
	case f.Says() == "" && f.Name == "" && !dependable(f.ID) && !dependable(f.Field):
		return "it has no name, label or stable id; give it an aria-label, or " + fix
	}
	for _, anchor := range f.Anchors {
		if anchor.In != inSelf && anchor.In != inKey && lasting(anchor.Text) != fold(anchor.Text) {
			return fmt.Sprintf("only %q, which may change, tells it from its look-alikes; %s", anchor.Text, fix)
		}
	}
	return ""
}

// Alternative returns the enabled member of the recorded element's group that is closest to its place,
// or -1. It serves steps for which any member will do, such as a free time slot.
func (f Fingerprint) Alternative(page []Element) int {
	best, bestDistance := -1, 0
	for i := range page {
		e := &page[i]
		if e.Hidden || e.Disabled || !f.sameGroup(e) || garbled(f.Says(), e.Says()) {
			continue
		}
		dx, dy := e.Box.X-f.Box.X, e.Box.Y-f.Box.Y
		if distance := dx*dx + dy*dy; best < 0 || distance < bestDistance {
			best, bestDistance = i, distance
		}
	}
	return best
}

func (f Fingerprint) sameGroup(e *Element) bool {
	if e.Role != f.Role || e.Tag != f.Tag || opposite(fold(f.Says()), fold(e.Says())) {
		return false
	}
	if f.Type == "radio" && f.Field != "" {
		return e.Field == f.Field
	}
	sameTitle := func(title string) bool { return lasting(title) == lasting(f.Sections[0]) }
	if len(f.Sections) > 0 && !slices.ContainsFunc(e.Sections, sameTitle) {
		return false
	}
	if looksAlike(&f.Element, e) {
		return true
	}
	if hasDigit(f.Says()) != hasDigit(e.Says()) {
		return false // a time slot is not replaced by the "More" button beside it
	}
	classes := nameWords(f.Classes)
	sameLook := overlap(classes, nameWords(e.Classes)) >= 0.6 || (len(classes) == 0 && e.Classes == "")
	return sameLook && unindexed(e.Path) == unindexed(f.Path)
}

func unindexed(path string) string {
	return strings.Map(func(r rune) rune {
		if r == '[' || r == ']' || (r >= '0' && r <= '9') {
			return -1
		}
		return r
	}, path)
}
