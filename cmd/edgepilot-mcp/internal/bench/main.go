// Bench measures edge-pilot beside Playwright Test and Playwright MCP, on the demo's checkout and in the same browser.
//
//	go run ./cmd/edgepilot-mcp/internal/bench -server FILE -rivals DIR [compare|startup|suite]...
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"edgepilot/cmd/edgepilot-mcp/internal/shop"
)

var (
	server  = flag.String("server", "edgepilot-mcp", "the built server")
	rivals  = flag.String("rivals", "", "a folder in which @playwright/test and @playwright/mcp are installed")
	browser = flag.String("browser", "chromium", "the browser for all three")
	rounds  = flag.Int("rounds", 7, "how often each measurement is taken")
	replays = flag.Int("replays", 200, "the scenarios of the suite")
)

// rig is a project with the checkout recorded in it.
type rig struct {
	dir string
	spa *shop.Shop
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	*server, *browser = must(filepath.Abs(*server)), must(exec.LookPath(*browser))
	parts := map[string]func(*rig){"compare": (*rig).compare, "startup": (*rig).startup, "suite": (*rig).suite}
	for _, name := range flag.Args() {
		if parts[name] == nil {
			log.Fatalf("there is no benchmark %q", name)
		}
		r := &rig{must(os.MkdirTemp("", "edgepilot-bench-")), must(shop.Open())}
		c := r.connect()
		c.drive(shop.Checkout(r.spa.URL))
		c.call("save_scenario", map[string]any{"name": "checkout"})
		c.close()
		parts[name](r)
		r.spa.Close()
		check(os.RemoveAll(r.dir))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2].Round(time.Millisecond / 10)
}

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.Command(*server, append(args, "--headless", "--executable-path", *browser)...)
	cmd.Dir = r.dir
	return cmd
}

// timed runs a command that must place so many orders.
func (r *rig) timed(cmd *exec.Cmd, orders int) time.Duration {
	before, start := len(r.spa.Orders()), time.Now()
	if out, err := cmd.CombinedOutput(); err != nil || len(r.spa.Orders()) != before+orders {
		log.Fatalf("%v: %v, with %d orders\n%s", cmd.Args, err, len(r.spa.Orders())-before, out)
	}
	return time.Since(start)
}

// copies makes so many scenarios of the checkout.
func (r *rig) copies(count int) (names []string) {
	folder := filepath.Join(r.dir, ".edgepilot", "scenarios")
	content := must(os.ReadFile(filepath.Join(folder, "checkout.json")))
	for i := range count {
		names = append(names, fmt.Sprintf("copy-%d-%03d", count, i))
		check(os.WriteFile(filepath.Join(folder, names[i]+".json"), content, 0o644))
	}
	return names
}

func (r *rig) startup() {
	var times []time.Duration
	idle := 0
	for range *rounds * 3 {
		start := time.Now()
		c := r.connect()
		times, idle = append(times, time.Since(start)), c.megabytes("VmRSS")
		c.close()
	}
	fmt.Printf("First answer after start: %s. Memory when idle: %d MB\n", median(times), idle)
}

func (r *rig) suite() {
	for _, count := range []int{*replays / 10, *replays} {
		folder := filepath.Join(r.dir, ".edgepilot", "scenarios")
		for _, old := range must(filepath.Glob(filepath.Join(folder, "copy-*"))) {
			check(os.Remove(old))
		}
		r.copies(count - 1)
		c, before, start := r.connect(), len(r.spa.Orders()), time.Now()
		verdict := c.call("replay", nil)
		if len(r.spa.Orders()) != before+count {
			log.Fatal(verdict)
		}
		fmt.Printf("A suite of %d: %s a scenario, peak memory %d MB, %.4s\n", count, (time.Since(start) / time.Duration(count)).Round(time.Millisecond), c.megabytes("VmHWM"), verdict)
		c.close()
	}
}
