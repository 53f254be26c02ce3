package fingerprint

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// button is the n-th of a bar, as a page would report it.
func button(text string, n int) Element {
	return Element{Role: "button", Tag: "button", Text: text, Before: "(none)", After: "(none)",
		Path: fmt.Sprintf("body/div/button[%d]", n+1), Box: Box{X: 100 * n, Y: 50, W: 90, H: 30}}
}

func rows(texts ...string) []Element {
	page := make([]Element, len(texts))
	for i, text := range texts {
		page[i] = button("Remove", 0)
		page[i].Row, page[i].InList, page[i].Box.Y, page[i].Path = strings.Split(text, "|"), true, 40*i, fmt.Sprintf("body/ul/li[%d]/button", i+1)
	}
	return page
}

func TestRowsAreKnownByWhatLasts(t *testing.T) {
	for _, c := range []struct {
		name          string
		before, after []Element
		want          int
	}{
		{"prices swap", rows("Kettle|$34.00", "Toaster|$29.00"), rows("Toaster|$34.00", "Kettle|$27.50"), 1},
		{"row numbers stay behind", rows("1|Ann", "2|Bob"), rows("1|Bob", "2|Ann"), 1},
		{"times pass", rows("Ann|2 min ago", "Bob|5 min ago"), rows("Bob|2 min ago", "Ann|1 hour ago"), 1},
		{"a text is joined with its price", rows("Kettle|$34", "Pan|$9"), rows("Pan – $9", "Kettle – $34"), 1},
		{"its state moves on", rows("Paid|Order 1041", "Open|Order 1052"), rows("Paid|Order 1052", "Shipped|Order 1041"), 1},
		{"a badge moves", rows("Sale|Kettle", "Toaster"), rows("Sale|Toaster", "Kettle"), 1},
		{"a text is split", rows("Order 1041", "Order 1047"), rows("Order|1047", "Order|1041"), 1},
		{"only the date differs", rows("Yoga|3 June", "Yoga|4 June"), rows("Yoga|4 June", "Yoga|3 June"), 1},
		{"only the order differs", rows("Ann|Bob", "Bob|Ann"), rows("Bob|Ann", "Ann|Bob"), 1},
		{"a namesake has another number", rows("Tom|Order 1041", "Ida|Order 1052"), rows("Tom|Order 1099", "Ida|Order 1052"), -1},
		{"a namesake has another address", rows("Tom|tom@a.example", "Ida|ida@a.example"), rows("Tom|tom@b.example"), -1},
		{"a longer number", rows("Order 1041", "Order 1052"), rows("Order 10410", "Order 1052"), -1},
		{"a near name", rows("Ann Lee", "Bob"), rows("Anna Lee", "Bob"), -1},
		{"a longer name", rows("Desk lamp", "Mug"), rows("Desk lamp XL", "Mug"), -1},
		{"the only row is another", rows("Desk lamp"), rows("Mug"), -1},
		{"a street is no month", rows("12 Market Street", "3 Quay Lane"), rows("14 Market Street", "7 Marlow Street"), -1},
		{"a street has a month's name", rows("12 May Street", "3 Quay Lane"), rows("14 May Street", "3 Quay Lane"), -1},
		{"a street is no count", rows("221 Kings Road", "3 Quay Lane"), rows("9 Queens Road", "9 Kings Road"), -1},
		{"nor in small letters", rows("221 kings road"), rows("9 kings road"), -1},
		{"a title is no count", rows("12 Monkeys|Drama", "Up|Family"), rows("13 Reasons|Drama", "Up|Family"), -1},
		{"a version is no price", rows("Python 3.11", "Ruby"), rows("Python 3.12", "Ruby"), -1},
		{"a size names a plan", rows("Plan 10 GB|Basic", "Plan 50 GB|Pro"), rows("Plan 20 GB|Basic", "Plan 50 GB|Pro"), -1},
		{"counts change", rows("Ann · 3 items left|12 MB", "Bob · 1 item|3 MB"),
			rows("Bob · 3 items left|12 MB", "Ann · 14 items|9 MB"), 1},
		{"a count leads the row", rows("3 comments|Ann", "5 comments|Bob"), rows("3 comments|Bob", "4 comments|Ann"), 1},
		{"dates change", rows("Ann, added 3 Sept|1 March 2031", "Bob"), rows("Bob", "Ann, added 12 October|Apr 2, 2031"), 1},
		{"its number is worded otherwise", rows("Order 1041", "Order 1052"), rows("Purchase #1052", "Purchase #1041"), 1},
		{"a price stands in the title", rows("Kettle $34.00", "Pan $9.00"), rows("Pan $34.00", "Kettle $12.00"), 1},
		{"it is doubled", rows("Laptop", "Server"), rows("Laptop", "Laptop"), -1},
	} {
		if got := Record(c.before, 0, Made{}).Sealed().Match(c.after, Provable); got.Index != c.want {
			t.Errorf("%s: matched %d (%s), want %d", c.name, got.Index, got.Refusal, c.want)
		}
	}
}

