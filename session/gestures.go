package session

import (
	"context"
	"time"

	"edgepilot/session/internal/capture"
)

// Gesture is something that a person did.
type Gesture struct {
	Seq int64
	At  time.Time
	Tab *Tab
	// Action is click, fill, press, hover, scroll, upload, dialog, navigate, new or close; or it amends
	// the gesture before: double, drag, refill, consumed, cancel, retract, unmove; or it is lost, and Value says what was.
	Action string
	// Survey was taken around the element before the page could react. Its Target is -1 without one.
	Survey Survey
	Value  string
	Values []string
	Keys   bool
	Secret string
	Key    string
	Accept bool
	DX, DY int
	Paths  []string
	Press
	// Focuses is the text field that a click only put the caret into, or that a refill is of.
	Focuses Node
}

// Capture starts following a person's gestures in all the session's tabs.
func (s *Session) Capture(ctx context.Context) { s.person.Start(ctx) }

// Gestures waits a moment for new gestures, and returns them.
func (s *Session) Gestures(ctx context.Context) []*Gesture {
	return s.wrapGestures(s.person.Gestures(ctx))
}

// EndCapture takes every listener out of the pages, and returns the last gestures.
func (s *Session) EndCapture(ctx context.Context) []*Gesture {
	return s.wrapGestures(s.person.Stop(ctx))
}

func (s *Session) wrapGestures(captured []*capture.Gesture) (gestures []*Gesture) {
	for _, g := range captured {
		gestures = append(gestures, &Gesture{
			Seq: g.Seq, At: g.At, Tab: g.Tab, Action: g.Action, Survey: s.wrapSurvey(g.Survey), Focuses: s.wrap(g.Focuses),
			Value: g.Value, Values: g.Values, Keys: g.Keys, Secret: g.Secret, Key: g.Key, Accept: g.Accept,
			DX: g.DX, DY: g.DY, Paths: g.Paths, Press: g.Press,
		})
	}
	return gestures
}
