package oracle

import (
	"cmp"
	"slices"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/rule"
)

// reinfer infers a run as if it were a recording. A call that an assertion matched keeps that one's id.
func (l *Ledger) reinfer(expected Expectations, f *Flow, names *Names) (*matching, *inference) {
	l.mu.Lock()
	defer l.mu.Unlock()
	m := l.match(expected, f)
	provisional := Names{Next: names.Next, given: map[call.Key]string{}}
	for id, c := range m.Matched {
		provisional.given[c.Key] = id
		if a := &expected.Assertions[m.indexes[id]]; a.Repeats { // its plan is named after its first call
			since, _ := m.begun(a)
			for _, earlier := range m.Calls[m.first(since):] {
				if earlier.Seq < c.Seq && earlier.Is(a.Operation) && provisional.given[earlier.Key] == "" {
					provisional.given[earlier.Key] = id
				}
			}
		}
	}
	in := l.infer(f, &provisional)
	names.Next = provisional.Next
	return m, in
}

// Revise returns the expectations under which a run's findings would not arise: each assertion with a
// finding is inferred anew from that run. It is what accepting an API change stores.
func (l *Ledger) Revise(expected Expectations, f *Flow, findings []Finding, names *Names) Expectations {
	m, in := l.reinfer(expected, f, names)
	revised := expected
	revised.Assertions = slices.Clone(expected.Assertions)
	indexOf := func(id string) int {
		return slices.IndexFunc(revised.Assertions, func(a Assertion) bool { return a.ID == id })
	}
	for _, finding := range findings {
		at := indexOf(finding.Assertion)
		if finding.Exchange == 0 && at >= 0 {
			revised.Assertions = slices.Delete(revised.Assertions, at, at+1)
			continue
		}
		for _, fresh := range in.Plans {
			brokeDown := fresh.Call.Kind != Message && fresh.Call.Method != call.Results && fresh.Call.BrokeDown()
			switch matched := m.Matched[fresh.ID] != nil; {
			case fresh.Call.ID != finding.Exchange || finding.Unanswered || (matched && brokeDown):
			case matched && fresh.ID == finding.Assertion && at >= 0:
				revised.Assertions[at] = renewed(revised.Assertions[at], fresh, findings)
			case !matched && indexOf(fresh.ID) < 0:
				revised.Assertions = insertInOrder(revised.Assertions, fresh.Assertion, m)
			}
		}
	}
	return revised
}

func insertInOrder(all []Assertion, a Assertion, m *matching) []Assertion {
	before := slices.IndexFunc(all, func(other Assertion) bool {
		at := m.StepIndex(other.Earliest)
		return at < 0 || at > m.StepIndex(a.Earliest) || other.Stored != nil
	})
	if before < 0 {
		before = len(all)
	}
	return slices.Insert(all, before, a)
}

// renewed is the fresh assertion with the old one's timing, what the page showed, which a run does not record,
// and what was measured, at its new value.
func renewed(old Assertion, plan *rule.Plan, findings []Finding) Assertion {
	fresh, c := plan.Assertion, plan.Call
	fresh.Earliest, fresh.Deadline, fresh.DelayMS, fresh.After = old.Earliest, old.Deadline, old.DelayMS, old.After
	fresh.Required, fresh.Repeats, fresh.Needs = old.Required, old.Repeats, slices.Clone(old.Needs)
	fresh.Request, fresh.Response = slices.Clone(fresh.Request), slices.Clone(fresh.Response)
	failed := func(path string) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return f.Assertion == old.ID && f.Field == path })
	}
	fresh.Needs = slices.DeleteFunc(fresh.Needs, failed)
	for _, field := range old.Response {
		now := c.Answer.Get(field.Path)
		if field.Rule == Shown && !failed(field.Path) && (field.Path == "" || now.Exists()) {
			fresh.Response = append(fresh.Response, field)
		} else if (field.Basis == Measured || field.Rule == Candidate) && rule.IsAmount(field.Path, now) {
			field.Value = []byte(now.Raw)
			fresh.Response = append(fresh.Response, field)
		}
	}
	for _, field := range old.Request {
		if now := c.Sent(field.Path); field.Basis == Measured && rule.IsAmount(field.Path, now) {
			field.Value = []byte(now.Raw)
			fresh.Request = append(slices.DeleteFunc(fresh.Request, func(f Field) bool { return f.Path == field.Path }), field)
		}
	}
	fresh.Describe()
	return fresh
}

