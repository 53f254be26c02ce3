package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"edgepilot/oracle"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

// Run is one replay of a scenario, after its setups, in one session.
type Run struct {
	Options
	// Lessons are the findings that Options.Learn let pass.
	Lessons []oracle.Finding

	parts   []Part
	scope   *format.Scope
	session *session.Session
	result  *report.Result

	// The part under way.
	at        int
	performer *perform.Performer
	done      map[string]bool // its steps that are over
	sent      *sentStep       // a step whose input has reached the page, and whose outcome has not come
	choices   [][2]string     // words of a recorded member of a group, and of the one taken instead

	guarding bool
	mu       sync.Mutex // the guard runs on its own goroutine
	expected oracle.Expectations
	aborted  *aborted
	stopStep context.CancelCauseFunc
	passed   []int // the ids of the writes that the guard let through
	quieted  []string
}

// New plans a run, and refuses one that could not get to its end.
func New(name string, options Options) (*Run, error) {
	parts, err := Chain(options.Store, name)
	if err == nil {
		err = options.preflight(parts)
	}
	if err != nil {
		return nil, err
	}
	return &Run{Options: options, parts: parts, scope: &format.Scope{Vars: maps.Clone(options.Vars), Secret: options.Vault.Value}}, nil
}

// Main is the scenario that was asked for.
func (r *Run) Main() Part { return r.parts[len(r.parts)-1] }

// Len is the number of steps, those of the setups included.
func (r *Run) Len() (steps int) {
	for _, part := range r.parts {
		steps += len(part.Steps)
	}
	return steps
}

// Flow is what the scenario under way has done and sent.
func (r *Run) Flow() *oracle.Flow { return r.performer.Flow() }

// Scope holds the variables as the run has left them.
func (r *Run) Scope() *format.Scope { return r.scope }

// Play runs the scenario in a session, to its end or its first failure.
func (r *Run) Play(ctx context.Context, s *session.Session) *report.Result {
	r.session = s
	r.result = &report.Result{Scenario: r.Main().Name, Browser: s.Browser().Version, Viewport: fmt.Sprintf("%dx%d", s.Environment.Width, s.Environment.Height)}
	return r.playOn(ctx)
}

// Resume goes on from the failed step, with the scenarios as they now are. Input that reached the
// page is not sent again, unless the step has been changed and none of its writes left the browser.
func (r *Run) Resume(ctx context.Context, heal bool, timeout time.Duration) (*report.Result, error) {
	parts, err := Chain(r.Store, r.Main().Name)
	if err != nil {
		return nil, err
	}
	if len(parts) != len(r.parts) {
		return nil, errors.New("its setup has changed: replay it from the start")
	}
	if err := r.preflight(parts); err != nil {
		return nil, err
	}
	r.parts, r.Heal, r.Timeout, r.performer.Timeout = parts, heal, timeout, timeout
	if sent := r.sent; sent != nil {
		at := r.parts[r.at].StepIndex(sent.step.ID)
		if at < 0 || (sent.differsFrom(r.parts[r.at].Steps[at]) && !r.wroteSince(sent.seq)) {
			r.sent = nil
		}
	}
	r.performer.Ledger = &oracle.Ledger{} // the assertions may have changed
	r.expect(r.parts[r.at].Expectations)
	for _, step := range r.result.Steps {
		if step.Status == report.Skipped && step.Setup == r.setupName() {
			r.excuse(step.ID)
		}
	}
	earlier := r.result
	r.result = &report.Result{Scenario: earlier.Scenario, Browser: earlier.Browser, Viewport: earlier.Viewport, Assertions: earlier.Assertions,
		Steps: slices.DeleteFunc(slices.Clone(earlier.Steps), func(s report.Step) bool { return s.Status == report.Failed })}
	return r.playOn(ctx), nil
}

func (r *Run) wroteSince(seq int64) bool {
	return slices.ContainsFunc(r.session.Exchanges(), func(e *oracle.Exchange) bool { return e.Seq > seq && e.MayWrite() })
}

