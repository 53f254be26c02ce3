package codec

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"edgepilot/oracle/internal/value"
)

// The paths of a stream's tree. How many events it had, and their words, are no part of it.
const (
	EventKinds = "kinds"
	// EventEnd is the kind of its last event, once it has ended.
	EventEnd = "end"
	// EventLast is the last event that is an object.
	EventLast = "last"
)

const (
	maxEvent = 1 << 20
	maxKinds = 12
)

// Event is one event of a stream, or one message that came over a socket.
type Event struct {
	Kind string
	Data gjson.Result
}

// Fails reports whether it states a failure.
func (e Event) Fails() bool {
	path, _ := value.FailureIn(e.Data, value.OwnDepth)
	return path != "" || value.TellsFailure(e.Kind)
}

// EventsOf reads an event stream, or one JSON value a line. Of any other body it gives nil.
func EventsOf(body Body) []Event {
	if strings.HasPrefix(body.ContentType, "text/event-stream") {
		events := []Event{}
		for event, err := range sse.Read(strings.NewReader(body.Content), &sse.ReadConfig{MaxEventSize: maxEvent}) {
			if err == nil && event.Type+event.Data != "" {
				events = append(events, eventOf(event.Type, event.Data))
			}
		}
		return events
	}
	declared := slices.ContainsFunc([]string{"ndjson", "jsonl", "json-seq", "stream+json"}, func(kind string) bool {
		return strings.Contains(body.ContentType, kind)
	})
	first, rest, _ := strings.Cut(body.Content, "\n")
	if !declared && !(strings.HasPrefix(rest, "{") && value.Parse(first).IsObject()) {
		return nil
	}
	events := []Event{}
	for line := range strings.Lines(body.Content) {
		line = strings.Trim(line, "\x1e \r\n")
		if line != "" { // one that is no JSON, such as a traceback, is of the kind text
			events = append(events, eventOf("", line))
		}
	}
	return events
}

func eventOf(name, text string) Event {
	if name == "message" { // the default
		name = ""
	}
	data := value.Parse(text)
	if isEndMark := text == "["+strings.ToUpper(value.Slug(value.Head(text)))+"]" && !data.Exists(); isEndMark {
		name = cmp.Or(name, text)
	}
	if !data.IsObject() {
		return Event{cmp.Or(name, "text"), value.Of(text)}
	}
	name = cmp.Or(name, kindOf(data))
	if name == "" && data.Get("done").Type == gjson.True {
		name = "done"
	}
	return Event{cmp.Or(name, "data"), data}
}

var kindForm = regexp.MustCompile(`^[A-Za-z_/][\w./:-]{0,60}$`)

// kindOf is the type that an object gives itself.
func kindOf(object gjson.Result) string {
	for _, key := range value.KindKeys {
		if kind := object.Get(key).Str; kindForm.MatchString(kind) && !value.LooksRandom(kind) {
			return kind
		}
	}
	return ""
}

func decodeEvents(body Body) gjson.Result {
	events := EventsOf(body)
	if events == nil {
		return gjson.Result{}
	}
	return Summary(events, !body.Open)
}

// Summary is the tree of a run of events.
func Summary(events []Event, ended bool) gjson.Result {
	kinds, tree := []string{}, map[string]any{}
	for _, event := range events {
		if value.Chatter.MatchString(event.Kind) && !event.Fails() {
			continue
		}
		if !slices.Contains(kinds, event.Kind) && len(kinds) < maxKinds {
			kinds = append(kinds, event.Kind)
		}
		if event.Data.IsObject() {
			tree[EventLast] = json.RawMessage(event.Data.Raw)
		}
		if tree["error"] == nil && event.Fails() {
			tree["error"] = event.Kind + " " + value.Brief(event.Data)
		}
		if ended {
			tree[EventEnd] = event.Kind
		}
	}
	tree[EventKinds] = kinds
	return value.Of(tree)
}
