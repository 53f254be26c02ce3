package record

import (
	"testing"
	"time"

	"edgepilot/session"
)

func TestTheBrowsersKeyIsNoStepWhenItIsToldLate(t *testing.T) {
	went := &session.Gesture{Action: "navigate", Value: "forward", At: time.Unix(5, 0)}
	f := &Follower{done: []*session.Gesture{went}}
	f.take(&session.Gesture{Action: "press", Key: "Alt+ArrowRight", At: went.At.Add(time.Millisecond)})
	if len(f.done) != 1 || f.Lost != nil {
		t.Errorf("it has %d steps, and lost %q", len(f.done), f.Lost)
	}
}
