package index

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// anything stands in a Place for a segment that is secret.
const anything = "{*}"

// PlaceOf masks what may differ between runs.
func PlaceOf(flow *model.Flow, address string) model.Place {
	ix := New(&call.Trace{Flow: flow})
	origin, rest := model.SplitURL(flow.Origins, address)
	parts := routeOf(rest)
	for i, part := range parts {
		switch step := ix.typedSegment(part); {
		case step != nil:
			parts[i] = "{" + step.ID + "}"
		case value.LooksLikeID(part):
			parts[i] = call.AnyID
		case ix.IsSecret(part):
			parts[i] = anything
		case ix.isGivenID(part):
			parts[i] = call.AnyID
		}
	}
	return model.Place{Origin: origin, Path: call.JoinSegments(parts), Failed: statesFailure(address)}
}

// isGivenID reports whether an answer gave a segment as a record's id: one that is drawn by chance may have no digit.
// One that can be spoken, or that a page shows, is a name, and the same in every run.
func (ix *Index) isGivenID(segment string) bool {
	isID, known := ix.givenIDs[segment]
	if known || value.IsSpeakable(segment) {
		return isID
	}
	gives := func(c *call.Call) bool {
		doc := c.Document()
		return slices.ContainsFunc(doc.Having(segment), func(at int32) bool {
			return doc.Leaves[at].Kind == codec.Datum && value.IsIDKey(doc.Leaves[at].Key)
		})
	}
	answers := func(e *model.Exchange) bool {
		return strings.Contains(e.ResponseText(), strconv.Quote(segment)) && slices.ContainsFunc(call.Of(e, ix.Origins), gives)
	}
	shows := func(step model.Step) bool { return value.Quotes(step.Page, segment) }
	isID = slices.ContainsFunc(ix.Exchanges, answers) && !slices.ContainsFunc(ix.Steps, shows)
	ix.givenIDs[segment] = isID
	return isID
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

// IsAt reports whether an address of a flow is a place.
func IsAt(p model.Place, flow *model.Flow, address string) bool {
	origin, rest := model.SplitURL(flow.Origins, address)
	if origin != p.Origin || (!p.Failed && statesFailure(address)) {
		return false
	}
	return slices.EqualFunc(call.TemplateSegments(p.Path), routeOf(rest), func(want, part string) bool {
		if !strings.HasPrefix(want, "{s") {
			return want == anything || (want == call.AnyID && !value.CommonWord.MatchString(part)) || want == call.Escape(part)
		}
		at := slices.IndexFunc(flow.Steps, func(step model.Step) bool { return "{"+step.ID+"}" == want })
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

// typedSegment returns the last step whose value, or its slug, is this segment; or nil.
func (ix *Index) typedSegment(segment string) *model.Step {
	slug := value.Slug(segment)
	for i := len(ix.Steps) - 1; i >= 0 && slug != ""; i-- {
		step := &ix.Steps[i]
		if slices.ContainsFunc(step.Typed, func(typed string) bool { return len(typed) >= 3 && value.Slug(value.Head(typed)) == slug }) {
			visited := func(e *model.Exchange) bool { return e.Seq < step.Seq && strings.Contains(e.URL, "/"+segment+"/") }
			if !slices.ContainsFunc(ix.Exchanges, visited) {
				return step
			}
		}
	}
	return nil
}
