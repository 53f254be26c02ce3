package session

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"edgepilot/fingerprint"
)

// catalogue opens a page of so many elements, of which two in five are links or buttons, in look-alike rows.
func catalogue(b *testing.B, elements int) *Session {
	b.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><h1>Catalogue</h1><ul>")
		for n := range elements / 5 {
			fmt.Fprintf(w, `<li><h2>Article %d</h2><p>$%d.00</p><a href="/a/%[1]d">Details</a><button>Add to cart</button></li>`, 1000+n, n%90)
		}
	}))
	b.Cleanup(server.Close)
	browser, err := Open(b.Context(), Options{Headless: true, ExecutablePath: os.Getenv("EDGEPILOT_EXECUTABLE_PATH")})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(browser.Close)
	s, err := browser.NewSession(b.Context(), Environment{Width: 1280, Height: 720}, nil, func(string) {})
	if err == nil {
		err = s.Navigate(b.Context(), server.URL, time.Minute)
	}
	if err != nil {
		b.Fatal(err)
	}
	return s
}

// BenchmarkFind is what a replayed step does to find its element: survey, match, ask Chrome, match again.
func BenchmarkFind(b *testing.B) {
	for _, elements := range []int{1000, 10000} {
		b.Run(fmt.Sprint(elements), func(b *testing.B) {
			s, ctx := catalogue(b, elements), b.Context()
			node, err := s.Find(ctx, "css=li:nth-child(150) button")
			if err != nil {
				b.Fatal(err)
			}
			around, err := s.SurveyAround(ctx, node)
			if err != nil {
				b.Fatal(err)
			}
			print := fingerprint.Record(around.Elements, around.Target, fingerprint.Made{})
			for b.Loop() {
				survey, match, err := s.Locate(ctx, print, fingerprint.Provable, false, func(text string) string { return text })
				if err != nil || match.Index < 0 || survey.Nodes[match.Index] != node {
					b.Fatal(match.Refusal, err)
				}
			}
		})
	}
}

func BenchmarkSnapshot(b *testing.B) {
	for _, elements := range []int{10000, 50000} {
		b.Run(fmt.Sprint(elements), func(b *testing.B) {
			s := catalogue(b, elements)
			for b.Loop() {
				if lines, err := s.Snapshot(b.Context(), Node{}); err != nil || len(lines) < elements*3/5 {
					b.Fatal(len(lines), err)
				}
			}
		})
	}
}

// BenchmarkCapture is a click without and with a person's recording, which fingerprints the element before the page reacts.
func BenchmarkCapture(b *testing.B) {
	s := catalogue(b, 1000)
	node, err := s.Find(b.Context(), "css=li:nth-child(150) button")
	if err != nil {
		b.Fatal(err)
	}
	for _, capturing := range []bool{false, true} {
		b.Run(fmt.Sprint(capturing), func(b *testing.B) {
			if capturing {
				s.Capture(b.Context())
			}
			for b.Loop() {
				if _, err := node.Click(b.Context(), Press{}); err != nil {
					b.Fatal(err)
				}
			}
			if capturing && len(s.EndCapture(b.Context())) == 0 {
				b.Fatal("nothing was captured")
			}
		})
	}
}
