// Package shop is the spa that the demo, the benchmarks and the tests book a treatment at.
package shop

import (
	"database/sql"
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Mode is the state that the shop is in.
type Mode int

// The modes.
const (
	Original Mode = iota
	// Redesigned has other markup, order and words, and one more treatment.
	Redesigned
	// Broken stores no order and gives no id, while its page says thank you all the same.
	Broken
	// Announcing covers the checkout with a dialog.
	Announcing
	// Forgetful answers an order as ever, and stores none.
	Forgetful
	// Overcharging answers and shows an order as ever, and its ledger has ten times the price.
	Overcharging
)

type treatment struct {
	ID      int
	Name    string
	Minutes int
	Price   int
}

var treatments = []treatment{{11, "Swedish massage", 60, 79}, {12, "Hot stone massage", 75, 95}, {13, "Deep tissue massage", 60, 89},
	{14, "Seaweed wrap", 45, 64}, {15, "Rose facial", 50, 72}, {16, "Foot ritual", 30, 38}}

//go:embed shop.html
var pageSource string

// Shop is a running shop.
type Shop struct {
	URL string

	server *http.Server
	page   *template.Template
	ledger *sql.DB
	mu     sync.Mutex
	mode   Mode
	counts bool
	lastID int
	orders []string
	stored []map[string]any
}

// Open serves a shop on a port of the loopback address, or with "0" on a free one.
func Open(port string) (*Shop, error) {
	page, err := template.New("shop").Parse(pageSource)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		return nil, err
	}
	s := &Shop{URL: "http://" + listener.Addr().String(), page: page}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", s.show)
	routes.HandleFunc("GET /checkout", s.show)
	routes.HandleFunc("POST /api/basket", s.addToBasket)
	routes.HandleFunc("GET /api/orders", s.list)
	routes.HandleFunc("POST /order", s.order)
	s.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: routes}
	go func() { _ = s.server.Serve(listener) }() // it ends with Close
	return s, nil
}

// Close stops serving.
func (s *Shop) Close() {
	_ = s.server.Close()
	if s.ledger != nil {
		_ = s.ledger.Close()
	}
}

// Set changes the shop.
func (s *Shop) Set(mode Mode) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mode = mode
}

// CountOrders makes its checkout read the orders on load, which gives a scenario something to read back.
func (s *Shop) CountOrders() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts = true
}

// Orders returns what has been booked, one line an order.
func (s *Shop) Orders() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.orders)
}

func chosen(r *http.Request) treatment {
	if cookie, err := r.Cookie("basket"); err == nil {
		if at := slices.IndexFunc(treatments, func(t treatment) bool { return strconv.Itoa(t.ID) == cookie.Value }); at >= 0 {
			return treatments[at]
		}
	}
	return treatment{}
}

func (s *Shop) show(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	redesigned, announces, counts := s.mode == Redesigned, s.mode == Announcing, s.counts
	s.mu.Unlock()
	offered := slices.Clone(treatments)
	if redesigned {
		offered = append(offered, treatment{17, "Bamboo massage", 60, 99})
		slices.Reverse(offered)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = s.page.Execute(w, map[string]any{ // the browser may have left
		"New": redesigned, "Announces": announces, "Counts": counts,
		"Checkout": r.URL.Path == "/checkout", "Treatments": offered, "Chosen": chosen(r),
	})
}

func (s *Shop) list(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer(w, http.StatusOK, map[string]any{"orders": append([]map[string]any{}, s.stored...)})
}

func answer(w http.ResponseWriter, status int, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the browser may have left
}

func (s *Shop) addToBasket(w http.ResponseWriter, r *http.Request) {
	var item struct{ TreatmentID int }
	if err := json.NewDecoder(r.Body).Decode(&item); err != nil {
		answer(w, http.StatusBadRequest, map[string]any{"error": err.Error()})
		return
	}
	http.SetCookie(w, &http.Cookie{Name: "basket", Value: strconv.Itoa(item.TreatmentID), Path: "/"})
	answer(w, http.StatusOK, map[string]any{"ok": true})
}

func (s *Shop) order(w http.ResponseWriter, r *http.Request) {
	var order struct{ Guest, Therapist, Date, Time, Card string }
	item := chosen(r)
	err := json.NewDecoder(r.Body).Decode(&order)
	incomplete := slices.Contains([]string{order.Guest, order.Therapist, order.Date, order.Time, order.Card}, "")
	if err != nil || item.ID == 0 || incomplete {
		answer(w, http.StatusUnprocessableEntity, map[string]any{"error": "a treatment and every field are needed"})
		return
	}
	confirmation := map[string]any{"status": "confirmed", "guest": order.Guest, "createdAt": time.Now().UTC().Format(time.RFC3339)}
	s.mu.Lock()
	if s.mode != Broken {
		s.lastID++
		confirmation["orderId"] = 48150000 + s.lastID
	}
	if s.mode != Broken && s.mode != Forgetful {
		s.orders = append(s.orders, fmt.Sprintf("%s for %s with %s at %s", item.Name, order.Guest, order.Therapist, order.Time))
		s.stored, err = append(s.stored, confirmation), s.book(order.Guest, order.Therapist, order.Date, item.Price)
	}
	s.mu.Unlock()
	if err != nil {
		answer(w, http.StatusInternalServerError, map[string]any{"error": err.Error()})
		return
	}
	answer(w, http.StatusOK, confirmation)
}

// Call is one call of an edge-pilot tool.
type Call struct {
	Tool      string
	Arguments map[string]any
}

// Checkout is what an agent does to book a treatment at the shop with this address.
func Checkout(address string) []Call {
	type args = map[string]any
	return []Call{
		{"navigate", args{"url": address + "/"}},
		{"click", args{"target": "css=li:nth-child(2) button"}},
		{"fill", args{"target": "label=Guest name", "value": "Ada Lovelace"}},
		{"fill", args{"target": "label=Therapist", "value": "Mina"}},
		{"fill", args{"target": "label=Date", "value": "{{today+3d}}"}},
		{"click", args{"target": `role=button[name="10:30"]`, "any": true}},
		{"fill", args{"target": "label=Card number", "value": "4242 4242 4242 4242"}},
		{"click", args{"target": `role=button[name="Place order"]`}},
		{"expect", args{"kind": "text", "value": "Thank you"}},
	}
}
