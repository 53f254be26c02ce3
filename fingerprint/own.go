package fingerprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A record that the flow itself made is known by what was typed for it. The numbers that the backend gave it are
// others in each run, so they identify nothing.

// Stored is a value that the flow typed and a write then carried.
type Stored struct {
	Value string
	// Step is the one that stored it.
	Step string
	// Unique is set where it is new in each run, and Creates where each run makes another record with it.
	Unique, Creates bool
	// Earlier is the page's text before that step, and Later its text now.
	Earlier, Later string
}

// UnknownStep stands for the step that stored a record, where only its unique value says that it is the run's own.
const UnknownStep = "unknown"

// recordTexts are those of the record that an element is, or stands in.
func recordTexts(e *Element) []string {
	if len(e.Cells) > 0 && !e.InList { // what stands around a row is other rows
		return append(slices.Clip(e.Cells), e.Says())
	}
	return slices.Concat(e.Row, e.Cells, []string{e.Says()})
}

// naming returns the text in which an element's record bears a name, or nothing.
func naming(e *Element, name string) string {
	texts, want := recordTexts(e), fold(name)
	for _, text := range texts {
		start, cut := strings.CutSuffix(text, "…")
		isItsStart := cut && len(start) >= 40 && strings.HasPrefix(want, fold(start)) && !hasDigit(want[len(fold(start)):])
		if mentions(fold(text), []string{want}) || isItsStart {
			return text
		}
	}
	return ""
}

// recordOf returns the stored value that names the target's record.
func (m Made) recordOf(target *Element, alikes []*Element) (Stored, bool) {
	var names []Stored
	for _, stored := range m.Records {
		if len(stored.Value) < 2 || !shows(target, target, stored.Value) {
			continue
		}
		text := naming(target, stored.Value)
		inRow := text != "" && (target.InList || len(target.Cells)+len(alikes) > 0 || (target.kind() == pressable && text == target.Says()))
		// A list's only card looks like any other block.
		inCard := len(alikes) == 0 && !target.InList &&
			(stored.Unique || (target.kind() == plain && text != "" && text == firstTitle(target.Row)))
		if (inRow || inCard) && (stored.Unique || stored.isNew(target)) {
			names = append(names, stored)
		}
	}
	if len(names) == 0 {
		return Stored{}, false
	}
	// A unique name is best, and of those one that it bears itself: what stands around an item may be the run's other items.
	rank := func(s Stored) int {
		isItsOwn := naming(&Element{Cells: append(slices.Clip(target.Cells), target.Says())}, s.Value) != ""
		return len(s.Value) - slices.Index([]bool{s.Unique && isItsOwn, s.Unique, true}, true)<<20
	}
	return slices.MaxFunc(names, func(a, b Stored) int { return cmp.Compare(rank(a), rank(b)) }), true
}

// isNew reports whether a row that shows the value came with the write, and does not just happen to say the same.
func (s Stored) isNew(row *Element) bool {
	if lasting(s.Value) == "" || isState(s.Value) || !hasLetter(s.Value) {
		return false // an amount, a date or a state names no record
	}
	earlier, value := " "+fold(s.Earlier)+" ", " "+fold(s.Value)+" "
	novel := func(text string) bool { return lasting(text) != "" && !strings.Contains(earlier, fold(text)) }
	if slices.ContainsFunc(recordTexts(row), func(text string) bool { return text != row.Says() && novel(text) }) {
		return true
	}
	// Without a text of its own, it is new if the page has one more of them. Which one is for newestOf to say.
	return strings.Count(" "+fold(s.Later)+" ", value[:len(value)-1]) > strings.Count(earlier, value[:len(value)-1])
}

