package codec

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
)

// flightType is that of React Server Components: numbered rows, which refer to one another.
const flightType = "text/x-component"

// IsPage reports whether a body of this type is a whole page, or a part of one, for a browser or for React to draw.
func IsPage(contentType string) bool {
	return strings.Contains(contentType, "html") || strings.HasPrefix(contentType, flightType)
}

var (
	flightRow = regexp.MustCompile(`^([0-9a-f]*):(?:T([0-9a-f]+),)?`)
	reference = regexp.MustCompile(`"\$[@L]?([0-9a-f]+)"`)
	// React marks what JSON lacks: undefined, a date, a big number, and a text that itself starts with the mark.
	unmark = strings.NewReplacer(`\"`, `\"`, `"$undefined"`, "null", `"$NaN"`, "null", `"$D`, `"`, `"$n`, `"`, `"$$`, `"$`)
)

// decodeFlight gives what a server action returned, which row 0 promises.
func decodeFlight(body Body) gjson.Result {
	if body.mediaType != flightType {
		return gjson.Result{}
	}
	rows := flightRows(body.Content)
	promise := gjson.Get(rows["0"], "a")
	if !promise.Exists() {
		promise = gjson.Get(rows["0"], "0") // before Next.js 15, row 0 was a list
	}
	id, promised := strings.CutPrefix(promise.Str, "$@")
	if !promised {
		return gjson.Result{}
	}
	result := rows[id]
	for range 3 { // long texts and shared objects have rows of their own
		if len(result) > maxXML {
			break
		}
		used := map[string]bool{} // each once, so that rows which refer to themselves cannot multiply
		result = reference.ReplaceAllStringFunc(result, func(found string) string {
			if id := strings.Trim(found, `"$@L`); rows[id] != "" && !used[id] {
				used[id] = true
				return rows[id]
			}
			return found
		})
	}
	return value.Parse(unmark.Replace(result))
}

// flightRows are the rows that hold data, as JSON. Those that a development server adds to time and trace them are left out.
func flightRows(content string) map[string]string {
	rows := map[string]string{}
	for content != "" {
		start := flightRow.FindStringSubmatch(value.Head(content))
		if start == nil {
			_, content, _ = strings.Cut(content, "\n")
			continue
		}
		content = content[len(start[0]):]
		if length, err := strconv.ParseInt(start[2], 16, 32); err == nil && int(length) <= len(content) {
			rows[start[1]], content = value.Of(content[:length]).Raw, content[length:]
			continue
		}
		var row string
		row, content, _ = strings.Cut(content, "\n")
		if thrown, failed := strings.CutPrefix(row, "E{"); failed {
			row = `{"error":{` + thrown + `}`
		}
		if value.Parse(row).Exists() {
			rows[start[1]] = row
		}
	}
	return rows
}
