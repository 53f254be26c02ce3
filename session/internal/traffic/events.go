package traffic

import (
	"net/http"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"edgepilot/oracle/model"
)

// Chrome's events are read into our own types: cdproto's bodies decode strictly, and we need few fields.

type sentRequest struct {
	URL         string         `json:"url"`
	Method      string         `json:"method"`
	Headers     map[string]any `json:"headers"`
	HasPostData bool           `json:"hasPostData"`
	Entries     []struct {
		Bytes []byte `json:"bytes"`
	} `json:"postDataEntries"`
}

type receivedResponse struct {
	Status            int            `json:"status"`
	MimeType          string         `json:"mimeType"`
	Headers           map[string]any `json:"headers"`
	FromServiceWorker bool           `json:"fromServiceWorker"`
	// For a WebSocket's message:
	Opcode  int    `json:"opcode"`
	Payload string `json:"payloadData"`
}

// Event is any of the Network domain's.
type Event struct {
	ID         string               `json:"requestId"`
	Loader     proto.LoaderID       `json:"loaderId"`
	Frame      proto.FrameID        `json:"frameId"`
	Type       network.ResourceType `json:"type"`
	URL        string               `json:"url"`
	Request    sentRequest          `json:"request"`
	Response   receivedResponse     `json:"response"`
	Redirect   *receivedResponse    `json:"redirectResponse"`
	Headers    map[string]any       `json:"headers"`
	Length     int64                `json:"dataLength"`
	Data       string               `json:"data"` // an EventSource's text, or in Base64 a piece of a stream
	EventName  string               `json:"eventName"`
	StatusCode int                  `json:"statusCode"`
	ErrorText  string               `json:"errorText"`
	Canceled   bool                 `json:"canceled"`
	CORS       struct {
		Error string `json:"corsError"`
	} `json:"corsErrorStatus"`
	Initiator struct {
		Stack *runtime.StackTrace `json:"stack"`
	} `json:"initiator"`
}

func header(headers map[string]any, name string) string {
	for key, value := range headers {
		if text, ok := value.(string); ok && strings.EqualFold(key, name) {
			return text
		}
	}
	return ""
}

// exchange is the request so far. Its Kind is empty for one that is not kept, such as an image's.
func (r *sentRequest) exchange(resource network.ResourceType) model.Exchange {
	e := model.Exchange{At: time.Now(), Method: r.Method, URL: r.URL, RequestType: header(r.Headers, "content-type")}
	e.Accept, _, _ = strings.Cut(header(r.Headers, "accept"), ",")
	switch {
	case !strings.HasPrefix(r.URL, "http") || resource == "Preflight":
	case resource == "Document":
		e.Kind = model.Document
	case resource == "Ping" || resource == "CSPViolationReport":
		e.Kind = model.Beacon
	case resource == "EventSource":
		e.Kind = model.Stream
	case resource == "Fetch" || resource == "XHR" || (r.Method != http.MethodGet && r.Method != http.MethodOptions):
		e.Kind = model.Fetch
	}
	for _, entry := range r.Entries { // a file's entry has no bytes, which leaves its name
		e.Request = append(e.Request, entry.Bytes...)
	}
	if e.RequestType == "" && isBulk(e.Request) {
		e.RequestType = octetStream
	}
	mayBeEmpty := strings.Contains(e.RequestType, "urlencoded") // a form may have no fields
	e.RequestLost = r.HasPostData && len(e.Request) == 0 && !mayBeEmpty
	return e
}

// timerOf names the timer that a request descends from. An interval that the page's own handler
// runs through, such as a library's scheduler, is further up than a timeout that it set.
func timerOf(stack *runtime.StackTrace) model.Timer {
	timeout := model.Timeout
	for ; stack != nil; stack = stack.Parent {
		switch stack.Description {
		case "setInterval":
			return model.Interval
		case "setTimeout", "requestIdleCallback":
			return timeout
		}
		if frames := stack.CallFrames; len(frames) > 0 && frames[len(frames)-1].FunctionName == idleCallback {
			timeout = model.Idle
		}
	}
	return ""
}

// idleCallback is the function through which timers.js runs an idle timer's callback.
const idleCallback = "edgepilotIdle"
