package oracle

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"edgepilot/oracle/model"
)

// Each story has typed "Blue heron" and then clicked. It must pass with other ids, and be caught when broken.
var ruleStories = map[string]func(s *story, v variant){
	"typed": func(s *story, v variant) {
		s.call("POST /notes", v.or(`{"title":"Blue heron"}`, `{"title":"Blue"}`), 200, `{}`)
	},
	"quotes": func(s *story, v variant) {
		s.call("POST /notes", v.or(`{"html":"<p>Blue heron</p>"}`, `{"html":"<p></p>"}`), 200, `{}`)
	},
	"from": func(s *story, v variant) {
		s.call("POST /notes", `{"title":"Blue heron"}`, 200, v.fill(`{"id":$ID}`))
		s.step(model.Acts).call("POST /pins", v.or(`{"noteId":$ID}`, `{"noteId":5101}`), 200, `{}`)
	},
	"wraps": func(s *story, v variant) {
		s.call("POST /notes", `{"title":"Blue heron"}`, 200, v.fill(`{"id":$ID}`))
		s.step(model.Acts).call(v.or("PATCH /notes?id=eq.$ID", "PATCH /notes?id=eq.5101"), `{}`, 200, `{}`)
	},
	"follows": func(s *story, v variant) {
		s.call("POST /notes", `{"title":"Blue heron"}`, 200, v.fill(`{"self":"/notes/$ID"}`))
		s.step(model.Acts).call(v.or("PUT /notes/$ID", "PUT /notes/5101"), `{}`, 200, `{}`)
	},
	"record": func(s *story, v variant) {
		fragment(s.call("POST /notes", `{"title":"Blue heron"}`, 200, v.fill(`<li data-note="4001">Old</li><li data-note="$ID">Blue heron</li>`)))
		s.step(model.Acts).call("POST /pins", v.or(`{"note":$ID}`, `{"note":4001}`), 200, `{}`)
	},
	"constant": func(s *story, v variant) {
		s.call("POST /notes", v.or(`{"public":false}`, `{"public":true}`), 200, `{}`)
	},
	"guarded": func(s *story, v variant) {
		s.call("POST /notes", v.or(`{"colour":"red"}`, `{"colour":"blue"}`), 200, `{}`)
	},
	"date": func(s *story, v variant) {
		s.call("POST /notes", v.or(`{"due":"2031-06-10"}`, `{"due":"2031-06-11"}`), 200, `{}`)
	},
	"offered": func(s *story, v variant) {
		fragment(s.call("GET /shelves", "", 200, `<a href="/shelves/7001">A</a><a href="/shelves/7002">B</a>`))
		s.step(model.Acts).call(v.or("PUT /shelves/7001", "PUT /shelves/7002"), `{}`, 200, `{}`)
	},
	"gone": func(s *story, v variant) {
		s.call("GET /notes", "", 200, `[{"id":4001},{"id":4002}]`)
		s.step(model.Acts).call("DELETE /notes/4001", "", 204, "")
		s.call("GET /notes", "", 200, v.or(`[{"id":4002}]`, `[{"id":4002},{"id":4001}]`))
	},
	"present": func(s *story, v variant) { s.call("POST /notes", `{}`, 200, v.or(`{"id":"n$ID"}`, `{"id":""}`)) },
	"outcome": func(s *story, v variant) {
		s.call("POST /notes", `{}`, 200, v.or(`{"status":"paid","result":{"postage":$ID}}`, `{"status":"open","result":{"postage":1}}`))
	},
	"no failure": func(s *story, v variant) {
		s.call("POST /notes", `{}`, 200, v.or(`{"n":1}`, `{"n":1,"errors":["full"]}`))
	},
	"at most": func(s *story, v variant) {
		fragment(s.call("POST /notes", `{}`, 200, v.or(`<p>Note $ID</p><div role="alertdialog">Delete note $ID?</div>`, `<p>Note $ID</p><p role="alert">Full</p>`)))
	},
	"empty": func(s *story, v variant) {
		s.call("POST /notes", `{}`, 200, v.or(`{"hinweis":""}`, `{"hinweis":"voll"}`))
	},
	"echo": func(s *story, v variant) {
		s.call("POST /notes", `{"shelf":"Water birds"}`, 200, v.or(`{"shelf":"Water birds"}`, `{"shelf":"Other"}`))
	},
	"shown": func(s *story, v variant) {
		s.call("POST /notes", `{}`, 200, v.fill(`{"total":$ID.5}`))
		s.shows(v.or("Total $ID.50", "Total 0.00"))
	},
}

