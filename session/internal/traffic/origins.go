package traffic

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Permit refuses an address that no page may be sent to.
func (g *Gate) Permit(address string) error {
	parsed, err := url.Parse(address)
	switch {
	case address == "about:blank":
		return nil
	case err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "":
		return fmt.Errorf("%q is refused: an address must start with http:// or https://", address)
	case parsed.Port() == g.DebugPort && g.DebugPort != "" && mayBeDebugHost(parsed.Hostname()):
		return fmt.Errorf("%s is refused: it is the browser's debugging port", address)
	case len(g.Allowed) > 0 && !slices.ContainsFunc(g.Allowed, func(origin string) bool { return allows(origin, parsed) }):
		return fmt.Errorf("%s is outside --allowed-origins", address)
	}
	return nil
}

// mayBeDebugHost errs toward yes: Chrome's debugging server answers to localhost and to any IP address.
func mayBeDebugHost(host string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(host), "."), "localhost") || strings.Contains(host, ":") ||
		strings.Trim(host, "0123456789.") == ""
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// allows matches an origin such as https://app.example, http://localhost:* or *.example.
func allows(origin string, address *url.URL) bool {
	scheme, host, hasScheme := strings.Cut(strings.ToLower(strings.TrimSuffix(origin, "/")), "://")
	if !hasScheme {
		scheme, host = address.Scheme, scheme
	}
	defaultPort := defaultPorts[address.Scheme]
	host, anyPort := strings.CutSuffix(host, ":*")
	actual := strings.TrimSuffix(strings.ToLower(address.Host), ":"+defaultPort)
	if host = strings.TrimSuffix(host, ":"+defaultPort); anyPort {
		actual = strings.TrimSuffix(actual, ":"+address.Port())
	}
	domain, wild := strings.CutPrefix(host, "*")
	return scheme == address.Scheme && (actual == host || (wild && (domain == "" || domain[0] == '.') && strings.HasSuffix(actual, domain)))
}
