package perform

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// Driven are steps that one performer has done, for another in the same session to take over.
type Driven struct {
	Steps []format.Step
	// Flow has what the oracle knows of each, and Origins the names that they use.
	Flow    []model.Step
	Origins []model.Origin
}

// IDs are the steps'.
func (d Driven) IDs() (ids []string) {
	for _, step := range d.Steps {
		ids = append(ids, step.ID)
	}
	return ids
}

// Began is the Mark of the first step. Without one it is yet to come.
func (d Driven) Began() int64 {
	if len(d.Flow) == 0 {
		return math.MaxInt64
	}
	return d.Flow[0].Seq
}

// After returns a flow that goes on with the steps.
func (d Driven) After(flow *model.Flow) *model.Flow {
	longer := *flow
	longer.Steps = slices.Concat(flow.Steps, d.Flow)
	return &longer
}

var (
	stepReference   = regexp.MustCompile(`\bs\d+\b`)
	answerReference = regexp.MustCompile(`\{\{a\d+\.[^=}]*=([^}]*)\}\}`)
)

// Renumbered returns the steps as those of another scenario: with the ids after its last, and the names of its origins.
func (d Driven) Renumbered(last int, origins []model.Origin) Driven {
	ids, names := map[string]string{}, map[string]string{}
	var references []string
	for i, step := range d.Steps {
		ids[step.ID] = "s" + strconv.Itoa(last+1+i)
	}
	for _, origin := range d.Origins {
		name, rest := model.SplitURL(origins, origin.URL)
		names[origin.Name] = name
		if !strings.Contains(name, "://") {
			name = "{{origin." + name + "}}"
		}
		references = append(references, "{{origin."+origin.Name+"}}", name+rest)
	}
	renumber := func(text string) string {
		return stepReference.ReplaceAllStringFunc(text, func(id string) string { return cmp.Or(ids[id], id) })
	}
	rebind := func(text string) string { // the other scenario numbers its assertions otherwise
		return strings.NewReplacer(references...).Replace(answerReference.ReplaceAllString(text, "$1"))
	}
	next := Driven{Flow: slices.Clone(d.Flow), Origins: origins}
	for i, step := range d.Steps {
		step = step.Clone()
		step.ID, next.Flow[i].ID, step.Tab = ids[step.ID], ids[step.ID], renumber(step.Tab)
		for _, text := range step.Templates() {
			*text = rebind(*text)
		}
		for _, print := range step.Fingerprints() {
			*print = new((*print).MapText(rebind))
			(*print).Made = renumber((*print).Made)
		}
		if place := step.Outcome.Page; place != nil {
			step.Outcome.Page = &model.Place{
				Origin: cmp.Or(names[place.Origin], place.Origin), Path: renumber(place.Path), Failed: place.Failed,
			}
		}
		step.Describe()
		next.Steps = append(next.Steps, step)
	}
	return next
}

// Without returns a flow without the steps and calls from one Mark until another.
func Without(flow *model.Flow, from, until int64) *model.Flow {
	rest := *flow
	rest.Steps = slices.DeleteFunc(slices.Clone(flow.Steps), func(s model.Step) bool { return s.Seq >= from && s.Seq < until })
	rest.Exchanges = slices.DeleteFunc(slices.Clone(flow.Exchanges), func(e *model.Exchange) bool {
		return e.Seq >= from && e.Seq < until
	})
	return &rest
}

// Disregard takes an attempt that came to nothing out of the flow.
func (p *Performer) Disregard(from, until int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.disregarded = append(p.disregarded, [2]int64{from, until})
}

// Import adds a step that another performer has done in the same session.
func (p *Performer) Import(step model.Step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.steps, p.filled = append(p.steps, step), nil
	if step.Deed != model.Watches {
		p.lastAction = step.Seq
	}
}
