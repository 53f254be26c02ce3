package oracle

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const anyID = "{id}"

// anything stands in a Place for a segment that is secret.
const anything = "{*}"

// Place is an address without its query, in which {id} stands for a record's id, and a step's id, such
// as {s7}, for a segment made from what that step typed.
type Place struct {
	Origin string `json:"origin"`
	Path   string `json:"path"`
	// Failed is set where its query states a failure, as ?error=declined does.
	Failed bool `json:"failed,omitempty"`
}

// PlaceOf masks what may differ between runs.
func PlaceOf(flow *Flow, address string) Place {
	origin, rest := SplitURL(flow.Origins, address)
	parts := routeOf(rest)
	for i, part := range parts {
		switch step := flow.typedSegment(part); {
		case step >= 0:
			parts[i] = "{" + flow.Steps[step].ID + "}"
		case looksLikeID(part):
			parts[i] = anyID
		case flow.isSecret(part):
			parts[i] = anything
		}
	}
	return Place{origin, joinSegments(parts), statesFailure(address)}
}

func statesFailure(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	for key, values := range parsed.Query() {
		key, value := strings.ToLower(key), strings.ToLower(values[0])
		off := value == "0" || value == "false"
		if (failureWords[key] && key != "timeout" && !off) || (outcomeKey.MatchString(key) && failureWords[value]) || ((key == "success" || key == "ok") && off) {
			return true
		}
	}
	return false
}

var (
	typedSegment = regexp.MustCompile(`^\{(s\d+)\}$`)
	// An id may by chance have no digit, but it is not a word such as "new" or "error".
	commonWord = regexp.MustCompile(`^(?:[a-z]{1,12}|[a-z]+(?:[-_][a-z]+)+|NaN)$`)
)

// Matches reports whether an address of a flow is this place.
func (p Place) Matches(flow *Flow, address string) bool {
	origin, rest := SplitURL(flow.Origins, address)
	return origin == p.Origin && (p.Failed || !statesFailure(address)) && slices.EqualFunc(templateSegments(p.Path), routeOf(rest), func(want, part string) bool {
		if step := typedSegment.FindStringSubmatch(want); step != nil {
			at := flow.stepIndex(step[1])
			// A second record of the same name gets a suffix.
			return at < 0 || slices.ContainsFunc(flow.Steps[at].Typed, func(typed string) bool { return strings.HasPrefix(slug(part), slug(typed)) })
		}
		return want == anything || (want == anyID && !commonWord.MatchString(part)) || want == strings.ReplaceAll(part, "/", "%2F")
	})
}

// routeOf is an address's path, followed by its fragment where that is an in-page route such as #/cart.
func routeOf(rest string) []string {
	parts := segmentsOf(rest)
	if _, fragment, _ := strings.Cut(rest, "#"); strings.HasPrefix(strings.TrimPrefix(fragment, "!"), "/") {
		if inner := segmentsOf(strings.TrimPrefix(fragment, "!")); len(inner) > 0 {
			parts = append(append(parts, "#"), inner...)
		}
	}
	return parts
}

// segmentsOf splits and decodes the path of an address that has no origin.
func segmentsOf(rest string) []string {
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	var parts []string
	for part := range strings.SplitSeq(rest, "/") {
		part, _, _ = strings.Cut(part, ";") // ;jsessionid=
		if decoded, err := url.PathUnescape(part); err == nil {
			part = decoded
		}
		if part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

func joinSegments(parts []string) string {
	escaped := make([]string, len(parts))
	for i, part := range parts {
		escaped[i] = strings.ReplaceAll(part, "/", "%2F")
	}
	return "/" + strings.Join(escaped, "/")
}

func templateSegments(template string) []string {
	return strings.FieldsFunc(template, func(r rune) bool { return r == '/' })
}

func fitsTemplate(template string, parts []string) bool {
	return slices.EqualFunc(templateSegments(template), parts, func(want, part string) bool {
		if want == anyID {
			return part != "undefined" && part != "null" // a page that lost the id
		}
		return want == strings.ReplaceAll(part, "/", "%2F")
	})
}

// typedSegment returns the last step whose value, or its slug, is this segment; or -1.
func (f *Flow) typedSegment(segment string) int {
	for i, step := range slices.Backward(f.Steps) {
		if slices.ContainsFunc(step.Typed, func(typed string) bool { return len(typed) >= 3 && slug(typed) != "" && slug(typed) == slug(segment) }) {
			return i
		}
	}
	return -1
}
