package input

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/dom"

	"edgepilot/session/internal/page"
)

// Upload gives files to a file input, or to the chooser that a click on the element opens.
func (n Element) Upload(ctx context.Context, paths []string, timeout time.Duration) (reached bool, err error) {
	state, err := n.fieldState(ctx)
	if err != nil {
		return false, err
	}
	if state.Method != "file" {
		return n.uploadByChooser(ctx, paths, timeout)
	}
	if !state.Enabled {
		return false, errDisabled
	}
	if multiple, err := n.State(ctx, "multiple"); err == nil && multiple.Attribute == nil && len(paths) > 1 {
		return false, errors.New("the input takes only one file")
	}
	defer n.World.Release()
	object, err := n.Object(ctx)
	if err != nil {
		return false, err
	}
	return true, n.tab().Input(ctx, dom.SetFileInputFiles.Method, dom.SetFileInputFilesParams{Files: paths, ObjectID: object})
}

func (n Element) uploadByChooser(ctx context.Context, paths []string, timeout time.Duration) (reached bool, err error) {
	n.tab().TakeChooser() // an earlier one is not this click's
	if reached, err := n.Click(ctx, Press{}); err != nil {
		return reached, err
	}
	var opened *page.Chooser
	if !n.driver.pages.Until(ctx, timeout, func() bool { opened = n.tab().TakeChooser(); return opened != nil }) {
		return true, fmt.Errorf("it was clicked, and opened no file chooser in %s", timeout)
	}
	if opened.Single && len(paths) > 1 {
		return true, errors.New("its chooser takes only one file")
	}
	return true, opened.Choose(ctx, paths)
}
