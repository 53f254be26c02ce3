package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
)

// CallOf shows an exchange, with its bodies cut to most bytes after redact has seen them. Headers are never kept.
func CallOf(e *model.Exchange, most int, redact func(string) string) *Call {
	body := func(data []byte, missing string) string {
		// Enough is redacted that no secret straddles the cut.
		text := redact(string(data[:min(len(data), most+8192)]))
		switch {
		case len(data) == 0 && missing != "":
			return "(not kept: " + missing + ")"
		case !utf8.ValidString(text[:min(len(text), 64)]) && strings.ContainsRune(text, 0):
			return fmt.Sprintf("(%d bytes, not text)", len(data))
		case len(text) > most:
			return fmt.Sprintf("%s… (%d bytes in all)", strings.ToValidUTF8(text[:most], ""), len(data))
		}
		return strings.ToValidUTF8(text, "\ufffd")
	}
	call := &Call{Request: redact(Asked(e, e.URL)), RequestBody: body(e.Request, ""), Response: redact(Answer(e))}
	if result := oracle.Result(e); result != "" {
		call.ResponseBody = body([]byte(result), "")
	} else if e.Kind != model.Document { // a page is in the snapshot, and may hold tokens that nothing has named
		call.ResponseBody = body(e.Response, e.Unread)
	}
	return call
}

// Asked is an exchange's method and address, with the operations that it carries, as expect api takes them.
func Asked(e *model.Exchange, address string) string {
	const mostNames = 3
	method, names := e.Method, slices.Compact(oracle.NamesIn(e))
	if method == model.Sent {
		method = "WS"
	}
	if len(names) > mostNames {
		names = append(names[:mostNames], "…")
	}
	for i, name := range names {
		if !plainName.MatchString(name) { // it comes from the page
			names[i] = fmt.Sprintf("%.60q", name)
		}
	}
	return strings.TrimSpace(method + " " + address + " " + strings.Join(names, ", "))
}

var plainName = regexp.MustCompile(`^(…|[\w.:=/@-]{1,60})$`)

// Answer says in a few words how an exchange ended.
func Answer(e *model.Exchange) string {
	switch {
	case e.Blocked:
		return "aborted in the browser"
	case e.Mocked && e.EndSeq != 0:
		return cmp.Or(e.Failure, fmt.Sprint(e.Status)) + " (mocked)"
	case e.Kind == model.Message && e.Method == model.Sent:
		return "sent"
	case e.Kind == model.Message:
		return "received"
	case e.Method == "WS":
		return "opened"
	case e.Status == 0:
		return cmp.Or(e.Failure, "pending")
	case e.Streamed && e.StreamEnd == 0:
		return fmt.Sprint(e.Status, ", a stream that is still open")
	case e.Streamed:
		return fmt.Sprint(e.Status, ", a stream that has ended")
	case len(e.Redirects) > 0:
		_, rest := model.SplitURL(nil, e.Redirects[len(e.Redirects)-1].To)
		return fmt.Sprintf("%d to %s, %d", e.Redirects[0].Status, rest, e.Status)
	}
	return fmt.Sprint(e.Status)
}
