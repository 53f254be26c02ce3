package page

import (
	"bytes"
	"cmp"
	"context"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"edgepilot/session/internal/wait"
)

// maxPictureHeight keeps a full page within what Chrome can paint and a model can take.
const maxPictureHeight = 8000

type rect struct{ X, Y, W, H float64 }

// onTab maps a rectangle of a document to the tab's viewport.
func (w *World) onTab(ctx context.Context) (func(rect) image.Rectangle, error) {
	place, size := Quad{across: Point{X: 1}, down: Point{Y: 1}}, About{}
	if !w.IsTop() {
		layers, err := w.Layers(ctx)
		if err == nil {
			err = w.Call(ctx, &size, "about")
		}
		if err != nil {
			return nil, err
		}
		place = layers[len(layers)-1].Quad
	}
	return func(r rect) image.Rectangle {
		from := place.At(r.X/max(size.Width, 1), r.Y/max(size.Height, 1))
		to := place.At((r.X+r.W)/max(size.Width, 1), (r.Y+r.H)/max(size.Height, 1))
		return image.Rect(int(math.Floor(from.X)), int(math.Floor(from.Y)), int(math.Ceil(to.X)), int(math.Ceil(to.Y)))
	}, nil
}

// Place returns where an element is in the tab's viewport. With show, it is scrolled into view first.
func (n Node) Place(ctx context.Context, show bool) (image.Rectangle, error) {
	var box rect
	if err := n.World.Call(ctx, &box, "place", n.ID, show); err != nil {
		return image.Rectangle{}, err
	}
	onTab, err := n.World.onTab(ctx)
	if err != nil {
		return image.Rectangle{}, err
	}
	return onTab(box), nil
}

// Screenshot returns a PNG of the viewport, of the full page or of one element. Secret fields, and
// texts that isSecret knows, are painted over.
func (c *Context) Screenshot(ctx context.Context, of Node, fullPage bool, isSecret func(string) bool) ([]byte, error) {
	views, err := c.Views(ctx, true)
	if err != nil {
		return nil, err
	}
	area, err := pictureArea(ctx, views[0].World, of, fullPage)
	if err != nil {
		return nil, err
	}
	viewport, err := c.About(ctx)
	if err != nil {
		return nil, err
	}
	texts, err := placedTexts(ctx, views, false)
	if err != nil {
		return nil, err
	}
	params := page.CaptureScreenshotParams{OptimizeForSpeed: new(true)}
	scale := c.deviceScale()
	if scale > 1 && area.Empty() {
		area = image.Rect(0, 0, int(viewport.Width), int(viewport.Height))
	}
	if !area.Empty() {
		params.Clip = &page.Viewport{
			X: float64(area.Min.X) + viewport.ScrollX, Y: float64(area.Min.Y) + viewport.ScrollY,
			Width: float64(area.Dx()), Height: float64(min(area.Dy(), maxPictureHeight)), Scale: 1 / scale, // one pixel for each of CSS
		}
		params.CaptureBeyondViewport = new(!area.In(image.Rect(0, 0, int(viewport.Width), int(viewport.Height))))
	}
	shot, err := Ask(ctx, views[0].World, page.CaptureScreenshot, params)
	masks := secretPlaces(texts, isSecret)
	if err != nil || len(masks) == 0 {
		return shot.Data, err
	}
	picture, err := png.Decode(bytes.NewReader(shot.Data))
	if err != nil {
		return nil, err
	}
	// A phone shows a wide page smaller than it is.
	shrunk := float64(picture.Bounds().Dx()) / cmp.Or(float64(area.Dx()), viewport.Width)
	var out bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, paintOver(picture, masks, area.Min, shrunk))
	return out.Bytes(), err
}

func (c *Context) deviceScale() float64 {
	defer c.lock()()
	return max(c.setting.Device.Scale, 1)
}

// pictureArea is the part of the page to take, relative to the viewport; or empty for the viewport itself.
func pictureArea(ctx context.Context, top *World, of Node, fullPage bool) (image.Rectangle, error) {
	if of.World != nil {
		area, err := of.Place(ctx, true)
		if err == nil && area.Empty() {
			err = &wait.NotReady{Reason: "it is not visible", Kind: wait.Hidden}
		}
		return area, err
	}
	if !fullPage {
		return image.Rectangle{}, nil
	}
	metrics, err := Ask(ctx, top, page.GetLayoutMetrics, proto.Empty{})
	if err != nil {
		return image.Rectangle{}, err
	}
	scrolled := image.Pt(int(metrics.CSSLayoutViewport.PageX), int(metrics.CSSLayoutViewport.PageY))
	return image.Rect(0, 0, int(metrics.CSSContentSize.Width), int(metrics.CSSContentSize.Height)).Sub(scrolled), nil
}

// placedText is a text or a field's value, and where it is in the tab's viewport.
type placedText struct {
	text     string
	isSecret bool // by the kind of its field
	place    image.Rectangle
}

// placedTexts asks the page for all its texts, rather than tell a page's process the secrets.
func placedTexts(ctx context.Context, views []View, inView bool) (placed []placedText, err error) {
	for _, v := range views {
		if !v.Visible {
			continue
		}
		var texts []struct {
			rect
			Text   string
			Secret bool
		}
		if err := v.Call(ctx, &texts, "placedTexts", inView); err != nil {
			return nil, err
		}
		onTab, err := v.onTab(ctx)
		if err != nil {
			return nil, err
		}
		for _, text := range texts {
			placed = append(placed, placedText{text.Text, text.Secret, onTab(text.rect)})
		}
	}
	return placed, nil
}

func secretPlaces(texts []placedText, isSecret func(string) bool) (places []image.Rectangle) {
	for _, placed := range texts {
		if placed.isSecret || isSecret(placed.text) {
			places = append(places, placed.place)
		}
	}
	return places
}

// paintOver returns a picture with places of the page painted over. It shows the page from origin on, enlarged by scale.
func paintOver(shot image.Image, places []image.Rectangle, origin image.Point, scale float64) image.Image {
	picture := image.NewRGBA(shot.Bounds())
	draw.Draw(picture, picture.Bounds(), shot, image.Point{}, draw.Src)
	for _, place := range places {
		at := place.Sub(origin)
		scaled := func(pixels int, round func(float64) float64) int { return int(round(float64(pixels) * scale)) }
		at = image.Rect(scaled(at.Min.X, math.Floor), scaled(at.Min.Y, math.Floor),
			scaled(at.Max.X, math.Ceil), scaled(at.Max.Y, math.Ceil))
		draw.Draw(picture, at, image.NewUniform(color.Gray{Y: 60}), image.Point{}, draw.Src)
	}
	return picture
}
