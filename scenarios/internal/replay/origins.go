package replay

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// originsOf points a part's origins where the options say. main is the scenario that was asked for.
func (o *Options) originsOf(part, main Part) ([]model.Origin, error) {
	origins := slices.Clone(part.Origins)
	for i, origin := range origins {
		// A setup's origin moves with the main scenario's origin of the same address.
		standsAlone := len(origins) == 1 && !hasURL(main.Origins, origin.URL)
		name, isFirst := origin.Name, i == 0 && (len(main.Origins) == 0 || origin.URL == main.Origins[0].URL || standsAlone)
		if at := slices.IndexFunc(main.Origins, func(other model.Origin) bool { return other.URL == origin.URL }); at >= 0 {
			name, isFirst = main.Origins[at].Name, at == 0
		}
		moved := o.Vars["origin."+name]
		if isFirst && o.BaseURL != "" {
			moved = o.BaseURL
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

// moveOrigins gives the part its origins, and keeps the run from those that it has left.
func (r *Run) moveOrigins(ctx context.Context) error {
	origins, err := r.originsOf(r.part(), r.Main())
	if err != nil {
		return err
	}
	for i, recorded := range r.part().Origins {
		to := origins[i].URL
		plain, user := model.CutUser(to)
		if _, password, has := strings.Cut(user, ":"); has {
			r.Vault.Hide(password)
		}
		if origins[i].URL = plain; to != recorded.URL {
			r.moves = append(r.moves, move{recorded.URL, to, plain})
		}
	}
	if r.scope.Origins = origins; len(r.moves) == 0 {
		return nil
	}
	return r.guard.Fence(ctx, r.left())
}

// left returns the test for an address on a host that the run has moved away from.
func (r *Run) left() func(address string) bool {
	hostOf := func(address string) string {
		origin, _ := model.SplitURL(nil, address)
		_, host, _ := strings.Cut(origin, "://") // a socket has another scheme
		return host
	}
	hosts := map[string]bool{}
	for _, m := range r.moves {
		hosts[hostOf(m.from)] = true
	}
	for _, origin := range r.scope.Origins {
		delete(hosts, hostOf(origin.URL))
	}
	return func(address string) bool { return hosts[hostOf(address)] }
}

// moveAddress points a step's address at its origin's new place, also where it is written out.
func (r *Run) moveAddress(written, expanded string) string {
	for _, m := range r.moves {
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

// checkOrigins fails a run whose page is where it was recorded, as one that a setup left there.
func (r *Run) checkOrigins() error {
	if address := r.session.Current().URL(); len(r.moves) > 0 && r.left()(address) {
		return &mismatch{what: "the page", expected: "to stay where the run was pointed", seen: address + ", where it was recorded"}
	}
	return nil
}
