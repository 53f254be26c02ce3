package scenarios

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/record"
	"edgepilot/scenarios/internal/report"
)

// Edit is one change to a scenario. ID names a step or an assertion.
type Edit struct {
	// Op is remove, move, set, insert, retarget, relax, accept, rename or delete.
	Op     string
	ID     string
	Before string
	Field  string
	Value  json.RawMessage
	// Actions are what insert adds.
	Actions []Action
	Target  string
	To      string
}

// editing is a scenario's copy under change. Nothing is stored unless every edit succeeds.
type editing struct {
	*format.Scenario
	w       *Workbench
	name    string
	rename  string
	deleted bool
	relaxed []record.Relaxed
	done    []string
}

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
	e := &editing{w: w, name: name}
	change := func() error {
		// A file that cannot be read can still be deleted.
		needsFile := func() bool {
			return len(edits) > 1 || edits[0].Op != "delete" || format.CheckName(name) != nil || w.store.Vacant(name) == nil
		}
		if e.Scenario, err = w.load(name); err != nil && needsFile() {
			return err
		}
		for i, edit := range edits {
			if err := e.apply(ctx, edit); err != nil {
				return fmt.Errorf("edits[%d], %s: %w. Nothing was changed", i, edit.Op, err)
			}
		}
		return e.store(ctx)
	}
	if name == format.Draft {
		err = change()
	} else {
		err = w.store.Locked("scenarios", change)
	}
	return e.done, err
}

func (e *editing) did(format string, args ...any) {
	e.done = append(e.done, fmt.Sprintf(format, args...))
}

func (e *editing) apply(ctx context.Context, edit Edit) error {
	if e.deleted {
		return errors.New("the scenario is deleted by an earlier edit")
	}
	switch edit.Op {
	case "remove":
		return e.remove(edit.ID)
	case "move":
		return e.move(edit.ID, edit.Before)
	case "set":
		return e.set(edit)
	case "insert":
		return e.insert(ctx, edit)
	case "retarget":
		return e.retarget(ctx, edit)
	case "relax":
		at := e.AssertionIndex(edit.ID)
		if at < 0 {
			return e.unknown(edit.ID, "assertion")
		}
		relaxed := record.Relaxed{ID: edit.ID, Field: edit.Field}
		if !oracle.Relax(&e.Assertions[at], edit.Field) {
			return fmt.Errorf("%s checks no field %q; it is: %s", edit.ID, edit.Field, e.Assertions[at].Description)
		}
		e.relaxed = append(e.relaxed, relaxed)
		e.did("%s is now: %s", edit.ID, e.Assertions[at].Description)
	case "accept":
		return e.accept(edit.ID)
	case "rename":
		e.rename = edit.To
		return cmp.Or(format.CheckName(edit.To), format.CheckPortable(edit.To))
	case "delete":
		if edit.ID != "" {
			return fmt.Errorf("delete removes the whole scenario, and takes no id: to drop %s, use remove", edit.ID)
		}
		e.deleted = true
	default:
		return errors.New("op is one of remove, move, set, insert, retarget, relax, accept, rename, delete")
	}
	return nil
}

func (e *editing) unknown(id, kind string) error {
	return fmt.Errorf("%q has no %s %q: scenarios lists the ids", e.name, kind, id)
}

func (e *editing) remove(id string) error {
	switch {
	case e.AssertionIndex(id) >= 0:
		e.RemoveAssertion(id, true)
		e.did("removed %s", id)
	case e.StepIndex(id) < 0:
		return e.unknown(id, "step or assertion")
	case len(e.Steps) == 1 && e.name != format.Draft:
		return errors.New("it is the only step: use delete")
	default:
		e.did("removed %s", strings.Join(append([]string{id}, e.RemoveStep(id)...), " with "))
	}
	return nil
}

// place returns the index that a step has before another, or at the end without one.
func (e *editing) place(before string) (int, error) {
	if before == "" || before == "end" {
		return len(e.Steps), nil
	}
	if at := e.StepIndex(before); at >= 0 {
		return at, nil
	}
	return 0, e.unknown(before, "step")
}

func (e *editing) move(id, before string) error {
	from := e.StepIndex(id)
	if from < 0 {
		return e.unknown(id, "step")
	}
	if id == before {
		return errors.New("a step cannot go before itself")
	}
	step := e.Steps[from]
	e.Steps = slices.Delete(e.Steps, from, from+1)
	to, err := e.place(before)
	if err != nil {
		return err
	}
	e.Steps = slices.Insert(e.Steps, to, step)
	for i := range e.Assertions {
		if a := &e.Assertions[i]; e.StepIndex(a.Deadline) < e.StepIndex(a.Earliest) {
			a.Deadline = a.Earliest
		}
	}
	e.did("moved %s before %s", id, cmp.Or(before, "the end"))
	return nil
}

