package call

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Socket is the method of an operation that is a message, whichever transport carries it.
const Socket = "WS"

// messagesOf reads a socket's message, or a poll that stands in for a socket, as a call for each frame.
func messagesOf(base Call, query url.Values) (calls []*Call) {
	e := base.Exchange
	sent := e.Method == model.Sent || e.Method == http.MethodPost
	content, contentType := e.ResponseText(), e.ResponseType
	if sent {
		content, contentType = e.RequestText(), e.RequestType
	}
	engineIO, _ := codec.IsEngineIO(query)
	// A poll is always text, though Chrome takes one of several packets for binary, by the character between them.
	binary := e.Kind == model.Message && contentType == "application/octet-stream"
	for i, frame := range codec.Frames(content, binary, engineIO) {
		// In Socket.IO each side numbers its own questions. Only the page's are followed.
		isAck := frame.Kind == codec.Ack
		if frame.Upkeep || (engineIO && sent && isAck) {
			continue
		} else if engineIO && !sent && !isAck {
			frame.Ref = ""
		}
		c := base
		c.Exchange = &model.Exchange{
			ID: e.ID, Seq: e.Seq, EndSeq: e.Seq, At: e.At, Kind: model.Message, Timer: e.Timer,
			Method: Socket, URL: e.URL, Blocked: e.Blocked, User: e.User,
		}
		c.Key.Part, c.Name, c.Frame = i, frame.Kind, &frame
		if sent {
			c.Request, c.Body = []byte(frame.Data.Raw), frame.Addressed()
			c.Write = !frame.Reads
		} else {
			c.Method, c.Seq, c.EndSeq = model.Received, e.EndSeq, e.EndSeq
			c.Response, c.Answer, c.Format = []byte(cmp.Or(frame.Markup, frame.Data.Raw)), frame.Data, frame.Format
		}
		calls = append(calls, c.readable())
	}
	return calls
}

// IsChatter reports whether a message is named as one that keeps a connection alive, or says who is there.
func (c *Call) IsChatter() bool { return c.Frame != nil && value.Chatter.MatchString(c.Name) }

// maxReplies is how many of the messages that follow one are looked through for its reply.
const maxReplies = 200

// Replies are the messages that may answer the one at an index: those that refer to it, or else those
// that follow it and refer to no other.
func Replies(calls []*Call, index int) (replies []*Call, byReference bool) {
	c := calls[index]
	var following []*Call
	for _, next := range calls[index+1:] {
		if next.Frame == nil || next.Origin != c.Origin || next.User != c.User || (next.IsChatter() && !c.IsChatter()) {
			continue
		}
		refers := c.Frame.Ref != "" && next.Frame.Ref == c.Frame.Ref
		if len(following) == maxReplies || (refers && next.Method == Socket) {
			break
		}
		if next.Method == model.Received && refers {
			replies = append(replies, next)
		} else if next.Method == model.Received {
			following = append(following, next)
		}
	}
	if len(replies) > 0 {
		return replies, true
	}
	return slices.DeleteFunc(following, func(next *Call) bool {
		return next.Frame.Ref != "" && (c.Frame.Ref != "" || slices.ContainsFunc(calls, func(other *Call) bool {
			return other.Method == Socket && other.Frame != nil && other.Frame.Ref == next.Frame.Ref
		}))
	}), false
}

// Echoes reports whether a message repeats a text that this one sent.
func (c *Call) Echoes(reply *Call) bool {
	return value.Any(c.Body, func(l value.Leaf) bool {
		text := l.Value.Str
		return len(text) >= 4 && text != c.Name && value.HasToken(reply.ResponseText(), text)
	})
}

// Refuses reports whether a message says, of itself and not of some record, that something failed.
func (c *Call) Refuses() bool {
	path, _ := value.FailureIn(c.Answer, 0)
	return c.Format != codec.HTML && (path != "" || value.TellsFailure(c.Name))
}

// AnsweredBy is the message with a reply as its answer. Without one, it is pending.
func (c *Call) AnsweredBy(reply *Call) *Call {
	answered, exchange := *c, *c.Exchange
	answered.Exchange, exchange.EndSeq = &exchange, 0
	if reply != nil {
		exchange.EndSeq, exchange.Response = reply.Seq, reply.Response
		answered.Answer, answered.Format, answered.Reply = reply.Answer, reply.Format, reply.Name
	}
	return answered.readable()
}

// Results is the method of an operation that stands for the events which tell how a write's job went.
const Results = "EVENTS"

// maxTicket is the size of an answer that only says where the result will be told.
const maxTicket = 200

// ResultsOf gathers the events, of any stream or socket, that name the ticket with which a write was answered.
// It gives nil if there is no ticket, or no such event.
func ResultsOf(calls []*Call, write *Call) *Call {
	if !write.Write || write.Frame != nil || write.Format != codec.Data || len(write.Response) > maxTicket {
		return nil
	}
	ticket, echoes := "", false
	value.Walk(write.Answer, 1, func(l value.Leaf) {
		if text := l.Text(); !value.Weak(text) && write.Mentions(text) {
			echoes = true
		} else if (value.IsIDKey(l.Key) || value.LooksRandom(text)) && ticket == "" && !value.TellsTime(text) {
			ticket = text
		}
	})
	if ticket == "" || echoes {
		return nil
	}
	exchange := &model.Exchange{ID: write.ID, Seq: write.EndSeq + 1, At: write.At, Kind: model.Stream, Method: Results, URL: write.URL}
	var events []codec.Event
	for _, c := range calls {
		if c.Mentions(ticket) || !value.HasToken(c.ResponseText(), ticket) {
			continue // a stream that was opened for the ticket is a call of its own
		}
		told := codec.EventsOf(Answered(c.Exchange))
		if c.Method == model.Received && c.Seq > write.Seq {
			told = []codec.Event{c.Frame.Event}
		}
		for _, event := range told {
			names := func(l value.Leaf) bool { return l.Text() == ticket && (!value.Weak(ticket) || value.IsIDKey(l.Key)) }
			if value.Any(event.Data, names) {
				events, exchange.EndSeq = append(events, event), max(c.EndSeq, exchange.Seq)
			}
		}
	}
	if len(events) == 0 {
		return nil
	}
	return (&Call{
		Exchange: exchange, Key: Key{write.ID, -1 - write.Key.Part}, Origin: write.Origin, Segments: write.Segments, Name: write.Name,
		Answer: codec.Summary(events, true), Format: codec.Events,
	}).readable()
}

// IsProtocolID reports whether an answer's id is only that of its request.
func (c *Call) IsProtocolID(l value.Leaf) bool {
	if c.Frame != nil {
		return l.Path == "id" && l.Text() == c.Frame.Ref
	}
	return l.Path == "id" && c.Name != "" && !c.byField
}
