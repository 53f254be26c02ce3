package traffic

import (
	"fmt"
	"net/url"
	"regexp"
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
	allowed, _ := regexp.MatchString(originPattern(origin), originOf(address.String())) // it is made of quoted parts
	return allowed
}

// AllowedPattern is a regular expression, for Go and JavaScript alike, for the origins that pages may reach; or nothing for all.
func (g *Gate) AllowedPattern() string {
	patterns := make([]string, len(g.Allowed))
	for i, origin := range g.Allowed {
		patterns[i] = originPattern(origin)
	}
	return strings.Join(patterns, "|")
}

// originPattern matches origins as Chrome writes them, with no default port.
func originPattern(origin string) string {
	scheme, host, hasScheme := strings.Cut(strings.ToLower(strings.TrimSuffix(origin, "/")), "://")
	schemes := []string{strings.Replace(scheme, "ws", "http", 1)}
	if !hasScheme {
		schemes, host = []string{"http", "https"}, scheme
	}
	var forms []string
	for _, scheme := range schemes {
		name, anyPort := strings.CutSuffix(strings.TrimSuffix(host, ":"+defaultPorts[scheme]), ":*")
		form := regexp.QuoteMeta(scheme + "://" + name)
		if domain, wild := strings.CutPrefix(name, "*"); wild && (domain == "" || domain[0] == '.') {
			form = regexp.QuoteMeta(scheme) + "://.*" + regexp.QuoteMeta(domain)
		}
		if anyPort {
			form += `(:\d+)?`
		}
		forms = append(forms, form)
	}
	return "^(" + strings.Join(forms, "|") + ")$"
}
