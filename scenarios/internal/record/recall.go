package record

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"edgepilot/session"
)

// A toast may be gone by an agent's next call. A replay has no such pause, so a check of what a reply showed can be recorded.

// Showed keeps the texts that a reply has shown, until the next action.
func (r *Recorder) Showed(outline []session.Line) {
	var texts []string
	for _, line := range outline {
		if slices.Contains([]string{"text", "status", "alert", "heading", "row", "clickable"}, line.Role) {
			texts = append(texts, strings.ReplaceAll(line.Name, " | ", " "))
		}
	}
	r.shown = append(r.shown[max(len(r.shown)-3, 0):], strings.Join(texts, " "))
}

var byWords = regexp.MustCompile(`(?:^|>> *)text="?([^">]+)"?$`)

// recall turns an expectation of words that a reply showed, and that have gone since, into one of the page's text as it was.
func (r *Recorder) recall(ctx context.Context, action *Action) (then string) {
	step := action.Step.Clone()
	c := step.Check
	if c == nil || c.Not || c.When != "" || (c.Kind == "visible" && step.Text() == "false") {
		if c == nil || c.When == "" { // at replay, what follows this would come too late
			r.shown = nil
		}
		return ""
	}
	if words := byWords.FindStringSubmatch(strings.Join(action.Targets, "")); c.Kind == "visible" && words != nil {
		c.Kind, step.Value = "text", &words[1]
	}
	if c.Match == "equals" {
		c.Match = ""
	}
	expanded, err := r.Expand(step)
	if err != nil || c.Kind != "text" || expanded.Text() == "" {
		return ""
	}
	at := slices.IndexFunc(r.shown, func(text string) bool { return r.HoldsFor(&expanded, text) })
	if at < 0 {
		return ""
	}
	for _, styled := range []bool{false, true} {
		if now, err := r.Session.Text(ctx, styled); err != nil || r.HoldsFor(&expanded, now) {
			return ""
		}
	}
	*action = Action{Step: step}
	return r.shown[at]
}
