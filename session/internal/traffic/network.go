package traffic

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"edgepilot/oracle/model"
	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

// Source is the target that an event came from.
type Source struct {
	Wire          cdp.Session
	User          string
	ServiceWorker bool
}

// Enable has a target report its traffic, with durable bodies: those outlive a navigation, and need not be read by the page.
//
// Chrome has an option and a command for that. The command also stops the page's process from buffering, which loses the
// start of a stream. So it is only for a Chrome that has dropped the option, and then takes any value for it.
func (l *Log) Enable(wire cdp.Session) {
	params := func(durable any) map[string]any {
		return map[string]any{
			"maxTotalBufferSize": bufferSize, "maxResourceBufferSize": maxBody,
			"maxPostDataSize": maxInEvent, "enableDurableMessages": durable,
		}
	}
	probe := wire.Start(network.Enable.Method, params("is this option known?"))
	wire.Send(network.Enable.Method, params(true))
	l.Workers.Start(times.Call, func(ctx context.Context) {
		if probe.Wait(ctx, nil) == nil {
			wire.Send(network.ConfigureDurableMessages.Method, params(nil))
		}
	})
}

// Sent takes a new request, or the next hop of one.
func (l *Log) Sent(from Source, e *Event) {
	r := &request{
		Exchange: e.Request.exchange(e.Type), chromeID: e.ID, from: from, frame: e.Frame, loader: e.Loader,
		headers: e.Request.Headers, eventSource: e.Type == "EventSource",
	}
	if r.Kind == "" {
		l.assetSent(e)
		// A worker's own script has no loader, and its end is told to the worker.
		if (e.Type == "Script" || e.Type == "Stylesheet") && e.Loader != "" {
			defer l.lock()()
			l.code[e.ID] = code{wait.Mark(), r.URL}
		}
		return
	}
	stack := e.Initiator.Stack
	r.Timer = timerOf(stack)
	l.NoteCredentials(e.Request.Headers)
	credentials := credentialHeaders(e.Request.Headers)
	defer l.change()()
	switch known := l.open[e.ID]; {
	case l.own[e.ID] || stack != nil && len(stack.CallFrames) > 0 && stack.CallFrames[0].URL == l.OwnScript:
		l.own[e.ID] = true
	case known != nil && e.Redirect != nil:
		known.Redirects = append(known.Redirects, model.Redirect{Status: e.Redirect.Status, To: e.Request.URL})
		known.followed = false
		l.touch(known)
	case known == nil:
		if r.Kind == model.Fetch {
			maps.Copy(l.manners(from.User, r.URL).credentials, credentials)
		}
		l.add(r)
		if e.Request.HasPostData && (r.RequestLost || strings.HasPrefix(r.RequestType, "multipart/")) {
			l.readSent(r)
		}
	}
}

// Headers takes the headers that Chrome tells of apart, cookies among them.
func (l *Log) Headers(_ Source, e *Event) {
	l.NoteCredentials(e.Headers)
	defer l.lock()()
	if r := l.open[e.ID]; r != nil && e.StatusCode == 0 {
		r.followed = true
	}
}

// update changes the request that an event is about, if that is in flight.
func (l *Log) update(from Source, e *Event, change func(*request)) {
	l.mu.Lock()
	r := l.open[e.ID]
	if r == nil {
		l.mu.Unlock()
		return
	}
	defer l.Wake()
	defer l.mu.Unlock()
	r.from = from // a cross-site frame's document is asked for by one target and received by another
	change(r)
}

// Answered takes an answer's headers.
func (l *Log) Answered(from Source, e *Event) {
	answer := &e.Response
	l.assetEnded(e)
	l.update(from, e, func(r *request) {
		r.Status, r.ResponseType, r.Local, r.answerSeq = answer.Status, answer.MimeType, answer.FromServiceWorker, wait.Mark()
		length, err := strconv.ParseInt(header(answer.Headers, "content-length"), 10, 64)
		if err == nil && header(answer.Headers, "content-encoding") == "" {
			r.length = length
		}
		if r.Status == http.StatusCreated || r.Status == http.StatusAccepted {
			r.Location = header(answer.Headers, "location")
		}
		if r.Kind == model.Fetch {
			l.manners(from.User, r.URL).takesCookies = header(answer.Headers, "access-control-allow-credentials") == "true"
		}
		r.Next, _, _ = strings.Cut(cmp.Or(header(answer.Headers, "x-action-redirect"), header(answer.Headers, "hx-redirect")), ";")
		r.GRPCStatus = header(answer.Headers, "grpc-status")
		l.touch(r)
		switch {
		case r.eventSource || (r.Kind == model.Fetch && slices.Contains(streamTypes, r.ResponseType)):
			l.beginStream(r)
		case r.Kind == model.Beacon || r.Status == http.StatusNoContent && r.Kind != model.Document:
			l.finish(r)
		case r.Kind == model.Fetch:
			l.Workers.Start(times.Load, func(ctx context.Context) { l.collectUnread(ctx, r) })
		}
	})
}

