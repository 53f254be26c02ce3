package oracle

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Ledger reads the traffic of one recording or run. It remembers what it has parsed and checked, so
// asking again after each event is cheap. The zero value is ready, and it is safe for concurrent use.
type Ledger struct {
	mu      sync.Mutex
	parsed  map[int]parsedExchange
	answers map[answerKey][]Finding
}

type parsedExchange struct {
	exchange *Exchange
	origins  int
	calls    []*call
}

// calls returns the flow's calls from its first step on, in the order of their start.
func (l *Ledger) calls(flow *Flow) []*call {
	if l.parsed == nil {
		l.parsed, l.answers = map[int]parsedExchange{}, map[answerKey][]Finding{}
	}
	if len(l.parsed) > 2*len(flow.Exchanges) {
		clear(l.parsed) // let go of exchanges that the flow has dropped
	}
	var calls []*call
	for _, exchange := range flow.Exchanges {
		if len(flow.Steps) == 0 || exchange.Seq < flow.Steps[0].Seq {
			continue
		}
		known := l.parsed[exchange.ID]
		if known.exchange != exchange || known.origins != len(flow.Origins) {
			known = parsedExchange{exchange, len(flow.Origins), callsOf(exchange, flow.Origins)}
			l.parsed[exchange.ID] = known
		}
		calls = append(calls, known.calls...)
	}
	return calls
}

// refused reports whether the server turned the call away before doing anything, so that a retry is no repeat.
func (c *call) refused() bool {
	switch c.status() {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, 419, http.StatusTooEarly,
		http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return true
	}
	return c.name != "" && len(c.Response) < 1024 && strings.Contains(c.body(), "PersistedQueryNotFound")
}

// withoutRetried drops each refused call that the page itself tried again, and returns apart the
// writes that followed it: true for those before a retry, which renewed the credentials, and false
// for those that may yet turn out to.
func withoutRetried(flow *Flow, calls []*call) (kept []*call, renewals map[*call]bool) {
	renewals = map[*call]bool{}
	for i, c := range calls {
		if c.Blocked {
			continue
		}
		retried := false
		if c.refused() {
			later := calls[i+1:]
			retry := slices.IndexFunc(later, func(next *call) bool {
				return next.asksAs(c) && flow.causeAt(next.Seq) == flow.causeAt(c.Seq)
			})
			if retried = retry >= 0; retried {
				later = later[:retry]
			}
			for _, between := range later {
				if flow.causeAt(between.Seq) == flow.causeAt(c.Seq) && between.Method == http.MethodPost && between.URL != c.URL && !flow.carriesTyped(between) {
					renewals[between] = renewals[between] || retried
				}
			}
		}
		if !retried {
			kept = append(kept, c)
		}
	}
	return kept, renewals
}

// Lookup finds a value in the response of an assertion's call in this run.
func (l *Ledger) Lookup(expected Expectations, flow *Flow, assertion, path string) (string, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	value := l.match(expected, flow).source(assertion, path)
	return text(value), value.Exists()
}

// Answer is a call's result, for a check written by hand.
type Answer struct {
	Exchange *Exchange
	Status   int
	Body     gjson.Result // absent unless it is JSON
}

// Latest returns the last call since seq that fits a request such as "POST /orders/*" or
// "POST /graphql AddComment". The method is optional, and * stands for one segment.
func (l *Ledger) Latest(flow *Flow, request string, since int64) (Answer, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	words := strings.Fields(request)
	method := ""
	if len(words) > 1 && !strings.Contains(words[0], "/") {
		method, words = strings.ToUpper(words[0]), words[1:]
	}
	if len(words) == 0 {
		return Answer{}, false
	}
	origin, rest := SplitURL(flow.Origins, words[0])
	want := segmentsOf(rest)
	_, query, _ := strings.Cut(rest, "?")
	for _, c := range slices.Backward(l.calls(flow)) {
		fits := slices.EqualFunc(want, c.segments, func(w, part string) bool { return w == part || w == "*" || w == anyID || strings.HasPrefix(w, ":") })
		if fits && c.Seq >= since && (method == "" || method == c.Method) && (origin == "" || origin == c.origin) &&
			(len(words) < 2 || words[1] == c.name) && strings.Contains(c.URL, query) {
			return Answer{c.Exchange, c.status(), c.response}, true
		}
	}
	return Answer{}, false
}

// Credentials returns the tokens that an exchange carries in its address and bodies, to be kept out of all output.
func Credentials(exchange *Exchange) []string {
	const maxScanned = 256 << 10
	small := *exchange
	if len(small.Response) > maxScanned || small.Kind == Document {
		small.Response = nil
	}
	if len(small.Request) > maxScanned {
		small.Request = nil
	}
	var found []string
	for _, c := range callsOf(&small, nil) {
		for _, doc := range []gjson.Result{c.request, c.response} {
			walk(doc, maxItems, func(l leaf) {
				value := l.value.Str
				if len(value) >= 8 && !strings.Contains(value, " ") && (strings.HasPrefix(value, "eyJ") ||
					(secretKey.MatchString(l.key) && !plainWords.MatchString(value) && !dateValue.MatchString(value) && !strings.HasPrefix(value, "/") && !strings.Contains(value, "://")) ||
					(len(value) >= 16 && strings.Contains(strings.ToLower(l.key), "token") && !strings.Contains(value, "://"))) {
					found = append(found, value)
				}
			})
		}
	}
	return found
}
