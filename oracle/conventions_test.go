package oracle

import (
	"fmt"
	"strings"
	"testing"

	"edgepilot/oracle/model"
)

// variant is one run of a convention's story. Each has ids of its own.
type variant struct {
	id     int
	broken bool
}

func (v variant) or(working, broken string) string {
	if v.broken {
		working = broken
	}
	return v.fill(working)
}

func (v variant) fill(text string) string { return strings.ReplaceAll(text, "$ID", fmt.Sprint(v.id)) }

func form(e *model.Exchange) { e.RequestType = "application/x-www-form-urlencoded" }

func fragment(e *model.Exchange) { e.ResponseType = "text/html" }

// The ways in which backends name records and state outcomes. Each story has typed "Blue heron" and then clicked.
func TestConventionsAreCheckedAndRaiseNoAlarm(t *testing.T) {
	for name, c := range map[string]struct {
		tell    func(s *story, v variant)
		finding string
	}{
		"the new id is only in Location": {func(s *story, v variant) {
			s.call("POST /tickets", `{"title":"Blue heron"}`, 201, "").Location = v.fill("/tickets/$ID")
			s.step(model.Acts).call(v.or("PUT /tickets/$ID/owner", "PUT /tickets/4001/owner"), `{}`, 200, `{}`)
		}, "path segment 2"},
		"a key inside a segment": {func(s *story, v variant) {
			s.call("POST /Orders", `{"name":"Blue heron"}`, 201, v.fill(`{"ID":"PO$ID"}`))
			s.step(model.Acts).call(v.or("POST /Orders('PO$ID')/approve", "POST /Orders('PO4001')/approve"), `{}`, 200, `{}`)
		}, "path segment 1"},
		"a filter names the row that a write made": {func(s *story, v variant) {
			s.call("POST /birds", `{"name":"Blue heron"}`, 201, v.fill(`[{"id":$ID}]`))
			s.step(model.Acts).call(v.or("PATCH /birds?id=eq.$ID", "PATCH /birds?id=eq.4001"), `{}`, 204, "")
		}, "query.id"},
		"a link names the new record": {func(s *story, v variant) {
			s.call("POST /birds", `{"name":"Blue heron"}`, 201, v.fill(`{"id":$ID}`))
			s.step(model.Acts).call("POST /sightings", v.or(`{"bird":"/api/birds/$ID"}`, `{"bird":"/api/birds/4001"}`), 201, `{}`)
		}, "request bird"},
		"an amount travels in cents": {func(s *story, v variant) {
			s.step(model.Types, "45.50").step(model.Acts).call("POST /gifts", v.or(`{"amount":4550}`, `{"amount":45}`), 200, `{}`)
		}, `100 times "45.50"`},
		"a phase is an outcome": {func(s *story, v variant) {
			s.call("POST /assign", `{}`, 200, v.or(`{"lifecycle":"ASSIGNED"}`, `{"lifecycle":"NEW"}`))
		}, "lifecycle"},
		"the echoed item has a state of its own": {func(s *story, v variant) {
			s.call("POST /cart", `{"code":"Blue heron"}`, 200, v.or(`{"codes":[{"code":"Blue heron","applicable":true}]}`, `{"codes":[{"code":"Blue heron","applicable":false}]}`))
		}, "codes.#.applicable"},
		"a server action's result is a row": {func(s *story, v variant) {
			s.call("POST /birds", `["Blue heron"]`, 200, `0:{"a":"$@1","b":"build"}`+"\n1:"+v.or(`{"ok":true,"id":$ID}`, `{"ok":false}`)+"\n").ResponseType = "text/x-component"
		}, "ok: expected"},
		"a fragment shows the new row": {func(s *story, v variant) {
			row := v.or("<li>Blue heron", "<li>Wren")
			fragment(s.call("POST /birds", `{"name":"Blue heron"}`, 200, row))
			s.shows(row)
		}, `to show "Blue heron"`},
		"the new row is changed, not an older one": {func(s *story, v variant) {
			list := s.call("GET /birds", "", 200, `<a href="/birds/4001">Wren</a>`)
			list.Kind, list.ResponseType = model.Document, "text/html"
			fragment(s.call("POST /birds", `{"name":"Blue heron"}`, 200, v.fill(`<a href="/birds/$ID">Blue heron</a>`)))
			fragment(s.step(model.Acts).call(v.or("PATCH /birds/$ID", "PATCH /birds/4001"), `{}`, 200, "<li>Seen"))
		}, "the record that a1 made"},
		"a form names its real method": {func(s *story, v variant) {
			form(s.call("POST /birds/7", v.or("_method=patch", "_method=delete"), 200, `{}`))
		}, "POST /birds/{id} patch"},
		"a ticked box is posted": {func(s *story, v variant) {
			form(s.call("POST /consent", v.or("name=Blue+heron&sms=on", "name=Blue+heron"), 200, `{}`))
		}, "request sms"},
		"a deleted row leaves its list": {func(s *story, v variant) {
			s.call("GET /birds", "", 200, `[{"id":7},{"id":8}]`)
			s.step(model.Acts).call("DELETE /birds?id=eq.7", "", 204, "")
			s.call("GET /birds", "", 200, v.or(`[{"id":8},{"id":$ID}]`, `[{"id":7},{"id":8}]`))
		}, "to be gone"},
		"an id of letters only": {func(s *story, v variant) {
			code := map[bool]string{true: "bXhsLdVn", false: "QwmZtrKp"}[v.id == 5101]
			s.call("POST /boards", `{"name":"Blue heron"}`, 201, object{"short": code})
			s.call("POST /boards/"+v.or(code, "bXhsLdVn")+"/cards", `{}`, 201, `{}`)
		}, "path segment 2"},
		"a job is polled at the link that its start gave": {func(s *story, v variant) {
			s.call("POST /rollouts", `{}`, 202, v.fill(`{"watch":"/rollouts/$ID"}`))
			s.call(v.fill("GET /rollouts/$ID"), "", 200, v.or(`{"rollout":{"phase":"Live"}}`, `{"rollout":{"phase":"RolledBack"}}`))
		}, "rollout.phase"},
		"a job is polled at an address of no id": {func(s *story, v variant) {
			s.call("POST /export", `{}`, 202, `{}`)
			s.call("GET /export/status", "", 200, `{"state":"running"}`).Timer = model.Interval
			s.call("GET /export/status", "", 200, v.or(`{"state":"ready"}`, `{"state":"stalled"}`)).Timer = model.Interval
		}, "state"},
		"a redirect leads to another page of as many segments": {func(s *story, v variant) {
			s.call("POST /create", `{"n":"Blue heron"}`, 200, "").Redirects = []model.Redirect{{Status: 303, To: "https://shop.example" + v.or("/blue-heron/$ID", "/user/login")}}
		}, "a redirect to /{s2}/{id}"},
		"a redirect states a failure": {func(s *story, v variant) {
			s.call("POST /pay", `{}`, 200, "").Redirects = []model.Redirect{{Status: 303, To: "https://shop.example/result" + v.or("", "?error=declined")}}
		}, "error=declined"},
		"a write has a read's name, and follows a refused probe": {func(s *story, v variant) {
			if s.call("GET /me", "", 401, `{}`); !v.broken {
				s.call("POST /list_items", `{}`, 200, `{"ok":true}`)
			}
		}, "POST /list_items: expected the call"},
		"a result code turns, while a cache's state and a voucher vary": {func(s *story, v variant) {
			meta := object{"cache_status": []string{"MISS", "HIT"}[v.id%2]}
			s.call("POST /pay", `{}`, 200, object{"meta": meta, "code": []string{"HXBRTM", "QWZKPL"}[v.id%2], "resultCode": v.or("Authorised", "Refused")})
		}, "resultCode"},
		"the page's code names the product": {func(s *story, v variant) {
			fragment(s.call("GET /shop", "", 200, `<script>post('/cart', { productId: 23 })</script>`))
			s.call("POST /cart", v.or(`{"productId":23}`, `{"productId":24}`), 200, `{}`)
		}, "expected 23, got 24"},
		"a quiet second write carries the new id": {func(s *story, v variant) {
			s.call("POST /lists", `{}`, 200, v.fill(`{"id":"UGxheWxpc3Q6x$IDy"}`))
			s.call("POST /follow", v.or(`{"list":"UGxheWxpc3Q6x$IDy"}`, `{"list":"UGxheWxpc3Q6NjAwMDAx"}`), 200, `{"ok":true}`)
		}, "request list"},
		"a timer saves a layout once or twice, past the cache": {func(s *story, v variant) {
			for i := range 1 + v.id%2 {
				s.call(fmt.Sprintf("PUT /layout?193900000%d%d00", v.id%10, i), `{"open":true}`, map[bool]int{false: 204, true: 500}[v.broken], "").
					Timer = model.Timeout
			}
		}, "status 204"},
		"the page answers a ping just after the click": {func(s *story, v variant) {
			s.sends("/live", `{"type":"say","text":"`+v.or("Blue heron", "")+`"}`)
			if s.step(model.Acts); v.id > 5101 {
				s.sends("/live", `{"type":"pong"}`)
			}
		}, "request text"},
		"a write's name begins as a read's does": {func(s *story, v variant) {
			if !v.broken {
				s.call("POST /birds/listDelete", `{"list":"waders"}`, 200, `{"left":["herons"]}`)
			}
		}, "expected the call"},
		"no row was affected": {func(s *story, v variant) {
			s.call("POST /rename", `{"name":"Blue heron"}`, 200, v.or(`{"updated":1}`, `{"updated":0}`))
		}, "updated"},
		"the answer is a bare flag": {func(s *story, v variant) {
			s.call("POST /rename", `{"name":"Blue heron"}`, 200, v.or(`true`, `false`))
		}, "true"},
		"a search by POST is sent as often as it likes": {func(s *story, v variant) {
			for range v.id - 5100 {
				s.call("POST /birds/search", `{"for":"Blue heron"}`, map[bool]int{false: 200, true: 500}[v.broken], `[{"id":7001}]`)
			}
		}, "status 200"},
		"a notice comes and goes, and an alert is new": {func(s *story, v variant) {
			notice := map[bool]string{true: `<p role="alert" class="notice">Nouvelle version disponible</p>`}[v.id > 5101]
			fragment(s.call("POST /birds", `{"name":"Blue heron"}`, 200, notice+v.or(`<p>Merci</p>`, `<p role="alert">Nom déjà pris</p>`)))
		}, "déjà pris"},
		"a page's data has a list and a date": {func(s *story, v variant) {
			s.call("POST /birds", `{"name":"Blue heron"}`, 200, `{"ok":true}`)
			s.call("GET /birds/__data.json", "", 200, `{"type":"data","nodes":[null,{"type":"data","data":[{"birds":1},[2],`+
				`{"name":3,"seen":4},"`+v.or("Blue heron", "Wren")+`",["Date","2031-06-10T00:00:00.000Z"]]}]}`)
			s.Steps[1].Unique = true
		}, "no such record"},
		"a promise of React Router's is broken": {func(s *story, v variant) {
			s.call("POST /birds.data", `{"name":"Blue heron"}`, 200,
				`[{"_1":2},"data",["P",2]]`+"\n"+v.or(`P2:["stored"]`, `E2:[["E","no space left"]]`)+"\n").ResponseType = "text/x-script"
		}, "no space left"},
		"a message's reply is known by its reference": {func(s *story, v variant) {
			s.sends("/live", v.fill(`{"type":"add","ref":$ID,"list":"waders"}`))
			if v.id > 5101 {
				s.hears(`{"type":"result","ref":17,"ok":false}`)
			}
			s.hears(v.fill(`{"type":"result","ref":$ID,"ok":` + v.or("true", "false") + `}`))
		}, "ok"},
		"the page says that someone is typing": {func(s *story, v variant) {
			for range v.id - 5100 {
				s.sends("/live", `{"type":"typing"}`)
			}
			s.sends("/live", `{"type":"say","text":"`+v.or("Blue heron", "")+`"}`)
		}, "request text"},
		"a route's name is no id": {func(s *story, v variant) {
			s.call("POST /birds", `{"name":"Blue heron"}`, 201, v.fill(`{"id":$ID}`))
			s.step(model.Acts).call("GET /birds/7001", "", map[bool]int{false: 200, true: 500}[v.broken], `{"id":7001}`)
			if v.id > 5101 {
				s.call("GET /birds/summary", "", 404, "")
			}
		}, "status 200"},
		"an amount in cents is shown": {func(s *story, v variant) {
			s.call("POST /quotes", `{"name":"Blue heron"}`, 200, `{"total":2450}`)
			s.shows(v.or("You pay $24.50", "You pay $19.00"))
		}, "total"},
		"a stamped report stands beside the write": {func(s *story, v variant) {
			s.call("POST /birds", `{"name":"`+v.or("Blue heron", "")+`"}`, 201, v.fill(`{"id":$ID}`))
			for range v.id - 5100 {
				s.call("POST /stats", `{"sent":1939000000}`, 200, `{"ok":true}`)
			}
		}, "request name"},
		"a slug gains a suffix": {func(s *story, v variant) {
			slug := map[bool]string{true: "blue-heron", false: fmt.Sprint("blue-heron-", v.id)}[v.id == 5101]
			s.call("POST /posts", `{"title":"Blue heron"}`, 200, "").Redirects = []model.Redirect{{Status: 303, To: "https://shop.example/posts/" + slug}}
			s.step(model.Acts).call("POST /posts/"+v.or(slug, "blue-heron")+"/likes", `{}`, 200, `{}`)
		}, "path segment 2"},
	} {
		t.Run(name, func(t *testing.T) {
			run := func(v variant) *story {
				s := newStory().step(model.Types, "Blue heron").step(model.Acts)
				c.tell(s, v)
				return s
			}
			expected := run(variant{id: 5101}).infer()
			if findings := run(variant{id: 5102}).check(expected); len(findings) > 0 {
				t.Errorf("false alarm: %v\n%s", findings, descriptions(expected))
			}
			if findings := fmt.Sprint(run(variant{5103, true}).check(expected)); !strings.Contains(findings, c.finding) {
				t.Errorf("findings %s lack %q\n%s", findings, c.finding, descriptions(expected))
			}
		})
	}
}
