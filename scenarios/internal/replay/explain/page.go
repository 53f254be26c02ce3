package explain

import (
	"edgepilot/scenarios/internal/replay/verify"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/sight"
)

func (x *explainer) explainSpoiled(failure *report.Failure, faults verify.Spoiled) {
	failure.Expected, failure.Seen, failure.Page = faults[0].Expected, faults[0].Seen, sight.Mend(faults)
	for _, fault := range faults[1:min(3, len(faults))] {
		failure.Quotes = append(failure.Quotes, "also "+fault.String())
	}
	failure.Advice = "If that is intended: edit_scenario accept."
	if x.Setup != "" {
		failure.Advice += " It is in the setup: replay " + x.Setup + " by itself, and mend it there."
	} else if len(failure.Page.Amounts) > 0 {
		failure.Advice += " If it differs from run to run, then replay with learn: true."
	}
}

// quoteAssets names a script or style whose loss may be why a step failed.
func (x *explainer) quoteAssets(failure *report.Failure) {
	if x.Part.Page != nil && failure.Page == nil {
		if faults := sight.Judge(x.KnownPage(), x.Glance("")); len(faults) > 0 {
			failure.Quotes = append(failure.Quotes, "also "+faults[0].String())
		}
	}
}
