package tools_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"edgepilot/scenarios"
	"edgepilot/tools"
)

var update = flag.Bool("update", false, "rewrite the files that the tests compare with")

// source is this package's folder. The tests run in an empty one, which is their project.
var source string

// patience is a step's wait where it should succeed. It is long, as the machine may be busy.
const patience = 10 * time.Second

// idle holds servers whose Chrome is already running, by whether that is the light one. Each test still gets a fresh context.
var idle = map[bool]chan *server{false: make(chan *server, 4), true: make(chan *server, 8)}

// light has a server use Chrome's headless shell, where that is installed and no browser is named. It is the same engine
// without the browser's own windows, so a context costs a quarter as much.
func light(config scenarios.Config) scenarios.Config {
	if path, err := exec.LookPath("chromium-headless-shell"); err == nil && os.Getenv("EDGEPILOT_EXECUTABLE_PATH") == "" {
		config.Browser.ExecutablePath = path
	}
	return config
}

func TestMain(m *testing.M) {
	flag.Parse()
	source, _ = os.Getwd()
	project, err := os.MkdirTemp("", "edgepilot-test-")
	if err == nil {
		err = os.Chdir(project)
	}
	if err == nil {
		// Profiles go where a leak shows.
		err = os.Mkdir("tmp", 0o755)
		_ = os.Setenv("TMPDIR", filepath.Join(project, "tmp"))
	}
	if err != nil {
		panic(err)
	}
	code := m.Run()
	for _, servers := range idle {
		for len(servers) > 0 {
			(<-servers).close()
		}
	}
	profiles, _ := filepath.Glob("tmp/edgepilot-profile-*")
	if err := goleak.Find(); code == 0 && (err != nil || len(profiles) > 0) {
		fmt.Println("leaked:", profiles, err)
		code = 1
	}
	_ = os.RemoveAll(project)
	os.Exit(code)
}

// server is a real MCP client's connection to a workbench with a real Chrome.
type server struct {
	*mcp.ClientSession
	dir      string
	progress chan string
	close    func()
	// clean is set while its context and draft are new, which spares the next test the making of another.
	clean atomic.Bool
}

func start(t testing.TB, config scenarios.Config) *server {
	t.Helper()
	if config.Dir == "" {
		dir, err := os.MkdirTemp(".", "store-")
		if err != nil {
			t.Fatal(err)
		}
		config.Dir = dir
	}
	if config.Timeout == 0 {
		config.Timeout = patience
	}
	if config.Headless == nil {
		config.Headless = new(true)
	}
	if config.Browser.ExecutablePath == "" {
		config.Browser.ExecutablePath = os.Getenv("EDGEPILOT_EXECUTABLE_PATH")
	}
	workbench := scenarios.New(config)
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	served, err := tools.NewServer(workbench, "test").Connect(context.Background(), serverEnd, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := &server{dir: config.Dir, progress: make(chan string, 1000)}
	s.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { s.progress <- r.Params.Message },
	}).Connect(context.Background(), clientEnd, nil)
	if err != nil {
		t.Fatal(err)
	}
	s.close = func() {
		_ = s.Close()
		_ = served.Wait()
		workbench.Close()
	}
	return s
}

// own starts a server for one test.
func own(t testing.TB, config scenarios.Config) *server {
	t.Helper()
	s := start(t, config)
	t.Cleanup(s.close)
	return s
}

// shared borrows a server with the default configuration, on an empty draft and an empty store.
func shared(t testing.TB) *server {
	t.Helper()
	return borrow(t, false)
}

// borrow is shared, in the light browser or the full one.
func borrow(t testing.TB, isLight bool) *server {
	t.Helper()
	var s *server
	select {
	case s = <-idle[isLight]:
	default:
		s = start(t, map[bool]scenarios.Config{true: light(scenarios.Config{})}[isLight])
	}
	t.Cleanup(func() {
		select {
		case idle[isLight] <- s:
		default:
			s.close()
		}
	})
	if !s.clean.Load() {
		s.must(t, "new_scenario", nil)
	}
	for _, folder := range []string{"scenarios", "runs", "drafts"} {
		if err := os.RemoveAll(filepath.Join(s.dir, folder)); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

type args = map[string]any

func (s *server) callWith(ctx context.Context, tool string, arguments any) (*mcp.CallToolResult, error) {
	given, _ := arguments.(args)
	s.clean.Store((tool == "new_scenario" && arguments == nil) || (s.clean.Load() && tool == "replay" && given["keep"] == nil))
	if arguments == nil {
		arguments = args{}
	}
	return s.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
}

func (s *server) call(t testing.TB, tool string, arguments any) (text string, failed bool) {
	t.Helper()
	result, err := s.callWith(t.Context(), tool, arguments)
	if err != nil {
		t.Fatalf("%s: %v", tool, err)
	}
	text = result.Content[0].(*mcp.TextContent).Text
	if _, isTest := t.(*testing.T); isTest {
		sent, _ := json.Marshal(arguments)
		t.Logf("%s %.300s\n%.3000s", tool, sent, text)
	}
	return text, result.IsError
}

// must calls a tool that has to succeed, with a reply that has each of the wanted texts.
func (s *server) must(t testing.TB, tool string, arguments any, wanted ...string) string {
	t.Helper()
	text, failed := s.call(t, tool, arguments)
	if failed {
		t.Fatalf("%s failed: %s", tool, text)
	}
	has(t, text, wanted...)
	return text
}

// refuses is must for a call that has to fail.
func (s *server) refuses(t testing.TB, tool string, arguments any, wanted ...string) string {
	t.Helper()
	text, failed := s.call(t, tool, arguments)
	if !failed {
		t.Fatalf("%s should have failed: %s", tool, text)
	}
	has(t, text, wanted...)
	return text
}

// shownCall shows in full the first call of the network list that has this text.
func (s *server) shownCall(t testing.TB, text string) string {
	t.Helper()
	before, _, _ := strings.Cut(s.must(t, "network", nil, ": "+text), ": "+text)
	return s.must(t, "network", args{"id": before[strings.LastIndex(before, "\n")+1:]})
}

func has(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Fatalf("%q is missing from:\n%s", want, text)
		}
	}
}

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (s *server) file(name string) string { return filepath.Join(s.dir, "scenarios", name+".json") }
