package page

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/runtime"

	"edgepilot/session/internal/cdp"
)

// Environment is what a page can tell about the browser. An empty field keeps the browser's own.
type Environment struct {
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Locale   string `json:"locale,omitempty"`
	TimeZone string `json:"timeZone,omitempty"`
}

// Setting is what a context pretends beyond its Environment.
type Setting struct {
	Device Device
	// Permissions are granted to every site, by the names of the Permissions API.
	Permissions []string
	// Geolocation is a latitude and a longitude, or nil.
	Geolocation []float64
	// Clock is the time at which the pages' clock starts, or zero.
	Clock time.Time
}

// Device is a phone or tablet. The zero Device is none.
type Device struct {
	UserAgent string
	Scale     float64
	// Android is the model that its client hints name. Any other device has none, as Safari has none.
	Android string
}

// Pretend puts a setting in force.
func (c *Context) Pretend(ctx context.Context, setting Setting) error {
	unlock := c.lock()
	c.setting = setting
	if !setting.Clock.IsZero() {
		c.clockOffset = time.Until(setting.Clock)
	}
	for t := range c.targets {
		if t.hasDocuments() && (setting.Device != Device{} || setting.Geolocation != nil) {
			t.emulateDevice()
		}
		if clock := c.clockSource(); clock != "" {
			t.runInOwnWorld(clock)
		}
	}
	unlock()
	return c.grantAll(ctx, setting.Permissions)
}

// Now is the time on the pages' clock, and moved whether that is another than this machine's.
func (c *Context) Now() (now time.Time, moved bool) {
	defer c.lock()()
	return time.Now().Add(c.clockOffset), c.clockOffset != 0
}

func (t *Target) emulate() {
	wanted := t.pages.Emulated
	if wanted.TimeZone != "" {
		cdp.Send(t.Wire, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: wanted.TimeZone})
	}
	if wanted.Locale != "" {
		cdp.Send(t.Wire, emulation.SetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: wanted.Locale})
	}
	if t.kind == "page" {
		// A tab behind another stops painting, and nothing that waits for a frame would end.
		cdp.Send(t.Wire, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	}
	t.emulateDevice()
}

func (t *Target) emulateDevice() {
	wanted, setting := t.pages.Emulated, t.pages.setting
	device, isMobile := setting.Device, setting.Device != Device{}
	if isMobile || wanted.Locale != "" {
		// An empty user agent keeps the browser's own, and with it the client hints.
		agent := map[string]any{"userAgent": device.UserAgent, "acceptLanguage": wanted.Locale}
		if device.Android != "" {
			agent["userAgentMetadata"] = map[string]any{
				"platform": "Android", "platformVersion": "14", "architecture": "", "model": device.Android, "mobile": true,
			}
		}
		t.Wire.Send(emulation.SetUserAgentOverride.Method, agent)
	}
	if isMobile {
		cdp.Send(t.Wire, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: true, MaxTouchPoints: 5})
	}
	if t.kind != "page" {
		return
	}
	if place := setting.Geolocation; len(place) == 2 {
		position := map[string]float64{"latitude": place[0], "longitude": place[1], "accuracy": 10}
		t.Wire.Send(emulation.SetGeolocationOverride.Method, position)
	}
	if t.tab.opener == nil || t.pages.Headless {
		cdp.Send(t.Wire, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
			Width: int64(wanted.Width), Height: int64(wanted.Height), DeviceScaleFactor: max(device.Scale, 1), Mobile: isMobile,
		})
	}
}

// Environment asks the tab's page for its locale and time zone.
func (t *Tab) Environment(ctx context.Context) (found Environment, err error) {
	const expression = `({locale: navigator.language, timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone})`
	result, err := cdp.Call(ctx, t.target.Wire, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, ReturnByValue: new(true)})
	if err == nil {
		err = cdp.Decode(result.Result.Value, &found)
	}
	return found, err
}
