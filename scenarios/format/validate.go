package format

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

//go:embed scenario.schema.json
var schemaSource string

var compiledSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	source, err := jsonschema.UnmarshalJSON(strings.NewReader(schemaSource))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:edgepilot:scenario", source); err != nil {
		return nil, err
	}
	return compiler.Compile("urn:edgepilot:scenario")
})

func checkSchema(document any) error {
	schema, err := compiledSchema()
	if err != nil {
		return err
	}
	var invalid *jsonschema.ValidationError
	if !errors.As(schema.Validate(document), &invalid) {
		return nil
	}
	for len(invalid.Causes) > 0 {
		invalid = invalid.Causes[0]
	}
	return invalid
}

// The closed lists of a step's fields.
var (
	matches   = []string{"", "contains", "equals", "regexp"}
	times     = []string{"", "eventually", "next", "always"}
	buttons   = []string{"", "left", "right", "middle"}
	modifiers = []string{"Shift", "Control", "Alt", "Meta"}
)

const (
	maxClicks    = 10
	maxTimeoutMS = 600_000
	maxSteps     = 5000
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
	userName     = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{M}\p{N} .@_-]{0,39}$`)
)

func oneOf[T ~string](field string, value T, allowed []T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s %q is not one of %q", field, value, slices.DeleteFunc(slices.Clone(allowed), func(v T) bool { return v == "" }))
}

// Validate says what keeps a step from being performed. hasTarget is whether it has an element to act on.
func (s *Step) Validate(hasTarget bool) error {
	if err := errors.Join(oneOf("action", s.Action, actions), oneOf("button", s.Button, buttons)); err != nil {
		return err
	}
	for _, modifier := range s.Modifiers {
		if err := oneOf("modifier", modifier, modifiers); err != nil {
			return err
		}
	}
	switch {
	case s.Count < 0 || s.Count > maxClicks:
		return fmt.Errorf("count must be from 1 to %d", maxClicks)
	case s.TimeoutMS < 0 || s.TimeoutMS > maxTimeoutMS:
		return fmt.Errorf("timeout_ms must be from 0 to %d", maxTimeoutMS)
	case !hasTarget && actionTable[s.Action].needsTarget:
		return fmt.Errorf("%s needs a target", s.Action)
	case s.Action == Navigate && s.URL == "":
		return errors.New("navigate needs a url")
	case s.Action == Fill && s.Value == nil && s.Values == nil:
		return errors.New("fill needs a value")
	case s.Action == Press && s.Key == "":
		return errors.New("press needs a key")
	case s.Action == Upload && len(s.Files) == 0:
		return errors.New("upload needs files")
	case s.Action == Scroll && !hasTarget && s.DX == 0 && s.DY == 0:
		return errors.New("scroll needs a target, dx or dy")
	case !isPoint(s.At) || !isPoint(s.ToAt):
		return errors.New("at and to_at are [x, y], in pixels from the element's top left corner")
	case s.Action == Route:
		return s.Mock.validate()
	case s.Action == Request:
		return s.Send.validate()
	case s.Action == User && !userName.MatchString(s.User):
		return fmt.Errorf("the name %.40q is not a user's: use up to 40 letters, digits, spaces, dots, dashes and underscores", s.User)
	case s.Action == User && s.User == MainUser && s.Setup != "":
		return errors.New("the setup of the user main is that of new_scenario")
	case s.Action == Tabs:
		return oneOf("the tab action", s.TabAction, []string{"select", "close", "new"})
	case (s.Action == Expect) != (s.Check != nil):
		return errors.New("an expect step, and no other, has a check")
	case s.Action == Expect:
		return s.validateCheck(hasTarget)
	}
	return nil
}

func isPoint(at []float64) bool { return at == nil || (len(at) == 2 && min(at[0], at[1]) >= 0) }

func (s *Step) validateCheck(hasTarget bool) error {
	c := s.Check
	if err := errors.Join(oneOf("kind", c.Kind, checkKinds), oneOf("match", c.Match, matches), oneOf("when", c.When, times)); err != nil {
		return err
	}
	kind := checkTable[c.Kind]
	isBlank := s.Value != nil && strings.TrimSpace(*s.Value) == ""
	method, _, hasMethod := strings.Cut(c.Request, " ")
	switch {
	case !hasTarget && kind.about == aboutElement:
		return fmt.Errorf("expect %s needs a target", c.Kind)
	case hasTarget && !c.IsOfPage():
		return fmt.Errorf("expect %s takes no target", c.Kind)
	case s.Value == nil && c.As == "" && kind.needsValue:
		return fmt.Errorf("expect %s needs a value", c.Kind)
	case isBlank && c.Match != "equals" && (c.Match != "" || kind.contains):
		return errors.New(`every text contains "", so this check could not fail: give a value, or use match: equals`)
	case s.Value != nil && kind.isState && *s.Value != "true" && *s.Value != "false":
		return fmt.Errorf("the value of expect %s is true or false; to check words, use kind text", c.Kind)
	case c.Attribute == "" && c.Kind == "attribute":
		return errors.New("expect attribute needs the attribute's name")
	case (c.Request == "") == c.IsOfCall():
		return errors.New(`expect api and backend, and no other kind, take a request such as "GET /api/orders"`)
	case (c.Table == "") == (c.Kind == "row") || (c.Table == "" && c.Where != nil):
		return errors.New(`expect row, and no other kind, takes a table, and where such as {"status": "paid"}`)
	case (c.Path != "" || c.Status != 0) && !c.IsOfCall():
		return errors.New("path and status belong to expect api and backend")
	case c.Kind == "backend" && hasMethod && !strings.EqualFold(method, "GET") && !strings.HasPrefix(c.Request, "/"):
		return errors.New("expect backend only reads: its request must be a GET")
	}
	if c.Match == "regexp" && !strings.Contains(s.Text(), "{{") {
		if _, err := regexp.Compile(s.Text()); err != nil {
			return fmt.Errorf("value: %w", err)
		}
	}
	return checkVariable(c.As)
}

func checkVariable(name string) error {
	if name != "" && (!variableName.MatchString(name) || name == "unique" || name == "today") {
		return fmt.Errorf("as: %q cannot be a variable's name", name)
	}
	return nil
}

// validate checks what the schema cannot: that steps can be performed, and that ids are unique and known.
func (s *Scenario) validate() error {
	if err := s.Environment.Validate(); err != nil {
		return err
	}
	var numbers []int
	seen := map[string]bool{}
	claim := func(id string) error {
		if seen[id] {
			return fmt.Errorf("the id %s is used twice", id)
		}
		seen[id], numbers = true, append(numbers, NumberOf(id))
		return nil
	}
	for i := range s.Steps {
		step := &s.Steps[i]
		if err := errors.Join(claim(step.ID), step.Validate(step.Target != nil || step.Query != "")); err != nil {
			return fmt.Errorf("step %s: %w", step.ID, err)
		}
		if step.Action == Drag && step.To == nil {
			return fmt.Errorf("step %s: drag needs a destination", step.ID)
		}
		for _, print := range step.Fingerprints() {
			if print := *print; print.Twins > 0 && (print.Ordinal < 1 || print.Ordinal > print.Twins) {
				return fmt.Errorf("step %s: its ordinal is not among its twins", step.ID)
			}
		}
	}
	for _, a := range s.Assertions {
		if err := claim(a.ID); err != nil {
			return err
		}
		if earliest, deadline := s.StepIndex(a.Earliest), s.StepIndex(a.Deadline); earliest < 0 || deadline < earliest {
			return fmt.Errorf("assertion %s: %s and %s must be steps, in that order", a.ID, a.Earliest, a.Deadline)
		}
	}
	s.LastIDs = LastIDs{unusedAfter(numbers), unusedAfter(numbers)}
	return nil
}
