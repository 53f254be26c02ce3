package perform

import (
	"context"
	"slices"
	"strings"

	"edgepilot/fingerprint"
	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// given is what variables have put into a step.
type given struct {
	unique bool
	inputs []string
}

func (p *Performer) noteGiven(step *format.Step) {
	var found given
	for _, text := range step.Templates() {
		pieces, _ := format.Parse(*text) // expanding it will say what is wrong
		for _, piece := range pieces {
			_, isSecret := piece.SecretDefault()
			isInput := piece.Name != "" && !isSecret && (!strings.Contains(piece.Name, ".") || strings.HasPrefix(piece.Name, "today"))
			if piece.Name == "unique" {
				found.unique = step.Check == nil
			} else if isInput && step.Check == nil {
				reference := piece.Name
				if piece.Default != nil {
					reference += "=" + *piece.Default
				}
				value, _ := p.Scope.Expand("{{" + reference + "}}")
				found.inputs = append(found.inputs, value)
			}
		}
	}
	if p.given == nil {
		p.given = map[string]given{}
	}
	p.given[step.ID] = found
}

// Made tells a fingerprint what the flow itself has put on the page.
func (p *Performer) Made() fingerprint.Made {
	flow := p.Flow()
	made := fingerprint.Made{Wrote: slices.ContainsFunc(flow.Exchanges, oracle.MayWrite)}
	for _, step := range flow.Steps {
		made.Typed = append(made.Typed, step.Typed...)
	}
	if made.Wrote && len(made.Typed) > 0 {
		made.Records = recordsOf(flow, p.Ledger.Made(flow))
	}
	// Whatever carried it, and in whichever scenario of the run, only this run can have put it on the page.
	if unique := p.Scope.Vars["unique"]; unique != "" {
		made.Records = append(made.Records, fingerprint.Stored{Value: unique, Step: fingerprint.UnknownStep, Unique: true})
	}
	return made
}

func recordsOf(flow *model.Flow, carried []oracle.Made) (records []fingerprint.Stored) {
	index := func(id string) int {
		return slices.IndexFunc(flow.Steps, func(s model.Step) bool { return s.ID == id })
	}
	creates := false // what is typed into a record that this run made is as often there as that record
	for _, c := range carried {
		creates = creates || c.Creates
		typed, sent := index(c.Typed), index(c.Sent)
		if typed < 0 || sent < typed || len(flow.Steps[typed].Typed) == 0 {
			continue
		}
		// The page may show the record from the first action on, before anything is sent.
		if acts := slices.IndexFunc(flow.Steps[typed:sent], func(s model.Step) bool { return s.Deed == model.Acts }); acts >= 0 {
			sent = typed + acts
		}
		records = append(records, fingerprint.Stored{
			Value: flow.Steps[typed].Typed[0], Step: flow.Steps[sent].ID, Unique: flow.Steps[typed].Unique, Creates: creates,
			Earlier: lastPage(flow.Steps[:sent]), Later: lastPage(flow.Steps),
		})
	}
	return records
}

func lastPage(steps []model.Step) string {
	for _, step := range slices.Backward(steps) {
		if step.Page != "" {
			return step.Page
		}
	}
	return ""
}

// maxPageText bounds the text kept of each step's page.
const maxPageText = 256 << 10

// NotePage keeps the page's text for a step, from which the oracle learns what was shown.
func (p *Performer) NotePage(ctx context.Context, id string) {
	var text string
	if dialog := p.Session.Dialog(); dialog != nil {
		text = strings.Join(strings.Fields(dialog.Message), " ")
	} else {
		text, _ = p.Session.Text(ctx, false) // a page that cannot be read shows nothing
	}
	p.Amend(id, func(step *model.Step) {
		if text != "" && step.Page != text { // a toast that has gone since was still shown
			step.Page = (text + "\n" + step.Page)[:min(len(text)+1+len(step.Page), maxPageText)]
		}
	})
}
