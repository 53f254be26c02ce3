package replay

import (
	"fmt"
	"slices"

	"edgepilot/scenarios/internal/perform"
)

// threw is the failure of a step at which the app threw what it did not in the recording.
type threw struct{ perform.Thrown }

func (t *threw) Error() string {
	return fmt.Sprintf("the page threw an exception that the recording does not have: %q", t.Text)
}

// newExceptions are those that the scenario does not know.
func (r *Run) newExceptions() []perform.Thrown {
	return slices.DeleteFunc(r.performer.Exceptions(), func(t perform.Thrown) bool { return slices.Contains(r.part().Exceptions, t.Kind) })
}

func (r *Run) checkExceptions() error {
	for _, thrown := range r.newExceptions() {
		if r.part().Exceptions != nil {
			return &threw{thrown}
		}
		r.note("note: the page threw %q. This scenario does not know whether its recording did; "+
			"replay with learn: true settles that.", thrown.Text)
	}
	return nil
}
