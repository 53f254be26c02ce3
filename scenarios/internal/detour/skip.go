package detour

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"edgepilot/fingerprint"
	"edgepilot/oracle"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/amend"
)

// onlyLedOn reports whether a step did nothing but lead on or open something.
func (w *wayFinder) onlyLedOn(step *format.Step) bool {
	if (!step.IsPlainClick() && step.Action != format.Hover) || step.Any {
		return false
	}
	_, wrote := w.WriteOf(step)
	outcome, target := step.Outcome, step.Target
	setsState := outcome.State != "" && outcome.State != "expanded=true"
	choiceRoles := []string{"checkbox", "radio", "switch", "option", "menuitemcheckbox", "menuitemradio"}
	chooses := target.Twins > 0 || slices.Contains(choiceRoles, target.Role)
	causes := outcome.Dialog != "" || outcome.Download != "" || outcome.Opens+outcome.Closes > 0
	return outcome.LedOn && !wrote && !setsState && !chooses && !causes
}

// nextTargeted is the next step that has an element, if only checks come before it.
func (w *wayFinder) nextTargeted(after *format.Step) *format.Step {
	for _, step := range w.Part.Steps[w.Part.StepIndex(after.ID)+1:] {
		if step.Target != nil && !step.Optional {
			return &step
		}
		if step.Check == nil && !step.Optional {
			break
		}
	}
	return nil
}

// skipGone passes over steps that are gone, if the element that they led to is there, or can be revealed.
func (w *wayFinder) skipGone(ctx context.Context, e *Explorer, first *format.Step) []*amend.Amendment {
	var gone []*format.Step
	var row *fingerprint.Fingerprint // of a step that is gone and chose a record
	for step := first; len(gone) < maxSkipped && w.onlyLedOn(step); {
		next := w.nextTargeted(step)
		gone = append(gone, step)
		if next == nil {
			return nil
		}
		if len(step.Target.Anchors) > 0 {
			row = new(w.TargetOf(step))
		}
		if retargeted, there := w.isThere(ctx, next, row); there {
			return append(retargeted, w.skipping(gone, next))
		}
		step = next
		if !w.IsGone(ctx, step) {
			break
		}
	}
	if len(gone) == 0 {
		return nil
	}
	next := w.nextTargeted(first)
	if len(first.Target.Anchors) == 0 {
		if revealed := w.reveal(ctx, e, next); revealed != nil {
			return []*amend.Amendment{revealed, w.skipping(gone[:1], next)}
		}
	}
	e.Tried = append(e.Tried, fmt.Sprintf("did not skip it, as the element of %s is not there either", next.ID))
	return nil
}

// isThere reports whether a step's element can be used now. With a row, it must stand in that, which the step then has to know.
func (w *wayFinder) isThere(
	ctx context.Context, step *format.Step, row *fingerprint.Fingerprint,
) (retargeted []*amend.Amendment, there bool) {
	print := w.TargetOf(step)
	if row != nil {
		print = print.WithinRowOf(*row)
	}
	survey, match, err := w.Session.Locate(ctx, print, fingerprint.Provable, true, w.Vault.Redact)
	if err != nil || match.Index < 0 {
		return nil, false
	}
	found := survey.Elements[match.Index]
	sameName := (found.ID != "" && found.ID == print.ID) || (found.Field != "" && found.Field == print.Field) ||
		(found.TestID != "" && found.TestID == print.TestID)
	mayBeAnother := match.Elsewhere && step.Action == format.Fill && !sameName && found.ID+found.Field+print.ID+print.Field != ""
	if found.Disabled || mayBeAnother || !print.SaysTheSame(found) {
		return nil, false
	}
	if row == nil {
		return nil, true
	}
	now, err := w.Harden(ctx, survey.Nodes[match.Index], print)
	return []*amend.Amendment{{Step: step.ID, Says: "it is now " + now.String(), Target: w.Saved(now)}}, err == nil
}

// skipping is the amendment that takes steps out. The reads that they caused may now be made at any time in their user's turn, or never.
func (w *wayFinder) skipping(gone []*format.Step, next *format.Step) *amend.Amendment {
	part, a := w.Part, &amend.Amendment{Step: gone[0].ID}
	for _, step := range gone {
		a.Removes = append(a.Removes, step.ID)
	}
	a.Says = fmt.Sprintf("it is gone, and the element of %s is there without it; skipped %s", next.ID, strings.Join(a.Removes, ", "))
	first := slices.IndexFunc(part.Steps, func(s format.Step) bool { return !slices.Contains(a.Removes, s.ID) })
	for at, step := range part.Steps[:part.StepIndex(a.Step)] {
		if step.Action == format.User {
			first = at
		}
	}
	for _, read := range part.Assertions {
		if slices.Contains(a.Removes, read.Earliest) && !read.ReadBack {
			read.Earliest, read.Deadline, read.Required = part.Steps[first].ID, next.ID, false
			oracle.Describe(&read)
			a.Assertions = append(a.Assertions, read)
		}
	}
	return a
}
