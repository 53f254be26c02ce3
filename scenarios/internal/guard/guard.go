// Package guard holds a run's writes in the browser from its first doubt on, and aborts any that was not recorded.
package guard

import (
	"context"
	"slices"
	"sync"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
)

// Holder is a session, as far as it can hold writes.
type Holder interface {
	Guard(ctx context.Context, allow func(*model.Exchange) bool) error
	Fence(left func(address string) bool)
}

// Subject is the scenario under way.
type Subject struct {
	Ledger   *oracle.Ledger
	Flow     func() *model.Flow
	Expected model.Expectations
}

// Aborted is the failure of a run whose write the guard stopped.
type Aborted struct {
	Finding  model.Finding
	Exchange *model.Exchange
	// Fenced is set where it was bound for an origin that the run has moved.
	Fenced bool
}

func (a *Aborted) Error() string {
	return "the write guard aborted " + a.Finding.String() + ". It did not reach the backend"
}

// Level is how closely writes are held against the recording.
type Level int

// The levels.
const (
	down Level = iota
	// OwnRecord is for a run that acts on a record of its own: a write that names another is stopped.
	OwnRecord
	// Doubt is for a run that may have taken another element or way: only the recorded writes pass.
	Doubt
)

// Guard is one run's. Writes are judged on a goroutine of the session's.
type Guard struct {
	Session Holder
	// OnDoubt, if set, is called before it is raised to Doubt.
	OnDoubt func()

	mu       sync.Mutex
	level    Level
	left     func(address string) bool
	subject  Subject
	previous Subject // the setup before, whose page may still write until the next step begins
	stop     context.CancelCauseFunc
	aborted  *Aborted
	passed   []int // the ids of the writes that it let through
	notes    []string
}

func (g *Guard) lock() func() {
	g.mu.Lock()
	return g.mu.Unlock
}

// holds reports whether it has been raised or fenced.
func (g *Guard) holds() bool {
	defer g.lock()()
	return g.level != down || g.left != nil
}

// InDoubt reports whether it has been raised to Doubt.
func (g *Guard) InDoubt() bool {
	defer g.lock()()
	return g.level == Doubt
}

// Watch says what writes are held against from now on.
func (g *Guard) Watch(subject Subject) {
	defer g.lock()()
	if subject.Ledger != g.subject.Ledger {
		g.previous = g.subject
	}
	g.subject = subject
}

// Arm starts a stretch of the run, which stop ends at an abort. A guard that was up goes up again.
func (g *Guard) Arm(ctx context.Context, stop context.CancelCauseFunc) error {
	unlock := g.lock()
	g.stop, g.aborted = stop, nil
	unlock()
	if !g.holds() {
		return nil
	}
	return g.Session.Guard(ctx, g.allow)
}

// Raise has every later write compared with the recording, at least so closely.
func (g *Guard) Raise(ctx context.Context, level Level) error {
	if g.OnDoubt != nil && level == Doubt {
		g.OnDoubt()
	}
	unlock := g.lock()
	was := g.level
	g.level = max(was, level)
	unlock()
	if was >= level {
		return nil
	}
	err := g.Session.Guard(ctx, g.allow)
	if err != nil { // the next to ask must not take it for raised
		defer g.lock()()
		g.level = was
	}
	return err
}

// Fence aborts every call and page load at an address that the run has left for another, doubt or none.
func (g *Guard) Fence(ctx context.Context, left func(address string) bool) error {
	unlock := g.lock()
	g.left = left
	unlock()
	g.Session.Fence(left)
	return g.Session.Guard(ctx, g.allow)
}

// Lift lets all writes pass, until Arm.
func (g *Guard) Lift(ctx context.Context) {
	if g.holds() {
		_ = g.Session.Guard(ctx, nil) // a session that has gone needs none
	}
}

// Aborted returns the write that ended the run, or nil.
func (g *Guard) Aborted() *Aborted {
	defer g.lock()()
	return g.aborted
}

// TakeNotes tells of the background writes that were stopped since it was last asked.
func (g *Guard) TakeNotes() (notes []string) {
	defer g.lock()()
	notes, g.notes = g.notes, nil
	return notes
}

func (g *Guard) allow(held *model.Exchange) bool {
	unlock := g.lock()
	subjects, passed := []Subject{g.subject, g.previous}, slices.Clone(g.passed)
	level, left, ended := g.level, g.left, g.aborted != nil
	unlock()
	origin, rest := model.SplitURL(nil, held.URL)
	switch {
	case ended:
		return false // the page's fallback for a write that failed is no better
	case left != nil && left(held.URL) && (held.Kind == model.Beacon || held.Timer == model.Interval):
		g.note("the write guard stopped " + held.Method + " " + rest + ", as it was bound for " + origin + ", which this run has moved")
		return false
	case left != nil && left(held.URL):
		finding := model.Finding{
			Call: held.Method + " " + rest, Expected: "it at the origin's new address", Seen: "it at " + origin, Page: true,
		}
		g.abort(&Aborted{Finding: finding, Exchange: held, Fenced: true})
		return false
	case level == down:
		return true
	}
	decision := decide(subjects, level, held, passed)
	switch {
	case decision.Finding != nil:
		g.abort(&Aborted{Finding: *decision.Finding, Exchange: held})
	case decision.Abort:
		g.note("the write guard stopped " + held.Method + " " + rest + ", which was not recorded and looks like background traffic")
	default:
		defer g.lock()()
		g.passed = append(g.passed, held.ID)
	}
	return !decision.Abort
}

// decide holds a write against the first subject that has begun.
func decide(subjects []Subject, level Level, held *model.Exchange, passed []int) oracle.Decision {
	for _, subject := range subjects {
		if subject.Flow == nil {
			continue
		}
		flow := subject.Flow()
		if len(flow.Steps) == 0 {
			continue
		}
		// The page reports a write before it is held, so a later one may be known here that has not left yet.
		flow.Exchanges = slices.DeleteFunc(slices.Clone(flow.Exchanges), func(e *model.Exchange) bool {
			return e.Seq > held.Seq && held.Seq != 0 && e.EndSeq == 0 && !slices.Contains(passed, e.ID)
		})
		return subject.Ledger.Guard(subject.Expected, flow, held, level == Doubt)
	}
	return oracle.Decision{}
}

func (g *Guard) abort(aborted *Aborted) {
	unlock := g.lock()
	g.aborted = aborted
	stop := g.stop
	unlock()
	stop(aborted)
}

func (g *Guard) note(note string) {
	defer g.lock()()
	if !slices.Contains(g.notes, note) {
		g.notes = append(g.notes, note)
	}
}
