package fingerprint

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
)

// The thresholds, in log-odds against "none of these".
const (
	// minOdds keeps wrong picks under 1% on real redesigns, half of them with the element removed.
	minOdds = 1.6
	// minOddsUnproven is for a heal that nothing after it can check.
	minOddsUnproven = 4.0
	// minLead is what the winner needs over the next control.
	minLead = 1.0
)

// Use is what a step does with its element, which sets how much doubt it can bear.
type Use int

const (
	// Provable is an action whose outcome would expose a wrong element.
	Provable Use = iota
	// Unprovable is an action that has no such outcome.
	Unprovable
	// Reading is a check of the element's content, which is therefore no part of its identity.
	Reading
)

// Candidate is an element with the evidence for and against it.
type Candidate struct {
	Index int     // in the page given to Match
	Score float64 // the chance that it is the recorded element rather than none
	Veto  string  // the evidence that it is something else

	profile   *profile
	old       *profile // the recorded element, as it would be in the candidate's record
	own       bool     // its record has the name that the flow typed
	garbled   bool
	values    values
	odds      float64
	tolerated []string
}

// Result is a match or a refusal.
type Result struct {
	// Index is the matched element, or -1 for a refusal.
	Index int
	// Changes are what the match had to tolerate. Any makes it a heal.
	Changes []string
	// Displaced is set when the element is the same but the text around it is not.
	Displaced bool
	// Elsewhere is set when it even stands under another title: the recorded one may be yet to come.
	Elsewhere bool
	// Refusal says why nothing matched.
	Refusal string
	// Doubt is set for a refusal because an element may be it, and Ambiguous because several may. Otherwise it is gone.
	Doubt, Ambiguous bool
	// Longer is set where that element has all of the recorded words, and only wants an outcome to confirm it.
	Longer bool
	// Own is set when it belongs to a record that the flow made, and Guessed when only its order told that from its namesakes.
	Own, Guessed bool
	// Hidden is set when the recorded element seems to be on the page, but not shown.
	Hidden bool
	// Candidates are the visible elements, best first.
	Candidates []Candidate
}

// refusal is why nothing matched.
type refusal struct {
	why                      string
	doubt, ambiguous, longer bool
}

func ambiguous(format string, args ...any) *refusal {
	return &refusal{why: "it is ambiguous: " + fmt.Sprintf(format, args...), doubt: true, ambiguous: true}
}

type search struct {
	print    *Fingerprint
	old      *profile
	page     []Element
	use      Use
	others   []string
	reworded bool // none of the recorded page's other words are left, as after a translation
	named    int  // how many of the page's elements have its field name, id or test id
	echoed   bool // some control of its kind still has most of its words, so its place must not decide
}

// Match finds the recorded element among those of a page, which are in document order.
func (f Fingerprint) Match(page []Element, use Use) Result {
	f = f.Unsealed(page)
	s := &search{print: &f, old: profileOf(&f.Element), page: page, use: use}
	for _, other := range f.Others {
		s.others = append(s.others, shape(other))
	}
	s.reworded = s.pageIsReworded()
	s.echoed = s.reworded && slices.ContainsFunc(page, func(e Element) bool {
		return !e.Hidden && e.kind() == f.kind() && textSimilarity(s.old.says, fold(e.Says())) >= 0.5
	})

	for i := range page {
		if !page[i].Hidden && s.sharesName(&page[i]) {
			s.named++
		}
	}

	result := Result{Index: -1}
	for i := range page {
		c := s.judge(i)
		if !page[i].Hidden || f.Hidden { // a check may be about a hidden element
			result.Candidates = append(result.Candidates, c)
		} else if c.Veto == "" && looksAlike(s.old.Element, &page[i]) && (s.old.says != "" || c.hasSameName()) {
			result.Hidden = true
		}
	}
	slices.SortFunc(result.Candidates, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(b.odds, a.odds), cmp.Compare(a.profile.Path, b.profile.Path))
	})
	guessed := s.keepNewest(result.Candidates)
	standing := slices.DeleteFunc(slices.Clone(result.Candidates), func(c Candidate) bool { return c.Veto != "" })
	winner, refused := s.decide(standing)
	for _, c := range result.Candidates {
		if c.garbled && (c.values[sigSamePath] == 1 || c.odds >= minOdds || c.hasSameName()) &&
			(winner == nil || s.changes(winner) != nil) {
			refused = &refusal{why: fmt.Sprintf("it now says %q, a missing value or translation", c.profile.Says()), doubt: true}
		}
	}
	if refused != nil {
		result.Refusal, result.Doubt, result.Ambiguous, result.Longer = refused.why, refused.doubt, refused.ambiguous, refused.longer
		return result
	}
	result.Own, result.Guessed = winner.own, guessed
	result.Index, result.Changes, result.Displaced = winner.Index, s.changes(winner), s.displaced(winner)
	result.Elsewhere = shape(firstTitle(f.Sections)) != shape(firstTitle(winner.profile.Sections))
	return result
}

