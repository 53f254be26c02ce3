package value

import (
	"math/rand/v2"
	"testing"
)

func TestFewDrawnIDsPassForNames(t *testing.T) {
	const alphabet, draws = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", 20_000
	chance := rand.New(rand.NewPCG(1, 2))
	for _, tt := range []struct{ length, most int }{{12, draws / 8}, {16, draws / 200}, {21, draws / 1000}} {
		missed, id := 0, make([]byte, tt.length)
		for range draws {
			for i := range id {
				id[i] = alphabet[chance.IntN(len(alphabet))]
			}
			if !LooksRandom(string(id)) {
				missed++
			}
		}
		if missed > tt.most {
			t.Errorf("%d of %d ids of %d characters do not look random", missed, draws, tt.length)
		}
	}
}

func TestANameOfManyHumpsIsNotRandom(t *testing.T) {
	for text, want := range map[string]bool{
		"fdfKUGrBBTkvcshY": true, "msg_fdfKUGrBBTkvcshY": true, "/view/gcYFpHracjpUQbKwdwVwxU": true,
		"convertHTMLToPDF": false, "getXMLHttpRequest": false, "ForeignKeyRawIdWidget": false, "findUsersByKeyword": false,
		"ByDayOfWeek": false, "notifications": false, "ZAHLUNGSVERKEHR": false, "wyszukiwanieKlienta": false,
	} {
		if LooksRandom(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
