// Package perform does one step or expectation, and observes its outcome. Recording, a person's
// recording and replay share it; they differ only in how they find a step's element.
package perform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"edgepilot/fingerprint"
	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/database"
	"edgepilot/scenarios/internal/secret"
	"edgepilot/scenarios/internal/sight"
	"edgepilot/session"
	"edgepilot/session/times"
)

// Locator finds a step's elements, or none for a step without any. It is asked again at each attempt, as a page may draw them anew.
type Locator interface {
	Target(ctx context.Context) (session.Node, error)
	Destination(ctx context.Context) (session.Node, error)
	// Again finds the target of a step that is done, only if it is unchanged, and notes nothing.
	Again(ctx context.Context) (session.Node, error)
	// Sending adds to the flow's step, after it has begun and before any input is sent.
	Sending(step *model.Step)
}

// optionHealer is a Locator that may take an option that has changed since the recording.
type optionHealer interface {
	HealOption(ctx context.Context, now fingerprint.Option) error
}

// wayClearer is a Locator that may do something about what keeps input from its element.
type wayClearer interface {
	Hindered(ctx context.Context, by error)
}

// Performer does the steps of one recording or run, and keeps their flow for the oracle.
type Performer struct {
	Session   *session.Session
	Scope     *format.Scope
	Vault     *secret.Vault
	Ledger    *oracle.Ledger
	Timeout   time.Duration
	Databases database.Set
	// Upload returns the real path of a file that may be uploaded.
	Upload func(path string) (string, error)
	// BeforeLoad, if set, is called before a step opens an address.
	BeforeLoad func(context.Context) error
	// PlaySetup runs a scenario in the current user's new browser context.
	PlaySetup func(ctx context.Context, name string) error
	// See is called before an action's input is sent, and after an expectation has held.
	See func(context.Context, *format.Step, session.Node) error
	// DaysLater is the number of days since the recording.
	DaysLater int
	// Sole is as in a Flow.
	Sole bool
	// Recalled, if set, is the page's text as it was, which a check of that looks at.
	Recalled string
	// Earlier is the traffic of sessions that this one has replaced.
	Earlier []*model.Exchange

	userTabs   map[*session.Tab]string // the first of each user, by its name
	setups     map[string]string       // of the users that steps have begun
	started    int64
	lastAction int64
	filled     []filledField
	typedIn    session.Node // the last field filled, until the next other action
	unleft     session.Node // the same until a click or key, which may leave it and so set another debounce
	standing   []*standing
	absences   []*check // the expectations since the last action that something is not there

	given map[string]given      // by step
	files map[string]sight.File // the downloads that have been read
	captured

	mu          sync.Mutex // the write guard reads steps from its own goroutine
	steps       []model.Step
	unique      string
	disregarded [][2]int64
}

// Done is what doing a step came to.
type Done struct {
	// Reached is set once input has reached the page, whatever happened next.
	Reached bool
	Filled  session.Filled
	Notes   []string
	// Answered is a request step's exchange, once it has an answer.
	Answered *model.Exchange
}

// Use makes a session the one to act in. Its current tab is the scenario's main one.
func (p *Performer) Use(s *session.Session) {
	if p.Session != nil {
		p.Earlier = p.Flow().Exchanges
	}
	p.Release()
	p.Session, p.started, p.filled, p.files = s, session.Mark(), nil, map[string]sight.File{}
	p.userTabs, p.setups = map[*session.Tab]string{s.Current(): format.MainTab}, map[string]string{}
	p.Scope.Now, _ = s.Now()
	if zone, err := time.LoadLocation(s.Environment.TimeZone); err == nil {
		p.Scope.Now = p.Scope.Now.In(zone)
	}
}

// Flow is what has been done and sent so far.
func (p *Performer) Flow() *model.Flow {
	p.mu.Lock()
	defer p.mu.Unlock()
	flow := &model.Flow{
		Origins: p.Scope.Origins, Steps: slices.Clone(p.steps), Exchanges: p.Earlier, DaysLater: p.DaysLater, Scrub: p.Vault.Scrub,
		Sole: p.Sole,
	}
	if p.Session == nil {
		return flow
	}
	if _, moved := p.Session.Now(); moved {
		flow.DaysLater = 0 // the page's clock starts where it did in the recording
	}
	flow.Exchanges, flow.Visits, flow.Unique = p.Session.Exchanges(), p.visits(), p.unique
	if len(p.Earlier) > 0 || (len(flow.Exchanges) > 0 && flow.Exchanges[0].Seq < p.started) {
		isEarlier := func(e *model.Exchange) bool { return e.Seq < p.started }
		flow.Exchanges = slices.Concat(p.Earlier, slices.DeleteFunc(slices.Clone(flow.Exchanges), isEarlier))
	}
	for _, span := range p.disregarded {
		flow = Without(flow, span[0], span[1])
	}
	return flow
}

// Begin notes that a step starts at a Mark: all that follows is its doing. Beginning it again moves its start.
func (p *Performer) Begin(step *format.Step, seq int64, at time.Time) {
	p.Forget(step.ID)
	given, user := p.given[step.ID], cmp.Or(step.User, p.Session.User())
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unique = p.Scope.Vars["unique"]
	p.steps = append(p.steps, model.Step{
		ID: step.ID, Deed: step.Deed(), Seq: seq, At: at, User: user, Unique: given.unique, Inputs: given.inputs,
	})
	if step.Action != format.Expect {
		p.lastAction = seq
	}
}

// Forget takes a step out of the flow.
func (p *Performer) Forget(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.steps = slices.DeleteFunc(p.steps, func(s model.Step) bool { return s.ID == id })
}

