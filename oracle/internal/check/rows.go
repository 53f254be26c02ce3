package check

import (
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/index"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// atEnd stands for a reading of the database, which comes after all calls.
var atEnd = &call.Call{Exchange: &model.Exchange{Seq: call.Latest, EndSeq: call.Latest}}

func (r Rows) pair(a *model.Assertion) Call { return Call{r.Index, a, atEnd} }

func (r Rows) use(column, text string) index.Use {
	return index.Use{Leaf: value.Leaf{Path: column, Key: column, Value: value.String(text)}, Call: atEnd}
}

// RowVerdict is what the database shows of a run.
type RowVerdict struct {
	Findings []model.Finding
	Proved   []string
	// Shared are the tables in which others changed rows meanwhile.
	Shared []string

	Rows
	found map[string]ownRow // by assertion: its row, or the closest
}

// Check holds the tables against the assertions about rows. With inCompany, others are known to be writing too.
func (r Rows) Check(assertions []model.Assertion, inCompany bool) *RowVerdict {
	v := &RowVerdict{Rows: r, found: map[string]ownRow{}}
	for i := range assertions {
		a := &assertions[i]
		findings := v.checkRow(a)
		if !a.Row.Watched {
			v.note(a, findings...)
		}
	}
	for i := range assertions {
		if a := &assertions[i]; a.Row.Alone && len(v.Findings) == 0 {
			alike, others := v.others(a)
			if (inCompany || others > 0) && len(alike)+others > 0 && !slices.Contains(v.Shared, a.Operation.Path) {
				v.Shared = append(v.Shared, a.Operation.Path)
			} else if len(alike) > 0 && !inCompany && others == 0 {
				v.note(a, model.Finding{Expected: "no other row to change", Seen: strings.Join(alike[:min(len(alike), 3)], "; "),
					Basis: model.Measured})
			}
		}
	}
	return v
}

func (v *RowVerdict) note(a *model.Assertion, findings ...model.Finding) {
	for _, f := range findings {
		f.Assertion, f.Step, f.Call, f.Open, f.Lost = a.ID, a.Deadline, "table "+a.Operation.Path, true, true
		v.Findings = append(v.Findings, f)
	}
}

func (v *RowVerdict) isTaken(t *model.Table, row model.Row) bool {
	for _, o := range v.found {
		if o.table == t && o.row.Key == row.Key {
			return true
		}
	}
	return false
}

// cell is one column's check in one row.
func (v *RowVerdict) cell(a *model.Assertion, check model.Check, t *model.Table, row model.Row) subject {
	s := subject{Call: v.pair(a), check: check}
	if at := columnOf(t, check.Path); at >= 0 {
		s.seen = value.Of(row.Cells[at].Text)
	}
	if isReference(check) {
		s.check.Sources, s.check.Value = nil, value.Literal(keyOf(v.found[check.Sources[0].Of].row))
		if _, known := v.found[check.Sources[0].Of]; !known {
			s.check.Strength = model.Free
		}
	}
	return s
}

// faults are the columns in which a row differs, and how many of those that tell whose it is do not.
func (v *RowVerdict) faults(a *model.Assertion, t *model.Table, row model.Row) (faults []model.Finding, telling int) {
	for _, check := range a.Response {
		s := v.cell(a, check, t, row)
		if !s.isEnforced() {
			continue
		}
		if want := s.violated(); want != "" {
			seen := value.Brief(s.seen)
			if !s.seen.Exists() {
				seen = "no such column"
			}
			faults = append(faults, model.Finding{Path: check.Path, Field: check.Path, Expected: want, Seen: seen, Basis: check.Basis})
		} else if len(check.Sources) > 0 && (v.isTelling(check) || !check.Sources[0].Typed()) {
			telling++
		}
	}
	return faults, telling
}

func (v *RowVerdict) checkRow(a *model.Assertion) []model.Finding {
	t, does := v.Tables[a.Operation.Path], a.Row.Does
	if t == nil {
		return []model.Finding{{Expected: "the table", Seen: "none of that name"}}
	}
	var closest *ownRow
	var least []model.Finding
	for _, isNew := range []bool{true, false} {
		for _, row := range t.Rows {
			// A row that was as wanted already is no fault, unless two runs have shown that each adds one.
			mayStay := does == model.Changes || (does == model.Gains && a.Basis == "")
			if (row.Fate != model.Stays) != isNew || (!isNew && !mayStay) || (row.Fate == model.Loses) != (does == model.Loses) ||
				v.isTaken(t, row) {
				continue
			}
			faults, telling := v.faults(a, t, row)
			if (telling > 0 || len(faults) == 0) && (closest == nil || len(faults) < len(least)) &&
				(isNew || len(faults) == 0 || does == model.Changes) {
				closest, least = &ownRow{*a, t, row}, faults
			}
		}
	}
	isThere := closest != nil && len(least) == 0
	switch {
	case does == model.KeepsNo && isThere:
		return []model.Finding{{Expected: "no row with " + v.wanted(a, t), Seen: "it still there"}}
	case closest == nil && does != model.KeepsNo:
		verb := map[model.Fate]string{model.Gains: "a new row", model.Changes: "a changed row", model.Loses: "the loss of the row"}[does]
		return []model.Finding{{Expected: verb + " with " + v.wanted(a, t), Seen: "none"}}
	case does != model.KeepsNo:
		v.found[a.ID] = *closest
		if !isThere || closest.row.Fate == model.Stays {
			return least
		}
	}
	if !a.Row.Watched {
		v.Proved = append(v.Proved, a.Row.Proves...)
	}
	return nil
}

// wanted is a row's columns as this run should have them.
func (v *RowVerdict) wanted(a *model.Assertion, t *model.Table) string {
	var columns []string
	faults, _ := v.faults(a, t, model.Row{Cells: make([]model.Cell, len(t.Columns))})
	for _, f := range faults[:min(len(faults), 4)] {
		want, _, _ := strings.Cut(f.Expected, ", entered by")
		columns = append(columns, f.Path+"="+want)
	}
	return strings.Join(columns, ", ")
}

// others words the other rows of an assertion's table that fared as its own did, and counts those that somebody else added.
func (v *RowVerdict) others(a *model.Assertion) (alike []string, added int) {
	t, own := v.Tables[a.Operation.Path], v.found[a.ID].row
	for i := 0; t != nil && i < len(t.Rows); i++ {
		row := t.Rows[i]
		name := "row " + strings.ReplaceAll(keyOf(row), "\x00", ",")
		switch _, telling := v.faults(a, t, row); {
		case v.isTaken(t, row) || row.Fate == model.Stays:
		case row.Fate == model.Gains && telling == 0:
			added++
		case row.Fate == model.Gains && v.Index.Unique != "" && slices.ContainsFunc(row.Cells, v.holdsUnique):
			alike = append(alike, name+" added too")
		case row.Fate == model.Loses && (a.Row.Does == model.Loses || a.Row.Does == model.KeepsNo):
			alike = append(alike, name+" removed too")
		case row.Fate == model.Changes && own.Cells != nil:
			for _, check := range a.Response {
				if at := columnOf(t, check.Path); at >= 0 && check.Strength == model.Required && check.Rule == model.Same &&
					row.Cells[at].Changed && row.Cells[at].Text == own.Cells[at].Text {
					alike = append(alike, fmt.Sprintf("%s with %s=%.40q too", name, check.Path, own.Cells[at].Text))
					break
				}
			}
		}
	}
	return alike, added
}

func (v *RowVerdict) holdsUnique(cell model.Cell) bool {
	return strings.Contains(cell.Text, v.Index.Unique)
}

// Learn requires what has held still in a run that passed, and that other rows are left alone.
func (v *RowVerdict) Learn(a *model.Assertion, lessons *Lessons) {
	a.Row, a.Response = new(*a.Row), slices.Clone(a.Response)
	if o, found := v.found[a.ID]; found && o.row.Fate != model.Stays {
		if faults, _ := v.faults(a, o.table, o.row); len(faults) > 0 {
			return
		}
		for i, check := range a.Response {
			if check.Strength == model.Watched {
				a.Response[i] = v.cell(a, check, o.table, o.row).learn(lessons, a.ID+" "+check.Path)
			}
		}
		a.Row.Watched = false
		if o.row.Fate == a.Row.Does {
			a.Basis = model.Measured
		}
	}
	if alike, _ := v.others(a); !a.Row.Alone && !a.Row.Watched && len(alike) == 0 {
		a.Row.Alone, lessons.Tightened = true, append(lessons.Tightened, "no other row of "+a.Operation.Path+" changes")
	}
	Describe(a)
}

// Revise follows a renamed column, and takes a new amount or state. What was typed and is not stored cannot be accepted.
func (v *RowVerdict) Revise(a model.Assertion) (model.Revision, bool) {
	o, found := v.found[a.ID]
	if t := v.Tables[a.Operation.Path]; !found && t != nil { // the column that told whose it is may be the renamed one
		if at := slices.IndexFunc(t.Rows, func(row model.Row) bool { return slices.ContainsFunc(row.Cells, v.holdsTyped(&a)) }); at >= 0 {
			o, found = ownRow{a, t, t.Rows[at]}, true
		}
	}
	revision, old := model.Revision{ID: a.ID, Now: &a}, a.Response
	a.Response = nil
	for i := 0; found && i < len(old); i++ {
		check, s := old[i], v.cell(&a, old[i], o.table, o.row)
		moved := slices.DeleteFunc(slices.Clone(o.table.Columns), func(c model.Column) bool {
			there := check
			there.Path = c.Name
			isChecked := slices.ContainsFunc(old, func(known model.Check) bool { return known.Path == c.Name })
			return isChecked || c.Key || v.cell(&a, there, o.table, o.row).violated() != ""
		})
		switch {
		case !s.seen.Exists() && len(moved) > 0:
			check.Path = moved[0].Name
		case !s.seen.Exists():
			revision.Weakened = append(revision.Weakened, describeCheck(check)+" is no longer checked")
			continue
		case !s.isEnforced() || s.violated() == "":
		case check.Value == nil || value.IsEmpty(s.seen):
			return revision, false
		default:
			check.Value = value.Literal(s.seen.Str)
			revision.Weakened = append(revision.Weakened, describeCheck(old[i])+" is now "+describeCheck(check))
		}
		a.Response = append(a.Response, check)
	}
	Describe(&a)
	return revision, found && !slices.EqualFunc(old, a.Response, isSameCheck)
}

func (v *RowVerdict) holdsTyped(a *model.Assertion) func(model.Cell) bool {
	return func(cell model.Cell) bool {
		return cell.Changed && slices.ContainsFunc(a.Response, func(c model.Check) bool {
			return v.isTelling(c) && v.Index.Predict(c.Sources[0], v.use(c.Path, cell.Text), "").Holds
		})
	}
}

func describeRow(a *model.Assertion) string {
	text := a.Operation.Path + " " + string(a.Row.Does) + " 1 row"
	if a.Row.Does == model.KeepsNo {
		text = a.Operation.Path + " keeps no row"
	}
	text += ": " + describeChecks(a.Response)
	if a.Row.Alone {
		text += "; no other row changes"
	} else if a.Row.Watched {
		text += "; checked once learned"
	}
	return text
}
