package tools_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgepilot/scenarios"
)

func TestTheDatabaseIsAWitness(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "hidden.db")
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(5000)")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	do := func(statement string, args ...any) {
		if _, err := db.Exec(statement, args...); err != nil {
			t.Error(err)
		}
	}
	do("CREATE TABLE notes (id integer PRIMARY KEY, title text, fee integer, password text); INSERT INTO notes VALUES (1, 'A neighbour', 5, '')")
	var late atomic.Int64
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if title := r.FormValue("title"); title != "" { // a worker stores it after the answer
			time.AfterFunc(time.Duration(late.Load()), func() { do("INSERT INTO notes VALUES (NULL, ?, 250, 'hunter2')", title) })
		}
		fmt.Fprint(w, `<!doctype html><form method="post"><label>Title <input name="title"></label><button>Add</button></form>`)
	}))
	defer app.Close()
	databases, _ := scenarios.ParseDatabases([]string{"sqlite:" + path})
	s := own(t, light(scenarios.Config{Databases: databases}))
	without := own(t, light(scenarios.Config{Dir: s.dir}))
	replay, hurried := args{"name": "note"}, args{"name": "note", "timeout_ms": 1500}

	s.must(t, "navigate", args{"url": app.URL})
	s.must(t, "fill", args{"target": "label=Title", "value": "Call {{unique}}"})
	s.must(t, "click", args{"target": "text=Add"})
	s.must(t, "expect", args{"kind": "row", "table": "notes", "where": args{"title": "Call {{unique}}"}, "value": 1})
	s.must(t, "expect", args{"kind": "row", "table": "notes", "where": args{"title": nil}, "not": true})
	s.refuses(t, "expect", args{"kind": "row", "table": "notes", "where": args{"name": "x"}}, `no column "name"`)
	without.refuses(t, "expect", args{"kind": "row", "table": "notes"}, "--database")
	saved := s.must(t, "save_scenario", args{"name": "note", "verify": true}, `notes gains 1 row: title=s2, fee="250"; no other row changes`)
	for _, leak := range []string{"hidden.db", "hunter2", "neighbour", "Not proved"} {
		if strings.Contains(saved+read(t, s.file("note")), leak) {
			t.Errorf("%q is in the reply or the file", leak)
		}
	}
	without.must(t, "replay", replay, "PASS", "Not checked, without --database: 1 row", "s4: not checked", "Not proved stored: a1")

	s.must(t, "edit_scenario", args{"name": "note", "edits": []args{{"op": "remove", "id": "s4"}, {"op": "remove", "id": "s5"}}})
	late.Store(int64(700 * time.Millisecond))
	s.must(t, "replay", replay, "PASS", "1 row")
	late.Store(0)
	do("ALTER TABLE notes RENAME title TO heading")
	s.refuses(t, "replay", hurried, "table notes", "accept")
	s.must(t, "edit_scenario", args{"name": "note", "edits": []args{{"op": "accept"}}}, "heading=s2")
	s.must(t, "replay", replay, "PASS")
	do("CREATE TRIGGER spoil AFTER INSERT ON notes BEGIN UPDATE notes SET fee = 2500 WHERE id = new.id; END")
	s.refuses(t, "replay", hurried, `fee: expected "250", got "2500"`)

	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if text := s.refuses(t, "replay", replay, "ERROR note: --database 1 (SQLite) cannot be read"); strings.Contains(text, "hidden") {
		t.Error(text)
	}
}
