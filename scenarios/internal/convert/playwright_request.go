package convert

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"edgepilot/scenarios/format"
)

// cleanups declares the scenario's cleanup requests before its first step, so that they are known if any fails.
func (w *playwright) cleanups(p *plan) {
	for _, m := range p.moves {
		if m.part != w.part || !m.IsCleanup() {
			continue
		}
		w.linef("")
		w.linef("cleanups.set(%s, async () => {", w.quote(m.ID))
		if len(p.starts) > 0 {
			w.linef("await become(%s);", w.quote(m.user))
		}
		w.request(m)
		w.linef("});")
	}
}

func (w *playwright) request(m *move) {
	w.markVariables(m)
	method, address := m.Send.Parts()
	args := append([]string{"page", w.quote(method), w.strictly(m.part.relative(address), "")}, w.payload(m.Send)...)
	w.linef("const call = await %s;", w.call("sendRequest", args...))
	if m.answerID != "" {
		w.do("run.answers.set", w.quote(m.part.key(m.answerID)), "call")
	}
	if m.outcome.Page != nil || m.Send.Status/100 == http.StatusFound/100 {
		w.do("expectRedirect", "call")
		if landing := m.arrival(); landing != "" {
			w.do("expectMatch", "call.location", w.call("place", w.text(landing)))
		}
		w.cannot(m.ID, "its redirect is not followed, so the answer behind it is not checked")
		return
	}
	if m.Send.Status == 0 {
		w.do("expectAccepted", "call")
	} else {
		w.do("expectStatus", "call", strconv.Itoa(m.Send.Status))
	}
	found := "call.text"
	if !isPlainPath(m.Send.Path) {
		w.cannot(m.ID, "the path "+m.Send.Path+" needs gjson, so the check is left out")
		return
	} else if m.Send.Path != "" {
		found = w.call("valueAt", "call.response", w.strictly(m.Send.Path, ""))
	}
	if m.Send.As != "" {
		w.do("keep", w.quote(m.Send.As), found)
	} else if m.Send.Path != "" {
		w.linef("%s;", found)
	}
}

// payload is a request's headers and its body, as arguments.
func (w *playwright) payload(send *format.Send) []string {
	var headers []string
	for _, name := range slices.Sorted(maps.Keys(send.Headers)) {
		if !strings.EqualFold(name, "content-type") {
			headers = append(headers, w.quote(strings.ToLower(name))+": "+w.strictly(*send.Headers[name], ""))
		}
	}
	if send.Body == "" {
		return []string{either(headers == nil, "{}", objectOf(headers))}
	}
	mediaType, isForm, isJSON := send.Encoding()
	body := w.strictly(send.Body, either(isJSON, "inJSON", either(isForm, "encodeURIComponent", "")))
	if isForm && isJSON {
		body = w.call("asForm", body)
	}
	return []string{objectOf(append(headers, "'content-type': "+w.text(mediaType))), body}
}

// strictly is text, but an id from an answer has no default, which would be another record's. Values pass through the
// helper escape, if there is one.
func (w *playwright) strictly(template, escape string) string {
	return w.joined(template, func(piece format.Piece) string {
		if strings.Contains(piece.Name, ".") {
			piece.Default = nil
		}
		if piece.Name == "" || escape == "" {
			return w.term(piece)
		}
		return w.call(escape, w.term(piece))
	})
}
