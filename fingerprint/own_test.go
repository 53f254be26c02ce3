package fingerprint

import (
	"slices"
	"strings"
	"testing"
)

// orders is a list as rows gives it, from rows parted by commas.
func orders(list string) []Element {
	if list == "" {
		return nil
	}
	return rows(strings.Split(list, ",")...)
}

func TestARunFollowsTheRecordThatItNamed(t *testing.T) {
	made := Made{Wrote: true, Records: []Stored{{Value: "Mill u1a", Step: "s3", Unique: true, Creates: true}}}
	print := Record(orders("ORD-0001|Alder,ORD-0002|Mill u1a"), 1, made).MapText(strings.NewReplacer("u1a", "u2b").Replace)
	for page, want := range map[string]int{
		"ORD-0001|Alder,ORD-0002|Mill u1a,ORD-0003|Mill u2b": 2,
		"ORD-0903|Mill u2b,ORD-0002|Mill u1a":                0,
		"ORD-0001|Alder,ORD-0002|Mill u1a":                   -1,
		"ORD-0002|Mill":                                      -1,
	} {
		if got := print.Match(orders(page), Provable); got.Index != want || got.Changes != nil || got.Own != (want >= 0) {
			t.Errorf("%s: matched %d with changes %q: %s", page, got.Index, got.Changes, got.Refusal)
		}
	}
}

func TestATitleThatCountsTheRecordsDoesNotAnchorTheRunsOwn(t *testing.T) {
	page := func(name, title string) []Element {
		both := orders("Saved " + name + "," + name + "|Draft")
		both[0].Sections, both[1].Sections = nil, []string{title}
		return both
	}
	print := inRun(Record(page("Mill u1a", "Titel 1-1 van 1"), 1, ownName("Mill u1a")), "Mill u1a", "Mill u2b")
	if got := print.Match(page("Mill u2b", "Titel 1-2 van 2"), Provable); got.Index != 1 {
		t.Errorf("matched %d by %v: %s", got.Index, print.Anchors, got.Refusal)
	}
}

func TestAmongNamesakesTheRunsOwnIsTheOneThatAppeared(t *testing.T) {
	made := Made{Wrote: true, Records: []Stored{{Value: "Mill", Step: "s3", Creates: true, Earlier: "ORD-0001 Alder"}}}
	print := Record(orders("ORD-0001|Alder,ORD-0002|Mill"), 1, made)
	for _, c := range []struct {
		name, earlier, now string
		want               int
		guessed            bool
	}{
		{"by its number", "ORD-0002|Mill", "ORD-0002|Mill,ORD-0003|Mill", 1, false},
		{"wherever it stands", "ORD-0002|Mill", "ORD-0003|Mill,ORD-0002|Mill", 0, false},
		{"on a full page", "ORD-0002|Mill,ORD-0003|Mill", "ORD-0003|Mill,ORD-0004|Mill", 1, false},
		{"by its order", "Mill,Mill", "Mill,Mill,Mill", 2, true},
		{"in a fresh database", "ORD-0001|Alder", "ORD-0001|Alder,ORD-0002|Mill", 1, false},
		{"none appeared", "ORD-0002|Mill", "ORD-0002|Mill", -1, false},
		{"only a longer name appeared", "ORD-0002|Mill", "ORD-0002|Mill,ORD-0003|Mill Lane", -1, false},
	} {
		got := print.Since(print.Namesakes(orders(c.earlier))).Match(orders(c.now), Provable)
		if got.Index != c.want || got.Guessed != c.guessed {
			t.Errorf("%s: matched %d, guessed %v: %s", c.name, got.Index, got.Guessed, got.Refusal)
		}
	}
}

func TestARowThatOnlySaysWhatWasTypedIsNotTheFlowsOwn(t *testing.T) {
	text := "ORD-0001 Mill ORD-0002 Brook"
	made := Made{Wrote: true, Records: []Stored{{Value: "Mill", Step: "s3", Creates: true, Earlier: text, Later: text}}}
	if print := Record(orders("ORD-0001|Mill,ORD-0002|Brook"), 0, made); print.Made != "" {
		t.Errorf("it is anchored by %v", print.Anchors)
	}
}