// inDoubt is what the guard says of each write of a run.
func (s *story) inDoubt(expected model.Expectations) (findings []model.Finding) {
	for i, e := range s.Exchanges {
		before, held := s.Flow, *e
		before.Exchanges, held.EndSeq, held.Status, held.Response = s.Exchanges[:i], 0, 0, nil
		before.Steps = slices.DeleteFunc(slices.Clone(s.Steps), func(step model.Step) bool { return step.Seq > e.Seq })
		if decision := new(Ledger).Guard(expected, &before, &held, true); decision.Finding != nil {
			findings = append(findings, *decision.Finding)
		}
	}
	return findings
}

func (s *story) strictly(expected model.Expectations) []model.Finding {
	return append(s.inDoubt(expected), s.check(expected)...)
}

func TestEveryRuleCatchesAndLetsPass(t *testing.T) {
	untried := Rules()
	for name, tell := range ruleStories {
		run := func(v variant) *story {
			s := newStory().step(model.Types, "Blue heron").step(model.Acts)
			tell(s, v)
			return s
		}
		expected := run(variant{id: 5101}).infer()
		for _, a := range expected.Assertions {
			for _, check := range slices.Concat(a.Request, a.Response) {
				untried = slices.DeleteFunc(untried, func(rule model.Rule) bool { return rule == check.Rule })
			}
		}
		if findings := run(variant{id: 5102}).strictly(expected); len(findings) > 0 {
			t.Errorf("%s: false alarm: %v", name, findings)
		}
		if len(run(variant{5103, true}).strictly(expected)) == 0 {
			t.Errorf("%s: the fault passes:\n%s", name, descriptions(expected))
		}
	}
	if len(untried) > 0 {
		t.Errorf("no story gives %q", untried)
	}
}

func TestAShapeWithAKeywordThatIsNotCheckedIsNoPass(t *testing.T) {
	s := newStory().step(model.Acts)
	s.call("POST /notes", `{}`, 200, `{}`)
	expected := s.infer()
	expected.Assertions[0].Shape = []byte(`{"$ref":"file:///etc/hostname"}`)
	if findings := fmt.Sprint(s.check(expected)); !strings.Contains(findings, "a valid shape") {
		t.Error(findings)
	}
}

func TestAnUnknownRuleIsNoPass(t *testing.T) {
	s := newStory().step(model.Acts)
	s.call("POST /notes", `{"public":true}`, 200, `{}`)
	expected := s.infer()
	expected.Assertions[0].Request[0].Rule = "later"
	if len(s.check(expected)) != 1 {
		t.Error(s.check(expected))
	}
}

func TestLearningPinsAnAmountThatHeldStill(t *testing.T) {
	run := func(total, balance, stamp int) *story {
		s := newStory().step(model.Acts)
		s.call("POST /pay", object{"amount": total, "version": 12}, 200, object{"balance": balance, "elapsedMs": stamp})
		s.shows(fmt.Sprint("Balance ", balance, " in ", stamp))
		return s
	}
	guessed := run(2850, 910, 120).infer()
	if findings := run(2950, 820, 130).check(guessed); len(findings) > 0 {
		t.Fatalf("one recording pins an amount: %v", findings)
	}
	learned, changes := run(2850, 820, 120).match(guessed).Learn(nil, nil)
	if findings := run(2850, 730, 150).check(learned); len(findings) > 0 {
		t.Errorf("what moved, or is a timing, is pinned: %v\n%q", findings, changes)
	}
	if findings := run(2950, 730, 150).check(learned); len(findings) != 1 || findings[0].Basis != model.Measured {
		t.Errorf("a wrong amount gives %v\n%q", findings, changes)
	}
	other := run(5700, 730, 150)
	other.Steps[1].Inputs = []string{"2"}
	if findings := other.check(learned); len(findings) > 0 || len(other.match(learned).Unmeasured()) != 1 {
		t.Errorf("other inputs give %v", findings)
	}
}

