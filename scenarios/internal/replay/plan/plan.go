// Package plan says before a run what it will play and where: a scenario with its setups, and their origins.
package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"edgepilot/scenarios/format"
)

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
		names = append(names, name)
		if slices.Contains(names[:len(names)-1], name) {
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

// Plan is a scenario's Chain, with that of each setup that a user among them has.
type Plan struct {
	Parts       []Part
	UsersSetups map[string][]Part
}

// Main is the scenario that was asked for.
func (p Plan) Main() Part { return p.Parts[len(p.Parts)-1] }

// Load reads a scenario's plan.
func Load(store format.Store, name string) (Plan, error) {
	usersSetups := map[string][]Part{}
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
				setups, err := load(step.Setup, append(slices.Clip(within), part.Name))
				if err != nil {
					return nil, fmt.Errorf("the setup of the user %s: %w", step.User, err)
				}
				usersSetups[step.Setup] = setups
			}
		}
		return chain, err
	}
	parts, err := load(name, nil)
	return Plan{parts, usersSetups}, err
}

// Needs lists all that a scenario runs: its setups, its users' setups, and at the end itself.
func Needs(store format.Store, name string) ([]Part, error) {
	p, err := Load(store, name)
	return append(p.OfUsers(), p.Parts...), err
}

// OfUsers lists the users' setups.
func (p Plan) OfUsers() (all []Part) {
	for _, setup := range slices.Sorted(maps.Keys(p.UsersSetups)) {
		all = append(all, p.UsersSetups[setup]...)
	}
	return all
}

// Preflight finds, before any step runs, the secrets, variables and files that a run would miss.
func (p Plan) Preflight(scope format.Scope, target Target, upload func(string) (string, error)) error {
	scope.Vars, scope.Answer = maps.Clone(scope.Vars), func(_, _ string) (string, bool) { return "", true }
	var problems []error
	note := func(err error) {
		if err != nil && !slices.ContainsFunc(problems, func(known error) bool { return known.Error() == err.Error() }) {
			problems = append(problems, err)
		}
	}
	var check func(chain []Part)
	check = func(chain []Part) {
		for _, part := range chain {
			origins, err := target.originsOf(part, p.Main())
			note(err)
			if err != nil {
				return
			}
			for _, step := range part.Steps {
				check(p.UsersSetups[step.Setup])
				scope.Origins = origins
				for _, text := range step.Templates() {
					_, err := scope.Expand(*text)
					note(err)
				}
				for _, file := range step.Files {
					if path, err := scope.Expand(file); err == nil {
						_, err = upload(path)
						note(err)
					}
				}
				if name := step.Sets(); name != "" {
					scope.Set(name, "")
				}
			}
		}
	}
	check(p.Parts)
	return errors.Join(problems...)
}
