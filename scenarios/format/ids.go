package format

import (
	"math/rand/v2"
	"slices"
	"strconv"
)

// LastIDs are the numbers of the latest step id and assertion id. A recording counts from 1. What is added to a saved
// scenario counts on from a random number, so that two branches do not give the same id.
type LastIDs struct{ Step, Assertion int }

// NextStepID returns the id for one more step.
func (s *Scenario) NextStepID() string { return "s" + strconv.Itoa(s.LastIDs.Step+1) }

// NumberOf is the number in a step's or an assertion's id.
func NumberOf(id string) int {
	number, _ := strconv.Atoi(id[min(1, len(id)):]) // an id without one takes none
	return number
}

// unusedAfter returns a number that a long run of unused ones follows.
func unusedAfter(used []int) int {
	const lowest, room = 1000, 100
	for span := 8900; ; span += room {
		start := lowest + rand.IntN(span)
		if !slices.ContainsFunc(used, func(n int) bool { return n > start && n <= start+room }) {
			return start
		}
	}
}
