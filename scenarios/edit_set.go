package scenarios

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/report"
)

// The fields that set can change, by the names that the tools give them.
var (
	stepFields      = []string{"value", "url", "key", "keys", "any", "optional", "timeout_ms", "button", "count", "modifiers", "dx", "dy", "files", "accept", "text", "query", "at", "description"}
	checkFields     = []string{"kind", "match", "not", "when", "attribute", "request", "path", "status", "as"}
	assertionFields = []string{"status", "required", "repeats", "earliest", "deadline", "description"}
	scenarioFields  = []string{"description", "tags", "setup"}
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
		if err = json.NewDecoder(bytes.NewReader(fmt.Appendf(nil, "{%q:%s}", field, form))).Decode(into); err == nil || given.IsObject() || given.IsArray() {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("%s cannot be %s", field, given.Raw)
	}
	return nil
}

func (e *editing) set(edit Edit) error {
	if edit.Field == "description" && len(edit.Value) > 0 {
		edit.Value, _ = json.Marshal(e.w.vault.Redact(gjson.ParseBytes(edit.Value).String())) // a string always encodes
	}
	switch step, assertion := e.StepIndex(edit.ID), e.AssertionIndex(edit.ID); {
	case edit.ID == "" || edit.ID == "scenario":
		return e.setOwn(edit)
	case step >= 0:
		return e.setStep(&e.Steps[step], edit)
	case assertion >= 0 && e.name == format.Draft:
		return errors.New("the draft's assertions are inferred anew at each step: remove or relax it, or save first")
	case assertion >= 0 && slices.Contains(assertionFields, edit.Field):
		a := &e.Assertions[assertion]
		if err := assign(a, edit.Field, edit.Value); err != nil {
			return err
		}
		if edit.Field != "description" {
			a.Describe()
		}
		e.did("%s is now: %s", a.ID, a.Description)
		return nil
	case assertion >= 0:
		return fmt.Errorf("the field of an assertion is one of %s", strings.Join(assertionFields, ", "))
	}
	return e.unknown(edit.ID, "step or assertion")
}

func (e *editing) setOwn(edit Edit) error {
	name, isOrigin := strings.CutPrefix(edit.Field, "origin.")
	var err error
	if at := slices.IndexFunc(e.Origins, func(o oracle.Origin) bool { return o.Name == name }); isOrigin && at >= 0 && e.name != format.Draft {
		err = assign(&e.Origins[at], "url", edit.Value)
		e.Origins[at].URL = strings.TrimSuffix(e.Origins[at].URL, "/")
	} else if slices.Contains(scenarioFields, edit.Field) {
		err = assign(e.Scenario, edit.Field, edit.Value)
	} else {
		err = fmt.Errorf("without an id, the field is one of %s, or a saved scenario's origin.NAME", strings.Join(scenarioFields, ", "))
	}
	e.did("set %s", edit.Field)
	return err
}

func (e *editing) setStep(step *format.Step, edit Edit) error {
	*step = step.Clone()
	wasSecret := strings.Contains(step.Text(), "{{secret.")
	var err error
	switch field := edit.Field; {
	case step.Action.Lacks(field):
		err = fmt.Errorf("a %s step has no %s", step.Action, field)
	case step.Check != nil && slices.Contains(checkFields, field):
		err = assign(step.Check, field, edit.Value)
	case field == "value" && gjson.ParseBytes(edit.Value).IsArray():
		step.Value, err = nil, assign(step, "values", edit.Value)
	case field == "value" || field == "text":
		step.Values, err = nil, assign(step, "value", edit.Value)
	case slices.Contains(stepFields, field):
		err = assign(step, strings.Replace(field, "_ms", "Ms", 1), edit.Value)
	default:
		err = fmt.Errorf("the field of a step is one of %s; of an expect step also %s. For its element, use retarget", strings.Join(stepFields, ", "), strings.Join(checkFields, ", "))
	}
	if err != nil {
		return err
	}
	e.w.recorder.Rebind(step, e.Origins, wasSecret)
	for _, text := range step.Templates() {
		if _, err := format.Parse(*text); err != nil {
			return err
		}
	}
	if edit.Field == "url" {
		step.Outcome = format.Outcome{} // it led somewhere else
	}
	if edit.Field != "description" {
		step.Describe()
	}
	e.did("%s is now: %s", step.ID, step.Description)
	return step.Validate(step.Target != nil || step.Query != "")
}

// accept adopts what the last run found: all its heals and API changes, or those of one id.
func (e *editing) accept(id string) error {
	last, err := report.Last(e.w.store, e.name)
	if err != nil {
		return err
	}
	if last.Failure != nil && last.Failure.Aborted && id == "" {
		return errors.New("the write guard stopped the last run, and accepting its heal would let that write through: to mean that, give the step's id")
	}
	before := len(e.done)
	for _, shown := range last.Steps {
		at := e.StepIndex(shown.ID)
		// A step that has been changed since is no longer the one that healed.
		if shown.Heal != nil && shown.Setup == "" && at >= 0 && (id == "" || id == shown.ID) && e.w.vault.Redact(e.Steps[at].Description) == shown.Description {
			e.acceptHeal(at, shown.Heal)
		}
	}
	if last.Revised != nil {
		e.acceptAPI(last, id)
	}
	if len(e.done) == before {
		return fmt.Errorf("the last run (%s) has no heal or API change to accept: relax or remove the assertion instead", strings.TrimSpace(string(last.Verdict)+" "+id))
	}
	return nil
}

func (e *editing) acceptHeal(at int, heal *report.Heal) {
	step := &e.Steps[at]
	if heal.Target != nil {
		step.Target = heal.Target
	}
	if heal.To != nil {
		step.To = heal.To
	}
	if heal.Option != nil {
		step.Option, step.Value = heal.Option, new(format.Escape(heal.Option.Label))
	}
	if heal.Page != nil {
		step.Outcome.Page = heal.Page
	}
	if heal.Message != "" && at > 0 {
		e.Steps[at-1].Outcome.Message = heal.Message
	}
	step.Describe()
	e.did("%s is now: %s", step.ID, step.Description)
}

func sameJSON(a, b any) bool {
	first, _ := json.Marshal(a) // plain data always encodes
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

func (e *editing) acceptAPI(last *report.Result, id string) {
	revised := format.Scenario{Expectations: *last.Revised}
	for _, finding := range last.Failure.Findings {
		at, now := e.AssertionIndex(finding.Assertion), revised.AssertionIndex(finding.Assertion)
		switch {
		case at < 0 || (id != "" && id != finding.Assertion) || slices.ContainsFunc(e.done, func(line string) bool { return strings.HasPrefix(line, finding.Assertion+" ") }):
		case now < 0:
			e.RemoveAssertion(finding.Assertion, false)
			e.did("%s is removed, as its call is no longer made", finding.Assertion)
		case sameJSON(e.Assertions[at], revised.Assertions[now]): // that run gave nothing to infer from
		default:
			e.Assertions[at] = revised.Assertions[now]
			e.did("%s is now: %s", finding.Assertion, e.Assertions[at].Description)
		}
	}
	for at, a := range revised.Assertions {
		var number int
		if _, err := fmt.Sscanf(a.ID, "a%d", &number); err == nil && number > e.LastIDs.Assertion && (id == "" || id == a.Deadline) {
			e.Assertions, e.LastIDs.Assertion = slices.Insert(e.Assertions, min(at, len(e.Assertions)), a), number
			e.did("added %s %s", a.ID, a.Description)
		}
	}
}