// Received takes a piece of an answer's body.
func (l *Log) Received(from Source, e *Event) {
	l.update(from, e, func(r *request) {
		// A long poll may send its headers at once, and is answered only by its body. Any other answer keeps the
		// time of its headers, on which a page may act without reading on.
		actedSince := l.lastWrite > r.answerSeq || (len(l.actions) > 0 && l.actions[len(l.actions)-1] > r.answerSeq)
		if r.received == 0 && actedSince && r.Kind == model.Fetch && r.Method == http.MethodGet {
			r.answerSeq = wait.Mark()
			if r.EndSeq != 0 && !r.Streamed { // collectUnread may have the body before a busy page does
				r.EndSeq = r.answerSeq
				l.touch(r)
			}
		}
		r.received += e.Length
	})
	if e.Data != "" {
		l.piece(e.ID, chromeBody{Body: text(e.Data), Base64: true}.bytes(), false)
	}
}

// Finished takes the end of an answer.
func (l *Log) Finished(from Source, e *Event) {
	l.update(from, e, l.collect)
	l.forget(e.ID)
}

// Failed takes a request's failure.
func (l *Log) Failed(from Source, e *Event) {
	l.assetEnded(e)
	l.update(from, e, func(r *request) {
		// A fetch with redirect: "manual" is aborted at the redirect, which is its answer.
		if e.Canceled && r.Kind == model.Fetch && r.Status == 0 && len(r.Redirects) > 0 && !r.followed {
			r.Status = r.Redirects[0].Status
			l.finish(r)
			return
		}
		if e.CORS.Error != "" {
			e.ErrorText += " (CORS: " + e.CORS.Error + ")"
		}
		l.fail(r, e.ErrorText, e.Canceled)
	})
	l.forget(e.ID)
}

func (l *Log) forget(id string) {
	defer l.change()()
	delete(l.code, id)
	delete(l.own, id)
	delete(l.early, id)
}

func (l *Log) fail(r *request, cause string, cancelled bool) {
	if r.EndSeq != 0 && !r.Streamed {
		l.finish(r) // its body was taken while the page left it unread
		return
	}
	r.Cancelled = cancelled
	if r.Status != 0 {
		if !cancelled {
			r.Failure = cause // the answer broke off
		}
		l.collect(r) // the page may have left before reading what had all come
		return
	}
	r.Failure = cmp.Or(cause, "it failed")
	l.finish(r)
}

// SourceGone ends the requests of a target that has gone or crashed. It returns the loaders of those for documents.
func (l *Log) SourceGone(from Source) []proto.LoaderID {
	return l.abandon(func(r *request) bool { return r.from == from })
}

// DocumentLeft ends the requests of a frame's earlier documents.
func (l *Log) DocumentLeft(frame proto.FrameID, now proto.LoaderID) {
	unlock := l.lock()
	clear(l.code) // Chrome does not always tell of their end
	left := func(a Asset) bool { return a.frame == frame && a.loader != now }
	l.failed = slices.DeleteFunc(l.failed, left)
	maps.DeleteFunc(l.assets, func(_ string, a Asset) bool { return left(a) })
	unlock()
	l.abandon(func(r *request) bool { return r.frame == frame && r.loader != now && r.loader != "" })
}

// abandon ends requests of which Chrome will say no more.
func (l *Log) abandon(which func(*request) bool) (documents []proto.LoaderID) {
	defer l.change()()
	for _, r := range l.open {
		if !which(r) {
			continue
		}
		l.fail(r, "the page left before the answer came", true)
		if r.Kind == model.Document {
			documents = append(documents, r.loader)
		}
	}
	return documents
}
