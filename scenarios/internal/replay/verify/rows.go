package verify

import (
	"context"
	"slices"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/replay/stage"
	"edgepilot/scenarios/internal/report"
)

// WatchRows reads the tables that the part's assertions are about. A learning run of a scenario that has none reads all.
func (c *Checker) WatchRows(ctx context.Context) (err error) {
	names := []string{}
	for _, a := range c.Expected.Assertions {
		if stage.HasRows(a) {
			names = append(names, a.Operation.Path)
		}
	}
	switch {
	case len(c.Databases) == 0 && len(names) > 0:
		c.Note("Not checked, without --database: %s.", report.Count(len(names), "row"))
	case len(c.Databases) == 0 || (len(names) == 0 && len(c.Before) > 0 && !c.Learn):
	case len(names) == 0 && c.Learn && c.Setup == "":
		c.watch, err = c.Databases.Watch(ctx, nil)
	default:
		c.watch, err = c.Databases.Watch(ctx, names) // with none, that only shows it to be there
	}
	return err
}

// checkRows waits for the rows, which a worker may write late, and lists the writes that they prove.
func (c *Checker) checkRows(ctx context.Context) (proved []string, err error) {
	if c.watch == nil || (!slices.ContainsFunc(c.Expected.Assertions, stage.HasRows) && !c.Learn) {
		return nil, nil
	}
	all := false // the rows that have not changed are read only if the others do not do
	perform.Poll(ctx, c.Timeout, func() bool {
		c.Tables, err = c.watch.Changes(ctx, all)
		if err != nil {
			return true
		}
		c.Rows, all = c.Match().CheckRows(c.Tables, c.InCompany), true
		return len(c.Rows.Findings) == 0
	})
	if err != nil {
		return nil, &Unrunnable{err}
	}
	verdict := c.Rows
	if len(verdict.Findings) > 0 {
		return nil, Findings(verdict.Findings)
	}
	if len(verdict.Shared) > 0 {
		c.Note("Others wrote to %s meanwhile, so that no other row changes was not checked.", strings.Join(verdict.Shared, ", "))
	}
	return verdict.Proved, nil
}

// ReviseRows says what accepting would make of the assertions about rows that have failed.
func (c *Checker) ReviseRows(found []model.Finding) (revisions []model.Revision) {
	for _, a := range c.Part.Assertions {
		if c.Rows != nil && stage.HasRows(a) && slices.ContainsFunc(found, func(f model.Finding) bool { return f.Assertion == a.ID }) {
			if revision, isMended := c.Rows.Revise(a); isMended {
				revisions = append(revisions, revision)
			}
		}
	}
	return revisions
}
