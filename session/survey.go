package session

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/accessibility"

	"edgepilot/fingerprint"
	"edgepilot/session/internal/cdp"
)

// Survey is a shortlist of the page's elements, in document order, with the facts about each.
type Survey struct {
	Elements []fingerprint.Element
	Nodes    []Node
	// Target is the index of the element that the survey was made around, or -1.
	Target int
}

type surveyed struct {
	Found []struct {
		Node  int
		Facts fingerprint.Element
	}
	Target int
}

func (s *Survey) add(found surveyed, v view) {
	if found.Target >= 0 {
		s.Target = len(s.Elements) + found.Target
	}
	for _, entry := range found.Found {
		e := entry.Facts
		e.Path, e.Sections, e.Hidden = v.path+e.Path, append(e.Sections, v.titles...), e.Hidden || !v.visible
		s.Elements, s.Nodes = append(s.Elements, e), append(s.Nodes, Node{v.world, entry.Node})
	}
}

// finalists is how many candidates Chrome's accessibility tree is asked about, where none is exact.
const finalists = 3

// Locate matches a fingerprint against the elements of every frame, whose texts first pass through
// redact. With thorough, it looks for closed shadow roots even if the element was in none.
func (s *Session) Locate(ctx context.Context, print fingerprint.Fingerprint, use fingerprint.Use, thorough bool, redact func(string) string) (Survey, fingerprint.Result, error) {
	survey, err := s.survey(ctx, &print, Node{}, thorough || print.Closed)
	if err != nil {
		return Survey{}, fingerprint.Result{Index: -1}, err
	}
	survey.Redact(redact)
	match := print.Match(survey.Elements, use)
	exact, asked, changed := match.Index >= 0 && len(match.Changes) == 0, 0, false
	for _, c := range match.Candidates {
		if c.Index == match.Index || (!exact && c.Veto == "" && c.Score > 0.1 && asked < finalists) {
			survey.refine(ctx, c.Index)
			e := &survey.Elements[c.Index]
			e.Name, asked = redact(e.Name), asked+1
			changed = changed || !exact || e.Name != print.Name || e.Role != print.Role
		}
	}
	if changed {
		match = print.Match(survey.Elements, use)
	}
	return survey, match, nil
}

// Redact passes every text of the survey through redact, so that no fingerprint holds a secret.
func (s Survey) Redact(redact func(string) string) {
	for i, e := range s.Elements {
		s.Elements[i] = fingerprint.Fingerprint{Element: e}.MapText(redact).Element
	}
}

// SurveyAround lists an element with its look-alikes and its nearest rivals.
func (s *Session) SurveyAround(ctx context.Context, target Node) (Survey, error) {
	survey, err := s.survey(ctx, nil, target, false)
	if err == nil && survey.Target < 0 {
		err = errGone
	}
	if err == nil {
		survey.refine(ctx, survey.Target)
	}
	return survey, err
}

func (s *Session) survey(ctx context.Context, wanted *fingerprint.Fingerprint, target Node, closed bool) (Survey, error) {
	views, err := s.views(ctx, closed)
	if err != nil {
		return Survey{}, err
	}
	var own surveyed
	if target.world != nil {
		if err := target.world.call(ctx, &own, "survey", nil, target.id); err != nil || own.Target < 0 {
			return Survey{Target: -1}, err
		}
		wanted = &fingerprint.Fingerprint{Element: own.Found[own.Target].Facts}
	}
	survey := Survey{Target: -1}
	for _, v := range views {
		found := own
		if v.world != target.world {
			found = surveyed{Target: -1}
			if err := v.call(ctx, &found, "survey", wanted, 0); err != nil && (v.owner.world == nil || !passing(err)) {
				return Survey{}, err
			}
		}
		survey.add(found, v)
	}
	return survey, nil
}

// ariaRole tells ARIA's roles from Chrome's own, such as LabelText.
var ariaRole = regexp.MustCompile(`^[a-z]+$`)

