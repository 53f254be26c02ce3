package tools

import (
	"context"
	"encoding/json"
	"errors"

	"edgepilot/scenarios"
	"edgepilot/scenarios/format"
)

// recording makes a tool whose arguments are steps to perform and record.
func recording[Args any](name, description string, does effect, toActions func(Args) ([]scenarios.Action, error)) *tool {
	t := define(name, description, does, func(ctx context.Context, c call, args Args) (reply, error) {
		actions, err := toActions(args)
		if errors.Is(err, errOnlyLists) {
			tabs, err := c.Tabs(ctx)
			return lines(tabs), err
		}
		if err != nil {
			return reply{}, err
		}
		effects, err := c.Act(ctx, actions...)
		return reply{text: renderEffects(effects)}, err
	})
	t.actions = func(arguments json.RawMessage) ([]scenarios.Action, error) {
		args, err := decode[Args](schemaFor[Args](), arguments)
		if err != nil {
			return nil, err
		}
		return toActions(args)
	}
	return t
}

func one(target string, step format.Step) ([]scenarios.Action, error) {
	return []scenarios.Action{{Step: step, Target: target}}, nil
}

func recordingTools() []*tool {
	return []*tool{
		recording("navigate", "Open a URL, or go back, forward or reload. Replies with the page.", acts, navigate),
		recording("click", "Click an element.", acts, click),
		recording("fill", "Set any control: text, select or combobox (option label or value), "+
			"checkbox or radio (true/false), date (ISO), slider. Give target and value, or fields for several.", acts, fill),
		recording("press", "Press a key such as Enter or Control+a, in target or where the focus is.", acts, press),
		recording("hover", "Move the pointer onto an element, as to open a menu.", adds, hover),
		recording("scroll", "Scroll target or the page by pixels, to load more. Other actions scroll by themselves.", adds, scroll),
		recording("drag", "Drag target onto the element to.", acts, drag),
		recording("upload", "Give files of the working directory to a file input, or to the button that opens the chooser.", acts, upload),
		recording("dialog", "Answer the open alert, confirm or prompt.", acts, dialog),
		recording("tabs", "List, select, close or open tabs. index is from 0. A new popup is not selected for you.", acts, tabs),
		recording("route", "Mock a request from now on, to test an error state.", adds, route),
		recording("user", "Go on as another user, in a browser context of their own. The first is main.", acts, user),
		recording("request", "Send a request with the current user's credentials: to make test data, see it refused, or clean up.",
			acts, request),
		recording("expect", expectDescription, adds, expect),
	}
}

type navigateArgs struct {
	URL string `json:"url"`
}

func navigate(args navigateArgs) ([]scenarios.Action, error) {
	return one("", format.Step{Action: format.Navigate, URL: args.URL})
}

type clickArgs struct {
	Target    string    `json:"target" jsonschema:"Ref (e12) or selector"`
	Button    string    `json:"button,omitempty" enum:"left right middle"`
	Count     int       `json:"count,omitempty"`
	Modifiers []string  `json:"modifiers,omitempty" enum:"Shift Control Alt Meta"`
	At        []float64 `json:"at,omitempty" jsonschema:"[x, y] in it, for a canvas"`
	Any       bool      `json:"any,omitempty" jsonschema:"At replay another enabled one of its group will do, as for a time slot"`
	Optional  bool      `json:"optional,omitempty" jsonschema:"Skip if absent, as for a cookie banner"`
}

func click(args clickArgs) ([]scenarios.Action, error) {
	return one(args.Target, format.Step{
		Action: format.Click, Button: args.Button, Count: args.Count, Modifiers: args.Modifiers, At: args.At,
		Any: args.Any, Optional: args.Optional,
	})
}

type field struct {
	Target string     `json:"target"`
	Value  fieldValue `json:"value"`
}

type fillArgs struct {
	Target string      `json:"target,omitempty"`
	Value  *fieldValue `json:"value,omitempty"`
	Fields []field     `json:"fields,omitempty"`
	Keys   bool        `json:"keys,omitempty" jsonschema:"Type key by key, for masks and typeaheads"`
	Any    bool        `json:"any,omitempty" jsonschema:"At replay another enabled option will do"`
}

func fill(args fillArgs) ([]scenarios.Action, error) {
	single := args.Target != "" || args.Value != nil
	if single == (len(args.Fields) > 0) || (single && (args.Target == "" || args.Value == nil)) {
		return nil, errors.New("fill takes target and value, or else fields")
	} else if single {
		args.Fields = []field{{args.Target, *args.Value}}
	}
	var actions []scenarios.Action
	for _, f := range args.Fields {
		step := format.Step{Action: format.Fill, Value: f.Value.one, Values: f.Value.list, Keys: args.Keys, Any: args.Any}
		actions = append(actions, scenarios.Action{Target: f.Target, Step: step})
	}
	return actions, nil
}

type pressArgs struct {
	Key    string `json:"key"`
	Target string `json:"target,omitempty"`
}

func press(args pressArgs) ([]scenarios.Action, error) {
	return one(args.Target, format.Step{Action: format.Press, Key: args.Key})
}

type hoverArgs struct {
	Target string    `json:"target"`
	At     []float64 `json:"at,omitempty"`
}

func hover(args hoverArgs) ([]scenarios.Action, error) {
	return one(args.Target, format.Step{Action: format.Hover, At: args.At})
}

type scrollArgs struct {
	Target string  `json:"target,omitempty"`
	DX     float64 `json:"dx,omitempty"`
	DY     float64 `json:"dy,omitempty"`
}

