package perform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// SavesQuery reports whether an expectation is about many elements or none, so that no fingerprint can stand for it.
func SavesQuery(step *format.Step) bool {
	c := step.Check
	return c != nil && (c.Kind == "count" || (negated(step) && (c.Kind == "visible" || c.Kind == "text")))
}

func negated(step *format.Step) bool {
	return step.Check.Not != (step.Check.IsState() && step.Text() == "false")
}

// verdict is one look at an expectation, before any negation.
type verdict struct {
	holds bool
	seen  string // in words
	value string // what `as` keeps
}

// check is an expectation being looked at.
type check struct {
	*Performer
	step     *format.Step
	locator  Locator
	node     session.Node
	lastRead time.Time
	last     verdict
}

func (p *Performer) expect(ctx context.Context, step *format.Step, locator Locator) (Done, error) {
	c := &check{Performer: p, step: step, locator: locator}
	p.Begin(step, session.Mark(), time.Now())
	if step.Check.When == "next" {
		p.standing = append(p.standing, &standing{check: c})
		return Done{Reached: true}, nil
	}
	err := c.hintAtField(ctx, c.await(ctx))
	if err == nil {
		err = p.See(ctx, step, c.node)
	}
	if err == nil && step.Check.When == "always" {
		err = p.stand(c)
	}
	if err != nil {
		p.Forget(step.ID)
	} else if SavesQuery(step) && negated(step) || step.Check.Kind == "no_errors" {
		p.absences = append(p.absences, c)
	}
	return Done{Reached: err == nil}, err
}

func (c *check) await(ctx context.Context) error {
	began, awaitsGoing := time.Now(), negated(c.step) && c.step.Check.IsOfPage() && c.step.Check.When == ""
	return c.Wait(ctx, c.TimeoutOf(c.step), func() error {
		if awaitsGoing && time.Since(began) > time.Second/4 {
			awaitsGoing = false
			c.Session.StepAside(ctx) // a toast stays while the pointer is on it
		}
		return c.look(ctx)
	})
}

// look is NotReady, with what was seen, while the expectation does not hold.
func (c *check) look(ctx context.Context) error {
	found, err := c.observe(ctx)
	if err != nil {
		return err
	}
	if found.holds == negated(c.step) {
		return session.Waiting("%s", found.seen)
	}
	if name := c.step.Check.As; name != "" {
		c.Scope.Set(name, found.value)
	}
	return nil
}

func (c *check) observe(ctx context.Context) (verdict, error) {
	s := c.Session
	switch c.step.Check.Kind {
	case "url":
		address := s.Current().URL()
		return c.compare("the URL is", "contains", address, format.Legible(address))
	case "title":
		title, err := s.Title(ctx)
		if err != nil {
			return verdict{}, err
		}
		return c.compare("the title is", "contains", title)
	case "download":
		return c.observeDownload()
	case "no_errors":
		messages, _ := s.Console()
		if at := slices.IndexFunc(messages, func(m session.Message) bool { return m.Seq > c.started && m.IsError() }); at >= 0 {
			return verdict{seen: fmt.Sprintf("the page had an error: %q", messages[at].Text)}, nil
		}
		return verdict{holds: true, seen: "the page had no error"}, nil
	case "row":
		return c.observeRows(ctx)
	case "api":
		return c.observeCall()
	case "backend":
		return c.observeBackend(ctx)
	}
	states, count, err := c.states(ctx)
	if err != nil {
		return verdict{}, err
	}
	return c.judge(states, count)
}

// states reads the elements that the expectation is about: its query's, its target, or the page as one.
func (c *check) states(ctx context.Context) ([]session.State, int, error) {
	var nodes []session.Node
	count := 1
	var err error
	if c.step.Query != "" {
		nodes, count, err = c.Session.FindAll(ctx, c.step.Query)
		if c.step.Check.Kind == "count" {
			return nil, count, err
		}
	} else {
		c.node, err = c.locator.Target(ctx)
		nodes = []session.Node{c.node}
	}
	var gone *session.NotReady
	hasGone := func() bool {
		return errors.Is(err, session.ErrStaleRef) && c.step.Target != nil || errors.As(err, &gone) && gone.Gone
	}
	if SavesQuery(c.step) && c.step.Query == "" && hasGone() {
		return nil, 0, nil // the element that was pointed at has gone, as expected
	}
	if err != nil {
		return nil, 0, err
	}
	if c.step.Query == "" && c.node == (session.Node{}) {
		return c.pageStates(ctx)
	}
	states := make([]session.State, len(nodes))
	for i, node := range nodes {
		states[i], err = node.State(ctx, c.step.Check.Attribute)
		if err != nil {
			return nil, 0, err
		}
	}
	return states, count, nil
}

