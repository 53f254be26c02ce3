package oracle

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/check"
	"edgepilot/oracle/model"
)

// Learning, accepting and repairs all rewrite assertions from a run.

// Learn rewrites the guessed checks after a second run that was green but for its lessons, and says how. rows may be nil.
func (m *Match) Learn(lessons []model.Finding, rows *RowVerdict) (learned model.Expectations, changes []string) {
	learned = m.expected
	learned.Assertions, learned.Learned = slices.Clone(learned.Assertions), true
	var all check.Lessons
	for i := range learned.Assertions {
		a := &learned.Assertions[i]
		if m.Met(a.ID) {
			m.pair(a, m.ix.Matched[a.ID]).Learn(&all)
		}
		if a.Row != nil && rows != nil {
			rows.Learn(a, &all)
		}
		for _, lesson := range lessons {
			switch {
			case lesson.Assertion != a.ID || a.Write:
			case lesson.Exchange == 0 && a.Required && !m.Met(a.ID):
				a.Required, all.Freed = false, append(all.Freed, a.ID+", which was not called")
			case lesson.Exchange != 0 && !lesson.InRequest && check.RelaxField(a, lesson.Path):
				all.Freed = append(all.Freed, fmt.Sprintf("%s %s (%s, then %s)", a.ID, lesson.Path, lesson.Expected, lesson.Seen))
			}
		}
		if !reflect.DeepEqual(*a, m.expected.Assertions[i]) {
			check.Describe(a)
		}
	}
	say := func(what string, names []string) {
		const most = 12
		names = slices.Compact(names)
		if len(names) > most {
			names = append(names[:most], fmt.Sprint(len(names)-most, " more"))
		}
		if len(names) > 0 {
			changes = append(changes, what+": "+strings.Join(names, ", ")+".")
		}
	}
	say("Tightened, as both runs agree", all.Tightened)
	say("Followed from now on", all.Followed)
	say("Relaxed, as the runs differ", all.Freed)
	say("Noted, for one more learning run to decide on", all.Noted)
	return learned, changes
}

// reinfer infers the run as if it were a recording. A call that an assertion matched, or that is given, keeps that id.
func (m *Match) reinfer(names *Names, given map[call.Key]string) *inference {
	provisional := Names{Next: names.Next, given: given}
	for id, c := range m.ix.Matched {
		given[c.Key] = id
		if a := m.assertion(id); a.Repeats { // its plan is named after its first call
			since, _ := m.begun(a)
			for _, earlier := range m.ix.Calls[min(m.ix.First(since), m.ix.First(c.Seq)):m.ix.First(c.Seq)] {
				if earlier.Is(a.Operation) && given[earlier.Key] == "" {
					given[earlier.Key] = id
				}
			}
		}
	}
	in := m.ledger.infer(m.ix.Flow, &provisional)
	names.Next = provisional.Next
	return in
}

// Revise says what the assertions must become for a run's findings not to arise. A call that the guard held is given as held.
func (l *Ledger) Revise(
	expected model.Expectations, f *model.Flow, held *model.Exchange, findings []model.Finding, names *Names,
) (revisions []model.Revision) {
	if held != nil {
		sent := *f
		sent.Exchanges = append(slices.DeleteFunc(slices.Clone(f.Exchanges), func(e *model.Exchange) bool { return e.ID == held.ID }), held)
		slices.SortStableFunc(sent.Exchanges, func(a, b *model.Exchange) int { return cmp.Compare(a.Seq, b.Seq) })
		f, findings[0].Exchange = &sent, held.ID
	}
	m := l.Match(expected, f)
	renamed := m.renamed(findings)
	r := revising{Match: m, findings: findings, now: slices.Clone(expected.Assertions), weakened: map[string][]string{}}
	r.fresh = m.reinfer(names, renamed)
	for _, p := range r.fresh.plans {
		r.take(p)
	}
	for _, finding := range findings {
		a := m.assertion(finding.Assertion)
		if a == nil || finding.Exchange != 0 || a.ReadBack || r.fresh.plan(a.ID) != nil {
			continue
		}
		// A read that is not owed may only have been late, unless the write that it followed has changed.
		if _, isChanged := r.weakened[a.After]; a.Required || isChanged {
			r.drop(a)
		}
	}
	for _, a := range r.now {
		if old := m.assertion(a.ID); old == nil || !reflect.DeepEqual(*old, a) {
			fails := old != nil && expectsSuccess(old) && !expectsSuccess(&a)
			revisions = append(revisions, model.Revision{
				ID: a.ID, Now: &a, Added: old == nil, Tolerated: slices.Contains(r.tolerated, a.ID), Fails: fails,
				Weakened: r.weakened[a.ID],
			})
		}
	}
	for _, a := range expected.Assertions {
		if !slices.ContainsFunc(r.now, func(kept model.Assertion) bool { return kept.ID == a.ID }) {
			revisions = append(revisions, model.Revision{ID: a.ID, Weakened: []string{a.Description}})
		}
	}
	return revisions
}

