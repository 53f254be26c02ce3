//go:build exports

package convert

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// club is the backend of testdata/site/club.html. Ada is known by a bearer token, and the staff by a cookie.
type club struct {
	anyoneApproves bool
	onlyStaffGetOK bool // which their page goes on doing in Ada's turn

	mu       sync.Mutex
	bookings []map[string]any
	writes   []string
}

func (c *club) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	user := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if cookie, err := r.Cookie("user"); err == nil {
		user = cookie.Value
	}
	var sent map[string]string
	_ = json.NewDecoder(r.Body).Decode(&sent)
	status, answer := http.StatusOK, map[string]any{"ok": true}
	switch {
	case !strings.HasPrefix(r.URL.Path, "/api/"):
		http.ServeFile(w, r, "testdata/site/club.html")
		return
	case r.URL.Path == "/api/session":
		if user, answer["token"] = "", sent["name"]; sent["name"] == "staff" {
			answer["token"] = "unused"
			http.SetCookie(w, &http.Cookie{Name: "user", Value: "staff", Path: "/", HttpOnly: true})
		}
	case user == "" || (r.Method != http.MethodGet && r.Header.Get("Origin") != "http://"+r.Host):
		status = http.StatusUnauthorized
	case r.Method == http.MethodGet:
		answer = map[string]any{"name": user, "bookings": append([]map[string]any{}, c.bookings...)}
		if c.onlyStaffGetOK && user != "staff" && len(c.bookings) > 0 {
			status = http.StatusAccepted
		}
	case r.Method == http.MethodDelete:
		c.bookings = nil
	case r.URL.Path == "/api/bookings":
		status, answer = http.StatusCreated, map[string]any{"id": 70, "title": sent["title"], "owner": user, "status": "Pending"}
		c.bookings = append(c.bookings, answer)
	case user != "staff" && !c.anyoneApproves:
		status = http.StatusForbidden
	default:
		c.bookings[0]["status"] = "Approved"
	}
	if title := sent["title"]; user != "" && r.Method != http.MethodGet {
		c.writes = append(c.writes, fmt.Sprintf("%s %s %s %d", user, r.Method, r.URL.Path, status)+title[:max(strings.LastIndex(title, " "), 0)])
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer)
}

func TestPlaywrightRunsUsersRequestsAndRows(t *testing.T) {
	t.Parallel()
	dir := playwrightProject(t)
	const books, approves, cleans = "ada POST /api/bookings 201", " POST /api/bookings/70/approve ", "staff DELETE /api/bookings/70 200"
	for says, test := range map[string]struct {
		club      *club
		approvals []string
	}{
		"2 passed":              {&club{}, []string{"ada" + approves + "403", "staff" + approves + "200"}},
		"answered 200, not 403": {&club{anyoneApproves: true}, []string{"ada" + approves + "200"}},
		"202, not 200":          {&club{onlyStaffGetOK: true}, []string{"ada" + approves + "403", "staff" + approves + "200"}},
	} {
		server := httptest.NewServer(test.club)
		output, err := runIn(dir, []string{"SHOP=" + server.URL, "EDGEPILOT_SECRET_PASSWORD=sesame"}, "node_modules/.bin/playwright", "test", "approval.spec.ts")
		server.Close()
		if (err != nil) == (says == "2 passed") || !strings.Contains(output, says) {
			t.Errorf("want %q, got %v\n%s", says, err, output)
		}
		want := slices.Concat([]string{books + "Glaze"}, test.approvals, []string{cleans, books + `A "b" \ ${c}'`}, test.approvals, []string{cleans})
		if !slices.Equal(test.club.writes, want) {
			t.Errorf("the club saw %q, want %q", test.club.writes, want)
		}
	}
}
