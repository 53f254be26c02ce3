package main

import (
	"log"
	"time"
)

// readBack compares a replay that reads its write back with one that does not. The backend must see the difference.
func (r *rig) readBack() {
	c := r.connect()
	c.call("navigate", args{"url": r.site.URL + "/notes"})
	c.call("fill", args{"target": "label=Note", "value": "Call {{unique}}"})
	c.call("click", args{"target": "css=#go"})
	c.call("expect", args{"kind": "text", "value": "Added"})
	c.call("save_scenario", args{"name": "notes"})
	c.close()
	replay := func(readsBack bool, flags ...string) measure {
		return func() time.Duration {
			before, _ := r.site.counts()
			took := timeOf(func() { run(r.command(append([]string{"replay", "notes"}, flags...)...)) })
			if now, _ := r.site.counts(); (now-before > 1) != readsBack {
				log.Fatalf("a replay with the flags %q read the notes %d times", flags, now-before)
			}
			return took
		}
	}
	inTurns("A replay that reads back, to one with --no-read-back", replay(true), replay(false, "--no-read-back"))
}
