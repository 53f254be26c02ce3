package index

import (
	"cmp"
	"net/http"
	"slices"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// A witness is a read that answered after a write. What its record has gained since the answer before is the write's effect.

// Before is the last answer to the same read from before a write, or nil. The same user's from the very same address is preferred.
func (ix *Index) Before(read, write *call.Call) (before *call.Call) {
	address := read.Address()
	for c := range ix.answers(model.Source{}, 0, write) {
		if c.Status >= http.StatusBadRequest || len(c.Response) == 0 || c.Address() != address {
			continue
		}
		if asksTheSame(c, read) && c.User == read.User {
			return c
		}
		before = cmp.Or(before, c)
	}
	return before
}

func asksTheSame(a, b *call.Call) bool {
	if a.Kind == model.Document || b.Kind == model.Document {
		return call.SamePage(cmp.Or(a.Landing(), a.URL), cmp.Or(b.Landing(), b.URL))
	}
	return a.URL == b.URL && a.Body.Raw == b.Body.Raw
}

// asksAlike allows for a clock or a counter in the request. What another question does not find may well be there.
func asksAlike(a, b *call.Call) bool {
	return asksTheSame(a, b) || value.Unnumbered(a.URL+a.Body.Raw) == value.Unnumbered(b.URL+b.Body.Raw)
}

// mayHaveGone reports whether it tells anything that the later answer lacks the record. A third user may never have seen it.
func (d difference) mayHaveGone() bool {
	return len(d.delivered) == 0 && (d.after.User == d.before.User || d.after.User == d.w.Call.User)
}

// Difference finds what an answer shows of a write that the answer before it did not. request are the write's checks.
func (ix *Index) Difference(w Write, request []model.Check, after *call.Call) (model.Effect, bool) {
	e, shows := ix.differenceOf(w, request, after)
	if !e.Gone || e.Record == nil || w.Call.Method == http.MethodDelete {
		return e, shows
	}
	// Of the writes to a record that has gone, only one deleted it.
	deletes := func(later Write) bool {
		isRecord := func(l value.Leaf) bool { return ix.satisfies(*e.Record, l.Text(), after) }
		return ix.CauseAt(later.Call.Seq) > ix.CauseAt(w.Call.Seq) && later.Call.Method == http.MethodDelete && later.Call.Sends(isRecord)
	}
	return e, shows && !slices.ContainsFunc(ix.Makers(after), deletes)
}

func (ix *Index) differenceOf(w Write, request []model.Check, after *call.Call) (best model.Effect, found bool) {
	if after.Document().Cut || (len(after.Document().Leaves) == 0 && !after.Answer.Exists() && !after.IsMissing()) {
		return best, false
	}
	d := difference{Index: ix, w: w, after: after, before: ix.Before(after, w.Call), delivered: ix.delivered(w, request)}
	if d.followsFeed() {
		return best, false
	}
	if after.IsMissing() { // the record's own page
		return model.Effect{Of: w.ID, Gone: true}, d.before != nil && asksTheSame(d.before, after) && d.mayHaveGone()
	}
	isStillThere := false // by its id or its own name, so that a word of its row which has gone is only a state
	for _, record := range d.records(request) {
		e, shows := d.effect(record)
		isStillThere = isStillThere || (record.Value == nil && !e.Gone)
		if shows && (!found || len(e.Has) > len(best.Has) || (len(e.Has) == len(best.Has) && isPartOf(best.Record, record))) &&
			!(e.Gone && record.Value != nil && isStillThere) {
			best, found = e, true
		}
	}
	if left := d.leftOut(); !found && left != nil {
		return model.Effect{Of: w.ID, Record: left, Gone: true}, true
	}
	if !found && after.Answer.IsObject() && after.Format == codec.Data && d.before != nil &&
		asksTheSame(d.before, after) && !after.IsCollection() {
		return d.effect(nil)
	}
	return best, found
}

type difference struct {
	*Index
	w             Write
	before, after *call.Call
	delivered     []delivery
}

// followsFeed reports whether a timer asks on from where the last answer ended. Its answer has the news, and not what is stored.
func (d difference) followsFeed() bool {
	c := d.after
	askedOtherwise := func(other *call.Call) bool {
		return slices.Equal(other.Segments, c.Segments) && !other.Write && other.URL != c.URL
	}
	return c.Timer != "" && !c.Write && len(d.Carried(c)) == 0 && slices.ContainsFunc(d.Calls[:d.First(c.Seq)], askedOtherwise)
}

// delivery is a step's value, and the field in which a write sent it.
type delivery struct {
	source model.Source
	use    Use
}

// delivered lists what was typed or chosen for this write, and not for an earlier one.
func (ix *Index) delivered(w Write, request []model.Check) (all []delivery) {
	for _, check := range request {
		for _, s := range check.Sources {
			step := ix.Step(s.Step)
			isKnown := slices.ContainsFunc(all, func(d delivery) bool { return d.source.Step == s.Step })
			if s.Typed() && len(step.Typed) > 0 && !step.Secret && !isKnown && !ix.isDeliveredBefore(step, w) {
				leaf := value.Leaf{Path: check.Path, Key: value.LastKey(check.Path)}
				all = append(all, delivery{model.Source{Step: s.Step}, Use{leaf, w.Call}})
			}
		}
	}
	return all
}

func (ix *Index) isDeliveredBefore(step *model.Step, w Write) bool {
	for earlier := range ix.WritesBefore(w.Call) {
		if earlier.Call.Seq < step.Seq {
			break
		}
		if ix.CauseAt(earlier.Call.Seq) < ix.CauseAt(w.Call.Seq) && slices.Contains(ix.Carried(earlier.Call), step) {
			if role, _ := ix.Roles.Of(earlier.Call); role == call.Own {
				return true
			}
		}
	}
	return false
}
