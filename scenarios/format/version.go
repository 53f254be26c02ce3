package format

import "fmt"

// Version is the format that this release writes. Earlier ones are migrated as they are read.
const Version = 3

// tooNew is the failure to read a file that a later release wrote.
type tooNew int64

func (v tooNew) Error() string {
	return fmt.Sprintf("its format version is %d, and this release reads up to %d: upgrade edgepilot-mcp", int64(v), Version)
}
