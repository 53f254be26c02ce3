package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/edit"
	"edgepilot/scenarios/internal/record"
	"edgepilot/scenarios/internal/report"
)

// Edit is one change to a scenario.
type Edit = edit.Edit

// Edit changes a saved scenario, the draft or a draft that was left: all or nothing. It says what it did.
func (w *Workbench) Edit(ctx context.Context, name string, edits []Edit) ([]string, error) {
	if len(edits) == 0 {
		return nil, errors.New("edits is empty")
	}
	unlock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if name == wholeSuite {
		return w.acceptSuite(edits)
	}
	if name == format.Draft && w.human != nil {
		return nil, errPersonRecording
	}
	if format.IsJournal(name) && !slices.Contains(w.store.LeftDrafts(), name) {
		return nil, fmt.Errorf("no draft was left as %q; a server that is still running keeps its own", name)
	}
	e := w.editor(name, nil)
	change := func() error {
		// A file that cannot be read can still be deleted.
		needsFile := func() bool {
			return len(edits) > 1 || edits[0].Op != "delete" || format.CheckName(name) != nil || w.store.Vacant(name) == nil
		}
		e.Scenario, err = w.load(name)
		if err != nil && needsFile() {
			return err
		}
		for i, one := range edits {
			if err := e.Apply(ctx, one); err != nil {
				return fmt.Errorf("edits[%d], %s: %w. Nothing was changed", i, one.Op, err)
			}
		}
		return w.storeEdited(ctx, e)
	}
	if name == format.Draft {
		err = change()
	} else {
		err = w.store.Locked("scenarios", change)
	}
	return e.Done, err
}

// storeEdited commits the edits.
func (w *Workbench) storeEdited(ctx context.Context, e *edit.Editor) error {
	if e.Name == format.Draft {
		return w.storeDraft(ctx, e)
	}
	if e.Deleted || e.Rename != "" {
		names, _ := w.store.Names() // one that cannot be read needs nothing
		for _, other := range names {
			if scenario, err := w.store.Load(other); err == nil && slices.Contains(scenario.Setups(), e.Name) && other != e.Name {
				e.Did("warning: %q still has the setup %q; change that with set", other, e.Name)
			}
		}
	}
	name := cmp.Or(e.Rename, e.Name)
	if !e.Deleted {
		if err := cmp.Or(w.checkSetup(name, e.Scenario), w.keepRows(e.Scenario)); err != nil {
			return err
		}
		if err := w.store.Vacant(name); name != e.Name && err != nil {
			return fmt.Errorf("%w. Nothing was changed", err)
		}
		if err := errors.Join(w.vault.Flush(), w.store.Write(name, e.Scenario)); err != nil || name == e.Name {
			return err
		}
		e.Did("renamed to %s", w.store.File(name))
	} else {
		name = ""
		e.Did("deleted %s", w.store.File(e.Name))
	}
	report.MoveRuns(w.store, e.Name, name)
	return w.store.Delete(e.Name)
}

func (w *Workbench) storeDraft(ctx context.Context, e *edit.Editor) error {
	if e.Deleted {
		w.emptyDraft()
		e.Did("the draft is empty, and the page is as it was")
		return nil
	}
	if e.Rename != "" {
		if err := w.checkVacant(e.Rename, false); err != nil {
			return err
		}
	}
	if err := w.recorder.Adopt(e.Scenario, e.Relaxed); err != nil {
		e.Did("warning: %s", err)
	}
	if e.Rename == "" {
		return nil
	}
	saved, err := w.saveDraft(ctx, Save{Name: e.Rename})
	e.Did("%s", saved)
	return err
}

// emptyDraft gives the draft up for good, and leaves the page as it is.
func (w *Workbench) emptyDraft() {
	w.recorder.Saved()
	w.startDraft("", nil)
	if w.live != nil {
		w.recorder.Use(w.live)
	}
}

func (w *Workbench) editor(name string, scenario *format.Scenario) *edit.Editor {
	return &edit.Editor{Scenario: scenario, Name: name, Live: live{w, w.recorder, name}}
}

// live is the workbench as the edits of one scenario see it.
type live struct {
	*Workbench
	*record.Recorder
	name string
}

func (l live) LastRun(name string) (*report.Result, error) { return l.shownRun(name) }

func (l live) Harden(ctx context.Context, action record.Action, origins []model.Origin) (format.Step, error) {
	if l.kept != nil && l.name != format.Draft { // the page shows that run's values, which must be saved as their variables
		defer func(own *format.Scope) { l.Scope = own }(l.Scope)
		l.Scope = l.kept.Scope()
	}
	return l.Recorder.Harden(ctx, action, origins)
}
