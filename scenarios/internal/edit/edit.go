// Package edit changes a copy of a scenario, and says how. It stores nothing.
package edit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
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
	Actions []record.Action
	Target  string
	To      string
}

// Live is what some edits need of the workbench.
type Live interface {
	// Harden makes a step of an action, from the elements of the live page.
	Harden(context.Context, record.Action, []model.Origin) (format.Step, error)
	// Rebind makes a step that was written by hand portable and free of secrets.
	Rebind(step *format.Step, origins []model.Origin, isSecret bool)
	Redact(string) string
	LastRun(name string) (*report.Result, error)
}

// Editor is a scenario's copy under change.
type Editor struct {
	*format.Scenario
	Name string
	Live Live

	// Rename, Deleted and Relaxed are what the edits ask of whoever stores it. Done says what they did.
	Rename  string
	Deleted bool
	Relaxed []record.Relaxed
	Done    []string
}

// Did adds a line to Done.
func (e *Editor) Did(format string, args ...any) {
	e.Done = append(e.Done, fmt.Sprintf(format, args...))
}

// Apply makes one edit.
func (e *Editor) Apply(ctx context.Context, edit Edit) error {
	if e.Deleted {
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
		e.Relaxed = append(e.Relaxed, relaxed)
		e.Did("%s is now: %s", edit.ID, e.Assertions[at].Description)
	case "accept":
		last, err := e.Live.LastRun(e.Name)
		if err != nil {
			return err
		}
		return e.accept(last, edit.ID)
	case "rename":
		e.Rename = edit.To
		return cmp.Or(format.CheckName(edit.To), format.CheckPortable(edit.To))
	case "delete":
		if edit.ID != "" {
			return fmt.Errorf("delete removes the whole scenario, and takes no id: to drop %s, use remove", edit.ID)
		}
		e.Deleted = true
	default:
		return errors.New("op is one of remove, move, set, insert, retarget, relax, accept, rename, delete")
	}
	return nil
}

func (e *Editor) unknown(id, kind string) error {
	return fmt.Errorf("%q has no %s %q: scenarios lists the ids", e.Name, kind, id)
}

func (e *Editor) remove(id string) error {
	switch {
	case e.AssertionIndex(id) >= 0:
		e.RemoveAssertion(id, true)
		e.Did("removed %s", id)
	case e.StepIndex(id) < 0:
		return e.unknown(id, "step or assertion")
	case len(e.Steps) == 1 && e.Name != format.Draft:
		return errors.New("it is the only step: use delete")
	default:
		e.Did("removed %s", strings.Join(append([]string{id}, e.RemoveStep(id)...), " with "))
	}
	return nil
}

// place returns the index that a step has before another, or at the end without one.
func (e *Editor) place(before string) (int, error) {
	if before == "" || before == "end" {
		return len(e.Steps), nil
	}
	if at := e.StepIndex(before); at >= 0 {
		return at, nil
	}
	return 0, e.unknown(before, "step")
}

func (e *Editor) move(id, before string) error {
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
	e.Did("moved %s before %s", id, cmp.Or(before, "the end"))
	return nil
}

func (e *Editor) insert(ctx context.Context, edit Edit) error {
	at, err := e.place(edit.Before)
	if err != nil {
		return err
	}
	for _, action := range edit.Actions {
		if action.Step.Action == format.Tabs && action.Step.TabAction != "new" {
			action.Step.Tab, err = e.tabName(action.TabIndex)
			if err != nil {
				return err
			}
		}
		step, err := e.Live.Harden(ctx, action, e.Origins)
		if err != nil {
			return err
		}
		step.ID = e.NextStepID()
		e.LastIDs.Step++
		e.Steps = slices.Insert(e.Steps, at, step)
		e.Did("inserted %s %s", step.ID, step.Description)
		at++
	}
	return nil
}

// tabName names the tab that has an index if none has been closed.
func (e *Editor) tabName(index *int) (string, error) {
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

func (e *Editor) retarget(ctx context.Context, edit Edit) error {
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
	hardened, err := e.Live.Harden(ctx, probe, e.Origins)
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
	e.Did("%s is now: %s", step.ID, step.Description)
	return nil
}
