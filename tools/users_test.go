package tools_test

import (
	"slices"
	"strings"
	"testing"

	"edgepilot/scenarios"
	"edgepilot/session"
)

func TestUsersHaveAContextEachAndShareTheFlowsRecords(t *testing.T) {
	t.Parallel()
	for _, keeps := range []string{"cookie", "localStorage"} {
		t.Run(keeps, func(t *testing.T) {
			t.Parallel()
			s, c := borrow(t, keeps != "cookie"), openClub(t, keeps)
			s.signsIn(t, c, "ada", false)
			s.signsIn(t, c, "staff", false)
			s.must(t, "new_scenario", args{"setup": "sign-in-ada"})
			s.books(t, "Wheel {{unique}}")
			s.refuses(t, "user", args{"name": "staff", "setup": "nobody"}, `there is no scenario "nobody"`)
			s.must(t, "expect", args{"kind": "text", "value": "Hello ada"})
			s.must(t, "user", args{"name": "staff", "setup": "sign-in-staff"}, "Setup: PASS", "Hello staff")
			s.must(t, "click", args{"target": `css=li:has-text("Wheel {{unique}}") >> text=Approve`})
			s.must(t, "user", args{"name": "guest"})
			s.must(t, "navigate", args{"url": "/#public"}, "Sign in") // for a list without the booking, also in the others' turns
			s.must(t, "user", args{"name": "main"}, "Hello ada")
			s.must(t, "navigate", args{"url": "reload"})
			s.must(t, "expect", args{"kind": "text", "target": `css=li:has-text("Wheel {{unique}}")`, "value": "Approved"})
			s.must(t, "save_scenario", args{"name": "approval"})
			for range 2 {
				s.must(t, "replay", args{"name": "approval"}, "PASS")
			}
			c.locked(func() {
				if slices.ContainsFunc(c.bookings, func(b booking) bool { return b.Status != "Approved" || b.Owner != "ada" }) {
					t.Errorf("each run should have approved its own booking: %v", c.bookings)
				}
			})
			c.change("approval lost")
			s.refuses(t, "replay", args{"name": "approval", "timeout_ms": refusalMS}, "FAIL", `expected "Approved"`)
			c.change()
			s.must(t, "edit_scenario", args{"name": "sign-in-staff", "edits": []args{{"op": "set", "id": "s5", "field": "value", "value": "Bye"}}})
			s.refuses(t, "replay", args{"name": "approval", "timeout_ms": refusalMS}, "FAIL approval at sign-in-staff s5")
			s.refuses(t, "edit_scenario", args{"name": "sign-in-staff", "edits": []args{{"op": "set", "field": "setup", "value": "approval"}}}, "cycle")
		})
	}
}

func TestAnotherUsersRefusalsSayNothingOfASharedSignIn(t *testing.T) {
	t.Parallel()
	s, c := own(t, light(scenarios.Config{})), openClub(t, "cookie")
	s.signsIn(t, c, "staff", true)
	for name, address := range map[string]string{"a-quiet": "/", "b-polling": "/#private"} {
		s.must(t, "new_scenario", nil)
		s.must(t, "navigate", args{"url": c.URL + address}, "Sign in")
		s.must(t, "user", args{"name": "staff", "setup": "sign-in-staff"})
		s.must(t, "expect", args{"kind": "text", "value": "Hello staff"})
		s.must(t, "save_scenario", args{"name": name})
	}
	c.change()
	s.must(t, "replay", nil, "PASS: 3 scenarios")
	c.wantSignIns(t, 1)
}

func TestARequestMakesDataIsRefusedAndCleansUp(t *testing.T) {
	t.Parallel()
	for _, keeps := range []string{"cookie", "memory"} {
		t.Run(keeps, func(t *testing.T) {
			t.Parallel()
			s, c := borrow(t, keeps != "cookie"), openClub(t, keeps)
			s.signsIn(t, c, "ada", false)
			s.signsIn(t, c, "staff", false)
			s.must(t, "new_scenario", args{"setup": "sign-in-ada"})
			title := `Glaze {{quoted="a" \ b}} {{unique}}`
			s.must(t, "request", args{"request": "POST /api/bookings", "body": `{"title": "` + title + `"}`}, "answered 201")
			s.refuses(t, "request", args{"request": "POST /api/bookings/1/approve"}, "answered 403", "not recorded")
			s.must(t, "request", args{"request": "POST /api/bookings/1/approve", "status": 403}, "{{a1.id=1}}")
			s.must(t, "user", args{"name": "staff", "setup": "sign-in-staff"})
			s.must(t, "request", args{"request": "GET /api/bookings"}) // a setup's reads are not the flow's, so they show nothing before
			s.must(t, "click", args{"target": `css=li:has-text("{{unique}}") >> text=Approve`})
			s.must(t, "request", args{"request": "DELETE /api/bookings/1", "cleanup": true})
			if saved := s.must(t, "save_scenario", args{"name": "flow"}); strings.Contains(saved, "Not proved") {
				t.Errorf("the approval was shown before the cleanup:\n%s", saved)
			}
			c.locked(func() { c.bookings = []booking{{1, "Another's", "bob", "Pending"}} })
			s.must(t, "replay", args{"name": "flow"}, "PASS")
			c.change("anyone approves")
			s.refuses(t, "replay", args{"name": "flow"}, "FAIL flow at s2", "expected status 403", "Cleaned up: s6")
			c.change("no booking")
			s.refuses(t, "replay", args{"name": "flow"}, "FAIL flow at s1", "answered 500", "The cleanup s6 was not sent")
			if titles := c.titles(); !slices.Equal(titles, []string{"Another's"}) {
				t.Errorf("left in the club: %q", titles)
			}
		})
	}
}

func TestARequestNeedsNoPageAndKeepsToItsOrigins(t *testing.T) {
	t.Parallel()
	c, moved, other := openClub(t, "cookie"), openClub(t, "cookie"), openClub(t, "cookie")
	s := own(t, light(scenarios.Config{Browser: session.Options{AllowedOrigins: []string{c.URL, moved.URL}}}))
	s.refuses(t, "request", args{"request": "POST " + other.URL + "/api/session"}, "--allowed-origins")
	s.must(t, "request", args{"request": "POST " + c.URL + "/api/session", "body": args{"name": "ada", "password": clubPassword}})
	s.must(t, "request", args{"request": "POST /api/bookings", "body": args{"title": "Raku"}, "path": "id", "as": "booking"})
	s.must(t, "navigate", args{"url": "/"}, "Hello ada")
	s.must(t, "expect", args{"kind": "backend", "request": "/api/bookings", "path": "bookings.#(id=={{booking}}).title", "value": "Raku"})
	s.must(t, "save_scenario", args{"name": "flow"})
	if file := read(t, s.file("flow")); strings.Contains(file, clubPassword) {
		t.Errorf("the password is in:\n%s", file)
	}
	s.must(t, "replay", args{"name": "flow", "base_url": moved.URL}, "PASS")
	if len(c.titles()) != 1 || len(moved.titles()) != 1 {
		t.Errorf("the recorded app has %q, and the moved one %q", c.titles(), moved.titles())
	}
	other.wantSignIns(t, 0)

	c.change("redirects") // whoever is not signed in is sent to a page, which answers 200
	s.must(t, "edit_scenario", args{"name": "flow", "edits": []args{{"op": "remove", "id": "s1"}, {"op": "set", "id": "s2", "field": "path", "value": ""}}})
	s.refuses(t, "replay", args{"name": "flow"}, "FAIL flow at s2", "redirected to /")
}
