package tools

import (
	"fmt"
	"slices"
	"strings"

	"edgepilot/scenarios"
)

// outline is the lines of a page, or some of them.
type outline []scenarios.Line

func (o outline) texts() []string {
	texts := make([]string, len(o))
	for i, line := range o {
		texts[i] = line.Text
	}
	return texts
}

// remark is a line of our own.
func remark(depth int, format string, args ...any) (line scenarios.Line) {
	line.Depth, line.Text = depth, strings.Repeat("  ", depth)+fmt.Sprintf(format, args...)
	return line
}

// end is the index after a line and all that it holds.
func (o outline) end(at int) int {
	end := at + 1
	for end < len(o) && o[end].Depth > o[at].Depth {
		end++
	}
	return end
}

// withAncestors returns the chosen lines under the lines that enclose them.
func (o outline) withAncestors(chosen []bool) (kept outline) {
	depth := 0
	for i, line := range slices.Backward(o) {
		if chosen[i] || line.Depth < depth {
			kept, depth = append(kept, line), line.Depth
		}
	}
	slices.Reverse(kept)
	return kept
}

// find returns the lines that have a text, with what is in them, their neighbours and their ancestors.
func (o outline) find(text string) outline {
	const mostInside = 12
	chosen := make([]bool, len(o))
	wanted := strings.Split(strings.ToLower(text), "|")
	for i, line := range o {
		lower := strings.ToLower(line.Text)
		if !slices.ContainsFunc(wanted, func(want string) bool {
			return strings.TrimSpace(want) != "" && strings.Contains(lower, strings.TrimSpace(want))
		}) {
			continue
		}
		start, end := i, min(o.end(i), i+1+mostInside)
		if end == i+1 { // alone, it needs its neighbours to mean something
			if i > 0 && o[i-1].Depth == line.Depth {
				start--
			}
			for end < min(i+3, len(o)) && o[end].Depth == line.Depth {
				end++
			}
		}
		for at := start; at < end; at++ {
			chosen[at] = true
		}
	}
	return o.withAncestors(chosen)
}

// withoutSpareRefs leaves out the refs of rows that only hold controls, where there are so many that they cost more than they serve.
func (o outline) withoutSpareRefs() outline {
	const many = 30
	var spare []int
	for i := 0; i+1 < len(o); i++ {
		if next := o[i+1]; o[i].Passive && next.Depth > o[i].Depth && next.Ref != "" {
			spare = append(spare, i)
		}
	}
	if len(spare) <= many {
		return o
	}
	o = slices.Clone(o)
	for _, i := range spare {
		o[i] = o[i].WithoutRef()
	}
	return o
}

// fold shortens each long run of rows, options or links to its first few.
func (o outline) fold() (kept outline) {
	const shown, longRun = 8, 15
	for i := 0; i < len(o); {
		line, starts, end := o[i], []int{}, i
		isListed := slices.Contains([]string{"row", "option", "link", "clickable"}, line.Role)
		for isListed && end < len(o) && o[end].Depth == line.Depth && o[end].Role == line.Role {
			starts, end = append(starts, end), o.end(end)
		}
		if len(starts) < longRun {
			kept, i = append(kept, line), i+1
			continue
		}
		kept = append(kept, o[i:starts[shown]]...)
		kept, i = append(kept, remark(line.Depth, "(%d more %ss: use snapshot, with find for one)", len(starts)-shown, line.Role)), end
	}
	return kept
}

// firstPart is as much of the lines as an action's reply takes.
func (o outline) firstPart(most int) []string {
	o = o.fold()
	kept := split(o.texts(), most)[0]
	cut := len(kept)
	if cut == len(o) {
		return kept
	}
	kept = append(kept, "(more follows: use snapshot, with find or part)")
	// A form that is cut off still shows its last buttons, one of which sends it.
	for at, line := range slices.Backward(o[:cut]) {
		if line.Role == "form" && o.end(at) >= cut {
			buttons := slices.DeleteFunc(slices.Clone(o[cut:o.end(at)]), func(other scenarios.Line) bool { return other.Role != "button" })
			return append(kept, buttons[max(len(buttons)-3, 0):].texts()...)
		}
	}
	return kept
}

var (
	linkRoles = []string{"link", "menuitem", "treeitem"}
	menuRoles = append([]string{"navigation", "menu", "menubar", "tree", "group", "row", "heading", "img", "button"}, linkRoles...)
)

// foldMenus shortens a site's navigation where the page before had the same, or where it would crowd out the content.
func (o outline) foldMenus(earlier outline, most int) (kept outline) {
	const longRun, shown = 12, 4
	identity := func(line scenarios.Line) string { return fmt.Sprint(line.Depth, line.Role, line.Name) }
	known, crowded := map[string]bool{}, len(split(o.fold().texts(), most)) > 1
	for _, line := range earlier {
		known[identity(line)] = slices.Contains(menuRoles, line.Role)
	}
	for i := 0; i < len(o); {
		end, links, why := i, 0, "as on the last page"
		for ; end < len(o) && known[identity(o[end])]; end++ {
			if slices.Contains(linkRoles, o[end].Role) {
				links++
			}
		}
		if end-i < longRun && crowded && o[i].Role == "navigation" {
			end = o.end(i)
			links, why = end-i, "of navigation"
		}
		if end-i < longRun || links*2 < end-i {
			kept, i = append(kept, o[i]), i+1
			continue
		}
		kept = append(kept, o[i:i+shown]...)
		kept, i = append(kept, remark(o[i+shown].Depth, "(%d more lines %s: use snapshot, with find)", end-i-shown, why)), end
	}
	return kept
}

// since returns the lines that are new or different, and those that have gone. A field that only shows the value which
// told has quoted is no news.
func (o outline) since(before outline, told string) (added, gone outline) {
	says := func(line scenarios.Line) string { return strings.TrimSpace(line.Text) }
	left, had, refs := map[string]int{}, map[string]bool{}, map[string]bool{}
	for _, line := range before {
		left[says(line)]++
		had[line.Text] = true
	}
	chosen := make([]bool, len(o))
	for i, line := range o {
		left[says(line)]--
		echoes := line.Value != "" && (line.Secret || strings.Contains(told, fmt.Sprintf("with %q", line.Value)))
		chosen[i], refs[line.Ref] = left[says(line)] < 0 && (!echoes || slices.Contains(line.States, "invalid")), true
	}
	added = slices.DeleteFunc(o.withAncestors(chosen), func(line scenarios.Line) bool {
		return line.Role == "form" && line.Name == "" && had[line.Text]
	})
	for _, line := range before {
		if left[says(line)] > 0 && (line.Ref == "" || !refs[line.Ref]) { // a control that only changed its state or value has not gone
			left[says(line)]--
			gone = append(gone, line)
		}
	}
	return added, gone
}
