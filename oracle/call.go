package oracle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// maxDepth bounds the nesting that is read, far above any real API's.
const maxDepth = 64

type callKey struct{ exchange, part int }

// call is one operation of an exchange. A batch has several.
type call struct {
	*Exchange
	key      callKey
	origin   string
	segments []string
	name     string
	write    bool
	request  gjson.Result // {"path": [...], "query": {...}, "body": ...}
	response gjson.Result // absent unless the answer is JSON
}

func (c *call) pending() bool { return c.EndSeq == 0 }

// status is the call's own answer: that of its first redirect, unless the redirect repeats the request.
func (c *call) status() int {
	for _, hop := range c.Redirects {
		if hop.Status != http.StatusTemporaryRedirect && hop.Status != http.StatusPermanentRedirect {
			return hop.Status
		}
	}
	return c.Status
}

// landing is where its redirects ended, or else where it says that its new record is.
func (c *call) landing() string {
	if c.status() != c.Status {
		return c.Redirects[len(c.Redirects)-1].To
	}
	if base, err := url.Parse(c.URL); err == nil && c.Location != "" {
		if made, err := base.Parse(c.Location); err == nil {
			return made.String()
		}
	}
	return ""
}

func (c *call) String() string {
	return strings.TrimSpace(c.Method + " " + joinSegments(c.segments) + " " + c.name)
}

func (c *call) is(op Operation) bool {
	return c.Method == op.Method && c.origin == op.Origin && c.name == op.Name && fitsTemplate(op.Path, c.segments)
}

// asksAs reports whether two calls are the same operation at the very same address.
func (c *call) asksAs(other *call) bool {
	return c.URL == other.URL && c.name == other.name && c.Method == other.Method
}

// operation masks the segments that look like ids.
func (c *call) operation() Operation {
	parts := slices.Clone(c.segments)
	for i, part := range parts {
		if looksLikeID(part) {
			parts[i] = anyID
		}
	}
	return Operation{c.Method, c.origin, joinSegments(parts), c.name}
}

// body is the response as text. Exchanges never change, so it shares their memory.
func (e *Exchange) body() string { return unsafe.String(unsafe.SliceData(e.Response), len(e.Response)) }

// parseJSON reads a document, or gives nothing if it is not JSON.
func parseJSON(data string) gjson.Result {
	data = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(data, "\ufeff"), ")]}'"), ",") // a guard against script inclusion
	// This check bounds the nesting; gjson's would recurse without limit.
	if !jsontext.Value(unsafe.Slice(unsafe.StringData(data), len(data))).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		return gjson.Result{}
	}
	return gjson.Parse(data)
}

var resultRow = regexp.MustCompile(`(?m)^0:.*?"\$@(\w+)"`)

// actionResult is what a React server action returned. Its answer is numbered rows, of which row 0 names that one.
func actionResult(rows string) gjson.Result {
	if found := resultRow.FindStringSubmatch(rows); found != nil {
		for row := range strings.Lines(rows) {
			if result, ok := strings.CutPrefix(row, found[1]+":"); ok {
				return parseJSON(result)
			}
		}
	}
	return gjson.Result{}
}

// callsOf reads an exchange as one call, or as those of its batch.
func callsOf(exchange *Exchange, origins []Origin) []*call {
	base := call{Exchange: exchange, key: callKey{exchange: exchange.ID}}
	var rest string
	base.origin, rest = SplitURL(origins, exchange.URL)
	base.segments = segmentsOf(rest)
	if exchange.ResponseType == "text/x-component" && exchange.Method == http.MethodPost {
		base.response = actionResult(exchange.body())
	} else if !strings.Contains(exchange.ResponseType, "html") || exchange.Kind == Fetch {
		base.response = parseJSON(exchange.body())
	}
	query := url.Values{}
	if address, err := url.Parse(exchange.URL); err == nil {
		query = address.Query()
	}
	body := decodeBody(exchange)
	mutates := !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, exchange.Method)

	parts := splitBatch(&base, query, body)
	calls := make([]*call, len(parts))
	for i, part := range parts {
		c := base
		c.key.part, c.name, c.response = i, part.name, part.response
		c.write = mutates && !part.reads
		c.request = gjson.Parse(`{"path":` + mustJSON(c.segments) + `,"query":` + formJSON(part.query) + `,"body":` + orNull(part.body.Raw) + `}`)
		calls[i] = &c
	}
	return calls
}

type part struct {
	name           string
	reads          bool
	query          url.Values
	body, response gjson.Result
}

func splitBatch(c *call, query url.Values, body gjson.Result) []part {
	if query.Get("batch") == "1" && len(c.segments) > 0 { // tRPC
		last := len(c.segments) - 1
		names := strings.Split(c.segments[last], ",")
		c.segments = c.segments[:last]
		if c.Method == http.MethodGet {
			body = parseJSON(query.Get("input"))
		}
		parts := make([]part, len(names))
		for i, name := range names {
			index := strconv.Itoa(i)
			parts[i] = part{name: name, body: body.Get(index), response: c.response.Get(index)}
		}
		return parts
	}
	if body.IsArray() && rpcPart(body.Get("0")).name != "" {
		var parts []part
		for i, item := range body.Array() {
			p := rpcPart(item)
			p.response = c.response.Get(strconv.Itoa(i))
			if id := item.Get("id"); item.Get("method").Exists() { // JSON-RPC answers come in any order
				p.response = c.response.Get("#(id==" + orNull(id.Raw) + ")")
			}
			parts = append(parts, p)
		}
		return parts
	}
	p := rpcPart(body)
	if p.name == "" && c.Method == http.MethodGet {
		if p.name = rpcPart(gjson.Parse(formJSON(query))).name; p.name != "" {
			p.body, query = gjson.Parse(`{"variables":`+orNull(parseJSON(query.Get("variables")).Raw)+`}`), nil
		}
	}
	if p.name == "" && c.Method == http.MethodGet && c.Kind == Fetch && c.Accept == "text/html" {
		p.name = "as HTML" // one address may serve both data and markup
	}
	if p.name == "" && c.Method == http.MethodPost && methodName.MatchString(body.Get("_method").Str) {
		p.name = body.Get("_method").Str // a form can only POST, so it says here what it means
	}
	if p.name == "" && c.Method == http.MethodPost && c.Kind == Fetch && len(c.segments) > 0 {
		p.reads = readSegment.MatchString(c.segments[len(c.segments)-1]) && c.Status != http.StatusCreated
	}
	p.query, p.response = query, c.response
	return []part{p}
}

