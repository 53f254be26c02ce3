package replay

import (
	"context"
	"slices"
	"time"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
)

// cleanupLimit bounds the cleaning up after a failure, which a cancelled run still does.
const cleanupLimit = 20 * time.Second

// cleanUp sends the cleanup requests that a failed run did not get to, each as its user. What comes of them changes no verdict.
func (r *Run) cleanUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupLimit)
	defer cancel()
	if r.interrupted != nil && !r.Keep && r.goBack(ctx, *r.interrupted) != nil {
		return
	}
	if r.now == nil || r.now.Setup != "" || !r.session.Alive() {
		return
	}
	isDue := func(step format.Step) bool { return step.IsCleanup() && r.now.ShownAt("", step.ID) < 0 }
	if !slices.ContainsFunc(r.Main().Steps, isDue) {
		return
	}
	if r.Keep {
		r.shared.Note("Its cleanup waits for the run to be resumed.")
		return
	}
	r.shared.Guard.Lift(ctx) // a user's setup may have to sign in
	if dialog := r.session.Dialog(); dialog != nil {
		_ = r.session.Answer(ctx, dialog, false, nil) // the request does without the page
	}
	failed, user := *r.shared.Result, format.Step{Action: format.User, User: format.MainUser}
	setups := map[string]string{}
	for _, step := range r.Main().Steps {
		if step.Action == format.User {
			user = step
			if step.Setup != "" {
				setups[step.User] = step.Setup
			}
		} else if isDue(step) {
			user.Setup = setups[user.User]
			failed.Notes = append(failed.Notes, r.sendCleanup(ctx, user, step))
		}
	}
	*r.shared.Result = failed
}

func (r *Run) sendCleanup(ctx context.Context, user, step format.Step) (note string) {
	expanded, err := r.now.StepNow(&step)
	if err == nil && r.session.User() != user.User {
		_, err = r.now.Do(ctx, &user, nil)
	}
	var done perform.Done
	if err == nil {
		done, err = r.now.Do(ctx, &expanded, nil)
	}
	switch {
	case err == nil:
		return "Cleaned up: " + step.ID + " " + step.Description
	case done.Answered != nil:
		return "The cleanup " + step.ID + " failed: " + err.Error()
	}
	return "The cleanup " + step.ID + " was not sent: " + err.Error()
}