func expectsSuccess(a *model.Assertion) bool {
	isNoFailure := func(c model.Check) bool { return c.Rule == model.NoFailure }
	return a.Status < http.StatusBadRequest && (a.Shape == nil || slices.ContainsFunc(a.Response, isNoFailure))
}

// renamed gives each write that the recording lacks to the one that its step owes, if that step made no other in its place.
func (m *Match) renamed(findings []model.Finding) map[call.Key]string {
	renamed, taken := map[call.Key]string{}, map[string]bool{}
	for _, c := range m.ix.Calls {
		isStray := func(f model.Finding) bool { return f.Exchange == c.ID && f.Assertion == "" }
		for i := 0; i < len(m.expected.Assertions) && !m.claimed[c.Key] && slices.ContainsFunc(findings, isStray); i++ {
			a := &m.expected.Assertions[i]
			if since, begun := m.begun(a); a.Write == c.Write && (a.Required || a.Guarded) && begun && since < c.Seq && !m.Met(a.ID) &&
				!taken[a.ID] {
				renamed[c.Key], taken[a.ID] = a.ID, true
				break
			}
		}
	}
	return renamed
}

type revising struct {
	*Match
	findings  []model.Finding
	fresh     *inference
	now       []model.Assertion
	weakened  map[string][]string
	tolerated []string
}

func (r *revising) take(p *plan) {
	var shown []string
	isFound := false
	for _, f := range r.findings {
		if f.Exchange == p.call.ID && !f.Unanswered && !f.Lost && (f.Assertion == p.ID || !r.Met(p.ID)) {
			isFound = true
			if f.Page && !f.InRequest {
				shown = append(shown, f.Field)
			}
		}
	}
	brokeDown := p.call.Kind != model.Message && p.call.Method != call.Results && p.call.BrokeDown() && !p.call.Pending()
	at := slices.IndexFunc(r.now, func(a model.Assertion) bool { return a.ID == p.ID })
	switch {
	case !isFound || brokeDown:
	case at < 0 && p.Write && r.fresh.ix.Roles.IsTelemetry(p.call) && expectsSuccess(&p.Assertion):
		// The flow has done without it, and a run that stops at the first cannot tell how many follow.
		reports := model.Assertion{ID: p.ID, Operation: p.Operation, Earliest: p.Earliest, Deadline: p.Deadline, Status: p.Status}
		check.Describe(&reports)
		r.now, r.tolerated = insertInOrder(r.now, reports, r.Match), append(r.tolerated, p.ID)
	case at < 0:
		r.now = insertInOrder(r.now, p.Assertion, r.Match)
	default:
		old := r.now[at]
		merged := check.Call{Index: r.fresh.ix, Assertion: &old, Call: p.call}.MergeWith(&p.Assertion, shown)
		r.now[at], r.weakened[p.ID] = merged.Assertion, merged.Weakened
		r.spread(old, merged)
	}
}

// spread makes the same change to the calls that the run did not get to: a renamed part of the address, and renamed fields.
func (r *revising) spread(old model.Assertion, merged check.Merge) {
	was, is := old.Operation, merged.Operation
	from, to := call.RenamedPrefix(was.Path, is.Path)
	for i := range r.now {
		a := r.now[i]
		switch isAhead := !r.Met(a.ID) && a.ID != old.ID; {
		case isAhead && a.Operation == was:
			a.Operation = is
			check.Rename(&a, merged.Renamed)
		case isAhead && from != "" && a.Operation.Origin == was.Origin && strings.HasPrefix(a.Operation.Path+"/", from):
			a.Operation.Path = strings.TrimSuffix(to+strings.TrimPrefix(a.Operation.Path+"/", from), "/")
		}
		check.FollowAnswer(&a, old.ID, merged.Renamed)
		if !reflect.DeepEqual(a, r.now[i]) {
			check.Describe(&a)
			r.now[i] = a
		}
	}
}

