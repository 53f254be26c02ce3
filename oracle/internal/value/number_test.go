package value

import "testing"

func TestNumbersAreFoundAsPagesWriteThem(t *testing.T) {
	for page, want := range map[string]bool{
		"$1,234.50": true, "1.234,50 €": true, "1 234,5": true, "1234.5.": true, "Mug - 1234.50": true, "10-1234.5": true,
		"11,234.50": false, "1,234.56": false, "v1234.5.1": false, "-1,234.50": false, "−$1234.50": false,
	} {
		if Shows(page, "1234.5", 0, false) != want {
			t.Errorf("%q: want %v", page, want)
		}
	}
	if Shows("0 items", "3.1.15", 0, false) || Shows("Paper A3", "3", 0, false) {
		t.Error("neither a version nor part of a name is a number")
	}
}

func TestOnlyAnAmountIsANumberInAnotherNotation(t *testing.T) {
	for texts, isAmount := range map[[2]string]bool{
		{"48,75", "48.75"}: true, {"2,5", "2.50 hours"}: true, {"€1.200,00", "120000"}: true,
		{"1 Kiln Lane", "1"}: false, {"1", "/orders/1"}: false, {"Room 7", "Desk 7"}: false,
	} {
		if form, fits := FormOf(texts[0], texts[1]); (fits && form.Layout != "") != isAmount {
			t.Error(texts, fits)
		}
	}
}
