package fingerprint

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Signal is one piece of evidence about a candidate. Value times Weight is its share of the log-odds
// that the candidate is the recorded element rather than none of the page's.
type Signal struct {
	Name   string
	Value  float64
	Weight float64
}

type signalID int

const (
	sigPrior signalID = iota
	sigSameWords
	sigSimilarWords
	sigOtherWords
	sigWordsLost
	sigWordReplaced
	sigSameQuery
	sigAddressLost
	sigSameAddress
	sigSimilarAddress
	sigOtherAddress
	sigSameID
	sigSimilarID
	sigSameField
	sigClasses
	sigTag
	sigNear
	sigSize
	sigPosition
	sigColumn
	sigFar
	sigAncestors
	sigSamePath

	sigSameControl
	sigSynonym
	sigExtended
	sigSameTestID
	sigOtherTestID
	sigOtherField
	sigSameIcon
	sigOtherIcon
	sigNeighbours
	sigSection
	sigRow
	sigAnchored
	sigTranslated
	signalCount
)

// weights are log-odds. The first group is fitted to real redesigns by internal/relocate. That data
// has no labels, rows or test ids, so the second group is set against the changed pages in
// this project's tests. docs/matching.md has the method.
var weights = [signalCount]struct {
	name   string
	weight float64
}{
	sigPrior:          {"prior", -6.2},
	sigSameWords:      {"same words", 3.0},
	sigSimilarWords:   {"similar words", 0.8},
	sigOtherWords:     {"other words", -3.7},
	sigWordsLost:      {"words came or went", -0.9},
	sigWordReplaced:   {"a word was replaced", -1.3},
	sigSameQuery:      {"same query", 0.3},
	sigAddressLost:    {"address came or went", -1.1},
	sigSameAddress:    {"same address", 1.7},
	sigSimilarAddress: {"similar address", 0.5},
	sigOtherAddress:   {"other address", -1.9},
	sigSameID:         {"same id", 1.9},
	sigSimilarID:      {"similar id", 1.7},
	sigSameField:      {"same field name", 3.1},
	sigClasses:        {"classes", 0.2},
	sigTag:            {"same tag", 2.5},
	sigNear:           {"nearby text", 1.7},
	sigSize:           {"size", 1.9},
	sigPosition:       {"position", 0.9},
	sigColumn:         {"same column", 0.3},
	sigFar:            {"far from its place", -3.4},
	sigAncestors:      {"ancestors", 0.1},
	sigSamePath:       {"same place in the tree", 2.7},

	sigSameControl: {"same kind of control", 5},
	sigSynonym:     {"same meaning", 3.5},
	sigExtended:    {"words only added or dropped", 3},
	sigSameTestID:  {"same test id", 7},
	sigOtherTestID: {"other test id", -1.5},
	sigOtherField:  {"other field name", -1.5},
	sigSameIcon:    {"same icon", 5},
	sigOtherIcon:   {"other icon", -2},
	sigNeighbours:  {"same neighbours", 4},
	sigSection:     {"same section", 1.5},
	sigRow:         {"same row", 2},
	sigAnchored:    {"its anchors", 2},
	sigTranslated:  {"same place on a reworded page", 5},
}

// positional signals never decide between two candidates that say the same.
var positional = []signalID{sigSize, sigPosition, sigColumn, sigFar, sigAncestors, sigSamePath, sigNeighbours}

type values [signalCount]float64

func (v *values) odds() (sum float64) {
	for id, value := range v {
		sum += value * weights[id].weight
	}
	return sum
}

func (v *values) oddsWithoutPosition() float64 {
	sum := v.odds()
	for _, id := range positional {
		sum -= v[id] * weights[id].weight
	}
	return sum
}

func (v *values) set(id signalID, holds bool) {
	if holds {
		v[id] = 1
	}
}

// profile is an element with its texts prepared for comparison.
type profile struct {
	*Element
	says, address                    string
	addressWords, ids, classes, near []string
	ancestors                        []string
}

func profileOf(e *Element) *profile {
	p := &profile{Element: e, says: fold(e.Says()), address: address(e.Href), addressWords: addressWords(e.Href),
		classes: nameWords(e.Classes), near: words(clip(e.Near, 120)), ids: nameWords(e.ID + " " + e.Field)}
	for step := range strings.SplitSeq(e.Path, "/") {
		if tag, _, _ := strings.Cut(step, "["); tag != "div" && tag != "html" && tag != "body" && tag != "" {
			p.ancestors = append(p.ancestors, tag)
		}
	}
	return p
}

// meaning is what it says, or else what its icon is called.
func (p *profile) meaning() string {
	name, _, _ := strings.Cut(p.Icon, "#")
	return cmp.Or(p.says, fold(name))
}

func compare(old, now *profile) values {
	var v values
	v[sigPrior] = 1
	v.compareWords(old, now)
	v.compareAttributes(old, now)
	v.compareSurroundings(old, now)
	// Pages repeat their words, as a footer does a menu's. Far away and among other texts, words alone serve only in a long list.
	if v[sigFar] >= 0.5 && v[sigNear]+v[sigSection]+v[sigRow] < 0.5 && !(old.Scrolls && now.Scrolls) {
		v[sigSameControl], v[sigExtended] = 0, 0
	}
	return v
}

