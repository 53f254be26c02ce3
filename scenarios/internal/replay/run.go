package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"edgepilot/fingerprint"
	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/amend"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/sight"
	"edgepilot/session"
)

// Run is one replay of a scenario, after its setups, in one session.
type Run struct {
	Options

	parts   []Part
	scope   *format.Scope
	session *session.Session
	guard   *guard.Guard
	result  *report.Result

	usersSetups map[string][]Part // each with its own setups
	interrupted *interrupted

	at int // the part under way
	*progress
	choices    [][2]string // words of a recorded member of a group, and of the one taken instead
	amendments []*amend.Amendment
	lessons    []model.Finding // what Options.Learn let pass
}

// progress is how far one part has come.
type progress struct {
	performer *perform.Performer
	expected  model.Expectations // the part's, without those of the excused steps
	order     map[string]int     // of its steps
	recent    *oracle.Ledger     // reads the tail of a long run
	moves     []move
	done      map[string]bool
	outOfTurn []model.Operation // the writes of optional steps that were taken at another step
	excused   []string
	sent      *sentStep      // a step whose input has reached the page, and whose outcome has not come
	used      []session.Node // the elements acted on
	lastUsed  session.Node
	namesakes map[string][]fingerprint.Element
	proofs    map[string]bool // steps that confirm an earlier heal
	search    search
	rows      rows
	concluded bool
	seeing
}

// New plans a run, and refuses one that could not get to its end.
func New(name string, options Options) (*Run, error) {
	r := &Run{Options: options}
	var err error
	if r.parts, r.usersSetups, err = Plan(options.Store, name); err != nil {
		return nil, err
	}
	r.scope = &format.Scope{Vars: map[string]string{}, Secret: options.Vault.Value, Now: time.Now()}
	r.scope.Answer = func(_, _ string) (string, bool) { return "", false }
	if rows := r.Main().Rows; options.Row < len(rows) {
		for _, variable := range slices.Sorted(maps.Keys(rows[options.Row])) {
			if r.scope.Vars[variable], err = r.scope.Expand(rows[options.Row][variable]); err != nil {
				return nil, fmt.Errorf("row %d, %s: %w", options.Row+1, variable, err)
			}
		}
	}
	maps.Copy(r.scope.Vars, options.Vars)
	return r, r.preflight(r.parts)
}

// Main is the scenario that was asked for.
func (r *Run) Main() Part { return r.parts[len(r.parts)-1] }

func (r *Run) part() Part { return r.parts[r.at] }

// Len is the number of steps, those of the setups included.
func (r *Run) Len() (steps int) {
	for _, part := range r.parts {
		steps += len(part.Steps)
	}
	return steps
}

// Flow is what the scenario under way has done and sent.
func (r *Run) Flow() *model.Flow {
	if r.progress == nil {
		return &model.Flow{}
	}
	return r.performer.Flow()
}

// Scope holds the variables as the run has left them.
func (r *Run) Scope() *format.Scope { return r.scope }

// Play runs the scenario in a session, to its end or its first failure.
func (r *Run) Play(ctx context.Context, s *session.Session) *report.Result {
	// From its first doubt on, a run has something to show.
	r.session, r.guard = s, &guard.Guard{Session: s, OnDoubt: func() { s.KeepPictures(true) }}
	viewport := fmt.Sprintf("%dx%d", s.Environment.Width, s.Environment.Height)
	r.result = &report.Result{Scenario: r.Main().Name, Browser: s.Browser().Version, Viewport: viewport}
	if rows := r.Main().Rows; r.Row < len(rows) {
		r.result.Row = report.RowName(r.Row, rows[r.Row])
	}
	return r.playOn(ctx)
}

func (r *Run) playOn(ctx context.Context) *report.Result {
	result := r.result
	result.Started = time.Now()
	err := r.playParts(ctx)
	if err == nil {
		r.enrich()
	}
	r.showAmendments()
	result.Verdict, result.Unlearned = report.Pass, r.Main().Writes() && !r.Main().Learned && !r.Learn
	if slices.ContainsFunc(result.Steps, func(s report.Step) bool { return s.Heal != nil }) {
		result.Verdict = report.Healed
	}
	result.Notes = append(result.Notes, r.guard.TakeNotes()...)
	if err != nil {
		r.fail(ctx, err)
		r.cleanUp(ctx)
	}
	if r.progress != nil && r.done != nil {
		r.performer.Capture(r.part().Name, string(result.Verdict))
	}
	if r.Learn {
		r.learn(ctx)
	}
	result.DurationMS = time.Since(result.Started).Milliseconds()
	r.redact()
	return result
}

func (r *Run) playParts(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if err := r.guard.Arm(ctx, stop); err != nil {
		return err
	}
	return r.playThrough(ctx, len(r.parts)-1)
}

func (r *Run) setupName() string {
	if r.at == len(r.parts)-1 {
		return ""
	}
	return r.part().Name
}

// note tells of something that fails nothing, once.
func (r *Run) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.result.Notes, note) {
		r.result.Notes = append(r.result.Notes, note)
	}
}

