package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
)

// site has the pages that are larger or busier than the shop's.
type site struct {
	*httptest.Server

	mu        sync.Mutex
	notes     []args
	noteReads int
	received  int64 // bytes of uploads
}

const pageStart = `<!doctype html><html lang="en"><title>Bench</title><link rel="icon" href="data:,"><h1>Bench</h1><p id="said"></p>
<script>
  const get = (path) => fetch(path).then((r) => r.json());
  const post = (path, body) => fetch(path, { method: 'POST', body,
    headers: body instanceof Blob ? {} : { 'content-type': 'application/json' } }).then((r) => r.json());
  const say = (words) => (said.textContent = words);
</script>`

var pages = map[string]string{
	// 2,000 rows of five elements.
	"rows": "<ul>" + rows(2000) + "</ul>",
	// A click makes a write and three reads.
	"clicks": `<button id="go">Add one</button><script>
  go.onclick = async () => {
    const { id } = await post('/api/items', JSON.stringify({ kind: 'bolt' }));
    await Promise.all([get('/api/read/items/' + id), get('/api/read/stock'), get('/api/read/totals')]);
    say('Added ' + id);
  };</script>`,
	// As many reads on load as the query says. Their names are letters, so that none passes for an id.
	"reads": `<label>Name <input id="who"></label><button id="go" hidden>Save</button><script>
  const word = (n) => [...String(n)].map((digit) => 'bdfklmprst'[digit] + 'a').join('');
  Promise.all(Array.from({ length: location.search.slice(1) }, (_, n) => get('/api/read/' + word(n)))).then(() => (go.hidden = false));
  go.onclick = () => post('/api/items', JSON.stringify({ who: who.value })).then(() => say('Saved'));</script>`,
	"upload": `<button id="go">Upload</button><button id="tick" onclick="say('Tick ' + performance.now())">Tick</button><script>
  const rows = () => JSON.stringify(Array.from({ length: 300000 }, (_, id) => ({ id, text: 'lorem ipsum '.repeat(7) })));
  go.onclick = () => post('/api/uploads', location.search === '?blob' ? new Blob([rows()]) : rows()).then(() => say('Uploaded'));</script>`,
	// The list is read on load only, so that nothing but reading back shows a note to be stored.
	"notes": `<label>Note <input id="note"></label><button id="go" hidden>Add</button><ul id="list"></ul><script>
  const show = ({ text }) => list.append(Object.assign(document.createElement('li'), { textContent: text }));
  get('/api/notes').then((all) => { all.forEach(show); go.hidden = false });
  go.onclick = () => post('/api/notes', JSON.stringify({ text: note.value })).then((made) => { show(made); say('Added') });</script>`,
}

func rows(count int) string {
	var all strings.Builder
	for i := range count {
		const row = `<li><b>Part %d</b> <span>%d in stock</span> <a href="/parts/%[1]d">Details</a> <button>Order</button></li>`
		fmt.Fprintf(&all, row, i, i%40)
	}
	return all.String()
}

func openSite() *site {
	s := &site{notes: []args{{"id": 7000000, "text": "Water the ferns"}}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{page}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pageStart, pages[r.PathValue("page")]) })
	api := func(pattern string, answer func(*http.Request) any) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(answer(r)) // the browser may have left
		})
	}
	lastID := 5000000
	api("POST /api/items", func(*http.Request) any {
		lastID++
		return args{"id": lastID, "status": "created"}
	})
	api("GET /api/read/", func(*http.Request) any {
		return args{"items": []args{{"name": "bolt", "count": lastID % 1000}}, "page": 1}
	})
	api("POST /api/uploads", func(r *http.Request) any {
		size, err := io.Copy(io.Discard, r.Body)
		s.received += size
		return args{"ok": err == nil}
	})
	api("GET /api/notes", func(*http.Request) any {
		s.noteReads++
		return s.notes
	})
	api("POST /api/notes", func(r *http.Request) any {
		note := args{"id": 7000000 + len(s.notes)}
		check(json.NewDecoder(r.Body).Decode(&note))
		s.notes = append(s.notes, note)
		return note
	})
	s.Server = httptest.NewServer(routes)
	return s
}

func (s *site) counts() (noteReads int, received int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.noteReads, s.received
}
