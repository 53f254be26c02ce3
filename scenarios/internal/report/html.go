package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"image/png"
	"net/url"
	"os"
	"path/filepath"
	"sync"
)

//go:embed report.html
var pageSource string

// html/template escapes every text, and the page's own policy forbids scripts and requests.
var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("report").Funcs(template.FuncMap{
		"seconds": func(ms int64) string { return fmt.Sprintf("%.1f s", float64(ms)/1000) },
		"count":   Count,
		"jpeg": func(data []byte) template.URL {
			return template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(data)) // Base64 of our own
		},
		"number": func(index int) int { return index + 1 },
	}).Parse(pageSource))
})

// maxPictures bounds a suite's report. Each run's own report has its picture.
const maxPictures = 20

type shownRun struct {
	Group
	Picture       template.URL
	Width, Height int
}

// Own is the address of the run's own report, from a suite's.
func (r *Result) Own() string {
	if r.Folder == "" {
		return ""
	}
	return "../../" + url.PathEscape(r.Scenario) + "/" + filepath.Base(r.Folder) + "/" + reportFile
}

// Before is the earlier picture of the step at which the run failed, if there is one.
func (r shownRun) Before() *Picture {
	if detail := r.Details[r.Failure.Step]; detail != nil {
		return detail.Before
	}
	return nil
}

// HTML is one self-contained report of a run or a suite.
func HTML(results []*Result) ([]byte, error) {
	var runs []shownRun
	for i, r := range Groups(results) {
		run, picture := shownRun{Group: r}, r.Screenshot
		if picture == nil && r.Folder != "" && r.Failure != nil && i < maxPictures {
			picture, _ = os.ReadFile(filepath.Join(r.Folder, "screenshot.png")) // there may be none
		}
		if size, err := png.DecodeConfig(bytes.NewReader(picture)); err == nil {
			run.Picture = template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(picture)) // Base64 of our own
			run.Width, run.Height = size.Width, size.Height
		}
		runs = append(runs, run)
	}
	var out bytes.Buffer
	data := map[string]any{"Verdict": SuiteVerdict(results), "Tally": tally(results), "Runs": runs, "Suite": len(results) != 1}
	err := page().Execute(&out, data)
	return out.Bytes(), err
}