func (e *editing) insert(ctx context.Context, edit Edit) error {
	at, err := e.place(edit.Before)
	if err != nil {
		return err
	}
	for _, action := range edit.Actions {
		if action.Step.Action == format.Tabs && action.Step.TabAction != "new" {
			if action.Step.Tab, err = e.tabName(action.TabIndex); err != nil {
				return err
			}
		}
		step, err := e.w.recorder.Harden(ctx, action.forRecorder(), e.Origins)
		if err != nil {
			return err
		}
		step.ID = e.NextStepID()
		e.LastIDs.Step++
		e.Steps = slices.Insert(e.Steps, at, step)
		e.did("inserted %s %s", step.ID, step.Description)
		at++
	}
	return nil
}

// tabName names the tab that has an index if none has been closed.
func (e *editing) tabName(index *int) (string, error) {
	names := []string{format.MainTab}
	for _, step := range e.Steps {
		if step.Outcome.Opens > 0 {
			names = append(names, step.ID)
		}
	}
	if index == nil || *index < 0 || *index >= len(names) {
		return "", fmt.Errorf("give the tab's index, from 0 to %d", len(names)-1)
	}
	return names[*index], nil
}

func (e *editing) retarget(ctx context.Context, edit Edit) error {
	at := e.StepIndex(edit.ID)
	if at < 0 {
		return e.unknown(edit.ID, "step")
	}
	step := &e.Steps[at]
	if (step.Target == nil && step.Query == "") || edit.Target+edit.To == "" {
		return fmt.Errorf("it needs a target, and a step that has one; %s is: %s", step.ID, step.Description)
	}
	probe := record.Action{Step: step.Clone(), Targets: []string{cmp.Or(edit.Target, edit.To)}, To: cmp.Or(edit.To, edit.Target)}
	probe.Step.Target, probe.Step.Query = nil, ""
	if step.Action != format.Drag {
		probe.To = ""
	}
	recorder := e.w.recorder
	if e.w.kept != nil && e.name != format.Draft {
		// The page shows that run's values, which must be saved as their variables.
		own := recorder.Scope
		recorder.Scope = e.w.kept.Scope()
		defer func() { recorder.Scope = own }()
	}
	hardened, err := recorder.Harden(ctx, probe, e.Origins)
	if err != nil {
		return err
	}
	if edit.Target != "" {
		step.Target, step.Query, step.Listener = hardened.Target, hardened.Query, ""
	}
	if edit.To != "" && step.Action == format.Drag {
		step.To = hardened.To
	}
	step.Describe()
	e.did("%s is now: %s", step.ID, step.Description)
	return nil
}

// store commits the edits.
func (e *editing) store(ctx context.Context) error {
	w := e.w
	if e.name == format.Draft {
		return e.storeDraft(ctx)
	}
	if e.deleted || e.rename != "" {
		names, _ := w.store.Names() // one that cannot be read needs nothing
		for _, other := range names {
			if scenario, err := w.store.Load(other); err == nil && slices.Contains(scenario.Setups(), e.name) && other != e.name {
				e.did("warning: %q still has the setup %q; change that with set", other, e.name)
			}
		}
	}
	name := cmp.Or(e.rename, e.name)
	if !e.deleted {
		if err := cmp.Or(w.checkSetup(name, e.Scenario), w.keepRows(e.Scenario)); err != nil {
			return err
		}
		if err := w.store.Vacant(name); name != e.name && err != nil {
			return fmt.Errorf("%w. Nothing was changed", err)
		}
		if err := errors.Join(w.vault.Flush(), w.store.Write(name, e.Scenario)); err != nil || name == e.name {
			return err
		}
		e.did("renamed to %s", w.store.File(name))
	} else {
		name = ""
		e.did("deleted %s", w.store.File(e.name))
	}
	report.MoveRuns(w.store, e.name, name)
	return w.store.Delete(e.name)
}

func (e *editing) storeDraft(ctx context.Context) error {
	w := e.w
	if e.deleted {
		w.emptyDraft()
		e.did("the draft is empty, and the page is as it was")
		return nil
	}
	if e.rename != "" {
		if err := w.checkVacant(e.rename, false); err != nil {
			return err
		}
	}
	if err := w.recorder.Adopt(e.Scenario, e.relaxed); err != nil {
		e.did("warning: %s", err)
	}
	if e.rename == "" {
		return nil
	}
	saved, err := w.saveDraft(ctx, Save{Name: e.rename})
	e.did("%s", saved)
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
