package input

import (
	"context"
	"fmt"

	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

// A text field may only filter a list, and keep nothing but what is chosen from that.

// filter types into an input that calls itself a list box, and chooses the option of that name. A part of a name is left
// for the next step to choose by.
func (f *filling) filter(ctx context.Context, value string) error {
	if err := f.text(ctx, value); err != nil || value == "" {
		return err
	}
	if !f.awaitOption(ctx, times.Suggestions) && len(f.options(ctx)) > 0 {
		return nil
	}
	return f.chooseTyped(ctx)
}

func (f *filling) chooseTyped(ctx context.Context) error {
	f.Text, f.Shown = false, ""
	chosen, err := f.pick(ctx)
	if err != nil {
		return err
	}
	if err := f.clickOption(ctx, chosen[0], false); err != nil {
		return fmt.Errorf("option %q: %s", chosen[0].Label, err.Error())
	}
	return nil
}

// Commit makes sure that what was typed stays when the focus goes on to next. If the field drops it, it is typed again and
// its option chosen. before is what the field held.
func (n Element) Commit(ctx context.Context, next Element, entry Entry, before string) (chose bool, err error) {
	began, value := wait.Mark(), entry.Values[0]
	var left, beside bool
	if next.World != n.World || n.World.Call(ctx, &left, "leaveFilter", n.ID, next.ID) != nil || !left {
		return false, nil
	}
	state, err := n.fieldState(ctx)
	if err != nil || (state.Value != "" && state.Value != before) || n.driver.writes.WroteSince(began) {
		return false, nil // it has stayed, or the page has used it
	}
	if n.World.Call(ctx, &beside, "showsBeside", n.ID, value) != nil || beside {
		return false, nil
	}
	entry.Timeout = min(entry.Timeout, 2*times.Suggestions) // it has had the time since it was typed to fetch them
	f := &filling{Element: n, Entry: entry, state: state}
	err = f.text(ctx, value)
	if err == nil {
		err = f.chooseTyped(ctx)
	}
	return err == nil, err
}
