package format

import (
	"crypto/rand"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// maxLeftDrafts is how many unsaved drafts are kept for rescue. The oldest go first.
const maxLeftDrafts = 20

// Journal keeps one draft on disk, so that a crash loses nothing. Its lock shows that its server is alive.
type Journal struct {
	// Name is what the draft is listed as, once it has been left.
	Name string

	store Store
	lock  *flock.Flock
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
