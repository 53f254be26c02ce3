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
			count += min(len(string(r))-1, 3)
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
		if size += cost; size > most && len(parts[len(parts)-1]) > 0 {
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

func depthOf(line string) int { return (len(line) - len(strings.TrimLeft(line, " "))) / 2 }

// withAncestors returns the chosen lines under the lines that enclose them.
func withAncestors(all []string, chosen []bool) []string {
	for i, depth := len(all)-1, 0; i >= 0; i-- {
		if chosen[i] || depthOf(all[i]) < depth {
			chosen[i], depth = true, depthOf(all[i])
		}
	}
	var kept []string
	for i, line := range all {
		if chosen[i] {
			kept = append(kept, line)
		}
	}
	return kept
}

// find returns the lines that have a text, with what is in them, their neighbours and their ancestors.
func find(all []string, text string) []string {
	const mostInside = 12
	chosen := make([]bool, len(all))
	wanted := strings.Split(strings.ToLower(text), "|")
	for i, line := range all {
		lower := strings.ToLower(line)
		if !slices.ContainsFunc(wanted, func(want string) bool {
			return strings.TrimSpace(want) != "" && strings.Contains(lower, strings.TrimSpace(want))
		}) {
			continue
		}
		end := i + 1
		for end < len(all) && end <= i+mostInside && depthOf(all[end]) > depthOf(line) {
			end++
		}
		start := i
		if end == i+1 { // alone, it needs its neighbours to mean something
			for start > max(i-1, 0) && depthOf(all[start-1]) == depthOf(line) {
				start--
			}
			for end < min(i+3, len(all)) && depthOf(all[end]) == depthOf(line) {
				end++
			}
		}
		for at := start; at < end; at++ {
			chosen[at] = true
		}
	}
	return withAncestors(all, chosen)
}

var roleOf = regexp.MustCompile(`^ *- \w+`)

// fold shortens each long run of rows, options or links to its first few.
func fold(all []string) []string {
	const shown, longRun = 8, 15
	var kept []string
	for i := 0; i < len(all); {
		kind, starts, end := roleOf.FindString(all[i]), []int{}, i
		for end < len(all) && (roleOf.FindString(all[end]) == kind || depthOf(all[end]) > depthOf(all[i])) {
			if depthOf(all[end]) == depthOf(all[i]) {
				starts = append(starts, end)
			}
			end++
		}
		role := strings.TrimLeft(kind, " -")
		if len(starts) < longRun || !slices.Contains([]string{"row", "option", "link", "clickable"}, role) {
			kept, i = append(kept, all[i]), i+1
			continue
		}
		kept = append(kept, all[i:starts[shown]]...)
		indent := strings.Repeat("  ", depthOf(all[i]))
		kept = append(kept, fmt.Sprintf("%s(%d more %ss: use snapshot, with find for one)", indent, len(starts)-shown, role))
		i = end
	}
	return kept
}

// firstPart is as much of some lines as an action's reply takes.
func firstPart(all []string, most int) []string {
	parts := split(fold(all), most)
	if len(parts) == 1 {
		return parts[0]
	}
	kept := append(parts[0], "(more follows: use snapshot, with find or part)")
	// A form that is cut off still shows its last buttons, one of which sends it.
	for at, line := range slices.Backward(parts[0]) {
		isOutside := func(other string) bool { return depthOf(other) <= depthOf(line) }
		if strings.HasSuffix(roleOf.FindString(line), "- form") && !slices.ContainsFunc(parts[0][at+1:], isOutside) {
			rest := append(slices.Concat(parts[1:]...), "")
			buttons := slices.DeleteFunc(rest[:slices.IndexFunc(rest, isOutside)], func(other string) bool {
				return !strings.HasSuffix(roleOf.FindString(other), "- button")
			})
			return append(kept, buttons[max(len(buttons)-3, 0):]...)
		}
	}
	return kept
}

var (
	menuLine = regexp.MustCompile(`^ *- (navigation|menu|menubar|tree|group|row|heading|img|button|(link|menuitem|treeitem))\b`)
	marks    = regexp.MustCompile(` \[(ref=e\d+|current|selected|expanded)\]`)
)

// foldMenus shortens a site's navigation where the page before had the same, or where it would crowd out the content.
func foldMenus(all, earlier []string, most int) []string {
	const longRun, shown = 12, 4
	known, crowded := map[string]bool{}, len(split(fold(all), most)) > 1
	for _, line := range earlier {
		known[marks.ReplaceAllString(line, "")] = true
	}
	var kept []string
	for i := 0; i < len(all); {
		isLandmark := strings.HasSuffix(roleOf.FindString(all[i]), "- navigation")
		end, links, why := i, 0, "as on the last page"
		for ; end < len(all) && known[marks.ReplaceAllString(all[end], "")] && menuLine.MatchString(all[end]); end++ {
			links += min(len(menuLine.FindStringSubmatch(all[end])[2]), 1)
		}
		if end-i < longRun && crowded && isLandmark {
			for end = i + 1; end < len(all) && depthOf(all[end]) > depthOf(all[i]); {
				end++
			}
			links, why = end-i, "of navigation"
		}
		if end-i < longRun || links*2 < end-i {
			kept, i = append(kept, all[i]), i+1
			continue
		}
		indent := strings.Repeat("  ", depthOf(all[i+shown]))
		kept = append(kept, all[i:i+shown]...)
		kept = append(kept, fmt.Sprintf("%s(%d more lines %s: use snapshot, with find)", indent, end-i-shown, why))
		i = end
	}
	return kept
}

// changes returns the lines that are new or different, and those that have gone. A field that
// only shows the value which told has quoted is no news.
func changes(before, after []string, told string) (added, gone []string) {
	left := map[string]int{}
	for _, line := range before {
		left[strings.TrimSpace(line)]++
	}
	chosen := make([]bool, len(after))
	for i, line := range after {
		left[strings.TrimSpace(line)]--
		chosen[i] = left[strings.TrimSpace(line)] < 0
	}
	changed := strings.Join(withAncestors(after, slices.Clone(chosen)), "\n")
	for i, line := range after {
		_, value, ok := strings.Cut(line, "]: ")
		echoes := ok && chosen[i] && (value == "(secret)" || strings.Contains(told, "with "+value))
		if echoes && !strings.Contains(line, "[invalid]") {
			chosen[i] = false
		}
	}
	isOldForm := func(line string) bool { return strings.Contains(line, "- form [") && slices.Contains(before, line) }
	added = slices.DeleteFunc(withAncestors(after, chosen), isOldForm)
	for _, line := range before {
		line = strings.TrimSpace(line)
		// A control that only changed its state or value has not gone.
		if ref := refOf.FindString(line); left[line] > 0 && (ref == "" || !strings.Contains(changed, ref)) {
			left[line]--
			gone = append(gone, line)
		}
	}
	return added, gone
}

var refOf = regexp.MustCompile(`\[ref=e\d+\]`)

func renderEffects(effects scenarios.Effects) string {
	text := slices.Concat(effects.Steps, effects.Notes)
	page := effects.Page
	switch {
	case page == nil:
	case effects.Before == nil:
		text = append(append(text, heading(page)), firstPart(foldMenus(page.Lines, effects.Left, pageTokens), pageTokens)...)
	default:
		added, gone := changes(effects.Before, page.Lines, strings.Join(effects.Steps, "\n"))
		if effects.Moved {
			text = append(text, heading(page))
		}
		if len(added) > 0 {
			text = append(append(text, "Changed:"), firstPart(foldMenus(added, nil, changeTokens), changeTokens)...)
		}
		if len(gone) > len(added) || (len(gone) > 0 && slices.ContainsFunc(gone, refOf.MatchString)) {
			first := strings.TrimPrefix(strings.TrimSpace(refOf.ReplaceAllString(gone[0], "")), "- ")
			more := strings.Repeat(fmt.Sprintf(" and %d more", len(gone)-1), min(len(gone)-1, 1))
			text = append(text, fmt.Sprintf("Gone: %.80s%s", first, more))
		}
		if slices.Equal(effects.Before, page.Lines) && !effects.Moved {
			text = append(text, "The page shows no change.")
		}
	}
	return strings.Join(text, "\n")
}
