// Package database reads rows from SQLite, PostgreSQL and MySQL, and tells how they have changed. Nothing else knows SQL.
package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Set is the databases of the app under test. Each reading connects anew, since a reset may have replaced one.
type Set []*database

type database struct {
	*dialect
	address *url.URL
	number  int
}

// Parse takes addresses as an app's own DATABASE_URL is written. No error of this package quotes one.
func Parse(addresses []string) (set Set, err error) {
	for i, text := range addresses {
		scheme, path, _ := strings.Cut(text, ":")
		kind, _, _ := strings.Cut(strings.ToLower(scheme), "+") // as in postgresql+psycopg
		d := &database{dialect: dialects[kind], number: i + 1}
		if d.dialect == sqlite {
			path, _, _ = strings.Cut(path, "?")
			d.address = &url.URL{Path: path}
		} else {
			d.address, _ = url.Parse(text)
		}
		if d.dialect == nil || d.address == nil || d.address.Path == "" {
			return nil, errors.New("write sqlite:PATH, postgres://USER:PASSWORD@HOST/NAME or mysql://USER:PASSWORD@HOST/NAME")
		}
		set = append(set, d)
	}
	return set, nil
}

// Unreachable is the failure to read a database.
type Unreachable struct{ error }

// readLimit bounds one reading of one database.
const readLimit = 20 * time.Second

// read runs work in a transaction that only reads, with the tables that the role may select from.
func (d *database) read(ctx context.Context, work func(*reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	err := d.consistently(ctx, d.address, func() error {
		db, err := d.open(d.address)
		if err != nil {
			return err
		}
		defer db.Close()
		tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // nothing was written
		r := &reader{dialect: d.dialect, ctx: ctx, tx: tx}
		if err := r.catalogue(); err != nil {
			return err
		}
		return work(r)
	})
	if err != nil {
		return Unreachable{fmt.Errorf("--database %d (%s) cannot be read: %s", d.number, d.name, d.mask(err.Error()))}
	}
	return nil
}

// mask takes the parts of the address out of a driver's message.
func (d *database) mask(message string) string {
	a := d.address
	password, _ := a.User.Password()
	parts := []string{password, a.User.Username(), a.Host, a.Hostname(), a.Port(), strings.TrimLeft(a.Path, "/"), socketOf(a)}
	slices.SortFunc(parts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, part := range parts {
		if part != "" {
			message = strings.ReplaceAll(message, part, "…")
		}
	}
	return strings.Join(strings.Fields(message), " ")
}

// Count counts the rows of a table that have these values, where nil stands for NULL.
func (s Set) Count(ctx context.Context, name string, where map[string]*string) (count int, err error) {
	var known []string
	var fault error
	found := false
	for _, d := range s {
		if err := d.read(ctx, func(r *reader) error {
			for _, t := range r.tables {
				known = append(known, t.name)
				if strings.EqualFold(t.name, name) && !found {
					found = true
					count, fault = r.count(t, where)
				}
			}
			return nil
		}); err != nil {
			return 0, err
		}
	}
	if !found {
		return 0, fmt.Errorf("there is no table %q, only %.300s", name, strings.Join(known, ", "))
	}
	return count, fault
}
