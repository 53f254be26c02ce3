package replay

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"edgepilot/fingerprint"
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
func (r *Run) gather(ctx context.Context, failure *report.Failure, l *locator) {
	s := r.session
	failure.URL = s.Current().URL()
	messages, _ := s.Console()
	for _, message := range slices.DeleteFunc(messages, func(m session.Message) bool { return !m.IsError() }) {
		failure.Console = append(failure.Console[max(len(failure.Console)-maxConsole+1, 0):], message.Text)
	}
	if l != nil && l.step.Target != nil && !l.reached() && failure.Page == nil {
		for i, c := range l.match.Candidates[:min(len(l.match.Candidates), maxCandidates)] {
			if !l.refused && c.Index != l.match.Index {
				continue
			}
			candidate := report.Candidate{Text: c.String(), Score: c.Score}
			node := l.survey.Nodes[c.Index]
			if place, err := node.Place(ctx, i == 0); err == nil {
				candidate.Box = fingerprint.Box{X: place.Min.X, Y: place.Min.Y, W: place.Dx(), H: place.Dy()}
			}
			if r.Keep {
				candidate.Ref, _ = s.Ref(ctx, node) // one that has gone has none
			}
			failure.Candidates = append(failure.Candidates, candidate)
		}
	}
	r.result.Screenshot, _ = s.Screenshot(ctx, session.Node{}, false, r.Vault.Holds)
	if lines, err := s.Snapshot(ctx, session.Node{}); err == nil {
		r.result.Snapshot = r.Vault.Redact(strings.Join(lines, "\n") + "\n")
	}
}

func (l *locator) reached() bool { return l.r.sent != nil && l.r.sent.locator == l }

// unscrubbed are the keys of what was made without secrets, and is to be stored as it is.
var unscrubbed = []string{"revised", "amendments", "target", "to", "page"}

// ownWords are the keys of texts that are ours, and not the page's.
var ownWords = []string{"scenario", "verdict", "started", "status", "id", "digest", "changed"}

// redact takes the secrets out of every text of the result, whichever field it is in.
func (r *Run) redact() {
	data, err := json.Marshal(r.result)
	if err != nil || !r.Vault.Holds(string(data)) {
		return
	}
	var scrub func(value gjson.Result, key string) any
	scrub = func(value gjson.Result, key string) any {
		switch {
		case slices.Contains(unscrubbed, key):
		case value.IsObject():
			object := map[string]any{}
			value.ForEach(func(key, field gjson.Result) bool { object[key.Str] = scrub(field, key.Str); return true })
			return object
		case value.IsArray():
			var list []any
			value.ForEach(func(_, item gjson.Result) bool { list = append(list, scrub(item, key)); return true })
			return list
		case value.Type == gjson.String && !slices.Contains(ownWords, key):
			return r.Vault.Redact(value.Str)
		}
		return json.RawMessage(value.Raw)
	}
	if data, err = json.Marshal(scrub(gjson.ParseBytes(data), "")); err == nil {
		_ = json.Unmarshal(data, r.result) // it has the shape that it had
	}
}
