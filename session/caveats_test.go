package session

import "testing"

func TestAnOldChromeIsNamed(t *testing.T) {
	for product, want := range map[string]int{"Chrome/140.0.7339.80": 1, "HeadlessChrome/141.0.1": 0, "Edg/99.0": 1, "unknown": 0} {
		if caveats := caveatsOf(product, nil); len(caveats) != want {
			t.Errorf("%s: %q", product, caveats)
		}
	}
}
