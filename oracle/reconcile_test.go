package oracle

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"edgepilot/oracle/model"
)

// learn is a learning run. It gives the findings that fail it, and what it makes of the expectations.
func (s *story) learn(expected model.Expectations) (model.Expectations, []model.Finding) {
	lessons := s.check(expected)
	failures := slices.DeleteFunc(slices.Clone(lessons), func(f model.Finding) bool { return f.Lesson })
	learned, _ := s.match(expected).Learn(lessons, nil)
	return learned, failures
}

func TestLearningStrikesOutTheSourcesThatWereChance(t *testing.T) {
	run := func(made, sent int) *story {
		s := newStory()
		s.call("GET /setup", "", 200, `{"stores":[{"id":1}]}`)
		s.step(model.Acts).call("POST /products", `{}`, 201, object{"id": made, "owner": object{"id": 1}})
		s.step(model.Acts).call("POST /stock", object{"item": sent, "place": 1}, 200, `{}`)
		return s
	}
	learned, failures := run(2, 2).learn(run(1, 1).infer())
	if own, old := run(3, 3).check(learned), run(3, 1).check(learned); len(failures)+len(own) != 0 || len(old) != 1 || !old[0].OtherRecord {
		t.Errorf("%v; its own gives %v, and the old one %v", failures, own, old)
	}
}

func TestLearningMendsAGuessAndNoFailure(t *testing.T) {
	for _, c := range []struct {
		sent, answer, read [2]string
		isLesson           bool
	}{
		{sent: [2]string{`{"wide":true}`, `{"wide":false}`}, isLesson: true},
		{answer: [2]string{`{"ok":true,"first":true}`, `{"ok":true,"first":false}`}, isLesson: true},
		{read: [2]string{`{"id":1,"name":"Corner"}`, `{"id":1}`}, isLesson: true},
		{sent: [2]string{`{"title":"Blue heron"}`, `{"title":"Blue"}`}},
		{answer: [2]string{`{"isSuccess":true,"id":7001}`, `{"isSuccess":false,"id":7002}`}},
		{answer: [2]string{`{"klappt":true}`, `{"klappt":false}`}},
		{answer: [2]string{`{"id":7001,"status":"paid"}`, `{"id":7002,"status":"open"}`}},
	} {
		run := func(i int) *story {
			s := newStory().step(model.Types, "Blue heron").step(model.Acts)
			s.call("POST /notes", c.sent[i], 200, c.answer[i])
			s.step(model.Acts).call("GET /shop", "", 200, c.read[i])
			s.shows("Corner")
			return s
		}
		guessed := run(0).infer()
		learned, failures := run(1).learn(guessed)
		if len(run(1).check(guessed)) == 0 || (len(failures) == 0) != c.isLesson || (c.isLesson && len(run(1).check(learned)) > 0) {
			t.Errorf("%v: the learning run fails with %v, and then %v", c, failures, run(1).check(learned))
		}
	}
}

func TestLearningLetsNoWriteReachAnotherRecord(t *testing.T) {
	run := func(id string) *story {
		s := newStory()
		s.call("GET /users", "", 200, `[{"id":40},{"id":41},{"id":42},{"id":43}]`)
		s.step(model.Acts).call("DELETE /users/"+id, "", 204, "")
		return s
	}
	if _, failures := run("42").learn(run("41").infer()); len(failures) != 1 {
		t.Error(failures)
	}
}

// accept applies what a failed run showed, and gives what that weakened.
func (s *story) accept(expected model.Expectations, held *model.Exchange, findings []model.Finding) (model.Expectations, string) {
	var weakened []string
	accepted := expected
	accepted.Assertions = slices.Clone(expected.Assertions)
	for _, revision := range new(Ledger).Revise(expected, &s.Flow, held, findings, &Names{Next: 100}) {
		switch at := accepted.AssertionIndex(revision.ID); {
		case revision.Now == nil:
			accepted.Assertions = Forget(accepted.Assertions, revision.ID)
		case at < 0:
			accepted.Assertions = append(accepted.Assertions, *revision.Now)
		default:
			accepted.Assertions[at] = *revision.Now
		}
		weakened = append(weakened, revision.Weakened...)
	}
	return accepted, strings.Join(weakened, "; ")
}

