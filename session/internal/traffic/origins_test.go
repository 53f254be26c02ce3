package traffic

import (
	"net/url"
	"strings"
	"testing"
)

func TestOriginsAreAllowedExactly(t *testing.T) {
	for pair, want := range map[string]bool{
		"https://a.example https://a.example:443/x": true, "a.example http://a.example/": true, "*.a.example https://cdn.a.example": true, "http://localhost:* http://localhost:81": true,
		"https://a.example http://a.example": false, "https://a.example https://a.example:8443": false, "*.a.example https://evila.example": false,
		"https://a.example https://a.example.evil.example": false, "https://a.example https://a.example@evil.example": false,
	} {
		origin, address, _ := strings.Cut(pair, " ")
		if parsed, _ := url.Parse(address); allows(origin, parsed) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}
