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
)

// withoutLessons sets apart, in a second recording, the findings that show only that a guessed value varies.
func (r *Run) withoutLessons(all []model.Finding) findings {
	return slices.DeleteFunc(all, func(f model.Finding) bool {
		// An answer of another shape is a lesson only where it is other people's data.
		at := slices.IndexFunc(r.expected.Assertions, func(a oracle.Assertion) bool { return a.ID == f.Assertion })
		lesson := r.Learn && f.Volatile && f.Basis == "" && r.setupName() == "" && at >= 0 && (f.Page || !r.expected.Assertions[at].Write)
		if lesson && !slices.Contains(r.lessons, f) {
			r.lessons = append(r.lessons, f)
		}
		return lesson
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
	learned.Expectations, changes = p.Ledger.Learn(main.Expectations, p.Flow(), r.lessons)
	if main.Exceptions == nil { // it was saved before exceptions and reading back
		changes = append(changes, r.catchUp(ctx, &learned)...)
	}
	err := r.Store.Locked("scenarios", func() error {
		now, err := r.Store.Load(main.Name)
		if err != nil || !reflect.DeepEqual(now.Steps, main.Steps) || !reflect.DeepEqual(now.Assertions, main.Assertions) {
			return errors.New("the scenario was changed during the run")
		} else if len(changes) > 0 {
			now.Expectations, now.Exceptions, now.LastIDs = learned.Expectations, learned.Exceptions, learned.LastIDs
			return r.Store.Write(main.Name, now)
		}
		return nil
	})
	if err != nil {
		changes = []string{"warning: what the second run taught was not saved: " + err.Error()}
	} else if len(changes) == 0 && !r.Verifies {
		changes = []string{"Learned nothing new: the checks stay as they are."}
	}
	r.result.Notes = append(r.result.Notes, changes...)
}

func (r *Run) catchUp(ctx context.Context, learned *format.Scenario) (changes []string) {
	learned.Exceptions = []string{}
	for _, thrown := range r.performer.Exceptions() {
		learned.Exceptions = append(learned.Exceptions, thrown.Kind)
	}
	count := report.Count(len(learned.Exceptions), "exception")
	changes = append(changes, fmt.Sprintf("Noted %s of the page; any other now fails the run.", count))
	if r.NoReadBack {
		return changes
	}
	names := &oracle.Names{Next: learned.LastIDs.Assertion}
	stored, _ := r.performer.InferStored(ctx, learned.Expectations, names)
	for _, a := range stored {
		changes = append(changes, "Added "+a.ID+" "+a.Description)
	}
	learned.Assertions, learned.LastIDs.Assertion = append(learned.Assertions, stored...), names.Next
	return changes
}
