package scenarios

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/suite"
	"edgepilot/session"
)

// These calls only look: they record nothing.

var errNoPage = errors.New("no page is open: navigate first")

// lockOpen takes the turn, if there is a live session to look at.
func (w *Workbench) lockOpen(ctx context.Context) (func(), error) {
	unlock, err := w.lock(ctx)
	switch {
	case err != nil:
		return nil, err
	case w.live == nil:
		err = errNoPage
	case !w.live.Alive():
		err = fmt.Errorf("%w. The draft is kept; navigate starts a new browser", session.ErrBrowserGone)
	default:
		return unlock, nil
	}
	unlock()
	return nil, err
}

// withElement runs look, again while the page is changing, on a target's element or on none.
func (w *Workbench) withElement(ctx context.Context, target string, look func(session.Node) error) error {
	return w.recorder.Wait(ctx, w.config.Timeout, func() (err error) {
		var node session.Node
		if target != "" {
			node, err = w.live.Find(ctx, target)
			if err != nil {
				return err
			}
		}
		return look(node)
	})
}

// Snapshot returns the page, or the part of it under a target.
func (w *Workbench) Snapshot(ctx context.Context, target string) (page *Page, err error) {
	unlock, _, err := w.lockLive(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	err = w.withElement(ctx, target, func(node session.Node) (err error) {
		page, err = w.snapshot(ctx, node)
		return err
	})
	return page, err
}

func (w *Workbench) snapshot(ctx context.Context, scope session.Node) (*Page, error) {
	outline, err := w.live.Outline(ctx, scope)
	if err != nil {
		return nil, err
	}
	lines, texts := make([]Line, len(outline)), make([]string, len(outline))
	for i, line := range outline {
		texts[i] = line.String()
	}
	// All at once, since a line may tell that the next holds a secret; and before any cut, which could leave half of one.
	redacted := strings.Split(w.vault.Redact(strings.Join(texts, "\n")), "\n")
	for i, line := range outline[:min(len(outline), len(redacted))] {
		lines[i] = Line{line, redacted[i]}
	}
	if scope == (session.Node{}) {
		w.page = lines
		w.recorder.Showed(outline)
	}
	title, _ := w.live.Title(ctx) // the page has just left: its lines are still what it showed
	return &Page{URL: w.vault.Redact(w.live.Current().URL()), Title: w.vault.Redact(title), Lines: lines}, nil
}

// Screenshot returns a PNG of the viewport, the full page or a target, with secrets painted over.
func (w *Workbench) Screenshot(ctx context.Context, target string, fullPage bool) (picture []byte, err error) {
	unlock, err := w.lockOpen(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	err = w.withElement(ctx, target, func(node session.Node) (err error) {
		picture, err = w.live.Screenshot(ctx, node, fullPage, w.vault.Holds)
		return err
	})
	return picture, err
}

// Tabs lists the open tabs.
func (w *Workbench) Tabs(ctx context.Context) ([]string, error) {
	unlock, _, err := w.lockLive(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var lines []string
	for i, tab := range w.live.Tabs() {
		lines = append(lines, fmt.Sprintf("%d: %s", i, tab.URL()))
		if tab == w.live.Current() {
			lines[i] += " (current)"
		}
	}
	return lines, nil
}

const (
	maxCallsListed = 100
	maxBodyTold    = 8000
)

// Network lists the latest calls, or with an id shows one in full.
func (w *Workbench) Network(ctx context.Context, id int) ([]string, error) {
	unlock, err := w.lockOpen(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	exchanges := w.live.Exchanges()
	if id != 0 {
		at := slices.IndexFunc(exchanges, func(e *model.Exchange) bool { return e.ID == id })
		if at < 0 {
			return nil, fmt.Errorf("there is no call %d: list them with network", id)
		}
		call := report.CallOf(exchanges[at], maxBodyTold, w.vault.Redact)
		// Each line of a body is marked, so that none can pass for a line of ours.
		marked := func(body string) string { return strings.TrimSuffix("> "+strings.ReplaceAll(body, "\n", "\n> "), "> ") }
		parts := []string{call.Request, marked(call.RequestBody), call.Response, marked(call.ResponseBody)}
		return slices.DeleteFunc(parts, func(s string) bool { return s == "" }), nil
	}
	var lines []string
	listed := worthListing(exchanges)
	dropped, _ := w.live.Dropped()
	if left := len(exchanges) - len(listed) + dropped; left > 0 {
		lines = []string{fmt.Sprintf("(%d earlier calls are left out)", left)}
	}
	steps := w.recorder.Flow().Steps
	for _, e := range listed {
		line := fmt.Sprintf("%d: %s", e.ID, w.callLine(e, 100))
		for _, step := range slices.Backward(steps) {
			if step.Seq < e.Seq {
				line += " (" + step.ID + ")"
				break
			}
		}
		lines = append(lines, line)
	}
	return lines, nil
}

// worthListing keeps the latest calls, and the latest writes before those, which a flood of messages would hide.
func worthListing(exchanges []*model.Exchange) []*model.Exchange {
	cut := max(len(exchanges)-maxCallsListed, 0)
	writes := slices.DeleteFunc(slices.Clone(exchanges[:cut]), func(e *model.Exchange) bool { return !oracle.MayWrite(e) })
	return append(writes[max(len(writes)-maxCallsListed/2, 0):], exchanges[cut:]...)
}

// Console lists the latest console messages and page errors.
func (w *Workbench) Console(ctx context.Context) ([]string, error) {
	unlock, err := w.lockOpen(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	messages, dropped := w.live.Console()
	// Errors are kept longest.
	const most = 50
	for i := 0; len(messages) > most; dropped++ {
		if at := slices.IndexFunc(messages[i:], func(m session.Message) bool { return !m.IsError() }); at >= 0 {
			i += at
		} else {
			i = 0
		}
		messages = slices.Delete(messages, i, i+1)
	}
	var lines []string
	if dropped > 0 {
		lines = append(lines, fmt.Sprintf("(%d earlier messages are left out)", dropped))
	}
	for _, message := range messages {
		lines = append(lines, fmt.Sprintf("%s: %q", message.Level, w.vault.Redact(message.Text)))
	}
	return lines, nil
}

// savePictures keeps the draft's pictures as those of a scenario, for its reports to compare with.
func (w *Workbench) savePictures(ctx context.Context, name string) {
	if w.live == nil {
		return
	}
	w.live.Photograph(ctx, "", session.Node{})
	if pictures := suite.PicturesOf(w.live, w.recorder.Flow(), w.vault); len(pictures) > 0 {
		_ = pictures.Save(w.store, name) // without them, a report shows only today's
	}
}