func (r *Run) newPerformer() *perform.Performer {
	p := &perform.Performer{Scope: r.scope, Vault: r.Vault, Ledger: &oracle.Ledger{}, Timeout: r.Timeout, Upload: r.Upload}
	p.Databases, p.PlaySetup = r.Databases, r.playUsersSetup
	p.Use(r.session)
	return p
}

func (r *Run) beginPart(ctx context.Context) error {
	part, p := r.part(), r.newPerformer()
	p.See, p.Sole = r.see, part.Learned && !r.InCompany
	if recorded, err := time.Parse(time.DateOnly, part.Recorded); err == nil {
		p.DaysLater = int(time.Since(recorded).Hours() / 24)
	}
	r.progress = &progress{performer: p, done: map[string]bool{}, proofs: map[string]bool{}, namesakes: map[string][]fingerprint.Element{}}
	r.scope.Answer = func(assertion, path string) (string, bool) {
		return r.match().Lookup(assertion, path)
	}
	r.expect()
	return cmp.Or(r.watchRows(ctx), r.moveOrigins(ctx))
}

// expect takes on the part's expectations as they now are, without the calls that an excused step would have caused.
func (r *Run) expect() {
	rest := *r.part().Scenario
	rest.Assertions = slices.Clone(rest.Assertions)
	r.allowForOptionalPages(&rest)
	for _, id := range r.excused {
		rest.ExcuseStep(id)
	}
	rest.Ignored = slices.Concat(rest.Ignored, r.outOfTurn)
	if r.NoReadBack {
		rest.Assertions = slices.DeleteFunc(rest.Assertions, func(a model.Assertion) bool { return a.ReadBack && !hasRows(a) })
	}
	r.expected, r.order, r.recent = rest.Expectations, map[string]int{}, &oracle.Ledger{}
	for i, step := range rest.Steps {
		r.order[step.ID] = i
		r.session.Allow(r.performer.TimeoutOf(&step)) // the work that a check waits for begins at the action before it
	}
	r.guard.Watch(guard.Subject{Ledger: r.performer.Ledger, Flow: r.performer.Flow, Expected: r.expected})
}

func (r *Run) excuse(id string) {
	r.excused = append(r.excused, id)
	r.expect()
}

func (r *Run) playPart(ctx context.Context) error {
	if len(r.part().Steps) == 0 {
		return &unrunnable{errors.New("it has no steps")}
	}
	if r.progress == nil {
		if err := r.beginPart(ctx); err != nil {
			return err
		}
	}
	if failed := r.playSteps(ctx, r.part().CleanupFrom); failed != nil {
		return failed
	}
	if !r.concluded {
		if err := r.conclude(ctx); err != nil {
			return &stepFailure{step: &r.part().Steps[r.part().CleanupFrom()-1], cause: err}
		}
	}
	r.concluded = r.part().CleanupFrom() < len(r.part().Steps) // what is cleaned up cannot be checked again
	if failed := r.playSteps(ctx, func() int { return len(r.part().Steps) }); failed != nil {
		return failed
	}
	return nil
}

// playSteps plays those that are not done, up to an index.
func (r *Run) playSteps(ctx context.Context, until func() int) *stepFailure {
	for at := 0; at < until(); at++ {
		step := r.part().Steps[at]
		if r.done[step.ID] {
			continue
		}
		if failed := r.playStep(ctx, &step); failed != nil && (r.interrupted != nil || !r.detour(ctx, failed)) {
			return failed
		} else if failed != nil {
			at = -1 // the steps have changed
		}
	}
	return nil
}

// aftermath is how long a run goes on after its last action's write, for a repeat or an error that trails it.
const aftermath = 200 * time.Millisecond

// conclude drains the traffic, and checks all that was left open.
func (r *Run) conclude(ctx context.Context) error {
	p := r.performer
	proved, lost := r.readBack(ctx, 0) // in the time that has to pass anyway
	p.Linger(ctx, aftermath)
	if r.session.AwaitTimers(ctx, func(t session.LateTimer) bool { return !slices.Contains(r.part().Timers, t.Delay) }) {
		r.session.Linger(ctx, aftermath)
	}
	r.session.Drain(ctx, p.LastAction(), readLimit, readLimit)
	if err := r.awaitCalls(ctx, nil, func() error { return nil }); err != nil {
		return err
	}
	if id := p.Awaiting(); id != "" {
		return fmt.Errorf("%s is to hold after the next action, and there is none", id)
	}
	if err := cmp.Or(p.CheckStanding(ctx, false), p.RecheckAbsences(ctx), r.checkExceptions(), r.checkOrigins()); err != nil {
		return err
	}
	if err := r.see(ctx, &format.Step{ID: sight.End}, session.Node{}); err != nil {
		return err
	}
	if lost != nil {
		proved, lost = r.readBack(ctx, r.Timeout)
	}
	if lost == nil {
		var stored []string
		stored, lost = r.checkRows(ctx)
		proved = append(proved, stored...)
	}
	match := r.match()
	if lost == nil {
		r.result.Unproved = append(r.result.Unproved, report.Named(r.setupName(), match.Unproved(proved))...)
	}
	if ids := match.Unmeasured(); len(ids) > 0 {
		r.note("The measured amounts of %s were not checked, as this run had other inputs.", strings.Join(ids, ", "))
	}
	return cmp.Or(context.Cause(ctx), lost)
}
