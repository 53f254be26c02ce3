package session

import (
	"context"

	"edgepilot/fingerprint"
	"edgepilot/session/internal/page"
)

// What a detour can go by. scripts/ways.js gathers it.

// Moment names a point in time at which NoteShown took stock.
type Moment string

// NoteShown takes stock of the controls that can be used now, or with all of everything shown. It does not wait for the page.
func (s *Session) NoteShown(moment Moment, all bool) {
	worlds, _ := s.pages.Documents() // where there is none, everything will be new
	for _, world := range worlds {
		world.Tell("noteShown", moment, all)
	}
}

// IsNew reports whether an element has come up since a moment.
func (n Node) IsNew(ctx context.Context, since Moment) (isNew bool) {
	return n.node.World.Call(ctx, &isNew, "isNew", n.node.ID, since) == nil && isNew
}

// IsIn reports whether any of these elements holds this one, or the frame that it is in.
func (n Node) IsIn(ctx context.Context, outer []Node) (isIn bool) {
	ids := idsIn(n.node.World, outer)
	if len(ids) > 0 && n.node.World.Call(ctx, &isIn, "isIn", n.node.ID, ids) == nil && isIn {
		return true
	}
	if len(outer) == 0 || n.node.World.IsTop() {
		return false
	}
	frame, err := n.node.World.Owner(ctx)
	return err == nil && n.session.wrap(frame).IsIn(ctx, outer)
}

func idsIn(world *page.World, nodes []Node) []int {
	ids := []int{}
	for _, n := range nodes {
		if n.node.World == world {
			ids = append(ids, n.node.ID)
		}
	}
	return ids
}

// NoteWords takes stock of what the elements that can be used now say, whichever nodes they are. It does not wait for the page.
func (s *Session) NoteWords(moment Moment) {
	worlds, _ := s.pages.Documents() // where there is none, everything will be new
	for _, world := range worlds {
		world.Tell("noteWords", moment)
	}
}

// CameSince reports whether nothing like an element was there at a moment of NoteWords, and whether its document was.
func (n Node) CameSince(ctx context.Context, since Moment) (came, sameDocument bool) {
	var found struct{ Came, SameDocument bool }
	err := n.node.World.Call(ctx, &found, "cameSince", n.node.ID, since)
	return err == nil && found.Came, found.SameDocument
}

// AnyNew reports whether anything has come up in an element's document since a moment at which all was noted.
func (n Node) AnyNew(ctx context.Context, since Moment) (found bool) {
	return n.node.World.Call(ctx, &found, "anyNew", since) == nil && found
}

// Way is a control that a detour may press.
type Way struct {
	fingerprint.Way
	Node, Row Node
	// Back is the tab that is selected now, where this is another.
	Back Node
}

type surveyedWay struct {
	fingerprint.Way
	Node, Row, Back int
}

func (s *Session) wrapWays(found []surveyedWay, world *page.World) (ways []Way) {
	for _, w := range found {
		way := Way{Way: w.Way, Node: s.wrap(page.Node{World: world, ID: w.Node}), Row: s.wrap(page.Node{World: world, ID: w.Row})}
		if w.Back != 0 {
			way.Back = s.wrap(page.Node{World: world, ID: w.Back})
		}
		ways = append(ways, way)
	}
	return ways
}

// Openers lists the controls that say that they only reveal something; with a moment, those that are new since.
// words are those of what is sought.
func (s *Session) Openers(ctx context.Context, words string, since Moment) (ways []Way) {
	views, _ := s.pages.Views(ctx, false) // a page that cannot be read has none
	for _, v := range views {
		var found []surveyedWay
		if v.Visible && v.Call(ctx, &found, "openers", words, since) == nil {
			ways = append(ways, s.wrapWays(found, v.World)...)
		}
	}
	return ways
}

// Panel is a part of the page that has come up: a dialog, a banner or a review.
type Panel struct {
	Text   string
	Alerts []string
	// Floats is set for a layer over the page.
	Floats bool
	// Used is set where the flow has acted in it.
	Used bool
	Ways []Way `json:"-"`
	Node Node  `json:"-"`
}

func (s *Session) panel(ctx context.Context, world *page.World, name string, args ...any) (Panel, bool) {
	var found *struct {
		Panel
		Controls []surveyedWay
		Scope    int
	}
	if world.Call(ctx, &found, name, args...) != nil || found == nil {
		return Panel{}, false
	}
	found.Ways, found.Node = s.wrapWays(found.Controls, world), s.wrap(page.Node{World: world, ID: found.Scope})
	return found.Panel, true
}

// Cover describes the layer that an element is part of. used are the covered element, and others that the flow has acted on.
func (s *Session) Cover(ctx context.Context, by Node, used ...Node) (Panel, bool) {
	return s.panel(ctx, by.node.World, "cover", by.node.ID, idsIn(by.node.World, used))
}

// NewPanel describes the controls that have come up since a moment, with what they stand in.
func (s *Session) NewPanel(ctx context.Context, since Moment) (Panel, bool) {
	views, _ := s.pages.Views(ctx, false) // a page that cannot be read has none
	for _, v := range views {
		if panel, found := s.panel(ctx, v.World, "newPanel", since); found && v.Visible {
			return panel, true
		}
	}
	return Panel{}, false
}
