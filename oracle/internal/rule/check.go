package rule

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Rigour is how closely a request is held to its recording.
type Rigour int

// The rigours.
const (
	// Plain leaves out what one recording could not prove constant.
	Plain Rigour = iota
	// Strict takes that in, for the write guard and for a second recording.
	Strict
	// MidTyping is Strict for a request that leaves while its value is still being typed.
	MidTyping
)

// CheckRequest holds a request against its fields.
func (r Run) CheckRequest(a *Assertion, c *call.Call, rigour Rigour) (findings []model.Finding) {
	if c.RequestLost && slices.ContainsFunc(a.Request, func(f Field) bool { return strings.HasPrefix(f.Path, call.InBody) }) {
		return []model.Finding{{Expected: "a request body to check", Seen: "none that Chrome would give", Page: true}}
	}
	for _, field := range r.realigned(a, c) {
		rule := traitsOf(field.Rule)
		if rule.typing && rigour == MidTyping {
			continue
		}
		s := subject{r, field, a, c, c.Sent(field.Path), rigour != Plain}
		if want := s.violated(); want != "" {
			findings = append(findings, model.Finding{Path: inRequest + field.name(), Field: field.Path, InRequest: true, Expected: want,
				Seen: value.Brief(s.seen), Page: true, Basis: field.Basis, Volatile: rule.varies && field.Basis == ""})
		}
	}
	return findings
}

var itemPath = regexp.MustCompile(`^(body(?:\.\D[^.]*)*)\.(\d+)(?:\.|$)`)

// realigned are a request's fields where it sends a whole list back, to which earlier runs have added: those of
// the item that holds what was typed follow it to its new place.
func (r Run) realigned(a *Assertion, c *call.Call) []Field {
	for _, typed := range a.Request {
		at := itemPath.FindStringSubmatch(typed.Path)
		if at == nil || !traitsOf(typed.Rule).typing {
			continue
		}
		list, item := at[1]+".", at[1]+"."+at[2]
		holdsAt := func(item string) bool {
			moved := typed
			moved.Path = item + strings.TrimPrefix(typed.Path, at[1]+"."+at[2])
			return (&subject{r, moved, a, c, c.Sent(moved.Path), false}).violated() == ""
		}
		typedElsewhere := slices.ContainsFunc(a.Request, func(f Field) bool {
			return traitsOf(f.Rule).typing && strings.HasPrefix(f.Path, list) && !strings.HasPrefix(f.Path+".", item+".")
		})
		if typedElsewhere || holdsAt(item) {
			continue // among several typed items, the order is the flow's own
		}
		for index := range min(c.Sent(list+"#").Int(), value.MaxItems) {
			if now := fmt.Sprint(list, index); holdsAt(now) {
				return moveItem(a.Request, list, item, now)
			}
		}
	}
	return a.Request
}

// moveItem gives one item's fields another place, and drops those of the list's other items.
func moveItem(fields []Field, list, from, to string) (moved []Field) {
	for _, f := range fields {
		if strings.HasPrefix(f.Path+".", from+".") {
			f.Path = to + strings.TrimPrefix(f.Path, from)
		} else if strings.HasPrefix(f.Path, list) {
			continue
		}
		moved = append(moved, f)
	}
	return moved
}

// CheckAnswer holds an answer's body against its fields and its shape.
func (r Run) CheckAnswer(a *Assertion, c *call.Call) (findings []model.Finding) {
	needsBody := a.Shape != nil || slices.ContainsFunc(a.Response, func(f Field) bool { return !traitsOf(f.Rule).lenient })
	if !c.Answer.Exists() || (a.Shape != nil && c.Format != codec.Data) {
		if a.Shape != nil {
			return []model.Finding{{Expected: "a JSON body", Seen: describeBody(c)}}
		} else if needsBody {
			return []model.Finding{{Expected: "a body as recorded", Seen: describeBody(c)}}
		}
		return nil
	}
	if slices.ContainsFunc(a.Response, func(f Field) bool { return f.Rule == NoFailure }) {
		if path, stated := failureIn(c, a.Write || len(a.Request) > 0 || c.Frame != nil); stated.Exists() {
			seen := value.Brief(stated)
			isBareWord := stated.Type != gjson.JSON && !strings.Contains(stated.Str, " ")
			if isBareWord && c.Format == codec.Data { // the reason stands beside a bare word
				seen += " in " + value.Brief(c.Answer)
			}
			findings = append(findings, model.Finding{Path: path, Field: path, Expected: "no failure", Seen: seen})
		}
	}
	findings = append(findings, r.checkFields(a, c)...)
	if a.Shape != nil {
		for _, finding := range checkShape(a.Shape, c.Answer) {
			finding.Minor = a.Needs != nil && !needed(a.Needs, finding.Field)
			findings = append(findings, finding)
		}
	}
	findings = append(findings, checkNeeds(a, c)...)
	told := map[string]bool{}
	return slices.DeleteFunc(findings, func(f model.Finding) bool {
		repeated := told[f.Path]
		told[f.Path] = true
		return repeated
	})
}

