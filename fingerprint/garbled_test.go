package fingerprint

import (
	"strings"
	"testing"
)

func TestAProgramsWordsAreNoHeal(t *testing.T) {
	for change, broken := range map[string]bool{
		"Place order>undefined": true, "Place order>[object Object]": true, "Pay $12.00>Pay $NaN": true, "Speichern>null speichern": true,
		"Place order>checkout.place_order": true, "Save>common:actions.save": true, "Save>SAVE_BUTTON": true,
		"Invite Ann>Invite {name}":     true,
		"Place order>Place your order": false, "Call Nan>Phone Nan": false, "Allow null>Allow null values": false, "Next>Next...": false,
		"Visit example.com>example.com": false, "notes_v1.txt>notes_v2.txt": false, "Pay>Pay with Example.com": false,
	} {
		before, after, _ := strings.Cut(change, ">")
		for _, id := range []string{"", "go"} {
			old, now := button(before, 0), button(after, 0)
			old.ID, now.ID = id, id
			got := Record([]Element{old}, 0, Made{}).Match([]Element{now}, Provable)
			if saysWhy := got.Doubt && strings.Contains(got.Refusal, after); saysWhy != broken || (got.Index < 0) != broken {
				t.Errorf("%s, with id %q: matched %d: %s", change, id, got.Index, got.Refusal)
			}
		}
		if got := (Option{Label: before, Value: "first"}).Match([]Option{{Label: after, Value: "first"}}); (got < 0) != broken {
			t.Errorf("%s, as an option: matched %d", change, got)
		}
	}
}

func TestAProgramsWordsElsewhereDoNoHarm(t *testing.T) {
	for _, other := range []string{"undefined", "report.pdf"} {
		print := Record([]Element{button("Save", 0)}, 0, Made{})
		if got := print.Match([]Element{button(other, 0), button("Save", 1)}, Provable); got.Index != 1 {
			t.Errorf("beside %s: %s", other, got.Refusal)
		}
		print = Record([]Element{button("Save", 0), button(other, 1)}, 0, Made{})
		if got := print.Match([]Element{button(other, 0)}, Provable); got.Index >= 0 || got.Doubt {
			t.Errorf("%s moved up, and the element is not gone: %s", other, got.Refusal)
		}
	}
}
