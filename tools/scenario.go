package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"edgepilot/scenarios"
	"edgepilot/scenarios/format"
)

// stepTools are the tools that record steps, which save_scenario and edit_scenario take as arguments.
type stepTools []*tool

func (tools stepTools) actions(name string, arguments object) ([]scenarios.Action, error) {
	at := slices.IndexFunc(tools, func(t *tool) bool { return t.Name == name })
	if at < 0 {
		var names []string
		for _, t := range tools {
			names = append(names, t.Name)
		}
		return nil, fmt.Errorf("tool %q is not one that makes a step: use one of %v", name, names)
	}
	return tools[at].actions(arguments.RawMessage)
}

func scenarioTools(steps stepTools) []*tool {
	return []*tool{
		define("new_scenario", "Start an empty draft in a clean browser context. Implied at start.", acts, newScenario),
		define("save_scenario", "Save the draft, with API assertions inferred from its traffic.", acts, steps.save),
		define("replay", "Run a saved scenario with no model; without name, all or those with tags. It repeats the flow's writes.",
			acts, replay),
		define("scenarios", `List scenarios with last verdicts, or one's steps and assertions. `+
			`The name "draft" is the recording under way.`, reads, list),
		define("edit_scenario", editDescription, files, steps.edit),
		define("record_human", "Let a person drive the browser window; their actions fill the draft.", acts, recordHuman),
		define("audit", "Coverage, testability and accessibility of the live page, or of a scenario's pages.", reads, audit),
		define("export_scenario", "Write a scenario as test code.", files, export),
		define("import_scenario", "Perform a Chrome DevTools Recorder JSON file once, and save it as a scenario.", acts, importScenario),
	}
}

type newArgs struct {
	Setup       string            `json:"setup,omitempty" jsonschema:"A scenario to run first, such as a sign-in"`
	Viewport    string            `json:"viewport,omitempty" jsonschema:"Such as 390x844"`
	Device      string            `json:"device,omitempty" jsonschema:"Such as iPhone 15"`
	Locale      string            `json:"locale,omitempty"`
	Timezone    string            `json:"timezone,omitempty"`
	Headers     map[string]scalar `json:"headers,omitempty"`
	Permissions []string          `json:"permissions,omitempty"`
	Geolocation []float64         `json:"geolocation,omitempty" jsonschema:"[lat, lon]"`
	Clock       string            `json:"clock,omitempty" jsonschema:"ISO start time"`
}

func newScenario(ctx context.Context, c call, args newArgs) (reply, error) {
	effects, err := c.StartFresh(ctx, scenarios.Fresh{
		Setup: args.Setup, Viewport: args.Viewport, Locale: args.Locale, TimeZone: args.Timezone,
		Environment: format.Environment{
			Device: args.Device, Headers: texts(args.Headers), Permissions: args.Permissions,
			Geolocation: args.Geolocation, Clock: args.Clock,
		},
	})
	return reply{text: renderEffects(effects)}, err
}

type saveArgs struct {
	Name        string              `json:"name"`
	Description string              `json:"description,omitempty"`
	Tags        []string            `json:"tags,omitempty"`
	Verify      bool                `json:"verify,omitempty" jsonschema:"Replay it once now, repeating its writes, and learn"`
	Overwrite   bool                `json:"overwrite,omitempty"`
	Once        bool                `json:"once,omitempty" jsonschema:"As a setup, run once for a suite"`
	Rows        []map[string]scalar `json:"rows,omitempty" jsonschema:"Variables, for one run each"`
	Steps       []struct {
		Tool      string `json:"tool"`
		Arguments object `json:"arguments"`
	} `json:"steps,omitempty" jsonschema:"Performed and recorded first"`
}

func (tools stepTools) save(ctx context.Context, c call, args saveArgs) (reply, error) {
	save := scenarios.Save{Name: args.Name, Description: args.Description, Tags: args.Tags, Verify: args.Verify, Overwrite: args.Overwrite}
	save.Once = args.Once
	for _, row := range args.Rows {
		save.Rows = append(save.Rows, texts(row))
	}
	for i, step := range args.Steps {
		actions, err := tools.actions(step.Tool, step.Arguments)
		if err != nil {
			return reply{}, fmt.Errorf("steps[%d]: %w. Nothing was done", i, err)
		}
		save.Steps = append(save.Steps, actions...)
	}
	text, err := c.Save(ctx, save)
	return reply{text: text}, err
}

type replayArgs struct {
	Name      string            `json:"name,omitempty"`
	Tags      []string          `json:"tags,omitempty"`
	Uses      string            `json:"uses,omitempty" jsonschema:"Only those that visit or call this path"`
	Failed    bool              `json:"failed,omitempty" jsonschema:"Only those that last failed"`
	Repeat    int               `json:"repeat,omitempty" jsonschema:"Run each N times, to find flakes"`
	BaseURL   string            `json:"base_url,omitempty"`
	Vars      map[string]scalar `json:"vars,omitempty"`
	Heal      *bool             `json:"heal,omitempty" jsonschema:"false makes any heal a failure"`
	TimeoutMS int               `json:"timeout_ms,omitempty" jsonschema:"Per step"`
	Keep      bool              `json:"keep,omitempty" jsonschema:"Leave a failed run's page live, to repair it"`
	Resume    bool              `json:"resume,omitempty" jsonschema:"Go on from the kept run's failed step"`
	From      string            `json:"from,omitempty" jsonschema:"With resume: the step to go on at, or end. Your actions since replace those passed over"`
	Learn     bool              `json:"learn,omitempty" jsonschema:"Rewrite the checks by what holds still in this run"`
}

