// Package suite runs scenarios side by side, each in a clean context, and keeps the browsers for that.
package suite

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"edgepilot/oracle"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/audit"
	"edgepilot/scenarios/internal/replay"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/signin"
	"edgepilot/session"
)

// Runner plays the scenarios of one request.
type Runner struct {
	Store   format.Store
	Workers int
	// Repeat is how often each run is made, if more than once.
	Repeat int
	// Pictures has every step photographed.
	Pictures bool
	// Options gives those of one run, and Open its context.
	Options func() replay.Options
	Open    func(context.Context, *replay.Run) (*session.Session, error)
	// Before readies the app and the context just before a run, and After may amend its result.
	Before func(context.Context, *Job) error
	After  func(*Job, *report.Result)
	// Progress, if set, is told of each step of one scenario, or each scenario of several.
	Progress func(done, total int, what string)

	schedule *schedule
	signIns  signin.Shared
	// running counts the runs under way, and begun all so far.
	running, begun atomic.Int64
}

// Job is a run with its context ready, or the reason why it has none.
type Job struct {
	Run     *replay.Run
	Session *session.Session

	name string
	err  error
}

// Prepare reads a scenario, and opens a context for the run of a row. Only the first run of a scenario learns.
func (r *Runner) Prepare(ctx context.Context, name string, row int, isFirst bool) *Job {
	j, options := &Job{name: name, err: errors.New("it was cancelled")}, r.Options()
	options.Row, options.Learn = row, options.Learn && isFirst
	if r.schedule != nil {
		options.OnPart, options.IsSetup = r.schedule.pass, r.schedule.trials[name] != nil
	}
	if r.schedule != nil && (len(r.schedule.names) > 1 || r.hasSeveralRuns(name)) {
		options.SignIns = &r.signIns
	}
	if ctx.Err() != nil {
		return j
	}
	j.Run, j.err = replay.New(name, options)
	if j.err == nil {
		j.Session, j.err = r.Open(ctx, j.Run)
	}
	return j
}

func (r *Runner) hasSeveralRuns(name string) bool {
	scenario, err := r.Store.Load(name)
	return err == nil && max(len(scenario.Rows), 1)*max(r.Repeat, 1) > 1
}

// Close disposes of the job's context.
func (j *Job) Close() {
	if j.Session != nil {
		j.Session.Close()
	}
}

// Rows is how many runs the job's scenario has.
func (j *Job) Rows() int {
	if j.Run == nil {
		return 1
	}
	return max(len(j.Run.Main().Rows), 1)
}

// Play runs a job, and keeps its evidence. Its session stays open.
func (r *Runner) Play(ctx context.Context, j *Job) *report.Result {
	if j.err == nil {
		if err := r.Before(ctx, j); err != nil {
			j.err = errors.New(j.Run.Vault.Redact(err.Error()))
		}
	}
	if j.err != nil {
		result := report.Unrunnable(j.name, j.err)
		if ctx.Err() == nil && format.CheckName(j.name) == nil && r.Store.Vacant(j.name) != nil {
			r.Keep(result)
		}
		return result
	}
	seen := audit.Seen{}
	if audit.Stale(r.Store, j.name) {
		j.Run.OnPage = func() {
			seen.Note(ctx, j.Session, oracle.PlaceOf(j.Run.Flow(), j.Session.Current().URL()).Path, j.Run.Vault.Redact)
		}
	}
	if r.Workers <= 1 { // otherwise another run may be between its copy and its paste
		j.Session.EmptyClipboard()
	}
	if r.Pictures {
		j.Session.KeepPictures(true)
	}
	others, begun := r.running.Add(1)-1, r.begun.Add(1)
	result := j.Run.Play(ctx, j.Session)
	r.running.Add(-1)
	others += r.begun.Load() - begun
	if others > 0 && result.Verdict == report.Fail {
		result.Notes = append(result.Notes, fmt.Sprintf("%s ran beside it, on the same backend. It was not run again: "+
			"to rule them out, replay it by itself.", report.Count(int(others), "other scenario")))
	}
	result.Siblings = j.Rows()*max(r.Repeat, 1) - 1
	r.After(j, result)
	r.illustrate(ctx, j, result)
	r.Keep(result)
	if len(seen) > 0 && result.Verdict.Green() {
		_ = seen.Save(r.Store, j.name) // the next run tries again
	}
	return result
}

