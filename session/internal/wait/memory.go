package wait

import (
	"runtime/debug"
	"sync/atomic"
	"time"
)

const (
	// bulky is the size from which memory is worth giving back. Go would keep it for minutes.
	bulky = 8 << 20
	// giveBackAfter lets whatever is using it finish.
	giveBackAfter = time.Second
)

var givingBack atomic.Bool

// GiveBack says that so many bytes are about to become garbage.
func GiveBack(bytes int) {
	if bytes >= bulky && givingBack.CompareAndSwap(false, true) {
		time.AfterFunc(giveBackAfter, func() {
			givingBack.Store(false)
			debug.FreeOSMemory()
		})
	}
}
