package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"edgepilot/oracle"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/audit"
	"edgepilot/scenarios/internal/replay"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/secret"
	"edgepilot/session"
)

// Replay says what to replay, and how.
type Replay struct {
	// Name is one scenario. Without it, all are run that have any of Tags.
	Name    string
	Tags    []string
	BaseURL string
	Vars    map[string]string
	Heal    bool
	// Timeout is a step's wait, if not the configured one.
	Timeout time.Duration
	// Keep leaves a failed run's page live, and Resume goes on from its failed step.
	Keep, Resume bool
	// Progress, if set, is told of each step of one scenario, or each scenario of several.
	Progress func(done, total int, what string)

	learn bool
}

// Replayed is a replay's report. Text starts with the verdict.
type Replayed struct {
	Text  string
	Green bool
}

func unrunnable(name string, err error) *report.Result {
	return &report.Result{Scenario: name, Verdict: report.Error, Started: time.Now(), Failure: &report.Failure{Cause: err.Error()}}
}

func refusal(err error) Replayed { return Replayed{Text: string(report.Error) + ": " + err.Error()} }

// Replay runs scenarios, each in a clean context.
func (w *Workbench) Replay(ctx context.Context, request Replay) Replayed {
	started := time.Now()
	names, err := w.choose(request)
	if err == nil {
		err = w.checkOrigins(request)
	}
	var results []*report.Result
	switch {
	case request.Resume:
		results, err = w.resume(ctx, request)
	case err != nil:
	case request.Keep && len(names) != 1:
		err = errors.New("keep needs the name of one scenario")
	case request.Keep:
		results, err = w.playAndKeep(ctx, names[0], request)
	default:
		results = w.playAll(ctx, names, request)
	}
	if err != nil {
		results = []*report.Result{unrunnable("replay", err)}
	}
	replayed := Replayed{Green: report.SuiteVerdict(results).Green()}
	switch {
	case err != nil:
		replayed = refusal(err)
	case len(results) == 1:
		replayed.Text = results[0].Text()
	default:
		file, err := report.SaveSuite(w.store, results, started)
		if err != nil {
			file = "not written: " + err.Error()
		}
		replayed.Text = report.SuiteText(results, file)
	}
	if path := w.config.Suite.JUnit; path != "" {
		data, err := report.JUnit(results, started)
		if err = cmp.Or(err, format.WriteFile(path, data, 0o644)); err != nil && replayed.Green {
			return refusal(fmt.Errorf("%w\n%s", err, replayed.Text))
		} else if err != nil {
			replayed.Text += "\n" + err.Error()
		}
	}
	return replayed
}

