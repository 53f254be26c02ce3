//go:build linux

package tools_test

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"edgepilot/scenarios"
)

var humanRounds = flag.Int("human-rounds", 1, "how often a person's flow is recorded and replayed")

// grid puts each control before it at a known place, in cells of 200 by 50 pixels, and shows where the page is on the screen.
const grid = `<span id="tell" style="pointer-events: none"></span>
<style>body > * { position: absolute; box-sizing: border-box; width: 180px; height: 40px; margin: 0 }</style><script>
[...document.body.children].filter((el) => !el.matches('style, script')).forEach((el, i) => Object.assign(el.style, { left: i % 4 * 200 + 'px', top: Math.floor(i / 4) * 50 + 'px' }));
onmousemove = (e) => tell.textContent ||= 'Origin ' + (e.screenX - e.clientX) + ' ' + (e.screenY - e.clientY)</script>`

const humanPage = `<style>.menu { display: none; position: absolute; top: 100% } div:hover > .menu { display: block }</style>
<button aria-label="Star" onclick="did('star')"><svg width="150" height="30"><path d="M0 0h150v30h-150z"/></svg></button>
<input id="n" aria-label="Name" onkeydown="event.key === 'Enter' && did(value)">
<input id="p" type="password" aria-label="Password">
<label><input type="checkbox" onchange="did('news ' + checked)"> Newsletter, please</label>
<select aria-label="Size" onchange="did(value)"><option>Small<option>Medium<option>Large</select>
<button ondblclick="did('double')">Twice</button>
<button oncontextmenu="did('right'); return false">Menu</button>
<button onclick="this.remove(); did('removed')">Dismiss</button>
<div style="z-index: 1"><span style="display: block; height: 40px">Reports</span><div class="menu"><button style="width: 180px; height: 40px" onclick="did('csv')">As CSV</button></div></div>
<textarea id="t" aria-label="Note"></textarea>
<button onclick="did([p.value.length, JSON.stringify(t.value)])">Check</button>
<div style="cursor: grab" onpointerdown="window.onpointerup = (e) => { window.onpointerup = null; did('onto ' + e.target.id) }; return false">Card</div>
<div id="zone">Drop zone</div>
<iframe src="$OTHER/f" style="border: 0"></iframe>
<div id="h"></div>
<button onclick="did('sure ' + confirm('Sure?'))">Erase</button>
<div style="overflow: auto" aria-label="Terms" onscroll="a.disabled = scrollTop < 50"><p style="height: 300px">Long terms</p></div>
<button id="a" disabled onclick="did('agreed')">Agree</button>
<button onclick="history.pushState(0, '', '/step2'); did('route')">Route</button>
<a href="/b">Onward</a>` + grid + `
<script>h.attachShadow({ mode: 'open' }).innerHTML = '<button style="width: 180px; height: 40px" onclick="did(\'shadow\')">Shadow</button>';
onkeydown = (e) => { if (e.key === 'Escape') did('escape') };
a.click(); n.dispatchEvent(new Event('input', { bubbles: true })); setInterval(() => zone.click(), 500)</script>`

func display(t *testing.T) string {
	t.Helper()
	xvfb := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp")
	out, _ := xvfb.StdoutPipe()
	if err := xvfb.Start(); err != nil {
		t.Fatalf("this test needs Xvfb and xdotool: %v", err)
	}
	t.Cleanup(func() {
		_ = xvfb.Process.Signal(os.Interrupt)
		_ = xvfb.Wait()
	})
	number, _ := bufio.NewReader(out).ReadString('\n')
	return ":" + strings.TrimSpace(number)
}

// seat opens the app and starts recording. x sends input through the X server, and at moves to a cell of the grid.
func seat(t *testing.T, s *server, app *app) (x func(command string), at func(cell int) string) {
	t.Helper()
	x = func(command string) {
		// Chained after a move, keys would be posted to a window, not pressed.
		for part := range strings.SplitSeq(strings.Replace(command, " type ", "\ntype ", 1), "\n") {
			if out, err := exec.Command("xdotool", strings.Fields(part)...).CombinedOutput(); err != nil {
				t.Fatalf("xdotool %s: %v %s", part, err, out)
			}
		}
		time.Sleep(150 * time.Millisecond) // the person's pace
	}
	s.must(t, "new_scenario", nil)
	s.must(t, "navigate", args{"url": app.URL})
	var origin []string
	for i := 0; origin == nil && i < 50; i++ {
		x(fmt.Sprintf("mousemove %d 800", 900+i))
		origin = regexp.MustCompile(`Origin (\d+) (\d+)`).FindStringSubmatch(s.must(t, "snapshot", args{"find": "Origin"}))
	}
	location, _ := exec.Command("xdotool", "getmouselocation").Output()
	_, window, _ := strings.Cut(string(location), "window:")
	x("windowfocus " + strings.TrimSpace(window)) // there is no window manager to do it
	left, _ := strconv.Atoi(origin[1])
	top, _ := strconv.Atoi(origin[2])
	s.must(t, "record_human", args{"action": "start"})
	return x, func(cell int) string { return fmt.Sprintf("mousemove %d %d", left+cell%4*200+60, top+cell/4*50+12) }
}