func TestOneAddressServesManyOperations(t *testing.T) {
	for _, requests := range [][2][2]string{
		{{"POST /ajax", "action=save&title=x"}, {"POST /ajax", "action=search&q=x"}},
		{{"POST /index.php?route=/posts/save", "title=x"}, {"POST /index.php?route=/posts/search", "q=x"}},
	} {
		s := newStory()
		for _, request := range requests {
			form(s.step(model.Acts).call(request[0], request[1], 200, `{"posts":[]}`))
		}
		if a := s.infer().Assertions; len(a) != 2 || a[0].Operation == a[1].Operation || !a[0].Write || a[1].Write {
			t.Error(descriptions(s.infer()))
		}
	}
}

func TestWhatTheFlowDoesNotDependOnFailsNothing(t *testing.T) {
	for name, tell := range map[string]func(s *story, v variant){
		"a tracker is over its limit": func(s *story, v variant) {
			s.call("POST https://stats.invalid/hit", `{"event":"saved"}`, map[bool]int{false: 200, true: 429}[v.broken], `{"ok":true}`)
		},
		"another site's widget is down": func(s *story, v variant) {
			s.call("GET https://chat.invalid/config", "", map[bool]int{false: 200, true: 503}[v.broken], `{"colour":"teal"}`)
		},
		"a read loses a field that was never shown": func(s *story, v variant) {
			s.call("GET /settings", "", 200, v.or(`{"shop":"Corner","beta":true}`, `{"shop":"Corner"}`))
		},
		"a read's unused field changes its type": func(s *story, v variant) {
			s.call("GET /settings", "", 200, v.or(`{"shop":"Corner","limit":5}`, `{"shop":"Corner","limit":{"soft":5}}`))
		},
		"an amount inside result differs": func(s *story, v variant) {
			s.call("POST /quote", `{}`, 200, v.or(`{"result":{"postage":1}}`, `{"result":{"postage":4}}`))
		},
		"an id is made of a random text that the backend gave": func(s *story, v variant) {
			s.call("GET /random", "", 200, v.or(`{"random":"FkxquxtWqg"}`, `{"random":"WjafeQduma"}`))
			s.call("PUT /config", v.or(`{"id":"fkxqu-xtwqg"}`, `{"id":"wjafe-qduma"}`), 200, `{}`)
		},
		"a result is a count": func(s *story, v variant) { s.call("POST /sum", `{}`, 200, v.or(`{"result":1}`, `{"result":4}`)) },
	} {
		run := func(v variant) *story {
			s := newStory().step(model.Types, "Blue heron").step(model.Acts)
			s.call("POST /notes", `{"title":"Blue heron"}`, 200, `{"id":4}`)
			tell(s, v)
			s.shows("Corner")
			return s
		}
		if findings := run(variant{broken: true}).check(run(variant{}).infer()); len(findings) > 0 {
			t.Errorf("%s: %v", name, findings)
		}
	}
}

func TestAnyBatchFlagIsNotTRPC(t *testing.T) {
	for _, address := range []string{"POST /orders?batch=1", "POST /api/import?batch=1&dry=0"} {
		run := func(answer string) *story {
			s := newStory().step(model.Acts)
			s.call(address, `{"rows":[1]}`, 200, answer)
			return s
		}
		if len(run(`{"ok":false}`).check(run(`{"ok":true}`).infer())) == 0 {
			t.Errorf("%s: only its status is checked", address)
		}
	}
}

