package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/replay/plan"
)

// maxRows bounds the runs of one scenario.
const maxRows = 1000

// keepRows checks a scenario's rows, and moves the secrets among their values to the secrets file.
func (w *Workbench) keepRows(scenario *format.Scenario) error {
	if len(scenario.Rows) > maxRows {
		return fmt.Errorf("rows: the limit is %d", maxRows)
	}
	known := scenario.Variables()
	setups, _ := plan.Chain(w.store, scenario.Setup) // checkSetup tells of one that is missing
	for _, setup := range setups {
		known = append(known, setup.Variables()...)
	}
	for i, row := range scenario.Rows {
		for _, name := range slices.Sorted(maps.Keys(row)) {
			if _, err := format.Parse(row[name]); err != nil {
				return fmt.Errorf("rows[%d].%s: %w", i, name, err)
			}
			if !slices.Contains(known, name) {
				return fmt.Errorf("rows[%d] has %[2]s, which no step uses, so each run would be the same: "+
					"write {{%[2]s=default}} in a value", i, name)
			}
			if isSecret := oracle.IsCredentialName(name) || standsForSecret(scenario, name); isSecret && row[name] != "" &&
				!strings.Contains(row[name], "{{") {
				row[name] = "{{secret." + w.vault.Keep("PASSWORD", row[name]) + "}}"
			}
			row[name] = w.vault.Bind(row[name])
		}
	}
	return w.vault.Flush()
}

func standsForSecret(scenario *format.Scenario, variable string) bool {
	return slices.ContainsFunc(scenario.Steps, func(s format.Step) bool { return strings.Contains(s.Text(), "{{"+variable+"=secret.") })
}
