package session

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestHasTextStandsAnywhereInACSSSelector(t *testing.T) {
	t.Parallel()
	v := open(t, `<table><tr id="a"><td>Ann  Lee</td><td>Paid</td><td><button id="a1">Open</button>
		<tr id="b" class="late"><td>Bob, "Jr"</td><td>Due</td><td><button id="b1">Open</button><tr id="c"><td>Annette</table>`, nil)
	for selector, want := range map[string]string{
		`tr:has-text("ann lee")`:                      "a",
		`tr:has-text("Lee Paid") button`:              "a1",
		`tr:has-text('Bob, "Jr"').late > td > *`:      "b1",
		`tr:has-text("Due") >> role=button`:           "b1",
		`tr:not(:has-text("Open"))`:                   "c",
		`tr:has(> td:has-text("Due"))`:                "b",
		`tr:has-text("Paid") + tr, tr:has-text("tt")`: "b c",
		`tr:has-text("Ann"):has-text("Due")`:          "",
	} {
		nodes, _, err := v.FindAll(t.Context(), "css="+selector)
		var ids []string
		for _, node := range nodes {
			state, _ := node.State(t.Context(), "id")
			ids = append(ids, *state.Attribute)
		}
		if got := strings.Join(ids, " "); err != nil || got != want {
			t.Errorf("%s finds %q, want %q (%v)", selector, got, want, err)
		}
	}
	if _, err := v.Find(t.Context(), "css=tr:has-text(Ann)"); err == nil || !strings.Contains(err.Error(), "quoted") {
		t.Error(err)
	}
	lines, err := v.Outline(t.Context(), Node{})
	v.must(err)
	if row := lines[1]; row.Role != "row" || v.find(row.Ref) != v.find("css=#a") {
		t.Error("a row should have a ref:", lines)
	}
}

func TestAControlTellsItsOnOrOffState(t *testing.T) {
	t.Parallel()
	v := open(t, `<label id="a"><input type="checkbox" checked> Weekly</label><button id="b" aria-pressed="false">Bold</button>
		<details open><summary id="c">More</summary></details><button id="d" aria-expanded="false">Menu</button>
		<ul role="listbox" aria-multiselectable="true"><li id="e" role="option" aria-selected="true">Red</ul>
		<ul role="listbox"><li id="f" role="option" aria-selected="true">Red</ul><ul><li id="g"><input type="checkbox"> A row</ul>`, nil)
	for id, want := range map[string]string{
		"a": "checked=true", "b": "pressed=false", "c": "expanded=true", "d": "expanded=false", "e": "selected=true", "f": "", "g": "",
	} {
		if state, err := v.find("css=#"+id).State(t.Context(), ""); err != nil || state.Toggle != want {
			t.Errorf("#%s is %q, want %q (%v)", id, state.Toggle, want, err)
		}
	}
}

func TestAlertsAndExceptionsAreReported(t *testing.T) {
	t.Parallel()
	v := open(t, `<button class="btn-danger">Delete</button><p role="alert" hidden>Old</p><div role="alert"><b class="error">Sold</b> out</div>
		<input aria-invalid="true" aria-describedby="why"><p id="why">Too short</p><vite-error-overlay id="o"></vite-error-overlay>
		<script>o.attachShadow({ mode: 'open' }).innerHTML = '<pre>Unexpected token</pre>'; console.error('noise')</script>
		<script src="/app.js"></script>`,
		routes{"/app.js": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `Promise.reject(new Error('lost'))`) }})
	if got := v.Alerts(t.Context()); !slices.Equal(got, []string{"Sold out", "Too short", "Unexpected token"}) {
		t.Errorf("%q", got)
	}
	v.eventually("Error: lost in "+v.app.URL+"/app.js", func() (uncaught string) {
		messages, _ := v.Console()
		for _, m := range messages {
			if m.Uncaught {
				uncaught += m.Text + " in " + m.Source
			}
		}
		return uncaught
	})
}

