// Package suite runs scenarios side by side, each in a clean context, and keeps the browsers for that.
package suite

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"edgepilot/oracle"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/audit"
	"edgepilot/scenarios/internal/replay"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

// Runner plays the scenarios of one request.
type Runner struct {
	Store   format.Store
	Workers int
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
}

// Job is a run with its context ready, or the reason why it has none.
type Job struct {
	Run     *replay.Run
	Session *session.Session

	name  string
	index int // among those of its suite
	err   error
}

// Prepare reads a scenario, and opens a context for it.
func (r *Runner) Prepare(ctx context.Context, name string) *Job {
	j := &Job{name: name}
	if j.Run, j.err = replay.New(name, r.Options()); j.err == nil {
		j.Session, j.err = r.Open(ctx, j.Run)
	}
	return j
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
	result := j.Run.Play(ctx, j.Session)
	r.After(j, result)
	r.illustrate(ctx, j, result)
	if r.Keep(result); len(seen) > 0 && result.Verdict.Green() {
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

// PlayAll runs the scenarios, so many at once as there are Workers.
func (r *Runner) PlayAll(ctx context.Context, names []string) []*report.Result {
	results := make([]*report.Result, len(names))
	var mu sync.Mutex
	taken, finished := 0, 0
	take := func() *Job {
		mu.Lock()
		index := taken
		taken++
		mu.Unlock()
		if index >= len(names) {
			return nil
		}
		j := &Job{name: names[index], err: errors.New("it was cancelled")}
		if ctx.Err() == nil {
			j = r.Prepare(ctx, names[index])
		}
		j.index = index
		return j
	}
	var workers sync.WaitGroup
	for range min(max(r.Workers, 1), len(names)) {
		workers.Go(func() {
			for j := take(); j != nil; {
				if len(names) == 1 {
					j.TellSteps(r.Progress)
				}
				result, next := r.playBefore(ctx, j, take)
				mu.Lock()
				results[j.index], finished = result, finished+1
				if len(names) > 1 && r.Progress != nil {
					r.Progress(finished, len(names), string(result.Verdict)+" "+j.name)
				}
				mu.Unlock()
				j = next
			}
		})
	}
	workers.Wait()
	return results
}

// playBefore plays a job and closes it. The next is prepared meanwhile, once the first page no longer needs the processor.
func (r *Runner) playBefore(ctx context.Context, j *Job, take func() *Job) (*report.Result, *Job) {
	prepare := sync.OnceValue(take)
	if j.Session != nil && !j.Session.Alive() && ctx.Err() == nil { // the last scenario took the browser with it
		j = r.Prepare(ctx, j.name)
	}
	if j.Run != nil {
		begun, tell := 0, j.Run.Progress
		j.Run.Progress = func(step *format.Step) {
			if begun++; begun == 2 {
				go prepare()
			}
			if tell != nil {
				tell(step)
			}
		}
	}
	result := r.playRecovering(ctx, j)
	if j.Session != nil {
		j.Session.Close() // before the next begins: its pages may still be calling the shared backend
	}
	return result, prepare()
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
