//go:build exports

package convert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// exportProject is a folder with the npm packages and all scenarios exported for a tool. It returns the files too.
func exportProject(t *testing.T, tool string) (dir string, files []string) {
	t.Helper()
	modules, err := filepath.Abs("../../../.ci/exports/node_modules")
	if _, missing := os.Stat(modules); err != nil || missing != nil {
		t.Fatal("the npm packages are missing: run npm ci --prefix .ci/exports")
	}
	dir = t.TempDir()
	if err := os.Symlink(modules, filepath.Join(dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	for _, name := range exportScenarios {
		for _, file := range mustExport(t, testChain(t, name), tool).Files {
			writeTestFile(t, filepath.Join(dir, file.Path), file.Content)
			files = append(files, file.Path)
		}
	}
	slices.Sort(files)
	return dir, slices.Compact(files)
}

func runIn(dir string, env []string, command ...string) (string, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func mustRunIn(t *testing.T, dir string, command ...string) string {
	t.Helper()
	output, err := runIn(dir, nil, command...)
	if err != nil {
		t.Fatalf("%s: %v\n%s", command[0], err, output)
	}
	return output
}

// teaShop is the backend of the pages in testdata/site. Its ids are not the recorded ones.
type teaShop struct {
	extraTea, losesOrderID bool

	mu     sync.Mutex
	writes []string
}

func (s *teaShop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.URL.Path, "/api/") {
		http.FileServer(http.Dir("testdata/site")).ServeHTTP(w, r)
		return
	}
	var body map[string]any
	if json.NewDecoder(r.Body).Decode(&body) == nil {
		s.mu.Lock()
		s.writes = append(s.writes, fmt.Sprint(body)+r.Header.Get("X-Key"))
		s.mu.Unlock()
	}
	answer, known := map[string]string{
		"/api/teas":            `[` + either(s.extraTea, `{"id":10,"name":"Rooibos"},`, "") + `{"id":11,"name":"Assam"},{"id":12,"name":"Sencha"},{"id":13,"name":"Sencha Gold"}]`,
		"/api/basket":          `{"basketId":"b-70002"}`,
		"/api/baskets/b-70002": `{"state":"open"}`,
		"/api/orders":          either(s.losesOrderID, `{"status":"placed"}`, `{"status":"placed","orderId":880002}`),
	}[r.URL.Path]
	if !known {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write([]byte(answer))
}

func browserForPlaywright(t *testing.T) string {
	t.Helper()
	for _, name := range []string{cmp.Or(os.Getenv("EDGEPILOT_EXECUTABLE_PATH"), "chromium"), "google-chrome", "chromium-browser"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("no Chrome was found: set EDGEPILOT_EXECUTABLE_PATH")
	return ""
}

func playwrightProject(t *testing.T) string {
	t.Helper()
	dir, _ := exportProject(t, "playwright")
	writeTestFile(t, filepath.Join(dir, "photo.txt"), "a photo")
	writeTestFile(t, filepath.Join(dir, "playwright.config.js"), fmt.Sprintf(
		"module.exports = { reporter: 'line', use: { baseURL: process.env.SHOP, launchOptions: { executablePath: %q } } };", browserForPlaywright(t)))
	return dir
}

func TestPlaywrightRunsExports(t *testing.T) {
	t.Parallel()
	dir := playwrightProject(t)
	order := func(recipient string) []string {
		return []string{"map[teaId:12]", "map[basketId:b-70002 recipient:" + recipient + " street:7 Harbour Row]"}
	}
	for _, test := range []struct {
		name, scenario, env, failure string
		shop                         *teaShop
		writes                       []string
	}{
		{name: "unchanged", scenario: "checkout", shop: &teaShop{}, writes: order("Grace Hopper")},
		{name: "order id lost", scenario: "checkout", shop: &teaShop{losesOrderID: true}, writes: order("Grace Hopper"), failure: "orderId is missing or empty"},
		{name: "product inserted", scenario: "checkout", shop: &teaShop{extraTea: true}, env: "EDGEPILOT_VAR_RECIPIENT=Alan", writes: order("Alan")},
		{name: "every kind of step", scenario: "everything", shop: &teaShop{}, env: "EDGEPILOT_SECRET_PASSWORD=sesame", writes: []string{"map[]"}},
		{name: "an environment", scenario: "stall", shop: &teaShop{}, env: "EDGEPILOT_SECRET_KEY=k",
			writes: []string{"map[told:Assam true 30 52.5 2031 true]k"}},
		{name: "the last look-alike", scenario: "stall", shop: &teaShop{extraTea: true}, env: "EDGEPILOT_SECRET_KEY=k",
			failure: "its row has no such element"},
		{name: "hostile text", scenario: "hostile", shop: &teaShop{}},
	} {
		t.Run(test.name, func(t *testing.T) {
			server := httptest.NewServer(test.shop)
			output, err := runIn(dir, append(strings.Fields(test.env), "SHOP="+server.URL), "node_modules/.bin/playwright", "test", test.scenario+".spec.ts")
			server.Close()
			if (err != nil) != (test.failure != "") || !strings.Contains(output, test.failure) {
				t.Errorf("want the failure %q, got %v\n%s", test.failure, err, output)
			}
			if !slices.Equal(test.shop.writes, test.writes) {
				t.Errorf("the shop saw %q, want %q", test.shop.writes, test.writes)
			}
		})
	}
}

func TestExportedTypeScriptTypeChecks(t *testing.T) {
	t.Parallel()
	for tool, types := range map[string]string{"playwright": "node", "cypress": "cypress"} {
		dir, files := exportProject(t, tool)
		mustRunIn(t, dir, append(strings.Fields("node_modules/.bin/tsc --noEmit --strict --skipLibCheck --target es2020 --module nodenext --types "+types), files...)...)
	}
}

func TestExportedJavaCompiles(t *testing.T) {
	t.Parallel()
	dir, files := exportProject(t, "testfly")
	files = slices.DeleteFunc(files, func(file string) bool { return !strings.HasSuffix(file, ".java") })
	typeName := regexp.MustCompile(`(?:class|interface|enum) (\w+)`)
	for line := range strings.Lines(readTestFile(t, "testdata/signatures.txt")) {
		if pkg, source, _ := strings.Cut(line, " "); pkg != "#" {
			file := filepath.Join("signatures", pkg, typeName.FindStringSubmatch(source)[1]+".java")
			writeTestFile(t, filepath.Join(dir, file), "package "+pkg+"; import java.util.*; import org.openqa.selenium.*; import io.testfly.locator.*; public "+
				strings.ReplaceAll(source, "BODY", "{ throw new UnsupportedOperationException(); }"))
			files = append(files, file)
		}
	}
	mustRunIn(t, dir, append(strings.Fields("javac -encoding US-ASCII -d classes"), files...)...)
}

func TestExportedFeaturesParseAndHaveOneDefinitionPerStep(t *testing.T) {
	t.Parallel()
	dir, files := exportProject(t, "testfly")
	writeTestFile(t, filepath.Join(dir, "features.cjs"), readTestFile(t, "testdata/features.cjs"))
	command := []string{"node", "features.cjs"}
	var definitions []*regexp.Regexp
	annotation := regexp.MustCompile(`(?m)^ +@(?:Given|When|Then)\((".*")\)$`)
	for _, file := range files {
		if strings.HasSuffix(file, ".feature") {
			command = append(command, file)
		}
		for _, found := range annotation.FindAllStringSubmatch(readTestFile(t, filepath.Join(dir, file)), -1) {
			var pattern string // JSON's escapes are Java's
			if err := json.Unmarshal([]byte(found[1]), &pattern); err != nil {
				t.Fatal(err)
			}
			definitions = append(definitions, regexp.MustCompile(pattern))
		}
	}
	var scenarios [][]string
	if err := json.Unmarshal([]byte(mustRunIn(t, dir, command...)), &scenarios); err != nil {
		t.Fatal(err)
	}
	steps := slices.Concat(scenarios...)
	if len(scenarios) != len(exportScenarios) || len(steps) != len(definitions) {
		t.Errorf("%d scenarios with %d steps for %d definitions", len(scenarios), len(steps), len(definitions))
	}
	for _, step := range steps {
		if matching := slices.DeleteFunc(slices.Clone(definitions), func(d *regexp.Regexp) bool { return !d.MatchString(step) }); len(matching) != 1 {
			t.Errorf("%d definitions match %q", len(matching), step)
		}
	}
}
