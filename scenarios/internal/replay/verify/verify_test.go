package verify

import (
	"errors"
	"testing"

	"edgepilot/scenarios/internal/perform"
)

// Only a run that is stuck may take a detour.
func TestAWrongAnswerIsNotBeingStuck(t *testing.T) {
	for name, test := range map[string]struct {
		cause error
		stuck bool
	}{
		"an element has not come":  {&perform.TimedOut{}, true},
		"a call has not come":      {Findings{{Assertion: "a1"}}, true},
		"and another was wrong":    {Findings{{Assertion: "a1"}, {Assertion: "a2", Exchange: 7}}, false},
		"the tab is elsewhere":     {&Mismatch{}, true},
		"the page's server failed": {&Mismatch{Backend: true}, false},
		"the page threw":           {&Threw{}, false},
		"anything else":            {errors.New("the browser has gone"), false},
	} {
		if IsStuck(&Failure{Cause: test.cause}) != test.stuck {
			t.Errorf("%s: want stuck to be %v", name, test.stuck)
		}
	}
}
