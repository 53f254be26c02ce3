package convert

import (
	"errors"
	"fmt"

	"edgepilot/scenarios/format"
)

// Source is a scenario to export, with its name.
type Source struct {
	Name string
	*format.Scenario
}

// File is a file of an export. Its path is relative to the export's folder, with forward slashes.
type File struct {
	Path    string
	Content string
}

// Exported is a scenario as another tool's code.
type Exported struct {
	Files []File
	// Unexpressed names what the code cannot do. Each is also a marked comment in it.
	Unexpressed []string
}

// Export writes a scenario, which is the last of chain and follows its setups, for "playwright", "cypress" or "testfly".
// chainOf gives the same for the setup of a user.
func Export(chain []Source, chainOf func(setup string) []Source, tool string) (Exported, error) {
	writers := map[string]func(*plan) Exported{"playwright": exportPlaywright, "cypress": exportCypress, "testfly": exportTestFly}
	write, known := writers[tool]
	if !known {
		return Exported{}, fmt.Errorf("format %q is not one of playwright, cypress, testfly", tool)
	}
	if len(chain) == 0 {
		return Exported{}, errors.New("there is no scenario to export")
	}
	if tool != "playwright" { // the frozen exports stop at a user
		chainOf = func(string) []Source { return nil }
	}
	return write(planOf(chain, chainOf)), nil
}
