package convert

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// defaultWaitMS is how long exported code waits for a call, as replay does for a step.
const defaultWaitMS = 5000

// plan is a chain of scenarios in the order in which straight-line code must do things.
type plan struct {
	Source // the exported scenario
	parts  []*part
	moves  []*move
}

// part is one scenario of the chain.
type part struct {
	Source
	prefix string // keeps a setup's ids apart from those of the scenario
}

func (p *part) key(id string) string { return p.prefix + id }

// move is a step with all that follows from it. The dialogs that it opens belong to it, since most
// tools must be given the answers beforehand.
type move struct {
	*format.Step
	part    *part
	dialogs []*format.Step
	outcome format.Outcome     // its own and its dialogs'
	calls   []*model.Assertion // those that are due by its end
	leftOut []*model.Assertion // those of them that no helper can check
	shown   []shownField
	// lastAction is the key of the latest move that was no expectation.
	lastAction string
	// page is the path on which it begins.
	page string
	// tab is the tab that it selects or closes, opens are those that it opens, and returnTo is the one
	// in which the flow goes on once the current one has closed.
	tab, returnTo string
	opens         []string
}

// shownField is a value of an answer that the page must show.
type shownField struct {
	model.Check
	assertion string
}

func (m *move) key() string { return m.part.key(m.ID) }

func (m *move) waitMS() int { return cmp.Or(m.TimeoutMS, defaultWaitMS) }

// title is the step in words, with its id.
func (m *move) title() string { return m.key() + " " + m.Description }

func planOf(chain []Source) *plan {
	p := &plan{Source: chain[len(chain)-1]}
	for i, source := range chain {
		part := &part{Source: source}
		if i < len(chain)-1 {
			part.prefix = source.Name + "/"
		}
		p.parts = append(p.parts, part)
		p.moves = append(p.moves, part.moves()...)
	}
	p.followTabsAndPages()
	return p
}

func (p *part) moves() []*move {
	var moves, waiting []*move
	var action *move
	var rows []*model.Assertion // no helper reads a database
	moveOf := map[string]*move{}
	for i := range p.Steps {
		step := &p.Steps[i]
		state, isCheck := strings.CutPrefix(step.Outcome.State, "checked=")
		if isCheck && state != "mixed" && controlOf(step) == toggleControl {
			step = new(step.Clone()) // the click means that state
			step.Action, step.Value = format.Fill, &state
		}
		m := &move{Step: step, part: p, outcome: step.Outcome}
		switch {
		case step.Action == format.Dialog && action != nil:
			m = action
			m.dialogs = append(m.dialogs, step)
			m.outcome.Page = cmp.Or(step.Outcome.Page, m.outcome.Page)
			m.outcome.Loaded = m.outcome.Loaded || step.Outcome.Loaded
			m.outcome.Download = cmp.Or(m.outcome.Download, step.Outcome.Download)
			m.outcome.Closes += step.Outcome.Closes
		case step.Action != format.Expect:
			action = m
			moves, waiting = append(append(moves, m), waiting...), nil
		case step.Check.Kind == "row":
			rows = append(rows, &model.Assertion{ID: step.ID, Description: step.Description, Row: &model.RowEffect{}})
			m = cmp.Or(action, m)
		case step.Check.When == "next":
			waiting = append(waiting, m)
		default:
			moves = append(moves, m)
		}
		moveOf[step.ID] = m
	}
	if moves = append(moves, waiting...); len(moves) > 0 {
		moves[len(moves)-1].leftOut = rows
	}
	for _, a := range p.Assertions {
		due := moveOf[a.Deadline]
		if due == nil {
			continue
		}
		if began := moveOf[a.Earliest]; began != nil {
			a.Earliest = began.ID
		}
		if whyLeftOut(&a) != "" {
			due.leftOut = append(due.leftOut, &a)
			continue
		}
		due.calls = append(due.calls, &a)
		for _, field := range a.Response {
			if field.Rule != model.Shown || !a.Required || (field.Path != "" && hasOtherAnswer(&a)) {
				continue
			}
			at := due
			if slices.Index(moves, moveOf[field.At]) > slices.Index(moves, due) {
				at = moveOf[field.At]
			}
			at.shown = append(at.shown, shownField{field, a.ID})
		}
	}
	return moves
}

func (p *plan) followTabsAndPages() {
	current, lastAction := format.MainTab, ""
	opener, pages := map[string]string{}, map[string]string{}
	for _, m := range p.moves {
		if m.Action != format.Expect {
			lastAction = m.key()
		}
		m.lastAction, m.page = lastAction, pages[current]
		for n := 1; n <= m.outcome.Opens && m.TabAction != "new"; n++ {
			name := m.key()
			if n > 1 {
				name += "." + strconv.Itoa(n)
			}
			m.opens, opener[name] = append(m.opens, name), current
		}
		if m.tab = m.part.key(m.Tab); m.Tab == format.MainTab {
			m.tab = m.Tab
		}
		switch {
		case m.TabAction == "new":
			m.tab, opener[m.key()] = m.key(), current
			current = m.tab
		case m.TabAction == "select":
			current = m.tab
		case m.TabAction == "close" && m.tab == current, m.TabAction == "" && m.outcome.Closes > 0 && current != format.MainTab:
			current = cmp.Or(opener[current], format.MainTab)
			m.returnTo = current
		}
		if m.outcome.Page != nil {
			pages[current] = m.outcome.Page.Path
		}
	}
}

// origins are those of the whole chain, the app's own first.
func (p *plan) origins() []model.Origin {
	var all []model.Origin
	for _, part := range slices.Backward(p.parts) {
		for _, origin := range part.Origins {
			if !slices.ContainsFunc(all, func(o model.Origin) bool { return o.Name == origin.Name }) {
				all = append(all, origin)
			}
		}
	}
	return all
}

// relative drops the app's own origin from an address, which leaves it to the tool's base URL.
func (p *part) relative(address string) string {
	if len(p.Origins) > 0 {
		if rest, ok := strings.CutPrefix(address, "{{origin."+p.Origins[0].Name+"}}"); ok && !strings.HasPrefix(rest, "//") {
			return "/" + strings.TrimPrefix(rest, "/")
		}
	}
	return address
}

// address is a path of an origin, as a text with variables.
func (p *part) address(origin, path string) string {
	if slices.ContainsFunc(p.Origins, func(o model.Origin) bool { return o.Name == origin }) {
		return p.relative("{{origin." + origin + "}}" + format.Escape(path))
	}
	return format.Escape(origin + path)
}

// varyingSegment is one that was typed or is secret. The helpers know only {id}.
var varyingSegment = regexp.MustCompile(`\{(?:s\d+|\*)\}`)

// arrival is the address at which the move must end, or empty.
func (m *move) arrival() string {
	if page := m.outcome.Page; page != nil && page.Origin != "" && m.URL == "" && !m.Optional {
		return m.part.address(page.Origin, varyingSegment.ReplaceAllString(page.Path, "{id}"))
	}
	return ""
}

// uses reports whether any step is of this kind of expectation.
func (p *plan) uses(kind string) bool {
	return slices.ContainsFunc(p.moves, func(m *move) bool { return m.Check != nil && m.Check.Kind == kind })
}
