package check

import (
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle/internal/index"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Lessons are what a second run made of an assertion's checks, each by the name of its value.
type Lessons struct{ Tightened, Followed, Freed, Noted []string }

// Learn rewrites the guessed checks from the recording and this run together.
func (c Call) Learn(lessons *Lessons) {
	c.Request, c.Response = slices.Clone(c.Request), slices.Clone(c.Response)
	for i, check := range c.Request {
		c.Request[i] = c.sent(check, Plain).learn(lessons, c.ID+" "+inRequest+nameOf(check))
	}
	for i, check := range c.Response {
		if c.Call.Answer.Exists() && !c.Call.Mocked && (check.Rule == model.Same || check.Rule == model.Empty) {
			c.Response[i] = c.answered(check).learn(lessons, c.ID+" "+nameOf(check))
		}
	}
}

func (s subject) learn(lessons *Lessons, name string) model.Check {
	check, u, recorded := s.check, s.use(s.seen), value.Recorded(s.check)
	isCandidate := check.Strength == model.Watched || (check.Strength == model.Free && check.Value != nil)
	if check.Basis != "" || (check.Strength == model.Free && !isCandidate) || strings.Contains(check.Path, "#") {
		return check
	}
	// What the page's own script says is code, and what moves slowly has not had the time to.
	heldStill := s.isRecorded(s.seen)
	mayDrift := value.Drifts(u.Key) || value.SecretKey.MatchString(u.Key) || value.IsDate(recorded) || value.LooksRandom(recorded)
	right := slices.DeleteFunc(slices.Clone(check.Sources), func(source model.Source) bool {
		return !s.Index.Predict(source, u, recorded).Holds || (heldStill && index.IsCode(source) && source.Of == "" && !mayDrift)
	})
	switch {
	case heldStill || (len(right) > 0 && check.Value == nil):
		check.Sources = right
		if isCandidate && !mayDrift {
			check.Strength, check.Why, check.Basis = model.Required, "", model.Measured
			if heldStill {
				check.Given = s.given()
			}
			lessons.Tightened = append(lessons.Tightened, strings.TrimSuffix(name+"="+string(check.Value), "="))
		}
		check.Moves = check.Moves && len(right) > 0
	case len(right) > 0:
		check.Sources, check.Value, check.Moves, check.Given, check.Why = right, nil, false, "", ""
		if !mayDrift {
			check.Strength, check.Basis = model.Required, model.Measured
		}
		lessons.Followed = append(lessons.Followed, name+"="+describeSource(right[0]))
	case s.violated() == "":
	case isCandidate && check.Value != nil && check.Given != s.given() && s.seen.Exists(): // other inputs, so this says nothing
		check.Value, check.Given = s.literal(u.Leaf), s.given()
		lessons.Noted = append(lessons.Noted, name)
	default:
		return s.relearn(lessons, name)
	}
	return check
}

// relearn is for a value that nothing predicted. If this run surely explains it, that explanation is taken.
func (s subject) relearn(lessons *Lessons, name string) model.Check {
	if s.Call.Call.Sent(s.check.Path).Exists() && s.check.Value != nil {
		if fresh := s.explain(s.use(s.seen))[0]; fresh.Value == nil && fresh.Strength != model.Free {
			lessons.Followed = append(lessons.Followed, name+"="+describeSource(fresh.Sources[0]))
			return fresh
		}
	}
	if s.check.Value != nil {
		name = fmt.Sprintf("%s (%.40s, then %.40s)", name, s.check.Value, value.Brief(s.seen))
	}
	lessons.Freed = append(lessons.Freed, name)
	return model.Check{Path: s.check.Path, Strength: model.Free, Why: "two runs differed", Basis: model.Measured}
}
