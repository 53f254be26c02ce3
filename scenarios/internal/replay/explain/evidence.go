package explain

import (
	"context"
	"slices"
	"strings"
	"time"

	"edgepilot/fingerprint"
	"edgepilot/scenarios/internal/replay/find"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

const (
	evidenceLimit = 5 * time.Second
	maxCandidates = 5
	maxBodyShown  = 4000
	maxConsole    = 10
)

// gather keeps the page as it is at the failure. What the page cannot give is left out.
func (x *explainer) gather(ctx context.Context, failure *report.Failure, l *find.Locator) {
	s := x.Session
	failure.URL = s.Current().URL()
	messages, _ := s.Console()
	for _, message := range slices.DeleteFunc(messages, func(m session.Message) bool { return !m.IsError() }) {
		failure.Console = append(failure.Console[max(len(failure.Console)-maxConsole+1, 0):], message.Text)
	}
	if l != nil && l.Step.Target != nil && !l.Reached() && failure.Page == nil {
		for i, c := range l.Match.Candidates[:min(len(l.Match.Candidates), maxCandidates)] {
			if !l.Refused && c.Index != l.Match.Index {
				continue
			}
			candidate := report.Candidate{Text: c.String(), Score: c.Score}
			node := l.Survey.Nodes[c.Index]
			if place, err := node.Place(ctx, i == 0); err == nil {
				candidate.Box = fingerprint.Box{X: place.Min.X, Y: place.Min.Y, W: place.Dx(), H: place.Dy()}
			}
			if x.Keep {
				candidate.Ref, _ = s.Ref(ctx, node) // one that has gone has none
			}
			failure.Candidates = append(failure.Candidates, candidate)
		}
	}
	x.Result.Screenshot, _ = s.Screenshot(ctx, session.Node{}, false, x.Vault.Holds)
	if lines, err := s.Snapshot(ctx, session.Node{}); err == nil {
		x.Result.Snapshot = x.Vault.Redact(strings.Join(lines, "\n") + "\n")
	}
}