func scroll(args scrollArgs) ([]scenarios.Action, error) {
	const furthest = 1e8
	pixels := func(distance float64) int { return int(max(min(distance, furthest), -furthest)) }
	return one(args.Target, format.Step{Action: format.Scroll, DX: pixels(args.DX), DY: pixels(args.DY)})
}

type dragArgs struct {
	Target string    `json:"target"`
	To     string    `json:"to"`
	At     []float64 `json:"at,omitempty"`
	ToAt   []float64 `json:"to_at,omitempty"`
}

func drag(args dragArgs) ([]scenarios.Action, error) {
	return []scenarios.Action{{Step: format.Step{Action: format.Drag, At: args.At, ToAt: args.ToAt}, Target: args.Target, To: args.To}}, nil
}

type uploadArgs struct {
	Target string   `json:"target"`
	Files  []string `json:"files"`
}

func upload(args uploadArgs) ([]scenarios.Action, error) {
	return one(args.Target, format.Step{Action: format.Upload, Files: args.Files})
}

type dialogArgs struct {
	Accept bool    `json:"accept"`
	Text   *string `json:"text,omitempty"`
}

func dialog(args dialogArgs) ([]scenarios.Action, error) {
	return one("", format.Step{Action: format.Dialog, Accept: args.Accept, Value: args.Text})
}

type tabsArgs struct {
	Action string `json:"action" enum:"list select close new"`
	Index  *int   `json:"index,omitempty"`
	URL    string `json:"url,omitempty"`
}

var errOnlyLists = errors.New("tabs list only looks, and is no step")

func tabs(args tabsArgs) ([]scenarios.Action, error) {
	if args.Action == "list" {
		return nil, errOnlyLists
	}
	return []scenarios.Action{{Step: format.Step{Action: format.Tabs, TabAction: args.Action, URL: args.URL}, TabIndex: args.Index}}, nil
}

type routeArgs struct {
	Request string  `json:"request" jsonschema:"Such as POST /api/pay"`
	Status  int     `json:"status,omitempty"`
	Body    anyJSON `json:"body,omitempty" jsonschema:"Text or JSON"`
	Abort   bool    `json:"abort,omitempty"`
	DelayMS int     `json:"delay_ms,omitempty"`
	Off     bool    `json:"off,omitempty"`
}

func route(args routeArgs) ([]scenarios.Action, error) {
	return one("", format.Step{Action: format.Route, Mock: &format.Mock{
		Request: args.Request, Status: args.Status, Body: string(args.Body), Abort: args.Abort, DelayMS: args.DelayMS, Off: args.Off,
	}})
}

type userArgs struct {
	Name  string `json:"name"`
	Setup string `json:"setup,omitempty" jsonschema:"A scenario that signs a new user in"`
}

func user(args userArgs) ([]scenarios.Action, error) {
	return one("", format.Step{Action: format.User, User: args.Name, Setup: args.Setup})
}

type requestArgs struct {
	Request string             `json:"request" jsonschema:"Such as POST /api/orders"`
	Body    anyJSON            `json:"body,omitempty" jsonschema:"JSON, or a=1&b=2"`
	Headers map[string]*scalar `json:"headers,omitempty"`
	Status  int                `json:"status,omitempty" jsonschema:"Default: any 2xx"`
	Path    string             `json:"path,omitempty"`
	As      string             `json:"as,omitempty" jsonschema:"Keep the value at path as this variable"`
	Cleanup bool               `json:"cleanup,omitempty" jsonschema:"Also after a failure"`
}

func request(args requestArgs) ([]scenarios.Action, error) {
	return one("", format.Step{Action: format.Request, Send: &format.Send{
		Request: args.Request, Body: string(args.Body), Headers: textsOrNull(args.Headers),
		Status: args.Status, Path: args.Path, As: args.As, Cleanup: args.Cleanup,
	}})
}

const expectDescription = "Wait until something holds, and record that check. text without a target is the whole page. " +
	"api checks the latest call since the last action; backend sends a GET with the browser's credentials; " +
	"row counts the rows of table with the columns in where (value: by default at least 1)."

type expectArgs struct {
	Kind      string             `json:"kind" enum:"visible text value checked enabled count attribute url title download no_errors api backend row"`
	Target    string             `json:"target,omitempty"`
	Value     *scalar            `json:"value,omitempty"`
	Match     string             `json:"match,omitempty" enum:"contains equals regexp" jsonschema:"Default: contains for text, url, title; else equals"`
	Not       bool               `json:"not,omitempty"`
	When      string             `json:"when,omitempty" enum:"eventually next always" jsonschema:"next: after the next action. always: from now to the end"`
	TimeoutMS int                `json:"timeout_ms,omitempty"`
	Attribute string             `json:"attribute,omitempty"`
	Request   string             `json:"request,omitempty" jsonschema:"Such as POST /order or GET /api/orders/{{id}}"`
	Path      string             `json:"path,omitempty" jsonschema:"In the JSON answer (gjson), such as items.0.id"`
	Status    int                `json:"status,omitempty"`
	Table     string             `json:"table,omitempty"`
	Where     map[string]*scalar `json:"where,omitempty"`
	As        string             `json:"as,omitempty" jsonschema:"Keep the value found as this variable"`
}

func expect(args expectArgs) ([]scenarios.Action, error) {
	check := &format.Check{
		Kind: args.Kind, Match: args.Match, Not: args.Not, When: args.When, Attribute: args.Attribute,
		Request: args.Request, Path: args.Path, Status: args.Status, As: args.As, Table: args.Table,
		Where: textsOrNull(args.Where),
	}
	return one(args.Target, format.Step{Action: format.Expect, Value: (*string)(args.Value), TimeoutMS: args.TimeoutMS, Check: check})
}
