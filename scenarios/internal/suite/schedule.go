package suite

import (
	"context"
	"slices"
	"sync"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/report"
)

// schedule is the order of a suite's scenarios. A setup is tried by one of them before any other relies on it.
type schedule struct {
	names  []string
	needs  map[string][]string // the setups of each
	trials map[string]*trial   // by setup
}

// trial is how a setup has fared.
type trial struct {
	by    string // the first scenario that runs it
	ended chan struct{}
	end   func()

	mu     sync.Mutex
	passed bool
	broken *report.Result
}

// newSchedule keeps the order of the names, but has a setup's own run come before the first scenario that needs it.
func newSchedule(store format.Store, names []string) *schedule {
	s := &schedule{needs: map[string][]string{}, trials: map[string]*trial{}}
	var place func(name string)
	place = func(name string) {
		if _, placed := s.needs[name]; placed {
			return
		}
		s.needs[name] = nil
		parts, err := plan.Needs(store, name)
		for i := 0; err == nil && i < len(parts)-1; i++ { // its run tells of an error
			setup, by := parts[i].Name, name
			s.needs[name] = append(s.needs[name], setup)
			if slices.Contains(names, setup) {
				place(setup)
				by = setup
			}
			if s.trials[setup] == nil {
				ended := make(chan struct{})
				s.trials[setup] = &trial{by: by, ended: ended, end: sync.OnceFunc(func() { close(ended) })}
			}
		}
		s.names = append(s.names, name)
	}
	for _, name := range names {
		place(name)
	}
	return s
}

// await waits until a scenario's setups have been tried. If one is broken, it returns the scenario's result.
func (s *schedule) await(ctx context.Context, name string) *report.Result {
	for _, setup := range s.needs[name] {
		t := s.trials[setup]
		if slices.Index(s.names, t.by) < slices.Index(s.names, name) {
			select {
			case <-t.ended:
			case <-ctx.Done():
			}
		}
		t.mu.Lock()
		broken := t.broken
		t.mu.Unlock()
		if broken != nil {
			return report.NotRun(name, setup, broken)
		}
	}
	return nil
}

func (s *schedule) pass(setup string) {
	if t := s.trials[setup]; t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.passed, t.broken = true, nil
		t.end()
	}
}

// finish takes a scenario's results. A setup is broken if it has failed, and never passed in this suite.
func (s *schedule) finish(name string, results []*report.Result) {
	for setup, t := range s.trials {
		for _, r := range results {
			t.mu.Lock()
			isIn := r.Verdict == report.Fail && (r.Failure.Setup == setup || (r.Failure.Setup == "" && name == setup && r.Row == ""))
			if isIn && !t.passed && t.broken == nil {
				t.broken = r
			}
			t.mu.Unlock()
		}
		if t.by == name {
			t.end()
		}
	}
}
