//go:build unix

package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"edgepilot/cmd/edgepilot-mcp/internal/app"
)

// serveAsApp is an app that counts its orders in a file, and dies at an order if it is doomed.
func serveAsApp(address string) {
	panic(http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := os.Stat("doomed"); err == nil && r.Method == http.MethodPost {
			fmt.Println("out of memory")
			os.Exit(3)
		}
		orders, _ := os.ReadFile("orders")
		if r.Method == http.MethodPost {
			orders = append(orders, 'x')
			_ = os.WriteFile("orders", orders, 0o644)
		}
		fmt.Fprintf(w, `<!doctype html><form method="post" action="/orders"><button>Order</button></form>%d orders`, len(orders))
	})))
}

func TestTheAppIsStartedResetAndEnded(t *testing.T) {
	t.Parallel()
	p, free := newProject(t).light(), must(net.Listen("tcp", "127.0.0.1:0"))
	address := free.Addr().String()
	_ = free.Close()
	// The app is a grandchild, and its command line names the project, so that it shows if it is left.
	start := fmt.Sprintf("(RUN_AS_APP=%s '%s' '%s'; exit $?); exit $?", address, must(os.Executable()), p.temp)
	flags := []string{"--start", start, "--reset", "rm -f orders"}
	put := func(name string) { _ = os.WriteFile(filepath.Join(p.dir, name), []byte("xx"), 0o644) }

	put("orders")
	server := startPeer(t, p.command(flags...)).initialize(t)
	server.call(t, "new_scenario", nil)
	server.call(t, "navigate", map[string]any{"url": "http://" + address})
	server.call(t, "save_scenario", map[string]any{"name": "look", "verify": false})
	server.call(t, "click", map[string]any{"target": "text=Order"})
	server.call(t, "expect", map[string]any{"kind": "text", "value": "1 orders"})
	server.call(t, "save_scenario", map[string]any{"name": "a"})
	server.call(t, "save_scenario", map[string]any{"name": "b"})
	_ = server.Process.Kill()
	p.noChromeIsLeft(t)

	exits(t, p.command(append(flags, "replay", "--uses", "/orders", "--workers=2")...), 0, "PASS: 2 scenarios")
	p.noChromeIsLeft(t)
	exits(t, p.command("replay", "--uses", "/refunds"), 2, `no scenario visits or calls "/refunds"`)
	exits(t, p.command("replay", "--start", "echo no such module; exit 7"), 2, "3 ERROR", "exit status 7", "> no such module")
	exits(t, p.command("replay", "a", "--start", start, "--reset", "echo locked >&2; false"), 2, "--reset command failed", "> locked")

	put("doomed")
	inActions := p.command(append(flags, "replay", "a", "--timeout=1s")...)
	inActions.Env = append(inActions.Env, "GITHUB_ACTIONS=true", "GITHUB_WORKSPACE="+filepath.Dir(p.dir))
	before, _, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(p.dir, ".edgepilot", "scenarios", "a.json")))), `"id": "s2"`)
	annotation := fmt.Sprintf("\n::error file=%s/.edgepilot/scenarios/a.json,line=%d,title=ERROR a::",
		filepath.Base(p.dir), strings.Count(before, "\n")+1)
	exits(t, inActions, 2, "ERROR a at s2", "has died (exit status 3)", "> out of memory", annotation, "%0A> out of memory")
}

func TestAnAppThatIsStartingOutlivesACancelledCall(t *testing.T) {
	t.Parallel()
	dir, free := t.TempDir(), must(net.Listen("tcp", "127.0.0.1:0"))
	address := free.Addr().String()
	_ = free.Close()
	const script = "cd '%s'; echo >> starts; until [ -f go ]; do sleep 0.05; done; RUN_AS_APP=%s '%s'"
	server := &app.Server{Command: fmt.Sprintf(script, dir, address, must(os.Executable()))}
	defer server.Stop()
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- server.Ensure(ctx, "http://"+address) }()
	starts := func() int { data, _ := os.ReadFile(filepath.Join(dir, "starts")); return len(data) }
	eventually(t, "it has been started", func() bool { return starts() == 1 })
	cancel()
	<-ended
	_ = os.WriteFile(filepath.Join(dir, "go"), nil, 0o644)
	if err := server.Ensure(t.Context(), "http://"+address); err != nil || starts() != 1 {
		t.Errorf("started %d times: %v", starts(), err)
	}
}

func TestStartedAtHomeItFindsTheClientsProject(t *testing.T) {
	t.Parallel()
	p, workspace := newProject(t), t.TempDir()
	for _, dir := range []string{p.dir, workspace} {
		_ = os.MkdirAll(filepath.Join(dir, ".edgepilot", "scenarios"), 0o755)
		_ = os.WriteFile(filepath.Join(dir, ".edgepilot", "scenarios", "in-"+filepath.Base(dir)+".json"), []byte("{"), 0o644)
	}
	for folders, want := range map[string]string{workspace + ",/other": "in-" + filepath.Base(workspace), "": p.dir} {
		cmd := p.command("replay")
		cmd.Env = append(cmd.Env, "HOME="+p.dir, "WORKSPACE_FOLDER_PATHS="+folders, "CLAUDE_PROJECT_DIR=")
		exits(t, cmd, 2, want)
	}
}