func TestAnAutosaveMayOnlyGoToTheRunsOwnRecord(t *testing.T) {
	for _, save := range []func(id int) (string, string){
		func(id int) (string, string) { return fmt.Sprint("PUT /docs/", id), `{"text":"Blue heron"}` },
		func(id int) (string, string) {
			return "POST /autosave", fmt.Sprintf(`{"docId":%d,"text":"Blue heron"}`, id)
		},
	} {
		run := func(id int) *story {
			s := newStory().step(model.Acts)
			s.call("POST /docs", `{}`, 201, object{"id": id})
			request, body := save(id)
			s.step(model.Types, "Blue heron").call(request, body, 200, `{}`).Timer = model.Timeout
			return s.step(model.Acts)
		}
		for id, allowed := range map[int]bool{5102: true, 5101: false} {
			request, body := save(id)
			held := newStory().call(request, body, 0, "")
			held.Timer = model.Timeout
			if decision := new(Ledger).Guard(run(5101).infer(), &run(5102).Flow, held, true); decision.Abort == allowed {
				t.Errorf("%s: %+v", request, decision.Finding)
			}
		}
	}
}

func TestEachOfTwoRecordsIsKnownAsItsOwnWrites(t *testing.T) {
	run := func(first, paid int) *story {
		s, rows := newStory(), `<tr><td>Old</td><td><a href="/bills/4001">Pay</a></td></tr>`
		for i, name := range []string{"North mill", "South mill"} {
			s.step(model.Types, name).Steps[len(s.Steps)-1].Unique = true
			rows += fmt.Sprintf(`<tr><td>%s</td><td><a href="/bills/%d">Pay</a></td></tr>`, name, first+i)
			fragment(s.step(model.Acts).call("POST /bills", object{"name": name}, 200, rows))
		}
		s.step(model.Acts).call(fmt.Sprintf("POST /bills/%d/pay", first+paid), `{"projectId":0}`, 200, `{}`)
		return s
	}
	for paid, maker := range []string{"a1", "a2"} {
		expected := run(5101, paid).infer()
		if fields := expected.Assertions[2].Request; !fields[0].DrawsOn(maker) || fields[1].NamesOwn() {
			t.Error(descriptions(expected))
		}
		if own, other := run(5201, paid).check(expected), run(5201, 1-paid).check(expected); len(own) != 0 || len(other) != 1 {
			t.Errorf("paying its own gives %v, and the other %v", own, other)
		}
	}
}

func TestASmallTypedPriceIsCheckedWhereItsFieldIsNamedSo(t *testing.T) {
	run := func(price int) *story {
		s := newStory().step(model.Types, "5")
		s.Steps[1].Element.Says = "Unit price"
		s.step(model.Acts).call("POST /bills", object{"price": price}, 200, `{}`)
		return s
	}
	if len(run(50).check(run(5).infer())) != 1 {
		t.Error(descriptions(run(5).infer()))
	}
}

func TestAStaleAmountDoesNotHideBehindAnEqualOne(t *testing.T) {
	for _, c := range []struct{ answer, before, fresh, stale string }{
		{`{"subtotal":24.5,"total":24.5}`, "Subtotal 0.00 Total 0.00", "Subtotal 24.50 Total 24.50", "Subtotal 0.00 Total 24.50"},
		{`{"subtotal":24.5}`, "Kettle 24.50 Subtotal 0.00", "Kettle 24.50 Subtotal 24.50", "Kettle 24.50 Subtotal 0.00"},
	} {
		run := func(page string, price *strings.Replacer) *story {
			s := newStory()
			s.shows(price.Replace(c.before))
			s.step(model.Acts).call("POST /cart", `{}`, 200, price.Replace(c.answer))
			s.shows(price.Replace(page))
			return s
		}
		same, dearer := strings.NewReplacer(), strings.NewReplacer("24.5", "26.5")
		expected := run(c.fresh, same).infer()
		if fresh, stale := append(run(c.fresh, same).check(expected), run(c.fresh, dearer).check(expected)...), run(c.stale, same).check(expected); len(fresh) != 0 || len(stale) != 1 {
			t.Errorf("%s: a fresh page gives %v, and a stale one %v", c.answer, fresh, stale)
		}
	}
}

