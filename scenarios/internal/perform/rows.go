package perform

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// ErrNoDatabase is the failure of a check of rows where there are none to read.
var ErrNoDatabase = errors.New("expect row needs the app's database: start the server with --database")

func (c *check) observeRows(ctx context.Context) (verdict, error) {
	if len(c.Databases) == 0 {
		return verdict{}, ErrNoDatabase
	}
	if time.Since(c.lastRead) < rereadAfter {
		return c.last, nil
	}
	count, err := c.Databases.Count(ctx, c.step.Check.Table, c.step.Check.Where)
	c.last = verdict{holds: count > 0, seen: fmt.Sprintf("%s has %d such rows", c.step.Check.Table, count), value: strconv.Itoa(count)}
	c.lastRead = time.Now()
	if err == nil && c.step.Value != nil {
		c.last.holds, err = CountHolds(c.step.Text(), count)
	}
	return c.last, err
}
