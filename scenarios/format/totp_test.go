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

func TestACodeIsGivenOutOnceAndNotAtItsEnd(t *testing.T) {
	secret := time.Now().String()
	for _, c := range []struct{ now, due int64 }{{35, 30}, {36, 60}, {37, 90}, {200, 180}, {299, 300}} {
		if due := claimPeriod(secret, time.Unix(c.now, 0)).Unix(); due != c.due {
			t.Errorf("at %d it is due at %d, want %d", c.now, due, c.due)
		}
	}
}
