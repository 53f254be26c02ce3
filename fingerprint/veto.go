package fingerprint

import (
	"fmt"
	"slices"
	"strings"
)

// veto returns the evidence that a candidate is something else. Mere difference is none.
func (s *search) veto(c *Candidate) string {
	old, now := c.old, c.profile
	if why := s.brokenAnchor(c); why != "" {
		return why
	}
	if value := s.missingValue(c); value != "" {
		return fmt.Sprintf("it does not show this run's %q", value)
	}
	if !compatible(old.Element, now.Element) {
		return "it is another kind of control"
	}
	if len(old.Sections) > 0 && len(now.Sections) > 0 && old.isField() && c.values[sigSection] < 0.5 &&
		opposite(fold(old.Sections[0]), fold(now.Sections[0])) {
		return fmt.Sprintf("it is in %q, not in %q", now.Sections[0], old.Sections[0])
	}
	if title := fold(firstTitle(now.Sections)); c.values[sigSection] < 0.5 && mentions(title, destructive) && len(old.Sections) > 0 &&
		!mentions(old.says+" "+fold(strings.Join(old.Sections, " ")), destructive) {
		return fmt.Sprintf("it is under %q, not under %q", now.Sections[0], old.Sections[0])
	}
	if title := titleOf(old.Cells); title != "" && len(now.Cells) > 0 && !c.own && !s.reworded && !s.namedForReading(c) &&
		!mentions(lasting(strings.Join(now.Cells, " | ")), []string{title}) && naming(now.Element, title) == "" {
		return fmt.Sprintf("it is another record than %q", title)
	}
	if s.leadsElsewhere(c) {
		return "it says something else and leads somewhere else" // a link may act by a GET, which the write guard lets pass
	}
	if shape(known(old.Element)) == shape(known(now.Element)) {
		return ""
	}
	if s.named == 1 && old.isField() && !s.sharesName(now.Element) && c.values[sigSimilarWords] < 0.6 && c.values[sigSynonym] == 0 {
		return "another field has its name"
	}
	hasNewIcon := old.says == "" && now.Icon != old.Icon
	if slices.Contains(s.others, shape(known(now.Element))) || (hasNewIcon && slices.Contains(s.others, shape(now.Icon))) {
		return "it is another element of the recorded page"
	}
	if now.Tag == "summary" && old.Tag != "summary" && hasOwnWord(now.says, old.says) && !s.reworded {
		return "it only opens a section"
	}
	if opposite(old.meaning(), now.meaning()) {
		return "its meaning is the opposite"
	}
	if old.Role == "option" && c.values[sigSameWords]+c.values[sigSynonym] == 0 && !c.hasSameName() && !s.reworded &&
		!strings.Contains(" "+now.says+" ", " "+old.says+" ") && !strings.Contains(" "+old.says+" ", " "+now.says+" ") {
		return "it names something else" // an option's words are data: Maria is neither Mario nor Mariam
	}
	c.garbled = garbled(old.Says(), now.Says()) && !s.namedForReading(c)
	if c.garbled {
		return "its words are code"
	}
	if c.values[sigOtherWords]+c.values[sigWordReplaced] == 0 || c.values[sigSynonym]+c.values[sigTranslated] > 0 {
		return ""
	}
	if old.isField() && now.isField() && c.values[sigOtherWords] == 1 && !c.hasSameName() {
		return "its label conflicts"
	}
	if old.kind() == toggle && c.values[sigWordReplaced] == 1 && c.values[sigSimilarWords] < 0.5 && !c.hasSameName() {
		return "its label conflicts" // a box means what its words say
	}
	if s.use != Reading && !s.reworded && c.hasOnlyItsPlace() {
		return "only its place is the same"
	}
	return ""
}

// leadsElsewhere reports whether a link has other words, if only another number, and another address.
func (s *search) leadsElsewhere(c *Candidate) bool {
	old, now := c.old, c.profile
	if old.address == "" || now.address == "" || old.Href == now.Href || old.says == now.says ||
		c.values[sigSameWords]+c.values[sigWordsLost]+c.values[sigTranslated] > 0 {
		return false
	}
	if shape(old.Says()) != shape(now.Says()) {
		return c.values[sigSynonym] == 0 && destination(old.Href) != destination(now.Href)
	}
	mayBeID := len(identifiers(old.Says())) > 0 || mentions(fold(old.Href), numbersOf(old.Says()))
	return !s.print.NewIDs || !mayBeID
}

