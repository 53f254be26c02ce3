package database

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"edgepilot/oracle/model"
)

// A table is read whole up to MaxRows. Of a longer one, only the newest windowRows are watched. A cell is cut at maxCell.
const (
	MaxRows    = 10_000
	windowRows = 2_000
	maxCell    = 64 << 10
)

// Watch is the databases as they were when a flow began. Of a row it keeps the key and a hash of each cell, and no value.
type Watch struct {
	set    Set
	only   []string
	seed   maphash.Seed
	before map[string]*snapshot
}

type snapshot struct {
	rows map[string][]uint32
	// window is set for a long table: it ends the query for its newest rows. With floor, those stay the same rows.
	window string
	floor  bool
}

// Watch reads the tables with these names, or with none all.
func (s Set) Watch(ctx context.Context, only []string) (*Watch, error) {
	w := &Watch{set: s, only: only, seed: maphash.MakeSeed(), before: map[string]*snapshot{}}
	return w, w.eachTable(ctx, func(r *reader, t *table, name string) error {
		before := &snapshot{rows: map[string][]uint32{}}
		w.before[name] = before
		if err := before.bound(r, t); err != nil || before.window == unwatched {
			return err
		}
		return w.eachRow(r, t, before, func(key string, hashes []uint32, _ []sql.RawBytes) { before.rows[key] = slices.Clone(hashes) })
	})
}

// eachTable names a table of a later database by its number too, if an earlier one has that name.
func (w *Watch) eachTable(ctx context.Context, visit func(r *reader, t *table, name string) error) error {
	owners := map[string]*database{}
	for _, d := range w.set {
		if err := d.read(ctx, func(r *reader) error {
			for _, t := range r.tables {
				name := t.name
				if owner, isTaken := owners[name]; isTaken && owner != d {
					name += "@" + strconv.Itoa(d.number)
				}
				owners[name] = d
				if w.only == nil || slices.Contains(w.only, name) {
					if err := visit(r, t, name); err != nil {
						return err
					}
				}
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// unwatched is the window of a long table whose newest rows cannot be told.
const unwatched = " LIMIT 0"

func (s *snapshot) bound(r *reader, t *table) error {
	isLong, from := false, " FROM "+r.quoted(t.name)
	err := r.each(fmt.Sprint("SELECT 1", from, " LIMIT 1 OFFSET ", MaxRows), 1, func([]sql.RawBytes) { isLong = true })
	switch at := t.serial(); {
	case err != nil || !isLong:
		return err
	case at >= 0:
		key := r.quoted(t.columns[at].Name)
		return r.each(fmt.Sprint("SELECT ", key, from, " ORDER BY ", key, " DESC LIMIT 1 OFFSET ", windowRows), 1,
			func(cells []sql.RawBytes) {
				floor, _ := strconv.ParseInt(string(cells[0]), 10, 64) // SQLite allows a text there, which counts as 0
				s.window, s.floor = fmt.Sprint(" WHERE ", key, " > ", floor, " ORDER BY ", key, " LIMIT ", MaxRows), true
			})
	case r.age != "" && (r.dialect != sqlite || r.each("SELECT rowid"+from+unwatched, 1, nil) == nil):
		s.window = fmt.Sprint(" ORDER BY ", r.age, " LIMIT ", windowRows)
	default:
		s.window = unwatched
	}
	return nil
}

func (w *Watch) eachRow(r *reader, t *table, s *snapshot, visit func(key string, hashes []uint32, cells []sql.RawBytes)) error {
	hashes, repeats := make([]uint32, len(t.columns)), map[string]int{}
	hasKey := slices.ContainsFunc(t.columns, func(c model.Column) bool { return c.Key })
	var key []byte
	return r.each(r.selected(t)+s.window, len(t.columns), func(cells []sql.RawBytes) {
		key = key[:0]
		for i, cell := range cells {
			hashes[i] = 0
			if len(cell) > 0 {
				hashes[i] = uint32(maphash.Bytes(w.seed, cell)) | 1
			}
			if t.columns[i].Key {
				key = append(append(key, textOf(cell)...), 0)
			}
		}
		if !hasKey { // equal rows are told apart by their number
			key = fmt.Append(key, hashes)
			repeats[string(key)]++
			key = fmt.Append(key, repeats[string(key)])
		}
		visit(string(key), hashes, cells)
	})
}

func textOf(cell []byte) string {
	if !utf8.Valid(cell) {
		return hex.EncodeToString(cell[:min(len(cell), 64)])
	}
	return string(cell[:min(len(cell), maxCell)])
}

// Changes reads the tables again, and lists the rows that differ. With all, it also gives those that do not.
func (w *Watch) Changes(ctx context.Context, all bool) (map[string]*model.Table, error) {
	tables := map[string]*model.Table{}
	return tables, w.eachTable(ctx, func(r *reader, t *table, name string) error {
		before, now := w.before[name], &model.Table{Name: name, Columns: t.columns}
		if before == nil {
			before = &snapshot{}
		}
		tables[name], now.Long, now.Unwatched = now, before.window != "", before.window == unwatched
		seen := make(map[string]bool, len(before.rows))
		err := w.eachRow(r, t, before, func(key string, hashes []uint32, cells []sql.RawBytes) {
			was, existed := before.rows[key]
			seen[key] = true
			if all || !slices.Equal(was, hashes) {
				now.Rows = append(now.Rows, rowOf(key, cells, hashes, was, existed))
			}
		})
		for _, key := range slices.Sorted(maps.Keys(before.rows)) {
			if !seen[key] && (before.window == "" || before.floor) {
				now.Rows = append(now.Rows, removed(key, t))
			}
		}
		return err
	})
}

func rowOf(key string, cells []sql.RawBytes, hashes, was []uint32, existed bool) model.Row {
	row := model.Row{Key: key, Fate: model.Gains, Cells: make([]model.Cell, len(cells))}
	if existed {
		row.Fate = model.Stays
	}
	for i, cell := range cells {
		isKnown := len(was) == len(hashes)
		row.Cells[i] = model.Cell{Text: textOf(cell), Changed: !isKnown || was[i] != hashes[i], WasEmpty: !isKnown || was[i] == 0}
		if existed && row.Cells[i].Changed {
			row.Fate = model.Changes
		}
	}
	return row
}

// removed is a row of which only the key is known.
func removed(key string, t *table) model.Row {
	row, parts := model.Row{Key: key, Fate: model.Loses, Cells: make([]model.Cell, len(t.columns))}, strings.Split(key, "\x00")
	for i, column := range t.columns {
		if column.Key && len(parts) > 1 {
			row.Cells[i], parts = model.Cell{Text: parts[0], Changed: true}, parts[1:]
		}
	}
	return row
}
