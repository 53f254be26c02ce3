package format

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"edgepilot/oracle/model"
)

// Versions 1 and 2 differ from 3 in their checks. Nothing but this file knows them.

type oldScenario struct {
	Scenario
	Assertions []oldAssertion  `json:"assertions"`
	LastIDs    json.RawMessage `json:"lastIds"`
	Messages   bool            `json:"messages"`
	Amounts    bool            `json:"amounts"`
}

type oldAssertion struct {
	model.Assertion
	Request  []oldField  `json:"request"`
	Response []oldField  `json:"response"`
	Stored   []oldEffect `json:"stored"`
}

type oldField struct {
	Path, Rule, Step, Of, Source, At, Given string
	Value                                   json.RawMessage
	Or                                      []string
	Scale, Times, Did, Item                 int
	Basis                                   model.Basis
}

type oldEffect struct {
	Of, Does, ID, Name string
	Steps, Now, Was    []string
}

// migrate gives a file of an earlier version as the newest has it.
func migrate(data []byte) ([]byte, error) {
	var old oldScenario
	if err := unmarshal(data, &old); err != nil {
		return nil, err
	}
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&oldScenario{}); err != nil {
		return nil, err
	}
	s := &old.Scenario
	for _, a := range old.Assertions {
		s.Assertions = append(s.Assertions, s.migrateAssertion(a))
	}
	if s.Version == 1 && !old.Messages { // its recording did not see them
		s.Ignored = append(s.Ignored, model.Operation{Method: "WS"})
	}
	if s.Exceptions == nil {
		s.Exceptions = []string{AnyException}
	}
	for i := range s.Steps {
		for _, print := range s.Steps[i].Fingerprints() {
			*print = new((*print).Owning("{{unique}}"))
		}
	}
	return s.Encode()
}

func (s *Scenario) migrateAssertion(old oldAssertion) model.Assertion {
	a := old.Assertion
	a.Partial, a.ReadBack = a.Write, old.Stored != nil
	for _, field := range old.Request {
		a.Request = append(a.Request, s.migrateField(field))
	}
	items := map[int]int{} // the index of each group's effect
	for _, field := range old.Response {
		check := s.migrateField(field)
		switch at, known := items[field.Item]; {
		case field.Rule == "gone":
			a.Stored = append(a.Stored, model.Effect{Of: field.Of, Record: &check, Gone: true})
		case field.Item == 0 || (!a.Write && a.After == ""):
			a.Response = append(a.Response, check)
		case known:
			a.Stored[at].Has = append(a.Stored[at].Has, check)
		default:
			items[field.Item] = len(a.Stored)
			a.Stored = append(a.Stored, model.Effect{Of: cmp.Or(field.Of, a.After, a.ID), Record: &check})
		}
	}
	for _, e := range old.Stored {
		a.Stored = append(a.Stored, s.migrateEffect(e))
	}
	s.Learned = s.Learned || slices.ContainsFunc(slices.Concat(a.Request, a.Response), func(c model.Check) bool {
		return c.Basis == model.Measured
	})
	return a
}

func (s *Scenario) migrateField(f oldField) model.Check {
	c := model.Check{Path: f.Path, Value: f.Value, Basis: f.Basis, Given: f.Given, At: f.At, Times: f.Times, Did: f.Did}
	form := map[string]model.Form{"quotes": model.Contained, "wraps": model.Wrapped, "follows": model.Part}[f.Rule]
	if f.Scale > 1 {
		form = model.Cents
	}
	switch f.Rule {
	case "typed", "quotes":
		for _, step := range append([]string{f.Step}, f.Or...) {
			source := model.Source{Step: step, Form: form}
			if strings.HasPrefix(f.Path, "path.") {
				source.Form = model.Slug
			} else if f.Rule == "quotes" && strings.HasSuffix(f.Path, "binary") {
				source.Layout = "{}"
			}
			c.Sources = append(c.Sources, source)
		}
	case "from", "wraps", "follows":
		c.Sources = []model.Source{s.migrateSource(model.Source{Of: f.Of, At: f.Source, Form: form})}
	case "record", "created": // any id that came with the write
		c.Sources = []model.Source{{Of: f.Of, By: f.Step}}
	case "echo", "gone":
		c.Sources = []model.Source{{Of: f.Of, Sent: f.Source}}
	case "offered": // or another that is offered in its place
		c.Sources = []model.Source{{Among: "others"}}
	case "guarded", "date":
		c.Strength = model.Watched
	case "candidate":
		c.Strength, c.Why = model.Free, "for learning to decide on"
	case "constant", "outcome":
	case "shown":
		c.Rule = model.Shown
		if f.Step != "" || form != "" {
			c.Sources = []model.Source{{Step: f.Step, At: f.Path, Form: form}}
		}
		for _, path := range f.Or {
			c.Sources = append(c.Sources, model.Source{At: path})
		}
	default:
		c.Rule = model.Rule(f.Rule)
	}
	return c
}

// migrateSource ties a list's item that is named by its words, as in #(name=="Kettle").id, to a step that may choose another.
func (s *Scenario) migrateSource(source model.Source) model.Source {
	list, query, _ := strings.Cut(source.At, "#(")
	_, named, _ := strings.Cut(query, "==")
	words, field, isQuery := strings.Cut(named, ").")
	for _, step := range s.Steps {
		if target, _ := json.Marshal(step.Target); isQuery && step.Any && bytes.Contains(target, []byte(words)) {
			return model.Source{By: step.ID, At: list + "#." + field, Form: source.Form}
		}
	}
	return source
}

func (s *Scenario) migrateEffect(old oldEffect) model.Effect {
	e := model.Effect{Of: old.Of, Adds: old.Does == "adds", Gone: old.Does == "removes"}
	for _, id := range old.Steps {
		fact := model.Check{Sources: []model.Source{{Step: id, Form: model.Contained}}}
		if at := s.StepIndex(id); e.Record == nil || (at >= 0 && strings.Contains(s.Steps[at].Text(), "{{unique}}")) {
			e.Record = &fact
		}
		e.Has = append(e.Has, fact)
	}
	for i, state := range old.Now {
		fact := model.Check{}
		if key, now, isField := strings.Cut(state, "="); isField {
			fact.Path, state = key, now
		}
		fact.Value = jsonText(state)
		if i < len(old.Was) {
			fact.Was = strings.TrimPrefix(old.Was[i], fact.Path+"=")
		}
		e.Has = append(e.Has, fact)
	}
	switch path, wasSent := strings.CutPrefix(old.ID, "sent:"); {
	case wasSent:
		e.Record = &model.Check{Sources: []model.Source{{Of: old.Of, Sent: path}}}
	case old.ID != "":
		e.Record = &model.Check{Sources: []model.Source{{Of: old.Of, At: old.ID}}}
	case old.Name != "" && e.Record == nil:
		e.Record = &model.Check{Value: jsonText(old.Name)}
	}
	return e
}

func jsonText(text string) json.RawMessage {
	data, _ := json.Marshal(text) // a string always encodes
	return data
}
