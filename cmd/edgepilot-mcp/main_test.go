//go:build unix

package main

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"edgepilot/tools/shop"
)

func TestTheDemoComesOutRightAndLeavesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	exits(t, p.command("demo"), 0, "PASS checkout", "HEALED checkout", "took a detour", "orderId: expected a value", "read back: expected")
	if p.leftNothing(t); len(must(os.ReadDir(p.dir))) > 0 {
		t.Error("it left files in the working directory")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestASuiteRunsInShardsAgainstAnotherPort(t *testing.T) {
	t.Parallel()
	p, recorded, staging := newProject(t).light(), openShop(t), openShop(t)
	p.recordCheckout(t, recorded, "a", "b", "c")
	junit := func() (suite struct {
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Name string `xml:"name,attr"`
		} `xml:"testcase"`
	}) {
		data := must(os.ReadFile(filepath.Join(p.dir, "out", "junit.xml")))
		if err := xml.Unmarshal(data[bytes.Index(data, []byte("<testsuite ")):], &suite); err != nil {
			t.Fatal(err)
		}
		return suite
	}
	ran := ""
	for _, shard := range []string{"1/2", "2/2", "4/4"} {
		cmd := p.command("replay", "--shard", shard, "--junit", "out/junit.xml")
		cmd.Env = append(cmd.Env, "EDGEPILOT_BASE_URL="+staging.URL)
		exits(t, cmd, 0, "PASS")
		ran += fmt.Sprint(junit().Cases)
	}
	if ran != "[{a} {c}][{b}][]" || len(staging.Orders()) != 3 || len(recorded.Orders()) != 1 {
		t.Errorf("ran %s, with %d orders on staging", ran, len(staging.Orders()))
	}

	recorded.Set(shop.Redesigned)
	exits(t, p.command("replay", "--tag", "b"), 0, "HEALED b")
	exits(t, p.command("replay", "a", "--heal=false", "--timeout", "2s"), 1, "FAIL a")
	recorded.Set(shop.Broken)
	if exits(t, p.command("replay", "a", "nope", "--workers=2", "--junit=out/junit.xml"), 1, "FAIL: 2 scenarios, 1 FAIL, 1 ERROR"); junit().Failures != 1 {
		t.Error("the JUnit file should have one failure")
	}
	exits(t, p.command("replay", "nope"), 2, `ERROR nope: there is no scenario "nope"`)
	exits(t, p.command("replay", "a", "--secrets", "none.env"), 2, "the secret CARD is missing")
	p.leftNothing(t)
}

