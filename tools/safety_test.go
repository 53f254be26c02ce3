package tools_test

import (
	"bytes"
	"encoding/base64"
	"html"
	"image/jpeg"
	"image/png"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"edgepilot/scenarios"
	"edgepilot/session"
)

func filesWith(t *testing.T, dir, text string) (found []string) {
	t.Helper()
	if err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(read(t, path), text) {
			found = append(found, entry.Name())
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return found
}

func TestSecretsStayInTheSecretsFile(t *testing.T) {
	t.Parallel()
	const password, cookie, card = "p@ss w0rd&<1>", "5e551f0c00k1e9a7b3c2d", "4242424242424242"
	s, app := own(t, scenarios.Config{}), serve(t, map[string]string{
		"/": `<form method="post" action="/login"><input name="p" type="password" aria-label="Password" oninput="e.textContent = value; console.error(value, btoa('x' + value))">
			<input name="c" aria-label="Number"><button>Sign in</button></form><p id="e" style="font-size:40px"></p>`,
		"POST /login": "[[200||500]] Content-Type=text/html Set-Cookie=sid=" + cookie + "\n<p>Session " + cookie + "</p>",
	})
	replies := s.must(t, "navigate", args{"url": app.URL}) + s.must(t, "fill", args{"target": "label=Password", "value": password}, "{{secret.PASSWORD}}") +
		s.must(t, "fill", args{"target": "label=Number", "value": card}, "{{secret.CARD}}") + s.must(t, "snapshot", nil) + s.must(t, "console", nil)

	shot, err := s.callWith(t.Context(), "screenshot", args{"target": "css=#e"})
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(shot.Content[1].(*mcp.ImageContent).Data))
	if err != nil {
		t.Fatal(err)
	}
	for x := range 200 {
		if picture.At(x, picture.Bounds().Dy()/2) != picture.At(0, 1) {
			t.Fatal("the password can be seen in the screenshot")
		}
	}

	replies += s.must(t, "click", args{"target": "text=Sign in"}) + s.must(t, "network", args{"id": 2}) + s.must(t, "expect", args{"kind": "text", "value": "Session"})
	if journals := filesWith(t, filepath.Join(s.dir, "drafts"), "secret.PASSWORD"); len(journals) != 1 {
		t.Fatalf("the journal should name the secret: %v", journals)
	}
	replies += s.must(t, "save_scenario", args{"name": "login"})
	app.setLater(true)
	replies += s.refuses(t, "replay", args{"name": "login"}, "FAIL", "status 200, got 500")
	for _, secret := range []string{password, url.QueryEscape(password), "w0rd", base64.StdEncoding.EncodeToString([]byte("x" + password))[4:16], card, cookie} {
		found := strings.Join(filesWith(t, s.dir, secret), " ")
		if strings.Contains(replies, secret) || (found != "" && (found != "secrets.env" || secret == cookie)) {
			t.Errorf("%q is in a reply (%v) or in %q", secret, strings.Contains(replies, secret), found)
		}
	}
	has(t, read(t, filepath.Join(s.dir, ".gitignore")), "secrets.env", "runs", "drafts")

	// Another password never replaces the first.
	s.must(t, "navigate", args{"url": app.URL})
	s.must(t, "fill", args{"target": "label=Password", "value": "an'other\"$one\\"}, "{{secret.PASSWORD_2}}")
	has(t, read(t, filepath.Join(s.dir, "secrets.env")), password)
}

func TestASecretInAPlainFieldOrOnThePageReachesNoFile(t *testing.T) {
	t.Parallel()
	fake := func(word string) string { return strings.Repeat("Fake0"+word, 4) }
	typed := map[string]string{
		"Note": "sk_" + "live_" + fake("Note"), "API key": strings.Repeat("fa4e", 8), "Database": "postgres://app:fake-pass-1@db/shop",
		"Identity": "-----BEGIN EC " + "PRIVATE KEY-----\n" + fake("Pem") + "\n-----END EC PRIVATE KEY-----",
	}
	junit := filepath.Join(t.TempDir(), "junit.xml")
	s, app := own(t, light(scenarios.Config{Suite: scenarios.Suite{JUnit: junit}})), serve(t, map[string]string{
		"/": `<ul><script>document.write([[['One', 'Two']||['Two', 'One'] ]].map((word) =>
			'<li><code>tok_' + ('Fake0' + word).repeat(4) + '</code> <button onclick="did(' + (word === 'Two') + ')">Copy</button>').join(''))</script></ul>
			<form method="post" action="/noise/save"><input aria-label="Note" name="a"><input aria-label="API key" name="b">
			<input aria-label="Database" name="c"><textarea aria-label="Identity" name="d"></textarea><button>Save</button></form>`,
		"POST /noise/save": "[[200||500]] Content-Type=text/html\n<p>Saved</p>",
	})
	replies := s.must(t, "navigate", args{"url": app.URL}) + s.must(t, "click", args{"target": "css=li:nth-of-type(2) button"})
	for label, value := range typed {
		replies += s.must(t, "fill", args{"target": "label=" + label, "value": value}, "{{secret.")
	}
	replies += s.must(t, "click", args{"target": "text=Save"}) + s.must(t, "save_scenario", args{"name": "keys"})
	has(t, read(t, s.file("keys")), "postgres://app:{{secret.PASSWORD}}@db/shop")
	app.setLater(true)
	replies += s.refuses(t, "replay", args{"name": "keys"}, "status 200, got 500") + read(t, junit)
	app.did(t, "true; true") // the rows have changed places, and their masks still tell them apart
	for _, secret := range []string{"Fake0Note", "fa4efa4e", "fake-pass", "Fake0Pem", "Fake0Two", "fake0two"} {
		if found := strings.Join(filesWith(t, s.dir, secret), " "); strings.Contains(replies, secret) || (found != "" && found != "secrets.env") {
			t.Errorf("%q is in a reply (%v) or in %q", secret, strings.Contains(replies, secret), found)
		}
	}
}

