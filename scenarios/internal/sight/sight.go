// Package sight holds what a page shows against what it showed in the recording. It is pure: a Look in, values out.
package sight

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// End stands for a step in the look after the last one.
const End = "end"

// Look is what was seen at a step, with no secret in it.
type Look struct {
	Step string
	// Origins are the app's own.
	Origins []string
	Assets  []session.Asset
	// Sights are none where the page was not read.
	Sights []session.Sight
	Files  []File
	// Steps are the run's so far.
	Steps []model.Step
}

// Fault is something that was right in the recording.
type Fault struct {
	What, Expected, Seen string
	// Mend is what Accept needs to allow it.
	Mend format.Page
}

func (f Fault) String() string {
	return fmt.Sprintf("%s: expected %s, got %s", f.What, f.Expected, f.Seen)
}

var varying = regexp.MustCompile(`[\w-]*\d[\w-]*`)

// general is a text without what differs between runs.
func (l *Look) general(text string) string {
	for _, step := range l.Steps {
		if typed := typedBy(step); typed != "" {
			text = strings.ReplaceAll(text, typed, "#")
		}
	}
	return varying.ReplaceAllString(text, "#")
}

// typedBy is what a step entered, if finding that elsewhere would be no chance.
func typedBy(step model.Step) string {
	if step.Secret || len(step.Typed) == 0 || len(step.Typed[0]) < 3 || step.Typed[0] == "true" || step.Typed[0] == "false" {
		return ""
	}
	return step.Typed[0]
}

// Marks are the values by which a page shows the flow's own record, of the steps that a write has carried.
func Marks(carried []model.Step, unique string) (marks []string, isUnique bool) {
	for _, step := range carried {
		if step.Unique && unique != "" {
			return []string{unique}, true
		}
		// A chosen option or a number is as often another record's.
		if typed := typedBy(step); len(slices.Compact(slices.Clone(step.Typed))) == 1 && strings.ContainsFunc(typed, unicode.IsLetter) {
			marks = append(marks, typed)
		}
	}
	return marks, false
}

// flaws are those that need no recording to be told.
func (l *Look) flaws() (found []Fault) {
	add := func(key, what, expected, seen string) {
		if !slices.ContainsFunc(found, func(f Fault) bool { return f.Mend.Flaws[0] == key }) {
			found = append(found, Fault{what, expected, seen, format.Page{Flaws: []string{key}}})
		}
	}
	asset := func(kind, address, seen string, listed bool) {
		origin, rest := model.SplitURL(nil, address)
		rest, _, _ = strings.Cut(rest, "?")
		key := rest
		if listed { // each row has its own
			key = path.Join(path.Dir(rest), "*")
		}
		if slices.Contains(l.Origins, origin) {
			add(kind+" "+l.general(key), "the "+kind+" "+rest, "it to load", seen)
		}
	}
	failures := map[string]string{}
	for _, a := range l.Assets {
		failures[a.URL] = a.Failure
		if a.Kind != "image" { // an image counts while it is shown: a page may have a fallback
			asset(a.Kind, a.URL, a.Failure, false)
		}
	}
	for _, sight := range l.Sights {
		for _, image := range sight.Images {
			asset("image", image.URL, cmp.Or(failures[image.URL], "nothing that decodes"), image.Listed)
		}
		for _, junk := range sight.Junk {
			typed := slices.ContainsFunc(l.Steps, func(s model.Step) bool { return strings.Contains(typedBy(s), junk.Word) })
			isProse := junk.Text == "" || strings.ContainsFunc(strings.ReplaceAll(junk.Text, junk.Word, ""), unicode.IsLetter)
			key := "text " + cmp.Or(l.general(junk.Text), junk.Word)
			if junk.Listed {
				key = "rows with " + junk.Word
			}
			if !typed && !(junk.Foreign && isProse) {
				add(key, "the page", "no "+junk.Word, fmt.Sprintf("%q", cmp.Or(junk.Text, junk.Word)))
			}
		}
	}
	return found
}

