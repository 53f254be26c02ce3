package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	fewClicks, manyClicks = 30, 300
	fewReads, manyReads   = 100, 1000
	uploadBytes           = 30 << 20
	// giveBackLimit is how long the server has to return an upload's memory, to within giveBackSlack megabytes.
	giveBackLimit = 10 * time.Second
	giveBackSlack = 20
)

// cost is what a job took of the server's own process, without Chrome.
type cost struct {
	cpu  time.Duration
	peak int
}

func (c cost) String() string { return fmt.Sprintf("%s of CPU, %d MB", c.cpu, c.peak) }

// costOf runs the job in a new server. The start of the process and of Chrome are not counted.
func (r *rig) costOf(job func(*process)) cost {
	c := r.connect()
	defer c.close()
	c.call("navigate", args{"url": r.site.URL + "/blank"})
	c.call("new_scenario", nil)
	before := c.cpu()
	job(c)
	return cost{c.cpu() - before, c.megabytes("VmHWM")}
}

func (r *rig) costOfReplay(name string) cost {
	return r.costOf(func(c *process) {
		if verdict := c.call("replay", args{"name": name, "timeout_ms": 60000}); !strings.HasPrefix(verdict, "PASS") {
			log.Fatal(verdict)
		}
	})
}

func times(many, few time.Duration) string {
	return fmt.Sprintf("%.1f times", many.Seconds()/few.Seconds())
}

// clicks records and replays clicks that each make four calls.
func (r *rig) clicks() {
	record := func(count int) (first, last time.Duration, all cost) {
		all = r.costOf(func(c *process) {
			c.call("navigate", args{"url": r.site.URL + "/clicks"})
			for done := 0; done < count; done += fewClicks {
				before := c.cpu()
				for range fewClicks {
					c.call("click", args{"target": "css=#go"})
				}
				last = (c.cpu() - before) / fewClicks
				if done == 0 {
					first = last
				}
			}
			c.call("save_scenario", args{"name": fmt.Sprint("clicks-", count)})
		})
		return first, last, all
	}
	record(fewClicks)
	first, last, all := record(manyClicks)
	fmt.Printf("Recording a click of four calls, the last %d of %d to the first: %s (%s against %s of CPU); in all %s\n",
		fewClicks, manyClicks, times(last, first), last.Round(time.Millisecond/10), first.Round(time.Millisecond/10), all)
	few, many := r.costOfReplay(fmt.Sprint("clicks-", fewClicks)), r.costOfReplay(fmt.Sprint("clicks-", manyClicks))
	fmt.Printf("Replaying %d of them, to %d: %s (%s against %s)\n", manyClicks, fewClicks, times(many.cpu, few.cpu), many, few)
}

// reads records and replays four steps on a page that makes many different reads on load.
func (r *rig) reads() {
	take := func(count int) (recording, replay cost, kilobytes int64) {
		name := fmt.Sprint("reads-", count)
		recording = r.costOf(func(c *process) {
			c.call("navigate", args{"url": fmt.Sprint(r.site.URL, "/reads?", count)})
			c.call("expect", args{"kind": "visible", "target": "css=#go", "timeout_ms": 60000})
			c.call("fill", args{"target": "label=Name", "value": "Ada"})
			c.call("click", args{"target": "css=#go"})
			c.call("save_scenario", args{"name": name})
		})
		return recording, r.costOfReplay(name), must(os.Stat(filepath.Join(r.scenarios(), name+".json"))).Size() / 1024
	}
	fewRecording, fewReplay, fewSize := take(fewReads)
	recording, replay, size := take(manyReads)
	fmt.Printf("Recording %d reads on load, to %d: %s (%s against %s); a file of %d KB against %d KB\n",
		manyReads, fewReads, times(recording.cpu, fewRecording.cpu), recording, fewRecording, size, fewSize)
	fmt.Printf("Replaying them: %s (%s against %s)\n", times(replay.cpu, fewReplay.cpu), replay, fewReplay)
}

// upload records a click that sends 30 MB, between clicks that send nothing.
func (r *rig) upload() {
	for _, kind := range []string{"json", "blob"} {
		var before, after time.Duration
		var atFirst, atLast int
		all := r.costOf(func(c *process) {
			tick := func() time.Duration {
				return medianOf(func() time.Duration { return timeOf(func() { c.call("click", args{"target": "css=#tick"}) }) })
			}
			c.call("navigate", args{"url": r.site.URL + "/upload?" + kind})
			before, atFirst = tick(), c.megabytes("VmRSS")
			_, sent := r.site.counts()
			c.call("click", args{"target": "css=#go"})
			c.call("expect", args{"kind": "text", "value": "Uploaded", "timeout_ms": 60000})
			if _, now := r.site.counts(); now-sent < uploadBytes {
				log.Fatalf("only %d bytes were uploaded", now-sent)
			}
			after = tick()
			c.call("save_scenario", args{"name": kind})
			c.call("new_scenario", nil)
			atLast = c.settle(atFirst+giveBackSlack, giveBackLimit)
		})
		fmt.Printf("A 30 MB body as %s: %s; %d MB afterwards against %d MB before; a later step takes %s against %s\n",
			kind, all, atLast, atFirst, after, before)
		fmt.Printf("Replaying it: %s\n", r.costOfReplay(kind))
	}
}