// pageStates reads the page's text as written and, only if that does not settle it, as styled.
func (c *check) pageStates(ctx context.Context) ([]session.State, int, error) {
	states := []session.State{{Visible: true}}
	if c.Recalled != "" && !negated(c.step) && c.step.Check.When == "" {
		states[0].Texts = []string{c.Recalled}
	}
	for _, styled := range []bool{false, true} {
		text, err := c.Session.Text(ctx, styled)
		if err != nil {
			return nil, 0, err
		}
		states[0].Texts = append(states[0].Texts, text)
		if found, _ := c.judge(states, 1); found.holds {
			break
		}
	}
	return states, 1, nil
}

// judge holds if any of the elements is as wanted.
func (c *check) judge(states []session.State, count int) (found verdict, err error) {
	if c.step.Check.Kind == "count" {
		found = verdict{holds: true, seen: fmt.Sprintf("there are %d", count), value: strconv.Itoa(count)}
		if c.step.Value != nil {
			found.holds, err = CountHolds(c.step.Text(), count)
		}
		return found, err
	}
	found.seen = "it is not there"
	for _, state := range states {
		found, err = c.judgeOne(state)
		if err != nil || found.holds {
			break
		}
	}
	return found, err
}

func (c *check) judgeOne(state session.State) (verdict, error) {
	is := func(holds bool, yes, no string) (verdict, error) {
		return verdict{holds, "it is " + map[bool]string{true: yes, false: no}[holds], strconv.FormatBool(holds)}, nil
	}
	switch c.step.Check.Kind {
	case "visible":
		return is(state.Visible, "visible", "not visible")
	case "enabled":
		return is(state.Enabled, "enabled", "disabled")
	case "checked":
		if state.Checked == "" {
			return verdict{}, errors.New("it is not something that can be checked")
		}
		return is(state.Checked == "true", "checked", "not checked")
	case "value":
		if state.Secret != "" {
			c.Vault.Hide(state.Value)
		}
		return c.compare("its value is", "equals", append([]string{state.Value}, state.Values...)...)
	case "attribute":
		if state.Attribute == nil {
			return verdict{seen: "it has no attribute " + c.step.Check.Attribute}, nil
		}
		return c.compare("its "+c.step.Check.Attribute+" is", "equals", *state.Attribute)
	}
	if !state.Visible && c.step.Text() != "" {
		return verdict{seen: "it is not visible"}, nil
	}
	return c.compare("the text is", "contains", state.Texts...)
}

// compare holds if any form of what was seen matches the step's value. With no value, it holds if there is anything.
func (c *check) compare(what, defaultMatch string, forms ...string) (verdict, error) {
	found := verdict{value: forms[0], holds: c.step.Value == nil && (forms[0] != "" || c.step.Check.As == "")}
	for _, form := range forms {
		if c.step.Value == nil || found.holds {
			break
		}
		part, holds, err := matches(cmp.Or(c.step.Check.Match, defaultMatch), c.step.Text(), form)
		if err != nil {
			return verdict{}, err
		}
		if holds {
			found.holds, found.value = true, part
		}
	}
	// Secrets go before the cut, which could leave half of one.
	found.seen = what + " " + excerpt(c.Vault.Redact(forms[0]), c.step.Text())
	return found, nil
}

func (c *check) observeDownload() (verdict, error) {
	found := verdict{seen: "no download has finished"}
	for _, event := range c.Session.Events(c.LastAction()) {
		if event.Kind == session.Downloaded && !found.holds {
			var err error
			found, err = c.compare("the download is", "contains", event.Text)
			if err != nil {
				return found, err
			}
		}
	}
	return found, nil
}

// Holds looks once at an expanded expectation about the page, without making it a step.
func (p *Performer) Holds(ctx context.Context, step *format.Step, locator Locator) bool {
	return (&check{Performer: p, step: step, locator: locator}).look(ctx) == nil
}

// HoldsFor reports whether a text is as an expanded text check wants it.
func (p *Performer) HoldsFor(step *format.Step, text string) bool {
	found, _ := (&check{Performer: p, step: step}).compare("", "contains", text) // a bad pattern holds for none
	return found.holds
}
