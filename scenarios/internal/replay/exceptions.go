package replay

import (
	"fmt"
	"slices"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
)

// threw is the failure of a step at which the app threw what it did not in the recording.
type threw struct{ perform.Thrown }

func (t *threw) Error() string {
	return fmt.Sprintf("the page threw an exception that the recording does not have: %q", t.Text)
}

// newExceptions are those that the scenario does not know.
func (r *Run) newExceptions() []perform.Thrown {
	known := r.part().Exceptions
	return slices.DeleteFunc(r.performer.Exceptions(), func(t perform.Thrown) bool {
		return slices.Contains(known, t.Kind) || slices.Contains(known, format.AnyException)
	})
}

func (r *Run) checkExceptions() error {
	if thrown := r.newExceptions(); len(thrown) > 0 {
		return &threw{thrown[0]}
	}
	return nil
}