func TestRewordingsHealAndOppositesDoNot(t *testing.T) {
	for pair, heals := range map[string]bool{
		"Save>Save changes": true, "Log in>Sign in": true, "Add to cart>Add to basket": true, "Next>Continue": true, "注文を確定する>注文を確定": true,
		"Save>Delete": false, "Follow>Unfollow": false, "Accept>Decline": false, "Delete>Delete all": false, "Save>Don't save": false,
		"Enable alerts>Disable alerts": false, "Sign in>Sign out": false, "Angebot annehmen>Angebot ablehnen": false, "Continue>Continue and pay": false, "Spam>Spam 16": true,
		"Next page>Previous page": false,
	} {
		before, after, _ := strings.Cut(pair, ">")
		got := Record([]Element{button(before, 0)}, 0, Made{}).Match([]Element{button(after, 0)}, Unprovable)
		if (got.Index == 0) != heals || (heals && len(got.Changes) != 1) {
			t.Errorf("%s: matched %d with changes %q: %s", pair, got.Index, got.Changes, got.Refusal)
		}
	}
}

func TestNewMarkupAloneIsNoHeal(t *testing.T) {
	moved := button("Pay", 7)
	moved.ID, moved.Classes, moved.Path, moved.Box.Y = ":r4:", "css-1x9k2fa", "body/main/div/div/button", 900
	if got := Record([]Element{button("Pay", 0)}, 0, Made{}).Match([]Element{button("Help", 0), moved}, Unprovable); got.Index != 1 || got.Changes != nil {
		t.Errorf("got %d with changes %q: %s", got.Index, got.Changes, got.Refusal)
	}
}

func TestWordsAloneDoNotReachAcrossThePage(t *testing.T) {
	for _, text := range []string{"Search", "Open an account"} {
		top, bottom := button(text, 0), button(text, 0)
		top.Sections, bottom.Sections = []string{"banner"}, []string{"contentinfo"}
		bottom.Path, bottom.Box.Y, bottom.Before, bottom.After = "body/footer/button", 3000, "Jobs", "Press"
		print := Record([]Element{top}, 0, Made{})
		if got := print.Match([]Element{bottom}, Provable); got.Index >= 0 {
			t.Errorf("%s: the footer's was taken", text)
		}
		bottom.Sections = top.Sections
		if got := print.Match([]Element{bottom}, Provable); got.Index != 0 {
			t.Errorf("%s, under its own title: %s", text, got.Refusal)
		}
	}
}

func TestAnItemMayMoveFarInItsLongList(t *testing.T) {
	for text, y := range map[string]int{"Quince": 6000, "Alder & Sons": 3000} {
		before, after := button(text, 0), button(text, 9)
		before.Scrolls, before.Box.Y, before.Before, before.After, after.Scrolls = true, y, "Pear", "Plum", true
		if got := Record([]Element{before}, 0, Made{}).Match([]Element{after}, Provable); got.Index != 0 {
			t.Errorf("%s: %s", text, got.Refusal)
		}
	}
}

func TestPositionAmongTwinsNeedsALikenessToo(t *testing.T) {
	for _, text := range []string{"Join", "More"} {
		print := Record([]Element{button(text, 0), button(text, 1)}, 0, Made{})
		page := []Element{button(text, 0), button(text, 1)}
		if got := print.Match(page, Provable); got.Index != 0 {
			t.Errorf("%s, unchanged: matched %d: %s", text, got.Index, got.Refusal)
		}
		page[0].Path, page[0].Box.Y, page[0].Before, page[0].After = "body/footer/button", 3000, "Jobs", "Press"
		if got := print.Match(page, Provable); got.Index >= 0 {
			t.Errorf("%s: the footer's was taken", text)
		}
	}
}

func TestALinkWithAnotherNumberAndAddressIsAnother(t *testing.T) {
	link := func(spec string) []Element {
		e := button("", 0)
		e.Role, e.Tag = "link", "a"
		e.Text, e.Href, _ = strings.Cut(spec, "@")
		return []Element{e}
	}
	for change, want := range map[string]int{
		"12 Market Street@/homes/7>14 Market Street@/homes/8": -1, "Flat 3@/flat?id=3>Flat 4@/flat?id=4": -1,
		"For sale@/sale>Homes for sale@/homes": -1, "Inbox 3@/inbox>Inbox 5@/inbox": 0, "Cart (1)@/cart/7>Cart (2)@/cart/8": 0,
	} {
		before, after, _ := strings.Cut(change, ">")
		if got := Record(link(before), 0, Made{}).Match(link(after), Provable); got.Index != want {
			t.Errorf("%s: matched %d: %s", change, got.Index, got.Refusal)
		}
	}
}

func TestGeneratedNamesAreToldFromChosenOnes(t *testing.T) {
	for name, want := range map[string]bool{"checkout-submit": true, "firstName": true, ":r4:": false, "mui-48213": false, "ember482": false, "a8f3k2x9": false, "eavczisqxwypwqkwadkylw": false, "field-2": false} {
		if dependable(name) != want {
			t.Errorf("dependable(%q) is %v", name, !want)
		}
	}
}

