// Package rule has what may be asserted of a call: each rule's check, wording and traits in one table,
// and the order in which they are tried on a recording.
package rule

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// A field's "since" tag is the version of the scenario format that brought it.

// Assertion is one expected call.
type Assertion struct {
	ID          string          `json:"id"`
	Description string          `json:"description"`
	Operation   model.Operation `json:"operation"`
	// The call begins no sooner than step Earliest, and is done by the end of step Deadline.
	Earliest string `json:"earliest"`
	Deadline string `json:"deadline"`
	// DelayMS is how long after its cause the page sent it, where that was long.
	DelayMS int `json:"delayMs,omitempty"`
	// After is the write that a read follows.
	After string `json:"after,omitempty"`

	Write    bool `json:"write,omitempty"`
	Required bool `json:"required,omitempty"`
	// Repeats allows more than one call, as for an autosave or a poll. The last is checked.
	Repeats bool `json:"repeats,omitempty"`

	// Status is 0 where the call had no answer when it was recorded, and for a socket's message.
	Status int `json:"status,omitempty"`
	// Reply is the kind of message that answers a socket's message.
	Reply string `json:"reply,omitempty" since:"2"`
	// Redirect is the Place where its redirects end, or that the Location of its 201 names.
	Redirect *flow.Place     `json:"redirect,omitempty"`
	Request  []Field         `json:"request,omitempty"`
	Shape    json.RawMessage `json:"shape,omitempty"`
	Response []Field         `json:"response,omitempty"`
	// Needs are the fields of a read that the flow used or the page showed. Where it is set, a change of
	// shape elsewhere is only noted.
	Needs []string `json:"needs,omitzero" since:"2"`
	// Stored makes it a read that replay itself asks again at the end, and says what that must show.
	Stored []Effect `json:"stored,omitempty" since:"2"`
	// Basis is that of its status and timing.
	Basis model.Basis `json:"basis,omitempty" since:"2"`
}

// Field is a check of one value. Path is in gjson syntax. In a request it starts with path, query or
// body. A Path with # stands for a list's items, of which one must satisfy the rule.
type Field struct {
	Path   string          `json:"path,omitempty"`
	Rule   Rule            `json:"rule"`
	Value  json.RawMessage `json:"value,omitempty"`
	Step   string          `json:"step,omitempty"`
	Of     string          `json:"of,omitempty"`
	Source string          `json:"source,omitempty"`
	At     string          `json:"at,omitempty"`
	Scale  int             `json:"scale,omitempty"`
	// Or are further paths or steps that had the same value when recorded. Any one will do.
	Or []string `json:"or,omitempty"`
	// Times is how often the page showed the value, where other amounts were the same. It holds while they are, and while
	// the page shows it as often before the call as it Did.
	Times int `json:"times,omitempty" since:"2"`
	Did   int `json:"did,omitempty" since:"2"`
	// Item numbers the fields that must hold for one and the same item of their list.
	Item  int         `json:"item,omitempty" since:"2"`
	Basis model.Basis `json:"basis,omitempty" since:"2"`
	// Given is a digest of the inputs under which Value was seen. For other inputs a measured value is not checked.
	Given string `json:"given,omitempty" since:"2"`
}

// Relax drops every check of the call's content. A write must still happen, with its status.
func (a *Assertion) Relax() {
	a.Request, a.Shape, a.Response, a.Redirect, a.Needs, a.Stored = nil, nil, nil, nil, nil, nil
	a.Required = a.Write
	a.Describe()
}

// Loosen drops the check behind a Volatile finding, which a second run has shown to vary.
func (a *Assertion) Loosen(finding model.Finding) {
	if finding.Field == "" { // a finding from a file has only its wording
		RelaxField(a, finding.Path)
		return
	}
	varies := func(f Field) bool { return f.Path == finding.Field && traitsOf(f.Rule).varies && f.Basis == "" }
	if finding.InRequest {
		a.Request = slices.DeleteFunc(slices.Clone(a.Request), varies)
	} else {
		a.Response = slices.DeleteFunc(slices.Clone(a.Response), varies)
		a.Shape, _ = withoutPath(a.Shape, finding.Field)
	}
	a.Describe()
}

// RelaxField drops every check of one field, named as a finding names it, and reports whether there was any.
func RelaxField(a *Assertion, name string) (found bool) {
	drop := func(fields []Field, named func(Field) bool) []Field {
		kept := slices.DeleteFunc(slices.Clone(fields), named)
		found = found || len(kept) < len(fields)
		return kept
	}
	a.Response = drop(a.Response, func(f Field) bool { return name != "" && (f.Path == name || f.name() == name) })
	if shape, known := withoutPath(a.Shape, name); known {
		a.Shape, found = shape, true
	}
	if at := slices.Index(a.Needs, name); at >= 0 {
		a.Needs, found = slices.Delete(slices.Clone(a.Needs), at, at+1), true
	}
	if stated := !found; stated || strings.HasPrefix(name, inRequest) {
		a.Request = drop(a.Request, func(f Field) bool { return f.name() == strings.TrimPrefix(name, inRequest) })
	}
	a.Describe()
	return found
}

// inRequest starts a finding's name for a field of the request.
const inRequest = "request "

// Describe sets Description from the checks.
func (a *Assertion) Describe() {
	text := a.Operation.String()
	switch {
	case a.Stored != nil:
		a.Description = text + ", read back at the end, shows " + describeEffects(a.Stored)
		return
	case a.Write && !a.Repeats:
		text += " is sent once"
	case a.Operation.Method == call.Results:
		text += " tell its result"
	case a.Required:
		text += " is called"
	default:
		text += ", if called,"
	}
	if a.Required && (a.Status != 0 || a.Reply != "") {
		text += " and"
	}
	if a.Status != 0 {
		text += fmt.Sprintf(" answers %d", a.Status)
	} else if a.Reply != "" {
		text += fmt.Sprintf(" is answered by %q", a.Reply)
	}
	if a.Redirect != nil {
		text += " leading to " + a.Redirect.Path
	}
	if sent := describeFields(a.Request); sent != "" {
		text += "; sends " + sent
	}
	answer := describeFields(a.Response)
	if a.Shape != nil {
		answer = strings.TrimSuffix("the same shape, "+answer, ", ")
	}
	if answer != "" {
		text += "; gives " + answer
	}
	a.Description = text
}

// maxDescribed keeps a description to a line or two. The fields themselves are in the scenario.
const maxDescribed = 10

func describeFields(fields []Field) string {
	var parts []string
	for _, field := range fields {
		if describe := traitsOf(field.Rule).describe; describe != nil {
			if part := describe(field); part != "" && !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	if extra := len(parts) - maxDescribed; extra > 0 {
		parts = append(parts[:maxDescribed], fmt.Sprintf("%d more", extra))
	}
	return strings.Join(parts, ", ")
}

func (f Field) name() string {
	if index := call.SegmentIndex(f.Path); index >= 0 {
		return fmt.Sprint("path segment ", index+1)
	}
	return value.Plain(strings.TrimPrefix(f.Path, call.InBody+"."))
}

// is words a field as equal to something, or its list as having that.
func (f Field) is(what string) string {
	if strings.Contains(f.Path, "#") {
		return f.name() + " includes " + what
	}
	return f.name() + "=" + what
}
