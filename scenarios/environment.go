package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/secret"
	"edgepilot/session"
)

// pretend gives a new session a scenario's environment. Headers go to app, or with none to the origin of the first page.
func (w *Workbench) pretend(ctx context.Context, s *session.Session, e format.Environment, app string, vault *secret.Vault) error {
	setting := session.Setting{Permissions: e.Granted(), Geolocation: e.Geolocation}
	var err error
	setting.Clock, err = e.ClockIn(new(format.Browser(s.Environment)).Zone())
	if err != nil {
		return err
	}
	if e.Device != "" {
		device, err := format.DeviceNamed(e.Device)
		if err != nil {
			return err
		}
		_, version, _ := strings.Cut(s.Browser().Version, "/")
		setting.Device = session.Device{UserAgent: device.UserAgent("Chrome/" + version), Scale: device.Scale}
		if device.IsAndroid() {
			setting.Device.Android = device.Name
		}
	}
	headers, err := w.headersOf(e, headerScope(vault))
	if err != nil {
		return err
	}
	if len(headers) > 0 {
		hideHeaders(vault, headers)
		err = s.SendHeaders(ctx, app, headers)
	}
	return cmp.Or(err, s.Pretend(ctx, setting))
}

// headersOf are a scenario's headers with their values. One of the command line takes the place of the scenario's.
func (w *Workbench) headersOf(e format.Environment, scope *format.Scope) (map[string]string, error) {
	headers := map[string]string{}
	for name, value := range w.config.Headers {
		headers[http.CanonicalHeaderKey(name)] = value
	}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		if headers[http.CanonicalHeaderKey(name)] != "" {
			continue
		}
		value, err := scope.Expand(e.Headers[name])
		if err != nil {
			return nil, fmt.Errorf("the header %s: %w", name, err)
		}
		if err := format.CheckHeader(name, value); err != nil {
			return nil, err
		}
		headers[http.CanonicalHeaderKey(name)] = value
	}
	return headers, nil
}

func hideHeaders(vault *secret.Vault, headers map[string]string) {
	for _, value := range headers {
		vault.Hide(value)
		if _, token, hasScheme := strings.Cut(value, " "); hasScheme && len(token) >= 8 {
			vault.Hide(token)
		}
	}
}

// headerScope gives a header's variables their values. A header is set before any call has been answered.
func headerScope(vault *secret.Vault) *format.Scope {
	return &format.Scope{Secret: vault.Value, Answer: func(_, _ string) (string, bool) { return "", false }}
}

var notInName = regexp.MustCompile(`\W`)

// keepHeaders moves the values of headers to the secrets file, and returns references to them.
func (w *Workbench) keepHeaders(headers map[string]string) (map[string]string, error) {
	if len(headers) == 0 {
		return nil, nil
	}
	kept := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		value := headers[name]
		if !strings.Contains(value, "{{secret.") {
			plain, err := headerScope(w.vault).Expand(value)
			if err != nil {
				return nil, fmt.Errorf("the header %s: %w", name, err)
			}
			value = "{{secret." + w.vault.Keep("HEADER_"+strings.ToUpper(notInName.ReplaceAllString(name, "_")), plain) + "}}"
		}
		kept[name] = value
	}
	return kept, nil
}

// inherit fills in what a setup needs to pass, and the new scenario does not set itself.
func inherit(own, setup format.Environment) format.Environment {
	headers := map[string]string{}
	maps.Copy(headers, setup.Headers)
	maps.Copy(headers, own.Headers)
	if len(headers) > 0 {
		own.Headers = headers
	}
	own.Permissions = slices.Compact(slices.Sorted(slices.Values(slices.Concat(own.Permissions, setup.Permissions))))
	if own.Geolocation == nil {
		own.Geolocation = setup.Geolocation
	}
	own.Clock = cmp.Or(own.Clock, setup.Clock)
	return own
}

// describeEnvironment says what a scenario pretends, or nothing.
func describeEnvironment(e format.Environment) string {
	var parts []string
	add := func(name string, isSet bool, value any) {
		if isSet {
			parts = append(parts, fmt.Sprint(name, " ", value))
		}
	}
	add("device", e.Device != "", e.Device)
	add("headers", len(e.Headers) > 0, slices.Sorted(maps.Keys(e.Headers)))
	add("permissions", len(e.Permissions) > 0, e.Permissions)
	add("geolocation", e.Geolocation != nil, e.Geolocation)
	add("clock", e.Clock != "", e.Clock)
	return strings.Join(parts, ", ")
}

// permissionNote tells an agent how to grant what the page has asked for.
func permissionNote(name string) string {
	how := fmt.Sprintf("permissions: [%q]", name)
	if name == "geolocation" {
		how = "geolocation: [latitude, longitude]"
	}
	return fmt.Sprintf("the page asked for the permission %q, and did not get it: "+
		"to grant it, record after new_scenario with %s", name, how)
}
