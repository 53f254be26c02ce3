package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func version1(t *testing.T) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func load(t *testing.T, content []byte) (*Scenario, error) {
	t.Helper()
	store := Store{t.TempDir()}
	if err := WriteFile(store.File("flow"), content, 0o644); err != nil {
		t.Fatal(err)
	}
	scenario, err := store.Load("flow")
	if after, _ := os.ReadFile(store.File("flow")); !bytes.Equal(after, content) {
		t.Error("loading changed the file")
	}
	return scenario, err
}

// The saved file must never be edited: it stands for those that users have.
func TestVersion1OpensWholeHoweverItWasSaved(t *testing.T) {
	clean := version1(t)
	var compact, tabbed bytes.Buffer
	_, _ = json.Compact(&compact, clean), json.Indent(&tabbed, clean, "", "\t")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(clean)
	for name, content := range map[string][]byte{"clean": clean, "BOM": append([]byte("\ufeff"), clean...), "CRLF": bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n")),
		"compact": compact.Bytes(), "tabs": tabbed.Bytes(), "UTF-16": utf16} {
		scenario, err := load(t, content)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		want, _ := os.ReadFile("testdata/version1.migrated.json")
		if again, _ := scenario.Encode(); !bytes.Equal(again, want) {
			t.Errorf("%s: something was lost or changed", name)
		}
	}
}

func TestABrokenFileIsNamedWithThePlace(t *testing.T) {
	clean := string(version1(t))
	for want, content := range map[string]string{
		"the file ends too soon":               clean[:len(clean)/2],
		"line 2, column 1: a merge conflict":   strings.Replace(clean, "\n", "\n<<<<<<< HEAD\n", 1),
		"version is 9, and this release reads": strings.Replace(clean, `"version": 1`, `"version": 9, "new": 1`, 1),
		"line 2, column 16: not JSON":          strings.Replace(clean, `"version": 1,`, `"version": 1,,`, 1),
		"/steps/0/action":                      strings.Replace(clean, `"action": "navigate"`, `"action": "evaluate"`, 1),
		`unknown field "script"`:               strings.Replace(clean, `"id": "s1",`, `"id": "s1", "script": "",`, 1),
		"the id s1 is used twice":              strings.Replace(clean, `"id": "s2"`, `"id": "s1"`, 1),
		"over the limit of 100 levels":         strings.Repeat("[", 1e6),
		"it has over 5000 steps":               `{"steps":[` + strings.Repeat("0,", 5000) + "0]}",
		"has over 5000 steps":                  strings.Replace(clean, `"steps": [`, `"steps": [`+strings.Repeat(`{"id":"s1"},`, 1e5), 1),
		"over the limit of 16 MB":              strings.Repeat(" ", 17<<20),
	} {
		if _, err := load(t, []byte(content)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "flow.json") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestWritingNeverShowsATemporaryFileAmongTheScenarios(t *testing.T) {
	scenario, err := load(t, version1(t))
	if err != nil {
		t.Fatal(err)
	}
	store, written := Store{t.TempDir()}, make(chan error, 1)
	go func() {
		var err error
		for range 20 {
			err = errors.Join(err, store.Write("a", scenario), store.Write("b c", scenario))
		}
		written <- err
	}()
	for len(written) == 0 { // what can be seen at any moment is what a kill would leave
		entries, _ := os.ReadDir(filepath.Join(store.Dir, "scenarios"))
		if at := slices.IndexFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) != ".json" }); at >= 0 {
			t.Errorf("%s is among the scenarios", entries[at].Name())
			break
		}
	}
	err = <-written
	if names, _ := store.Names(); err != nil || len(names) != 2 {
		t.Errorf("wrote %v, %v", names, err)
	}
}

func TestVariablesAreExpanded(t *testing.T) {
	scope := &Scope{Now: time.Date(2031, 1, 30, 9, 0, 0, 0, time.UTC), Vars: map[string]string{"who": "{{Ada}}"},
		Secret: func(name string) (string, error) { return "<" + name + ">", nil }, Answer: func(_, path string) (string, bool) { return "9", path == "id" }}
	for text, want := range map[string]string{
		"{{who=Bob}} {{ town=a=b}}/{{town}}": "{{Ada}} a=b/a=b", "{{today+3d}}": "2031-02-02", "{{today-1w:DD.MM.YYYY}}": "23.01.2031", "{{today|Jan 2}}": "Jan 30",
		"{{today+1y:D MMMM YY}}": "30 January 32", `\{{who}} {"a":{{secret.K}}}`: `{{who}} {"a":<K>}`, "{{a1.id=5}} {{a1.no=5}}": "9 5",
	} {
		if got, err := scope.Expand(text); err != nil || got != want {
			t.Errorf("%s gives %q, %v", text, got, err)
		}
	}
	first, _ := scope.Expand("{{unique}}")
	second, _ := scope.Expand("{{unique}}")
	other, _ := new(Scope).Expand("{{unique}}")
	if first != second || first == other || scope.Template("Task "+first+" {{", nil) != `Task {{unique}} \{{` {
		t.Errorf("unique is %s, %s, and in another run %s", first, second, other)
	}
}

func FuzzATemplateGivesItsTextBack(f *testing.F) {
	f.Add(`a\{{b}} {{{ Ada}} \Ada`, "Ada")
	f.Fuzz(func(t *testing.T, text, value string) {
		_, _ = Parse(text)
		scope := &Scope{}
		scope.Set("name", strings.ToLower(value))
		if got, err := scope.Expand(scope.Template(text, nil)); err != nil || got != text {
			t.Fatalf("%q became %q, %v", scope.Template(text, nil), got, err)
		}
	})
}

func FuzzPathsStayInside(f *testing.F) {
	f.Add("a/../../b")
	f.Add("out/x")
	root, _ := filepath.EvalSymlinks(f.TempDir())
	if err := os.Symlink(f.TempDir(), filepath.Join(root, "out")); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, path string) {
		if real, err := Confine(root, path); err == nil && (!strings.HasPrefix(real+"/", root+"/") || strings.HasPrefix(real+"/", root+"/out/")) {
			t.Fatalf("%q leads to %s", path, real)
		}
		if CheckName(path) == nil && filepath.Dir(Store{root}.File(path)) != filepath.Join(root, "scenarios") {
			t.Fatalf("the name %q leaves the folder", path)
		}
	})
}
