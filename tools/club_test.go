package tools_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// club is an app with sign-ins and roles: members book, and staff approve.
type club struct {
	*httptest.Server

	mu sync.Mutex
	// keeps is where a page keeps its sign-in: in a cookie, or as a bearer token in localStorage, indexedDB or memory.
	keeps    string
	changes  []string
	sessions map[string]string
	bookings []booking
	lastID   int
	signIns  int
}

type booking struct {
	ID     int    `json:"id"`
	Title  string `json:"title"`
	Owner  string `json:"owner"`
	Status string `json:"status"`
}

const clubPassword = "wheel-and-kiln"

const clubPage = `<!doctype html><meta charset="utf-8"><title>Club</title><link rel="icon" href="data:,"><main></main><script type="module">
const keeps = '%s', path = '%s', extra = '%s', main = document.querySelector('main');
const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
const open = () => Object.assign(indexedDB.open('club'), { onupgradeneeded: (e) => e.target.result.createObjectStore('kept') });
// Only where it is used: no action's reply waits for a database to open.
const database = keeps === 'indexedDB' && (await done(open())), kept = () => database.transaction('kept', 'readwrite').objectStore('kept');
let token = database ? (await done(kept().get('user')))?.token : localStorage.token;
const call = (method, url, body) => fetch(url, {
  method, body: body && JSON.stringify(body), headers: { 'content-type': 'application/json', ...(token && { authorization: 'Bearer ' + token }) },
});
const submits = (handle) => (main.querySelector('form').onsubmit = (e) => (e.preventDefault(), handle(Object.fromEntries(new FormData(e.target)))));
async function show() {
  const answer = await call('GET', path);
  if (!answer.ok) {
    main.innerHTML = '<form><label>Name <input name="name"></label><label>Password <input name="password" type="password"></label><button>Sign in</button></form>';
    return submits(async (form) => {
      const given = await call('POST', '/api/session', form);
      if (!given.ok) return;
      token = (await given.json()).token;
      if (keeps === 'localStorage') localStorage.token = token;
      if (keeps === 'indexedDB') await done(kept().put({ token }, 'user'));
      show();
    });
  }
  const { name, bookings } = await answer.json();
  main.innerHTML = '<h1>Hello ' + name + '</h1><button id="out">Sign out</button><form><label>Title <input name="title"></label>' + extra +
    '<button>Book</button></form><ul>' + bookings.map((b) => '<li><b>' + b.title + '</b> <i>' + b.status + '</i> ' +
    (name === 'staff' ? '<button data-id="' + b.id + '">Approve</button>' : '') + '</li>').join('') + '</ul>';
  submits((form) => call('POST', path, form).then(show));
  for (const button of main.querySelectorAll('[data-id]')) button.onclick = () => call('POST', path + '/' + button.dataset.id + '/approve').then(show);
  main.querySelector('#out').onclick = () => call('DELETE', '/api/session').then(() => (localStorage.clear(), show()));
}
show();
if (location.hash) setInterval(() => call('GET', path + '?' + location.hash.slice(1)), 50);
</script>`

func openClub(t testing.TB, keeps string) *club {
	t.Helper()
	c := &club{keeps: keeps, sessions: map[string]string{}}
	c.Server = httptest.NewServer(c)
	t.Cleanup(c.Close)
	return c
}

// locked changes or reads the club between requests.
func (c *club) locked(work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	work()
}

// change puts a release in force, and starts the count of sign-ins anew.
func (c *club) change(changes ...string) { c.locked(func() { c.changes, c.signIns = changes, 0 }) }

func (c *club) wantSignIns(t testing.TB, want int) {
	t.Helper()
	c.locked(func() {
		if c.signIns != want {
			t.Errorf("there were %d sign-ins, not %d", c.signIns, want)
		}
		c.signIns = 0
	})
}

func (c *club) titles() (titles []string) {
	c.locked(func() {
		for _, b := range c.bookings {
			titles = append(titles, b.Title)
		}
	})
	return titles
}