// Keep writes a run's evidence. A disk that takes none does not change the verdict.
func (r *Runner) Keep(result *report.Result) {
	if err := result.Save(r.Store); err != nil {
		result.Notes = append(result.Notes, "warning: no evidence was kept: "+err.Error())
	}
}

// TellSteps has each step told before it is done.
func (j *Job) TellSteps(progress func(done, total int, what string)) {
	if j.Run != nil && progress != nil {
		done, total := 0, j.Run.Len()
		j.Run.Progress = func(step *format.Step) {
			done++
			progress(done, total, j.Run.Vault.Redact(step.ID+" "+step.Description))
		}
	}
}

// PlayAll runs the scenarios, so many at once as there are Workers. The rows and repeats of one run in turn.
func (r *Runner) PlayAll(ctx context.Context, names []string) []*report.Result {
	r.schedule = (&schedule{names: names})
	if len(names) > 1 {
		r.schedule = newSchedule(r.Store, names)
	}
	var mu sync.Mutex
	var taken atomic.Int64
	results := map[string][]*report.Result{}
	take := func() *Job {
		if index := int(taken.Add(1)) - 1; index < len(names) {
			return r.Prepare(ctx, r.schedule.names[index], 0, true)
		}
		return nil
	}
	var workers sync.WaitGroup
	for range min(max(r.Workers, 1), len(names)) {
		workers.Go(func() {
			for j := take(); j != nil; {
				if len(names) == 1 {
					j.TellSteps(r.Progress)
				}
				next := sync.OnceValue(take)
				all := r.playScenario(ctx, j, next)
				r.schedule.finish(j.name, all)
				mu.Lock()
				results[j.name] = all
				if len(names) > 1 && r.Progress != nil {
					r.Progress(len(results), len(names), string(report.SuiteVerdict(all))+" "+j.name)
				}
				mu.Unlock()
				j = next()
			}
		})
	}
	workers.Wait()
	var all []*report.Result
	for _, name := range names {
		all = append(all, results[name]...)
	}
	return all
}

// playScenario plays each row of a job's scenario, as often as asked.
func (r *Runner) playScenario(ctx context.Context, j *Job, next func() *Job) (results []*report.Result) {
	if unrun := r.schedule.await(ctx, j.name); unrun != nil {
		j.Close()
		r.Keep(unrun)
		return []*report.Result{unrun}
	}
	rows, repeat := j.Rows(), max(r.Repeat, 1)
	for row := range rows {
		var repeats []*report.Result
		for i := 0; i < repeat && (i == 0 || ctx.Err() == nil); i++ {
			// The last scenario may have taken the browser with it.
			if isFirst := row+i == 0; !isFirst || (j.Session != nil && !j.Session.Alive() && ctx.Err() == nil) {
				j = r.Prepare(ctx, j.name, row, isFirst)
			}
			repeats = append(repeats, r.playBefore(ctx, j, next))
		}
		results = append(results, report.Repeated(repeats))
	}
	return results
}

// playBefore plays a job and closes it. The next is prepared meanwhile, once the first page no longer needs the processor.
func (r *Runner) playBefore(ctx context.Context, j *Job, next func() *Job) *report.Result {
	if j.Run != nil {
		begun, tell := 0, j.Run.Progress
		j.Run.Progress = func(step *format.Step) {
			begun++
			if begun == 2 {
				go next()
			}
			if tell != nil {
				tell(step)
			}
		}
	}
	defer j.Close() // before the next begins: its pages may still be calling the shared backend
	return r.playRecovering(ctx, j)
}

// playRecovering keeps a fault of our own, on a worker's goroutine, from ending the server.
func (r *Runner) playRecovering(ctx context.Context, j *Job) (result *report.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = report.Unrunnable(j.name, fmt.Errorf("an internal error: %v", cause))
		}
	}()
	return r.Play(ctx, j)
}
