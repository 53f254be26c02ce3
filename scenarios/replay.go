package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/replay"
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/secret"
	"edgepilot/scenarios/internal/suite"
	"edgepilot/session"
)

// Replay says what to replay, and how.
type Replay struct {
	// Name is one scenario. Without it, all are run that have any of Tags.
	Name string
	Tags []string
	// Uses narrows them to those that visit or call a path or an operation.
	Uses string
	// Failed narrows them to those whose last verdict was FAIL or ERROR.
	Failed bool
	// Repeat is how often each is run, if more than once.
	Repeat  int
	BaseURL string
	Vars    map[string]string
	Heal    bool
	// Timeout is a step's wait, if not the configured one.
	Timeout time.Duration
	// Keep leaves a failed run's page live, and Resume goes on from its failed step.
	Keep, Resume bool
	// From is the step at which Resume goes on. The actions since the failure stand in for those passed over.
	From string
	// Learn makes the run a second recording, which rewrites the checks.
	Learn bool
	// Progress, if set, is told of each step of one scenario, or each scenario of several.
	Progress func(done, total int, what string)
}

// Replayed is a replay's report. Text starts with the verdict.
type Replayed struct {
	Text  string
	Green bool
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
	case request.From != "" && !request.Resume:
		err = errors.New("from belongs to resume: replay with keep: true, act on the page, then replay with resume: true and from")
	case request.Resume:
		results, err = w.resume(ctx, request)
	case err != nil:
	case request.Keep && (len(names) != 1 || request.Repeat > 1):
		err = errors.New("keep needs the name of one scenario, and no repeat")
	case request.Keep:
		results, err = w.playAndKeep(ctx, names[0], request)
	default:
		results = w.runner(request).PlayAll(ctx, names)
	}
	if err != nil {
		results = []*report.Result{report.Unrunnable("replay", err)}
	}
	w.noteShown(results...)
	if err == nil && request.Name == "" && !request.Resume {
		w.suite.Store(&results)
	}
	replayed := Replayed{Green: report.SuiteVerdict(results).Green()}
	switch {
	case err != nil:
		replayed = refusal(err)
	case len(results) == 0 && request.Failed:
		replayed.Text = string(report.Pass) + ": no scenario failed in its last run here, so none was run"
	case len(results) == 1:
		replayed.Text = results[0].Text()
	default:
		file, err := report.SaveSuite(w.store, results, started)
		if err != nil {
			file = "not written: " + err.Error()
		}
		replayed.Text = report.SuiteText(results, file)
	}
	if out := w.config.Suite.Annotations; out != nil {
		_, _ = io.WriteString(out, report.Annotations(w.store, results)) // they only repeat the reply
	}
	if path := w.config.Suite.JUnit; path != "" {
		data, err := report.JUnit(results, started)
		err = cmp.Or(err, format.WriteFile(path, data, 0o644))
		if err != nil && replayed.Green {
			return refusal(fmt.Errorf("%w\n%s", err, replayed.Text))
		} else if err != nil {
			replayed.Text += "\n" + err.Error()
		}
	}
	return replayed
}

// choose returns the names to run: this shard's share of those asked for.
func (w *Workbench) choose(request Replay) (names []string, err error) {
	wanted := w.config.Suite
	if request.Name != "" {
		return []string{request.Name}, nil
	}
	names = slices.Compact(slices.Sorted(slices.Values(wanted.Names)))
	if len(names) == 0 {
		names, err = w.store.Names()
		if err != nil {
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
	if request.Uses != "" {
		names = slices.DeleteFunc(names, func(name string) bool { return !w.uses(name, request.Uses) })
		if len(names) == 0 {
			return nil, unused(request.Uses)
		}
	}
	var share []string
	for i, name := range names {
		last := report.LastVerdict(w.store, name)
		if (wanted.Shards == 0 || i%wanted.Shards == wanted.Shard-1) && (!request.Failed || (last != "" && !last.Green())) {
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
			chain, err := plan.Needs(w.store, name)
			return (err != nil && request.Name != "") || slices.ContainsFunc(chain, func(part plan.Part) bool {
				return slices.ContainsFunc(part.Origins, func(o model.Origin) bool { return o.Name == origin })
			})
		}) {
			return fmt.Errorf("no scenario has an origin named %q: a scenario's file lists its origins", origin)
		}
	}
	return nil
}

func (w *Workbench) replayOptions(request Replay, vault *secret.Vault) replay.Options {
	return replay.Options{Store: w.store, Vault: vault, BaseURL: request.BaseURL, Vars: request.Vars, Heal: request.Heal,
		Timeout: cmp.Or(request.Timeout, w.config.Timeout), Upload: w.uploadPath, Learn: request.Learn, Keep: request.Keep,
		NoReadBack: w.config.NoReadBack, Databases: w.config.Databases, InCompany: w.config.Suite.Workers > 1 && request.Name == ""}
}

// runner plays scenarios in the replays' browser, each with its secrets read anew.
func (w *Workbench) runner(request Replay) *suite.Runner {
	workers := w.config.Suite.Workers
	if w.config.App.Reset != nil {
		workers = 1 // one scenario's reset would wipe what another has just written
	}
	return &suite.Runner{
		Store: w.store, Workers: workers, Repeat: request.Repeat, Progress: request.Progress, Pictures: w.config.Suite.Pictures,
		Before: w.beforeRun(request), After: w.blameApp,
		Options: func() replay.Options { return w.replayOptions(request, secret.Open(w.store, w.config.SecretsFile)) },
		Open: func(ctx context.Context, run *replay.Run) (*session.Session, error) {
			return w.browsers.NewSession(ctx, w.config.Headless == nil || *w.config.Headless, run.Main().Browser, run.Vault)
		},
	}
}
