package oracle

import (
	"net/url"
	"slices"
	"strings"
)

const anyID = "{id}"

// Place is an address with its ids masked and its query dropped.
type Place struct {
	Origin string `json:"origin"`
	Path   string `json:"path"`
}

// PlaceOf masks what may differ between runs: ids, and segments made from what was typed.
func PlaceOf(flow *Flow, address string) Place {
	origin, rest := SplitURL(flow.Origins, address)
	parts := routeOf(rest)
	for i, part := range parts {
		if looksLikeID(part) || flow.isSecret(part) || flow.typedSegment(part) >= 0 {
			parts[i] = anyID
		}
	}
	return Place{origin, joinSegments(parts)}
}

// Matches reports whether an address is this place.
func (p Place) Matches(origins []Origin, address string) bool {
	origin, rest := SplitURL(origins, address)
	return origin == p.Origin && fitsTemplate(p.Path, routeOf(rest))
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
