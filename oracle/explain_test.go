package oracle

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"edgepilot/oracle/model"
)

// own types a name that is new in each run.
func (s *story) own(name string, v variant) string {
	s.Unique = fmt.Sprint("u", v.id, "kq")
	s.step(model.Types, name+" "+s.Unique).Steps[len(s.Steps)-1].Unique = true
	return name + " " + s.Unique
}

// page loads a document.
func (s *story) page(path, markup string) {
	e := s.call("GET "+path, "", 200, markup)
	e.Kind, e.ResponseType = model.Document, "text/html"
	s.Visits = append(s.Visits, model.Visit{Seq: s.tick(), URL: e.URL, Loaded: true})
}

// post submits a form, which leads to a page.
func (s *story) post(path, fields, landing, markup string) {
	e := s.call("POST "+path, fields, 200, markup)
	e.Kind, e.ResponseType, e.Redirects = model.Document, "text/html", []model.Redirect{{Status: 303, To: s.Origins[0].URL + landing}}
	form(e)
	s.Visits = append(s.Visits, model.Visit{Seq: s.tick(), URL: s.Origins[0].URL + landing, Loaded: true})
}

func (s *story) chooses(element model.Choice) *story {
	s.step(model.Acts).Steps[len(s.Steps)-1].Element = element
	return s
}

