package shop

import (
	"database/sql"

	_ "modernc.org/sqlite" // the driver "sqlite"
)

// KeepLedger has the shop also store its orders in a new SQLite file, after so many old ones.
func (s *Shop) KeepLedger(path string, old int) (err error) {
	s.ledger, err = sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	_, err = s.ledger.Exec(`CREATE TABLE orders (id integer PRIMARY KEY, guest text, therapist text, day date, cents integer);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO orders SELECT i, 'Guest ' || i, 'Noor', '2020-01-05', 7900 FROM n`, old)
	return err
}

func (s *Shop) book(guest, therapist, day string, price int) error {
	if s.ledger == nil {
		return nil
	}
	cents := price * 100
	if s.mode == Overcharging {
		cents *= 10
	}
	_, err := s.ledger.Exec("INSERT INTO orders (guest, therapist, day, cents) VALUES (?, ?, ?, ?)", guest, therapist, day, cents)
	return err
}
