package session

import (
	"context"

	"edgepilot/session/internal/locate"
)

type (
	// Line is a text, control or group of a snapshot.
	Line = locate.Line
	// Control is an element of the page, as an audit sees it.
	Control = locate.Control
	// Sighting is a state that a watched part of one document went through.
	Sighting = locate.Sighting
)

// Outline returns what a person sees or can operate in the current tab, or under one element.
func (s *Session) Outline(ctx context.Context, scope Node) ([]Line, error) {
	return s.finder.Snapshot(ctx, scope.node)
}

// Snapshot is Outline as lines such as `- button "Pay" [ref=e12]`, indented by two spaces for each level.
func (s *Session) Snapshot(ctx context.Context, scope Node) (lines []string, err error) {
	outline, err := s.Outline(ctx, scope)
	for _, line := range outline {
		lines = append(lines, line.String())
	}
	return lines, err
}

// Title returns the current page's title.
func (s *Session) Title(ctx context.Context) (string, error) {
	about, err := s.pages.About(ctx)
	return about.Title, err
}

// Text returns the text that a person sees in the current tab, frames included. With styled, it has
// the case that CSS gives it.
func (s *Session) Text(ctx context.Context, styled bool) (string, error) {
	return s.pages.Text(ctx, styled)
}

// Controls lists the current tab's controls and images, up to 400 for each frame.
func (s *Session) Controls(ctx context.Context) ([]Control, error) { return s.finder.Controls(ctx) }

// Screenshot returns a PNG of the viewport, of the full page or of one element. Secret fields, and
// texts that isSecret knows, are painted over.
func (s *Session) Screenshot(ctx context.Context, of Node, fullPage bool, isSecret func(string) bool) ([]byte, error) {
	defer s.album.Hold()() // Chrome takes one picture at a time
	return s.pages.Screenshot(ctx, of.node, fullPage, isSecret)
}

// Watch tells notify of every state of an element, of a selector's elements, or with neither of the page, however
// briefly it lasts. notify runs in order with Chrome's events, so it must not wait for the page. The result ends the watch.
func (s *Session) Watch(node Node, target, attribute string, notify func(Sighting)) (stop func(), err error) {
	return s.finder.Watch(node.node, target, attribute, notify)
}

// Alerts returns up to three texts with which the current tab visibly states an error or an alert.
func (s *Session) Alerts(ctx context.Context) []string { return s.pages.Alerts(ctx) }
