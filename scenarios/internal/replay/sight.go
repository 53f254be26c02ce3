package replay

import (
	"context"
	"maps"
	"slices"
	"time"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/sight"
	"edgepilot/session"
)

// faultLimit is how long a fault must last on a page that fetches nothing: longer than a fade, and shorter than a toast.
const faultLimit = 1500 * time.Millisecond

// spoiled is the failure of a page that is newly broken.
type spoiled []sight.Fault

func (s spoiled) Error() string { return s[0].String() }

// seeing is what a part's looks at the page leave behind.
type seeing struct {
	seen       format.Page // for learning
	lookedLong string      // the last step at which the page took its time
}

// knownPage is what the part under way is held to. A setup's page, with its flaws, is still open when the next part begins.
func (r *Run) knownPage() format.Page {
	page := *r.part().Page
	for _, setup := range slices.Concat(append(slices.Collect(maps.Values(r.usersSetups)), r.parts[:r.at])...) {
		if setup.Page != nil {
			page.Flaws = slices.Concat(page.Flaws, setup.Page.Flaws)
		}
	}
	if r.learnsPart() {
		return sight.ForLearning(page)
	}
	return page
}

func (r *Run) learnsPart() bool { return r.Learn && r.setupName() == "" }

// see checks the page before an action's input is sent, after an expectation has held, and at the end.
func (r *Run) see(ctx context.Context, step *format.Step, node session.Node) error {
	page, learns := r.part().Page, r.learnsPart()
	if page == nil {
		if learns {
			r.seen = *sight.Note(r.seen, r.performer.Look(ctx, step, node, true))
		}
		return nil
	}
	own := slices.ContainsFunc(page.Amounts, func(a format.Amount) bool { return a.Step == step.ID && (learns || a.Basis != "") })
	var look *sight.Look
	looks, began := 0, time.Now()
	err := r.awaitSound(ctx, func() ([]sight.Fault, bool) {
		look = r.performer.Look(ctx, step, node, own)
		faults := sight.Judge(r.knownPage(), look)
		if looks++; step.Check == nil && looks == 1 && len(sight.Mend(faults).Unseen) > 0 {
			_, _ = node.Hover(ctx) // it may show only under the pointer, or once it is scrolled to
		}
		lacks, _ := sight.Unchecked(*page, look, learns)
		return faults, lacks && time.Since(began) < followUpLimit
	})
	if err != nil {
		return err
	}
	if lacks, otherInputs := sight.Unchecked(*page, look, false); otherInputs {
		r.note("The page's measured amounts were not checked, as this run had other inputs.")
	} else if lacks && !learns {
		r.note("Some of the page's measured amounts were not checked, as it did not show them under the same words.")
	}
	if learns {
		r.seen.Amounts = append(look.Amounts(), r.seen.Amounts...) // a step's last attempt counts
	}
	if looks > 1 && node != (session.Node{}) && step.Check == nil && r.lookedLong != step.ID {
		r.lookedLong = step.ID
		return session.Waiting("the page was still changing") // so its element is found anew
	}
	return nil
}

// glance checks, after a step, what needs no question to the page.
func (r *Run) glance(ctx context.Context, step *format.Step) error {
	if r.part().Page == nil {
		return nil
	}
	return r.awaitSound(ctx, func() ([]sight.Fault, bool) { return sight.Judge(r.knownPage(), r.performer.Glance(step.ID)), false })
}

// awaitSound gives faults their time to pass, and more while the page is fetching what may mend them.
func (r *Run) awaitSound(ctx context.Context, look func() (faults []sight.Fault, early bool)) error {
	var faults []sight.Fault
	busy := time.Now()
	_ = r.session.Retry(ctx, r.Timeout, func() error { // the last look decides
		var early bool
		if faults, early = look(); len(faults) == 0 && !early {
			return nil
		}
		if r.session.Loading() || slices.ContainsFunc(r.session.Exchanges(), func(e *model.Exchange) bool {
			return e.EndSeq == 0 && e.Kind == model.Fetch && e.Timer != model.Interval && !e.Streamed
		}) {
			busy = time.Now()
		}
		if time.Since(busy) < faultLimit {
			return session.Waiting("the page is not as recorded")
		}
		return nil
	})
	if len(faults) > 0 && ctx.Err() == nil {
		return spoiled(faults)
	}
	return context.Cause(ctx)
}

func (r *Run) explainSpoiled(failure *report.Failure, faults spoiled) {
	failure.Expected, failure.Seen, failure.Page = faults[0].Expected, faults[0].Seen, sight.Mend(faults)
	for _, fault := range faults[1:min(3, len(faults))] {
		failure.Quotes = append(failure.Quotes, "also "+fault.String())
	}
	failure.Advice = "If that is intended: edit_scenario accept."
	if r.setupName() != "" {
		failure.Advice += " It is in the setup: replay " + r.setupName() + " by itself, and mend it there."
	} else if len(failure.Page.Amounts) > 0 {
		failure.Advice += " If it differs from run to run, then replay with learn: true."
	}
}

// quoteAssets names a script or style whose loss may be why a step failed.
func (r *Run) quoteAssets(failure *report.Failure) {
	if r.part().Page != nil && failure.Page == nil {
		if faults := sight.Judge(r.knownPage(), r.performer.Glance("")); len(faults) > 0 {
			failure.Quotes = append(failure.Quotes, "also "+faults[0].String())
		}
	}
}
