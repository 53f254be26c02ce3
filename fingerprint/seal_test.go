package fingerprint

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func TestASavedRowKeepsOnlyWhatTellsItApart(t *testing.T) {
	for _, c := range []struct{ rows, readable, hidden string }{
		{"Ann Lee|ann@a.example|850101-1234|4 Quay Lane,Bob|bob@a.example|790202-4321|9 Mill Road", "Ann Lee", "ann@|850101|Quay|bob@"},
		{"Ida|Asthma|ida@a.example", "Ida", "Asthma|ida@"},
		{"Tom|Order 1041|tom@a.example,Tom|Order 1052|tom@b.example", "Order 1041", "tom@"},
		{"Order 1041|Tom|tom@a.example,Order 1052|Ida|ida@b.example", "Order 1041", "om@|Tom"},
		{"Eve|Leeds|3 May 1980,Eve|York|4 June 1975", "Leeds", "1980"},
	} {
		page := rows(strings.Split(c.rows, ",")...)
		for i := range page {
			e := &page[i]
			e.Near, e.Before, e.Keys = e.Row[0]+" "+e.Row[1], e.Row[2], []string{"data-of=" + strings.Join(identifiers(e.Row[1]), "")}
		}
		for _, e := range page {
			page = append(page, Element{Role: "link", Tag: "a", Text: e.Row[2], Path: "body/table/tr/td/a"})
		}
		print := Record(page, 0, Made{}).Sealed()
		saved, _ := json.Marshal(print)
		for text := range strings.SplitSeq(c.hidden, "|") {
			if strings.Contains(string(saved), text) || !strings.Contains(print.String(), c.readable) {
				t.Errorf("%s is saved with %q, or without %q: %s", print, text, c.readable, saved)
			}
		}
		if got := print.Match(page, Provable); got.Index != 0 || got.Changes != nil || got.Displaced {
			t.Errorf("%s: unchanged, it is %+v", print, got)
		}
		if again := print.Sealed(); !reflect.DeepEqual(again, print) {
			t.Errorf("sealed again, %+v is %+v", print, again)
		}
	}
}

func TestASealedRowStillShowsAChange(t *testing.T) {
	print := Record(rows("Tom|tom@a.example|No. 1041|Leeds", "Ida|ida@a.example|No. 1052|York"), 0, Made{}).Sealed()
	for row, found := range map[string]bool{
		"Tom|tom@b.example|No. 1041|Leeds": false, "Tom|tom@a.example|No. 1099|Leeds": false,
		"Tom|tom@a.example|No. 1041|Bath": true, "Tom|#1041|Tom@a.example": true,
	} {
		if got := print.Match(rows(row), Provable); (got.Index == 0) != found || got.Displaced != found {
			t.Errorf("%s: matched %d, displaced %v: %s", row, got.Index, got.Displaced, got.Refusal)
		}
	}
}

func TestASavedCardKeepsItsTitle(t *testing.T) {
	card := func(cells ...string) []Element {
		return []Element{{Role: "article", Tag: "article", Cells: cells, Path: "body/article", Box: Box{W: 90, H: 30}}}
	}
	for _, cells := range [][]string{{"Ann Lee", "ann@a.example"}, {"7", "Bob Ray", "Whitby"}} {
		print := Record(card(cells...), 0, Made{}).Sealed()
		if !IsHash(print.Cells[len(cells)-1]) || print.Match(card(cells...), Provable).Index != 0 {
			t.Errorf("%q is saved as %q", cells, print.Cells)
		}
		if print.Match(card("Eve", cells[len(cells)-1]), Provable).Index == 0 {
			t.Errorf("%q: another card was taken", cells)
		}
	}
}
