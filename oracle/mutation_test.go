package oracle

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"edgepilot/oracle/model"
)

type object = map[string]any

// scripted is one call of the test flow, before it becomes an exchange.
type scripted struct {
	step         int
	request      string
	sent, answer object
	status       int
	timer        model.Timer
}

// invoicing is a flow whose ids, clocks, tokens, prices and other people's data are drawn anew for each run.
func invoicing(random *rand.Rand) (calls []*scripted, page string) {
	token := func() string { return fmt.Sprintf("%016x", random.Uint64()) }
	now := time.Unix(1.8e9+random.Int64N(1e6), 0).UTC().Format(time.RFC3339)
	id, job, total := "inv_"+token(), 100000+random.IntN(9e5), float64(10001+random.IntN(8e4)*10)/100
	list := []any{object{"id": id, "client": "Harbor Foods", "note": "Net thirty"}}
	for range 1 + random.IntN(6) {
		list = append(list, object{"id": "inv_" + token(), "client": "Other " + token()[:3], "note": []any{nil, "Late"}[random.IntN(2)]})
	}
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	calls = []*scripted{
		{step: 0, request: "GET /api/session?_=" + token(), status: 200, answer: object{"csrfToken": token(), "seats": 3 + random.IntN(9)}},
		{step: 3, request: "POST /api/invoices", status: 201,
			sent:   object{"client": "Harbor Foods", "note": "Net thirty", "taxable": true, "csrfToken": token(), "sentAt": now},
			answer: object{"id": id, "client": "Harbor Foods", "status": "draft", "total": total, "createdAt": now}},
		{step: 3, request: "GET /api/invoices", status: 200, answer: object{"items": list, "count": len(list)}},
		{step: 4, request: "POST /api/invoices/" + id + "/send", status: 202, sent: object{"urgent": false}, answer: object{"success": true, "jobId": job}},
	}
	for range random.IntN(4) {
		calls = append(calls, &scripted{step: 4, request: fmt.Sprint("GET /api/jobs/", job), status: 200, timer: model.Timeout, answer: object{"id": job, "state": "running"}})
	}
	return append(calls,
		&scripted{step: 4, request: fmt.Sprint("GET /api/jobs/", job), status: 200, timer: model.Timeout, answer: object{"id": job, "state": "completed"}},
		&scripted{step: 4, request: "POST /graphql", status: 200,
			sent:   object{"operationName": "Log", "query": "mutation Log($invoiceId: ID!) { log(id: $invoiceId) { id } }", "variables": object{"invoiceId": id}},
			answer: object{"data": object{"log": object{"id": token()}}}}), fmt.Sprintf("Total: $%.2f", total)
}

func play(calls []*scripted, page string) *story {
	s := newStory()
	for step := range 5 {
		if step > 0 {
			s.step([]model.Deed{0, model.Types, model.Types, model.Acts, model.Acts}[step], [][]string{nil, {"Harbor Foods"}, {"Net thirty"}, nil, nil}[step]...)
		}
		for _, c := range calls {
			if c.step == step {
				s.call(c.request, map[bool]any{true: "", false: c.sent}[c.sent == nil], c.status, c.answer).Timer = c.timer
			}
		}
		if step >= 3 {
			s.shows(page)
		}
	}
	return s
}

// eachField visits the scalars of a body, and of the objects in it.
func eachField(body object, prefix string, visit func(name string, in object, key string)) {
	for _, key := range slices.Sorted(maps.Keys(body)) {
		if inner, ok := body[key].(object); ok {
			eachField(inner, prefix+key+".", visit)
		} else {
			visit(prefix+key, body, key)
		}
	}
}

type mutation struct {
	name  string
	apply func()
}