// Pause lifts the guard from a page that is kept for repair. Resume puts it back.
func (r *Run) Pause(ctx context.Context) {
	if r.guarding {
		_ = r.session.Guard(ctx, nil) // a session that has gone needs none
	}
}

func (r *Run) playOn(ctx context.Context) *report.Result {
	result := r.result
	result.Started = time.Now()
	var err error
	if r.guarding {
		err = r.session.Guard(ctx, r.allow)
	}
	for err == nil && r.at < len(r.parts) {
		if err = r.playPart(ctx); err == nil {
			r.performer.Release()
			result.Assertions += len(r.expected.Assertions)
			if r.at++; r.at < len(r.parts) {
				r.mu.Lock()
				r.performer = nil
				r.mu.Unlock()
			}
		}
	}
	result.Verdict = report.Pass
	if slices.ContainsFunc(result.Steps, func(s report.Step) bool { return s.Heal != nil }) {
		result.Verdict = report.Healed
	}
	r.mu.Lock()
	result.Notes, r.quieted = append(result.Notes, r.quieted...), nil
	r.mu.Unlock()
	if err != nil {
		r.fail(ctx, err)
	}
	result.DurationMS = time.Since(result.Started).Milliseconds()
	r.redact()
	return result
}

func (r *Run) setupName() string {
	if r.at == len(r.parts)-1 {
		return ""
	}
	return r.parts[r.at].Name
}

func (r *Run) beginPart(part Part) (err error) {
	if r.scope.Origins, err = r.originsOf(part, r.Main()); err != nil {
		return err
	}
	p := &perform.Performer{Scope: r.scope, Vault: r.Vault, Ledger: &oracle.Ledger{}, Timeout: r.Timeout, Upload: r.Upload}
	p.Use(r.session)
	if recorded, err := time.Parse(time.DateOnly, part.Recorded); err == nil {
		p.DaysLater = int(time.Since(recorded).Hours() / 24)
	}
	r.scope.Answer = func(assertion, path string) (string, bool) {
		return p.Ledger.Lookup(r.expected, p.Flow(), assertion, path)
	}
	r.mu.Lock()
	r.performer, r.done = p, map[string]bool{}
	r.mu.Unlock()
	r.expect(part.Expectations)
	return nil
}

func (r *Run) expect(expected oracle.Expectations) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expected, r.aborted = expected, nil
}

// excuse drops the calls that a skipped step would have caused.
func (r *Run) excuse(id string) {
	rest := format.Scenario{Expectations: r.expected}
	rest.Assertions = slices.Clone(rest.Assertions)
	for _, a := range r.expected.Assertions {
		if a.Earliest == id {
			rest.RemoveAssertion(a.ID, true)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expected = rest.Expectations
}

func (r *Run) playPart(ctx context.Context) error {
	part := r.parts[r.at]
	if r.performer == nil {
		if err := r.beginPart(part); err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r.mu.Lock()
	r.stopStep = stop
	r.mu.Unlock()
	for i := range part.Steps {
		if step := &part.Steps[i]; !r.done[step.ID] {
			if err := r.playStep(ctx, step); err != nil {
				return err
			}
		}
	}
	if len(part.Steps) == 0 {
		return &unrunnable{errors.New("it has no steps")}
	}
	if err := r.conclude(ctx); err != nil {
		return &stepFailure{step: &part.Steps[len(part.Steps)-1], cause: err}
	}
	return nil
}

// aftermath is how long a run goes on after its last action's write, for a repeat or an error that trails it.
const aftermath = 200 * time.Millisecond

// conclude drains the traffic, and checks all that was left open.
func (r *Run) conclude(ctx context.Context) error {
	p := r.performer
	p.Linger(ctx, aftermath)
	r.session.Drain(ctx, p.LastAction(), readLimit, readLimit)
	if err := r.awaitCalls(ctx, nil, func() error { return nil }); err != nil {
		return err
	}
	if id := p.Awaiting(); id != "" {
		return fmt.Errorf("%s is to hold after the next action, and there is none", id)
	}
	if err := cmp.Or(p.CheckStanding(ctx, false), p.RecheckAbsences(ctx)); err != nil {
		return err
	}
	return context.Cause(ctx)
}
