package format

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/language"
)

// Environment is what new_scenario sets beyond the Browser.
type Environment struct {
	Device string `json:"device,omitempty"`
	// Headers go to the app's origin only. Their values are references to secrets.
	Headers     map[string]string `json:"headers,omitempty"`
	Permissions []string          `json:"permissions,omitempty"`
	// Geolocation is a latitude and a longitude.
	Geolocation []float64 `json:"geolocation,omitempty"`
	// Clock is the time at which the page's clock starts.
	Clock string `json:"clock,omitempty"`
}

// permissions have the names of the Permissions API.
var permissions = strings.Fields(`geolocation notifications camera microphone midi clipboard-read clipboard-write
	idle-detection local-fonts window-management storage-access local-network-access local-network loopback-network`)

// Validate names what is wrong with the environment.
func (e *Environment) Validate() error {
	var problems []error
	if e.Device != "" {
		_, err := DeviceNamed(e.Device)
		problems = append(problems, err)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		problems = append(problems, CheckHeader(name, e.Headers[name]))
	}
	for _, name := range e.Permissions {
		problems = append(problems, oneOf("the permission", name, permissions))
	}
	if at := e.Geolocation; at != nil && (len(at) != 2 || math.Abs(at[0]) > 90 || math.Abs(at[1]) > 180) {
		problems = append(problems, fmt.Errorf("geolocation %v is not [latitude, longitude], within 90 and 180 degrees", at))
	}
	_, err := e.ClockIn(time.UTC)
	return errors.Join(append(problems, err)...)
}

// Granted are the permissions, with the one that a geolocation needs.
func (e *Environment) Granted() []string {
	if e.Geolocation != nil && !slices.Contains(e.Permissions, "geolocation") {
		return append(slices.Clip(e.Permissions), "geolocation")
	}
	return e.Permissions
}

// ClockIn reads Clock, which is in zone unless it names its own. Without one it is zero.
func (e *Environment) ClockIn(zone *time.Location) (time.Time, error) {
	if e.Clock == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if start, err := time.ParseInLocation(layout, e.Clock, zone); err == nil && start.Year() >= 1970 && start.Year() < 2200 {
			return start, nil
		}
	}
	return time.Time{}, fmt.Errorf("clock %.60q is not an ISO time such as 2031-06-10T09:00:00Z, from 1970 to 2199", e.Clock)
}

// browsersOwn are the headers that Chrome refuses to have set, or sets again.
var browsersOwn = strings.Fields(`host content-length connection keep-alive te trailer transfer-encoding upgrade
	cookie cookie2 set-cookie`)

// CheckHeader says why a header cannot be sent, if it cannot. It never quotes the value.
func CheckHeader(name, value string) error {
	switch lower := strings.ToLower(name); {
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("headers: %.60q is not a header's name", name)
	case slices.Contains(browsersOwn, lower) || strings.HasPrefix(lower, "proxy-"):
		return fmt.Errorf("headers: %s is the browser's own to set; cookies can come from --storage-state", name)
	case strings.TrimSpace(value) == "" || !httpguts.ValidHeaderFieldValue(value):
		return fmt.Errorf("headers: the value of %s must be one line, and not empty", name)
	}
	return nil
}

// Validate names a locale or time zone that is none.
func (b *Browser) Validate() error {
	if _, err := language.Parse(b.Locale); b.Locale != "" && (err != nil || strings.Contains(b.Locale, "_")) {
		return fmt.Errorf("locale %.60q is not a language tag such as de-DE", b.Locale)
	}
	if _, err := time.LoadLocation(b.TimeZone); err != nil || b.TimeZone == "Local" {
		return fmt.Errorf("timezone %.60q is not a zone such as Europe/Berlin", b.TimeZone)
	}
	return nil
}

// Zone is the time zone, or this machine's where there is none that is known.
func (b *Browser) Zone() *time.Location {
	if zone, err := time.LoadLocation(b.TimeZone); err == nil && b.TimeZone != "" {
		return zone
	}
	return time.Local
}
