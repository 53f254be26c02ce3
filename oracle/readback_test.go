package oracle

import (
	"fmt"
	"strings"
	"testing"

	"edgepilot/oracle/model"
)

// witnessed is a flow that loads a list and writes, and what that list is afterwards.
type witnessed struct {
	tell func(s *story, v variant) (after string)
	// says is part of the finding where the write is lost. Without it, nothing can prove the write.
	says string
}

func rows(markup string) string {
	return "<table><tr><th>Name</th><th>State</th></tr>" + markup + "</table>"
}

var witnesses = map[string]witnessed{
	"a record is added": {func(s *story, v variant) string {
		s.call("GET /notes", "", 200, `[{"id":7001,"title":"Old"}]`)
		title := s.own("Heron", v)
		s.step(model.Acts).call("POST /notes", object{"title": title}, 201, v.fill(`{"id":$ID}`))
		return v.or(`[{"id":7001,"title":"Old"},{"id":$ID,"title":"`+title+`"}]`, `[{"id":7001,"title":"Old"}]`)
	}, "no such record"},
	"one is added beside its namesakes": {func(s *story, v variant) string {
		old := strings.Repeat(`{"title":"Blue heron"},`, v.id-5101) + `{"title":"Old"}`
		s.call("GET /notes", "", 200, "["+old+"]")
		s.step(model.Types, "Blue heron").step(model.Acts).call("POST /notes", `{"title":"Blue heron"}`, 200, `{"ok":true}`)
		return "[" + old + v.or(`,{"title":"Blue heron"}]`, "]")
	}, "only those of earlier runs"},
	"a field is stored in the wrong place": {func(s *story, v variant) string {
		s.call("GET /notes", "", 200, `[{"id":7001,"title":"Old","body":"Old"}]`)
		title := s.own("Heron", v)
		s.step(model.Acts).call("PUT /notes/7001", object{"title": title}, 204, "")
		return v.or(`[{"id":7001,"title":"`+title+`","body":"Old"}]`, `[{"id":7001,"title":"Old","body":"`+title+`"}]`)
	}, `got "Old"`},
	"a store of keys gives its values in base64": {func(s *story, v variant) string {
		s.call("GET /notes", "", 200, `[{"id":7001,"value":"T2xk"}]`)
		s.step(model.Types, "Blue heron").step(model.Acts).call("PUT /notes/7001", `{"value":"Blue heron"}`, 204, "")
		return `[{"id":7001,"value":"` + v.or("Qmx1ZSBoZXJvbg==", "T2xk") + `"}]`
	}, `got "T2xk"`},
	"one is deleted": {func(s *story, v variant) string {
		s.call("GET /notes", "", 200, `[{"id":7001},{"id":7002}]`)
		s.step(model.Acts).call("DELETE /notes/7001", "", 204, "")
		return v.or(`[{"id":7002}]`, `[{"id":7001},{"id":7002}]`)
	}, "to be gone"},
	"the last one is deleted": {func(s *story, v variant) string {
		s.call("GET /notes", "", 200, `[{"id":7001}]`)
		s.step(model.Acts).call("DELETE /notes/7001", "", 204, "")
		return v.or(`[]`, `[{"id":7001}]`)
	}, "to be gone"},
	"a page's menu is no record's state": {func(s *story, _ variant) string {
		s.page("/notes", `<b>Jump to</b><i>All projects</i>`)
		s.step(model.Acts).call("POST /visit", `{}`, 200, `{"ok":true}`)
		return `<b>Jump to</b><i>Recently used</i>`
	}, ""},
	"a page's row changes its state": {func(s *story, v variant) string {
		s.page("/notes", rows(`<tr><td>Heron</td><td>Open</td></tr><tr><td>Wren</td><td>Paid</td></tr>`))
		s.chooses(model.Choice{Says: "Pay", Row: []string{"Heron"}}).call("POST /pay", `{}`, 200, `{"ok":true}`)
		return rows(`<tr><td>Heron</td><td>` + v.or("Paid", "Open") + `</td></tr><tr><td>Wren</td><td>Paid</td></tr>`)
	}, `got "Open"`},
	"a pending one is approved, which does not delete it": {func(s *story, v variant) string {
		s.call("GET /notes", "", 200, `[{"id":7001,"state":"Pending"}]`)
		s.chooses(model.Choice{Says: "Approve", Row: []string{"Pending"}}).call("POST /notes/7001/approve", `{}`, 200, `{"ok":true}`)
		return `[{"id":7001,"state":"` + v.or("Approved", "Pending") + `"}]`
	}, `expected "Approved"`},
	"settings have no id": {func(s *story, v variant) string {
		s.call("GET /notes", "", 200, `{"theme":"light","owner":"Ann"}`)
		s.step(model.Acts).call("POST /theme", `{}`, 200, `{"ok":true}`)
		return v.or(`{"theme":"dark","owner":"Ann"}`, `{"theme":"light","owner":"Ann"}`)
	}, `got "light"`},
	"what was there before proves nothing": {func(s *story, _ variant) string {
		s.call("GET /notes", "", 200, `[{"id":7001,"title":"Blue heron"}]`)
		s.step(model.Types, "Blue heron").step(model.Acts).call("PUT /notes/7001", `{"title":"Blue heron"}`, 204, "")
		return `[{"id":7001,"title":"Blue heron"}]`
	}, ""},
}

