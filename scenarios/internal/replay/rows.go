package replay

import (
	"context"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/internal/database"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
)

// rows is the app's database during one part of a run.
type rows struct {
	watch   *database.Watch
	tables  oracle.Tables
	verdict *oracle.RowVerdict
}

func hasRows(a model.Assertion) bool { return a.Row != nil }

// watchRows reads the tables that the part's assertions are about. A learning run of a scenario that has none reads all.
func (r *Run) watchRows(ctx context.Context) (err error) {
	names := []string{}
	for _, a := range r.expected.Assertions {
		if hasRows(a) {
			names = append(names, a.Operation.Path)
		}
	}
	switch {
	case len(r.Databases) == 0 && len(names) > 0:
		r.note("Not checked, without --database: %s.", report.Count(len(names), "row"))
	case len(r.Databases) == 0 || (len(names) == 0 && r.at > 0 && !r.Learn):
	case len(names) == 0 && r.Learn && r.setupName() == "":
		r.rows.watch, err = r.Databases.Watch(ctx, nil)
	default:
		r.rows.watch, err = r.Databases.Watch(ctx, names) // with none, that only shows it to be there
	}
	return err
}

// checkRows waits for the rows, which a worker may write late, and lists the writes that they prove.
func (r *Run) checkRows(ctx context.Context) (proved []string, err error) {
	if r.rows.watch == nil || (!slices.ContainsFunc(r.expected.Assertions, hasRows) && !r.Learn) {
		return nil, nil
	}
	all := false // the rows that have not changed are read only if the others do not do
	perform.Poll(ctx, r.Timeout, func() bool {
		if r.rows.tables, err = r.rows.watch.Changes(ctx, all); err != nil {
			return true
		}
		r.rows.verdict, all = r.match().CheckRows(r.rows.tables, r.InCompany), true
		return len(r.rows.verdict.Findings) == 0
	})
	if err != nil {
		return nil, &unrunnable{err}
	}
	verdict := r.rows.verdict
	if len(verdict.Findings) > 0 {
		return nil, findings(verdict.Findings)
	}
	if len(verdict.Shared) > 0 {
		r.note("Others wrote to %s meanwhile, so that no other row changes was not checked.", strings.Join(verdict.Shared, ", "))
	}
	return verdict.Proved, nil
}

// reviseRows says what accepting would make of the assertions about rows that have failed.
func (r *Run) reviseRows(found []model.Finding) (revisions []model.Revision) {
	for _, a := range r.part().Assertions {
		if r.rows.verdict != nil && hasRows(a) && slices.ContainsFunc(found, func(f model.Finding) bool { return f.Assertion == a.ID }) {
			if revision, isMended := r.rows.verdict.Revise(a); isMended {
				revisions = append(revisions, revision)
			}
		}
	}
	return revisions
}
