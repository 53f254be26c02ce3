// Package app starts, resets and ends the app under test, with the shell commands of the command line.
package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"edgepilot/oracle/model"
)

const (
	// startLimit is the least time that an app gets to answer.
	startLimit = time.Minute
	// detachLimit is that time after its command has ended well: it may have left the app to a daemon.
	detachLimit = 10 * time.Second
	resetLimit  = 5 * time.Minute
	// probeEvery spaces the requests to an app that is starting, which no event announces.
	probeEvery = 50 * time.Millisecond
)

// Server is the app that a command starts.
type Server struct {
	Command string
	// Patience lengthens the time that it gets to answer.
	Patience time.Duration

	mu       sync.Mutex
	process  *process
	answered map[string]bool // the origins at which it has, since it was started
}

// Ensure returns once the app answers at an origin. It starts the app unless that is running.
func (s *Server) Ensure(ctx context.Context, origin string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	isRunning := s.process != nil && !s.process.hasEnded()
	if isRunning && s.answered[origin] {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, max(startLimit, s.Patience))
	defer cancel()
	if !isRunning {
		if answers(ctx, origin) {
			return nil
		}
		s.stop()
		s.process, err = run(s.Command)
		if err != nil {
			return fmt.Errorf("--start: %w", err)
		}
		s.answered = map[string]bool{}
	}
	if err := s.await(ctx, origin); err != nil {
		if !errors.Is(ctx.Err(), context.Canceled) { // else it is still starting, and the next call waits on
			s.stop()
		}
		return err
	}
	s.answered[origin] = true
	return nil
}

func (s *Server) await(ctx context.Context, origin string) error {
	p, began := s.process, time.Now()
	tick := time.NewTicker(probeEvery)
	defer tick.Stop()
	for !answers(ctx, origin) {
		if p.hasEnded() && (p.err != nil || time.Since(p.endedAt) > max(detachLimit, s.Patience)) {
			return p.failure(fmt.Sprintf("the --start command ended (%s) before the app answered at %s", p.ending(), withoutUser(origin)))
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			const silent = "the app of --start did not answer at %s in %s; a --timeout above that waits longer"
			return p.failure(fmt.Sprintf(silent, withoutUser(origin), time.Since(began).Round(time.Second)))
		}
	}
	return nil
}

// Died says how the app's command has failed since it was started, if it has.
func (s *Server) Died() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.process; p != nil && p.hasEnded() && p.err != nil {
		return p.failure("the app of --start has died (" + p.ending() + ")")
	}
	return nil
}

// Stop ends the app with its children, if it was started here.
func (s *Server) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop()
}

func (s *Server) stop() {
	if s.process != nil {
		s.process.stop()
		s.process = nil
	}
}

// prober only asks whether anything answers, and sends nothing, so any certificate will do.
var prober = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// answers takes any status for an answer, but those with which a proxy or the app says that it is not ready.
func answers(ctx context.Context, origin string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, withoutUser(origin), nil)
	if err != nil {
		return false
	}
	response, err := prober.Do(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode < http.StatusBadGateway || response.StatusCode > http.StatusGatewayTimeout
}

func withoutUser(origin string) string {
	plain, _ := model.CutUser(origin)
	return plain
}

// Reset runs a command to its end.
func Reset(ctx context.Context, command string) error {
	p, err := run(command)
	if err != nil {
		return fmt.Errorf("--reset: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, resetLimit)
	defer cancel()
	select {
	case <-p.ended:
	case <-ctx.Done():
		p.stop()
		return p.failure(fmt.Sprintf("the --reset command was stopped: it was cancelled, or took over %s", resetLimit))
	}
	p.leave() // it may have restarted a database
	if p.err != nil {
		return p.failure("the --reset command failed (" + p.ending() + ")")
	}
	return nil
}