func (w witnessed) play(v variant) (*story, Asker) {
	s := newStory()
	after := w.tell(s, v)
	return s, func(Reread) *model.Exchange {
		return &model.Exchange{Status: 200, ResponseType: s.Exchanges[0].ResponseType, Response: []byte(after)}
	}
}

func TestReadingBackChecksTheDifference(t *testing.T) {
	for name, w := range witnesses {
		recording, ask := w.play(variant{id: 5101})
		expected := recording.infer()
		added, unproved, _ := recording.match(expected).InferReadBack(ask, &Names{Next: 100})
		if expected.Assertions = append(expected.Assertions, added...); (len(unproved) > 0) != (w.says == "") || len(added)+len(unproved) != 1 {
			t.Errorf("%s: %v is not proved\n%s", name, unproved, descriptions(expected))
		}
		good, ask := w.play(variant{id: 5102})
		findings, proved := good.match(expected).ReadBack(ask)
		if left := good.match(expected).Unproved(proved); len(findings) > 0 || len(left) != len(unproved) {
			t.Errorf("%s: %v, and %v is not proved", name, findings, left)
		}
		lost, ask := w.play(variant{5103, true})
		if findings, _ := lost.match(expected).ReadBack(ask); !strings.Contains(fmt.Sprint(findings), w.says) {
			t.Errorf("%s: a lost write gives %v\n%s", name, findings, descriptions(expected))
		}
	}
}

func TestTheFlowsOwnReadsAreWitnesses(t *testing.T) {
	for name, w := range witnesses {
		run := func(v variant) *story {
			s, ask := w.play(v)
			again := s.step(model.Acts).call("GET /notes", "", 200, ask(Reread{}).ResponseText())
			again.Kind, again.ResponseType = s.Exchanges[0].Kind, s.Exchanges[0].ResponseType
			return s
		}
		expected := run(variant{id: 5101}).infer()
		good := run(variant{id: 5102})
		if len(good.check(expected)) > 0 || (len(good.match(expected).Unproved(nil)) > 0) != (w.says == "") {
			t.Errorf("%s: %v\n%s", name, good.check(expected), descriptions(expected))
		}
		lost := run(variant{5103, true})
		findings := lost.check(expected)
		if !strings.Contains(fmt.Sprint(findings), w.says) || new(Ledger).Revise(expected, &lost.Flow, nil, findings, &Names{}) != nil {
			t.Errorf("%s: a lost write gives %v, or can be accepted", name, findings)
		}
	}
}

