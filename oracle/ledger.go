package oracle

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/check"
	"edgepilot/oracle/internal/index"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Ledger reads the traffic of one recording or run. It remembers what it has parsed and checked, so
// asking again after each event is cheap. The zero value is ready, and it is safe for concurrent use.
type Ledger struct {
	mu     sync.Mutex
	parsed map[int]parsedExchange
	judged map[string]judgement // by assertion id
}

type parsedExchange struct {
	exchange *model.Exchange
	origins  int
	calls    []*call.Call
}

// index reads the flow's calls from its first step on.
func (l *Ledger) index(f *model.Flow) *index.Index {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.parsed == nil || len(l.parsed) > 2*len(f.Exchanges)+100 { // let go of exchanges that the flow has dropped
		l.parsed, l.judged = map[int]parsedExchange{}, map[string]judgement{}
	}
	calls := make([]*call.Call, 0, len(f.Exchanges))
	ordered := true
	for _, exchange := range f.Exchanges {
		if len(f.Steps) == 0 || exchange.Seq < f.Steps[0].Seq {
			continue
		}
		known := l.parsed[exchange.ID]
		if known.exchange != exchange || known.origins != len(f.Origins) {
			known = parsedExchange{exchange, len(f.Origins), call.Of(exchange, f.Origins)}
			l.parsed[exchange.ID] = known
		}
		ordered = ordered && (len(known.calls) == 0 || known.calls[0].Seq == exchange.Seq)
		calls = append(calls, known.calls...)
	}
	if !ordered { // a message that a poll brought counts from the poll's answer
		slices.SortStableFunc(calls, func(a, b *call.Call) int { return int(max(min(a.Seq-b.Seq, 1), -1)) })
	}
	return index.New(call.NewTrace(f, calls))
}

func (l *Ledger) recall(assertion string) judgement {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.judged[assertion]
}

func (l *Ledger) remember(assertion string, j judgement) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.judged[assertion] = j
}

// Refusals quotes what the backend said where it turned down a write since a Mark, whatever was expected.
func (l *Ledger) Refusals(f *model.Flow, since int64) (said []string) {
	ix := l.index(f)
	for _, c := range ix.Calls[ix.First(since):] {
		if !c.Write || c.Pending() || c.Mocked || ix.Foreign(c) || ix.Roles.Unprompted(c) {
			continue
		}
		if path, _ := value.FailureIn(c.Answer, value.OwnDepth); path != "" || c.Status >= http.StatusBadRequest {
			said = append(said, strings.TrimSpace(fmt.Sprintf("%s answered %d %s", c, c.OwnStatus(), check.Excerpt(c))))
		}
	}
	return said
}

// Made is a step whose value a write has sent, with the step that sent it, and whether that looks like a new record.
type Made struct {
	Typed, Sent string
	Creates     bool
}

// Made lists what the flow's writes have carried.
func (l *Ledger) Made(f *model.Flow) (made []Made) {
	ix := l.index(f)
	for _, c := range ix.Calls {
		if !c.Write || c.Kind == model.Beacon || c.Status >= http.StatusBadRequest || ix.SignsIn(c) {
			continue
		}
		for _, step := range ix.Carried(c) {
			if !step.Secret {
				made = append(made, Made{step.ID, ix.Cause(c).ID, c.Creates()})
			}
		}
	}
	return made
}
