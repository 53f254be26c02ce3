package session

import (
	"context"
	"fmt"

	"edgepilot/oracle"
	"edgepilot/session/internal/wait"
)

// Exchanges returns the session's calls and page loads as they are now, without those that the guard is holding.
func (s *Session) Exchanges() []*oracle.Exchange { return s.traffic.Exchanges() }

// Guard has every later write of the session wait for allow, which runs on a goroutine of its own. nil lifts it.
func (s *Session) Guard(ctx context.Context, allow func(*oracle.Exchange) bool) error {
	ctx, cancel := context.WithTimeout(ctx, wait.CallLimit)
	defer cancel()
	return s.browser.gate.Guard(s.traffic, allow).Wait(ctx, nil)
}

// Read sends a GET from the current page, with its cookies and the authorization that it last sent to that origin.
func (s *Session) Read(ctx context.Context, address string) (status int, body string, err error) {
	if err := s.browser.gate.Permit(address); err != nil {
		return 0, "", err
	}
	var answer struct {
		Status int
		Body   string
	}
	if err := s.pages.CallTop(ctx, &answer, "read", address, s.traffic.Authorization(address)); err != nil {
		return 0, "", fmt.Errorf("GET %s: %w", address, err)
	}
	return answer.Status, answer.Body, nil
}
