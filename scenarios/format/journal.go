package format

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"edgepilot/oracle/model"
)

// maxLeftDrafts is how many unsaved drafts are kept for rescue. The oldest go first.
const maxLeftDrafts = 20

// Journal keeps one draft on disk, so that a crash loses nothing. Its lock shows that its server is alive.
type Journal struct {
	// Name is what the draft is listed as, once it has been left.
	Name string

	store Store
	lock  *flock.Flock
	// steps and assertions are the start of a long draft, as JSON with a comma after each.
	steps, assertions []byte
}

// NewJournal makes no file until its first Write.
func (s Store) NewJournal() *Journal {
	id := make([]byte, 4)
	_, _ = rand.Read(id) // it never fails
	return &Journal{Name: "draft-" + hex.EncodeToString(id), store: s}
}

func (s Store) lockFile(journal string) string {
	return filepath.Join(s.Dir, "drafts", journal+".lock")
}

// Write replaces the journal's content.
func (j *Journal) Write(draft *Scenario) error {
	j.steps, j.assertions = nil, nil
	if j.lock == nil {
		folder, err := j.store.Path("drafts")
		if err != nil {
			return err
		}
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		lock := flock.New(j.store.lockFile(j.Name))
		if err := lock.Lock(); err != nil {
			return err
		}
		j.lock = lock
		left := j.store.LeftDrafts()
		for _, old := range left[min(len(left), maxLeftDrafts):] {
			_ = j.store.Delete(old) // another server may have been quicker
		}
	}
	return j.store.Write(j.Name, draft)
}

// Settle adds to the start of a long draft, which WriteRest then need not encode again.
func (j *Journal) Settle(steps []Step, assertions []model.Assertion) {
	j.steps, j.assertions = appendEach(j.steps, steps), appendEach(j.assertions, assertions)
}

func appendEach[T any](encoded []byte, items []T) []byte {
	for _, item := range items {
		data, _ := json.Marshal(item) // plain data always encodes
		encoded = append(append(encoded, data...), ',')
	}
	return encoded
}

// Settled is the text of that start.
func (j *Journal) Settled() string { return string(j.steps) }

// WriteRest replaces the journal's content by what has been settled, and after that a draft's steps and assertions.
func (j *Journal) WriteRest(rest Scenario) error {
	steps, assertions := appendEach(slices.Clip(j.steps), rest.Steps), appendEach(slices.Clip(j.assertions), rest.Assertions)
	rest.Version, rest.Steps, rest.Assertions = Version, nil, nil
	head, err := json.Marshal(rest)
	if err != nil {
		return err
	}
	list := func(items []byte) []byte {
		return slices.Concat([]byte("["), bytes.TrimSuffix(items, []byte(",")), []byte("]"))
	}
	before, after, _ := bytes.Cut(head, []byte(`"steps":null`))
	whole := slices.Concat(before, []byte(`"steps":`), list(steps), []byte(`,"assertions":`), list(assertions), after)
	return WriteScratch(j.store.File(j.Name), whole)
}

// Leave gives the draft up for rescue. It reports whether there is a file.
func (j *Journal) Leave() bool {
	if j.lock == nil {
		return false
	}
	_ = j.lock.Close()
	_ = os.Remove(j.lock.Path())
	j.lock = nil
	return true
}

// Discard removes the journal, once its draft is saved.
func (j *Journal) Discard() {
	if j.lock != nil {
		_ = j.store.Delete(j.Name) // at worst it is offered for rescue
		j.Leave()
	}
}

// LeftDrafts lists the drafts that no live server is writing, newest first.
func (s Store) LeftDrafts() []string {
	names, _ := s.list("drafts") // an unreadable folder has none to offer
	changed := map[string]time.Time{}
	names = slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Stat(s.File(name))
		if err != nil || !IsJournal(name) {
			return true
		}
		changed[name] = info.ModTime()
		lock := flock.New(s.lockFile(name), flock.SetFlag(os.O_RDWR))
		free, err := lock.TryLock()
		if free {
			_ = lock.Close()
			_ = os.Remove(lock.Path())
		}
		return err == nil && !free
	})
	slices.SortFunc(names, func(a, b string) int { return changed[b].Compare(changed[a]) })
	return names
}
