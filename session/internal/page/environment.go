package page

import (
	"context"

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

func (t *Target) emulate() {
	wanted := t.pages.Emulated
	if wanted.TimeZone != "" {
		cdp.Send(t.Wire, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: wanted.TimeZone})
	}
	if wanted.Locale != "" {
		cdp.Send(t.Wire, emulation.SetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: wanted.Locale})
		agent := emulation.SetUserAgentOverrideParams{UserAgent: t.pages.UserAgent, AcceptLanguage: wanted.Locale}
		cdp.Send(t.Wire, emulation.SetUserAgentOverride, agent)
	}
	if t.kind != "page" {
		return
	}
	// A tab behind another stops painting, and nothing that waits for a frame would end.
	cdp.Send(t.Wire, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	if t.tab.opener == nil || t.pages.Headless {
		screen := emulation.SetDeviceMetricsOverrideParams{Width: int64(wanted.Width), Height: int64(wanted.Height), DeviceScaleFactor: 1}
		cdp.Send(t.Wire, emulation.SetDeviceMetricsOverride, screen)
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
