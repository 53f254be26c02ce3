package check

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/index"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// The rule Same: a value is right if any of its sources predicts it, or if it is the recorded one again.

func (s subject) use(v gjson.Result) index.Use {
	return index.Use{Leaf: value.Leaf{Path: s.check.Path, Key: value.LastKey(s.check.Path), Value: v}, Call: s.Call.Call}
}

func (s subject) differs() string {
	values := value.At(s.seen, "")
	if len(values) == 0 {
		values = []gjson.Result{{}}
	}
	if slices.ContainsFunc(values, s.accepts) {
		return ""
	}
	for _, source := range s.check.Sources {
		if given := s.Index.Gives(source, s.Call.Call); len(given) > 0 && (s.check.Value == nil || s.check.Moves) {
			return describeGiven(source, given[0])
		}
	}
	if s.check.Value == nil {
		return describeSource(s.check.Sources[0])
	}
	return string(s.check.Value)
}

func (s subject) accepts(v gjson.Result) bool {
	ix, u, recorded := s.Index, s.use(v), value.Recorded(s.check)
	spoke, hasMoved := false, s.check.Moves
	for _, source := range s.check.Sources {
		said := ix.Predict(source, u, recorded)
		if said.Holds && (s.isRecorded(v) || s.trusts(source, u)) {
			return true
		}
		spoke = spoke || (len(said.Given) > 0 && (source.Of != "" || !s.check.NamesOwn()))
		hasMoved = hasMoved || (source.Via == model.Chosen && ix.Step(source.Step).Instead != nil)
	}
	switch {
	case s.check.Value == nil:
		return !spoke && (!s.check.NamesOwn() || s.isOwn(u))
	case s.isRecorded(v):
		return !spoke || !hasMoved
	case !spoke && len(s.check.Sources) > 0 && (s.rigour == Plain || value.LooksRandom(recorded)):
		if ix.OfferedAsData(u.Call, u.Text()) && !ix.Offered(u.Call, recorded) {
			return true // another database has other ids for the same things
		}
	}
	return s.followsChoice(u) || s.movedWithCalendar(u)
}

func (s subject) isRecorded(v gjson.Result) bool {
	recorded, text := value.Recorded(s.check), s.Index.Portable(value.Text(v))
	isReworded := s.check.Path == value.Whole && v.Type == gjson.String && value.SameWording(recorded, text)
	return v.Exists() && s.check.Value != nil && (value.Same(recorded, text) || isReworded)
}

// isOwn stands in for sources whose places have gone, as in a redesign.
func (s subject) isOwn(u index.Use) bool {
	return slices.ContainsFunc(s.check.Sources, func(source model.Source) bool {
		maker := s.Index.Matched[source.Of]
		isUnknown := source.Of != "" && (maker == nil || maker.Pending())
		return isUnknown || (!value.IsEmpty(u.Value) && s.Index.IsOwn(u, source.Of))
	})
}

// trusts reports whether a source's word counts. In doubt, a wrong element's own words or script explain whatever it sends.
func (s subject) trusts(source model.Source, u index.Use) bool {
	ix, recorded := s.Index, value.Recorded(s.check)
	switch {
	case s.rigour == Plain || s.check.Value == nil || source.Typed() || source.Of != "":
		return true
	case ix.Step(source.Step).Instead != nil || ix.Step(source.By).Instead != nil || len(ix.Step(source.By).Typed) > 0:
		return true
	case index.IsCode(source) && !value.LooksRandom(recorded), value.IsWords(recorded):
		return false
	case len(s.check.Sources) == 1 && ix.CameWithPage(source, u.Call): // as a connection's number does
		return true
	}
	return (source.Step == "" && !u.IsID()) || !ix.Offered(u.Call, recorded)
}

// followsChoice frees what may stand for a member of a group, once replay has taken another, if no value is known to.
func (s subject) followsChoice(u index.Use) bool {
	recorded := value.Recorded(s.check)
	return u.Text() != "" && value.HasDigit(recorded) && slices.ContainsFunc(s.Index.Steps, func(step model.Step) bool {
		if step.Instead == nil || s.check.DrawsOn(step.ID) {
			return false
		}
		isKnown := slices.ContainsFunc(s.Request, func(other model.Check) bool { return other.DrawsOn(step.ID) })
		mayBeIt := value.ChoiceKey.MatchString(u.Path+" "+u.Call.Parent(u.Path)) || (u.IsID() && s.Earliest == step.ID)
		return value.IsDate(recorded) || (mayBeIt && !isKnown)
	})
}

// movedWithCalendar allows a default date to be as many days later as the run is. A day's slack covers time zones.
func (s subject) movedWithCalendar(u index.Use) bool {
	day, isDate := value.DateOf(value.Recorded(s.check))
	days := s.Index.DaysLater
	return isDate && days > 0 && s.check.Strength == model.Watched && slices.ContainsFunc([]int{-1, 0, 1}, func(slack int) bool {
		return strings.HasPrefix(u.Text(), day.AddDate(0, 0, days+slack).Format(time.DateOnly))
	})
}

// given is a digest of what variables, the calendar and choices under `any` fed a run before the call. It is empty if nothing did.
func (c Call) given() string {
	var inputs []string
	for _, step := range c.Index.Steps[:c.Index.StepAt(c.Call.Seq)+1] {
		inputs = append(inputs, step.Inputs...)
		if step.Instead != nil {
			inputs = append(inputs, step.Element.Words()...)
		}
	}
	if len(inputs) == 0 {
		return ""
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(inputs, "\x00"))))
}

// IsUnmeasured reports whether some measured value was not checked, since the run had other inputs.
func (c Call) IsUnmeasured() bool {
	return slices.ContainsFunc(slices.Concat(c.Request, c.Response), func(check model.Check) bool {
		return check.Basis == model.Measured && check.Strength == model.Required && check.Value != nil && check.Given != c.given()
	})
}
