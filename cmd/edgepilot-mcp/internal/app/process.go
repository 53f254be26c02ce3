package app

import (
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"
)

const (
	keptOutput = 16 << 10
	shownLines = 15
	// lastWordsLimit is how long after a command's end its output may still be on its way. A child may hold the pipe for ever.
	lastWordsLimit = 100 * time.Millisecond
)

// process is a shell command with all that it starts.
type process struct {
	*family
	ended   chan struct{}
	endedAt time.Time
	err     error

	drained chan struct{}
	mu      sync.Mutex
	output  []byte
}

func run(command string) (*process, error) {
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer outputEnd.Close() // the child has its own copy
	p := &process{ended: make(chan struct{}), drained: make(chan struct{})}
	cmd := shell(command)
	cmd.Stdout, cmd.Stderr = outputEnd, outputEnd
	p.family, err = startFamily(cmd)
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	go func() {
		defer close(p.drained)
		defer output.Close()
		_, _ = io.Copy(p, output) // what was read is all that there is to show
	}()
	go func() {
		p.err = cmd.Wait()
		p.endedAt = time.Now()
		close(p.ended)
	}()
	return p, nil
}

// Write keeps the end of the output.
func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.output = append(p.output, data...)
	if len(p.output) > 2*keptOutput {
		p.output = append([]byte{}, p.output[len(p.output)-keptOutput:]...)
	}
	return len(data), nil
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) ending() string {
	if p.err == nil {
		return "exit status 0"
	}
	return p.err.Error()
}

var colours = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// failure says what happened, and then the end of the output. Each line of that is marked, so that none can pass for ours.
func (p *process) failure(what string) error {
	select {
	case <-p.drained:
	case <-time.After(lastWordsLimit):
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	text := colours.ReplaceAllString(strings.ToValidUTF8(string(p.output), ""), "")
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) == 0 {
		return errors.New(what + ". It printed nothing")
	}
	return errors.New(what + ". Its output ends:\n> " + strings.Join(lines[max(len(lines)-shownLines, 0):], "\n> "))
}
