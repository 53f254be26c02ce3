package rule

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestAShapeCannotReadAFile(t *testing.T) {
	if findings := checkShape([]byte(`{"$ref":"file:///etc/hostname"}`), gjson.Parse("{}")); len(findings) != 1 || !strings.Contains(findings[0].Seen, "may not refer") {
		t.Error(findings)
	}
}
