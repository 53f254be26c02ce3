package record

import (
	"strings"

	"edgepilot/scenarios/format"
)

// Environment is what the draft pretends.
func (r *Recorder) Environment() format.Environment { return r.draft.Environment }

// SetEnvironment notes what the draft's session pretends, to be saved with it.
func (r *Recorder) SetEnvironment(environment format.Environment) { r.draft.Environment = environment }

// bindRoute names the origin in a route's request, so that the mock moves with the app. That may have been named only since.
func (r *Recorder) bindRoute(step *format.Step) {
	if step.Mock == nil {
		return
	}
	words := strings.Fields(step.Mock.Request)
	for i, word := range words {
		if strings.HasPrefix(word, "http") {
			words[i] = bindOrigin(word, r.Scope.Origins)
		}
	}
	step.Mock.Request = strings.Join(words, " ")
}
