package verify

import (
	"fmt"
	"slices"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
)

// Threw is the failure of a step at which the app threw what it did not in the recording.
type Threw struct{ perform.Thrown }

func (t *Threw) Error() string {
	return fmt.Sprintf("the page threw an exception that the recording does not have: %q", t.Text)
}

// NewExceptions are those that the scenario does not know.
func (c *Checker) NewExceptions() []perform.Thrown {
	known := c.Part.Exceptions
	return slices.DeleteFunc(c.Exceptions(), func(t perform.Thrown) bool {
		return slices.Contains(known, t.Kind) || slices.Contains(known, format.AnyException)
	})
}

// CheckExceptions fails at the first of those.
func (c *Checker) CheckExceptions() error {
	if thrown := c.NewExceptions(); len(thrown) > 0 {
		return &Threw{thrown[0]}
	}
	return nil
}
