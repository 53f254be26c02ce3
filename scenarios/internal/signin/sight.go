package signin

import (
	"context"
	"net/http"
	"slices"
	"time"

	"edgepilot/fingerprint"
	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/session"
	"edgepilot/session/times"
)

// No cookie says whether the server still honours it. So a state is judged by the page that it leads to.

// Sight is what tells a page that is signed in from one that is not.
type Sight struct {
	Place model.Place
	// Asks is set where the element with which the setup began is there, and Refused where the app has answered 401 or 403.
	Asks, Refused bool
	// Holds counts those of the setup's last checks that do.
	Holds int
}

// Look takes sight of the current page, and of its calls since a Mark.
func Look(ctx context.Context, p *perform.Performer, setup *format.Scenario, since int64) (sight Sight) {
	s := p.Session
	sight.Place = oracle.PlaceOf(&model.Flow{}, s.Current().URL())
	sight.Refused = slices.ContainsFunc(s.Exchanges(), func(e *model.Exchange) bool {
		return e.Seq > since && e.User == s.User() && (e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden)
	})
	if first := slices.IndexFunc(setup.Steps, func(step format.Step) bool {
		return step.Target != nil && step.Check == nil && !step.Optional
	}); first >= 0 {
		_, err := exactly{p, setup.Steps[first].Target}.Target(ctx)
		sight.Asks = err == nil
	}
	for _, step := range slices.Backward(setup.Steps) {
		if step.Check == nil {
			break
		}
		step, err := p.Expand(step)
		if err == nil && step.Check.Kind != "api" && step.Check.As == "" && p.Holds(ctx, &step, exactly{p, step.Target}) {
			sight.Holds++
		}
	}
	return sight
}

// Carries reports whether a page that was given a new state is as signed in as the one on which the setup ended.
// A greeting may have gone, if the way in has too.
func (s Sight) Carries(ended Sight) bool {
	return s.Place == ended.Place && s.Asks == ended.Asks && (s.Holds >= ended.Holds || (!s.Asks && !s.Refused))
}

// Matches reports whether a page shows at least as much of a sign-in as a good one did.
func (s Sight) Matches(good Sight) bool {
	return s.Place == good.Place && s.Asks == good.Asks && s.Holds >= good.Holds && (good.Refused || !s.Refused)
}

// Enter gives the current user, who has opened no page yet, a state. It opens its page, and waits for that to match a good one.
// With patience, a page that says nothing against a sign-in gets that long to be drawn.
func Enter(
	ctx context.Context, p *perform.Performer, setup *format.Scenario, state *State, good Sight, patience time.Duration,
) (sight Sight) {
	s, began := p.Session, session.Mark()
	if s.Restore(ctx, state.Storage) != nil || s.Navigate(ctx, state.URL, p.Timeout) != nil ||
		s.Await(ctx, session.Rested, began, p.Timeout) != nil {
		return sight
	}
	for name, value := range state.Vars {
		p.Scope.Set(name, value)
	}
	rested := time.Now()
	_ = s.Retry(ctx, max(times.SignedIn, patience), func() error { // the caller judges the last sight
		sight = Look(ctx, p, setup, began)
		if sight.Matches(good) || (time.Since(rested) > times.SignedIn && !sight.Carries(good)) {
			return nil
		}
		return session.Waiting("it does not look signed in")
	})
	return sight
}

// exactly finds an element only as it was recorded.
type exactly struct {
	p     *perform.Performer
	print *fingerprint.Fingerprint
}

func (e exactly) Target(ctx context.Context) (session.Node, error) {
	if e.print == nil {
		return session.Node{}, nil
	}
	return e.p.FindExact(ctx, e.print.Expand(func(text string) string {
		expanded, _ := e.p.Scope.Expand(text) // one that cannot be is a text that differs
		return expanded
	}))
}

func (e exactly) Destination(ctx context.Context) (session.Node, error) { return e.Target(ctx) }
func (e exactly) Again(ctx context.Context) (session.Node, error)       { return e.Target(ctx) }
func (exactly) Sending(*model.Step)                                     {}
