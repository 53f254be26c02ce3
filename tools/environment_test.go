//go:build unix

package tools_test

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"edgepilot/scenarios"
	"edgepilot/session"
)

func chromePath(t *testing.T) string {
	t.Helper()
	for _, name := range []string{os.Getenv("EDGEPILOT_EXECUTABLE_PATH"), "google-chrome", "chromium", "chromium-browser", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("no Chrome: set EDGEPILOT_EXECUTABLE_PATH")
	return ""
}

func TestARunningBrowserIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	app := serve(t, map[string]string{"/theirs": `<script>document.cookie = 'mine=1'; did('open')</script>`, "/": `<button onclick="did('cookie:' + document.cookie)">Go</button>`})
	profile, err := os.MkdirTemp("tmp", "theirs")
	if err != nil {
		t.Fatal(err)
	}
	browser := exec.Command(chromePath(t), "--headless", "--no-sandbox", "--remote-debugging-port=0", "--disable-background-networking", "--disable-component-update", "--user-data-dir="+profile, app.URL+"/theirs")
	browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stderr, _ := browser.StderrPipe()
	if err := browser.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = syscall.Kill(-browser.Process.Pid, syscall.SIGKILL)
		_ = browser.Wait()
	}()
	endpoint := ""
	for lines := bufio.NewScanner(stderr); endpoint == "" && lines.Scan(); {
		endpoint = strings.Replace(regexp.MustCompile(`ws://[\d.:]+`).FindString(lines.Text()), "ws", "http", 1)
	}
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	app.did(t, "open")
	pages := func() string {
		request, _ := http.NewRequest(http.MethodGet, endpoint+"/json/list", nil)
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return fmt.Sprint(regexp.MustCompile(`"url": "http[^"]*"`).FindAllString(string(body), -1))
	}
	before := pages()

	s := start(t, scenarios.Config{Browser: session.Options{Endpoint: endpoint}})
	s.must(t, "navigate", args{"url": app.URL})
	s.must(t, "click", args{"target": "text=Go"})
	s.refuses(t, "navigate", args{"url": endpoint + "/json/list"}, "debugging port")
	s.must(t, "save_scenario", args{"name": "go", "verify": true}, "Verified: PASS")
	s.close()
	app.did(t, "cookie:; cookie:")
	if after := pages(); after != before || !strings.Contains(after, "/theirs") {
		t.Errorf("its tabs were %s, and are %s", before, after)
	}
}

func TestStorageStateTestIDsAndCertificates(t *testing.T) {
	t.Parallel()
	app := serve(t, map[string]string{"/": `<button data-qa="who" onclick="did([document.cookie, localStorage.theme, innerWidth]); localStorage.clear()">Who</button>`})
	secure := httptest.NewUnstartedServer(app)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	write(t, "state.json", "\ufeff"+`{"cookies":[{"name":"user","value":"ada","domain":"127.0.0.1","path":"/","expires":-1,"httpOnly":false,"secure":false,"sameSite":"Lax"}],`+
		"\r\n"+`"origins":[{"origin":"`+secure.URL+`","localStorage":[{"name":"theme","value":"dark"}]}]}`)
	shared(t).refuses(t, "navigate", args{"url": secure.URL}, "--ignore-https-errors")

	s := own(t, scenarios.Config{StorageState: "state.json", Browser: session.Options{IgnoreHTTPSErrors: true, TestIDAttribute: "data-qa"}})
	s.must(t, "new_scenario", args{"viewport": "390x844"})
	for range 2 {
		s.must(t, "navigate", args{"url": secure.URL})
		s.must(t, "click", args{"target": "testid=who"})
	}
	s.must(t, "save_scenario", args{"name": "who", "verify": true}, "PASS")
	app.did(t, "user=ada,dark,390; user=ada,,390; user=ada,dark,390; user=ada,,390")
}

