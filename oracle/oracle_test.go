package oracle

import (
	"fmt"
	"strings"
	"testing"

	"edgepilot/oracle/model"
)

func TestOperationsAreRecognised(t *testing.T) {
	for _, c := range []struct{ request, sent, answer, want string }{
		{"PUT /v2/users/9f3a61c07be24d58/tags/7", `{}`, `{}`, "PUT /v2/users/{id}/tags/{id} is sent once"},
		{"POST /gql", `{"query":"query Me { me { id } }"}`, `{"data":{}}`, "POST /gql Me, if called"},
		{"POST /gql", `{"query":"mutation { like(id: 1) }"}`, `{"data":{}}`, "POST /gql like is sent once"},
		{"POST /gql", `[{"operationName":"A","query":"query A { a }"},{"operationName":"B","query":"mutation B { b }"}]`, `[{"data":{}},{"data":{}}]`, "POST /gql B is sent once"},
		{"POST /gql", `{"operationName":"Pay","extensions":{"persistedQuery":{"sha256Hash":"ab12"}}}`, `{"data":{}}`, "POST /gql Pay is sent once"},
		{"POST /rpc", `[{"jsonrpc":"2.0","id":1,"method":"cart.get"},{"jsonrpc":"2.0","id":2,"method":"cart.add"}]`, `[{"id":2,"result":{"ok":true}},{"id":1,"result":{}}]`,
			"POST /rpc cart.add is sent once and answers 200; gives the same shape, result.ok=true"},
		{"POST /trpc/post.like,post.save?batch=1", `{"0":{},"1":{}}`, `[{"result":{}},{"result":{}}]`, "POST /trpc post.save is sent once"},
		{"POST /gql", `{"operationName":"Pay","query":"query Cart { cart } mutation Pay { pay }"}`, `{"data":{}}`, "POST /gql Pay is sent once"},
		{"POST /gql", `{"query":"fragment U on User { org { id } subscription { plan } } mutation Pay { ...U }"}`, `{"data":{}}`, "Pay is sent once"},
		{"POST /rpc", `{"jsonrpc":"2.0","id":1,"method":"list.delete"}`, `{"result":{}}`, "POST /rpc list.delete is sent once"},
		{"POST /rpc", `{"jsonrpc":"2.0","id":1,"method":"getOrCreateCart"}`, `{"result":{}}`, "getOrCreateCart is sent once"},
		{"POST /socket.io/?EIO=3&transport=polling", `1:213:42["add","é"]`, `ok`, "WS /socket.io add is sent once"},
		{"POST /socket.io/?EIO=4&transport=polling", `42["plan.subscribe"]`, `ok`, "plan.subscribe is sent once"},
		{"POST /search", `{"q":"x"}`, `{"hits":[]}`, "POST /search, if called"},
	} {
		s := newStory().step(model.Acts)
		s.call(c.request, c.sent, 200, c.answer)
		if got := descriptions(s.infer()); !strings.Contains(got, c.want) || len(s.check(s.infer())) > 0 {
			t.Errorf("%s %s:\n%s\nwant %s, and no finding: %v", c.request, c.sent, got, c.want, s.check(s.infer()))
		}
	}
}

func TestALostOrOversizeBodyIsNeverAPass(t *testing.T) {
	recorded, lost := newStory().step(model.Acts), newStory().step(model.Acts)
	recorded.call("POST /order", "{}", 200, `{"orderId":1}`)
	lost.call("POST /order", "{}", 200, "").Unread = "it is over the limit"
	if findings := lost.check(recorded.infer()); len(findings) != 1 || !strings.Contains(findings[0].Seen, "not checked: it is over the limit") {
		t.Error(findings)
	}
	if got := descriptions(lost.infer()); !strings.Contains(got, "the body of POST /order (it is over the limit)") {
		t.Error(got)
	}
}

func TestAnIDIsFollowedThroughAListThatChanges(t *testing.T) {
	run := func(list string, id int) *story {
		s := newStory()
		s.call("GET /wares", "", 200, list)
		s.step(model.Acts).Steps[1].Element = model.Choice{Says: "Add", Row: []string{"Kettle"}}
		s.call("POST /cart", object{"wareId": id}, 200, "{}")
		return s
	}
	expected := run(`[{"id":7,"name":"Pan"},{"id":8,"name":"Kettle"}]`, 8).infer()
	const reseeded = `[{"id":31,"name":"Kettle"},{"id":8,"name":"Pan"}]`
	if right, wrong := run(reseeded, 31).check(expected), run(reseeded, 8).check(expected); len(right) != 0 || len(wrong) != 1 {
		t.Errorf("the Kettle gives %v, and the Pan %v", right, wrong)
	}
}

func TestTheGuardFollowsTheCalendar(t *testing.T) {
	recorded := newStory().step(model.Acts)
	recorded.call("POST /book", object{"day": "2031-06-10"}, 200, "{}")
	for day, allowed := range map[string]bool{"2031-06-10": true, "2031-06-20": true, "2031-06-15": false} {
		run := newStory().step(model.Acts)
		run.DaysLater = 10
		held := newStory().call("POST /book", object{"day": day}, 0, "")
		if decision := new(Ledger).Guard(recorded.infer(), &run.Flow, held, true); decision.Abort == allowed {
			t.Errorf("%s: %+v", day, decision)
		}
	}
}

func FuzzAnyTrafficMeetsItsOwnAssertions(f *testing.F) {
	f.Add("/a/1?x=%zz", `{"a.b":[[1,{"#":null}]],"":"Ada Lovelace"}`, `{"id":"x*?","items":[{"id":1},2]}`)
	f.Add("/t/a,b?batch=1", `[{"jsonrpc":"2.0","method":"m"}]`, "\xff[")
	f.Fuzz(func(t *testing.T, path, sent, answer string) {
		s := newStory().step(model.Types, "Ada Lovelace").step(model.Acts)
		s.call("POST /"+path, sent, 200, answer)
		expected, _ := new(Ledger).Infer(&s.Flow, &Names{})
		if findings := s.check(expected); len(findings) > 0 {
			t.Fatal(findings)
		}
	})
}

func BenchmarkAFileInAnAnswer(b *testing.B) {
	s := newStory().step(model.Acts)
	s.call("POST /invoices", "{}", 200, object{"id": 4711, "pdf": strings.Repeat("QUJD", 5<<20)})
	for b.Loop() {
		if expected := s.infer(); len(expected.Assertions) != 1 || len(s.check(expected)) > 0 {
			b.Fatal("the flow should meet its one assertion")
		}
	}
}

func BenchmarkInferAndCheck(b *testing.B) {
	for _, megabytes := range []int{2, 20} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			var list strings.Builder
			for id := 0; list.Len() < megabytes<<20; id++ {
				fmt.Fprintf(&list, `{"id":%d,"name":"Item number %[1]d","price":12.5,"tags":["new","sale"],"owner":{"id":7,"name":"Ann"}},`, id)
			}
			s := newStory().step(model.Types, "Spring list").step(model.Acts)
			s.call("POST /lists", object{"name": "Spring list"}, 200, `{"items":[`+list.String()+`{"id":-1}],"id":4711,"name":"Spring list"}`)
			for b.Loop() {
				if expected := s.infer(); len(expected.Assertions) != 1 || len(s.check(expected)) > 0 {
					b.Fatal("the flow should meet its one assertion")
				}
			}
		})
	}
}
