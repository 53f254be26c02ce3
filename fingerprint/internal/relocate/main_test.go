package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFiguresCountBothTrials(t *testing.T) {
	const link = `{"tag":"a","text":"Pricing","href":"https://a.example/pricing","xpath":"/html/body/a[1]","x":10,"y":10,"w":60,"h":20}`
	const other = `{"tag":"a","text":"Blog","href":"https://a.example/blog","xpath":"/html/body/a[2]","x":90,"y":10,"w":40,"h":20}`
	path := filepath.Join(t.TempDir(), "pairs.jsonl")
	// The second target is labelled wrongly on purpose: both its trials end in a wrong pick.
	line := `{"site":"a","candidates":[` + link + `,` + other + `],"targets":[{"old":` + link + `,"match":0,"accept":[0]},{"old":` + link + `,"match":1,"accept":[1]}]}`
	if err := os.WriteFile(path, []byte(line+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	sites, err := readSites(path)
	if err != nil {
		t.Fatal(err)
	}
	var total tally
	if total.measure(sites[0]); total.String() != "top1=0.500 recall=0.500 wrong=0.500" {
		t.Error(total)
	}
}
