package flow

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// A record that a run made is known by what was typed for it. Its id stands near that name, after the same word,
// in whatever the backend sends: JSON, markup, a script or a component tree. So all are read as a run of words.

// Spot is where a record's id stands: after the word Label. Of the labels that follow the record's name it is
// the Nth, or before the name if that is negative. With 0 the record has no name, and its id is the one that is new.
type Spot struct {
	Label string
	Nth   int
}

func (s Spot) String() string { return fmt.Sprintf("%s%+d", s.Label, s.Nth) }

// ParseSpot is the reverse of String.
func ParseSpot(text string) Spot {
	at := max(strings.LastIndexAny(text, "+-"), 0)
	nth, _ := strconv.Atoi(text[at:]) // without one, it has no name
	return Spot{text[:at], nth}
}

// How far from its name an id may stand, in words and in labels, and the size of an answer that is searched.
const (
	maxDistance = 400
	maxNth      = 3
	maxSearched = 8 << 20
)

var escape = regexp.MustCompile(`\\+(?:u[0-9a-fA-F]{4}|[nrt])`)

// wordsOf keeps ASCII letters and digits, which every way of escaping a text leaves alone.
func wordsOf(text string) []string {
	text = html.UnescapeString(escape.ReplaceAllString(text, " "))
	return strings.FieldsFunc(text, func(r rune) bool { return r > 0x7f || !value.IsWordByte(byte(r)) })
}

func standsAt(words, phrase []string, at int) bool {
	return len(phrase) > 0 && at+len(phrase) <= len(words) && slices.Equal(words[at:at+len(phrase)], phrase)
}

// idsAt adds the ids of so many words that stand at a spot. Without names, it adds all that follow its label.
func (s Spot) idsAt(ids map[string]bool, words []string, names [][]string, length int) {
	take := func(label int) {
		if label+length < len(words) {
			ids[strings.Join(words[label+1:label+1+length], " ")] = true
		}
	}
	for at, word := range words {
		if len(names) == 0 && word == s.Label {
			take(at)
		}
		if !slices.ContainsFunc(names, func(name []string) bool { return standsAt(words, name, at) }) {
			continue
		}
		direction := max(min(s.Nth, 1), -1)
		for i, seen := at+direction, 0; i >= 0 && i < len(words) && (i-at)*direction <= maxDistance && seen != s.Nth; i += direction {
			if words[i] == s.Label {
				if seen += direction; seen == s.Nth {
					take(i)
				}
			}
		}
	}
}

// sighting is what the answers before a write, and those between it and a later call, have at a spot.
type sighting struct{ before, after map[string]bool }

func (s sighting) added() (ids []string) {
	for id := range s.after {
		if !s.before[id] {
			ids = append(ids, id)
		}
	}
	return ids
}

func (t *Trace) sight(spot Spot, names [][]string, maker, user *call.Call, length int) sighting {
	seen := sighting{map[string]bool{}, map[string]bool{}}
	for _, c := range t.Calls {
		if c.Seq >= user.Seq || len(c.Response) > maxSearched || !strings.Contains(c.ResponseText(), spot.Label) {
			continue
		}
		if c.Seq >= maker.Seq {
			spot.idsAt(seen.after, wordsOf(c.ResponseText()), names, length)
		} else if c.EndedBefore(maker) { // one that raced the write may show it already
			spot.idsAt(seen.before, wordsOf(c.ResponseText()), names, length)
		}
	}
	return seen
}

func namesOf(step *model.Step) (names [][]string) {
	for _, typed := range step.Typed {
		if words := wordsOf(typed); len(words) > 0 && Telling(typed) {
			names = append(names, words)
		}
	}
	return names
}

// Owns reports whether an id, which a later call uses, is that of the record which a write made, and which a step
// named. Where the answers no longer have anything at the spot, it is not known.
func (t *Trace) Owns(spot Spot, maker *call.Call, namer *model.Step, user *call.Call, id string) (owns, known bool) {
	words := wordsOf(id)
	id = strings.Join(words, " ")
	// The one id that has joined a list is the new record's, wherever in its row it now stands.
	all := t.sight(spot, nil, maker, user, len(words))
	added := all.added()
	if len(added) == 1 && added[0] == id && (len(all.before) > 0 || spot.Nth == 0) {
		return true, true
	}
	names := namesOf(namer)
	if spot.Nth == 0 || len(names) == 0 {
		return slices.Contains(added, id), len(all.after) > 0
	}
	named := t.sight(spot, names, maker, user, len(words))
	if own := named.added(); len(own) > 0 { // earlier runs may have left records of the same name
		return slices.Contains(own, id), true
	}
	return named.after[id], len(named.after) > 0
}

