package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Describe sets an assertion's description from its checks.
func Describe(a *model.Assertion) {
	if a.Direct {
		a.Description = a.Operation.String() + " is the step's own request: the ids in its answer are followed"
		return
	}
	text := a.Operation.String()
	switch {
	case a.Row != nil:
		a.Description = describeRow(a)
		return
	case a.ReadBack:
		a.Description = text + ", read back at the end, shows " + describeEffects(a.Stored)
		return
	case a.Write && !a.Repeats:
		text += " is sent once"
	case a.Operation.Method == call.Results:
		text += " tell its result"
	case a.Required:
		text += " is called"
	case a.Status == 0 && a.Reply == "":
		text += " may be sent"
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
	answer := describeChecks(a.Response)
	if a.Shape != nil {
		answer = strings.TrimSuffix("the same shape, "+answer, ", ")
	}
	for _, part := range [][2]string{{"sends", describeChecks(a.Request)}, {"gives", answer}, {"shows", describeEffects(a.Stored)}} {
		if part[1] != "" {
			text += "; " + part[0] + " " + part[1]
		}
	}
	a.Description = text
}

// describeChecks words the required checks, in a line or two. Where that is too little, what the flow gave goes before literals.
func describeChecks(checks []model.Check) string {
	const most, longest = 8, 240
	checks = slices.DeleteFunc(slices.Clone(checks), func(c model.Check) bool { return c.Strength != model.Required })
	if len(checks) > most {
		isLiteral := func(c model.Check) int { return min(len(c.Value), 1) }
		slices.SortStableFunc(checks, func(a, b model.Check) int { return isLiteral(a) - isLiteral(b) })
	}
	var parts []string
	for _, check := range checks {
		if part := describeCheck(check); part != "" && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	shown := min(len(parts), most)
	for shown > 2 && len(strings.Join(parts[:shown], ", ")) > longest {
		shown--
	}
	if extra := len(parts) - shown; extra > 0 {
		parts = append(parts[:shown], fmt.Sprintf("%d more", extra))
	}
	return strings.Join(parts, ", ")
}

func describeCheck(c model.Check) string {
	if rule, known := rules[c.Rule]; known {
		return rule.words(c)
	}
	return nameOf(c) + " " + string(c.Rule)
}

func nameOf(c model.Check) string {
	if segment := call.SegmentIndex(c.Path); segment >= 0 {
		return fmt.Sprint("path segment ", segment+1)
	}
	return value.Plain(strings.TrimPrefix(c.Path, call.InBody+"."))
}

func describeSame(c model.Check) string {
	what := fmt.Sprintf("%.60s", c.Value)
	if c.Value == nil && len(c.Sources) > 0 {
		switch source := c.Sources[0]; {
		case source.Sent != "" && source.Of == "":
			return nameOf(c) + " as sent"
		case isReference(c) && !strings.Contains(c.Path, "."):
			what = "that of " + source.Of
		case source.Sent != "":
			what = "what " + source.Of + " sent"
		case source.Form == model.Contained:
			return nameOf(c) + " with " + source.Step
		default:
			what = describeSource(source)
		}
	}
	switch {
	case c.Path == codec.EventKinds+".#":
		return what + " events"
	case strings.Contains(c.Path, "#"):
		return nameOf(c) + " includes " + what
	}
	return nameOf(c) + "=" + what
}

func describeSource(s model.Source) string {
	switch {
	case s.Step != "" && s.Form == model.Cents:
		return s.Step + " in cents"
	case s.Step != "":
		return s.Step
	case s.Via == model.OnPage:
		return "an amount that the page shows"
	case s.Of == "":
		return "what " + cmp.Or(s.In, "the page") + " gave"
	case strings.HasPrefix(s.At, codec.Redirect):
		return "the id that " + s.Of + " led to"
	case s.By != "" && s.At != "" && !strings.Contains(s.At, ":") && !value.IsIDKey(value.LastKey(s.At)):
		return "that of " + s.Of + "'s record"
	case s.New:
		return "the id that is new since " + s.Of
	case s.By != "" || s.At == "" || strings.Contains(s.At, ":"):
		return "the id of " + s.Of + "'s record"
	}
	return strings.TrimSuffix(s.Of+"."+s.At, "."+value.Whole)
}

// describeGiven says what a source has in this run.
func describeGiven(s model.Source, given string) string {
	quoted := value.Brief(value.Of(given))
	if s.Step == "" && value.IsNumber(given) {
		quoted = given
	}
	switch {
	case s.Typed() && s.Form == model.Cents:
		return fmt.Sprintf("%d times %s, entered by %s", value.InCents, quoted, s.Step)
	case s.Typed():
		return quoted + ", entered by " + s.Step
	case s.Step != "" || (s.By != "" && s.Of == ""):
		return quoted + ", chosen by " + s.Step + s.By
	case s.Sent != "":
		return quoted + ", as sent"
	case s.By != "" || s.New:
		return quoted + ", the id of the record that " + s.Of + " made"
	}
	return quoted + ", from " + cmp.Or(s.Of, s.In, "the page")
}

func describeShown(c model.Check) string {
	if c.Path == "" && len(c.Sources) > 0 {
		return "a page showing " + c.Sources[0].Step
	}
	return nameOf(c) + " shown"
}

func describeEffects(effects []model.Effect) string {
	var parts []string
	for _, e := range effects {
		var with []string
		for _, fact := range e.Has {
			word := strings.TrimPrefix(value.LastKey(fact.Path)+"="+value.Recorded(fact), codec.SaidAfter)
			if len(fact.Sources) > 0 {
				word = describeSource(fact.Sources[0])
			}
			word = strings.TrimPrefix(word, "=")
			if !slices.Contains(with, word) {
				with = append(with, word)
			}
		}
		text := "what " + e.Of + " stored"
		if e.Gone {
			text = "no record that " + e.Of + " deleted"
		} else if len(with) > 0 {
			text += " (" + strings.Join(with, ", ") + ")"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, ", ")
}
