package oracle

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"edgepilot/oracle/model"
)

// tabs is a document that is saved whole.
func tabs(labels ...string) string {
	return `{"tabs":[{"label":"` + strings.Join(labels, `"},{"label":"`) + `"}]}`
}

func TestTypedItemsFollowAListThatHasGrown(t *testing.T) {
	run := func(v variant, order string) *story {
		s := newStory()
		names := strings.NewReplacer("A", s.own("Heron", v), "B", s.own("Wren", v))
		s.step(model.Acts).call("POST /tabs", names.Replace(tabs(strings.Fields(order)...)), 200, `{"ok":true}`)
		return s
	}
	expected := run(variant{id: 5101}, "first A B").infer()
	for order, isRight := range map[string]bool{
		"first A B": true, "first old A B": true, "first A old B": true, "A B": true,
		"first B A": false, "first old B A": false, "first old A": false, "first A A B": false,
	} {
		if findings := run(variant{id: 5102}, order).check(expected); (findings == nil) != isRight {
			t.Errorf("%s: %v", order, findings)
		}
	}
}

func TestARecordThatAListLeavesOutIsGone(t *testing.T) {
	run := func(v variant) (*story, Asker) {
		s := newStory()
		s.call("GET /tabs", "", 200, tabs("First tab"))
		kept, dropped := s.own("Heron", v), s.own("Wren", v)
		both, one := tabs("First tab", kept, dropped), tabs("First tab", kept)
		s.step(model.Acts).call("POST /tabs", both, 200, `{"ok":true}`)
		s.step(model.Acts).call("POST /tabs", one, 200, `{"ok":true}`)
		return s, func(Reread) *model.Exchange {
			return &model.Exchange{Status: 200, ResponseType: "application/json", Response: []byte(v.or(one, both))}
		}
	}
	recording, ask := run(variant{id: 5101})
	expected := recording.infer()
	added, unproved, _ := recording.match(expected).InferReadBack(ask, &Names{Next: 100})
	expected.Assertions = append(expected.Assertions, added...)
	for _, broken := range []bool{false, true} {
		s, ask := run(variant{5102, broken})
		if findings, _ := s.match(expected).ReadBack(ask); strings.Contains(fmt.Sprint(findings), "to be gone") != broken || len(unproved) > 0 {
			t.Errorf("%v\n%s", findings, descriptions(expected))
		}
	}
}

func TestAnEditorsLateChangeIsTheFlowsOwn(t *testing.T) {
	run := func(late string) *story {
		s := newStory()
		s.step(model.Types, "Draft heron").sends("/live", `{"type":"edit","change":"+11$Draft heron"}`)
		if s.step(model.Types, "Final heron"); late != "" {
			s.sends("/live", late).At = time.Unix(2, 0)
		}
		return s
	}
	const change = `{"type":"edit","change":"-5+5$Final"}`
	for late, isOwed := range map[string]bool{change: true, `{"type":"edit","change":""}`: false, `{"type":"edit","idle":"yes"}`: false} {
		expected := run(late).infer()
		if same, never := run(late).check(expected), run("").check(expected); isOwed && same != nil || (never != nil) != isOwed {
			t.Errorf("%s: %v; %v\n%s", late, same, never, descriptions(expected))
		}
	}
}

func TestANameThatAPageRepeatsLeavesRoomForTheDeletedRecord(t *testing.T) {
	run := func(v variant) *story {
		s, menu := newStory(), ""
		for letter := 'a'; letter <= 'z'; letter++ {
			menu += fmt.Sprintf(`<input name="to_%c" value="/keeper/%c">`, letter, letter)
		}
		s.step(model.Types, "keeper")
		row := "<tr><td>" + s.own("Heron", v) + "</td></tr>"
		s.step(model.Acts).post("/notes/add", "by=keeper&title="+s.Steps[2].Typed[0], "/notes", menu+rows(row))
		s.step(model.Acts).post("/notes/drop", "by=keeper", "/notes", menu+rows(v.or("", row)))
		return s
	}
	expected := run(variant{id: 5101}).infer()
	if good, lost := run(variant{id: 5102}).check(expected), run(variant{5103, true}).check(expected); good != nil || lost == nil {
		t.Errorf("%v; %v\n%s", good, lost, descriptions(expected))
	}
}

func TestALateSyncOfADeleteIsTheFlowsOwn(t *testing.T) {
	run := func(synced bool) *story {
		s := newStory()
		sync := func(body string) {
			e := s.call("POST /sync", "\x12\x08\x00\x01"+body, 200, "\x12\x00\x01")
			e.RequestType, e.Timer, e.At = "application/octet-stream", model.Timeout, time.Unix(2, 0)
		}
		s.step(model.Types, "Blue heron").step(model.Acts)
		sync("notes\x00S:Blue heron")
		if s.step(model.Acts); synced {
			sync("tombstone\x00N:1")
		}
		return s
	}
	if expected := run(true).infer(); len(run(true).check(expected)) > 0 || len(run(false).check(expected)) == 0 {
		t.Error(descriptions(expected))
	}
}
