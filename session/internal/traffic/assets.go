package traffic

import (
	"fmt"
	"net/http"
	"slices"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
)

const maxFailedAssets = 200

var assetKinds = map[network.ResourceType]string{"Script": "script", "Stylesheet": "style", "Image": "image"}

// Asset is a script, style or image that a document asked for.
type Asset struct {
	Kind, URL, Failure string

	frame  proto.FrameID
	loader proto.LoaderID
}

func (l *Log) assetSent(e *Event) {
	defer l.lock()()
	if _, redirected := l.assets[e.ID]; !redirected && assetKinds[e.Type] != "" && e.Loader != "" {
		l.assets[e.ID] = Asset{Kind: assetKinds[e.Type], URL: e.Request.URL, frame: e.Frame, loader: e.Loader}
	}
}

// assetEnded takes an answer or a failure. A later attempt replaces an earlier one.
func (l *Log) assetEnded(e *Event) {
	defer l.lock()()
	asset, known := l.assets[e.ID]
	delete(l.assets, e.ID)
	if !known {
		return
	}
	switch {
	case e.Response.Status >= http.StatusBadRequest:
		asset.Failure = fmt.Sprint("status ", e.Response.Status)
	case e.Response.MimeType == "text/html" && asset.Kind != "script": // a script may come as that, and throws if it is a page
		asset.Failure = "a page of HTML"
	case !e.Canceled && e.ErrorText != "net::ERR_BLOCKED_BY_CLIENT":
		asset.Failure = e.ErrorText
	}
	l.failed = slices.DeleteFunc(l.failed, func(a Asset) bool { return a.URL == asset.URL })
	if asset.Failure != "" && len(l.failed) < maxFailedAssets {
		l.failed = append(l.failed, asset)
	}
}

// FailedAssets lists those whose document has not been left.
func (l *Log) FailedAssets() []Asset {
	defer l.lock()()
	return slices.Clone(l.failed)
}