// Each story is recorded on a fresh database, where its record is number 1, and then run on a used one.
func TestValuesAreExplainedOnAUsedDatabase(t *testing.T) {
	for name, c := range map[string]struct {
		tell    func(s *story, v variant)
		finding string
	}{
		"a ticket and its priority have one number": {func(s *story, v variant) {
			s.page("/new", `<select name="priority_id"><option value="1" selected>High</option></select>`)
			title := s.own("Leak", v)
			s.step(model.Acts).post("/tickets", "priority_id=1&title="+title, v.fill("/tickets/$ID"), "<h1>"+title+"</h1>")
			s.step(model.Acts).post(v.or("/tickets/$ID", "/tickets/1"), "priority_id=1&state=done", v.fill("/tickets/$ID"), "<p>Done</p>")
		}, "path segment 2"},
		"a hidden field holds the row as a piece of SQL": {func(s *story, v variant) {
			title := s.own("Mug", v)
			s.step(model.Acts).post("/insert", "title="+title, "/list",
				v.fill(`<table><tr><td>`+title+`</td><td><input type="hidden" name="where" value="goods.id = $ID"></td></tr></table>`))
			s.step(model.Acts).post("/update", v.or("where=goods.id+%3D+$ID", "where=goods.id+%3D+1"), "/done", "<p>Done</p>")
		}, "request where"},
		"each row's field has the row's number in its name": {func(s *story, v variant) {
			title, table := s.own("Mug", v), ""
			for row := range v.id {
				name := map[bool]string{true: title, false: "Old"}[row == v.id-1]
				table += fmt.Sprintf(`<tr><td>%s</td><td><input type="checkbox" name="rows[%d]" value="id = %d"></td></tr>`, name, row, 7001+row)
			}
			s.step(model.Acts).post("/insert", "title="+title, "/list", "<table><tr><th>Name</th><th></th></tr>"+table+"</table>")
			s.step(model.Acts).post("/update", v.or("where=id+%3D+700$ID", "where=id+%3D+7001"), "/done", "<p>Done</p>")
		}, "request where"},
		"an inline script has the id": {func(s *story, v variant) {
			title := s.own("Mug", v)
			fragment(s.step(model.Acts).call("POST /save", object{"title": title}, 200, v.fill(`<script>list.add("700$ID", {name: '`+title+`'});</script>`)))
			s.step(model.Acts).call("POST /drop", v.or(`{"cid":"700$ID"}`, `{"cid":"7001"}`), 200, `{}`)
		}, "request cid"},
		"the answer is the bare id": {func(s *story, v variant) {
			s.step(model.Acts).call("POST /boards", `{}`, 200, v.fill(`$ID`))
			s.step(model.Acts).call(v.or("PUT /boards/$ID", "PUT /boards/1"), `{}`, 200, `{}`)
		}, "path segment 2"},
		"only a longer list tells the new id": {func(s *story, v variant) {
			s.call("GET /carts", "", 200, `[{"id":900}]`)
			s.step(model.Acts).call("POST /carts", `{}`, 200, `{"ok":true}`)
			s.call("GET /carts", "", 200, v.fill(`[{"id":900},{"id":$ID}]`))
			s.step(model.Acts).call(v.or("DELETE /carts/$ID", "DELETE /carts/900"), "", 204, "")
		}, "the record that a2 made"},
		"typed JSON is sent as its values": {func(s *story, v variant) {
			s.Unique = fmt.Sprint("u", v.id, "kq")
			s.step(model.Types, `{"name": "Lamp `+s.Unique+`", "qty": 3}`)
			s.step(model.Acts).call("POST /docs", `{"doc":{"name":"Lamp `+s.Unique+v.or(`","qty":3}}`, `","qty":30}}`), 200, `{}`)
		}, "doc.qty"},
		"an amount is typed with a comma": {func(s *story, v variant) {
			s.step(model.Types, v.fill("4$ID,75")).step(model.Acts).call("POST /fees", v.or(`{"fee":4$ID.75}`, `{"fee":4$ID}`), 200, `{}`)
		}, "entered by s2"},
		"a date is typed in German": {func(s *story, v variant) {
			s.step(model.Types, v.fill("$ID. März 2031")).step(model.Acts).call("POST /visits", v.or(`{"on":"2031-03-0$ID"}`, `{"on":"2031-0$ID-03"}`), 200, `{}`)
		}, "entered by s2"},
		"a day is picked in a calendar": {func(s *story, v variant) {
			s.chooses(model.Choice{Says: "10"}).call("POST /visits", v.or(`{"date":"2031-06-10"}`, `{"date":"2031-06-09"}`), 200, `{}`)
		}, "request date"},
		"the page shows the amount": {func(s *story, v variant) {
			s.shows(v.fill("Two mugs, $2$ID.00"))
			s.step(model.Acts).call("POST /orders", v.or(`{"amount":2$ID00}`, `{"amount":7}`), 200, `{}`)
		}, "request amount"},
		"a list that is sent back whole has grown": {func(s *story, v variant) {
			title := s.own("Shelf", v)
			rows := strings.Repeat(`{"name":"Old","open":false},`, v.id) + `{"name":"` + title + v.or(`","open":true}`, `","open":false}`)
			s.step(model.Acts).call("PUT /config", `{"shelves":[`+rows+`]}`, 200, `{}`)
		}, "open: expected true"},
		"a value stands under a key that is made up": {func(s *story, v variant) {
			s.step(model.Types, "Blue heron").step(model.Acts).call("PUT /grid", v.or(`{"row90$ID":"Blue heron"}`, `{"row90$ID":"Blue"}`), 200, `{}`)
		}, "entered by s2"},
		"the markup that gave the id has changed": {func(s *story, v variant) {
			title, key := s.own("Mug", v), map[bool]string{true: "data-mug", false: "data-item"}[v.id == 1]
			fragment(s.call("GET /mugs", "", 200, `<li `+key+`="7001">Old</li>`))
			fragment(s.step(model.Acts).call("POST /mugs", object{"title": title}, 200, v.fill(`<li `+key+`="7001">Old</li><li `+key+`="800$ID">`+title+`</li>`)))
			s.step(model.Acts).call(v.or("DELETE /mugs/800$ID", "DELETE /mugs/7001"), "", 204, "")
		}, "path segment 2"},
		"a board and its owner have one number": {func(s *story, v variant) {
			title := s.own("Sales", v)
			s.step(model.Acts).call("POST /boards", object{"title": title}, 201, v.fill(`{"id":$ID}`))
			s.step(model.Acts).call(v.fill("GET /boards/$ID"), "", 200,
				v.fill(`{"result":{"changed_by":{"id":1},"id":$ID,"title":"`+v.or(title, "Untitled")+`"}}`))
		}, `got "Untitled"`},
		"a list and its count race": {func(s *story, v variant) {
			title := s.own("Mug", v)
			s.step(model.Acts).call("POST /goods", object{"title": title}, 200, `{"ok":true}`)
			reads := [][2]string{{"count=1", `{"count":1}`}, {"page=1", `{"results":[{"title":"` + v.or(title, "Old") + `"}]}`}}
			for i := range reads {
				read := reads[(i+v.id)%2]
				s.call("GET /goods?"+read[0], "", 200, read[1])
			}
		}, "no such record"},
		"a feed has told of the record, and gone on": {func(s *story, v variant) {
			s.call("GET /news?after=0", "", 200, `{"news":[]}`).Timer = model.Timeout
			title := s.own("Mug", v)
			s.step(model.Acts).call("POST /goods", object{"title": title}, 200, v.or(`{"ok":true}`, `{"ok":false}`))
			s.call("GET /news?after=1", "", 200, `{"news":[{"title":"`+title+`"}]}`).Timer = model.Timeout
			if v.id > 1 {
				s.call("GET /news?after=2", "", 200, `{"news":[]}`).Timer = model.Timeout
			}
		}, "ok"},
		"it runs out between a write and the read that shows it": {func(s *story, v variant) {
			s.step(model.Acts).call("POST /toasts", `{"text":"Welcome"}`, 200, v.fill(`{"id":800$ID}`))
			title := s.own("Mug", v)
			s.step(model.Acts).call("POST /goods", object{"title": title}, 200, `{"ok":true}`)
			read := func() { s.call("GET /goods", "", 200, `[{"title":"`+v.or(title, "Old")+`"}]`) }
			if v.id == 1 {
				read()
			}
			e := s.call(v.fill("PATCH /toasts/800$ID"), `{"dismissed":true}`, 200, `{}`)
			e.Timer = model.Idle
			if v.id > 1 {
				read()
			}
		}, "no such record"},
		"a lock that an earlier write took has gone a moment sooner": {func(s *story, v variant) {
			const lock = `,"lock":{"_id":"tab7001"}`
			s.step(model.Acts).call("POST /docs", `{}`, 200, v.fill(`{"_id":"doc800$ID"}`))
			s.step(model.Acts).call(v.fill("POST /docs/doc800$ID/lock"), `{"tab":"tab7001"}`, 200, v.fill(`{"_id":"doc800$ID"`+v.or(lock, "")+`}`))
			s.step(model.Acts).call(v.fill("POST /docs/doc800$ID/leave"), "", 200,
				v.fill(`{"_id":"doc800$ID"`+map[bool]string{true: lock}[v.id == 1]+`}`))
		}, "lock._id"},
		"nor does the lock name the record": {func(s *story, v variant) {
			s.step(model.Acts).call("POST /docs", `{}`, 200, v.fill(`{"_id":"doc800$ID","lock":{"_id":"tab900$ID"}}`))
			title := s.own("Mug", v)
			s.step(model.Acts).call(v.fill("PUT /docs/doc800$ID"), v.fill(`{"title":"`+title+`","tabId":"tab900$ID"}`), 204, "")
			lock := map[bool]string{true: `,"lock":{"_id":"tab9001"}`}[v.id == 1]
			s.call("GET /latest", "", 200, v.fill(`{"_id":"doc800$ID","title":"`+v.or(title, "Old")+`"`+lock+`}`))
		}, `got "Old"`},
		"a long poll has no news yet": {func(s *story, v variant) {
			s.step(model.Acts).call("POST /goods", `{"kind":"mug"}`, 200, v.or(`{"ok":true}`, `{"ok":false}`))
			poll := s.call("GET /news", "", 200, `{"news":[]}`)
			if poll.Timer = model.Timeout; v.id > 1 {
				poll.EndSeq, poll.Status, poll.Response = 0, 0, nil
			}
		}, "ok"},
		"a toast's timer dismisses it sooner, and those of earlier runs too": {func(s *story, v variant) {
			dismiss := func(id string) {
				e := s.call("PATCH /toasts/"+id, `{"dismissed":true}`, 200, `{}`)
				e.Timer = model.Idle
			}
			if v.id > 1 {
				dismiss("7001")
			}
			s.step(model.Acts).call("POST /toasts", `{"text":"Saved"}`, 200, v.fill(`{"id":800$ID}`))
			if v.id == 1 {
				s.step(model.Acts).step(model.Acts).Steps[3].At = time.Unix(5, 0)
			}
			dismiss(v.or("800$ID", "7002"))
			s.Exchanges[len(s.Exchanges)-1].At = time.Unix(5, 0)
			for len(s.Steps) < 4 {
				s.step(model.Acts)
			}
		}, "expected the call"},
		"a small number is new in a list by chance": {func(s *story, v variant) {
			s.call("GET /toasts", "", 200, `[{"dismiss":3}]`)
			s.step(model.Acts).call("POST /goods", `{"kind":"mug"}`, 200, v.or(`{"ok":true}`, `{"ok":false}`))
			s.call("GET /toasts", "", 200, map[bool]string{true: `[{"dismiss":3},{"dismiss":5}]`, false: `[{"dismiss":3},{"dismiss":8}]`}[v.id == 1])
			s.step(model.Acts).call("POST /toasts", `{"dismiss":5}`, 200, `{}`)
		}, "ok"},
		"a link deletes a record, and leads back to the list": {func(s *story, v variant) {
			title := s.own("Mug", v)
			old := `<tr><td><a href="/open?post=700">Old</a></td><td>Draft</td></tr>`
			own := v.fill(`<tr><td><a href="/open?post=$ID">` + title + `</a></td><td>Draft</td></tr>`)
			s.step(model.Acts).post("/new", "title="+title, "/list", rows(old+own))
			s.chooses(model.Choice{Says: "Bin", Row: []string{title}})
			s.post(v.fill("/bin?post=$ID"), "", "/list?binned=1", rows(old+map[bool]string{true: own}[v.broken]))
			s.Exchanges[len(s.Exchanges)-1].Method = "GET"
		}, "to be gone"},
		"SvelteKit's table is the record that it stands for": {func(s *story, v variant) {
			s.step(model.Types, "Blue heron").step(model.Acts).call("POST /notes", `{"title":"Blue heron"}`, 200,
				v.or(`{"type":"success","status":200,"data":"[{\"id\":1,\"title\":2},$ID,\"Blue heron\"]"}`,
					`{"type":"success","status":200,"data":"[{\"id\":1,\"title\":2},$ID,\"Blue\"]"}`))
		}, "title"},
		"so is React Router's": {func(s *story, v variant) {
			s.step(model.Types, "Blue heron").step(model.Acts).call("POST /notes.data", `{"title":"Blue heron"}`, 200,
				v.or(`[{"_1":2},"data",{"_3":4,"_5":6},"id",$ID,"title","Blue heron"]`, `[{"_1":2},"data",{"_3":4,"_5":6},"id",$ID,"title","Blue"]`)+"\n",
			).ResponseType = "text/x-script"
		}, "data.title"},
	} {
		run := func(v variant) *story {
			s := newStory()
			c.tell(s, v)
			return s
		}
		expected := run(variant{id: 1}).infer()
		if findings := run(variant{id: 4}).check(expected); len(findings) > 0 {
			t.Errorf("%s: false alarm: %v\n%s", name, findings, descriptions(expected))
		}
		if findings := fmt.Sprint(run(variant{5, true}).check(expected)); !strings.Contains(findings, c.finding) {
			t.Errorf("%s: findings %s lack %q\n%s", name, findings, c.finding, descriptions(expected))
		}
	}
}

