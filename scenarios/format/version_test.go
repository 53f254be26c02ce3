package format

import (
	"bytes"
	"os"
	"slices"
	"testing"
)

// The files of released versions may not be edited. Each has a twin with what it must open as.
func TestEveryReleasedVersionOpensWhole(t *testing.T) {
	for _, name := range []string{"version1", "version2", "version3"} {
		saved, err := os.ReadFile("testdata/" + name + ".json")
		if err != nil {
			t.Fatal(err)
		}
		scenario, err := load(t, saved)
		if err != nil {
			t.Fatal(name, err)
		}
		again, _ := scenario.Encode()
		if name != "version3" {
			if *update {
				_ = os.WriteFile("testdata/"+name+".migrated.json", again, 0o644)
			}
			saved, _ = os.ReadFile("testdata/" + name + ".migrated.json")
		}
		if !bytes.Equal(again, saved) {
			t.Errorf("%s: something was lost or changed", name)
		}
	}
}

func TestALongDraftsJournalIsAScenario(t *testing.T) {
	whole, err := load(t, version1(t))
	if err != nil {
		t.Fatal(err)
	}
	store := Store{t.TempDir()}
	journal, rest := store.NewJournal(), *whole
	rest.Steps, rest.Assertions = whole.Steps[10:], whole.Assertions[1:]
	if err := journal.Write(&rest); err != nil {
		t.Fatal(err)
	}
	journal.Settle(whole.Steps[:10], whole.Assertions[:1])
	if err := journal.WriteRest(rest); err != nil {
		t.Fatal(err)
	}
	journal.Leave()
	rescued, err := store.Load(journal.Name)
	if err != nil {
		t.Fatal(err)
	}
	want, _ := whole.Encode()
	if data, _ := rescued.Encode(); !bytes.Equal(data, want) {
		t.Error("something was lost or changed")
	}
}

func TestTheSavedFilesHaveEveryKindOfStep(t *testing.T) {
	var steps []Step
	for _, name := range []string{"version1", "version2", "version3"} {
		saved, _ := os.ReadFile("testdata/" + name + ".json")
		scenario, err := Decode(saved)
		if err != nil {
			t.Fatal(name, err)
		}
		steps = append(steps, scenario.Steps...)
	}
	for _, action := range actions {
		if !slices.ContainsFunc(steps, func(s Step) bool { return s.Action == action }) {
			t.Errorf("no file has a %s step", action)
		}
	}
	for _, kind := range checkKinds {
		if !slices.ContainsFunc(steps, func(s Step) bool { return s.Check != nil && s.Check.Kind == kind }) {
			t.Errorf("no file has a %s check", kind)
		}
	}
}
