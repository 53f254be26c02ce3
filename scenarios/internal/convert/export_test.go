package convert

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

var updateExports = flag.Bool("update", false, "rewrite the golden exports")

var (
	exportTools     = []string{"playwright", "cypress", "testfly"}
	exportScenarios = []string{"approval", "checkout", "everything", "hostile", "stall"}
)

func readTestFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeTestFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func testChain(t *testing.T, name string) []Source {
	t.Helper()
	if name == "" {
		return nil
	}
	scenario, err := format.Decode([]byte(readTestFile(t, "testdata/scenarios/"+name+".json")))
	if err != nil {
		t.Fatal(err)
	}
	return append(testChain(t, scenario.Setup), Source{name, scenario})
}

func mustExport(t *testing.T, chain []Source, tool string) Exported {
	t.Helper()
	exported, err := Export(chain, func(setup string) []Source { return testChain(t, setup) }, tool)
	if err != nil {
		t.Fatal(err)
	}
	return exported
}

func TestExportsMatchGoldenFiles(t *testing.T) {
	for _, name := range exportScenarios {
		for _, tool := range exportTools {
			exported, got := mustExport(t, testChain(t, name), tool), ""
			for _, file := range exported.Files {
				// The helpers are copies of the files in runtime.
				if own, _, _ := strings.Cut(file.Content, "\n// Helpers\n"); !strings.HasPrefix(file.Path, "support/") {
					got += "-- " + file.Path + " --\n" + own
				}
			}
			for _, note := range exported.Unexpressed {
				if id, _, _ := strings.Cut(note, ":"); !strings.Contains(got, unexpressedMark+" "+id+":") {
					t.Errorf("%s for %s has no comment for %q", name, tool, note)
				}
			}
			golden := "testdata/golden/" + name + "." + tool + ".txt"
			if *updateExports {
				writeTestFile(t, golden, got)
			}
			if got != readTestFile(t, golden) {
				t.Errorf("the export differs from %s: run with -update and review the change", golden)
			}
		}
	}
}

func TestEveryExportNamesTheDatabaseAndThePageAsUnchecked(t *testing.T) {
	scenario := &format.Scenario{Page: &format.Page{}, Steps: []format.Step{
		{ID: "s1", Action: format.Press, Key: "Enter"}, {ID: "s2", Action: format.Expect, Check: &format.Check{Kind: "row", Table: "orders"}}}}
	scenario.Assertions = []model.Assertion{{ID: "a1", Row: &model.RowEffect{}}}
	for _, tool := range exportTools {
		got := strings.Join(mustExport(t, []Source{{"flow", scenario}}, tool).Unexpressed, "\n")
		for _, want := range []string{"s2: the database is not read", "a1: the database is not read", "page: "} {
			if !strings.Contains(got, want) {
				t.Errorf("%s does not say %q:\n%s", tool, want, got)
			}
		}
	}
}

func TestExportRefusesUnknownTool(t *testing.T) {
	if _, err := Export(testChain(t, "checkout"), nil, "selenium"); err == nil {
		t.Error("an unknown tool was accepted")
	}
}

func TestExportsOfSimilarNamesDoNotCollide(t *testing.T) {
	scenario, written := testChain(t, "checkout")[0].Scenario, map[string]string{}
	for _, name := range []string{"check-out", "check out", "check_out", "checkOut", "check-out-2", "check-out2", "2", "注文", "支払"} {
		for _, file := range mustExport(t, []Source{{name, scenario}}, "testfly").Files {
			if old, taken := written[file.Path]; taken && old != file.Content {
				t.Errorf("%q overwrites %s", name, file.Path)
			}
			written[file.Path] = file.Content
		}
	}
}

func TestExportNamesKeywordButtonLegally(t *testing.T) {
	page := mustExport(t, testChain(t, "checkout"), "testfly").Files[0]
	if !strings.Contains(page.Content, " continueElement()") || !strings.Contains(page.Content, "void clickContinueElement()") {
		t.Errorf("%s:\n%s", page.Path, page.Content)
	}
}

func TestExportSpellsKeysAsToolsDo(t *testing.T) {
	for key, want := range map[string][]string{"ctrl+a": {"Control", "a"}, "+": {"+"}, "Shift++": {"Shift", "+"}, "esc": {"Escape"}} {
		if got := chordOf(key); !slices.Equal(got, want) {
			t.Errorf("chordOf(%q) = %q, want %q", key, got, want)
		}
	}
}