func TestACheckOfARowNeverHealsOntoAnother(t *testing.T) {
	table := func(list string) []Element {
		page := orders(list)
		for i := range page {
			e := &page[i]
			e.Role, e.Tag, e.Text, e.Cells, e.Row, e.InList = "row", "tr", strings.Join(e.Row, " "), e.Row, strings.Split(list, "|"), false
		}
		return page
	}
	made := Made{Wrote: true, Records: []Stored{{Value: "u1a", Step: "s3", Unique: true}}}
	own := Record(table("ORD-0002|Mill u1a|Shipped"), 0, made).MapText(strings.NewReplacer("u1a", "u2b").Replace)
	if got := own.Match(table("ORD-0002|Mill u1a|Shipped,ORD-0003|Mill u2b|Open"), Reading); got.Index != 1 || got.Changes != nil {
		t.Errorf("its own row: matched %d with changes %q: %s", got.Index, got.Changes, got.Refusal)
	}
	if got := Record(table("Brook|Lisbon|Shipped"), 0, Made{}).Match(table("Alder|Lisbon|Shipped"), Reading); got.Index >= 0 {
		t.Errorf("another row was taken, with changes %q", got.Changes)
	}
}

func TestAnOlderFingerprintFollowsTheUniqueValue(t *testing.T) {
	for row, owned := range map[string]bool{"ORD-0002|Mill u1a": true, "ORD-0002|ep-u1a|3 crates": true, "ORD-0002|A unique mill": false} {
		saved := Record(orders("ORD-0001|Alder,"+row), 1, Made{}).MapText(strings.NewReplacer("u1a", "{{unique}}").Replace)
		print := saved.Owning("{{unique}}").Expand(strings.NewReplacer("{{unique}}", "u2b").Replace)
		got := print.Match(orders(row+","+strings.NewReplacer("0002", "0003", "u1a", "u2b").Replace(row)), Provable)
		if got.Own != owned || (got.Index == 1) != owned || got.Changes != nil {
			t.Errorf("%s: matched %d with changes %q: %s", row, got.Index, got.Changes, got.Refusal)
		}
	}
}

func TestAnOlderAnchorGetsBackWhatWasTakenForADate(t *testing.T) {
	for title, anchor := range map[string]string{"12 Market Street": "street", "221 Kings Road": "road"} {
		print := Record(rows(title, "Quay"), 0, Made{})
		print.Anchors = []Anchor{{inRow, anchor}}
		if got := print.Owning("{{unique}}").Match(rows("9"+title, title), Provable); got.Index != 1 || got.Changes != nil {
			t.Errorf("%s: matched %d with changes %q: %s", title, got.Index, got.Changes, got.Refusal)
		}
	}
}

func TestPlaceAloneIsNoMatch(t *testing.T) {
	for _, other := range []string{"More actions", "Help"} {
		print := Record([]Element{button("Share", 0), button("Archive project", 1)}, 1, Made{})
		if got := print.Match([]Element{button("Share", 0), button(other, 1)}, Provable); got.Index >= 0 {
			t.Errorf("%q was taken", other)
		}
	}
}

func TestAHealShowsWhereLongTextsDiffer(t *testing.T) {
	start := strings.Repeat("a long title ", 6)
	if before, after := contrast(start+"one", start+"two"); !strings.HasSuffix(before, "one") || !strings.HasSuffix(after, "two") {
		t.Errorf("%q and %q", before, after)
	}
}

func TestARunsOtherRecordIsNotTakenForTheOneThatIsMissing(t *testing.T) {
	tree := func(names ...string) []Element {
		page := rows(names...)
		for i, name := range names {
			page[i].Role, page[i].Tag, page[i].Name, page[i].Text, page[i].Cells = "treeitem", "a", name, name, []string{name}
			page[i].Row = slices.Delete(slices.Clone(names), i, i+1)
		}
		return page
	}
	for _, names := range [][]string{{"u1a"}, {"keep-u1a", "drop-u1a", "u1a"}} {
		made := Made{Wrote: true}
		for _, name := range names {
			made.Records = append(made.Records, Stored{Value: name, Step: "s3", Unique: true})
		}
		print := Record(tree("drop-u1a", "keep-u1a"), 0, made).MapText(strings.NewReplacer("u1a", "u2b").Replace)
		for page, want := range map[string]int{"drop-u1a,keep-u2b,drop-u2b": 2, "keep-u1a,keep-u2b": -1} {
			if got := print.Match(tree(strings.Split(page, ",")...), Provable); got.Index != want {
				t.Errorf("by %v, %s: matched %d: %s", names, page, got.Index, got.Refusal)
			}
		}
	}
}