func TestARoleComesFromBehaviour(t *testing.T) {
	for name, c := range map[string]struct {
		tell    func(s *story, v variant)
		finding string // of the broken run
	}{
		"a list is read by POST, once for each row": {func(s *story, v variant) {
			draw := func(rows int) {
				s.call("POST /pools/filter", `{"limit":50}`, map[bool]int{false: 200, true: 500}[v.broken], `[{"id":1}]`)
				for row := range rows {
					s.call(fmt.Sprintf("POST /pools/p%d00/count", row), `{}`, 200, `{"count":0}`)
				}
			}
			draw(v.id - 1)
			s.step(model.Acts).call("POST /pools", `{}`, 201, `{}`)
			draw(v.id)
		}, "POST /pools/filter: expected status 200"},
		"a count is read by POST after the write": {func(s *story, v variant) {
			if s.step(model.Acts).call("POST /pools", `{}`, 201, `{"id":7001}`); v.id != 4 {
				s.call("POST /pools/count", `{}`, map[bool]int{false: 200, true: 500}[v.broken], v.fill(`$ID`))
			}
		}, "POST /pools/count: expected status 200"},
		"a page drops its draft as the form leaves, if it gets the time": {func(s *story, v variant) {
			s.page("/edit?id=page700", "<p>Edit</p>")
			s.step(model.Types, "Blue heron").step(model.Acts)
			if v.id != 4 {
				drop := s.call("POST /drafts", `{"drop":"page700"}`, 0, "")
				drop.EndSeq, drop.Response = 0, nil
			}
			s.post("/save", v.or("text=Blue+heron", "text=Blue"), "/done", "<p>Done</p>")
		}, "entered by s2"},
		"an autosave came only because the agent paused, and the submit sent the rest": {func(s *story, v variant) {
			s.step(model.Types, "Blue heron").step(model.Acts)
			rest := `,"title":"Blue heron"`
			if v.id != 4 {
				draft := s.call("POST /api?route=/posts/700/autosaves", `{"title":"Blue heron"}`, 200, `{}`)
				draft.At, rest = time.Unix(60, 0), ""
			}
			s.step(model.Acts).call("POST /api?route=/posts/700", `{"live":`+v.or("true", "false")+rest+`}`, 200, `{}`)
		}, "live"},
		"a preview is cut off by the submit": {func(s *story, v variant) {
			preview := s.step(model.Types, "Blue heron").call("POST /preview", `{"body":"Blue heron"}`, map[bool]int{false: 200, true: 500}[v.broken], `{}`)
			if v.id == 4 {
				preview.Status, preview.Cancelled, preview.Failure = 0, true, "net::ERR_ABORTED"
			}
			s.step(model.Acts).call("POST /reply", `{"body":"Blue heron"}`, 200, `{}`)
		}, "POST /preview: expected status 200"},
		"an idempotency key is no telemetry": {func(s *story, v variant) {
			s.step(model.Acts).call("POST /checkout", v.fill(`{"key":"5fd13fb2-8c7a-47d9-b0fc-e9225888000$ID"}`), map[bool]int{false: 200, true: 500}[v.broken], `{}`)
		}, "POST /checkout: expected status 200"},
		"an autosave goes by an interval": {func(s *story, v variant) {
			s.step(model.Types, "Blue heron").call("PUT /docs/7", `{"body":"Blue heron"}`, map[bool]int{false: 200, true: 500}[v.broken], `{}`).Timer = model.Interval
		}, "expected status 200"},
		"a beacon has what was typed": {func(s *story, v variant) {
			s.step(model.Types, "Blue heron").step(model.Acts).call("POST /feedback", v.or(`{"text":"Blue heron"}`, `{"text":""}`), 204, "").Kind = model.Beacon
		}, "POST /feedback"},
		"a sibling route's name is no id": {func(s *story, v variant) {
			s.step(model.Acts).call("POST /runs/7001", `{}`, 200, `{}`)
			if s.call("POST /runs/search", `{"q":1}`, 200, `[]`); v.broken {
				s.call("POST /runs/7002", `{}`, 200, `{}`)
			}
		}, "it once more"},
	} {
		run := func(v variant) *story {
			s := newStory()
			c.tell(s, v)
			return s
		}
		expected := run(variant{id: 1}).infer()
		if findings := run(variant{id: 4}).check(expected); len(findings) > 0 {
			t.Errorf("%s: false alarm: %v\n%s", name, findings, descriptions(expected))
		}
		if findings := fmt.Sprint(run(variant{5, true}).check(expected)); !strings.Contains(findings, c.finding) {
			t.Errorf("%s: findings %s lack %q\n%s", name, findings, c.finding, descriptions(expected))
		}
	}
}

