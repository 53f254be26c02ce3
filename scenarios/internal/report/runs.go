package report

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"edgepilot/scenarios/format"
)

const (
	// keptRuns is how many runs of each scenario, and how many suites, stay on disk.
	keptRuns = 5
	// suiteFolder cannot be a scenario's name.
	suiteFolder = "_suite"
	resultFile  = "result.json"
	reportFile  = "report.html"
	verdictFile = "verdict"
)

// newFolder names a run's folder so that the newest sorts last, and prunes the oldest beside it.
func newFolder(store format.Store, name string, started time.Time, siblings int) (shown, real string, err error) {
	parent, err := store.Path("runs", name)
	if err != nil {
		return "", "", err
	}
	old := folders(parent)
	for _, folder := range old[:max(len(old)-keptRuns-siblings+1, 0)] {
		_ = os.RemoveAll(folder) // the next run tries again
	}
	base := started.UTC().Format("20060102-150405.000") + "-" + strings.ToLower(rand.Text()[:4])
	return filepath.Join(store.Dir, "runs", name, base), filepath.Join(parent, base), nil
}

// folders lists the runs in a folder, oldest first.
func folders(parent string) []string {
	entries, _ := os.ReadDir(parent) // no folder, no runs
	var found []string
	for _, entry := range entries {
		if entry.IsDir() {
			found = append(found, filepath.Join(parent, entry.Name()))
		}
	}
	return found
}

// Save writes the run's result, evidence and report, and sets Folder.
func (r *Result) Save(store format.Store) error {
	shown, folder, err := newFolder(store, r.Scenario, r.Started, r.Siblings)
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	page, err := HTML([]*Result{r})
	if err != nil {
		return err
	}
	// The result comes last: a folder that has one is complete.
	for _, file := range []struct {
		name string
		data []byte
	}{{"screenshot.png", r.Screenshot}, {"snapshot.txt", []byte(r.Snapshot)}, {reportFile, page}, {resultFile, data}} {
		if len(file.data) > 0 {
			if err := format.WriteScratch(filepath.Join(folder, file.name), file.data); err != nil {
				return err
			}
		}
	}
	r.Folder, r.Screenshot, r.Snapshot, r.Details = shown, nil, "", nil
	return nil
}

// SaveSuite writes one report for several runs, and returns its path.
func SaveSuite(store format.Store, results []*Result, started time.Time) (string, error) {
	shown, folder, err := newFolder(store, suiteFolder, started, 0)
	if err != nil {
		return "", err
	}
	page, err := HTML(results)
	if err != nil {
		return "", err
	}
	return filepath.Join(shown, reportFile), format.WriteScratch(filepath.Join(folder, reportFile), page)
}

// ErrNoRun is the failure of asking for the last run of a scenario that has none.
var ErrNoRun = errors.New("has not been run here")

// Last reads a scenario's latest result.
func Last(store format.Store, name string) (*Result, error) {
	for _, folder := range slices.Backward(folders(filepath.Join(store.Dir, "runs", name))) {
		if result, err := Read(folder); !errors.Is(err, os.ErrNotExist) {
			return result, err
		}
	}
	return nil, fmt.Errorf("%q %w", name, ErrNoRun)
}

// NoteVerdict keeps the worst verdict of a scenario's latest rows and repeats.
func NoteVerdict(store format.Store, worst *Result) {
	if path, err := store.Path("runs", worst.Scenario, verdictFile); err == nil && worst.Folder != "" {
		_ = format.WriteScratch(path, []byte(worst.Verdict)) // as with its evidence, the run stands without
	}
}

// LastVerdict returns that, or nothing for a scenario that has not been run here.
func LastVerdict(store format.Store, name string) Verdict {
	data, _ := os.ReadFile(filepath.Join(store.Dir, "runs", name, verdictFile))
	return Verdict(data)
}

// Read returns the result of the run in a folder.
func Read(folder string) (*Result, error) {
	result := &Result{Folder: folder}
	return result, format.ReadJSON(filepath.Join(folder, resultFile), result)
}

// MoveRuns follows a scenario's new name. With none, its runs are removed.
func MoveRuns(store format.Store, from, to string) {
	// Runs are evidence, not data: if they cannot follow, the scenario only has no last verdict.
	source, err := store.Path("runs", from)
	if err != nil {
		return
	}
	if destination, err := store.Path("runs", to); to != "" && err == nil && os.RemoveAll(destination) == nil {
		_ = os.Rename(source, destination)
	}
	_ = os.RemoveAll(source)
}
