package traffic

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chromedp/cdproto/network"
	"github.com/go-json-experiment/json/jsontext"

	"edgepilot/oracle/model"
	"edgepilot/session/internal/cdp"
	"edgepilot/session/times"
)

// unreadAfter is when a body is asked for without waiting for its end, which never comes if the page does not read it.
const unreadAfter = 40 * time.Millisecond

type chromeBody struct {
	Body     text `json:"body"`
	PostData text `json:"postData"`
	Base64   bool `json:"base64Encoded"`
}

// text is a JSON string that is read straight into bytes, as a body may be too large to copy about.
type text []byte

func (t *text) UnmarshalJSON(quoted []byte) error {
	*t, _ = jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted) // half an emoji is replaced
	return nil
}

func (b chromeBody) bytes() []byte {
	content := []byte(b.Body)
	if content == nil {
		content = b.PostData
	}
	if !b.Base64 {
		return content
	}
	data, _ := base64.StdEncoding.AppendDecode([]byte{}, content) // Chrome wrote it
	return data
}

// readSent fetches a request body that its event left out.
func (l *Log) readSent(r *request) {
	params := network.GetRequestPostDataParams{RequestID: network.RequestID(r.chromeID)}
	pending := r.from.Wire.Start(network.GetRequestPostData.Method, params)
	l.readingSent[r] = true
	l.Workers.Start(times.Call, func(ctx context.Context) {
		var body chromeBody
		err := pending.Wait(ctx, &body)
		data := body.bytes()
		bulk := isBulk(data)
		defer l.change()()
		delete(l.readingSent, r)
		l.touch(r)
		if err == nil && len(data) > len(r.Request) && len(data) <= maxBody {
			l.size += len(data) - len(r.Request)
			r.Request, r.RequestLost = data, false
			if bulk && r.RequestType == "" {
				r.RequestType = octetStream
			}
		}
	})
}

// noteForm takes the body of a form with a file. Its event leaves that out, and after a redirect it can no longer be asked for.
func (l *Log) noteForm(e *Held) {
	body := e.Request.exchange(e.ResourceType).Request
	defer l.change()()
	if r := l.open[e.NetworkID]; r != nil && r.Kind == model.Document && r.RequestLost && len(body) > 0 && len(body) <= maxBody {
		l.size += len(body)
		r.Request, r.RequestLost = body, false
		l.touch(r)
	}
}

// octetStream is the type of a bulk body that has none. It would be taken for text, which in JSON's escapes is six times as long.
const octetStream = "application/octet-stream"

// isBulk reports whether a body is large, and no text.
func isBulk(body []byte) bool {
	isControl := func(r rune) bool { return r < '\t' }
	return len(body) > maxMessage && (bytes.ContainsFunc(body[:maxMessage], isControl) || !utf8.Valid(body))
}

func isText(mimeType string) bool {
	return mimeType == "" || strings.HasPrefix(mimeType, "text/") || strings.Contains(mimeType, "json") || strings.Contains(mimeType, "xml")
}

var mediaType = regexp.MustCompile(`^(image|audio|video|font)/|wasm|font-`)

func overLimit(limit int) string { return fmt.Sprintf("it is over the limit of %d MB", limit>>20) }

// whyUnread says why an answer's body is not read, if it is not.
func (r *request) whyUnread() (reason string, oversize bool) {
	switch size := max(r.received, r.length); {
	case size > maxBody:
		return overLimit(maxBody), true
	case isText(r.ResponseType):
		return "", false
	case r.Kind != model.Fetch || mediaType.MatchString(r.ResponseType):
		return "it is a file (" + r.ResponseType + ")", false
	case size > maxMessage:
		return "it is binary, and " + strings.TrimPrefix(overLimit(maxMessage), "it is "), false
	}
	return "", false
}

func (s Source) askForBody(id string) *cdp.Pending {
	return s.Wire.Start(network.GetResponseBody.Method, network.GetResponseBodyParams{RequestID: network.RequestID(id)})
}

// collect reads a finished request's body from Chrome, and never by sending the request again.
func (l *Log) collect(r *request) {
	if r.Streamed {
		l.endStream(r)
		return
	}
	if r.length == 0 || r.Method == http.MethodHead {
		l.finish(r)
		return
	}
	r.Unread, r.Oversize = r.whyUnread()
	if r.Unread != "" {
		l.finish(r)
		return
	}
	pending := r.from.askForBody(r.chromeID)
	delete(l.open, r.chromeID)
	l.collecting[r] = true
	l.Workers.Start(times.Load, func(ctx context.Context) {
		var body chromeBody
		err := pending.Wait(ctx, &body)
		data := l.screened(r, body)
		defer l.change()()
		delete(l.collecting, r)
		if err == nil {
			l.setResponse(r, data)
		} else if r.Response == nil && (r.received > 0 || r.length > 0 || r.Cancelled) {
			r.Unread = "Chrome did not keep it"
		}
		r.Cancelled = r.Cancelled && r.Response == nil && err != nil
		l.finish(r)
	})
}

// collectUnread takes the body of an answer that the page leaves unread. Chrome gives it only once all of it has come.
func (l *Log) collectUnread(ctx context.Context, r *request) {
	for pause := unreadAfter; ctx.Err() == nil && l.Life.Err() == nil; pause = min(2*pause, time.Second) {
		if l.Until(ctx, pause, func() bool { return !l.InFlight(r.chromeID) }) {
			return
		}
		unlock := l.lock()
		from, length := r.from, r.length
		unread, _ := r.whyUnread()
		unlock()
		var body chromeBody
		if unread != "" || from.askForBody(r.chromeID).Wait(ctx, &body) != nil {
			continue
		}
		data := l.screened(r, body)
		if len(data) == 0 && length != 0 {
			continue
		}
		defer l.change()()
		if l.open[r.chromeID] == r {
			l.setResponse(r, data)
			l.answer(r)
		}
		return
	}
}

// screened returns a body, once the credentials in it are known.
func (l *Log) screened(r *request, body chromeBody) []byte {
	unlock := l.lock()
	read := r.Exchange
	unlock()
	read.Response = body.bytes()
	l.tellCredentials(read)
	return read.Response
}
