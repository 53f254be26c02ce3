package page

import (
	"bytes"
	"context"
	"image"
	"image/jpeg"
	"slices"

	"github.com/chromedp/cdproto/page"
)

const shotQuality = 60

// Stamp tells whether a page may look otherwise than it did.
type Stamp struct {
	World                       *World `json:"-"`
	Additions, Changes, Scrolls int
	ScrollX, ScrollY            float64
	Width, Height               int // of the viewport
}

// SameScene reports whether the two have the same elements in the same places, whatever their states and values.
func (s Stamp) SameScene(other Stamp) bool {
	s.Changes = other.Changes
	return s == other
}

// Stamp asks the current tab's page.
func (c *Context) Stamp(ctx context.Context) (stamp Stamp, err error) {
	worlds, err := c.Documents()
	if err != nil {
		return Stamp{}, err
	}
	err = worlds[0].Call(ctx, &stamp, "stamp")
	stamp.World = worlds[0]
	return stamp, err
}

// Shot is a picture of the viewport. Which of its texts are secret may become known only later.
type Shot struct {
	Stamp
	data  []byte
	texts []placedText
}

// Shoot takes a picture of the current tab.
func (c *Context) Shoot(ctx context.Context) (*Shot, error) {
	views, err := c.Views(ctx, true)
	if err != nil {
		return nil, err
	}
	shot, top := &Shot{}, views[0].World
	shot.texts, err = placedTexts(ctx, views, true)
	if err != nil {
		return nil, err
	}
	params := page.CaptureScreenshotParams{Format: "jpeg", Quality: new(int64(shotQuality)), OptimizeForSpeed: new(true)}
	taken, err := Ask(ctx, top, page.CaptureScreenshot, params)
	if err != nil {
		return nil, err
	}
	after, err := placedTexts(ctx, views, true) // a secret may have come or moved meanwhile
	if err != nil {
		return nil, err
	}
	if !slices.Equal(after, shot.texts) {
		shot.texts = append(shot.texts, after...)
	}
	shot.data = taken.Data
	shot.Stamp, err = c.Stamp(ctx)
	return shot, err
}

// JPEG is the picture with secret fields, and the texts that isSecret knows, painted over.
func (s *Shot) JPEG(isSecret func(string) bool) ([]byte, error) {
	masks := secretPlaces(s.texts, isSecret)
	if len(masks) == 0 {
		return s.data, nil
	}
	picture, err := jpeg.Decode(bytes.NewReader(s.data))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	scale := float64(picture.Bounds().Dx()) / float64(max(s.Width, 1))
	err = jpeg.Encode(&out, paintOver(picture, masks, image.Point{}, scale), &jpeg.Options{Quality: shotQuality})
	return out.Bytes(), err
}