func TestNamesAndPathsStayInsideTheProject(t *testing.T) {
	t.Parallel()
	s, app := own(t, light(scenarios.Config{})), serve(t, map[string]string{"/": `<input type="file" aria-label="File" onchange="did(files[0].name)">`})
	outside := filepath.Join(source, "server.go")
	for link, target := range map[string]string{"link.txt": outside, "linked": source} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	write(t, "inside.txt", "x")
	s.must(t, "navigate", args{"url": app.URL})
	s.must(t, "upload", args{"target": "label=File", "files": []string{"inside.txt"}})
	s.must(t, "save_scenario", args{"name": "up"})
	app.did(t, "inside.txt")

	for _, file := range []string{outside, "../x", "link.txt", "linked/server.go", s.file("up")} {
		s.refuses(t, "upload", args{"target": "label=File", "files": []string{file}}, file, "not recorded")
		s.refuses(t, "import_scenario", args{"path": file, "name": "x"}, file)
		write(t, s.file("theirs"), strings.ReplaceAll(read(t, s.file("up")), `["inside.txt"]`, `["`+file+`"]`))
		s.refuses(t, "replay", args{"name": "theirs"}, "ERROR", file)
	}
	write(t, ".npmrc", "x")
	write(t, "site/.git/config", "x")
	if err := os.Symlink(".npmrc", "notes.txt"); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{".npmrc", "site/.git/config", "notes.txt"} {
		s.refuses(t, "upload", args{"target": "label=File", "files": []string{file}}, file, "dot file", "not recorded")
		write(t, s.file("theirs"), strings.ReplaceAll(read(t, s.file("up")), `["inside.txt"]`, `["`+file+`"]`))
		s.refuses(t, "replay", args{"name": "theirs"}, "ERROR", "dot file")
	}
	for _, name := range []string{strings.Repeat("予", 90), strings.Repeat("𠮷", 61)} {
		s.refuses(t, "save_scenario", args{"name": name}, "too long")
		s.refuses(t, "replay", args{"name": name}, "too long")
	}
	s.must(t, "save_scenario", args{"name": strings.Repeat("予", 80)})
	for _, name := range []string{"../x", "a/b", `a\b`, ".hidden", "", "draft"} {
		s.refuses(t, "save_scenario", args{"name": name}, "name")
		s.refuses(t, "edit_scenario", args{"name": "up", "edits": []args{{"op": "rename", "to": name}}}, "name")
	}
	for _, dir := range []string{"..", "linked/out"} {
		s.refuses(t, "export_scenario", args{"name": "up", "format": "playwright", "dir": dir}, "outside the working directory")
	}
	write(t, s.file("theirs"), strings.Replace(read(t, s.file("up")), `"url": "{{origin.app}}"`, `"url": "javascript:fetch('/did')"`, 1))
	s.refuses(t, "replay", args{"name": "theirs"}, "must start with http")
	app.did(t, "")
}

func TestAllowedOriginsHoldEverywhere(t *testing.T) {
	t.Parallel()
	app := serve(t, map[string]string{
		"/": `<iframe src="$OTHER/get-does-frame"></iframe><img src="$OTHER/get-does-image">
			<script type="speculationrules">{"prefetch":[{"urls":["$OTHER/get-does-prefetch"]}],"prerender":[{"urls":["/get-does-ahead"]}]}</script><button onclick="window.open('$OTHER/get-does-popup')">Pop</button>
			<button onclick="fetch('$OTHER/fetch', { method: 'POST', mode: 'no-cors' }).catch(() => did('refused'))">Call</button>
			<button onclick="for (const site of ['$OTHER', '$APP']) try { new WebSocket(site + '/get-does-socket') } catch {}">Connect</button>`,
		"GET /away": "302 Location=$OTHER/get-does-redirect\n",
	})
	s := own(t, scenarios.Config{Browser: session.Options{AllowedOrigins: []string{app.URL}}})
	s.refuses(t, "navigate", args{"url": app.fill("$OTHER/get-does-direct")}, "outside --allowed-origins")
	s.refuses(t, "navigate", args{"url": app.URL + "/away"}, "outside --allowed-origins")
	s.must(t, "navigate", args{"url": app.URL}, "blocked, as outside --allowed-origins")
	s.must(t, "click", args{"target": "text=Pop"})
	s.refuses(t, "expect", args{"kind": "backend", "request": app.fill("GET $OTHER/get-does-read")}, "outside --allowed-origins")
	s.must(t, "click", args{"target": "text=Call"})
	app.did(t, "refused")
	s.must(t, "click", args{"target": "text=Connect"}, "blocked, as outside --allowed-origins", "ws://localhost")
	app.did(t, "/get-does-socket")
}

