package scenarios

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/replay/plan"
)

// use is a page or a call, such as "/api/orders", "POST /api/orders/*", "/graphql AddItem" or "AddItem". Any part may be missing.
type use struct {
	method, name string
	segments     []string // nil without a path
}

var (
	originReference = regexp.MustCompile(`^\{\{origin\.[\w-]+\}\}/?`)
	// anySegment is an id, or the way in which we or a web framework write its place.
	anySegment = regexp.MustCompile(`^(\*|:.+|.*\{.*\}.*|\[.*\]|<.*>|\d+)$`)
)

func parseUse(text string) (u use) {
	words := strings.Fields(text)
	at := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, "/") || strings.HasPrefix(word, "{{origin.") })
	if at < 0 {
		return use{name: strings.Join(words, " ")}
	}
	_, path := model.SplitURL(nil, originReference.ReplaceAllString(words[at], "/"))
	path, _, _ = strings.Cut(path, "?")
	u.segments = append([]string{}, strings.FieldsFunc(path, func(r rune) bool { return r == '/' })...)
	u.method, u.name = strings.ToUpper(strings.Join(words[:at], "")), strings.Join(words[at+1:], " ")
	return u
}

// covers reports whether another use is this one, or lies under its path. The root covers only itself.
func (u use) covers(other use) bool {
	if (u.method != "" && other.method != "" && u.method != other.method) || (u.name != "" && u.name != other.name) {
		return false
	}
	if u.segments == nil {
		return u.name != ""
	}
	if other.segments == nil || len(other.segments) < len(u.segments) || (len(u.segments) == 0 && len(other.segments) > 0) {
		return false
	}
	return slices.EqualFunc(u.segments, other.segments[:len(u.segments)], func(wanted, has string) bool {
		mayBeID := anySegment.MatchString(wanted) || strings.ContainsAny(wanted, "0123456789")
		return wanted == has || wanted == "*" || (mayBeID && anySegment.MatchString(has))
	})
}

// usesOf lists the pages that a scenario visits and the calls that it makes.
func usesOf(scenario *format.Scenario) (uses []string) {
	for _, step := range scenario.Steps {
		if step.URL != "" {
			uses = append(uses, "GET "+step.URL)
		}
		if page := step.Outcome.Page; page != nil {
			uses = append(uses, "GET "+page.Path)
		}
		if step.Send != nil {
			uses = append(uses, step.Send.Request)
		}
		if step.Check != nil {
			uses = append(uses, step.Check.Request)
		}
	}
	for _, a := range scenario.Assertions {
		uses = append(uses, a.Operation.String())
	}
	for _, operation := range scenario.Ignored {
		uses = append(uses, operation.String())
	}
	return uses
}

// uses reports whether a scenario or its setup uses a page or a call. One that cannot be read may, so it is run and reported.
func (w *Workbench) uses(name, wanted string) bool {
	chain, err := plan.Needs(w.store, name)
	want := parseUse(wanted)
	return err != nil || slices.ContainsFunc(chain, func(part plan.Part) bool {
		return slices.ContainsFunc(usesOf(part.Scenario), func(has string) bool { return want.covers(parseUse(has)) })
	})
}

// unused is the failure of asking for what no scenario uses.
func unused(wanted string) error {
	const takes = "uses takes an address or an operation, such as /api/orders or AddItem"
	if _, err := os.Stat(wanted); (err == nil && wanted != "/") || path.Ext(wanted) != "" {
		return fmt.Errorf("%s, and %q looks like a source file: give the address that it serves or calls", takes, wanted)
	}
	return fmt.Errorf("no scenario visits or calls %q. %s: if that is one, record a flow that does", wanted, takes)
}