func TestTheProxyServerIsUsed(t *testing.T) {
	t.Parallel()
	proxy := serve(t, map[string]string{"/": `Through the proxy`})
	s := own(t, scenarios.Config{Browser: session.Options{Proxy: proxy.URL}})
	for _, address := range []string{"http://shop.invalid/", serve(t, map[string]string{"/": `Direct`}).URL} {
		s.must(t, "navigate", args{"url": address}, "Through the proxy")
	}
}

func TestAReplayHasTheRecordedLocaleAndTimeZone(t *testing.T) {
	t.Parallel()
	s, app := shared(t), serve(t, map[string]string{"/": `<script>did([navigator.language,
		Intl.DateTimeFormat().resolvedOptions().timeZone, (1.5).toLocaleString(), navigator.userAgentData.brands.length > 0].join(' '))</script>`})
	write(t, s.file("abroad"), `{"version":1,"browser":{"width":800,"height":600,"locale":"de-DE","timeZone":"Asia/Tokyo"},
		"steps":[{"id":"s1","description":"","action":"navigate","url":"`+app.URL+`"}]}`)
	s.must(t, "replay", args{"name": "abroad"}, "PASS")
	app.did(t, "de-DE Asia/Tokyo 1,5 true")
}

func TestABodyOf33MegabytesIsChecked(t *testing.T) {
	t.Parallel()
	s, app := own(t, light(scenarios.Config{})), serve(t, map[string]string{
		"/":            `<button onclick="post('/report').then(() => textContent = 'Done')">Build</button>`,
		"POST /report": "200\n" + `{"rows":"` + strings.Repeat("x", 33<<20) + `","success":[[true||false]]}`,
	})
	s.must(t, "navigate", args{"url": app.URL})
	s.must(t, "click", args{"target": "text=Build"})
	s.must(t, "expect", args{"kind": "text", "value": "Done", "timeout_ms": 60000})
	s.must(t, "save_scenario", args{"name": "big"}, "success=true")
	app.setLater(true)
	s.refuses(t, "replay", args{"name": "big", "timeout_ms": 60000}, "success")
	if size := len(read(t, s.file("big"))); size > 5000 {
		t.Errorf("the scenario has %d bytes", size)
	}
}

func TestAFailureLeavesEvidenceThatAPersonCanOpen(t *testing.T) {
	t.Parallel()
	const hostile = `&lt;img src=x onerror=&quot;did('ran')&quot;&gt;`
	s, app := borrow(t, true), serve(t, map[string]string{"/": `<button>[[Save||Delete ` + hostile + `]]</button><script>console.error('</pre><script>did(1)<' + '/script>')</script>`})
	recorder := own(t, light(scenarios.Config{Dir: s.dir, Suite: scenarios.Suite{Pictures: true}}))
	recorder.must(t, "navigate", args{"url": app.URL})
	recorder.must(t, "click", args{"target": "text=Save"})
	recorder.must(t, "save_scenario", args{"name": "save", "verify": false})
	app.setLater(true)
	var folder string
	for range 7 {
		folder = regexp.MustCompile(`Evidence: (.*)`).FindStringSubmatch(s.refuses(t, "replay", args{"name": "save", "timeout_ms": 100}, "FAIL save at s2"))[1]
	}
	if runs, _ := filepath.Glob(filepath.Join(filepath.Dir(folder), "2*")); len(runs) != 5 {
		t.Errorf("old runs should be pruned to 5: %v", runs)
	}
	has(t, read(t, filepath.Join(folder, "result.json")), `"verdict": "FAIL"`, `"viewport": "1280x720"`, `Chrome/`, `"candidates"`, `"console"`, app.URL)
	has(t, read(t, filepath.Join(folder, "snapshot.txt")), `button "Delete`)
	has(t, read(t, filepath.Join(folder, "screenshot.png")), "PNG")

	report := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer report.Close()
	s.must(t, "navigate", args{"url": report.URL + "/report.html"}, "FAIL", `click button \"Save\"`, "onerror=", "its meaning is the opposite", "</pre><script>")
	for selector, count := range map[string]int{"css=svg image": 2, "css=svg rect": 2, "css=img": 0} {
		s.must(t, "expect", args{"kind": "count", "target": selector, "value": count})
	}
	if calls := s.must(t, "network", nil); strings.Count(calls, "GET ") != 1 {
		t.Errorf("the report should load nothing: %s", calls)
	}
}