// own makes a fingerprint that of an element of the flow's own record, and returns its twins there.
func (f *Fingerprint) own(page []Element, target int, alikes []*Element, record Stored) (twins []*Element, owned bool) {
	self, name := &page[target], Anchor{inRecord, record.Value}
	named := slices.DeleteFunc(slices.Clone(alikes), func(e *Element) bool { return name.holdsFor(e) != intact })
	if !record.Unique && record.Creates {
		f.Newest = newestOf(page, target, name)
		if f.Newest == "" {
			return nil, false
		}
		named = slices.DeleteFunc(named, func(e *Element) bool { return !slices.Equal(e.Row, self.Row) || e.Says() == self.Says() })
	}
	unnumbered := *self
	unnumbered.InList, unnumbered.Keys = false, nil
	isOtherNumber := func(text string) bool { return hasDigit(text) && text != naming(self, name.Text) }
	unnumbered.Row = slices.DeleteFunc(slices.Clone(self.Row), isOtherNumber)
	// A title around it may count the records, so one with a number serves only where nothing else does.
	unnumbered.Sections = slices.DeleteFunc(slices.Clone(self.Sections), isOtherNumber)
	anchors, twins := chooseAnchors(&unnumbered, named, Made{})
	if len(twins) > 0 {
		unnumbered.Sections = self.Sections
		anchors, twins = chooseAnchors(&unnumbered, named, Made{})
	}
	f.Made, f.Anchors = record.Step, append([]Anchor{name}, anchors...)
	return twins, true
}

// Owning brings a fingerprint of an older file up to date, before its variables are expanded.
// If it shows unique, the reference to that variable, it follows the run's own record.
func (f Fingerprint) Owning(unique string) Fingerprint {
	f.Anchors = slices.Clone(f.Anchors)
	for i, a := range f.Anchors { // older files took more of a text for a date or a count
		if text := naming(&Element{Cells: slices.Concat(f.Row, f.Sections)}, a.Text); text != "" && a.holdsFor(&f.Element) != intact {
			f.Anchors[i].Text = text
		}
	}
	isRow := slices.Contains(rowRoles, f.Role)
	showsIt := strings.Contains(strings.Join(recordTexts(&f.Element), " "), unique) && naming(&f.Element, unique) != ""
	if f.Made != "" || f.Twins > 0 || !(f.InList || isRow) || !showsIt {
		return f
	}
	numbered := func(a Anchor) bool {
		return hasDigit(a.Text) && (a.In != inSelf || isRow || len(identifiers(a.Text)) > 0)
	}
	f.Made, f.Anchors = UnknownStep, append([]Anchor{{inRecord, unique}}, slices.DeleteFunc(f.Anchors, numbered)...)
	return f
}

// recordName is the anchor that names the element's record, if that is the flow's own.
func (f *Fingerprint) recordName() (Anchor, bool) {
	at := slices.IndexFunc(f.Anchors, func(a Anchor) bool { return a.In == inRecord })
	if at < 0 {
		return Anchor{}, false
	}
	return f.Anchors[at], true
}

// isOwn reports whether an element belongs to a record of the name that the flow typed.
func (s *search) isOwn(e *Element) bool {
	name, owned := s.print.recordName()
	if !owned || !shows(s.old.Element, e, name.Text) {
		return false
	}
	// A run's records may share a unique value. A name with a word in place of another is one of the others.
	was, is := shape(naming(&Element{Cells: s.old.Cells}, name.Text)), shape(naming(&Element{Cells: e.Cells}, name.Text))
	return !hasOwnWord(was, is) || !hasOwnWord(is, was) || (s.reworded && !slices.Contains(s.others, is))
}

// renumbered is the recorded element with the numbers that this run's record has in their place.
func renumbered(old Element, now *Element) *Element {
	masked := func(text string) string {
		return fmt.Sprint(recordID.ReplaceAllString(text, "0"), amounts.FindAllString(text, -1))
	}
	follow := func(was *string, is string) {
		if *was != is && masked(*was) == masked(is) {
			*was = is
		}
	}
	for was, is := range map[*string]string{
		&old.Text: now.Text, &old.Name: now.Name, &old.Label: now.Label, &old.Href: now.Href, &old.Near: now.Near,
		&old.TestID: now.TestID, &old.ID: now.ID, &old.Field: now.Field, &old.Value: now.Value,
	} {
		follow(was, is)
	}
	old.Row = slices.Clone(old.Row)
	for i := range min(len(old.Row), len(now.Row)) {
		follow(&old.Row[i], now.Row[i])
	}
	if old.Tag == now.Tag && len(old.Cells) > 0 && len(now.Cells) > 0 {
		old.Text, old.Name = now.Text, now.Name // what else a row says is its state
	}
	if unindexed(old.Path) == unindexed(now.Path) {
		old.Box.Y = now.Box.Y // the list grows with each run
	}
	return &old
}
