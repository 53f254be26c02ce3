package page

import (
	"context"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"edgepilot/session/internal/cdp"
)

// SocketBinding is the binding by which scripts/pageworld/sockets.js asks whether a message may go.
const SocketBinding = "edgepilotAsk"

const (
	holdScript = "edgepilotSockets.hold()"
	// holdLimit is how long a page or worker that is busy gets to start holding. It will before its next script runs.
	holdLimit = time.Second
)

// HoldSockets has every page and worker ask before it sends a message, until an answer tells it to stop.
func (c *Context) HoldSockets(ctx context.Context) {
	var told []*cdp.Pending
	unlock := c.lock()
	c.holdsSockets = true
	for t := range c.targets {
		if pending := t.runInOwnWorld(holdScript); t.tab == nil || t.tab.obstacle() == nil {
			told = append(told, pending)
		}
	}
	unlock()
	ctx, cancel := context.WithTimeout(ctx, holdLimit)
	defer cancel()
	for _, pending := range told {
		_ = pending.Wait(ctx, nil) // one that has gone sends nothing
	}
}

// AnswerSocket tells the script that asked whether its message may go, and whether to go on asking.
func (t *Target) AnswerSocket(asker runtime.ExecutionContextID, id int, allowed, goOn bool) {
	expression := fmt.Sprintf("edgepilotSockets.decide(%d, %t, %t)", id, allowed, goOn)
	cdp.Send(t.Wire, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, ContextID: asker, Silent: new(true)})
}
