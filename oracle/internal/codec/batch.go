package codec

import (
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
)

// OData's $batch carries whole requests, and is answered with 200 whatever became of them.

var innerHead = regexp.MustCompile(`(?m)^(?:([A-Z]+) (\S+) HTTP/1\.1|HTTP/1\.1 (\d{3}).*)\r?\n(?:[^\r\n]+\r?\n)*\r?\n`)

// decodeMixed gives a multipart batch, change sets and all, in the form of a JSON one.
func decodeMixed(body Body) gjson.Result {
	// Chrome gives an answer's type without its boundary.
	if body.mediaType != "multipart/mixed" {
		return gjson.Result{}
	}
	batch := map[string][]any{}
	for _, at := range innerHead.FindAllStringIndex(body.Content, value.MaxItems) {
		head := innerHead.FindStringSubmatch(body.Content[at[0]:at[1]])
		content, _, _ := strings.Cut(body.Content[at[1]:], "\n--")
		inner := value.Parse(content).Value()
		if status, err := strconv.Atoi(head[3]); err == nil {
			batch["responses"] = append(batch["responses"], map[string]any{"status": status, "body": inner})
		} else {
			batch["requests"] = append(batch["requests"], map[string]any{"method": head[1], "url": head[2], "body": inner})
		}
	}
	if len(batch) == 0 {
		return gjson.Result{}
	}
	return value.Of(batch)
}

// openBatch names each inner request by its method, and adds its path to the batch's.
func openBatch(r Request) (parts []Part) {
	if len(r.Segments) == 0 || r.Segments[len(r.Segments)-1] != "$batch" {
		return nil
	}
	for i, inner := range r.Body.Get("requests").Array() {
		address, query, _ := strings.Cut(inner.Get("url").Str, "?")
		part := Part{Name: strings.ToUpper(inner.Get("method").Str), ByField: true, Body: inner.Get("body")}
		part.Segments = strings.Split(strings.Join(r.Segments, "/")+"/"+strings.Trim(address, "/"), "/")
		part.Query, _ = url.ParseQuery(query) // the pairs that can be read are enough
		part.Reads = part.Name == http.MethodGet
		part.Answer = func(batch gjson.Result) gjson.Result {
			answer := nth(i)(batch.Get("responses"))
			if id := inner.Get("id"); id.Exists() {
				answer = withID(id)(batch.Get("responses"))
			}
			if answer.Get("status").Int() >= http.StatusBadRequest {
				return value.Under("error", without(answer, "id", "headers"))
			}
			return answer.Get("body")
		}
		parts = append(parts, part)
	}
	return parts
}
