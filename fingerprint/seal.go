package fingerprint

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// hashOf is short, so that many long numbers share each.
func hashOf(text string) string { return fmt.Sprintf("hash:%.3x", sha256.Sum256([]byte(text))) }

// IsHash tells a sealed text.
func IsHash(text string) bool { return strings.HasPrefix(text, "hash:") }

// Sealed hashes what a templated fingerprint only compares of its row: that is people's data.
func (f Fingerprint) Sealed() Fingerprint {
	f = f.MapText(strings.Clone)
	open := func(text string) bool { return IsHash(text) || strings.Contains(text, "{{") }
	needed, title := "", cmp.Or(titleOf(slices.DeleteFunc(slices.Clone(f.Cells), IsHash)), "none")
	for i, a := range f.Anchors {
		ids := identifiers(a.Text)
		if f.enough != "" && a.Text != f.enough && len(ids) == 1 && slices.Contains(f.Row, a.Text) && !open(a.Text) {
			f.Anchors[i].Text = hashOf(ids[0])
		}
		needed += " " + fold(f.Anchors[i].Text)
	}
	name, _ := f.recordName()
	hidden := map[string]bool{}
	for _, texts := range [][]string{f.Row, f.Cells} {
		for i, text := range texts {
			names := mentions(needed, []string{fold(text)}) || name.holdsFor(&Element{Text: text}) == intact
			if !open(text) && !names && lasting(text) != title && (i > 0 || identifiers(text) != nil) {
				texts[i], hidden[text], f.Near = hashOf(text), true, ""
			}
		}
	}
	mask := func(text string) string { // these are compared without their numbers
		if open(text) || (!hidden[text] && identifiers(text) == nil) {
			return text
		} else if hidden[text] || strings.Contains(text, "@") {
			return ""
		}
		return shape(text)
	}
	f.Before, f.After = mask(f.Before), mask(f.After)
	f.Others = slices.DeleteFunc(Fingerprint{Others: f.Others}.MapText(mask).Others, func(s string) bool { return s == "" })
	f.Keys = slices.DeleteFunc(f.Keys, func(key string) bool { return f.Twins == 0 && mask(key) != key })
	return f
}

// Unsealed puts back the texts that a page still has, and empties the others.
func (f Fingerprint) Unsealed(page []Element) Fingerprint {
	texts, anchors := map[string]string{}, f.Anchors
	for _, e := range page {
		for _, text := range slices.Concat(e.Row, e.Cells) {
			texts[hashOf(text)] = text
		}
	}
	f = f.MapText(func(text string) string {
		if IsHash(text) {
			return texts[text]
		}
		return text
	})
	f.Anchors, f.Near = anchors, cmp.Or(f.Near, clip(strings.Join(f.Row[:min(len(f.Row), 2)], " "), 80))
	return f
}
