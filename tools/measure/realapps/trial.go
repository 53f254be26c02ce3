package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// storeLimit is how long an app may take to show a write.
const storeLimit = 15 * time.Second

// trial takes one app through recording and every replay.
type trial struct {
	*host
	transcript *os.File
	replayer   *process
	row        row
}

func try(ctx context.Context, a *app) row {
	t := &trial{row: row{app: a}}
	if err := t.run(ctx); err != nil {
		log.Printf("%s: %v", a.name, err)
		t.row.cells = append(t.row.cells, cell{column: "Stopped", text: firstLine(err.Error()), wrong: true})
	}
	return t.row
}

func (t *trial) run(ctx context.Context) (err error) {
	t.host, err = newHost(t.row.app)
	if err != nil {
		return err
	}
	defer t.close()
	t.transcript, err = os.Create(filepath.Join(t.work, "calls.log"))
	if err != nil {
		return err
	}
	defer t.transcript.Close()
	if err := t.start(ctx, t.app.Releases[0], ""); err != nil {
		return err
	}
	if err := t.record(ctx); err != nil {
		return fmt.Errorf("not recorded: %w", err)
	}
	// A second process, so that only the saved file passes from recording to replay.
	t.replayer, err = connect(ctx, t.work, t.proxy.URL, t.transcript)
	if err != nil {
		return err
	}
	defer t.replayer.Close()
	return errors.Join(t.onUsedDatabase(ctx), t.onFreshStarts(ctx))
}

func (t *trial) record(ctx context.Context) error {
	recorder, err := connect(ctx, t.work, t.proxy.URL, t.transcript)
	if err != nil {
		return err
	}
	defer recorder.Close()
	before, err := t.effects(ctx)
	if err != nil {
		return err
	}
	for _, s := range t.app.Flow {
		if err := recorder.perform(ctx, t.proxy.URL, []step{s}); err != nil {
			return err
		}
		time.Sleep(time.Duration(t.app.Pause) * time.Second)
	}
	if stored, err := t.storedSince(ctx, before, true); err != nil || stored != 1 {
		return errors.Join(fmt.Errorf("the app stored %d records", stored), err)
	}
	recorder.call(ctx, "network", nil) // evidence, for the transcript
	return recorder.perform(ctx, "", []step{{"save_scenario", map[string]any{"name": t.app.name, "verify": false}}})
}

func (t *trial) onUsedDatabase(ctx context.Context) error {
	const column = "Never reset"
	passed, wanted, how := 0, passes, ""
	if t.app.Drift != "" {
		wanted, how = want{verdicts: []string{"HEALED"}, says: t.app.Drift}, ", healed"
	}
	for range *runs {
		c, err := t.replay(ctx, column, healthy, wanted)
		if err != nil {
			return err
		}
		if !c.wrong {
			passed++
		}
	}
	t.row.cells = append(t.row.cells, cell{column, fmt.Sprintf("%d of %d%s", passed, *runs, how), passed < *runs})
	if t.app.Write == nil {
		return nil
	}
	// Refusing comes last, since it can leave a draft behind that changes the next run.
	return errors.Join(t.add(t.replay(ctx, "Write lost", lost, fails)), t.add(t.replay(ctx, "Write refused", refused, fails)))
}

func (t *trial) onFreshStarts(ctx context.Context) error {
	after := func(r release, change, column string, w want) error {
		if err := t.start(ctx, r, change); err != nil {
			return err
		}
		return t.add(t.replay(ctx, column, healthy, w))
	}
	errs := []error{after(t.app.Releases[0], "", "Fresh database", passes)}
	wanted := holds
	if t.app.Alarm != "" {
		wanted = want{verdicts: []string{"FAIL"}, says: t.app.Alarm, isFalseAlarm: true}
	}
	for _, later := range t.app.Releases[1:] {
		errs = append(errs, after(later, "", "Later release", wanted))
	}
	for _, c := range t.app.Changes {
		errs = append(errs, after(t.app.Releases[0], c.Name, c.Name, want{verdicts: []string{c.Want}, says: c.Says}))
	}
	return errors.Join(errs...)
}

func (t *trial) add(c cell, err error) error {
	if err == nil {
		t.row.cells = append(t.row.cells, c)
	}
	return err
}

func (t *trial) replay(ctx context.Context, column string, f fault, w want) (cell, error) {
	before, err := t.effects(ctx)
	if err != nil {
		return cell{}, err
	}
	fmt.Fprintf(t.transcript, "# %s\n", column)
	t.proxy.set(f)
	reply, _ := t.replayer.call(ctx, "replay", map[string]any{"name": t.app.name})
	broken := t.proxy.set(healthy)
	stored, err := t.storedSince(ctx, before, green(verdictOf(reply)) && w.green())
	if err != nil {
		return cell{}, err
	}
	c := cell{column: column}
	c.text, c.wrong = w.judge(reply, stored, f != healthy && broken == 0)
	log.Printf("%s, %s: %s", t.app.name, column, c.text)
	if c.wrong {
		log.Println("    " + strings.ReplaceAll(reply, "\n", "\n    "))
	}
	return c, nil
}

// storedSince counts the app's new records. If one is due, it waits for it.
func (t *trial) storedSince(ctx context.Context, before int, due bool) (int, error) {
	if due {
		_ = poll(ctx, storeLimit, func(ctx context.Context) error { // the count below tells how it ended
			if now, err := t.effects(ctx); err != nil || now > before {
				return err
			}
			return errors.New("nothing new")
		})
	}
	now, err := t.effects(ctx)
	return now - before, err
}