func TestNothingUnderAModalTakesInput(t *testing.T) {
	t.Parallel()
	const form = `<h1>Form</h1><label>Name <input></label><button>Save</button>`
	for _, markup := range []string{
		form + `<dialog id="m">Offer</dialog><script>m.showModal()</script>`,
		`<main inert>` + form + `</main><div id="m" role="dialog">Offer</div>`,
		`<main aria-hidden="true">` + form + `</main><div id="m" role="dialog">Offer</div>`,
		form + `<div style="position:fixed;inset:0"></div><div id="m" role="dialog" aria-modal="true">Offer</div>`,
	} {
		v := open(t, markup, nil)
		_, clicking := v.find("css=button").Click(t.Context(), Press{})
		_, filling := v.find("css=input").Fill(t.Context(), Entry{Values: []string{"Ann"}, Before: func([]string) {}})
		_, pressing := v.Press(t.Context(), v.find("css=input"), "a")
		for _, err := range []error{clicking, filling, pressing} {
			if v.CoveredBy(err) != v.find("css=#m") {
				t.Errorf("%v, in %s", err, markup)
			}
		}
	}
}

func TestASweepGoesAcrossAndDown(t *testing.T) {
	t.Parallel()
	v := open(t, `<div id="g" style="width:300px;height:100px;overflow:auto"><div style="width:900px;height:300px"></div></div>
		<script>g.onscroll = () => { if (g.scrollLeft > 500 && g.scrollTop > 150) document.title = 'corner' }</script>`, nil)
	v.Sweep(t.Context(), func() bool {
		title, _ := v.Title(t.Context())
		return title == "corner"
	})
	v.shows("corner")
}

func TestAStorageStateBringsItsIndexedDBAndPartitions(t *testing.T) {
	t.Parallel()
	const token = "firebase-token-8841"
	v := prepare(t, routes{"/": html(`<script>indexedDB.open('auth', 2).onsuccess = ({ target }) => {
		target.result.transaction('users').objectStore('users').index('byName').getAll().onsuccess = ({ target: { result: [ada, bob] } }) =>
			(document.title = [ada.accessToken.length, bob.since.getFullYear(), document.cookie]) }</script>`)}, Environment{},
		func(address string) (state *StorageState) {
			cookie := `{"name":%q,"value":"1","domain":"127.0.0.1","path":"/","secure":true,"partitionKey":%q,"_crHasCrossSiteAncestor":false}`
			if err := json.Unmarshal(fmt.Appendf(nil, `{"cookies":[`+cookie+`,`+cookie+`],"origins":[{"origin":%q,"indexedDB":[
				{"name":"auth","version":2,"stores":[{"name":"users","keyPath":"name","indexes":[{"name":"byName","keyPath":"name"}],"records":[
				{"value":{"name":"ada","accessToken":%q}},
				{"valueEncoded":{"o":[{"k":"name","v":"bob"},{"k":"last","v":{"e":{"n":"Error","m":"no"}}},{"k":"since","v":{"d":"2031-06-10T00:00:00Z"}}],"id":1}}]}]}]}]}`,
				"own", "http://127.0.0.1", "other", "https://shop.invalid", address, token), &state); err != nil {
				t.Fatal(err)
			}
			return state
		})
	v.must(v.Navigate(t.Context(), v.app.URL, patience))
	v.shows("19,2031,own=1")
	if _, hidden := v.hidden.Load(token); !hidden {
		t.Error("its token should be hidden")
	}
}

func TestLingeringEndsOnlyWhenThePageCanDoNoMore(t *testing.T) {
	t.Parallel()
	for _, later := range []string{
		`setTimeout(() => setTimeout(done, 100), 100)`,
		`const i = setInterval(() => (clearInterval(i), done()), 200)`,
		`document.body.animate({ opacity: 0.5 }, 200).onfinish = done`,
		`fetch('/').then((r) => r.text()).then(() => requestAnimationFrame(done))`,
	} {
		v := open(t, `<button>Go</button><script>const done = () => (document.title = 'done'); onclick = () => { `+later+` }</script>`, nil)
		v.click("text=Go")
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		_ = v.Await(ctx, Dormant, 0, time.Hour)
		if title, err := v.Title(ctx); title != "done" {
			t.Errorf("after %s the title is %q (%v)", later, title, err)
		}
		cancel()
	}
}