func TestNoNameLetsAValuePastTheGuard(t *testing.T) {
	for recorded, held := range map[string]string{
		`{"clientId":4101}`: `{"clientId":4102}`, `{"brand":"Birch"}`: `{"brand":"Alder"}`,
		`{"needsReview":true}`: `{"needsReview":false}`, `{"version":3}`: `{"version":4}`,
	} {
		run := func(body string) *story {
			s := newStory()
			s.page("/", "<script>post('/approve', "+body+");</script>")
			s.step(model.Acts).call("POST /approve", body, 200, `{}`)
			return s
		}
		if expected := run(recorded).infer(); len(run(recorded).inDoubt(expected)) != 0 || len(run(held).inDoubt(expected)) != 1 {
			t.Errorf("%s passes for %s", held, recorded)
		}
	}
}

func TestAnotherMemberOfAGroupMayTravelAsAnyID(t *testing.T) {
	run := func(says, body string) *story {
		s := newStory().chooses(model.Choice{Says: says})
		if says != "9:00" {
			s.Steps[1].Instead = &model.Choice{Says: "9:00"}
		}
		s.step(model.Acts).call("POST /book", body, 200, `{}`)
		return s
	}
	for recorded, held := range map[string][2]string{
		`{"at":"9:00"}`:                 {`{"at":"9:30"}`, `{"at":"9:00"}`},
		`{"slotId":4101,"roomId":7001}`: {`{"slotId":4102,"roomId":7001}`, `{"slotId":4102,"roomId":7002}`},
	} {
		expected := run("9:00", recorded).infer()
		if right, wrong := run("9:30", held[0]).inDoubt(expected), run("9:30", held[1]).inDoubt(expected); len(right) != 0 || len(wrong) != 1 {
			t.Errorf("%s: the chosen one gives %v, and another %v", recorded, right, wrong)
		}
	}
}

