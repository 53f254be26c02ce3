package codec

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"edgepilot/oracle/internal/value"
)

// Request is what an envelope is opened from.
type Request struct {
	Method   string
	Segments []string
	Query    url.Values
	Body     gjson.Result
}

// Part is one call that a request carries.
type Part struct {
	// Name tells it from the other operations of its address. With ByField, a plain field gave it.
	Name    string
	ByField bool
	// Reads is set where the protocol says that it changes nothing.
	Reads    bool
	Segments []string
	Query    url.Values
	Body     gjson.Result
	// Answer picks its share of a batch's answer. Without it, it has the whole.
	Answer func(batch gjson.Result) gjson.Result
}

// Open returns the calls of a batch, or the request as one.
func Open(r Request) []Part {
	parts := append(openTRPC(r), openBatch(r)...)
	if parts != nil {
		return parts
	}
	if r.Body.IsArray() && rpcPart(r.Body.Get("0")).Name != "" {
		for i, item := range r.Body.Array() {
			part := rpcPart(item)
			part.Segments, part.Answer = r.Segments, nth(i)
			if item.Get("method").Exists() {
				part.Answer = withID(item.Get("id"))
			}
			parts = append(parts, part)
		}
		return parts
	}
	part := rpcPart(r.Body)
	part.Segments, part.Query = r.Segments, r.Query
	switch {
	case part.Name != "":
	case r.Body.Get("map").Exists() && rpcPart(r.Body.Get("operations")).Name != "": // a GraphQL upload, whose other fields are files
		upload := rpcPart(r.Body.Get("operations"))
		part.Name, part.Body = upload.Name, with(upload.Body, "files", without(r.Body, "operations", "map"))
	case r.Method == http.MethodGet && rpcPart(Form(r.Query)).Name != "":
		part.Name, part.Query = rpcPart(Form(r.Query)).Name, nil
		part.Body = value.Under("variables", value.Parse(r.Query.Get("variables")))
	case r.Method == http.MethodPost && slices.Contains([]string{"put", "patch", "delete"}, strings.ToLower(r.Body.Get("_method").Str)):
		part.Name = r.Body.Get("_method").Str // a form can only POST, so it says here what it means
	default:
		part.Name = namingField(r)
		part.ByField = part.Name != ""
	}
	return []Part{part}
}

func nth(index int) func(gjson.Result) gjson.Result {
	return func(batch gjson.Result) gjson.Result { return batch.Get(strconv.Itoa(index)) }
}

// withID finds a JSON-RPC answer, which may come in any order. Ids are compared as written: they may be too long for a float.
func withID(id gjson.Result) func(gjson.Result) gjson.Result {
	return func(batch gjson.Result) (found gjson.Result) {
		batch.ForEach(func(_, answer gjson.Result) bool {
			if value.Text(answer.Get("id")) == value.Text(id) {
				found = answer
			}
			return !found.Exists()
		})
		return found
	}
}

// graphQLOperation returns the operation of a document that a name picks, or its first; or nil for a text that is none.
func graphQLOperation(document, name string) *ast.OperationDefinition {
	const maxTokens = 100_000
	if !strings.Contains(document, "}") {
		return nil
	}
	parsed, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: document}, maxTokens)
	if err != nil || len(parsed.Operations) == 0 {
		return nil
	}
	return cmp.Or(parsed.Operations.ForName(name), parsed.Operations[0])
}

func firstField(operation *ast.OperationDefinition) string {
	for _, selection := range operation.SelectionSet {
		if field, is := selection.(*ast.Field); is {
			return field.Alias
		}
	}
	return string(operation.Operation)
}

// rpcPart names a GraphQL or JSON-RPC request, and keeps of its body what is not protocol.
func rpcPart(body gjson.Result) Part {
	if !body.IsObject() {
		return Part{Body: body}
	}
	if method := body.Get("method"); method.Type == gjson.String {
		if body.Get("jsonrpc").Exists() || (body.Get("params").Exists() && body.Get("id").Exists()) {
			return Part{Name: method.Str, Body: value.Under("params", body.Get("params"))}
		}
	}
	part := Part{Name: body.Get("operationName").Str, Body: value.Under("variables", body.Get("variables"))}
	if operation := graphQLOperation(body.Get("query").Str, part.Name); operation != nil {
		part.Name, part.Reads = cmp.Or(part.Name, operation.Name, firstField(operation)), operation.Operation != ast.Mutation
		if value.IsEmpty(body.Get("variables")) { // its arguments are in the document
			part.Body = value.Under("query", body.Get("query"))
		}
		return part
	}
	if part.Name == "" {
		extensions := body.Get("extensions")
		if extensions.Type == gjson.String {
			extensions = value.Parse(extensions.Str)
		}
		hash := extensions.Get("persistedQuery.sha256Hash").Str
		part.Name = hash[:min(len(hash), 12)]
	}
	if part.Name == "" {
		return Part{Body: body}
	}
	return part
}

// namingField finds the field by which one address serves many operations, as in action=save or route=/posts/5.
func namingField(r Request) string {
	if name := soapName(r.Body); name != "" {
		return name
	}
	for _, key := range slices.Sorted(maps.Keys(r.Query)) {
		if strings.HasPrefix(key, "/") && r.Method == http.MethodPost { // SvelteKit's ?/save
			return "?" + key
		}
	}
	for _, key := range value.OperationKeys {
		given := r.Query.Get(key)
		if given == "" && len(r.Body.Raw) <= maxXML {
			given = r.Body.Get(key).Str
		}
		if !kindForm.MatchString(given) {
			continue
		}
		segments := strings.Split(given, "/")
		for i, segment := range segments {
			if value.LooksRandom(segment) || (len(segments) > 1 && value.LooksLikeID(segment)) {
				segments[i] = "{id}"
			}
		}
		return key + "=" + strings.Join(segments, "/")
	}
	return ""
}
