package codec

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
)

// Frame is one message of a socket, without its protocol's wrapping.
type Frame struct {
	Event
	Format Format
	// Ref ties a reply to its message, where the protocol has that.
	Ref string
	// Channel is the topic or namespace that it is addressed to, and Markup what it has for the page to draw.
	Channel, Markup string
	// Reads is set for a message that only asks, or listens.
	Reads bool
	// Upkeep is set for one that only the protocol needs.
	Upkeep bool
}

// protocols are tried in order on each record of a text message.
var protocols = []func(text string, tree gjson.Result) (Frame, bool){phoenixFrame, signalRFrame, graphQLFrame, objectFrame}

// IsEngineIO reports whether an address is that of Socket.IO's transport, and whether that polls.
func IsEngineIO(query url.Values) (is, polls bool) {
	return query.Has("EIO"), query.Has("EIO") && query.Get("transport") == "polling"
}

// Frames reads a socket's message, or a poll's payload, which may hold several.
func Frames(content string, binary, engineIO bool) (frames []Frame) {
	if binary && !value.Parse(content).IsObject() {
		tree, format := Decode(Body{ContentType: "application/octet-stream", Content: content})
		return []Frame{{Event: Event{"binary", tree}, Format: format, Upkeep: isPackedUpkeep(content)}}
	}
	if engineIO {
		content = withoutLengths(content)
	}
	for record := range strings.SplitSeq(strings.TrimSuffix(content, "\x1e"), "\x1e") {
		switch {
		case !engineIO:
			frames = append(frames, frameOf(record))
		case strings.HasPrefix(record, "b"): // an attachment in a poll. Engine.IO 3 has a digit before it
			attachment, _ := base64.StdEncoding.DecodeString(record[1+(len(record)-1)%4:])
			frames = append(frames, Frames(string(attachment), true, engineIO)...)
		default:
			frames = append(frames, socketIOFrame(record))
		}
	}
	return frames
}

// isPackedUpkeep knows SignalR's ping and acknowledgement in MessagePack: a length, and a list that starts with the type.
func isPackedUpkeep(content string) bool {
	return content == "\x02\x91\x06" || (len(content) > 3 && int(content[0]) == len(content)-1 && content[1:3] == "\x92\x08")
}

// withoutLengths rewrites a payload of Engine.IO 3, where each packet follows its length in UTF-16 units, as one of version 4.
func withoutLengths(payload string) string {
	var packets []string
	for rest := payload; rest != ""; {
		digits, after, _ := strings.Cut(rest, ":")
		length, err := strconv.Atoi(digits)
		if err != nil || length <= 0 {
			return payload
		}
		end := strings.IndexFunc(after+" ", func(r rune) bool {
			isPast := length <= 0
			length -= max(utf16.RuneLen(r), 1)
			return isPast
		})
		if end < 0 {
			return payload
		}
		packets, rest = append(packets, after[:end]), after[end:]
	}
	return strings.Join(packets, "\x1e")
}

func frameOf(text string) Frame {
	tree, format := Decode(Body{Content: text})
	for _, read := range protocols {
		if frame, ok := read(text, tree); ok {
			return frame
		}
	}
	upkeep := len(text) < 2 || (len(text) == 2 && value.HasDigit(text)) || (len(text) < 16 && value.Chatter.MatchString(text))
	return Frame{Event: Event{"message", tree}, Format: format, Upkeep: upkeep}
}

// Ack is the kind of Socket.IO's reply.
const Ack = "ack"

var socketIOPacket = regexp.MustCompile(`^4([2356])(?:\d+-)?(/[^,]*,)?(\d*)\[`)

func socketIOFrame(text string) Frame {
	start := socketIOPacket.FindStringSubmatch(value.Head(text))
	if refusal, refuses := strings.CutPrefix(text, "44"); refuses {
		return Frame{Event: Event{"connect_error", value.Of(map[string]string{"error": refusal})}}
	} else if start == nil {
		return Frame{Upkeep: true}
	}
	arguments := value.Parse(text[len(start[0])-1:]).Array()
	frame := Frame{Event: Event{Kind: Ack}, Channel: strings.TrimSuffix(start[2], ",")}
	if start[3] != "" {
		frame.Ref = start[2] + start[3]
	}
	if isEvent := start[1] == "2" || start[1] == "5"; isEvent && len(arguments) > 0 {
		frame.Kind, arguments = arguments[0].String(), arguments[1:]
	}
	frame.Data = argumentsOf(arguments)
	if frame.Kind == Ack && len(arguments) > 0 && value.TellsFailure(arguments[0].Str) {
		frame.Data = value.Under("error", arguments[0]) // Node's callbacks take the error first
	}
	return frame
}

// argumentsOf is a call's one argument, or else all of them by number.
func argumentsOf(arguments []gjson.Result) gjson.Result {
	if len(arguments) == 1 && arguments[0].IsObject() {
		return arguments[0]
	}
	named := map[string]json.RawMessage{}
	for i, argument := range arguments[:min(len(arguments), 9)] {
		named["arg"+string(rune('1'+i))] = json.RawMessage(argument.Raw)
	}
	return value.Of(named)
}

