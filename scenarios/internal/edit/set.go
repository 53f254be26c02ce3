package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// The fields that set can change, by the names that the tools give them.
var (
	stepFields = []string{
		"value", "url", "key", "keys", "any", "optional", "timeout_ms", "button", "count",
		"modifiers", "dx", "dy", "files", "accept", "text", "query", "at", "description", "setup",
	}
	checkFields     = []string{"kind", "match", "not", "when", "attribute", "request", "path", "status", "as", "table", "where"}
	sendFields      = []string{"request", "body", "status", "path", "as", "cleanup"}
	assertionFields = []string{"status", "required", "repeats", "earliest", "deadline", "description"}
	scenarioFields  = []string{"description", "tags", "setup", "once", "rows"}
)

// assign sets one field of a struct through its JSON name. A scalar may come as a string, or a string as a scalar.
func assign(into any, field string, value json.RawMessage) error {
	given := gjson.ParseBytes(value)
	if !given.Exists() {
		return errors.New("it needs a value")
	}
	asString, _ := json.Marshal(given.String()) // a string always encodes
	var err error
	for _, form := range []string{given.Raw, string(asString), given.String(), "[" + given.Raw + "]"} {
		object := fmt.Appendf(nil, "{%q:%s}", field, form)
		err = json.NewDecoder(bytes.NewReader(object)).Decode(into)
		if err == nil || given.IsObject() || given.IsArray() {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("%s cannot be %s", field, given.Raw)
	}
	return nil
}

func (e *Editor) set(edit Edit) error {
	if edit.Field == "description" && len(edit.Value) > 0 {
		edit.Value, _ = json.Marshal(e.Live.Redact(gjson.ParseBytes(edit.Value).String())) // a string always encodes
	}
	switch step, assertion := e.StepIndex(edit.ID), e.AssertionIndex(edit.ID); {
	case edit.ID == "" || edit.ID == "scenario":
		return e.setOwn(edit)
	case step >= 0:
		return e.setStep(&e.Steps[step], edit)
	case assertion >= 0 && e.Name == format.Draft:
		return errors.New("the draft's assertions are inferred anew at each step: remove or relax it, or save first")
	case assertion >= 0 && slices.Contains(assertionFields, edit.Field):
		a := &e.Assertions[assertion]
		if err := assign(a, edit.Field, edit.Value); err != nil {
			return err
		}
		if edit.Field == "status" {
			a.Basis = model.Written
		}
		if edit.Field != "description" {
			oracle.Describe(a)
		}
		e.Did("%s is now: %s", a.ID, a.Description)
		return nil
	case assertion >= 0:
		return fmt.Errorf("the field of an assertion is one of %s", strings.Join(assertionFields, ", "))
	}
	return e.unknown(edit.ID, "step or assertion")
}

func (e *Editor) setOwn(edit Edit) error {
	name, isOrigin := strings.CutPrefix(edit.Field, "origin.")
	var err error
	at := slices.IndexFunc(e.Origins, func(o model.Origin) bool { return o.Name == name })
	if isOrigin && at >= 0 && e.Name != format.Draft {
		err = e.setOrigin(&e.Origins[at], edit.Value)
	} else if slices.Contains(scenarioFields, edit.Field) {
		if edit.Field == "rows" {
			e.Rows = nil // decoding would merge into them
		}
		err = assign(e.Scenario, edit.Field, edit.Value)
	} else {
		err = fmt.Errorf("without an id, the field is one of %s, or a saved scenario's origin.NAME", strings.Join(scenarioFields, ", "))
	}
	e.Did("set %s", edit.Field)
	return err
}

func (e *Editor) setOrigin(origin *model.Origin, value json.RawMessage) error {
	from := origin.URL
	if err := assign(origin, "url", value); err != nil {
		return err
	}
	if _, user := model.CutUser(origin.URL); user != "" {
		return errors.New("an origin holds no password: put it into the url of the navigate step, which keeps it as a secret")
	}
	origin.URL = strings.TrimSuffix(origin.URL, "/")
	for i := range e.Steps { // an address with a password is written out
		if step := &e.Steps[i]; step.URL != format.MoveAddress(step.URL, from, origin.URL) {
			step.URL = format.MoveAddress(step.URL, from, origin.URL)
			step.Describe()
		}
	}
	return nil
}

func (e *Editor) setStep(step *format.Step, edit Edit) error {
	*step = step.Clone()
	old := step.Text()
	wasSecret := strings.Contains(old, "{{secret.") || strings.Contains(old, "=secret.")
	var err error
	switch field := edit.Field; {
	case step.Action.Lacks(field):
		err = fmt.Errorf("a %s step has no %s", step.Action, field)
	case step.Check != nil && slices.Contains(checkFields, field):
		err = assign(step.Check, field, edit.Value)
	case step.Send != nil && slices.Contains(sendFields, field):
		err = assign(step.Send, field, edit.Value)
	case field == "value" && gjson.ParseBytes(edit.Value).IsArray():
		step.Value, err = nil, assign(step, "values", edit.Value)
	case field == "value" || field == "text":
		step.Values, err = nil, assign(step, "value", edit.Value)
	case slices.Contains(stepFields, field):
		err = assign(step, strings.Replace(field, "_ms", "Ms", 1), edit.Value)
	default:
		err = fmt.Errorf("the field of a step is one of %s; of an expect step also %s. For its element, use retarget",
			strings.Join(stepFields, ", "), strings.Join(checkFields, ", "))
	}
	if err != nil {
		return err
	}
	e.Live.Rebind(step, e.Origins, wasSecret)
	for _, text := range step.Templates() {
		if _, err := format.Parse(*text); err != nil {
			return err
		}
	}
	if edit.Field == "url" || (step.Send != nil && (edit.Field == "request" || edit.Field == "status")) {
		step.Outcome = format.Outcome{} // it led somewhere else
	}
	if edit.Field != "description" {
		step.Describe()
	}
	e.Did("%s is now: %s", step.ID, step.Description)
	if step.Action == format.Fill && step.Option == nil && !wasSecret && step.Text() != old && step.Text() != "" {
		e.follow(step, old)
	}
	return step.Validate(step.Target != nil || step.Query != "")
}

// follow puts a fill's new value where later steps look for the old one: in the flow's own records, and in checks of text.
func (e *Editor) follow(fill *format.Step, old string) {
	const shortest = 4 // of a value that is not there by chance
	stillTyped := slices.ContainsFunc(e.Steps, func(s format.Step) bool { return s.Action == format.Fill && s.Text() == old })
	if len(old) < shortest || stillTyped {
		return
	}
	replace := func(text string) string { return strings.Join(format.SplitAt(text, old, true), fill.Text()) }
	for i := e.StepIndex(fill.ID) + 1; i < len(e.Steps); i++ {
		step := e.Steps[i].Clone()
		if step.Target != nil && step.Target.Made != "" {
			step.Target = new(step.Target.MapText(replace))
		}
		if step.Check != nil && step.Check.IsOfPage() && step.Check.ReadsContent() && step.Check.Match != "regexp" && step.Value != nil {
			*step.Value = replace(*step.Value)
		}
		if step.Digest() != e.Steps[i].Digest() {
			step.Describe()
			e.Steps[i] = step
			e.Did("%s is now: %s", step.ID, step.Description)
		}
	}
}
