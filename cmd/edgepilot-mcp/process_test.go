//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"edgepilot/tools/shop"
)

// The test binary stands in for the command, so that these tests run real processes.
func TestMain(m *testing.M) {
	if address := os.Getenv("RUN_AS_APP"); address != "" {
		serveAsApp(address)
	}
	if os.Getenv("RUN_AS_EDGEPILOT") != "" {
		main()
	}
	os.Exit(m.Run())
}

// project is a working directory, with a temporary folder of its own in which a leak shows.
type project struct{ dir, temp, browser string }

func newProject(t testing.TB) project {
	t.Helper()
	temp, err := os.MkdirTemp("", "ep") // short, as Chrome puts a socket into it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(temp) })
	return project{dir: t.TempDir(), temp: temp, browser: os.Getenv("EDGEPILOT_EXECUTABLE_PATH")}
}

// light has the project use Chrome's headless shell, where that is installed and no browser is named. It starts far sooner.
func (p project) light() project {
	if path, err := exec.LookPath("chromium-headless-shell"); err == nil && p.browser == "" {
		p.browser = path
	}
	return p
}

func (p project) command(args ...string) *exec.Cmd {
	self, _ := os.Executable()
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "RUN_AS_EDGEPILOT=1", "EDGEPILOT_HEADLESS=true", "EDGEPILOT_TIMEOUT=10s", "TMPDIR="+p.temp)
	cmd.Env = append(cmd.Env, "EDGEPILOT_EXECUTABLE_PATH="+p.browser)
	return cmd
}

// exits runs a command to its end, and checks its exit code and output.
func exits(t testing.TB, cmd *exec.Cmd, code int, wanted ...string) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if exit := (*exec.ExitError)(nil); (err != nil && !errors.As(err, &exit)) || cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%v: %v, want exit code %d:\n%s", cmd.Args[1:], err, code, out)
	}
	for _, want := range wanted {
		if !strings.Contains(string(out), want) {
			t.Fatalf("%v: %q is missing from:\n%s", cmd.Args[1:], want, out)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

func (p project) noChromeIsLeft(t testing.TB) {
	t.Helper()
	eventually(t, "no Chrome is left", func() bool {
		out, err := exec.Command("ps", "-axww", "-o", "args").Output()
		return err == nil && !strings.Contains(string(out), p.temp)
	})
}

func (p project) leftNothing(t testing.TB) {
	t.Helper()
	p.noChromeIsLeft(t)
	if left, _ := filepath.Glob(filepath.Join(p.temp, "*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// peer speaks MCP over a process's stdio, line by line, with no SDK in between.
type peer struct {
	*exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	lastID int
}

func startPeer(t testing.TB, cmd *exec.Cmd) *peer {
	t.Helper()
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p := &peer{Cmd: cmd, in: in, out: bufio.NewReader(out)}
	t.Cleanup(p.stop)
	return p
}

func (p *peer) stop() {
	_ = p.in.Close()
	_ = p.Wait()
}

func (p *peer) send(method string, params any) {
	p.lastID++
	data, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": p.lastID, "method": method, "params": params})
	_, _ = p.in.Write(append(data, '\n'))
}

func (p *peer) receive(t testing.TB) gjson.Result {
	t.Helper()
	for {
		line, err := p.out.ReadString('\n')
		if err != nil || !gjson.Valid(line) {
			t.Fatalf("stdout carries %q: %v", line, err)
		}
		if !gjson.Get(line, "method").Exists() {
			return gjson.Parse(line)
		}
	}
}

func (p *peer) initialize(t testing.TB) *peer {
	t.Helper()
	p.send("initialize", map[string]any{"protocolVersion": "2025-06-18", "capabilities": struct{}{}, "clientInfo": map[string]string{"name": "test", "version": "1"}})
	if reply := p.receive(t); !reply.Get("result.serverInfo").Exists() {
		t.Fatal(reply)
	}
	fmt.Fprintln(p.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return p
}

func (p *peer) call(t testing.TB, tool string, arguments map[string]any) string {
	t.Helper()
	p.send("tools/call", map[string]any{"name": tool, "arguments": arguments})
	reply := p.receive(t)
	if reply.Get("result.isError").Bool() || !reply.Get("result").Exists() {
		t.Fatalf("%s: %s", tool, reply)
	}
	return reply.Get("result.content.0.text").Str
}

func openShop(t testing.TB) *shop.Shop {
	t.Helper()
	spa, err := shop.Open("0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(spa.Close)
	return spa
}

// recordCheckout saves the shop's checkout under each name, in a process of its own.
func (p project) recordCheckout(t testing.TB, spa *shop.Shop, names ...string) {
	t.Helper()
	server := startPeer(t, p.command()).initialize(t)
	for _, step := range shop.Checkout(spa.URL) {
		server.call(t, step.Tool, step.Arguments)
	}
	for _, name := range names {
		server.call(t, "save_scenario", map[string]any{"name": name, "tags": []string{name}})
	}
	server.stop()
}