// drop removes an assertion whose call is no longer made, unless it was found under a new address.
func (r *revising) drop(a *model.Assertion) {
	isAsItWas := func(now model.Assertion) bool { return now.ID == a.ID && now.Operation == a.Operation }
	if !slices.ContainsFunc(r.now, isAsItWas) {
		return
	}
	before := r.now
	r.now = Forget(r.now, a.ID)
	for _, now := range r.now {
		if !slices.ContainsFunc(before, func(old model.Assertion) bool { return old.Description == now.Description }) {
			r.weakened[now.ID] = append(r.weakened[now.ID], "what it took from "+a.ID+" is no longer checked")
		}
	}
}

func insertInOrder(all []model.Assertion, a model.Assertion, m *Match) []model.Assertion {
	before := slices.IndexFunc(all, func(other model.Assertion) bool {
		at := m.ix.StepIndex(other.Earliest)
		return at < 0 || at > m.ix.StepIndex(a.Earliest) || other.ReadBack
	})
	if before < 0 {
		before = len(all)
	}
	return slices.Insert(all, before, a)
}

// Graft adds assertions for the calls that new steps of the run caused. Those in gone, whose steps the new ones stand
// in for, make way; a new one for the same operation takes over the id and the checks that still hold.
func (m *Match) Graft(steps []string, gone []model.Assertion, names *Names) model.Expectations {
	given, expected := map[call.Key]string{}, m.expected
	for _, a := range gone {
		at := slices.IndexFunc(m.ix.Calls, func(c *call.Call) bool {
			return given[c.Key] == "" && !m.claimed[c.Key] && c.Is(a.Operation) && slices.Contains(steps, m.ix.Cause(c).ID)
		})
		if at >= 0 {
			given[m.ix.Calls[at].Key] = a.ID
		}
	}
	in := m.reinfer(names, given)
	expected.Assertions, expected.Ignored = slices.Clone(expected.Assertions), slices.Clone(expected.Ignored)
	for _, p := range in.plans {
		if m.assertion(p.ID) != nil || !slices.Contains(steps, in.ix.Cause(p.call).ID) {
			continue
		}
		if at := slices.IndexFunc(gone, func(old model.Assertion) bool { return old.ID == p.ID }); at >= 0 {
			in.pair(p).KeepMeasured(&gone[at])
		}
		expected.Assertions = insertInOrder(expected.Assertions, p.Assertion, m)
	}
	for _, op := range in.expected.Ignored {
		if !slices.Contains(expected.Ignored, op) {
			expected.Ignored = append(expected.Ignored, op)
		}
	}
	return expected
}

// Enrich returns the assertions whose calls in this run carried what new steps gave, each with checks of that.
func (m *Match) Enrich(steps []string) (enriched []model.Assertion) {
	in := m.reinfer(&Names{Next: 1 << 30}, map[call.Key]string{})
	for _, a := range m.expected.Assertions {
		p, known := in.plan(a.ID), a.Request
		for i := 0; p != nil && i < len(p.Request); i++ {
			sent := p.Request[i]
			isAt := func(old model.Check) bool { return old.Path == sent.Path }
			isNewFlag := sent.Strength == model.Required && !slices.ContainsFunc(known, isAt) && !a.Partial
			if slices.ContainsFunc(steps, sent.DrawsOn) || isNewFlag {
				a.Request = append(slices.DeleteFunc(slices.Clone(a.Request), func(old model.Check) bool {
					return isAt(old) && (old.Value != nil || slices.Equal(old.Sources, sent.Sources))
				}), sent)
			}
		}
		if !reflect.DeepEqual(a.Request, known) {
			check.Describe(&a)
			enriched = append(enriched, a)
		}
	}
	return enriched
}
