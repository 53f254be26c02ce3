package format

import (
	"testing"
	"time"
)

func TestOneTimeCodesAreThoseOfTheRFC(t *testing.T) {
	for seconds, want := range map[int64]string{59: "287082", 1111111109: "081804", 20000000000: "353130"} {
		if got := codeAt([]byte("12345678901234567890"), time.Unix(seconds, 0)); got != want {
			t.Errorf("at %d the code is %s, want %s", seconds, got, want)
		}
	}
}