func drawRows(t *rapid.T) (texts []string, target int) {
	names := rapid.SliceOfNDistinct(rapid.StringMatching(`[A-C][a-c]{2,4}( [A-C][a-c]{2})?( \d{3,4})?`), 2, 12, strings.ToLower).Draw(t, "names")
	for _, name := range names {
		texts = append(texts, name+rapid.SampledFrom([]string{"", "|Open", "|$5.00", "|Closed|3 items"}).Draw(t, "rest"))
	}
	return texts, rapid.IntRange(0, len(texts)-1).Draw(t, "target")
}

func TestShufflingNeverChangesTheWinner(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts, target := drawRows(t)
		shuffled := rapid.Permutation(texts).Draw(t, "order")
		got := Record(rows(texts...), target, Made{}).Match(rows(shuffled...), Unprovable)
		if got.Index < 0 || shuffled[got.Index] != texts[target] || got.Changes != nil {
			t.Fatalf("got %d with changes %q: %s", got.Index, got.Changes, got.Refusal)
		}
	})
}

func TestRemovingTheTargetNeverPromotesALookAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts, target := drawRows(t)
		left := rapid.Permutation(slices.Delete(slices.Clone(texts), target, target+1)).Draw(t, "order")
		if got := Record(rows(texts...), target, Made{}).Match(rows(left...), Provable); got.Index >= 0 {
			t.Fatalf("%q was taken for %q", left[got.Index], texts[target])
		}
	})
}

func TestARemovedButtonsNeighbourNeverInheritsItsPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"Save", "Save draft", "Send", "Send later", "Copy", "Copy link", "Share", "Print"}), 2, 8, strings.ToLower).Draw(t, "texts")
		target := rapid.IntRange(0, len(texts)-1).Draw(t, "target")
		bar := func(texts []string) (page []Element) {
			for i, text := range texts {
				page = append(page, button(text, i))
				page[i].TestID = "action-" + string(rune('a'+i)) // it goes with the place
			}
			return page
		}
		if got := Record(bar(texts), target, Made{}).Match(bar(slices.Delete(slices.Clone(texts), target, target+1)), Provable); got.Index >= 0 {
			t.Fatalf("matched %d", got.Index)
		}
	})
}

func TestOneButtonThatBecameTwoIsAmbiguous(t *testing.T) {
	got := Record([]Element{button("Share", 0)}, 0, Made{}).Match([]Element{button("Share with team", 0), button("Share with anyone", 1)}, Provable)
	if !got.Ambiguous {
		t.Errorf("matched %d: %s", got.Index, got.Refusal)
	}
}

func TestAChangedOptionIsKnownByWhatLasts(t *testing.T) {
	parse := func(list string) (options []Option) {
		for text := range strings.SplitSeq(list, "|") {
			label, value, _ := strings.Cut(text, "=")
			options = append(options, Option{Label: label, Value: value})
		}
		return options
	}
	for change, want := range map[string]int{
		"Leeds (12 free)=4|York (3 free)=5>York (12 free)=5|Leeds (9 free)=4": 1,
		"Germany=DE|Spain=ES>Spanien=ES|Deutschland=DE":                       1,
		"Large=l|Small=s>Small=1|Large=2":                                     1,
		"Oak=1|Elm=2>Elm=1|Ash=2":                                             -1,
		"Room for 2|Room for 4>Room for 4":                                    -1,
		"Order 1041|None>Order 1099|None":                                     -1,
		"10:00=a|Other=b>11:00=a|Other=b":                                     -1,
	} {
		before, after, _ := strings.Cut(change, ">")
		if got := RecordOption(parse(before), 0).Match(parse(after)); got != want {
			t.Errorf("%s: matched %d", change, got)
		}
	}
}

func TestWhatToldItFromItsLookAlikesMayBeReworded(t *testing.T) {
	seats := func(texts ...string) []Element { return []Element{button(texts[0], 0), button(texts[1], 1)} }
	under := func(titles ...string) []Element {
		page := seats("Edit", "Edit")
		page[0].Sections, page[1].Sections = titles[:1], titles[1:]
		return page
	}
	for _, c := range []struct {
		name          string
		before, after []Element
		want          int
	}{
		{"a seat keeps its number", seats("Seat 46", "Seat 47"), seats("Take seat 47", "Take seat 46"), 1},
		{"a seat is taken", seats("Seat 46", "Seat 47"), seats("Take seat 45", "Take seat 47"), -1},
		{"a title grows", under("Billing", "Shipping"), under("Shipping address", "Billing address"), 1},
		{"a section has gone", under("Billing", "Shipping"), under("Shipping address", "Shipping notes"), -1},
	} {
		if got := Record(c.before, 0, Made{}).Match(c.after, Provable); got.Index != c.want || (c.want >= 0 && len(got.Changes) == 0) {
			t.Errorf("%s: matched %d with changes %q (%s), want %d", c.name, got.Index, got.Changes, got.Refusal, c.want)
		}
	}
}
