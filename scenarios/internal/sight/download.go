package sight

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// MaxFile is how much of a download is read.
const MaxFile = 8 << 20

// File is a step's only download. Text is empty where it cannot be searched.
type File struct{ Step, Kind, Text string }

// ReadFile tells a file's kind by its content, as its name stays the same when an error page comes in its place.
func ReadFile(step string, content []byte) File {
	kind, _, _ := strings.Cut(http.DetectContentType(content), ";")
	text := bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\ufeff")))
	switch {
	case len(text) == 0:
		return File{Step: step, Kind: "empty"}
	case kind == "application/zip": // as a spreadsheet is
		text = unzip(content)
	case (text[0] == '{' || text[0] == '[') && (json.Valid(text) || len(content) >= MaxFile):
		kind = "application/json"
	case strings.HasPrefix(kind, "text/"):
	case kind != "application/pdf" && utf8.Valid(text) && !bytes.Contains(text, []byte{0}): // a text that starts as BMW is no bitmap
		kind = "text/plain"
	default:
		text = nil
	}
	if len(content) >= MaxFile || len(text) >= MaxFile {
		text = nil
	}
	return File{step, kind, string(text)}
}

func unzip(content []byte) []byte {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil
	}
	var text bytes.Buffer
	for _, entry := range archive.File {
		if part, err := entry.Open(); err == nil {
			_, _ = io.CopyN(&text, part, int64(MaxFile-text.Len())) // most end sooner
			_ = part.Close()
		}
	}
	return text.Bytes()
}

func (l *Look) downloads() (all []format.Download) {
	for _, file := range l.Files {
		d := format.Download{Step: file.Step, Kind: file.Kind}
		for _, step := range l.Steps {
			if typed := typedBy(step); typed != "" && strings.Contains(file.Text, typed) {
				d.Holds = append(d.Holds, step.ID)
			}
			if step.ID == file.Step {
				break
			}
		}
		all = append(all, d)
	}
	return all
}

// plainWord is what no quoting or escaping changes.
var plainWord = regexp.MustCompile(`[A-Za-z0-9]+`)

func (l *Look) judgeFiles(recorded []format.Download) (faults []Fault) {
	for i, file := range l.Files {
		at := slices.IndexFunc(recorded, func(d format.Download) bool { return d.Step == file.Step })
		if at < 0 {
			continue
		}
		isLacking := func(word string) bool { return !strings.Contains(file.Text, word) }
		lost := slices.IndexFunc(l.Steps, func(s model.Step) bool {
			return file.Text != "" && slices.Contains(recorded[at].Holds, s.ID) &&
				slices.ContainsFunc(plainWord.FindAllString(typedBy(s), -1), isLacking)
		})
		fault := Fault{What: "the download of " + file.Step, Expected: recorded[at].Kind, Seen: file.Kind}
		if fault.Expected == fault.Seen && lost >= 0 {
			fault.Expected, fault.Seen = fmt.Sprintf("%q in it, as %s typed", typedBy(l.Steps[lost]), l.Steps[lost].ID), "a file without it"
		}
		if fault.Expected != fault.Seen {
			fault.Mend.Downloads = l.downloads()[i : i+1]
			faults = append(faults, fault)
		}
	}
	return faults
}
