package record

import (
	"context"

	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/sight"
	"edgepilot/session"
)

// see notes what the page shows at a step. With no id, it notes only the flaws, which may be gone by the next step.
func (r *Recorder) see(ctx context.Context, step *format.Step, node session.Node) error {
	if r.draft.Page != nil {
		r.draft.Page = sight.Note(*r.draft.Page, r.Look(ctx, step, node, step.ID != ""))
	}
	return nil
}
