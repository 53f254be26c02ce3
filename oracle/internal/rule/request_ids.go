package rule

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/value"
)

func (s *sent) followedLink() []Field {
	if !s.inPath {
		return nil
	}
	for p := range s.WritesBefore(s.Call) {
		if p.Call.EndedBefore(s.Call) && strings.Contains(p.Call.ResponseText(), "/") {
			if source := flow.LinkIn(p.Call, s.Use); source != "" {
				return []Field{{Path: s.Path, Rule: Follows, Of: p.ID, Source: source}}
			}
		}
	}
	return nil
}

func (s *sent) givenByWrite() []Field { return s.givenBy(true) }

func (s *sent) givenByRead() []Field { return s.givenBy(false) }

func (s *sent) givenBy(writes bool) []Field {
	if key := value.KeyIn(s.text); key != s.text && (s.IsID || s.isPathTo(key)) {
		inner := s.Use
		inner.Value, inner.IsID = value.Of(key), true
		if value.Weak(key) && !s.IsID {
			inner.Key = lastKey(strings.ReplaceAll(strings.TrimSuffix(s.text, "/"+key), "/", "."))
		}
		if fields := s.given(inner, writes); fields != nil {
			fields[0].Rule = Wraps
			return fields
		}
	}
	if s.looksGiven() || (!value.Weak(s.text) && s.MadeEarlier(s.text, s.Call)) || (writes && s.isBareArgument()) {
		return s.given(s.Use, writes)
	}
	return nil
}

// isPathTo reports whether the value is a path in which key may name a record.
func (s *sent) isPathTo(key string) bool {
	return strings.HasPrefix(s.text, "/") && (!value.Weak(key) || s.Call.NamedByField())
}

// looksGiven reports whether a value looks like one that a backend hands out.
func (s *sent) looksGiven() bool {
	return s.IsID || value.LooksRandom(s.text) || (len(s.text) < 200 && len(value.Digits(s.text)) >= 5 && !value.TellsTime(s.text))
}

// isBareArgument reports whether a number that nobody typed is sent without a key that says what it is.
func (s *sent) isBareArgument() bool {
	return s.Key == "" && s.Value.Type == gjson.Number && len(s.steps) == 0
}

// given looks for the value in the earlier answers to writes, or in those to reads.
func (s *sent) given(use flow.Use, writes bool) []Field {
	for _, p := range slices.Backward(s.Plans) {
		earlier := p.Call
		if p.Write != writes || !earlier.EndedBefore(s.Call) || flow.Repeats(earlier, use.Text()) {
			continue
		}
		source := ""
		if p.Redirect != nil {
			source = s.InLanding(earlier, use)
		}
		if source == "" && (earlier.Format == codec.Data || earlier.Format == codec.Text) {
			source = s.InAnswer(earlier, use)
		}
		if source != "" {
			return []Field{{Path: s.Path, Rule: From, Of: p.ID, Source: source}}
		}
	}
	return nil
}

// maxMakers is how many of the latest writes may have made the record that a request names.
const maxMakers = 8

// ownRecord is the id of a record that the flow made, wherever the backend first gave it.
func (s *sent) ownRecord() []Field {
	if !s.Call.Write || s.text == "0" || len(s.text) > 200 || strings.Contains(s.text, " ") || !hasIDCharacters(s.text) {
		return nil
	}
	if !s.IsID && (s.measures() || value.TellsTime(s.text) || value.DateValue.MatchString(s.text) || value.CountKey.MatchString(s.Key)) {
		return nil
	}
	var found []Field
	tried, best := 0, 0
	for maker := range s.WritesBefore(s.Call) {
		if spot, namer, ok := s.SpotOf(maker.Call, s.Use); ok {
			rank := s.naming(namer)
			if !s.Predates(spot, maker.Call, s.Use) { // otherwise it only stands near that write's record
				rank += 3
			}
			if rank > best {
				found, best = []Field{{Path: s.Path, Rule: Record, Of: maker.ID, Step: namer, Source: spot.String()}}, rank
			}
		}
		if tried++; tried == maxMakers {
			break
		}
	}
	return found
}

func hasIDCharacters(text string) bool {
	return value.HasDigit(text) || value.LooksRandom(text)
}

// naming ranks how well a step names a record: by a value of the run's own, by another, or not at all.
func (s *sent) naming(step string) int {
	switch {
	case s.Step(step).Unique:
		return 3
	case step != "":
		return 2
	}
	return 1
}

func (s *sent) otherID() []Field {
	if !s.IsID {
		return nil
	}
	if s.text == "0" { // a form's way to say none
		return s.keep(Guarded)
	}
	if s.IsReworked(s.Call, s.text) {
		return none
	}
	offer := s.FirstOffer(s.Call, flow.Needle(s.Call, s.Path, s.text))
	if maker := s.makerShownBy(offer); maker != "" {
		return []Field{{Path: s.Path, Rule: Created, Of: maker}}
	}
	if offer == nil && (value.LooksRandom(s.text) || value.TellsTime(s.text)) {
		return none
	}
	for maker := range s.WritesBefore(s.Call) {
		signsIn := flow.SignsIn(s.Carried(maker.Call))
		offeredSince := offer == nil || offer.Seq >= maker.Call.Seq
		if s.Call.Write && maker.Call.Creates() && !signsIn && offeredSince && !maker.Call.Mentions(s.text) {
			s.Pinned = append(s.Pinned, s.Call.String()+", "+Field{Path: s.Path}.name()+"="+s.text)
		}
		break
	}
	if offer != nil && (offer.Frame == nil || !value.Weak(s.text)) {
		return s.keep(Offered)
	}
	return s.keep(Guarded)
}

// makerShownBy returns the write that an answer came after, if it shows what that write sent: the ids
// that first appear in it then belong to what the flow made. Signing in makes nothing.
func (in *Inference) makerShownBy(answer *call.Call) string {
	for _, p := range slices.Backward(in.Plans) {
		if answer == nil || !p.Write || p.Call.Seq > answer.Seq {
			continue
		}
		maker := ""
		for _, field := range p.Request {
			step := in.Step(field.Step)
			if step.Secret {
				return ""
			}
			isShown := func(typed string) bool { return !value.Weak(typed) && strings.Contains(answer.ResponseText(), typed) }
			if slices.ContainsFunc(step.Typed, isShown) {
				maker = p.ID
			}
		}
		return maker
	}
	return ""
}
