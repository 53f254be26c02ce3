package fingerprint

import (
	"regexp"
	"slices"
	"strings"
)

// hold is how well an anchor holds for a candidate.
type hold int

const (
	broken   hold = iota
	reworded      // only after tolerating a change, which makes the match a heal
	intact
)

func (a Anchor) holdsFor(e *Element) hold {
	switch a.In {
	case inSelf:
		if fold(a.Text) == fold(e.Says()) {
			return intact
		}
		// "Seat 46" may become "Take seat 46", but never "Seat 47".
		if numbers := numbersOf(a.Text); len(numbers) > 0 && slices.Equal(numbers, numbersOf(e.Says())) {
			return reworded
		}
	case inKey:
		if slices.Contains(e.Keys, a.Text) {
			return intact
		}
	case inWholeRow:
		if fold(a.Text) == fold(strings.Join(e.Row, " ")) {
			return intact
		}
	case inRecord:
		if naming(e, a.Text) != "" {
			return intact
		}
	case inRow, inSection:
		return a.holdsAround(e)
	}
	return broken
}

// numbersOf returns the numbers that name something, or else the amounts.
func numbersOf(text string) []string {
	if numbers := number.FindAllString(withoutAmounts(text), -1); len(numbers) > 0 {
		return numbers
	}
	return number.FindAllString(text, -1)
}

func (a Anchor) holdsAround(e *Element) hold {
	around := slices.Concat(e.Row, e.Sections)
	if a.In == inSection { // a title, not any text that happens to be near
		around = slices.Concat(e.Row[:min(len(e.Row), 1)], e.Sections)
	}
	want := fold(a.Text)
	isIt := func(text string) bool { return fold(text) == want }
	if IsHash(a.Text) {
		around, isIt = identifiers(strings.Join(append(around, e.Says()), " | ")), func(id string) bool { return hashOf(id) == a.Text }
	}
	if slices.ContainsFunc(around, isIt) {
		return intact
	}
	if IsHash(a.Text) || lasting(a.Text) != want {
		return broken // a price, count or date was all that told it apart
	}
	// A redesign may split a text over several elements, or join it with its neighbours.
	var parts []string
	for _, text := range around {
		parts = append(parts, segments(text)...)
	}
	for start := range parts {
		joined := parts[start]
		for end := start + 1; len(joined) < len(want) && end < len(parts); end++ {
			joined += " " + parts[end]
		}
		if joined == want {
			return intact
		}
	}
	if ids := identifiers(a.Text); len(ids) > 0 {
		present := identifiers(strings.Join(e.Row, " | ") + " | " + e.Says())
		if !slices.ContainsFunc(ids, func(id string) bool { return !slices.Contains(present, id) }) {
			return reworded
		}
	}
	// A longer title is the same section, but a longer name in a list is another record.
	if a.In == inSection && slices.ContainsFunc(e.Sections, func(title string) bool {
		title = fold(title)
		return (mentions(title, []string{want}) || (len(title) > 3 && mentions(want, []string{title}))) && !opposite(want, title)
	}) {
		return reworded
	}
	return broken
}

var smallCount = regexp.MustCompile(`^[^\d#]*\d{1,3}\D*$`)

// chooseAnchors picks few and lasting texts that together rule out every look-alike. It also returns
// the look-alikes that no text rules out.
func chooseAnchors(target *Element, alikes []*Element, made Made) ([]Anchor, []*Element) {
	var anchors []Anchor
	left := slices.Clone(alikes)
	ruledOut := func(anchor Anchor, among []*Element) (count int) {
		for _, alike := range among {
			if anchor.holdsFor(alike) != intact {
				count++
			}
		}
		return count
	}
	take := func(anchor Anchor) {
		if !slices.Contains(anchors, anchor) {
			anchors = append(anchors, anchor)
		}
		left = slices.DeleteFunc(left, func(alike *Element) bool { return anchor.holdsFor(alike) != intact })
	}
	takeBest := func(options []Anchor) {
		for len(left) > 0 && len(options) > 0 {
			best := slices.MaxFunc(options, func(a, b Anchor) int { return ruledOut(a, left) - ruledOut(b, left) })
			if ruledOut(best, left) == 0 {
				return
			}
			take(best)
		}
	}

	self := Anchor{inSelf, target.Says()}
	row, sections := anchorsIn(inRow, target.Row), anchorsIn(inSection, target.Sections)
	// Where each row has one such control and a title of its own, a small number on the control is a count.
	ownTitle := target.InList && len(row) > 0 && !hasDigit(row[0].Text) && ruledOut(row[0], left) == len(left)
	counts := ownTitle && smallCount.MatchString(self.Text)
	if hasDigit(withoutAmounts(self.Text)) && ruledOut(self, left) > 0 && !counts {
		take(self)
	}
	// A row that the flow made is known by what was typed: its ids differ at each run.
	at := slices.IndexFunc(row, func(a Anchor) bool { return made.typed(a.Text) })
	if at >= 0 && target.InList && ruledOut(row[at], left) == len(left) {
		take(row[at])
		return anchors, left
	}
	if target.InList && len(anchors) == 0 && len(row) > 0 {
		// A number or address that names the record says more than any other column.
		for _, anchor := range row {
			namesRecord := len(identifiers(anchor.Text)) > 0 && len(anchor.Text) <= 40
			if namesRecord && ruledOut(anchor, alikes) == len(alikes) && (len(alikes) > 0 || !made.Wrote) {
				take(anchor)
			}
		}
		// Its title must hold even where it is the only row. Beside such a number, only a title that is the row's alone.
		named := len(anchors) > 0
		if len(alikes) == 0 || (!named && ruledOut(row[0], left) > 0) || ruledOut(row[0], alikes) == len(alikes) {
			take(row[0])
		}
	}
	if target.InList {
		takeBest(slices.Concat(row, sections))
	} else {
		takeBest(slices.Concat(sections, row))
	}
	last := []Anchor{self}
	for _, text := range slices.Concat(target.Row, target.Sections) {
		last = append(last, Anchor{inRow, text})
	}
	if len(target.Row) > 1 {
		last = append(last, Anchor{inWholeRow, strings.Join(target.Row, " ")})
	}
	takeBest(last)
	var keys []Anchor
	for _, key := range target.Keys {
		if _, value, _ := strings.Cut(key, "="); !generated(value) {
			keys = append(keys, Anchor{inKey, key})
		}
	}
	takeBest(keys)
	return anchors, left
}

// anchorsIn makes an anchor of each text that has a lasting part.
func anchorsIn(where string, texts []string) []Anchor {
	var anchors []Anchor
	for _, text := range texts {
		switch stays := lasting(text); {
		case stays == "" || isState(stays):
		case stays == fold(text):
			anchors = append(anchors, Anchor{where, text})
		default:
			anchors = append(anchors, Anchor{where, stays})
		}
	}
	return anchors
}