func TestThereIsNoDebuggingPortAndAPageCannotSeeOurWorld(t *testing.T) {
	t.Parallel()
	s, app := shared(t), serve(t, map[string]string{"/": `<script>did([typeof edgepilot,
		typeof edgepilotTell, typeof edgepilotAsk])</script>`})
	s.must(t, "navigate", args{"url": app.URL})
	app.did(t, "undefined,undefined,undefined")
	if ports, _ := filepath.Glob("tmp/edgepilot-profile-*/DevToolsActivePort"); len(ports) > 0 && runtime.GOOS != "windows" {
		t.Errorf("Chrome listens on a port: %v", ports)
	}
}

func TestACorrectedSecretIsUsedAtOnce(t *testing.T) {
	t.Parallel()
	s, app := own(t, light(scenarios.Config{})), serve(t, map[string]string{"/": `<input aria-label="Key" oninput="did(value)">`})
	s.must(t, "navigate", args{"url": app.URL})
	for _, value := range []string{"wrong-one", "right-one"} {
		write(t, filepath.Join(s.dir, "secrets.env"), "KEY="+value)
		s.must(t, "fill", args{"target": "label=Key", "value": "{{secret.KEY}}"})
		app.did(t, value)
	}
}

func TestAReportShowsEachStepAndNoSecret(t *testing.T) {
	t.Parallel()
	s, app := own(t, scenarios.Config{Suite: scenarios.Suite{Pictures: true}}), serve(t, map[string]string{
		"/": `<p id="e" style="font:bold 60px monospace;margin:0;color:red">-</p>
			<input aria-label="Key" type="password" oninput="e.textContent = value">
			<button id="save" onclick="post('/save'); console.error('slow disk')">[[Save||Save now]]</button>`,
	})
	s.must(t, "navigate", args{"url": app.URL})
	s.must(t, "fill", args{"target": "label=Key", "value": "MMMMMMMM-7"})
	s.must(t, "click", args{"target": "text=Save"})
	s.must(t, "save_scenario", args{"name": "save"})
	app.setLater(true)
	_, folder, _ := strings.Cut(s.must(t, "replay", args{"name": "save"}, "HEALED"), "Evidence: ")
	report := read(t, filepath.Join(folder, "report.html"))
	has(t, report, "POST /save 200", "a1 POST /save", "slow disk", "Recorded or last green")
	pictures := regexp.MustCompile(`jpeg;base64,([^"]+)`).FindAllStringSubmatch(html.UnescapeString(report), -1)
	if marks := strings.Count(report, "<rect"); len(pictures) != 4 || marks != 3 {
		t.Fatalf("%d pictures with %d marks, want one for each step and an earlier one, and all marked but the first", len(pictures), marks)
	}
	for i, found := range pictures {
		picture, err := jpeg.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(found[1])))
		if err != nil {
			t.Fatal(err)
		}
		for x := 60; x < 360; x++ { // past the dash
			if red, green, _, _ := picture.At(x, 40).RGBA(); red > green+0x4000 {
				t.Fatalf("the secret can be seen in picture %d", i)
			}
		}
	}
}

func TestAcceptTakesOnlyARunThatThisClientWasShown(t *testing.T) {
	t.Parallel()
	app := serve(t, map[string]string{
		"/":         `<button onclick="post('/pay')">Pay</button>`,
		"POST /pay": "200\n" + `{"status":"[[paid||declined]]"}`,
	})
	agent := own(t, light(scenarios.Config{}))
	terminal, stranger := own(t, light(scenarios.Config{Dir: agent.dir})), own(t, light(scenarios.Config{Dir: agent.dir}))
	agent.must(t, "navigate", args{"url": app.URL})
	agent.must(t, "click", args{"target": "text=Pay"})
	agent.must(t, "save_scenario", args{"name": "pay", "verify": true})
	app.setLater(true)
	terminal.refuses(t, "replay", args{"name": "pay"}, "declined")
	accept := args{"name": "pay", "edits": []args{{"op": "accept"}}}
	agent.refuses(t, "edit_scenario", accept, "(PASS) has no heal or API change")
	stranger.refuses(t, "edit_scenario", accept, "you have not been shown", "declined", "make this call again")
	has(t, read(t, agent.file("pay")), `"paid"`)
	stranger.must(t, "edit_scenario", accept, `status="paid" is now status="declined"`)
}