func TestAReadThatHasMovedIsLookedForOrElseProvesNothing(t *testing.T) {
	w := witnesses["a record is added"]
	recording, ask := w.play(variant{id: 5101})
	expected := recording.infer()
	added, _, _ := recording.match(expected).InferReadBack(ask, &Names{Next: 100})
	expected.Assertions = append(expected.Assertions, added...)
	for path, isFound := range map[string]bool{"/v2/notes": true, "/memos": false} {
		lost, ask := w.play(variant{5102, true})
		lost.Exchanges[0].URL = lost.Origins[0].URL + path
		findings, proved := lost.match(expected).ReadBack(ask)
		if (len(findings) > 0) != isFound || len(lost.match(expected).Unproved(proved)) != 1 {
			t.Errorf("%s: %v", path, findings)
		}
	}
}

func TestADeletedRecordsOwnPageIsGone(t *testing.T) {
	run := func(v variant) (*story, Asker) {
		s := newStory()
		title := s.own("Leak", v)
		s.step(model.Acts).post("/tickets", "title="+title, v.fill("/tickets/$ID"), "<h1>"+title+"</h1>")
		s.step(model.Acts).post(v.fill("/tickets/$ID/drop"), "", "/done", "<p>Done</p>")
		return s, func(r Reread) *model.Exchange {
			isGone := strings.Contains(r.Address, "/tickets/") && !v.broken
			return &model.Exchange{Status: map[bool]int{true: 404, false: 200}[isGone], ResponseType: "text/html", Response: []byte("<h1>" + title + "</h1>")}
		}
	}
	recording, ask := run(variant{id: 5101})
	expected := recording.infer()
	added, _, _ := recording.match(expected).InferReadBack(ask, &Names{Next: 100})
	expected.Assertions = append(expected.Assertions, added...)
	for _, broken := range []bool{false, true} {
		s, ask := run(variant{5102, broken})
		if findings, _ := s.match(expected).ReadBack(ask); strings.Contains(fmt.Sprint(findings), "to be gone") != broken {
			t.Errorf("%v\n%s", findings, descriptions(expected))
		}
	}
}

func TestAStateThatSpillsOverFailsALearnedRun(t *testing.T) {
	run := func(says string, sole bool, states ...any) *story {
		const list = `[{"id":7001,"state":%q},{"id":7002,"state":%q},{"id":7003,"state":%q}]`
		s := newStory()
		s.Sole = sole
		s.call("GET /notes", "", 200, fmt.Sprintf(list, "Pending", "Pending", "Pending"))
		s.chooses(model.Choice{Says: says}).call("POST /notes/7001", `{}`, 200, `{"ok":true}`)
		s.call("GET /notes?again", "", 200, fmt.Sprintf(list, states...))
		return s
	}
	const old, is = "Pending", "Approved"
	for name, c := range map[string]struct {
		recorded, later *story
		fails           bool
	}{
		"all follow":            {run("Approve", false, is, old, old), run("Approve", true, is, is, is), true},
		"it is lost":            {run("Approve", false, is, old, old), run("Approve", false, old, old, old), true},
		"a colleague takes one": {run("Approve", false, is, old, old), run("Approve", true, is, is, old), false},
		"other runs write":      {run("Approve", false, is, old, old), run("Approve", false, is, is, is), false},
		"it was meant for all":  {run("Approve", false, is, is, is), run("Approve", true, is, is, is), false},
		"a job ends by itself":  {run("Pin", false, is, old, old), run("Pin", true, old, old, old), false},
	} {
		if findings := c.later.check(c.recorded.infer()); (findings != nil) != c.fails {
			t.Errorf("%s: %v\n%s", name, findings, descriptions(c.recorded.infer()))
		}
	}
}

