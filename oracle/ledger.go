package oracle

import (
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/value"
)

// Ledger reads the traffic of one recording or run. It remembers what it has parsed and checked, so
// asking again after each event is cheap. The zero value is ready, and it is safe for concurrent use.
type Ledger struct {
	mu     sync.Mutex
	parsed map[int]parsedExchange
	judged map[string]judgement // by assertion id
}

type parsedExchange struct {
	exchange *Exchange
	origins  int
	calls    []*call.Call
}

// trace reads the flow's calls from its first step on.
func (l *Ledger) trace(f *Flow) *flow.Trace {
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
	return flow.New(f, calls)
}

// Lookup finds a value in the response of an assertion's call in this run.
func (l *Ledger) Lookup(expected Expectations, f *Flow, assertion, path string) (string, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	m := l.match(expected, f)
	found := m.Source(m.Matched[assertion], path)
	return value.Text(found), found.Exists()
}

// Answer is a call's result, for a check written by hand.
type Answer struct {
	Exchange *Exchange
	Status   int
	Body     gjson.Result // absent unless a codec makes a tree of it
}

// pattern is a request such as "POST /orders/*", "POST /graphql AddComment" or "WS /live card.add".
// The method is optional, and * stands for one segment.
type pattern struct {
	method, origin, query, name string
	segments                    []string
}

func parsePattern(origins []Origin, request string) (p pattern, ok bool) {
	words := strings.Fields(request)
	if len(words) > 1 && !strings.Contains(words[0], "/") {
		p.method, words = strings.ToUpper(words[0]), words[1:]
	}
	if len(words) == 0 {
		return p, false
	}
	var rest string
	p.origin, rest = SplitURL(origins, words[0])
	_, p.query, _ = strings.Cut(rest, "?")
	p.segments, p.name = call.SegmentsOf(rest), strings.Join(words[1:], " ")
	return p, true
}

func (p pattern) fits(c *call.Call) bool {
	samePath := slices.EqualFunc(p.segments, c.Segments, func(want, part string) bool {
		return want == part || want == "*" || want == call.AnyID || strings.HasPrefix(want, ":")
	})
	sameMethod := p.method == c.Method || (p.method == "" && c.Method != Received)
	isOpening := c.Kind == Stream && c.Method == call.Socket
	return samePath && sameMethod && !isOpening && (p.origin == "" || p.origin == c.Origin) && (p.name == "" || p.name == c.Name) &&
		strings.Contains(c.URL, p.query)
}

// Fits reports whether an exchange is a request, written as for Latest.
func Fits(origins []Origin, request string, e *Exchange) bool {
	p, ok := parsePattern(origins, request)
	return ok && slices.ContainsFunc(call.Of(e, origins), p.fits)
}

// Latest returns the last call since seq that fits a request such as "POST /orders/*", "POST /graphql AddComment",
// "WS /live card.add" for the reply to a message, or "RECEIVE /live card.moved". The method is optional, and * stands for one segment.
func (l *Ledger) Latest(f *Flow, request string, since int64) (Answer, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p, ok := parsePattern(f.Origins, request)
	calls := l.trace(f).Calls
	for i, c := range slices.Backward(calls) {
		if !ok || max(c.Seq, rankSeq(c)) < since || !p.fits(c) {
			continue
		}
		if c.Frame != nil && c.Method == call.Socket {
			c = c.AnsweredBy(likelyReply(calls, i))
		}
		return Answer{c.Exchange, c.OwnStatus(), readable(c)}, true
	}
	return Answer{}, false
}

// rankSeq makes a stream that is still open count as the latest.
func rankSeq(c *call.Call) int64 {
	if c.Streaming() {
		return 1<<63 - 1
	}
	return c.StreamEnd
}

// readable is a call's answer as a person would address it: a stream as the list of its events.
func readable(c *call.Call) gjson.Result {
	switch c.Format {
	case codec.Data:
		return c.Answer
	case codec.Events:
		var events []string
		for _, event := range codec.EventsOf(call.Answered(c.Exchange)) {
			events = append(events, `{"kind":`+value.Of(event.Kind).Raw+`,"data":`+event.Data.Raw+`}`)
		}
		return gjson.Parse(strings.TrimSuffix(c.Answer.Raw, "}") + `,"events":[` + strings.Join(events, ",") + "]}")
	case codec.Binary:
		return c.Answer
	default:
		return gjson.Result{}
	}
}

// NamesIn are the operations that an exchange carries, where its address does not tell them.
func NamesIn(e *Exchange) (names []string) {
	small := *e
	if e.Kind != Message && len(e.Response) > 1024 {
		small.Response = nil
	}
	if len(e.Request) <= call.MaxBrief {
		for _, c := range call.Of(&small, nil) {
			if c.Name != "" {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

// Result is what an exchange was answered with, without its wrapping: a server action's result, or the alerts of
// a page. It is nothing where the body speaks for itself.
func Result(e *Exchange) string {
	tree, format := codec.Decode(call.Answered(e))
	switch {
	case format == codec.HTML && len(tree.Get(codec.PageAlerts).Array()) > 0:
		return "a page with the alerts " + tree.Get(codec.PageAlerts).Raw
	case format == codec.Binary:
		return tree.Raw
	case format == codec.HTML || format == codec.Text || !codec.IsPage(e.ResponseType):
		return ""
	case tree.Exists():
		return tree.Raw
	}
	return "(a page for React to draw, with no result)"
}

// Credentials returns the tokens that an exchange carries in its address and bodies, to be kept out of all output.
func Credentials(exchange *Exchange) (found []string) {
	const maxScanned = 256 << 10
	small := *exchange
	if len(small.Response) > maxScanned || small.Kind == Document || strings.Contains(small.ResponseType, "html") {
		small.Response = nil
	}
	if len(small.Request) > maxScanned {
		small.Request = nil
	}
	note := func(l value.Leaf) {
		if isCredential(l.Key, l.Value.Str) {
			found = append(found, l.Value.Str)
		}
	}
	for _, c := range call.Of(&small, nil) {
		c.WalkSent(note)
		value.Walk(readable(c), value.MaxItems, note)
	}
	if small.Kind == Message { // a protocol's own messages are no calls, and that is where a socket signs in
		for _, text := range []string{small.RequestText(), small.ResponseText()} {
			value.Walk(value.Parse(strings.TrimSuffix(text[max(strings.IndexAny(text, "{["), 0):], "\x1e")), value.MaxItems, note)
		}
	}
	return found
}

func isCredential(key, text string) bool {
	if len(text) < 8 || strings.Contains(text, " ") {
		return false
	}
	isAddress := strings.Contains(text, "://")
	isPlain := isAddress || value.PlainWords.MatchString(value.Head(text)) ||
		value.DateValue.MatchString(text) || strings.HasPrefix(text, "/")
	longToken := len(text) >= 16 && strings.Contains(strings.ToLower(key), "token") && !isAddress
	return strings.HasPrefix(text, "eyJ") || longToken || (value.SecretKey.MatchString(key) && !isPlain)
}
