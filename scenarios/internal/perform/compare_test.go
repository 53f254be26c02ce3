package perform

import (
	"strings"
	"testing"
)

func TestANumberNeverMatchesPartOfALongerOne(t *testing.T) {
	for pair, want := range map[string]bool{
		"1 items|Cart: 1 items": true, "1 items|21 items": false, "1 items|21 items, 1 items": true, "$5|$5.99": false, "$5|It costs $5.": true,
		"99|$5.99": false, "Order 12|Order 123": false, "/orders/|/orders/12": true, "000|1,000": false,
	} {
		if wanted, text, _ := strings.Cut(pair, "|"); contains(text, wanted) != want {
			t.Errorf("%q in %q: want %v", wanted, text, want)
		}
	}
}
