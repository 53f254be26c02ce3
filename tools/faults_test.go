//go:build unix

package tools_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"edgepilot/scenarios"
	"edgepilot/session"
)

// killable returns a configuration whose Chrome can be killed, and the function that kills its processes of a kind, or all.
func killable(t *testing.T) (scenarios.Config, func(kind string)) {
	t.Helper()
	dir := t.TempDir()
	script, pidFile := filepath.Join(dir, "chrome"), filepath.Join(dir, "pid")
	write(t, script, fmt.Sprintf("#!/bin/sh\necho $$ > %s\nexec %s \"$@\"\n", pidFile, chromePath(t)))
	if err := os.Chmod(script, 0o755); err != nil {
		t.Fatal(err)
	}
	return scenarios.Config{Browser: session.Options{ExecutablePath: script}}, func(kind string) {
		// Only processes of the group that this test started.
		members, _ := exec.Command("pgrep", "-g", strings.TrimSpace(read(t, pidFile)), "-f", "chrom.*"+kind).Output()
		if len(members) == 0 {
			t.Errorf("no %s process of Chrome was found", kind)
		}
		for member := range strings.FieldsSeq(string(members)) {
			if pid, err := strconv.Atoi(member); err == nil {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
}

func TestChromeKilledInMidStepLosesNothing(t *testing.T) {
	config, kill := killable(t)
	t.Parallel()
	s, app := own(t, config), serve(t, map[string]string{"/": `<button onclick="post('/order'); setTimeout(get, 200, '/get-does-wait')">Order</button>`, "POST /order": "[[0 hang||200]]\n{}"})
	s.must(t, "navigate", args{"url": app.URL})
	var killing sync.WaitGroup
	killing.Go(func() { app.did(t, "/order; /get-does-wait"); kill("") })
	s.refuses(t, "click", args{"target": "text=Order"}, "the browser has gone", "so it is recorded")
	killing.Wait()
	s.must(t, "navigate", args{"url": app.URL}, "a new one was started", "s3 navigate")
	s.must(t, "save_scenario", args{"name": "order"}, "3 steps")

	s.must(t, "edit_scenario", args{"name": "order", "edits": []args{{"op": "set", "id": "a1", "field": "status", "value": 200}}})
	killing.Go(func() { app.did(t, "/order; /get-does-wait"); kill("") })
	s.refuses(t, "replay", args{"name": "order"}, "ERROR", "the browser has gone")
	killing.Wait()
	app.setLater(true)
	s.must(t, "replay", args{"name": "order"}, "PASS")
}

func TestACrashedTabIsReportedAsSuch(t *testing.T) {
	config, kill := killable(t)
	t.Parallel()
	s, app := own(t, config), serve(t, map[string]string{"/": `<button onclick="navigator.sendBeacon('/busy'); for (;;);">Grow</button>`})
	s.must(t, "navigate", args{"url": app.URL})
	var killing sync.WaitGroup
	killing.Go(func() { app.did(t, "/busy"); kill("type=renderer") })
	s.refuses(t, "click", args{"target": "text=Grow"}, "the tab crashed", "so it is recorded")
	killing.Wait()
	s.must(t, "navigate", args{"url": app.URL}, "s3 navigate", `button "Grow"`)
}

func TestAPageInAnEndlessLoopIsStopped(t *testing.T) {
	t.Parallel()
	s, app := own(t, scenarios.Config{}), serve(t, map[string]string{"/": `<button onclick="for (;;);">Spin</button><button onclick="did('alive')">Other</button>`})
	s.must(t, "navigate", args{"url": app.URL})
	s.refuses(t, "click", args{"target": "text=Spin"}, "endless loop", "so it is recorded")
	s.must(t, "click", args{"target": "text=Other"}, "s3 click")
	app.did(t, "alive")
}

func TestAHugePageThatFloodsTheConsoleAndTheNetwork(t *testing.T) {
	t.Parallel()
	s, app := own(t, light(scenarios.Config{})), serve(t, map[string]string{"/": `<div id="l"></div><script>
		l.innerHTML = times(12500, (n) => '<div><b>Lot ' + n + '</b><i>new</i><button onclick="did(' + n + ')">Bid</button></div>');
		let n = 0; const flood = setInterval(() => { for (let i = 0; i < 40; i++) { console.log('noise', n++); if (i < 8) fetch('/noise?' + n) } if (n > 8000) clearInterval(flood) }, 5)</script>`})
	s.must(t, "navigate", args{"url": app.URL})
	s.must(t, "click", args{"target": "css=#l > :nth-child(9876) button"}, `in "Lot 9876"`)
	s.must(t, "console", nil, "left out")
	s.must(t, "save_scenario", args{"name": "bid"})
	s.must(t, "new_scenario", nil)
	s.must(t, "replay", args{"name": "bid"}, "PASS")
	app.did(t, "9876; 9876")
}

func TestADiskThatTakesNothingLosesNoStep(t *testing.T) {
	t.Parallel()
	// Permissions do not stop root, but a file in the folder's place stops everyone.
	write(t, "blocked", "")
	s, app := own(t, scenarios.Config{Dir: "blocked/store"}), serve(t, map[string]string{"/": `<input type="password" aria-label="Key" oninput="did(value)">`})
	s.must(t, "navigate", args{"url": app.URL}, "kept in memory only")
	s.must(t, "fill", args{"target": "label=Key", "value": "opensesame"})
	s.refuses(t, "save_scenario", args{"name": "key"}, "blocked")
	if err := os.Remove("blocked"); err != nil {
		t.Fatal(err)
	}
	s.must(t, "save_scenario", args{"name": "key"}, "2 steps")
	s.must(t, "replay", args{"name": "key"}, "PASS")
	app.did(t, "opensesame; opensesame")
}

func TestCancelledAndSimultaneousCalls(t *testing.T) {
	t.Parallel()
	s, app := shared(t), serve(t, map[string]string{"/": `<script>document.write(times(8, (n) => '<input aria-label="Field ' + n + '">'))</script>`})
	s.must(t, "navigate", args{"url": app.URL})
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := s.callWith(ctx, "expect", args{"kind": "text", "value": "never", "timeout_ms": 600000}); err == nil {
		t.Fatal("the wait should have been cancelled")
	}
	var calls sync.WaitGroup
	for n := 1; n <= 8; n++ {
		calls.Go(func() {
			s.call(t, "fill", args{"target": fmt.Sprint("label=Field ", n), "value": fmt.Sprint("value ", n)})
		})
		calls.Go(func() { s.call(t, "snapshot", nil) })
	}
	calls.Wait()
	draft, page := s.must(t, "scenarios", args{"name": "draft"}, "9 steps"), s.must(t, "snapshot", nil)
	for n := 1; n <= 8; n++ {
		has(t, draft, fmt.Sprintf(`"Field %d" with "value %[1]d"`, n))
		has(t, page, fmt.Sprintf(`"value %d"`, n))
	}
}

func TestTwoServersShareAFolder(t *testing.T) {
	t.Parallel()
	first, app := own(t, light(scenarios.Config{})), serve(t, map[string]string{"/": `<input type="password" aria-label="Key">`})
	second := own(t, light(scenarios.Config{Dir: first.dir}))
	var both sync.WaitGroup
	refused := make(chan bool, 2)
	for _, s := range []*server{first, second} {
		s.must(t, "navigate", args{"url": app.URL})
		if list := s.must(t, "scenarios", nil); strings.Contains(list, "left unsaved") {
			t.Errorf("a live server's draft is offered for rescue: %s", list)
		}
	}
	for i, s := range []*server{first, second} {
		both.Go(func() {
			s.call(t, "fill", args{"target": "label=Key", "value": fmt.Sprint("password-", i)})
			_, failed := s.call(t, "save_scenario", args{"name": "same", "verify": false})
			refused <- failed
		})
	}
	both.Wait()
	if one, other := <-refused, <-refused; one == other {
		t.Error("exactly one save should have been refused")
	}
	has(t, read(t, filepath.Join(first.dir, "secrets.env")), "PASSWORD=", "PASSWORD_2=", "password-0", "password-1")
}

func TestAMissingChromeIsNamed(t *testing.T) {
	t.Parallel()
	s := own(t, scenarios.Config{Browser: session.Options{ExecutablePath: "no/such/chrome"}})
	s.refuses(t, "navigate", args{"url": "http://127.0.0.1/"}, "no/such/chrome", "--executable-path")
	write(t, s.file("any"), read(t, filepath.Join(source, "testdata", "minimal.json")))
	s.refuses(t, "replay", args{"name": "any"}, "ERROR", "no/such/chrome")
}

func TestAChromeWithoutASandboxSaysWhatToDo(t *testing.T) {
	script := filepath.Join(t.TempDir(), "chrome")
	if err := os.WriteFile(script, []byte("#!/bin/sh\necho '[1:FATAL:zygote.cc] No usable sandbox!' >&2\nseq 500 >&2\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	s := own(t, scenarios.Config{Browser: session.Options{ExecutablePath: script}})
	s.refuses(t, "snapshot", nil, "No usable sandbox", "pass --no-sandbox")
}

func TestACancelledNavigationLeavesThePageUsable(t *testing.T) {
	t.Parallel()
	s, app := shared(t), serve(t, map[string]string{"/": `Still here`, "GET /get-does-hang": "0 hang\n"})
	s.must(t, "navigate", args{"url": app.URL})
	ctx, cancel := context.WithCancel(t.Context())
	var cancelling sync.WaitGroup
	cancelling.Go(func() { app.did(t, "/get-does-hang"); cancel() })
	if _, err := s.callWith(ctx, "navigate", args{"url": app.URL + "/get-does-hang"}); err == nil {
		t.Error("the call should have been cancelled")
	}
	cancelling.Wait()
	s.must(t, "snapshot", nil, "Still here")
}
