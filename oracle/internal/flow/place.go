package flow

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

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
func PlaceOf(flow *model.Flow, address string) Place {
	t := &Trace{Flow: flow}
	origin, rest := model.SplitURL(flow.Origins, address)
	parts := routeOf(rest)
	for i, part := range parts {
		switch step := t.TypedSegment(part); {
		case step != nil:
			parts[i] = "{" + step.ID + "}"
		case value.LooksLikeID(part):
			parts[i] = call.AnyID
		case t.IsSecret(part):
			parts[i] = anything
		}
	}
	return Place{origin, call.JoinSegments(parts), statesFailure(address)}
}

func statesFailure(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	for key, values := range parsed.Query() {
		key, given := strings.ToLower(key), strings.ToLower(values[0])
		off := given == "0" || given == "false"
		switch {
		case value.IsFailure(key) && key != "timeout" && !off,
			value.OutcomeKey.MatchString(key) && value.IsFailure(given),
			(key == "success" || key == "ok") && off:
			return true
		}
	}
	return false
}

var stepSegment = regexp.MustCompile(`^\{(s\d+)\}$`)

// Matches reports whether an address of a flow is this place.
func (p Place) Matches(flow *model.Flow, address string) bool {
	origin, rest := model.SplitURL(flow.Origins, address)
	if origin != p.Origin || (!p.Failed && statesFailure(address)) {
		return false
	}
	return slices.EqualFunc(call.TemplateSegments(p.Path), routeOf(rest), func(want, part string) bool {
		id := stepSegment.FindStringSubmatch(want)
		if id == nil {
			return want == anything || (want == call.AnyID && !value.CommonWord.MatchString(part)) || want == call.Escape(part)
		}
		at := slices.IndexFunc(flow.Steps, func(step model.Step) bool { return step.ID == id[1] })
		// A second record of the same name gets a suffix.
		return at < 0 || slices.ContainsFunc(flow.Steps[at].Typed, func(typed string) bool {
			return strings.HasPrefix(value.Slug(part), value.Slug(typed))
		})
	})
}

// routeOf is an address's path, followed by its fragment where that is an in-page route such as #/cart.
func routeOf(rest string) []string {
	parts := call.SegmentsOf(rest)
	_, fragment, _ := strings.Cut(rest, "#")
	if route := strings.TrimPrefix(fragment, "!"); strings.HasPrefix(route, "/") && len(call.SegmentsOf(route)) > 0 {
		return slices.Concat(parts, []string{"#"}, call.SegmentsOf(route))
	}
	return parts
}