// titleOf is the first lasting text of a row that is more than a number.
func titleOf(cells []string) string {
	for _, cell := range anchorsIn(inRow, cells) {
		if hasLetter(cell.Text) {
			return fold(cell.Text)
		}
	}
	return ""
}

// hasOnlyItsPlace reports whether a candidate has no word, name, address or icon in common with the recorded element.
func (c *Candidate) hasOnlyItsPlace() bool {
	return c.values[sigOtherWords] == 1 && !c.hasSameName() && c.values[sigSameAddress]+c.values[sigSameIcon] == 0
}

// brokenAnchor checks what told the element from its look-alikes, and notes what it had to tolerate.
func (s *search) brokenAnchor(c *Candidate) string {
	for _, anchor := range s.print.Anchors {
		held, ofRecord := anchor.holdsFor(c.profile.Element), anchor.In == inRecord
		switch {
		case ofRecord && c.own, !ofRecord && held == intact:
			c.values[sigAnchored] = 1
		case ofRecord && s.isBystander(c):
		case held == reworded:
			c.tolerated = append(c.tolerated, fmt.Sprintf("%q beside it was reworded", anchor.Text))
		case anchor.In == inSelf:
			return fmt.Sprintf("it is not %q", anchor.Text)
		case s.menuLeftItsRow(c), !ofRecord && s.namedApart(c, anchor):
			c.tolerated = append(c.tolerated, fmt.Sprintf("%q is no longer beside it", anchor.Text))
		case IsHash(anchor.Text):
			return "its row has another number or address"
		case ofRecord:
			return fmt.Sprintf("its record is not this run's %q", anchor.Text)
		default:
			return fmt.Sprintf("it does not belong to %q", anchor.Text)
		}
	}
	return ""
}

// namedApart reports whether a name of its own vouches for a candidate whose surroundings were reworded.
// A row's text is data, so there it takes a wholly reworded page.
func (s *search) namedApart(c *Candidate, anchor Anchor) bool {
	if !c.hasSameName() || anchor.In == inKey {
		return false
	}
	if s.old.InList && anchor.In != inSection {
		return s.reworded && s.print.LookAlikes == 0
	}
	if len(c.profile.Sections) > 0 && opposite(fold(anchor.Text), fold(c.profile.Sections[0])) {
		return false
	}
	if s.print.LookAlikes == 0 {
		return true
	}
	// Among look-alikes the name counts only if they are all still there, and it is theirs alone.
	alikes := 0
	for i := range s.page {
		if e := &s.page[i]; i != c.Index && !e.Hidden && looksAlike(e, c.profile.Element) {
			if anchor.holdsFor(e) != broken || (e.TestID == c.profile.TestID && e.Field == c.profile.Field && e.ID == c.profile.ID) {
				return false
			}
			alikes++
		}
	}
	return alikes >= s.print.LookAlikes
}

// menuLeftItsRow reports whether the page's one open menu is now drawn outside any row. The step that opened it chose the row.
func (s *search) menuLeftItsRow(c *Candidate) bool {
	isLooseItem := strings.HasPrefix(c.profile.Role, "menuitem") && !c.profile.InList
	return s.old.InList && s.print.LookAlikes == 0 && isLooseItem && c.values[sigSameWords] == 1
}

func (c *Candidate) hasSameName() bool {
	return c.values[sigSameTestID] == 1 || c.values[sigSameField] == 1 || c.values[sigSameID] == 1
}

// compatible reports whether a redesign could have turned one into the other.
func compatible(old, now *Element) bool {
	a, b := min(old.kind(), now.kind()), max(old.kind(), now.kind())
	switch {
	case old.isField() && now.kind() == plain:
		return false // its label, at best
	case a == b || (a == plain && old.Tag == now.Tag):
		return true
	case b == textField:
		return false
	case b == toggle:
		return a == pressable || a == plain && old.kind() == plain
	case a == plain:
		// A heading that repeats a control's words is not that control.
		return old.kind() == plain || now.Tag == "div" || now.Tag == "span" || now.Tag == "a"
	}
	return true
}
