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
	"edgepilot/scenarios/internal/signin"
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
	// Row is the index of the scenario's row to run, if it has rows.
	Row int
	// SignIns, if set, are those that the runs of a suite share.
	SignIns *signin.Shared
	// IsSetup is set where other scenarios of the suite need this one.
	IsSetup bool
	// OnPart, if set, is told of the scenario or a setup once that has passed.
	OnPart func(name string)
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

// Plan is Chain, with the chain of each setup that a user among them has.
func Plan(store format.Store, name string) (parts []Part, usersSetups map[string][]Part, err error) {
	usersSetups = map[string][]Part{}
	var load func(name string, within []string) ([]Part, error)
	load = func(name string, within []string) ([]Part, error) {
		chain, err := Chain(store, name)
		for _, part := range chain {
			if slices.Contains(within, part.Name) {
				return nil, fmt.Errorf("its setups form a cycle: %s needs %s", strings.Join(within, " needs "), part.Name)
			}
			for _, step := range part.Steps {
				if step.Setup == "" || usersSetups[step.Setup] != nil {
					continue
				}
				if usersSetups[step.Setup], err = load(step.Setup, append(slices.Clip(within), part.Name)); err != nil {
					return nil, fmt.Errorf("the setup of the user %s: %w", step.User, err)
				}
			}
		}
		return chain, err
	}
	parts, err = load(name, nil)
	return parts, usersSetups, err
}

// Needs lists all that a scenario runs: its setups, its users' setups, and at the end itself.
func Needs(store format.Store, name string) (all []Part, err error) {
	parts, usersSetups, err := Plan(store, name)
	for _, setup := range slices.Sorted(maps.Keys(usersSetups)) {
		all = append(all, usersSetups[setup]...)
	}
	return append(all, parts...), err
}

// preflight finds, before any step runs, the secrets, variables and files that a run would miss.
func (r *Run) preflight(parts []Part) error {
	scope := &format.Scope{Vars: maps.Clone(r.scope.Vars), Secret: r.Vault.Value, Answer: func(_, _ string) (string, bool) { return "", true }}
	var problems []error
	note := func(err error) {
		if err != nil && !slices.ContainsFunc(problems, func(known error) bool { return known.Error() == err.Error() }) {
			problems = append(problems, err)
		}
	}
	var check func(chain []Part)
	check = func(chain []Part) {
		for _, part := range chain {
			origins, err := r.originsOf(part, parts[len(parts)-1])
			if note(err); err != nil {
				return
			}
			for _, step := range part.Steps {
				check(r.usersSetups[step.Setup])
				scope.Origins = origins
				for _, text := range step.Templates() {
					_, err := scope.Expand(*text)
					note(err)
				}
				for _, file := range step.Files {
					if path, err := scope.Expand(file); err == nil {
						_, err = r.Upload(path)
						note(err)
					}
				}
				if name := step.Sets(); name != "" {
					scope.Set(name, "")
				}
			}
		}
	}
	check(parts)
	return errors.Join(problems...)
}
