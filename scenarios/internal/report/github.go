package report

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/scenarios/format"
)

var (
	inMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	inProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotations are GitHub Actions' commands that put each failure, heal and untested write on its step's line in the scenario's file.
func Annotations(store format.Store, results []*Result) string {
	var out strings.Builder
	for _, r := range Groups(results) {
		level, status := "error", Failed
		if r.Verdict == Pass && len(r.untested()) == 0 {
			continue
		} else if r.Verdict == Pass {
			level, status = "warning", Skipped
		} else if r.Verdict == Healed {
			level, status = "warning", HealedStep
		}
		var step Step
		if at := slices.IndexFunc(r.Steps, func(s Step) bool { return s.Status == status }); at >= 0 {
			step = r.Steps[at]
		} else if r.Failure != nil && r.Failure.Step != "" && len(r.Steps) > 0 {
			step = r.Steps[len(r.Steps)-1] // what it caused was found wrong only later
		}
		title := inProperty.Replace(string(r.Verdict) + " " + r.Title())
		place := placeOf(store.File(cmp.Or(step.Setup, r.Scenario)), step.ID)
		fmt.Fprintf(&out, "::%s %stitle=%s::%s\n", level, place, title, inMessage.Replace(r.Text()))
	}
	return out.String()
}

// placeOf is the properties that name a step's line, from the repository's root; or nothing where there is no such file.
func placeOf(file, step string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	line := 1
	for _, recorded := range gjson.GetBytes(data, "steps").Array() {
		if id := recorded.Get("id"); id.Str == step {
			line += bytes.Count(data[:min(id.Index, len(data))], []byte("\n"))
		}
	}
	if full, err := filepath.Abs(file); err == nil {
		if inner, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), full); err == nil && filepath.IsLocal(inner) {
			file = inner
		}
	}
	return fmt.Sprintf("file=%s,line=%d,", inProperty.Replace(filepath.ToSlash(file)), line)
}
