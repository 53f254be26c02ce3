// Bench measures edge-pilot beside Playwright Test, Playwright MCP, agent-browser and raw CDP, in the same browser, and
// how its own cost grows with a job. The parts are compare (or only its agents), once, snapshot, floor, startup, suite,
// clicks, reads, upload, read-back, pictures and database. Without a name it runs all.
//
//	go run ./tools/measure/bench -server FILE -rivals DIR [PART]...
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"edgepilot/tools/shop"
)

var (
	server  = flag.String("server", "edgepilot-mcp", "the built server")
	rivals  = flag.String("rivals", "", "a folder in which @playwright/test, @playwright/mcp and agent-browser are installed")
	browser = flag.String("browser", "chromium", "the browser for all of them")
	rounds  = flag.Int("rounds", 7, "how often each measurement is taken")
	replays = flag.Int("replays", 200, "the scenarios of the suite")
)

// rig is a project with the checkout recorded in it.
type rig struct {
	dir       string
	spa       *shop.Shop
	site      *site
	agentPeak int
}

type args = map[string]any

func main() {
	log.SetFlags(0)
	flag.Parse()
	*server, *browser = must(filepath.Abs(*server)), must(exec.LookPath(*browser))
	parts := map[string]func(*rig){
		"compare": (*rig).compare, "agents": (*rig).agents, "snapshot": (*rig).snapshot, "floor": (*rig).floor, "startup": (*rig).startup,
		"suite": (*rig).suite, "read-back": (*rig).readBack, "clicks": (*rig).clicks, "reads": (*rig).reads, "upload": (*rig).upload,
		"pictures": (*rig).pictures, "once": (*rig).once, "database": (*rig).database,
	}
	names := flag.Args()
	if len(names) == 0 {
		names = strings.Fields("compare once snapshot floor startup suite clicks reads upload read-back pictures database")
	}
	for _, name := range names {
		if parts[name] == nil {
			log.Fatalf("there is no benchmark %q", name)
		}
		r := &rig{dir: must(os.MkdirTemp("", "edgepilot-bench-")), spa: must(shop.Open("0")), site: openSite()}
		c := r.connect()
		c.drive(shop.Checkout(r.spa.URL))
		c.call("save_scenario", map[string]any{"name": "checkout"})
		c.close()
		parts[name](r)
		r.spa.Close()
		r.site.Close()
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

func (r *rig) command(arguments ...string) *exec.Cmd {
	cmd := exec.Command(*server, append(arguments, "--headless", "--executable-path", *browser)...)
	cmd.Dir = r.dir
	return cmd
}

func run(cmd *exec.Cmd) {
	if out, err := cmd.CombinedOutput(); err != nil {
		log.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
}

// placing times work that must place so many orders.
func (r *rig) placing(orders int, work func()) time.Duration {
	before := len(r.spa.Orders())
	took := timeOf(work)
	if placed := len(r.spa.Orders()) - before; placed != orders {
		log.Fatalf("%d orders were placed, not %d", placed, orders)
	}
	return took
}

// booking times the calls after the first page. They must place an order.
func (r *rig) booking(c *process, calls []shop.Call) (took time.Duration) {
	r.placing(1, func() { took = c.drive(calls) })
	return took
}

func (r *rig) replay(names ...string) measure {
	return func() time.Duration {
		return r.placing(len(names), func() { run(r.command(append([]string{"replay"}, names...)...)) })
	}
}

func (r *rig) agent() time.Duration {
	c := r.connect()
	defer c.close()
	took := r.booking(c, shop.Checkout(r.spa.URL))
	r.agentPeak = max(r.agentPeak, c.megabytes("VmHWM"))
	return took
}

func (r *rig) scenarios() string { return filepath.Join(r.dir, ".edgepilot", "scenarios") }

// copies makes so many scenarios of the checkout.
func (r *rig) copies(count int) (names []string) {
	folder := r.scenarios()
	content := must(os.ReadFile(filepath.Join(folder, "checkout.json")))
	for i := range count {
		names = append(names, fmt.Sprintf("copy-%d-%03d", count, i))
		check(os.WriteFile(filepath.Join(folder, names[i]+".json"), content, 0o644))
	}
	return names
}

func (r *rig) pictures() {
	inTurns("A replay with --pictures, to one without", func() time.Duration {
		return r.placing(1, func() { run(r.command("replay", "checkout", "--pictures")) })
	}, r.replay("checkout"))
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
		folder := r.scenarios()
		for _, old := range must(filepath.Glob(filepath.Join(folder, "copy-*"))) {
			check(os.Remove(old))
		}
		r.copies(count - 1)
		c, before, start := r.connect(), len(r.spa.Orders()), time.Now()
		verdict := c.call("replay", nil)
		if len(r.spa.Orders()) != before+count {
			log.Fatal(verdict)
		}
		each := (time.Since(start) / time.Duration(count)).Round(time.Millisecond)
		fmt.Printf("A suite of %d: %s a scenario, peak memory %d MB, %.4s\n", count, each, c.megabytes("VmHWM"), verdict)
		c.close()
	}
}
