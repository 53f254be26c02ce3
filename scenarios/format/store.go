package format

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

// Store is a project's folder: scenarios to be committed, and secrets, drafts and runs that are not.
type Store struct{ Dir string }

// Draft is the name of the recording under way.
const Draft = "draft"

// maxNameBytes leaves room for an extension and a temporary file's number in the 255 that file systems allow.
const maxNameBytes = 240

const gitignore = "# Only scenarios/ is meant to be committed.\n/secrets.env*\n/drafts/\n/runs/\n/*.lock\n"

var (
	nameForm    = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._()-]*$`)
	deviceName  = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com[1-9¹²³]|lpt[1-9¹²³]) *(\.|$)`)
	journalForm = regexp.MustCompile(`^draft-[0-9a-f]{8}$`)
)

// ErrExists is the failure of saving over a file unasked.
var ErrExists = errors.New("already exists")

// CheckName says why a name cannot be a saved scenario's, if it cannot.
func CheckName(name string) error {
	endsOddly := strings.HasSuffix(name, ".") || strings.HasSuffix(name, " ") // Windows drops those
	switch {
	case name == Draft || IsJournal(name):
		return fmt.Errorf("the name %q is kept for a recording that is not saved yet: choose another", name)
	case utf8.RuneCountInString(name) > 100 || !nameForm.MatchString(name) || endsOddly || !filepath.IsLocal(name):
		return fmt.Errorf("%.120q is not a scenario name: use up to 100 letters, digits, spaces, dots, dashes and underscores", name)
	case len(name) > maxNameBytes:
		return fmt.Errorf("the name %q is too long for a file: it takes %d bytes in UTF-8, and the limit is %d",
			name, len(name), maxNameBytes)
	}
	return nil
}

// CheckPortable says why a new scenario of this name could not be checked out on every system, if it could not.
func CheckPortable(name string) error {
	if deviceName.MatchString(name) {
		return fmt.Errorf("the name %q is a device's on Windows, where its file could not be checked out: choose another", name)
	}
	return nil
}

// IsJournal reports whether a name is that of a draft which a server left.
func IsJournal(name string) bool { return journalForm.MatchString(name) }

// Confine returns the real path of a file under root, which need not exist yet. It refuses one that
// leads outside, also through a symbolic link.
func Confine(root, path string) (string, error) {
	realRoot, err := resolve(root)
	if err != nil {
		return "", err
	}
	full := path
	if !filepath.IsAbs(path) {
		full = filepath.Join(realRoot, path)
	}
	real, err := resolve(full)
	if err != nil {
		return "", err
	}
	if inner, err := filepath.Rel(realRoot, real); err != nil || !filepath.IsLocal(inner) {
		return "", fmt.Errorf("%s leads outside %s", path, root)
	}
	return real, nil
}

// resolve follows the links in the part of a path that exists.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		parent, err := resolve(filepath.Dir(path))
		return filepath.Join(parent, filepath.Base(path)), err
	}
	return filepath.EvalSymlinks(path)
}

