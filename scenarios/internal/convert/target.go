package convert

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"edgepilot/fingerprint"
	"edgepilot/scenarios/format"
)

// strategy is how a target is looked for.
type strategy string

const (
	byRole        strategy = "role"
	byLabel       strategy = "label"
	byPlaceholder strategy = "placeholder"
	byTestID      strategy = "testId"
	byText        strategy = "text"
	byCSS         strategy = "css"
	byXPath       strategy = "xpath"
)

// target is a locator that each tool can spell. Its texts may hold variables.
type target struct {
	by    strategy
	role  string
	value string // the name, label, text or selector
	loose bool   // value is only a part of the words, in any case
	// near are the texts of its row, its section or its caption; row is the role of that row, if it has one.
	near []phrase
	row  string
	// inPlainRow is set for a row that no tag marks, whose bounds only the page can tell.
	inPlainRow bool
	// filters are CSS selectors that it must match too.
	filters []string
	nth     int     // from 1, or 0 if it is the only one
	inside  *target // what it is looked for in
	frames  []string
	hasText bool // its CSS has :has-text(), which only Playwright knows
	// weakness says what the locator rests on that a tester would not choose.
	weakness string
}

// phrase is a text of the page: all of it, or if loose some of its words in order.
type phrase struct {
	text  string
	loose bool
}

var (
	// Roles that every tool can look for by name.
	namedRoles = strings.Fields(`button link checkbox radio switch textbox searchbox combobox option heading img tab menuitem
		spinbutton slider cell columnheader dialog alertdialog navigation region table`)
	// Roles whose name never comes from their content.
	labelledRoles = strings.Fields("generic group list listbox grid tree form menu tablist tabpanel toolbar radiogroup status alert log")
	// Types of input for which tools disagree about the role.
	rolelessTypes = strings.Fields("password file date time datetime-local month week color")
	landmarks     = map[string]string{"dialog": "dialog", "alertdialog": "dialog", "navigation": "nav", "banner": "header",
		"contentinfo": "footer", "complementary": "aside", "menu": "menu"}
	generatedID = regexp.MustCompile(`\d{2}|[:«]|^_r_|[-_]\d+$`)
	pathStep    = regexp.MustCompile(`^([^\[]*)(?:\[(\d+)\])?$`)
	plainName   = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
)

// targetOf chooses the locator for a recorded element. With reads, the step checks what the element
// says, so it is not looked for by that if there is another way.
func targetOf(e *fingerprint.Fingerprint, reads bool) *target {
	t := &target{}
	var path []string
	for step := range strings.SplitSeq(e.Path, "/") {
		if tag, _ := splitPathStep(step); (tag == "iframe" || tag == "frame") && !strings.HasSuffix(e.Path, step) {
			t.frames, path = append(t.frames, cssPath(append(path, step))), nil
		} else if step != "" {
			path = append(path, step)
		}
	}
	t.choose(e, reads, path)
	if clipped, ok := strings.CutSuffix(t.value, "…"); ok && t.by != byCSS {
		t.value, t.loose = clipped, true
	}
	if t.weakness == "" {
		t.anchor(e, path)
	}
	if e.Closed {
		t.weakness = "its element is in a closed shadow root, which the tool cannot enter"
	}
	return t
}

func (t *target) choose(e *fingerprint.Fingerprint, reads bool, path []string) {
	name := e.Name
	if strings.EqualFold(name, e.Text) {
		name = e.Text // Chrome's name follows text-transform, and the tools' names do not
	}
	stableID := e.ID != "" && !e.SharedID && !generatedID.MatchString(e.ID)
	switch {
	case reads && e.TestID != "":
		t.by, t.value = byTestID, e.TestID
	case reads && stableID:
		t.by, t.value = byCSS, attributeSelector("id", e.ID)
	case e.Label != "" && (e.SharedID || name == ""):
		// The label is not tied to this field, or is tied to another with its id.
		t.by, t.value, t.near = byCSS, tagSelector(e.Tag), []phrase{phraseOf(e.Label)}
	case name != "" && e.Label != "" && (slices.Contains(rolelessTypes, e.Type) || !slices.Contains(namedRoles, e.Role)):
		t.by, t.value = byLabel, name
	case name != "" && slices.Contains(namedRoles, e.Role) && !slices.Contains(rolelessTypes, e.Type) && e.Tag != "summary":
		t.by, t.role, t.value = byRole, e.Role, name
	case e.TestID != "":
		t.by, t.value = byTestID, e.TestID
	case e.Placeholder != "":
		t.by, t.value = byPlaceholder, e.Placeholder
	case name != "" && slices.Contains(labelledRoles, e.Role):
		t.by, t.value = byLabel, name
	case e.Text != "" && (!stableID || len(e.Text) < maxLocatorText):
		t.by, t.value = byText, e.Text
	case stableID:
		t.by, t.value = byCSS, attributeSelector("id", e.ID)
	case e.Field != "":
		t.by, t.value = byCSS, tagSelector(e.Tag)+attributeSelector("name", e.Field)
	case len(e.Anchors) > 0 && e.Type != "":
		t.by, t.value = byCSS, tagSelector(e.Tag)+attributeSelector("type", e.Type)
	default:
		t.by, t.value, t.weakness = byCSS, cssPath(path), "its element has no name, label or test id, so it is found by its position"
	}
}

