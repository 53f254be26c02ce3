package record

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/database"
	"edgepilot/scenarios/internal/perform"
)

// rows is the app's database during a recording.
type rows struct {
	watch *database.Watch
	// earlier are its changes after each of the latest writes, which show a row that later goes or turns.
	earlier []oracle.Tables
}

// WatchRows reads the database before the draft's first action.
func (r *Recorder) WatchRows(ctx context.Context) (err error) {
	if r.rows.watch == nil && len(r.Databases) > 0 {
		r.rows.watch, err = r.Databases.Watch(ctx, nil)
		if err != nil {
			r.rows.watch = nil
		}
	}
	return err
}

func (r *Recorder) noteRows(ctx context.Context) {
	const most = 16
	wrote := func(e *model.Exchange) bool { return e.Seq > r.open.seq && oracle.MayWrite(e) }
	if r.rows.watch != nil && len(r.rows.earlier) < most && slices.ContainsFunc(r.Session.Exchanges(), wrote) {
		if tables, err := r.rows.watch.Changes(ctx, false); err == nil { // saving tells of one that stays away
			r.rows.earlier = append(r.rows.earlier, tables)
		}
	}
}

// Saving takes the database for settled once it has not changed for quietRows, or after settleRows.
const (
	quietRows  = 500 * time.Millisecond
	settleRows = 3 * time.Second
)

// readRows adds to a proof the assertions about a scenario's own rows.
func (r *Recorder) readRows(ctx context.Context, scenario *format.Scenario, proof *Proof) (err error) {
	if r.rows.watch == nil || !scenario.Writes() {
		return nil
	}
	var tables oracle.Tables
	changed := time.Now()
	perform.Poll(ctx, settleRows, func() bool {
		last := tables
		tables, err = r.rows.watch.Changes(ctx, false)
		if !reflect.DeepEqual(last, tables) {
			changed = time.Now()
		}
		return err != nil || time.Since(changed) > quietRows
	})
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if tables[name].Unwatched {
			proof.Unchecked = append(proof.Unchecked, "the table "+name+", which is long and has no ascending key")
		}
	}
	expected := scenario.Expectations
	added := r.Ledger.Match(expected, r.Flow()).InferRows(tables, r.rows.earlier, &r.names)
	expected.Assertions, proof.Assertions = slices.Concat(expected.Assertions, added), append(proof.Assertions, added...)
	proved := r.Ledger.Match(expected, r.Flow()).CheckRows(tables, true).Proved
	proof.Unproved = slices.DeleteFunc(proof.Unproved, func(a model.Assertion) bool { return slices.Contains(proved, a.ID) })
	return nil
}
