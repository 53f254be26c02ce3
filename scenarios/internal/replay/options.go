package replay

import (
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
