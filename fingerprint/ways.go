package fingerprint

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Which control a detour may press, by what the controls say.

// Way is a control that a detour may press.
type Way struct {
	Facts Element
	// Kind is how an opener reveals: as a "popup", a "tab" or a "section".
	Kind string
	// HasWords is set where what it opens holds the words that are sought.
	HasWords bool
	// Asks is set for a field, Leads for a link to another page, and Dismisses where its markup calls it a close control.
	Asks, Leads, Dismisses bool
}

// Two Kinds of opener.
const (
	Popup = "popup"
	Tab   = "tab"
)

var closing = strings.Split("×|✕|✖|✗|⨯|╳|x|close|dismiss|no thanks|no thank you|not now|maybe later|later|remind me later|skip", "|")

// Openers returns the indexes of the ways behind which the element may now be, the likeliest first.
func (f Fingerprint) Openers(ways []Way) (order []int) {
	for i := range ways {
		says := fold(ways[i].Facts.Says())
		if !mentions(says, commits) && (!isOfRow(ways, i) || f.SharesRow(&ways[i].Facts)) {
			order = append(order, i)
		}
	}
	distance := func(i int) float64 {
		if ways[i].HasWords {
			return -1
		}
		return math.Hypot(float64(ways[i].Facts.Box.X-f.Box.X), float64(ways[i].Facts.Box.Y-f.Box.Y))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	return order
}

// isOfRow reports whether an opener is about one record of several.
func isOfRow(ways []Way, index int) bool {
	self := &ways[index]
	for i := range ways {
		if i != index && looksAlike(&self.Facts, &ways[i].Facts) && self.Kind == ways[i].Kind && self.Facts.Says() == ways[i].Facts.Says() {
			return true
		}
	}
	return self.Facts.InList && self.Kind == Popup && !slices.Contains(self.Facts.Sections, "navigation")
}

// SharesRow reports whether an element stands in the recorded one's row.
func (f Fingerprint) SharesRow(e *Element) bool {
	around := slices.DeleteFunc(slices.Clone(f.Anchors), func(a Anchor) bool { return a.In == inSelf })
	if len(around) > 0 {
		return !slices.ContainsFunc(around, func(a Anchor) bool { return a.holdsFor(e) != intact })
	}
	return f.Twins == 0 && len(f.Row) > 0 && naming(e, f.Row[0]) != ""
}

// OutOfRow is the fingerprint for looking in a menu that its row has opened, which may be drawn anywhere.
func (f Fingerprint) OutOfRow() Fingerprint {
	f.Anchors = slices.DeleteFunc(slices.Clone(f.Anchors), func(a Anchor) bool { return a.In != inSelf })
	f.InList, f.Row, f.LookAlikes, f.Made, f.Newest = false, nil, 0, "", ""
	return f
}

// WithinRowOf is the fingerprint for looking in the row of the element that used to open it.
func (f Fingerprint) WithinRowOf(opener Fingerprint) Fingerprint {
	isOpenersOwn := func(a Anchor) bool { return a.In == inSelf && len(f.Anchors) > 0 }
	f.Anchors = slices.Concat(f.Anchors, slices.DeleteFunc(slices.Clone(opener.Anchors), isOpenersOwn))
	f.InList, f.Row, f.LookAlikes, f.Made, f.Newest = opener.InList, opener.Row, max(opener.LookAlikes, 1), opener.Made, opener.Newest
	return f
}

// InRowOf gives an opener's fingerprint the record of the element that it reveals, where that is the flow's own.
func (f Fingerprint) InRowOf(revealed Fingerprint) Fingerprint {
	if name, owned := revealed.recordName(); owned && name.holdsFor(&f.Element) == intact {
		f.Anchors, f.Made, f.Newest, f.Twins, f.Ordinal = []Anchor{name}, revealed.Made, revealed.Newest, 0, 0
		f.earlier = nil // the namesakes that were seen are other elements
	}
	return f
}

// SaysTheSame reports whether an element has the recorded one's words.
func (f Fingerprint) SaysTheSame(e Element) bool {
	return shape(known(&f.Element)) == shape(known(&e)) || (f.Name != "" && fold(f.Name) == fold(e.Says()))
}

// SaysMoreOrLess reports whether an element's words differ from the recorded one's only by some added or dropped.
func (f Fingerprint) SaysMoreOrLess(e Element) bool {
	old, now := fold(f.Says()), fold(e.Says())
	return old != "" && now != "" && (!hasOwnWord(old, now) || !hasOwnWord(now, old))
}

// Closer returns the index of a panel's own close control, or -1. One that agrees to anything is none.
func Closer(ways []Way) int {
	for _, word := range closing {
		says := func(w Way) bool {
			said := fold(w.Facts.Says())
			return said == word || (len(word) > 4 && strings.HasPrefix(said, word+" ") && !mentions(said, []string{"and", "account"}))
		}
		if at := slices.IndexFunc(ways, func(w Way) bool { return says(w) && !w.Leads && !w.Asks }); at >= 0 {
			return at
		}
	}
	return slices.IndexFunc(ways, func(w Way) bool { return w.Dismisses && w.Facts.Says() == "" && !w.Leads && !w.Asks })
}