func replay(ctx context.Context, c call, args replayArgs) (reply, error) {
	const longest, mostRepeats = 10 * time.Minute, 1000
	if args.TimeoutMS < 0 || args.TimeoutMS > int(longest.Milliseconds()) {
		return reply{}, fmt.Errorf("timeout_ms must be from 0 to %d", longest.Milliseconds())
	}
	if args.Repeat < 0 || args.Repeat > mostRepeats {
		return reply{}, fmt.Errorf("repeat must be from 1 to %d", mostRepeats)
	}
	request := scenarios.Replay{
		Failed: args.Failed, Repeat: args.Repeat,
		Name: args.Name, Tags: args.Tags, Uses: args.Uses, BaseURL: args.BaseURL, Vars: texts(args.Vars),
		Heal:    args.Heal == nil || *args.Heal,
		Timeout: time.Duration(args.TimeoutMS) * time.Millisecond, Keep: args.Keep, Resume: args.Resume, From: args.From, Learn: args.Learn,
	}
	request.Progress = c.progress.tell
	replayed := c.Replay(ctx, request)
	return reply{text: replayed.Text, failed: !replayed.Green}, nil
}

type nameArgs struct {
	Name string `json:"name,omitempty"`
}

func list(ctx context.Context, c call, args nameArgs) (reply, error) {
	if args.Name == "" {
		all, err := c.List(ctx)
		return lines(all), err
	}
	shown, err := c.Show(ctx, args.Name)
	return lines(shown), err
}

func audit(ctx context.Context, c call, args nameArgs) (reply, error) {
	text, err := c.Audit(ctx, args.Name)
	return reply{text: text}, err
}

const editDescription = `Change a scenario or "draft", all or nothing. id is a step (s2) or assertion (a1). ` +
	"Ops: remove{id}, move{id,before}, set{id,field,value}, insert{before,tool,arguments}, " +
	"retarget{id,target} (to an element of the live page), " +
	"relax{id,field?} (an assertion keeps only its status, or loses that field), " +
	"accept{id?} (the last run's heals or API changes; with the name *, the last suite's), rename{to}, delete (the whole scenario)."

type editArgs struct {
	Name  string `json:"name"`
	Edits []struct {
		Op        string   `json:"op"`
		ID        string   `json:"id,omitempty"`
		Before    string   `json:"before,omitempty"`
		Field     string   `json:"field,omitempty"`
		Value     anyValue `json:"value,omitempty"`
		Tool      string   `json:"tool,omitempty"`
		Arguments object   `json:"arguments,omitempty"`
		Target    string   `json:"target,omitempty"`
		To        string   `json:"to,omitempty"`
	} `json:"edits"`
}

// anyValue is a scalar or a list, kept as it came.
type anyValue struct{ json.RawMessage }

func (tools stepTools) edit(ctx context.Context, c call, args editArgs) (reply, error) {
	var edits []scenarios.Edit
	for i, given := range args.Edits {
		edit := scenarios.Edit{
			Op: given.Op, ID: given.ID, Before: given.Before, Field: given.Field,
			Value: given.Value.RawMessage, Target: given.Target, To: given.To,
		}
		if given.Op == "insert" {
			var err error
			edit.Actions, err = tools.actions(given.Tool, given.Arguments)
			if err != nil {
				return reply{}, fmt.Errorf("edits[%d], insert: %w. Nothing was changed", i, err)
			}
		}
		edits = append(edits, edit)
	}
	done, err := c.Edit(ctx, args.Name, edits)
	if err != nil {
		return reply{}, err
	}
	return lines(done), nil
}

type humanArgs struct {
	Action string `json:"action" enum:"start stop"`
}

func recordHuman(ctx context.Context, c call, args humanArgs) (reply, error) {
	switch args.Action {
	case "start":
		text, err := c.StartHuman(ctx)
		return reply{text: text}, err
	case "stop":
		effects, err := c.StopHuman(ctx)
		return reply{text: renderEffects(effects)}, err
	}
	return reply{}, errors.New("action is start or stop")
}

type exportArgs struct {
	Name      string `json:"name"`
	Format    string `json:"format" enum:"playwright cypress testfly"`
	Dir       string `json:"dir,omitempty"`
	Overwrite bool   `json:"overwrite,omitempty"`
}

func export(_ context.Context, c call, args exportArgs) (reply, error) {
	written, err := c.Export(args.Name, args.Format, args.Dir, args.Overwrite)
	return lines(written), err
}

type importArgs struct {
	Path      string `json:"path"`
	Name      string `json:"name"`
	BaseURL   string `json:"base_url,omitempty"`
	Overwrite bool   `json:"overwrite,omitempty"`
}

func importScenario(ctx context.Context, c call, args importArgs) (reply, error) {
	text, err := c.Import(ctx, args.Path, args.BaseURL, scenarios.Save{Name: args.Name, Overwrite: args.Overwrite})
	return reply{text: text}, err
}
