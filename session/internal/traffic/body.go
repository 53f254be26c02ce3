package traffic

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/chromedp/cdproto/network"

	"edgepilot/oracle"
	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/wait"
)

// unreadAfter is when a body is asked for without waiting for its end, which never comes if the page does not read it.
const unreadAfter = 40 * time.Millisecond

type chromeBody struct {
	Body     string `json:"body"`
	PostData string `json:"postData"`
	Base64   bool   `json:"base64Encoded"`
}

func (b chromeBody) bytes() []byte {
	text := cmp.Or(b.Body, b.PostData)
	if !b.Base64 {
		return []byte(text)
	}
	data, _ := base64.StdEncoding.DecodeString(text) // Chrome wrote it
	return data
}

// readSent fetches a request body that its event left out.
func (l *Log) readSent(r *request) {
	params := network.GetRequestPostDataParams{RequestID: network.RequestID(r.chromeID)}
	pending := r.from.Wire.Start(network.GetRequestPostData.Method, params)
	l.readingSent++
	l.Workers.Start(wait.CallLimit, func(ctx context.Context) {
		var body chromeBody
		err := pending.Wait(ctx, &body)
		data := body.bytes()
		defer l.change()()
		l.readingSent--
		if err == nil && len(data) > len(r.Request) && len(data) <= maxBody {
			r.Request, r.RequestLost = data, false
			l.touch(r)
		}
	})
}

func isText(mimeType string) bool {
	return mimeType == "" || strings.HasPrefix(mimeType, "text/") || strings.Contains(mimeType, "json") || strings.Contains(mimeType, "xml")
}

func (s Source) askForBody(id string) *cdp.Pending {
	return s.Wire.Start(network.GetResponseBody.Method, network.GetResponseBodyParams{RequestID: network.RequestID(id)})
}

// collect reads a finished request's body from Chrome, and never by sending the request again.
func (l *Log) collect(r *request) {
	delete(l.open, r.chromeID)
	switch {
	case max(r.received, r.length) > maxBody:
		r.Oversize, r.Unread = true, fmt.Sprintf("it is over the limit of %d MB", maxBody>>20)
	case r.length == 0 || r.Method == http.MethodHead || !isText(r.ResponseType):
	default:
		pending := r.from.askForBody(r.chromeID)
		l.collecting[r] = true
		l.Workers.Start(wait.LoadLimit, func(ctx context.Context) {
			var body chromeBody
			err := pending.Wait(ctx, &body)
			l.complete(r, body.bytes(), err)
		})
		return
	}
	l.finish(r)
}

// collectUnread takes the body of an answer that the page leaves unread, once all of it is there.
func (l *Log) collectUnread(ctx context.Context, r *request) {
	unlock := l.lock()
	id, from, length, isJSON := r.chromeID, r.from, r.length, strings.Contains(r.ResponseType, "json")
	unlock()
	last := -1
	for pause := unreadAfter; ctx.Err() == nil && l.Life.Err() == nil; pause *= 2 {
		if l.Until(ctx, pause, func() bool { return !l.InFlight(id) }) {
			return
		}
		var body chromeBody
		if length > maxBody || from.askForBody(id).Wait(ctx, &body) != nil {
			continue
		}
		data := body.bytes()
		looksWhole := length < 0 && (json.Valid(data) || (!isJSON && len(data) == last))
		if int64(len(data)) == length || looksWhole {
			l.complete(r, data, nil)
			return
		}
		last = len(data)
	}
}

// complete gives a request its answer's body, once the credentials in that are known.
func (l *Log) complete(r *request, body []byte, err error) {
	unlock := l.lock()
	read := r.Exchange
	unlock()
	read.Response = body
	for _, credential := range oracle.Credentials(&read) {
		l.OnCredential(credential)
	}
	defer l.change()()
	delete(l.collecting, r)
	if r.EndSeq != 0 {
		return
	}
	r.Response = body
	if err != nil && (r.received > 0 || r.length > 0 || r.Cancelled) {
		r.Unread = "Chrome did not keep it"
	}
	r.Cancelled = r.Cancelled && err != nil
	l.finish(r)
}
