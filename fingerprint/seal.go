package fingerprint

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// A row holds people's data, and a scenario is committed. A text that is only ever compared is saved as a hash.

const hashPrefix = "hash:"

// hashOf is short, so that many long numbers share each.
func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s%x", hashPrefix, sum[:3])
}

func isHash(text string) bool {
	return len(text) == len(hashPrefix)+6 && strings.HasPrefix(text, hashPrefix)
}

// IsSealed reports whether the anchor is the hash of a number or an address.
func (a Anchor) IsSealed() bool { return isHash(a.Text) }

func (a Anchor) sealed() (sealed []Anchor) {
	for _, id := range identifiers(a.Text) {
		sealed = append(sealed, Anchor{a.In, hashOf(id)})
	}
	return sealed
}

// noteSpare notes the numbers and addresses that the other anchors do without.
func (f *Fingerprint) noteSpare(alikes []*Element) {
	needed := f.Anchors
	for _, a := range slices.Backward(f.Anchors) {
		rest := slices.DeleteFunc(slices.Clone(needed), func(b Anchor) bool { return b == a })
		passes := func(e *Element) bool { return allHold(rest, e) && !allHold(needed, e) }
		if sealed := a.sealed(); a.In == inRow && len(rest) > 0 && sealed != nil && allHold(sealed, &f.Element) &&
			!slices.ContainsFunc(alikes, passes) {
			needed, f.spare = rest, append(f.spare, a.Text)
		}
	}
}

// isRowData reports whether an element's words are its row's own, and not the app's.
func isRowData(page []Element, e *Element) bool {
	repeats := func(other Element) bool { return known(&other) == known(e) && other.Path != e.Path && !nested(&other, e) }
	return (e.kind() == plain || e.Role == "link") && (e.InList || strings.Contains(e.Path, "/td")) && !slices.ContainsFunc(page, repeats)
}

func allHold(anchors []Anchor, e *Element) bool {
	return !slices.ContainsFunc(anchors, func(a Anchor) bool { return a.holdsFor(e) != intact })
}

// Sealed returns the fingerprint as it is saved, once it has its variables. Of its row, only the title and what tells it from
// its neighbours stay readable.
func (f Fingerprint) Sealed() Fingerprint {
	var anchors []Anchor
	needed := []string{titleOf(slices.DeleteFunc(slices.Clone(f.Cells), isHash))}
	for _, a := range f.Anchors {
		if slices.Contains(f.spare, a.Text) {
			anchors = append(anchors, a.sealed()...)
		} else {
			anchors, needed = append(anchors, a), append(needed, fold(a.Text))
		}
	}
	isNeeded := func(text string) bool {
		return slices.ContainsFunc(needed, func(n string) bool {
			return n != "" && (mentions(n, []string{fold(text)}) || lasting(text) == n || (f.Made != "" && mentions(fold(text), []string{n})))
		})
	}
	names := func(text string) bool { return len(identifiers(text)) > 0 || slices.Contains(f.listed, text) }
	if len(f.Row) > 1 { // it is their start, and Unsealed makes it anew
		f.Near = ""
	}
	title := firstTitle(f.Row)
	f.Anchors = anchors
	f.Keys = slices.DeleteFunc(slices.Clone(f.Keys), func(key string) bool { return f.Twins == 0 && names(key) })
	f.eachAround(func(text *string, key string, ofRow bool) {
		spare := names(*text) || (ofRow && *text != title) || (f.InList && (text == &f.Before || text == &f.After))
		if spare && *text != "" && !isHash(*text) && !strings.Contains(*text, "{{") && !(ofRow && isNeeded(*text)) {
			*text = hashOf(key)
		}
	})
	return f
}

// Unsealed puts back the texts that a page still has. The others become empty.
func (f Fingerprint) Unsealed(page []Element) Fingerprint {
	var texts map[string]string
	f.eachAround(func(text *string, _ string, _ bool) {
		if !isHash(*text) {
			return
		}
		if texts == nil {
			texts = map[string]string{}
			for i := range page {
				shown := Fingerprint{Element: page[i], Others: []string{known(&page[i])}}
				shown.eachAround(func(text *string, key string, _ bool) { texts[hashOf(key)] = *text })
			}
		}
		*text = texts[*text]
	})
	f.Others = slices.DeleteFunc(f.Others, func(text string) bool { return text == "" })
	if f.Near == "" && len(f.Row) > 1 {
		f.Near = clip(f.Row[0]+" "+f.Row[1], 80)
	}
	return f
}

// eachAround visits copies of the texts around the element, each with the form in which it is compared.
func (f *Fingerprint) eachAround(visit func(text *string, key string, ofRow bool)) {
	f.Row, f.Cells, f.Others = slices.Clone(f.Row), slices.Clone(f.Cells), slices.Clone(f.Others)
	for _, texts := range [][]string{f.Row, f.Cells} {
		for i := range texts {
			visit(&texts[i], "="+texts[i], true)
		}
	}
	for i := range f.Others {
		visit(&f.Others[i], shape(f.Others[i]), false)
	}
	visit(&f.Before, shape(f.Before), false)
	visit(&f.After, shape(f.After), false)
}
