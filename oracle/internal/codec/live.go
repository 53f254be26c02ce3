package codec

import (
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
)

// LiveView and Livewire draw on the server, and answer a form that they refuse as they do one that they take.

// liveViewFrame unwraps a page's event, and reads a reply that only draws as a piece of HTML.
func liveViewFrame(frame Frame) Frame {
	data := frame.Data
	frame.Channel = "" // it is new with each page
	switch {
	case strings.HasPrefix(frame.Kind, "cids_"):
		frame.Upkeep = true
	case frame.Kind == "event" && data.Get("event").Str != "":
		frame.Kind, frame.Data = data.Get("event").Str, data.Get("value")
		if data.Get("type").Str == "form" {
			frame.Data = decodeForm(Body{mediaType: "application/x-www-form-urlencoded", Content: frame.Data.Str})
		}
	case data.Get("status").Str == "ok" && value.IsEmpty(without(data.Get("response"), "diff")):
		frame.Markup = drawn(data.Get("response.diff"))
		frame.Data, frame.Format = Decode(Body{ContentType: "text/html", Content: frame.Markup})
	}
	return frame
}

// drawn is the markup of a LiveView diff. Its keys are places in a template, and say nothing.
func drawn(diff gjson.Result) string {
	var markup strings.Builder
	var draw func(part, shared gjson.Result)
	draw = func(part, shared gjson.Result) {
		markup.WriteString(part.Str)
		if part.Type != gjson.JSON {
			return
		}
		if own := part.Get("p"); own.Exists() {
			shared = own
		}
		statics := part.Get("s")
		if statics.Type == gjson.Number {
			statics = shared.Get(statics.Raw)
		}
		// A template's fixed pieces stand between its numbered ones.
		pieces := statics.Array()
		for i, piece := range pieces {
			markup.WriteString(piece.Str)
			draw(nth(i)(part), shared)
		}
		part.ForEach(func(key, rest gjson.Result) bool {
			if isDrawn := value.HasDigit(key.Str) && key.Int() < int64(len(pieces)); !isDrawn && key.Str != "s" && key.Str != "p" {
				markup.WriteByte(' ')
				draw(rest, shared)
			}
			return true
		})
	}
	draw(diff, gjson.Result{})
	return "<div>" + markup.String() + "</div>"
}

// decodeLivewire brings a failed validation out of its component's snapshot.
func decodeLivewire(body Body) gjson.Result {
	if !strings.HasPrefix(body.Content, `{"components":[`) {
		return gjson.Result{}
	}
	tree := value.Parse(body.Content)
	for _, snapshot := range tree.Get("components.#.snapshot").Array() {
		if errors := value.Parse(snapshot.Str).Get("memo.errors"); !value.IsEmpty(errors) {
			return with(tree, "errors", errors)
		}
	}
	return tree
}