// failureIn returns what an answer says, if it states a failure. In other people's data only its top counts.
func failureIn(c *call.Call, own bool) (path string, stated gjson.Result) {
	switch {
	case c.Format == codec.HTML: // its alerts are counted
	case c.Format == codec.Text && value.TellsFailure(c.Answer.Str), c.Frame != nil && value.TellsFailure(c.Reply):
		return "", c.Answer
	case own:
		return value.FailureIn(c.Answer, value.OwnDepth)
	default:
		return value.FailureIn(c.Answer, 0)
	}
	return "", stated
}

func (r Run) checkFields(a *Assertion, c *call.Call) (findings []model.Finding) {
	for i, field := range a.Response {
		if traitsOf(field.Rule).check == nil {
			continue
		}
		s := subject{r, field, a, c, seenAt(c.Answer, field.Path), false}
		want := s.violated()
		if want == "" && field.Item != 0 && !slices.ContainsFunc(a.Response[:i], func(f Field) bool { return f.Item == field.Item }) {
			s, want = r.checkItem(a, c, field)
		} else if want != "" && strings.Contains(field.Path, "#") && field.Rule != Gone {
			want = "an item with " + want
		}
		if want != "" {
			findings = append(findings, model.Finding{Path: strings.TrimPrefix(s.Path, value.Whole), Field: s.Path, Expected: want,
				Seen: value.Brief(s.seen), Basis: s.Basis, Volatile: s.mayVary()})
		}
	}
	return findings
}

func seenAt(doc gjson.Result, path string) gjson.Result {
	for path == "#" || strings.HasSuffix(path, ".#") { // that would give the list's length
		path = strings.TrimSuffix(strings.TrimSuffix(path, "#"), ".")
	}
	if path == "" || path == value.Whole {
		return doc
	}
	return doc.Get(path)
}

// mayVary reports whether an answer's field that differs may be a guess gone wrong: one word of no
// particular meaning has become another.
func (s *subject) mayVary() bool {
	recorded := gjson.ParseBytes(s.Value)
	plainWord := func(v gjson.Result) bool { return v.Str != "" && !value.IsGood(v.Str) && !value.TellsFailure(v.Str) }
	return traitsOf(s.Rule).varies && s.Basis == "" && s.call.Format == codec.Data && plainWord(recorded) && plainWord(s.seen)
}

// checkItem looks for one item of a list for which all fields of a group hold. Failing that, it returns the
// first fault of the item that came closest, where the group's first fields count most: they name the record.
func (r Run) checkItem(a *Assertion, c *call.Call, first Field) (closest subject, want string) {
	list, _, _ := strings.Cut(first.Path, "#")
	group := slices.DeleteFunc(slices.Clone(a.Response), func(f Field) bool { return f.Item != first.Item })
	best := -1
	seenAt(c.Answer, list+"#").ForEach(func(_, item gjson.Result) bool {
		for held, field := range group {
			s := subject{r, field, a, c, seenAt(item, strings.TrimPrefix(strings.TrimPrefix(field.Path, list+"#"), ".")), false}
			if fault := s.violated(); fault != "" {
				if held > best {
					best, closest, want = held, s, fault+", in the item of this run's record"
				}
				return true
			}
		}
		want = ""
		return false
	})
	return closest, want
}

var listIndex = regexp.MustCompile(`(^|\.)\d+\b`)

// needed reports whether a path is, or leads to, one that a read's user needs.
func needed(needs []string, path string) bool {
	each := listIndex.ReplaceAllString(path, "$1#")
	return path == "" || slices.ContainsFunc(needs, func(need string) bool { return need == each || strings.HasPrefix(need, each+".") })
}