func TestThePageMayMakeUpTheIdOfANewRecordAndOfNoOther(t *testing.T) {
	for _, c := range []struct {
		key, offered string
		isFree       bool
	}{{"id", "", true}, {"id", "qcs3c-47tfw", false}, {"deviceId", "", false}} {
		run := func(id string) *story {
			s := newStory()
			s.call("GET /folders", "", 200, object{"all": []string{c.offered}})
			s.step(model.Types, "Blue heron").step(model.Acts).call("PUT /folders", object{c.key: id, "label": "Blue heron"}, 200, `{}`)
			return s
		}
		if findings := run("moqmh-facpd").check(run("qcs3c-47tfw").infer()); (len(findings) == 0) != c.isFree {
			t.Errorf("%+v: %v", c, findings)
		}
	}
}

func TestWhatIsOnItsWayIsNotCountedOrPinned(t *testing.T) {
	run := func(state string, saves int) *story {
		s := newStory().step(model.Acts)
		s.call("POST /sessions", `{"kind":"console"}`, 201, object{"id": 7001, "state": state})
		for range saves {
			s.call("PUT /layouts/7", `{"open":"console"}`, 204, "").Timer = model.Timeout
		}
		return s
	}
	expected := run("starting", 2).infer()
	if good, failed := append(run("idle", 1).check(expected), run("idle", 2).check(run("idle", 1).infer())...), run("failed", 2).check(expected); len(good) > 0 || len(failed) == 0 {
		t.Errorf("a good run gives %v, and a failed one %v", good, failed)
	}
	if len(run("idle", 0).check(expected)) == 0 {
		t.Error("it need not be saved at all")
	}
}

