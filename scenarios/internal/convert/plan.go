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
	// starts are the moves at which users begin. The moves of their setups follow them.
	starts []*move
}

// part is one scenario of the chain.
type part struct {
	Source
	prefix string // keeps a setup's ids apart from those of the scenario
	start  *move  // that of the user whose setup it is, if any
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
	// user is the one whose turn it is, and answerID the assertion that names a request's answer.
	user, answerID string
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

func planOf(chain []Source, chainOf func(setup string) []Source) *plan {
	p := &plan{Source: chain[len(chain)-1]}
	for _, setup := range chain[:len(chain)-1] {
		p.add(&part{Source: setup, prefix: setup.Name + "/"}, chainOf)
	}
	p.add(&part{Source: p.Source}, chainOf)
	p.followTabsAndPages()
	return p
}

// add puts a part after the setups of its users, so that the exported scenario is the last.
func (p *plan) add(added *part, chainOf func(setup string) []Source) {
	for _, m := range added.moves() {
		p.moves = append(p.moves, m)
		hasBegun := m.User == format.MainUser || slices.ContainsFunc(p.starts, func(start *move) bool { return start.User == m.User })
		if m.Action != format.User || hasBegun {
			continue
		}
		p.starts = append(p.starts, m)
		for _, setup := range chainOf(m.Setup) {
			p.add(&part{Source: setup, prefix: m.User + "/" + setup.Name + "/", start: m}, chainOf)
		}
	}
	p.parts = append(p.parts, added)
}

func (p *part) moves() []*move {
	var moves, waiting []*move
	var action *move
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
			m = cmp.Or(action, m)
		case step.Check.When == "next":
			waiting = append(waiting, m)
		default:
			moves = append(moves, m)
		}
		moveOf[step.ID] = m
	}
	moves = append(moves, waiting...)
	for _, a := range p.Assertions {
		due := moveOf[a.Deadline]
		if due == nil || a.Row != nil {
			continue
		}
		if a.Direct {
			due.answerID = a.ID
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
	current, user, lastAction := format.MainTab, format.MainUser, ""
	opener, pages, tabOf := map[string]string{}, map[string]string{}, map[string]string{}
	for _, m := range p.moves {
		if m.Action == format.User {
			tabOf[user], user = current, m.User
			current = cmp.Or(tabOf[user], m.key())
		}
		if m.Action != format.Expect {
			lastAction = m.key()
		}
		m.user, m.lastAction, m.page = user, lastAction, pages[current]
		for n := 1; n <= m.outcome.Opens && m.TabAction != "new"; n++ {
			name := m.key()
			if n > 1 {
				name += "." + strconv.Itoa(n)
			}
			m.opens, opener[name] = append(m.opens, name), current
		}
		m.tab = m.part.key(m.Tab)
		if m.Tab == format.MainTab && m.part.start != nil {
			m.tab = m.part.start.key()
		} else if m.Tab == format.MainTab {
			m.tab = m.Tab
		}
		switch {
		case m.TabAction == "new":
			m.tab, opener[m.key()] = m.key(), current
			current = m.tab
		case m.TabAction == "select":
			current = m.tab
		case m.TabAction == "close" && m.tab == current, m.TabAction == "" && m.outcome.Closes > 0 && opener[current] != "":
			current = cmp.Or(opener[current], format.MainTab)
			m.returnTo = current
		}
		if m.outcome.Page != nil && m.Send == nil {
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

func (p *plan) downloads() bool {
	return p.uses("download") || slices.ContainsFunc(p.moves, func(m *move) bool { return m.outcome.Download != "" })
}

func (p *plan) hasTabs() bool {
	return slices.ContainsFunc(p.moves, func(m *move) bool { return len(m.opens) > 0 || m.Action == format.Tabs })
}
