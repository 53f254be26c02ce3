package index

import (
	"slices"

	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// leftOut finds the run's own record that a write deletes by sending a whole list again without it. No read may ever have
// shown that record. One that shows the items which the list keeps would have it in the same place.
func (d difference) leftOut() *model.Check {
	c, doc := d.w.Call, d.after.Document()
	makers := d.Makers(c)
	last := slices.IndexFunc(makers, func(earlier Write) bool { return earlier.ID != d.w.ID && earlier.Call.AsksAs(c) })
	if last < 0 || len(d.delivered) > 0 || d.after.Key == c.Key {
		return nil
	}
	earlier := makers[last].Call
	for _, step := range d.Carried(earlier) {
		if !step.Unique || slices.Contains(d.Carried(c), step) || len(d.namesIn(doc, step)) > 0 {
			continue
		}
		field, place := "", ""
		earlier.WalkSent(func(l value.Leaf) {
			if l.InList() && hasName(l.Text(), step.Typed[0]) {
				field = l.Each
			}
		})
		isKept := c.Sends(func(l value.Leaf) bool {
			shown := doc.Having(l.Text())
			if l.Each != field || len(shown) == 0 || value.Weak(l.Text()) || doc.Leaves[shown[0]].Passing {
				return false
			}
			place = doc.Leaves[shown[0]].Place
			return true
		})
		if isKept {
			return &model.Check{Path: place, Sources: []model.Source{{Step: step.ID, Form: model.Contained}}}
		}
	}
	return nil
}
