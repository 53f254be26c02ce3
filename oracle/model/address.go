package model

import (
	"net/url"
	"strings"
)

// Origin is a site that a flow talks to, under a name, so that it can be pointed elsewhere.
type Origin struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// SplitURL returns the name of the origin that an address is under, and the rest of it. An address
// under none gives its own scheme and host. A user and password are no part of either.
func SplitURL(origins []Origin, address string) (origin, rest string) {
	address, _ = CutUser(address)
	longest := 0
	for _, o := range origins {
		after, ok := strings.CutPrefix(address, o.URL)
		if ok && len(o.URL) > longest && (after == "" || strings.ContainsAny(after[:1], "/?#")) {
			origin, rest, longest = o.Name, after, len(o.URL)
		}
	}
	if longest > 0 {
		return origin, rest
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return "", address
	}
	origin = parsed.Scheme + "://" + parsed.Host
	parsed.Scheme, parsed.Host = "", ""
	return origin, parsed.String()
}

// CutUser parts an address from its "user:password", as that is written.
func CutUser(address string) (plain, user string) {
	scheme, rest, _ := strings.Cut(address, "://")
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	if at := strings.LastIndex(authority, "@"); at >= 0 && !strings.ContainsAny(scheme, "/?#") {
		return scheme + "://" + rest[at+1:], rest[:at]
	}
	return address, ""
}

// Operation identifies a kind of call.
type Operation struct {
	Method string `json:"method"`
	Origin string `json:"origin"`
	// Path has {id} for each segment that names a record.
	Path string `json:"path"`
	// Name tells apart operations that share an address: a GraphQL operation, an RPC method, a message's type.
	Name string `json:"name,omitempty"`
}

func (o Operation) String() string {
	return strings.TrimSpace(o.Method + " " + o.Path + " " + o.Name)
}

// Place is an address without its query, in which {id} stands for a record's id, and a step's id, such
// as {s7}, for a segment made from what that step typed.
type Place struct {
	Origin string `json:"origin"`
	Path   string `json:"path"`
	// Failed is set where its query states a failure, as ?error=declined does.
	Failed bool `json:"failed,omitempty"`
}