// Amend changes what the flow knows of a step that has begun.
func (p *Performer) Amend(id string, change func(*model.Step)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := slices.IndexFunc(p.steps, func(s model.Step) bool { return s.ID == id }); at >= 0 {
		change(&p.steps[at])
	}
}

// LastAction is the Mark at which the last step that is no expectation began.
func (p *Performer) LastAction() int64 { return max(p.lastAction, p.started) }

// ChoiceOf is what the oracle may recognise of an element in a request or an answer.
func ChoiceOf(e fingerprint.Element) model.Choice {
	choice := model.Choice{Says: e.Says(), Field: e.Field, Value: e.Value}
	if at := slices.IndexFunc(e.Keys, func(key string) bool { return strings.HasPrefix(key, "data-") }); at >= 0 {
		_, choice.Key, _ = strings.Cut(e.Keys[at], "=")
	}
	if e.InList {
		choice.Row = e.Row
	}
	return choice
}

// TimeoutOf is how long a step may wait.
func (p *Performer) TimeoutOf(step *format.Step) time.Duration {
	if step.TimeoutMS > 0 {
		return time.Duration(step.TimeoutMS) * time.Millisecond
	}
	return p.Timeout
}

// Expand returns a copy of a step with its own variables replaced. Its fingerprints are the locator's business.
func (p *Performer) Expand(step format.Step) (format.Step, error) {
	p.noteGiven(&step)
	step = step.Clone()
	if step.Send != nil {
		return step, p.expandSend(step.Send)
	}
	for _, text := range step.Templates() {
		var err error
		*text, err = p.Scope.Expand(*text)
		if err != nil {
			return step, err
		}
	}
	return step, nil
}

// Do performs an expanded step. It retries until input reaches the page, and never after.
func (p *Performer) Do(ctx context.Context, step *format.Step, locator Locator) (Done, error) {
	select {
	case <-time.After(time.Until(p.Scope.CodeDue)):
	case <-ctx.Done():
		return Done{}, context.Cause(ctx)
	}
	p.Session.Allow(p.TimeoutOf(step))
	switch step.Action {
	case format.Expect:
		return p.expect(ctx, step, locator)
	case format.User:
		return p.become(ctx, step)
	case format.Request:
		return p.send(ctx, step)
	default:
	}
	var done Done
	p.absences = nil
	before := p.lastAction
	err := p.Wait(ctx, p.TimeoutOf(step), func() error {
		err := p.attempt(ctx, step, locator, &done)
		if !done.Reached {
			p.Forget(step.ID)
			p.lastAction = before
			if clearer, clears := locator.(wayClearer); clears && err != nil {
				clearer.Hindered(ctx, err)
			}
		} else if err != nil {
			return spent{err}
		}
		return err
	})
	if step.Action != format.Fill {
		p.filled = nil
	}
	if wrapped := (spent{}); errors.As(err, &wrapped) {
		err = wrapped.cause
	}
	return done, err
}

// spent hides a failure from Retry: after input has reached the page, trying again may place a second order.
type spent struct{ cause error }

func (s spent) Error() string { return s.cause.Error() }

// Wait is Session.Retry, with the wait named in its failure. A full wait goes on while the page is fetching what it may need, up to
// times.Load: a development server compiles at the first request.
func (p *Performer) Wait(ctx context.Context, timeout time.Duration, try func() error) error {
	began := time.Now()
	for round := 0; ; round++ {
		var fetched time.Time
		err := p.Session.Retry(ctx, timeout, func() error {
			err := try()
			if err != nil && time.Since(began) > timeout/2 && p.Fetching() != "" {
				fetched = time.Now()
			}
			return err
		})
		notReady, is := errors.AsType[*session.NotReady](err)
		if !is {
			return err
		}
		progresses := time.Since(fetched) < timeout/2 || p.Fetching() != ""
		if timeout >= p.Timeout && progresses && time.Since(began) < times.Load {
			continue
		}
		if round > 0 || notReady.Kind == session.Loading { // which gets longer than the timeout
			timeout = max(timeout, time.Since(began).Round(time.Second))
		}
		return &TimedOut{
			Reason: notReady.Reason, Kind: notReady.Kind, After: timeout, Cover: p.Session.CoveredBy(err), Fetching: p.Fetching(),
		}
	}
}

// Fetching names a script, style or read that the page may be waiting for, or nothing.
func (p *Performer) Fetching() string {
	address, _, _ := strings.Cut(p.Session.Fetching(p.LastAction()), "?")
	return address
}

// TimedOut is the last reason for waiting, when the time was up.
type TimedOut struct {
	Reason string
	Kind   session.Hindrance
	After  time.Duration
	// Cover is the element that was in the way, if any.
	Cover session.Node
	// Fetching is what the page was still loading, if anything.
	Fetching string
}

func (t *TimedOut) Error() string {
	if t.Fetching != "" {
		return fmt.Sprintf("%s (waited %s, and %.200s is still loading)", t.Reason, t.After, t.Fetching)
	}
	return fmt.Sprintf("%s (waited %s)", t.Reason, t.After)
}

// FindExact returns the element of an expanded fingerprint, if it is on the page unchanged.
func (p *Performer) FindExact(ctx context.Context, print fingerprint.Fingerprint) (session.Node, error) {
	survey, match, err := p.Session.Locate(ctx, print, fingerprint.Unprovable, false, p.Vault.Redact)
	if err != nil {
		return session.Node{}, err
	}
	if match.Index >= 0 && len(match.Changes) == 0 && !match.Elsewhere {
		return survey.Nodes[match.Index], nil
	}
	return session.Node{}, &session.NotReady{Reason: "it left the page", Gone: true}
}
