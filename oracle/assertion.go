package oracle

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Operation identifies a kind of call.
type Operation struct {
	Method string `json:"method"`
	Origin string `json:"origin"`
	// Path has {id} for each segment that names a record.
	Path string `json:"path"`
	// Name tells apart operations that share an address: a GraphQL operation, an RPC method.
	Name string `json:"name,omitempty"`
}

func (o Operation) String() string {
	return strings.TrimSpace(o.Method + " " + o.Path + " " + o.Name)
}

// Assertion is one expected call.
type Assertion struct {
	ID          string    `json:"id"`
	Description string    `json:"description"`
	Operation   Operation `json:"operation"`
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

	// Status is 0 where the call had no answer when it was recorded.
	Status int `json:"status,omitempty"`
	// Redirect is the Place where its redirects end, or that the Location of its 201 names.
	Redirect *Place          `json:"redirect,omitempty"`
	Request  []Field         `json:"request,omitempty"`
	Shape    json.RawMessage `json:"shape,omitempty"`
	Response []Field         `json:"response,omitempty"`

	call callKey // what it was inferred from
}

// Rule says what a field must be.
type Rule string

// The rules.
const (
	// Typed: the value that Step entered, multiplied by Scale.
	Typed Rule = "typed"
	// Quotes: a text that contains the value that Step entered.
	Quotes Rule = "quotes"
	// From: the value at Source in the response of assertion Of.
	From Rule = "from"
	// Wraps: as From, inside a text such as Orders('7') or eq.7.
	Wraps Rule = "wraps"
	// Follows: a segment of the address at Source in the response of Of.
	Follows Rule = "follows"
	// Constant: Value.
	Constant Rule = "constant"
	// Guarded: Value, for the write guard only, since one recording cannot tell whether it lasts.
	Guarded Rule = "guarded"
	// Date: Value, or as many days later as have passed since the recording. For the write guard only.
	Date Rule = "date"
	// Offered: Value, an id that the backend had offered; or another that it offers instead of it.
	Offered Rule = "offered"
	// Created: an id that the backend offered for what the write Of had just made.
	Created Rule = "created"
	// Gone: no item of the list has the id at Source in the request of Of, which deleted it.
	Gone Rule = "gone"
	// Present: neither missing, null nor empty.
	Present Rule = "present"
	// Outcome: Value, a field that states how the call went.
	Outcome Rule = "outcome"
	// NoFailure: no field of the response states a failure.
	NoFailure Rule = "no-failure"
	// Echo: the value at Source in the call's own request.
	Echo Rule = "echo"
	// Shown: the page shows the value, divided by Scale, at step At. Without a Path, the value that Step entered.
	Shown Rule = "shown"
)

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
}

// drawn reports whether the value comes from an earlier answer.
func (f Field) drawn() bool { return f.Rule == From || f.Rule == Wraps || f.Rule == Follows }

// Expectations are what a scenario knows about its traffic.
type Expectations struct {
	Assertions []Assertion `json:"assertions,omitempty"`
	// Ignored are writes that are neither required nor refused: background traffic, and removed assertions.
	Ignored []Operation `json:"ignored,omitempty"`
	// Unchecked says in words which traffic no assertion covers.
	Unchecked []string `json:"unchecked,omitempty"`
}

// Relax drops every check of the call's content. A write must still happen, with its status.
func (a *Assertion) Relax() {
	a.Request, a.Shape, a.Response, a.Redirect = nil, nil, nil, nil
	a.Required = a.Write
	a.Describe()
}

// Describe sets Description from the checks.
func (a *Assertion) Describe() {
	text := a.Operation.String()
	switch {
	case a.Write && !a.Repeats:
		text += " is sent once"
	case a.Required:
		text += " is called"
	default:
		text += ", if called,"
	}
	if a.Status != 0 {
		if a.Required {
			text += " and"
		}
		text += fmt.Sprintf(" answers %d", a.Status)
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
		if part := field.describe(); part != "" && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	if extra := len(parts) - maxDescribed; extra > 0 {
		parts = append(parts[:maxDescribed], fmt.Sprintf("%d more", extra))
	}
	return strings.Join(parts, ", ")
}

func (f Field) name() string {
	if index, err := strconv.Atoi(strings.TrimPrefix(f.Path, "path.")); err == nil && strings.HasPrefix(f.Path, "path.") {
		return fmt.Sprint("path segment ", index+1)
	}
	return strings.ReplaceAll(strings.TrimPrefix(f.Path, "body."), `\`, "")
}

func (f Field) describe() string {
	name, is := f.name(), "="
	if strings.Contains(f.Path, "#") {
		is = " includes "
	}
	switch f.Rule {
	case Typed:
		if f.Scale == cents {
			return name + is + f.Step + " in cents"
		}
		return name + is + f.Step
	case Quotes:
		return name + " with " + f.Step
	case From, Wraps:
		if strings.HasPrefix(f.Source, redirectPath) {
			return name + is + "the id that " + f.Of + " led to"
		}
		return name + is + f.Of + "." + f.Source
	case Constant, Outcome, Offered:
		return name + "=" + string(f.Value)
	case Created:
		return name + " of the new record"
	case Follows:
		return name + " as in " + f.Of + "." + f.Source
	case Gone:
		return "no item that " + f.Of + " deleted"
	case Present:
		return name + " present"
	case Echo:
		return name + " as sent"
	case Shown:
		if f.Path == "" {
			return "a page showing " + f.Step
		}
		return name + " shown"
	}
	return ""
}

// Finding is a difference between a run and its recording.
type Finding struct {
	Assertion string `json:"assertion,omitempty"`
	Step      string `json:"step"`
	Call      string `json:"call"`
	Path      string `json:"path,omitempty"`
	Expected  string `json:"expected"`
	Seen      string `json:"seen"`
	// Exchange is the id of the call, or 0 if it never came.
	Exchange int `json:"exchange,omitempty"`
	// Page is set when the page is at fault, in what it sent or showed. Otherwise the backend is.
	Page bool `json:"page,omitempty"`
	// Open is set while further traffic may still settle it.
	Open bool `json:"-"`
	// Volatile is set where a second recording that differs here shows only that the value varies.
	Volatile bool `json:"-"`
}

func (f Finding) String() string {
	where := strings.TrimSpace(f.Assertion + " " + f.Call)
	if f.Path != "" {
		where += ", " + f.Path
	}
	return fmt.Sprintf("%s: expected %s, got %s", where, f.Expected, f.Seen)
}
