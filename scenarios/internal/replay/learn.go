package replay

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/sight"
)

// withoutLessons sets apart, in a learning run, the findings that show only a wrong guess. One that more traffic may settle
// is a lesson once it has had its time.
func (r *Run) withoutLessons(all []model.Finding, hadTime bool) findings {
	return slices.DeleteFunc(all, func(f model.Finding) bool {
		isKnown := slices.ContainsFunc(r.lessons, func(known model.Finding) bool {
			return known.Assertion == f.Assertion && known.Path == f.Path && known.Expected == f.Expected
		})
		isLesson := r.Learn && f.Lesson && r.setupName() == "" && (isKnown || hadTime || !f.Open)
		if isLesson && !isKnown {
			r.lessons = append(r.lessons, f)
		}
		return isLesson
	})
}

// learn rewrites the checks of a scenario that has passed, and says how.
func (r *Run) learn(ctx context.Context) {
	if r.result.Verdict != report.Pass {
		for _, lesson := range r.lessons {
			r.note("It also differed in %s", lesson)
		}
		r.note("Nothing was learned, as only a run that passes is a second recording.")
		return
	}
	main, p := r.Main(), r.performer
	learned := *main.Scenario
	var changes []string
	learned.Expectations, changes = p.Ledger.Match(main.Expectations, p.Flow()).Learn(r.lessons, r.rows.verdict)
	if slices.Contains(main.Exceptions, format.AnyException) {
		learned.Exceptions = []string{}
		for _, thrown := range p.Exceptions() {
			learned.Exceptions = append(learned.Exceptions, thrown.Kind)
		}
		count := report.Count(len(learned.Exceptions), "exception")
		changes = append(changes, fmt.Sprintf("Noted %s of the page; any other now fails the run.", count))
	}
	page, seen := sight.Learn(main.Page, r.seen)
	changes = append(changes, seen...)
	var added []model.Assertion
	names := &oracle.Names{Next: learned.LastIDs.Assertion}
	if !r.NoReadBack && !slices.ContainsFunc(learned.Assertions, func(a model.Assertion) bool { return a.ReadBack && !hasRows(a) }) {
		added, _ = p.InferReadBack(ctx, learned.Expectations, names)
	}
	if r.rows.tables != nil && !r.InCompany && !slices.ContainsFunc(learned.Assertions, hasRows) {
		added = append(added, r.match().InferRows(r.rows.tables, nil, names)...)
	}
	for _, a := range added {
		changes = append(changes, "Added "+a.ID+" "+a.Description)
	}
	learned.Assertions = append(learned.Assertions, added...)
	_, delays := r.session.LateTimers(ctx)
	learned.Timers = slices.Compact(slices.Sorted(slices.Values(slices.Concat(learned.Timers, delays))))
	err := r.Store.Locked("scenarios", func() error {
		now, err := r.Store.Load(main.Name)
		if err != nil || !reflect.DeepEqual(now.Steps, main.Steps) || !reflect.DeepEqual(now.Assertions, main.Assertions) {
			return errors.New("the scenario was changed during the run")
		}
		now.Expectations, now.Exceptions, now.Page, now.Timers = learned.Expectations, learned.Exceptions, page, learned.Timers
		return r.Store.Write(main.Name, now)
	})
	if err != nil {
		changes = []string{"warning: what the second run taught was not saved: " + err.Error()}
	} else if len(changes) == 0 && !r.Verifies {
		changes = []string{"Learned nothing new: the checks stay as they are."}
	}
	r.result.Notes = append(r.result.Notes, changes...)
}
