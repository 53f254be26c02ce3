package convert

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"edgepilot/scenarios/format"
)

// exportedChrome is the browser that an Android device's user agent names.
const exportedChrome = "Chrome/140.0.0.0"

// pretends writes the options of Playwright's that stand for an environment.
func (w *playwright) pretends(e format.Environment) {
	if device, err := format.DeviceNamed(e.Device); err == nil {
		w.linef("userAgent: %s,", w.quote(device.UserAgent(exportedChrome)))
		w.linef("deviceScaleFactor: %g, isMobile: true, hasTouch: true,", device.Scale)
	}
	var granted []string
	for _, name := range e.Granted() {
		if name == "idle-detection" || name == "window-management" {
			w.cannot("environment", "Playwright does not grant "+name)
		} else {
			granted = append(granted, name)
		}
	}
	if len(granted) > 0 {
		w.linef("permissions: [%s],", w.texts(granted))
	}
	if len(e.Geolocation) == 2 {
		w.linef("geolocation: { latitude: %g, longitude: %g },", e.Geolocation[0], e.Geolocation[1])
	}
}

// clockOf is an expression for the time at which the page's clock starts, or nothing.
func (c *code) clockOf(p *plan) string {
	start, err := p.Environment.ClockIn(p.Browser.Zone())
	if err != nil || start.IsZero() {
		return ""
	}
	return "new Date(" + c.quote(start.UTC().Format("2006-01-02T15:04:05.000Z")) + ")"
}

// headersOf is an object of the scenario's headers, or nothing.
func (c *code) headersOf(p *plan) string {
	var properties []string
	for _, name := range slices.Sorted(maps.Keys(p.Environment.Headers)) {
		properties = append(properties, c.quote(strings.ToLower(name))+": "+c.text(p.Environment.Headers[name]))
	}
	return objectOf(properties)
}

// mock writes a route step in TypeScript.
func (c *code) mock(m *move) {
	mock := m.Mock
	if mock.Off {
		c.do("setMock", c.text(mock.Request))
		return
	}
	c.do("setMock", c.text(mock.Request), objectOf([]string{
		"status: " + strconv.Itoa(cmp.Or(mock.Status, http.StatusOK)), "contentType: " + c.quote(format.ContentTypeOf(mock.Body)),
		"body: " + c.text(mock.Body), fmt.Sprint("abort: ", mock.Abort), "delay: " + strconv.Itoa(mock.DelayMS),
	}))
}

// mocks reports whether any step is a route.
func (p *plan) mocks() bool {
	return slices.ContainsFunc(p.moves, func(m *move) bool { return m.Mock != nil })
}

// position is a point as an option of Playwright's, if there is one.
func position(name string, at []float64) []string {
	if len(at) != 2 {
		return nil
	}
	return []string{fmt.Sprintf("%s: { x: %g, y: %g }", name, at[0], at[1])}
}

// coordinates are a point as arguments of Cypress's, if there is one.
func coordinates(at []float64) []string {
	if len(at) != 2 {
		return nil
	}
	return []string{fmt.Sprintf("%g, %g", at[0], at[1])}
}
