package check

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/index"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

func (c Call) answered(check model.Check) subject {
	return subject{c, check, value.Get(c.Call.Answer, check.Path), Plain}
}

// CheckAnswer holds an answer against its status, where it leads, and its body.
func (c Call) CheckAnswer() []model.Finding {
	a, e := c.Assertion, c.Call
	status := model.Finding{Expected: fmt.Sprint("status ", a.Status), Basis: a.Basis}
	isHTTP := e.Frame == nil && e.Method != call.Results
	isOwedNone := a.Write && !a.Required && (e.Cancelled || e.Pending())
	switch {
	case isHTTP && a.Status == 0, e.Frame != nil && a.Reply+e.Reply == "", e.Mocked, isOwedNone:
		return nil
	case e.Pending():
		return []model.Finding{{Expected: "an answer", Seen: "none yet", Open: true, Unanswered: true}}
	case isHTTP && e.Failure != "" && e.Status == 0:
		status.Seen = e.Failure
	case isHTTP && !c.hasStatus():
		status.Seen = strings.TrimSpace(fmt.Sprint(e.OwnStatus(), " ", Excerpt(e)))
	case a.Redirect != nil && !index.IsAt(*a.Redirect, c.Index.Flow, e.LeadsTo()):
		_, rest := model.SplitURL(c.Index.Origins, e.LeadsTo())
		status = model.Finding{Expected: "a redirect to " + a.Redirect.Path, Seen: "one to " + cmp.Or(rest, "nowhere")}
	case a.Redirect != nil && e.Status >= http.StatusBadRequest:
		status = model.Finding{Expected: "a page at " + a.Redirect.Path, Seen: fmt.Sprint("status ", e.Status)}
	default:
		findings := c.checkBody()
		for i := range findings {
			findings[i].Unanswered = e.Streaming() && findings[i].Field != "error"
		}
		return findings
	}
	return []model.Finding{status}
}

func (c Call) hasStatus() bool {
	status := c.Call.OwnStatus()
	seeOther := func(code int) bool { return code == http.StatusFound || code == http.StatusSeeOther }
	cached := (status == http.StatusNotModified || c.Status == http.StatusNotModified) && max(status, c.Status) < http.StatusBadRequest
	return status == c.Status || (seeOther(status) && seeOther(c.Status)) || (!c.Write && cached)
}

// Excerpt is what an answer says for itself.
func Excerpt(c *call.Call) string {
	switch {
	case c.Format == codec.HTML && lengthOf(c.Answer.Get(codec.PageAlerts)) > 0:
		return "with the alert " + value.Brief(c.Answer.Get(codec.PageAlerts+".0"))
	case c.Landing() != "" && c.Format != codec.Data:
		return "leading to " + c.Landing()
	case c.Format == codec.HTML && c.Status >= http.StatusBadRequest:
		return value.Brief(c.Answer.Get(codec.PageText))
	case c.Answer.Exists() && c.Format != codec.HTML:
		return value.Brief(c.Answer)
	}
	return ""
}

func (c Call) checkBody() (findings []model.Finding) {
	switch hasTree := c.Call.Answer.Exists(); {
	case c.Shape != nil && (!hasTree || c.Call.Format != codec.Data):
		return []model.Finding{{Expected: "a JSON body", Seen: describeBody(c.Call)}}
	case !hasTree && slices.ContainsFunc(c.Response, wantsValue):
		return []model.Finding{{Expected: "a body as recorded", Seen: describeBody(c.Call)}}
	case !hasTree:
		return nil
	}
	path, stated := c.failure()
	if stated.Exists() && slices.ContainsFunc(c.Response, func(check model.Check) bool { return check.Rule == model.NoFailure }) {
		seen := value.Brief(stated)
		if stated.Type != gjson.JSON && !strings.Contains(stated.Str, " ") && c.Call.Format == codec.Data {
			seen += " in " + value.Brief(c.Call.Answer) // the reason stands beside a bare word
		}
		findings = append(findings, model.Finding{Path: path, Field: path, Expected: "no failure", Seen: seen})
	}
	told := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(findings, c.checkFields(), c.checkShape()), func(f model.Finding) bool {
		isRepeat := told[f.Path]
		told[f.Path] = true
		return isRepeat
	})
}

func wantsValue(check model.Check) bool {
	return check.Strength == model.Required && (check.Rule == model.Same || check.Rule == model.Present)
}

func (c Call) checkFields() (findings []model.Finding) {
	wentWell := false
	for _, check := range c.Response {
		s := c.answered(check)
		if !s.isEnforced() {
			continue
		}
		want := s.violated()
		if want == "" {
			wentWell = wentWell || (wantsValue(check) && !s.mayVary())
			continue
		}
		if strings.Contains(check.Path, "#") {
			want = "an item with " + want
		}
		findings = append(findings, model.Finding{
			Path: strings.TrimPrefix(check.Path, value.Whole), Field: check.Path, Expected: want, Seen: value.Brief(s.seen),
			Basis: check.Basis, Lesson: s.mayVary(),
		})
	}
	for i := range findings { // with nothing else to say that it went well, any difference may be how it says that it did not
		findings[i].Lesson = findings[i].Lesson && wentWell
	}
	return findings
}

// mayVary reports whether a field was only guessed to tell how the call went, and says nothing of a failure.
func (s subject) mayVary() bool {
	key, recorded := value.LastKey(s.check.Path), value.Recorded(s.check)
	tells := func(word string) bool {
		return value.IsGood(word) || value.IsFailure(word) || strings.HasPrefix(word, "err")
	}
	isOutcome := value.OutcomeKey.MatchString(key) && !value.IsWords(recorded) || recorded == "true" && value.OutcomeKey.MatchString(key)
	isDelivered := slices.ContainsFunc(s.Request, func(sent model.Check) bool {
		step := s.typist(sent)
		return step != nil && s.check.DrawsOn(step.ID) && (step.Unique || value.LastKey(sent.Path) == key)
	})
	return s.check.Basis == "" && s.check.Rule != model.Present && s.Call.Call.Format == codec.Data && !isOutcome && !isDelivered &&
		!slices.ContainsFunc(append(value.KeyWords(key), recorded), tells) && !value.TellsFailure(value.Text(s.seen))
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

// CheckStored holds the answer against what it should show of writes, and lists those that it proves stored.
func (c Call) CheckStored() (findings []model.Finding, proved []string) {
	if c.Call.Pending() || c.Call.Mocked || c.Call.Unread != "" {
		return nil, nil
	}
	for _, effect := range c.Stored {
		isOwnWord := effect.Of == c.ID && c.Call.OwnStatus() == c.Call.Status // a write's own answer is no witness
		switch said := c.Index.Testify(effect, c.Call); {
		case said.Expected != "":
			findings = append(findings, model.Finding{
				Path: value.Plain(said.Place), Field: said.Place, Expected: said.Expected, Seen: said.Seen, Lost: true, Open: !c.Write,
			})
		case said.Proves && !isOwnWord:
			proved = append(proved, effect.Of)
		}
	}
	return findings, proved
}
