package session

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"edgepilot/oracle/model"
	"edgepilot/session/internal/traffic"
)

// Asset is a script, style or image that did not load.
type Asset = traffic.Asset

// FailedAssets lists those of the documents that are open.
func (s *Session) FailedAssets() []Asset { return s.traffic.FailedAssets() }

// Gaze says what to look at in a page.
type Gaze struct {
	// Node and Text are to be seen. Expects is set where the step only checks them.
	Node    Node   `json:"-"`
	Text    string `json:"text"`
	Expects bool   `json:"expects"`
	// Marks tell the flow's own record. With Unique, no earlier run's has them.
	Marks  []string `json:"marks"`
	Unique bool     `json:"unique"`
}

// Sight is what one document shows.
type Sight struct {
	// Unseen is what the element or text lacks, if anything: "contrast" or "opacity".
	Unseen string
	Junk   []Junk
	Images []BrokenImage
	// Lines are those of the flow's own record, and Comma is set where their language has a decimal comma.
	Lines []OwnLine
	Comma bool
}

// Junk is a text with a word such as NaN. It is Foreign in another's row whose neighbours have none.
type Junk struct {
	Word, Text      string
	Listed, Foreign bool
}

// BrokenImage is one that is shown, and did not load or decode.
type BrokenImage struct {
	URL    string
	Listed bool
}

// OwnLine is a line of a record's own page, or of its Row in a list.
type OwnLine struct {
	Text string
	Row  bool
}

// Sights looks at the current tab's documents, other sites' frames aside. One that cannot be read shows nothing.
func (s *Session) Sights(ctx context.Context, gaze Gaze) (sights []Sight) {
	asked := struct {
		Gaze
		ID     int      `json:"node"`
		Failed []string `json:"failed"`
	}{Failed: []string{}}
	for _, asset := range s.FailedAssets() {
		asked.Failed = append(asked.Failed, asset.URL)
	}
	worlds, _ := s.pages.Documents()
	own, _ := model.SplitURL(nil, s.Current().URL())
	for _, w := range worlds {
		asked.Gaze, asked.ID = gaze, 0
		asked.Marks = append([]string{}, gaze.Marks...)
		if origin, _ := model.SplitURL(nil, w.URL()); w == gaze.Node.node.World {
			asked.ID = gaze.Node.node.ID
		} else if origin != own {
			continue
		} else if gaze.Node != (Node{}) {
			asked.Text = ""
		}
		var sight Sight
		if w.Call(ctx, &sight, "sight", asked) == nil {
			sights = append(sights, sight)
		}
	}
	return sights
}

// ReadDownload returns the start of an event's file, unless the browser's disk is another machine's.
func (s *Session) ReadDownload(e Event, limit int64) (content []byte, ok bool) {
	if s.browser.downloads == "" {
		return nil, false
	}
	file, err := os.Open(filepath.Join(s.browser.downloads, e.File))
	if err != nil {
		return nil, false
	}
	defer file.Close()
	content, err = io.ReadAll(io.LimitReader(file, limit))
	return content, err == nil
}
