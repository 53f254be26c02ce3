// Package signin lets the runs of a suite start from the cookies and storage that a `once` setup has left. They stay in memory.
package signin

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// Shared holds the sign-ins of one suite. The zero value is ready.
type Shared struct{ all sync.Map }

// SignIn is one setup's, for one set of its variables. Its lock is held while somebody signs in.
type SignIn struct {
	sync.Mutex
	// State is the latest, or nil. Sight is what a page shows that has been given a good one.
	State *State
	Sight *Sight
	// Apart is set where a state does not carry over, as when its token is only in the page's memory.
	Apart bool
}

// State is what a setup has left.
type State struct {
	Storage *session.StorageState
	URL     string
	Vars    map[string]string
	// Stale is when half of the life of its shortest-lived cookie is over, or zero.
	Stale time.Time
}

// Of returns the sign-in of a setup, which is the last of a chain, or nil if that does more than a state can hold.
func (s *Shared) Of(name string, chain []*format.Scenario, vars map[string]string) *SignIn {
	used := map[string]string{}
	for _, scenario := range chain {
		for _, step := range scenario.Steps {
			if step.Action == format.Route || step.Action == format.User {
				return nil
			}
		}
		for _, variable := range scenario.Variables() {
			used[variable] = vars[variable]
		}
	}
	delete(used, "unique")
	key, _ := json.Marshal(used) // plain data always encodes
	found, _ := s.all.LoadOrStore(name+string(key), &SignIn{})
	return found.(*SignIn)
}

// Capture takes the current user's state, with those of the variables that the chain has used or set.
func Capture(ctx context.Context, s *session.Session, chain []*format.Scenario, vars map[string]string) (*State, error) {
	storage, err := s.Stored(ctx, true)
	if err != nil {
		return nil, err
	}
	state := &State{Storage: storage, URL: s.Current().URL(), Vars: maps.Clone(vars)}
	maps.DeleteFunc(state.Vars, func(name, _ string) bool {
		return !slices.ContainsFunc(chain, func(scenario *format.Scenario) bool { return slices.Contains(scenario.Variables(), name) })
	})
	for _, cookie := range storage.Cookies {
		halfway := time.Now().Add(time.Until(time.Unix(int64(cookie.Expires), 0)) / 2)
		if cookie.Expires > 0 && (state.Stale.IsZero() || halfway.Before(state.Stale)) {
			state.Stale = halfway
		}
	}
	return state, nil
}

// IsFresh reports whether the state is worth trying.
func (s *State) IsFresh() bool { return s != nil && (s.Stale.IsZero() || time.Now().Before(s.Stale)) }

// SignsOut reports whether a scenario may end a sign-in, and so needs one of its own: it was seen to, or it types a password.
func SignsOut(scenario *format.Scenario) bool {
	return scenario.SignsOut || slices.ContainsFunc(scenario.Steps, func(step format.Step) bool {
		return step.Action == format.Fill && step.Target.Type == "password"
	})
}