// shop adds to a cart and pays, as far as steps, with its texts changed.
func shop(steps int, changes ...string) *story {
	as := strings.NewReplacer(changes...).Replace
	s := newStory().step(model.Types, "0611223344").step(model.Acts)
	s.call(as("POST /api/cart"), as(`{"phone":"0611223344","gift":false}`), 200, as(`{"cartId":7001,"total":2850,"status":"open"}`))
	s.shows(as("Total 2850"))
	if steps > 1 {
		s.step(model.Acts).call(as("POST /api/cart/7001/pay"), `{}`, 200, `{"ok":true}`)
	}
	return s
}

func TestAcceptingMendsAllAtOnceAndSaysWhatItWeakens(t *testing.T) {
	measured, _ := shop(2).learn(shop(2).infer())
	for _, c := range []struct {
		changes  []string
		weakened string
	}{
		{[]string{"/api/cart", "/api/basket"}, ""},
		{[]string{`"phone"`, `"mobile"`, `"total"`, `"sum"`, "cartId", "basketId"}, ""},
		{[]string{`"phone":"0611223344"`, `"buyer":{"phone":"0611223344"}`}, ""},
		{[]string{`"gift":false`, `"gift":true`, `"open"`, `"held"`}, `request gift=false is now gift=true; status="open" is now status="held"`},
		{[]string{`"phone":"0611223344",`, ""}, "request phone=s2 is no longer checked"},
	} {
		failed := shop(1, c.changes...)
		accepted, weakened := failed.accept(measured, nil, failed.check(measured))
		if findings := shop(2, c.changes...).check(accepted); len(findings) > 0 || weakened != c.weakened || len(accepted.Assertions) != 2 {
			t.Errorf("%q: %v; it weakened %q\n%s", c.changes, findings, weakened, descriptions(accepted))
		}
		if len(shop(2, append(c.changes, "2850", "2950")...).check(accepted)) != 1 {
			t.Errorf("%q: the measured total is lost\n%s", c.changes, descriptions(accepted))
		}
	}
}

func TestAcceptingAddsDropsAndAdmitsCalls(t *testing.T) {
	expected := shop(2).infer()
	more := shop(2)
	more.call("DELETE /api/drafts/7", "", 204, "")
	if accepted, weakened := more.accept(expected, nil, more.check(expected)); len(more.check(accepted)) > 0 || weakened != "" {
		t.Errorf("a new write: %v, %q", more.check(accepted), weakened)
	}
	fewer := shop(1).step(model.Acts)
	if accepted, weakened := fewer.accept(expected, nil, fewer.check(expected)); len(accepted.Assertions) != 1 || !strings.Contains(weakened, "/pay") {
		t.Errorf("a write that has gone: %q", weakened)
	}
	broken := shop(1)
	broken.Exchanges[0].Status = 500
	if revisions := new(Ledger).Revise(expected, &broken.Flow, nil, broken.check(expected), &Names{}); len(revisions) > 0 {
		t.Errorf("a 500 is accepted: %+v", revisions[0].Now)
	}
	stopped := shop(1, "/api/cart", "/api/basket")
	held := stopped.Exchanges[0]
	stopped.Exchanges, held.EndSeq, held.Status, held.Response = nil, 0, 0, nil
	accepted, _ := stopped.accept(expected, held, []model.Finding{*new(Ledger).Guard(expected, &stopped.Flow, held, true).Finding})
	if findings := shop(2, "/api/cart", "/api/basket", `"open"`, `"void"`).strictly(accepted); len(findings) != 1 || findings[0].Path != "status" {
		t.Errorf("an aborted write that is admitted: %v", findings)
	}
}