func (l *Look) unseen() string {
	if at := slices.IndexFunc(l.Sights, func(s session.Sight) bool { return s.Unseen != "" }); at >= 0 {
		return l.Sights[at].Unseen
	}
	return ""
}

// Note returns a recording's page with one more look.
func Note(page format.Page, l *Look) *format.Page {
	seen := format.Page{Downloads: l.downloads()}
	for _, flaw := range l.flaws() {
		seen.Flaws = append(seen.Flaws, flaw.Mend.Flaws...)
	}
	if l.unseen() != "" {
		seen.Unseen = []string{l.Step}
	}
	page = merge(page, seen)
	if l.Step != "" {
		// A step's look replaces that of an earlier attempt. The end moves on with each step.
		page.Amounts = slices.DeleteFunc(page.Amounts, func(a format.Amount) bool { return a.Step == l.Step || a.Step == End })
		for _, now := range l.Amounts() {
			isKnown := func(a format.Amount) bool { return a.Label == now.Label && slices.Equal(a.Values, now.Values) }
			if len(page.Amounts) < maxAmounts && (l.Step == End || !slices.ContainsFunc(page.Amounts, isKnown)) {
				page.Amounts = append(page.Amounts, now)
			}
		}
	}
	return &page
}

// merge shares no list with either page.
func merge(page, more format.Page) format.Page {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	kept := slices.DeleteFunc(slices.Clone(page.Downloads), func(d format.Download) bool {
		return slices.ContainsFunc(more.Downloads, func(now format.Download) bool { return now.Step == d.Step })
	})
	return format.Page{
		Flaws: union(page.Flaws, more.Flaws), Unseen: union(page.Unseen, more.Unseen),
		Downloads: append(kept, more.Downloads...), Amounts: slices.Concat(page.Amounts, more.Amounts),
	}
}

// Judge lists what is newly wrong in a look.
func Judge(page format.Page, l *Look) []Fault {
	faults := slices.DeleteFunc(l.flaws(), func(f Fault) bool { return slices.Contains(page.Flaws, f.Mend.Flaws[0]) })
	if lacks := l.unseen(); lacks != "" && !slices.Contains(page.Unseen, l.Step) {
		faults = append(faults, Fault{"its element or text", "a person to see it", "no " + lacks, format.Page{Unseen: []string{l.Step}}})
	}
	return slices.Concat(faults, l.judgeFiles(page.Downloads), l.judgeAmounts(page.Amounts))
}

// Mend is what Accept needs to allow all the faults.
func Mend(faults []Fault) *format.Page {
	var mend format.Page
	for _, fault := range faults {
		mend = merge(mend, fault.Mend)
	}
	return &mend
}

// Accept returns a page that allows what a run failed on, and says what has changed.
func Accept(page, mend format.Page) (accepted *format.Page, changes []string) {
	for _, flaw := range without(mend.Flaws, page.Flaws) {
		changes = append(changes, fmt.Sprintf("the page may now have the flaw %q", flaw))
	}
	for _, step := range without(mend.Unseen, page.Unseen) {
		changes = append(changes, step+" need not be seen any more")
	}
	for _, d := range mend.Downloads {
		changes = append(changes, fmt.Sprintf("the download of %s is now %s, with %d typed values", d.Step, d.Kind, len(d.Holds)))
	}
	amounts := mend.Amounts
	mend.Amounts = nil
	page = merge(page, mend)
	return &page, append(changes, acceptAmounts(page.Amounts, amounts)...)
}

// without takes each of some out of all, once.
func without(all, some []string) []string {
	all = slices.Clone(all)
	for _, each := range some {
		if at := slices.Index(all, each); at >= 0 {
			all = slices.Delete(all, at, at+1)
		}
	}
	return all
}
