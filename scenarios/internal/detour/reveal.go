package detour

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"edgepilot/fingerprint"
	"edgepilot/scenarios/format"
	"edgepilot/session"
	"edgepilot/session/times"
)

// A search opens so many controls at most, and so many within one another.
const (
	maxOpened = 12
	maxDepth  = 2
)

// Sought is an element that may now be behind a menu, a tab or a closed section.
type Sought struct {
	Print fingerprint.Fingerprint
	Use   fingerprint.Use
	// SameWords is set where no write would expose another element. Otherwise words may come or go, but none be replaced.
	SameWords bool
	// Not is the control that the flow has just pressed. If that should have shown it, the flow is broken.
	Not session.Node
	// Used are the elements that the flow has acted on.
	Used []session.Node

	otherRows []session.Node
	under     string // a title that it must still stand under
}

func (s Sought) fits(e fingerprint.Element) bool {
	if s.under != "" && !slices.Contains(e.Sections, s.under) {
		return false
	}
	return s.Print.SaysTheSame(e) || (!s.SameWords && s.Print.SaysMoreOrLess(e))
}

// Revealed is where it was found.
type Revealed struct {
	Steps []format.Step
	Node  session.Node
}

// Says tells what was opened.
func (r Revealed) Says() string {
	var opened []string
	for _, step := range r.Steps {
		opened = append(opened, step.Target.String())
	}
	return "it is now behind " + strings.Join(opened, ", then ") + "; opened that"
}

// Reveal opens what says that it only reveals, nearest first, until the element shows. What did not hold it is closed again.
func (e *Explorer) Reveal(ctx context.Context, sought Sought) (Revealed, bool) {
	left := maxOpened
	return e.revealAmong(ctx, sought, "", 1, &left)
}

func (e *Explorer) revealAmong(ctx context.Context, sought Sought, since session.Moment, depth int, left *int) (Revealed, bool) {
	ways := e.Session.Openers(ctx, sought.Print.Says(), since)
	facts := bare(ways, e.Redact)
	moment := session.Moment("reveal" + strconv.Itoa(depth))
	for _, at := range e.inOwnRow(ctx, sought.Print, ways, sought.Print.Openers(facts)) {
		*left--
		if *left < 0 || e.spent(ctx) {
			e.tried("gave up, with more left to open")
			break
		}
		way, within := ways[at], sought
		if way.Node == sought.Not {
			continue
		}
		if way.Kind == fingerprint.Popup && len(sought.Print.Anchors) > 0 && sought.Print.SharesRow(&facts[at].Facts) {
			within.Print = sought.Print.OutOfRow()
			for i, other := range ways {
				if other.Facts.InList && other.Row != way.Row && !sought.Print.SharesRow(&facts[i].Facts) {
					within.otherRows = append(within.otherRows, other.Row)
				}
			}
		}
		if way.Kind == fingerprint.Tab {
			within.under = e.standingTitle(ctx, sought.Print, way)
		}
		e.Session.NoteShown(moment, true)
		began, start := session.Mark(), time.Now()
		step, err := e.press(ctx, way.Node)
		if cover := e.Session.CoveredBy(err); cover != (session.Node{}) && depth == 1 && len(e.Cleared) == 0 {
			if closing, says, ok := e.Uncover(ctx, cover, append([]session.Node{way.Node}, sought.Used...)...); ok {
				e.Cleared, e.ClearedSays = []format.Step{closing}, says
				e.Deadline = e.Deadline.Add(time.Since(start))
				e.Session.NoteShown(moment, true)
				step, err = e.press(ctx, way.Node)
			}
		}
		if err != nil {
			continue
		}
		*step.Target = step.Target.InRowOf(sought.Print)
		_ = e.Session.Await(ctx, session.Rested, began, time.Until(e.Deadline)) // if the page has gone, nothing shows
		found, ok := e.shows(ctx, within, moment)
		if !ok && depth < maxDepth {
			found, ok = e.revealAmong(ctx, within, moment, depth+1, left)
		}
		if ok {
			if state, err := way.Node.State(ctx, ""); err == nil && state.Toggle == "expanded=true" {
				step.Outcome.State = state.Toggle
			}
			found.Steps = slices.Insert(found.Steps, 0, step)
			return found, true
		}
		e.tried("opened %s", step.Target)
		e.closeAgain(ctx, way, moment)
	}
	return Revealed{}, false
}

// standingTitle is the title that the element stood under, if the page still shows it and the tab is not named so. What that
// tab holds under another title is then about something else.
func (e *Explorer) standingTitle(ctx context.Context, print fingerprint.Fingerprint, tab session.Way) string {
	text, _ := e.Session.Text(ctx, false) // a page that cannot be read has no title
	if len(print.Sections) == 0 {
		return ""
	}
	if title := print.Sections[0]; !strings.Contains(e.Redact(text), title) || strings.Contains(tab.Facts.Says(), title) {
		return ""
	}
	return print.Sections[0]
}

// inOwnRow keeps, where each run makes another record of the same name, only the openers that match as this run's.
func (e *Explorer) inOwnRow(ctx context.Context, print fingerprint.Fingerprint, ways []session.Way, order []int) []int {
	if print.Newest == "" {
		return order
	}
	return slices.DeleteFunc(order, func(at int) bool {
		if !print.SharesRow(&ways[at].Facts) {
			return false
		}
		own, err := e.Harden(ctx, ways[at].Node)
		if err != nil {
			return true
		}
		survey, match, err := e.Session.Locate(ctx, own.InRowOf(print), fingerprint.Provable, false, e.Redact)
		return err != nil || match.Index < 0 || survey.Nodes[match.Index] != ways[at].Node
	})
}

// shows waits a moment for the element among those that have come up.
func (e *Explorer) shows(ctx context.Context, sought Sought, since session.Moment) (found Revealed, ok bool) {
	err := e.Session.Retry(ctx, times.Effect, func() error {
		survey, _, err := e.Session.Locate(ctx, sought.Print, sought.Use, false, e.Redact)
		if err != nil {
			return err
		}
		for i := range survey.Elements {
			element := &survey.Elements[i]
			element.Hidden = element.Hidden || !survey.Nodes[i].IsNew(ctx, since) || survey.Nodes[i].IsIn(ctx, sought.otherRows)
		}
		match := sought.Print.Match(survey.Elements, sought.Use)
		if match.Index < 0 || !sought.fits(survey.Elements[match.Index]) {
			return session.Waiting("it is not among them")
		}
		found = Revealed{Node: survey.Nodes[match.Index]}
		return nil
	})
	return found, err == nil
}

func (e *Explorer) closeAgain(ctx context.Context, way session.Way, since session.Moment) {
	if !way.Node.AnyNew(ctx, since) {
		return
	}
	if way.Back != (session.Node{}) {
		_ = e.click(ctx, way.Back, times.Pressable) // if it stays open, the step fails as it would have
		return
	}
	limit := times.Pressable
	if way.Kind == fingerprint.Popup {
		limit = 0
	}
	if e.click(ctx, way.Node, limit) != nil { // a menu's backdrop covers its opener
		e.escape(ctx)
	}
}
