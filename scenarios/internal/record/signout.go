package record

import (
	"context"
	"slices"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// A flow that signs out would take a shared sign-in from the flows that run beside it. It is known by what it gives up.

// noteSignedIn keeps the names of what a user's setup has left in the browser.
func (r *Recorder) noteSignedIn(ctx context.Context) {
	user := r.Session.User()
	if _, known := r.signedIn[user]; known {
		return
	}
	r.signedIn[user] = nil
	if r.draft.Setup != "" || user != format.MainUser {
		if state, err := r.Session.Stored(ctx, false); err == nil {
			r.signedIn[user] = state.Keys()
		}
	}
}

func (r *Recorder) noteSignOut(ctx context.Context, step *format.Step) {
	had := r.signedIn[r.Session.User()]
	if len(had) == 0 || r.draft.SignsOut || step.Deed() == model.Watches || step.Deed() == model.Types {
		return
	}
	if state, err := r.Session.Stored(ctx, false); err == nil {
		has := state.Keys()
		r.draft.SignsOut = slices.ContainsFunc(had, func(key session.Key) bool {
			return (key.Origin == "" || key.Origin == state.Origins[0].Origin) && !slices.Contains(has, key)
		})
	}
}
