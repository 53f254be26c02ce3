package fingerprint

import (
	"strings"
	"testing"
)

func ways(labels string) (found []Way) {
	for label := range strings.SplitSeq(labels, "|") {
		found = append(found, Way{Facts: button(label, len(found))})
	}
	return found
}

func TestACloseControlAgreesToNothing(t *testing.T) {
	for labels, want := range map[string]int{
		"Take the tour|×": 1, "Subscribe|No, thanks": 1, "Close dialog": 0, "Got it|OK": -1, "Accept and close": -1, "Close account": -1,
	} {
		if got := Closer(ways(labels)); got != want {
			t.Errorf("%s: took %d", labels, got)
		}
	}
}

func TestOnlyTheRecordedRowsMenuIsOpened(t *testing.T) {
	print := Record(rows("Budget", "Roadmap", "Notes"), 1, Made{})
	var menus []Way
	for _, e := range rows("Roadmap 2", "Budget", "Roadmap") {
		e.Text = "More"
		menus = append(menus, Way{Facts: e, Kind: Popup})
	}
	menus = append(menus, Way{Facts: button("Delete…", 0), Kind: Popup}, Way{Facts: button("Archive", 5), Kind: "tab"})
	if order := print.Openers(menus); len(order) != 2 || order[0] != 2 || order[1] != 4 {
		t.Errorf("it opens %v", order)
	}
}
