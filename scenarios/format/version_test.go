package format

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"

	"edgepilot/oracle"
)

// eachKey visits the JSON keys of a type, and says whether a later version brought each. It does not go into such a field.
func eachKey(t reflect.Type, visit func(key string, isLater bool)) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		eachKey(t.Elem(), visit)
	case reflect.Struct:
		for field := range t.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			isLater := field.Tag.Get("since") != ""
			if key != "" && key != "-" {
				visit(`"`+key+`"`, isLater)
			}
			if field.IsExported() && !isLater {
				eachKey(field.Type, visit)
			}
		}
	default:
	}
}

// Neither file may be edited: one stands for those that users have, and one for what the first release reads.
func TestVersion2OpensWholeAndHasAllThatVersion1Lacks(t *testing.T) {
	saved, err := os.ReadFile("testdata/version2.json")
	firstSchema, schemaErr := os.ReadFile("testdata/version1.schema.json")
	if err != nil || schemaErr != nil {
		t.Fatal(err, schemaErr)
	}
	scenario, err := load(t, saved)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := scenario.Encode(); !bytes.Equal(again, saved) {
		t.Error("something was lost or changed")
	}
	check := func(key string, isLater bool) {
		if isLater && !bytes.Contains(saved, []byte(key)) {
			t.Errorf("the saved file has no %s", key)
		} else if !isLater && !bytes.Contains(firstSchema, []byte(key)) {
			t.Errorf("%s would be written as version 1, which does not have it", key)
		}
	}
	eachKey(reflect.TypeFor[Scenario](), check)
	for _, rule := range oracle.Rules() {
		check(`"`+string(rule)+`"`, rule.Since() > 1)
	}
	for _, action := range actions {
		check(`"`+string(action)+`"`, action.since() > 1)
	}
}

func TestOneLaterFieldRaisesTheVersion(t *testing.T) {
	scenario, err := load(t, version1(t))
	if err != nil {
		t.Fatal(err)
	}
	scenario.Steps[2].Outcome.State = "checked=true"
	if data, _ := scenario.Encode(); !bytes.Contains(data, []byte(`"version": 2`)) {
		t.Error("an older release would be told to mend the file")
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
	if data, _ := rescued.Encode(); !bytes.Equal(data, version1(t)) {
		t.Error("something was lost or changed")
	}
}
