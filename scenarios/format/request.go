package format

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Send is what a request step sends, and wants back.
type Send struct {
	// Request is a method and an address.
	Request string             `json:"request"`
	Body    string             `json:"body,omitempty"`
	Headers map[string]*string `json:"headers,omitempty"`
	// Status is 0 where any success will do.
	Status int    `json:"status,omitempty"`
	Path   string `json:"path,omitempty"`
	As     string `json:"as,omitempty"`
	// Cleanup has it sent after a failure too.
	Cleanup bool `json:"cleanup,omitempty"`
}

var sentRequest = regexp.MustCompile(`^\s*(?:([A-Za-z]+)\s+)?((?:/|https?://|\{\{).*?)\s*$`)

// Parts returns the method and the address.
func (s *Send) Parts() (method, address string) {
	parts := sentRequest.FindStringSubmatch(s.Request)
	switch {
	case parts == nil:
		return "", ""
	case parts[1] == "":
		return "GET", parts[2]
	}
	return strings.ToUpper(parts[1]), parts[2]
}

const formType = "application/x-www-form-urlencoded"

var formBody = regexp.MustCompile(`^[^\s=&<{"]+=[^\n]*$`)

// Encoding returns the body's media type, whether it is sent as a form, and whether it is written as JSON. Both can hold.
func (s *Send) Encoding() (mediaType string, isForm, isJSON bool) {
	mediaType = s.mediaType()
	return mediaType, strings.HasPrefix(mediaType, formType), strings.HasPrefix(s.Body, `{"`) || strings.Contains(mediaType, "json")
}

// mediaType is the one in the headers, or else that of the body's form.
func (s *Send) mediaType() string {
	for name, value := range s.Headers {
		if strings.EqualFold(name, "content-type") {
			return *value
		}
	}
	switch body := strings.TrimSpace(s.Body); {
	case strings.HasPrefix(body, "[") || (strings.HasPrefix(body, "{") && !strings.HasPrefix(body, "{{")):
		return "application/json"
	case formBody.MatchString(body):
		return formType
	}
	return "text/plain; charset=utf-8"
}

func (s *Send) validate() error {
	if s == nil {
		return errors.New(`request needs a request such as "POST /api/orders"`)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		if slices.Contains([]string{"cookie", "origin", "referer"}, strings.ToLower(name)) {
			return fmt.Errorf("the browser sets the header %s itself: to send as somebody else, or as nobody, use user", name)
		} else if s.Headers[name] == nil {
			return fmt.Errorf("the header %s has no value", name)
		} else if err := CheckHeader(name, *s.Headers[name]); err != nil {
			return err
		}
	}
	switch method, _ := s.Parts(); {
	case method == "":
		return fmt.Errorf(`request %.80q is not an HTTP request such as "POST /api/orders"`, s.Request)
	case s.Body != "" && (method == "GET" || method == "HEAD"):
		return fmt.Errorf("a %s has no body", method)
	case s.Status != 0 && (s.Status < 200 || s.Status > 599):
		return fmt.Errorf("status must be from 200 to 599, not %d", s.Status)
	}
	return checkVariable(s.As)
}

func (s *Send) describe() []string {
	method, address := s.Parts()
	words := []string{"request", method, originPrefix.ReplaceAllString(address, "/")}
	if s.Body != "" {
		words = append(words, "with", cut(strings.Join(strings.Fields(s.Body), " ")))
	}
	if s.Status != 0 {
		words = append(words, fmt.Sprint("answers ", s.Status))
	}
	words = append(words, prefixed("gives ", s.Path), prefixed("as ", s.As))
	if s.Cleanup {
		words = append(words, "(also after a failure)")
	}
	return words
}

// IsCleanup reports whether the step is a request that is sent after a failure too.
func (s *Step) IsCleanup() bool { return s.Send != nil && s.Send.Cleanup }

// CleanupFrom is the index from which a scenario only cleans up: those steps wait until what it stored has been checked.
func (s *Scenario) CleanupFrom() int {
	from := len(s.Steps)
	for at, step := range slices.Backward(s.Steps) {
		if step.IsCleanup() && at > 0 {
			from = at
		} else if step.Action != User {
			break
		}
	}
	return from
}
