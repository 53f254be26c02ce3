package rule

import (
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// rereading is one write of a recording, held against one read that was asked again after it.
type rereading struct {
	Run
	write  *Plan
	now    []entry
	before *call.Call // the same read from before the write, or nil
	typed  []string   // the steps whose values the write carried
}

// InferStored returns what a read that was asked again shows of a write, if anything that it would not show without it.
func (r Run) InferStored(write *Plan, again, before *call.Call) (Effect, bool) {
	in := &rereading{Run: r, write: write, now: entriesOf(again), before: before, typed: r.TypedBy(&write.Assertion)}
	for _, infer := range []func() Effect{in.removed, in.added, in.typedIn, in.changed, in.toggled} {
		e := infer()
		isSecret := func() bool { return r.IsSecret(e.Name + " " + strings.Join(slices.Concat(e.Now, e.Was), " ")) }
		if e.Does != "" && r.CheckStored(e, again, before) == nil && !isSecret() {
			return e, true
		}
	}
	return Effect{}, false
}

// TypedBy lists the steps whose values a write carried, secrets aside.
func (r Run) TypedBy(write *Assertion) (steps []string) {
	for _, f := range write.Request {
		step := r.Step(f.Step)
		if traitsOf(f.Rule).typing && f.Scale == 0 && !step.Secret && len(step.Typed) > 0 && !slices.Contains(steps, f.Step) {
			steps = append(steps, f.Step)
		}
	}
	return steps
}

func (in *rereading) effect(does string) Effect { return Effect{Of: in.write.ID, Does: does} }

// subjects are the ways to know the record that the write is aimed at, best first.
func (in *rereading) subjects(does string) (subjects []Effect) {
	if path := NamedBy(in.write); path != "" {
		e := in.effect(does)
		e.ID = sentPath + path
		subjects = append(subjects, e)
	}
	row := in.chosenRow()
	for i := range in.Steps {
		if step := &in.Steps[i]; step.Seq < in.write.Call.Seq && step.Unique && !step.Secret && (entry{texts: row}).has(step.Typed) {
			e := in.effect(does)
			e.Steps = []string{step.ID}
			return append(subjects, e)
		}
	}
	if slices.ContainsFunc(in.write.Request, func(f Field) bool { return f.Of != "" }) {
		return subjects // the row's words may be those that the backend gave this run's record
	}
	for _, word := range row {
		if e := in.effect(does); len(word) >= 4 && value.PlainWords.MatchString(word) {
			e.Name = word
			subjects = append(subjects, e)
		}
	}
	return subjects
}

// rowWords is where the texts of an element's row begin among a step's Words.
const rowWords = 3

// chosenRow is the texts of the row in which the write's own steps chose something: the click, or the menu before it.
func (in *rereading) chosenRow() []string {
	const lookBack = 3
	cause := in.CauseAt(in.write.Call.Seq)
	for i, actions := cause, 0; i >= 0 && actions < lookBack && in.Steps[i].Deed != model.Loads; i-- {
		if i < cause && slices.ContainsFunc(in.During(i), func(c *call.Call) bool { return c.Write }) {
			break
		}
		if step := in.Steps[i]; step.Deed == model.Acts && len(step.Words) > rowWords {
			return step.Words[rowWords:]
		} else if step.Deed == model.Acts {
			actions++
		}
	}
	return nil
}

// sighted is the record as the latest answer before the write had it.
func (in *rereading) sighted(e Effect) []entry {
	const lookBack = 40
	tried := 0
	for _, c := range slices.Backward(in.Calls) {
		if !c.EndedBefore(in.write.Call) || c.Format != codec.Data || !c.Answer.Exists() || len(c.Response) > maxSearched {
			continue
		}
		if found := in.find(e, entriesOf(c)); len(found) > 0 {
			return found
		}
		if tried++; tried == lookBack {
			break
		}
	}
	return nil
}

func (in *rereading) removed() Effect {
	if in.before == nil && !in.write.Call.Deletes() && in.chosenRow() == nil {
		return Effect{}
	}
	for _, e := range in.subjects(Removes) {
		listed := in.before != nil && len(in.find(e, entriesOf(in.before))) == 1
		// A record that the flow made came after the read's first answer. Its neighbours then show that this is its list.
		if (listed || (e.Name == "" && in.write.Call.Deletes() && in.listsItsKind())) && len(in.find(e, in.now)) == 0 {
			return e
		}
	}
	return Effect{}
}

// listsItsKind reports whether the read is of the collection that the write deletes from, or is the page that it was made on.
func (in *rereading) listsItsKind() bool {
	return in.before != nil && len(in.before.Segments) > 0 && len(in.before.Segments) <= len(in.write.Call.Segments) &&
		slices.Equal(in.before.Segments, in.write.Call.Segments[:len(in.before.Segments)])
}

// withTyped gives an effect the typed values that its best entry has.
func (in *rereading) withTyped(e Effect) Effect {
	telling := func(step string) bool { return flow.Telling(in.Typed(step)[0]) }
	var best []string
	for _, one := range in.find(e, in.now) {
		held := slices.DeleteFunc(slices.Clone(in.typed), func(step string) bool {
			// A small value counts only as a field of its own, beside the record's id.
			return !one.has(in.Typed(step)) || (!telling(step) && len(one.ids) == 0)
		})
		if (e.ID != "" || slices.ContainsFunc(held, telling)) && in.weigh(held) > in.weigh(best) && (len(best) == 0 || len(one.texts) > 1) {
			best = held
		}
	}
	if e.Steps = append(e.Steps, best...); len(best) == 0 {
		return Effect{}
	}
	return e
}

func (in *rereading) weigh(steps []string) (weight int) {
	for _, step := range steps {
		weight += 1 + 100*rank(in.Step(step).Unique)
	}
	return weight
}

func (in *rereading) added() Effect {
	c := in.write.Call
	if !c.Creates() {
		return Effect{}
	}
	var sources []string
	if c.Format == codec.Data {
		value.Walk(c.Answer, 1, func(l value.Leaf) {
			if value.IsIDKey(l.Key) && !l.InList() && !isProtocolID(c, l) && !value.HasDataKey(l.Path) && !flow.Repeats(c, l.Text()) {
				sources = append(sources, l.Path)
			}
		})
	}
	for _, source := range sources {
		e := in.effect(Adds)
		e.ID = source
		if in.before != nil && len(in.find(e, entriesOf(in.before))) > 0 {
			continue
		}
		if typed := in.withTyped(e); typed.Does != "" {
			return typed
		} else if !value.Weak(in.id(e)) {
			if len(in.find(e, in.now)) > 0 {
				return e
			}
		}
	}
	// Only a list that gets longer tells this run's record from an earlier one's of the same name.
	if e := in.withTyped(in.effect(Adds)); e.Does != "" && (in.isOwn(e) || (in.before != nil && in.isListed(e))) {
		return e
	}
	return Effect{}
}

// isListed reports whether the read has more records than it had: otherwise the write replaced a value.
func (in *rereading) isListed(e Effect) bool {
	return len(in.now) > len(entriesOf(in.before)) && len(in.find(e, in.now)) > 0
}

func (in *rereading) typedIn() Effect {
	for _, e := range append(in.subjects(Sets), in.effect(Sets)) {
		if e.Name != "" {
			continue // the name may be what was changed
		}
		named := len(e.Steps)
		if e = in.withTyped(e); e.Does == "" {
			continue
		}
		isUnique := in.weigh(e.Steps[named:]) > 100
		if isUnique || in.before != nil || named > 0 || (e.ID != "" && len(in.sighted(e)) == 0) {
			return e
		}
	}
	return Effect{}
}

// changed is a record whose state is another than when it was last seen: Open has become Paid.
func (in *rereading) changed() Effect {
	for _, e := range in.subjects(Sets) {
		found := in.find(e, in.now)
		if len(found) != 1 && (e.ID == "" || len(found) == 0) {
			continue
		}
		was := in.chosenRow()
		if len(found[0].ids) > 0 {
			sighted := in.sighted(e)
			if len(sighted) == 0 {
				continue
			}
			was = sighted[0].states
		}
		if e.Now, e.Was = differing(found[0].states, was, len(found[0].ids) > 0); len(e.Now) > 0 && len(e.Was) > 0 && !in.changedLater() {
			return e
		}
	}
	return Effect{}
}

// changedLater reports whether a later write may be what the record's state is owed to.
func (in *rereading) changedLater() bool {
	id := value.Text(in.write.Call.Sent(NamedBy(in.write)))
	return slices.ContainsFunc(in.Calls, func(c *call.Call) bool {
		isLaterWrite := c.Write && c.Seq > in.write.Call.Seq
		return isLaterWrite && NamedBy(in.write) != "" && c.Mentions(id) && in.CauseAt(c.Seq) != in.CauseAt(in.write.Call.Seq)
	})
}

// differing are the states that came and went. Fields count only where both sides have the key.
func differing(now, was []string, keyed bool) (came, went []string) {
	only := func(these, others []string) (states []string) {
		for _, state := range these {
			key, word, _ := strings.Cut(state, "=")
			comparable := !keyed && value.PlainWords.MatchString(state) ||
				keyed && slices.ContainsFunc(others, func(other string) bool { return strings.HasPrefix(other, key+"=") })
			if comparable && !slices.Contains(others, state) && !value.IsPassing(word) && len(states) < 4 {
				states = append(states, state)
			}
		}
		return states
	}
	return only(now, was), only(was, now)
}

// toggled is a setting that has the value which the write sent, and had another before.
func (in *rereading) toggled() Effect {
	if in.before == nil {
		return Effect{}
	}
	e, earlier := in.effect(Sets), entriesOf(in.before)
	holding := func(entries []entry, holds func(state string) bool) (states []string) {
		for _, one := range entries {
			states = append(states, slices.DeleteFunc(slices.Clone(one.states), func(state string) bool { return !holds(state) })...)
		}
		return states
	}
	for _, f := range in.write.Request {
		key := lastKey(f.Path) + "="
		sameKey := func(state string) bool { return strings.HasPrefix(state, key) }
		now, was := holding(in.now, sameKey), holding(earlier, sameKey)
		changed := len(now) == 1 && len(was) == 1 && now[0] != was[0]
		if f.Rule == Constant && changed && now[0] == key+value.Text(in.write.Call.Sent(f.Path)) {
			e.Now, e.Was = append(e.Now, now[0]), append(e.Was, was[0])
		}
	}
	if len(e.Now) == 0 {
		return Effect{}
	}
	return e
}