func TestRelaxingAndRemovingLeaveTheRest(t *testing.T) {
	for field, changes := range map[string][]string{
		"request gift": {"false", "true"}, "status": {`"open"`, "5"}, "": {"false", "true", "open", "void"},
	} {
		expected := shop(1).infer()
		if !Relax(&expected.Assertions[0], field) || Relax(&expected.Assertions[0], "colour") || len(shop(1, changes...).strictly(expected)) > 0 {
			t.Errorf("%q: %v", field, shop(1, changes...).strictly(expected))
		}
		if isChecked := len(shop(1, `"phone":"06`, `"phone":"07`).check(expected)) > 0; isChecked != (field != "") {
			t.Errorf("%q: the phone is checked: %v", field, isChecked)
		}
	}
	left := Forget(shop(2).infer().Assertions, "a1")
	if len(left) != 1 || strings.Contains(left[0].Description, "a1") {
		t.Error(left)
	}
}

func TestARepairKeepsWhatWasMeasuredAndChecksWhatItTyped(t *testing.T) {
	measured, _ := shop(1).learn(shop(1).infer())
	repaired := func(total string) *story {
		s := newStory().step(model.Types, "0611223344").step(model.Watches).step(model.Types, "Ring twice").step(model.Acts)
		s.call("POST /api/cart", `{"phone":"0611223344","gift":false,"note":"Ring twice"}`, 200, `{"cartId":7001,"total":`+total+`,"status":"open"}`)
		s.shows("Total " + total)
		return s
	}
	grafted := repaired("2850").match(model.Expectations{}).Graft([]string{"s4", "s5"}, measured.Assertions, &Names{Next: 1})
	if findings := repaired("2950").check(grafted); len(findings) != 1 || findings[0].Assertion != "a1" || findings[0].Basis != model.Measured {
		t.Errorf("%v\n%s", findings, descriptions(grafted))
	}
	measured.Assertions[0].Deadline = "s5"
	if enriched := repaired("2850").match(measured).Enrich([]string{"s4"}); !strings.Contains(fmt.Sprint(enriched), "note=s4") {
		t.Error(enriched)
	}
	if a, found := Confirms(grafted.Assertions, "s4", nil, func(string) bool { return true }); !found || a.ID != "a1" {
		t.Error("the write does not confirm the step whose text it carries")
	}
}

func TestAnIDThatComesBackUnderAnotherNameIsNotPinned(t *testing.T) {
	run := func(id, answered int) *story {
		s := newStory().step(model.Types, "Blue heron").step(model.Acts)
		s.call("POST /notes", `{"title":"Blue heron"}`, 201, object{"id": id})
		s.step(model.Acts).call("POST /approve", object{"noteId": id}, 200, object{"approved": answered, "ok": true})
		s.shows("2 notes")
		return s
	}
	learned, _ := run(2, 2).match(run(2, 2).infer()).Learn(nil, nil)
	if findings := append(run(3, 3).check(learned), run(3, 2).check(learned)...); findings != nil || run(3, 7).check(learned) == nil {
		t.Errorf("%v\n%s", findings, descriptions(learned))
	}
}

func TestAcceptingANewReportLetsItComeAtAnyStepAndKeepsTheReads(t *testing.T) {
	run := func(extra any) *story {
		s := newStory().step(model.Acts)
		s.call("POST /cart", `{"productId":4101}`, 200, `{"count":1}`)
		if extra == nil {
			s.call("GET /cart", "", 200, `{"items":[{"id":4101}]}`)
			return s
		}
		s.step(model.Acts).call("POST /more", extra, 200, `{"ok":true}`)
		return s
	}
	expected := run(nil).infer()
	for body, tolerated := range map[string]bool{`{"label":"Cart","ts":1798700000000}`: true, `{"productId":4101}`: false} {
		s := run(body)
		findings := s.match(expected).Findings(Progress{Eager: expected.Assertions[0].Deadline})
		revisions := (&Ledger{}).Revise(expected, &s.Flow, nil, findings, &Names{Next: 9})
		if len(findings) != 2 || len(revisions) != 1 || revisions[0].Tolerated != tolerated || revisions[0].Now.Required == tolerated {
			t.Errorf("%s: %v give %+v", body, findings, revisions)
		}
	}
}
