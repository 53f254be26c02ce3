package oracle

import (
	"slices"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/check"
	"edgepilot/oracle/model"
)

// The app's database is a witness that needs no read of the app's.

// Tables are those of the app's database, by their names, with the rows that differ from when the flow began.
type Tables = map[string]*model.Table

func (m *Match) rows(tables Tables) check.Rows {
	return check.Rows{Index: m.ix, Writes: m.storing(), Tables: tables}
}

// InferRows makes an assertion of each row that is the flow's own. earlier are the tables as they were after each write.
func (m *Match) InferRows(tables Tables, earlier []Tables, names *Names) []model.Assertion {
	count := 0
	return m.rows(tables).Infer(earlier, func() string {
		count++
		return names.of(call.Key{Exchange: -1 << 20, Part: count})
	})
}

// RowVerdict is what the database shows of a run: its findings, the writes that it proves, and the tables that others wrote to.
type RowVerdict = check.RowVerdict

// CheckRows holds the tables against the assertions about rows. With inCompany, others are known to be writing too.
func (m *Match) CheckRows(tables Tables, inCompany bool) *RowVerdict {
	isOther := func(a model.Assertion) bool {
		return a.Row == nil || slices.ContainsFunc(a.Row.Proves, func(write string) bool { return !m.Met(write) })
	}
	return m.rows(tables).Check(slices.DeleteFunc(slices.Clone(m.expected.Assertions), isOther), inCompany)
}
