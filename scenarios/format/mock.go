package format

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// Mock is how a route step answers in the backend's place.
type Mock struct {
	Request string `json:"request"`
	Status  int    `json:"status,omitempty"`
	Body    string `json:"body,omitempty"`
	Abort   bool   `json:"abort,omitempty"`
	DelayMS int    `json:"delayMs,omitempty"`
	Off     bool   `json:"off,omitempty"`
}

var mockedRequest = regexp.MustCompile(`^\s*(?i:(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\s+)?(?:/|https?://|\{\{)`)

func (m *Mock) validate() error {
	switch {
	case m == nil:
		return errors.New(`route needs a request such as "POST /api/pay"`)
	case !mockedRequest.MatchString(m.Request):
		return fmt.Errorf(`request %.80q is not an HTTP request such as "POST /api/pay" or "POST /graphql Pay"`, m.Request)
	case m.Status != 0 && (m.Status < http.StatusOK || m.Status > 599):
		return fmt.Errorf("status must be from 200 to 599, not %d", m.Status)
	case m.DelayMS < 0 || m.DelayMS > maxTimeoutMS:
		return fmt.Errorf("delay_ms must be from 0 to %d, not %d", maxTimeoutMS, m.DelayMS)
	case m.Abort && (m.Status != 0 || m.Body != ""):
		return errors.New("abort gives no answer, so it takes no status or body")
	case m.Off && *m != (Mock{Request: m.Request, Off: true}):
		return errors.New("off ends a route, and takes only its request")
	}
	return nil
}

// String is the request with what happens to it.
func (m *Mock) String() string {
	text := fmt.Sprint(m.Request, " answers ", cmp.Or(m.Status, http.StatusOK))
	switch {
	case m.Off:
		return m.Request + " off"
	case m.Abort:
		text = m.Request + " fails"
	}
	if m.DelayMS > 0 {
		text += fmt.Sprintf(" after %d ms", m.DelayMS)
	}
	return text
}

// ContentTypeOf is the type with which a mock's body is sent.
func ContentTypeOf(body string) string {
	switch {
	case json.Valid([]byte(body)):
		return "application/json"
	case strings.HasPrefix(strings.TrimSpace(body), "<"):
		return "text/html; charset=utf-8"
	}
	return "text/plain; charset=utf-8"
}
