// Package replay runs a scenario: its steps and their outcomes, the verdict and the evidence.
package replay

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/database"
	"edgepilot/scenarios/internal/secret"
)

// Options say how to run.
type Options struct {
	Store   format.Store
	Vault   *secret.Vault
	BaseURL string
	// Vars are the run's variables. "origin.NAME" points that origin elsewhere.
	Vars    map[string]string
	Heal    bool
	Timeout time.Duration
	// Upload returns the real path of a file that may be uploaded.
	Upload func(string) (string, error)
	// Learn makes a value that differs from the recording a lesson, not a failure: the run is its second recording.
	Learn bool
	// Verifies is set where the run follows saving, and so need not say that it learned nothing.
	Verifies bool
	// NoReadBack leaves out the assertions that ask a read again.
	NoReadBack bool
	Databases  database.Set
	// InCompany is set where other runs write to them meanwhile.
	InCompany bool
	// Keep is set when a failed run's page stays live, so that its candidates get refs.
	Keep bool
	// OnPage, if set, is called after each step that may have shown new controls.
	OnPage func()
	// Progress, if set, is told each step before it is done.
	Progress func(step *format.Step)
}

// Part is a scenario with its name.
type Part struct {
	Name string
	*format.Scenario
}

// Chain loads a scenario, preceded by its setup scenarios.
func Chain(store format.Store, name string) ([]Part, error) {
	var parts []Part
	var names []string
	for name != "" {
		if names = append(names, name); slices.Contains(names[:len(names)-1], name) {
			return nil, fmt.Errorf("its setups form a cycle: %s", strings.Join(names, " needs "))
		}
		scenario, err := store.Load(name)
		if err != nil && len(parts) > 0 {
			err = fmt.Errorf("the setup of %s: %w", parts[0].Name, err)
		}
		if err != nil {
			return nil, err
		}
		parts, name = slices.Insert(parts, 0, Part{name, scenario}), scenario.Setup
	}
	return parts, nil
}

// preflight finds, before any step runs, the secrets, variables and files that a run would miss.
func (o *Options) preflight(parts []Part) error {
	scope := &format.Scope{Vars: maps.Clone(o.Vars), Secret: o.Vault.Value, Answer: func(_, _ string) (string, bool) { return "", true }}
	var problems []error
	note := func(err error) {
		if err != nil && !slices.ContainsFunc(problems, func(known error) bool { return known.Error() == err.Error() }) {
			problems = append(problems, err)
		}
	}
	for _, part := range parts {
		var err error
		if scope.Origins, err = o.originsOf(part, parts[len(parts)-1]); err != nil {
			return err
		}
		for _, step := range part.Steps {
			for _, text := range step.Templates() {
				_, err := scope.Expand(*text)
				note(err)
			}
			for _, file := range step.Files {
				if path, err := scope.Expand(file); err == nil {
					_, err = o.Upload(path)
					note(err)
				}
			}
			if step.Check != nil && step.Check.As != "" {
				scope.Set(step.Check.As, "")
			}
		}
	}
	return errors.Join(problems...)
}
