package scenarios

import "testing"

func TestAUseCoversItsPathAndWhatIsUnderIt(t *testing.T) {
	for _, c := range []struct {
		wanted, has string
		covers      bool
	}{
		{"/api/orders", "POST /api/orders", true},
		{"api/orders/", "PATCH /api/orders/{id}/pay", true},
		{"/api/orders", "GET /api/orders-archive", false},
		{"/api/orders/[id]/pay", "POST /api/orders/{id}/pay", true},
		{"http://localhost:3000/api/orders/57?x=1", "GET /api/orders/{{a1.id=12}}", true},
		{"/api/orders/new", "GET /api/orders/{id}", false},
		{"/api/*/pay", "POST /api/orders/pay", true},
		{"delete /api/orders", "POST /api/orders", false},
		{"/", "GET {{origin.app}}", true},
		{"/", "GET {{origin.app}}/cart", false},
		{"/cart", "GET {{origin.app}}/cart?step=2", true},
		{"AddItem", "POST /graphql AddItem", true},
		{"/graphql AddItem", "POST /graphql ListItems", false},
		{"/cart", "GET back", false},
	} {
		if got := parseUse(c.wanted).covers(parseUse(c.has)); got != c.covers {
			t.Errorf("%q covers %q: %v", c.wanted, c.has, got)
		}
	}
}
