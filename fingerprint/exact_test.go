package fingerprint

import (
	"fmt"
	"strings"
	"testing"
)

// inRun saves a fingerprint with a variable in place of one value, and expands it with another.
func inRun(print Fingerprint, recorded, now string) Fingerprint {
	return print.MapText(strings.NewReplacer(recorded, "{{name}}").Replace).Sealed().Expand(strings.NewReplacer("{{name}}", now).Replace)
}

func ownName(value string) Made {
	return Made{Wrote: true, Records: []Stored{{Value: value, Step: "s3", Unique: true}}}
}

// items have no row of their own, so that each is surrounded by the others' words.
func items(role string, texts ...string) []Element {
	page := make([]Element, len(texts))
	for i, text := range texts {
		page[i] = button(text, i)
		page[i].Role = role
		for _, other := range texts {
			if other != text {
				page[i].Row = append(page[i].Row, other)
			}
		}
	}
	return page
}

func TestAVariableInTheWordsIsExact(t *testing.T) {
	for _, c := range []struct{ role, words, first, second string }{
		{"option", "Martin %s", "uabcde1", "uabcde2"},
		{"button", "Open the project of team%s", "north", "norths"},
	} {
		says := func(value string) string { return fmt.Sprintf(c.words, value) }
		for _, made := range []Made{{}, ownName(says(c.first))} {
			print := inRun(Record(items(c.role, says(c.first)), 0, made), c.first, c.second)
			if got := print.Match(items(c.role, says(c.first), says(c.second)), Provable); got.Index != 1 || got.Changes != nil {
				t.Errorf("%s: matched %d with changes %q: %s", c.words, got.Index, got.Changes, got.Refusal)
			}
			if got := print.Match(items(c.role, says(c.first)), Provable); got.Index >= 0 {
				t.Errorf("%s: an earlier run's was taken", c.words)
			}
			if got := print.Match(items(c.role, says(c.second)), Provable); got.Index != 0 || got.Changes != nil || got.Displaced {
				t.Errorf("%s: alone, it is %+v", c.words, got)
			}
		}
	}
}

func TestAVariableInTheRowIsExactUnlessItIsADate(t *testing.T) {
	for _, c := range []struct {
		first, second string
		want          int
	}{{"Lisbon", "Porto", -1}, {"team-a", "team-b", -1}, {"2031-06-10", "2031-06-11", 0}} {
		page := rows("Kettle|"+c.first, "Pan|Leeds")
		if got := inRun(Record(page, 0, Made{}), c.first, c.second).Match(page, Provable); got.Index != c.want {
			t.Errorf("%s: matched %d: %s", c.first, got.Index, got.Refusal)
		}
	}
}

// cardStates are the last parts of cards without list markup, each given as "name|state".
func cardStates(titled bool, cards ...string) []Element {
	page := make([]Element, len(cards))
	for i, card := range cards {
		name, state, _ := strings.Cut(card, "|")
		page[i] = Element{Role: "generic", Tag: "span", Text: state, TestID: "state", Row: []string{name},
			Path: strings.Replace(fmt.Sprintf("body/div[%d]/span", i+1), "[1]", "", 1), Box: Box{Y: 80 * i, W: 60, H: 20}}
		if titled {
			page[i].Row, page[i].Sections = []string{"State"}, []string{name}
		}
	}
	return page
}

func TestACheckInTheOnlyCardFollowsTheRunsRecord(t *testing.T) {
	for _, titled := range []bool{false, true} {
		print := inRun(Record(cardStates(titled, "Mill u1a|Shipped"), 0, ownName("Mill u1a")), "u1a", "u2b")
		for cards, want := range map[string]int{
			"Mill u1a|Shipped,Mill u2b|Shipped": 1,
			"Mill u1a|Shipped,Mill u2b|Open":    1,
			"Mill u1a|Shipped,Alder|Shipped":    -1,
			"Mill u1a|Shipped":                  -1,
		} {
			if got := print.Match(cardStates(titled, strings.Split(cards, ",")...), Reading); got.Index != want || got.Changes != nil {
				t.Errorf("%s, titled %v: matched %d with changes %q: %s", cards, titled, got.Index, got.Changes, got.Refusal)
			}
		}
	}
}

func TestWhatOnlyStoodByTheRunsRecordIsStillFound(t *testing.T) {
	total := Element{Role: "generic", Tag: "p", Text: "In all", Path: "body/p"}
	for use, e := range map[Use]Element{Provable: button("Export", 0), Reading: total} {
		e.Row = []string{"Orders", "Mill u1a"}
		print := inRun(Record([]Element{e}, 0, ownName("Mill u1a")), "u1a", "u2b")
		e.Row = []string{"Orders", "Mill u1a", "Mill u0z", "More"}
		if got := print.Match([]Element{e}, use); got.Index != 0 || got.Changes != nil {
			t.Errorf("%s: matched %d with changes %q: %s", e, got.Index, got.Changes, got.Refusal)
		}
	}
}
