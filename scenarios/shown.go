package scenarios

import (
	"errors"
	"fmt"
	"os"
	"time"

	"edgepilot/scenarios/internal/report"
)

// noteShown takes the results that this client is told of. Of a scenario's rows, the worst stands for it.
func (w *Workbench) noteShown(results ...*report.Result) {
	byName := map[string][]*report.Result{}
	for _, result := range results {
		byName[result.Scenario] = append(byName[result.Scenario], result)
	}
	for name, runs := range byName {
		if worst := report.Worst(runs); worst.Folder != "" {
			w.shown.Store(name, worst.Folder)
			report.NoteVerdict(w.store, worst)
		}
	}
}

// shownRun is the last run of a scenario that this client was told of. The folder's newest may be another terminal's,
// so that is only named, and taken if asked for again.
func (w *Workbench) shownRun(name string) (*report.Result, error) {
	if folder, known := w.shown.Load(name); known {
		if result, err := report.Read(folder.(string)); !errors.Is(err, os.ErrNotExist) {
			return result, err
		}
	}
	newest, err := report.Last(w.store, name)
	if err != nil {
		return nil, err
	}
	w.shown.Store(name, newest.Folder)
	return nil, fmt.Errorf("you have not been shown a run of it. The newest, of %s, is:\n%s\nTo accept that one, make this call again",
		newest.Started.Format(time.DateTime), newest.Text())
}
