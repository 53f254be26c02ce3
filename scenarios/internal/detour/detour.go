// Package detour has the harmless moves that replay may make when a step cannot go on. The write guard is up during each.
package detour

import (
	"context"
	"fmt"
	"slices"
	"time"

	"edgepilot/fingerprint"
	"edgepilot/scenarios/format"
	"edgepilot/session"
	"edgepilot/session/times"
)

// Explorer makes the moves on one page.
type Explorer struct {
	Session *session.Session
	Redact  func(string) string
	// Harden returns an element's fingerprint, as on this page.
	Harden func(context.Context, session.Node) (fingerprint.Fingerprint, error)
	// Deadline is when the budget is spent.
	Deadline time.Time
	// Tried tells of each move that did not serve.
	Tried []string
	// Cleared is the step that closed what covered an opener, if there was one.
	Cleared     []format.Step
	ClearedSays string
}

func (e *Explorer) tried(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(e.Tried, text) {
		e.Tried = append(e.Tried, text)
	}
}

func (e *Explorer) spent(ctx context.Context) bool {
	return ctx.Err() != nil || time.Now().After(e.Deadline)
}

// press clicks a control, and returns the step that would do so.
func (e *Explorer) press(ctx context.Context, node session.Node) (format.Step, error) {
	print, err := e.Harden(ctx, node)
	if err != nil {
		return format.Step{}, err
	}
	return format.Step{Action: format.Click, Target: &print}, e.click(ctx, node, times.Pressable)
}

func (e *Explorer) click(ctx context.Context, node session.Node, limit time.Duration) error {
	return e.Session.Retry(ctx, limit, func() error {
		if reached, err := node.Click(ctx, session.Press{}); !reached {
			return err
		}
		return nil
	})
}

func (e *Explorer) escape(ctx context.Context) format.Step {
	_, _ = e.Session.Press(ctx, session.Node{}, "Escape") // whether it did anything is for the page to show
	return format.Step{Action: format.Press, Key: "Escape"}
}

func bare(ways []session.Way, redact func(string) string) []fingerprint.Way {
	found := make([]fingerprint.Way, len(ways))
	for i, way := range ways {
		found[i] = way.Way
		found[i].Facts = fingerprint.Fingerprint{Element: way.Facts}.MapText(redact).Element
	}
	return found
}

// quote is the start of a text from the page.
func (e *Explorer) quote(text string) string {
	const most = 100
	if runes := []rune(e.Redact(text)); len(runes) > most {
		return fmt.Sprintf("%q", string(runes[:most-1])+"…")
	}
	return fmt.Sprintf("%q", e.Redact(text))
}