func TestASuiteGoesOnPastABrokenFileAndReportsProgress(t *testing.T) {
	t.Parallel()
	s, minimal := own(t, scenarios.Config{Suite: scenarios.Suite{Workers: 2}}), read(t, filepath.Join(source, "testdata", "minimal.json"))
	write(t, s.file("a"), strings.Replace(minimal, `"version": 1,`, `"version": 1, "tags": ["smoke"],`, 1))
	write(t, s.file("b"), minimal[:60])
	write(t, s.file("c"), minimal)
	params := &mcp.CallToolParams{Name: "replay", Arguments: args{}}
	params.SetProgressToken(1)
	result, err := s.CallTool(t.Context(), params)
	if err != nil || !result.IsError {
		t.Fatal(result, err)
	}
	has(t, result.Content[0].(*mcp.TextContent).Text, "ERROR: 3 scenarios, 1 ERROR, 2 PASS", "b.json: line 3", "report.html")
	has(t, <-s.progress+<-s.progress+<-s.progress, "PASS a", "ERROR b", "PASS c")
	s.must(t, "edit_scenario", args{"name": "b", "edits": []args{{"op": "delete"}}})
	s.must(t, "replay", args{"tags": []string{"smoke"}}, "PASS a:")
	s.refuses(t, "replay", args{"tags": []string{"none"}}, "ERROR")
}

func TestARecorderFileIsHardenedOnImport(t *testing.T) {
	t.Parallel()
	s, app := shared(t), serve(t, map[string]string{
		"/": `<ul><script>document.write([ [[||'Vase', ]]'Mug', 'Lamp'].map((ware) => '<li>' + ware + ' <button onclick="did(\'' + ware + '\')">Add</button>').join(''))</script></ul>
			<iframe src="/f"></iframe><div id="h"></div><script>h.attachShadow({ mode: 'open' }).innerHTML = '<label><input type="checkbox" onchange="did(checked)">Gift</label>'</script>`,
		"/f": `<input aria-label="Name" onkeydown="event.key === 'Enter' && did(value)">`,
	})
	write(t, "recording.json", `{"title":"Buy a lamp","steps":[
		{"type":"setViewport","width":900,"height":700},
		{"type":"navigate","url":"https://shop.invalid/"},
		{"type":"click","selectors":[["aria/Add"],["li:nth-of-type(2) > button"],["xpath//html/body/ul/li[2]/button"]],"offsetX":1,"offsetY":1},
		{"type":"click","selectors":[["#h","input"]],"offsetX":1,"offsetY":1},
		{"type":"click","frame":[0],"selectors":["aria/Name[role=\"textbox\"]"],"offsetX":1,"offsetY":1},
		{"type":"change","frame":[0],"selectors":["aria/Name[role=\"textbox\"]"],"value":"Ada {{x}}"},
		{"type":"keyDown","key":"Enter"},{"type":"keyUp","key":"Enter"},
		{"type":"waitForElement","selectors":["pierce/input"],"count":1},
		{"type":"waitForElement","selectors":["text/Oops"],"visible":false},
		{"type":"waitForExpression","expression":"did('ran')"}]}`)
	s.must(t, "import_scenario", args{"path": "recording.json", "name": "lamp", "base_url": app.URL}, "7 steps", "Not imported: step 11 (waitForExpression)")
	app.did(t, "Lamp; true; Ada {{x}}")
	app.setLater(true)
	s.must(t, "replay", args{"name": "lamp"}, "PASS")
	app.did(t, "Lamp; true; Ada {{x}}")

	s.must(t, "export_scenario", args{"name": "lamp", "format": "playwright", "dir": "out"}, "Wrote")
	write(t, "out/lamp.spec.ts", "mine")
	s.refuses(t, "export_scenario", args{"name": "lamp", "format": "playwright", "dir": "out"}, "already exists")
	s.must(t, "export_scenario", args{"name": "lamp", "format": "playwright", "dir": "out", "overwrite": true})
}

