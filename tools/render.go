package tools

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"edgepilot/scenarios"
	"edgepilot/scenarios/format"
)

// The sizes of replies, in estimated tokens.
const (
	// replyTokens bounds any reply, and partTokens a part of a snapshot.
	replyTokens = 7800
	partTokens  = 7000
	// pageTokens bounds a new page in an action's reply, and changeTokens a change to the same page.
	pageTokens   = 2500
	changeTokens = 1200
)

// tokens estimates from above: a run of letters costs one token for every three, and anything else one or more.
func tokens(text string) int {
	count, run := 1, 0
	for _, r := range text {
		switch {
		case r >= 'a' && r <= 'z':
			if run%3 == 0 {
				count++
			}
			run++
			continue
		case r > unicode.MaxLatin1:
			count += len(string(r)) // a rare one takes a token for each of its bytes
		case r != ' ':
			count++
		}
		run = 0
	}
	return count
}

// split cuts lines into parts of at most so many tokens. There is always one part.
func split(all []string, most int) [][]string {
	parts, size := [][]string{nil}, 0
	for _, line := range all {
		cost := tokens(line)
		size += cost
		if size > most && len(parts[len(parts)-1]) > 0 {
			parts, size = append(parts, nil), cost
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], line)
	}
	return parts
}

func bounded(text string) string {
	if tokens(text) <= replyTokens {
		return text
	}
	all := strings.Split(text, "\n")
	for i, line := range all {
		if runes := []rune(line); len(runes) > 2000 {
			all[i] = string(runes[:2000]) + "…"
		}
	}
	kept := split(all, replyTokens)[0]
	return fmt.Sprintf("%s\n(cut: %d more lines. Ask for less, by name or id)", strings.Join(kept, "\n"), len(all)-len(kept))
}

var quotedOrAddress = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\S*/\S*`)

// defused makes sure that nothing which came from a page, as all quoted text and addresses do, reads as a ref.
func defused(text string) string {
	if !strings.Contains(text, "[ref=") {
		return text
	}
	escape := func(quoted string) string { return strings.ReplaceAll(quoted, "[ref=", `[ref\u003d`) }
	return quotedOrAddress.ReplaceAllStringFunc(text, escape)
}

// legible shows the letters of other scripts in a reply's addresses.
func legible(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	return quotedOrAddress.ReplaceAllStringFunc(text, func(found string) string {
		if strings.Contains(found, `"`) {
			return found
		}
		return format.Legible(found)
	})
}

func heading(page *scenarios.Page) string {
	return fmt.Sprintf("Page %.300s %.120q", page.URL, page.Title)
}

func renderEffects(effects scenarios.Effects) string {
	text := slices.Concat(effects.Steps, effects.Notes)
	page := effects.Page
	if page == nil {
		return strings.Join(text, "\n")
	}
	now, before := outline(page.Lines).withoutSpareRefs(), outline(effects.Before).withoutSpareRefs()
	if before == nil || effects.Moved {
		text = append(text, heading(page))
	}
	if before == nil {
		return strings.Join(append(text, now.foldMenus(effects.Left, pageTokens).firstPart(pageTokens)...), "\n")
	}
	added, gone := now.since(before, strings.Join(effects.Steps, "\n"))
	if len(added) > 0 {
		text = append(append(text, "Changed:"), added.foldMenus(nil, changeTokens).firstPart(changeTokens)...)
	}
	if len(gone) > len(added) || slices.ContainsFunc(gone, func(line scenarios.Line) bool { return line.Ref != "" }) {
		first := strings.TrimLeft(gone[0].WithoutRef().Text, " -")
		more := strings.Repeat(fmt.Sprintf(" and %d more", len(gone)-1), min(len(gone)-1, 1))
		text = append(text, fmt.Sprintf("Gone: %.80s%s", first, more))
	}
	if slices.Equal(before.texts(), now.texts()) && !effects.Moved {
		text = append(text, "The page shows no change.")
	}
	return strings.Join(text, "\n")
}
