package tools

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// beatEvery is well within the minute after which clients give up on a silent call.
	beatEvery = 5 * time.Second
	// beatStep is what a beat adds, as progress must grow with each message.
	beatStep = 1e-4
)

// progress tells a client that asked for it how far its call has come.
type progress struct {
	mu     sync.Mutex
	last   mcp.ProgressNotificationParams
	notify func(*mcp.ProgressNotificationParams)
}

// keepTelling repeats the last news until stop is called, after which nothing more is sent.
func keepTelling(ctx context.Context, request *mcp.CallToolRequest) (p *progress, stop func()) {
	token := request.Params.GetProgressToken()
	p = &progress{last: mcp.ProgressNotificationParams{ProgressToken: token}}
	p.notify = func(news *mcp.ProgressNotificationParams) {
		if token != nil && ctx.Err() == nil {
			_ = request.Session.NotifyProgress(ctx, news) // a client that has gone will not miss it
		}
	}
	var beating sync.WaitGroup
	ended := make(chan struct{})
	beating.Go(func() {
		for beat := time.Tick(beatEvery); ; {
			select {
			case <-beat:
				p.change(func() { p.last.Progress += beatStep })
			case <-ended:
				return
			}
		}
	})
	return p, func() {
		close(ended)
		beating.Wait()
	}
}

func (p *progress) tell(done, total int, what string) {
	p.change(func() {
		p.last.Progress, p.last.Total, p.last.Message = max(float64(done), p.last.Progress+beatStep), float64(total), what
	})
}

func (p *progress) change(apply func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	apply()
	p.notify(new(p.last))
}
