package sight

import (
	"archive/zip"
	"bytes"
	"slices"
	"strings"
	"testing"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

func TestAmountsAreToldFromOtherNumbers(t *testing.T) {
	for text, want := range map[string]string{
		"$1,250.50 or -$4": "1250.50 -4.00", "1.250,50 €": "1250.50", "12,50 kr": "12.50", "¥1,200": "1200.00", "Total: 36.00": "36.00",
		"CHF 1'250.50": "1250.50", "₹1,25,000.00": "125000.00", "7.50 EUR.": "7.50",
		"Order 1001, 3 items": "", "31.12.2026 10:30": "", "2026-12-31": "", "v1.20.30": "", "0.02 s": "", "12.50%": "", "10:30:15.25": "",
	} {
		if got := strings.Join(amountsIn(text, false), " "); got != want {
			t.Errorf("%q has %q, want %q", text, got, want)
		}
	}
	if got := amountsIn("klo 10.30", true); got != nil {
		t.Errorf("a time was taken for %v", got)
	}
}

func showing(step, typed string, lines ...string) *Look {
	l := &Look{Step: step, Steps: []model.Step{{ID: "s1", Typed: []string{typed}}}, Sights: make([]session.Sight, 1)}
	for _, line := range lines {
		l.Sights[0].Lines = append(l.Sights[0].Lines, session.OwnLine{Text: line})
	}
	return l
}

func learned(page *format.Page, looks ...*Look) *format.Page {
	var second format.Page
	for _, l := range looks {
		second.Amounts = append(second.Amounts, l.Amounts()...)
	}
	page, _ = Learn(page, second)
	return page
}

func TestOnlyAmountsThatHeldStillAreChecked(t *testing.T) {
	page := Note(format.Page{}, showing("s2", "2", "Tax", "$3.02", "Balance $10", "Order 1", "$5", "Order 2", "$6"))
	if faults := Judge(*page, showing("s2", "2", "Tax", "$3.36")); faults != nil {
		t.Errorf("one recording failed a run: %v", faults)
	}
	page = learned(page, showing("s2", "2", "Tax", "$3.02", "Balance $20", "Order 1", "$5", "Order 2", "$6"))
	for name, c := range map[string]struct {
		look  *Look
		fails bool
	}{
		"another tax":      {showing("s2", "2", "Tax", "$3.36"), true},
		"other inputs":     {showing("s2", "3", "Tax", "$3.36"), false},
		"another label":    {showing("s2", "2", "Fee", "$3.36"), false},
		"another notation": {showing("s2", "2", "Tax", "3,02 $"), false},
		"others' data":     {showing("s2", "2", "Tax", "$3.02", "Balance $30", "Order 8", "$7", "Order 9", "$8"), false},
	} {
		if faults := Judge(*page, c.look); (len(faults) > 0) != c.fails {
			t.Errorf("%s: %v", name, faults)
		}
	}
}

func TestAnAcceptedAmountIsCheckedUntilLearningFindsThatItVaries(t *testing.T) {
	first, last := showing("s2", "2", "Tax $3"), showing(End, "2", "Tax $3")
	page := learned(Note(*Note(format.Page{}, first), last), first, last)
	page, _ = Accept(*page, *Mend(Judge(*page, showing("s2", "2", "Tax $4"))))
	if faults := slices.Concat(Judge(*page, showing("s2", "2", "Tax $4")), Judge(*page, showing(End, "2", "Tax $4"))); faults != nil {
		t.Errorf("one accept left %v", faults)
	}
	varied := []*Look{showing("s2", "2", "Tax $5"), showing(End, "2", "Tax $5")}
	for _, l := range varied {
		if Judge(*page, l) == nil || Judge(ForLearning(*page), l) != nil {
			t.Errorf("at %s it should fail a run, and no learning one", l.Step)
		}
	}
	if page = learned(page, varied...); page.Amounts != nil {
		t.Errorf("still checked: %v", page.Amounts)
	}
}

func TestRecordedFlawsAreToleratedWithOtherNumbersAndInOtherRows(t *testing.T) {
	look := func(script, image, text string) *Look {
		return &Look{
			Origins: []string{"http://app"}, Assets: []session.Asset{{Kind: "script", URL: script, Failure: "status 404"}},
			Sights: []session.Sight{{
				Images: []session.BrokenImage{{URL: image, Listed: true}}, Junk: []session.Junk{{Word: "NaN", Text: text}},
			}},
		}
	}
	page := Note(format.Page{}, look("http://app/a.3f2a.js?v=1", "http://app/faces/ann.png", "3 of NaN"))
	if faults := Judge(*page, look("http://app/a.9b1c.js?v=2", "http://app/faces/bob.png", "4 of NaN")); faults != nil {
		t.Error(faults)
	}
	if faults := Judge(*page, look("http://app/b.js", "http://app/img/mug.png", "$NaN")); len(faults) != 3 {
		t.Errorf("want three faults, got %v", faults)
	}
}

func TestASpreadsheetIsSearched(t *testing.T) {
	look := func(cell string) *Look {
		var content bytes.Buffer
		archive := zip.NewWriter(&content)
		sheet, _ := archive.Create("sheet.xml")
		_, _ = sheet.Write([]byte("<c>" + cell + "</c>"))
		_ = archive.Close()
		l := showing("s2", "Ann & Bob")
		l.Files = []File{ReadFile("s2", content.Bytes())}
		return l
	}
	page := Note(format.Page{}, look("Ann & Bob"))
	if escaped, lost := Judge(*page, look("Ann &amp; Bob")), Judge(*page, look("Cy")); escaped != nil || lost == nil {
		t.Errorf("escaped: %v; lost: %v", escaped, lost)
	}
}
