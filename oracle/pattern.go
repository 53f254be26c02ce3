package oracle

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Answer is a call's result, for a check written by hand.
type Answer struct {
	Exchange *model.Exchange
	Status   int
	Body     gjson.Result // absent unless a codec makes a tree of it
}

// pattern is a request such as "POST /orders/*", "POST /graphql AddComment" or "WS /live card.add".
// The method is optional, and * stands for one segment.
type pattern struct {
	method, origin, query, name string
	segments                    []string
}

func parsePattern(origins []model.Origin, request string) (p pattern, ok bool) {
	words := strings.Fields(request)
	if len(words) > 1 && !strings.Contains(words[0], "/") {
		p.method, words = strings.ToUpper(words[0]), words[1:]
	}
	if len(words) == 0 {
		return p, false
	}
	var rest string
	p.origin, rest = model.SplitURL(origins, words[0])
	_, p.query, _ = strings.Cut(rest, "?")
	p.segments, p.name = call.SegmentsOf(rest), strings.Join(words[1:], " ")
	return p, true
}

func (p pattern) fits(c *call.Call) bool {
	samePath := slices.EqualFunc(p.segments, c.Segments, func(want, part string) bool {
		return want == part || want == "*" || want == call.AnyID || strings.HasPrefix(want, ":")
	})
	sameMethod := p.method == c.Method || (p.method == "" && c.Method != model.Received)
	isOpening := c.Kind == model.Stream && c.Method == call.Socket
	return samePath && sameMethod && !isOpening && (p.origin == "" || p.origin == c.Origin) && (p.name == "" || p.name == c.Name) &&
		strings.Contains(c.URL, p.query)
}

// Fits reports whether an exchange is a request, written as for Latest.
func Fits(origins []model.Origin, request string, e *model.Exchange) bool {
	p, ok := parsePattern(origins, request)
	return ok && slices.ContainsFunc(call.Of(e, origins), p.fits)
}

// Latest returns a user's last call since seq that fits a request such as "POST /orders/*", "POST /graphql AddComment",
// "WS /live card.add" for the reply to a message, or "RECEIVE /live card.moved". The method is optional, and * stands for one segment.
func (l *Ledger) Latest(f *model.Flow, user, request string, since int64) (Answer, bool) {
	p, ok := parsePattern(f.Origins, request)
	calls := l.index(f).Calls
	for i, c := range slices.Backward(calls) {
		if !ok || max(c.Seq, rankSeq(c)) < since || !p.fits(c) || c.User != user {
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
