package traffic

import (
	"context"
	"net/http"
	"slices"

	"github.com/chromedp/cdproto/network"

	"edgepilot/oracle/model"
	"edgepilot/session/times"
)

// guard is a Log's state while its writes are held.
type guard struct {
	allow      func(*model.Exchange) bool
	holdsReads bool
	left       func(address string) bool
	lastJudged chan struct{}   // closed when the last held write has been judged
	held       map[string]bool // by Chrome's id
	// early has what the gate did to requests that their page has not yet told of.
	early    map[string]func(*request)
	released map[socketKey]int // messages that were let go, and that Chrome has yet to tell of
}

// Guard has every later write wait for allow, once the Gate has been updated. nil lifts that.
func (l *Log) Guard(allow func(*model.Exchange) bool) {
	defer l.lock()()
	l.allow = allow
}

// HoldReads has the guard see the GETs of scripts too.
func (l *Log) HoldReads(holds bool) {
	defer l.lock()()
	l.holdsReads = holds
}

func (l *Log) holdsRead(e *Held) bool {
	defer l.lock()()
	return l.holdsReads && e.RedirectedRequestID == "" && e.Request.Method == http.MethodGet &&
		(e.ResourceType == "XHR" || e.ResourceType == "Fetch")
}

// Fence keeps requests from the addresses that left reports, once the Gate has been updated.
func (l *Log) Fence(left func(address string) bool) {
	defer l.lock()()
	l.left = left
}

// fences reports whether a request, or a hop of one, is bound for such an address. A GET may write as well as any other, so only
// what a page is built from may go there; and a preflight, so that the guard gets to see what it is for.
func (l *Log) fences(e *Held) bool {
	defer l.lock()()
	isPart := slices.Contains([]network.ResourceType{"Script", "Stylesheet", "Font"}, e.ResourceType)
	return l.left != nil && l.left(e.Request.URL) && !isPart && e.preflightFor() == ""
}

// Guarded reports whether the Log's writes are held.
func (l *Log) Guarded() bool {
	defer l.lock()()
	return l.allow != nil
}

// hold has writes judged one at a time and in order, so that of two equal ones the second is the repeat.
func (l *Log) hold(id string, describe func(context.Context) *model.Exchange, release func(allowed bool)) {
	defer l.lock()()
	turn, done, allow := l.lastJudged, make(chan struct{}), l.allow
	l.lastJudged, l.held[id], l.stale = done, true, true
	l.Workers.Start(times.Call, func(ctx context.Context) {
		defer close(done)
		if turn != nil {
			<-turn
		}
		allowed := false // also if the guard itself fails
		defer func() {
			l.settle(id, func(r *request) { r.Blocked = !allowed })
			release(allowed)
		}()
		held := describe(ctx)
		allowed = held == nil || allow == nil || allow(held)
	})
}

// awaitFacts waits for the page's own report, which says what made a request, and for the bodies that are still being
// read, as an id in it may come from one.
func (l *Log) awaitFacts(ctx context.Context, id string) {
	l.Until(ctx, times.Held, func() bool {
		defer l.lock()()
		return l.own[id] || (l.open[id] != nil && len(l.readingSent)+len(l.collecting) == 0)
	})
}

// describe returns a held request as its guard is to see it, or nil for one of our own.
func (l *Log) describe(ctx context.Context, e *Held) *model.Exchange {
	l.awaitFacts(ctx, e.NetworkID)
	held := e.Request.exchange(e.ResourceType)
	defer l.lock()()
	if l.own[e.NetworkID] && (l.left == nil || !l.left(e.Request.URL)) {
		return nil
	}
	if r := l.open[e.NetworkID]; r != nil {
		held.ID, held.Seq, held.Kind, held.Timer = r.ID, r.Seq, r.Kind, r.Timer
		if held.RequestLost && !r.RequestLost {
			held.Request, held.RequestType, held.RequestLost = r.Request, r.RequestType, false
		}
	}
	return &held
}

// settle notes what the gate did to a request.
func (l *Log) settle(id string, mark func(*request)) {
	defer l.change()()
	delete(l.held, id)
	l.stale = true
	if r := l.open[id]; r != nil {
		mark(r)
		l.touch(r)
	} else {
		l.early[id] = mark
	}
}
