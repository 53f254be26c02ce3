package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	startLimit = 3 * time.Minute
	stopLimit  = 5 * time.Second
	pollEvery  = 100 * time.Millisecond
)

// host runs one release of an app at a time, always behind the same proxy, so that its address stays the same.
type host struct {
	app   *app
	work  string // has the logs, the project, and the app's state
	port  string
	proxy *proxy
	env   []string
	stop  func()
}

func newHost(a *app) (*host, error) {
	h := &host{app: a, work: filepath.Join(*cache, "work", a.name), stop: func() {}}
	if err := errors.Join(os.RemoveAll(h.work), os.MkdirAll(h.work, 0o755)); err != nil {
		return nil, err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	_, h.port, _ = net.SplitHostPort(free.Addr().String())
	h.proxy = newProxy(free.Addr().String(), a.Write)
	h.proxy.nth = a.Nth
	return h, free.Close()
}

func (h *host) close() {
	h.stop()
	h.proxy.CloseClientConnections()
	h.proxy.Close()
}

func (h *host) state() string { return filepath.Join(h.work, "state") }

func (h *host) shell(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Env = h.state(), h.env
	return cmd
}

// start ends what runs, and starts the release with an empty database. It waits until the app answers.
func (h *host) start(ctx context.Context, r release, change string) error {
	h.stop()
	dir, err := r.install(ctx)
	if err != nil {
		return err
	}
	if err := h.resetState(dir); err != nil {
		return err
	}
	path := strings.Join([]string{filepath.Join(dir, "bin"), filepath.Join(dir, "node_modules", ".bin"), os.Getenv("PATH")}, ":")
	h.env = append(os.Environ(), "PATH="+path, "HOME="+h.state(), "PORT="+h.port, "APP=http://127.0.0.1:"+h.port, "CHANGE="+change,
		"NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1")
	output, err := os.OpenFile(filepath.Join(h.work, "app.log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := h.shell(context.Background(), strings.Join(h.app.Start, "\n"))
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	alive, ended := context.WithCancelCause(ctx)
	exited := make(chan struct{})
	go func() {
		ended(errors.Join(errors.New("it ended"), cmd.Wait()))
		close(exited)
	}()
	h.stop = func() {
		endGroup(cmd.Process.Pid, exited)
		h.stop = func() {}
	}
	if err := poll(alive, startLimit, h.answers); err != nil {
		return fmt.Errorf("starting %s (see %s): %w", r.packages()[0], output.Name(), err)
	}
	return nil
}

// resetState leaves only the definition's own files, and the packages where Node looks for them.
func (h *host) resetState(releaseDir string) error {
	files, err := fs.Sub(definitions, h.app.folder)
	if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(h.state()), os.CopyFS(h.state(), files),
		os.Symlink(filepath.Join(releaseDir, "node_modules"), filepath.Join(h.state(), "node_modules")))
}

func endGroup(leader int, exited <-chan struct{}) {
	_ = syscall.Kill(-leader, syscall.SIGTERM)
	select {
	case <-exited:
	case <-time.After(stopLimit):
	}
	_ = syscall.Kill(-leader, syscall.SIGKILL)
	<-exited
}

func (h *host) answers(ctx context.Context) error {
	const probeLimit = 20 * time.Second // an app that is starting may take a request and never answer it
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.proxy.URL+h.app.Ready, nil)
	if err != nil {
		return err
	}
	response, err := h.proxy.Client().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}

// effects asks the app itself, past the proxy, how many of the flow's records it has.
func (h *host) effects(ctx context.Context) (int, error) {
	out, err := h.shell(ctx, h.app.Ask).CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("asking the app: %w\n%s", err, out)
	}
	count := len(h.app.Effect.FindAll(out, -1))
	if h.app.Gone != nil {
		count -= len(h.app.Gone.FindAll(out, -1))
	}
	return count, nil
}

// poll tries until there is no error. When the time is up, it returns the last one.
func poll(ctx context.Context, limit time.Duration, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), err)
		case <-time.After(pollEvery):
		}
	}
}