func TestOneAddressThatBothReadsAndWrites(t *testing.T) {
	run := func(reply string) *story {
		s := newStory().step(model.Types, "Blue heron").step(model.Acts)
		s.call("POST /run", `{"data":["Blue heron"],"fn":0}`, 200, `{"data":[null]}`)
		s.call("POST /run", `{"data":[null],"fn":1}`, 200, `{"data":[{"text":"Blue heron"}]}`)
		s.call("POST /join", `{"fn":2}`, 200, `{"event_id":"d2f7f8fe97c54209bab5"}`)
		s.call("POST /run", `{"data":[],"fn":3}`, 200, `{"data":[{"busy":false}]}`)
		s.call("POST /run", object{"data": []string{"Blue heron", reply}, "fn": 4}, 200, `{"data":[null]}`)
		s.call("POST /run", `{"data":[],"fn":5}`, 200, `{"data":[{"busy":true}]}`)
		return s
	}
	expected := run("Pack light").infer()
	if findings := run("Pack boots").check(expected); len(findings) > 0 || strings.Contains(descriptions(expected), "deleted") {
		t.Errorf("%v, of\n%s", findings, descriptions(expected))
	}
}

func TestAnotherQuestionDoesNotShowARecordGone(t *testing.T) {
	for query, shows := range map[string]bool{"state=open&t=2": true, "state=done&t=2": false} {
		s := newStory()
		s.call("GET /tasks?state=open&t=1", "", 200, `[{"id":7001,"title":"Feed the heron"},{"id":7002,"title":"Water the ferns"}]`)
		s.step(model.Acts).call("DELETE /tasks/7001", "", 204, "")
		s.call("GET /tasks?"+query, "", 200, `[{"id":7002,"title":"Water the ferns"}]`)
		if all := descriptions(s.infer()); strings.Contains(all, "deleted") != shows {
			t.Errorf("%s:\n%s", query, all)
		}
	}
}

func TestANameMayBeSentInTheAddress(t *testing.T) {
	s := newStory()
	s.call("GET /admin", "", 200, `{}`).Kind = model.Document
	s.step(model.Types, "admin").step(model.Types, "heron.txt").step(model.Acts)
	s.call("PUT /files/heron.txt", "", 201, "")
	s.call("POST /ping/admin", "", 200, "")
	if made := new(Ledger).Made(&s.Flow); len(made) != 1 || made[0].Typed != s.Steps[2].ID {
		t.Error(made)
	}
}
