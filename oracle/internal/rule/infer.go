package rule

import (
	"slices"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/value"
)

// maxFields bounds the checks of one request or response.
const maxFields = 100

// Plan is an assertion under construction, with the call that it is inferred from.
type Plan struct {
	Assertion
	Call *call.Call
}

// Fresh is an id that a write of the flow made, and so differs at each run.
type Fresh struct {
	Value     string
	Assertion string
	Path      string
	Seq       int64
}

// Inference is a recording being turned into assertions.
type Inference struct {
	*flow.Trace
	// Plans are in the order of their calls.
	Plans []*Plan
	Fresh []Fresh
	// Pinned are the ids that came with what the flow made, and for which no source was found.
	Pinned []string
}

// Plan returns the plan of an assertion.
func (in *Inference) Plan(id string) *Plan {
	for _, p := range slices.Backward(in.Plans) {
		if p.ID == id {
			return p
		}
	}
	return &Plan{}
}

// WritesBefore lists the writes that began before a call, latest first.
func (in *Inference) WritesBefore(c *call.Call) func(func(*Plan) bool) {
	return func(yield func(*Plan) bool) {
		for _, p := range slices.Backward(in.Plans) {
			if p.Write && p.Call.Seq < c.Seq && !yield(p) {
				return
			}
		}
	}
}

// MadeEarlier reports whether an earlier write answered with a text as the name of what it made.
func (in *Inference) MadeEarlier(text string, c *call.Call) bool {
	isWord := value.CommonWord.MatchString(text)
	names := func(l value.Leaf) bool {
		isID := value.IsIDKey(l.Key) || value.HandleKey.MatchString(l.Key) || (!isWord && !value.StatesOutcome(l))
		linked := !isWord && flow.LinksTo(l.Value.Str, c) && c.Segments[len(c.Segments)-1] == text
		return (isID && l.Value.Str == text) || linked
	}
	for p := range in.WritesBefore(c) {
		if p.Call.Format == "" && value.HasToken(p.Call.ResponseText(), text) && value.Any(p.Call.Answer, names) {
			return true
		}
	}
	return false
}

// Drawn reports whether a field's value comes from an earlier answer.
func Drawn(f Field) bool { return traitsOf(f.Rule).drawn }

// NamesMade reports whether a field names a record that a write of the flow made.
func (in *Inference) NamesMade(f Field) bool {
	return traitsOf(f.Rule).made || (Drawn(f) && in.Plan(f.Of).Write)
}

// LooksBack reports whether a field is held against all the answers that came before it.
func LooksBack(f Field) bool { return traitsOf(f.Rule).made || f.Rule == Offered }
