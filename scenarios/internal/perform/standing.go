package perform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"edgepilot/session"
)

// standing is an expectation that outlasts its step: until after the next action, or to the end.
type standing struct {
	*check
	stop   func()
	broken atomic.Pointer[string] // what a watch saw
}

// Broken is the failure of a standing expectation.
type Broken struct {
	Step  string
	Cause error
}

func (b *Broken) Error() string { return fmt.Sprintf("%s did not hold: %s", b.Step, b.Cause) }

// stand keeps checking an `always` expectation. The page reports every state that its elements go
// through, so one that lasts a single frame is seen.
func (p *Performer) stand(c *check) (err error) {
	s := &standing{check: c}
	if c.step.Check.IsOfPage() {
		s.stop, err = p.Session.Watch(c.node, c.step.Query, c.step.Check.Attribute, s.sighted)
	}
	if err == nil {
		p.standing = append(p.standing, s)
	}
	return err
}

// sighted judges one document's state. Something present proves a fault at once. Something missing
// may be in another frame, or be drawn anew, so that is left to the look after each step.
func (s *standing) sighted(seen session.Sighting) {
	found, err := s.judge(seen.States, len(seen.States))
	if err != nil || found.holds != negated(s.step) {
		return
	}
	wholePage := s.node == (session.Node{}) && s.step.Query == ""
	if (negated(s.step) && len(seen.States) > 0) || (len(seen.States) > 0 && seen.Settled && !wholePage) {
		s.broken.CompareAndSwap(nil, &found.seen)
	}
}

// CheckStanding checks the `always` expectations and, after an action, the `next` ones, which it then
// drops. Each failure is a Broken.
func (p *Performer) CheckStanding(ctx context.Context, afterAction bool) error {
	if p.Session.Dialog() != nil {
		return nil // the action is not over until its dialog is answered
	}
	for _, s := range slices.Clone(p.standing) {
		isNext := s.step.Check.When == "next"
		if isNext && !afterAction {
			continue
		}
		if isNext {
			p.Drop(s.step.ID)
		}
		err := s.await(ctx)
		if !isNext && s.broken.Load() != nil { // the look also brings in the page's last reports
			err = errors.New("for a moment, " + *s.broken.Load())
		}
		if err != nil && ctx.Err() != nil {
			return err
		}
		if err != nil {
			p.Drop(s.step.ID)
			return &Broken{s.step.ID, err}
		}
	}
	return nil
}

// Awaiting returns the id of a `next` expectation that no action has followed yet, or nothing.
func (p *Performer) Awaiting() string {
	for _, s := range p.standing {
		if s.step.Check.When == "next" {
			return s.step.ID
		}
	}
	return ""
}

// Drop ends a standing expectation.
func (p *Performer) Drop(id string) {
	p.standing = slices.DeleteFunc(p.standing, func(s *standing) bool {
		if s.step.ID == id && s.stop != nil {
			s.stop()
		}
		return s.step.ID == id
	})
}

// Release ends all standing expectations.
func (p *Performer) Release() {
	for len(p.standing) > 0 {
		p.Drop(p.standing[0].step.ID)
	}
}

// RecheckAbsences looks again at what should not be there: an error may show a moment after its check has passed.
func (p *Performer) RecheckAbsences(ctx context.Context) error {
	for _, c := range p.absences {
		if err := c.await(ctx); err != nil {
			return &Broken{c.step.ID, err}
		}
	}
	return nil
}
