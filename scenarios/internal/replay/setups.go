package replay

import (
	"context"
	"errors"
	"slices"

	"edgepilot/scenarios/format"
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
	r.performer.Release()
	calls := len(slices.DeleteFunc(slices.Clone(r.expected.Assertions), hasRows))
	if r.result.Assertions += calls; r.rows.verdict != nil {
		r.result.Rows += len(r.expected.Assertions) - calls
	}
	r.leavePart(last)
	return nil
}

func (r *Run) leavePart(at int) {
	if r.OnPart != nil {
		r.OnPart(r.parts[at].Name)
	}
	if at < len(r.parts)-1 {
		r.at, r.progress = at+1, nil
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
	endsIt := func(part Part) bool { return signin.SignsOut(part.Scenario) }
	isNeeded := at < len(r.parts)-1 || r.IsSetup
	if r.SignIns == nil || !r.parts[at].Once || !isNeeded || r.at > 0 || r.progress != nil || slices.ContainsFunc(r.parts[at+1:], endsIt) {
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
		if _, ok, err := r.enter(ctx, at, tried, func(sight signin.Sight) bool { return sight == wanted }); ok || err != nil {
			return err
		}
	}
	if shared.Apart {
		shared.Unlock()
		return r.playAfterSetups(ctx, at)
	}
	defer shared.Unlock()
	if shared.State != nil && !isOwnRun {
		r.note("The setup %s ran again, as what it had left no longer held.", name)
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
	r.note("The setup %s runs for each scenario, as what it left could not be read: %s", name, err)
	return nil
}

// proveCarried tries a new state in a clean context, which shows how a good one looks.
func (r *Run) proveCarried(ctx context.Context, at int, shared *signin.SignIn, state *signin.State) error {
	setup, progress := r.parts[at], r.progress
	ended := signin.Look(ctx, r.newPerformer(), setup.Scenario, session.Mark())
	if err := r.session.StartUser(ctx, r.session.User()); err != nil {
		return &unrunnable{err}
	}
	sight, ok, err := r.enter(ctx, at, state, func(sight signin.Sight) bool { return sight.Carries(ended) })
	if ok {
		shared.State, shared.Sight = state, &sight
	} else if shared.Apart = true; err == nil {
		r.note("The setup %s runs for each scenario, as its sign-in is not in cookies or storage.", setup.Name)
	}
	if at == len(r.parts)-1 {
		r.at, r.progress = at, progress
		return nil
	} else if ok || err != nil {
		return err
	}
	return r.playAfterSetups(ctx, at)
}

// enter puts the run where a setup would leave it. If that fails, the run is at its start, in a clean context.
func (r *Run) enter(ctx context.Context, at int, state *signin.State, wanted func(signin.Sight) bool) (signin.Sight, bool, error) {
	r.at, r.progress = at, &progress{performer: r.newPerformer()}
	if err := r.moveOrigins(ctx); err != nil {
		return signin.Sight{}, false, err
	}
	sight, ok := signin.Enter(ctx, r.performer, r.part().Scenario, state, wanted)
	if ok {
		r.leavePart(at)
		return sight, true, nil
	}
	r.at, r.progress = 0, nil
	return sight, false, r.session.StartUser(ctx, r.session.User())
}

// playUsersSetup plays a setup in the midst of a scenario. After a failure, the run stays in that setup.
func (r *Run) playUsersSetup(ctx context.Context, name string) error {
	parts, at, progress, scope, onPage := r.parts, r.at, r.progress, *r.scope, r.OnPage
	r.parts, r.at, r.progress, r.OnPage = append(slices.Clone(r.usersSetups[name]), r.Main()), 0, nil, nil
	if err := r.playThrough(ctx, len(r.parts)-2); err != nil {
		r.interrupted = &interrupted{parts, at, progress, scope}
		return err
	}
	r.OnPage = onPage
	return r.goBack(ctx, &interrupted{parts, at, progress, scope})
}

// interrupted is where a run was when a user's setup began.
type interrupted struct {
	parts    []Part
	at       int
	progress *progress
	scope    format.Scope
}

func (r *Run) goBack(ctx context.Context, to *interrupted) error {
	r.parts, r.at, r.progress, r.interrupted = to.parts, to.at, to.progress, nil
	r.scope.Answer, r.scope.Origins, r.scope.Now = to.scope.Answer, to.scope.Origins, to.scope.Now
	if r.expect(); len(r.moves) == 0 {
		return nil
	}
	return r.guard.Fence(ctx, r.left())
}

var errInUsersSetup = errors.New("it failed in a user's setup: mend that by itself, and replay from the start")
