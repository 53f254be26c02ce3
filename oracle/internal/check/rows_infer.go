package check

import (
	"maps"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/index"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Rows is a flow with what its database shows. A row is the flow's own if it holds what was typed, if a write named it,
// or if it refers to such a row.
type Rows struct {
	Index *index.Index
	// Writes are the assertions of the flow's own writes that were sent, sign-ins aside.
	Writes []model.Assertion
	Tables map[string]*model.Table
}

// ownRow is an assertion with its row.
type ownRow struct {
	model.Assertion
	table *model.Table
	row   model.Row
}

// maxRowsOfTable bounds the assertions of one table, as for an import.
const maxRowsOfTable = 5

// Infer makes an assertion of each row of the flow's own. earlier are the tables as they were after each write.
func (r Rows) Infer(earlier []map[string]*model.Table, nextID func() string) (assertions []model.Assertion) {
	var own []ownRow
	adopt := func(tables map[string]*model.Table, isOwn func(ownRow) bool, transient bool) (found bool) {
		for _, name := range slices.Sorted(maps.Keys(tables)) {
			t := tables[name]
			for _, row := range t.Rows[:min(len(t.Rows), value.MaxItems)] {
				others := slices.DeleteFunc(slices.Clone(own), func(o ownRow) bool { return o.table.Name != name })
				isKnown := slices.ContainsFunc(others, func(o ownRow) bool { return o.row.Key == row.Key })
				if isKnown || len(others) == maxRowsOfTable || row.Fate == model.Stays || (transient && !r.hasGone(t, row)) {
					continue
				}
				if o := r.explainRow(t, row, own, earlier, transient); isOwn(o) {
					o.ID, found = nextID(), true
					own = append(own, o)
				}
			}
		}
		return found
	}
	adopt(r.Tables, r.holdsOwn, false)
	for _, tables := range slices.Backward(earlier) {
		adopt(tables, r.holdsOwn, true)
	}
	for adopt(r.Tables, func(o ownRow) bool { return slices.ContainsFunc(o.Response, isReference) && hasEffect(o) }, false) {
	}
	// A value inside a document may be a queue's copy, which will go. So that counts only where nothing else holds it.
	adopt(r.Tables, func(o ownRow) bool {
		o.Row.Watched = o.row.Fate == model.Gains
		return slices.ContainsFunc(o.Response, func(c model.Check) bool {
			isHeld := func(other ownRow) bool { return slices.ContainsFunc(other.Response, sharesStep(c)) }
			return r.isTelling(c) && !slices.ContainsFunc(own, isHeld)
		})
	}, false)
	for i, o := range own {
		o.Assertion = r.explainRow(o.table, o.row, own[:i], earlier, o.Row.Does == model.KeepsNo).Assertion
		o.ID, o.Row.Watched = own[i].ID, own[i].Row.Watched
		Describe(&o.Assertion)
		assertions = append(assertions, o.Assertion)
	}
	return assertions
}

func (r Rows) hasGone(t *model.Table, row model.Row) bool {
	now := r.Tables[t.Name]
	return row.Fate == model.Gains && now != nil && slices.ContainsFunc(t.Columns, func(c model.Column) bool { return c.Key }) &&
		!slices.ContainsFunc(now.Rows, func(other model.Row) bool { return other.Key == row.Key })
}

func sharesStep(c model.Check) func(model.Check) bool {
	return func(other model.Check) bool { return len(c.Sources) > 0 && other.DrawsOn(c.Sources[0].Step) }
}

func isContained(c model.Check) bool {
	return len(c.Sources) > 0 && c.Sources[0].Form == model.Contained
}

func isReference(c model.Check) bool {
	return len(c.Sources) == 1 && c.Sources[0] == model.Source{Of: c.Sources[0].Of}
}

// hasEffect is false of a row in which only a clock or a counter has moved.
func hasEffect(o ownRow) bool {
	return o.row.Fate != model.Changes || slices.ContainsFunc(o.Response, func(c model.Check) bool {
		return o.row.Cells[columnOf(o.table, c.Path)].Changed && (c.Strength == model.Required || value.IsAmountKey(c.Path))
	})
}

func columnOf(t *model.Table, name string) int {
	return slices.IndexFunc(t.Columns, func(c model.Column) bool { return c.Name == name })
}

// isTelling reports whether a column holds a typed value that cannot be there by chance.
func (r Rows) isTelling(c model.Check) bool {
	return c.Strength == model.Required && len(c.Sources) > 0 && c.Sources[0].Typed() &&
		slices.ContainsFunc(r.Index.Step(c.Sources[0].Step).Typed, value.Telling)
}

func (r Rows) holdsOwn(o ownRow) bool {
	return hasEffect(o) && slices.ContainsFunc(o.Response, func(c model.Check) bool {
		at := columnOf(o.table, c.Path)
		text := o.row.Cells[at].Text
		isDocument := isContained(c) && strings.ContainsAny(text, "{\n")
		isNamed := len(c.Sources) > 0 && c.Sources[0].Sent != "" && (o.table.Columns[at].Key || value.IsIDKey(c.Path))
		return c.Strength == model.Required && ((r.isTelling(c) && !isDocument) || (isNamed && o.Row.Does != model.KeepsNo))
	})
}

// explainRow makes the checks of a row's columns, and says which writes they prove.
func (r Rows) explainRow(t *model.Table, row model.Row, own []ownRow, earlier []map[string]*model.Table, transient bool) ownRow {
	last := r.Index.Steps[len(r.Index.Steps)-1].ID
	o := ownRow{model.Assertion{
		Operation: model.Operation{Method: model.InTable, Path: t.Name}, Earliest: last, Deadline: last, ReadBack: true,
		Row: &model.RowEffect{Does: row.Fate},
	}, t, row}
	hasTurned := row.Fate == model.Loses || transient
	for i, cell := range row.Cells {
		was, turned := model.Cell{}, row.Fate == model.Changes && cell.Changed
		for _, tables := range earlier {
			for j := 0; tables[t.Name] != nil && j < len(tables[t.Name].Rows) && !turned; j++ {
				if other := tables[t.Name].Rows[j]; other.Key == row.Key && len(other.Cells) == len(row.Cells) &&
					other.Cells[i].Text != cell.Text {
					was, turned = other.Cells[i], true
					cell.WasEmpty = was.Text == ""
				}
			}
		}
		for _, check := range r.explainCell(o, i, cell, turned, own) {
			if !transient || r.isTelling(check) {
				o.Response, hasTurned = append(o.Response, check), hasTurned || (turned && check.Strength == model.Required)
			}
		}
	}
	// A column that holds among other text what another holds whole is made from it, as a search index is, by rules unknown.
	whole := slices.DeleteFunc(slices.Clone(o.Response), isContained)
	o.Response = slices.DeleteFunc(o.Response, func(c model.Check) bool {
		return isContained(c) && slices.ContainsFunc(whole, sharesStep(c))
	})
	if transient {
		o.Row.Does = model.KeepsNo
	}
	r.noteProof(o, hasTurned)
	return o
}

func (r Rows) explainCell(o ownRow, at int, cell model.Cell, turned bool, own []ownRow) []model.Check {
	column, text := o.table.Columns[at], cell.Text
	check := model.Check{Path: column.Name}
	if text == "" || value.SecretKey.MatchString(column.Name) || r.Index.IsSecret(text) {
		return nil
	}
	for _, other := range own {
		isNamedSo := column.Refers == other.table.Name || (column.Refers == "" && value.Noun(column.Name) == value.Noun(other.table.Name))
		if keyOf(other.row) == text && (isNamedSo || value.LooksRandom(text)) && other.row.Fate != model.Changes &&
			(other.table != o.table || other.row.Key != o.row.Key) && other.Row.Does != model.KeepsNo {
			return []model.Check{{Path: column.Name, Sources: []model.Source{{Of: other.ID}}}}
		}
	}
	isSerial := column.Key && value.IsNumber(text) && o.row.Fate == model.Gains && keyOf(o.row) == text
	if typed := r.typedInto(column.Name, text); len(typed) > 0 && cell.Changed && !isSerial {
		return typed
	}
	if source, found := r.sentAs(o.table, column, text); found && !isSerial && (cell.Changed || column.Key) {
		check.Sources = []model.Source{source}
		return []model.Check{check}
	}
	isState := (value.IsWords(text) && !value.IsPassing(text)) || (len(text) == 1 && !value.IsAmountKey(column.Name))
	switch {
	case !cell.Changed || column.Key || column.Refers != "":
	case turned && cell.WasEmpty && value.IsDate(text) && !value.NamesTouch(column.Name):
		return []model.Check{{Path: column.Name, Rule: model.Present}}
	case value.Drifts(column.Name) || value.TellsTime(text):
	case turned && isState && (value.IsWords(text) || value.OutcomeKey.MatchString(value.Noun(column.Name))):
		check.Value = value.Literal(text)
		return []model.Check{check}
	case (isState || value.IsNumber(text)) && !value.IsIDKey(column.Name) && !value.LooksRandom(text):
		check.Value, check.Strength, check.Given = value.Literal(text), model.Watched, r.pair(&o.Assertion).given()
		return []model.Check{check}
	}
	return nil
}

func keyOf(row model.Row) string { return strings.TrimSuffix(row.Key, "\x00") }

// typedInto are the checks of a cell that is, or holds, what steps typed for the flow's writes.
func (r Rows) typedInto(column, text string) (contained []model.Check) {
	var whole []model.Source
	for _, e := range r.Index.Entered(r.use(column, text)) {
		isSent := slices.ContainsFunc(r.Writes, func(w model.Assertion) bool {
			return slices.ContainsFunc(w.Request, func(c model.Check) bool { return c.DrawsOn(e.Step) })
		})
		switch step := r.Index.Step(e.Step); {
		case !isSent || step.Secret:
		case e.Sure && (e.Form != model.Date || e.Agrees || !value.TellsTime(text) || strings.Contains(text, "00:00:00")):
			whole = append(whole, e.Source)
		case e.Form == model.Contained:
			contained = append(contained, model.Check{Path: column, Sources: []model.Source{e.Source}})
		}
	}
	if len(whole) > 0 {
		return []model.Check{{Path: column, Sources: whole}}
	}
	return contained
}

// sentAs finds the required value of a write that is named as a column is, or that names the row.
func (r Rows) sentAs(t *model.Table, column model.Column, text string) (model.Source, bool) {
	noun := value.Noun(column.Name)
	if noun == "" {
		noun = value.Noun(t.Name)
	}
	for _, w := range slices.Backward(r.Writes) {
		c := r.Index.Matched[w.ID]
		for _, sent := range w.Request {
			u := index.Use{Leaf: value.Leaf{Path: sent.Path, Key: value.LastKey(sent.Path)}, Call: c}
			isBareID := column.Key && value.Noun(column.Name) == "" && u.IsID() && value.Noun(u.Key) == "" &&
				call.SegmentIndex(sent.Path) < 0 &&
				len(t.Rows) == 1
			isIt := sent.Strength == model.Required && value.Text(c.Sent(sent.Path)) == text &&
				u.IsID() == (column.Key || value.IsIDKey(column.Name))
			if isIt && (u.IsAbout(noun) || u.IsAbout(value.Noun(column.Refers)) || isBareID || (column.Key && !value.Weak(text))) {
				return model.Source{Of: w.ID, Sent: sent.Path}, true
			}
		}
	}
	return model.Source{}, false
}

// noteProof lists the writes that first sent a value of the row, and if it has turned, the last that named it.
func (r Rows) noteProof(o ownRow, hasTurned bool) {
	prove := func(at int) {
		if at >= 0 && !slices.Contains(o.Row.Proves, r.Writes[at].ID) {
			o.Row.Proves = append(o.Row.Proves, r.Writes[at].ID)
		}
	}
	for _, check := range o.Response {
		if len(check.Sources) > 0 && o.Row.Does != model.KeepsNo {
			prove(slices.IndexFunc(r.Writes, func(w model.Assertion) bool {
				source := check.Sources[0]
				return w.ID == source.Of || (source.Step != "" && slices.ContainsFunc(w.Request, sharesStep(check)))
			}))
		}
	}
	for at, w := range slices.Backward(r.Writes) {
		names := func(c model.Check) bool {
			return c.NamesOwn() && value.Text(r.Index.Matched[w.ID].Sent(c.Path)) == keyOf(o.row)
		}
		if hasTurned && slices.ContainsFunc(w.Request, names) {
			prove(at)
			break
		}
	}
}
