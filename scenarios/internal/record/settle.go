package record

import (
	"context"
	"time"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// noteDeferred tells the flow when the timers of a step's handler are due, so that what they send is known as its doing.
func (r *Recorder) noteDeferred(ctx context.Context, step *format.Step) {
	if step.Deed() != model.Acts {
		return
	}
	timers, _ := r.Session.LateTimers(ctx)
	r.Amend(step.ID, func(flow *model.Step) {
		for _, timer := range timers {
			due := time.Now().Add(time.Duration(timer.Left) * time.Millisecond)
			if timer.Direct && !due.Add(-time.Duration(timer.Delay)*time.Millisecond).Before(flow.At) {
				flow.Defers = append(flow.Defers, due)
			}
		}
	})
}
