//go:build !capture

package perform

import "edgepilot/oracle/model"

// Capture does nothing in a release. See capture.go.
func (*Performer) Capture(_, _ string) {}

type captured struct{}

func (captured) noteAsked(*model.Exchange) {}