func (v *values) compareWords(old, now *profile) {
	same := old.says != "" && old.says == now.says
	similarity := textSimilarity(old.says, now.says)
	if !same && old.says != "" {
		if old.Name != "" && fold(old.Name) == fold(now.Name) {
			similarity = 1
		}
		if old.Placeholder != "" && fold(old.Placeholder) == fold(now.Placeholder) {
			similarity = max(similarity, 0.8)
		}
		if hasDigit(old.says + now.says) {
			was, is := fold(withoutAmounts(old.Says())), fold(withoutAmounts(now.Says()))
			same = strings.ContainsFunc(was, isWordRune) && was == is || badged(was, is) || badged(is, was)
			if same || shape(old.Says()) == shape(now.Says()) {
				similarity = 1
			}
		}
	}
	v.set(sigSameWords, same)
	v[sigSimilarWords] = similarity
	v.set(sigOtherWords, old.says != "" && now.says != "" && similarity == 0)
	v.set(sigWordsLost, (old.says == "") != (now.says == ""))
	v.set(sigWordReplaced, similarity > 0 && similarity < 1 && hasOwnWord(old.says, now.says) && hasOwnWord(now.says, old.says))
	v.set(sigSameControl, same && (old.kind() == now.kind() || (old.kind() != plain && now.kind() != plain)))
	if old.kind() != plain && now.kind() != plain && synonymous(old.says, now.says) {
		v[sigSynonym] = 1 - similarity/2
	} else if old.kind() != plain && old.kind() == now.kind() {
		v.set(sigExtended, !same && similarity >= 0.5 && v[sigWordReplaced] == 0 && shape(old.Says()) != shape(now.Says()))
	}
}

func (v *values) compareAttributes(old, now *profile) {
	if old.address != "" && now.address != "" {
		v.set(sigSameAddress, old.address == now.address)
		v.set(sigSameQuery, old.address == now.address && query(old.Href) == query(now.Href))
		v[sigSimilarAddress] = max(v[sigSameAddress], overlap(old.addressWords, now.addressWords))
		v[sigOtherAddress] = (1 - v[sigSimilarAddress]) * (1 - v[sigSimilarAddress])
	}
	v.set(sigAddressLost, old.Tag == now.Tag && (old.address == "") != (now.address == ""))
	if !old.SharedID && !now.SharedID {
		v.set(sigSameID, old.ID == now.ID && dependable(old.ID))
		v[sigSimilarID] = overlap(old.ids, now.ids)
	}
	if dependable(old.Field) && now.Field != "" {
		// The radios of a group share their name; the value tells them apart.
		v.set(sigSameField, old.Field == now.Field && old.Value == now.Value)
		v.set(sigOtherField, old.Field != now.Field && old.isField())
	}
	if old.TestID != "" && now.TestID != "" {
		v.set(sigSameTestID, old.TestID == now.TestID)
		v.set(sigOtherTestID, old.TestID != now.TestID)
		if !dependable(old.TestID) {
			v[sigSameTestID] /= 3
		}
	}
	if old.Icon != "" && now.Icon != "" {
		v[sigSameIcon] = iconSimilarity(old.Icon, now.Icon)
		v.set(sigOtherIcon, v[sigSameIcon] == 0)
		if old.says != "" && now.says != "" { // beside words, an icon is decoration
			v[sigSameIcon] /= 4
			v[sigOtherIcon] /= 4
		}
	}
	v[sigClasses] = overlap(old.classes, now.classes)
	v.set(sigTag, old.Tag == now.Tag)
}

func (v *values) compareSurroundings(old, now *profile) {
	v[sigNear] = overlap(old.near, now.near)
	v[sigSize] = ratio(old.Box.W, now.Box.W) * ratio(old.Box.H, now.Box.H)
	// Far down a page, the content above moves things by more.
	dx := float64(old.Box.X+old.Box.W/2-now.Box.X-now.Box.W/2) / 300
	dy := float64(old.Box.Y-now.Box.Y) / (100 + math.Abs(float64(old.Box.Y))/2)
	v[sigPosition] = math.Exp(-math.Hypot(dx, dy))
	v[sigColumn] = math.Exp(-math.Abs(float64(old.Box.X-now.Box.X)) / 40)
	v[sigFar] = 1 - ratio(max(old.Box.Y, 0)+300, max(now.Box.Y, 0)+300)
	v[sigAncestors] = overlap(old.ancestors, now.ancestors)
	v.set(sigSamePath, old.Path != "" && old.Path == now.Path)

	if old.kind() == now.kind() {
		before, after := shape(old.Before) == shape(now.Before), shape(old.After) == shape(now.After)
		if before && after {
			v[sigNeighbours] = 1
		} else if before || after {
			v[sigNeighbours] = 0.4
		}
	}
	if len(old.Sections) > 0 && len(now.Sections) > 0 {
		v[sigSection] = sharedShare(old.Sections, now.Sections, fold) / 2
		if fold(old.Sections[0]) == fold(now.Sections[0]) {
			v[sigSection] += 0.5
		}
	}
	v[sigRow] = sharedShare(old.Row, now.Row, lasting)
}

// iconSimilarity compares icons written as "name#drawing". A name may be no more than a shared class,
// so it counts for less than the drawing.
func iconSimilarity(a, b string) float64 {
	aName, aDrawing, _ := strings.Cut(a, "#")
	bName, bDrawing, _ := strings.Cut(b, "#")
	switch {
	case a == b || (aDrawing != "" && aDrawing == bDrawing):
		return 1
	case aName != "" && aName == bName:
		return 0.5
	}
	return 0
}

// sharedShare is the share of the old texts that are among the new ones.
func sharedShare(old, now []string, normal func(string) string) float64 {
	present := make([]string, len(now))
	for i, text := range now {
		present[i] = normal(text)
	}
	shared, counted := 0.0, 0.0
	for _, text := range old {
		text = normal(text)
		if text != "" {
			counted++
			if slices.Contains(present, text) {
				shared++
			}
		}
	}
	return shared / max(counted, 1)
}

func ratio(a, b int) float64 {
	if a <= 0 || b <= 0 {
		return 0
	}
	return float64(min(a, b)) / float64(max(a, b))
}
