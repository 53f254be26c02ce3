package plan

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// Target says where a run is pointed.
type Target struct {
	BaseURL string
	// Vars may hold "origin.NAME".
	Vars map[string]string
}

// originsOf points a part's origins there. main is the scenario that was asked for.
func (t Target) originsOf(part, main Part) ([]model.Origin, error) {
	origins := slices.Clone(part.Origins)
	for i, origin := range origins {
		// A setup's origin moves with the main scenario's origin of the same address.
		standsAlone := len(origins) == 1 && !hasURL(main.Origins, origin.URL)
		name, isFirst := origin.Name, i == 0 && (len(main.Origins) == 0 || origin.URL == main.Origins[0].URL || standsAlone)
		if at := slices.IndexFunc(main.Origins, func(other model.Origin) bool { return other.URL == origin.URL }); at >= 0 {
			name, isFirst = main.Origins[at].Name, at == 0
		}
		moved := t.Vars["origin."+name]
		if isFirst && t.BaseURL != "" {
			moved = t.BaseURL
		}
		if moved == "" {
			continue
		}
		parsed, err := url.Parse(moved)
		if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" || parsed.RawQuery != "" {
			return nil, fmt.Errorf("%q is not a base URL such as https://staging.example.com", moved)
		}
		// As Chrome will write it.
		parsed.Host = strings.TrimSuffix(strings.ToLower(parsed.Host), map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme])
		origins[i].URL = strings.TrimSuffix(parsed.String(), "/")
	}
	return origins, nil
}

func hasURL(origins []model.Origin, address string) bool {
	return slices.ContainsFunc(origins, func(o model.Origin) bool { return o.URL == address })
}

// move is an origin that a run points elsewhere. to may have a user and password, and plain has none.
type move struct{ from, to, plain string }

// Moves are a part's origins in a run, with those that are not where they were recorded.
type Moves struct {
	Origins []model.Origin
	moved   []move
}

// Move points a part's origins at the target. hide is told of a password in one.
func (t Target) Move(part, main Part, hide func(string)) (Moves, error) {
	origins, err := t.originsOf(part, main)
	if err != nil {
		return Moves{}, err
	}
	m := Moves{Origins: origins}
	for i, recorded := range part.Origins {
		to := origins[i].URL
		plain, user := model.CutUser(to)
		if _, password, has := strings.Cut(user, ":"); has {
			hide(password)
		}
		origins[i].URL = plain
		if to != recorded.URL {
			m.moved = append(m.moved, move{recorded.URL, to, plain})
		}
	}
	return m, nil
}

// Any reports whether an origin has moved.
func (ms Moves) Any() bool { return len(ms.moved) > 0 }

// Left returns the test for an address on a host that the run has moved away from.
func (ms Moves) Left() func(address string) bool {
	hostOf := func(address string) string {
		origin, _ := model.SplitURL(nil, address)
		_, host, _ := strings.Cut(origin, "://") // a socket has another scheme
		return host
	}
	hosts := map[string]bool{}
	for _, m := range ms.moved {
		hosts[hostOf(m.from)] = true
	}
	for _, origin := range ms.Origins {
		delete(hosts, hostOf(origin.URL))
	}
	return func(address string) bool { return hosts[hostOf(address)] }
}

// Address points a step's address at its origin's new place, also where it is written out.
func (ms Moves) Address(written, expanded string) string {
	for _, m := range ms.moved {
		from := m.from
		if strings.HasPrefix(written, "{{origin.") {
			from = m.plain
		}
		if moved := format.MoveAddress(expanded, from, m.to); moved != expanded {
			return moved
		}
	}
	return expanded
}
