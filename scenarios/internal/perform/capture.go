//go:build capture

package perform

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"edgepilot/oracle/model"
)

// Capture writes what the oracle was given under $EDGEPILOT_CAPTURE, for the yardstick. It has whole pages and the
// secrets that were typed, so only a build with the tag "capture" does this.
func (p *Performer) Capture(scenario, label string) {
	folder := filepath.Join(os.Getenv("EDGEPILOT_CAPTURE"), scenario)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		log.Print(err)
		return
	}
	file, err := os.Create(filepath.Join(folder, fmt.Sprintf("%d.%s.json.gz", time.Now().UnixMilli(), label)))
	if err != nil {
		log.Print(err)
		return
	}
	defer file.Close()
	packed := gzip.NewWriter(file)
	defer packed.Close()
	if err := json.NewEncoder(packed).Encode(struct {
		Flow  *model.Flow
		Asked []*model.Exchange
	}{p.Flow(), p.asked}); err != nil {
		log.Print(err)
	}
}

type captured struct{ asked []*model.Exchange }

func (c *captured) noteAsked(again *model.Exchange) { c.asked = append(c.asked, again) }
