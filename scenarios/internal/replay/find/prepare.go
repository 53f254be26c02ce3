package find

import (
	"context"
	"slices"

	"edgepilot/fingerprint"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/replay/stage"
	"edgepilot/session"
	"edgepilot/session/times"
)

// What has to be done once a step's element is found, and before its input is sent.

// letViewStart waits for the timers of a view that has just opened: no person acts before they have run, so pages rely on that.
func letViewStart(ctx context.Context, s *stage.Stage, step *format.Step) {
	for _, earlier := range slices.Backward(s.Part.Steps[:s.Order[step.ID]]) {
		if earlier.Outcome.Page != nil && earlier.Send == nil && step.Deed() != model.Loads && s.Session.Dialog() == nil {
			_ = s.Await(ctx, session.Started, times.ViewStart) // a page that has gone is found out by the action
		}
		if earlier.Outcome.Page != nil || earlier.Check == nil {
			return
		}
	}
}

// noteNamesakes looks, before a step that stores a record or leaves a page, for the records of that name that are there already.
func noteNamesakes(ctx context.Context, s *stage.Stage, now *format.Step) {
	for i := range s.Part.Steps {
		step := &s.Part.Steps[i]
		print := step.Target
		if print == nil || print.Newest == "" || s.Done[print.Made] || (now.ID != print.Made && now.Outcome.Page == nil) {
			continue
		}
		expanded := s.ExpandPrint(print)
		survey, _, err := s.Session.Locate(ctx, expanded, fingerprint.Reading, false, s.Vault.Redact)
		if found := expanded.Namesakes(survey.Elements); err == nil && len(found) >= len(s.Namesakes[step.ID]) {
			s.Namesakes[step.ID] = found
		}
	}
}

// noteBeforeWrite takes stock of the page before a step that writes, so that a question can be known as new.
func noteBeforeWrite(s *stage.Stage, step *format.Step) {
	at := s.Order[step.ID]
	mayCause := func(a model.Assertion) bool {
		return a.Write && at <= s.Order[a.Deadline] && s.Order[a.Earliest] <= at
	}
	if step.Deed() != model.Loads && slices.ContainsFunc(s.Expected.Assertions, mayCause) {
		s.Session.NoteShown(stage.BeforeWrite, false)
	}
}

// prepareFor does what the checks of a step's writes need before it: the page's text where they are about an amount that it
// shows, and the guard where they name the run's own record.
func prepareFor(ctx context.Context, s *stage.Stage, step *format.Step) error {
	needsPage, namesOwn, onlyReads := false, false, false
	for _, a := range s.Expected.Assertions {
		onlyReads = onlyReads || (a.Guarded && a.Earliest == step.ID)
		if a.Write && s.Order[a.Earliest] <= s.Order[step.ID] && s.Order[step.ID] <= s.Order[a.Deadline] {
			namesOwn = namesOwn || slices.ContainsFunc(a.Request, model.Check.NamesOwn)
			needsPage = needsPage || slices.ContainsFunc(slices.Concat(a.Request, a.Response), model.Check.NeedsPage)
		}
	}
	if steps := s.Flow().Steps; needsPage && len(steps) > 0 {
		s.NotePage(ctx, steps[len(steps)-1].ID)
	}
	s.Session.HoldReads(onlyReads && s.Guard.InDoubt())
	if namesOwn {
		return s.Guard.Raise(ctx, guard.OwnRecord)
	}
	return nil
}