// maxLocatorText is the length from which a text is a container's content rather than a name.
const maxLocatorText = 30

// anchor narrows the target to the one of its look-alikes that was recorded.
func (t *target) anchor(e *fingerprint.Fingerprint, path []string) {
	captioned := len(t.near) > 0
	for _, anchor := range e.Anchors {
		switch name, value, _ := strings.Cut(anchor.Text, "="); {
		case anchor.In == "self", fingerprint.IsHash(anchor.Text):
		case anchor.In == "key" && name == "href":
			link := attributeSelector(name, value)
			t.filters = append(t.filters, link+", "+link+" *, :is(li, tr, article):has("+link+") *")
		case anchor.In == "key":
			key := attributeSelector(name, value)
			t.filters = append(t.filters, key+", "+key+" *")
		case anchor.In == "whole-row":
			for _, text := range e.Row {
				t.near = append(t.near, phraseOf(text))
			}
		case anchor.In == "section" && landmarks[anchor.Text] != "":
			t.filters = append(t.filters, landmarks[anchor.Text]+" *, "+attributeSelector("role", anchor.Text)+" *")
		case slices.Contains(e.Row, anchor.Text) || slices.Contains(e.Sections, anchor.Text):
			t.near = append(t.near, phraseOf(anchor.Text))
		default: // only the lasting words of a text
			t.near = append(t.near, phrase{anchor.Text, true})
		}
	}
	inRow := len(t.near) > 0 && !captioned && !slices.ContainsFunc(e.Anchors, func(a fingerprint.Anchor) bool {
		return a.In == "section" || (a.In == "row" && slices.Contains(e.Sections, a.Text) && !slices.Contains(e.Row, a.Text))
	})
	for _, step := range path[:max(len(path)-1, 0)] {
		if tag, _ := splitPathStep(step); inRow && e.InList && (tag == "li" || tag == "tr") {
			t.row = tag
		}
	}
	t.inPlainRow = inRow && t.row == ""
	if e.Twins > 0 {
		t.nth, t.weakness = e.Ordinal, "only its position tells its element from identical ones"
	}
}

func phraseOf(text string) phrase {
	clipped, loose := strings.CutSuffix(text, "…")
	if loose { // its last word may be cut
		clipped = clipped[:max(strings.LastIndex(clipped, " "), 0)]
	}
	return phrase{cmp.Or(clipped, text), loose}
}

func splitPathStep(step string) (tag string, place int) {
	found := pathStep.FindStringSubmatch(step)
	if found == nil {
		return step, 1
	}
	place, _ = strconv.Atoi(cmp.Or(found[2], "1"))
	return found[1], place
}

func cssPath(path []string) string {
	steps := make([]string, len(path))
	for i, step := range path {
		tag, place := splitPathStep(step)
		steps[i] = tagSelector(tag)
		if tag != "body" {
			steps[i] += ":nth-of-type(" + strconv.Itoa(place) + ")"
		}
	}
	return cmp.Or(strings.Join(steps, " > "), "body")
}

func tagSelector(tag string) string { return either(plainName.MatchString(tag), tag, "*") }

var cssString = strings.NewReplacer(`\{{`, `\{{`, `\`, `\\`, `"`, `\"`, "\n", `\a `, "\r", `\d `)

func attributeSelector(name, value string) string {
	if name == "id" && plainName.MatchString(value) {
		return "#" + value
	}
	return "[" + strings.ReplaceAll(name, ":", `\:`) + `="` + cssString.Replace(value) + `"]`
}

// subject is the target of a move, or nil if it has none. It marks what the locator cannot do.
func (c *code) subject(m *move) *target {
	var t *target
	switch {
	case m.Query != "":
		t = targetOfQuery(m.Query)
		for part := t; part != nil; part = part.inside {
			if part.hasText && !c.knowsHasText {
				t = nil
			}
		}
		if t == nil {
			c.cannot(m.ID, "the selector "+m.Query+" has no equivalent")
		}
	case m.Target != nil:
		t = targetOf(m.Target, m.Action == format.Expect && m.Check.Kind == "text")
	}
	if t != nil && t.weakness != "" {
		c.cannot(m.ID, t.weakness)
	}
	if m.Outcome.State != "" && m.Action == format.Click {
		c.cannot(m.ID, "it is clicked even where "+m.Outcome.State+" holds already")
	}
	c.markVariables(m)
	if m.Any {
		c.cannot(m.ID, "any member of the group would do, but the recorded one is always taken")
	}
	return t
}

// destination is where a drag ends.
func (c *code) destination(m *move) *target {
	t := targetOf(m.To, false)
	if t.weakness != "" {
		c.cannot(m.ID, "where it drops: "+t.weakness)
	}
	return t
}

// phrases are the arguments that name a target's surroundings.
func (c *code) phrases(t *target) []string {
	terms := make([]string, len(t.near))
	for i, p := range t.near {
		terms[i] = c.text(p.text)
		if p.loose {
			terms[i] = c.call("words", terms[i])
		}
	}
	return terms
}
