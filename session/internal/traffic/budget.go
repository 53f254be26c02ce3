package traffic

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/session/internal/wait"
)

// maxRequests bounds the calls that a Log remembers.
const maxRequests = 4000

// budget keeps a page that floods the network from filling the memory, or from pushing out what an action did.
type budget struct {
	size                        int     // of all bodies
	actions                     []int64 // when input came, or a page was opened
	lastWrite                   int64
	thinning                    bool
	droppedCalls, droppedWrites int
}

// Acted notes that what follows may be an action's doing.
func (l *Log) Acted() {
	defer l.lock()()
	// With no call between two actions, one mark serves for both.
	if last := len(l.actions) - 1; last < 0 || (len(l.all) > 0 && l.all[len(l.all)-1].Seq > l.actions[last]) {
		l.actions = append(l.actions[max(last-maxRequests, 0):], wait.Mark())
	}
}

// Dropped returns how many calls have been forgotten, and how many of those may have written.
func (l *Log) Dropped() (calls, writes int) {
	defer l.lock()()
	return l.droppedCalls, l.droppedWrites
}

// setResponse gives a request its answer's body, and makes room for it: first among what was only read or received.
func (l *Log) setResponse(r *request, body []byte) {
	l.size += len(body) - len(r.Response)
	r.Response = body
	l.touch(r)
	for _, onlyReads := range []bool{true, false} {
		for _, old := range l.all {
			if l.size <= bufferSize {
				return
			}
			if old != r && len(old.Response) > 0 && (!onlyReads || len(old.Request) == 0) {
				l.size -= len(old.Response)
				old.Response, old.Unread = nil, fmt.Sprintf("dropped: the session holds over %d MB of bodies", bufferSize>>20)
				l.touch(old)
			}
		}
	}
}

// thin forgets calls until half of maxRequests are left.
func (l *Log) thin(context.Context) {
	for again := true; again; {
		unlock := l.lock()
		all, actions := make([]*model.Exchange, len(l.all)), slices.Clone(l.actions)
		for i, r := range l.all {
			all[i] = r.publish()
		}
		unlock()
		victims := expendable(all, actions, len(all)-maxRequests/2)
		done := l.change()
		l.all = slices.DeleteFunc(l.all, func(r *request) bool {
			write, goes := victims[r.ID]
			if goes {
				l.size -= len(r.Request) + len(r.Response)
				l.droppedCalls++
				delete(l.open, r.chromeID)
			}
			if write {
				l.droppedWrites++
			}
			return goes
		})
		again = len(l.all) > maxRequests
		l.stale, l.thinning = true, again
		done()
	}
}

// A run is the calls of one kind between two actions. Its first are what the one may have caused, and its last what the
// other may have used, so those are spared for as long as there are others to drop.
type run struct {
	action int
	name   string
}

// thinnings are tried in order, each on the longest runs first.
var thinnings = []struct {
	writes      bool
	byOperation bool
	first, last int // are spared
}{
	{byOperation: true, first: 3, last: 2},
	{first: 200, last: 50}, // a flood whose every address is new
	{writes: true, byOperation: true, first: 3, last: 2},
	{},
	{writes: true},
}

var digits = regexp.MustCompile(`\d+`)

// expendable picks so many calls to forget. It says by their ids whether they may have written.
func expendable(all []*model.Exchange, actions []int64, count int) map[int]bool {
	writes := map[bool][]*model.Exchange{}
	for _, e := range all {
		write := oracle.MayWrite(e)
		writes[write] = append(writes[write], e)
	}
	victims := map[int]bool{}
	for _, thinning := range thinnings {
		// What is left once the floods have gone may stay, unless the log would soon be full again.
		if thinning.first == 0 && len(all)-len(victims) < maxRequests*3/4 {
			break
		}
		runs := map[run][]int{}
		for _, e := range writes[thinning.writes] {
			var key run
			key.action, _ = slices.BinarySearch(actions, e.Seq)
			if path, _, _ := strings.Cut(e.URL, "?"); thinning.byOperation {
				key.name = e.Method + digits.ReplaceAllString(path, "0")
			}
			if _, gone := victims[e.ID]; !gone {
				runs[key] = append(runs[key], e.ID)
			}
		}
		for _, ids := range slices.SortedFunc(maps.Values(runs), func(a, b []int) int { return cmp.Or(len(b)-len(a), a[0]-b[0]) }) {
			for i := thinning.first; i < len(ids)-thinning.last && len(victims) < count; i++ {
				victims[ids[i]] = thinning.writes
			}
		}
	}
	return victims
}