func (s *search) pageIsReworded() bool {
	kept := map[string]bool{}
	for i := range s.page {
		if says := shape(known(&s.page[i])); slices.Contains(s.others, says) {
			kept[says] = true
		}
	}
	return len(kept)*3 < len(s.others)
}

// sharesName reports whether an element is a field with the recorded field's own name, which no translation changes.
func (s *search) sharesName(e *Element) bool {
	old := s.old
	return old.isField() && e.isField() && old.Value == e.Value && ((old.Field == e.Field && dependable(e.Field)) ||
		(old.TestID == e.TestID && dependable(e.TestID)) || (old.Field == "" && old.ID == e.ID && dependable(e.ID)))
}

func (s *search) judge(index int) Candidate {
	c := Candidate{Index: index, profile: profileOf(&s.page[index]), old: s.old, own: s.isOwn(&s.page[index])}
	if c.own {
		c.old = profileOf(renumbered(s.print.Element, &s.page[index]))
	}
	c.values = compare(c.old, c.profile)
	// A row may move. Its anchors then stand for its place in the list.
	samePlace := c.values[sigSamePath] == 1 || s.hasPlaceInRow(&c)
	if s.named == 1 { // fields may have changed places too
		samePlace = s.sharesName(c.profile.Element)
	}
	sameLook := s.old.Classes == c.profile.Classes && s.old.Type == c.profile.Type
	placeMayDecide := !s.echoed || c.values[sigSimilarWords] >= 0.5
	c.values.set(sigTranslated, s.reworded && samePlace && sameLook && placeMayDecide)
	c.Veto = s.veto(&c)
	c.odds = c.values.odds()
	c.Score = 1 / (1 + math.Exp(-c.odds))
	return c
}

// hasPlaceInRow reports whether a candidate has the recorded element's place in some row of the same list.
func (s *search) hasPlaceInRow(c *Candidate) bool {
	old, now := s.old.Path, c.profile.Path
	return s.old.InList && len(s.print.Anchors) > 0 && unindexed(old) == unindexed(now) && path.Base(old) == path.Base(now)
}

func (s *search) decide(standing []Candidate) (*Candidate, *refusal) {
	if len(standing) == 0 {
		if name, owned := s.print.recordName(); owned && !slices.ContainsFunc(s.page, func(e Element) bool { return s.isOwn(&e) }) {
			return nil, &refusal{why: fmt.Sprintf("it is gone: none is in a record named %q", name.Text)}
		}
		return nil, &refusal{why: "it is gone"}
	}
	best := s.favourite(standing)
	if s.print.Twins > 0 {
		var refused *refusal
		best, refused = s.decideTwins(standing)
		if refused != nil {
			return nil, refused
		}
	}
	exact := len(s.changes(best)) == 0
	unmoved := exact && best.values[sigSamePath] == 1
	if best.odds < minOdds && !unmoved && !s.namedForReading(best) {
		return nil, &refusal{why: "it is gone: nothing on the page is similar enough"}
	}
	if s.print.Twins > 0 {
		return best, nil
	}
	for i := range standing {
		rival := &standing[i]
		if rival != best && s.contests(rival, best, exact) {
			return nil, ambiguous("%s and %s cannot be told apart", best.profile.Element, rival.profile.Element)
		}
	}
	if !exact && s.use == Unprovable && (best.odds < minOddsUnproven || s.saysSomethingElse(best)) {
		why := fmt.Sprintf("%s may be it, but no outcome of this step could confirm that", best.profile.Element)
		return nil, &refusal{why: why, doubt: true, longer: !hasOwnWord(s.old.says, best.profile.says) && !s.commitsMore(best)}
	}
	return best, nil
}

