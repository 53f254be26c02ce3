package verify

import (
	"context"
	"slices"
	"time"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/sight"
	"edgepilot/session"
	"edgepilot/session/times"
)

// Spoiled is the failure of a page that is newly broken.
type Spoiled []sight.Fault

func (s Spoiled) Error() string { return s[0].String() }

// KnownPage is what the part under way is held to. A setup's page, with its flaws, is still open when the next part begins.
func (c *Checker) KnownPage() format.Page {
	page := *c.Part.Page
	for _, setup := range append(c.Plan.OfUsers(), c.Before...) {
		if setup.Page != nil {
			page.Flaws = slices.Concat(page.Flaws, setup.Page.Flaws)
		}
	}
	if c.learnsPart() {
		return sight.ForLearning(page)
	}
	return page
}

func (c *Checker) learnsPart() bool { return c.Learn && c.Setup == "" }

// LookAtPage checks the page before an action's input is sent, after an expectation has held, and at the end.
func (c *Checker) LookAtPage(ctx context.Context, step *format.Step, node session.Node) error {
	page, learns := c.Part.Page, c.learnsPart()
	if page == nil {
		if learns {
			c.Seen = *sight.Note(c.Seen, c.Look(ctx, step, node, true))
		}
		return nil
	}
	own := slices.ContainsFunc(page.Amounts, func(a format.Amount) bool { return a.Step == step.ID && (learns || a.Basis != "") })
	var look *sight.Look
	looks, began := 0, time.Now()
	err := c.awaitSound(ctx, func() ([]sight.Fault, bool) {
		look = c.Look(ctx, step, node, own)
		faults := sight.Judge(c.KnownPage(), look)
		looks++
		if step.Check == nil && looks == 1 && len(sight.Mend(faults).Unseen) > 0 {
			_, _ = node.Hover(ctx) // it may show only under the pointer, or once it is scrolled to
		}
		lacks, _ := sight.Unchecked(*page, look, learns)
		return faults, lacks && time.Since(began) < times.FollowUp
	})
	if err != nil {
		return err
	}
	if lacks, otherInputs := sight.Unchecked(*page, look, false); otherInputs {
		c.Note("The page's measured amounts were not checked, as this run had other inputs.")
	} else if lacks && !learns {
		c.Note("Some of the page's measured amounts were not checked, as it did not show them under the same words.")
	}
	if learns {
		c.Seen.Amounts = append(look.Amounts(), c.Seen.Amounts...) // a step's last attempt counts
	}
	if looks > 1 && node != (session.Node{}) && step.Check == nil && c.lookedLong != step.ID {
		c.lookedLong = step.ID
		return session.Waiting("the page was still changing") // so its element is found anew
	}
	return nil
}

// glance checks, after a step, what needs no question to the page.
func (c *Checker) glance(ctx context.Context, step *format.Step) error {
	if c.Part.Page == nil {
		return nil
	}
	return c.awaitSound(ctx, func() ([]sight.Fault, bool) { return sight.Judge(c.KnownPage(), c.Glance(step.ID)), false })
}

// awaitSound gives faults their time to pass, and more while the page is fetching what may mend them.
func (c *Checker) awaitSound(ctx context.Context, look func() (faults []sight.Fault, early bool)) error {
	var faults []sight.Fault
	busy := time.Now()
	_ = c.Session.Retry(ctx, c.Timeout, func() error { // the last look decides
		var early bool
		faults, early = look()
		if len(faults) == 0 && !early {
			return nil
		}
		if c.Session.Loading() || slices.ContainsFunc(c.Session.Exchanges(), func(e *model.Exchange) bool {
			return e.EndSeq == 0 && e.Kind == model.Fetch && e.Timer != model.Interval && !e.Streamed
		}) {
			busy = time.Now()
		}
		if time.Since(busy) < times.Fault {
			return session.Waiting("the page is not as recorded")
		}
		return nil
	})
	if len(faults) > 0 && ctx.Err() == nil {
		return Spoiled(faults)
	}
	return context.Cause(ctx)
}
