package replay

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"edgepilot/oracle"
	"edgepilot/scenarios/internal/detour"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/replay/find"
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/replay/stage"
	"edgepilot/scenarios/internal/replay/verify"
)

// playing is a part under way.
type playing struct {
	*verify.Checker
	sender    *find.Locator // that of the step which is Sent
	concluded bool
}

func (r *Run) newPerformer() *perform.Performer {
	p := &perform.Performer{Scope: r.scope, Vault: r.Vault, Ledger: &oracle.Ledger{}, Timeout: r.Timeout, Upload: r.Upload}
	p.Databases, p.PlaySetup = r.Databases, r.playUsersSetup
	p.Use(r.session)
	return p
}

func (r *Run) beginPart(ctx context.Context) (err error) {
	s := stage.New(r.shared, r.newPerformer(), r.parts[r.at])
	s.Before = r.parts[:r.at]
	if r.at < len(r.parts)-1 {
		s.Setup = s.Part.Name
	}
	if recorded, err := time.Parse(time.DateOnly, s.Part.Recorded); err == nil {
		s.DaysLater = int(time.Since(recorded).Hours() / 24)
	}
	r.now = &playing{Checker: &verify.Checker{Stage: s}}
	s.See, s.Sole = r.now.LookAtPage, s.Part.Learned && !r.InCompany
	s.Moves, err = r.moveOrigins(ctx, s.Part)
	r.takeUp(s)
	return cmp.Or(err, r.now.WatchRows(ctx))
}

// takeUp has variables and the guard go by a stage.
func (r *Run) takeUp(s *stage.Stage) {
	r.scope.Answer = func(assertion, path string) (string, bool) { return s.Match().Lookup(assertion, path) }
	s.Expect()
}

// moveOrigins gives a part its origins, and keeps the run from those that it has left.
func (r *Run) moveOrigins(ctx context.Context, part plan.Part) (plan.Moves, error) {
	moves, err := r.target().Move(part, r.Main(), r.Vault.Hide)
	r.scope.Origins = moves.Origins
	if err != nil || !moves.Any() {
		return moves, err
	}
	return moves, r.shared.Guard.Fence(ctx, moves.Left())
}

// playPart plays the steps, checks all that they have left open, and then cleans up.
func (r *Run) playPart(ctx context.Context) error {
	part := r.parts[r.at]
	if len(part.Steps) == 0 {
		return errors.New("it has no steps")
	}
	if r.now == nil {
		if err := r.beginPart(ctx); err != nil {
			return err
		}
	}
	if failed := r.playSteps(ctx, part.CleanupFrom); failed != nil {
		return failed
	}
	if !r.now.concluded {
		if err := r.now.Conclude(ctx); err != nil {
			return &verify.Failure{Step: &part.Steps[part.CleanupFrom()-1], Cause: err}
		}
	}
	r.now.concluded = part.CleanupFrom() < len(part.Steps) // what is cleaned up cannot be checked again
	if failed := r.playSteps(ctx, func() int { return len(part.Steps) }); failed != nil {
		return failed
	}
	r.now.Release()
	expected, result := r.now.Expected.Assertions, r.shared.Result
	calls := len(slices.DeleteFunc(slices.Clone(expected), stage.HasRows))
	result.Assertions += calls
	if r.now.Rows != nil {
		result.Rows += len(expected) - calls
	}
	return nil
}

// playSteps plays those that are not done, up to an index.
func (r *Run) playSteps(ctx context.Context, until func() int) *verify.Failure {
	for at := 0; at < until(); at++ {
		step := r.now.Part.Steps[at]
		if r.now.Done[step.ID] {
			continue
		}
		failed := r.playStep(ctx, &step)
		if failed == nil {
			continue
		}
		if r.interrupted != nil || !detour.Take(ctx, r.now.Checker, failed) {
			return failed
		}
		at = -1 // the steps have changed
	}
	return nil
}
