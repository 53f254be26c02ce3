package oracle

import (
	"slices"
	"strings"

	"edgepilot/oracle/internal/value"
)

// Expectations are what a scenario knows about its traffic.
type Expectations struct {
	Assertions []Assertion `json:"assertions,omitempty"`
	// Ignored are writes that are neither required nor refused: background traffic, and removed assertions.
	Ignored []Operation `json:"ignored,omitempty"`
	// Unchecked says in words which traffic no assertion covers.
	Unchecked []string `json:"unchecked,omitempty"`
	// Messages is set where the recording saw a socket's messages. Otherwise none is checked or held.
	Messages bool `json:"messages,omitempty" since:"2"`
	// Amounts is set where the writes' candidates are all that the recording had, for learning to decide on.
	Amounts bool `json:"amounts,omitempty" since:"2"`
}

// HasStream reports whether the flow used a socket, or in a scenario of version 1, a stream of any kind.
func (e Expectations) HasStream() bool {
	const version1Note = "WebSocket or event stream messages of " // which had no other way to say so
	return e.Messages || slices.ContainsFunc(e.Unchecked, func(note string) bool { return strings.HasPrefix(note, version1Note) })
}

// maxUnchecked keeps a noisy page from filling the scenario.
const maxUnchecked = 20

func (e *Expectations) uncheck(what string) {
	if len(e.Unchecked) == maxUnchecked {
		what = "more than these, which network lists"
	}
	if len(e.Unchecked) <= maxUnchecked && !slices.Contains(e.Unchecked, what) {
		e.Unchecked = append(e.Unchecked, what)
	}
}

// Confirms returns the assertion that would expose a wrong element at a step: a write that the step
// causes, or one that carries what it typed or chose. words are those of its element.
func (e Expectations) Confirms(step string, words []string, later func(step string) bool) (Assertion, bool) {
	for i := range e.Assertions {
		a := &e.Assertions[i]
		if (!a.Write && !a.Required) || a.Stored != nil || !later(a.Deadline) {
			continue
		}
		carries := slices.ContainsFunc(a.Request, func(f Field) bool {
			chose := func(word string) bool { return word != "" && value.Slug(word) == value.Slug(string(f.Value)) }
			isPinned := f.Value != nil && f.Rule != Candidate
			return f.Step == step || slices.Contains(f.Or, step) || (isPinned && slices.ContainsFunc(words, chose))
		})
		if a.Earliest == step || a.Deadline == step || carries {
			return *a, true
		}
	}
	return Assertion{}, false
}
