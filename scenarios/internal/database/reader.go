package database

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"edgepilot/oracle/model"
)

// reader is one reading of one database.
type reader struct {
	*dialect
	ctx    context.Context
	tx     *sql.Tx
	tables []*table
}

type table struct {
	name    string
	columns []model.Column
	types   []string
}

func (r *reader) catalogue() error {
	return r.each(r.columns, 5, func(cells []sql.RawBytes) {
		if len(r.tables) == 0 || r.tables[len(r.tables)-1].name != string(cells[0]) {
			r.tables = append(r.tables, &table{name: string(cells[0])})
		}
		t, isKey := r.tables[len(r.tables)-1], string(cells[3]) == "1" || string(cells[3]) == "true"
		t.columns = append(t.columns, model.Column{Name: string(cells[1]), Key: isKey, Refers: string(cells[4])})
		t.types = append(t.types, strings.ToLower(string(cells[2])))
	})
}

// each visits the rows of a query. Their cells last only until the next.
func (r *reader) each(query string, width int, visit func([]sql.RawBytes)) error {
	rows, err := r.tx.QueryContext(r.ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	cells, into := make([]sql.RawBytes, width), make([]any, width)
	for i := range cells {
		into[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		visit(cells)
	}
	return rows.Err()
}

func (r *reader) quoted(name string) string {
	return r.quote + strings.ReplaceAll(name, r.quote, r.quote+r.quote) + r.quote
}

// selected is a table's columns. SQLite's driver would turn some texts into times, unless they come from an expression.
func (r *reader) selected(t *table) string {
	names := make([]string, len(t.columns))
	for i, column := range t.columns {
		names[i] = r.quoted(column.Name)
		if r.dialect == sqlite {
			names[i] = "+" + names[i]
		}
	}
	return "SELECT " + strings.Join(names, ", ") + " FROM " + r.quoted(t.name)
}

// serial is the index of a table's key if that is one whole number, or else -1.
func (t *table) serial() int {
	isKey := func(c model.Column) bool { return c.Key }
	at := slices.IndexFunc(t.columns, isKey)
	if at < 0 || slices.ContainsFunc(t.columns[at+1:], isKey) || !strings.Contains(t.types[at], "int") {
		return -1
	}
	return at
}

// count names only what the catalogue has, and passes every value as a parameter.
func (r *reader) count(t *table, where map[string]*string) (count int, err error) {
	conditions, args := []string{"1 = 1"}, []any{}
	for _, name := range slices.Sorted(maps.Keys(where)) {
		at := slices.IndexFunc(t.columns, func(c model.Column) bool { return strings.EqualFold(c.Name, name) })
		if at < 0 {
			return 0, fmt.Errorf("%s has no column %q, only %v", t.name, name, t.columns)
		}
		condition := " IS NULL"
		if text := where[name]; text != nil {
			isFlag := (*text == "true" || *text == "false") &&
				(strings.Contains(t.types[at], "int") || strings.Contains(t.types[at], "bool"))
			args = append(args, *text)
			if isFlag {
				args[len(args)-1] = map[string]string{"true": "1", "false": "0"}[*text]
			}
			condition = " = " + r.parameter(len(args))
		}
		conditions = append(conditions, r.quoted(t.columns[at].Name)+condition)
	}
	query := "SELECT count(*) FROM " + r.quoted(t.name) + " WHERE " + strings.Join(conditions, " AND ")
	return count, r.tx.QueryRowContext(r.ctx, query, args...).Scan(&count)
}