// faults lists every way to break one run of the flow.
func faults(calls *[]*scripted, page *string) (all []mutation) {
	for i, c := range *calls {
		if c.answer["state"] == "running" {
			continue // the poll goes on
		}
		add := func(name string, apply func()) {
			all = append(all, mutation{strings.SplitN(c.request, "?", 2)[0] + ": " + name, apply})
		}
		add("status 500", func() { c.status = 500 })
		add("an error in a 200", func() { c.answer["errors"] = []any{"boom"} })
		eachField(c.answer, "", func(name string, in object, key string) {
			add("drop "+name, func() { delete(in, key) })
			add("null "+name, func() { in[key] = nil })
			add("retype "+name, func() { in[key] = object{"was": in[key]} })
			if text, ok := in[key].(string); ok && slices.Contains([]string{"id", "client", "status", "state"}, key) {
				add("empty "+name, func() { in[key] = text[:0] })
			}
			if slices.Contains([]string{"status", "state"}, key) {
				add("fail "+name, func() { in[key] = "failed" })
			}
		})
		if c.sent == nil {
			continue
		}
		add("not sent", func() { *calls = slices.Delete(*calls, i, i+1) })
		add("sent twice", func() { *calls = slices.Insert(*calls, i, c) })
		eachField(c.sent, "", func(name string, in object, key string) {
			if on, ok := in[key].(bool); ok {
				add("flip "+name, func() { in[key] = !on })
			} else if slices.Contains([]string{"client", "note", "invoiceId"}, key) {
				add("drop sent "+name, func() { delete(in, key) })
				add("stale "+name, func() { in[key] = "inv_00c0ffee00c0ffee" })
			}
		})
	}
	create, list, send := (*calls)[1], (*calls)[2], (*calls)[3]
	return append(all,
		mutation{"swap typed values", func() { create.sent["client"], create.sent["note"] = create.sent["note"], create.sent["client"] }},
		mutation{"stale id in the path", func() { send.request = "POST /api/invoices/inv_00c0ffee00c0ffee/send" }},
		mutation{"wrong echo", func() { create.answer["client"] = "Someone Else" }},
		mutation{"success false", func() { send.answer["success"] = false }},
		mutation{"the list lacks the item", func() {
			list.answer["items"] = slices.DeleteFunc(list.answer["items"].([]any), func(item any) bool { return item.(object)["id"] == create.answer["id"] })
		}},
		mutation{"a stale page", func() { *page = "Total: $1.00" }},
		mutation{"a new write", func() {
			*calls = append(*calls, &scripted{step: 4, request: "DELETE /api/drafts/7", status: 200, sent: object{}, answer: object{}})
		}})
}

func TestMutationsAreCaught(t *testing.T) {
	tried, survived := 0, map[string]int{}
	for seed := range uint64(5) {
		expected := play(invoicing(rand.New(rand.NewPCG(seed, 1)))).infer()
		for index := 0; ; index++ {
			calls, page := invoicing(rand.New(rand.NewPCG(seed, 2)))
			all := faults(&calls, &page)
			if index == len(all) {
				break
			}
			all[index].apply()
			if tried++; len(play(calls, page).check(expected)) == 0 {
				survived[all[index].name]++
			}
		}
	}
	t.Logf("tried %d; survivors: %v", tried, survived)
	for name := range survived {
		if !unusedField.MatchString(name) {
			t.Errorf("%q is not caught", name)
		}
	}
}

// unusedField names the mutations that may survive: a read's fields that the flow did not use, nor the page show.
var unusedField = regexp.MustCompile(`^GET /api/(invoices: \w+ count|session: \w+ (csrfToken|seats))$`)

func TestHarmlessVariationsRaiseNoAlarm(t *testing.T) {
	variations := map[string]func([]*scripted) []*scripted{
		"fresh data": func(calls []*scripted) []*scripted { return calls },
		"added fields": func(calls []*scripted) []*scripted {
			for _, c := range calls {
				if c.answer["extra"] = (object{"beta": nil}); c.sent != nil {
					c.sent["locale"] = "en"
				}
			}
			return calls
		},
		"a refused call is retried": func(calls []*scripted) []*scripted {
			refused := *calls[1]
			refused.status, refused.answer = 401, object{"error": "expired"}
			return slices.Insert(calls, 1, &refused, &scripted{step: 3, request: "POST /auth/refresh", status: 200, sent: object{}, answer: object{"accessToken": "9f8e7d6c5b4a"}})
		},
		"a heartbeat starts": func(calls []*scripted) []*scripted {
			return append(calls, &scripted{step: 4, request: "POST /api/alive", status: 500, timer: model.Interval, sent: object{}})
		},
		"telemetry is added": func(calls []*scripted) []*scripted {
			return append(calls, &scripted{step: 4, request: "POST /t", status: 204, sent: object{"event": "sent", "at": 1800000000123}},
				&scripted{step: 4, request: "POST https://stats.invalid/hit", status: 503, sent: object{"event": "sent"}})
		},
		"reads are cached or added": func(calls []*scripted) []*scripted {
			return append(calls[1:], &scripted{step: 4, request: "GET /api/next-page", status: 404})
		},
	}
	for seed := range uint64(40) {
		expected := play(invoicing(rand.New(rand.NewPCG(seed, 1)))).infer()
		for name, vary := range variations {
			calls, page := invoicing(rand.New(rand.NewPCG(seed, 3)))
			if findings := play(vary(calls), page).check(expected); len(findings) > 0 {
				t.Fatalf("seed %d, %s: %v", seed, name, findings)
			}
		}
	}
}
