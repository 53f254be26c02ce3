package format

import (
	"errors"
	"fmt"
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

func (m *Mock) validate() error {
	if m == nil || m.Request == "" {
		return errors.New(`route needs a request such as "POST /api/pay"`)
	}
	return nil
}

func (m *Mock) describe() string { return fmt.Sprint(m.Request, " ", m.Status) }