// Graft adds assertions for the calls that new steps of a run caused. Those in gone, whose steps the new ones
// stand in for, make way; a new one for the same operation takes over the id, so that what drew on it still does.
func (l *Ledger) Graft(expected Expectations, f *Flow, steps []string, gone []Assertion, names *Names) Expectations {
	l.mu.Lock()
	m := l.match(expected, f)
	given := map[call.Key]string{}
	for id, c := range m.Matched {
		given[c.Key] = id
	}
	for _, a := range gone {
		at := slices.IndexFunc(m.Calls, func(c *call.Call) bool {
			return given[c.Key] == "" && c.Is(a.Operation) && c.Write == a.Write && slices.Contains(steps, m.Cause(c).ID)
		})
		if at >= 0 {
			given[m.Calls[at].Key] = a.ID
		}
	}
	provisional := Names{Next: names.Next, given: given}
	in := l.infer(f, &provisional)
	l.mu.Unlock()
	names.Next = provisional.Next
	expected.Assertions, expected.Ignored = slices.Clone(expected.Assertions), slices.Clone(expected.Ignored)
	for _, p := range in.Plans {
		if _, known := m.indexes[p.ID]; !known && slices.Contains(steps, in.Cause(p.Call).ID) {
			expected.Assertions = insertInOrder(expected.Assertions, p.Assertion, m)
		}
	}
	for _, op := range in.expected.Ignored {
		if !slices.Contains(expected.Ignored, op) {
			expected.Ignored = append(expected.Ignored, op)
		}
	}
	return expected
}

// Enrich returns the assertions whose calls in this run carried what new steps typed, each with checks of that.
func (l *Ledger) Enrich(expected Expectations, f *Flow, steps []string) (enriched []Assertion) {
	m, in := l.reinfer(expected, f, &Names{Next: 1 << 30})
	for _, a := range expected.Assertions {
		plan := in.Plan(a.ID)
		if m.Matched[a.ID] == nil || plan == nil {
			continue
		}
		known := len(a.Request)
		for _, field := range plan.Request {
			isChecked := slices.ContainsFunc(a.Request, func(old Field) bool { return old.Path == field.Path && old.Step == field.Step })
			if slices.Contains(steps, field.Step) && !isChecked {
				a.Request = append(slices.Clip(a.Request), field)
			}
		}
		if len(a.Request) > known {
			a.Describe()
			enriched = append(enriched, a)
		}
	}
	return enriched
}

// Admit returns the expectations under which the guard would not have aborted a write for this finding.
func (l *Ledger) Admit(expected Expectations, f *Flow, held *Exchange, finding Finding, names *Names) Expectations {
	expected.Assertions = slices.Clone(expected.Assertions)
	at := slices.IndexFunc(expected.Assertions, func(a Assertion) bool { return a.ID == finding.Assertion })
	if at >= 0 && finding.InRequest {
		rule.RelaxField(&expected.Assertions[at], finding.Path)
		return expected
	}
	sent := *f
	sent.Exchanges = append(slices.DeleteFunc(slices.Clone(f.Exchanges), func(e *Exchange) bool { return e.ID == held.ID }), held)
	slices.SortStableFunc(sent.Exchanges, func(a, b *Exchange) int { return cmp.Compare(a.Seq, b.Seq) })
	finding.Exchange = held.ID
	return l.Revise(expected, &sent, []Finding{finding}, names)
}