// refine replaces an element's estimated role and name with those of Chrome's accessibility tree.
func (s Survey) refine(ctx context.Context, index int) {
	e := &s.Elements[index]
	role, name, err := s.Nodes[index].accessible(ctx)
	if err != nil {
		return // it has just gone, which acting on it will show
	}
	if ariaRole.MatchString(role) && !slices.Contains([]string{"generic", "none", "image"}, role) && e.Role != "clickable" && (e.Label == "" || e.Tag != "div") {
		e.Role = role
	}
	// Chrome gives every label of a shared id to its first bearer, and names a container by all that is in it.
	if !e.SharedID && utf8.RuneCountInString(name) <= 120 {
		e.Name = name
	}
}

// accessible asks Chrome for an element's role and name. Both are empty for one that it ignores.
func (n Node) accessible(ctx context.Context) (role, name string, err error) {
	defer n.world.release()
	object, err := n.object(ctx)
	if err != nil {
		return "", "", err
	}
	tree, err := ask(ctx, n.world, accessibility.GetPartialAXTree, accessibility.GetPartialAXTreeParams{ObjectID: object, FetchRelatives: new(false)})
	if err != nil || len(tree.Nodes) == 0 || tree.Nodes[0].Ignored {
		return "", "", err
	}
	text := func(value *accessibility.Value) (found string) {
		if value != nil {
			_ = cdp.Decode(value.Value, &found) // one that is not a string stays empty
		}
		// Icon fonts put private characters into names.
		return strings.Join(strings.FieldsFunc(found, func(r rune) bool {
			return r <= ' ' || r == '\u00a0' || r == '\u200b' || unicode.Is(unicode.Co, r)
		}), " ")
	}
	return text(tree.Nodes[0].Role), text(tree.Nodes[0].Name), nil
}

// Sweep scrolls the page's long lists screen by screen, and calls found after each, until that says
// yes. If it never does, the lists are put back.
func (s *Session) Sweep(ctx context.Context, found func() bool) {
	worlds, _ := s.documents() // with none, there is nothing to scroll
	for _, w := range worlds {
		for phase, moved := "start", true; moved; phase = "next" {
			if w.call(ctx, &moved, "sweep", phase) != nil {
				w.tell("sweep", "abandon")
				break
			}
			if moved && found() {
				return
			}
		}
	}
}

// Control is an element of the page, as an audit sees it.
type Control struct {
	Role string `json:"role"`
	// Words are what the page calls it, and Name what Chrome's accessibility tree does.
	Words      string `json:"words,omitempty"`
	Name       string `json:"name,omitempty"`
	Markup     string `json:"markup"`
	SharedID   string `json:"sharedId,omitempty"`
	TestID     string `json:"testId,omitempty"`
	Field      bool   `json:"field,omitempty"`
	Labelled   bool   `json:"labelled,omitempty"`
	Decorative bool   `json:"decorative,omitempty"`
	Focusable  bool   `json:"focusable,omitempty"`
}

// Controls lists the current tab's controls and images, up to 400 for each frame. Chrome is asked for
// the names of those where the page's own estimate finds none, or cannot be trusted.
func (s *Session) Controls(ctx context.Context) ([]Control, error) {
	views, err := s.views(ctx, false)
	var controls []Control
	for _, v := range views {
		var found []struct {
			Control
			Node int
		}
		if !v.visible || v.call(ctx, &found, "inventory") != nil {
			continue
		}
		for _, entry := range found {
			entry.Name = entry.Words
			if entry.Words == "" || entry.Role == "img" || (entry.Field && (!entry.Labelled || entry.SharedID != "")) {
				if role, name, err := (Node{v.world, entry.Node}).accessible(ctx); err == nil && role != "" {
					entry.Name = name
				}
			}
			controls = append(controls, entry.Control)
		}
	}
	return controls, err
}
