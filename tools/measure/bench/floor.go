package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"time"

	"github.com/tidwall/gjson"
)

// leanFlags turn off what costs time at the start or in each new context, so that the floor is a low one.
var leanFlags = []string{
	"--headless", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run", "--disable-background-networking",
	"--disable-component-update", "--disable-sync", "--disable-extensions", "--disable-component-extensions-with-background-pages",
	"--disable-default-apps", "--disable-breakpad", "--disable-field-trial-config", "--disable-back-forward-cache",
	"--disable-gpu-compositing", "--disable-dev-shm-usage", "--password-store=basic",
	"--disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,SpareRendererForSitePerProcess," +
		"RenderDocument,PaintHolding,NetworkTimeServiceQuerying,LensOverlay,WebUIOmniboxPopup,WebUIOmniboxAimPopup," +
		"WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton",
}

// rawBrowser is the least that can drive the checkout: CDP over a pipe, with real input, no checks and no events.
type rawBrowser struct {
	cmd     *exec.Cmd
	profile string
	in      io.WriteCloser
	out     *bufio.Reader
	lastID  int
	session string
}

func launchRaw() *rawBrowser {
	b := &rawBrowser{profile: must(os.MkdirTemp("", "edgepilot-floor-"))}
	b.cmd = exec.Command(*browser, append([]string{"--user-data-dir=" + b.profile}, leanFlags...)...)
	if os.Geteuid() == 0 {
		b.cmd.Args = append(b.cmd.Args, "--no-sandbox")
	}
	commands, in, err := os.Pipe()
	check(err)
	out, answers, err := os.Pipe()
	check(err)
	b.cmd.ExtraFiles, b.in, b.out = []*os.File{commands, answers}, in, bufio.NewReader(out)
	check(b.cmd.Start())
	check(commands.Close())
	check(answers.Close())
	return b
}

func (b *rawBrowser) close() {
	check(b.in.Close()) // Chrome ends with its pipe
	_ = b.cmd.Wait()
	_ = os.RemoveAll(b.profile) // a helper process may still be writing there
}

func (b *rawBrowser) try(method string, params args) gjson.Result {
	b.lastID++
	message := args{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		message["sessionId"] = b.session
	}
	must(b.in.Write(append(must(json.Marshal(message)), 0)))
	for {
		if answer := gjson.ParseBytes(must(b.out.ReadBytes(0))); answer.Get("id").Int() == int64(b.lastID) {
			return answer
		}
	}
}

func (b *rawBrowser) send(method string, params args) gjson.Result {
	answer := b.try(method, params)
	if answer.Get("error").Exists() {
		log.Fatalf("%s: %s", method, answer.Get("error"))
	}
	return answer.Get("result")
}

// until has the page poll the expression, and asks again if a navigation comes between.
func (b *rawBrowser) until(expression string) gjson.Result {
	const limit = 30 * time.Second
	script := fmt.Sprintf(`new Promise((done) => {
		const look = (left) => { const found = %s; found || !left ? done(found) : setTimeout(look, 2, left - 1) };
		look(500);
	})`, expression)
	for start := time.Now(); time.Since(start) < limit; {
		params := args{"expression": script, "awaitPromise": true, "returnByValue": true}
		found := b.try("Runtime.evaluate", params).Get("result.result.value")
		if found.IsObject() || found.Bool() {
			return found
		}
	}
	log.Fatalf("not within %s: %s", limit, expression)
	return gjson.Result{}
}

func (b *rawBrowser) click(selector string) {
	const bounds = "document.readyState === 'complete' && document.querySelector(%q)?.getBoundingClientRect().toJSON()"
	box := b.until(fmt.Sprintf(bounds, selector))
	x, y := box.Get("x").Float()+box.Get("width").Float()/2, box.Get("y").Float()+box.Get("height").Float()/2
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.send("Input.dispatchMouseEvent", args{"type": event, "x": x, "y": y, "button": "left", "clickCount": 1})
	}
}

func (b *rawBrowser) insert(selector, text string) {
	b.until(fmt.Sprintf("[...document.querySelectorAll(%q)].some((field) => !field.focus())", selector))
	b.send("Input.insertText", args{"text": text})
}

// checkout books in a new context, and returns the time after the first page.
func (b *rawBrowser) checkout(address string) time.Duration {
	context := b.send("Target.createBrowserContext", args{}).Get("browserContextId").String()
	target := b.send("Target.createTarget", args{"url": address, "browserContextId": context, "width": 1280, "height": 860})
	attached := b.send("Target.attachToTarget", args{"targetId": target.Get("targetId").String(), "flatten": true})
	b.session = attached.Get("sessionId").String()
	b.until("document.readyState === 'complete' && !!document.querySelector('li')")
	start := time.Now()
	b.click("li:nth-child(2) button")
	b.insert("#guest", "Ada Lovelace")
	b.until("!!(document.querySelector('#therapist').value = 'Mina')")
	b.until("!!(document.querySelector('#date').value = '2031-06-10')")
	b.click("[role=group] button:nth-child(2)")
	b.insert("#card", "4242 4242 4242 4242")
	b.click("[type=submit]")
	b.until("document.body.textContent.includes('Your order is 4')")
	took := time.Since(start)
	b.session = ""
	b.send("Target.disposeBrowserContext", args{"browserContextId": context})
	return took
}

// floor shows how much of our time any driver of this browser would need.
func (r *rig) floor() {
	raw := func(count int) (all, afterFirstPage time.Duration) {
		all = r.placing(count, func() {
			b := launchRaw()
			defer b.close()
			for range count {
				afterFirstPage = b.checkout(r.spa.URL)
			}
		})
		return all, afterFirstPage
	}
	cold := func(count int) measure {
		return func() time.Duration {
			all, _ := raw(count)
			return all
		}
	}
	inTurns("One replay from a cold command, to raw CDP", r.replay("checkout"), cold(1))
	inTurns("Ten scenarios, one worker, to raw CDP", r.replay(r.copies(10)...), cold(10))
	inTurns("An agent's calls after the first page, to raw CDP", r.agent, func() time.Duration {
		_, took := raw(1)
		return took
	})
}
