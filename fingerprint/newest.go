package fingerprint

import (
	"path"
	"slices"
	"strings"
)

// Where each run makes another record of the same name, this run's is the one that was not there before.

// Where a new record stands among its namesakes.
const (
	newestFirst   = "first"
	newestLast    = "last"
	newestUnknown = "unknown"
)

// arePeers reports whether two elements are the same part of two records.
func arePeers(a, b *Element) bool {
	samePart := a.kind() == plain && a.Classes == b.Classes && path.Base(a.Path) == path.Base(b.Path)
	return a.Tag == b.Tag && !nested(a, b) && (looksAlike(a, b) || (len(a.Cells) > 0 && len(b.Cells) > 0) || samePart)
}

// areNamesakes reports whether two records bear a name in the same way: "Mill" is not "Mill Lane".
func areNamesakes(a, b *Element, name string) bool {
	return naming(b, name) != "" && shape(naming(a, name)) == shape(naming(b, name))
}

// newestOf says where the target stands among its namesakes, or else in its list. It is nothing for one in the midst
// of its namesakes, which is not the new one.
func newestOf(page []Element, target int, name Anchor) string {
	self := &page[target]
	around := func(counts func(*Element) bool) (before, after bool) {
		for i := range page {
			if e := &page[i]; i != target && !e.Hidden && arePeers(self, e) && counts(e) {
				before, after = before || i < target, after || i > target
			}
		}
		return before, after
	}
	before, after := around(func(e *Element) bool { return areNamesakes(self, e, name.Text) })
	if before && after {
		return ""
	}
	if !before && !after {
		before, after = around(func(*Element) bool { return true })
	}
	switch {
	case before == after:
		return newestUnknown
	case before:
		return newestLast
	}
	return newestFirst
}

// Namesakes returns the elements of a page that belong to a record of the name that the flow typed.
func (f Fingerprint) Namesakes(page []Element) []Element {
	name, _ := f.recordName()
	return slices.DeleteFunc(slices.Clone(page), func(e Element) bool { return e.Hidden || !shows(&f.Element, &e, name.Text) })
}

// Since returns the fingerprint for a run that saw these Namesakes before it stored its own record.
func (f Fingerprint) Since(earlier []Element) Fingerprint {
	f.earlier = &earlier
	return f
}

// signatures tell a record from its namesakes, the best first. The last only counts them.
var signatures = []func(*Element) string{
	func(e *Element) string {
		namesPlace := func(key string) bool {
			return !strings.HasPrefix(key, "data-") && !strings.HasPrefix(key, "href=") && !generated(key)
		}
		return strings.Join(slices.DeleteFunc(slices.Clone(e.Keys), namesPlace), "\n")
	},
	func(e *Element) (signature string) {
		for _, text := range recordTexts(e) {
			signature += lasting(text) + "\n"
		}
		return signature
	},
	func(*Element) string { return "" },
}

// keepNewest vetoes the candidates of earlier runs' records. It reports whether only their order says which those are.
func (s *search) keepNewest(candidates []Candidate) (guessed bool) {
	name, owned := s.print.recordName()
	if !owned || s.print.Newest == "" {
		return false
	}
	for i := range candidates {
		if c := &candidates[i]; c.Veto == "" && c.own && !areNamesakes(s.old.Element, c.profile.Element, name.Text) {
			c.Veto = "its record has a longer name"
		}
	}
	at := slices.IndexFunc(candidates, func(c Candidate) bool { return c.Veto == "" && c.own })
	if at < 0 {
		return false
	}
	lead := candidates[at].profile.Element
	isPeer := func(e *Element) bool { return e == lead || (arePeers(lead, e) && areNamesakes(lead, e, name.Text)) }
	var now []*Element
	for _, c := range slices.SortedFunc(slices.Values(candidates), func(a, b Candidate) int { return a.Index - b.Index }) {
		if c.Veto == "" && isPeer(c.profile.Element) {
			now = append(now, c.profile.Element)
		}
	}
	fresh, guessed := s.newcomers(now, func(e *Element) bool {
		alone := *e
		alone.Path = path.Base(e.Path) // the earlier page's places say nothing of nesting in this one
		return isPeer(&alone)
	})
	if len(fresh) == len(now) {
		return guessed
	}
	for i := range candidates {
		holds := func(e *Element) bool {
			return e == candidates[i].profile.Element || nested(e, candidates[i].profile.Element)
		}
		if candidates[i].Veto == "" && !slices.ContainsFunc(fresh, holds) {
			candidates[i].Veto = "its record is an earlier run's"
		}
	}
	return guessed
}

// newcomers returns those that may be this run's: none, the one, or several that cannot be told apart.
func (s *search) newcomers(now []*Element, isPeer func(*Element) bool) (fresh []*Element, guessed bool) {
	if s.print.earlier == nil {
		return s.byOrder(now), len(now) > 1
	}
	for _, signature := range signatures {
		surplus := map[string]int{}
		for i := range *s.print.earlier {
			if e := &(*s.print.earlier)[i]; isPeer(e) {
				surplus[signature(e)]--
			}
		}
		for _, e := range now {
			surplus[signature(e)]++
		}
		fresh = slices.DeleteFunc(slices.Clone(now), func(e *Element) bool { return surplus[signature(e)] <= 0 })
		if len(fresh) == 1 {
			return fresh, false
		}
	}
	if len(fresh) == 0 {
		return nil, false
	}
	return s.byOrder(fresh), true
}

func (s *search) byOrder(namesakes []*Element) []*Element {
	switch s.print.Newest {
	case newestFirst:
		return namesakes[:1]
	case newestLast:
		return namesakes[len(namesakes)-1:]
	}
	return namesakes
}
