package tools_test

import (
	"flag"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var soak = flag.Int("soak", 8, "how many replays the flake test makes, over all the flows that say again")

// TestReplaysDoNotFlake records flows once and replays them over and over. Every third replay has all
// cores busy and a backend that answers late at random.
func TestReplaysDoNotFlake(t *testing.T) {
	write(t, "files/letter.txt", "Dear team")
	write(t, "files/photo.txt", "A photo")
	var flows []flow
	for _, group := range loadFlows(t) {
		for _, f := range group {
			if again := slices.IndexFunc(f.script, func(line string) bool { return strings.HasPrefix(line, "again") }); again >= 0 {
				f.script = f.script[:again+1]
				flows = append(flows, f)
			}
		}
	}
	slices.SortFunc(flows, func(a, b flow) int { return strings.Compare(a.name, b.name) })
	flows = flows[:min(len(flows), max(*soak/4, 1))]
	for i, f := range flows {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			s := &script{t: t, server: shared(t), app: serve(t, f.routes)}
			again := f.script[len(f.script)-1]
			s.run(f.script[:len(f.script)-1])
			for round := i; round < *soak; round += len(flows) {
				func() {
					if (round/len(flows))%3 == 2 {
						defer s.app.strain()()
					}
					s.step(again)
				}()
			}
		})
	}
}

// strain keeps every core busy and the answers late, until its result is called.
func (a *app) strain() func() {
	setJitter := func(jitter time.Duration) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.jitter = jitter
	}
	setJitter(150 * time.Millisecond)
	var done atomic.Bool
	for range runtime.NumCPU() {
		go func() {
			for !done.Load() {
				runtime.Gosched()
			}
		}()
	}
	return func() {
		done.Store(true)
		setJitter(0)
	}
}