// checkNeeds finds the needed fields that every item of a list has lost, since a shape requires only their ids.
func checkNeeds(a *Assertion, c *call.Call) (findings []model.Finding) {
	for _, need := range a.Needs {
		list, field, inList := strings.Cut(need, "#.")
		if !inList || strings.Contains(field, "#") {
			continue
		}
		items, kept := 0, false
		seenAt(c.Answer, list+"#").ForEach(func(_, item gjson.Result) bool {
			items, kept = items+1, item.Get(field).Exists()
			return !kept
		})
		if items > 0 && !kept {
			findings = append(findings, model.Finding{Path: need, Field: need, Expected: "a value, which the page showed", Seen: "nothing"})
		}
	}
	return findings
}

func describeBody(c *call.Call) string {
	switch {
	case c.Unread != "":
		return "a body that was not checked: " + c.Unread
	case len(c.Response) == 0:
		return "an empty one"
	case c.Format == codec.Text:
		return "the text " + value.Brief(c.Answer)
	}
	return fmt.Sprintf("%d bytes of %s", len(c.Response), cmp.Or(c.ResponseType, "something else"))
}

// CheckShown holds the page's text against the values of a call that it must show at a step.
func (r Run) CheckShown(a *Assertion, step string, page func() string) (findings []model.Finding) {
	c := r.Matched[a.ID]
	for _, field := range a.Response {
		if field.Rule != Shown || field.At != step || c == nil || c.Pending() {
			continue
		}
		var values []gjson.Result
		if field.Path == "" {
			for _, typed := range r.Typed(field.Step) {
				values = append(values, value.Of(typed))
			}
		} else {
			for _, path := range append([]string{field.Path}, field.Or...) {
				values = append(values, value.At(c.Answer, path)...)
			}
		}
		isShown := func(v gjson.Result) bool { return value.Shows(page(), v, field.Scale, true) }
		if len(values) > 0 && !value.IsEmpty(values[0]) && !slices.ContainsFunc(values, isShown) {
			findings = append(findings, model.Finding{Assertion: a.ID, Step: step, Call: c.String(), Path: field.Path, Field: field.Path,
				Exchange: c.ID, Expected: "the page to show " + value.Brief(values[0]), Seen: "a page without it", Page: true, Open: true})
		} else if times := r.timesShown(c, field, values, page); times < field.Times {
			findings = append(findings, model.Finding{Assertion: a.ID, Step: step, Call: c.String(), Path: field.Path, Field: field.Path,
				Exchange: c.ID, Expected: fmt.Sprintf("the page to show %s in %d places", value.Brief(values[0]), field.Times),
				Seen: fmt.Sprint("it in ", times), Page: true, Open: true})
		}
	}
	return findings
}

// timesShown counts a value on the page, if all that had it when recorded still do. Otherwise there is nothing to count.
func (r Run) timesShown(c *call.Call, field Field, values []gjson.Result, page func() string) int {
	differs := func(v gjson.Result) bool { return v.Raw != values[0].Raw }
	if field.Times == 0 || len(values) == 0 || slices.ContainsFunc(values, differs) ||
		timesBefore(r.Trace, c, values[0], field.Scale) != field.Did {
		return field.Times
	}
	return value.Times(page(), values[0], field.Scale, true)
}

// Additions are the choices that a request sends and the recorded one did not. A write that may have gained them by saying
// yes to something, such as an offer, is not the recorded write. A field that only says that it was confirmed is none.
func (r Run) Additions(a *Assertion, c *call.Call) (findings []model.Finding) {
	fresh := &Plan{Assertion: Assertion{Operation: a.Operation, Write: true}, Call: c}
	(&Inference{Trace: r.Trace}).InferRequest(fresh)
	for _, f := range fresh.Request {
		isKnown := slices.ContainsFunc(a.Request, func(known Field) bool { return known.Path == f.Path })
		isOff := slices.Contains([]string{"false", "0", `"0"`, `"false"`}, string(f.Value))
		if f.Value != nil && f.Rule != Candidate && !isKnown && !isOff && !value.ConfirmKey.MatchString(lastKey(f.Path)) {
			findings = append(findings, model.Finding{
				Path: inRequest + f.name(), Expected: "no such field", Seen: string(f.Value), InRequest: true,
			})
		}
	}
	return findings
}
