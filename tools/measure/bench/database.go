package main

import (
	"fmt"
	"log"
	"path/filepath"
	"strings"
	"time"

	"edgepilot/tools/shop"
)

// database compares a replay that checks its row with one that does not, where all the old rows are in that row's table.
func (r *rig) database() {
	for _, rows := range []int{9_900, 1_000_000} { // the first stays under the limit up to which a table is read whole
		path := filepath.Join(r.dir, fmt.Sprint(rows, ".db"))
		check(r.spa.KeepLedger(path, rows))
		flag := "--database=sqlite:" + path
		c := r.connect(flag)
		c.drive(shop.Checkout(r.spa.URL))
		c.call("save_scenario", args{"name": "checkout", "overwrite": true, "verify": true})
		if verdict := c.call("replay", args{"name": "checkout"}); !strings.Contains(verdict, "1 row") {
			log.Fatal(verdict)
		}
		fmt.Printf("Recording and replaying beside %d rows: peak memory %d MB\n", rows, c.megabytes("VmHWM"))
		c.close()
		inTurns(fmt.Sprintf("A replay with --database of %d rows, to one without", rows), func() time.Duration {
			return r.placing(1, func() { run(r.command("replay", "checkout", flag)) })
		}, r.replay("checkout"))
	}
}