// WriteFile replaces a file whole or not at all, and makes its folder.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = atomic.WriteFile(path, bytes.NewReader(data))
	}
	if err == nil {
		err = os.Chmod(path, mode)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// WriteScratch is WriteFile for a draft or a run's evidence, which a reply is waiting for. It outlasts a kill, and does not
// wait for the disk, which may take a second when that is busy.
func WriteScratch(path string, data []byte) error {
	staged := path + "." + rand.Text() + ".tmp"
	err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(staged, data, 0o644))
	if err == nil {
		err = atomic.ReplaceFile(staged, path)
	}
	if err != nil {
		_ = os.Remove(staged) // it may never have been made
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// Path returns the real path of something in the store, for writing. It makes sure of the .gitignore first.
func (s Store) Path(parts ...string) (string, error) {
	ignore := filepath.Join(s.Dir, ".gitignore")
	if _, err := os.Lstat(ignore); err != nil {
		if err := WriteFile(ignore, []byte(gitignore), 0o644); err != nil {
			return "", err
		}
	}
	return Confine(s.Dir, filepath.Join(parts...))
}

// Locked runs change while no other server changes that part of the store: "scenarios" or "secrets".
// The lock of the secrets may be taken inside that of the scenarios, never the other way round.
func (s Store) Locked(part string, change func() error) error {
	path, err := s.Path(part + ".lock")
	if err != nil {
		return err
	}
	lock := flock.New(path)
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("locking %s: %w", s.Dir, err)
	}
	defer lock.Close()
	return change()
}

func fileOf(name string) string {
	if IsJournal(name) {
		return filepath.Join("drafts", name+".json")
	}
	return filepath.Join("scenarios", name+".json")
}

// File is where a scenario or a journal is, as a user would name it.
func (s Store) File(name string) string { return filepath.Join(s.Dir, fileOf(name)) }

// Names lists the saved scenarios.
func (s Store) Names() ([]string, error) { return s.list("scenarios") }

func (s Store) list(folder string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(s.Dir, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// Load reads a scenario, or the journal of a draft.
func (s Store) Load(name string) (*Scenario, error) {
	if err := CheckName(name); err != nil && !IsJournal(name) {
		return nil, err
	}
	if _, err := Confine(s.Dir, fileOf(name)); err != nil {
		return nil, err
	}
	data, err := ReadText(s.File(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.unknown(name)
	}
	if err != nil {
		return nil, err
	}
	scenario, err := Decode(data)
	if _, isNewer := errors.AsType[tooNew](err); isNewer {
		return nil, fmt.Errorf("%s: %w", s.File(name), err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w; mend the file, or restore it from version control", s.File(name), err)
	}
	return scenario, nil
}

func (s Store) unknown(name string) error {
	names, _ := s.Names() // they are only a hint
	if len(names) == 0 {
		return fmt.Errorf("there is no scenario %q, nor any other in %s: record one and save it with save_scenario", name, s.Dir)
	}
	slices.SortStableFunc(names, func(a, b string) int {
		return levenshtein.ComputeDistance(a, name) - levenshtein.ComputeDistance(b, name)
	})
	return fmt.Errorf("there is no scenario %q; the nearest names are %q", name, names[:min(len(names), 3)])
}

// Vacant fails with ErrExists if a scenario has this name.
func (s Store) Vacant(name string) error {
	if _, err := os.Lstat(s.File(name)); err == nil {
		return fmt.Errorf("the scenario %q %w", name, ErrExists)
	}
	return nil
}

// Write stores a scenario or a journal. One that would not load again is refused.
func (s Store) Write(name string, scenario *Scenario) error {
	data, err := scenario.Encode()
	if err != nil {
		return err
	}
	if !IsJournal(name) {
		if _, err := Decode(data); err != nil {
			return fmt.Errorf("%q would not be a valid scenario: %w", name, err)
		}
	}
	path, err := s.Path(fileOf(name))
	if err != nil {
		return err
	}
	if IsJournal(name) {
		return WriteScratch(path, data)
	}
	// It is written where version control does not look, so that a kill leaves nothing among the scenarios.
	staged, err := s.Path("drafts", rand.Text()+".tmp")
	if err == nil {
		defer os.Remove(staged)
		err = cmp.Or(WriteFile(staged, data, 0o644), os.MkdirAll(filepath.Dir(path), 0o755))
	}
	if err != nil || atomic.ReplaceFile(staged, path) != nil { // the two folders may be on different volumes
		return WriteFile(path, data, 0o644)
	}
	return nil
}

// Delete removes a scenario or a journal.
func (s Store) Delete(name string) error {
	folder, err := Confine(s.Dir, filepath.Dir(fileOf(name)))
	if err != nil {
		return err
	}
	return os.Remove(filepath.Join(folder, name+".json"))
}
