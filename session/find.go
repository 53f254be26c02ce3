package session

import (
	"context"

	"edgepilot/fingerprint"
	"edgepilot/session/internal/locate"
)

// ErrStaleRef is the failure of a ref whose element is no longer there.
var ErrStaleRef = locate.ErrStaleRef

// IsRef reports whether a target starts with a ref, which means nothing in another run.
func IsRef(target string) bool { return locate.IsRef(target) }

// InFrame confines a selector to one frame, given by the places of its elements. None is the top document.
func InFrame(order []int, target string) string { return locate.InFrame(order, target) }

// FrameAt returns the place of the current tab's first document whose address passes a test, for InFrame.
func (s *Session) FrameAt(ctx context.Context, test func(address string) bool) (order []int, found bool) {
	views, _ := s.pages.Views(ctx, false) // a page that cannot be read has none yet
	for _, v := range views {
		if test(v.URL()) {
			return v.Order, true
		}
	}
	return nil, false
}

// Find returns the one element of a target: a ref or a selector. Visible elements come before hidden ones.
func (s *Session) Find(ctx context.Context, target string) (Node, error) {
	node, err := s.finder.Find(ctx, target)
	return s.wrap(node), err
}

// FindAll returns the visible elements of a selector, up to 500 for each frame, and how many there are.
func (s *Session) FindAll(ctx context.Context, target string) ([]Node, int, error) {
	nodes, count, err := s.finder.FindAll(ctx, target)
	return s.wrapAll(nodes), count, err
}

// Ref returns the ref of an element.
func (s *Session) Ref(ctx context.Context, node Node) (string, error) {
	return s.finder.Ref(ctx, node.node)
}

// ContinueRefs makes the refs and call ids of an earlier session stale in this one, rather than names of other things.
func (s *Session) ContinueRefs(earlier *Session) {
	s.finder.Continue(earlier.finder)
	s.traffic.Continue(earlier.traffic)
}

// Survey is a shortlist of the page's elements, in document order, with the facts about each.
type Survey struct {
	Elements []fingerprint.Element
	Nodes    []Node
	// Target is the index of the element that the survey was made around, or -1.
	Target int
}

func (s *Session) wrapSurvey(survey locate.Survey) Survey {
	return Survey{survey.Elements, s.wrapAll(survey.Nodes), survey.Target}
}

// Redact passes every text of the survey through redact, so that no fingerprint holds a secret.
func (s Survey) Redact(redact func(string) string) {
	locate.Survey{Elements: s.Elements}.Redact(redact)
}

// Locate matches a fingerprint against the elements of every frame, whose texts first pass through
// redact. With thorough, it looks for closed shadow roots even if the element was in none.
func (s *Session) Locate(
	ctx context.Context, print fingerprint.Fingerprint, use fingerprint.Use, thorough bool, redact func(string) string,
) (Survey, fingerprint.Result, error) {
	survey, match, err := s.finder.Locate(ctx, print, use, thorough, redact)
	return s.wrapSurvey(survey), match, err
}

// SurveyAround lists an element with its look-alikes and its nearest rivals.
func (s *Session) SurveyAround(ctx context.Context, target Node) (Survey, error) {
	survey, err := s.finder.SurveyAround(ctx, target.node)
	return s.wrapSurvey(survey), err
}

// Sweep scrolls the page's long lists screen by screen, and calls found after each, until that says
// yes. If it never does, the lists are put back.
func (s *Session) Sweep(ctx context.Context, found func() bool) { s.finder.Sweep(ctx, found) }
