package stage

import (
	"context"
	"slices"
	"strings"

	"edgepilot/fingerprint"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// ExpandPrint returns a fingerprint with this run's values.
func (s *Stage) ExpandPrint(print *fingerprint.Fingerprint) fingerprint.Fingerprint {
	return print.Expand(func(text string) string {
		if expanded, err := s.Scope.Expand(text); err == nil { // one that cannot be is only a text that differs
			text = expanded
		}
		return s.Vault.Redact(s.FollowChoices(text))
	})
}

// TargetOf is a step's target as this run is to find it.
func (s *Stage) TargetOf(step *format.Step) fingerprint.Fingerprint {
	print := s.ExpandPrint(step.Target)
	if earlier, seen := s.Namesakes[step.ID]; seen {
		return print.Since(earlier)
	}
	return print
}

// Harden returns the fingerprint of an element that stands for a recorded one, as on this page.
func (s *Stage) Harden(ctx context.Context, node session.Node, recorded fingerprint.Fingerprint) (fingerprint.Fingerprint, error) {
	around, err := s.Session.SurveyAround(ctx, node)
	if err != nil {
		return fingerprint.Fingerprint{}, err
	}
	around.Redact(s.Vault.Redact)
	made := s.Made()
	// A run keeps no page texts, from which to tell whether a row is new.
	made.Records = slices.DeleteFunc(made.Records, func(s fingerprint.Stored) bool { return !s.Unique && s.Step != recorded.Made })
	return fingerprint.Record(around.Elements, around.Target, made), nil
}

// Saved is a fingerprint with variables in place of this run's values.
func (s *Stage) Saved(print fingerprint.Fingerprint) *fingerprint.Fingerprint {
	return new(print.MapText(func(text string) string { return s.Scope.Template(text, nil) }).Sealed())
}

// FollowChoices puts into a text the choices that this run has made in place of the recorded ones.
func (s *Stage) FollowChoices(text string) string {
	for _, choice := range s.Choices {
		text = strings.Join(format.SplitAt(text, choice[0], true), choice[1])
	}
	return text
}

// IsGone reports whether nothing on the page is like a step's element.
func (s *Stage) IsGone(ctx context.Context, step *format.Step) bool {
	_, match, err := s.Session.Locate(ctx, s.TargetOf(step), fingerprint.Provable, false, s.Vault.Redact)
	return err == nil && match.Index < 0 && !match.Doubt
}
