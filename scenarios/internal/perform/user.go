package perform

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// become goes on as a user. A new one gets a browser context, in which their setup runs as a flow of its own.
func (p *Performer) become(ctx context.Context, step *format.Step) (Done, error) {
	s, before := p.Session, p.Session.User()
	if dialog := s.Dialog(); dialog != nil {
		return Done{}, dialog
	}
	if setup, known := p.setups[step.User]; known && step.Setup != "" && step.Setup != setup {
		return Done{}, fmt.Errorf("the user %s has begun already, so they take no other setup: choose another name", step.User)
	}
	p.awaitDebounce(ctx)
	p.Begin(step, session.Mark(), time.Now())
	p.filled, p.typedIn, p.unleft, p.absences = nil, session.Node{}, session.Node{}, nil
	if _, known := p.setups[step.User]; (known || step.User == format.MainUser) && s.Become(step.User) {
		return Done{Reached: true}, nil
	}
	began := session.Mark()
	p.Disregard(began, math.MaxInt64)
	err := s.StartUser(ctx, step.User)
	if err == nil && step.Setup != "" {
		err = p.PlaySetup(ctx, step.Setup)
	}
	p.mu.Lock()
	p.disregarded[len(p.disregarded)-1][1] = session.Mark()
	p.mu.Unlock()
	if err != nil {
		p.Forget(step.ID)
		return Done{}, &Unstarted{err, before}
	}
	p.setups[step.User], p.userTabs[s.Current()] = step.Setup, step.ID
	return Done{Reached: true}, nil
}

// Unstarted is the failure of a user's setup. Its page is still the current one, and Before is the user whose turn it was.
type Unstarted struct {
	error
	Before string
}

func (u *Unstarted) Unwrap() error { return u.error }

// isDisregarded reports whether what happened at a Mark is no part of the flow.
func (p *Performer) isDisregarded(seq int64) bool {
	return slices.ContainsFunc(p.disregarded, func(span [2]int64) bool { return seq >= span[0] && seq < span[1] })
}

// events are the flow's own after a Mark.
func (p *Performer) events(since int64) []session.Event {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(p.Session.Events(since), func(e session.Event) bool { return p.isDisregarded(e.Seq) })
}

// visits are the addresses at which the scenario's tabs have arrived. The lock is held.
func (p *Performer) visits() (visits []model.Visit) {
	for _, e := range p.Session.Events(p.started) {
		if e.Kind == session.Navigated && e.Text == "" && !p.isDisregarded(e.Seq) {
			visits = append(visits, model.Visit{Seq: e.Seq, URL: e.URL, Loaded: e.Loaded, User: e.Tab.User()})
		}
	}
	return visits
}