func TestAWordThatWasTypedLaterProvesNoEarlierWrite(t *testing.T) {
	s := newStory()
	s.call("GET /notes/7001", "", 200, `{"id":7001,"keyword":"old"}`)
	s.step(model.Acts).call("POST /notes/7001/lock", "", 204, "")
	s.step(model.Types, "Blue heron").step(model.Acts).call("PUT /notes/7001", `{"title":"Blue heron"}`, 204, "")
	s.call("GET /notes/7001", "", 200, `{"id":7001,"keyword":"heron","title":"Blue heron"}`)
	if unproved := s.match(s.infer()).Unproved(nil); len(unproved) != 1 || unproved[0].Operation.Method != "POST" {
		t.Error(descriptions(s.infer()))
	}
}

func TestOnlyItsDeleteIsProvedByARecordsAbsence(t *testing.T) {
	s := newStory()
	s.call("GET /notes", "", 200, `[{"id":7001},{"id":7002}]`)
	s.step(model.Acts).call("POST /notes/7001/pin", "", 204, "")
	s.step(model.Acts).call("DELETE /notes/7001", "", 204, "")
	s.call("GET /notes", "", 200, `[{"id":7002}]`)
	if unproved := s.match(s.infer()).Unproved(nil); len(unproved) != 1 || unproved[0].Operation.Method != "POST" {
		t.Error(descriptions(s.infer()))
	}
}

func TestTheNameThatSignedInProvesNoWrite(t *testing.T) {
	s := newStory().step(model.Types, "margarethe").step(model.Types, "hunter22")
	s.Steps[2].Secret = true
	s.step(model.Acts).call("POST /login", `{"user":"margarethe","password":"hunter22"}`, 204, "")
	s.call("GET /notes/7001", "", 200, `{"id":7001}`)
	s.step(model.Acts).call("PUT /notes/7001", `{"by":"margarethe"}`, 204, "")
	s.call("GET /notes/7001", "", 200, `{"id":7001,"seenBy":"margarethe"}`)
	if unproved := s.match(s.infer()).Unproved(nil); len(unproved) != 1 {
		t.Error(descriptions(s.infer()))
	}
}

func TestATypedValueThatTheWitnessLeavesOutIsListed(t *testing.T) {
	for shown, want := range map[string]string{"": "[whether a1 stored what s3 entered, which no read shows]", "Seen at dawn": "[]"} {
		s := newStory()
		title := s.own("Heron", variant{id: 5101})
		s.step(model.Types, "Seen at dawn").step(model.Acts).call("POST /notes", object{"title": title, "body": "Seen at dawn"}, 204, "")
		s.call("GET /notes", "", 200, []object{{"title": title, "body": shown}})
		if got := fmt.Sprint(s.match(s.infer()).Unshown()); got != want {
			t.Errorf("with the body %q: %s", shown, got)
		}
	}
}

func TestAnotherRecordsPageAtTheSamePathShowsNothingAsGone(t *testing.T) {
	s := newStory()
	s.page("/wiki?id=start", rows(`<tr><td>Welcome</td><td>Open</td></tr>`))
	s.step(model.Acts).step(model.Loads).page("/wiki?id=heron", rows(`<tr><td><a href="/wiki?id=page700">Heron</a></td><td>Open</td></tr>`))
	s.step(model.Acts).call("POST /unlock", `{"id":"page700"}`, 200, `{"ok":true}`)
	ask := func(r Reread) *model.Exchange {
		page := s.Exchanges[map[bool]int{true: 1}[strings.HasSuffix(r.Address, "heron")]]
		return &model.Exchange{Status: 200, ResponseType: page.ResponseType, Response: page.Response}
	}
	s.step(model.Loads).page("/wiki?id=start", s.Exchanges[0].ResponseText())
	s.Exchanges[0].URL += "er" // so the start page has no earlier answer of its own
	expected := s.infer()
	added, _, _ := s.match(expected).InferReadBack(ask, &Names{Next: 100})
	if expected.Assertions = append(expected.Assertions, added...); strings.Contains(descriptions(expected), "deleted") {
		t.Error(descriptions(expected))
	}
}