var (
	graphQL     = regexp.MustCompile(`^(?:\s|#.*\n)*(?:fragment\b[\s\S]*?\}\s*)??(query|mutation|subscription|\{)\s*(\w*)[^{]*\{?\s*(\w*)`)
	methodName  = regexp.MustCompile(`(?i)^(?:put|patch|delete)$`)
	readSegment = regexp.MustCompile(`^_?(?:search|query|suggest|suggestions|autocomplete|typeahead|lookup|preview|validate)$|(?:^|\.)(?:[gG]et|[lL]ist|[fF]ind|[sS]earch)[A-Z]`)
	readVerb    = regexp.MustCompile(`(?:^|[./:]|^[a-z]{3}_)(?:(?i:search|query|suggest|suggestions|autocomplete|typeahead|lookup|preview|validate)$|(?:[gG]et|[lL]ist|[fF]ind|[fF]etch|[sS]earch)(?:$|[A-Z_]))`)
)

// rpcPart names a GraphQL or JSON-RPC request, and keeps of its body what is not protocol.
func rpcPart(body gjson.Result) part {
	if !body.IsObject() {
		return part{body: body}
	}
	if method := body.Get("method"); method.Type == gjson.String && (body.Get("jsonrpc").Exists() || (body.Get("params").Exists() && body.Get("id").Exists())) {
		return part{name: method.Str, reads: readVerb.MatchString(method.Str), body: gjson.Parse(`{"params":` + orNull(body.Get("params").Raw) + `}`)}
	}
	p := part{name: body.Get("operationName").Str, body: gjson.Parse(`{"variables":` + orNull(body.Get("variables").Raw) + `}`)}
	document := body.Get("query").Str
	if found := graphQL.FindStringSubmatch(document); found != nil && strings.Contains(document, "}") && !json.Valid([]byte(document)) {
		p.reads = found[1] != "mutation" && !strings.Contains(document, "mutation "+p.name+"(")
		if p.name == "" {
			p.name = cmp.Or(found[2], found[3])
		}
		if isEmpty(body.Get("variables")) { // its arguments are in the document
			p.body = gjson.Parse(`{"query":` + body.Get("query").Raw + `}`)
		}
		return p
	}
	if p.name == "" {
		extensions := body.Get("extensions")
		if extensions.Type == gjson.String {
			extensions = parseJSON(extensions.Str)
		}
		hash := extensions.Get("persistedQuery.sha256Hash").Str
		p.name = hash[:min(len(hash), 12)]
	}
	if p.name == "" {
		return part{body: body}
	}
	p.reads = readVerb.MatchString(p.name) || strings.HasSuffix(p.name, "Query")
	return p
}

// decodeBody gives a JSON, URL-encoded or multipart request body as JSON, and any other text as a string.
func decodeBody(exchange *Exchange) gjson.Result {
	if len(exchange.Request) == 0 {
		return gjson.Result{}
	}
	data := string(exchange.Request)
	if doc := parseJSON(data); doc.Type == gjson.JSON {
		return doc
	}
	mediaType, params, _ := mime.ParseMediaType(exchange.RequestType)
	switch mediaType {
	case "application/x-www-form-urlencoded":
		form, _ := url.ParseQuery(data) // the pairs that can be read are enough
		return gjson.Parse(formJSON(form))
	case "multipart/form-data":
		return gjson.Parse(formJSON(multipartValues(exchange.Request, params["boundary"])))
	case "", "text/plain", "text/xml", "application/xml", "application/json":
		return gjson.Parse(mustJSON(data))
	}
	return gjson.Result{}
}

// multipartValues gives each field's text, and each file's name.
func multipartValues(data []byte, boundary string) url.Values {
	form := url.Values{}
	reader := multipart.NewReader(bytes.NewReader(data), boundary)
	for {
		field, err := reader.NextPart()
		if err != nil {
			return form
		}
		value := field.FileName()
		if value == "" {
			content, _ := io.ReadAll(field) // a cut body still gives what came before
			value = string(content)
		}
		form.Add(field.FormName(), value)
	}
}

func formJSON(form url.Values) string {
	fields := make(map[string]any, len(form))
	for name, values := range form {
		switch {
		case len(values) > 1:
			fields[name] = values
		case parseJSON(values[0]).IsObject():
			fields[name] = json.RawMessage(values[0])
		default:
			fields[name] = values[0]
		}
	}
	return mustJSON(fields)
}

// mustJSON encodes strings and their containers, which cannot fail.
func mustJSON(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return "null"
	}
	return strings.TrimSpace(out.String())
}

func orNull(raw string) string { return cmp.Or(raw, "null") }
