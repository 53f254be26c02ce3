package replay

import (
	"context"
	"slices"
	"time"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/signin"
	"edgepilot/session"
)

// playThrough plays the parts up to and with one, or starts from what a `once` setup among them has left in an earlier run.
func (r *Run) playThrough(ctx context.Context, last int) error {
	if last < r.at {
		return nil
	}
	if shared := r.signInOf(last); shared != nil {
		return r.signIn(ctx, last, shared)
	}
	return r.playAfterSetups(ctx, last)
}

func (r *Run) playAfterSetups(ctx context.Context, last int) error {
	if err := r.playThrough(ctx, last-1); err != nil {
		return err
	}
	if err := r.playPart(ctx); err != nil {
		return err
	}
	r.leavePart(last)
	return nil
}

func (r *Run) leavePart(at int) {
	if r.OnPart != nil {
		r.OnPart(r.parts[at].Name)
	}
	if at < len(r.parts)-1 {
		r.at, r.now = at+1, nil
	}
}

func (r *Run) scenariosThrough(last int) (chain []*format.Scenario) {
	for _, part := range r.parts[:last+1] {
		chain = append(chain, part.Scenario)
	}
	return chain
}

// signInOf returns the sign-in that a part shares with the suite, or nil.
func (r *Run) signInOf(at int) *signin.SignIn {
	endsIt := func(part plan.Part) bool { return signin.SignsOut(part.Scenario) }
	isNeeded := at < len(r.parts)-1 || r.IsSetup
	if r.SignIns == nil || !r.parts[at].Once || !isNeeded || r.at > 0 || r.now != nil || slices.ContainsFunc(r.parts[at+1:], endsIt) {
		return nil
	}
	return r.SignIns.Of(r.parts[at].Name, r.scenariosThrough(at), r.scope.Vars)
}

// signIn starts from a shared state if that still holds. Otherwise it plays the setup, and shares what that leaves.
func (r *Run) signIn(ctx context.Context, at int, shared *signin.SignIn) error {
	name, isOwnRun := r.parts[at].Name, at == len(r.parts)-1
	var tried *signin.State
	for shared.Lock(); shared.State.IsFresh() && shared.State != tried && !isOwnRun; shared.Lock() {
		tried = shared.State
		wanted := *shared.Sight
		shared.Unlock()
		if _, ok, err := r.enter(ctx, at, tried, wanted, r.Timeout, signin.Sight.Matches); ok || err != nil {
			return err
		}
	}
	if shared.Apart {
		shared.Unlock()
		return r.playAfterSetups(ctx, at)
	}
	defer shared.Unlock()
	if shared.State != nil && !isOwnRun {
		r.shared.Note("The setup %s ran again, as what it had left no longer held.", name)
	}
	shared.State = nil
	if err := r.playAfterSetups(ctx, at); err != nil {
		return err
	}
	state, err := signin.Capture(ctx, r.session, r.scenariosThrough(at), r.scope.Vars)
	if err == nil && shared.Sight != nil {
		shared.State = state
		return nil
	} else if err == nil {
		return r.proveCarried(ctx, at, shared, state)
	}
	shared.Apart = true
	r.shared.Note("The setup %s runs for each scenario, as what it left could not be read: %s", name, err)
	return nil
}

// proveCarried tries a new state in a clean context, which shows how a good one looks.
func (r *Run) proveCarried(ctx context.Context, at int, shared *signin.SignIn, state *signin.State) error {
	setup, own := r.parts[at], r.position
	ended := signin.Look(ctx, r.newPerformer(), setup.Scenario, session.Mark())
	if err := r.session.StartUser(ctx, r.session.User()); err != nil {
		return err
	}
	sight, ok, err := r.enter(ctx, at, state, ended, 0, signin.Sight.Carries)
	if ok {
		shared.State, shared.Sight = state, &sight
	} else {
		shared.Apart = true
	}
	if !ok && err == nil {
		r.shared.Note("The setup %s runs for each scenario, as its sign-in is not in cookies or storage.", setup.Name)
	}
	if at == len(r.parts)-1 {
		r.position = own
		return nil
	} else if ok || err != nil {
		return err
	}
	return r.playAfterSetups(ctx, at)
}

// enter puts the run where a setup would leave it. If that fails, the run is at its start, in a clean context.
func (r *Run) enter(
	ctx context.Context, at int, state *signin.State, good signin.Sight, patience time.Duration, willDo func(seen, good signin.Sight) bool,
) (signin.Sight, bool, error) {
	if _, err := r.moveOrigins(ctx, r.parts[at]); err != nil {
		return signin.Sight{}, false, err
	}
	sight := signin.Enter(ctx, r.newPerformer(), r.parts[at].Scenario, state, good, patience)
	if willDo(sight, good) {
		r.leavePart(at)
		return sight, true, nil
	}
	r.at, r.now = 0, nil
	return sight, false, r.session.StartUser(ctx, r.session.User())
}

// playUsersSetup plays a setup in the midst of a scenario. After a failure, the run stays in that setup.
func (r *Run) playUsersSetup(ctx context.Context, name string) error {
	outer, onPage := r.position, r.OnPage
	r.position, r.OnPage = position{parts: append(slices.Clone(r.shared.Plan.UsersSetups[name]), r.Main())}, nil
	if err := r.playThrough(ctx, len(r.parts)-2); err != nil {
		r.interrupted = &outer
		return err
	}
	r.OnPage = onPage
	return r.goBack(ctx, outer)
}

func (r *Run) goBack(ctx context.Context, outer position) error {
	r.position, r.interrupted = outer, nil
	_, err := r.moveOrigins(ctx, r.now.Part)
	r.takeUp(r.now.Stage)
	return err
}
