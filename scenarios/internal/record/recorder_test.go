package record

import (
	"testing"

	"edgepilot/oracle/model"
)

func TestOnlyAnAddressOfAKnownOriginMovesWithIt(t *testing.T) {
	origins := []model.Origin{{Name: "app", URL: "http://localhost:3000"}}
	for address, want := range map[string]string{
		"http://localhost:3000/cart?n=1": "{{origin.app}}/cart?n=1",
		"http://localhost:30001/cart":    "http://localhost:30001/cart",
		"reload":                         "reload",
	} {
		if got := bindOrigin(address, origins); got != want {
			t.Errorf("%s became %s", address, got)
		}
	}
}
