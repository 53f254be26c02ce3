package session

import (
	"context"
	"image"

	"edgepilot/session/internal/album"
	"edgepilot/session/internal/page"
)

// Picture is a page on which a step acted.
type Picture struct {
	// Step is the step's id, or empty for the page at the end. Seq is the Mark at which it was taken.
	Step string
	Seq  int64
	// JPEG shows a viewport of Size, in which the step's element is at Mark. Pictures of one scene may share it.
	JPEG []byte
	Size image.Point
	Mark image.Rectangle
}

// KeepPictures has Photograph take pictures from now on. Unless exact, it has only those taken at Rest.
func (s *Session) KeepPictures(exact bool) {
	s.album.SetMode(map[bool]album.Mode{true: album.Exact, false: album.Thrifty}[exact])
}

// Rest says that nobody waits for the session, so that the next step's picture can be taken at no cost, until Wake.
func (s *Session) Rest() { s.album.Rest() }

// Wake waits for a picture that is being taken, and lets no other begin.
func (s *Session) Wake() { s.album.Hold()() }

// Photograph keeps a picture of the page on which a step is about to act, on an element or none, if pictures are kept.
func (s *Session) Photograph(ctx context.Context, step string, node Node) {
	s.album.Take(ctx, step, Mark(), node.node)
}

// Pictures returns those kept since a Mark. Secret fields, and texts that isSecret knows, are painted over.
func (s *Session) Pictures(since int64, isSecret func(string) bool) (pictures []Picture) {
	painted := map[*page.Shot][]byte{}
	for _, entry := range s.album.Entries() {
		if entry.Seq < since {
			continue
		}
		if painted[entry.Shot] == nil {
			painted[entry.Shot], _ = entry.Shot.JPEG(isSecret) // what cannot be painted over is left out
		}
		if data := painted[entry.Shot]; data != nil {
			pictures = append(pictures, Picture{entry.Step, entry.Seq, data, image.Pt(entry.Shot.Width, entry.Shot.Height), entry.Mark})
		}
	}
	return pictures
}