// favourite is the best candidate. Position does not choose among those that say the same, and within
// one control the node that is unchanged comes first.
func (s *search) favourite(standing []Candidate) *Candidate {
	best := &standing[0]
	for i := range standing {
		c := &standing[i]
		switch {
		case s.namedForReading(c):
			return c
		case nested(c.profile.Element, best.profile.Element):
			if len(s.changes(c)) == 0 && len(s.changes(best)) > 0 {
				best = c
			}
		case looksAlike(c.profile.Element, best.profile.Element) && !sameLink(c.profile.Element, best.profile.Element) &&
			c.values.oddsWithoutPosition() > best.values.oddsWithoutPosition():
			best = c
		}
	}
	return best
}

// namedForReading reports whether a check's element is known by name, whatever it now says.
func (s *search) namedForReading(c *Candidate) bool {
	return s.use == Reading && s.print.LookAlikes == 0 && (c.values[sigSameTestID] == 1 || c.values[sigSameID] == 1)
}

// contests reports whether a rival is too close to the best candidate.
func (s *search) contests(rival, best *Candidate, exact bool) bool {
	a, b := rival.profile.Element, best.profile.Element
	switch {
	case nested(a, b) || sameLink(a, b) || (s.namedForReading(best) && !s.namedForReading(rival)):
		return false
	case exact && len(s.changes(rival)) > 0 && !rival.hasSameName():
		return false
	case s.print.Newest != "" && arePeers(a, b):
		return true // a namesake that is still standing may as well be this run's
	case looksAlike(a, b), bothExtend(rival, best):
		// The latter is one control that has become two.
		return best.values.oddsWithoutPosition()-rival.values.oddsWithoutPosition() < minLead/2
	}
	return best.odds-rival.odds < minLead
}

// bothExtend reports whether both candidates add to the recorded words, and the rival is about as close to them.
func bothExtend(rival, best *Candidate) bool {
	return rival.values[sigExtended] == 1 && best.values[sigExtended] == 1 &&
		rival.values[sigSimilarWords] > best.values[sigSimilarWords]-0.2
}

// decideTwins goes by position, which holds only while the group is as it was.
func (s *search) decideTwins(standing []Candidate) (*Candidate, *refusal) {
	var twins []*Candidate
	for i := range standing {
		if looksAlike(s.old.Element, standing[i].profile.Element) {
			twins = append(twins, &standing[i])
		}
	}
	if len(twins) != s.print.Twins {
		return nil, ambiguous("only its position told it from its twins, and there are now %d of them, not %d", len(twins), s.print.Twins)
	}
	slices.SortFunc(twins, func(a, b *Candidate) int { return a.Index - b.Index })
	// A generated key may or may not last. One that did is better than position.
	for _, key := range s.old.Keys {
		keyed := slices.DeleteFunc(slices.Clone(twins), func(c *Candidate) bool { return !slices.Contains(c.profile.Keys, key) })
		if len(keyed) == 1 {
			return keyed[0], nil
		}
	}
	return twins[s.print.Ordinal-1], nil
}

// saysSomethingElse reports whether this one element changed its words while the page kept its own.
func (s *search) saysSomethingElse(c *Candidate) bool {
	differs := s.old.says != "" && c.profile.says != "" && c.values[sigSimilarWords] < 0.6 && c.values[sigSynonym] == 0
	return !s.reworded && (differs || s.commitsMore(c))
}

// commitsMore reports whether a candidate says that it pays, publishes or destroys, where the recorded element did not.
func (s *search) commitsMore(c *Candidate) bool {
	return s.old.says != "" && mentions(c.profile.says, commits) && !mentions(s.old.says, commits)
}
