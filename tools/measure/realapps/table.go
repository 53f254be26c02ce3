package main

import (
	"path"
	"slices"
	"strings"
)

type cell struct {
	column, text string
	wrong        bool
}

type row struct {
	app   *app
	cells []cell
}

// section is the table that a row belongs in. Each folder of parts has columns of its own.
func (r row) section() string {
	if r.app.group == "apps" {
		return r.app.group
	}
	return path.Base(r.app.folder)
}

func countWrong(rows []row) (count int) {
	for _, r := range rows {
		for _, c := range r.cells {
			if c.wrong {
				count++
			}
		}
	}
	return count
}

// tables renders the rows as Markdown, with wrong results in bold.
func tables(rows []row) string {
	var all []string
	for len(rows) > 0 {
		end := slices.IndexFunc(rows, func(r row) bool { return r.section() != rows[0].section() })
		if end < 0 {
			end = len(rows)
		}
		all, rows = append(all, table(rows[:end])), rows[end:]
	}
	return strings.Join(all, "\n")
}

func table(rows []row) string {
	columns := []string{"App", "Releases", "Stack"}
	for _, r := range rows {
		for _, c := range r.cells {
			if !slices.Contains(columns, c.column) {
				columns = append(columns, c.column)
			}
		}
	}
	line := func(texts []string) string { return "| " + strings.Join(texts, " | ") + " |\n" }
	out := line(columns) + line(slices.Repeat([]string{"---"}, len(columns)))
	for _, r := range rows {
		var versions []string
		for _, release := range r.app.Releases {
			versions = append(versions, release.version())
		}
		texts := make([]string, len(columns))
		copy(texts, []string{r.app.Title, strings.Join(versions, ", "), r.app.Stack})
		for _, c := range r.cells {
			text := strings.ReplaceAll(c.text, "|", `\|`)
			if c.wrong {
				text = "**" + text + "**"
			}
			texts[slices.Index(columns, c.column)] = text
		}
		out += line(texts)
	}
	return out
}
