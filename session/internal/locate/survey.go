package locate

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/accessibility"

	"edgepilot/fingerprint"
	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/page"
)

// Survey is a shortlist of the page's elements, in document order, with the facts about each.
type Survey struct {
	Elements []fingerprint.Element
	Nodes    []page.Node
	// Target is the index of the element that the survey was made around, or -1.
	Target int
}

// Surveyed is one document's part of a Survey, as its page gives it.
type Surveyed struct {
	Found []struct {
		Node  int
		Facts fingerprint.Element
	}
	Target int
}

// Add takes in a document's elements.
func (s *Survey) Add(found Surveyed, v page.View) {
	if found.Target >= 0 {
		s.Target = len(s.Elements) + found.Target
	}
	for _, entry := range found.Found {
		e := entry.Facts
		e.Path, e.Sections, e.Hidden = v.Path+e.Path, append(e.Sections, v.Titles...), e.Hidden || !v.Visible
		s.Elements, s.Nodes = append(s.Elements, e), append(s.Nodes, page.Node{World: v.World, ID: entry.Node})
	}
}

// finalists is how many candidates Chrome's accessibility tree is asked about, where none is exact.
const finalists = 3

// Locate matches a fingerprint against the elements of every frame, whose texts first pass through
// redact. With thorough, it looks for closed shadow roots even if the element was in none.
func (f *Finder) Locate(
	ctx context.Context, print fingerprint.Fingerprint, use fingerprint.Use, thorough bool, redact func(string) string,
) (Survey, fingerprint.Result, error) {
	survey, err := f.survey(ctx, &print, page.Node{}, thorough || print.Closed)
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
func (f *Finder) SurveyAround(ctx context.Context, target page.Node) (Survey, error) {
	survey, err := f.survey(ctx, nil, target, false)
	if err == nil && survey.Target < 0 {
		err = page.ErrGone
	}
	if err == nil {
		survey.refine(ctx, survey.Target)
	}
	return survey, err
}

func (f *Finder) survey(ctx context.Context, wanted *fingerprint.Fingerprint, target page.Node, closed bool) (Survey, error) {
	views, err := f.pages.Views(ctx, closed)
	if err != nil {
		return Survey{}, err
	}
	var own Surveyed
	if target.World != nil {
		if err := target.World.Call(ctx, &own, "survey", nil, target.ID); err != nil || own.Target < 0 {
			return Survey{Target: -1}, err
		}
		wanted = &fingerprint.Fingerprint{Element: own.Found[own.Target].Facts}
	}
	survey := Survey{Target: -1}
	for _, v := range views {
		found := own
		if v.World != target.World {
			found = Surveyed{Target: -1}
			if err := v.Query(ctx, &found, "survey", wanted, 0); err != nil {
				return Survey{}, err
			}
		}
		survey.Add(found, v)
	}
	return survey, nil
}

// refine replaces an element's estimated role and name with those of Chrome's accessibility tree.
func (s Survey) refine(ctx context.Context, index int) {
	e := &s.Elements[index]
	role, name, err := accessible(ctx, s.Nodes[index])
	if err != nil {
		return // it has just gone, which acting on it will show
	}
	borrowed := e.Label != "" && e.Tag == "div" // from the field that it wraps
	// Chrome's role does not say that an element can be clicked or edited all the same.
	isOperable := e.Role == "clickable" || (e.Role == "textbox" && e.Tag != "input")
	if page.IsTellingRole(role) && !isOperable && !borrowed {
		e.Role = role
	}
	// Chrome gives every label of a shared id to its first bearer, and names a container by all that is in it.
	if !e.SharedID && utf8.RuneCountInString(name) <= 120 {
		e.Name = name
	}
}

// accessible asks Chrome for an element's role and name. Both are empty for one that it ignores.
func accessible(ctx context.Context, n page.Node) (role, name string, err error) {
	node, err := n.Accessible(ctx)
	if err != nil || node.Ignored {
		return "", "", err
	}
	text := func(value *accessibility.Value) (found string) {
		if value != nil {
			_ = cdp.Decode(value.Value, &found) // one that is not a string stays empty
		}
		found = strings.Join(strings.FieldsFunc(found, func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) }), "")
		// Icon fonts put private characters into names.
		return strings.Join(strings.FieldsFunc(found, func(r rune) bool {
			return r <= ' ' || r == '\u00a0' || r == '\u200b' || unicode.Is(unicode.Co, r)
		}), " ")
	}
	return text(node.Role), text(node.Name), nil
}

// Sweep scrolls the page's long lists screen by screen, and calls found after each, until that says
// yes. If it never does, the lists are put back.
func (f *Finder) Sweep(ctx context.Context, found func() bool) {
	worlds, _ := f.pages.Documents() // with none, there is nothing to scroll
	for _, w := range worlds {
		for phase, moved := "start", true; moved; phase = "next" {
			if w.Call(ctx, &moved, "sweep", phase) != nil {
				w.Tell("sweep", "abandon")
				break
			}
			if moved && found() {
				return
			}
		}
	}
}