func TestQuotedTextCommandsNoRunner(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`says "##[error]x ###[group]"`: `says "# #[error]x ## #[group]"`, "##vso[task.complete]": "# #vso[task.complete]",
		"a\n  ::add-mask::b\r::error::c": "a\n  : :add-mask::b\r: :error::c", "at [::1] ## Title": "at [::1] ## Title",
	} {
		if got := inert(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	cmd := newProject(t).command("replay", "##[error]x")
	cmd.Env = append(cmd.Env, "GITHUB_ACTIONS=true")
	if out, _ := cmd.Output(); bytes.Contains(out, []byte("##[")) || !bytes.Contains(out, []byte("\n::error title=")) {
		t.Errorf("it printed %s", out)
	}
}

func TestFlagsAreExplained(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	exits(t, p.command("--help"), 0, "--cdp-endpoint URL", "--shard I/N", "EDGEPILOT_")
	exits(t, p.command("--version"), 0, "edgepilot-mcp ")
	pinned := p.command("replay", "nope")
	pinned.Env = append(pinned.Env, "EDGEPILOT_VERSION=1")
	exits(t, pinned, 2, "ERROR nope")
	for want, args := range map[string][]string{"no command": {"rerun"}, "I from 1 to N": {"replay", "--shard", "0/2"}, "belongs to the replay": {"--junit", "x"},
		"1280x720": {"--viewport-size", "big"}, "NAME=VALUE": {"replay", "--var", "x"}, "no scenario in": {"replay"},
		"'Name: value'": {"--header", "hush"}} {
		exits(t, p.command(args...), 2, want)
	}
}

func TestBothHandshakesAndBadLines(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	server := startPeer(t, p.command()).initialize(t)
	for _, line := range []string{"not JSON", `{"id":7}`, strings.Repeat(`{"jsonrpc":"2.0","id":8,"method":"ping"} `, 2), strings.Repeat("x", 20<<20)} {
		if fmt.Fprintln(server.in, line); !server.receive(t).Get("error.code").Exists() {
			t.Errorf("%.20s should get an error", line)
		}
	}
	server.call(t, "scenarios", nil)

	modern := startPeer(t, p.command())
	meta := map[string]any{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": struct{}{},
		"io.modelcontextprotocol/clientInfo": map[string]string{"name": "test", "version": "1"}}
	modern.send("server/discover", map[string]any{"_meta": meta})
	if reply := modern.receive(t); !strings.Contains(reply.Get("result.instructions").Str, "save_scenario") {
		t.Error(reply)
	}
	modern.send("tools/call", map[string]any{"_meta": meta, "name": "scenarios"})
	if reply := modern.receive(t); !strings.Contains(reply.Get("result.content.0.text").Str, "No scenario") {
		t.Error(reply)
	}
	if entries := must(os.ReadDir(p.temp)); len(entries) > 0 {
		t.Error("Chrome should not start before a call needs it")
	}
}

func TestAKilledServerLeavesNoChromeAndLosesNoStep(t *testing.T) {
	t.Parallel()
	p, spa := newProject(t), openShop(t)
	server := startPeer(t, p.command()).initialize(t)
	for _, step := range shop.Checkout(spa.URL) {
		server.call(t, step.Tool, step.Arguments)
	}
	if err := server.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	server.stop()
	p.noChromeIsLeft(t)

	next := startPeer(t, p.command()).initialize(t)
	left := regexp.MustCompile(`(draft-\w+): left unsaved, 9 steps`).FindStringSubmatch(next.call(t, "scenarios", nil))
	if left == nil {
		t.Fatal("the draft is not listed")
	}
	next.call(t, "edit_scenario", map[string]any{"name": left[1], "edits": []any{map[string]any{"op": "rename", "to": "rescued"}}})
	if text := next.call(t, "replay", map[string]any{"name": "rescued"}); !strings.HasPrefix(text, "PASS rescued: 9 steps, 2 API checks") {
		t.Error(text)
	}
	next.stop()
	p.leftNothing(t) // the next server has swept the killed one's profile
}

func TestAReplayStopsWhenItsClientOrUserDoes(t *testing.T) {
	t.Parallel()
	p, spa := newProject(t), openShop(t)
	p.recordCheckout(t, spa, "checkout")
	file := filepath.Join(p.dir, ".edgepilot", "scenarios", "checkout.json")
	if err := os.WriteFile(file, bytes.ReplaceAll(must(os.ReadFile(file)), []byte("Thank you"), []byte("Never")), 0o644); err != nil {
		t.Fatal(err)
	}
	waiting := func(orders int) {
		eventually(t, "the replay is at its last step", func() bool { return len(spa.Orders()) == orders })
	}
	ends := func(wait func()) {
		ended := make(chan struct{})
		go func() { wait(); close(ended) }()
		select {
		case <-ended:
		case <-time.After(time.Minute):
			t.Fatal("it is still waiting out its step")
		}
		p.leftNothing(t)
	}

	server := startPeer(t, p.command()).initialize(t)
	server.send("tools/call", map[string]any{"name": "replay", "arguments": map[string]any{"timeout_ms": 600000}})
	waiting(2)
	ends(server.stop)

	var out bytes.Buffer
	cmd := p.command("replay", "--timeout", "10m")
	if cmd.Stdout = &out; cmd.Start() != nil {
		t.Fatal("it did not start")
	}
	waiting(3)
	_ = cmd.Process.Signal(os.Interrupt)
	if ends(func() { _ = cmd.Wait() }); cmd.ProcessState.ExitCode() != exitError || !strings.Contains(out.String(), "cancelled") {
		t.Errorf("exit code %d: %s", cmd.ProcessState.ExitCode(), &out)
	}
}

func TestCallsThatAreSentTogetherRunInOrder(t *testing.T) {
	t.Parallel()
	server := startPeer(t, newProject(t).light().command()).initialize(t)
	call := func(tool string, arguments map[string]any) {
		server.send("tools/call", map[string]any{"name": tool, "arguments": arguments})
	}
	call("navigate", map[string]any{"url": "about:blank"})
	const keys = "abcdefghij"
	for _, key := range keys {
		call("press", map[string]any{"key": string(key)})
	}
	call("expect", map[string]any{"kind": "text", "value": "never", "timeout_ms": 600000})
	call("press", map[string]any{"key": "z"})
	server.receive(t)
	for i, key := range keys {
		if reply := server.receive(t); !strings.Contains(reply.Raw, fmt.Sprintf("s%d press %c", i+2, key)) {
			t.Fatal(reply)
		}
	}
	for _, id := range []int{server.lastID, server.lastID - 1} {
		fmt.Fprintf(server.in, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", id)
	}
	// Neither is answered.
	fmt.Fprintln(server.in, `[{"jsonrpc":"2.0","id":"a","method":"ping"},`+
		`{"jsonrpc":"2.0","id":"b","method":"tools/call","params":{"name":"scenarios"}}]`)
	if reply := server.receive(t); len(reply.Array()) != 2 || !strings.Contains(reply.Raw, "11 steps") {
		t.Error(reply)
	}
}
