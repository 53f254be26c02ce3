// Package audit ranks what a recording or a run saw: gaps in coverage, testability and accessibility.
// It never drives a page.
package audit

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// Seen holds the controls of the pages that a flow visited, by the page's path.
type Seen map[string][]session.Control

const (
	seenFile = "seen.json"
	// maxControls bounds what is kept of one page, over all the states that it went through.
	maxControls = 800
)

// Note adds what the session's page shows now. A page that cannot be read adds nothing.
func (s Seen) Note(ctx context.Context, from *session.Session, path string, redact func(string) string) {
	controls, _ := from.Controls(ctx)
	// Equal controls are look-alikes within one look at the page, and the same control across two.
	known := map[session.Control]int{}
	identity := func(c session.Control) session.Control {
		c.Markup = "" // its classes change with its state
		return c
	}
	for _, c := range s[path] {
		known[identity(c)]++
	}
	for _, c := range controls {
		c.Words, c.Name, c.Markup = redact(c.Words), redact(c.Name), redact(c.Markup)
		known[identity(c)]--
		if known[identity(c)] < 0 && len(s[path]) < maxControls {
			s[path] = append(s[path], c)
		}
	}
}

// Save keeps what was seen beside a scenario's runs.
func (s Seen) Save(store format.Store, name string) error {
	path, err := store.Path("runs", name, seenFile)
	if err != nil {
		return err
	}
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return format.WriteScratch(path, data)
}

// Load reads what a scenario's recording or run saw.
func Load(store format.Store, name string) (Seen, error) {
	seen := Seen{}
	return seen, format.ReadJSON(filepath.Join(store.Dir, "runs", name, seenFile), &seen)
}

// Stale reports whether a scenario has changed, or come from elsewhere, since its pages were last noted.
func Stale(store format.Store, name string) bool {
	seen, err := os.Stat(filepath.Join(store.Dir, "runs", name, seenFile))
	scenario, scenarioErr := os.Stat(store.File(name))
	return err != nil || scenarioErr != nil || seen.ModTime().Before(scenario.ModTime())
}

func (s Seen) paths() []string { return slices.Sorted(maps.Keys(s)) }