// choose returns the names to run: this shard's share of those asked for.
func (w *Workbench) choose(request Replay) (names []string, err error) {
	suite := w.config.Suite
	if request.Name != "" {
		return []string{request.Name}, nil
	}
	if names = slices.Compact(slices.Sorted(slices.Values(suite.Names))); len(names) == 0 {
		if names, err = w.store.Names(); err != nil {
			return nil, err
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("there is no scenario in %s: record one and save it with save_scenario", w.store.Dir)
	}
	if len(request.Tags) > 0 {
		// A file that cannot be read may have had the tag, so it stays in and is reported.
		names = slices.DeleteFunc(names, func(name string) bool {
			scenario, err := w.store.Load(name)
			return err == nil && !slices.ContainsFunc(scenario.Tags, func(tag string) bool { return slices.Contains(request.Tags, tag) })
		})
		if len(names) == 0 {
			return nil, fmt.Errorf("no scenario has any of the tags %q", request.Tags)
		}
	}
	var share []string
	for i, name := range names {
		if suite.Shards == 0 || i%suite.Shards == suite.Shard-1 {
			share = append(share, name)
		}
	}
	return share, nil
}

// checkOrigins refuses to move an origin that no scenario has: the flow would write to the recorded one instead.
func (w *Workbench) checkOrigins(request Replay) error {
	for variable := range request.Vars {
		origin, moves := strings.CutPrefix(variable, "origin.")
		if !moves {
			continue
		}
		names, _ := w.store.Names() // all, so that each shard can be given the same
		if request.Name != "" {
			names = []string{request.Name}
		}
		if !slices.ContainsFunc(names, func(name string) bool {
			chain, err := replay.Chain(w.store, name)
			return (err != nil && request.Name != "") || slices.ContainsFunc(chain, func(part replay.Part) bool {
				return slices.ContainsFunc(part.Origins, func(o oracle.Origin) bool { return o.Name == origin })
			})
		}) {
			return fmt.Errorf("no scenario has an origin named %q: a scenario's file lists its origins", origin)
		}
	}
	return nil
}

func (w *Workbench) replayOptions(request Replay, vault *secret.Vault) replay.Options {
	return replay.Options{Store: w.store, Vault: vault, BaseURL: request.BaseURL, Vars: request.Vars, Heal: request.Heal,
		Timeout: cmp.Or(request.Timeout, w.config.Timeout), Upload: w.uploadPath, Learn: request.learn, Keep: request.Keep}
}

// job is a run with its context ready, or the reason why it has none.
type job struct {
	name    string
	run     *replay.Run
	session *session.Session
	err     error
}

// prepare reads a scenario and its secrets anew, and opens a context for it.
func (w *Workbench) prepare(ctx context.Context, name string, request Replay) *job {
	j := &job{name: name}
	vault := secret.Open(w.store, w.config.SecretsFile)
	if request.Keep {
		vault = w.vault.Reloaded() // its page will be the live one
	}
	if j.run, j.err = replay.New(name, w.replayOptions(request, vault)); j.err != nil {
		return j
	}
	if request.Keep {
		j.session, j.err = w.openLive(ctx, j.run.Main().Browser)
	} else {
		j.session, j.err = w.newSession(ctx, w.config.Headless == nil || *w.config.Headless, j.run.Main().Browser, vault)
	}
	return j
}

func (w *Workbench) play(ctx context.Context, j *job) *report.Result {
	if j.err != nil {
		result := unrunnable(j.name, j.err)
		if format.CheckName(j.name) == nil && w.store.Vacant(j.name) != nil {
			w.keepResult(result)
		}
		return result
	}
	seen := audit.Seen{}
	if audit.Stale(w.store, j.name) {
		j.run.OnPage = func() {
			seen.Note(ctx, j.session, oracle.PlaceOf(j.run.Flow(), j.session.Current().URL()).Path, j.run.Vault.Redact)
		}
	}
	result := j.run.Play(ctx, j.session)
	if w.keepResult(result); len(seen) > 0 && result.Verdict.Green() {
		_ = seen.Save(w.store, j.name) // the next run tries again
	}
	return result
}

// keepResult writes a run's evidence. A disk that takes none does not change the verdict.
func (w *Workbench) keepResult(result *report.Result) {
	if err := result.Save(w.store); err != nil {
		result.Notes = append(result.Notes, "warning: no evidence was kept: "+err.Error())
	}
}

func stepProgress(j *job, progress func(done, total int, what string)) {
	if j.run != nil && progress != nil {
		done, total := 0, j.run.Len()
		j.run.Progress = func(step *format.Step) {
			done++
			progress(done, total, j.run.Vault.Redact(step.ID+" "+step.Description))
		}
	}
}

// playAll prepares each context while the scenario before it runs, and closes it while the next does.
func (w *Workbench) playAll(ctx context.Context, names []string, request Replay) []*report.Result {
	results := make([]*report.Result, len(names))
	type numbered struct {
		*job
		index int
	}
	jobs := make(chan numbered)
	var workers sync.WaitGroup
	var mu sync.Mutex
	finished := 0
	for range min(max(w.config.Suite.Workers, 1), len(names)) {
		workers.Go(func() {
			for j := range jobs {
				if j.session != nil && !j.session.Alive() && ctx.Err() == nil { // the last scenario took the browser with it
					j.job = w.prepare(ctx, j.name, request)
				}
				if len(names) == 1 {
					stepProgress(j.job, request.Progress)
				}
				result := w.playRecovering(ctx, j.job)
				if j.session != nil {
					j.session.Close() // before the next begins: its pages may still be calling the shared backend
				}
				mu.Lock()
				results[j.index], finished = result, finished+1
				if len(names) > 1 && request.Progress != nil {
					request.Progress(finished, len(names), string(result.Verdict)+" "+j.name)
				}
				mu.Unlock()
			}
		})
	}
	for i, name := range names {
		if ctx.Err() != nil {
			mu.Lock()
			results[i] = unrunnable(name, errors.New("it was cancelled"))
			mu.Unlock()
			continue
		}
		jobs <- numbered{w.prepare(ctx, name, request), i}
	}
	close(jobs)
	workers.Wait()
	return results
}

// playRecovering keeps a fault of our own, on a worker's goroutine, from ending the server.
func (w *Workbench) playRecovering(ctx context.Context, j *job) (result *report.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = unrunnable(j.name, fmt.Errorf("an internal error: %v", cause))
		}
	}()
	return w.play(ctx, j)
}

func (w *Workbench) playAndKeep(ctx context.Context, name string, request Replay) ([]*report.Result, error) {
	unlock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if w.human != nil {
		return nil, errPersonRecording
	}
	j := w.prepare(ctx, name, request)
	stepProgress(j, request.Progress)
	result := w.play(ctx, j)
	if result.Verdict == report.Fail {
		w.adopt(j.session)
		w.keep(ctx, j.run, result)
	} else if j.session != nil {
		j.session.Close()
	}
	return []*report.Result{result}, nil
}

func (w *Workbench) keep(ctx context.Context, run *replay.Run, result *report.Result) {
	run.Pause(ctx)
	w.kept = run
	result.Notes = append(result.Notes, "Its page is now the live one: snapshot it, mend the scenario with edit_scenario, then replay with resume: true.")
	if failure := result.Failure; len(failure.Candidates) > 0 {
		failure.Advice = fmt.Sprintf("To repair: edit_scenario retarget %s to the right element's ref.", failure.Step)
	}
}

func (w *Workbench) resume(ctx context.Context, request Replay) ([]*report.Result, error) {
	unlock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	run := w.kept
	if run == nil || !w.live.Alive() || (request.Name != "" && request.Name != run.Main().Name) {
		return nil, errors.New("there is no kept run of that scenario to resume: replay it with keep: true first")
	}
	run.Progress, run.OnPage = nil, nil
	result, err := run.Resume(ctx, request.Heal, cmp.Or(request.Timeout, run.Timeout))
	if err != nil {
		return nil, err
	}
	w.keepResult(result)
	if w.kept = nil; result.Verdict == report.Fail {
		w.keep(ctx, run, result)
	} else {
		run.Pause(ctx)
	}
	return []*report.Result{result}, nil
}
