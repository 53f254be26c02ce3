package replay

import (
	"context"
	"slices"

	"edgepilot/oracle"
)

// aborted is the failure of a run whose write the guard stopped.
type aborted struct {
	finding  oracle.Finding
	exchange *oracle.Exchange
}

func (a *aborted) Error() string {
	return "the write guard aborted " + a.finding.String() + ". It did not reach the backend"
}

// guard has every later write of the run held in the browser and compared with the recording.
func (r *Run) guard(ctx context.Context) error {
	if r.guarding {
		return nil
	}
	r.guarding = true
	return r.session.Guard(ctx, r.allow)
}

func (r *Run) allow(held *oracle.Exchange) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.aborted != nil {
		return false // the page's fallback for a write that failed is no better
	}
	if r.performer == nil {
		return true
	}
	flow := r.performer.Flow()
	if len(flow.Steps) == 0 {
		return true
	}
	// The page reports a write before it is held, so a later one may be known here that has not left yet.
	flow.Exchanges = slices.DeleteFunc(slices.Clone(flow.Exchanges), func(e *oracle.Exchange) bool {
		return e.Seq > held.Seq && held.Seq != 0 && e.EndSeq == 0 && !slices.Contains(r.passed, e.ID)
	})
	decision := r.performer.Ledger.Guard(r.expected, flow, held)
	if !decision.Abort {
		r.passed = append(r.passed, held.ID)
	}
	if decision.Finding != nil {
		r.aborted = &aborted{*decision.Finding, held}
		r.stopStep(r.aborted)
	} else if _, rest := oracle.SplitURL(nil, held.URL); decision.Abort {
		if note := "the write guard stopped " + held.Method + " " + rest + ", which was not recorded and looks like background traffic"; !slices.Contains(r.quieted, note) {
			r.quieted = append(r.quieted, note)
		}
	}
	return !decision.Abort
}