func (c *club) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	has := func(change string) bool { return slices.Contains(c.changes, change) }
	path := map[bool]string{false: "/api/bookings", true: "/api/reservations"}[has("renamed")]
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if cookie, err := r.Cookie("session"); err == nil {
		token = cookie.Value
	}
	var sent map[string]string
	_ = json.NewDecoder(r.Body).Decode(&sent)
	status, answer := http.StatusOK, any(args{"ok": true})
	rest, isBookings := strings.CutPrefix(r.URL.Path, path)
	id, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(rest, "/"), "/approve"))
	at, name := slices.IndexFunc(c.bookings, func(b booking) bool { return b.ID == id }), c.sessions[token]
	switch {
	case r.URL.Path == "/":
		extra := map[bool]string{true: `<label>Postcode <input name="postcode" required></label>`}[has("postcode")]
		fmt.Fprintf(w, clubPage, c.keeps, path, extra)
		return
	case r.URL.Path == "/api/session" && r.Method == http.MethodPost:
		c.signIns++
		status, answer = c.signIn(w, sent, has("no sign-in"))
	case r.URL.Query().Has("public"):
		answer = args{"name": name, "bookings": []booking{}}
	case name == "" && has("redirects") && r.Method != http.MethodGet:
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	case name == "" || (r.Method != http.MethodGet && r.Header.Get("Origin") != "http://"+r.Host):
		status = http.StatusUnauthorized
	case r.URL.Path == "/api/session":
		delete(c.sessions, token)
		http.SetCookie(w, &http.Cookie{Name: "session", Path: "/", MaxAge: -1})
	case !isBookings || (rest != "" && at < 0):
		status = http.StatusNotFound
	case r.Method == http.MethodGet:
		isOthers := func(b booking) bool { return b.Owner != name && name != "staff" }
		answer = args{"name": name, "bookings": slices.DeleteFunc(append([]booking{}, c.bookings...), isOthers)}
	case r.Method == http.MethodDelete:
		c.bookings = slices.Delete(c.bookings, at, at+1)
	case rest == "" && (has("no booking") || (has("every other booking") && c.lastID%2 == 0)):
		c.lastID++
		status = http.StatusInternalServerError
	case rest == "" && has("refuses"):
		status = http.StatusUnprocessableEntity
	case rest == "":
		c.lastID++
		c.bookings = append(c.bookings, booking{c.lastID, sent["title"], name, "Pending"})
		status, answer = http.StatusCreated, c.bookings[len(c.bookings)-1]
	case name != "staff" && !has("anyone approves"):
		status = http.StatusForbidden
	case !has("approval lost"):
		c.bookings[at].Status = "Approved"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer)
}

func (c *club) signIn(w http.ResponseWriter, sent map[string]string, isBroken bool) (int, any) {
	if isBroken {
		return http.StatusInternalServerError, args{}
	} else if !strings.HasPrefix(sent["password"], clubPassword) {
		return http.StatusUnauthorized, args{}
	}
	token := rand.Text()
	if c.sessions[token] = sent["name"]; c.keeps != "cookie" {
		return http.StatusOK, args{"token": token}
	}
	http.SetCookie(w, &http.Cookie{Name: "session", Value: token, Path: "/", HttpOnly: true})
	return http.StatusOK, args{}
}

// The flows of the club.

func (s *server) signsIn(t testing.TB, c *club, name string, once bool) {
	t.Helper()
	s.must(t, "new_scenario", nil)
	s.must(t, "navigate", args{"url": c.URL})
	s.must(t, "fill", args{"fields": []args{{"target": "label=Name", "value": name}, {"target": "label=Password", "value": clubPassword}}})
	s.must(t, "click", args{"target": "text=Sign in"})
	s.must(t, "expect", args{"kind": "text", "value": "Hello " + name})
	s.must(t, "save_scenario", args{"name": "sign-in-" + name, "once": once})
}

func (s *server) books(t testing.TB, title string) {
	t.Helper()
	s.must(t, "fill", args{"target": "label=Title", "value": title})
	s.must(t, "click", args{"target": "text=Book"})
	s.must(t, "expect", args{"kind": "text", "value": title})
}

// savesBookings saves a flow of ada's under each name.
func (s *server) savesBookings(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		s.must(t, "new_scenario", args{"setup": "sign-in-ada"})
		s.books(t, name+" {{unique}}")
		s.must(t, "save_scenario", args{"name": name})
	}
}
