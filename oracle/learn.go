package oracle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/rule"
	"edgepilot/oracle/internal/value"
)

// Learn rewrites the checks after a green second run, and says how. lessons are the findings that it let pass as Volatile.
func (l *Ledger) Learn(expected Expectations, f *Flow, lessons []Finding) (learned Expectations, changes []string) {
	m, in := l.reinfer(expected, f, &Names{Next: 1 << 30})
	learned = expected
	learned.Assertions = slices.Clone(expected.Assertions)
	var waiting []string
	for i := range learned.Assertions {
		a := &learned.Assertions[i]
		for _, lesson := range lessons {
			if lesson.Assertion == a.ID {
				a.Loosen(lesson)
				change := fmt.Sprintf("Relaxed %s, %s: it was %s, and then %s.", a.ID, lesson.Path, lesson.Expected, lesson.Seen)
				changes = append(changes, change)
			}
		}
		c := m.Matched[a.ID]
		if !a.Write || c == nil {
			continue
		}
		t := tally{assertion: a, given: rule.Given(m.Trace, c)}
		fresh := in.Plan(a.ID)
		// Only version 1 of the format, which had no candidates, lacks the recording's amounts.
		if expected.Amounts || (a.Request == nil && a.Shape == nil) {
			fresh = &rule.Plan{}
		}
		a.Request = t.weigh(a.Request, fresh.Request, "request ", c.Sent)
		a.Response = t.weigh(a.Response, fresh.Response, "", func(path string) gjson.Result { return c.Answer.Get(path) })
		a.Describe()
		changes, waiting = append(changes, t.changes...), append(waiting, t.waiting...)
	}
	if learned.Amounts = true; len(waiting) > 0 {
		changes = append(changes, "Noted, for one more learning run to decide on: "+strings.Join(waiting, ", ")+".")
	}
	return learned, changes
}

// tally is what a second run says of one write's amounts.
type tally struct {
	assertion        *Assertion
	given            string
	changes, waiting []string
}

// weigh makes a check of each amount that held still, drops each that moved, and takes on the candidates in fresh.
func (t *tally) weigh(fields, fresh []Field, side string, now func(path string) gjson.Result) (kept []Field) {
	for _, f := range fields {
		recorded, seen := gjson.ParseBytes(f.Value), now(f.Path)
		name := t.assertion.ID + ", " + side + value.Plain(strings.TrimPrefix(f.Path, call.InBody+"."))
		switch {
		case !isCandidate(f):
		case seen.Exists() && value.Same(value.Text(recorded), value.Text(seen)):
			f.Rule, f.Basis, f.Given = Constant, Measured, t.given
			t.changes = append(t.changes, fmt.Sprintf("Tightened %s: it was %s both times, and must stay so.", name, f.Value))
		case f.Given != t.given && seen.Exists(): // other inputs, so this says nothing
			f.Value, f.Given, t.waiting = []byte(seen.Raw), t.given, append(t.waiting, name)
		default:
			t.changes = append(t.changes, fmt.Sprintf("Left unchecked %s: it was %s, and then %s.", name, f.Value, value.Brief(seen)))
			continue
		}
		kept = append(kept, f)
	}
	for _, f := range fresh {
		if f.Rule == Candidate && !slices.ContainsFunc(fields, func(old Field) bool { return old.Path == f.Path && old.Value != nil }) {
			kept = append(kept, f)
			t.waiting = append(t.waiting, t.assertion.ID+", "+side+value.Plain(strings.TrimPrefix(f.Path, call.InBody+".")))
		}
	}
	return kept
}

func isCandidate(f Field) bool {
	key := f.Path[strings.LastIndex(f.Path, ".")+1:]
	guardsBody := f.Rule == Guarded && strings.HasPrefix(f.Path, call.InBody)
	return f.Rule == Candidate || (guardsBody && rule.IsAmount(key, gjson.ParseBytes(f.Value)))
}

// Learnable names the amounts that a second run would make checks of, if they hold still.
func (e Expectations) Learnable() (amounts []string) {
	for _, a := range e.Assertions {
		for _, f := range slices.Concat(a.Request, a.Response) {
			if isCandidate(f) {
				amounts = append(amounts, value.Plain(strings.TrimPrefix(f.Path, call.InBody+"."))+"="+string(f.Value))
			}
		}
	}
	return slices.Compact(amounts)
}

// Unmeasured names the assertions whose measured amounts were not checked, since this run had other inputs.
func (l *Ledger) Unmeasured(expected Expectations, f *Flow) (ids []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	m := l.match(expected, f)
	for _, a := range expected.Assertions {
		skipped := func(field Field) bool {
			return field.Basis == Measured && field.Given != rule.Given(m.Trace, m.Matched[a.ID])
		}
		if m.Matched[a.ID] != nil && slices.ContainsFunc(slices.Concat(a.Request, a.Response), skipped) {
			ids = append(ids, a.ID)
		}
	}
	return ids
}