// The input comes from outside the product, through the X server, at a fast person's pace.
func TestAPersonsFlowIsRecordedWhole(t *testing.T) {
	t.Setenv("DISPLAY", display(t))
	app := serve(t, map[string]string{"/": humanPage, "/step2": humanPage,
		"/f": `<body style="margin: 0"><button style="width: 180px; height: 40px" onclick="did('frame')">Framed</button>`,
		"/b": `<body style="margin: 0"><button style="width: 180px; height: 40px" onclick="did('on ' + location.pathname)">Mark</button>`})
	app.routes["/c"] = app.routes["/b"]
	s := own(t, scenarios.Config{Headless: new(false)})
	for range *humanRounds {
		x, at := seat(t, s, app)
		var effects []string
		for _, action := range [][2]string{
			{at(0) + " click 1", "star"}, {at(1) + " click 1 type --delay 30 Adx"}, {"key BackSpace a Return", "Ada"}, {"key Tab type --delay 30 hunter2!"},
			{at(3) + " click 1", "news true"}, {"key Tab Down", "Medium"}, {at(5) + " click --repeat 2 --delay 60 1", "double"}, {at(6) + " click 3", "right"},
			{at(7) + " click 1", "removed"}, {at(8)}, {at(12) + " click 1", "csv"}, {at(9) + " click 1 type --delay 30 one"}, {"key Return t w o"},
			{at(10) + " click 1", `8,"one\ntwo"`}, {at(11) + " mousedown 1 " + at(13) + " sleep 0.05 " + at(12) + " sleep 0.05 mouseup 1", "onto zone"},
			{at(13) + " click 1", "frame"}, {at(14) + " click 1", "shadow"}, {at(15) + " click 1 sleep 1.2"}, {"key Return", "sure true"},
			{"sleep 0.3 " + at(16) + " click --repeat 2 5"}, {at(17) + " click 1", "agreed"}, {"key Escape", "escape"}, {at(18) + " click 1", "route"},
			{at(19) + " click 1 sleep 0.6"}, {"key alt+Left sleep 0.6"}, {"key alt+Right sleep 0.6"}, {at(0) + " click 1", "on /b"},
			{"key ctrl+l type --delay 15 " + app.URL + "/c"}, {"key Return sleep 0.8"}, {at(4) + " " + at(0) + " click 1", "on /c"},
		} {
			if x(action[0]); action[1] != "" {
				app.did(t, action[1])
				effects = append(effects, action[1])
			}
		}
		steps := s.must(t, "record_human", args{"action": "stop"}, `click button "Star"`, `"Name" with "Ada"`, "{{secret.PASSWORD}}", `double-click button "Twice"`,
			`hover span "Reports"`, `with "one\ntwo"`, "navigate back", "navigate forward", "navigate /c")
		if strings.Contains(steps, "NOT recorded") || strings.Count(steps, " fill ") != 5 || strings.Contains(steps, `click div "Drop zone"`) {
			t.Fatalf("each field should be one fill, and nothing lost or forged:\n%s", steps)
		}
		s.must(t, "save_scenario", args{"name": "person", "overwrite": true})
		draft := s.must(t, "scenarios", args{"name": "draft"})
		x(at(0) + " click 1") // after the stop, so no step
		app.did(t, "on /c")
		s.must(t, "scenarios", args{"name": "draft"}, strings.SplitN(draft, ",", 2)[0])
		s.must(t, "replay", args{"name": "person"}, "PASS")
		app.did(t, strings.Join(effects, "; "))
	}
	if secrets := read(t, s.dir+"/secrets.env"); strings.Count(secrets, "=") != 1 {
		t.Errorf("only the whole password should be kept: %s", secrets)
	}
}

func TestAPersonsSlipsAndThePagesOwnDoingsAreToldApart(t *testing.T) {
	t.Setenv("DISPLAY", display(t))
	s, app := own(t, scenarios.Config{Headless: new(false)}), serve(t, map[string]string{
		"/f": `<body style="margin: 0"><input id="n" aria-label="Note" style="width: 180px; height: 40px">`,
		"/": `<input id="p" type="password" aria-label="Password"><iframe src="/f" style="border: 0"></iframe>
		<label><input id="c" type="checkbox"> Agree</label>
		<input aria-label="Tags" onkeydown="if (event.key === ',') { l.textContent += value + '|'; value = ''; return false }">
		<input aria-label="Labels" oninput="if (value.endsWith(',')) { l.innerHTML += '<b>' + value.slice(0, -1) + '|</b>'; value = '' }">
		<button onclick="history.pushState(0, '', '/saving'); setTimeout(() => history.back(), 250); onpopstate = () => did('back')">Save</button>
		<button onclick="did([p.value, frames[0].n.value, c.checked, l.textContent])">Check</button><p id="l"></p>
		<script>onclick = (e) => { if (e.target.localName === 'html') document.title += '!' }</script>` + grid})
	x, at := seat(t, s, app)
	for _, action := range []string{at(0) + " click 1 type first", at(1) + " click 1 type note", "key shift+Tab End s e c o n d",
		at(2) + " mousedown 1 " + at(14) + " mouseup 1", at(3) + " click 1 type --delay 40 red,blue,", at(4) + " click 1 type --delay 40 pink,grey,",
		at(5) + " click 1 sleep 0.6", at(30) + " click 1", at(6) + " click 1"} {
		x(action)
	}
	const effects = "back; firstsecond,note,false,red|blue|pink|grey|"
	app.did(t, effects)
	if steps := s.must(t, "record_human", args{"action": "stop"}, "a click on the empty page"); strings.Contains(steps, "second") || strings.Contains(steps, "navigate back") {
		t.Fatalf("no password and no step of the page's own should be in:\n%s", steps)
	}
	s.must(t, "save_scenario", args{"name": "slips", "verify": true}, "Verified: PASS")
	app.did(t, effects)
}

func TestRecordingAPersonNeedsAWindow(t *testing.T) {
	t.Setenv("DISPLAY", "")
	t.Setenv("WAYLAND_DISPLAY", "")
	own(t, scenarios.Config{}).refuses(t, "record_human", args{"action": "start"}, "no display", "import_scenario")
}
