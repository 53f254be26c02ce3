package find

import "testing"

func TestAStateHoldsOnlyAmongItsKind(t *testing.T) {
	for _, test := range []struct {
		wanted, now       string
		holds, comparable bool
	}{
		{"checked=true", "checked=true", true, true},
		{"checked=true", "checked=false", false, true},
		{"checked=true", "pressed=true", true, true},
		{"checked=true", "expanded=true", false, false},
		{"checked=true", "", false, false},
		{"", "", false, false},
	} {
		if holds, comparable := compareStates(test.wanted, test.now); holds != test.holds || comparable != test.comparable {
			t.Errorf("%+v: got %v, %v", test, holds, comparable)
		}
	}
}
