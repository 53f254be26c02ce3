package traffic

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/network"

	"edgepilot/oracle/model"
	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

// Of a stream that goes on and on, the start and the latest part are kept.
const (
	streamHead = 256 << 10
	streamTail = 768 << 10
)

var streamTypes = []string{
	"text/event-stream", "application/x-ndjson", "application/ndjson", "application/jsonl", "application/x-jsonlines",
	"application/json-seq", "application/stream+json",
}

// stream is the state of an answer that comes piece by piece. Only whole lines are published, until its end.
type stream struct {
	// waiting is set until Chrome has given what came before it began to pass pieces on.
	waiting bool
	partial []byte // what has not been published
	size    int64  // of all that was taken
}

// beginStream has a request count as answered, and go on growing.
func (l *Log) beginStream(r *request) {
	r.Streamed, r.stream = true, &stream{}
	if r.Method == http.MethodGet && r.ResponseType == "text/event-stream" {
		r.Kind = model.Stream
	}
	l.answer(r)
	if r.eventSource {
		return // Chrome tells of its events one by one
	}
	r.stream.waiting = true
	params := network.StreamResourceContentParams{RequestID: network.RequestID(r.chromeID)}
	pending := r.from.Wire.Start(network.StreamResourceContent.Method, params)
	l.Workers.Start(times.Load, func(ctx context.Context) {
		var start struct {
			Buffered []byte `json:"bufferedData"`
		}
		_ = pending.Wait(ctx, &start) // it is refused for a stream that has ended, which is then read whole
		l.grow(r, func(s *stream) {
			s.partial, s.size, s.waiting = append(start.Buffered, s.partial...), s.size+int64(len(start.Buffered)), false
		})
	})
}

// StreamEvent takes an event of an EventSource, and writes it as it was on the wire.
func (l *Log) StreamEvent(_ Source, e *Event) {
	text := "data: " + strings.ReplaceAll(e.Data, "\n", "\ndata: ") + "\n\n"
	if e.EventName != "" && e.EventName != "message" {
		text = "event: " + e.EventName + "\n" + text
	}
	l.piece(e.ID, []byte(text), true)
}

func (l *Log) piece(id string, data []byte, ofEventSource bool) {
	unlock := l.lock()
	r := l.open[id]
	fits := r != nil && r.stream != nil && r.eventSource == ofEventSource
	unlock()
	if fits && len(data) > 0 {
		l.grow(r, func(s *stream) { s.partial, s.size = append(s.partial, data...), s.size+int64(len(data)) })
	}
}

// grow changes what a stream has taken, and publishes its new lines once the credentials in them are known.
func (l *Log) grow(r *request, take func(*stream)) {
	l.growing.Lock()
	defer l.growing.Unlock()
	unlock := l.lock()
	s, lines := r.stream, r.Exchange
	take(s)
	end := bytes.LastIndexByte(s.partial, '\n') + 1
	if len(s.partial) > streamTail {
		end = len(s.partial)
	}
	if s.waiting || r.StreamEnd != 0 || end == 0 {
		unlock()
		l.Wake()
		return
	}
	whole := s.partial[:end:end]
	s.partial = s.partial[end:]
	unlock()
	lines.Response = append(whole, '\n') // an event is whole only with its empty line
	l.tellCredentials(lines)
	defer l.change()()
	l.setResponse(r, bounded(append(r.Response, whole...)))
}

// bounded cuts the middle out of a long stream, between events or lines. It waits for some slack, so as not to copy each time.
func bounded(data []byte) []byte {
	if len(data) <= streamHead+streamTail {
		return data
	}
	var separator []byte
	for _, between := range []string{"\r\n\r\n", "\n\n", "\n"} {
		separator = []byte(between)
		if bytes.Contains(data[:streamHead], separator) {
			break
		}
	}
	head := data[:0]
	if at := bytes.LastIndex(data[:streamHead], separator); at >= 0 {
		head = data[:at+len(separator)]
	}
	_, tail, _ := bytes.Cut(data[len(data)-streamTail*7/8:], separator)
	return slices.Concat(head, tail)
}

// endStream publishes the rest of a stream. Where pieces were missed, Chrome may still have the whole.
func (l *Log) endStream(r *request) {
	delete(l.open, r.chromeID)
	l.Workers.Start(times.Load, func(ctx context.Context) {
		l.Until(ctx, times.Call, func() bool {
			defer l.lock()()
			return !r.stream.waiting
		})
		l.growing.Lock() // a piece may be on its way from partial to Response
		unlock := l.lock()
		ended, from := r.Exchange, r.from
		missed := !r.eventSource && (r.stream.size < r.received || r.stream.size == 0)
		ended.Response = slices.Concat(r.Response, r.stream.partial)
		unlock()
		l.growing.Unlock()
		var body chromeBody
		if missed && from.askForBody(r.chromeID).Wait(ctx, &body) == nil && len(body.bytes()) > len(ended.Response) {
			ended.Response = body.bytes()
		}
		ended.Response = bounded(ended.Response)
		l.tellCredentials(ended)
		defer l.change()()
		r.StreamEnd, r.stream.partial = wait.Mark(), nil
		l.setResponse(r, ended.Response)
	})
}