func TestAnImportedStepWaitsForItsOwnPage(t *testing.T) {
	t.Parallel()
	s, app := shared(t), serve(t, map[string]string{
		"/":      `<div><button onclick="did('main')">Delete</button></div><a href="#" onclick="setTimeout(() => window.open('/popup'), 900)">Open</a>`,
		"/popup": `<div><button onclick="did('popup')">OK</button></div>`,
	})
	write(t, "popup.json", `{"steps":[{"type":"navigate","url":"`+app.URL+`/"},
		{"type":"waitForElement","selectors":[["#gone"],["a"]]},
		{"type":"click","selectors":["a"]},
		{"type":"click","target":"`+app.URL+`/popup","selectors":["div > button"]}]}`)
	s.must(t, "import_scenario", args{"path": "popup.json", "name": "popup"})
	s.must(t, "replay", args{"name": "popup"}, "PASS")
	app.did(t, "popup; popup")
}

func TestATokenInTheEndpointStaysOutOfErrors(t *testing.T) {
	t.Parallel()
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	for _, scheme := range []string{"http", "ws"} {
		s := own(t, scenarios.Config{Browser: session.Options{Endpoint: strings.Replace(gone.URL, "http", scheme, 1) + "/?token=hush"}})
		if reply := s.refuses(t, "snapshot", nil, "refused"); strings.Contains(reply, "hush") {
			t.Error(reply)
		}
	}
}

func TestAnImportedClickBesideAWrappersButtonStaysBesideIt(t *testing.T) {
	t.Parallel()
	s, app := shared(t), serve(t, map[string]string{
		"/": `<footer style="width:300px;padding:20px;text-align:center"><button onclick="did('sent')">Send</button></footer>
			<aside style="width:300px;padding:20px"><div onclick="did('paid')">Pay</div></aside>`,
	})
	write(t, "corner.json", `{"steps":[{"type":"navigate","url":"`+app.URL+`/"},
		{"type":"click","selectors":["footer"],"offsetX":4.5,"offsetY":6},
		{"type":"click","selectors":["aside"],"offsetX":4,"offsetY":6},
		{"type":"click","selectors":["footer"],"offsetX":170,"offsetY":30}]}`)
	s.must(t, "import_scenario", args{"path": "corner.json", "name": "corner"})
	app.did(t, "sent")
	s.must(t, "replay", args{"name": "corner"}, "PASS")
	app.did(t, "sent")
}

func TestAServiceWorkerStartsUnderAnyCertificateAndAnExpiredCookieIsNamed(t *testing.T) {
	t.Parallel()
	app := serve(t, map[string]string{"/": `<script>navigator.serviceWorker.register('/worker.js').then(() => did('on'), did)</script>`})
	mux := http.NewServeMux()
	mux.Handle("/", app)
	mux.HandleFunc("/worker.js", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/javascript") })
	secure := httptest.NewTLSServer(mux)
	defer secure.Close()
	write(t, "expired.json", `{"cookies":[{"name":"login","value":"ada","domain":"127.0.0.1","path":"/","expires":1000}]}`)
	s := own(t, scenarios.Config{StorageState: "expired.json", Browser: session.Options{IgnoreHTTPSErrors: true}})
	s.must(t, "navigate", args{"url": secure.URL}, "cookies that have expired: login")
	app.did(t, "on")
}

func TestALongCallTellsThatItGoesOn(t *testing.T) {
	t.Parallel()
	s := own(t, light(scenarios.Config{}))
	s.must(t, "navigate", args{"url": serve(t, map[string]string{"/": `Empty`}).URL})
	params := &mcp.CallToolParams{Name: "expect", Arguments: args{"kind": "text", "value": "never", "timeout_ms": 6000}}
	params.SetProgressToken(1)
	if _, err := s.CallTool(t.Context(), params); err != nil || len(s.progress) == 0 {
		t.Error("no progress was sent", err)
	}
}
