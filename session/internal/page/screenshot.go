package page

import (
	"bytes"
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
	layers, err := w.Layers(ctx)
	var size About
	if err == nil {
		err = w.Call(ctx, &size, "about")
	}
	if err != nil {
		return nil, err
	}
	place := layers[len(layers)-1].Quad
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
	masks, err := secretPlaces(ctx, views, isSecret)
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
	if err != nil || len(masks) == 0 {
		return shot.Data, err
	}
	return paintOver(shot.Data, masks, area.Min)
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

// secretPlaces asks the page for all its texts, rather than tell a page's process the secrets.
func secretPlaces(ctx context.Context, views []View, isSecret func(string) bool) ([]image.Rectangle, error) {
	var places []image.Rectangle
	for _, v := range views {
		if !v.Visible {
			continue
		}
		var texts []struct {
			rect
			Text   string
			Secret bool
		}
		if err := v.Call(ctx, &texts, "placedTexts"); err != nil {
			return nil, err
		}
		onTab, err := v.onTab(ctx)
		if err != nil {
			return nil, err
		}
		for _, text := range texts {
			if text.Secret || isSecret(text.Text) {
				places = append(places, onTab(text.rect))
			}
		}
	}
	return places, nil
}

func paintOver(data []byte, masks []image.Rectangle, origin image.Point) ([]byte, error) {
	shot, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	picture := image.NewRGBA(shot.Bounds())
	draw.Draw(picture, picture.Bounds(), shot, image.Point{}, draw.Src)
	for _, mask := range masks {
		draw.Draw(picture, mask.Sub(origin), image.NewUniform(color.Gray{Y: 60}), image.Point{}, draw.Src)
	}
	var out bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture)
	return out.Bytes(), err
}