// phoenixFrame reads [join_ref, ref, topic, event, payload], or the first version's object of them.
func phoenixFrame(_ string, tree gjson.Result) (Frame, bool) {
	items := tree.Array()
	if tree.IsObject() && tree.Get("ref").Exists() {
		items = []gjson.Result{{}, tree.Get("ref"), tree.Get("topic"), tree.Get("event"), tree.Get("payload")}
	}
	if len(items) != 5 || items[2].Type != gjson.String || items[3].Type != gjson.String || !items[4].IsObject() {
		return Frame{}, false
	}
	frame := Frame{Event: Event{items[3].Str, items[4]}, Ref: items[1].String(), Channel: items[2].Str}
	frame.Upkeep = frame.Channel == "phoenix" || frame.Kind == "phx_join" || frame.Kind == "phx_leave"
	if strings.HasPrefix(frame.Channel, "lv:") {
		return liveViewFrame(frame), true
	}
	return frame, true
}

func signalRFrame(text string, tree gjson.Result) (Frame, bool) {
	const invocation, item, completion, streaming = 1, 2, 3, 4
	kind := tree.Get("type")
	isSequence := (kind.Raw == "8" || kind.Raw == "9") && tree.Get("sequenceId").Exists()
	if text == "{}" || tree.Get("protocol").Str == "json" || (kind.Raw == "6" && len(text) < 16) || isSequence {
		return Frame{Upkeep: true}, true
	}
	if kind.Type != gjson.Number || !(tree.Get("target").Exists() || tree.Get("invocationId").Exists()) {
		return Frame{}, false
	}
	frame := Frame{Ref: tree.Get("invocationId").String()}
	switch kind.Int() {
	case invocation, streaming:
		frame.Event = Event{tree.Get("target").Str, argumentsOf(tree.Get("arguments").Array())}
	case item, completion:
		frame.Event = Event{"completion", without(tree, "type", "invocationId")}
	default:
		frame.Upkeep = true
	}
	return frame, true
}

func graphQLFrame(_ string, tree gjson.Result) (Frame, bool) {
	kind, payload := tree.Get("type").Str, tree.Get("payload")
	frame := Frame{Ref: tree.Get("id").String()}
	onlyEnvelope := value.IsEmpty(without(tree, "id", "type", "payload"))
	switch part := rpcPart(payload); {
	case !onlyEnvelope:
		return Frame{}, false
	case (kind == "subscribe" || kind == "start") && part.Name != "":
		frame.Event, frame.Reads = Event{part.Name, part.Body}, part.Reads
	case (kind == "next" || kind == "data") && (payload.Get("data").Exists() || payload.Get("errors").Exists()):
		frame.Event = Event{kind, payload}
	case strings.HasPrefix(kind, "connection_") || kind == "ka" || (kind == "complete" && !payload.Exists()),
		kind == "stop" && !payload.Exists() && value.IsNumber(tree.Get("id").Str): // the older protocol counts in texts
		frame.Upkeep = true
	default:
		return Frame{}, false
	}
	return frame, true
}

// objectFrame reads JSON that names its own type, and may number itself for a reply to refer to.
func objectFrame(_ string, tree gjson.Result) (Frame, bool) {
	if !tree.IsObject() {
		return Frame{}, false
	}
	frame := Frame{Event: Event{cmp.Or(kindOf(tree), "message"), tree}}
	if action := value.Embedded(tree.Get("data")).Get("action").Str; tree.Get("identifier").Exists() && kindForm.MatchString(action) {
		frame.Kind = action // ActionCable's command is always "message"
	}
	for _, key := range value.ReferenceKeys {
		if ref := tree.Get(key); frame.Ref == "" && (ref.Type == gjson.String || ref.Type == gjson.Number) {
			frame.Ref = value.Text(ref)
			if key != "id" || tree.Get("jsonrpc").Exists() { // a plain id may be a record's
				frame.Data = without(tree, key)
			}
		}
	}
	return frame, true
}

func without(object gjson.Result, keys ...string) gjson.Result {
	var kept []string
	object.ForEach(func(key, field gjson.Result) bool {
		if object.IsObject() && !slices.Contains(keys, key.Str) {
			kept = append(kept, key.Raw+":"+field.Raw)
		}
		return true
	})
	return gjson.Parse("{" + strings.Join(kept, ",") + "}")
}

// with is an object that has one more field.
func with(object gjson.Result, key string, field gjson.Result) gjson.Result {
	return gjson.Get("["+without(object).Raw+","+value.Under(key, field).Raw+"]", "@join")
}

// Addressed is what a message says, with the channel that it says it to.
func (f Frame) Addressed() gjson.Result {
	if f.Channel == "" {
		return f.Data
	}
	return with(f.Data, "_channel", value.Of(f.Channel))
}
