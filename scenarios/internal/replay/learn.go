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
	"edgepilot/scenarios/internal/replay/stage"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/sight"
)

// learn rewrites the checks of a scenario that has passed, and says how.
func (r *Run) learn(ctx context.Context) {
	if r.shared.Result.Verdict != report.Pass {
		for i := 0; r.now != nil && i < len(r.now.Lessons); i++ {
			r.shared.Note("It also differed in %s", r.now.Lessons[i])
		}
		r.shared.Note("Nothing was learned, as only a run that passes is a second recording.")
		return
	}
	main, p := r.Main(), r.now.Checker
	learned := *main.Scenario
	var changes []string
	learned.Expectations, changes = p.Ledger.Match(main.Expectations, p.Flow()).Learn(p.Lessons, p.Rows)
	if slices.Contains(main.Exceptions, format.AnyException) {
		learned.Exceptions = []string{}
		for _, thrown := range p.Exceptions() {
			learned.Exceptions = append(learned.Exceptions, thrown.Kind)
		}
		count := report.Count(len(learned.Exceptions), "exception")
		changes = append(changes, fmt.Sprintf("Noted %s of the page; any other now fails the run.", count))
	}
	page, seen := sight.Learn(main.Page, p.Seen)
	changes = append(changes, seen...)
	var added []model.Assertion
	names := &oracle.Names{Next: learned.LastIDs.Assertion}
	if !p.NoReadBack && !slices.ContainsFunc(learned.Assertions, func(a model.Assertion) bool { return a.ReadBack && !stage.HasRows(a) }) {
		added, _ = p.InferReadBack(ctx, learned.Expectations, names)
	}
	if p.Tables != nil && !p.InCompany && !slices.ContainsFunc(learned.Assertions, stage.HasRows) {
		added = append(added, p.Match().InferRows(p.Tables, nil, names)...)
	}
	for _, a := range added {
		changes = append(changes, "Added "+a.ID+" "+a.Description)
	}
	learned.Assertions = append(learned.Assertions, added...)
	_, delays := p.Session.LateTimers(ctx)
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
	p.Result.Notes = append(p.Result.Notes, changes...)
}