func TestRecentKeepsWhatALongRunIsWaitingFor(t *testing.T) {
	s := newStory().step(model.Acts)
	s.call("POST /notes", `{}`, 200, `{"id":5101}`)
	for range 3 * recentSteps {
		s.step(model.Acts).call("POST /likes", `{}`, 200, `{}`)
	}
	expected := s.infer()
	s.Exchanges = s.Exchanges[:len(s.Exchanges)-1]
	recent, flow, ok := Recent(expected, &s.Flow)
	if findings := (&story{Flow: *flow}).check(recent); !ok || len(recent.Assertions) != recentSteps || len(findings) != 1 {
		t.Errorf("%d assertions give %v", len(recent.Assertions), findings)
	}
	s.step(model.Acts).call("PUT /notes/5101", `{}`, 200, `{}`)
	if _, _, ok := Recent(s.infer(), &s.Flow); ok {
		t.Error("a call that draws on an early answer was parted from it")
	}
}

func TestOnlyAPageThatTheFlowWasOnIsAskedForAgain(t *testing.T) {
	s := newStory()
	for i, path := range []string{"/reset", "/notes"} {
		if i > 0 {
			s.step(model.Loads)
		}
		page := s.call("GET "+path, "", 200, "<p>Ready</p>")
		page.Kind, page.ResponseType = model.Document, "text/html"
		s.Visits = append(s.Visits, model.Visit{Seq: s.tick(), URL: page.URL, Loaded: true})
	}
	s.step(model.Types, "Blue heron").step(model.Acts).call("POST /notes", `{"title":"Blue heron"}`, 200, `{}`)
	var asked []string
	s.match(s.infer()).InferReadBack(func(r Reread) *model.Exchange {
		asked = append(asked, r.Address)
		return nil
	}, &Names{})
	if !slices.Equal(asked, []string{"https://shop.example/notes"}) {
		t.Error(asked)
	}
}

func TestWhatAPageMakesUpOrSavesByItselfIsNotPinned(t *testing.T) {
	for name, tell := range map[string]func(s *story, v variant){
		"a long poll tells of the page's own id afterwards": func(s *story, v variant) {
			poll := s.call("GET /events", "", 200, v.fill(`[{"type":"saved","data":{"id":"kw8f3a2c$ID"}}]`))
			s.call("PUT /config", v.fill(`{"id":"kw8f3a2c$ID"}`), 200, `{}`)
			poll.EndSeq = s.tick()
		},
		"a framework marks its own objects": func(s *story, v variant) { s.call("PUT /config", v.fill(`{"$$hashKey":"object:$ID"}`), 200, `{}`) },
		"a key is drawn at random": func(s *story, v variant) {
			s.call("PUT /layout", v.fill(`{"tab:5fd13fb2-8c7a-47d9-b0fc-e9225888$ID":{"open":true}}`), 200, `{}`)
		},
		"a list's events carry other things": func(s *story, v variant) {
			s.call("GET /events", "", 200, v.or(`[{"type":"a","data":{"folder":"Corner"}}]`, `[{"type":"b","data":{"device":"x"}}]`))
			s.shows("Corner")
		},
	} {
		run := func(v variant) *story {
			s := newStory().step(model.Acts)
			tell(s, v)
			return s
		}
		if findings := run(variant{5102, true}).strictly(run(variant{id: 5101}).infer()); len(findings) > 0 {
			t.Errorf("%s: %v", name, findings)
		}
	}
}

func TestAZeroIsRequiredOnlyWhereItMayTellHowTheCallWent(t *testing.T) {
	wide := func(key string, n int) object {
		fields := object{key: n}
		for _, name := range strings.Fields("skin font theme layout margin ruler gutter wrap indent spelling autosave") {
			fields[name] = "default"
		}
		return fields
	}
	for name, tt := range map[string]struct {
		answer func(n int) object
		fails  bool
	}{
		"at the top of a wide answer": {func(n int) object { return wide("ret", n) }, true},
		"in a brief part":             {func(n int) object { return object{"head": object{"ret": n}, "data": wide("colour", 3)} }, true},
		"among a document's fields":   {func(n int) object { return object{"data": wide("colour", n)} }, false},
	} {
		flow := func(n int) *story {
			s := newStory().step(model.Types, "Blue heron").step(model.Acts)
			s.call("POST /pads", object{"name": "Blue heron"}, 200, tt.answer(n))
			return s
		}
		if findings := flow(27).check(flow(0).infer()); (len(findings) > 0) != tt.fails {
			t.Errorf("%s, it found %v", name, findings)
		}
	}
}
