//go:build unix

package database

import (
	"database/sql"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"edgepilot/oracle/model"
)

// told is the tables' rows, each as its table, its fate and the cells that changed.
func told(tables map[string]*model.Table) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		for _, row := range tables[name].Rows {
			line := name + " " + string(row.Fate)
			for i, cell := range row.Cells {
				if cell.Changed {
					line += fmt.Sprintf(" %s=%s", tables[name].Columns[i], cell.Text)
				}
			}
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// fill gives a table of an id and a text so many rows.
func (s server) fill(t testing.TB, table string, rows int) {
	s.do(t, fmt.Sprintf("INSERT INTO %s (id, title) VALUES (1, 'An old row of a usual length')", table))
	for have := 1; have < rows; have *= 2 {
		s.do(t, fmt.Sprintf("INSERT INTO %s (id, title) SELECT id + %d, title FROM %[1]s WHERE id <= %[3]d", table, have, rows-have))
	}
}

func TestEachDatabaseTellsItsChanges(t *testing.T) {
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, ctx := start(t), t.Context()
			s.do(t, `CREATE TABLE "order" (id int PRIMARY KEY, "who's" varchar(40), total decimal(8,2), due date, paid boolean)`,
				`CREATE TABLE tags (sale int, word varchar(9), FOREIGN KEY (sale) REFERENCES "order" (id))`,
				"CREATE TABLE history (id int PRIMARY KEY, title varchar(40))",
				`INSERT INTO "order" VALUES (1, 'Ann', 5, NULL, false), (2, 'Bo', 6, NULL, false), (3, 'Cy', 7, NULL, false)`, "INSERT INTO tags VALUES (1, 'new')")
			s.fill(t, "history", MaxRows+1)
			watch := must(s.set(t).Watch(ctx, nil))(t)
			s.do(t, `INSERT INTO "order" (id, "who's", total, due) VALUES (4, 'Zoë', 48.75, '2031-06-10')`, `UPDATE "order" SET "who's" = 'Bob' WHERE id = 2`,
				`DELETE FROM "order" WHERE id = 3`, "INSERT INTO tags VALUES (1, 'new')",
				"INSERT INTO history VALUES (20000, 'New')", "DELETE FROM history WHERE id IN (1, 10000)")
			tables := must(watch.Changes(ctx, false))(t)
			want := `history gains id=20000 title=New
history loses id=10000
order changes who's=Bob
order gains id=4 who's=Zoë total=48.75 due=2031-06-10 paid=
order loses id=3
tags gains sale=1 word=new`
			if got := strings.ReplaceAll(told(tables), "T00:00:00Z", ""); got != want || tables["tags"].Columns[0].Refers != "order" || !tables["history"].Long {
				t.Errorf("got\n%s\n%+v", got, tables["tags"].Columns)
			}
			for want, where := range []map[string]*string{
				{"who's": new("x' OR '1'='1")}, {"total": new("48.75"), "DUE": new("2031-06-10")}, {"due": nil, "paid": new("false")}, nil,
			} {
				if count := must(s.set(t).Count(ctx, "order", where))(t); count != want {
					t.Errorf("%d rows, not %d", count, want)
				}
			}
			for table, column := range map[string]string{`order"; DROP TABLE tags; --`: "id", "order": "1=1 OR id"} {
				if _, err := s.set(t).Count(ctx, table, map[string]*string{column: nil}); err == nil || !strings.Contains(err.Error(), ", only") {
					t.Error(err)
				}
			}
			if err := s.set(t)[0].read(ctx, func(r *reader) error { return r.each("DELETE FROM tags", 0, nil) }); err == nil {
				t.Error("the connection may write")
			}
			_ = s.set(t)[0].read(ctx, func(r *reader) error { // the app has no patience for a lock
				done := false
				return r.each("SELECT id FROM history", 1, func([]sql.RawBytes) {
					if !done && must(s.set(t).Count(ctx, "tags", nil))(t) == 2 {
						s.do(t, "INSERT INTO tags VALUES (1, 'late')")
					}
					done = true
				})
			})
		})
	}
}

func TestAnAddressReachesNoError(t *testing.T) {
	dir := t.TempDir()
	for _, address := range []string{
		"sqlite:" + dir + "/hidden.db", "postgres://hidden:fake-pass@hidden/hidden?socket=" + dir, "mysql://hidden:fake-pass@hidden/hidden?socket=" + dir + "/hidden",
		"oracle://hidden:fake-pass@hidden/hidden", "postgres://hidden:fake-pass%zz@hidden/hidden",
	} {
		set, err := Parse([]string{address})
		if err == nil {
			_, err = set.Watch(t.Context(), nil)
		}
		if err == nil || strings.Contains(err.Error(), "hidden") || strings.Contains(err.Error(), "fake-pass") || strings.Contains(err.Error(), dir) {
			t.Errorf("%s: %v", address, err)
		}
	}
	if made, _ := os.ReadDir(dir); len(made) > 0 {
		t.Error("a database was made")
	}
}

// BenchmarkWatch is all that a replay asks: the table before and after a write.
func BenchmarkWatch(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		s := servers[name](b)
		for _, rows := range []int{MaxRows, 1_000_000} {
			table := fmt.Sprint("t", rows)
			s.do(b, "CREATE TABLE "+table+" (id integer PRIMARY KEY, title varchar(40), state varchar(9) DEFAULT 'open', total int DEFAULT 2850)")
			s.fill(b, table, rows)
			b.Run(fmt.Sprint(name, "/", rows), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					must(must(s.set(b).Watch(b.Context(), []string{table}))(b).Changes(b.Context(), false))(b)
				}
			})
		}
	}
}
