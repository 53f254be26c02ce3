package value

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestNumbersAreFoundAsPagesWriteThem(t *testing.T) {
	for page, want := range map[string]bool{"$1,234.50": true, "1.234,50 €": true, "1 234,5": true, "1234.5.": true, "11,234.50": false, "1,234.56": false, "v1234.5.1": false} {
		if Shows(page, gjson.Parse("1234.5"), 0, false) != want {
			t.Errorf("%q: want %v", page, want)
		}
	}
	if Shows("0 items", gjson.Parse(`"3.1.15"`), 0, false) || Shows("Paper A3", gjson.Parse("3"), 0, false) {
		t.Error("neither a version nor part of a name is a number")
	}
}