// SpotOf finds where the backend gave an id for the record that a write made, and the step that named the record.
func (t *Trace) SpotOf(maker *call.Call, use Use) (spot Spot, namer string, found bool) {
	id := value.KeyIn(use.Text())
	if t.usedBefore(maker, use, id) {
		return spot, "", false
	}
	namers := t.Carried(maker)
	// Signing in makes nothing. Signing up does, under a name of the run's own.
	signsIn := SignsIn(namers)
	namers = slices.DeleteFunc(namers, func(step *model.Step) bool { return step.Secret || (signsIn && !step.Unique) })
	if signsIn && len(namers) == 0 {
		return spot, "", false
	}
	best := 0
	for _, c := range t.Calls {
		if c.Seq < maker.Seq || c.Seq >= use.Call.Seq || len(c.Response) > maxSearched || !value.HasToken(c.ResponseText(), id) {
			continue
		}
		for _, s := range spotsIn(wordsOf(c.ResponseText()), wordsOf(id), namers) {
			cost := s.cost(t, maker, use)
			if cost == 0 || (found && cost >= best) {
				continue
			}
			if owns, _ := t.Owns(s.Spot, maker, s.namer, use.Call, id); owns && !t.IsSecret(s.Label) {
				spot, namer, best, found = s.Spot, s.namer.ID, cost, true
			}
		}
	}
	return spot, namer, found
}

// Predates reports whether an id stood at a spot before a write already.
func (t *Trace) Predates(spot Spot, maker *call.Call, use Use) bool {
	id := wordsOf(value.KeyIn(use.Text()))
	return t.sight(spot, nil, maker, use.Call, len(id)).before[strings.Join(id, " ")]
}

// usedBefore reports whether a request had this id, in the same role, by the time of a write: then it is older.
func (t *Trace) usedBefore(maker *call.Call, use Use, id string) bool {
	return slices.ContainsFunc(t.Calls, func(c *call.Call) bool {
		return c.Seq <= maker.Seq && c.Mentions(id) && (!value.Weak(id) || c.Sends(func(l value.Leaf) bool {
			return l.Text() == id && (Use{Leaf: l, Call: c}).noun() == use.noun()
		}))
	})
}

type candidate struct {
	Spot
	namer    *model.Step
	distance int
}

// spotsIn lists the ways in which an id could be found again in one answer.
func spotsIn(words, id []string, namers []*model.Step) (spots []candidate) {
	const most = 200
	for at := 1; at < len(words) && len(spots) < most; at++ {
		label := words[at-1]
		if !standsAt(words, id, at) || value.HasDigit(label) {
			continue
		}
		spots = append(spots, candidate{Spot{label, 0}, &model.Step{}, 0})
		for _, namer := range namers {
			names := namesOf(namer)
			for _, direction := range []int{-1, 1} {
				nth := 1
				for i := at - 1 + direction; i >= 0 && i < len(words) && (i-at)*direction < maxDistance && nth <= maxNth; i += direction {
					if slices.ContainsFunc(names, func(name []string) bool { return standsAt(words, name, i) }) {
						spots = append(spots, candidate{Spot{label, -direction * nth}, namer, (i - at) * direction})
						break
					}
					if words[i] == label {
						nth++
					}
				}
			}
		}
	}
	return spots
}

// cost ranks a candidate, lowest first. It is 0 for one that may be chance.
func (s candidate) cost(t *Trace, maker *call.Call, use Use) int {
	id, noun := value.KeyIn(use.Text()), nounOf(s.Label)
	sameNoun := use.noun() != "" && noun == use.noun()
	apt := sameNoun || (value.IsIDKey(s.Label) && (noun == "" || use.noun() == ""))
	if value.Weak(id) {
		typed, _ := t.TypedBy(use.Leaf, use.Call.Seq)
		typedSince := len(typed) > 0 && t.Step(typed[0]).Seq > maker.Seq
		mayBeID := use.IsID || sameNoun || use.Key == ""
		if !mayBeID || (typedSince && !use.IsID) || (!apt && (len(typed) > 0 || s.Nth == 0)) {
			return 0
		}
	}
	cost := 1 + s.distance + maxDistance*max(s.Nth, -s.Nth)
	if s.Nth == 0 {
		// Without a name, only a list that was seen before and has grown by this one says whose it is.
		all := t.sight(s.Spot, nil, maker, use.Call, len(wordsOf(id)))
		if len(all.added()) != 1 || len(all.before) == 0 || !maker.Creates() {
			return 0
		}
		cost += 100 * maxDistance
	}
	if !apt {
		cost += 10 * maxDistance
	}
	if !s.namer.Unique {
		cost += 20 * maxDistance
	}
	return cost
}
